"""The options that say which terms are dropped."""

from __future__ import annotations

import functools
import hashlib
import inspect
import types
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
        raise ValueError(f"unknown weight {name!r}: {_checks.suggestion(name, WEIGHTS)}")
    return WEIGHTS[name]


def limits(given: Mapping[str, Any], fewest_terms: int = 1) -> _core.Options:
    options = _core.Options()
    options.threshold = _checks.real("threshold", given.get("threshold", 0.0))
    options.max_weight = _checks.whole("max_weight", given.get("max_weight"))
    options.max_terms = _checks.whole("max_terms", given.get("max_terms"), fewest_terms)
    if "weight" in given:
        options.weight = weight_kind(given["weight"])
    if "weight_decay" in given:
        options.weight_decay = _checks.real("weight_decay", given["weight_decay"])
    if given.get("max_error") is not None:
        options.max_error = _checks.real("max_error", given["max_error"])
    if "sample" in given:
        options.sample = _checks.flag("sample", given["sample"])
    if "seed" in given:
        options.seed = _checks.count("seed", given["seed"])
    if given.get("rule") is not None:
        options.set_rule(checked_function("rule", given["rule"]))
        if given.get("checkpoint") is not None:
            options.rule_name = _describe(given["rule"], [])
    return options


def checked_function(name: str, function: Any) -> TermFunction:
    """It returns one number for each term, or raises."""
    if not callable(function):
        raise _checks.wrong_type(name, "a function of x, z and c", function)

    def call(x: NDArray[np.uint64], z: NDArray[np.uint64], c: NDArray[Any]) -> NDArray[Any]:
        returned = function(x, z, c if c.imag.any() else c.real.copy())
        if returned is None:
            raise TypeError(f"{name} returned None: it must return the new coefficients")
        result = np.asarray(returned)
        if result.dtype.kind not in "iufc":
            raise TypeError(f"{name} must return numbers, as in c * keep, not {result.dtype}")
        if result.shape != c.shape:
            raise ValueError(
                f"{name} must return one coefficient for each term, of shape {c.shape}, "
                f"not {result.shape}: a zero drops a term"
            )
        return result

    return call


def _describe(value: Any, seen: list[Any]) -> str:
    """Text that is the same in any process: a function's code, and the plain values it refers to.

    Lists, dicts and objects may change during a run, so only their types count.
    """
    if value is None or isinstance(value, str | bytes | int | float | complex | np.generic):
        return repr(value)
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        return hashlib.sha256(value.tobytes()).hexdigest()
    parts: list[Any] = []
    if isinstance(value, tuple):
        parts = list(value)
    elif isinstance(value, functools.partial):
        parts = [value.func, value.args, *value.keywords.items()]
    elif isinstance(value, types.CodeType):
        parts = [value.co_code, value.co_consts, value.co_names]
    elif isinstance(value, types.FunctionType) and value not in seen:
        seen.append(value)
        bound = inspect.getclosurevars(value)
        named = {**bound.globals, **bound.nonlocals, **(value.__kwdefaults__ or {})}
        parts = [value.__code__, value.__defaults__, *sorted(named.items())]
    return f"{type(value).__qualname__}({','.join(_describe(part, seen) for part in parts)})"
