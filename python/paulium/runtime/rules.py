"""The options that say which terms are dropped."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paulium import _checks, _core

TermFunction: TypeAlias = Callable[
    [NDArray[np.uint64], NDArray[np.uint64], NDArray[Any]], ArrayLike
]

WEIGHTS = {"pauli": _core.Weight.pauli, "xy": _core.Weight.xy, "majorana": _core.Weight.majorana}


def weight_kind(name: Any) -> _core.Weight:
    if not isinstance(name, str):
        raise _checks.wrong_type("weight", '"pauli", "xy" or "majorana"', name)
    if name not in WEIGHTS:
        raise _checks.refusal("weight", f"{name!r} is unknown: {_checks.suggestion(name, WEIGHTS)}")
    return WEIGHTS[name]


def fixed_limit(given: Mapping[str, Any]) -> str | None:
    """The name of a limit that a lower threshold does not lift, if one is set."""
    names = ("max_weight", "max_terms", "max_error", "rule")
    return next((name for name in names if given.get(name) is not None), None)


def checked_function(name: str, function: Any) -> TermFunction:
    """It returns one number for each term, or raises."""
    if not callable(function):
        raise _checks.wrong_type(name, "a function of x, z and c", function)

    def call(x: NDArray[np.uint64], z: NDArray[np.uint64], c: NDArray[Any]) -> NDArray[Any]:
        returned = function(x, z, c)
        if returned is None:
            raise TypeError(f"{name} returned None: it must return the new coefficients")
        if isinstance(returned, tuple) and returned and np.ndim(returned[0]):
            raise TypeError(f"{name} must return the new coefficients alone, not several arrays")
        result: NDArray[Any] = np.ma.filled(returned, 0)
        if result.dtype.kind not in "iufc":
            raise TypeError(f"{name} must return numbers, as in c * keep, not {result.dtype}")
        if result.shape != c.shape:
            raise ValueError(
                f"{name} must return one coefficient for each term, of shape {c.shape}, "
                f"not {result.shape}: a zero drops a term"
            )
        return result

    return call
