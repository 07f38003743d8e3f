"""The benchmarks, in terms that no engine owns."""

from __future__ import annotations

import random
from collections.abc import Callable
from dataclasses import dataclass

import circuits
from circuits import Propagation, Sum, from_dense, molecule


@dataclass(frozen=True)
class Algebra:
    """A product or commutator. With `repeats`, the left factor acts again on each result.

    With `squared`, both factors are the square of `left`, made before the clock starts.
    """

    qubits: int
    operation: str
    left: Sum
    right: Sum
    repeats: int = 1
    squared: bool = False


def random_sums(operation: str) -> Algebra:
    rng = random.Random(0)

    def draw() -> Sum:
        labels = (rng.choices("IXYZ", k=64) for _ in range(2000))
        return [(from_dense("".join(label)), rng.gauss(0, 1)) for label in labels]

    return Algebra(64, operation, draw(), draw())


def heisenberg_fourth_power() -> Algebra:
    chain: Sum = [((2 * letter, (q, q + 1)), 1.0) for q in range(19) for letter in "XYZ"]
    return Algebra(20, "product", chain, chain, squared=True)


def molecule_squared() -> Algebra:
    terms = molecule("CO2")
    return Algebra(30, "product", terms, terms)


def nested_commutators(repeats: int) -> Algebra:
    """The transverse-field Ising model on a periodic 8 x 8 lattice, acting on one Z."""
    bonds = [(q, other) for q in range(64) for other in (q - q % 8 + (q + 1) % 8, (q + 8) % 64)]
    h: Sum = [(("XX", bond), 1.0) for bond in bonds] + [(("Z", (q,)), 1.0) for q in range(64)]
    return Algebra(64, "commutator", h, [(("Z", (0,)), 1.0)], repeats)


DAMPING = {"depolarize": 0.002, "amplitude_damping": 0.002}
WORKLOADS: dict[str, Callable[[], Propagation | Algebra]] = {
    "ising": lambda: circuits.tilted_ising(12),
    "ising18": lambda: circuits.tilted_ising(18),
    "kicked": lambda: circuits.kicked_ising(2.5e-4),
    "kicked_deep": lambda: circuits.kicked_ising(1.25e-4),
    "xxz": circuits.xxz,
    "su4": circuits.brickwork,
    "noisy": lambda: circuits.stepped(circuits.tilted_ising(12), noise=DAMPING),
    "floquet": circuits.floquet,
    "hubbard": lambda: circuits.hubbard(1, 60, 15),
    "chemistry": circuits.chemistry,
    "small": circuits.small,
    "product": lambda: random_sums("product"),
    "commutator": lambda: random_sums("commutator"),
    "heisenberg": heisenberg_fourth_power,
    "co2": molecule_squared,
    "nested": lambda: nested_commutators(12),
}

# What each threshold is multiplied by in a quick run.
QUICK_SCALES = {
    "ising": 10,
    "kicked": 2,
    "xxz": 8,
    "su4": 3,
    "noisy": 15,
    "floquet": 4,
    "chemistry": 200,
    "small": 1,
    "commutator": 1,
    "heisenberg": 1,
}
