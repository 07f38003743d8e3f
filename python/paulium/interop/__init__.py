"""Other programs' objects and files.

The converters make the core's sums and circuits, which `PauliSum` and `Circuit` wrap. Only
`operator_files` and `circuit_files`, which serve the command line, import those classes.
"""
