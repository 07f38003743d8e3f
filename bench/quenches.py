"""Values in a product state at several depths, on 20 qubits so that a state vector can check."""

from __future__ import annotations

import itertools
import math
import random
from typing import NamedTuple

from circuits import Gate, Sum, z_on

QUBITS = 20
Edges = list[tuple[int, int]]


class Quench(NamedTuple):
    """`steps` has the gates of each step. A value is taken after each count of them in `depths`."""

    steps: list[list[Gate]]
    depths: tuple[int, ...]
    observable: Sum
    state: str = "0" * QUBITS

    def gates(self, depth: int) -> list[Gate]:
        return [gate for step in self.steps[:depth] for gate in step]


def repeated(
    step: list[Gate], depths: tuple[int, ...], observable: Sum, state: str = "0" * QUBITS
) -> Quench:
    return Quench([step] * depths[-1], depths, observable, state)


def lattice(torus: bool = False) -> Edges:
    """Four rows of five sites, numbered row by row."""
    edges = []
    for row, column in itertools.product(range(4), range(5)):
        ends = [(row, (column + 1) % 5)] * (torus or column < 4)
        ends += [((row + 1) % 4, column)] * (torus or row < 3)
        edges += [(5 * row + column, 5 * r + c) for r, c in ends]
    return edges


def on_edges(letters: str, angle: float, edges: Edges) -> list[Gate]:
    return [Gate(letters, edge, angle) for edge in edges]


def on_sites(letter: str, angle: float) -> list[Gate]:
    return [Gate(letter, (q,), angle) for q in range(QUBITS)]


def critical() -> Quench:
    step = on_edges("XX", -0.08, lattice(torus=True)) + on_sites("Z", -0.08 * 3.04438)
    return repeated(step, (11, 14, 17, 20), z_on(7))


def ordered() -> Quench:
    step = on_edges("ZZ", -0.1, lattice(torus=True)) + on_sites("X", -0.2)
    return repeated(step, (10, 13, 16, 19), z_on(7))


def tilted() -> Quench:
    step = on_edges("ZZ", 0.075, lattice()) + on_sites("Z", 0.05) + on_sites("X", 0.05)
    return repeated(step, (20, 26, 32, 38), z_on(7, 8))


def xxz() -> Quench:
    def colour(edge: tuple[int, int]) -> tuple[int, int]:
        row, column = divmod(edge[0], 5)
        return (0, column % 2) if edge[1] == edge[0] + 1 else (1, row % 2)

    angles = {"XX": 0.05, "YY": 0.05, "ZZ": 0.1}
    step = [Gate(p, edge, a) for edge in sorted(lattice(), key=colour) for p, a in angles.items()]
    return repeated(step, (8, 11, 14, 17), z_on(7), "01" * 10)


def ansatz() -> Quench:
    rng = random.Random(0)
    steps = [
        [Gate(letter, (q,), rng.gauss(0, 0.4)) for letter in "YZ" for q in range(QUBITS)]
        + [Gate("ZZ", edge, rng.gauss(0, 0.5)) for edge in lattice()]
        for _ in range(16)
    ]
    return Quench(steps, (8, 16), z_on(7))


def long_range() -> Quench:
    """A chain whose couplings fall with the square of the distance, up to four sites."""
    pairs = [(a, b) for a, b in itertools.combinations(range(QUBITS), 2) if b - a <= 4]
    step = [Gate("ZZ", (a, b), -0.2 / (b - a) ** 2) for a, b in pairs] + on_sites("X", -0.16)
    return repeated(step, (12, 18, 24, 30), z_on(10))


def triangular_xy() -> Quench:
    edges = lattice() + [(q, q + 6) for q in range(14) if q % 5 < 4]
    step = [Gate(p, edge, 0.06) for edge in edges for p in ("XX", "YY")]
    return repeated(step, (6, 9, 12, 15), [(("X", (7,)), 1.0)], "+" * QUBITS)


def annealing() -> Quench:
    """MaxCut on a ring with random chords, part of the way through a linear ramp."""
    ends = random.Random(1).sample(range(QUBITS), QUBITS)
    edges = [(q, (q + 1) % QUBITS) for q in range(QUBITS)]
    edges += zip(ends[::2], ends[1::2], strict=True)
    ramp = [(k + 0.5) / 12 for k in range(12)]
    steps = [on_edges("ZZ", 0.6 * s, edges) + on_sites("X", -0.6 * (1 - s)) for s in ramp]
    return Quench(steps, (6, 8, 10, 12), z_on(7, 8), "+" * QUBITS)


def kicked() -> Quench:
    """Two heavy hexagons, less one qubit."""
    edges = [(q, (q + 1) % 12) for q in range(12)] + list(itertools.pairwise([0, *range(12, 20)]))
    step = on_sites("X", math.pi / 4) + on_edges("ZZ", -math.pi / 2, [*edges, (19, 2)])
    return repeated(step, (8, 11, 14, 17), z_on(2))


def time_crystal() -> Quench:
    rng = random.Random(2)
    step = on_sites("X", 0.9 * math.pi)
    step += [Gate("ZZ", edge, rng.uniform(0.25, 0.75) * math.pi) for edge in lattice()]
    step += [Gate("Z", (q,), rng.uniform(-math.pi, math.pi)) for q in range(QUBITS)]
    return repeated(step, (6, 9, 12, 15), z_on(7), "".join(rng.choices("01", k=QUBITS)))


# The centered basis may be tuned on the first of these, and never on the second.
TUNING = {make.__name__: make for make in (critical, ordered, tilted, xxz, ansatz)}
HELD_OUT = {
    make.__name__: make for make in (long_range, triangular_xy, annealing, kicked, time_crystal)
}
QUENCHES = TUNING | HELD_OUT
