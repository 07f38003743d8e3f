"""Sums as the factors and coefficients that other packages keep."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any

from paulium import _checks, _core


def coefficient_of(value: Any) -> complex:
    try:
        return complex(value)
    except (TypeError, RuntimeError):
        raise TypeError(
            f"op has the coefficient {value!s:.60}, which is not a number: bind its parameters"
        ) from None


def factors_of(op: _core.PauliSum) -> Iterator[tuple[list[tuple[int, str]], complex]]:
    """Each term's (qubit, letter) pairs, by rising qubit, and its coefficient."""
    for label, value in op.labelled(True, op.size):
        factors = [(int(factor[1:]), factor[0]) for factor in label.split() if factor != "I"]
        yield factors, _checks.simplest(value)


def from_factors(
    terms: Iterable[tuple[Iterable[tuple[Any, Any]], Any]], number_of: Callable[[Any], int]
) -> _core.PauliSum:
    labels, values = [], []
    for factors, value in terms:
        labels.append(" ".join(f"{letter}{number_of(name)}" for name, letter in factors) or "I")
        values.append(coefficient_of(value))
    return _core.PauliSum.from_labels(labels, values, None)


def qubit_names(
    argument: str, given: Iterable[Hashable], op: _core.PauliSum | None = None
) -> list[Hashable]:
    if not isinstance(given, Iterable):
        raise _checks.wrong_type(argument, "a list", given)
    names = list(given)
    if len(set(names)) < len(names):
        raise ValueError(f"{argument} has an entry twice")
    if op is not None and len(names) < op.num_qubits:
        raise ValueError(f"{argument} has {len(names)} entries for {op.num_qubits} qubits")
    return names


def numbering(
    argument: str, given: Iterable[Hashable] | None, own_number: Callable[[Any], int | None]
) -> Callable[[Any], int]:
    """A qubit's place in `given`, or without that the number it carries."""
    places = (
        {} if given is None else {name: k for k, name in enumerate(qubit_names(argument, given))}
    )

    def number_of(name: Any) -> int:
        number = own_number(name) if given is None else places.get(name)
        if number is None or number < 0:
            raise ValueError(f"{name!r} has no qubit number: list it in {argument}, qubit 0 first")
        return int(number)

    return number_of
