"""Where the sites of a lattice are drawn."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paulium import _checks, lattices

_MOST_PLACED_SITES = 1000
_LONGEST_ROW = 24
_HEIGHT = math.sqrt(3) / 2
_SLANTED = [(0.5, -_HEIGHT), (1, 0)]
# The step along each axis, and the sites of a cell. A cubic lattice is seen at an angle.
_LATTICES: dict[Callable[..., list[tuple[int, int]]], tuple[Any, Any]] = {
    lattices.square: ([(0, -1), (1, 0)], [(0, 0)]),
    lattices.triangular: (_SLANTED, [(0, 0)]),
    lattices.honeycomb: (_SLANTED, [(0, 0), (0.5, -_HEIGHT / 3)]),
    lattices.kagome: (_SLANTED, [(0, 0), (0.5, 0), (0.25, -_HEIGHT / 2)]),
    lattices.cubic: ([(0.382, 0.236), (0, -1), (1, 0)], [(0, 0)]),
}


def given_points(positions: Any, sites: int) -> NDArray[np.float64]:
    if isinstance(positions, Mapping):
        qubits = range(max(sites, len(positions)))
        missing = next((qubit for qubit in qubits if qubit not in positions), None)
        if missing is not None:
            raise ValueError(f"positions has no entry for qubit {missing}")
        positions = [positions[qubit] for qubit in qubits]
    points = _checks.array("positions", positions, 2)
    if len(points) < sites or points.shape[1] != 2:
        raise ValueError(
            f"positions must have (x, y) for each of {sites} qubits, not shape {points.shape}"
        )
    if np.iscomplexobj(points) or not np.isfinite(points).all():
        raise ValueError("positions must be real and finite")
    return points.astype(float)


def usual_gap(points: NDArray[np.float64]) -> float:
    """The distance to the nearest other point, for all but the most crowded tenth."""
    plane = points @ [1, 1j]
    apart = np.abs(plane[:: len(plane) // 100 + 1, None] - plane)
    gap = np.sort(apart.min(axis=1, where=apart > 0, initial=np.inf))[len(apart) // 10]
    return float(gap) if np.isfinite(gap) else 1.0


def layout(
    pairs: list[tuple[int, int]], sites: int
) -> tuple[NDArray[np.float64], list[tuple[int, int]]]:
    """A point for each qubit, and the edges that wrap round a periodic lattice."""
    graph = set(map(frozenset, pairs))

    def matches(edges: list[tuple[int, int]]) -> bool:
        return graph == set(map(frozenset, edges))

    if sites == 127 and matches(lattices.heavy_hex()):
        return _heavy_hex_points(), []
    ring = sites > 2 and matches(lattices.chain(sites, periodic=True))
    if sites > (2 if ring else 1) * _LONGEST_ROW and (
        ring or not graph or matches(lattices.chain(sites))
    ):
        return _winding_points(sites), [(sites - 1, 0)] * ring
    if ring:
        turns = 2 * np.pi * np.arange(sites) / sites
        return np.column_stack([np.sin(turns), np.cos(turns)]), []
    if not graph or matches(lattices.chain(sites)):
        return np.column_stack([np.arange(sites), np.zeros(sites)]), []
    for build, shape, points in _candidates(graph, sites):
        inner = set(map(frozenset, build(*shape)))
        sides = itertools.product((False, True), repeat=len(shape))
        if inner <= graph and any(matches(build(*shape, periodic)) for periodic in sides):
            return points(), [pair for pair in pairs if frozenset(pair) not in inner]
    if sites > _MOST_PLACED_SITES:
        raise ValueError(f"give positions: a graph of {sites:,} qubits is too large to lay out")
    return _graph_points(pairs, sites), []


def _candidates(graph: set[frozenset[int]], sites: int) -> Iterator[tuple[Any, ...]]:
    """Each lattice and shape that might have these edges, with a function that gives its points."""
    for build, (steps, cell) in _LATTICES.items():
        cells, rest = divmod(sites, len(cell))
        # The neighbours of the first cell give the strides of the axes.
        near = {max(pair) // len(cell) for pair in graph if min(pair) < len(cell)}
        strides = sorted((x for x in near if x > 1 and cells % x == 0), reverse=True)
        for chosen in itertools.combinations([] if rest else strides[:8], len(steps) - 1):
            shape = [a // b for a, b in itertools.pairwise([cells, *chosen, 1])]
            if math.prod(shape) == cells:
                yield build, shape, functools.partial(_lattice_points, shape, steps, cell)


def _lattice_points(shape: list[int], steps: ArrayLike, cell: ArrayLike) -> NDArray[np.float64]:
    corners = np.indices(shape).reshape(len(shape), -1).T @ np.array(steps, float)
    return np.array(corners[:, None] + np.array(cell)).reshape(-1, 2)


def _winding_points(sites: int) -> NDArray[np.float64]:
    """A long chain runs to and fro, in rows of a round length."""
    columns = 10 * max(2, round(math.sqrt(2.5 * sites) / 10))
    row, column = np.divmod(np.arange(sites), columns)
    return np.column_stack([np.where(row % 2, columns - 1 - column, column), -1.3 * row])


def _heavy_hex_points() -> NDArray[np.float64]:
    rows = [range(14), *[range(0, 15, 4), range(15), range(2, 15, 4), range(15)] * 3]
    rows[-1] = range(1, 15)
    return np.array([(x, -y) for y, row in enumerate(rows) for x in row], float)


def _graph_points(pairs: list[tuple[int, int]], sites: int) -> NDArray[np.float64]:
    """Points whose distances follow those in the graph."""
    networkx = _checks.extra("networkx", "plot")
    (graph := networkx.empty_graph(sites)).add_edges_from(pairs)
    hops = networkx.floyd_warshall_numpy(graph)
    hops[np.isinf(hops)] = hops[np.isfinite(hops)].max() + 1
    distances = {site: dict(enumerate(row)) for site, row in enumerate(hops)}
    # From the default start, a lattice may stay twisted. The shift parts sites that coincide.
    start = networkx.spectral_layout(graph)
    start = {k: start[k] + 0.05 * np.array([np.cos(k), np.sin(k)]) for k in graph}
    return np.array(list(networkx.kamada_kawai_layout(graph, distances, start).values()))
