"""Aer's errors as steps, from their own terms. Qiskit's Kraus maps lose errors under 1e-8."""

from __future__ import annotations

import functools
import math
from typing import Any

import numpy as np
from qiskit.circuit import Gate
from qiskit.quantum_info import Operator

from paulium.interop.qiskit.lindblad import from_labels, is_lindblad, sparse_terms
from paulium.interop.steps import Step

_RESET = [np.array([[1, 0], [0, 0]]), np.array([[0, 1], [0, 0]])]


def error_in(operation: Any) -> Any:
    """The error of Aer's that an instruction holds, or None. No public attribute has it."""
    return getattr(operation, "_quantum_error", None)


def error_step(error: Any, qubits: list[int]) -> Step:
    if is_lindblad(error):
        return Step("strings", qubits, ("pauli_lindblad", sparse_terms(error)), noise=True)
    if len(qubits) <= 3:
        return kraus_step(_kraus(error), qubits)
    described = error.to_dict()
    labels = [_pauli_label(circuit, len(qubits)) for circuit in described["instructions"]]
    if None not in labels:
        terms = from_labels(map(str, labels), described["probabilities"])
        if len(terms := [term for term in terms if term[0] and term[2]]) <= 1:
            return Step("strings", qubits, ("pauli_error", terms), noise=True)
    raise ValueError(
        "a channel may act on three qubits at most, unless it is a PauliLindbladError or has one "
        "Pauli error"
    )


def kraus_step(matrices: Any, qubits: list[int]) -> Step:
    """Qiskit drops Kraus matrices of weight under 1e-8, so the rest is scaled to keep the trace."""
    if len(qubits) > 3:
        raise ValueError("a channel may act on three qubits at most")
    left, norms, right = np.linalg.svd(np.concatenate(matrices), full_matrices=False)
    if 1e-9 < np.abs(norms - 1).max() < 1e-6:
        matrices = np.split(left @ right, len(matrices))
    return Step("kraus", qubits[::-1], list(matrices), noise=True)


def _pauli_label(circuit: list[Any], width: int) -> str | None:
    letters: dict[int, str] = {}
    for gate in circuit:
        name, qubits = gate["name"], gate["qubits"]
        if name not in ("id", "x", "y", "z", "pauli") or not letters.keys().isdisjoint(qubits):
            return None
        label = gate["params"][0] if name == "pauli" else name[0].upper()
        letters.update(zip(qubits, label[::-1], strict=True))
    return "".join(letters.get(qubit, "I") for qubit in reversed(range(width)))


def _kraus(error: Any) -> Any:
    """With qubit 0 as the least significant."""
    mixture = error if hasattr(error, "circuits") else error.to_quantum_error()
    terms = zip(mixture.circuits, mixture.probabilities, strict=True)
    return _fewest(np.concatenate([math.sqrt(p) * _of_circuit(circuit) for circuit, p in terms]))


def _of_circuit(circuit: Any) -> Any:
    width = circuit.num_qubits
    matrices = np.eye(2**width, dtype=complex)[None]
    for inner in circuit.data:
        rows, columns, kept = _layout(width, *(circuit.find_bit(q).index for q in inner.qubits))
        factors = np.asarray(_of_operation(inner.operation))[:, rows, columns] * kept
        matrices = _fewest((factors[:, None] @ matrices).reshape(-1, *matrices.shape[1:]))
    return matrices


def _of_operation(operation: Any) -> Any:
    if (error := error_in(operation)) is not None:
        return _kraus(error)
    if operation.name in ("kraus", "reset"):
        return operation.params or _RESET
    if isinstance(operation, Gate) or getattr(operation, "definition", None) is None:
        return [Operator(operation).data]
    return _of_circuit(operation.definition)


@functools.cache
def _layout(width: int, *qubits: int) -> tuple[Any, Any, Any]:
    """The indices that spread a matrix on these qubits over all, and where it is not 0."""
    index = np.arange(2**width)
    local = sum(((index >> qubit & 1) << k for k, qubit in enumerate(qubits)), 0 * index)
    others = index & ~sum(1 << qubit for qubit in qubits)
    return local[:, None], local, others[:, None] == others


def _fewest(matrices: Any) -> Any:
    """The same channel, in no more matrices than each has entries."""
    rows = matrices.reshape(len(matrices), -1)
    if len(rows) <= rows.shape[1]:
        return matrices
    return np.reshape(np.linalg.qr(rows, mode="r"), (-1, *matrices.shape[1:]))
