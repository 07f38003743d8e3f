"""A search for a minimum that trusts each surrogate as far as finer runs bear it out.

An optimiser finds where a truncated value is too low as readily as where the true one is low. So a
move must keep its gain in a direct run at a lower threshold than the surrogate's.
"""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paulium import _checks
from paulium.methods.landscape import Landscape, Model, OutOfTime

Point = NDArray[np.float64]

# A surrogate is smooth, so it points the right way well beyond its radius.
_FIRST_RADII = 16
# The threshold falls by this at a time, and that of the checks is lower by as much again.
_FINER = 10
# The checks have errors of their own, of the same sign. A move keeps this share of its gain.
_HELD_SHARE = 0.25
_MOST_REFUSED_MOVES = 2
# Thresholds over the operator's norm.
_COARSEST, _FINEST = 1e-2, 1e-16
_TAKE_BOUNDS = {"l-bfgs-b", "tnc", "slsqp", "trust-constr", "powell", "nelder-mead", "cobyqa"}
_TAKE_NO_GRADIENT = {"powell", "nelder-mead", "cobyla", "cobyqa"}
_NEED_HESSIANS = {"dogleg", "trust-ncg", "trust-krylov", "trust-exact"}


@dataclass
class Search:
    """`accept` hears of the start and of each move.

    Attributes:
        norm: The operator's.
        threshold: That of the surrogates.
        checked_at: The threshold of the last of `values`.
    """

    landscape: Landscape
    accept: Callable[[Point, float], object]
    norm: float
    threshold: float
    tolerance: float
    method: str
    rounds_left: int
    checked_at: float = math.nan
    points: list[Point] = field(default_factory=list)
    values: list[float] = field(default_factory=list)
    _model: Model | None = None
    _verdict: tuple[bool, str] = (False, "its seconds ran out: go on from x")

    def run(self, start: Point) -> tuple[bool, str]:
        """Whether it converged, and why it stopped."""
        try:
            with self.landscape.deadline.stopping():
                self._search(start)
        except OutOfTime:
            if not self.points:
                self._start_coarsely(start)
        return self._verdict

    def _start_coarsely(self, point: Point) -> None:
        """There was no time for the first runs. This finds as fine a value as the rest allows."""
        threshold = max(self.threshold, _COARSEST * self.norm)
        with self.landscape.untimed():
            value, self.checked_at = self.landscape.value(point, threshold), threshold
        with suppress(OutOfTime), self.landscape.deadline.stopping():
            while (threshold := threshold / _FINER) >= max(self.threshold, _FINEST * self.norm):
                value, self.checked_at = self.landscape.value(point, threshold), threshold
        self._move(point, value)

    def _search(self, start: Point) -> None:
        first, is_timed = self.threshold, self.landscape.has_deadline
        self._model = self.landscape.model(start, self.threshold)
        value = self.landscape.value(start, self.threshold / _FINER)
        self.checked_at = self.threshold / _FINER
        self._move(start, value)
        while True:
            converged, _ = verdict = self._settle()
            is_last = (
                not self.rounds_left
                or self.threshold == 0
                # Without a limit on time, nothing says how much finer runs may cost.
                or (not is_timed and (converged or self.threshold < first))
                or (self._model is not None and self._noise(self._model) <= self.tolerance)
            )
            if converged or is_last:
                self._verdict = verdict
            if is_last:
                return
            self._lower_threshold()

    def _move(self, point: Point, value: float) -> None:
        self.points.append(point)
        self.values.append(value)
        self.accept(point, value)

    def _noise(self, model: Model) -> float:
        return abs(model.value(model.centre) - self.values[-1])

    def _lower_threshold(self) -> None:
        """Earlier values move with the last, so that their differences stay the checked gains."""
        value = self.landscape.value(self.points[-1], self.checked_at / _FINER)
        self.values = [value + (each - self.values[-1]) for each in self.values]
        self.threshold, self.checked_at = self.checked_at, self.checked_at / _FINER
        self._model = None

    def _settle(self) -> tuple[bool, str]:
        """Rounds at one threshold."""
        radius = self.landscape.radius
        trusted, refused, noise = _FIRST_RADII * radius, 0, 0.0
        while self.rounds_left:
            self.rounds_left -= 1
            centre, value = self.points[-1], self.values[-1]
            model = self._model = self._model or self.landscape.model(centre, self.threshold)
            point, promised = self._descend(model, trusted)
            if promised <= self.tolerance:
                return True, "the surrogate at x has no gain left above the tolerance"
            step, noise = np.abs(point - centre).max(), max(noise, self._noise(model))
            found = self.landscape.value(point, self.checked_at)
            inside, at_edge = step <= 1.001 * radius, step >= 0.999 * trusted
            if value - found >= _HELD_SHARE * promised:
                self._move(point, found)
                self._model, refused = None, 0
                if at_edge and value - found > 0.6 * promised:
                    trusted = min(2 * trusted, max(math.pi, trusted))
                continue
            refused += 1
            if promised <= noise and (inside or refused > _MOST_REFUSED_MOVES) and not at_edge:
                return True, "what gain is left is under the error of truncation"
            if inside and self.threshold > 0 and (trusted <= radius or not at_edge):
                return False, "finer runs do not bear out the gains: lower threshold"
            trusted = step / 4
        return False, "it still moved after max_rounds: go on from x, or raise radius"

    def _descend(self, model: Model, trusted: float) -> tuple[Point, float]:
        """The model's minimum in the trusted box, and what it gains."""
        point, gain = self._optimise(model, model.centre, trusted, self.method.lower())
        if self.method.lower() != "l-bfgs-b":
            # Some methods leave the valley that they start in, or stop short of its floor.
            point, gain = self._optimise(model, point if gain > 0 else model.centre, trusted)
        if gain > self.tolerance:
            return point, gain
        # Angles of zero are often a saddle or a maximum, where no gradient shows the way down.
        size = min(self.landscape.radius, trusted)
        nudge = np.random.default_rng(0).uniform(-size, size, len(point))
        return self._optimise(model, model.centre + nudge, trusted)

    def _optimise(
        self, model: Model, start: Point, trusted: float, method: str = "l-bfgs-b"
    ) -> tuple[Point, float]:
        optimize = _checks.extra("scipy.optimize", "scipy")
        low, high = model.centre - trusted, model.centre + trusted
        level = model.value(model.centre)
        # SciPy's tolerances suit values and slopes of about 1.
        unit = float(np.abs(model.value_and_gradient(start)[1]).max()) + self.tolerance

        def value(point: Point) -> float:
            return (model.value(np.clip(point, low, high)) - level) / unit

        def with_gradient(point: Point) -> tuple[float, Point]:
            clipped = np.clip(point, low, high)
            if method in _NEED_HESSIANS and (clipped != point).any():
                # They shorten a step that gains nothing, and cannot take a slope of zero.
                return math.inf, np.ones(len(point))
            found, slopes = model.value_and_gradient(clipped)
            return (found - level) / unit, np.where(clipped == point, slopes, 0) / unit

        plain = method in _TAKE_NO_GRADIENT
        settings: dict[str, Any] = {"method": method, "jac": None if plain else True}
        if method in _TAKE_BOUNDS:
            settings["bounds"] = optimize.Bounds(low, high)
        if method in _NEED_HESSIANS:
            settings["hess"] = lambda point: model.hessian(np.clip(point, low, high)) / unit
            # At the box's edge their steps shrink without end.
            settings["options"] = {"maxiter": 40}
        with warnings.catch_warnings():
            # What they say of their own steps is settled by the direct run.
            warnings.simplefilter("ignore")
            found = optimize.minimize(
                value if plain else with_gradient, start, tol=1e-9, **settings
            )
        point = np.clip(found.x, low, high)
        return point, level - model.value(point)
