"""Gates for the core's circuits, from matrices and from their listed form."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from numpy.typing import ArrayLike

from paulium import _checks, _core
from paulium._labels import raw_string


def gate_matrix(name: str, matrix: ArrayLike) -> Any:
    entries = _checks.array(name, matrix, dimensions=2)
    if entries.shape not in ((2, 2), (4, 4), (8, 8)):
        raise ValueError(
            f"{name} must be 2 x 2, 4 x 4 or 8 x 8, for up to three qubits, "
            f"not of shape {entries.shape}"
        )
    return entries.astype(complex)


def from_gates(num_qubits: int, gates: Iterable[tuple[str, list[int], str, Any]]) -> _core.Circuit:
    """The inverse of the core's `Circuit.gates`, at any width that holds them."""
    circuit = _core.Circuit(num_qubits)
    for name, qubits, label, data in gates:
        if name == "rotation":
            circuit.pauli_rotation(data[0], dict(data[1]), raw_string(label))
        elif name == "pauli_error":
            circuit.pauli_error(data[0], raw_string(label))
        elif name == "unitary":
            circuit.unitary(data[0], qubits)
        elif name == "kraus":
            circuit.kraus(data, qubits)
        elif isinstance(data, list):
            circuit.noise(name, data, qubits)
        else:
            circuit.clifford(name, qubits)
    return circuit
