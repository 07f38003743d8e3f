"""The points of a job's `[sweep]`: every combination of its values."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator
from typing import Any

from paulium import _checks
from paulium.jobs.schema import CHANNELS, HAMILTONIANS, STEPS, Outline
from paulium.jobs.tasks import TASKS
from paulium.runtime.option_table import WRITTEN

MAX_POINTS = 100_000
_TABLES = ("circuit", "hamiltonian", "noise", "parameters", "arguments", "options", "observables")
# These belong to the whole job.
_FIXED = [["options", key] for key in ("checkpoint", "max_seconds")]


class Sweep:
    """A job without the table has one point. The last key runs fastest."""

    def __init__(self, top: Outline, source: dict[str, Any]) -> None:
        self._top, self._source = top, source
        self._lists = dict(_flattened(top.sweep))
        if "sweep" in source and not self._lists:
            raise ValueError("sweep is empty: add a line such as threshold = [1e-4, 1e-5]")
        self._paths = {name: self._path_of(name) for name in self._lists}
        for name, path in self._paths.items():
            if path in _FIXED or list(self._paths.values()).count(path) > 1:
                raise ValueError(f"sweep.{name} cannot be swept, or is swept twice")
        if (count := math.prod(map(len, self._lists.values()))) > MAX_POINTS:
            raise ValueError(f"sweep has {count:,} points, past the limit of {MAX_POINTS:,}")
        combinations = itertools.product(*self._lists.values())
        self.points = [dict(zip(self._lists, values, strict=True)) for values in combinations]

    def __bool__(self) -> bool:
        return bool(self._lists)

    def source_at(self, point: dict[str, Any]) -> dict[str, Any]:
        """The job with this point's values in place of the sweep."""
        source = {key: value for key, value in self._source.items() if key != "sweep"}
        for name, value in point.items():
            source = with_key(source, self._paths[name], value)
        return source

    def options_at(self, point: dict[str, Any]) -> dict[str, Any]:
        return {path[1]: point[name] for name, path in self._paths.items() if path[0] == "options"}

    def covers(self, path: list[str]) -> bool:
        return path in self._paths.values()

    def refusal(self, name: str, parameters: Iterable[str]) -> str:
        known = {"state", *parameters, *itertools.chain(*self._homes().values())}
        hint = _checks.suggestion(name, known)
        return f"sweep.{name} is neither a parameter of the circuit nor a key: {hint}"

    def _homes(self) -> dict[str, list[str]]:
        """For each table, the keys that may be swept without its name."""
        task = TASKS[self._top.task]
        homes = {"options": list(WRITTEN), "arguments": [*task.required, *task.optional]}
        homes["noise"] = list(CHANNELS)
        for table in ("circuit", "hamiltonian"):
            entries = getattr(self._top, table)
            shape, model = ["size"] * ("model" in entries), str(entries.get("model"))
            homes[table] = [*entries, *shape, *(HAMILTONIANS | STEPS).get(model, ())]
        if self._top.circuit:
            homes["circuit"] += ["steps"]
        elif task.circuit:
            homes["hamiltonian"] += ["time_step", "order", "steps"]
        return homes

    def _path_of(self, name: str) -> list[str]:
        """A name without its table is looked for in the places where it can mean something."""
        top, (table, dot, rest) = self._top, name.partition(".")
        if dot and table in _TABLES:
            return [table, *([rest] if table in ("parameters", "observables") else rest.split("."))]
        if name in (*top.parameters, *top.circuit.values(), *top.hamiltonian.values()):
            return ["parameters", name]
        home = next((table for table, keys in self._homes().items() if name in keys), "parameters")
        return [name] if name == "state" else [home, name]


def with_key(source: dict[str, Any], path: list[str], value: Any) -> dict[str, Any]:
    """A copy in which the key at the end of the path is set."""
    if len(path) == 1:
        return source | {path[0]: value}
    if not isinstance(inner := source.get(path[0], {}), dict):
        raise ValueError(f"{path[0]} must be a table, not {inner!r:.40}")
    return source | {path[0]: with_key(inner, path[1:], value)}


def _flattened(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, list[Any]]]:
    for key, value in table.items():
        if value and isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        elif not isinstance(value, list):
            raise ValueError(f"sweep.{prefix}{key} must be a list, not {value!r:.40}")
        elif not value:
            raise ValueError(f"sweep.{prefix}{key} is empty")
        else:
            yield prefix + key, value


def describe(point: dict[str, Any]) -> str:
    return ", ".join(f"{name} = {value!r:.40}" for name, value in point.items())
