"""How a call runs: its options, ranks, progress and accounts."""
