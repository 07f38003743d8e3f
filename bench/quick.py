"""In about a minute, tell whether a change made anything slower."""

from __future__ import annotations

import argparse
import json

import against
import revisions
from cases import CASES, COMPARED
from runner import HERE, Run, measure
from table import show
from workloads import QUICK_SCALES

BASELINE = HERE.parent / "build" / "quick-baseline.json"
SECONDS = 40
SLOWER = 1.15


def against_baseline(save: bool) -> bool:
    runs = [Run(f"{name}-engine", {"scale": s, "calls": 1}) for name, s in QUICK_SCALES.items()]
    found = zip(QUICK_SCALES, measure(runs, seconds=SECONDS), strict=True)
    now = {name: (figures["seconds"], figures["terms"]) for name, figures in found}
    if save:
        BASELINE.write_text(json.dumps(now))
    before = json.loads(BASELINE.read_text())
    rows = []
    for name, (seconds, terms) in now.items():
        was, had = before.get(name, now[name])
        verdict = "other terms" if terms != had else "slower" if seconds > SLOWER * was else ""
        rows.append([name, seconds, f"{seconds / was:.2f}", verdict])
    show(["Workload", "Seconds", "Over the baseline", ""], rows)
    if save:
        print("Saved as the baseline.")
    return not any(row[-1] for row in rows)


def main(parser: argparse.ArgumentParser, words: list[str]) -> bool:
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument(
        "--save", action="store_true", help="make this run the baseline, as the first is"
    )
    mode.add_argument(
        "--against", metavar="REV", help="compare time, memory and bits with a revision or a wheel"
    )
    group = parser.add_argument_group("with --against")
    group.add_argument("workloads", nargs="*", help=f"of {', '.join(COMPARED)} (default: all)")
    group.add_argument("--full", action="store_true", help="at the sizes of the peer comparison")
    group.add_argument("--repeats", type=int, help="processes for each build (default: 3)")
    group.add_argument("--threads", type=int, help="(default: 1)")
    arguments = parser.parse_args(words)
    counts = [count for count in (arguments.repeats, arguments.threads) if count is not None]
    if arguments.against is None:
        if arguments.workloads or arguments.full or counts:
            parser.error("workloads, --full, --repeats and --threads need --against")
        return against_baseline(arguments.save or not BASELINE.exists())
    if unknown := set(arguments.workloads) - set(COMPARED):
        parser.error(f"unknown workload {unknown.pop()}")
    if any(count < 1 for count in counts):
        parser.error("--repeats and --threads must be at least 1")
    cases = arguments.workloads or list(COMPARED)
    if arguments.full:
        cases = [f"{case}-full" if f"{case}-full" in CASES else case for case in cases]
    return against.compare(
        revisions.build(arguments.against),
        cases,
        repeats=arguments.repeats or 3,
        threads=arguments.threads or 1,
    )
