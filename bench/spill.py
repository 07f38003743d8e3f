"""The cost of keeping terms on disk: on the Ising workload, or on a billion terms."""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import tempfile
import time
from typing import Any

import circuits
import paulium as pm
from cases import digest
from engines.with_paulium import inputs
from measure import megabytes
from runner import HERE, table

REPEATS = 5
# The least budget, and a tenth of what the workload needs.
ISING_BUDGET = "16MB"
LARGE = {"threshold": 2e-8, "max_memory": "8GB"}
LARGE_STEPS = 24


def measure_here(steps: int, options: dict[str, Any], with_bits: bool) -> dict[str, Any]:
    op, circuit = inputs(circuits.tilted_ising(12, steps))
    before, start = megabytes("VmRSS"), time.perf_counter()
    result = pm.propagate(op, circuit, **options)
    seconds = time.perf_counter() - start
    value = result.operator.expectation("0").real
    return {
        "seconds": seconds,
        "seconds_for_value": time.perf_counter() - start - seconds,
        "growth_mb": megabytes("VmHWM") - before,
        "written_mb": result.stats.bytes_spilled / 1e6,
        "terms": len(result.operator),
        "value": value,
        "bits": digest([result.operator]) if with_bits else None,
    }


def measure(steps: int, options: dict[str, Any], with_bits: bool = False) -> dict[str, Any]:
    command = [sys.executable, __file__, "--one", json.dumps([steps, options, with_bits])]
    return dict(json.loads(subprocess.check_output(command)))


def compare_on_ising(folder: str, threads: int) -> list[str]:
    plain = {"threshold": 1e-6, "threads": threads}
    spilling = plain | {"max_memory": ISING_BUDGET, "spill": folder}
    pairs = [[measure(21, each, k == 0) for each in (plain, spilling)] for k in range(REPEATS)]
    seconds = [min(pair[k]["seconds"] for pair in pairs) for k in (0, 1)]
    return [
        str(threads),
        *(f"{each:.2f}" for each in seconds),
        f"{seconds[1] / seconds[0]:.2f}",
        *(f"{max(pair[k]['growth_mb'] for pair in pairs):.1f}" for k in (0, 1)),
        f"{pairs[0][1]['written_mb']:.0f}",
        "same" if pairs[0][0]["bits"] == pairs[0][1]["bits"] else "DIFFERENT",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", default=HERE.parent / "build", help="on the disk to use")
    parser.add_argument("--large", action="store_true", help="needs 35 GB of disk")
    parser.add_argument("--one", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.one:
        print(json.dumps(measure_here(*json.loads(arguments.one))))
        return
    with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
        if arguments.large:
            print(json.dumps(measure(LARGE_STEPS, LARGE | {"spill": folder}), indent=1))
            return
        header = ["Threads", "Seconds", "With spill", "Ratio", "Growth, MB", "With spill"]
        rows = [compare_on_ising(folder, threads) for threads in (1, 2)]
        print(table([*header, "MB written", "Bits"], rows), end="")


if __name__ == "__main__":
    main()
