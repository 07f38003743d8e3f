"""A circuit for Qiskit."""

from __future__ import annotations

import functools
import itertools
import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from paulium import _checks, _core
from paulium.circuits.gates import describe
from paulium.circuits.parameters import AngleLike, parts
from paulium.interop.steps import PAULIS

_PAULIS = [np.eye(2), *(PAULIS[letter] for letter in "XYZ")]
# Longer vectors of parameters are taken for names that only look like elements.
_LONGEST_VECTOR = 1 << 20


def export_circuit(source: _core.Circuit) -> Any:
    qiskit = _checks.extra("qiskit", "qiskit")
    target = qiskit.QuantumCircuit(source.num_qubits)
    if source.hidden_qubits:
        target.add_register(qiskit.AncillaRegister(source.hidden_qubits, "results"))
    symbols = _symbols(qiskit.circuit, source.parameters())

    def expression(angle: AngleLike) -> Any:
        constant, multiples = parts(angle)
        terms = [symbols[name] if x == 1 else x * symbols[name] for name, x in multiples.items()]
        return sum(terms[1:] + [constant] * bool(constant), terms[0]) if terms else constant

    for number, listed in enumerate(source.gates()):
        name, qubits, arguments, angle = describe(listed)
        letters = "".join(factor[0] for factor in listed[2].split()).strip("I")
        if name == "damp_weight" or (name == "pauli_lindblad" and arguments[1][0] < 0):
            what = name if name == "damp_weight" else "a negative rate"
            raise ValueError(f"gate {number}: Qiskit has no instruction for {what}")
        if angle is not None:
            _rotate(qiskit, target, name, expression(angle), letters, qubits)
        elif name in ("pauli_error", "pauli_lindblad"):
            p = arguments[0] if name == "pauli_error" else -math.expm1(-2 * arguments[1][0]) / 2
            _flip(qiskit, target, p, letters, qubits)
        elif name == "unitary":
            target.append(qiskit.circuit.library.UnitaryGate(arguments[0]), qubits[::-1])
        elif name == "iswapdg":
            target.append(qiskit.circuit.library.iSwapGate().inverse(), qubits)
        elif len(arguments) == 1:
            getattr(target, name)(*qubits)
        else:
            _add_channel(qiskit, target, _kraus(name, arguments[0]), qubits)
    return target


def _symbols(kinds: Any, names: Sequence[str]) -> dict[str, Any]:
    """Names such as `a[10]` become elements of a vector, so that they keep their order."""
    elements = {
        name: (found[1], int(found[2]))
        for name in names
        if (found := re.fullmatch(r"(.+)\[(0|[1-9][0-9]{0,6})\]", name))
        and int(found[2]) < _LONGEST_VECTOR
    }
    # The names are in order, so each vector's last element comes last.
    lengths = {vector: index + 1 for vector, index in elements.values()}
    vectors = {vector: kinds.ParameterVector(vector, length) for vector, length in lengths.items()}
    return {
        name: vectors[elements[name][0]][elements[name][1]]
        if name in elements
        else kinds.Parameter(name)
        for name in names
    }


def _rotate(
    qiskit: Any, target: Any, name: str, angle: Any, letters: str, qubits: Sequence[int]
) -> None:
    if name != "pauli_rotation":
        getattr(target, name)(angle, *qubits)
    elif not letters:
        target.global_phase -= angle / 2
    else:
        generator = qiskit.quantum_info.SparsePauliOp(letters[::-1])
        target.append(qiskit.circuit.library.PauliEvolutionGate(generator, angle / 2), qubits)


def _flip(qiskit: Any, target: Any, p: float, letters: str, qubits: Sequence[int]) -> None:
    """A string with probability p. Clifford gates bring a long one to a single qubit."""
    ladder = qiskit.QuantumCircuit(len(qubits))
    if len(qubits) > 2:
        for k, letter in enumerate(letters):
            if letter != "Z":
                (ladder.h if letter == "X" else ladder.sx)(k)
        ladder.cx(range(1, len(qubits)), 0)
        letters = "Z"
    if letters:
        string = functools.reduce(np.kron, [PAULIS[letter] for letter in letters])
        matrices = [math.sqrt(1 - p) * np.eye(len(string)), math.sqrt(p) * string]
        target.compose(ladder, qubits, inplace=True)
        _add_channel(qiskit, target, matrices, qubits[: len(letters)])
        target.compose(ladder.inverse(), qubits, inplace=True)


def _kraus(name: str, given: Any) -> list[Any]:
    if name == "kraus":
        return list(given)
    if name == "amplitude_damping":
        return [np.diag([1, math.sqrt(1 - given)]), np.diag([math.sqrt(given)], 1)]
    strings = _PAULIS
    if name == "depolarize2":
        strings = list(itertools.starmap(np.kron, itertools.product(_PAULIS, repeat=2)))
    if name == "pauli_channel":
        chances = list(given)
    else:
        others = len(strings) - 1
        chances = [0, 0, given] if name == "dephase" else [given / others] * others
    chances.insert(0, max(1 - sum(chances), 0))
    return [math.sqrt(p) * string for p, string in zip(chances, strings, strict=True) if p]


def _add_channel(qiskit: Any, target: Any, matrices: list[Any], qubits: Sequence[int]) -> None:
    entries = [np.asarray(matrix, complex) for matrix in matrices]
    target.append(qiskit.circuit.Instruction("kraus", len(qubits), 0, entries), qubits[::-1])
