"""Compare the installed build with that of another revision: time, memory and bits."""

from __future__ import annotations

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cases import imported_from
from runner import HERE, table

SLOWER = 1.05


@dataclass(frozen=True)
class Sample:
    seconds: float
    peak_mb: float
    digest: str | None


class CaseError(Exception):
    """A case did not run to its end on one of the builds."""


def python_on(build: Path | None) -> tuple[list[str], dict[str, str]]:
    """The command and environment for the package in `build`, or with None the installed one."""
    if not build:
        return [sys.executable], dict(os.environ)
    # -S skips .pth files, through which an editable install comes before any path.
    path = os.pathsep.join([str(build), *sys.path])
    return [sys.executable, "-S"], os.environ | {"PYTHONPATH": path}


def sample(case: str, build: Path | None, threads: int, digest: bool) -> Sample:
    """One process of a case."""
    python, environment = python_on(build)
    environment |= {"PAULIUM_THREADS": str(threads), "OPENBLAS_NUM_THREADS": "1"}
    folders = [str((build / "paulium").resolve())] * 2 if build else imported_from()
    command = [*python, str(HERE / "cases.py"), case, "--folders", *folders] + ["--digest"] * digest
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    if done.returncode != 0:
        reason = (done.stderr.strip() or f"status {done.returncode}").splitlines()[-1]
        raise CaseError(f"failed {'before' if build else 'now'}: {reason}")
    return Sample(**json.loads(done.stdout.splitlines()[-1]))


def same_bits(before: Sequence[Sample], now: Sequence[Sample]) -> bool:
    return before[0].digest == now[0].digest


def columns(before: Sequence[Sample], now: Sequence[Sample]) -> list[str]:
    old, new = (min(one.seconds for one in samples) for samples in (before, now))
    old_mb, new_mb = (min(one.peak_mb for one in samples) for samples in (before, now))
    return [
        f"{old:.3g}",
        f"{new:.3g}",
        f"{new / old:.2f}" + " slower" * (new > SLOWER * old),
        f"{new_mb / old_mb:.2f}" + " larger" * (new_mb > SLOWER * old_mb),
        "same" if same_bits(before, now) else "DIFFERENT",
    ]


def compare(build: Path, cases: Sequence[str], repeats: int, threads: int) -> bool:
    """Print the table. True if every case ran on both builds and gave the same bits."""
    samples: dict[str, dict[Path | None, list[Sample]]] = {
        case: {build: [], None: []} for case in cases
    }
    failures: dict[str, str] = {}
    # In rounds, so that a busy moment of the machine spoils one sample of each and not all of one.
    for repeat in range(repeats):
        print(f"Round {repeat + 1} of {repeats}", file=sys.stderr, flush=True)
        for case, by_build in samples.items():
            if case in failures:
                continue
            try:
                for side in (None, build) if repeat % 2 else (build, None):
                    by_build[side].append(sample(case, side, threads, digest=repeat == 0))
            except CaseError as error:
                failures[case] = str(error)
    rows = [
        [case, "", "", "", "", failures[case]]
        if case in failures
        else [case, *columns(by_build[build], by_build[None])]
        for case, by_build in samples.items()
    ]
    header = ["Workload", "Seconds before", "Seconds now", "Time ratio", "Memory ratio", "Bits"]
    print(table(header, rows), end="")
    return not failures and all(same_bits(both[build], both[None]) for both in samples.values())
