"""Makes a job's calls: the small ones of a sweep side by side, and the others on all ranks."""

from __future__ import annotations

import functools
import json
import sys
import time
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import paulium as pm
from paulium import _core
from paulium.cli.operators import describe_order
from paulium.jobs import calls
from paulium.jobs.finished import Finished, digest_of
from paulium.jobs.job import Job
from paulium.jobs.points import Point
from paulium.jobs.reports import Results
from paulium.jobs.sweeps import describe
from paulium.jobs.tables import blaming

_SECONDS_BETWEEN_LINES = 10


def log(message: str) -> None:
    print(time.strftime("%Y-%m-%d %H:%M:%S"), message, file=sys.stderr, flush=True)


class _TooLargeError(Exception):
    """The call has outgrown one rank."""


@dataclass
class _Call:
    index: int
    name: str
    title: str
    file: Path | None
    digest: str = ""
    large: bool = False
    result: dict[str, Any] | None = None


class Scheduler:
    """A call is small while it has at most `alone_up_to` terms. `start` is when the job began."""

    def __init__(self, job: Job, comm: pm.Comm, alone_up_to: float, start: float) -> None:
        self._job, self._comm, self._alone_up_to, self._start = job, comm, alone_up_to, start
        self._point = functools.lru_cache(1)(lambda index: job.point(job.sweep.points[index]))
        self._options: dict[str, Any] = self._point(0).options
        self._finished = Finished(self._folder() if job.sweep else None)
        self._repeats: dict[str, int] = {}
        self._calls = [call for k in range(len(job.sweep.points)) for call in self._calls_of(k)]
        self._has_worked = False

    def _folder(self) -> Path | None:
        if "checkpoint" in self._options:
            return Path(self._options["checkpoint"], "points")
        return self._job.results and self._job.results.with_suffix(".points")

    def _calls_of(self, index: int) -> list[_Call]:
        job, point, values = self._job, self._point(index), self._job.sweep.points[index]
        listed = []
        for name in point.observables:
            file = job.operators and job.operators / f"{name}{f'-{index}' * bool(values)}.paulium"
            call = _Call(index, name, f"{name} at {describe(values)}" if values else name, file)
            if values:
                # A value that is listed twice makes two calls, which must not share a checkpoint.
                repeat = self._repeats[call.title] = self._repeats.get(call.title, 0) + 1
                contents = [job.inputs.content(path) for path in point.files]
                extras = [contents, file and file.name, repeat, values.get("threads")]
                call.digest = digest_of(job.sweep.source_at(values), name, extras)
                call.large = calls.is_spread(point, name)
            listed.append(call)
        return listed

    def run(self) -> list[Results]:
        if self._job.sweep:
            self._resume()
        small = [call for call in self._calls if call.result is None and not call.large]
        if self._job.sweep and self._comm.size > 1 and len(small) > 1:
            self._run_side_by_side(small)
        for call in self._calls:
            if call.result is None:
                if self._job.sweep and any(self._from_all(self._should_stop())):
                    raise self._stop()
                self._run_together(call)
        runs: list[Results] = [{} for _ in self._job.sweep.points]
        for call in self._calls:
            runs[call.index][call.name] = call.result or {}
        return runs

    def clean_up(self) -> None:
        """Once the results are written. A checkpoint folder keeps its points, for a wider sweep."""
        if "checkpoint" not in self._options:
            self._finished.remove([call.digest for call in self._calls])

    def _from_all(self, mine: Any) -> list[Any]:
        return list(map(json.loads, self._comm._joined(json.dumps(mine) + "\n").splitlines()))

    def _resume(self) -> None:
        reads = self._comm.rank == 0
        entries = self._from_all([self._saved(call) for call in self._calls if reads])[0]
        for call, entry in zip(self._calls, entries, strict=True):
            call.result, call.large = entry.get("result"), call.large or "large" in entry
            self._warn(call)
        if done := sum(call.result is not None for call in self._calls):
            log(f"{done:,} of {len(self._calls):,} calls were finished before")

    def _saved(self, call: _Call) -> dict[str, Any]:
        entry = self._finished.read(call.digest)
        return {} if "result" in entry and call.file and not call.file.exists() else entry

    def _run_side_by_side(self, small: list[_Call]) -> None:
        size, stopped = self._comm.size, False
        # Each round starts one rank further on, so that no rank gets all of one kind.
        mine = [k for k in range(len(small)) if (k + k // size) % size == self._comm.rank]
        try:
            for k in mine:
                if self._should_stop():
                    raise self._stop()
                self._run_alone(small[k])
        except pm.Checkpointed:
            stopped = True
        reports = self._from_all([stopped, [(k, small[k].result, small[k].large) for k in mine]])
        for k, result, large in (entry for _, entries in reports for entry in entries):
            small[k].result, small[k].large = result, large
            self._warn(small[k])
        if any(stopped for stopped, _ in reports):
            raise self._stop()
        self._has_worked = any(call.result for call in small)
        large = sum(call.large for call in small)
        log(f"{len(small) - large:,} calls ran side by side, and {large:,} need all ranks")

    def _run_alone(self, call: _Call) -> None:
        shared = _core.Options()
        shared.comm = self._comm
        options = {"threads": _core.thread_count(shared)} | self._options_for(call, pm.Comm())
        show: Any = options["progress"]

        def progress(done: int, total: int, terms: int) -> None:
            if terms > self._alone_up_to:
                raise _TooLargeError
            if show:
                show(done, total, terms)

        try:
            result = self._compute(call, options | {"progress": progress})
            # All ranks together have more memory, and may keep more terms.
            if not result["stats"]["memory_limited"]:
                self._finish(call, result, writes=True)
                return
        except (_TooLargeError, MemoryError):
            pass
        call.large = True
        self._finished.drop_checkpoint(call.digest)
        self._finished.write(call.digest, large=True)

    def _run_together(self, call: _Call) -> None:
        # Its checkpoint may grow past what one rank can hold.
        if self._comm.rank == 0 and "checkpoint" in self._options and not call.large:
            self._finished.write(call.digest, large=True)
        try:
            result = self._compute(call, self._options_for(call, self._comm))
        except pm.Checkpointed:
            raise self._stop() from None
        self._finish(call, result, writes=self._comm.rank == 0)
        self._warn(call)

    def _compute(self, call: _Call, options: dict[str, Any]) -> dict[str, Any]:
        point: Point = self._point(call.index)
        if order := point.observables[call.name].qubit_order:
            log(f"{call.title}: qubit_order {describe_order(order)}")
        with blaming(call.title):
            return calls.compute(point, call.name, options, call.file)

    def _finish(self, call: _Call, result: dict[str, Any], writes: bool) -> None:
        call.result, self._has_worked = result, True
        if writes:
            self._finished.write(call.digest, result=result)
            self._finished.drop_checkpoint(call.digest)
        lost = result["discarded_norm"]
        lost = (lost or [0])[-1] if isinstance(lost, list) else lost
        outcome = f" = {result['value']}" if "value" in result else " is done"
        log(f"{call.title}{outcome}, discarded norm {lost or 0:.3g}")

    def _warn(self, call: _Call) -> None:
        for message in (call.result or {}).get("warnings", []):
            warnings.warn(f"{call.title}: {message}", stacklevel=1)

    def _options_for(self, call: _Call, comm: pm.Comm) -> dict[str, Any]:
        options: dict[str, Any] = self._point(call.index).options | {"comm": comm}
        unit = "gate" if self._job.task.circuit else "step"
        options["progress"] = options.get("progress", True) and _ProgressLines(call.title, unit)
        if "checkpoint" not in options:
            return options
        if self._job.task.can_checkpoint:
            options["checkpoint"] = self._finished.checkpoint(call.digest) or options["checkpoint"]
            return options | (
                {"max_seconds": self._time_left()} if "max_seconds" in options else {}
            )

        def between_moves(*_: Any) -> None:
            asked = comm._joined("!" * _core.checkpoint_requested())
            if asked:
                raise self._stop()

        kept = {k: v for k, v in options.items() if k not in ("checkpoint", "max_seconds")}
        return kept | {"callback": between_moves}

    def _time_left(self) -> float:
        limit: float = self._options.get("max_seconds", float("inf"))
        return max(0.0, limit - (time.monotonic() - self._start))

    def _should_stop(self) -> bool:
        is_late = self._has_worked and self._time_left() == 0
        return "checkpoint" in self._options and (is_late or _core.checkpoint_requested())

    def _stop(self) -> pm.Checkpointed:
        folder = self._options["checkpoint"]
        stop = pm.Checkpointed(f"stopped after saving to {folder}; run the job again to go on")
        # All ranks raise it, so it need not be passed on.
        vars(stop)["rank"] = 0
        return stop


class _ProgressLines:
    def __init__(self, name: str, unit: str) -> None:
        self._name, self._unit = name, unit
        self._due = 0.0

    def __call__(self, done: int, total: int, terms: int) -> None:
        if time.monotonic() >= self._due:
            self._due = time.monotonic() + _SECONDS_BETWEEN_LINES
            log(f"{self._name}: {self._unit} {done:,} of {total:,}, {terms:,} terms")
