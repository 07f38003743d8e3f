"""Fewer qubits, by Z2 symmetries."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, overload

from paulium import _checks, _core
from paulium.circuits.circuit import Circuit
from paulium.operators.pauli_sum import PauliSum, SumLike, as_sum
from paulium.runtime.ranks import together
from paulium.runtime.stats import Stats, figures


@dataclass(frozen=True)
class Tapered:
    """An operator and a basis state, within one sector of the operator's Z2 symmetries.

    Attributes:
        qubits: Those that remain, by their old numbers.
    """

    operator: PauliSum
    state: str
    qubits: tuple[int, ...]
    error_bound: float
    discarded_norm: float
    stats: Stats
    _raw: _core.Tapered = field(repr=False, compare=False)
    _arguments: tuple[PauliSum, str, float] = field(repr=False, compare=False)

    @overload
    def apply(self, other: Circuit) -> Circuit: ...
    @overload
    def apply(self, other: SumLike) -> PauliSum: ...
    def apply(self, other: Circuit | SumLike) -> Circuit | PauliSum:
        """Another operator, or a circuit of rotations that keep the symmetries, in this sector.

        An operator's terms that leave the sector have no value within it, and are left out.
        """
        if isinstance(other, Circuit):
            return Circuit._wrap(self._raw.apply_to_circuit(other._raw))
        return PauliSum._wrap(self._raw.apply_to_sum(as_sum(other)._raw))

    def __reduce__(self) -> tuple[Any, ...]:
        return taper, self._arguments


def taper(op: SumLike, state: str, threshold: float = 0.0) -> Tapered:
    """Remove a qubit for each string of Z's that commutes with all the terms of `op`.

    Args:
        state: A basis state, over `01`. It fixes the values of those strings.
        threshold: Terms under it break no symmetry. Those that would are dropped, and counted.

    >>> small = taper("X0 X1 + 0.5 Z0 + 0.25 Z1", "01")
    >>> small.operator, small.state
    (PauliSum('X + 0.25 Z'), '0')
    """
    whole = as_sum(op)
    with together(whole._raw.comm):
        if not isinstance(state, str):
            raise _checks.wrong_type("state", "a string over 01", state)
        threshold = _checks.real("threshold", threshold)
        raw = _core.taper(whole._raw, state, threshold)
    return Tapered(
        PauliSum._wrap(raw.op),
        raw.state,
        tuple(raw.qubits),
        **figures(raw),
        _raw=raw,
        _arguments=(whole, state, threshold),
    )
