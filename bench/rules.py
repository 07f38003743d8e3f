"""What each truncation rule costs for each term and stage, and what it buys on four problems."""

from __future__ import annotations

import argparse
import math
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

import circuits
import paulium as pm
from circuits import Gate, Propagation
from engines.with_paulium import inputs, term_stages
from runner import table

Options = dict[str, Any]


def nanoseconds(op: pm.PauliSum, circuit: pm.Circuit, options: Options) -> float:
    sizes: list[int] = []
    start = time.process_time()
    pm.propagate(op, circuit, threads=1, progress=lambda *now: sizes.append(now[2]), **options)
    return 1e9 * (time.process_time() - start) / term_stages(sizes)


def costs(repeats: int) -> None:
    """Decay comes with a lower threshold, so that the sums are of a like size."""
    workloads = {
        "Ising": (circuits.tilted_ising(12, 16), 1e-6, 8),
        "XXZ": (circuits.xxz(), 1.5e-5, 9),
        "Hubbard": (circuits.hubbard(1, 60, 11), 2e-8, 12),
        "N2": (circuits.chemistry(), 1e-5, 14),
    }
    rows: dict[str, list[str]] = {}
    for name, (work, threshold, heaviest) in workloads.items():
        lower, fermions = threshold / 10, name in ("Hubbard", "N2")
        rules: dict[str, Options | None] = {
            "threshold, in ns": {},
            "max_weight": {"max_weight": heaviest},
            "weight_decay": {"threshold": lower, "weight_decay": 0.75},
            "weight_decay, xy": {"threshold": lower, "weight_decay": 0.6, "weight": "xy"},
            "max_weight, majorana": {"max_weight": 10, "weight": "majorana"} if fermions else None,
            "weight_decay, majorana": (
                {"threshold": lower, "weight_decay": 0.75, "weight": "majorana"}
                if fermions
                else None
            ),
            "sample": {"sample": True},
            "max_error": {"max_error": 1e-3},
            "rule, in Python": {"rule": lambda x, z, c: c},
        }
        op, circuit = inputs(work)
        best = dict.fromkeys(rules, math.inf)
        for _ in range(repeats):
            for rule, options in rules.items():
                if options is not None:
                    took = nanoseconds(op, circuit, {"threshold": threshold} | options)
                    best[rule] = min(best[rule], took)
        plain = best["threshold, in ns"]
        for rule, options in rules.items():
            ratio = "" if options is None else f"{best[rule] / plain:.2f}"
            rows.setdefault(rule, []).append(f"{plain:.0f}" if options == {} else ratio)
    print(table(["Rule", *workloads], [[rule, *cells] for rule, cells in rows.items()]))


@dataclass(frozen=True)
class Problem:
    work: Propagation
    truth: float
    wanted: tuple[float, ...]
    rules: dict[str, Callable[[float], Options]]


def state_vector_value(work: Propagation) -> float:
    op, _ = inputs(work)
    indices = np.arange(2**work.qubits)
    state = (indices == 0).astype(complex)
    for gate in work.gates:
        flips, phases = 0, np.ones(len(state), complex)
        for letter, qubit in zip(gate.name, gate.qubits, strict=True):
            flips |= (letter != "Z") << qubit
            if letter != "X":
                phases *= (1 - 2 * (indices >> qubit & 1)) * (1j if letter == "Y" else 1)
        image = (phases * state)[indices ^ flips]
        state = math.cos(gate.value / 2) * state - 1j * math.sin(gate.value / 2) * image
    return float(np.vdot(state, pm.PauliSum(op, work.qubits).apply(state, "little")).real)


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
    rows = []
    for rule, options_at in problem.rules.items():
        runs: list[pm.Expectation] = []
        threshold = 1e-2
        while threshold > 1e-10 and (not runs or runs[-1].stats.peak_terms < most_terms):
            runs.append(pm.expectation(op, circuit, threads=1, **options_at(threshold)))
            threshold /= 2
        errors = [abs(run.value - problem.truth) for run in runs]
        cells = []
        for wanted in problem.wanted:
            good = [run.stats for k, run in enumerate(runs) if max(errors[k:]) <= wanted]
            found = f"{good[0].peak_terms:,} in {good[0].seconds:.2g} s" if good else ""
            cells.append(found or f"no: {errors[-1]:.0e} with {runs[-1].stats.peak_terms:,}")
        rows.append([rule, *cells])
    header = [f"{name}, {problem.truth:.6f}", *(f"Terms for {w:g}" for w in problem.wanted)]
    print(table(header, rows), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=["costs", "accuracy"])
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--terms", type=int, default=1_500_000, help="ends a rule's ladder")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    if arguments.part != "accuracy":
        costs(arguments.repeats)
    if arguments.part != "costs":
        for name, problem in problems():
            accuracy(name, problem, arguments.terms)


if __name__ == "__main__":
    main()
