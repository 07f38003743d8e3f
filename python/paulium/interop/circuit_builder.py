"""A `Circuit` from steps, without its final measurements."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from paulium._core import Circuit
from paulium._gates import gate_matrix
from paulium.interop.steps import TOLERANCE, Step, matrix_of
from paulium.interop.synthesis import native
from paulium.parameters import parts


class CircuitBuilder:
    def __init__(self, num_qubits: int) -> None:
        self._circuit = Circuit(num_qubits)
        # A measurement waits here until something acts on its qubit, and then dephases it.
        self._waiting: set[int] = set()
        # The place of that dephasing for each qubit, as long as only noise has followed it.
        self._final: dict[int, int] = {}

    def add(self, steps: Iterable[Step]) -> None:
        for step in steps:
            if step.kind == "measure":
                self._waiting.update(step.qubits)
                for qubit in step.qubits:
                    self._final.pop(qubit, None)
                continue
            if self._waiting or self._final:
                self._follow_measurements(step)
            _append(self._circuit, step)

    def _follow_measurements(self, step: Step) -> None:
        for qubit in sorted(self._waiting.intersection(step.support)):
            self._waiting.remove(qubit)
            if step.kind != "reset":
                self._final[qubit] = self._circuit.size
                self._circuit.noise("dephase", [0.5], [qubit])
        for qubit in step.support:
            if qubit in self._final and not (step.noise and _commutes_with_measuring(step, qubit)):
                del self._final[qubit]

    def finish(self) -> Circuit:
        if not self._final:
            return self._circuit
        circuit, start = Circuit(self._circuit.num_qubits), 0
        for stop in [*sorted(self._final.values()), self._circuit.size]:
            circuit.extend(self._circuit.slice(start, stop - start, 1))
            start = stop + 1
        return circuit


def _commutes_with_measuring(step: Step, qubit: int) -> bool:
    """If so, values of Z after the step are the same whether the qubit was measured or not."""
    if step.kind in ("channel", "begin"):
        return True
    support = step.support
    if len(support) > 3:
        return False
    matrices = np.asarray(step.data if step.kind == "kraus" else [matrix_of([step], support)])
    bit = np.arange(2 ** len(support)) >> (len(support) - 1 - support.index(qubit)) & 1
    flips = bit[:, None] != bit
    # The channel must have no cross term between entries that flip the qubit and those that do not.
    return bool(np.abs(matrices[:, flips].conj().T @ matrices[:, ~flips]).max() <= TOLERANCE)


def _append(circuit: Circuit, step: Step) -> None:
    kind, qubits = step.kind, list(step.qubits)
    if step.controls or (kind == "unitary" and len(qubits) > 3):
        for part in native(step):
            _append(circuit, part)
    elif kind == "clifford":
        circuit.clifford(step.data, qubits)
    elif not qubits:
        return
    elif kind == "rotation":
        circuit.rotations(*parts(step.data), step.letters, qubits)
    elif kind == "unitary":
        circuit.unitary(gate_matrix("matrix", step.data).ravel().tolist(), qubits)
    elif kind == "kraus":
        matrices = [gate_matrix("each of matrices", matrix) for matrix in step.data]
        circuit.kraus([matrix.ravel().tolist() for matrix in matrices], qubits)
    elif kind == "channel":
        name, probabilities = step.data
        circuit.noise(name, probabilities, qubits)
    elif kind == "reset":
        circuit.noise("reset", [], qubits)
