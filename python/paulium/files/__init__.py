"""Operators and circuits in files."""
