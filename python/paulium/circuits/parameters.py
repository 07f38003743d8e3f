"""Angles that are fixed later."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paulium import _checks


class Angle:
    """A constant plus multiples of parameters. Arithmetic on a `Parameter` makes one."""

    __slots__ = ("_constant", "_multiples")
    __array_ufunc__ = None

    def __init__(self, constant: float = 0.0, multiples: Mapping[str, float] | None = None) -> None:
        self._constant = constant
        self._multiples = dict(multiples or {})

    def __add__(self, other: AngleLike) -> Angle:
        if not isinstance(other, Angle) and not _checks.is_number(other):
            return NotImplemented
        constant, multiples = parts(other)
        merged = {name: self._multiples.get(name, 0) + more for name, more in multiples.items()}
        return Angle(self._constant + constant, self._multiples | merged)

    __radd__ = __add__

    @overload
    def __mul__(self, factor: float) -> Angle: ...
    @overload
    def __mul__(self, factor: NDArray[Any]) -> NDArray[Any]: ...
    def __mul__(self, factor: Any) -> Angle | NDArray[Any]:
        """An array of factors gives an angle for each."""
        if isinstance(factor, np.ndarray) and factor.ndim == 1:
            return np.array([self * entry for entry in factor.tolist()], object)
        if isinstance(factor, Angle):
            raise TypeError("an angle must be linear in its parameters, not a product of two")
        factor = _checks.real("the factor of a parameter", factor)
        scaled = {name: factor * multiple for name, multiple in self._multiples.items()}
        return Angle(factor * self._constant, scaled)

    __rmul__ = __mul__

    def __truediv__(self, divisor: float) -> Angle:
        return self * (1 / _checks.real("the divisor of a parameter", divisor))

    def __neg__(self) -> Angle:
        return self * -1.0

    def __pos__(self) -> Angle:
        return self

    def __sub__(self, other: AngleLike) -> Angle:
        return self + -other

    def __rsub__(self, other: float) -> Angle:
        return -self + other

    def __eq__(self, other: object) -> bool:
        return parts(self) == parts(other) if isinstance(other, Angle) else NotImplemented

    def __hash__(self) -> int:
        return hash((self._constant, frozenset(self._multiples.items())))

    def __repr__(self) -> str:
        terms = [
            f"{'' if factor == 1 else f'{factor!r} * '}Parameter({name!r})"
            for name, factor in self._multiples.items()
        ]
        return " + ".join(terms + [repr(self._constant)] * (self._constant != 0 or not terms))


class Parameter(Angle):
    """A named angle. `Circuit.bind` fixes it, and `gradient` gives the derivative by it.

    Parameters with the same name are the same parameter.

    >>> circuit = Circuit(1).rx(2 * Parameter("a") + 0.1, 0)
    >>> circuit.parameters, circuit.bind({"a": 0.2}) == Circuit(1).rx(0.5, 0)
    (('a',), True)
    """

    __slots__ = ()

    def __init__(self, name: str) -> None:
        if not isinstance(name, str):
            raise _checks.wrong_type("name", "a string", name)
        if not name:
            raise ValueError("name must not be empty")
        super().__init__(0.0, {name: 1.0})

    @property
    def name(self) -> str:
        """The key for `bind`."""
        return next(iter(self._multiples))


AngleLike: TypeAlias = float | Angle
Angles: TypeAlias = AngleLike | Iterable[AngleLike]


def parts(angle: AngleLike) -> tuple[float, dict[str, float]]:
    """The constant, and the multiple of each parameter."""
    if isinstance(angle, Angle):
        return angle._constant, angle._multiples
    return _checks.real("angle", angle), {}


ParameterValues: TypeAlias = Mapping[Any, float] | ArrayLike


def values_by_name(
    argument: str, values: ParameterValues, names: Callable[[], Sequence[str]]
) -> dict[str, float]:
    """From a dict, or from an array in the order of `names()`."""
    if not isinstance(values, Mapping):
        ordered = names()
        return dict(zip(ordered, real_array(argument, values, len(ordered)).tolist(), strict=True))
    named = {}
    for key, value in values.items():
        name = key if isinstance(key, str) else getattr(key, "name", None)
        if not isinstance(name, str):
            raise _checks.wrong_type(f"a key of {argument}", "a name or a Parameter", key)
        named[name] = _checks.real(f"the value of {name!r}", value)
    return named


def real_array(argument: str, values: Any, count: int, batch: bool = False) -> NDArray[np.float64]:
    """A value for each of `count` parameters. A `batch` may have several rows of them."""
    array = np.asarray(values)
    if array.dtype.kind not in "iuf" or array.ndim == 0:
        raise _checks.wrong_type(argument, "a dict from names to numbers, or a real array", values)
    if array.ndim > 1 + batch or array.shape[-1] != count:
        raise _checks.refusal(
            argument,
            f"must have a value for each of the circuit's {count} parameter(s), "
            f"not the shape {array.shape}",
        )
    return array.astype(float, copy=False)
