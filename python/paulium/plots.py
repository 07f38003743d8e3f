"""Pictures, with matplotlib. Each function draws on `ax`, or on new axes, and returns them."""

from __future__ import annotations

from typing import Any

import numpy as np

from paulium import _checks
from paulium.results import Convergence


def convergence(result: Convergence, ax: Any = None) -> Any:
    """The values of `converge` against the threshold, which falls to the right."""
    ax = _axes(ax)
    order = np.argsort(result.thresholds)
    thresholds, value = result.thresholds[order], result.value.real
    colour = "C0" if result.settled else "C3"
    ax.axhspan(value - result.uncertainty, value + result.uncertainty, color=colour, alpha=0.15)
    ax.plot(thresholds, result.values[order].real, "o-", color=colour)
    if thresholds[0] > 0:
        ax.set_xscale("log")
    else:
        ax.set_xscale("symlog", linthresh=min(thresholds[thresholds > 0], default=1))
    ax.xaxis.set_inverted(True)
    ax.set(xlabel="threshold", ylabel=_value_label(result.values), title=str(result))
    return ax


def _axes(ax: Any) -> Any:
    if ax is not None:
        return ax
    return _checks.extra("matplotlib.pyplot", "plot").subplots(layout="constrained")[1]


def _value_label(values: Any) -> str:
    return "value (real part)" if np.iscomplexobj(values) else "value"
