"""Circuit files: which format, and how wide."""

from __future__ import annotations

import os
from pathlib import Path

from paulium import _checks
from paulium._core import Circuit
from paulium.files.text import Opener, open_file, read_text
from paulium.interop.qasm import read_qasm
from paulium.interop.stim import circuits as stim_circuits


def read_gates(
    path: str | os.PathLike[str],
    num_qubits: int | None = None,
    device_qubits: int = 0,
    opener: Opener = open_file,
) -> Circuit:
    """Without `num_qubits`, a file on physical qubits gets at least `device_qubits`."""
    num_qubits = _checks.optional_count("num_qubits", num_qubits)
    path = _checks.path("path", path)
    text = read_text(path, opener)
    try:
        if Path(path).suffix.lower() != ".stim":
            circuit, physical = read_qasm(text, Path(path), opener)
        else:
            circuit, physical = stim_circuits.convert_circuit(text), False
            if not circuit.num_qubits:
                raise ValueError("the file holds no circuit")
        if num_qubits is None:
            num_qubits = max(circuit.num_qubits, device_qubits if physical else 0)
        if num_qubits < circuit.num_qubits:
            raise ValueError(
                f"the circuit has {circuit.num_qubits} qubits, so num_qubits cannot be {num_qubits}"
            )
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    return circuit if num_qubits == circuit.num_qubits else circuit.with_width(num_qubits)
