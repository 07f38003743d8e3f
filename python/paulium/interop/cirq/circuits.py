"""Cirq's circuits."""

from __future__ import annotations

import numbers
from typing import Any

from paulium import _checks
from paulium._core import Circuit
from paulium.interop.circuit_builder import CircuitBuilder
from paulium.interop.limits import check_expansion


def convert_circuit(source: Any, qubit_order: Any) -> Circuit:
    cirq = _checks.extra("cirq", "cirq")
    if not isinstance(source, cirq.AbstractCircuit):
        raise _checks.wrong_type("circuit", "a cirq.Circuit", source)
    from paulium.interop.cirq.gates import Reader

    numbering = _numbering(cirq, source.all_qubits(), qubit_order)
    reader, builder = Reader(numbering), CircuitBuilder(max(numbering.values(), default=-1) + 1)

    def add(operation: Any) -> None:
        builder.add(reader.steps(operation))

    for visit in (_Counter(cirq).count, add):
        for index, moment in enumerate(source):
            for operation in moment:
                try:
                    visit(operation)
                except (ValueError, NotImplementedError) as error:
                    raise ValueError(f"moment {index} ({_name(operation)}): {error}") from None
    return builder.finish()


def _name(operation: Any) -> str:
    inner = operation.untagged
    # Printing a subcircuit would expand it.
    holds_circuit = hasattr(_core_of(inner), "circuit")
    name = type(inner).__name__ if holds_circuit else str(inner.gate or inner)
    return f"{' '.join(name.split()):.60} on {', '.join(map(str, operation.qubits))}"


def _core_of(operation: Any) -> Any:
    """It, without tags and controls."""
    while True:
        operation = operation.untagged
        if hasattr(operation, "control_values"):
            operation = operation.sub_operation
        elif operation.classical_controls:
            try:
                operation = operation.without_classical_controls()
            except NotImplementedError:
                # This is how a While says that it is no branch.
                return operation
        else:
            return operation


def _numbering(cirq: Any, qubits: frozenset[Any], order: Any) -> dict[Any, int]:
    for qubit in qubits:
        places = [getattr(qubit, name, None) for name in ("x", "row", "col")]
        if cirq.is_parameterized([qubit, *places]):
            raise ValueError(f"the qubit {qubit} is symbolic: give its symbols values first")
    if qudits := [qubit for qubit in qubits if qubit.dimension != 2]:
        raise ValueError(f"{min(qudits)} is not a qubit")
    if order is None:
        if not all(isinstance(qubit, cirq.LineQubit) for qubit in qubits):
            return {qubit: index for index, qubit in enumerate(sorted(qubits))}
        if odd := [qubit for qubit in qubits if qubit.x < 0 or qubit.x % 1]:
            raise ValueError(f"{min(odd)} has a negative or fractional number: pass qubit_order")
        return {qubit: int(qubit.x) for qubit in qubits}
    listed = list(order.order_for(qubits) if isinstance(order, cirq.QubitOrder) else order)
    if missing := qubits.difference(listed):
        raise ValueError(f"qubit_order lacks {min(missing)}")
    if len(set(listed)) < len(listed):
        raise ValueError("qubit_order has a qubit twice")
    return {qubit: index for index, qubit in enumerate(listed)}


class _Counter:
    """Refuses a circuit that would expand too far, before any of it is expanded."""

    def __init__(self, cirq: Any) -> None:
        self._cirq = cirq
        self._total = 0
        self._sizes: dict[int, int] = {}

    def count(self, operation: Any) -> None:
        self._total += self._size(_core_of(operation), 0)
        check_expansion(self._total)

    def _size(self, operation: Any, depth: int) -> int:
        """The operations that this one expands to. Each subcircuit is visited once."""
        if not isinstance(operation, self._cirq.CircuitOperation):
            return 1
        check_expansion(0, depth)
        if operation.repeat_until or not isinstance(operation.repetitions, numbers.Integral):
            raise ValueError("the number of repetitions must be fixed")
        body = operation.circuit
        if id(body) not in self._sizes:
            inner = (self._size(_core_of(each), depth + 1) for each in body.all_operations())
            self._sizes[id(body)] = max(sum(inner), 1)
        return abs(int(operation.repetitions)) * self._sizes[id(body)]
