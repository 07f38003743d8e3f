"""Circuit files as the command line reads them."""

from __future__ import annotations

import os
from pathlib import Path

from paulium.circuits.circuit import Circuit
from paulium.files.circuit_formats import read_gates
from paulium.files.text import Opener, open_file

_SUFFIXES = (".qasm", ".qasm2", ".qasm3", ".stim")


def has_circuit_suffix(path: str | os.PathLike[str]) -> bool:
    return Path(path).suffix.lower() in _SUFFIXES


def is_circuit_file(path: str | os.PathLike[str]) -> bool:
    with open(path, "rb") as file:
        start = file.read(4096)
    return has_circuit_suffix(path) or b"OPENQASM" in start


def read_circuit(
    path: str | os.PathLike[str],
    num_qubits: int | None,
    device_qubits: int,
    opener: Opener = open_file,
) -> Circuit:
    return Circuit._wrap(read_gates(path, num_qubits, device_qubits, opener))
