"""Pictures, with matplotlib. Each function draws on `ax`, or on new axes, and returns them."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from paulium import _checks
from paulium.drawing import layouts
from paulium.drawing.curves import axes, curve_names, legend, marks, named_curve, spaced
from paulium.drawing.heat_maps import log_norm
from paulium.models import Edges, _edges
from paulium.operators.pauli_sum import PauliSum, SumLike, as_sum
from paulium.results import Convergence, Otoc
from paulium.series import Profile, Series

__all__ = ["TermHistory", "convergence", "heat_map", "series", "spread", "terms", "weights"]

_MOST_NUMBERED_SITES = 200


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

    It draws no error bars, because one run cannot tell its error: compare two thresholds. `labels`
    names the curves, the values first, in place of the operators' own labels. Past ten curves, a
    colour bar takes the place of the legend.
    """
    if not isinstance(result, Series):
        raise _checks.wrong_type("result", "what time_series or evolve returns", result)
    return result.plot(ax, labels)


def heat_map(
    result: Profile | Series | Otoc, ax: Any = None, cell: int = 1, log: bool = False
) -> Any:
    """The values of `time_profile` or `otoc`, or the overlaps of a series, in space and time.

    If the values start far above all later ones, the colours follow the later ones. Long
    stretches of zeros at the ends are left out.

    Args:
        cell: Columns for each site, such as 2 for the spins of a Hubbard model. The first of every
            site are drawn together, and then the second.
        log: Sizes on a logarithmic colour scale, which shows the faint front.
    """
    if isinstance(result, Series):
        return result.heat_map(ax, cell, log)
    if not isinstance(result, Profile | Otoc):
        raise _checks.wrong_type("result", "a Profile, a Series or an Otoc", result)
    return result.plot(ax, cell, log)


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
        plot = functools.partial(named_curve, ax, names[k]) if names else ax.plot
        plot(done / (unit or 1), counts, **marks(len(run)))
    ax.locator_params(axis="x", integer=True)
    ax.set(xlabel="step" if unit else "gates done", ylabel="terms", yscale="log")
    if names:
        legend(ax)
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
    cell: int | None = None,
) -> Any:
    """Colour each qubit by the share of the squared norm that has X, Y or Z on it.

    Qubits that the operator has not reached are white. Collective for a spread sum.

    Args:
        edges: Pairs of sites. Those of `pm.lattices` are drawn in their usual shape, and others
            so that distances follow the graph's. Without any, the sites form a chain. A long chain
            winds to and fro.
        positions: (x, y) for each site, as an array or a dict, to place them by hand.
        log: A logarithmic colour scale, which shows the faint front.
        cell: Qubits on each site, which share its disc from left to right. By default it is 2 if
            the operator has twice as many qubits as the edges have sites, and otherwise 1.
    """
    reached = _nonzero(op).site_weights()[:, 1:].sum(axis=1)
    pairs = _edges(edges)
    joined = 1 + max(map(max, pairs), default=0)
    if cell is None:
        cell = 2 if pairs and positions is None and len(reached) == 2 * joined else 1
    cell = _checks.count("cell", cell, 1)
    sites = max(-(-len(reached) // cell), joined)
    if positions is None:
        points, wrapped = layouts.layout(pairs, sites)
    else:
        points, wrapped = layouts.given_points(positions, sites), []
    shares = np.pad(reached, (0, cell * len(points) - len(reached)))
    gap = layouts.usual_gap(points)
    low, high = points.min(axis=0) - 0.7 * gap, points.max(axis=0) + 0.7 * gap
    width, height = high - low
    flat = height < 0.4 * width
    size = (7.5, 7.5 * height / width + 1.1) if flat else (min(7.5, 6 * width / height + 1.5), 6)
    ax = axes(ax, figsize=size)
    from matplotlib import collections, colormaps, colors, patches, patheffects

    lines = [points[[a, b]] for a, b in set(pairs).difference(wrapped)]
    for a, b in [*wrapped, *(pair[::-1] for pair in wrapped)]:
        away = points[a] - points[b]
        lines.append(np.array([points[a], points[a] + 0.65 * away / np.linalg.norm(away)]))
    ax.add_collection(collections.LineCollection(lines, colors="0.7", zorder=1))

    scale = log_norm(shares) if log else colors.Normalize(0, shares.max() or 1.0)
    turns = list(itertools.pairwise(np.linspace(90, 450, cell + 1)))
    discs = collections.PatchCollection(
        [patches.Wedge(point, 0.42 * gap, *turn) for point in points for turn in turns],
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
    if len(points) > _MOST_NUMBERED_SITES or font < 4:
        return _number_some(ax, points, gap)
    for site, point in enumerate(points):
        share = shares[cell * site]
        style = {"color": "white" if cell == 1 and share and scale(share) > 0.45 else "black"}
        halo = [patheffects.withStroke(linewidth=2, foreground="white")] * (cell > 1)
        ax.text(
            *point,
            str(site),
            size=font,
            ha="center",
            va="center_baseline",
            path_effects=halo,
            **style,
        )
    return ax


def _number_some(ax: Any, points: Any, gap: float) -> Any:
    """Where the discs are too small for numbers, some at the left rim get theirs beside them."""
    rim = np.flatnonzero(points[:, 0] == points[:, 0].min())
    for site in rim[spaced(len(rim), 20)]:
        x, y = points[site]
        ax.text(x - 0.8 * gap, y, str(site), size=7, ha="right", va="center_baseline")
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
