"""How often the truth lies within the uncertainty of `converge`, and how wide that is."""

from __future__ import annotations

import argparse
import math
import statistics
import warnings
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

import paulium as pm
from accuracy import families
from circuits import Propagation
from engines.with_paulium import inputs
from table import show

# As a share of the observable's 1-norm.
ROUNDING = 1e-10
FEW_TERMS = 10_000
HEADER = ["Cases", "Covered", "Settled", "Settled, two bars off", "Exact", "Median bar / error"]


class Outcome(NamedTuple):
    error: float
    bar: float
    settled: bool
    rounding: float


def outcome(case: families.Case, basis: str = "pauli") -> Outcome:
    op, circuit = inputs(Propagation(len(case.state), case.observable, case.gates, 0))
    thresholds = np.array(case.thresholds)
    if basis == "centered":
        # After weak gates a weight is far smaller than a coefficient, so a ladder ends lower.
        first = pm.expectation(op, circuit, case.state, threshold=thresholds[-2], basis=basis)
        thresholds /= 10 if first.stats.peak_terms < FEW_TERMS else 1
    result = pm.converge(op, circuit, thresholds, case.state, threads=1, basis=basis)
    rounding = ROUNDING * sum(abs(c) for _, c in case.observable)
    return Outcome(abs(result.value - case.truth), result.uncertainty, result.settled, rounding)


def row(name: str, outcomes: list[Outcome]) -> list[str]:
    covered = sum(o.error <= o.bar for o in outcomes)
    inexact = [o for o in outcomes if max(o.error, o.bar) > o.rounding]
    return [
        name,
        str(len(outcomes)),
        f"{covered} ({covered / len(outcomes):.1%})",
        str(sum(o.settled for o in outcomes)),
        str(sum(o.settled and o.error > 2 * o.bar for o in outcomes)),
        str(len(outcomes) - len(inexact)),
        f"{statistics.median(o.bar / o.error if o.error else math.inf for o in inexact):.1f}",
    ]


def report(title: str, names: Iterable[str], basis: str) -> None:
    found = {name: [outcome(case, basis) for case in families.cases(name)] for name in names}
    found["All"] = [o for outcomes in found.values() for o in outcomes]
    show([title, *HEADER], [row(*entry) for entry in found.items()])


def main(parser: argparse.ArgumentParser, words: list[str]) -> bool:
    parser.add_argument("words", nargs="*", help="only the families with one of these in the name")
    parser.add_argument("--tuning", action="store_true", help="leave the held-out families unseen")
    parser.add_argument("--basis", choices=["pauli", "centered"], default="pauli")
    arguments = parser.parse_args(words)
    basis = arguments.basis
    warnings.filterwarnings("ignore", "the values have not settled|.*too small for the threshold")
    halves = {"Tuning": families.TUNING, "Held out": {} if arguments.tuning else families.HELD_OUT}
    for title, half in halves.items():
        if names := [name for name in half if any(w in name for w in arguments.words or [""])]:
            # Its rotations act on more than three qubits.
            report(title, [x for x in names if basis == "pauli" or x != "Coupled cluster"], basis)
    print("A case is exact if its error and bar are both rounding. The median leaves those out.")
    return True
