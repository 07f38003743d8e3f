"""Gates for the core's circuits, from matrices and from their listed form."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from paulium import _checks, _core
from paulium.circuits.parameters import Angle, AngleLike
from paulium.operators.labels import raw_string

# The kind, the qubits, the generator's label and the numbers, as the core lists a gate.
Listed: TypeAlias = tuple[str, list[int], str, Any]


def gate_matrix(name: str, matrix: ArrayLike) -> Any:
    entries = _checks.array(name, matrix, dimensions=2)
    if entries.shape not in ((2, 2), (4, 4), (8, 8)):
        raise ValueError(
            f"{name} must be 2 x 2, 4 x 4 or 8 x 8, for up to three qubits, "
            f"not of shape {entries.shape}"
        )
    return entries.astype(complex)


def from_gates(num_qubits: int, gates: Iterable[Listed]) -> _core.Circuit:
    """The inverse of the core's `Circuit.gates`, at any width that holds them."""
    circuit = _core.Circuit(num_qubits)
    for name, qubits, label, data in gates:
        if name == "rotation":
            circuit.pauli_rotation(data[0], dict(data[1]), raw_string(label))
        elif name == "pauli_error":
            circuit.pauli_error(data[0], raw_string(label))
        elif name == "pauli_lindblad":
            circuit.pauli_lindblad([raw_string(label)], data)
        elif name == "unitary":
            circuit.unitary(data[0], qubits)
        elif name == "kraus":
            circuit.kraus(data, qubits)
        elif isinstance(data, list):
            circuit.noise(name, data, qubits)
        else:
            circuit.clifford(name, qubits)
    return circuit


def method_name(kind: str, label: str) -> str:
    if kind != "rotation":
        return kind
    letters = "".join(factor[0] for factor in label.split()).lower()
    return "r" + letters if letters in ("x", "y", "z", "xx", "yy", "zz") else "pauli_rotation"


class Description(NamedTuple):
    """A gate as the call that appends it."""

    name: str
    qubits: tuple[int, ...]
    arguments: tuple[Any, ...]
    angle: AngleLike | None = None


def describe(gate: Listed) -> Description:
    kind, listed, label, data = gate
    name, qubits = method_name(kind, label), tuple(listed or raw_string(label).support)
    target = qubits[0] if len(qubits) == 1 else qubits
    if kind == "rotation":
        angle = Angle(data[0], dict(data[1])) if data[1] else data[0]
        return Description(name, qubits, (angle, label if name[0] == "p" else target), angle)
    arguments: tuple[Any, ...]
    if kind in ("unitary", "kraus"):
        matrices = [np.reshape(entries, (math.isqrt(len(entries)), -1)) for entries in data]
        arguments = matrices if kind == "kraus" else matrices[0], target
    elif kind == "pauli_error":
        arguments = data[0], label
    elif kind == "pauli_lindblad":
        arguments = [label], data
    elif kind == "pauli_channel":
        arguments = tuple(data), target
    elif kind == "damp_weight":
        arguments = data[0], int(data[1])
    else:
        arguments = (*data, target) if isinstance(data, list) else (target,)
    return Description(name, qubits, arguments)
