"""The results that follow operators through time."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paulium import _core
from paulium._checks import simplest_array
from paulium.drawing import curves, heat_maps
from paulium.operators.pauli_sum import PauliSum
from paulium.operators.printing import short_label
from paulium.operators.symmetry import Symmetry, Translation
from paulium.runtime.stats import Stats


@dataclass(frozen=True)
class Series:
    """An operator at several times. The error figures have one entry for each.

    Attributes:
        values: The expectation value at each time, or None if there is no state.
        overlaps: `overlaps[t, k]` is the k-th given operator's overlap with this one.
        operator: At the last time. A circuit leaves none in the centered basis, or with a
            symmetry.
        label: A short text for the operator at time 0.
        labels: One for each operator of the overlaps.
    """

    times: NDArray[Any]
    values: Any
    overlaps: NDArray[Any]
    operator: PauliSum
    error_bound: NDArray[np.float64]
    discarded_norm: NDArray[np.float64]
    stats: Stats
    label: str = "O"
    labels: tuple[str, ...] = ()

    @staticmethod
    def _of(
        raw: _core.Series,
        times: Sequence[float],
        first: _core.PauliSum,
        overlaps: Sequence[_core.PauliSum],
        has_state: bool,
        rest: dict[str, Any],
    ) -> Series:
        return Series(
            np.array(times),
            simplest_array(raw.values) if has_state else None,
            simplest_array(raw.overlaps).reshape(len(times), len(overlaps)),
            PauliSum._wrap(raw.op),
            **rest,
            label=short_label(first),
            labels=tuple(map(short_label, overlaps)),
        )

    def _names(self) -> Sequence[str]:
        return self.labels or [f"overlap {k}" for k in range(self.overlaps.shape[1])]

    def plot(self, ax: Any = None, labels: Sequence[str] | None = None) -> Any:
        """Draw the values and overlaps against time. `labels` names them. Returns the axes."""
        own = [f"⟨{self.label}⟩"] * (self.values is not None) + list(self._names())
        if not own:
            raise ValueError("the series has nothing to draw: run it with a state or with overlaps")
        return curves.draw_series(
            ax,
            curves.curve_names(labels, len(own)) or own,
            times=self.times,
            values=self.values,
            overlaps=self.overlaps,
        )

    def heat_map(self, ax: Any = None, cell: int = 1, log: bool = False) -> Any:
        """Draw the overlaps in space and time, as `pm.plots.heat_map` does. Returns the axes."""
        title = f"overlap with {self.label}"
        return heat_maps.draw(ax, self.times, self.overlaps, self._names(), title, cell, log)


class SymmetricSeries(Series):
    """It keeps one string of each orbit until `operator` is read, which is collective."""

    # The chosen strings and their group. Pickles of version 1 have its shape and cell instead.
    _orbits: tuple[Any, ...]

    @classmethod
    def _around(cls, series: Series, group: Symmetry) -> Series:
        wrapped = object.__new__(cls)
        vars(wrapped).update(vars(series), _orbits=(series.operator, group))
        del vars(wrapped)["operator"]
        return wrapped

    @functools.cached_property
    def operator(self) -> PauliSum:
        """At the last time."""
        chosen, *named = self._orbits
        group = named[0] if len(named) == 1 else Translation(*named)
        return PauliSum._wrap(_core.expand_orbits(chosen._raw, group._raw))

    def __repr__(self) -> str:
        shown = (f"{name}={value!r}" for name, value in vars(self).items() if name[0] != "_")
        return f"Series({', '.join(shown)})"


@dataclass(frozen=True)
class Profile:
    """`values[t, op]` after t steps, and error figures of the same shape.

    Attributes:
        labels: A short text for each operator.
    """

    times: NDArray[Any]
    values: NDArray[Any]
    labels: tuple[str, ...]
    error_bound: NDArray[np.float64]
    discarded_norm: NDArray[np.float64]
    stats: Stats

    def plot(self, ax: Any = None, cell: int = 1, log: bool = False) -> Any:
        """Draw the values in space and time, as `pm.plots.heat_map` does. Returns the axes."""
        return heat_maps.draw(ax, self.times, self.values, self.labels, "value", cell, log)
