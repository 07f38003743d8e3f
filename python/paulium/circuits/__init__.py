"""Circuits, their gates, and the parameters of their angles."""
