"""Curves drawn from plain arrays."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paulium import _checks

_MOST_MARKERS = 60


def draw_series(
    ax: Any,
    labels: Sequence[str] | None,
    *,
    times: NDArray[Any],
    values: NDArray[Any] | None,
    overlaps: NDArray[Any],
    lost: NDArray[np.float64],
) -> Any:
    curves = {} if values is None else {"value": values}
    curves |= {f"overlap {k}": column for k, column in enumerate(overlaps.T)}
    if not curves:
        raise ValueError("the series has nothing to draw: run it with a state or with overlaps")
    names = curve_names(labels, len(curves)) or list(curves)
    ax = axes(ax)
    order = np.argsort(times)
    times, lost = times[order], lost[order]
    for name, (kind, curve) in zip(names, curves.items(), strict=True):
        real = curve[order].real
        colour = ax.plot(times, real, label=name, **marks(len(times)))[0].get_color()
        if curve.imag.any():
            ax.plot(times, curve[order].imag, "--", color=colour, label=f"{name}, imaginary part")
        if kind == "value" and lost.any():
            style = {"color": colour, "alpha": 0.15, "linewidth": 0}
            ax.fill_between(times, real - lost, real + lost, label="± discarded norm", **style)
    in_steps = times.dtype.kind == "i"
    ax.locator_params(axis="x", integer=in_steps)
    ax.set(xlabel="step" if in_steps else "time", ylabel="value")
    ax.legend()
    return ax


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


def draw_history(ax: Any, values: NDArray[np.float64]) -> Any:
    ax = axes(ax)
    ax.plot(values, **marks(len(values)))
    ax.locator_params(axis="x", integer=True)
    ax.ticklabel_format(axis="y", useOffset=False)
    ax.set(xlabel="move", ylabel="value")
    return ax


def draw_cone(ax: Any, values: NDArray[np.float64], label: str) -> Any:
    ax = axes(ax)
    image = ax.imshow(values, origin="lower", aspect="auto", interpolation="nearest", vmin=0)
    ax.locator_params(integer=True)
    ax.set(xlabel="qubit", ylabel="step")
    ax.figure.colorbar(image, ax=ax, label=label)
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
