"""Project the speed-up on many cores from traces, count locks, and time many small runs."""

from __future__ import annotations

import argparse
import dataclasses
import subprocess
from functools import partial
from statistics import median
from typing import Any

import projection
import revisions
from projection import Pass
from runner import HERE, Run, measure, samples
from table import show
from timer import Figures, in_turns

PROGRAMS = HERE.parent / "build/bench"
# Those with over a million terms.
PEERS = ["ising", "kicked", "kicked_deep", "xxz", "su4", "noisy", "floquet", "hubbard"]
PEERS += ["chemistry", "product", "commutator", "heisenberg", "co2", "nested"]
WORKLOADS: dict[str, dict[str, Any]] = {
    **{name: {"case": f"{name}-full"} for name in PEERS},
    "centered": {"case": "ising_value", "threshold": 1e-11},
    "symmetric": {"case": "symmetric"},
    "gradient": {"case": "large_gradient"},
    "building": {"case": "building"},
    "sorting": {"case": "sorting"},
}
# For 20 million terms.
ISING_THRESHOLD = 2.85e-7
SMALL_RUNS = ["observables", "profile", "seeds", "points"]
Ranks = list[list[Pass]]


def ising_traces(layouts: list[tuple[int, int]], repeats: int) -> list[Ranks]:
    """For each number of ranks and of threads. They take turns."""

    def call(ranks: int, threads: int) -> Figures:
        command = [str(x) for x in (PROGRAMS / "bench_cores", ranks, threads, ISING_THRESHOLD)]
        texts = subprocess.check_output(command, text=True).strip().split("\n\n")
        return {"ranks": list(map(projection.read, texts))}

    return [
        [projection.best_of(list(one)) for one in zip(*(x["ranks"] for x in taken), strict=True)]
        for taken in in_turns([partial(call, *layout) for layout in layouts], repeats)
    ]


def figures(alone: float, ranks: Ranks, threads: int) -> list[object]:
    path, seconds = projection.critical_path(ranks), projection.seconds_on(ranks, threads)
    return [
        projection.work(ranks) / alone,
        1e3 * projection.serial(ranks),
        1e3 * path,
        alone / seconds,
    ]


FIGURES = ["Work over one thread's", "Serial ms", "Critical path ms", "Projected speed-up"]


def ising(given: argparse.Namespace) -> None:
    cores = given.cores or 64
    layouts = [(ranks, cores // ranks) for ranks in sorted({1, min(4, cores)})]
    one, *traces = ising_traces([(1, 1), *layouts], given.repeats)
    alone = projection.work(one)
    rows: list[list[object]] = []
    for (ranks, threads), trace in zip(layouts, traces, strict=True):
        rows.append([ranks, threads, *figures(alone, trace, threads)])
        if ranks > 1:
            free = projection.without_transport(trace)
            rows.append(
                [f"{ranks}, if messages were free", threads, *figures(alone, free, threads)]
            )
    print(f"Ising at 20 million terms takes {alone:.2f} s on one thread. A projection:\n")
    show(["Ranks", "Threads each", *FIGURES], rows)


def workload_row(name: str, cores: int, repeats: int) -> list[object]:
    runs = [Run("traced", WORKLOADS[name], threads) for threads in (1, cores, 2)]
    *both, two = samples(runs, own_processes=True, rounds=repeats)
    one, many = ([projection.best_of([projection.read(x["trace"]) for x in xs])] for xs in both)
    alone = projection.work(one)
    check = median(
        projection.seconds_on([projection.read(x["trace"])], 2) / x["seconds"] for x in two
    )
    return [name, alone, *figures(alone, many, cores), check]


def workloads(given: argparse.Namespace) -> None:
    cores = given.cores or 16
    rows = [workload_row(name, cores, given.repeats) for name in given.names or WORKLOADS]
    print(f"A projection for {cores} cores. Its check is the last column.\n")
    show(
        ["Workload", "Seconds on one thread", *FIGURES, "Two cores: projected over measured"], rows
    )


def locks(given: argparse.Namespace) -> None:
    builds = [str(revisions.build(given.against)), ""]
    rows = []
    for budget, threads in (("4GB", 2), ("100MB", 2), ("4GB", 16), ("200MB", 16)):
        run = Run(
            "locks", {"max_memory": budget}, threads, preload=str(PROGRAMS / "libbench_locks.so")
        )
        runs = [dataclasses.replace(run, build=build) for build in builds]
        before, now = measure(runs, own_processes=True)
        counts = before["locks"], now["locks"], before["locks"] / now["locks"]
        rows.append([budget, threads, *counts, before["terms"], now["terms"]])
    header = ["max_memory", "Threads", "Locks before", "Now", "Times fewer", "Terms before", "Now"]
    show(header, rows)


def small_runs(given: argparse.Namespace) -> None:
    rows = []
    for name in SMALL_RUNS:
        runs = [Run(name, threads=threads) for threads in (1, 2)]
        one, two = (found["seconds"] for found in measure(runs, rounds=given.repeats, seconds=3))
        rows.append([name, one, two, one / two])
    show(["Small runs", "Seconds on one thread", "On two", "Speed-up"], rows)


PARTS = {"ising": ising, "workloads": workloads, "locks": locks, "small": small_runs}


def main(parser: argparse.ArgumentParser, words: list[str]) -> bool:
    parser.add_argument("part", nargs="?", choices=PARTS, help="(default: all)")
    parser.add_argument("names", nargs="*", help=f"for workloads: of {', '.join(WORKLOADS)}")
    parser.add_argument("--cores", type=int, help="(default: 64 for ising, and 16 for workloads)")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--against", default="fd89099", metavar="REV", help="for locks")
    given = parser.parse_args(words)
    if unknown := set(given.names) - set(WORKLOADS):
        parser.error(f"unknown workload {unknown.pop()}")
    if min(given.repeats, 1 if given.cores is None else given.cores) < 1:
        parser.error("--repeats and --cores must be at least 1")
    for name in [given.part] if given.part else PARTS:
        PARTS[name](given)
    return True
