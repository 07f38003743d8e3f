"""The runs that `minimize` makes of a value, at any threshold and within its time."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from paulium import _core
from paulium.circuits.circuit import Circuit
from paulium.methods.propagation import raw_circuit
from paulium.runtime.ranks import from_all

Point = NDArray[np.float64]

# The uncertainty comes from these multiples of a threshold, which take about twice one run.
_LADDER = (10, 3, 1)
_LADDER_OVER_RUN = 2


class OutOfTime(Exception):  # noqa: N818
    """All ranks raise it together."""


@dataclass
class Deadline:
    """`spare` is the time to leave for what must still be done after it."""

    comm: _core.Comm
    end: float = math.inf
    spare: float = 0
    has_passed: bool = False

    def check(self) -> None:
        """Collective."""
        if self.end < math.inf and any(
            from_all(self.comm, time.monotonic() + self.spare > self.end)
        ):
            self.has_passed = True
            raise OutOfTime

    @contextmanager
    def stopping(self) -> Iterator[None]:
        """On several ranks, the engine passes on what a callback raises as a RuntimeError."""
        try:
            yield
        except RuntimeError:
            if not self.has_passed:
                raise
            raise OutOfTime from None


@dataclass(frozen=True)
class Model:
    """A surrogate, tilted so that its slopes at the centre are those of `gradient`."""

    surrogate: _core.Surrogate
    centre: Point
    tilt: Point
    poll: Callable[[], None]

    def value(self, point: Point) -> float:
        self.poll()
        return self.surrogate.value(point) + float(self.tilt @ (point - self.centre))

    def value_and_gradient(self, point: Point) -> tuple[float, Point]:
        self.poll()
        value, slopes = self.surrogate.value_and_gradient(point)
        return value + float(self.tilt @ (point - self.centre)), slopes + self.tilt

    def hessian(self, point: Point) -> Point:
        return self.surrogate.hessian(point, None)


@dataclass
class Landscape:
    """Its methods are collective, and raise `OutOfTime`. They set the threshold of `options`.

    Attributes:
        tilts: Whether `gradient` takes the options. Its slopes are better than a surrogate's.
        missed_branches: Whether the last surrogate did.
    """

    op: _core.PauliSum
    circuit: Circuit
    state: _core.State
    options: _core.Options
    radius: float
    deadline: Deadline
    tilts: bool
    recordings: int = 0
    missed_branches: bool = False

    @property
    def has_deadline(self) -> bool:
        return self.deadline.end < math.inf

    @contextmanager
    def untimed(self) -> Iterator[None]:
        end, self.deadline.end = self.deadline.end, math.inf
        yield
        self.deadline.end = end

    def model(self, centre: Point, threshold: float) -> Model:
        self.options.threshold = threshold
        gates, tilt = raw_circuit(self.circuit), np.zeros(len(centre))
        made = _core.surrogate(
            self.op, gates, self.state, centre.tolist(), self.radius, self.options
        )
        self.recordings += 1
        self.missed_branches = made.outcome.stats()["suggested_threshold"] > 0
        if self.tilts and made.outcome.error_bound > 0:
            values = dict(zip(made.parameters, centre.tolist(), strict=True))
            slopes = _core.gradient(self.op, gates, self.state, values, self.options).by_parameter
            tilt = np.array([slopes[name] for name in values]) - made.value_and_gradient(centre)[1]
        return Model(made, centre, tilt, self.deadline.check)

    def value(self, point: Point, threshold: float) -> float:
        self.options.threshold, began = threshold, time.monotonic()
        gates = raw_circuit(self.circuit, point)
        value = _core.expectation(self.op, gates, self.state, self.options)[1]
        self.deadline.spare = _LADDER_OVER_RUN * (time.monotonic() - began)
        return value.real

    def ladder(self, point: Point, threshold: float) -> _core.Convergence:
        """It ends at this threshold, and takes what time it needs."""
        self.options.threshold = 0
        thresholds = sorted({each * threshold for each in _LADDER}, reverse=True)
        with self.untimed():
            gates = raw_circuit(self.circuit, point)
            return _core.converge(self.op, gates, thresholds, self.state, self.options)
