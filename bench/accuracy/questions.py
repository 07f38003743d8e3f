"""Seeded questions for `estimate`, with their exact answers. Most are on 16 to 24 qubits."""

from __future__ import annotations

import functools
import itertools
import math
import random
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

import molecules
import paulium as pm
from accuracy import exact, families
from accuracy.families import Edges, bonds, chain, field, term
from circuits import Gate, Propagation, Sum
from engines.with_paulium import inputs, pauli_sum


class Question(NamedTuple):
    """`truth` has the shape of the values, or without a state that of the overlaps."""

    op: pm.PauliSum
    dynamics: pm.Circuit | pm.PauliSum
    state: str | None
    arguments: dict[str, Any]
    truth: Any


Family = Callable[[random.Random], Iterator[Question]]


def turns(h: Sum, step: float = 0.5) -> list[Gate]:
    return [Gate(*string, 2 * step * c) for string, c in h]


def of_steps(
    state: str, step: list[Gate], ops: list[Sum], truth: exact.Table
) -> Iterator[Question]:
    """The last value of one observable, and of the other an earlier value and the curve."""
    circuit, steps = inputs(Propagation(len(state), [], step, 0))[1], len(truth) - 1
    first, second = map(pauli_sum, ops)
    earlier = 3 * steps // 4
    yield Question(first, circuit * steps, state, {}, truth[steps, 0])
    yield Question(second, circuit * earlier, state, {}, truth[earlier, 1])
    yield Question(second, circuit, state, {"steps": steps}, truth[:, 1])


def repeated(
    rng: random.Random, state: str, step: list[Gate], steps: int, edges: Edges
) -> Iterator[Question]:
    sites = len(state)
    site, edge = rng.randrange(sites), rng.choice(edges)
    letter = "X" if state[0] == "+" else "Z"
    order: Sum = [((letter, (q,)), (-1 if x in "1-" else 1) / sites) for q, x in enumerate(state)]
    ops = [rng.choice([term(letter, site), order]), term(letter, site)]
    ops[rng.randrange(2)] = rng.choice([term(letter, site), term(2 * letter, *edge)])
    return of_steps(state, step, ops, exact.pure_curves(state, step, steps, ops))


def width(edges: Edges) -> int:
    return 1 + max(map(max, edges))


def neel(edges: Edges) -> str:
    bits = {0: 0}
    while len(bits) < width(edges):
        bits |= {b: 1 - bits[a] for edge in edges for a, b in (edge, edge[::-1]) if a in bits}
    return "".join(str(bits[q]) for q in range(len(bits)))


def ising_quench(rng: random.Random, lattices: list[Edges], critical: float) -> Iterator[Question]:
    """From along the field or along the coupling. `critical` is the field of the transition."""
    edges = rng.choice(lattices)
    sites, strength = width(edges), critical * rng.choice([0.5, 1, 1, 1, 1.6])
    h = bonds(edges, ZZ=-1) + field("X", sites, -strength)
    step = turns(h, rng.choice([0.12, 0.18]) / critical)
    return repeated(rng, rng.choice("0++") * sites, step, rng.randint(12, 22), edges)


def tilted(rng: random.Random, lattices: list[Edges]) -> Iterator[Question]:
    edges = rng.choice(lattices)
    sites = width(edges)
    h = (
        bonds(edges, ZZ=0.075)
        + field("Z", sites, 0.05)
        + field("X", sites, rng.uniform(0.05, 0.15))
    )
    return repeated(rng, "0" * sites, turns(h), rng.randint(20, 36), edges)


def exchange(rng: random.Random, lattices: list[Edges], jz: list[float]) -> Iterator[Question]:
    edges = rng.choice(lattices)
    step = turns(bonds(edges, XX=1, YY=1, ZZ=rng.choice(jz)), rng.choice([0.03, 0.05]))
    state = rng.choice([neel(edges), "+" * width(edges)])
    return repeated(rng, state, step, rng.randint(10, 16), edges)


def kicked(rng: random.Random, edges: Edges, couplings: list[float]) -> Iterator[Question]:
    sites = width(edges)
    h = field("X", sites, rng.uniform(0.25, 1.1)) + bonds(edges, ZZ=rng.choice(couplings))
    return repeated(rng, "0" * sites, turns(h), rng.randint(7, 16), edges)


def time_crystal(rng: random.Random) -> Iterator[Question]:
    edges = rng.choice([chain(18), pm.lattices.square(4)])
    sites = width(edges)
    h = field("X", sites, math.pi * rng.uniform(0.8, 0.96))
    h += [(("ZZ", edge), rng.uniform(0.25, 0.75) * math.pi) for edge in edges]
    h += [(("Z", (q,)), rng.uniform(-math.pi, math.pi)) for q in range(sites)]
    return repeated(rng, "".join(rng.choices("01", k=sites)), turns(h), rng.randint(8, 18), edges)


def hubbard_model(edges: Edges, u: float) -> Sum:
    """Site i and spin s are on qubit 2i + s."""
    modes = 2 * width(edges)
    hops = [sorted((2 * a + s, 2 * b + s)) for a, b in edges for s in (0, 1)]
    h: Sum = [(families.hop(a, b, ends), -0.5) for a, b in hops for ends in ("XX", "YY")]
    return h + bonds([(q, q + 1) for q in range(0, modes, 2)], ZZ=u / 4) + field("Z", modes, -u / 4)


def spin_wave(edges: Edges) -> str:
    return "".join("10" if bit == "0" else "01" for bit in neel(edges))


def hubbard(rng: random.Random, edges: Edges, time: float) -> Iterator[Question]:
    step = turns(hubbard_model(edges, rng.choice([1, 2, 4, 8])), 0.1)
    pairs = [(q, q + 1) for q in range(0, 2 * width(edges), 2)]
    return repeated(rng, spin_wave(edges), step, round(time * rng.uniform(6, 12)), pairs)


def noisy(rng: random.Random, channel: str, **couplings: float) -> Iterator[Question]:
    """Two lattices of nine qubits, so that a product of two density matrices gives the truth."""
    edges = rng.choice([pm.lattices.square(3), chain(9, ring=True)])
    rate, steps = rng.choice([0.002, 0.005, 0.015]), rng.randint(8, 14)
    step, truth = [], np.ones((steps + 1, 2))
    for first in (0, 9):
        own = turns(bonds(edges, **couplings) + field("X", 9, rng.uniform(0.2, 0.6)))
        own += [Gate(channel, (q,), rate) for q in range(9)]
        truth *= exact.noisy_curve("0" * 9, own, steps, term("Z", 4))[:, None]
        step += [gate._replace(qubits=tuple(q + first for q in gate.qubits)) for gate in own]
    return of_steps("0" * 18, step, [term("ZZ", 4, 13)] * 2, truth)


def molecule(rng: random.Random, names: list[str]) -> Iterator[Question]:
    """The energy after UCCSD, at angles near those of MP2."""
    ansatz = molecules.uccsd(rng.choice(names))
    h, circuit, state = ansatz.problem
    start = np.clip(pm.chemistry.mp2_angles(ansatz.molecule), -0.3, 0.3)
    for _ in range(2):
        angles = start * rng.uniform(0.4, 1.2) + [rng.gauss(0, 0.005) for _ in start]
        yield Question(h, circuit.bind(angles), state, {}, ansatz.exact(angles)[0])


def once(rng: random.Random, draw: Callable[..., families.Problem]) -> Iterator[Question]:
    state, gates, ops = draw(rng)
    circuit = inputs(Propagation(len(state), [], gates, 0))[1]
    for op, truth in zip(ops, exact.pure_curves(state, gates, 1, ops)[1], strict=True):
        size = sum(abs(c) for _, c in op)
        yield Question(pauli_sum(op) / size, circuit, state, {}, truth / size)


def moments(rng: random.Random, last: float) -> list[float]:
    """Evenly spaced, or not, or only one."""
    last *= rng.uniform(0.7, 1.1)
    uneven = sorted(rng.uniform(0, last) for _ in range(6))
    return rng.choice([[last * k / 12 for k in range(13)], [*uneven, last], [last]])


def continuous(rng: random.Random, state: str, h: Sum, last: float) -> Iterator[Question]:
    letter, site = "X" if state[0] == "+" else "Z", rng.randrange(len(state) - 1)
    op = rng.choice([term(letter, site), term(letter, site), term(2 * letter, site, site + 1)])
    times = moments(rng, last)
    truth = exact.continuous_curves(state, h, times, [op])[:, 0]
    yield Question(pauli_sum(op), pauli_sum(h), state, {"times": times}, truth)


def ising_in_time(rng: random.Random, edges: Edges, critical: float) -> Iterator[Question]:
    sites = width(edges)
    h = bonds(edges, ZZ=-1) + field("X", sites, -critical * rng.choice([0.3, 0.6, 1, 1.5]))
    h += field("Z", sites, rng.choice([0, 0.5]))
    return continuous(rng, rng.choice("0+") * sites, h, 2.2 / critical)


def exchange_in_time(rng: random.Random, edges: Edges, last: float) -> Iterator[Question]:
    h = bonds(edges, XX=1, YY=1, ZZ=rng.choice([0, 0.5, 1, 2]))
    disorder = rng.choice([0, 3])
    h += [(("Z", (q,)), rng.uniform(-disorder, disorder)) for q in range(width(edges)) if disorder]
    return continuous(rng, neel(edges), h, last)


def hubbard_in_time(rng: random.Random) -> Iterator[Question]:
    return continuous(rng, spin_wave(chain(8)), hubbard_model(chain(8), rng.choice([2, 6])), 1.4)


def transport(rng: random.Random, edges: Edges, last: float) -> Iterator[Question]:
    """At infinite temperature. It takes dense matrices, so there are 12 qubits."""
    h = bonds(edges, XX=0.25, YY=0.25, ZZ=rng.choice([0, 0.125, 0.25, 0.5]))
    op, others = term("Z", 5), [term("Z", q) for q in (3, 5, 7)]
    times = [last * k / 8 for k in range(9)]
    truth = exact.correlators(12, h, times, op, others)
    arguments = {"times": times, "overlaps": list(map(pauli_sum, others))}
    yield Question(pauli_sum(op), pauli_sum(h), None, arguments, truth)


def long_range(rng: random.Random) -> Iterator[Question]:
    power = rng.uniform(1.5, 3)
    pairs = [(a, b) for a, b in itertools.combinations(range(17), 2) if b - a <= 4]
    h: Sum = [(("ZZ", (a, b)), -((b - a) ** -power)) for a, b in pairs]
    step = turns(h + field("X", 17, -rng.uniform(0.6, 2)), 0.1)
    return repeated(rng, "0" * 17, step, rng.randint(14, 26), chain(17))


def family(draw: Callable[..., Iterator[Question]], *given: Any, **named: Any) -> Family:
    return lambda rng: draw(rng, *given, **named)


square = functools.partial(pm.lattices.square, periodic=True)
cubic = functools.partial(pm.lattices.cubic, periodic=True)
HEAVY_RING = [*chain(12, ring=True), *((2 * k, 12 + k) for k in range(6))]

# Each with its number of seeds. `estimate` may be fitted to these, and never to those below.
TUNING: dict[str, tuple[Family, int]] = {
    "Ising, square torus": (family(ising_quench, [square(4), square(3, 6)], 3.044), 8),
    "Ising, open square": (family(ising_quench, [pm.lattices.square(4)], 3.044), 3),
    "Ising, 3D slab": (family(ising_quench, [cubic(2, 2, 4)], 4), 3),
    "Tilted field": (family(tilted, [pm.lattices.square(4), pm.lattices.square(3, 6)]), 3),
    "XXZ, square and chain": (family(exchange, [pm.lattices.square(4), chain(18)], [0.5, 2]), 4),
    "Kicked Ising, heavy ring": (family(kicked, HEAVY_RING, [-math.pi / 2] * 2 + [0.9]), 6),
    "Hubbard chain": (family(hubbard, chain(8), 1.8), 3),
    "Depolarized Ising": (family(noisy, "depolarize", ZZ=0.4), 3),
    "Water": (family(molecule, ["water"]), 2),
    "Coupled cluster": (family(once, families.excitations), 2),
    "QAOA": (family(once, families.qaoa), 3),
    "SU(4) bricks": (family(once, families.bricks), 3),
    "Ising, small steps": (family(once, families.fine_ising), 2),
    "Ising in time": (family(ising_in_time, square(4), 3.044), 5),
    "XXZ chain in time": (family(exchange_in_time, chain(16), 1.2), 4),
    "Transport, chain": (family(transport, chain(12), 8), 2),
}
HELD_OUT: dict[str, tuple[Family, int]] = {
    "Ising, triangular torus": (
        family(ising_quench, [pm.lattices.triangular(4, 5, True)], 4.77),
        4,
    ),
    "Ising, honeycomb torus": (family(ising_quench, [pm.lattices.honeycomb(3, 3, True)], 2.13), 3),
    "Ising, cubic": (family(ising_quench, [cubic(2, 3, 3)], 4.6), 3),
    "Ising, cubic, 24 qubits": (family(ising_quench, [cubic(2, 3, 4)], 4.6), 1),
    "Tilted field, 2D and 3D": (
        family(tilted, [pm.lattices.triangular(4, 5), pm.lattices.cubic(2, 3, 3)]),
        4,
    ),
    "XY, ladder and torus": (family(exchange, [pm.lattices.square(9, 2), square(4)], [0]), 3),
    "Long-range Ising": (long_range, 3),
    "Kicked Ising, square": (family(kicked, pm.lattices.square(4), [-math.pi / 2, 0.5, 1.05]), 4),
    "Time crystal": (time_crystal, 4),
    "Hubbard ladder": (family(hubbard, pm.lattices.square(4, 2), 1), 3),
    "Damped XY": (family(noisy, "amplitude_damping", XX=0.15, YY=0.15), 3),
    "Nitrogen": (family(molecule, ["N2", "stretched N2"]), 2),
    "Ising in time, cubic": (family(ising_in_time, cubic(2, 3, 3), 4.6), 4),
    "XXZ ladder in time": (family(exchange_in_time, pm.lattices.square(8, 2), 0.7), 4),
    "Hubbard in time": (hubbard_in_time, 3),
    "Transport, ladder": (family(transport, pm.lattices.square(6, 2), 6), 2),
}


def questions(name: str) -> Iterator[Question]:
    draw, seeds = (TUNING | HELD_OUT)[name]
    # A constant was chosen with lower seeds of the others in view.
    first = 0 if name in (*TUNING, "Ising, cubic, 24 qubits", "Transport, ladder") else 10
    for seed in range(first, first + seeds):
        yield from draw(random.Random(f"{name} {seed}"))
