"""Paulium: sums of Pauli strings, pushed through circuits on SIMD lanes, threads and MPI ranks.

>>> import paulium as pm
>>> circuit = pm.Circuit(2).rx(0.3, 0).cx((0, 1))
>>> round(pm.estimate("Z1", circuit, tolerance=1e-6).value, 6)
0.955336
"""

try:
    from paulium import _core
except ImportError as error:
    raise ImportError(
        f"Paulium's compiled module did not load: {error}. A build from source needs the oneTBB "
        "library, and the MPI and Boost.MPI that it was built with (on Debian or Ubuntu: libtbb12, "
        "openmpi-bin and libboost-mpi-dev). In a source tree, install the package first."
    ) from error

from paulium import _pickles, chemistry, lattices, models, plots
from paulium.circuits.circuit import Circuit, Gate
from paulium.circuits.parameters import Parameter
from paulium.estimates import Estimate, EstimateRun
from paulium.methods.echoes import echo, otoc
from paulium.methods.estimation import estimate
from paulium.methods.ground_states import GroundState, ground_state
from paulium.methods.propagation import (
    converge,
    expectation,
    expectations,
    gradient,
    propagate,
    time_profile,
    time_series,
)
from paulium.methods.propagator import Propagator
from paulium.methods.solvers import evolve, lanczos, moments, thermal, trace_power
from paulium.methods.surrogates import Surrogate, load, surrogate
from paulium.methods.symmetry_search import find_symmetry
from paulium.methods.variational import Minimum, PoolGradients, minimize, pool_gradients
from paulium.models import jordan_wigner, trotter
from paulium.operators.algebra import (
    anticommutator,
    commutator,
    group_commuting,
    lie_closure,
    multiply,
)

# It is not in __all__, where it would hide the built-in function.
from paulium.operators.algebra import sum as sum
from paulium.operators.pauli_string import PauliString
from paulium.operators.pauli_sum import Amplitudes, PauliSum
from paulium.operators.states import MatrixProductState, StabilizerState, StateVector
from paulium.operators.symmetry import Symmetry, Translation
from paulium.operators.tapering import Tapered, taper
from paulium.results import (
    Checkpointed,
    Convergence,
    Echo,
    Expectation,
    Expectations,
    Gradient,
    Lanczos,
    Moments,
    Otoc,
    Result,
    Stats,
    Thermal,
    UncertaintyParts,
)
from paulium.runtime.ranks import Comm, world
from paulium.runtime.signals import save_on_signals
from paulium.series import Profile, Series

__version__ = _core.version()
_pickles.register_moved_modules()

__all__ = [
    "Amplitudes",
    "Checkpointed",
    "Circuit",
    "Comm",
    "Convergence",
    "Echo",
    "Estimate",
    "EstimateRun",
    "Expectation",
    "Expectations",
    "Gate",
    "Gradient",
    "GroundState",
    "Lanczos",
    "MatrixProductState",
    "Minimum",
    "Moments",
    "Otoc",
    "Parameter",
    "PauliString",
    "PauliSum",
    "PoolGradients",
    "Profile",
    "Propagator",
    "Result",
    "Series",
    "StabilizerState",
    "StateVector",
    "Stats",
    "Surrogate",
    "Symmetry",
    "Tapered",
    "Thermal",
    "Translation",
    "UncertaintyParts",
    "anticommutator",
    "chemistry",
    "commutator",
    "converge",
    "echo",
    "estimate",
    "evolve",
    "expectation",
    "expectations",
    "find_symmetry",
    "gradient",
    "ground_state",
    "group_commuting",
    "jordan_wigner",
    "lanczos",
    "lattices",
    "lie_closure",
    "load",
    "minimize",
    "models",
    "moments",
    "multiply",
    "otoc",
    "plots",
    "pool_gradients",
    "propagate",
    "save_on_signals",
    "surrogate",
    "taper",
    "thermal",
    "time_profile",
    "time_series",
    "trace_power",
    "trotter",
    "world",
]
