"""The operators and circuits that a job names. Each file is read once, for all points."""

from __future__ import annotations

import functools
import hashlib
import re
from pathlib import Path
from typing import Any

import paulium as pm
from paulium.cli.operators import read_file
from paulium.files.circuit_files import read_circuit
from paulium.files.operator_files import QUBIT_ORDERS, Reading, read_expression
from paulium.jobs.tables import Table, blaming, checked

FILE_KEYS = ("file", "qubit_order", "key")
_QUBIT = re.compile(r"\{q(?:\+([0-9]{1,9}))?\}")


class Inputs:
    """Paths are relative to `folder`. A saved sum is spread over the ranks, if over `whole_up_to`.

    Attributes:
        files: All that have been named, each with what tells its content from another.
        named: Those since it was last cleared.
    """

    def __init__(self, folder: Path, comm: pm.Comm, whole_up_to: float = 0) -> None:
        self.folder = folder
        self.files: dict[Path, pm.Circuit | None] = {}
        self.named: list[Path] = []
        self._comm = comm
        self._whole_up_to = whole_up_to
        self.sha256 = functools.cache(_sha256)
        self.content = functools.cache(self._content)
        self._circuit = functools.cache(read_circuit)
        self._molecule = functools.cache(pm.chemistry.read_fcidump)
        self._sum = functools.cache(self._read_sum)

    def _path(self, table: Table) -> Path:
        self.named.append(path := Path(self.folder, table.get("file", str)))
        if not path.exists():
            raise ValueError(f"{table.full('file')}: {path}: No such file or directory")
        self.files.setdefault(path, None)
        return path

    def _content(self, path: Path) -> str:
        """A circuit's gates may come from files that it includes."""
        if (circuit := self.files[path]) is None:
            return self.sha256(path)
        return hashlib.sha256(repr(circuit._raw.gates()).encode()).hexdigest()

    def _read_sum(self, path: Path, order: str | None, key: str | None) -> Reading:
        reading = read_file(path, order, key, self._comm)
        if len(reading.operator) > self._whole_up_to:
            return reading
        return Reading(reading.operator.gather(), reading.qubit_order)

    def circuit(self, table: Table, num_qubits: int | None, device_qubits: int = 0) -> pm.Circuit:
        path = self._path(table)
        with blaming(table.full("file")):
            circuit = self.files[path] = self._circuit(path, num_qubits, device_qubits)
        return circuit

    def molecule(self, table: Table) -> pm.chemistry.Molecule:
        path = self._path(table)
        with blaming(table.full("file")):
            return self._molecule(path)

    def operator_file(self, table: Table) -> Reading:
        order, key = table.choice("qubit_order", QUBIT_ORDERS, None), table.get("key", str, None)
        path = self._path(table)
        with blaming(table.full("file")):
            return self._sum(path, order, key)

    def operator(self, name: str, value: Any) -> Reading:
        """From text, or from a table that names a file."""
        if isinstance(value, dict):
            (table := Table(name, value)).allow(FILE_KEYS)
            return self.operator_file(table)
        checked(name, value, str)
        with blaming(name):
            return read_expression(value, None)

    def operators(self, table: Table, key: str, num_qubits: int) -> list[pm.PauliSum]:
        """Text with `{q}`, and perhaps `{q+1}`, stands for one operator for each q that fits."""
        given, sums = table.get(key, (list, str)), []
        for k, value in enumerate(given if isinstance(given, list) else [given]):
            name, values = f"{table.full(key)}[{k}]", [value]
            if isinstance(value, str) and (shifts := _QUBIT.findall(value)):
                count = num_qubits - max(int(shift or 0) for shift in shifts)
                values = [_at_qubit(value, qubit) for qubit in range(count)]
            sums += [fitted(name, self.operator(name, v).operator, num_qubits) for v in values]
        return sums


def _at_qubit(text: str, qubit: int) -> str:
    return _QUBIT.sub(lambda found: str(qubit + int(found[1] or 0)), text)


def fitted(name: str, op: pm.PauliSum, num_qubits: int) -> pm.PauliSum:
    if op.num_qubits > num_qubits or (op._raw.fixed and op.num_qubits < num_qubits):
        raise ValueError(
            f"{name}: widths do not match: it has {op.num_qubits} qubits, the job {num_qubits}"
        )
    return op


def _sha256(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()
