"""Qiskit's circuits."""

from __future__ import annotations

import math
from collections.abc import Hashable
from typing import Any

from paulium import _checks
from paulium.circuit import Circuit, check_expansion
from paulium.parameters import Angle, AngleLike

_CLIFFORDS = {"h", "s", "sdg", "sx", "sxdg", "x", "y", "z", "cx", "cy", "cz", "swap", "iswap"}
_ROTATIONS = {"p": "Z", "u1": "Z"} | {
    "r" + letters.lower(): letters for letters in ("X", "Y", "Z", "XX", "YY", "ZZ", "ZX")
}
_FIXED_ANGLES = {"t": math.pi / 4, "tdg": -math.pi / 4}
NO_CONTROL = "classical control, such as a condition on a measurement, has no meaning here"


class InstructionError(ValueError):
    """A refusal. `index` is the instruction's place in the circuit's data."""

    index: int


def convert_circuit(source: Any) -> Circuit:
    qiskit = _checks.extra("qiskit", "qiskit")
    if not isinstance(source, qiskit.QuantumCircuit):
        raise _checks.wrong_type("circuit", "a qiskit.QuantumCircuit", source)
    converter = _Converter(qiskit, source.num_qubits)
    for step in (converter.count, converter.add):
        for index, instruction in enumerate(source.data):
            qubits = [source.find_bit(qubit).index for qubit in instruction.qubits]
            try:
                step(instruction, qubits)
            except (ValueError, TypeError, ArithmeticError, qiskit.QiskitError) as cause:
                where = f"instruction {index + 1} ({instruction.name} on qubits {qubits})"
                error = InstructionError(f"{where}: {cause}")
                error.index = index
                raise error from None
    return converter.circuit


class _Converter:
    def __init__(self, qiskit: Any, num_qubits: int) -> None:
        self.circuit = Circuit(num_qubits)
        self._kinds = qiskit.circuit
        self._library = _checks.extra("qiskit.circuit.library", "qiskit")
        # A measurement waits here until a gate on its qubit shows that it is not final.
        self._measured: set[int] = set()
        self._expected = 0
        # Each entry holds its operation, so that no id is used again.
        self._sizes: dict[Hashable, tuple[int, Any]] = {}

    def count(self, instruction: Any, qubits: list[int]) -> None:
        self._expected += self._size(instruction, 0)
        check_expansion(self._expected)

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
            body, repeats = None, 1
            if instruction.is_control_flow():
                body, repeats = operation.blocks[0], _length(self._rounds(operation))
            elif not self._matrices(operation):
                body = getattr(operation, "definition", None)
            size = 0 if body is None else sum(self._size(inner, depth + 1) for inner in body.data)
            self._sizes[key] = repeats * max(size, 1), operation
        return self._sizes[key][0]

    def add(self, instruction: Any, qubits: list[int]) -> None:
        # Not by name alone: a file may define a gate of its own under a standard name.
        if instruction.is_standard_gate():
            if not self._add_standard(instruction.name, instruction.params, qubits):
                self._add_all(instruction.operation.definition, qubits)
            return
        operation = instruction.operation
        if isinstance(operation, self._kinds.Barrier | self._kinds.Delay):
            return
        if isinstance(operation, self._kinds.Measure):
            self._measured.update(qubits)
        elif isinstance(operation, self._kinds.Reset):
            self._measured.difference_update(qubits)
            self.circuit.reset(qubits)
        elif instruction.is_control_flow():
            self._add_block(operation, qubits)
        elif matrices := self._matrices(operation):
            # In Qiskit's matrices the first qubit is the least significant.
            if len(matrices) == 1:
                self._before_gate(qubits).unitary(matrices[0], qubits[::-1])
            else:
                self._before_gate(qubits).kraus(matrices, qubits[::-1])
        else:
            self._add_all(self._definition(operation), qubits)

    def _before_gate(self, qubits: list[int]) -> Circuit:
        if measured := self._measured.intersection(qubits):
            self.circuit.dephase(0.5, sorted(measured))
            self._measured -= measured
        return self.circuit

    def _add_all(self, body: Any, qubits: list[int]) -> None:
        for inner in body.data:
            self.add(inner, [qubits[body.find_bit(qubit).index] for qubit in inner.qubits])

    def _add_standard(self, name: str, parameters: list[Any], qubits: list[int]) -> bool:
        if name in ("id", "global_phase"):
            return True
        circuit = self._before_gate(qubits)
        if name in _CLIFFORDS:
            circuit._clifford(name, qubits)
        elif name in _ROTATIONS:
            circuit._rotations(_angle(parameters[0]), _ROTATIONS[name], qubits)
        elif name in _FIXED_ANGLES:
            circuit.rz(_FIXED_ANGLES[name], qubits)
        elif name in ("u", "u3"):
            theta, phi, lam = map(_angle, parameters)
            circuit.rz(lam, qubits).ry(theta, qubits).rz(phi, qubits)
        else:
            return False
        return True

    def _rounds(self, block: Any) -> Any:
        """What a loop runs over. A box runs once."""
        if isinstance(block, self._kinds.BoxOp):
            if getattr(block, "annotations", None):
                raise ValueError("a box with annotations may not mean what its gates do")
            return (0,)
        if isinstance(block, self._kinds.ForLoopOp) and isinstance(block.params[0], range | tuple):
            return block.params[0]
        raise ValueError(NO_CONTROL)

    def _add_block(self, block: Any, qubits: list[int]) -> None:
        body = block.blocks[0]
        counter = block.params[1] if isinstance(block, self._kinds.ForLoopOp) else None
        varies = isinstance(counter, self._kinds.Parameter) and counter in body.parameters
        for value in self._rounds(block):
            self._add_all(body.assign_parameters({counter: value}) if varies else body, qubits)

    def _matrices(self, operation: Any) -> list[Any]:
        """The Kraus operators of what is given as matrices, if we can apply them as they are."""
        if not 1 <= operation.num_qubits <= 3:
            return []
        if isinstance(operation, self._library.UnitaryGate):
            return [operation.to_matrix()]
        if operation.name == "kraus" and not isinstance(operation, self._kinds.Gate):
            return list(operation.params)
        return []

    def _definition(self, operation: Any) -> Any:
        base = operation
        while isinstance(base, self._kinds.AnnotatedOperation):
            base = base.base_op
        if isinstance(base, self._library.PauliEvolutionGate):
            _check_exact(base)
        if (definition := getattr(operation, "definition", None)) is not None:
            return definition
        if isinstance(operation, self._library.PermutationGate) or not isinstance(
            operation, self._kinds.Instruction
        ):
            return _synthesised(operation)
        if operation.name == "kraus":
            raise ValueError("a channel may act on three qubits at most")
        if operation.name in ("break_loop", "continue_loop"):
            raise ValueError(f"{operation.name} is classical control, which has no meaning here")
        raise ValueError(f"{operation.name} is not a gate that Paulium has, and has no definition")


def _length(rounds: Any) -> int:
    # A range may be too long for len.
    return len(rounds[: 1 << 62])


def _angle(expression: Any) -> AngleLike:
    symbols = getattr(expression, "parameters", None)
    if not symbols:
        return float(expression)
    try:
        multiples = {symbol.name: _constant(expression.gradient(symbol)) for symbol in symbols}
        return Angle(_constant(expression.bind(dict.fromkeys(symbols, 0))), multiples)
    except (TypeError, RuntimeError, ArithmeticError):
        raise ValueError(
            f"the angle {expression} is not linear in its parameters: "
            "give them values first, with assign_parameters"
        ) from None


def _constant(expression: Any) -> float:
    """Raises TypeError if it depends on a parameter, or is not real."""
    return _checks.real("an angle", complex(expression))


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
