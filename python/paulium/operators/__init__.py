"""Strings, sums and states, and the algebra on them."""
