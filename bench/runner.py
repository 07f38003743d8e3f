"""Start one measurement as a process of its own."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
THREAD_VARIABLES = [
    "PAULIUM_THREADS",
    "monoprop_NUM_THREADS",
    "OMP_NUM_THREADS",
    "RAYON_NUM_THREADS",
]
MPI_VARIABLES = ["OMPI_ALLOW_RUN_AS_ROOT", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM"]
SECONDS_TO_PREPARE = 60


def measure(
    engine: str,
    workload: str,
    threads: int,
    *,
    python: Path | str = sys.executable,
    limit: float = 0,
    scale: float = 1,
    ranks: int = 1,
    simd: str = "",
) -> Any:
    """The figures, None if the engine cannot do the workload, or text: what went wrong."""
    environment = os.environ | dict.fromkeys(THREAD_VARIABLES, str(threads))
    environment |= dict.fromkeys(MPI_VARIABLES, "1") | ({"PAULIUM_SIMD": simd} if simd else {})
    command = [
        python,
        HERE / "measure.py",
        engine,
        workload,
        f"--limit={limit}",
        f"--scale={scale}",
    ]
    try:
        done = subprocess.run(
            ["mpiexec", "-n", str(ranks)] * (ranks > 1) + list(map(str, command)),
            env=environment,
            capture_output=True,
            text=True,
            timeout=limit + SECONDS_TO_PREPARE if limit else None,
        )
    except subprocess.TimeoutExpired:
        return f"not ready in {SECONDS_TO_PREPARE} s"
    if done.returncode == -signal.SIGALRM:
        return "stopped"
    if done.returncode != 0:
        return "failed: " + (done.stderr.strip() or f"status {done.returncode}").splitlines()[-1]
    first, *others = map(json.loads, done.stdout.splitlines()[-ranks:])
    for other in others:
        first["growth_mb"] += other["growth_mb"]
    return first


def best(engine: str, workload: str, threads: int, seconds: float = 3, **settings: Any) -> Any:
    """Short runs are noisy, so they are repeated: up to five times, within `seconds`."""
    deadline = time.monotonic() + seconds
    runs = [measure(engine, workload, threads, **settings)]
    while isinstance(runs[-1], dict) and len(runs) < 5 and time.monotonic() < deadline:
        runs.append(measure(engine, workload, threads, **settings))
    finished = [run for run in runs if isinstance(run, dict)]
    return min(finished, key=lambda run: run["seconds"]) if finished else runs[-1]


def ours(workload: str, threads: int, **settings: Any) -> dict[str, Any]:
    figures = best("paulium", workload, threads, **settings)
    if not isinstance(figures, dict):
        sys.exit(f"{workload}: {figures}")
    return figures


def table(header: list[str], rows: list[list[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows])
