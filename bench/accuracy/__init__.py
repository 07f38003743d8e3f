"""Studies of how close the results are to the truth."""
