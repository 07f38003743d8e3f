"""Job files: TOML that names a circuit, observables, options and outputs."""

from __future__ import annotations

import math
import re
import sys
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import paulium as pm
from paulium import _checks
from paulium.cli.flags import FLAGS, fixed_width
from paulium.cli.operators import read_file
from paulium.interop.circuit_files import read_circuit
from paulium.interop.operator_files import QUBIT_ORDERS, Reading, read_expression
from paulium.interop.text_files import read_text

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

_VERSION = 1
_KINDS: dict[type, str] = {
    str: "text",
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    dict: "a table",
}
# Each model is one step: these rotations, with the angles that a job may change.
_MODELS = {
    "kicked_ising": {"rx": math.pi / 4, "rzz": -math.pi / 2},
    "tilted_ising": {"rzz": 0.075, "rz": 0.05, "rx": 0.05},
}


@dataclass(frozen=True)
class Job:
    source: dict[str, Any]
    files: list[Path]
    circuit: pm.Circuit
    observables: dict[str, Reading]
    state: str
    options: dict[str, Any]
    results: Path
    operators: Path | None


class _Table:
    """A table whose errors give the full name of a key."""

    def __init__(self, name: str, entries: dict[str, Any]) -> None:
        self._prefix = name and name + "."
        self.entries = entries

    def allow(self, keys: Collection[str]) -> None:
        for key in self.entries:
            if key not in keys:
                raise ValueError(
                    f"unknown key {self._prefix + key!r}: {_checks.suggestion(key, keys)}"
                )

    def get(self, key: str, kind: type, default: Any = ...) -> Any:
        if key not in self.entries:
            if default is ...:
                raise ValueError(f"the key {self._prefix + key!r} is missing")
            return default
        value = self.entries[key]
        if type(value) is not kind and (kind, type(value)) != (float, int):
            raise ValueError(f"{self._prefix + key} must be {_KINDS[kind]}, not {value!r:.40}")
        return value

    def choice(self, key: str, known: Collection[str]) -> str:
        value: str = self.get(key, str)
        if value not in known:
            raise ValueError(
                f"unknown {self._prefix + key} {value!r}: {_checks.suggestion(value, known)}"
            )
        return value

    def table(self, key: str, default: Any = ...) -> _Table:
        return _Table(self._prefix + key, self.get(key, dict, default))


def read_job(path: Path, comm: pm.Comm) -> Job:
    """Paths in the file are relative to its folder."""
    text = read_text(path)
    try:
        return _Reader(path, comm).read(_Table("", tomllib.loads(text)))
    except (ValueError, TypeError, OverflowError, RecursionError) as error:
        if hasattr(error, "rank"):
            raise
        raise ValueError(f"{path}: {error}") from None


class _Reader:
    def __init__(self, path: Path, comm: pm.Comm) -> None:
        self._path = path
        self._comm = comm
        self._files: list[Path] = []

    def read(self, top: _Table) -> Job:
        top.allow(["version", "state", "circuit", "observables", "options", "output"])
        if top.get("version", int, _VERSION) != _VERSION:
            raise ValueError(f"this Paulium reads job files of version {_VERSION} only")
        options, output = top.table("options", {}), top.table("output", {})
        options.allow(FLAGS)
        output.allow(["results", "operators"])
        given = dict(options.entries)
        if "checkpoint" in given:
            given["checkpoint"] = self._path.parent / options.get("checkpoint", str)
        for key, kind in (("progress", bool), ("max_seconds", float)):
            options.get(key, kind, None)
        operators = output.get("operators", str, None)
        if given.get("sample") and operators is None:
            raise ValueError("options.sample needs output.operators: a sampled value is biased")
        observables = self._observables(top.table("observables"))
        width = fixed_width(reading.operator for reading in observables.values())
        return Job(
            source=top.entries,
            files=self._files,
            observables=observables,
            circuit=self._circuit(top.table("circuit"), width),
            state=top.get("state", str, "0"),
            options=given,
            results=self._path.parent / output.get("results", str, self._path.stem + ".json"),
            operators=None if operators is None else self._path.parent / operators,
        )

    def _input(self, table: _Table) -> Path:
        self._files.append(self._path.parent / table.get("file", str))
        return self._files[-1]

    def _observables(self, table: _Table) -> dict[str, Reading]:
        if not table.entries:
            raise ValueError('observables is empty: add a line such as z = "Z0"')
        observables = {}
        for name, value in table.entries.items():
            # The name becomes that of a file.
            if not re.fullmatch(r"\w[\w.+-]*", name):
                raise ValueError(
                    f"the observable's name {name!r} may have letters, digits and _.+-"
                )
            if isinstance(value, dict):
                observables[name] = self._operator_file(table.table(name))
                continue
            text = table.get(name, str)
            try:
                observables[name] = read_expression(text, None)
            except ValueError as error:
                raise ValueError(f"observables.{name}: {error}") from None
        return observables

    def _operator_file(self, table: _Table) -> Reading:
        table.allow(["file", "qubit_order", "key"])
        order = (
            table.choice("qubit_order", QUBIT_ORDERS) if "qubit_order" in table.entries else None
        )
        return read_file(self._input(table), order, table.get("key", str, None), self._comm)

    def _circuit(self, table: _Table, device_qubits: int) -> pm.Circuit:
        shape = ["model", "lattice", "size", "periodic", "steps"]
        if "model" in table.entries:
            angles = _MODELS[table.choice("model", _MODELS)]
            table.allow([*shape, *angles])
            step = _model_step(table, angles)
        else:
            table.allow(["file", "num_qubits", *(["steps"] if "file" in table.entries else shape)])
            num_qubits = table.get("num_qubits", int, None)
            step = read_circuit(self._input(table), num_qubits, device_qubits)
        return step * _checks.count("circuit.steps", table.get("steps", int, 1))


def _model_step(table: _Table, angles: dict[str, float]) -> pm.Circuit:
    lattice = table.choice("lattice", pm.lattices.__all__)
    if lattice == "heavy_hex":
        if table.entries.keys() & {"size", "periodic"}:
            raise ValueError("the heavy_hex lattice takes no size and is not periodic")
        edges = pm.lattices.heavy_hex()
    else:
        size, periodic = table.get("size", int), table.get("periodic", bool, False)
        edges = getattr(pm.lattices, lattice)(size, periodic=periodic)
    step = pm.Circuit(max(map(max, edges), default=0) + 1)
    for gate, default in angles.items():
        targets = edges if gate == "rzz" else range(step.num_qubits)
        getattr(step, gate)(table.get(gate, float, default), targets)
    return step
