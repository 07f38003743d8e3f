"""A `Circuit` from steps, without its final measurements and the noise that follows them."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from paulium.circuit import Circuit, check_expansion
from paulium.interop.steps import TOLERANCE, Step
from paulium.interop.synthesis import native


class _LateNoise(NamedTuple):
    """Noise on a measured qubit: its gates in the circuit, and the qubits that those dephase."""

    step: Step
    gates: range
    dephased: list[int]


class CircuitBuilder:
    def __init__(self, num_qubits: int) -> None:
        self._circuit = Circuit(num_qubits)
        # A measurement waits here until something acts on its qubit, and then dephases it.
        self._waiting: set[int] = set()
        self._late: list[_LateNoise] = []
        # For each measurement that only noise has followed, how much of `_late` came before it.
        self._final: dict[int, int] = {}

    def add(self, steps: Iterable[Step]) -> None:
        for step in steps:
            if step.kind == "measure":
                self._waiting.update(step.qubits)
                self._final.update(dict.fromkeys(step.qubits, len(self._late)))
            elif not self._final or self._final.keys().isdisjoint(step.support):
                _append(self._circuit, step)
            else:
                self._add_after_measurement(step)

    def _add_after_measurement(self, step: Step) -> None:
        start, dephased = len(self._circuit), sorted(self._waiting.intersection(step.support))
        self._waiting.difference_update(dephased)
        if step.kind != "reset":
            self._circuit.dephase(0.5, dephased)
        _append(self._circuit, step)
        if step.noise:
            self._late.append(_LateNoise(step, range(start, len(self._circuit)), dephased))
        else:
            for qubit in step.support:
                self._final.pop(qubit, None)

    def finish(self) -> Circuit:
        while (remains := self._remains()) is None:
            pass
        if not remains:
            return self._circuit
        circuit, copied = Circuit(self._circuit.num_qubits), 0
        for late, steps in remains:
            circuit._raw.extend(self._circuit[copied : late.gates.start]._raw)
            copied = late.gates.stop
            for step in steps:
                circuit.dephase(0.5, [qubit for qubit in late.dephased if qubit in step.qubits])
                _append(circuit, step)
        circuit._raw.extend(self._circuit[copied:]._raw)
        return circuit

    def _remains(self) -> list[tuple[_LateNoise, list[Step]]] | None:
        """What is left of noise after final measurements, or None if one proves not to be final."""
        remains, final = [], len(self._final)
        for k, late in enumerate(self._late):
            read = [qubit for qubit in late.step.support if self._final.get(qubit, k + 1) <= k]
            if read and (steps := _on_the_others(late.step, read)) is not None:
                remains.append((late, steps))
            else:
                for qubit in read:
                    del self._final[qubit]
        return remains if len(self._final) == final else None


def _on_the_others(step: Step, read: list[int]) -> list[Step] | None:
    """What noise does to its other qubits, or None if that depends on those that were read."""
    others = [qubit for qubit in step.support if qubit not in read]
    if not others:
        return []
    if step.kind == "begin":
        return [step._replace(qubits=others)]
    if step.kind == "channel" and step.data[0] == "depolarize2":
        # Of its 15 errors, 12 act on the other qubit.
        return [Step("channel", others, ("depolarize", [step.data[1][0] * 12 / 15]))]
    if step.kind not in ("kraus", "unitary") or step.controls:
        return None
    width, side, rest = len(step.qubits), 2 ** len(read), 2 ** len(others)
    order = [1 + step.qubits.index(qubit) for qubit in read + others]
    matrices: Any = np.reshape(step.data, [-1] + [2] * 2 * width)
    matrices = matrices.transpose([0, *order, *(width + k for k in order)])
    # By Kraus operator with the output of the read qubits, then output, read input and input.
    blocks = matrices.reshape(-1, rest, side, rest)
    action = np.einsum("kiaj,klbm->abijlm", blocks.conj(), blocks)
    if np.abs(action - np.multiply.outer(np.eye(side), action[0, 0])).max() > TOLERANCE:
        return None
    return [Step("kraus", others, [block for block in blocks[:, :, 0] if block.any()])]


def _append(circuit: Circuit, step: Step) -> None:
    kind, qubits = step.kind, list(step.qubits)
    if step.controls or (kind == "unitary" and len(qubits) > 3):
        for part in native(step):
            _append(circuit, part)
        check_expansion(len(circuit))
    elif kind == "clifford":
        circuit._clifford(step.data, qubits)
    elif not qubits:
        return
    elif kind == "rotation":
        circuit._rotations(step.data, step.letters, qubits)
    elif kind == "unitary":
        circuit.unitary(step.data, qubits)
    elif kind == "kraus":
        circuit.kraus(step.data, qubits)
    elif kind == "channel":
        name, probabilities = step.data
        circuit._noise(name, probabilities, qubits)
    elif kind == "reset":
        circuit.reset(qubits)
