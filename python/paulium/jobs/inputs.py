"""The files that a job names. Each is read once, for all points, and hashed as it is read."""

from __future__ import annotations

import functools
import hashlib
import io
import os
import re
from pathlib import Path
from typing import Any, BinaryIO

import paulium as pm
from paulium.files.circuit_files import read_circuit
from paulium.files.operator_files import Reading, is_saved_sum, read_expression, read_operator
from paulium.files.text import read_text
from paulium.jobs.schema import OperatorFile
from paulium.jobs.tables import blaming


class Inputs:
    """Paths are relative to `folder`. A saved sum is spread over the ranks, if over `whole_up_to`.

    Attributes:
        sha256: Of each file that was read, those that a circuit includes too.
        named: What was asked for since it was last cleared: circuits, and the paths of others.
    """

    def __init__(self, folder: Path, comm: pm.Comm) -> None:
        self.folder, self.whole_up_to = folder, 0.0
        self.sha256: dict[Path, str] = {}
        self.named: list[Path | pm.Circuit] = []
        self._comm = comm
        self._bytes: dict[str, bytes] = {}
        self._identities: set[tuple[int, int]] = set()
        self._circuit = functools.cache(functools.partial(read_circuit, opener=self.open))
        self._molecule = functools.cache(self._read_molecule)
        self._sum = functools.cache(self._read_sum)

    def open(self, path: Path) -> BinaryIO:
        if (whole := os.path.abspath(path)) not in self._bytes:
            with path.open("rb") as file:
                self._identities.add(_identity(os.fstat(file.fileno())))
                self._bytes[whole] = file.read()
        if path not in self.sha256:
            self.sha256[path] = hashlib.sha256(self._bytes[whole]).hexdigest()
        return io.BytesIO(self._bytes[whole])

    def forget_bytes(self) -> None:
        """For when all points have been read, so that what the bytes say is kept."""
        self._bytes.clear()

    def is_json(self, path: Path) -> bool:
        return bool(re.match(rb"\W*[{\[]", self._bytes.get(os.path.abspath(path), b"")))

    def has(self, path: Path) -> bool:
        """Whether a file is an input, under any name."""
        return path.exists() and _identity(path.stat()) in self._identities

    def circuit(self, name: str, file: str, width: int | None, device: int = 0) -> pm.Circuit:
        with blaming(f"{name}.file"):
            self.named.append(circuit := self._circuit(self.folder / file, width, device))
        return circuit

    def molecule(self, file: str) -> pm.chemistry.Molecule:
        with blaming("hamiltonian.file"):
            return self._molecule(self.folder / file)

    def operator(self, name: str, given: str | OperatorFile) -> Reading:
        if isinstance(given, str):
            with blaming(name):
                return read_expression(given, None)
        self.named.append(path := self.folder / given.file)
        with blaming(f"{name}.file"):
            return self._sum(path, (given.qubit_order, given.key, given.format))

    def _read_molecule(self, path: Path) -> pm.chemistry.Molecule:
        return pm.chemistry.Molecule._parse(read_text(path, self.open), path)

    def _read_sum(self, path: Path, how: tuple[Any, Any, Any]) -> Reading:
        if os.path.abspath(path) in self._bytes or not is_saved_sum(path):
            return read_operator(path, *how, comm=self._comm, opener=self.open)
        # It may not fit in one rank's memory, so the engine reads it, and one rank hashes it.
        with path.open("rb") as file:
            before, digest = os.fstat(file.fileno()), hashlib.sha256()
            op = read_operator(path, *how, comm=self._comm).operator
            while self._comm.rank == 0 and (block := file.read(1 << 20)):
                digest.update(block)
        first = self.sha256.setdefault(path, digest.hexdigest())
        if _version(path.stat()) != _version(before) or first != digest.hexdigest():
            raise ValueError(f"{path} changed while it was read")
        self._identities.add(_identity(before))
        return Reading(op if len(op) > self.whole_up_to else op.gather())


def _identity(status: os.stat_result) -> tuple[int, int]:
    return status.st_dev, status.st_ino


def _version(status: os.stat_result) -> tuple[int, ...]:
    return *_identity(status), status.st_size, status.st_mtime_ns
