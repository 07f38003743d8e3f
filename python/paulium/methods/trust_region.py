"""A search for a minimum that trusts each surrogate as far as direct runs bear it out."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from paulium import _checks

Point = NDArray[np.float64]

# A surrogate is smooth, so it points the right way well beyond its radius.
_FIRST_RADII = 16
_MOST_IDLE_ROUNDS = 6
_TAKE_BOUNDS = {"l-bfgs-b", "tnc", "slsqp", "trust-constr", "powell", "nelder-mead", "cobyqa"}
_TAKE_NO_GRADIENT = {"powell", "nelder-mead", "cobyla", "cobyqa"}
NEED_HESSIANS = {"dogleg", "trust-ncg", "trust-krylov", "trust-exact"}


class Model(Protocol):
    def value(self, point: Point, /) -> float: ...
    def value_and_gradient(self, point: Point, /) -> tuple[float, Point]: ...


@dataclass
class Search:
    """`record` makes a model around a point, `check` runs directly, and `accept` hears of moves."""

    record: Callable[[Point], Model]
    check: Callable[[Point], float]
    accept: Callable[[Point, float], object]
    radius: float
    tolerance: float
    method: str
    points: list[Point] = field(default_factory=list)
    values: list[float] = field(default_factory=list)

    def run(self, start: Point, max_rounds: int) -> tuple[bool, str]:
        """Whether it converged, and why it stopped."""
        model: Model | None = self.record(start)
        self._move(start, self.check(start))
        trusted, idle = _FIRST_RADII * self.radius, 0
        for _ in range(max_rounds):
            centre, value = self.points[-1], self.values[-1]
            model = model or self.record(centre)
            point, promised = self._descend(model, centre, trusted)
            if promised <= self.tolerance:
                return True, "the surrogate at x has no gain left above the tolerance"
            # Truncation makes the two differ even at the centre. Less than that proves nothing.
            noise = abs(model.value(centre) - value)
            step, found = np.abs(point - centre).max(), self.check(point)
            inside, at_edge = step <= 1.001 * self.radius, step >= 0.999 * trusted
            idle = 0 if found < min(self.values) - self.tolerance else idle + 1
            if inside or value - found + noise >= promised / 10:
                self._move(point, found)
                model = None
            if inside and not at_edge:
                return True, "the minimum of the last surrogate lies within its radius"
            if idle == _MOST_IDLE_ROUNDS:
                return False, "direct runs do not bear out the surrogates' gains: lower threshold"
            if value - found + noise < promised / 4:
                trusted = max(step / 4, self.radius)
            elif at_edge and value - found > 0.6 * promised:
                trusted = min(2 * trusted, max(math.pi, trusted))
        return False, f"it still moved at max_rounds={max_rounds}: go on from x, or raise radius"

    def _move(self, point: Point, value: float) -> None:
        self.points.append(point)
        self.values.append(value)
        self.accept(point, value)

    def _descend(self, model: Model, centre: Point, trusted: float) -> tuple[Point, float]:
        """The model's minimum in the trusted box, and what it gains."""
        point, gain = self._optimise(model, centre, centre, trusted)
        if gain > self.tolerance:
            return point, gain
        # Angles of zero are often a saddle or a maximum, where no gradient shows the way down.
        nudge = np.random.default_rng(0).uniform(-self.radius, self.radius, len(centre))
        return self._optimise(model, centre, centre + nudge, trusted)

    def _optimise(
        self, model: Model, centre: Point, start: Point, trusted: float
    ) -> tuple[Point, float]:
        optimize = _checks.extra("scipy.optimize", "scipy")
        low, high = centre - trusted, centre + trusted
        level, method = model.value(centre), self.method.lower()
        # SciPy's tolerances suit values and slopes of about 1.
        unit = float(np.abs(model.value_and_gradient(start)[1]).max()) + self.tolerance

        def value(point: Point) -> float:
            return (model.value(np.clip(point, low, high)) - level) / unit

        def with_gradient(point: Point) -> tuple[float, Point]:
            clipped = np.clip(point, low, high)
            found, slopes = model.value_and_gradient(clipped)
            return (found - level) / unit, np.where(clipped == point, slopes, 0) / unit

        plain = method in _TAKE_NO_GRADIENT
        settings: dict[str, Any] = {"method": method, "jac": None if plain else True}
        if method in _TAKE_BOUNDS:
            settings["bounds"] = optimize.Bounds(low, high)
        with warnings.catch_warnings():
            # What they say of their own steps is settled by the direct run.
            warnings.filterwarnings("ignore", module="scipy")
            found = optimize.minimize(
                value if plain else with_gradient, start, tol=1e-9, **settings
            )
        point = np.clip(found.x, low, high)
        return point, level - model.value(point)
