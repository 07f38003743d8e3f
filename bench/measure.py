"""Run one workload on one engine in this process, and print the figures as JSON."""

from __future__ import annotations

import argparse
import dataclasses
import importlib
import json
import re
import signal
import time
from pathlib import Path

from circuits import Propagation
from workloads import WORKLOADS


def megabytes(field: str) -> float:
    found = re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(found[1]) * 1024 / 1e6 if found else float("nan")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("engine")
    parser.add_argument("workload", choices=WORKLOADS)
    parser.add_argument("--scale", type=float, default=1, help="multiplies the threshold")
    parser.add_argument("--limit", type=float, default=0, help="seconds until SIGALRM ends it")
    arguments = parser.parse_args()
    work, calls = WORKLOADS[arguments.workload](), 1
    if isinstance(work, Propagation):
        work = dataclasses.replace(work, threshold=work.threshold * arguments.scale)
        calls = work.calls
    module = importlib.import_module("engines.with_" + arguments.engine.replace("-", "_"))
    kinds = (kind.__name__.lower() for kind in type(work).__mro__)
    prepare = next((getattr(module, kind) for kind in kinds if hasattr(module, kind)), None)
    run = prepare and prepare(work)
    if run is None:
        print("null")
        return
    before = megabytes("VmRSS")
    signal.setitimer(signal.ITIMER_REAL, arguments.limit)
    start = time.perf_counter()
    for _ in range(calls):
        terms, value = run()
    seconds = time.perf_counter() - start
    signal.setitimer(signal.ITIMER_REAL, 0)
    peak = megabytes("VmHWM")
    figures = {"seconds": seconds, "peak_mb": peak, "growth_mb": peak - before}
    figures |= {"terms": int(terms), "value": float(value), **getattr(module, "LAST_RUN", {})}
    # In one write, so that the lines of several ranks do not mix.
    print(json.dumps(figures) + "\n", end="")


if __name__ == "__main__":
    main()
