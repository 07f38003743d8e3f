"""The call for one observable of one point."""

from __future__ import annotations

import hashlib
import json
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import paulium as pm
from paulium.cli.fields import fields_of, plain
from paulium.jobs.points import Point
from paulium.jobs.tables import blaming
from paulium.runtime.option_table import WRITTEN
from paulium.runtime.options import checking_only, is_centered, ranks_of

_KEYS = {"h": "hamiltonian", "hamiltonian": "hamiltonian"} | {x: f"options.{x}" for x in WRITTEN}
_FOR_SAVING = [key for key, option in WRITTEN.items() if "checkpoint" in (key, option.needs)]


@dataclass(frozen=True)
class Call:
    """The observable `name` at the point `index`. Calls with one digest have one result.

    Attributes:
        is_spread: Whether an operand is spread over the ranks.
    """

    index: int
    name: str
    title: str
    digest: str
    is_spread: bool
    qubit_order: str | None


def without_saving(options: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in options.items() if key not in _FOR_SAVING}


def idle_options(options: dict[str, Any]) -> tuple[str, ...]:
    """Those that change no result."""
    always = ("threads", "device", "progress", *_FOR_SAVING)
    return (*always, "spill", "max_memory") if "spill" in options else always


def digest_of(point: Point, name: str, saves: bool, swept: dict[str, Any]) -> str:
    """Of all that decides the result, by content, and of the `swept` options. Collective."""
    idle = idle_options(point.options)
    options = {key: value for key, value in point.options.items() if key not in idle} | swept
    task, op = point.task, point.observables[name].operator
    parts = [task.function.__name__, task.revision, op, point.arguments, options, saves]
    text = json.dumps(parts, sort_keys=True, default=_content)
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def _content(value: Any) -> Any:
    return vars(value) if isinstance(value, pm.Translation) else value._raw.digest()


def ranks_of_operands(point: Point, name: str) -> pm.Comm:
    listed = [value if isinstance(value, list) else [value] for value in point.arguments.values()]
    return ranks_of({}, point.observables[name].operator, *(x for each in listed for x in each))


def _call(point: Point, name: str, options: dict[str, Any], saves: bool) -> Any:
    op, arguments = point.observables[name].operator, point.arguments
    if saves and point.task.function is pm.expectation:
        return pm.propagate(op, arguments["circuit"], **options)
    if point.task.function is pm.ground_state:
        return pm.ground_state(op, **arguments, **options)
    return point.task.function(op=op, **arguments, **options)


def check(point: Point, name: str, saves: bool) -> None:
    """A refusal names the key at fault."""
    if point.options.get("sample") and point.task.function is pm.expectation and not saves:
        raise ValueError("options.sample needs output.operators: a sampled value is biased")
    if saves and is_centered(point.options):
        raise ValueError("output.operators: the centered basis gives values, and no operator")
    if saves and point.task.circuit and "symmetry" in point.options:
        raise ValueError("output.operators: a symmetry gives a circuit's values, and no operator")
    keys = _KEYS | {key: f"arguments.{key}" for key in (*point.task.required, *point.task.optional)}
    keys |= {"symmetry": "options.symmetry"} if "symmetry" in point.options else {}
    keys["op"] = f"observables.{name}"
    options = without_saving(point.options)
    options |= {"progress": False, "comm": ranks_of_operands(point, name)}
    with blaming(keys["op"], keys), checking_only():
        _call(point, name, options, saves)


def compute(point: Point, name: str, options: dict[str, Any], file: Path | None) -> dict[str, Any]:
    """The result's fields for JSON, and any `warnings`. The evolved operator goes to `file`."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result = _call(point, name, options, saves=file is not None)
    found = {}
    if isinstance(result, pm.Result):
        # A sampled operator has no meaningful expectation value.
        state = point.arguments["state"]
        found["value"] = (
            None if options.get("sample") else plain(result.operator.expectation(state))
        )
    found |= fields_of(result)
    if isinstance(result, pm.Minimum):
        found["parameters"] = list(point.arguments["circuit"].parameters)
    if isinstance(result, pm.GroundState):
        found["value"] = result.extrapolated
        found["circuit"] = [
            ["pauli_rotation", angle, label]
            for _, _, label, (angle, _) in result.circuit._raw.gates()
        ]
    if file is not None:
        result.operator.save(file)
        found["terms"] = len(result.operator)
    found["qubit_order"] = point.observables[name].qubit_order
    return found | ({"warnings": [str(warning.message) for warning in caught]} if caught else {})
