"""Seeded families of circuits on 14 to 20 qubits, with values from a plain state vector."""

from __future__ import annotations

import itertools
import math
import random
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from accuracy.state_vectors import final_vector, value_in
from circuits import Gate, String, Sum

Edges = Sequence[tuple[int, int]]

CIRCUITS = 72
FACTORS = (2, 3, 4, 5, 10)


class Problem(NamedTuple):
    """The state has a letter for each qubit."""

    state: str
    gates: list[Gate]
    observables: list[Sum]


class Family(NamedTuple):
    """A ladder ends between `fine` times the observable's 1-norm and `rough` times its norm."""

    draw: Callable[[random.Random], Problem]
    fine: float
    rough: float


class Case(NamedTuple):
    state: str
    gates: list[Gate]
    observable: Sum
    thresholds: list[float]
    truth: float


def ladder(rng: random.Random, family: Family, op: Sum) -> list[float]:
    sizes = [abs(c) for _, c in op]
    fine, rough = family.fine * sum(sizes), family.rough * math.hypot(*sizes)
    lowest = fine * (rough / fine) ** rng.random()
    shapes = itertools.product(FACTORS, (3, 4, 5))
    factor, rungs = rng.choice(
        [(f, n) for f, n in shapes if lowest * f ** (n - 1) < max(sizes) / 8]
    )
    return [lowest * factor**k for k in reversed(range(rungs))]


def cases(name: str) -> Iterator[Case]:
    family = (TUNING | HELD_OUT)[name]
    for seed in range(CIRCUITS):
        rng = random.Random(f"{name} {seed}")
        problem = family.draw(rng)
        vector = final_vector(problem.state, problem.gates)
        for op in problem.observables:
            truth = value_in(vector, op)
            yield Case(problem.state, problem.gates, op, ladder(rng, family, op), truth)


def chain(sites: int, ring: bool = False) -> Edges:
    return [(q, (q + 1) % sites) for first in (0, 1) for q in range(first, sites - 1 + ring, 2)]


def grid(rows: int, columns: int, torus: bool = False) -> Edges:
    across = [
        (r * columns + a, r * columns + b) for a, b in chain(columns, torus) for r in range(rows)
    ]
    down = [
        (a * columns + c, b * columns + c) for a, b in chain(rows, torus) for c in range(columns)
    ]
    return across + down


def field(letter: str, sites: int, c: float) -> Sum:
    return [((letter, (q,)), c) for q in range(sites) if c]


def bonds(edges: Edges, **couplings: float) -> Sum:
    return [((letters, edge), c) for edge in edges for letters, c in couplings.items() if c]


def term(letters: str, *qubits: int) -> Sum:
    return [((letters, qubits), 1.0)]


def staggered(sites: int) -> Sum:
    return [(("Z", (q,)), (-1) ** q / sites) for q in range(sites)]


def trotter(h: Sum, time: float, step: float) -> list[Gate]:
    return [Gate(*string, 2 * step * c) for string, c in h] * max(1, round(time / step))


def spin_observables(rng: random.Random, sites: int, edges: Edges) -> list[Sum]:
    """One that is local, and one that is extensive."""
    site, edge = rng.randrange(sites), rng.choice(edges)
    local = [term("Z", site), term("Z", site), term("X", site), term("ZZ", *edge)]
    extensive = [field("Z", sites, 1 / sites), field("X", sites, 1), bonds(edges, ZZ=1 / sites)]
    return [rng.choice(local), rng.choice(extensive)]


def magnet_observables(rng: random.Random, sites: int) -> list[Sum]:
    q = sites // 2 - rng.randrange(3)
    local = [term("Z", q), term("ZZ", q, q + 1), term("XX", q, q + 1)]
    return [rng.choice(local), rng.choice([staggered(sites), bonds(chain(sites), ZZ=1)])]


def product_state(rng: random.Random, sites: int) -> str:
    return (rng.choice(["0", "0", "+", "r", "01", "0+"]) * sites)[:sites]


def ising_quench(
    rng: random.Random, sites: int, edges: Edges, hx: float, hz: float, time: float, step: float
) -> Problem:
    h = bonds(edges, ZZ=-1) + field("Z", sites, -hz) + field("X", sites, -hx)
    state = product_state(rng, sites) if hz else rng.choice(["0" * sites, ("01" * sites)[:sites]])
    return Problem(state, trotter(h, time, step), spin_observables(rng, sites, edges))


def ising_chain(rng: random.Random) -> Problem:
    hx, hz = rng.choice([0.5, 1, 1, 2]), rng.choice([0, 0.1, 0.5, 0.9])
    return ising_quench(rng, 14, chain(14), hx, hz, rng.uniform(2, 5), rng.choice([0.05, 0.1, 0.2]))


def ising_square(rng: random.Random) -> Problem:
    hx, hz = rng.choice([1, 2, 3.044, 3.044, 5]), rng.choice([0, 0, 0.5])
    rows, columns = rng.choice([(4, 4), (3, 5)])
    time, step = rng.uniform(0.4, 1.2), rng.choice([0.02, 0.04, 0.08])
    return ising_quench(rng, rows * columns, grid(rows, columns), hx, hz, time, step)


def ising_torus(rng: random.Random) -> Problem:
    hx, hz = rng.choice([0.7, 1.5, 3.044, 3.044, 6]), rng.choice([0, 0.2, 1])
    time, step = rng.uniform(0.3, 1), rng.choice([0.025, 0.05])
    return ising_quench(rng, 16, grid(4, 4, torus=True), hx, hz, time, step)


def long_range_ising(rng: random.Random) -> Problem:
    power = rng.uniform(1.5, 3)
    pairs = [(a, b) for a, b in itertools.combinations(range(14), 2) if b - a <= 4]
    h: Sum = [(("ZZ", (a, b)), -((b - a) ** -power)) for a, b in pairs]
    h += field("X", 14, -rng.choice([0.5, 1, 1.5, 2.5])) + field("Z", 14, 0.2)
    gates = trotter(h, rng.uniform(0.6, 2), 0.1)
    return Problem(product_state(rng, 14), gates, spin_observables(rng, 14, chain(14)))


def xxz(rng: random.Random) -> Problem:
    h = bonds(chain(14), XX=1, YY=1, ZZ=rng.choice([0.3, 0.5, 1, 2]))
    state = rng.choice(["01" * 7, "0" * 7 + "1" * 7, "0011" * 3 + "00", "+-" * 7])
    gates = trotter(h, rng.uniform(0.4, 1.3), rng.choice([0.05, 0.1]))
    return Problem(state, gates, magnet_observables(rng, 14))


def disordered_heisenberg(rng: random.Random) -> Problem:
    h, width = bonds(chain(14, ring=True), XX=0.25, YY=0.25, ZZ=0.25), rng.choice([1, 3, 6])
    h += [(("Z", (q,)), rng.uniform(-width, width) / 2) for q in range(14)]
    state = rng.choice(["01" * 7, "".join(rng.choices("01", k=14))])
    gates = trotter(h, rng.uniform(1.5, 6), rng.choice([0.1, 0.25]))
    return Problem(state, gates, magnet_observables(rng, 14))


def kicked_ising(rng: random.Random) -> Problem:
    """Two heavy hexagons would need 21 qubits, so this is one with tails."""
    sites = rng.choice([14, 16, 16, 18])
    edges = [*chain(12, ring=True), *((2 * k, 12 + k) for k in range(sites - 12))]
    coupling = rng.choice([-math.pi / 2, -math.pi / 2, rng.uniform(0.4, 1.3)])
    h = field("X", sites, rng.uniform(0.15, 1.3)) + bonds(edges, ZZ=coupling)
    observables = [term("Z", rng.randrange(12)), field("Z", sites, 1 / sites)]
    return Problem("0" * sites, trotter(h, rng.randint(5, 14) / 2, 0.5), observables)


def time_crystal(rng: random.Random) -> Problem:
    edges = rng.choice([chain(15), grid(3, 5)])
    h = field("X", 15, math.pi * rng.uniform(0.75, 0.97))
    h += [(("ZZ", edge), rng.uniform(0.25, 0.75) * math.pi) for edge in edges]
    h += [(("Z", (q,)), rng.uniform(-math.pi, math.pi)) for q in range(15)]
    state = "".join(rng.choices("01", k=15))
    memory: Sum = [(("Z", (q,)), (1 - 2 * int(bit)) / 15) for q, bit in enumerate(state)]
    gates = trotter(h, rng.randint(5, 16) / 2, 0.5)
    return Problem(state, gates, [term("Z", rng.randrange(15)), memory])


def qaoa(rng: random.Random) -> Problem:
    sites, depth = rng.choice([14, 14, 16, 18]), rng.randint(3, 6)
    edges = rng.sample(list(itertools.combinations(range(sites), 2)), 3 * sites // 2)
    gates, gamma, beta = [], rng.uniform(0.5, 1.1), rng.uniform(0.7, 1.3)
    for layer in range(depth):
        ramp = (layer + 0.5) / depth
        h = bonds(edges, ZZ=gamma * ramp) + field("X", sites, -beta * (1 - ramp))
        gates += [Gate(*string, angle) for string, angle in h]
    return Problem("+" * sites, gates, [term("ZZ", *edges[0]), bonds(edges, ZZ=0.5)])


def hardware_efficient(rng: random.Random) -> Problem:
    sites = rng.choice([14, 14, 16])
    gates, spread = [], rng.choice([0.2, 0.4, 0.8, math.pi])
    for _ in range(rng.randint(7, 14)):
        gates += [Gate(a, (q,), rng.uniform(-spread, spread)) for a in "YZ" for q in range(sites)]
        gates += [Gate("cz", edge) for edge in chain(sites)]
    energy = bonds(chain(sites), ZZ=1) + field("X", sites, 0.7)
    return Problem("0" * sites, gates, [term("Z", sites // 2), energy])


def bricks(rng: random.Random) -> Problem:
    sites, gates = rng.choice([14] * 6 + [16] * 3 + [20]), []
    for layer in range(rng.randint(5, 9)):
        for q in range(layer % 2, sites - 1, 2):
            normal = [complex(rng.gauss(0, 1), rng.gauss(0, 1)) for _ in range(16)]
            basis, upper = np.linalg.qr(np.reshape(normal, (4, 4)))
            matrix = basis * np.exp(1j * np.angle(upper.diagonal()))
            gates.append(Gate("unitary", (q, q + 1), matrix))
    return Problem("0" * sites, gates, spin_observables(rng, sites, chain(sites)))


def clifford_t(rng: random.Random) -> Problem:
    """A circuit with T gates, and then the inverse of its Clifford part."""
    gates, chance = [], rng.uniform(0.2, 0.5)
    undo: list[Gate] = []
    for layer in range(rng.randint(10, 18)):
        turns = [Gate(rng.choice("XYZ"), (q,), math.pi / 2) for q in range(14)]
        pairs = [Gate("cz", (q, q + 1)) for q in range(layer % 2, 13, 2)]
        gates += turns + pairs
        gates += [Gate("Z", (q,), math.pi / 4) for q in range(14) if rng.random() < chance]
        undo = pairs + [turn._replace(value=-turn.value) for turn in turns] + undo
    observables = [term("Z", rng.randrange(14)), field("Z", 14, 1 / 14)]
    return Problem("0" * 14, gates + undo, observables)


def hop(a: int, b: int, ends: str) -> String:
    """With the Jordan-Wigner string between the ends."""
    return ends[0] + "Z" * (b - a - 1) + ends[1], tuple(range(a, b + 1))


def hubbard(rng: random.Random) -> Problem:
    """Site i and spin s are on qubit 2i + s."""
    u, pairs = rng.choice([1, 2, 4, 8]), [(q, q + 1) for q in range(0, 14, 2)]
    hops = [(2 * a + s, 2 * b + s) for a, b in chain(7) for s in (0, 1)]
    h = [(hop(a, b, ends), -0.5) for a, b in hops for ends in ("XX", "YY")]
    repulsion = bonds(pairs, ZZ=0.25) + field("Z", 14, -0.25)
    h += [(string, u * c) for string, c in repulsion]
    state = (rng.choice(["1001", "1100"]) * 4)[:14]
    gates = trotter(h, rng.uniform(0.6, 2), rng.choice([0.05, 0.1]))
    return Problem(state, gates, [rng.choice([term("Z", 6), term("ZZ", 6, 7)]), repulsion])


def double(modes: Sequence[int], ends: str) -> String:
    first, second = hop(modes[0], modes[1], ends[:2]), hop(modes[2], modes[3], ends[2:])
    return first[0] + second[0], first[1] + second[1]


def excitations(rng: random.Random) -> Problem:
    """Unitary coupled cluster on six electrons, with an observable like a molecule's energy."""
    signs = {"XXXY": 1, "XXYX": 1, "XYXX": -1, "YXXX": -1}
    signs |= {"YYYX": -1, "YYXY": -1, "YXYY": 1, "XYYY": 1}
    gates, size = [], rng.choice([0.05, 0.1, 0.2])
    energy: Sum = [(("Z", (q,)), 0.15 * (5.5 - q)) for q in range(14)]
    energy += [(("ZZ", (a, b)), rng.uniform(0.05, 0.15)) for a, b in chain(14)]
    for _ in range(rng.randint(15, 40)):
        modes = sorted(rng.sample(range(6), 2) + rng.sample(range(6, 14), 2))
        angle, c = rng.gauss(0, size), rng.gauss(0, 0.02)
        if rng.random() < 0.25:
            a, b = modes[0], modes[3]
            gates += [Gate(*hop(a, b, "XY"), angle), Gate(*hop(a, b, "YX"), -angle)]
            energy += [(hop(a, b, ends), c) for ends in ("XX", "YY")]
        else:
            gates += [Gate(*double(modes, ends), s * angle / 4) for ends, s in signs.items()]
            energy += [(double(modes, ends), c) for ends in ("XXXX", "XYXY", "YXYX", "YYYY")]
    return Problem("1" * 6 + "0" * 8, gates, [term("Z", rng.randrange(14)), energy])


def fine_ising(rng: random.Random) -> Problem:
    hx, step = rng.choice([0.4, 1.05, 1.05, 2]), rng.choice([0.004, 0.01, 0.02])
    return ising_quench(rng, 14, chain(14), hx, 0.5, rng.uniform(0.7, 2), step)


def fine_xyz(rng: random.Random) -> Problem:
    h = bonds(chain(14), XX=1, YY=rng.uniform(0, 1), ZZ=rng.uniform(-0.5, 0.5))
    h += field("Z", 14, rng.uniform(0, 1))
    gates = trotter(h, rng.uniform(0.3, 0.8), rng.choice([0.004, 0.01, 0.02]))
    return Problem(rng.choice(["01" * 7, "0+" * 7]), gates, magnet_observables(rng, 14))


# The estimate of `converge` may be fitted to these, and never to those below.
TUNING = {
    "Ising chain": Family(ising_chain, 5e-5, 2e-3),
    "Ising square": Family(ising_square, 1.5e-5, 2e-3),
    "XXZ": Family(xxz, 2e-5, 2e-3),
    "Kicked Ising": Family(kicked_ising, 6e-5, 4e-3),
    "QAOA": Family(qaoa, 2e-5, 4e-3),
    "SU(4) bricks": Family(bricks, 1.5e-4, 4e-3),
    "Coupled cluster": Family(excitations, 2e-6, 2e-3),
    "Ising, small steps": Family(fine_ising, 5e-6, 3e-4),
}
HELD_OUT = {
    "Long-range Ising": Family(long_range_ising, 2e-5, 2e-3),
    "Ising torus": Family(ising_torus, 3e-5, 2e-3),
    "Disordered Heisenberg": Family(disordered_heisenberg, 5e-5, 2e-3),
    "Time crystal": Family(time_crystal, 1e-4, 4e-3),
    "Hardware-efficient": Family(hardware_efficient, 3e-5, 4e-3),
    "Clifford+T": Family(clifford_t, 1e-4, 4e-3),
    "Hubbard": Family(hubbard, 3e-5, 2e-3),
    "XYZ, small steps": Family(fine_xyz, 1e-6, 3e-4),
}
