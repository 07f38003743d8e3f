"""UCCSD for water and N2, with exact energies from state vectors in their symmetry sector."""

from __future__ import annotations

import functools
from pathlib import Path
from typing import Any

import numpy as np
import scipy.optimize
from numpy.typing import NDArray

import paulium as pm
from circuits import data_file

Vector = NDArray[np.float64]

# The FCI energies are from PySCF 2.15.
MOLECULES = {"water": ("H2O", -75.0126471190), "N2": ("N2", -107.6529998756)}
# In STO-3G with bonds of 2 Å: six hydrogens in a line, and N2. PySCF wrote the files in data/.
STRETCHED = {"stretched H6": ("H6", -2.847192), "stretched N2": ("N2", -107.4552)}
# The truncation of the surrogates, and the radius of their region about the optimal angles.
OPTIONS: dict[str, Any] = {"threshold": 1e-7, "weight": "xy", "weight_decay": 0.5}
RADIUS = 0.01
GRADIENT_POINTS: list[dict[str, Any]] = [
    {"molecule": molecule, "share": share, "threshold": threshold}
    for molecule, thresholds in {"water": (1e-4, 1e-6, 1e-8), "N2": (1e-4, 1e-6)}.items()
    for share in (1, 0.5)
    for threshold in thresholds
]


class Uccsd:
    def __init__(self, name: str) -> None:
        formula, self.fci = (MOLECULES | STRETCHED)[name]
        self.path = (
            Path(__file__).parent / f"data/{formula}_stretched.fcidump"
            if name in STRETCHED
            else data_file(f"fcidump/{formula}_sto3g.fcidump")
        )
        self.molecule = m = pm.chemistry.read_fcidump(self.path)
        self.pool = pm.chemistry.pool(m)
        self.problem = m.hamiltonian, pm.chemistry.uccsd(m), m.hartree_fock
        small = pm.taper(m.hamiltonian, m.hartree_fock)
        self._start = int(small.state, 2)
        self._matrix = small.operator.to_matrix(sparse=True).real
        self._turns = [(small.apply(g).to_matrix(sparse=True) / 2j).real for g in self.pool]

    def exact(self, angles: Vector) -> tuple[float, Vector]:
        """The energy and its gradient."""

        def turned(turn: Any, angle: float, vector: Vector) -> Any:
            moved = turn @ vector
            return vector + np.sin(angle) * moved + (1 - np.cos(angle)) * (turn @ moved)

        gates = list(zip(self._turns, angles, strict=True))
        state = np.zeros(self._matrix.shape[0])
        state[self._start] = 1
        for turn, angle in gates:
            state = turned(turn, angle, state)
        pushed = self._matrix @ state
        energy, slopes = pushed @ state, []
        for turn, angle in reversed(gates):
            slopes.append(2 * pushed @ (turn @ state))
            state, pushed = turned(turn, -angle, state), turned(turn, -angle, pushed)
        return float(energy), np.array(slopes[::-1])

    @functools.cached_property
    def optimum(self) -> Vector:
        start = np.zeros(len(self.pool))
        found = scipy.optimize.minimize(self.exact, start, jac=True, method="L-BFGS-B", tol=1e-14)
        return np.array(found.x)

    @functools.cached_property
    def nearby(self) -> Vector:
        """Eight random points within `RADIUS` of the optimum."""
        return self.optimum + np.random.default_rng(0).uniform(-RADIUS, RADIUS, (8, len(self.pool)))

    @functools.cached_property
    def _exact_nearby(self) -> Vector:
        return np.array([self.exact(x)[0] for x in self.nearby])

    def error_nearby(self, values: Vector) -> float:
        """The root mean square error of values at the nearby points."""
        return float(np.sqrt(np.mean((values - self._exact_nearby) ** 2)))


@functools.cache
def uccsd(name: str) -> Uccsd:
    return Uccsd(name)
