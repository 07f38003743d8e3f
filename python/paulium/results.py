"""What calls return."""

from __future__ import annotations

import math
import warnings
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paulium import _checks, _core
from paulium._checks import simplest_array as simplest_array
from paulium.drawing import curves, heat_maps
from paulium.operators.pauli_sum import Result as Result  # Pickles look for it here.
from paulium.runtime.stats import Stats as Stats
from paulium.series import Series as Series  # And for this.

# The last Lanczos coefficient may move an autocorrelation by this much, and a spectral function by
# this share of its peak, without a warning.
_AUTOCORRELATION_DRIFT = 1e-3
_SPECTRAL_DRIFT = 0.02


class Checkpointed(Exception):  # noqa: N818
    """The run has saved its state and stopped. The same call goes on from there.

    Attributes:
        exit_status: 75, by which a batch script can tell that it should run the job again.
    """

    exit_status = 75


@dataclass(frozen=True)
class Expectation:
    """A value, with the error figures of `Result`. It is a float unless it is not real."""

    value: complex
    error_bound: float
    discarded_norm: float
    stats: Stats


@dataclass(frozen=True)
class Expectations:
    """`values[op, state]`, and error figures of the same shape."""

    values: NDArray[Any]
    error_bound: NDArray[np.float64]
    discarded_norm: NDArray[np.float64]
    stats: Stats


@dataclass(frozen=True)
class Gradient:
    """A value and its derivatives. The error figures are those of the value.

    Attributes:
        gradient: By the angle of each rotation, in the order written.
        by_parameter: By each parameter, in the order in which they were given.
    """

    value: float
    gradient: NDArray[np.float64]
    by_parameter: dict[str, float]
    error_bound: float
    discarded_norm: float
    stats: Stats


@dataclass(frozen=True)
class UncertaintyParts:
    """Where an uncertainty comes from. They add up to it, and for a curve each is an array.

    Attributes:
        drift: How the value moves as the limits are relaxed.
        unseen: What may lie under the cut and has not moved it. Or `error_bound`, where that is
            less, or is all that is known.
        disagreement: The distance to the values of other methods.
        time_step: The error of the integrator.
    """

    drift: Any
    unseen: Any
    disagreement: Any
    time_step: Any

    @staticmethod
    def _of(raw: _core.UncertaintyParts | list[_core.UncertaintyParts]) -> UncertaintyParts:
        names = UncertaintyParts.__annotations__
        if isinstance(raw, list):
            return UncertaintyParts(*(np.array([getattr(x, name) for x in raw]) for name in names))
        return UncertaintyParts(*(getattr(raw, name) for name in names))


@dataclass(frozen=True)
class Convergence:
    """A ladder of thresholds. `values` and the error figures have one entry for each.

    Attributes:
        value: At the lowest threshold.
        uncertainty: An estimate of how far `value` may be from the true one. It is not a bound.
        settled: Whether the values have stopped moving, with at most half of the norm discarded.
        parts: Of the uncertainty. None in a pickle from version 0.1.
    """

    thresholds: NDArray[np.float64]
    values: NDArray[Any]
    value: complex
    uncertainty: float
    settled: bool
    error_bound: NDArray[np.float64]
    discarded_norm: NDArray[np.float64]
    stats: Stats
    parts: UncertaintyParts | None = None

    def __str__(self) -> str:
        return with_uncertainty(self.value, self.uncertainty, self.settled)

    def plot(self, ax: Any = None) -> Any:
        """Draw the values against the threshold, with the uncertainty. Returns the axes."""
        return curves.draw_convergence(
            ax,
            str(self),
            thresholds=self.thresholds,
            values=self.values,
            value=self.value.real,
            uncertainty=self.uncertainty,
            settled=self.settled,
        )


@dataclass(frozen=True)
class Echo:
    """An echo on a ladder of thresholds. The arrays have one entry for each.

    Attributes:
        values: Over all seeds. NaN where no term was left.
        standard_error: From the spread over seeds. It does not show the bias of sampling.
        value: At the lowest threshold.
        uncertainty: An estimate of how far `value` may be from the true one, from that spread and
            from the drift along the ladder. It is not a bound.
        settled: Whether the uncertainty is at most 0.03.
        error_bound: The largest over the seeds, as is `discarded_norm`. Both count every change
            that sampling made, so they are large.
    """

    thresholds: NDArray[np.float64]
    values: NDArray[Any]
    standard_error: NDArray[np.float64]
    value: complex
    uncertainty: float
    settled: bool
    error_bound: NDArray[np.float64]
    discarded_norm: NDArray[np.float64]
    stats: Stats

    def __str__(self) -> str:
        return with_uncertainty(self.value, self.uncertainty, self.settled)

    def plot(self, ax: Any = None) -> Any:
        """Draw the values against the threshold, with both kinds of error. Returns the axes."""
        return curves.draw_convergence(
            ax,
            str(self),
            thresholds=self.thresholds,
            values=self.values,
            value=self.value.real,
            uncertainty=self.uncertainty,
            settled=self.settled,
            spread=self.standard_error,
        )


@dataclass(frozen=True)
class Otoc:
    """An out-of-time-order correlator. The error figures are as for `Echo`, at each time.

    Attributes:
        values: `values[t, q]`, for `letter` on qubit q after t steps.
        standard_error: From the spread over seeds. It does not show the bias of sampling.
    """

    letter: str
    values: NDArray[np.float64]
    standard_error: NDArray[np.float64]
    error_bound: NDArray[np.float64]
    discarded_norm: NDArray[np.float64]
    stats: Stats

    def plot(self, ax: Any = None, cell: int = 1, log: bool = False) -> Any:
        """Draw the light cone, as `pm.plots.heat_map` does. Returns the axes."""
        steps, title = np.arange(len(self.values)), f"‖[{self.letter}, O(t)]‖² / ‖O‖²"
        return heat_maps.draw(ax, steps, self.values, None, title, cell, log)


@dataclass(frozen=True)
class Lanczos:
    """Lanczos coefficients. The error figures have one entry for each.

    Attributes:
        b: b_1, b_2, ...
        a: The diagonal of the Lanczos matrix. It is zero for a Hermitian operator.
        terms: The strings, or orbits, of each new vector.
        closed: Whether the Krylov space closed. Then `b` ends at the last that is not zero.
        uncertainty: An estimate of how far truncation has moved each of `b`. It is not a bound.
            Curves use the coefficients before the first for which it is over 5%.
    """

    b: NDArray[np.float64]
    a: NDArray[np.float64]
    terms: NDArray[Any]
    closed: bool
    error_bound: NDArray[np.float64]
    discarded_norm: NDArray[np.float64]
    stats: Stats
    uncertainty: NDArray[np.float64] = field(default_factory=lambda: np.zeros(0))

    def __setstate__(self, fields: dict[str, Any]) -> None:
        vars(self).update(fields)
        if "uncertainty" not in fields:  # Version 0.1 saved none.
            found = _core.lanczos_uncertainty(list(self.b), list(self.discarded_norm))
            vars(self)["uncertainty"] = np.array(found)

    def _chain(self) -> tuple[list[float], list[float], bool, list[float]]:
        return list(self.b), list(self.a), self.closed, list(self.uncertainty)

    def _warn(self, used: int, purpose: str) -> None:
        known, advice = f"{used} coefficients", "run lanczos with more steps"
        if used < len(self.b):
            known, advice = f"the {used} known coefficients of {len(self.b)}", "keep more terms"
        elif len(self.uncertainty) == used and self.uncertainty.any():
            advice += ", or keep more terms"
        warnings.warn(f"{known} are too few for {purpose}: {advice}", stacklevel=3)

    def autocorrelation(self, times: ArrayLike) -> NDArray[Any]:
        """Tr(O† O(t)) / Tr(O†O) at each time, for O(t) = exp(iht) O exp(-iht).

        The known coefficients serve only up to some time, unless the space closed with them. Past
        it, this warns and names the time.

        >>> lanczos("Z0", "X0", 5).autocorrelation([0, 1]).round(6)
        array([ 1.      , -0.416147])
        """
        points = _checks.reals("times", times)
        values, drift, used = _core.autocorrelation(self._chain(), points)
        if late := np.abs(points)[np.array(drift) > _AUTOCORRELATION_DRIFT].tolist():
            self._warn(used, f"times of {min(late):.3g} or more, where the value is still in doubt")
        return simplest_array(values).reshape(np.shape(times))

    def spectral_function(self, omegas: ArrayLike, broadening: float) -> NDArray[np.float64]:
        """The density of the frequencies in `autocorrelation`. Its integral is 1.

        Args:
            broadening: The half width of the Lorentzian to which each frequency is spread. If it is
                so small that the peaks are those of the few coefficients, this warns.
        """
        points, width = _checks.reals("omegas", omegas), _checks.real("broadening", broadening)
        values, drift, used = _core.spectral_function(self._chain(), points, width)
        if max(drift, default=0) > _SPECTRAL_DRIFT * max(values, default=0):
            doubt = f"the curve is in doubt by {max(drift) / max(values):.0%} of its peak"
            self._warn(used, f"a broadening of {width:.3g}, at which {doubt}")
        return np.reshape(values, np.shape(omegas))


@dataclass(frozen=True)
class Thermal:
    """`values[beta, op]`, and `log_z[beta]`: the logarithm of Tr(exp(-beta h)) / 2**n."""

    values: NDArray[Any]
    log_z: NDArray[np.float64]
    error_bound: NDArray[np.float64]
    discarded_norm: NDArray[np.float64]
    stats: Stats


class Moments(np.ndarray[Any, np.dtype[np.float64]]):
    """An array of moments, with the `terms` and the error figures that go with each."""

    terms: NDArray[Any]
    error_bound: NDArray[np.float64]
    discarded_norm: NDArray[np.float64]
    stats: Stats

    @property
    def values(self) -> NDArray[np.float64]:
        """The plain array."""
        return np.asarray(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle_moments, (self.values, vars(self))

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        # The figures do not describe the results of arithmetic.
        return np.asarray(array)[()]


def _unpickle_moments(values: NDArray[np.float64], fields: dict[str, Any]) -> Moments:
    moments = values.view(Moments)
    vars(moments).update(fields)
    return moments


class _Float(float):
    pass


class _Complex(complex):
    pass


def with_figures(value: complex, fields: dict[str, Any]) -> Any:
    """A number that also has these attributes."""
    number = _Complex(value) if value.imag else _Float(value.real)
    vars(number).update(fields, value=value if value.imag else value.real)
    return number


def with_uncertainty(value: complex, uncertainty: float, settled: bool) -> str:
    if 0 < uncertainty < math.inf:
        places = 1 - math.floor(math.log10(uncertainty))
        value = _checks.simplest(complex(round(value.real, places), round(value.imag, places)))
    return f"{value:.8g} ± {uncertainty:.2g}{'' if settled else ' (not settled)'}"
