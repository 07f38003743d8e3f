"""Commutators with a Hamiltonian, and the solvers that are built on them."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

import paulium as pm
from timer import Call, Figures, best, in_turns


def tilted_ring(sites: int) -> pm.PauliSum:
    return pm.models.ising(pm.lattices.chain(sites, periodic=True), hx=1.05, hz=0.5)


def total_x(sites: int) -> pm.PauliSum:
    return pm.PauliSum({f"X{q}": 1 for q in range(sites)})


def ising_torus() -> pm.PauliSum:
    return pm.models.ising(pm.lattices.square(8, periodic=True))


def lanczos() -> Call:
    h = tilted_ring(60)
    return lambda: {"bits": [pm.lanczos(h, "X30", 22).b]}


def ring_lanczos(symmetric: bool = False) -> Call:
    h, op = tilted_ring(60), total_x(60)
    return lambda: {"bits": [pm.lanczos(h, op, 24, pm.Translation(60) if symmetric else None).b]}


def moments() -> Call:
    h, op = tilted_ring(60), total_x(60)
    return lambda: {"bits": [pm.moments(h, op, 24, pm.Translation(60))]}


def evolve() -> Call:
    h = tilted_ring(12)
    return lambda: {"bits": [pm.evolve("Z5", h, [0, 1], threshold=1e-6).operator]}


def thermal() -> Call:
    h = pm.models.heisenberg(pm.lattices.chain(8))
    return lambda: {"bits": [pm.thermal(h, [0.5], [h], threshold=1e-6).values]}


def save_nested_commutators(paths: Mapping[int, Path]) -> None:
    """For each number of terms, that many of the largest terms of one nested commutator."""
    h, op = ising_torus(), pm.PauliSum("X0")
    while len(op) < max(paths):
        op = 1j * pm.commutator(h, op)
    for terms, path in paths.items():
        op.truncate(max_terms=terms).save(path)


def saved_commutator(path: str = "") -> Call:
    """The call loads the sum, so that the memory of the input counts. Loading is not timed."""
    h = ising_torus()

    def call() -> Figures:
        op = pm.load(path)
        return best(in_turns([lambda: {"terms": len(pm.commutator(h, op))}], rounds=3)[0])

    return call
