"""Job files: TOML that names a task, its inputs, options and outputs."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import paulium as pm
from paulium.files.text import read_text
from paulium.jobs import calls
from paulium.jobs.inputs import Inputs
from paulium.jobs.outputs import Outputs
from paulium.jobs.points import Point, PointReader, UnknownParameterError
from paulium.jobs.schema import Outline
from paulium.jobs.sweeps import Sweep, describe, with_key
from paulium.jobs.tables import blaming, checked
from paulium.jobs.tasks import TASKS
from paulium.runtime.option_table import WRITTEN
from paulium.runtime.ranks import agree

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

_VERSION = 1
_OWN_TO_A_RANK = ("threads", "spill", "progress")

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
    """Paths in the file are relative to its folder. Without a file there are only the settings."""

    def __init__(
        self, path: Path | None, settings: list[Setting], comm: pm.Comm, whole_up_to: float
    ) -> None:
        self._name, self._comm = str(path or "the job"), comm
        self.inputs = Inputs(path.parent if path else Path(), comm)
        text = read_text(path, self.inputs.open) if path else ""
        # The results quote the job itself.
        self.inputs.sha256.clear()
        with blaming(self._name):
            self.source: dict[str, Any] = tomllib.loads(text)
            for keys, value in settings:
                self.source = with_key(self.source, keys, value)
            if self.source.get("version", _VERSION) != _VERSION:
                raise ValueError(f"this Paulium reads job files of version {_VERSION} only")
            for key in self.source.keys() & WRITTEN.keys():
                raise ValueError(f"unknown key {key!r}: it belongs under [options]")
            outline = checked(Outline, self.source)
            options = {k: v for k, v in outline.options.items() if k not in _OWN_TO_A_RANK}
            agree(comm, jobs=(self.source | {"options": options}, whole_up_to))
            self.task, self.sweep = TASKS[outline.task], Sweep(outline, self.source)
            for keys, _ in settings:
                if self.sweep.covers(keys):
                    raise ValueError(f"{'.'.join(keys)} is swept, so it cannot be set as well")
            self.inputs.whole_up_to = whole_up_to * bool(self.sweep)
            self.outputs = Outputs(outline, path, self.inputs)

    def point(self, index: int) -> Point:
        self.inputs.named.clear()
        source = self.sweep.source_at(self.sweep.points[index])
        return PointReader(self.task, source, self.inputs).read()

    def check(self) -> list[calls.Call]:
        """Finds now what would otherwise fail after hours. After it, no input is read again."""
        with blaming(self._name):
            listed = [call for k in range(len(self.sweep.points)) for call in self._calls_at(k)]
            agree(self._comm, inputs=[call.digest for call in listed])
            if self._comm.rank == 0:
                self.outputs.prepare(listed)
            self._comm.barrier()
        return listed

    def _calls_at(self, index: int) -> Iterator[calls.Call]:
        values, saves = self.sweep.points[index], self.outputs.operators is not None
        try:
            point = self.point(index)
            for name, reading in point.observables.items():
                calls.check(point, name, saves)
                yield calls.Call(
                    index,
                    name,
                    f"{name} at {describe(values)}" if values else name,
                    calls.digest_of(point, name, saves, self.sweep.options_at(values)),
                    calls.ranks_of_operands(point, name).size > 1,
                    reading.qubit_order,
                )
        except ValueError as error:
            if isinstance(error, UnknownParameterError) and error.name in values:
                raise ValueError(self.sweep.refusal(error.name, error.known)) from None
            if values:
                error.args = (f"sweep at {describe(values)}: {error}",)
            raise
