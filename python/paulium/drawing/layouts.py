"""Where the sites of a lattice are drawn."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paulium import _checks, lattices

_MOST_PLACED_SITES = 1000
_LONGEST_ROW = 24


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
    """A point for each qubit, and the edges that wrap round a periodic grid."""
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
    # In a grid of several rows, the qubit under 0 gives the number of columns.
    for columns in [sites, *(max(pair) for pair in graph if 0 in pair and max(pair) > 1)]:
        grids = (lattices.square(sites // columns, columns, periodic) for periodic in (False, True))
        if not graph or (sites % columns == 0 and any(map(matches, grids))):
            row, column = np.divmod(np.arange(sites), columns)
            points = np.column_stack([column, -row]).astype(float)
            return points, [(a, b) for a, b in pairs if np.abs(points[a] - points[b]).max() > 1]
    if sites > _MOST_PLACED_SITES:
        raise ValueError(f"give positions: a graph of {sites:,} qubits is too large to lay out")
    return _graph_points(pairs, sites), []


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
