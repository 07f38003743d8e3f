"""Job files: TOML that names a task, its inputs, options and outputs."""

from __future__ import annotations

import contextlib
import os
import sys
from pathlib import Path
from typing import Any

import paulium as pm
from paulium.cli.flags import FLAGS
from paulium.files.text import read_text
from paulium.jobs import calls
from paulium.jobs.inputs import Inputs
from paulium.jobs.points import Point, UnknownParameterError, read_point
from paulium.jobs.sweeps import Sweep, describe, with_key
from paulium.jobs.tables import Table, blaming
from paulium.jobs.tasks import TASKS

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

_VERSION = 1
_KEYS = ["version", "task", "state", "circuit", "hamiltonian", "noise", "parameters"]
_KEYS += ["observables", "arguments", "options", "sweep", "output"]

Setting = tuple[list[str], Any]


def parse_setting(text: str) -> Setting:
    """KEY=VALUE, where a value that is not TOML is text."""
    key, equals, value = (part.strip() for part in text.partition("="))
    if not equals or not key:
        raise ValueError(f"--set takes KEY=VALUE, such as arguments.steps=20, not {text!r}")
    # A state such as 10 or +1 is text.
    if key in ("state", "arguments.state") and not value.startswith(("[", '"', "'")):
        return key.split("."), value
    with contextlib.suppress(tomllib.TOMLDecodeError):
        return key.split("."), tomllib.loads(f"value = {value}")["value"]
    with contextlib.suppress(ValueError):
        return key.split("."), float(value)
    return key.split("."), value


class Job:
    """Paths in the file are relative to its folder. Without a file there are only the settings.

    Attributes:
        results: Where the JSON goes, if to a file.
        table: Where the CSV goes, if there is one.
    """

    def __init__(
        self, path: Path | None, settings: list[Setting], comm: pm.Comm, whole_up_to: float
    ) -> None:
        self._path, self._comm = path, comm
        text = read_text(path) if path else ""
        with self._blaming():
            self.source: dict[str, Any] = tomllib.loads(text)
            for keys, value in settings:
                self.source = with_key(self.source, keys, value)
            top = Table("", self.source)
            for key in self.source.keys() & FLAGS.keys():
                raise ValueError(f"unknown key {key!r}: it belongs under [options]")
            top.allow(_KEYS)
            if top.get("version", int, _VERSION) != _VERSION:
                raise ValueError(f"this Paulium reads job files of version {_VERSION} only")
            self.task = TASKS[top.choice("task", TASKS, "expectation")]
            self.sweep = Sweep(top)
            for keys, _ in settings:
                if self.sweep.covers(keys):
                    raise ValueError(f"{'.'.join(keys)} is swept, so it cannot be set as well")
            self.inputs = Inputs(
                path.parent if path else Path(), comm, whole_up_to * bool(self.sweep)
            )
            self._read_output(top.table("output", {}))

    def _blaming(self) -> Any:
        return blaming(str(self._path or "the job"))

    def _read_output(self, output: Table) -> None:
        output.allow(["results", "operators"])
        results = output.get("results", str, self._path and self._path.stem + ".json")
        operators = output.get("operators", str, None)
        if operators is not None and not self.task.has_operator:
            raise ValueError("output.operators: this task has no evolved operator to save")
        self.results: Path | None = None if results is None else self.inputs.folder / results
        self.operators: Path | None = None if operators is None else self.inputs.folder / operators
        has_table = self.results and self.results.name and (self.sweep or self.task.rows)
        self.table = self.results.with_suffix(".csv") if self.results and has_table else None

    def point(self, values: dict[str, Any]) -> Point:
        return read_point(Table("", self.sweep.source_at(values)), self.inputs)

    def _checked_point(self, values: dict[str, Any]) -> Point:
        try:
            point = self.point(values)
            for name in point.observables:
                calls.check(point, name, saves=self.operators is not None)
        except (ValueError, TypeError, OverflowError) as error:
            if isinstance(error, UnknownParameterError) and error.name in values:
                raise ValueError(self.sweep.refusal(error.name, error.known)) from None
            # A fault of the first point may be one of the whole job.
            named = any(name.rpartition(".")[2] in str(error) for name in values)
            if named or values is not self.sweep.points[0]:
                error.args = (f"sweep at {describe(values)}: {error}",)
            raise
        return point

    def check(self) -> None:
        """Finds now what would otherwise fail after hours."""
        with self._blaming():
            for values in self.sweep.points:
                point = self._checked_point(values)
            taken = {file.resolve() for file in [self._path, *self.inputs.files] if file}
            for output in filter(None, (self.results, self.table)):
                if output.is_dir() or output.resolve() in taken:
                    raise ValueError(f"the results cannot go to {output}: set output.results")
                taken.add(output.resolve())
        folders = {
            "output.results": self.results and self.results.parent,
            "output.operators": self.operators,
            "options.checkpoint": point.options.get("checkpoint"),
        }
        for key, folder in folders.items():
            if folder and self._comm.rank == 0:
                with contextlib.suppress(OSError):
                    folder.mkdir(parents=True, exist_ok=True)
                if not folder.is_dir() or not os.access(folder, os.W_OK):
                    raise ValueError(f"{self._path or 'the job'}: {key}: cannot write to {folder}")
