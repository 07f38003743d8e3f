"""Cirq's operators."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Any

from paulium import _checks, _core
from paulium.interop.terms import factors_of, from_factors, numbering, qubit_names


def from_cirq(op: Any, qubits: Iterable[Hashable] | None) -> _core.PauliSum:
    cirq = _checks.extra("cirq", "cirq")
    if isinstance(op, cirq.BaseDensePauliString):
        op, qubits = op.on(*cirq.LineQubit.range(len(op))), None
    if not isinstance(op, cirq.PauliSum | cirq.PauliString):
        raise _checks.wrong_type("op", "a Cirq PauliSum, PauliString or DensePauliString", op)

    def own_number(qubit: Any) -> Any:
        whole = isinstance(qubit, cirq.LineQubit) and qubit.x % 1 == 0
        return qubit.x if whole else None

    strings = op if isinstance(op, cirq.PauliSum) else [op]
    terms = ((string.items(), string.coefficient) for string in strings)
    return from_factors(terms, numbering("qubits", qubits, own_number))


def to_cirq(op: _core.PauliSum, qubits: Iterable[Hashable] | None) -> Any:
    cirq = _checks.extra("cirq", "cirq")
    names = (
        cirq.LineQubit.range(op.num_qubits) if qubits is None else qubit_names("qubits", qubits, op)
    )
    gates = {"X": cirq.X, "Y": cirq.Y, "Z": cirq.Z}
    strings = [
        cirq.PauliString(qubit_pauli_map={names[q]: gates[p] for q, p in factors}, coefficient=c)
        for factors, c in factors_of(op)
    ]
    return cirq.PauliSum.from_pauli_strings(strings)
