"""Qiskit's circuits."""

from __future__ import annotations

import functools
from collections.abc import Hashable
from typing import Any

from paulium import _checks
from paulium._core import Circuit
from paulium.interop.circuit_builder import CircuitBuilder
from paulium.interop.limits import check_expansion
from paulium.interop.qiskit.lindblad import is_lindblad, sparse_terms
from paulium.interop.steps import Step


class InstructionError(ValueError):
    """A refusal. `index` is the instruction's place in the circuit's data."""

    index: int


def convert_circuit(source: Any, noise_model: Any = None) -> Circuit:
    """`noise_model` is Aer's, or a `DeviceNoise` that was made of one."""
    qiskit = _checks.extra("qiskit", "qiskit")
    if is_lindblad(source):
        builder, terms = CircuitBuilder(source.num_qubits), sparse_terms(source)
        builder.add([Step("strings", range(source.num_qubits), ("pauli_lindblad", terms))])
        return builder.finish()
    if not isinstance(source, qiskit.QuantumCircuit):
        raise _checks.wrong_type("circuit", "a qiskit.QuantumCircuit", source)
    from paulium.interop.qiskit.aer_models import DeviceNoise
    from paulium.interop.qiskit.flow import unset_inputs
    from paulium.interop.qiskit.gates import steps_of

    noise = noise_model
    if noise is not None and not isinstance(noise, DeviceNoise):
        noise = DeviceNoise(noise_model)
    read = noise.steps if noise else steps_of
    builder = CircuitBuilder(source.num_qubits)
    builder.add(unset_inputs(source))

    @functools.cache
    def number_of(qubit: Any) -> int:
        return int(source.find_bit(qubit).index)

    def qubits_of(instruction: Any) -> list[int]:
        return list(map(number_of, instruction.qubits))

    def add(instruction: Any) -> None:
        builder.add(read(instruction, qubits_of(instruction)))

    for visit in (_Counter(qiskit).count, add):
        for index, instruction in enumerate(source.data):
            try:
                visit(instruction)
            except (ValueError, TypeError, ArithmeticError, qiskit.QiskitError) as cause:
                where = f"{index + 1} ({instruction.name} on qubits {qubits_of(instruction)})"
                error = InstructionError(f"instruction {where}: {cause}")
                error.index = index
                raise error from None
    return builder.finish()


class _Counter:
    """Refuses a circuit that would expand too far, before any of it is expanded."""

    def __init__(self, qiskit: Any) -> None:
        self._kinds = qiskit.circuit
        self._total = 0
        # Each entry holds its operation, so that no id is used again.
        self._sizes: dict[Hashable, tuple[int, Any]] = {}

    def count(self, instruction: Any) -> None:
        self._total += self._size(instruction, 0)
        check_expansion(self._total)

    def _size(self, instruction: Any, depth: int) -> int:
        """The instructions that this one expands to. Each definition is visited once."""
        if instruction.is_standard_gate():
            return 1
        operation = instruction.operation
        # The OpenQASM 2 parser makes a new object, and a new definition, for each use of a gate.
        table = getattr(operation, "_gates", None)
        key = (id(table), operation.name) if table else id(operation)
        if key not in self._sizes:
            check_expansion(0, depth)
            parts, repeats = self._parts(operation)
            size = sum(self._size(part, depth + 1) for part in parts)
            self._sizes[key] = repeats * max(size, 1), operation
        return self._sizes[key][0]

    def _parts(self, operation: Any) -> tuple[Any, int]:
        """The instructions in it, and how often they run."""
        from paulium.interop.qiskit import flow as qiskit_flow
        from paulium.interop.qiskit import gates as qiskit_gates
        from paulium.interop.qiskit.aer_errors import error_in

        kinds, library, repeats = self._kinds, self._kinds.library, 1
        if isinstance(operation, kinds.ControlFlowOp):
            inside = [instruction for block in operation.blocks for instruction in block.data]
            # A range may be too long for len.
            return inside, len(qiskit_flow.rounds(operation)[: 1 << 62])
        if (error := error_in(operation)) is not None:
            return (), error.size if is_lindblad(error) else 1
        if isinstance(operation, kinds.AnnotatedOperation):
            for modifier in operation.modifiers:
                if not isinstance(modifier, kinds.ControlModifier):
                    exponent = qiskit_gates.exponent_of(modifier)
                    repeats *= abs(int(exponent)) if exponent.is_integer() else 1
            scales = isinstance(operation.base_op, library.PauliEvolutionGate)
            return [kinds.CircuitInstruction(operation.base_op)], 1 if scales else max(repeats, 1)
        # To define these is costly, and their data bound their size.
        costly = library.UnitaryGate, library.StatePreparation, library.Isometry
        if isinstance(operation, (*costly, library.PauliEvolutionGate)):
            return (), 1
        return getattr(getattr(operation, "definition", None), "data", ()), 1
