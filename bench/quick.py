"""In about a minute, tell whether a change made anything slower."""

from __future__ import annotations

import argparse
import dataclasses
import json
import os
import sys
import time

import against
import revisions
from cases import CASES, FULL_CASES
from circuits import Propagation
from engines import Timed, with_paulium
from runner import HERE, table
from workloads import QUICK_SCALES, WORKLOADS

BASELINE = HERE.parent / "build" / "quick-baseline.json"
SECONDS = 40
SLOWER = 1.15


def prepare(name: str) -> Timed:
    work = WORKLOADS[name]()
    if isinstance(work, Propagation):
        return with_paulium.propagation(
            dataclasses.replace(work, threshold=work.threshold * QUICK_SCALES[name])
        )
    return with_paulium.algebra(work)


def against_baseline(save: bool) -> None:
    os.environ["PAULIUM_THREADS"] = "1"
    runs = {name: prepare(name) for name in QUICK_SCALES}
    now: dict[str, tuple[float, int]] = {}
    # In turns, so that a busy moment of the machine spoils one sample of each and not all of one.
    deadline = time.monotonic() + SECONDS
    while time.monotonic() < deadline:
        for name, run in runs.items():
            start = time.perf_counter()
            terms, _ = run()
            sample = time.perf_counter() - start, terms
            now[name] = min(now.get(name, sample), sample)
    if save:
        BASELINE.write_text(json.dumps(now))
    before = json.loads(BASELINE.read_text())
    rows = []
    for name, (seconds, terms) in now.items():
        was, had = before.get(name, now[name])
        verdict = "other terms" if terms != had else "slower" if seconds > SLOWER * was else ""
        rows.append([name, f"{seconds:.3g}", f"{seconds / was:.2f}", verdict])
    print(
        table(["Workload", "Seconds", "Over the baseline", ""], rows)
        + "Saved as the baseline." * save
    )
    sys.exit(any(row[-1] for row in rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument(
        "--save", action="store_true", help="make this run the baseline, as the first is"
    )
    mode.add_argument(
        "--against", metavar="REV", help="compare time, memory and bits with a revision or a wheel"
    )
    group = parser.add_argument_group("with --against")
    group.add_argument("workloads", nargs="*", help=f"of {', '.join(CASES)} (default: all)")
    group.add_argument("--full", action="store_true", help="at the sizes of the peer comparison")
    group.add_argument("--repeats", type=int, help="processes for each build (default: 3)")
    group.add_argument("--threads", type=int, help="(default: 1)")
    arguments = parser.parse_args()
    counts = [count for count in (arguments.repeats, arguments.threads) if count is not None]
    if arguments.against is None:
        if arguments.workloads or arguments.full or counts:
            parser.error("workloads, --full, --repeats and --threads need --against")
        against_baseline(arguments.save or not BASELINE.exists())
        return
    if unknown := set(arguments.workloads) - set(CASES):
        parser.error(f"unknown workload {unknown.pop()}")
    if any(count < 1 for count in counts):
        parser.error("--repeats and --threads must be at least 1")
    cases = arguments.workloads or list(CASES)
    if arguments.full:
        cases = [f"{case}-full" if f"{case}-full" in FULL_CASES else case for case in cases]
    same = against.compare(
        revisions.build(arguments.against),
        cases,
        repeats=arguments.repeats or 3,
        threads=arguments.threads or 1,
    )
    sys.exit(not same)


if __name__ == "__main__":
    main()
