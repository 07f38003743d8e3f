"""Qiskit's circuits."""

from __future__ import annotations

import math
from typing import Any

from paulium import _checks
from paulium.circuit import Circuit

_CLIFFORDS = {"h", "s", "sdg", "sx", "sxdg", "x", "y", "z", "cx", "cy", "cz", "swap", "iswap"}
_ROTATIONS = {"p": "Z", "u1": "Z"} | {
    "r" + letters.lower(): letters for letters in ("X", "Y", "Z", "XX", "YY", "ZZ", "ZX")
}
_FIXED_ANGLES = {"t": math.pi / 4, "tdg": -math.pi / 4}
_MAX_NESTING = 100


def convert_circuit(source: Any) -> Circuit:
    qiskit = _checks.extra("qiskit", "qiskit")
    if not isinstance(source, qiskit.QuantumCircuit):
        raise _checks.wrong_type("circuit", "a qiskit.QuantumCircuit", source)
    converter = _Converter(qiskit, source.num_qubits)
    for place, instruction in enumerate(source.data, start=1):
        qubits = [source.find_bit(qubit).index for qubit in instruction.qubits]
        try:
            converter.add(instruction, qubits)
        except ValueError as error:
            where = f"instruction {place} ({instruction.name} on qubits {qubits})"
            raise ValueError(f"{where}: {error}") from None
    return converter.circuit


class _Converter:
    def __init__(self, qiskit: Any, num_qubits: int) -> None:
        self.circuit = Circuit(num_qubits)
        self._kinds = qiskit.circuit
        self._measured: set[int] = set()

    def add(self, instruction: Any, qubits: list[int], depth: int = 0) -> None:
        # Not by name alone: a file may define a gate of its own under a standard name.
        standard = instruction.is_standard_gate()
        operation = None if standard else instruction.operation
        if isinstance(operation, self._kinds.Barrier | self._kinds.Delay):
            return
        if isinstance(operation, self._kinds.Measure):
            self._measured.update(qubits)
            return
        if instruction.is_control_flow():
            raise ValueError(
                "classical control, such as a condition on a measurement, has no meaning here"
            )
        if used := self._measured.intersection(qubits):
            raise ValueError(
                f"qubit {min(used)} is used after a measurement; only final ones are allowed"
            )
        if not (standard and self._add_standard(instruction.name, instruction.params, qubits)):
            self._add_definition(instruction.operation, qubits, depth)

    def _add_standard(self, name: str, parameters: list[Any], qubits: list[int]) -> bool:
        if name in _CLIFFORDS:
            self.circuit._clifford(name, qubits)
        elif name in _ROTATIONS:
            self.circuit._rotations(_angle(parameters[0]), _ROTATIONS[name], qubits)
        elif name in _FIXED_ANGLES:
            self.circuit.rz(_FIXED_ANGLES[name], qubits)
        elif name in ("u", "u3"):
            theta, phi, lam = map(_angle, parameters)
            self.circuit.rz(lam, qubits).ry(theta, qubits).rz(phi, qubits)
        else:
            return name in ("id", "global_phase")
        return True

    def _add_definition(self, operation: Any, qubits: list[int], depth: int) -> None:
        if operation.name == "PauliEvolution":
            _check_exact(operation)
        if isinstance(operation, self._kinds.AnnotatedOperation) or operation.name == "clifford":
            definition = _synthesised(operation)
        else:
            definition = getattr(operation, "definition", None)
        if definition is None:
            raise ValueError(
                f"{operation.name} is not a gate that Paulium has, and has no definition"
            )
        if depth == _MAX_NESTING:
            raise ValueError(f"gate definitions are nested more than {_MAX_NESTING} deep")
        for inner in definition.data:
            inner_qubits = [qubits[definition.find_bit(qubit).index] for qubit in inner.qubits]
            self.add(inner, inner_qubits, depth + 1)


def _angle(parameter: Any) -> float:
    if unbound := getattr(parameter, "parameters", None):
        names = ", ".join(sorted(free.name for free in unbound))
        raise ValueError(f"the parameter {names} has no value: call assign_parameters first")
    return float(parameter)


def _check_exact(evolution: Any) -> None:
    """Qiskit defines the gate by a product formula, which is exact only if its terms commute."""
    from qiskit.quantum_info import SparseObservable, SparsePauliOp

    parts = evolution.operator if isinstance(evolution.operator, list) else [evolution.operator]
    whole = SparsePauliOp.sum(
        [
            SparsePauliOp.from_sparse_observable(part)
            if isinstance(part, SparseObservable)
            else part
            for part in parts
        ]
    )
    if len(whole.paulis.commutes_with_all(whole.paulis)) < len(whole):
        raise ValueError("its terms do not commute: call decompose() to choose a product formula")


def _synthesised(operation: Any) -> Any:
    from qiskit import QuantumCircuit, transpile

    wrapper = QuantumCircuit(operation.num_qubits)
    wrapper.append(operation, wrapper.qubits)
    return transpile(
        wrapper, basis_gates=["u", "cx"], optimization_level=0, qubits_initially_zero=False
    )
