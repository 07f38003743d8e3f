"""The call for one observable of one point."""

from __future__ import annotations

import dataclasses
import math
import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np

import paulium as pm
from paulium.cli.flags import FLAGS
from paulium.jobs.points import Point

# What the engine's messages call the job's keys.
_KEYS = {"h": "hamiltonian", "hamiltonian": "hamiltonian"} | {x: f"options.{x}" for x in FLAGS}


class _StartedError(Exception):
    """The call has accepted its arguments."""


def _call(point: Point, name: str, options: dict[str, Any], saves: bool) -> Any:
    op, arguments = point.observables[name].operator, point.arguments
    if saves and point.task.function is pm.expectation:
        return pm.propagate(op, arguments["circuit"], **options)
    return point.task.function(op=op, **arguments, **options)


def check(point: Point, name: str, saves: bool) -> None:
    """Starts the call, and stops it before its first step. A refusal names the key at fault."""
    if point.options.get("sample") and point.task.function is pm.expectation and not saves:
        raise ValueError("options.sample needs output.operators: a sampled value is biased")
    started = []

    def stop(*_: int) -> None:
        started.append(True)
        raise _StartedError

    options = {k: v for k, v in point.options.items() if k not in ("checkpoint", "max_seconds")}
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            _call(point, name, options | {"progress": stop, "comm": _ranks_of(point, name)}, saves)
    except (_StartedError, RuntimeError, ValueError, TypeError, OverflowError) as error:
        # Among several ranks, an exception of Python's comes back as one of the engine's.
        if not started:
            error.args = (_with_key(str(error), point, name),)
            raise


def _ranks_of(point: Point, name: str) -> pm.Comm:
    """Those over which an operand is spread, or else this one alone."""
    listed = [value if isinstance(value, list) else [value] for value in point.arguments.values()]
    operands = [point.observables[name].operator, *(op for each in listed for op in each)]
    groups = [op._raw.comm for op in operands if isinstance(op, pm.PauliSum)]
    return max(groups, key=lambda group: group.size)


def is_spread(point: Point, name: str) -> bool:
    return _ranks_of(point, name).size > 1


def _with_key(message: str, point: Point, name: str) -> str:
    """The first name of an argument or an option in a message is the one at fault."""
    task, message = point.task, re.sub(r"^(surrogate|gradient): (?=op )", "", message)
    keys = _KEYS | {key: f"arguments.{key}" for key in (*task.required, *task.optional)}
    keys |= {"op": f"observables.{name}", "solver": "arguments.method"}
    if "thresholds" in task.required:
        keys["threshold"] = "arguments.thresholds"
    word = next((word for word in re.findall(r"\w+", message) if word in keys), "op")
    if re.match(rf"{word}\b", message):
        return keys[word] + message.removeprefix(word)
    return f"{keys[word]}: {message}"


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
    if file is not None:
        result.operator.save(file)
        found |= {"operator": str(file), "terms": len(result.operator)}
    found["qubit_order"] = point.observables[name].qubit_order
    return found | ({"warnings": [str(warning.message) for warning in caught]} if caught else {})


def fields_of(result: Any) -> dict[str, Any]:
    names = (field.name for field in dataclasses.fields(result) if field.name != "operator")
    return {name: plain(getattr(result, name)) for name in names}


def plain(value: Any) -> Any:
    """A number that is not real becomes [real, imaginary], and one that is not finite None."""
    if isinstance(value, pm.Stats):
        return dataclasses.asdict(value)
    if isinstance(value, np.ndarray):
        return plain(value.tolist())
    if isinstance(value, list | tuple):
        return list(map(plain, value))
    if isinstance(value, complex):
        return [plain(value.real), plain(value.imag)]
    return None if isinstance(value, float) and not math.isfinite(value) else value
