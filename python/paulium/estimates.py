"""What `estimate` returns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paulium import _checks, _core
from paulium.drawing import curves, heat_maps
from paulium.results import UncertaintyParts, with_uncertainty
from paulium.runtime.stats import Stats


@dataclass(frozen=True)
class EstimateRun:
    """One run of an estimate.

    Attributes:
        options: Those that chose its method and its limits.
        value: For a curve, an array. None without a state.
        terms: The most that it held.
        trotter: For a Hamiltonian, the `time`, `steps` and `order` that it gave to `trotter`. None
            for a run of `evolve`, and for a circuit.
    """

    options: dict[str, Any]
    value: Any
    terms: int
    seconds: float
    trotter: dict[str, Any] | None = None

    @staticmethod
    def _of(raw: _core.EstimateRun, is_curve: bool) -> EstimateRun:
        given = raw.options
        options = {
            "threshold": given.threshold,
            "max_terms": given.max_terms,
            "basis": given.basis == _core.Basis.centered and "centered",
            "symmetry": given.symmetry is not None and "auto",
            "weight": given.weight == _core.Weight.xy and "xy",
            "weight_decay": given.weight_decay != 1 and given.weight_decay,
        }
        values = _checks.simplest_array(raw.values)
        order, step, steps = raw.integration or (0, 0.0, 0)
        return EstimateRun(
            {name: value for name, value in options.items() if value},
            (values if is_curve else values[0].item()) if len(values) else None,
            raw.terms,
            raw.seconds,
            {"time": step * steps, "steps": steps, "order": order} if order else None,
        )

    def _method(self) -> str:
        """Its options in short, but for those that a ladder varies."""
        words = [self.options.get("basis", "pauli"), *["symmetry"] * ("symmetry" in self.options)]
        if "weight_decay" in self.options:
            words.append(f"{self.options.get('weight', 'pauli')} decay")
        return ", ".join(words + ["max_terms"] * ("max_terms" in self.options))


@dataclass(frozen=True)
class Estimate:
    """A value or a curve, with its uncertainty. The error figures are those of the best run.

    Attributes:
        value: For a curve, at its last time. None without a state.
        uncertainty: How far `value` may be from the truth. It is an estimate, not a bound. For a
            curve, `uncertainty[t]` holds for the value and all the overlaps at that time.
        settled: Whether every uncertainty is within the tolerance.
        tolerance: As it was given.
        parts: Of `uncertainty`.
        options: Those with which `expectation`, or `time_series`, repeats the best run.
        trotter: That of the best run: see `EstimateRun`.
        runs: All that were finished, in order.
        times: Of a curve. For a single value, this and the next three are None.
        values: One for each time, if there is a state.
        overlaps: `overlaps[t, k]`, as in a `Series`.
        overlap_uncertainty: Of each of those.
        label: A short text for the operator.
        labels: One for each operator of the overlaps.
    """

    value: Any
    uncertainty: Any
    settled: bool
    tolerance: float | None
    parts: UncertaintyParts
    options: dict[str, Any]
    trotter: dict[str, Any] | None
    runs: list[EstimateRun] = field(repr=False)
    error_bound: Any
    discarded_norm: Any
    stats: Stats
    times: Any = None
    values: Any = None
    overlaps: Any = None
    overlap_uncertainty: Any = None
    label: str = "O"
    labels: tuple[str, ...] = ()

    @staticmethod
    def _of(
        raw: _core.Estimate,
        tolerance: float | None,
        times: NDArray[Any] | None,
        label: str,
        labels: tuple[str, ...],
    ) -> Estimate:
        is_curve, values = times is not None, _checks.simplest_array(raw.values)

        def shaped(figures: list[float]) -> Any:
            return np.array(figures) if is_curve else figures[0]

        best, shape = EstimateRun._of(raw.best, is_curve), (len(raw.parts), len(labels))
        curve = {
            "values": values if len(values) else None,
            "overlaps": _checks.simplest_array(raw.overlaps).reshape(shape),
            "overlap_uncertainty": np.reshape(raw.overlap_uncertainties, shape),
        }
        return Estimate(
            values[-1].item() if len(values) else None,
            shaped(raw.uncertainties),
            raw.settled,
            tolerance,
            UncertaintyParts._of(raw.parts if is_curve else raw.parts[0]),
            best.options,
            best.trotter,
            [EstimateRun._of(run, is_curve) for run in raw.runs],
            shaped(raw.error_bound),
            shaped(raw.discarded_norm),
            Stats(**raw.stats()),
            times,
            label=label,
            labels=labels,
            **curve if is_curve else {},
        )

    def _falls_short(self) -> bool:
        return self.tolerance is not None and not self.settled

    def __str__(self) -> str:
        if self.times is None or (len(self.times) == 1 and not self.labels):
            return with_uncertainty(self.value, np.max(self.uncertainty), not self._falls_short())
        doubt = " (not settled)" * self._falls_short()
        return f"a curve within ± {self.uncertainty.max():.2g}{doubt}"

    def plot(self, ax: Any = None, labels: Sequence[str] | None = None) -> Any:
        """Draw a value's runs against their terms, or curves against time. Returns the axes.

        Both show the uncertainty. `labels` names the curves.
        """
        if self.times is None:
            methods: dict[str, list[tuple[int, complex]]] = {}
            for run in self.runs:
                methods.setdefault(run._method(), []).append((run.terms, run.value))
            return curves.draw_methods(
                ax, str(self), methods, self.value, self.uncertainty, not self._falls_short()
            )
        own = [f"⟨{self.label}⟩"] * (self.values is not None) + list(self.labels)
        return curves.draw_series(
            ax,
            curves.curve_names(labels, len(own)) or own,
            times=self.times,
            values=self.values,
            overlaps=self.overlaps,
            uncertainty=(self.uncertainty, self.overlap_uncertainty),
        )

    def heat_map(self, ax: Any = None, cell: int = 1, log: bool = False) -> Any:
        """Draw the overlaps in space and time, as `pm.plots.heat_map` does. Returns the axes."""
        if not self.labels:
            raise ValueError("the estimate has no overlaps to draw")
        title = f"overlap with {self.label}"
        return heat_maps.draw(ax, self.times, self.overlaps, self.labels, title, cell, log)
