"""Where a job's results and operators go, and which of the files there are its own."""

from __future__ import annotations

import contextlib
import fcntl
import glob
import hashlib
import itertools
import json
import os
import shutil
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from paulium.jobs.calls import Call
from paulium.jobs.inputs import Inputs
from paulium.jobs.schema import Outline
from paulium.jobs.tasks import TASKS

_WITHOUT_CHECKSUMS = "0.1.0"


class Outputs:
    """Operators wait in a folder of the job's own, and get their names as the results are written.

    The results list them with their checksums. A job replaces or removes only what is so listed.

    Attributes:
        results: Where the JSON goes, if to a file.
        table: Where the CSV goes, if there is one.
    """

    def __init__(self, outline: Outline, job_file: Path | None, inputs: Inputs) -> None:
        self._outline, self._inputs = outline, inputs
        task, results = TASKS[outline.task], outline.output.results
        if outline.output.operators is not None and not task.has_operator:
            raise ValueError("output.operators: this task has no evolved operator to save")
        self.results = self._path(
            job_file.stem + ".json" if results is None and job_file else results
        )
        self.operators = self._path(outline.output.operators)
        self.table = self.beside(".csv") if outline.sweep or task.rows else None
        # It survives a copy of the whole folder, and differs between jobs that share a folder.
        place = str(outline)
        if self.results and self.operators:
            folder, file = self.operators.resolve(), self.results.resolve()
            place = f"{os.path.relpath(folder, file.parent)}:{os.path.relpath(file, folder)}"
        self._owner = hashlib.sha256(os.fsencode(place)).hexdigest()[:8]
        self._waiting = (self.operators or Path()) / f".partial-{self._owner}"

    def _path(self, given: Any) -> Path | None:
        return None if given is None else self._inputs.folder / given

    def beside(self, suffix: str) -> Path | None:
        return self.results and Path(str(self.results).removesuffix(".json") + suffix)

    def prepare(self, calls: list[Call]) -> None:
        """Refuses outputs that would land on an input or on each other, and makes the folders."""
        files = [("results", self.results), ("results", self.table)]
        if self.results and self.results.suffix == ".csv" and self.table:
            raise ValueError(f"the results cannot go to {self.results}, because they are JSON")
        files += [("operators", self._usual_name(call)) for call in calls if self.operators]
        folders = {
            "output.results": self.results and self.results.parent,
            "output.operators": self.operators,
            "options.checkpoint": self._path(self._outline.options.get("checkpoint")),
        }
        taken = {x for y in folders.values() if y for x in (y.resolve(), *y.resolve().parents)}
        for key, file, whole in ((key, file, file.resolve()) for key, file in files if file):
            if whole in taken or whole.exists() != whole.is_file() or self._inputs.has(whole):
                raise ValueError(
                    f"the {key} cannot go to {file}, which is an input, a folder or another "
                    f"output: set output.{key}"
                )
            taken.add(whole)
        for key, folder in folders.items():
            if folder:
                with contextlib.suppress(OSError):
                    folder.mkdir(parents=True, exist_ok=True)
                if not folder.is_dir() or not os.access(folder, os.W_OK):
                    raise ValueError(f"{key}: cannot write to {folder}")

    def waiting_file(self, name: str) -> Path | None:
        """Where to save an operator, if the job saves any."""
        if self.operators is None:
            return None
        self._waiting.mkdir(exist_ok=True)
        return self._waiting / f"{name}.paulium"

    def saved_operators(self) -> dict[str, Path]:
        """Those that this job has made, by their checksums."""
        waiting = self._waiting.glob("*.paulium") if self.operators else ()
        return {checksum(file): file for file in (*self._own_operators(), *waiting)}

    def _usual_name(self, call: Call) -> Path:
        number = f"-{call.index}" * bool(self._outline.sweep)
        return self._waiting.parent / f"{call.name}{number}.paulium"

    def _earlier_results(self) -> dict[str, Any]:
        with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
            if (
                self.results
                and (report := json.loads(self.results.read_bytes()))["paulium_version"]
            ):
                return dict(report)
        return {}

    def _own_operators(self) -> list[Path]:
        report, sums = self._earlier_results() if self.operators else {}, dict[str, Any]()
        if report.get("operators", {}).get("owner") == self._owner:
            sums = report["operators"]["checksums"]
        elif report.get("paulium_version") == _WITHOUT_CHECKSUMS:
            runs = report.get("runs", [report])
            if report["job"].get("output", {}).get("operators") == self._outline.output.operators:
                sums = {x["operator"]: None for run in runs for x in run["results"].values()}
        files = {self._waiting.parent / Path(name).name: sum for name, sum in sums.items()}
        return [file for file, sum in files.items() if self._is_own(file, checksum, sum)]

    def _is_own(self, file: Path, sum_of: Callable[[Path], str], listed: str | None) -> bool:
        """Whether a file that the earlier results name is still the one that they meant."""
        if not self.results or not file.is_file() or self._inputs.has(file):
            return False
        if listed is None:
            return file.stat().st_mtime_ns <= self.results.stat().st_mtime_ns
        return sum_of(file) == listed

    @contextlib.contextmanager
    def publishing(self, checksums: dict[Call, str]) -> Iterator[tuple[dict[Call, Path], Any]]:
        """Gives each operator's name, and their list for the results that the block must write.

        No results ever name a file with another operator, wherever the job is killed.
        """
        self._remove_stale_files()
        if not checksums:
            yield {}, None
            return
        with _locked(self._waiting.parent):
            sources = self._withdraw(set(checksums.values()))
            names = self._free_names(list(checksums))
            listed = {names[call].name: sum for call, sum in checksums.items()}
            last = {sum: call for call, sum in checksums.items()}
            ready = {
                call: sources[sum]
                if call is last[sum]
                else shutil.copy(sources[sum], self._waiting / names[call].name)
                for call, sum in checksums.items()
            }
            yield names, {"owner": self._owner, "checksums": listed}
            for call, file in ready.items():
                os.replace(file, names[call])
        shutil.rmtree(self._waiting, ignore_errors=True)

    def _remove_stale_files(self) -> None:
        """The table of a job that no longer has one, and what a killed run had half written."""
        earlier, table = self._earlier_results(), self.beside(".csv")
        listed = earlier.get("table_sha256", "")
        if earlier.get("paulium_version") == _WITHOUT_CHECKSUMS:
            task = TASKS[earlier["job"].get("task", "expectation")]
            listed = None if "runs" in earlier or task.rows else ""
        if table and not self.table and self._is_own(table, sha256, listed):
            table.unlink()
        for file in filter(None, (self.results, table)):
            for partial in file.parent.glob(f"{glob.escape(file.name)}.partial-*"):
                partial.unlink(missing_ok=True)

    def _withdraw(self, needed: set[str]) -> dict[str, Path]:
        """The job's earlier operators go back to waiting if they are needed, and else away."""
        sources = self.saved_operators()
        if needed - sources.keys():
            raise ValueError(f"an operator has gone from {self.operators}: run the job again")
        self._waiting.mkdir(exist_ok=True)
        for sum in needed:
            sources[sum] = sources[sum].replace(self._waiting / f"{sum}.paulium")
        for file in self._own_operators():
            file.unlink()
        return sources

    def _free_names(self, calls: list[Call]) -> dict[Call, Path]:
        names = {call: self._usual_name(call) for call in calls}
        chosen = set(names.values())
        for call, usual in names.items():
            if os.path.lexists(usual):
                others = (usual.with_suffix(f".{k}.paulium") for k in itertools.count(2))
                names[call] = next(x for x in others if x not in chosen and not os.path.lexists(x))
                warnings.warn(
                    f"this job's results do not list {usual}, so it stays, and the operator is "
                    f"{names[call]}",
                    stacklevel=1,
                )
        return names


def sha256(table: Path) -> str:
    return hashlib.sha256(table.read_bytes()).hexdigest()


def checksum(saved_sum: Path) -> str:
    """The two in its header, and its size."""
    with saved_sum.open("rb") as file:
        return f"{file.read(40)[24:].hex()}-{os.fstat(file.fileno()).st_size}"


@contextlib.contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Keeps jobs that end at the same time from choosing one name, if the file system can."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with contextlib.suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
