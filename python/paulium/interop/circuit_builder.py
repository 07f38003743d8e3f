"""A `Circuit` from steps, without its final measurements."""

from __future__ import annotations

from collections.abc import Hashable, Iterable

import numpy as np

from paulium._core import Circuit
from paulium.circuits.gates import gate_matrix
from paulium.circuits.parameters import parts
from paulium.interop.classical_memory import ClassicalMemory
from paulium.interop.deferral import ONE, ZERO, Deferral
from paulium.interop.qiskit.lindblad import sparse_label
from paulium.interop.steps import TOLERANCE, Step, matrix_of
from paulium.interop.synthesis import native
from paulium.operators.labels import raw_string


class CircuitBuilder:
    def __init__(self, num_qubits: int) -> None:
        self._deferral = Deferral(num_qubits)
        self._memory = ClassicalMemory(self._deferral)
        # A measurement waits here until something acts on its qubit, and then dephases it.
        self._waiting: set[int] = set()
        # The place of that dephasing for each qubit, as long as only noise has followed it.
        self._final: dict[int, int] = {}
        # Channels that come again share their matrices. An entry holds its key's object.
        self._channels: dict[tuple[int, ...], tuple[Step, Circuit]] = {}

    def add(self, steps: Iterable[Step]) -> None:
        memory = self._memory
        for step in steps:
            if step.kind == "if":
                memory.open(step.data)
            elif step.kind == "else":
                memory.turn_to_else()
            elif step.kind == "end":
                memory.close()
            elif memory.active == ZERO:
                continue
            elif step.kind == "store":
                memory.store(*step.data)
            elif memory.active != ONE:
                self._add_conditional(step)
            elif step.kind == "measure":
                self._measure(step)
            else:
                if self._waiting or self._final:
                    self._follow_measurements(step)
                self._append(step)

    def finish(self) -> Circuit:
        return self._deferral.finish(self._final.values())

    def _measure(self, step: Step) -> None:
        self._waiting.update(step.qubits)
        for qubit in step.qubits:
            self._final.pop(qubit, None)
        for qubit, cell, flips in _readouts(step) if step.data else ():
            self._memory.record(cell, self._deferral.measure({qubit: "Z"}, flips))

    def _add_conditional(self, step: Step) -> None:
        deferral, active = self._deferral, self._memory.active
        # A reset that may not happen needs the dephasing as much as any gate does.
        self._follow_measurements(step if step.noise else Step("begin", step.support))
        if step.kind == "measure":
            for qubit, cell, flips in _readouts(step):
                self._memory.record(cell, deferral.measure_if(active, qubit, flips))
        elif step.kind == "begin" or not step.support:
            return
        elif step.kind in ("clifford", "rotation", "unitary"):
            self._append(step._replace(controls=(deferral.control(active), *step.controls)))
        else:
            # The channel acts on spare qubits, which change places with its own if the bit is set.
            control, spares = deferral.control(active), [deferral.scratch() for _ in step.qubits]
            pairs = zip(step.qubits, spares, strict=True)
            swaps = [Step("clifford", pair, "swap", controls=(control,)) for pair in pairs]
            for part in (*swaps, step._replace(qubits=spares), *swaps):
                self._append(part)
        deferral.release()

    def _follow_measurements(self, step: Step) -> None:
        circuit = self._deferral.circuit
        for qubit in sorted(self._waiting.intersection(step.support)):
            self._waiting.remove(qubit)
            if step.kind != "reset":
                self._final[qubit] = circuit.size
                circuit.noise("dephase", [0.5], [qubit])
        for qubit in step.support:
            if qubit in self._final and not (step.noise and _commutes_with_measuring(step, qubit)):
                del self._final[qubit]

    def _append(self, step: Step) -> None:
        circuit = self._deferral.circuit
        if step.kind != "kraus":
            _append(circuit, step)
            return
        key = id(step.data), circuit.num_qubits, *step.qubits
        if key not in self._channels:
            _append(gate := Circuit(circuit.num_qubits), step)
            self._channels[key] = step, gate
        circuit.extend(self._channels[key][1])


def _readouts(step: Step) -> Iterable[tuple[int, Hashable, tuple[float, float]]]:
    cells, flips = step.data
    return zip(step.qubits, cells, flips or [(0, 0)] * len(cells), strict=True)


def _commutes_with_measuring(step: Step, qubit: int) -> bool:
    """If so, values of Z after the step are the same whether the qubit was measured or not."""
    if step.kind in ("channel", "strings", "begin"):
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
    elif kind == "strings":
        name, terms = step.data
        strings = [raw_string(sparse_label(x, [qubits[k] for k in on])) for x, on, _ in terms]
        if name == "pauli_lindblad":
            circuit.pauli_lindblad(strings, [rate for _, _, rate in terms])
        elif terms:
            circuit.pauli_error(terms[0][2], strings[0])
    elif kind == "reset":
        circuit.noise("reset", [], qubits)
