"""Takes up the sweep points that Paulium 0.1 saved, which it named by the job's text."""

from __future__ import annotations

import hashlib
import json
import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import paulium as pm
from paulium.jobs.calls import Call, idle_options
from paulium.jobs.job import Job
from paulium.jobs.points import Point
from paulium.runtime.ranks import from_all


def take_up(job: Job, calls: list[Call], folder: Path, comm: pm.Comm) -> None:
    """Collective. Renames the checkpoints, and the results that had no fault."""
    pattern = "[0-9a-f]" * 24
    if not from_all(comm, any(folder.glob(f"{pattern}.json")))[0]:
        return
    for call, name, is_sound in list(_names(job, calls)) * (comm.rank == 0):
        # The engine knows a checkpoint by its content.
        for suffix in ("", ".json")[: 1 + is_sound]:
            old, new = folder / f"{name}{suffix}", folder / f"{call.digest}{suffix}"
            if old.exists() and not new.exists():
                old.rename(new)
    is_new = any(not (folder / f"{call.digest}.json").exists() for call in calls)
    if is_new and any(folder.glob(f"{pattern}.json")):
        warnings.warn(
            f"points that Paulium 0.1 saved in {folder} are computed again where it may have "
            "misread an input, lost track of an operator, or used a method that has been mended",
            stacklevel=1,
        )


def _names(job: Job, calls: list[Call]) -> Iterator[tuple[Call, str, bool]]:
    repeats = Counter[str]()
    for call in calls:
        point, values = job.point(call.index), job.sweep.points[call.index]
        repeats[call.title] += 1
        source = job.sweep.source_at(values)
        keys = {key: value for key, value in source.items() if key not in ("output", "version")}
        options = keys.get("options", {})
        keys["options"] = {key: options[key] for key in options.keys() - idle_options(options)}
        keys["observables"] = [call.name, keys.get("observables", {}).get(call.name)]
        keys["noise"] = list(keys.get("noise", {}).items())
        contents = [
            job.inputs.sha256[x] if isinstance(x, Path) else _sha256(repr(x._raw.gates()))
            for x in job.inputs.named
        ]
        file = job.outputs.operators and f"{call.name}-{call.index}.paulium"
        extras = [contents, file, repeats[call.title], values.get("threads")]
        name = _sha256(json.dumps([keys, extras], sort_keys=True))[:24]
        yield call, name, not file and _is_sound(job, point, json.dumps(keys))


def _is_sound(job: Job, point: Point, keys: str) -> bool:
    files = job.inputs.named
    circuit = point.arguments.get("circuit")
    return not (
        job.task.revision > 1
        # The determinant, the fields of JSON, the order of `_a_10_`, and the width of a register.
        or '"uccsd"' in keys
        or any(isinstance(x, Path) and job.inputs.is_json(x) for x in files)
        or (circuit and any(name.endswith("_") for name in circuit.parameters))
        or ("{q" in keys and any(isinstance(x, pm.Circuit) for x in files))
    )


def _sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
