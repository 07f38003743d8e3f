"""Run workloads on Paulium and its peers, each in a process of its own, and print a table."""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from workloads import WORKLOADS

HERE = Path(__file__).parent
PEERS = ["monoprop", "fastfermion", "qiskit", "zixy", "pauliengine", "openfermion", "pennylane"]
THREADED_PEERS = ["monoprop"]
THREAD_VARIABLES = [
    "PAULIUM_THREADS",
    "monoprop_NUM_THREADS",
    "OMP_NUM_THREADS",
    "RAYON_NUM_THREADS",
]


def peer_python(peer: str) -> Path | None:
    """The Python of the peers' own environment, if this peer installs there."""
    folder = HERE.parent / ".venv-peers"
    if not folder.exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    python = folder / "bin" / "python"
    install = subprocess.run([python, "-m", "pip", "install", "-q", peer], capture_output=True)
    if install.returncode != 0:
        print(f"{peer} would not install.", file=sys.stderr)
        return None
    return python


def measure(python: Path, engine: str, workload: str, threads: int, limit: float) -> Any:
    """The figures, None if the engine cannot do the workload, or what went wrong."""
    environment = os.environ | dict.fromkeys(THREAD_VARIABLES, str(threads))
    command = [str(python), str(HERE / "measure.py"), engine, workload]
    try:
        done = subprocess.run(
            command, env=environment, capture_output=True, text=True, timeout=limit
        )
    except subprocess.TimeoutExpired:
        return f"over {limit:g} s"
    if done.returncode != 0:
        return "failed: " + (done.stderr.strip() or f"status {done.returncode}").splitlines()[-1]
    return json.loads(done.stdout.splitlines()[-1])


def best_of_several(python: Path, engine: str, workload: str, threads: int, limit: float) -> Any:
    """Short runs are noisy, so they are repeated: up to five times, or four seconds."""
    deadline = time.monotonic() + 4
    runs = [measure(python, engine, workload, threads, limit)]
    while isinstance(runs[-1], dict) and len(runs) < 5 and time.monotonic() < deadline:
        runs.append(measure(python, engine, workload, threads, limit))
    return min(runs, key=lambda run: run["seconds"]) if isinstance(runs[-1], dict) else runs[-1]


def cells(figures: Any, ours: Any) -> str:
    if isinstance(figures, str):
        return f"{figures} | | | | |"
    return (
        f"{figures['seconds']:.3g} | {figures['seconds'] / ours['seconds']:.1f} | "
        f"{figures['peak_mb']:.0f} | {figures['growth_mb']:.0f} | {figures['terms']:,} | "
        f"{figures['value']:.10g}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "workloads",
        nargs="*",
        help=f"of {', '.join(WORKLOADS)} (default: all), or scaling or features",
    )
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS)
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--limit", type=float, default=300, help="seconds for each run")
    arguments = parser.parse_args()
    if arguments.workloads in (["scaling"], ["features"]):
        sys.exit(subprocess.call([sys.executable, HERE / f"{arguments.workloads[0]}.py"]))
    if unknown := set(arguments.workloads) - set(WORKLOADS):
        parser.error(f"unknown workload {unknown.pop()}")
    peers = {peer: python for peer in arguments.peers if (python := peer_python(peer))}

    print("| Workload | Threads | Engine | Seconds | Ratio | Peak MB | Growth MB | Terms | Value |")
    print("| --- " * 9 + "|")
    for workload in arguments.workloads or WORKLOADS:
        for threads in arguments.threads:
            ours = None
            for engine, python in {"paulium": Path(sys.executable), **peers}.items():
                if threads > 1 and engine not in ("paulium", *THREADED_PEERS):
                    continue
                figures = best_of_several(python, engine, workload, threads, arguments.limit)
                if engine == "paulium" and isinstance(figures, str):
                    sys.exit(f"{workload}: {figures}")
                ours = ours or figures
                if figures is not None:
                    print(
                        f"| {workload} | {threads} | {engine} | {cells(figures, ours)} |",
                        flush=True,
                    )


if __name__ == "__main__":
    main()
