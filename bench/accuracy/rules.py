"""The terms and the time that each truncation rule needs for a given error."""

from __future__ import annotations

import argparse
import math
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import circuits
import paulium as pm
from accuracy.state_vectors import final_vector, value_in
from circuits import Gate, Propagation
from engines.with_paulium import inputs
from table import show
from timer import Figures, once

Options = dict[str, Any]


@dataclass(frozen=True)
class Problem:
    work: Propagation
    truth: float
    wanted: tuple[float, ...]
    rules: dict[str, Callable[[float], Options]]


def state_vector_value(work: Propagation) -> float:
    return value_in(final_vector("0" * work.qubits, work.gates), work.observable)


def quench() -> Propagation:
    step = [Gate("ZZ", edge, 0.1) for edge in pm.lattices.square(4)]
    step += [Gate("X", (q,), 0.3) for q in range(16)]
    return Propagation(16, circuits.z_on(5), step * 12, 0)


def molecule() -> Propagation:
    """The energy of LiH after two steps of its own Hamiltonian's off-diagonal terms."""
    h = circuits.molecule("LiH")
    step = [Gate(*string, 2 * c) for string, c in h if string[0].strip("Z")]
    return Propagation(12, h, [Gate("X", (q,), math.pi) for q in range(4)] + step * 2, 0)


def problems() -> Iterator[tuple[str, Problem]]:
    def decay(weight: str, factor: float) -> Callable[[float], Options]:
        return lambda t: {"threshold": t, "weight": weight, "weight_decay": factor}

    def limit(weight: str, most: int) -> Callable[[float], Options]:
        return lambda t: {"threshold": t, "weight": weight, "max_weight": most}

    common = {
        "threshold": lambda t: {"threshold": t},
        "pauli, decay 0.7": decay("pauli", 0.7),
        "xy, decay 0.5": decay("xy", 0.5),
    }
    fermionic = {"majorana, decay 0.7": decay("majorana", 0.7)}
    work = quench()
    rules = common | {"pauli, at most 8": limit("pauli", 8)}
    yield "Quench", Problem(work, state_vector_value(work), (1e-2, 1e-3), rules)
    work = molecule()
    rules = common | fermionic | {"majorana, at most 6": limit("majorana", 6)}
    yield "Molecule", Problem(work, state_vector_value(work), (1e-3, 1e-4), rules)
    work = circuits.hubbard(5, 5, 5)
    truth = pm.expectation(*inputs(work), threshold=2e-9).value.real
    rules = rules | {"pauli, at most 10": limit("pauli", 10)}
    yield "Hubbard", Problem(work, truth, (1e-3, 1e-4), rules)


def accuracy(name: str, problem: Problem, most_terms: int) -> None:
    """The threshold halves. A run counts if it and all finer ones are within the wanted error."""
    op, circuit = inputs(problem.work)

    def timed(options: Options) -> Figures:
        def call() -> Figures:
            result = pm.expectation(op, circuit, threads=1, **options)
            return {"difference": result.value - problem.truth, "terms": result.stats.peak_terms}

        return once(call)

    rows = []
    for rule, options_at in problem.rules.items():
        runs: list[Figures] = []
        threshold = 1e-2
        while threshold > 1e-10 and (not runs or runs[-1]["terms"] < most_terms):
            runs.append(timed(options_at(threshold)))
            threshold /= 2
        errors = [abs(run["difference"]) for run in runs]
        cells = []
        for wanted in problem.wanted:
            good = [run for k, run in enumerate(runs) if max(errors[k:]) <= wanted]
            found = f"{good[0]['terms']:,} in {good[0]['seconds']:.2g} s" if good else ""
            cells.append(found or f"no: {errors[-1]:.0e} with {runs[-1]['terms']:,}")
        rows.append([rule, *cells])
    header = [f"{name}, {problem.truth:.6f}", *(f"Terms for {w:g}" for w in problem.wanted)]
    show(header, rows)


def main(parser: argparse.ArgumentParser, words: list[str]) -> bool:
    parser.add_argument("--terms", type=int, default=1_500_000, help="ends a rule's ladder")
    most_terms = parser.parse_args(words).terms
    warnings.simplefilter("ignore")
    for name, problem in problems():
        accuracy(name, problem, most_terms)
    return True
