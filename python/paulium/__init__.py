"""Paulium: sums of Pauli strings, pushed through circuits on SIMD lanes, threads and MPI ranks.

>>> import paulium as pm
>>> circuit = pm.Circuit(2).rx(0.3, 0).cx((0, 1))
>>> round(pm.expectation("Z1", circuit).value, 6)
0.955336
"""

from paulium import _core, lattices, models
from paulium.algebra import anticommutator, commutator, group_commuting, lie_closure, multiply
from paulium.models import jordan_wigner, trotter
from paulium.solvers import Translation, evolve, lanczos, moments, thermal, trace_power
from paulium.states import StabilizerState, StateVector
from paulium.circuit import Circuit
from paulium.pauli_string import PauliString
from paulium.pauli_sum import PauliSum, load
from paulium.propagation import expectation, propagate
from paulium.ranks import Comm, world
from paulium.results import Checkpointed, Expectation, Lanczos, Moments, Result, Series, Stats, Thermal

__version__ = _core.version()

__all__ = [
    "Checkpointed",
    "Circuit",
    "Comm",
    "Expectation",
    "PauliString",
    "PauliSum",
    "Result",
    "Stats",
    "expectation",
    "lattices",
    "load",
    "propagate",
    "Lanczos",
    "Moments",
    "Series",
    "Thermal",
    "StabilizerState",
    "StateVector",
    "Translation",
    "anticommutator",
    "commutator",
    "evolve",
    "group_commuting",
    "jordan_wigner",
    "lanczos",
    "lie_closure",
    "models",
    "moments",
    "multiply",
    "thermal",
    "trace_power",
    "trotter",
    "world",
]
