"""How often `estimate` covers the truth and settles, beside `converge` and single methods."""

from __future__ import annotations

import argparse
import csv
import math
import statistics
import time
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

import paulium as pm
from accuracy import questions
from accuracy.questions import Question
from circuits import data_file
from table import show

# Of the exact values.
ROUNDING = 1e-9
METHODS: list[dict[str, Any]] = [
    {},
    {"symmetry": "auto"},
    {"basis": "centered"},
    {"symmetry": "auto", "weight": "xy", "weight_decay": 0.5},
    {"symmetry": "auto", "weight_decay": 0.7},
]


class Outcome(NamedTuple):
    """`errors` and `bars` have an entry for each number, but for those at time 0."""

    errors: Any
    bars: Any
    settled: bool
    seconds: float
    is_value: bool

    @property
    def error(self) -> float:
        return max(float(np.sqrt(np.mean(self.errors**2))), ROUNDING)

    @property
    def covered(self) -> Any:
        return self.errors <= self.bars + ROUNDING


def outcome(question: Question, tolerance: float | None, seconds: float, **options: Any) -> Outcome:
    op, dynamics, state, arguments, truth = question
    start = time.perf_counter()
    found = pm.estimate(op, dynamics, state, tolerance, seconds, **arguments, **options)
    elapsed = time.perf_counter() - start
    numbers, bars = found.value, found.uncertainty
    if arguments:
        numbers, bars = (
            (found.values, bars) if state else (found.overlaps, found.overlap_uncertainty)
        )
    later = found.times != 0 if arguments else ...
    errors = np.abs(np.array(numbers) - truth)[later].ravel()
    return Outcome(errors, np.array(bars)[later].ravel(), found.settled, elapsed, not arguments)


def last_within(seconds: float, run: Callable[[float], Any], enough: Callable[[Any], bool]) -> Any:
    """The result at the lowest threshold that takes at most so long. The search itself is free."""
    threshold, before, found = 2.0**-4, math.inf, None
    while threshold > 1e-16:
        start = time.perf_counter()
        latest = run(threshold)
        taken = time.perf_counter() - start
        if taken > seconds:
            break
        found, growth, before = latest, min(max(taken / before, 1.5), 5), taken
        if enough(found):
            break
        if taken * growth > seconds:
            # The last step is shortened, to use the time.
            share = math.log(0.9 * seconds / taken) / math.log(growth)
            start = time.perf_counter()
            latest = run(threshold / 2**share) if share > 0.25 else found
            return latest if time.perf_counter() - start <= seconds else found
        threshold /= 2
    return found


def converge_settles(question: Question, tolerance: float, seconds: float, **options: Any) -> bool:
    op, circuit, state, _, _ = question

    def ladder(lowest: float) -> pm.Convergence:
        return pm.converge(op, circuit, lowest * 2.0 ** np.arange(4)[::-1], state or "0", **options)  # type: ignore[arg-type]

    found = last_within(seconds, ladder, lambda found: bool(found.uncertainty <= tolerance))
    return found is not None and bool(found.uncertainty <= tolerance)


def least_error(question: Question, seconds: float, **options: Any) -> float:
    """Of the methods, each in one run that may take all the time. The truth picks the best."""
    op, circuit, state, arguments, truth = question

    def error_of(method: dict[str, Any]) -> float:
        def run(threshold: float) -> Any:
            given = options | method | {"threshold": threshold}
            if arguments:
                return pm.time_series(op, circuit, arguments["steps"], state, **given).values[1:]  # type: ignore[arg-type]
            return pm.expectation(op, circuit, state, **given).value  # type: ignore[arg-type]

        def error(values: Any) -> float:
            return float(np.sqrt(np.mean(abs(values - (truth[1:] if arguments else truth)) ** 2)))

        try:
            return error(last_within(seconds, run, lambda values: error(values) < ROUNDING / 100))
        except ValueError:
            return math.inf

    return max(min(map(error_of, METHODS)), ROUNDING)


def coverage(name: str, outcomes: list[Outcome], tolerance: float | None) -> list[object]:
    inexact = [o for o in outcomes if o.error > ROUNDING]
    ratios = [np.sqrt(np.mean(o.bars**2)) / o.error for o in inexact]
    settled = [o for o in outcomes if o.settled]
    return [
        name,
        len(outcomes),
        f"{np.mean([o.covered.mean() for o in outcomes]):.1%}",
        sum(bool(o.covered.all()) for o in outcomes),
        statistics.median(ratios) if ratios else "",
        len(settled),
        max(o.errors.max() for o in settled) / tolerance if settled and tolerance else "",
        max(o.seconds for o in outcomes),
    ]


def families(names: list[str], given: argparse.Namespace) -> None:
    tolerance, seconds, threads = given.tolerance or None, given.seconds, given.threads
    asked = {name: list(questions.questions(name)) for name in names}
    found = {
        name: [outcome(question, tolerance, seconds, threads=threads) for question in some]
        for name, some in asked.items()
    }
    pairs = [pair for name in names for pair in zip(asked[name], found[name], strict=True)]
    found["All"] = [o for _, o in pairs]
    header = ["Family", "Cases", "Covered", "At every point", "Median bar / error", "Settled"]
    header += ["Their worst error / tolerance", "Most seconds"]
    show(header, [coverage(*entry, tolerance) for entry in found.items()])
    if given.converge:
        values = [(question, o) for question, o in pairs if o.is_value]
        theirs = sum(
            converge_settles(q, given.tolerance, seconds, threads=threads) for q, _ in values
        )
        ours = sum(o.settled for _, o in values)
        print(f"Of {len(values)} single values, {ours} settle, and with converge {theirs}.")
    if given.methods:
        circuits = [(n, q) for n in names for q in asked[n] if "times" not in q.arguments]
        beside_single_methods(circuits[:: given.methods], seconds, threads)


def beside_single_methods(some: list[tuple[str, Question]], seconds: float, threads: int) -> None:
    """With no tolerance, so that both sides use all their time."""
    errors = [
        (outcome(q, None, seconds, threads=threads).error, least_error(q, seconds, threads=threads))
        for _, q in some
    ]
    ratios = [ours / best for ours, best in errors]
    rows = zip((name for name, _ in some), *zip(*errors, strict=True), ratios, strict=True)
    show(["Family", "Error", "That of the best single method", "Ratio"], rows)
    print(f"Quartiles of the ratio: {np.percentile(ratios, [25, 50, 75]).round(2)}")


def kicked_ising(given: argparse.Namespace) -> None:
    """Beside the tensor-network values of Begušić, Gray and Chan, arXiv:2308.05077."""
    rows = []
    with data_file("kicked_ising/begusic2024/mix.csv").open() as file:
        for k, row in enumerate(csv.DictReader(file)):
            step = pm.models.kicked_ising(pm.lattices.heavy_hex(), float(row["theta_h"]))
            found = pm.estimate(
                "Z62", step * 20, "0", given.tolerance, given.seconds, threads=given.threads
            )
            covers = abs(found.value - float(row["5b"])) <= found.uncertainty
            rows.append(
                [k, str(found), f"{float(row['5b']):.4f}", str(covers), found.stats.seconds]
            )
    show(["Angle, in π/32", "Estimate", "Published", "Covered", "Seconds"], rows)


def main(parser: argparse.ArgumentParser, words: list[str]) -> bool:
    parser.add_argument("words", nargs="*", help="only the families with one of these in the name")
    parser.add_argument("--tuning", action="store_true", help="in place of the held-out families")
    parser.add_argument("--kicked", action="store_true", help="or the 127-qubit curve")
    parser.add_argument("--tolerance", type=float, default=0.01, help="0 for none")
    parser.add_argument("--seconds", type=float, default=5)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--converge", action="store_true", help="count how many it would settle")
    parser.add_argument(
        "--methods", type=int, metavar="N", help="run each alone, on every Nth case"
    )
    given = parser.parse_args(words)
    warnings.filterwarnings("ignore", "the values have not settled|.*too small for the threshold")
    if given.kicked:
        kicked_ising(given)
    else:
        half = questions.TUNING if given.tuning else questions.HELD_OUT
        families([name for name in half if any(w in name for w in given.words or [""])], given)
    return True
