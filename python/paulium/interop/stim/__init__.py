"""Stim's circuits."""
