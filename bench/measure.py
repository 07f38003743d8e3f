"""Run one workload on one engine in this process, and print the figures as JSON."""

from __future__ import annotations

import importlib
import json
import re
import sys
import time
from pathlib import Path

from workloads import WORKLOADS


def megabytes(field: str) -> float:
    found = re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(found[1]) * 1024 / 1e6 if found else float("nan")


def main(engine: str, name: str) -> None:
    work = WORKLOADS[name]()
    module = importlib.import_module(f"engines.with_{engine}")
    prepare = getattr(module, type(work).__name__.lower(), None)
    run = prepare and prepare(work)
    if run is None:
        print("null")
        return
    before = megabytes("VmRSS")
    start = time.perf_counter()
    terms, value = run()
    seconds = time.perf_counter() - start
    peak = megabytes("VmHWM")
    figures = {"seconds": seconds, "peak_mb": peak, "growth_mb": peak - before}
    print(json.dumps(figures | {"terms": terms, "value": value}))


if __name__ == "__main__":
    main(*sys.argv[1:])
