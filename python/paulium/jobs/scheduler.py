"""Makes a job's calls: the small ones of a sweep side by side, and the others on all ranks."""

from __future__ import annotations

import functools
import sys
import time
import warnings
from pathlib import Path
from typing import Any

import paulium as pm
from paulium import _core
from paulium.cli.operators import describe_order
from paulium.jobs import version1
from paulium.jobs.calls import Call, compute, without_saving
from paulium.jobs.finished import Finished
from paulium.jobs.job import Job
from paulium.jobs.outputs import checksum
from paulium.jobs.tables import blaming
from paulium.runtime.progress import Labelled
from paulium.runtime.ranks import from_all

_SECONDS_BETWEEN_LINES = 10


def log(message: str) -> None:
    print(time.strftime("%Y-%m-%d %H:%M:%S"), message, file=sys.stderr, flush=True)


class _TooLargeError(Exception):
    """The call has outgrown one rank."""


class Scheduler:
    """A call is small while it has at most `alone_up_to` terms. `start` is when the job began."""

    def __init__(
        self, job: Job, listed: list[Call], comm: pm.Comm, alone_up_to: float, start: float
    ) -> None:
        self._job, self._comm, self._alone_up_to, self._start = job, comm, alone_up_to, start
        self._point = functools.lru_cache(1)(job.point)
        self._options: dict[str, Any] = self._point(0).options
        self._finished = Finished(self._folder() if job.sweep else None)
        self._calls = listed
        # By digest, as `Finished` keeps them.
        self._entries: dict[str, dict[str, Any]] = {call.digest: {} for call in listed}
        self._has_worked = False

    def _folder(self) -> Path | None:
        if "checkpoint" in self._options:
            return Path(self._options["checkpoint"], "points")
        return self._job.outputs.beside(".points")

    def run(self) -> dict[Call, dict[str, Any]]:
        """Each call's `result`, and the `checksum` of any operator that it saved."""
        if self._finished.folder:
            version1.take_up(self._job, self._calls, self._finished.folder, self._comm)
            self._resume()
        self._job.inputs.forget_bytes()
        small = [x for x in self._left() if not x.is_spread and not self._entries[x.digest]]
        if self._job.sweep and self._comm.size > 1 and len(small) > 1:
            self._run_side_by_side(small)
        for call in self._left():
            if self._job.sweep and any(from_all(self._comm, self._should_stop())):
                raise self._stop()
            self._run_together(call)
        return {call: self._entries[call.digest] for call in self._calls}

    def clean_up(self) -> None:
        """Once the results are written. A checkpoint folder keeps its points, for a wider sweep."""
        if "checkpoint" not in self._options:
            self._finished.remove()

    def _is_done(self, call: Call) -> bool:
        return "result" in self._entries[call.digest]

    def _left(self) -> list[Call]:
        """The first call for each digest that has no result."""
        first: dict[str, Call] = {}
        return [
            x for x in self._calls if first.setdefault(x.digest, x) is x and not self._is_done(x)
        ]

    def _resume(self) -> None:
        self._entries |= from_all(self._comm, self._comm.rank == 0 and self._saved())[0]
        done = list(filter(self._is_done, self._calls))
        for call in done:
            self._warn(call)
        if done:
            log(f"{len(done):,} of {len(self._calls):,} calls were finished before")

    def _saved(self) -> dict[str, dict[str, Any]]:
        operators = {None, *self._job.outputs.saved_operators()}
        entries = {digest: self._finished.read(digest) for digest in self._entries}
        return {digest: x for digest, x in entries.items() if x.get("checksum") in operators}

    def _run_side_by_side(self, small: list[Call]) -> None:
        size, stopped = self._comm.size, False
        # Each round starts one rank further on, so that no rank gets all of one kind.
        mine = [call for k, call in enumerate(small) if (k + k // size) % size == self._comm.rank]
        try:
            for call in mine:
                if self._should_stop():
                    raise self._stop()
                self._run_alone(call)
        except pm.Checkpointed:
            stopped = True
        reports = from_all(self._comm, [stopped, {x.digest: self._entries[x.digest] for x in mine}])
        for _, entries in reports:
            self._entries |= entries
        done = list(filter(self._is_done, small))
        for call in done:
            self._warn(call)
        if any(stopped for stopped, _ in reports):
            raise self._stop()
        self._has_worked = bool(done)
        log(f"{len(done):,} calls ran side by side, and {len(small) - len(done):,} need all ranks")

    def _run_alone(self, call: Call) -> None:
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
        self._finished.drop_checkpoint(call.digest)
        self._finished.write(call.digest, large=True)

    def _run_together(self, call: Call) -> None:
        # Its checkpoint may grow past what one rank can hold.
        if self._comm.rank == 0 and "checkpoint" in self._options:
            self._finished.write(call.digest, large=True)
        try:
            result = self._compute(call, self._options_for(call, self._comm))
        except pm.Checkpointed:
            raise self._stop() from None
        self._finish(call, result, writes=self._comm.rank == 0)
        self._warn(call)

    def _compute(self, call: Call, options: dict[str, Any]) -> dict[str, Any]:
        if call.qubit_order:
            log(f"{call.title}: qubit_order {describe_order(call.qubit_order)}")
        file = self._job.outputs.waiting_file(call.digest)
        with blaming(call.title):
            return compute(self._point(call.index), call.name, options, file)

    def _finish(self, call: Call, result: dict[str, Any], writes: bool) -> None:
        entry: dict[str, Any] = {"result": result}
        self._entries[call.digest], self._has_worked = entry, True
        if writes:
            if file := self._job.outputs.waiting_file(call.digest):
                entry["checksum"] = checksum(file)
            self._finished.write(call.digest, **entry)
            self._finished.drop_checkpoint(call.digest)
        lost = result["discarded_norm"]
        lost = (lost or [0])[-1] if isinstance(lost, list) else lost
        outcome = " is done" if result.get("value") is None else f" = {result['value']}"
        if isinstance(uncertainty := result.get("uncertainty"), float):
            outcome += f" ± {uncertainty:.2g}"
        log(f"{call.title}{outcome}, discarded norm {lost or 0:.3g}")

    def _warn(self, call: Call) -> None:
        for message in self._entries[call.digest]["result"].get("warnings", []):
            warnings.warn(f"{call.title}: {message}", stacklevel=1)

    def _options_for(self, call: Call, comm: pm.Comm) -> dict[str, Any]:
        options: dict[str, Any] = self._point(call.index).options | {"comm": comm}
        task = self._job.task
        unit = (
            "gate" if task.circuit else "per cent" if task.function is pm.ground_state else "step"
        )
        options["progress"] = options.get("progress", True) and _ProgressLines(call.title, unit)
        if "checkpoint" not in options:
            return options
        if self._job.task.takes("checkpoint"):
            options["checkpoint"] = self._finished.checkpoint(call.digest) or options["checkpoint"]
            return options | (
                {"max_seconds": self._time_left()} if "max_seconds" in options else {}
            )

        def between_moves(*_: Any) -> None:
            asked = comm._joined("!" * _core.checkpoint_requested())
            if asked:
                raise self._stop()

        return without_saving(options) | {"callback": between_moves}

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


class _ProgressLines(Labelled):
    def __init__(self, name: str, unit: str) -> None:
        self._name, self._unit = name, unit
        self._due = 0.0

    def __call__(self, done: int, total: int, terms: int) -> None:
        if time.monotonic() >= self._due:
            self._due = time.monotonic() + _SECONDS_BETWEEN_LINES
            best = self.label and f", so far {self.label}"
            log(f"{self._name}: {self._unit} {done:,} of {total:,}, {terms:,} terms{best}")
