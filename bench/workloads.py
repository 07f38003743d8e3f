"""The benchmarks, in terms that no engine owns."""

from __future__ import annotations

import json
import os
import random
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

# Letters, and the qubits that they act on.
String = tuple[str, tuple[int, ...]]


@dataclass(frozen=True)
class Propagation:
    """An observable, and rotations exp(-i angle P / 2) in circuit order. The state is all zeros."""

    qubits: int
    observable: String
    rotations: list[tuple[String, float]]
    threshold: float


def tilted_ising(side: int) -> Propagation:
    sites = range(side * side)
    step: list[tuple[String, float]] = []
    for site in sites:
        right = [site + 1] if (site + 1) % side else []
        down = [site + side] if site + side in sites else []
        step += [(("ZZ", (site, other)), 0.075) for other in right + down]
    step += [((letter, (site,)), 0.05) for letter in "ZX" for site in sites]
    centre = side // 2 * side + side // 2 - 1
    return Propagation(len(sites), ("ZZ", (centre, centre + 1)), step * 21, 1e-6)


Sum = list[tuple[String, float]]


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


def from_dense(label: str) -> String:
    return label.replace("I", ""), tuple(q for q, letter in enumerate(label) if letter != "I")


def heisenberg_fourth_power() -> Algebra:
    chain: Sum = [((2 * letter, (q, q + 1)), 1.0) for q in range(19) for letter in "XYZ"]
    return Algebra(20, "product", chain, chain, squared=True)


def molecule_squared() -> Algebra:
    """Reads Symmer's CO2 Hamiltonian from the folder that PAULIUM_DATA names."""
    folder = Path(os.environ.get("PAULIUM_DATA", Path(__file__).parents[2] / "shared" / "data"))
    text = (folder / "hamiltonians/symmer/CO2_STO-3G_SINGLET_JW.json").read_text()
    terms = [(from_dense(label), c[0]) for label, c in json.loads(text)["hamiltonian"].items()]
    return Algebra(30, "product", terms, terms)


def nested_commutators(repeats: int) -> Algebra:
    """The transverse-field Ising model on a periodic 8 x 8 lattice, acting on one Z."""
    bonds = [(q, other) for q in range(64) for other in (q - q % 8 + (q + 1) % 8, (q + 8) % 64)]
    h: Sum = [(("XX", bond), 1.0) for bond in bonds] + [(("Z", (q,)), 1.0) for q in range(64)]
    return Algebra(64, "commutator", h, [(("Z", (0,)), 1.0)], repeats)


WORKLOADS: dict[str, Callable[[], Propagation | Algebra]] = {
    "ising": lambda: tilted_ising(12),
    "product": lambda: random_sums("product"),
    "commutator": lambda: random_sums("commutator"),
    "heisenberg": heisenberg_fourth_power,
    "co2": molecule_squared,
    "nested": lambda: nested_commutators(12),
}
