"""How often the uncertainty of `echo` covers the exact value, on small circuits."""

from __future__ import annotations

import argparse
import math
import random
import statistics
import warnings
from collections.abc import Callable, Iterator
from typing import NamedTuple

import paulium as pm
from table import show

Edges = list[tuple[int, int]]
Step = Callable[[random.Random, int, Edges], pm.Circuit]


def kicked(rng: random.Random, n: int, edges: Edges) -> pm.Circuit:
    step = pm.Circuit(n).rzz(rng.uniform(0.4, 1.4), edges)
    return step.rx(rng.uniform(0.4, 1.2), range(n)).rz(rng.uniform(0.1, 0.8), range(n))


def disordered(rng: random.Random, n: int, edges: Edges) -> pm.Circuit:
    step = pm.Circuit(n).cz(edges)
    for q in range(n):
        step.rx(rng.uniform(0.2, 1.3), q).rz(rng.uniform(-math.pi, math.pi), q)
    return step


def xxz(rng: random.Random, n: int, edges: Edges) -> pm.Circuit:
    step, hop, ising = pm.Circuit(n), rng.uniform(0.2, 0.7), rng.uniform(0.1, 0.7)
    for edge in edges[::2] + edges[1::2]:
        step.rxx(hop, edge).ryy(hop, edge).rzz(ising, edge)
    return step


def scrambler(rng: random.Random, n: int, edges: Edges) -> pm.Circuit:
    step = pm.Circuit(n)
    for a, b in rng.sample(edges, len(edges)):
        step.pauli_rotation(
            rng.uniform(-1.3, 1.3), f"{rng.choice('XYZ')}{a} {rng.choice('XYZ')}{b}"
        )
        step.ry(rng.uniform(-1, 1), a)
    return step


def trotter(rng: random.Random, _n: int, edges: Edges) -> pm.Circuit:
    ising = pm.models.ising(edges, hx=rng.uniform(0.5, 1.5), hz=rng.uniform(0, 0.8))
    h = rng.choice([ising, pm.models.heisenberg(edges, jz=rng.uniform(0, 1.5)) / 2])
    return pm.trotter(h, rng.uniform(0.2, 0.5), rng.choice([1, 2, 4, 8]))


STEPS = (kicked, disordered, xxz, scrambler, trotter)
FAMILIES: dict[str, Step] = {step.__name__: step for step in STEPS}


class Case(NamedTuple):
    op: str
    circuit: pm.Circuit
    kick: pm.Circuit
    thresholds: list[float]


def cases(family: str, seeds: range, most_qubits: int = 11) -> Iterator[Case]:
    """Ladders of three rungs, a factor of two or three apart, that end from 0.001 to 0.03."""
    for seed in seeds:
        rng = random.Random(f"{family} {seed}")
        n = rng.randint(most_qubits - 3, most_qubits)
        edges = pm.lattices.chain(n, periodic=rng.random() < 0.5)
        if n % 2 == 0 and rng.random() < 0.3:
            edges = pm.lattices.square(2, n // 2)
        circuit = FAMILIES[family](rng, n, edges) * rng.randint(4, 10)
        kick = pm.Circuit(n).rz(rng.uniform(0.2, 0.7), rng.sample(range(n), rng.randint(1, n // 2)))
        if rng.random() < 0.5:
            kick = pm.Circuit(n).pauli_rotation(math.pi, f"{rng.choice('XZ')}{rng.randrange(n)}")
        lowest, factor = 0.001 * 30 ** rng.random(), rng.choice((2, 3))
        ladder = [lowest * factor**k for k in (2, 1, 0)]
        yield Case(f"{rng.choice('XZ')}{rng.choice([0, rng.randrange(n)])}", circuit, kick, ladder)


def main(parser: argparse.ArgumentParser, words: list[str]) -> bool:
    parser.add_argument(
        "--first", type=int, default=1000, help="the estimate was chosen on 0 to 149"
    )
    parser.add_argument("--cases", type=int, default=40, help="for each family")
    arguments = parser.parse_args(words)
    warnings.simplefilter("ignore")
    found: dict[str, list[tuple[float, pm.Echo]]] = {}
    for family in FAMILIES:
        for case in cases(family, range(arguments.first, arguments.first + arguments.cases)):
            result = pm.echo(*case)
            error = abs(result.value - pm.echo(*case[:3], [0]).value)
            found.setdefault(family, []).append((error, result))
    found["all"] = [pair for pairs in found.values() for pair in pairs]
    rows = [
        [
            family,
            str(len(pairs)),
            str(sum(error <= result.uncertainty for error, result in pairs)),
            str(sum(result.settled for _, result in pairs)),
            f"{max((error for error, result in pairs if result.settled), default=0):.3f}",
            f"{statistics.median(r.uncertainty / e for e, r in pairs if e > 1e-12):.1f}",
        ]
        for family, pairs in found.items()
    ]
    header = ["Family", "Cases", "Covered", "Settled", "Worst settled error", "Median bar / error"]
    show(header, rows)
    return True
