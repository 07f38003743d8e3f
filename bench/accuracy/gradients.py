"""The error of `gradient` beside that of a surrogate with the same options, and its cost."""

from __future__ import annotations

import argparse
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import networkx as nx
import numpy as np

import paulium as pm
from molecules import Vector, uccsd
from table import show
from timer import Call, best, in_turns

Problem = tuple[pm.PauliSum, pm.Circuit, str]
ANGLE_SIZES = (0.01, 0.05, 0.3, 1.0)
LIMITS: list[dict[str, Any]] = [
    {"threshold": 1e-3},
    {"threshold": 1e-4},
    {"threshold": 1e-5},
    {"threshold": 1e-4, "max_weight": 5},
    {"max_terms": 1000},
]


def qaoa(qubits: int, layers: int, seed: int) -> Problem:
    edges = list(nx.random_regular_graph(3, qubits, seed).edges)
    circuit = pm.Circuit(qubits)
    for k in range(layers):
        circuit.rzz(pm.Parameter(f"gamma[{k}]"), edges).rx(
            pm.Parameter(f"beta[{k}]"), range(qubits)
        )
    return pm.PauliSum({f"Z{a} Z{b}": 1 for a, b in edges}), circuit, "+"


def ansatz(qubits: int, layers: int, seed: int, noise: float = 0) -> Problem:
    """Each rotation has its own parameter. The operator is a chain with random couplings."""
    circuit, rng = pm.Circuit(qubits), np.random.default_rng(seed)
    angles = (pm.Parameter(f"t[{k}]") for k in range(3 * qubits * layers))
    edges = pm.lattices.chain(qubits)
    for _ in range(layers):
        for q in range(qubits):
            circuit.ry(next(angles), q).rz(next(angles), q)
        for edge in edges:
            circuit.cx(edge) if seed % 2 else circuit.rzz(next(angles), edge)
        if noise:
            circuit.depolarize(noise, range(qubits)).amplitude_damping(noise, range(qubits))
    jx, jy, jz = rng.uniform(0.5, 1.5, (3, len(edges)))
    return pm.models.heisenberg(edges, jx, jy, jz, hz=0.5), circuit, "0"


FAMILIES: dict[str, Callable[[int], Problem]] = {
    "QAOA": lambda seed: qaoa(10, 3, seed),
    "Ansatz": lambda seed: ansatz(9, 4, seed),
    "Noisy ansatz": lambda seed: ansatz(8, 4, seed, noise=0.02),
}


@dataclass
class Case:
    problem: Problem
    point: Vector
    exact: Vector
    limits: dict[str, Any]

    def errors(self) -> tuple[float, float]:
        """The largest of `gradient`, and of the surrogate. Rounding counts as no error."""
        found = slopes(self.problem, self.point, **self.limits)
        made = pm.surrogate(*self.problem, self.point, **self.limits)
        ours, theirs = (
            max(np.abs(each - self.exact).max(), 1e-10)
            for each in (found, made.value_and_gradient(self.point)[1])
        )
        return ours, theirs

    def cost(self) -> float:
        """Over one `propagate`."""
        op, circuit, state = self.problem
        bound = circuit.bind(self.point)
        options: dict[str, Any] = self.limits | {"threads": 1}
        calls: list[Call] = [
            lambda: {"bits": pm.gradient(op, bound, state, **options)},
            lambda: {"bits": pm.propagate(op, bound, **options)},
        ]
        ours, plain = (best(samples)["seconds"] for samples in in_turns(calls, 1, 0.05))
        return float(ours / plain)


def slopes(problem: Problem, point: Vector, **limits: Any) -> Vector:
    return np.array(list(pm.gradient(*problem, point, **limits).by_parameter.values()))


def cases(family: str, seeds: range) -> Iterator[Case]:
    for seed in seeds:
        for size in ANGLE_SIZES:
            problem = FAMILIES[family](seed)
            point = size * np.random.default_rng(seed).normal(size=len(problem[1].parameters))
            exact = slopes(problem, point)
            yield from (Case(problem, point, exact, limits) for limits in LIMITS)


def uccsd_cases(seeds: range) -> Iterator[Case]:
    for name in ("water", "stretched H6"):
        molecule = uccsd(name)
        for seed in seeds:
            noise = np.random.default_rng(seed).normal(size=len(molecule.pool))
            for point in (0.01 * noise, molecule.optimum + 0.01 * seed * noise, 0.3 * noise):
                for threshold in (1e-3, 1e-4):
                    exact = molecule.exact(point)[1]
                    yield Case(molecule.problem, point, exact, {"threshold": threshold})


def row(family: str, all_cases: Iterator[Case]) -> list[object]:
    figures = np.array([(np.divide(*case.errors()), case.cost()) for case in all_cases])
    medians, worsts = np.median(figures, axis=0), figures.max(axis=0)
    return [family, len(figures), medians[0], worsts[0], medians[1], worsts[1]]


def main(parser: argparse.ArgumentParser, words: list[str]) -> bool:
    parser.add_argument("--first-seed", type=int, default=0)
    first = parser.parse_args(words).first_seed
    warnings.simplefilter("ignore")
    rows = [row(family, cases(family, range(first, first + 4))) for family in FAMILIES]
    rows.append(row("UCCSD", uccsd_cases(range(first, first + 1))))
    header = ["Circuits", "Cases", "Error over a surrogate's: median", "Worst"]
    show([*header, "Time over `propagate`: median", "Worst"], rows)
    return True
