"""Reproduce the magnetisation curve of IBM's 127-qubit kicked Ising experiment."""

from __future__ import annotations

import argparse
import json
import math
from typing import Any

import paulium as pm
from paulium import _checks

_QUBITS = 127
_STEPS = 5
_THRESHOLD = 1e-7
_CREDIT = (
    "Experiment: Y. Kim et al., Nature, doi:10.1038/s41586-023-06096-3.\n"
    "Exact values: T. Begusic, J. Gray and G. K. Chan, arXiv:2308.05077."
)
# The mean of Z over all qubits at angles k pi / 16, as published with the second paper.
_EXACT = [
    1,
    0.9798356526,
    0.9048427075,
    0.7314640558,
    0.4528038692,
    0.1803167876,
    0.0372627786,
    0.0029363587,
    0,
]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--plot", default="paulium-demo.png", metavar="FILE", help="where to save the plot"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object, and no plot")


def _magnetisation(angle: float, comm: pm.Comm) -> pm.Expectation:
    step = pm.Circuit(_QUBITS).rx(angle, range(_QUBITS)).rzz(-math.pi / 2, pm.lattices.heavy_hex())
    mean_z = pm.PauliSum({f"Z{qubit}": 1 / _QUBITS for qubit in range(_QUBITS)})
    return pm.expectation(mean_z, step * _STEPS, threshold=_THRESHOLD, comm=comm, progress=False)


def run(arguments: argparse.Namespace, comm: pm.Comm) -> None:
    def say(line: str) -> None:
        if not arguments.json:
            print(line, flush=True)

    say(
        f"Kicked Ising, {_QUBITS} qubits, {_STEPS} steps: the mean of Z at threshold {_THRESHOLD}\n"
    )
    say("   angle    computed       exact  difference  peak terms  seconds")
    points = []
    for k, exact in enumerate(_EXACT):
        angle = k * math.pi / 16
        result = _magnetisation(angle, comm)
        value, stats = result.value.real, result.stats
        points.append({"angle": angle, "value": value, "exact": exact})
        say(
            f"{angle:8.4f}{value:12.6f}{exact:12.6f}{value - exact:12.1e}"
            f"{stats.peak_terms:12,}{stats.seconds:9.2f}"
        )
    say(f"\n{_CREDIT}")
    if arguments.json:
        print(json.dumps({"points": points, "credit": _CREDIT}))
    elif comm.rank == 0:
        say(_save_plot(points, arguments.plot))


def _save_plot(points: list[dict[str, Any]], path: str) -> str:
    """Returns a line that says what happened."""
    try:
        figure = _checks.extra("matplotlib.figure", "plot").Figure(figsize=(6, 4), layout="tight")
    except ImportError as error:
        return f"No plot: {error}"
    axes = figure.subplots()
    angles = [point["angle"] for point in points]
    axes.plot(angles, [point["exact"] for point in points], color="0.4", label="exact")
    axes.plot(angles, [point["value"] for point in points], "o", label="Paulium")
    axes.set_xticks([k * math.pi / 8 for k in range(5)], ["0", "π/8", "π/4", "3π/8", "π/2"])
    axes.set(xlabel="kick angle", ylabel="mean of Z")
    axes.set_title(f"Kicked Ising on {_QUBITS} qubits after {_STEPS} steps")
    axes.legend()
    figure.savefig(path, dpi=150)
    return f"Saved {path}"
