"""Values in space and time, as colours."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paulium import _checks
from paulium.drawing.curves import axes, label_time_axis, spaced

# A logarithmic colour scale goes down to this share of its top.
LOG_RANGE = 1e-8
# The characters of tick labels that fit in an inch.
_PER_INCH = 12


def draw(
    ax: Any,
    times: NDArray[Any],
    values: NDArray[Any],
    labels: Sequence[str] | None,
    title: str,
    cell: int,
    log: bool,
) -> Any:
    """`values[t, column]`. Without labels, the columns are qubits."""
    cell, columns = _checks.count("cell", cell, 1), values.shape[1]
    if not values.size:
        raise ValueError("there is nothing to draw: a heat map needs operators and times")
    if columns % cell:
        raise ValueError(f"cell must divide the number of columns, {columns}, but is {cell}")
    if np.iscomplexobj(values) and not log:
        title += " (real part)"
    times, rows = np.unique(times, return_index=True)
    sites = columns // cell
    order = np.arange(columns).reshape(sites, cell).T.ravel()
    shown = (np.abs(values) if log else values.real)[np.ix_(rows, order)]

    ax = axes(ax)
    scale, extend = _log_scale(shown) if log else _linear_scale(shown)
    image = ax.pcolorfast(_borders(np.arange(columns)), _borders(times), shown, **scale)
    ax.figure.colorbar(image, ax=ax, label=f"|{title}|" if log else title, extend=extend)
    label_time_axis(ax.yaxis, times)
    for part in range(1, cell):
        ax.axvline(part * sites - 0.5, color="k", linewidth=1.5)

    names = list(map(str, range(columns))) if labels is None else labels
    first, last = _busy_columns(shown) if cell == 1 else (0, sites - 1)
    if cell == 1:
        ax.set_xlim(first - 0.5, last + 0.5)
    room = _PER_INCH * 0.8 * ax.get_window_extent().width / ax.figure.dpi
    stride = spaced(last + 1 - first, max(min(12, int(room / 3)) // cell, 1)).step
    chosen = range(-(-first // stride) * stride, last + 1, stride)
    ticks = [part * sites + k for part in range(cell) for k in chosen]
    texts = [names[order[tick]] for tick in ticks]
    crowded = len(texts) * (max(map(len, texts), default=0) + 1) > room
    ax.set_xticks(
        ticks,
        texts,
        parse_math=False,
        **({"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if crowded else {}),
    )
    ax.set_xlabel("qubit" if labels is None else "operator")
    return ax


def _busy_columns(values: NDArray[np.float64]) -> tuple[int, int]:
    """The first and the last to show. Long stretches of zeros at the ends are left out."""
    busy, last = np.flatnonzero(values.any(axis=0)), values.shape[1] - 1
    if not len(busy) or last < 2 * (np.ptp(busy) + 10):
        return 0, last
    margin = 2 + np.ptp(busy) // 10
    return max(int(busy[0] - margin), 0), min(int(busy[-1] + margin), last)


def _borders(centres: NDArray[Any]) -> NDArray[np.float64]:
    gaps = np.diff(centres) if len(centres) > 1 else np.ones(1)
    return np.concatenate(
        [centres[:1] - gaps[:1] / 2, centres + np.append(gaps, gaps[-1])[: len(centres)] / 2]
    )


def _linear_scale(values: NDArray[np.float64]) -> tuple[dict[str, Any], str]:
    """A peak at the start, as of a correlator, would leave all that follows in one colour."""
    sizes = np.abs(values)
    top, later = sizes.max() or 1.0, sizes[len(sizes) // 4 :].max()
    clipped = 0 < later < top / 2
    top = later if clipped else top
    if values.max() <= 0.05 * top < -values.min():
        most = max(values.max(), 0)
        return {"cmap": "viridis", "vmin": -top, "vmax": most}, "min" if clipped else "neither"
    if values.min() < -0.05 * top:
        return {"cmap": "RdBu_r", "vmin": -top, "vmax": top}, "both" if clipped else "neither"
    least = min(values.min(), 0)
    return {"cmap": "viridis", "vmin": least, "vmax": top}, "max" if clipped else "neither"


def _log_scale(sizes: NDArray[np.float64]) -> tuple[dict[str, Any], str]:
    return {"cmap": "viridis", "norm": log_norm(sizes)}, "neither"


def log_norm(sizes: NDArray[np.float64]) -> Any:
    from matplotlib import colors

    top = sizes.max() or 1.0
    least = np.clip(sizes.min(where=sizes > 0, initial=top), top * LOG_RANGE, top / 10)
    return colors.LogNorm(least, top)
