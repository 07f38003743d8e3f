"""What `paulium.plots` and the results' `plot` methods draw with. It takes plain arrays."""
