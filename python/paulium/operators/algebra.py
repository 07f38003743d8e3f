"""Products of operators, and what is built from them."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, Literal, overload

from paulium import _checks, _core
from paulium.operators.pauli_sum import PauliSum, Result, SumLike, as_sum, raw_sums
from paulium.runtime.options import listed_operands, long_call
from paulium.runtime.stats import figures

_Product = Callable[
    [_core.PauliSum, _core.PauliSum, _core.Options], tuple[_core.Outcome, _core.PauliSum]
]


def sum(ops: Iterable[SumLike]) -> PauliSum:
    """The sum of many operators, in a time that is linear in their terms.

    >>> sum(f"Z{q} Z{q + 1}" for q in range(2))
    PauliSum('Z1 Z2 + Z0 Z1')
    """
    listed = listed_operands("ops", ops, {})
    return PauliSum._wrap(_core.PauliSum.sum([op._raw for op in listed]))


def _product(kind: _Product, a: SumLike, b: SumLike, options: dict[str, Any]) -> Any:
    report = options.pop("report", False)
    with long_call(options, a, b, call="multiply") as raw:
        outcome, product = kind(as_sum(a)._raw, as_sum(b)._raw, raw)
    result = Result(PauliSum._wrap(product), **figures(outcome))
    return result if report else result.operator


@overload
def multiply(
    a: SumLike, b: SumLike, threshold: float = ..., *, report: Literal[True], **options: Any
) -> Result: ...
@overload
def multiply(a: SumLike, b: SumLike, threshold: float = ..., **options: Any) -> PauliSum: ...
def multiply(a: SumLike, b: SumLike, threshold: float = 0.0, **options: Any) -> Any:
    """`a @ b`, less the terms under `threshold` once all are merged.

    Memory follows the result and not the number of pairs. Either factor may be spread over ranks,
    and then so is the result. It takes the options of `propagate` that truncate, and `threads`
    and `comm`. With `report=True` it returns a `Result`, which has the error figures.

    >>> multiply("IY", "IX")
    PauliSum('-1j IZ')
    """
    return _product(_core.multiply, a, b, {**options, "threshold": threshold})


@overload
def commutator(
    a: SumLike, b: SumLike, threshold: float = ..., *, report: Literal[True], **options: Any
) -> Result: ...
@overload
def commutator(a: SumLike, b: SumLike, threshold: float = ..., **options: Any) -> PauliSum: ...
def commutator(a: SumLike, b: SumLike, threshold: float = 0.0, **options: Any) -> Any:
    """`a @ b - b @ a`. With local terms it costs by the pairs that overlap. See `multiply`.

    >>> commutator("X0 + X1", "Y0")
    PauliSum('2j Z0')
    """
    return _product(_core.commutator, a, b, {**options, "threshold": threshold})


@overload
def anticommutator(
    a: SumLike, b: SumLike, threshold: float = ..., *, report: Literal[True], **options: Any
) -> Result: ...
@overload
def anticommutator(a: SumLike, b: SumLike, threshold: float = ..., **options: Any) -> PauliSum: ...
def anticommutator(a: SumLike, b: SumLike, threshold: float = 0.0, **options: Any) -> Any:
    """`a @ b + b @ a`. See `multiply`."""
    return _product(_core.anticommutator, a, b, {**options, "threshold": threshold})


def group_commuting(op: SumLike, qubit_wise: bool = False) -> list[PauliSum]:
    """Sums that add up to `op`, in each of which all terms commute.

    Larger terms choose first, and each takes the first group that fits. With `qubit_wise`, the
    terms of a group also commute on each qubit.

    >>> group_commuting("3 XX + 2 ZZ + ZI")
    [PauliSum('3 XX + 2 ZZ'), PauliSum('ZI')]
    """
    return list(map(PauliSum._wrap, _core.group_commuting(as_sum(op)._raw, bool(qubit_wise))))


def lie_closure(generators: Iterable[SumLike], max_dimension: int | None = None) -> list[PauliSum]:
    """An orthonormal basis of the Lie algebra of the generators, under i[a, b].

    A bracket counts as new if its part outside the span so far has a norm above 1e-8.

    Raises:
        ValueError: The dimension is larger than `max_dimension`.

    >>> len(lie_closure(["X0", "Z0"]))
    3
    """
    most = _checks.optional_count("max_dimension", max_dimension)
    return list(map(PauliSum._wrap, _core.lie_closure(raw_sums("generators", generators), most)))
