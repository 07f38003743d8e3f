"""How far an imported circuit may expand."""

from __future__ import annotations

from paulium import _core

MAX_NESTING = 100


def check_expansion(gates: int, depth: int = 0) -> None:
    """Importers count what loops and definitions would make before they make any of it."""
    if gates > _core.MAX_GATES:
        raise ValueError(f"the circuit would expand past the limit of {_core.MAX_GATES:,} gates")
    if depth > MAX_NESTING:
        raise ValueError(f"definitions or loops are nested past the limit of {MAX_NESTING} levels")
