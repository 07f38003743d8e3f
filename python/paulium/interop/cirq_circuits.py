"""Cirq's circuits."""

from __future__ import annotations

import math
import numbers
from typing import Any

from paulium import _checks
from paulium.circuit import Circuit, check_expansion
from paulium.parameters import Angle, AngleLike

# Cirq's classes for the powers of a gate.
_CLIFFORDS = {"HPowGate": "h", "CXPowGate": "cx", "CZPowGate": "cz", "SwapPowGate": "swap"}
_CLIFFORDS |= {"ISwapPowGate": "iswap"}
_ROTATIONS = {letters + "PowGate": letters for letters in ("X", "Y", "Z", "XX", "YY", "ZZ")}


def convert_circuit(source: Any, qubit_order: Any) -> Circuit:
    cirq = _checks.extra("cirq", "cirq")
    if not isinstance(source, cirq.AbstractCircuit):
        raise _checks.wrong_type("circuit", "a cirq.Circuit", source)
    converter = _Converter(cirq, _numbering(cirq, source.all_qubits(), qubit_order))
    for step in (converter.count, converter.add):
        for index, moment in enumerate(source):
            for operation in moment:
                try:
                    step(operation)
                except ValueError as error:
                    raise ValueError(f"moment {index} ({_name(operation)}): {error}") from None
    return converter.circuit


def _name(operation: Any) -> str:
    inner = operation.untagged
    # Printing a subcircuit would expand it.
    name = type(inner).__name__ if hasattr(inner, "circuit") else str(inner.gate or inner)
    return f"{' '.join(name.split()):.60} on {', '.join(map(str, operation.qubits))}"


def _numbering(cirq: Any, qubits: frozenset[Any], order: Any) -> dict[Any, int]:
    if qudits := [qubit for qubit in qubits if qubit.dimension != 2]:
        raise ValueError(f"{min(qudits)} is not a qubit")
    if order is None:
        if not all(isinstance(qubit, cirq.LineQubit) for qubit in qubits):
            return {qubit: index for index, qubit in enumerate(sorted(qubits))}
        if any(qubit.x < 0 for qubit in qubits):
            raise ValueError(f"{min(qubits)} has a negative number: pass qubit_order")
        return {qubit: qubit.x for qubit in qubits}
    listed = list(order.order_for(qubits) if isinstance(order, cirq.QubitOrder) else order)
    if missing := qubits.difference(listed):
        raise ValueError(f"qubit_order lacks {min(missing)}")
    if len(set(listed)) < len(listed):
        raise ValueError("qubit_order has a qubit twice")
    return {qubit: index for index, qubit in enumerate(listed)}


class _Converter:
    def __init__(self, cirq: Any, numbering: dict[Any, int]) -> None:
        self.circuit = Circuit(max(numbering.values(), default=-1) + 1)
        self._cirq = cirq
        self._numbering = numbering
        # A measurement waits here until a gate on its qubit shows that it is not final.
        self._measured: set[int] = set()
        self._expected = 0
        self._sizes: dict[int, int] = {}

    def count(self, operation: Any) -> None:
        self._expected += self._size(operation.untagged, 0)
        check_expansion(self._expected)

    def _size(self, operation: Any, depth: int) -> int:
        """The operations that this one expands to. Each subcircuit is visited once."""
        if not isinstance(operation, self._cirq.CircuitOperation):
            return 1
        check_expansion(0, depth)
        if operation.repeat_until or not isinstance(operation.repetitions, numbers.Integral):
            raise ValueError("the number of repetitions must be fixed")
        body = operation.circuit
        if id(body) not in self._sizes:
            inner = (self._size(each.untagged, depth + 1) for each in body.all_operations())
            self._sizes[id(body)] = max(sum(inner), 1)
        return abs(int(operation.repetitions)) * self._sizes[id(body)]

    def add(self, operation: Any, depth: int = 0) -> None:
        cirq, operation = self._cirq, operation.untagged
        if isinstance(operation, cirq.CircuitOperation):
            self._add_parts(operation, depth)
            return
        if cirq.control_keys(operation):
            raise ValueError(
                "classical control, such as a condition on a measurement, has no meaning here"
            )
        if not self._numbering.keys() >= set(operation.qubits):
            raise ValueError("its decomposition needs qubits that the circuit does not have")
        gate, qubits = operation.gate, [self._numbering[qubit] for qubit in operation.qubits]
        if not qubits or isinstance(gate, cirq.IdentityGate | cirq.WaitGate):
            return
        if isinstance(gate, cirq.MeasurementGate):
            self._measured.update(qubits)
        elif isinstance(gate, cirq.ResetChannel):
            self._measured.difference_update(qubits)
            self.circuit.reset(qubits)
        else:
            self.circuit.dephase(0.5, sorted(self._measured.intersection(qubits)))
            self._measured.difference_update(qubits)
            if not (self._add_power(gate, qubits) or self._add_matrices(operation, qubits)):
                self._add_parts(operation, depth)

    def _add_power(self, gate: Any, qubits: list[int]) -> bool:
        for kind, name in _CLIFFORDS.items():
            if isinstance(gate, getattr(self._cirq, kind)) and gate.exponent == 1:
                self.circuit._clifford(name, qubits)
                return True
        for kind, letters in _ROTATIONS.items():
            if isinstance(gate, getattr(self._cirq, kind)):
                self.circuit._rotations(_angle(gate.exponent), letters, qubits)
                return True
        if isinstance(gate, self._cirq.CZPowGate):
            half = _angle(gate.exponent) / 2
            self.circuit.rz(half, qubits).rzz(-half, qubits)
            return True
        return False

    def _add_matrices(self, operation: Any, qubits: list[int]) -> bool:
        if len(qubits) > 3 or self._cirq.is_parameterized(operation):
            return False
        if (matrix := self._cirq.unitary(operation, None)) is not None:
            self.circuit.unitary(matrix, qubits)
        elif (matrices := self._cirq.kraus(operation, None)) is not None:
            self.circuit.kraus(matrices, qubits)
        else:
            return False
        return True

    def _add_parts(self, operation: Any, depth: int) -> None:
        check_expansion(0, depth)
        parts = self._cirq.decompose_once(operation, None)
        if parts is None and self._cirq.is_parameterized(operation):
            raise ValueError("it cannot keep its symbols: call cirq.resolve_parameters first")
        if parts is None:
            raise ValueError("it has no decomposition, and no matrices on three qubits or fewer")
        for part in parts:
            self.add(part, depth + 1)


def _angle(exponent: Any) -> AngleLike:
    """Cirq counts in half turns."""
    if not hasattr(exponent, "free_symbols"):
        return math.pi * float(exponent)
    import sympy

    angle = sympy.pi * exponent
    symbols = angle.free_symbols
    try:
        if not angle.is_polynomial(*symbols):
            raise TypeError
        multiples = {symbol.name: float(angle.diff(symbol).expand()) for symbol in symbols}
        return Angle(float(angle.subs(dict.fromkeys(symbols, 0))), multiples)
    except TypeError:
        raise ValueError(
            f"the angle {angle} is not linear in its symbols: call cirq.resolve_parameters first"
        ) from None
