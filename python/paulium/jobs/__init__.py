"""Batch jobs: from a TOML file to its results."""
