"""Error against time in the centered basis and in the Pauli basis, on one thread."""

from __future__ import annotations

import argparse
import math
import statistics
from pathlib import Path
from typing import NamedTuple

import numpy as np

import revisions
from accuracy.state_vectors import final_vector, value_in
from quenches import HELD_OUT, QUENCHES, TUNING, Quench
from runner import Run, measure
from table import show

# The times at which the bases are compared.
CENTERED_SECONDS, PAULI_SECONDS = 0.2, 20
HEADER = ["Pauli, 0.2 s", "Pauli, 20 s", "Centered, 0.2 s", "Centered, 2 s"]


class Point(NamedTuple):
    seconds: float
    error: float


def exact_values(quench: Quench) -> list[float]:
    vectors = (final_vector(quench.state, quench.gates(depth)) for depth in quench.depths)
    return [value_in(vector, quench.observable) for vector in vectors]


def ladder(name: str, truth: list[float], centered: bool, build: str) -> list[Point]:
    """Lowers the threshold until a run has passed the longest time that is compared."""
    points: list[Point] = []
    threshold, longest = (1e-3, 10 * CENTERED_SECONDS) if centered else (5e-4, PAULI_SECONDS)
    while not points or points[-1].seconds < longest:
        arguments = {"name": name, "threshold": threshold, "centered": centered}
        [found] = measure([Run("quench", arguments, build=build)], own_processes=True)
        error = math.dist(found["values"], truth) / math.sqrt(len(truth))
        points.append(Point(found["seconds"], error))
        threshold /= 1.5
    return points


def error_at(points: list[Point], seconds: float) -> float:
    """Errors cross zero by chance, so it is a fit to the runs within a factor of three in time."""
    near = [point for point in points if seconds / 3 < point.seconds < seconds * 3]
    times, errors = np.log(near).T
    return math.exp(np.polyfit(times - math.log(seconds), errors, 1)[1])


def figures(pauli: list[Point], centered: list[Point]) -> list[float]:
    return [
        *(error_at(pauli, seconds) for seconds in (CENTERED_SECONDS, PAULI_SECONDS)),
        *(error_at(centered, seconds) for seconds in (CENTERED_SECONDS, 10 * CENTERED_SECONDS)),
    ]


def plot(found: dict[str, tuple[list[Point], list[Point]]], path: Path) -> None:
    from matplotlib.figure import Figure

    rows = math.ceil(len(found) / 5)
    figure = Figure(figsize=(10, 0.7 + 2.1 * rows), layout="constrained")
    for place, (name, ladders) in enumerate(found.items(), 1):
        axes = figure.add_subplot(rows, 5, place, title=name.replace("_", " "), xlim=(5e-3, 50))
        for label, points in zip(("Pauli", "centered"), ladders, strict=True):
            axes.loglog(*zip(*points, strict=True), ".-", label=label)
        low, high = np.log10(axes.get_ylim())
        axes.set_ylim(10.0 ** math.floor(low), 10.0 ** math.ceil(high))
        axes.set_xticks([0.01, 0.1, 1, 10], ["0.01", "0.1", "1", "10"])
        axes.tick_params(which="minor", labelleft=False, labelbottom=False)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=2)
    figure.supxlabel("seconds on one thread")
    figure.supylabel("error")
    figure.savefig(path, dpi=90)


def main(parser: argparse.ArgumentParser, words: list[str]) -> bool:
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(QUENCHES)}")
    parser.add_argument("--against", metavar="REV", help="run the Pauli basis on this revision")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="draw error against time")
    arguments = parser.parse_args(words)
    if unknown := set(arguments.names) - set(QUENCHES):
        parser.error(f"unknown name {unknown.pop()}")
    build = str(revisions.build(arguments.against)) if arguments.against else ""
    found = {}
    for title, half in {"Tuning": TUNING, "Held out": HELD_OUT}.items():
        rows = {}
        for name in (name for name in half if name in (arguments.names or half)):
            truth = exact_values(half[name]())
            found[name] = ladder(name, truth, False, build), ladder(name, truth, True, "")
            rows[name] = figures(*found[name])
        if rows:
            columns = zip(*rows.values(), strict=True)
            rows["Geometric mean"] = [statistics.geometric_mean(column) for column in columns]
            show([title, *HEADER], [[k, *(f"{x:.1e}" for x in row)] for k, row in rows.items()])
    if arguments.plot:
        plot(found, arguments.plot)
    return True
