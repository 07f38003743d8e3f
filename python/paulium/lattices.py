"""Edge lists of common lattices.

Cells are numbered with the last axis fastest, and site `cell * sites_in_cell + k` is the k-th of a
cell, as `Translation` has it. `periodic` is one flag, or one for each axis. A pair of sites has one
edge, however short a side is.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from paulium import _checks, _core

__all__ = ["chain", "cubic", "heavy_hex", "honeycomb", "kagome", "square", "triangular"]

_Edges = list[tuple[int, int]]
_Periodic = bool | Sequence[bool]


def _sides(periodic: Any, **lengths: int | None) -> list[Any]:
    """A side that is None is as long as the first."""
    first = next(iter(lengths.values()))
    sides = [_checks.count(name, first if x is None else x, 1) for name, x in lengths.items()]
    flags = list(periodic) if _checks.is_iterable(periodic) else [periodic] * len(sides)
    if len(flags) != len(sides):
        raise _checks.refusal("periodic", f"must be one flag, or {len(sides)}, not {len(flags)}")
    return [*sides, list(map(bool, flags))]


def chain(sites: int, periodic: _Periodic = False) -> _Edges:
    """Sites in a line, or in a ring.

    >>> chain(3, periodic=True)
    [(0, 1), (1, 2), (2, 0)]
    """
    length, [is_ring] = _sides(periodic, sites=sites)
    return square(1, length, is_ring)


def square(rows: int, columns: int | None = None, periodic: _Periodic = False) -> _Edges:
    """A grid, numbered row by row. Edges come site by site: right, then down.

    >>> square(2)
    [(0, 1), (0, 2), (1, 3), (2, 3)]
    """
    return _core.square_lattice(*_sides(periodic, rows=rows, columns=columns))


def cubic(
    a: int, b: int | None = None, c: int | None = None, periodic: _Periodic = False
) -> _Edges:
    """`a` layers, each a grid of `b` rows and `c` columns."""
    return _core.cubic_lattice(*_sides(periodic, a=a, b=b, c=c))


def triangular(rows: int, columns: int | None = None, periodic: _Periodic = False) -> _Edges:
    """A grid in which each site is also joined to the one down and to the left.

    >>> triangular(2)
    [(0, 1), (0, 2), (1, 3), (1, 2), (2, 3)]
    """
    return _core.triangular_lattice(*_sides(periodic, rows=rows, columns=columns))


def honeycomb(rows: int, columns: int | None = None, periodic: _Periodic = False) -> _Edges:
    """Rows and columns of cells, with two sites in each. Edges join even sites to odd ones."""
    return _core.honeycomb_lattice(*_sides(periodic, rows=rows, columns=columns))


def kagome(rows: int, columns: int | None = None, periodic: _Periodic = False) -> _Edges:
    """Rows and columns of cells, with a triangle of sites in each."""
    return _core.kagome_lattice(*_sides(periodic, rows=rows, columns=columns))


def heavy_hex() -> _Edges:
    """The 144 edges of IBM's 127-qubit processors, in their numbering."""
    return _core.heavy_hex_lattice()
