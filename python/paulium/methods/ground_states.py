"""Ground states, by rotating a Hamiltonian."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from paulium import _checks, _core
from paulium.circuits.circuit import Circuit
from paulium.drawing import curves
from paulium.operators.pauli_sum import SumLike, as_sum
from paulium.operators.states import StateLike, as_state
from paulium.results import Checkpointed, with_uncertainty
from paulium.runtime.options import Resources, long_call
from paulium.runtime.progress import Labelled, ProgressBar
from paulium.runtime.stats import Stats, figures

if TYPE_CHECKING:
    from typing_extensions import Unpack

_POINT = [("rotations", int), ("terms", int), ("energy", float), ("variance", float)]


@dataclass(frozen=True)
class GroundState:
    """The best flow of `ground_state`.

    Attributes:
        energy: That of the state found. Truncation errs either way, so it is no upper bound.
        variance: Of the Hamiltonian in that state, with an estimate of what truncation has hidden.
        extrapolated: The energy at zero variance.
        uncertainty: How far that may be from the lowest energy. It is an estimate, not a bound.
        circuit: It takes the given state to the one found: pass both to `expectation`.
        threshold: That of this flow.
        history: A record array with the `rotations`, `terms`, `energy` and `variance` at the start
            and after each batch of rotations.
        error_bound: On the distance from `energy` to the true energy of `circuit`.
    """

    energy: float
    variance: float
    extrapolated: float
    uncertainty: float
    circuit: Circuit
    threshold: float
    history: np.recarray[Any, Any] = field(repr=False, compare=False)
    error_bound: float
    discarded_norm: float
    stats: Stats

    @staticmethod
    def _of(raw: _core.GroundState, fields: dict[str, Any]) -> GroundState:
        return GroundState(
            raw.energy,
            raw.variance,
            raw.extrapolated,
            raw.uncertainty,
            Circuit._wrap(raw.circuit),
            raw.threshold,
            np.array(raw.history(), _POINT).view(np.recarray),
            **fields,
        )

    def __str__(self) -> str:
        extrapolated = with_uncertainty(self.extrapolated, self.uncertainty, True)
        return f"{extrapolated}, from {self.energy:.8g} after {len(self.circuit):,} rotations"

    def plot(self, ax: Any = None) -> Any:
        """Draw the energy against the variance, with the extrapolation. Returns the axes."""
        return curves.draw_flow(
            ax,
            str(self),
            self.history.variance,
            self.history.energy,
            self.extrapolated,
            self.uncertainty,
        )


def ground_state(
    hamiltonian: SumLike,
    state: StateLike,
    threshold: float | None = None,
    seconds: float = 60,
    **options: Unpack[Resources],
) -> GroundState:
    """Rotate a Hamiltonian until `state` is its ground state.

    It goes downhill from `state`, and keeps its parities and its numbers of particles.
    Flows run at falling thresholds. When the time is up it returns its best so far.

    Args:
        state: A string over `01+-rl`, as near the ground state as a product can be: a Néel state,
            or a molecule's `hartree_fock`.
        threshold: That of the last flow. Without one, they go as low as the time allows.
        seconds: With a `checkpoint`, this includes the time of earlier calls. One with more time
            goes on from them.
        options: `threads`, `comm`, `max_memory`, `progress`, and those of checkpoints.

    Raises:
        KeyboardInterrupt: Its `ground_state` has the best so far, or None. So have those of
            `Checkpointed` and `MemoryError`.

    >>> round(ground_state("X0 X1 + Y0 Y1 + Z0 Z1", "01").energy, 6)
    -3.0
    """
    bar = ProgressBar(asked_for=bool(progress := options.get("progress")))
    display = progress if isinstance(progress, Labelled) else bar
    latest: list[_core.GroundState] = []

    def watch(best: _core.GroundState) -> None:
        latest[:] = [best]
        display.label = with_uncertainty(best.extrapolated, best.uncertainty, True)

    given = {**options} if threshold is None else {**options, "threshold": threshold}
    try:
        with long_call(given, hamiltonian, call="ground_state", bar=bar) as raw:
            limit = _checks.real("seconds", seconds)
            found = _core.ground_state(as_sum(hamiltonian)._raw, as_state(state), limit, watch, raw)
    except (KeyboardInterrupt, Checkpointed, MemoryError) as stop:
        vars(stop)["ground_state"] = (
            GroundState._of(latest[0], figures(latest[0])) if latest else None
        )
        raise
    return GroundState._of(found, figures(found))
