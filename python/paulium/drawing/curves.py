"""Curves drawn from plain arrays."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paulium import _checks

_MOST_MARKERS = 60
# As many as there are colours in matplotlib's cycle.
_MOST_IN_LEGEND = 10


def draw_series(
    ax: Any,
    names: Sequence[str],
    *,
    times: NDArray[Any],
    values: NDArray[Any] | None,
    overlaps: NDArray[Any],
    uncertainty: tuple[NDArray[Any], NDArray[Any]] | None = None,
) -> Any:
    """`names` and `uncertainty` have that of the values first, and then those of the overlaps."""
    ax = axes(ax)
    order = np.argsort(times)
    times = times[order]
    others = names[len(names) - overlaps.shape[1] :]
    crowded = len(names) > _MOST_IN_LEGEND

    def draw(curve: NDArray[Any], name: str, bars: NDArray[Any] | None, **style: Any) -> None:
        dots = {} if crowded else marks(len(times))
        colour = named_curve(ax, name, times, curve.real, **dots, **style).get_color()
        parts = [curve.real]
        if curve.imag.any():
            style = style | {"color": colour}
            named_curve(ax, f"{name}, imaginary part", times, curve.imag, "--", **style)
            parts.append(curve.imag)
        if bars is not None:
            for part in parts:
                _draw_uncertainty(ax, times, part, bars[order], colour)

    if values is not None:
        style = {"color": "k", "zorder": 3} if crowded else {}
        draw(values[order], names[0], uncertainty and uncertainty[0], **style)
    scale = _colour_key(ax, others, np.abs(overlaps).max(axis=0, initial=0)) if crowded else None
    # The key names the many curves, so the legend has only what was drawn before them.
    if crowded:
        legend(ax)
    for k, name in enumerate(others):
        style = {"color": scale(k), "linewidth": 1} if scale else {}
        draw(overlaps[order, k], name, uncertainty and uncertainty[1][:, k], **style)
    label_time_axis(ax.xaxis, times)
    ax.set_ylabel("value")
    if not crowded:
        legend(ax)
    return ax


def _draw_uncertainty(ax: Any, times: Any, values: Any, bars: Any, colour: Any) -> None:
    if len(times) > 1:
        ax.fill_between(times, values - bars, values + bars, color=colour, alpha=0.2, linewidth=0)
    else:
        ax.errorbar(times, values, bars, fmt="none", color=colour, capsize=3)


def named_curve(ax: Any, name: str, *data: Any, **style: Any) -> Any:
    (line,) = ax.plot(*data, label=name, **style)
    line.typed_name = name
    return line


def legend(ax: Any) -> None:
    """It shows our curves' names as typed. Left alone, `_a` is hidden and `$a$` taken for TeX."""
    ours = [line for line in ax.lines if hasattr(line, "typed_name")]
    if handles := list(dict.fromkeys([*ours, *ax.get_legend_handles_labels()[0]])):
        beside = {"loc": "upper left", "bbox_to_anchor": (1, 1), "fontsize": "small"}
        place = beside if len(handles) > _MOST_IN_LEGEND else {}
        texts = ax.legend(handles, [""] * len(handles), **place).get_texts()
        for text, handle in zip(texts, handles, strict=True):
            name = getattr(handle, "typed_name", handle.get_label())
            text.set(text=name, parse_math=handle not in ours)


def _colour_key(ax: Any, names: Sequence[str], peaks: NDArray[np.float64]) -> Any:
    """Adds a colour bar whose ticks name curves. Returns the colour of each curve's number.

    The curves at either end that stay too near 0 to be told apart are grey.
    """
    from matplotlib import cm, colormaps, colors

    first, last = np.flatnonzero(peaks >= 0.01 * peaks.max())[[0, -1]]
    shades = colormaps["turbo"].with_extremes(under="0.8", over="0.8")
    key = cm.ScalarMappable(colors.Normalize(first - 0.5, last + 0.5), shades)
    stride = spaced(last + 1 - first, _MOST_IN_LEGEND).step
    ticks = range(-(-first // stride) * stride, last + 1, stride)
    ax.figure.colorbar(key, ax=ax).set_ticks(
        ticks, labels=[names[k] for k in ticks], parse_math=False
    )
    return key.to_rgba


def spaced(count: int, most: int) -> range:
    """At most `most` of the numbers under `count`, a round distance apart."""
    strides = (digit * 10**power for power in itertools.count() for digit in (1, 2, 5))
    return range(0, count, next(stride for stride in strides if count <= most * stride))


def label_time_axis(axis: Any, times: NDArray[Any]) -> None:
    in_steps = times.dtype.kind == "i"
    axis.get_major_locator().set_params(integer=in_steps)
    axis.set_label_text("step" if in_steps else "time")


def draw_convergence(
    ax: Any,
    title: str,
    *,
    thresholds: NDArray[np.float64],
    values: NDArray[Any],
    value: float,
    uncertainty: float,
    settled: bool,
    spread: NDArray[np.float64] | None = None,
) -> Any:
    ax = axes(ax)
    order = np.argsort(thresholds)
    thresholds = thresholds[order]
    colour = "C0" if settled else "C3"
    band = value - uncertainty, value + uncertainty
    ax.axhspan(*band, color=colour, alpha=0.15, label="last value ± uncertainty")
    ax.plot(thresholds, values[order].real, "o-", color=colour)
    if spread is not None:
        bars = np.where(np.isfinite(spread), spread, 0)[order]
        style = {"fmt": "none", "color": colour, "capsize": 3, "label": "standard error over seeds"}
        ax.errorbar(thresholds, values[order].real, bars, **style)
    if thresholds[0] > 0:
        ax.set_xscale("log")
    else:
        ax.set_xscale("symlog", linthresh=min(thresholds[thresholds > 0], default=1))
    ax.xaxis.set_inverted(True)
    ax.set(xlabel="threshold", ylabel=_value_label(values), title=title)
    ax.ticklabel_format(axis="y", useOffset=False)
    ax.legend()
    return ax


def draw_methods(
    ax: Any,
    title: str,
    methods: Mapping[str, Sequence[tuple[int, complex]]],
    value: complex,
    uncertainty: float,
    settled: bool,
) -> Any:
    """Each method has the terms and the value of each of its runs."""
    ax = axes(ax)
    if 0 < uncertainty < np.inf:
        band = value.real - uncertainty, value.real + uncertainty
        ax.axhspan(*band, color="C0" if settled else "C3", alpha=0.15, label="value ± uncertainty")
        # The first runs are far off, and would hide the last.
        ends = [abs(runs[-1][1] - value) for runs in methods.values()]
        reach = np.clip(1.2 * max(ends, default=0), 3 * uncertainty, 30 * uncertainty)
        ax.set_ylim(value.real - reach, value.real + reach)
    for name, runs in methods.items():
        terms, values = np.transpose(runs).real
        ax.plot(np.maximum(terms, 1), values, "o-", markersize=4, label=name)
    ax.set(xscale="log", xlabel="terms", ylabel=_value_label(value), title=title)
    ax.set_xlim(left=max(ax.get_xlim()[0], ax.get_xlim()[1] / 1e4))
    ax.ticklabel_format(axis="y", useOffset=False)
    legend(ax)
    return ax


def draw_flow(
    ax: Any,
    title: str,
    variances: NDArray[np.float64],
    energies: NDArray[np.float64],
    extrapolated: float,
    uncertainty: float,
) -> Any:
    ax = axes(ax)
    # The first points are far off, and would hide the last.
    shown = variances <= max(12 * variances[-1], np.median(variances))
    ax.plot(variances[shown], energies[shown], "o", markersize=3, label="flow")
    ax.plot([0, variances[-1]], [extrapolated, energies[-1]], "--", color="C1")
    bar = uncertainty if uncertainty < np.inf else None
    ax.errorbar(0, extrapolated, bar, fmt="s", color="C1", capsize=3, label="extrapolated")
    ax.set(xlabel="variance", ylabel="energy", title=title)
    ax.ticklabel_format(axis="y", useOffset=False)
    ax.legend()
    return ax


def draw_history(ax: Any, values: NDArray[np.float64]) -> Any:
    ax = axes(ax)
    ax.plot(values, **marks(len(values)))
    ax.locator_params(axis="x", integer=True)
    ax.ticklabel_format(axis="y", useOffset=False)
    ax.set(xlabel="move", ylabel="value")
    return ax


def axes(ax: Any, **figure: Any) -> Any:
    if ax is not None:
        return ax
    return _checks.extra("matplotlib.pyplot", "plot").subplots(layout="constrained", **figure)[1]


def _value_label(values: Any) -> str:
    return "value (real part)" if np.iscomplexobj(values) else "value"


def marks(points: int) -> dict[str, Any]:
    return {"marker": "o", "markersize": 4} if points <= _MOST_MARKERS else {}


def curve_names(labels: Iterable[str] | None, curves: int) -> list[str]:
    if labels is None:
        return []
    names = [labels] if isinstance(labels, str) else list(map(str, labels))
    if len(names) != curves:
        raise ValueError(f"labels must name each of the {curves} curve(s), not {len(names)}")
    return names
