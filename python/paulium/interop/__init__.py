"""Other packages' circuits and operators, with a subpackage for each.

The modules here are what they share. Converters make the core's sums and circuits, which
`PauliSum` and `Circuit` wrap.
"""
