"""Pictures, with matplotlib. Each function draws on `ax`, or on new axes, and returns them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paulium import _checks, lattices
from paulium._curves import axes, curve_names, marks
from paulium.models import Edges, _edges
from paulium.pauli_sum import PauliSum, SumLike, as_sum
from paulium.results import Convergence, Series

__all__ = ["TermHistory", "convergence", "series", "spread", "terms", "weights"]

_MOST_NUMBERED_SITES = 200
_MOST_PLACED_SITES = 1000
# A logarithmic colour scale goes down to this share of its top.
_LOG_RANGE = 1e-8


class TermHistory:
    """Pass one as `progress=` to record the number of terms between stages, for `terms`.

    Attributes:
        runs: A list of (gates done, terms) for each run, so one for each threshold of `converge`.

    >>> history = TermHistory()
    >>> _ = propagate("Z0", Circuit(1).rx(0.3, 0), progress=history)
    >>> history.runs
    [[(0, 1), (1, 2)]]
    """

    def __init__(self) -> None:
        self.runs: list[list[tuple[int, int]]] = []

    def __call__(self, done: int, total: int, terms: int) -> None:
        if not self.runs or done < self.runs[-1][-1][0]:
            self.runs.append([])
        self.runs[-1].append((done, terms))


def series(result: Series, ax: Any = None, labels: Sequence[str] | None = None) -> Any:
    """The values and the overlaps of `time_series` or `evolve` against time.

    The band about the values is ± `discarded_norm`: an estimate, and not a bound. `labels` names
    the curves, the values first.
    """
    if not isinstance(result, Series):
        raise _checks.wrong_type("result", "what time_series or evolve returns", result)
    return result.plot(ax, labels)


def terms(
    history: TermHistory,
    ax: Any = None,
    labels: Sequence[str] | None = None,
    gates_per_step: int | None = None,
) -> Any:
    """The number of terms against depth: a curve for each run of the history, named by `labels`.

    Depth is in gates, or in steps of `gates_per_step` gates. The curves of `expectation` and
    `converge` fall at the end, where they skip the terms that can no longer contribute.
    """
    if not isinstance(history, TermHistory):
        raise _checks.wrong_type("history", "a TermHistory", history)
    if not history.runs:
        raise ValueError("history is empty: pass it to a run as progress= first")
    unit = _checks.optional_count("gates_per_step", gates_per_step, 1)
    names = curve_names(labels, len(history.runs))
    ax = axes(ax)
    for k, run in enumerate(history.runs):
        done, counts = np.transpose(run)
        ax.plot(done / (unit or 1), counts, label=names[k] if names else None, **marks(len(run)))
    ax.locator_params(axis="x", integer=True)
    ax.set(xlabel="step" if unit else "gates done", ylabel="terms", yscale="log")
    if names:
        ax.legend()
    return ax


def weights(op: SumLike, ax: Any = None, log: bool = False) -> Any:
    """The share of the squared norm at each weight. Collective for a spread sum."""
    shares = _nonzero(op).weight_distribution()
    shares = np.trim_zeros(shares, "b")
    ax = axes(ax)
    ax.bar(range(len(shares)), shares, log=log)
    ax.locator_params(axis="x", integer=True)
    ax.set(xlabel="weight (letters other than I)", ylabel="share of the squared norm")
    ax.set_title(f"mean weight {shares @ np.arange(len(shares)):.3g}")
    return ax


def spread(
    op: SumLike,
    edges: Edges = (),
    positions: ArrayLike | Mapping[int, Sequence[float]] | None = None,
    ax: Any = None,
    log: bool = False,
) -> Any:
    """Colour each qubit by the share of the squared norm that has X, Y or Z on it.

    Qubits that the operator has not reached are white. Collective for a spread sum.

    Args:
        edges: Pairs of qubits. Those of `pm.lattices` are drawn in their usual shape, and others
            so that distances follow the graph's. Without any, the qubits form a row.
        positions: (x, y) for each qubit, as an array or a dict, to place them by hand.
        log: A logarithmic colour scale, which shows the faint front.
    """
    reached = _nonzero(op).site_weights()[:, 1:].sum(axis=1)
    pairs = _edges(edges)
    sites = max(len(reached), 1 + max(map(max, pairs), default=0))
    points, wrapped = _layout(pairs, sites) if positions is None else (_given(positions, sites), [])
    shares = np.pad(reached, (0, len(points) - len(reached)))
    gap = _gap(points)
    low, high = points.min(axis=0) - 0.7 * gap, points.max(axis=0) + 0.7 * gap
    width, height = high - low
    flat = height < 0.4 * width
    size = (7.5, 7.5 * height / width + 1.1) if flat else (min(7.5, 6 * width / height + 1.5), 6)
    ax = axes(ax, figsize=size)
    from matplotlib import collections, colormaps, colors, patches

    lines = [points[[a, b]] for a, b in set(pairs).difference(wrapped)]
    for a, b in [*wrapped, *(pair[::-1] for pair in wrapped)]:
        away = points[a] - points[b]
        lines.append(np.array([points[a], points[a] + 0.65 * away / np.linalg.norm(away)]))
    ax.add_collection(collections.LineCollection(lines, colors="0.7", zorder=1))

    top = shares.max() or 1.0
    least = np.clip(shares.min(where=shares > 0, initial=top), top * _LOG_RANGE, top / 10)
    scale: Any = colors.LogNorm(least, top) if log else colors.Normalize(0, top)
    discs = collections.PatchCollection(
        [patches.Circle(point, 0.42 * gap) for point in points],
        array=np.ma.masked_equal(shares, 0),
        cmap=colormaps["viridis_r"].with_extremes(bad="white"),
        norm=scale,
        edgecolors="0.5",
        linewidths=0.5,
        zorder=2,
    )
    ax.add_collection(discs)
    ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), aspect="equal")
    ax.set_axis_off()
    label = "share of the squared norm on the qubit"
    ax.figure.colorbar(discs, ax=ax, label=label, location="bottom" if flat else "right")

    box = ax.get_window_extent()
    font = min(10, 0.36 * gap * min(box.width / width, box.height / height) * 72 / ax.figure.dpi)
    if len(points) <= _MOST_NUMBERED_SITES and font >= 4:
        for qubit, point in enumerate(points):
            ink = "white" if shares[qubit] and scale(shares[qubit]) > 0.45 else "black"
            ax.text(*point, str(qubit), color=ink, size=font, ha="center", va="center_baseline")
    return ax


def convergence(result: Convergence, ax: Any = None) -> Any:
    """The values of `converge` against the threshold, which falls to the right."""
    if not isinstance(result, Convergence):
        raise _checks.wrong_type("result", "what converge returns", result)
    return result.plot(ax)


def _nonzero(op: SumLike) -> PauliSum:
    op = as_sum(op)
    if not len(op):
        raise ValueError("op is zero, so there is nothing to draw")
    return op


def _given(positions: Any, sites: int) -> NDArray[np.float64]:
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


def _gap(points: NDArray[np.float64]) -> float:
    """The distance to the nearest other point, for all but the most crowded tenth."""
    plane = points @ [1, 1j]
    apart = np.abs(plane[:: len(plane) // 100 + 1, None] - plane)
    gap = np.sort(apart.min(axis=1, where=apart > 0, initial=np.inf))[len(apart) // 10]
    return float(gap) if np.isfinite(gap) else 1.0


def _layout(
    pairs: list[tuple[int, int]], sites: int
) -> tuple[NDArray[np.float64], list[tuple[int, int]]]:
    """A point for each qubit, and the edges that wrap round a periodic grid."""
    graph = set(map(frozenset, pairs))

    def matches(edges: list[tuple[int, int]]) -> bool:
        return graph == set(map(frozenset, edges))

    if sites == 127 and matches(lattices.heavy_hex()):
        return _heavy_hex_points(), []
    if sites > 2 and matches(lattices.chain(sites, periodic=True)):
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


def _heavy_hex_points() -> NDArray[np.float64]:
    rows = [range(14), *[range(0, 15, 4), range(15), range(2, 15, 4), range(15)] * 3]
    rows[-1] = range(1, 15)
    return np.array([(x, -y) for y, row in enumerate(rows) for x in row], float)


def _graph_points(pairs: list[tuple[int, int]], sites: int) -> NDArray[np.float64]:
    """Points whose distances follow those in the graph, by stress majorisation."""
    hops = np.full((sites, sites), np.inf)
    first, second = np.transpose(pairs)
    hops[first, second] = hops[second, first] = 1
    np.fill_diagonal(hops, 0)
    for via in range(sites):
        np.minimum(hops, hops[:, via, None] + hops[via], out=hops)
    hops[np.isinf(hops)] = hops[np.isfinite(hops)].max() + 1

    centre = np.eye(sites) - 1 / sites
    sizes, directions = np.linalg.eigh(-0.5 * centre @ hops**2 @ centre)
    plane = (directions[:, -2:] * np.sqrt(np.abs(sizes[-2:]))) @ [1j, 1]
    # Separates qubits that have the same neighbours.
    plane += 0.05 * np.exp(1j * np.arange(sites))
    pull = np.divide(1, hops**2, out=np.zeros_like(hops), where=hops > 0)
    solve = np.linalg.inv(np.diag(pull.sum(axis=1)) - pull + 1 / sites)
    for _ in range(50):
        apart = plane[:, None] - plane
        plane = solve @ (pull * hops * apart / np.maximum(np.abs(apart), 1e-12)).sum(axis=1)
    return np.column_stack([plane.real, plane.imag])
