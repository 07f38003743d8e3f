"""The least expectation value over a circuit's parameters, and the gates that would lower it."""

from __future__ import annotations

import math
import time
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from paulium import _checks, _core
from paulium.circuits.circuit import Circuit
from paulium.circuits.parameters import ParameterValues
from paulium.drawing import curves
from paulium.methods.landscape import Deadline, Landscape, Point
from paulium.methods.propagation import raw_circuit
from paulium.methods.surrogates import as_points
from paulium.methods.trust_region import Search
from paulium.operators.pauli_sum import SumLike, as_sum, raw_sums
from paulium.operators.states import StateLike, as_state
from paulium.runtime.options import Options, long_call, ranks_of
from paulium.runtime.progress import ProgressBar
from paulium.runtime.ranks import agree
from paulium.runtime.stats import Stats, figures

if TYPE_CHECKING:
    from typing_extensions import Unpack

_LEAST_RADIUS = 0.01
# Over the operator's norm.
_FIRST_THRESHOLD = 1e-5
_ROUNDING = 1e-13


@dataclass(frozen=True)
class Minimum:
    """Where `minimize` stopped. The error figures and `stats` are those of the last runs there.

    Attributes:
        x: The angles, in the order of `circuit.parameters`.
        value: By a direct run at `x`.
        uncertainty: An estimate of how far `value` may be from the true value at `x`, as from
            `converge`. It does not say how far that is from the minimum.
        history: The value at the start and after each move. It falls by the gains that were
            checked, and ends at `value`.
        points: The angles for those values, one row each.
        recordings: How many surrogates it made.
        converged: Whether `x` is a local minimum, as far as the truncation shows.
        message: Why it stopped.
    """

    x: NDArray[np.float64]
    value: float
    history: NDArray[np.float64]
    points: NDArray[np.float64]
    recordings: int
    converged: bool
    message: str
    error_bound: float
    discarded_norm: float
    stats: Stats
    # Version 0.1 saved none.
    uncertainty: float = math.inf

    def __str__(self) -> str:
        return (
            f"{self.value:.10g} ± {self.uncertainty:.2g} after {self.recordings} recording(s): "
            f"{self.message}"
        )

    def plot(self, ax: Any = None) -> Any:
        """Draw the history. Returns the axes."""
        return curves.draw_history(ax, self.history)


@dataclass(frozen=True)
class PoolGradients:
    """The error figures bound `value`.

    They estimate the error of each derivative, over the largest coefficient of its generator.

    Attributes:
        values: The derivative for each generator of the pool.
        value: The expectation value with nothing appended.
    """

    values: NDArray[np.float64]
    value: float
    error_bound: float
    discarded_norm: float
    stats: Stats


def minimize(
    op: SumLike,
    circuit: Circuit,
    state: StateLike = "0",
    x0: ParameterValues | None = None,
    *,
    method: str = "L-BFGS-B",
    radius: float | None = None,
    tolerance: float | None = None,
    max_rounds: int = 100,
    seconds: float | None = None,
    callback: Callable[[NDArray[np.float64], float], object] | None = None,
    **options: Unpack[Options],
) -> Minimum:
    """Find a local minimum of the value of a Hermitian `op` over the circuit's parameters.

    Each round records a surrogate, minimises it nearby, and checks the gain by a direct run at a
    tenth of the threshold. Where gains do not hold, it lowers the threshold. It warns if it stops
    before it has converged.

    Args:
        x0: The start: a dict, or an array in the circuit's order. The default is zeros.
        method: A method of `scipy.optimize.minimize`, for the surrogates.
        radius: Of each recording. The default is 0.01, or more for a high threshold.
        tolerance: A smaller gain is not worth a round. The default is `threshold`.
        max_rounds: The most times that it minimises a surrogate.
        seconds: After about this long, it returns its best point so far. Until then it lowers the
            threshold whenever the search has ended and truncation still moves the value by more
            than `tolerance`. Without it, the threshold falls at most once.
        callback: Called with the angles and their value, at the start and after each move.
        options: Those of `surrogate`. `threshold` is required unless there are `seconds`, and 0
            drops nothing.

    >>> found = minimize("Z0 + X0", Circuit(1).ry(Parameter("a"), 0), threshold=1e-9)
    >>> round(found.value, 6), found.x.round(4).tolist(), found.converged
    (-1.414214, [-2.3562], True)
    """
    bar = ProgressBar(bool(options.get("progress")))
    deadline = Deadline(ranks_of(options, op))
    watch = None if seconds is None else deadline.check
    with long_call(options, op, bar=bar, watch=watch) as raw:
        if "threshold" not in options and seconds is None:
            raise _checks.refusal(
                "threshold", "is missing: minimize needs threshold=1e-6 or so, or seconds"
            )
        if not isinstance(method, str):
            raise _checks.wrong_type("method", "the name of a SciPy optimiser", method)
        try:
            _checks.extra("scipy.optimize", "scipy").show_options("minimize", method, disp=False)
        except ValueError:
            raise _checks.refusal("method", f"{method!r} is no SciPy optimiser") from None
        if callback is not None and not callable(callback):
            raise _checks.wrong_type("callback", "a function", callback)
        operator, names = as_sum(op), raw_circuit(circuit).parameters()
        if not names:
            raise ValueError("the circuit has no parameters: give some angles as pm.Parameter")
        norm = operator.norm() or 1.0
        threshold = raw.threshold if "threshold" in options else _FIRST_THRESHOLD * norm
        if radius is None:
            radius = min(max(_LEAST_RADIUS, math.sqrt(max(threshold, 0) / norm)), 1.0)
        least_gain = threshold if tolerance is None else _checks.real("tolerance", tolerance)
        if tolerance is not None and not least_gain >= 0:
            raise _checks.refusal("tolerance", f"must be 0 or more, not {least_gain}")
        least_gain = max(least_gain, _ROUNDING * norm)
        first = np.zeros(len(names)) if x0 is None else as_points("x0", x0, names).copy()
        rounds = _checks.count("max_rounds", max_rounds)
        limit = math.inf if seconds is None else _checks.real("seconds", seconds)
        if not limit > 0:
            raise _checks.refusal("seconds", f"must be above 0, not {limit}")
        agree(
            raw.comm, method=method.lower(), tolerance=least_gain, max_rounds=rounds, seconds=limit
        )
        # Until there is a first value, some time is kept for a coarse one.
        deadline.end, deadline.spare = time.monotonic() + limit, limit / 4

        def accept(point: Point, value: float) -> None:
            bar.label = f"move {len(search.points) - 1}, value {value:.8g}"
            if callback is not None:
                callback(point.copy(), value)

        tilts = options.get("rule") is None
        width = _checks.real("radius", radius)
        landscape = Landscape(operator._raw, circuit, as_state(state), raw, width, deadline, tilts)
        search = Search(landscape, accept, norm, threshold, least_gain, method, rounds)
        converged, message = search.run(first)
        ladder = landscape.ladder(search.points[-1], search.checked_at)
    if converged and landscape.missed_branches:
        converged, message = False, "the surrogate missed small branches: lower threshold"
    if not converged:
        warnings.warn(f"minimize has not converged, because {message}", stacklevel=2)
    fields = figures(ladder)
    return Minimum(
        search.points[-1],
        search.values[-1],
        np.array(search.values),
        np.array(search.points),
        landscape.recordings,
        converged,
        message,
        float(fields["error_bound"][-1]),
        float(fields["discarded_norm"][-1]),
        fields["stats"],
        ladder.uncertainty,
    )


def pool_gradients(
    op: SumLike,
    circuit: Circuit,
    pool: Iterable[SumLike],
    state: StateLike = "0",
    parameters: ParameterValues | None = None,
    **options: Unpack[Options],
) -> PoolGradients:
    """For each generator G of `pool`, the derivative at 0 of appending `evolution(angle, G)`.

    ADAPT appends the generator whose derivative is largest in size. In a product of `01+-rl`, a
    large pool costs one propagation of `op` and little for each generator. Otherwise one recording
    gives them all.

    Args:
        parameters: A number for each `Parameter` of the circuit.
        options: Those of `surrogate`. A recording's `max_terms` counts all its commutators.

    >>> pool_gradients("X0", Circuit(1), ["Y0", "Z0"]).values.tolist()
    [1.0, 0.0]
    """
    with long_call(options, op) as raw:
        generators = raw_sums("pool", pool)
        found = _core.pool_gradients(
            as_sum(op)._raw, raw_circuit(circuit, parameters), generators, as_state(state), raw
        )
    return PoolGradients(np.array(found.values), found.value, **figures(found))
