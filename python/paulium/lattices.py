"""Edge lists of common lattices."""

from __future__ import annotations

from paulium import _checks, _core

__all__ = ["chain", "heavy_hex", "square"]


def chain(sites: int, periodic: bool = False) -> list[tuple[int, int]]:
    """Sites in a line, or in a ring. A ring of two sites has one edge.

    >>> chain(3, periodic=True)
    [(0, 1), (1, 2), (2, 0)]
    """
    return square(1, _checks.count("sites", sites, 1), periodic)


def square(rows: int, columns: int | None = None, periodic: bool = False) -> list[tuple[int, int]]:
    """A grid, numbered row by row. Edges come site by site: right, then down.

    >>> square(2)
    [(0, 1), (0, 2), (1, 3), (2, 3)]
    """
    rows = _checks.count("rows", rows, 1)
    columns = rows if columns is None else _checks.count("columns", columns, 1)
    return _core.square_lattice(rows, columns, bool(periodic))


def heavy_hex() -> list[tuple[int, int]]:
    """The 144 edges of IBM's 127-qubit processors, in their numbering."""
    return _core.heavy_hex_lattice()
