"""Checks of arguments, with messages that name them."""

from __future__ import annotations

import difflib
import importlib
import numbers
import operator
import os
from collections.abc import Iterable, Mapping, Sequence, Set
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

_LARGEST = 2**63 - 1


def refusal(name: str, fault: str, kind: type[Exception] = ValueError) -> Exception:
    """Like the engine's, it starts with the name of the argument, and has that as `argument`."""
    error = kind(f"{name} {fault}")
    vars(error)["argument"] = name
    return error


def wrong_type(name: str, wanted: str, value: object) -> Exception:
    return refusal(name, f"must be {wanted}, not {type(value).__name__}", TypeError)


def integer(name: str, value: Any) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise wrong_type(name, "an integer", value) from None
    if abs(number) > _LARGEST:
        raise refusal(name, "is out of range")
    return number


def count(name: str, value: Any, least: int = 0) -> int:
    number = integer(name, value)
    if number < least:
        raise refusal(name, f"must be {least} or more, not {number}")
    return number


def optional_count(name: str, value: Any, least: int = 0) -> int | None:
    return None if value is None else count(name, value, least)


def flag(name: str, value: Any) -> bool:
    if value not in (True, False):
        raise wrong_type(name, "True or False", value)
    return bool(value)


def is_number(value: object) -> bool:
    if isinstance(value, numbers.Number):
        return True
    return getattr(value, "shape", None) == () and getattr(value, "dtype").kind in "iufc"  # noqa: B009


def number(name: str, value: Any) -> complex:
    if not is_number(value):
        raise wrong_type(name, "a number", value)
    return complex(value)


def real(name: str, value: Any) -> float:
    if type(value) is float:
        return value
    if not is_number(value) or complex(value).imag != 0:
        raise wrong_type(name, "a real number", value)
    return complex(value).real


def reals(name: str, values: Any) -> list[float]:
    """A number, or a list of them."""
    return [real(name, value) for value in array(name, np.atleast_1d(values), 1)]


def is_iterable(value: object) -> bool:
    """Not for text, nor for an array without dimensions."""
    return (
        isinstance(value, Iterable) and not isinstance(value, str) and getattr(value, "ndim", 1) > 0
    )


def in_order(name: str, values: Any) -> list[Any]:
    """Entries that go with those of another list."""
    if isinstance(values, Mapping | Set):
        raise wrong_type(name, "a list or an array", values)
    return list(values)


def whole(name: str, value: Any, least: int = 0) -> int | None:
    """A count that may be None, or be written as 1e6."""
    if isinstance(value, float):
        if not value.is_integer():
            raise refusal(name, f"must be a whole number, not {value}")
        value = int(value)
    return optional_count(name, value, least)


def array(name: str, value: Any, dimensions: int) -> NDArray[Any]:
    numbers = np.asarray(value)
    if numbers.dtype.kind not in "iufc":
        raise TypeError(f"{name} must hold numbers, not {numbers.dtype}")
    if numbers.ndim != dimensions:
        raise refusal(name, f"must have {dimensions} dimension(s), not {numbers.ndim}")
    return numbers


def path(name: str, value: Any) -> str:
    if not isinstance(value, str | os.PathLike):
        raise wrong_type(name, "a path", value)
    text = os.fsdecode(value)
    if not text or "\0" in text:
        raise refusal(name, f"is not a valid path: {text!r}")
    return text


def simplest(value: complex) -> complex:
    """A float if there is no imaginary part."""
    return value if value.imag else value.real


def simplest_array(values: Sequence[Any] | NDArray[Any]) -> NDArray[Any]:
    """Real if no entry has an imaginary part."""
    array = np.array(values, complex)
    return array if array.imag.any() else array.real.copy()


def suggestion(word: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name."""
    names = sorted(known)
    close = difflib.get_close_matches(word.lower(), names, n=1)
    return f"did you mean {close[0]!r}?" if close else f"use one of {', '.join(names)}"


def extra(module: str, name: str) -> ModuleType:
    """Import a package of the optional extra `name`."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        message = f"this needs {module.partition('.')[0]}: run `pip install 'paulium[{name}]'`"
        raise ImportError(message) from error
