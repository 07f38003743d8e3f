"""Turn a registered case into a call for the timer, in this process or in one of its own."""

from __future__ import annotations

import dataclasses
import json
import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from cases import CASES
from timer import Call, Figures, best, in_turns

HERE = Path(__file__).parent
THREAD_VARIABLES = [
    "PAULIUM_THREADS",
    "monoprop_NUM_THREADS",
    "OMP_NUM_THREADS",
    "RAYON_NUM_THREADS",
]
MPI_VARIABLES = ["OMPI_ALLOW_RUN_AS_ROOT", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM"]
SECONDS_TO_PREPARE = 60


@dataclasses.dataclass(frozen=True)
class Run:
    """A case, the arguments of its builder, and the settings to run it with."""

    case: str
    arguments: dict[str, Any] = dataclasses.field(default_factory=dict)
    threads: int = 1
    # The rest apply only to a process of its own.
    ranks: int = 1
    simd: str = ""
    python: str = ""  # Of the peers' environment.
    build: str = ""  # A folder with another `paulium` than the installed one.
    preload: str = ""  # A library for LD_PRELOAD.
    seconds: float = 0  # A shorter call is repeated for this long, and its best time counts.
    limit: float = 0  # The seconds after which it is stopped, if not 0.
    processor_time: bool = False
    digest: bool = False


def here(run: Run) -> Call:
    """The inputs are built once, and the threads and the memory stay warm between calls."""
    threads = {"PAULIUM_THREADS": str(run.threads)}
    os.environ.update(threads)
    call: Call = CASES[run.case](**run.arguments)

    def on_its_threads() -> Figures:
        os.environ.update(threads)
        return call()

    return on_its_threads


def start(run: Run) -> subprocess.Popen[str]:
    environment = os.environ | dict.fromkeys(THREAD_VARIABLES, str(run.threads))
    command = [run.python or sys.executable]
    if not run.python:
        environment["OPENBLAS_NUM_THREADS"] = "1"
    if run.simd:
        environment["PAULIUM_SIMD"] = run.simd
    if run.preload:
        environment["LD_PRELOAD"] = run.preload
    if run.build:
        # -S skips .pth files, through which an editable install comes before any path.
        command.append("-S")
        environment["PYTHONPATH"] = os.pathsep.join([run.build, *sys.path])
    if run.ranks > 1:
        command = ["mpiexec", "-n", str(run.ranks), *command]
        environment |= dict.fromkeys(MPI_VARIABLES, "1")
    command += [str(HERE / "child.py"), json.dumps(dataclasses.asdict(run))]
    pipe = subprocess.PIPE
    return subprocess.Popen(command, env=environment, stdout=pipe, stderr=pipe, text=True)


def finish(child: subprocess.Popen[str], timeout: float | None, ranks: int = 1) -> Figures:
    try:
        output, errors = child.communicate(timeout=timeout)
    except subprocess.TimeoutExpired:
        child.kill()
        child.communicate()
        return {"error": f"not done in {timeout:.0f} s"}
    if child.returncode == -signal.SIGALRM:
        return {"error": "stopped"}
    if child.returncode != 0:
        return {"error": (errors.strip() or f"status {child.returncode}").splitlines()[-1]}
    first, *others = map(json.loads, output.splitlines()[-ranks:])
    for other in others:
        first["growth_mb"] += other["growth_mb"]
    return dict(first)


def apart(run: Run) -> Call:
    """Each call is a new process, so it also reports its memory."""

    def call() -> Figures:
        nonlocal run
        timeout = run.limit + SECONDS_TO_PREPARE if run.limit else None
        figures = finish(start(run), timeout, run.ranks)
        # A digest can take longer than the case, and one is enough.
        run = dataclasses.replace(run, digest=False)
        return figures

    return call


def samples(runs: Sequence[Run], own_processes: bool = False, **timing: Any) -> list[list[Figures]]:
    """The samples of runs that must not fail. `timing` goes to `in_turns`."""
    found = in_turns([apart(run) if own_processes else here(run) for run in runs], **timing)
    for run, taken in zip(runs, found, strict=True):
        if "error" in taken[-1]:
            sys.exit(f"{run.case} failed: {taken[-1]['error']}")
    return found


def measure(runs: Sequence[Run], own_processes: bool = False, **timing: Any) -> list[Figures]:
    """The best sample of each run."""
    return [best(taken) for taken in samples(runs, own_processes, **timing)]
