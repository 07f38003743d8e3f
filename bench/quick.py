"""In about a minute, tell whether a change made anything slower."""

from __future__ import annotations

import argparse
import dataclasses
import json
import os
import sys
import time

from circuits import Propagation
from engines import Timed, with_paulium
from runner import HERE, table
from workloads import WORKLOADS

BASELINE = HERE.parent / "build" / "quick-baseline.json"
# What each threshold is multiplied by.
SCALES = {
    "ising": 10,
    "kicked": 2,
    "xxz": 8,
    "su4": 3,
    "noisy": 15,
    "floquet": 4,
    "chemistry": 200,
    "small": 1,
    "commutator": 1,
    "heisenberg": 1,
}
SECONDS = 40
SLOWER = 1.15


def prepare(name: str) -> Timed:
    work = WORKLOADS[name]()
    if isinstance(work, Propagation):
        return with_paulium.propagation(
            dataclasses.replace(work, threshold=work.threshold * SCALES[name])
        )
    return with_paulium.algebra(work)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--save", action="store_true", help="make this run the baseline, as the first is"
    )
    save = parser.parse_args().save or not BASELINE.exists()
    os.environ["PAULIUM_THREADS"] = "1"
    runs = {name: prepare(name) for name in SCALES}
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


if __name__ == "__main__":
    main()
