"""Values to a stated accuracy."""

from __future__ import annotations

import inspect
import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from paulium import _checks, _core
from paulium.circuits.circuit import Circuit
from paulium.circuits.parameters import ParameterValues
from paulium.estimates import Estimate
from paulium.methods.propagation import raw_circuit
from paulium.operators.pauli_sum import SumLike, as_sum
from paulium.operators.printing import short_label
from paulium.operators.states import StateLike, as_state
from paulium.results import Checkpointed, with_uncertainty
from paulium.runtime.option_table import OPTIONS
from paulium.runtime.options import Resources, listed_operands, long_call
from paulium.runtime.progress import Labelled, ProgressBar

if TYPE_CHECKING:
    from typing_extensions import Unpack


def estimate(
    op: SumLike,
    circuit: Circuit | SumLike,
    state: StateLike | None = "0",
    tolerance: float | None = None,
    seconds: float = 60,
    *,
    steps: int | None = None,
    times: ArrayLike | None = None,
    overlaps: Iterable[SumLike] = (),
    parameters: ParameterValues | None = None,
    **options: Unpack[Resources],
) -> Estimate:
    """The value of `op` after a circuit, or its curve in time, with an uncertainty.

    It tries the methods that apply on small runs, and spends its time on the best. When the time is
    up it returns its best so far, and warns if that misses the tolerance.

    Args:
        circuit: The gates, or with `steps` one step. With `times` it is a Hamiltonian, and the
            uncertainty includes the error of the time step.
        state: As for `expectation`. A curve may have None, if only its overlaps matter.
        tolerance: The call ends once every uncertainty is within this. Without one, it uses its
            time, unless it finds the exact value.
        seconds: With a `checkpoint`, this includes the time of earlier calls. One with more time,
            or a lower tolerance, goes on from their runs.
        steps: For a curve after 0, 1, ..., `steps` repeats.
        times: For a curve under the Hamiltonian. They must not have both signs.
        overlaps: Operators A, for a curve's correlators Tr(A† O(t)) / 2**n.
        parameters: A number for each `Parameter` of the circuit.
        options: Those of `propagate` that change no value: `threads`, `comm`, `max_memory`,
            `spill`, `progress`, and those of checkpoints.

    Raises:
        KeyboardInterrupt: Its `estimate` has the best so far, or None before the first run ends.
            So has that of `Checkpointed`.

    >>> found = estimate("Z0", Circuit(1).rx(0.3, 0), tolerance=1e-6)
    >>> round(found.value, 6), found.settled
    (0.955336, True)
    """
    for name in options.keys() - OPTIONS.keys():
        known = [*list(inspect.signature(estimate).parameters)[:-1], *Resources.__annotations__]
        raise TypeError(f"unknown option {name!r}: {_checks.suggestion(name, known)}")
    others = listed_operands("overlaps", overlaps, options, op, circuit)
    bar = ProgressBar(asked_for=bool(progress := options.get("progress")))
    display = progress if isinstance(progress, Labelled) else bar
    latest: list[_core.Estimate] = []

    def watch(best: _core.Estimate) -> None:
        latest[:] = [best]
        shown = with_uncertainty(_checks.simplest(best.value), best.uncertainty, True)
        display.label = shown if state is not None else f"± {best.uncertainty:.2g}"

    def result(raw: _core.Estimate) -> Estimate:
        axis = None if extent is None else np.array(extent if steps is None else range(extent + 1))
        return Estimate._of(raw, goal, axis, short_label(first), tuple(map(short_label, fixed)))

    try:
        with long_call(options, op, circuit, *others, call="estimate", bar=bar) as raw:
            if steps is None and times is None and (others or state is None):
                name, need = ("overlaps", "need") if others else ("state", "of None needs")
                raise _checks.refusal(name, f"{need} a curve: give steps or times")
            first, fixed = as_sum(op)._raw, [other._raw for other in others]
            goal = None if tolerance is None else _checks.real("tolerance", tolerance)
            dynamics, extent = _dynamics(circuit, steps, times, parameters)
            found = _core.estimate(
                first,
                dynamics,
                extent,
                None if state is None else as_state(state),
                fixed,
                goal,
                _checks.real("seconds", seconds),
                watch,
                raw,
            )
    except (KeyboardInterrupt, Checkpointed) as stop:
        vars(stop)["estimate"] = result(latest[0]) if latest else None
        raise
    best = result(found)
    if best._falls_short():
        advice = "seconds, or memory" if best.stats.memory_limited else "seconds"
        warnings.warn(
            f"the values have not settled: the uncertainty is {found.uncertainty:.2g}, above the "
            f"tolerance of {tolerance:.2g}. Give more {advice}",
            stacklevel=2,
        )
    return best


def _dynamics(
    circuit: Any, steps: int | None, times: ArrayLike | None, parameters: ParameterValues | None
) -> tuple[_core.Circuit | _core.PauliSum, Any]:
    """The circuit and its steps, or the Hamiltonian and its times."""
    if times is None:
        if not isinstance(circuit, Circuit):
            wanted = "a paulium.Circuit (see its from_ methods), or with times a Hamiltonian"
            raise _checks.wrong_type("circuit", wanted, circuit)
        count = None if steps is None else _checks.count("steps", steps)
        return raw_circuit(circuit, parameters), count
    if isinstance(circuit, Circuit) or steps is not None:
        raise _checks.refusal("times", "are for a Hamiltonian, and steps for a circuit")
    if parameters is not None:
        raise _checks.refusal("parameters", "are for a circuit, and a Hamiltonian has none")
    if callable(circuit):
        raise TypeError("the Hamiltonian must be constant: give trotter's circuit for a drive")
    return as_sum(circuit)._raw, _checks.reals("times", times)
