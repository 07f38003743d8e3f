"""PennyLane's operations, measurements and operators."""
