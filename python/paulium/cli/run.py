"""Run the batch job that a TOML file describes."""

from __future__ import annotations

import argparse
import hashlib
import json
import os
import sys
import time
from pathlib import Path
from typing import Any

import paulium as pm
from paulium.cli.flags import as_json, save_on_signals
from paulium.cli.job_file import Job, read_job
from paulium.cli.operators import describe_order

_RESULTS_VERSION = 1
_SECONDS_BETWEEN_LINES = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("job", metavar="JOB.toml", type=Path)
    parser.add_argument("--json", action="store_true", help="print the results too")


def _log(message: str) -> None:
    print(time.strftime("%Y-%m-%d %H:%M:%S"), message, file=sys.stderr, flush=True)


class _ProgressLines:
    def __init__(self, name: str) -> None:
        self._name = name
        self._due = 0.0

    def __call__(self, done: int, total: int, terms: int) -> None:
        if time.monotonic() >= self._due:
            self._due = time.monotonic() + _SECONDS_BETWEEN_LINES
            _log(f"{self._name}: gate {done:,} of {total:,}, {terms:,} terms")


def run(arguments: argparse.Namespace, comm: pm.Comm) -> None:
    start = time.monotonic()
    job = read_job(arguments.job, comm)
    save_on_signals(job.options)
    _check_before_the_work(job, arguments.job, comm)
    _log(f"paulium {pm.__version__} on {comm.size} rank(s): {job.circuit!r}")
    results = {}
    for name, reading in job.observables.items():
        if reading.qubit_order:
            _log(f"{name}: qubit_order {describe_order(reading.qubit_order)}")
        options: dict[str, Any] = job.options | {"comm": comm}
        if options.get("progress", True):
            options["progress"] = _ProgressLines(name)
        if options.get("max_seconds", 0) > 0:
            options["max_seconds"] = max(0, options["max_seconds"] - (time.monotonic() - start))
        results[name] = found = _compute(job, name, options) | {"qubit_order": reading.qubit_order}
        _log(f"{name} = {found['value']}, discarded norm {found['discarded_norm']:.3g}")
    if comm.rank == 0:
        text = json.dumps(_report(job, results), indent=2)
        _write_atomically(job.results, text + "\n")
        _log(f"wrote {job.results}")
        if arguments.json:
            print(text)


def _check_before_the_work(job: Job, path: Path, comm: pm.Comm) -> None:
    """Find now what would otherwise fail after hours."""
    saving = ("checkpoint", "max_seconds")
    options: dict[str, Any] = {k: v for k, v in job.options.items() if k not in saving}
    options |= {"comm": comm, "progress": False}
    call = pm.expectation if job.operators is None else pm.propagate
    try:
        call(pm.PauliSum(), job.circuit[:0], **options)
    except (ValueError, TypeError, OverflowError) as error:
        error.args = (f"{path}: options: {error}",)
        raise
    for name, reading in job.observables.items():
        try:
            pm.expectation(reading.operator, job.circuit[:0], job.state, comm=comm, progress=False)
        except ValueError as error:
            error.args = (f"{path}: observables.{name}: {error}",)
            raise
    if job.results.is_dir() or job.results.resolve() in map(Path.resolve, [path, *job.files]):
        raise ValueError(f"{path}: the results cannot go to {job.results}: set output.results")
    if comm.rank == 0:
        for folder in filter(None, (job.results.parent, job.operators)):
            folder.mkdir(parents=True, exist_ok=True)
            if not os.access(folder, os.W_OK):
                raise ValueError(f"{path}: cannot write to {folder}")


def _compute(job: Job, name: str, options: dict[str, Any]) -> dict[str, Any]:
    op = job.observables[name].operator
    if job.operators is None:
        expectation = pm.expectation(op, job.circuit, job.state, **options)
        return as_json(expectation.value, expectation)
    result = pm.propagate(op, job.circuit, **options)
    path = job.operators / f"{name}.paulium"
    result.operator.save(path)
    # A sampled operator has no meaningful expectation value.
    found = as_json(
        None if options.get("sample") else result.operator.expectation(job.state), result
    )
    return found | {"operator": str(path), "terms": len(result.operator)}


def _report(job: Job, results: dict[str, Any]) -> dict[str, Any]:
    return {
        "format_version": _RESULTS_VERSION,
        "paulium_version": pm.__version__,
        "job": job.source,
        "sha256": {str(path): _sha256(path) for path in job.files},
        "results": results,
    }


def _sha256(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


def _write_atomically(path: Path, text: str) -> None:
    partial = path.with_name(f"{path.name}.partial-{os.getpid()}")
    try:
        with partial.open("w") as file:
            print(text, end="", file=file, flush=True)
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
