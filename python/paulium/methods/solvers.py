"""Krylov methods and continuous time.

They take the options of `propagate` and cut after each product or step. Each returns the error
figures as they stood at each of its entries.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from paulium import _checks, _core
from paulium.operators.pauli_sum import SumLike, as_sum, raw_sums
from paulium.operators.states import StateLike, as_state
from paulium.operators.symmetry import Symmetry, SymmetryLike, Translation
from paulium.results import Lanczos, Moments, Thermal, simplest_array, with_figures
from paulium.runtime.options import SolverOptions, long_call
from paulium.runtime.stats import figures
from paulium.series import Series, SymmetricSeries

if TYPE_CHECKING:
    from typing_extensions import Unpack


_WRAPPED = (
    "strings have reached half way round the torus, so the result may not be that of the infinite "
    "lattice"
)


def _doubt(found: _core.Outcome | _core.Outcomes, other: str = "") -> str:
    return "; ".join(filter(None, [other, _WRAPPED * found.stats()["wrapped"]]))


def lanczos(
    h: SumLike,
    op: SumLike,
    steps: int,
    symmetry: SymmetryLike = None,
    **options: Unpack[SolverOptions],
) -> Lanczos:
    """The Lanczos coefficients `b` of [h, .], from `op / op.norm()`.

    Truncation acts on the normalised vectors, and `uncertainty` says how far it may have moved each
    coefficient. Memory stays at a few operators however many steps are taken. If the Krylov space
    closes, `b` ends there and `closed` is true.

    >>> result = lanczos("Z0", "X0", 5)
    >>> result.b, result.closed
    (array([2.]), True)
    """
    with long_call({**options, "symmetry": symmetry}, h, op) as raw:
        count = _checks.count("steps", steps)
        found = _core.lanczos(as_sum(h)._raw, as_sum(op)._raw, count, raw)
    terms = np.array(found.terms, int)
    doubt = "truncation left no term of a vector, so what follows it means nothing, nor does closed"
    fields = figures(found, doubt=_doubt(found, doubt if 0 in terms else ""))
    fields["uncertainty"] = np.array(found.uncertainty)
    return Lanczos(np.array(found.b), np.array(found.a), terms, found.closed, **fields)


def moments(
    h: SumLike, op: SumLike, n: int, symmetry: SymmetryLike = None, **options: Unpack[SolverOptions]
) -> Moments:
    """mu_2, mu_4, ..., mu_2n: the squared norms of [h, [h, ... op]] for the normalised `op`.

    The array also has `terms` (the size of each commutator), the error figures and `stats`.
    Truncation acts on each commutator as if it were normalised. The last is neither stored nor cut.

    >>> moments("Z0", "X0", 3).tolist()
    [4.0, 16.0, 64.0]
    """
    with long_call({**options, "symmetry": symmetry}, h, op) as raw:
        count = _checks.count("n", n)
        found = _core.moments(as_sum(h)._raw, as_sum(op)._raw, count, raw)
    result = np.array(found.values).view(Moments)
    vars(result).update(figures(found, doubt=_doubt(found)), terms=np.array(found.terms, int))
    return result


def trace_power(
    h: SumLike, k: int, symmetry: SymmetryLike = None, **options: Unpack[SolverOptions]
) -> Any:
    """Tr(h^k) / 2^n, from powers up to half of k. The number also has the error figures.

    >>> trace_power("X0 + Z0", 4)
    4.0
    """
    with long_call({**options, "symmetry": symmetry}, h) as raw:
        outcome, value = _core.trace_power(as_sum(h)._raw, _checks.count("k", k), raw)
    return with_figures(value, figures(outcome))


def evolve(
    op: SumLike,
    h: SumLike,
    times: ArrayLike,
    jumps: Iterable[SumLike] = (),
    state: StateLike | None = None,
    overlaps: Iterable[SumLike] = (),
    tolerance: float = 1e-8,
    symmetry: SymmetryLike = None,
    **options: Unpack[SolverOptions],
) -> Series:
    """Solve dO/dt = i[h, O] + sum(L† O L - {L† L, O} / 2) from `op` at t = 0.

    With `picture="schrodinger"` it solves the Lindblad equation for a density matrix instead.

    Args:
        times: They are visited in order. With jumps they must rise from 0 or more. Times on the way
            to the last cost little, and change no other value.
        jumps: The operators L.
        state: Gives `values[t]`. Without it, `values` is None.
        overlaps: Give `overlaps[t, k]`, which is `overlaps[k].overlap(O(t))`.
        tolerance: Bounds each step's integration error, as a share of the 2-norm of `op` without
            its identity term. The error figures leave that out.
        symmetry: `op`, `h` and the list of jumps must be invariant. The state and the overlaps need
            not be. The result's `operator` is expanded to all its strings when it is first read.

    >>> evolve("Z0", "0.5 X0", [0, 1], state="0").values.round(6)
    array([1.      , 0.540302])
    """
    with long_call({**options, "symmetry": symmetry}, op, h) as raw:
        others = raw_sums("overlaps", overlaps)
        first, stops = as_sum(op)._raw, _checks.reals("times", times)
        found = _core.evolve(
            first,
            as_sum(h)._raw,
            stops,
            raw_sums("jumps", jumps),
            None if state is None else as_state(state),
            others,
            _checks.real("tolerance", tolerance),
            raw,
        )
    fields = figures(found, doubt=_doubt(found))
    series = Series._of(found, stops, first, others, state is not None, fields)
    if found.symmetry is None:
        return series
    group = symmetry if isinstance(symmetry, Translation) else Symmetry(found.symmetry.generators())
    return SymmetricSeries._around(series, group)


def thermal(
    h: SumLike,
    betas: ArrayLike,
    observables: Iterable[SumLike],
    **options: Unpack[SolverOptions],
) -> Thermal:
    """Expectation values `values[beta, op]` in the state exp(-beta h), and `log_z[beta]`.

    It evolves the identity in imaginary time. Past ten qubits, each string takes its value from a
    neighbourhood that grows until the value settles. Truncation acts on the state scaled so that
    its identity term is 1. The error figures are not bounds.

    Raises:
        ValueError: The temperature is so low that truncation keeps a value from settling.

    >>> thermal("Z0", [1.0], ["Z0"]).values.round(6)
    array([[-0.761594]])
    """
    with long_call(options, h) as raw:
        ops = raw_sums("observables", observables)
        found = _core.thermal(as_sum(h)._raw, _checks.reals("betas", betas), ops, raw)
    values = simplest_array(found.values).reshape(len(found.log_z), len(ops))
    return Thermal(values, np.array(found.log_z), **figures(found, columns=len(ops)))
