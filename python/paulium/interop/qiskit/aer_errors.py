"""Aer's errors as steps, from the dicts that describe them."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from qiskit.circuit.library import PauliGate, get_standard_gate_name_mapping

from paulium.interop.qiskit.lindblad import from_labels
from paulium.interop.steps import Step

_GATES = get_standard_gate_name_mapping()
_RESET = [np.array([[1, 0], [0, 0]]), np.array([[0, 1], [0, 0]])]


def error_step(error: Mapping[str, Any], qubits: list[int]) -> Step:
    """`error` is a mixture of circuits, or has the rates of Pauli generators."""
    circuits = error["instructions"]
    if error["type"] == "plerror":
        terms = from_labels((only["params"][0] for [only] in circuits), error["rates"])
        return Step("strings", qubits, ("pauli_lindblad", terms), noise=True)
    if error["type"] != "qerror":
        raise ValueError(f"Paulium does not know Aer's errors of the type {error['type']}")
    if len(qubits) <= 3:
        return Step("kraus", qubits[::-1], _kraus(error, len(qubits)), noise=True)
    labels = [_pauli_label(circuit, len(qubits)) for circuit in circuits]
    if None not in labels:
        terms = from_labels(map(str, labels), error["probabilities"])
        if len(terms := [term for term in terms if term[0] and term[2]]) <= 1:
            return Step("strings", qubits, ("pauli_error", terms), noise=True)
    raise ValueError(
        "a channel may act on three qubits at most, unless it is a PauliLindbladError or has one "
        "Pauli error"
    )


def _pauli_label(circuit: list[Any], width: int) -> str | None:
    letters: dict[int, str] = {}
    for gate in circuit:
        name, qubits = gate["name"], gate["qubits"]
        if name not in ("id", "x", "y", "z", "pauli") or not letters.keys().isdisjoint(qubits):
            return None
        label = gate["params"][0] if name == "pauli" else name[0].upper()
        letters.update(zip(qubits, label[::-1], strict=True))
    return "".join(letters.get(qubit, "I") for qubit in reversed(range(width)))


def _kraus(error: Mapping[str, Any], width: int) -> list[Any]:
    """With qubit 0 as the least significant. Qiskit's own conversion drops rare errors."""
    everything = []
    for circuit, chance in zip(error["instructions"], error["probabilities"], strict=True):
        matrices = math.sqrt(chance) * np.eye(2**width, dtype=complex)[None]
        for gate in circuit:
            factors = np.array([_widened(k, gate["qubits"], width) for k in _matrices(gate)])
            matrices = _fewest((factors[:, None] @ matrices).reshape(-1, *matrices.shape[1:]))
        everything.append(matrices)
    return list(_fewest(np.concatenate(everything)))


def _fewest(matrices: Any) -> Any:
    """The same channel, in no more matrices than each has entries."""
    rows = matrices.reshape(len(matrices), -1)
    if len(rows) <= rows.shape[1]:
        return matrices
    return np.reshape(np.linalg.qr(rows, mode="r"), (-1, *matrices.shape[1:]))


def _matrices(gate: Mapping[str, Any]) -> list[Any]:
    name, parameters = gate["name"], gate.get("params", [])
    if name in ("kraus", "unitary"):
        return list(parameters)
    if name == "reset":
        return _RESET
    if name == "pauli":
        return [PauliGate(*parameters).to_matrix()]
    if name not in _GATES or not hasattr(_GATES[name], "__array__"):
        raise ValueError(f"an error holds {name}, which is not a standard gate, a matrix or reset")
    return [_GATES[name].base_class(*parameters).to_matrix()]


def _widened(matrix: Any, qubits: list[int], width: int) -> Any:
    index = np.arange(2**width)
    local = np.sum([(index >> qubit & 1) << k for k, qubit in enumerate(qubits)], axis=0)
    others = index & ~sum(1 << qubit for qubit in qubits)
    return np.asarray(matrix)[np.ix_(local, local)] * (others[:, None] == others)
