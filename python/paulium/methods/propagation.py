"""Operators through circuits."""

from __future__ import annotations

import dataclasses
import functools
import os
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import ArrayLike

from paulium import _checks, _core
from paulium.circuits.circuit import Circuit
from paulium.circuits.parameters import ParameterValues, values_by_name
from paulium.operators.pauli_sum import PauliSum, SumLike, as_sum
from paulium.operators.printing import short_label
from paulium.operators.states import StateLike, StateObject, as_state
from paulium.operators.symmetry import SymmetryLike
from paulium.results import (
    Convergence,
    Expectation,
    Expectations,
    Gradient,
    Result,
    UncertaintyParts,
    simplest_array,
)
from paulium.runtime.options import Options, gives_only_values, listed_operands, long_call
from paulium.runtime.rules import TermFunction, fixed_limit
from paulium.runtime.stats import figures
from paulium.series import Profile, Series

if TYPE_CHECKING:
    from typing_extensions import Unpack


def propagate(
    op: SumLike,
    circuit: Circuit,
    *,
    threshold: float = 0.0,
    max_weight: int | None = None,
    max_terms: int | None = None,
    max_memory: float | str | None = None,
    picture: str = "heisenberg",
    reorder: bool = True,
    threads: int | None = None,
    comm: Any = None,
    progress: bool | Callable[[int, int, int], object] | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    checkpoint_every: float = 600.0,
    max_seconds: float | None = None,
    weight: str = "pauli",
    weight_decay: float = 1.0,
    max_error: float | None = None,
    sample: bool = False,
    seed: int = 0,
    rule: TermFunction | None = None,
    spill: str | os.PathLike[str] | None = None,
    rule_name: str | None = None,
    basis: str = "pauli",
    symmetry: SymmetryLike = None,
    device: str = "cpu",
) -> Result:
    """Push an operator through a circuit. The result's `operator` is the evolved one.

    Args:
        op: A `PauliSum`, or anything that makes one.
        circuit: The gates.
        threshold: On the input and after each gate, terms with |c| below this are dropped.
        max_weight: Likewise, strings whose `weight` is above this are dropped.
        max_terms: After each stage, keep the largest terms: at most this many over all ranks.
        max_memory: Bytes by which each process may grow, as a number or as "4GB". The run raises
            its threshold to stay inside, warns, and sets `stats.memory_limited`, unless it can
            `spill`.
        picture: "heisenberg" gives U†OU, last gate first. "schrodinger" gives UρU†.
        reorder: Lets gates that commute change places. Only truncation can tell.
        threads: For each rank. The default is `PAULIUM_THREADS`, or the rank's share of the cores.
        comm: `pm.world()` or an mpi4py communicator. All its ranks make the same call and share
            the work, and the operator comes back spread over them.
        progress: By default a long call shows a bar on a terminal. True or False decides it. A
            function is called between stages with the gates done, their total, and the terms.
            A long stage may repeat its report.
        checkpoint: A folder. The run saves there, and the same call resumes from it, on any number
            of threads and ranks.
        checkpoint_every: Seconds between saves.
        max_seconds: After this long, finish the stage, save, and raise `pm.Checkpointed`.
        weight: What `max_weight` and `weight_decay` count. "pauli": letters other than I. "xy": X
            and Y letters. "majorana": Majorana operators, with qubit q as mode q; gates then keep
            their written order.
        weight_decay: In (0, 1]. A term is dropped when |c| * weight_decay**weight < threshold.
        max_error: Between stages, drop the smallest terms that `error_bound` can take while it
            stays within this.
        sample: A term under the threshold t survives with probability (|c| / t)**2, at size t. That
            keeps the mean of each |c|**2, but not of c: expectation values come out wrong.
        seed: Of the sampling, or of the guide of the centered basis.
        rule: A function `(x, z, c) -> c`, as for `PauliSum.map`, that is called after each stage.
            Every change counts in the error figures.
        spill: A folder, which may differ between ranks. The terms that do not fit in `max_memory`
            go there, and none is dropped for memory. A result keeps its file until the sum goes.
        rule_name: Needed when a `rule` meets a `checkpoint`. A run resumes what a rule of the same
            name has saved, so change the name whenever the rule changes.
        basis: Only the calls that give a value take "centered": see `expectation`.
        symmetry: Likewise, and the solvers take it too.
        device: With "cuda", large stages run on a GPU, and `stats.device_stages` counts them. It
            needs a build with that back end.

    Raises:
        MemoryError: The sum has outgrown the memory. The process can go on.

    >>> propagate("X0", Circuit(1).h(0).s(0)).operator
    PauliSum('Y0')
    """
    given = {name: value for name, value in locals().items() if name in Options.__annotations__}
    with long_call(given, op) as options:
        outcome, evolved = _core.propagate(as_sum(op)._raw, raw_circuit(circuit), options)
    return Result(PauliSum._wrap(evolved), **figures(outcome))


def expectation(
    op: SumLike,
    circuit: Circuit,
    state: StateLike = "0",
    parameters: ParameterValues | None = None,
    **options: Unpack[Options],
) -> Expectation:
    """The value of `op` after `circuit` has acted on `state`.

    It has the same bits as `propagate(...).operator.expectation(state)`, but skips the terms that
    can no longer contribute, which saves time and memory.

    With `basis="centered"` it expands the operator about the one-qubit means of the evolving state,
    which often needs far fewer terms. That takes a product state, and gates on up to three qubits.

    With `symmetry`, strings that the group takes into each other are merged before each layer. The
    circuit and the state must be invariant, and `op` need not be. "auto" finds the group.

    Args:
        state: A string over `01+-rl`, where r is +Y. It has one character for all qubits, or one
            for each, qubit 0 first. Or Bloch vectors, as an array of shape (n, 3) or (3,); or a
            `StabilizerState`, a `StateVector` or a `MatrixProductState`.
        parameters: A number for each `Parameter`: a dict, or an array in the circuit's order.
        options: Those of `propagate`.

    >>> expectation("Z0 Z1", Circuit(2).x(1), state="0").value
    -1.0
    """
    with long_call(options, op) as raw:
        outcome, value = _core.expectation(
            as_sum(op)._raw, raw_circuit(circuit, parameters), as_state(state), raw
        )
    return Expectation(_checks.simplest(value), **figures(outcome))


def expectations(
    ops: Iterable[SumLike],
    circuit: Circuit,
    states: Iterable[StateLike] = ("0",),
    parameters: ParameterValues | None = None,
    **options: Unpack[Options],
) -> Expectations:
    """`values[op, state]` for several operators and states. Each operator is propagated once.

    In the centered basis, it is once for each state.

    >>> expectations(["Z0", "Z0 Z1"], Circuit(2).x(0), ["00", "01"]).values.tolist()
    [[-1.0, -1.0], [-1.0, 1.0]]
    """
    sums = listed_operands("ops", ops, options)
    with long_call(options, *sums) as raw:
        if not isinstance(states, Iterable | StateObject):
            raise _checks.wrong_type("states", "a list", states)
        listed: list[Any] = [states] if isinstance(states, str | StateObject) else list(states)
        outcome, values = _core.expectations(
            [op._raw for op in sums],
            raw_circuit(circuit, parameters),
            list(map(as_state, listed)),
            raw,
        )
    table = simplest_array(values).reshape(len(sums), len(listed))
    return Expectations(table, **figures(outcome, len(listed)))


def time_series(
    op: SumLike,
    step: Circuit,
    steps: int,
    state: StateLike | None = "0",
    overlaps: Iterable[SumLike] = (),
    callback: Callable[[int, PauliSum], object] | None = None,
    **options: Unpack[Options],
) -> Series:
    """One run, recorded after 0, 1, ..., `steps` repeats of the circuit `step`.

    The centered basis takes a run for each time. It gives only `values`, and `operator` is None.
    A `symmetry` leaves no `operator` either, and needs overlaps that are invariant.

    Args:
        state: As for `expectation`, or None if only the overlaps matter.
        overlaps: Operators A, for the correlators Tr(A† O(t)) / 2**n. Small ones cost a lookup.
        callback: Gets t and the operator O(t), on every rank. It cannot change the run. Keeping
            the operator costs a copy of it. After a resume it is not called again for the steps
            already recorded.
        options: Those of `propagate`.

    >>> time_series("Z0", Circuit(1).x(0), 3).values.tolist()
    [1.0, -1.0, 1.0, -1.0]
    """
    others = listed_operands("overlaps", overlaps, options, op)
    with long_call(options, op, *others) as raw:
        if callback is not None and not callable(callback):
            raise _checks.wrong_type("callback", "a function of t and the operator", callback)
        count = _checks.count("steps", steps)
        first, fixed = as_sum(op)._raw, [other._raw for other in others]
        found = _core.time_series(
            first,
            raw_circuit(step),
            count,
            None if state is None else as_state(state),
            fixed,
            None if callback is None else functools.partial(_watch, callback),
            raw,
        )
    series = Series._of(found, range(count + 1), first, fixed, state is not None, figures(found))
    if gives_only_values(options):
        return dataclasses.replace(series, operator=cast(Any, None))
    return series


def time_profile(
    ops: Iterable[SumLike],
    step: Circuit,
    steps: int,
    state: StateLike = "0",
    **options: Unpack[Options],
) -> Profile:
    """`values[t, op]` after t = 0, 1, ..., `steps` repeats of `step`. Each operator takes one run.

    >>> time_profile(["Z0", "Z1"], Circuit(2).x(0), 2).values.tolist()
    [[1.0, 1.0], [-1.0, 1.0], [1.0, 1.0]]
    """
    listed = listed_operands("ops", ops, options)
    with long_call(options, *listed) as raw:
        count, sums = _checks.count("steps", steps), [op._raw for op in listed]
        found = _core.time_profile(sums, raw_circuit(step), count, as_state(state), raw)
    shape, fields = (count + 1, len(sums)), figures(found)
    return Profile(
        np.arange(count + 1),
        simplest_array(found.values).reshape(shape),
        tuple(map(short_label, sums)),
        fields["error_bound"].reshape(shape),
        fields["discarded_norm"].reshape(shape),
        fields["stats"],
    )


def _watch(callback: Callable[[int, PauliSum], object], t: int, raw: _core.PauliSum) -> None:
    now = PauliSum._wrap(raw)
    returned = callback(t, now)
    if isinstance(returned, PauliSum) and returned._raw is not raw:
        raise TypeError(
            "callback returned an operator, but the run would not go on from it: to apply a rule "
            "of your own, pass it as rule, or change the operator between calls of propagate"
        )


def gradient(
    op: SumLike,
    circuit: Circuit,
    state: StateLike = "0",
    parameters: ParameterValues | None = None,
    **options: Unpack[Options],
) -> Gradient:
    """The value of a Hermitian `op`, and its derivative by the angle of every rotation.

    One sweep goes forward and one back, however many angles there are. Under truncation the
    result estimates the derivatives of the true value, also where an angle is 0.

    Args:
        parameters: A number for each `Parameter` of the circuit.
        options: Those of `propagate`.

    >>> circuit = Circuit(1).ry(2 * Parameter("a"), 0)
    >>> result = gradient("X0", circuit, parameters={"a": 0})
    >>> result.gradient.tolist(), result.by_parameter
    ([1.0], {'a': 2.0})
    """
    with long_call(options, op) as raw:
        gates = raw_circuit(circuit)
        values = values_by_name(
            "parameters", {} if parameters is None else parameters, gates.parameters
        )
        found = _core.gradient(as_sum(op)._raw, gates, as_state(state), values, raw)
    slopes = found.by_parameter
    by_parameter = {name: slopes[name] for name in values}
    return Gradient(found.value, np.array(found.gradient), by_parameter, **figures(found))


def converge(
    op: SumLike,
    circuit: Circuit,
    thresholds: ArrayLike,
    state: StateLike = "0",
    parameters: ParameterValues | None = None,
    **options: Unpack[Options],
) -> Convergence:
    """Run `expectation` at each threshold, and estimate how far the last value is from the truth.

    Give three or more thresholds, each two to ten times below the one before. If the values have
    not settled, or over half of the norm was discarded, it warns and `settled` is false.

    >>> result = converge("Z0", Circuit(1).rx(0.3, 0), [1e-2, 1e-3, 1e-4])
    >>> round(result.value, 6), result.uncertainty < 1e-11, result.settled
    (0.955336, True, True)
    """
    with long_call(options, op) as raw:
        ladder = ladder_of("converge", thresholds, options)
        found = _core.converge(
            as_sum(op)._raw, raw_circuit(circuit, parameters), ladder, as_state(state), raw
        )
    relax = f", or relax {limit}," if (limit := fixed_limit(options)) else ""
    doubt = f"the values have not settled: add lower thresholds{relax} before trusting the last"
    return Convergence(
        np.array(ladder),
        simplest_array(found.values),
        _checks.simplest(found.value),
        found.uncertainty,
        found.settled,
        **figures(found, doubt="" if found.settled else doubt),
        parts=UncertaintyParts._of(found.parts),
    )


def ladder_of(call: str, thresholds: ArrayLike, options: Mapping[str, Any]) -> list[float]:
    if "threshold" in options:
        raise TypeError(f"{call} takes thresholds, a list, and no threshold option")
    listed = list(thresholds) if isinstance(thresholds, Iterable) else thresholds
    return [_checks.real("a threshold", t) for t in _checks.array("thresholds", listed, 1)]


def raw_circuit(circuit: Circuit, parameters: ParameterValues | None = None) -> _core.Circuit:
    if not isinstance(circuit, Circuit):
        raise _checks.wrong_type("circuit", "a paulium.Circuit (see its from_ methods)", circuit)
    gates = circuit._raw
    if parameters is None:
        return gates
    return gates.bind(values_by_name("parameters", parameters, gates.parameters))
