"""What the centered basis costs: for each term, on two cores, and on the Ising benchmark."""

from __future__ import annotations

import json
import subprocess
from typing import Any

from costs.settings import Settings
from runner import HERE, Run, measure
from table import show

# The arguments of bench_centered, for about a million terms.
TOUCHED = {
    "Ordered quench, 20 qubits": [4, 5, 19, 6e-8, -0.1, 0, -0.2, 1, "Z7"],
    "Tilted field, 20 qubits": [4, 5, 38, 6e-11, 0.075, 0.05, 0.05, 0, "Z7 Z8"],
    "Tilted field, 144 qubits": [12, 12, 24, 1.5e-11, 0.075, 0.05, 0.05, 0, "Z77 Z78"],
}
SHARED: dict[str, tuple[str, dict[str, Any]]] = {
    "Ordered quench, 20 qubits": ("quench", {"name": "ordered", "threshold": 6e-8}),
    "XXZ, 20 qubits": ("quench", {"name": "xxz", "threshold": 1e-6}),
    "Tilted field, 144 qubits": ("ising_value", {"threshold": 1.5e-11}),
}


def touched_row(name: str) -> list[object]:
    command = map(str, [HERE.parent / "build/bench/bench_centered", *TOUCHED[name]])
    found = json.loads(subprocess.check_output(list(command)))
    return [name, found["terms"], found["seconds"], 1e9 * found["seconds"] / found["touches"]]


def centered(settings: Settings) -> bool:
    """The centered basis: its time for each term, on two cores, and to an accuracy."""
    rounds = settings.repeats or 3
    show(["Problem", "Terms", "Seconds", "ns for each term touched"], map(touched_row, TOUCHED))

    rows = []
    for name, case in SHARED.items():
        runs = [Run(*case), Run(*case, threads=2), Run(*case, ranks=2)]
        one, *two = measure(runs, own_processes=True, rounds=rounds)
        rows.append([name, one["terms"], *(one["seconds"] / x["seconds"] for x in two)])
    show(["Problem", "Terms", "Speed-up on two threads", "On two ranks"], rows)

    thresholds = [10.0**-k for k in range(6, 12)]
    found = measure([Run("ising_value", {"threshold": t}) for t in thresholds], rounds=rounds)
    show(
        ["Threshold", "Terms", "Seconds", "Value of the Ising benchmark"],
        [
            [t, x["terms"], x["seconds"], f"{x['values'][0]:.7f}"]
            for t, x in zip(thresholds, found, strict=True)
        ],
    )
    return True
