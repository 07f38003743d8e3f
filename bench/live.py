"""Time gates that are fed one by one, beside one call and a revision's call for each gate."""

from __future__ import annotations

import argparse
import subprocess

import revisions
from runner import HERE, Run, apart
from table import show
from timer import best, in_turns


def main(parser: argparse.ArgumentParser, words: list[str]) -> bool:
    parser.add_argument("--against", metavar="REV", help="it takes minutes")
    revision = parser.parse_args(words).against
    short = [Run("feeding", {"way": way}, threads=2) for way in ("one call", "fed")]
    long = [Run("feeding", {"way": "read"}, threads=2)]
    if revision:
        build = str(revisions.build(revision))
        long.append(Run("feeding", {"way": "calls"}, threads=2, build=build))
    samples = [
        *in_turns(list(map(apart, short)), rounds=5),
        *in_turns(list(map(apart, long)), rounds=1),
    ]
    found = list(map(best, samples))
    show(
        ["Way", "Seconds", "Over one call", "Terms"],
        (
            [run.arguments["way"], x["seconds"], x["seconds"] / found[0]["seconds"], x["terms"]]
            for run, x in zip(short + long, found, strict=True)
        ),
    )
    subprocess.run([HERE.parent / "build/bench/bench_live"], check=True)
    pool = apart(Run("large_pool"))()
    print(f"{pool['generators']:,} pool gradients: {pool['seconds']:.2g} s on one thread")
    return len({x["terms"] for x in found}) == 1
