"""OpenQASM files.

Qiskit parses version 2. Version 3 goes from `syntax` through `statements`, which makes a tree of
`operations`, to `lowering`, which hands their steps to a `CircuitBuilder` once the size is known to
be within the limit.
"""

from __future__ import annotations

from pathlib import Path

from paulium import _checks
from paulium._core import Circuit
from paulium.files.text import Opener
from paulium.interop.qasm.sources import BLANK, is_version2


def read_qasm(text: str, path: Path, opener: Opener) -> tuple[Circuit, bool]:
    """The circuit, and whether the file names physical qubits and so declares no width."""
    start = BLANK.match(text).end()  # type: ignore[union-attr]
    if start == len(text):
        raise ValueError("the file holds no circuit")
    if is_version2(text, start):
        _checks.extra("qiskit.qasm2", "qiskit")
        from paulium.interop.qasm import version2

        return version2.read(text, path, opener), False
    _checks.extra("openqasm3.parser", "qiskit")
    from paulium.interop.qasm import lowering, statements

    try:
        program = statements.run(text, path, opener)
        return lowering.lower(program.block, program.num_qubits), program.physical
    except RecursionError:
        raise ValueError("the program is nested too deeply") from None
