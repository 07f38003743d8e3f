"""Compare the installed build with that of another revision: time, memory and bits."""

from __future__ import annotations

import importlib
import sys
from collections.abc import Sequence
from pathlib import Path

from child import imported_from
from runner import Run, apart
from table import show
from timer import Figures, in_turns

SLOWER = 1.05
SECONDS_TO_SAMPLE = 0.25
HEADER = ["Workload", "Seconds before", "Seconds now", "Time ratio", "Memory ratio", "Bits"]


def failure(samples: Sequence[Figures], folders: list[str]) -> str:
    """Why these samples do not count, or nothing."""
    last = samples[-1]
    if "error" not in last and last["folders"] != folders:
        return f"imported the build in {last['folders']}, not that in {folders}"
    return str(last.get("error", ""))


def columns(before: Sequence[Figures], now: Sequence[Figures]) -> list[object]:
    old, new = (min(one["seconds"] for one in samples) for samples in (before, now))
    old_mb, new_mb = (min(one["peak_mb"] for one in samples) for samples in (before, now))
    return [
        old,
        new,
        f"{new / old:.2f}" + " slower" * (new > SLOWER * old),
        f"{new_mb / old_mb:.2f}" + " larger" * (new_mb > SLOWER * old_mb),
        "same" if before[0]["digest"] == now[0]["digest"] else "DIFFERENT",
    ]


def compare(build: Path, cases: Sequence[str], repeats: int, threads: int) -> bool:
    """Print the table. True if every case ran on both builds and gave the same bits."""
    importlib.import_module("paulium")
    runs = [
        Run(case, threads=threads, build=side, seconds=SECONDS_TO_SAMPLE, digest=True)
        for case in cases
        for side in (str(build), "")
    ]
    print(f"Running {repeats * len(runs)} processes.", file=sys.stderr, flush=True)
    samples = in_turns([apart(run) for run in runs], rounds=repeats)
    rows: list[list[object]] = []
    for case, before, now in zip(cases, samples[::2], samples[1::2], strict=True):
        if reason := failure(before, [str((build / "paulium").resolve())] * 2):
            rows.append([case, "", "", "", "", f"failed before: {reason}"])
        elif reason := failure(now, imported_from()):
            rows.append([case, "", "", "", "", f"failed now: {reason}"])
        else:
            rows.append([case, *columns(before, now)])
    show(HEADER, rows)
    return all(row[-1] == "same" for row in rows)
