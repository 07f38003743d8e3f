"""Echoes and out-of-time-order correlators, by sampling."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from paulium import _checks, _core
from paulium.circuits.circuit import Circuit
from paulium.methods.propagation import ladder_of, raw_circuit
from paulium.operators.pauli_sum import SumLike, as_sum
from paulium.results import Echo, Otoc, simplest_array
from paulium.runtime.options import Options, long_call
from paulium.runtime.rules import fixed_limit
from paulium.runtime.stats import figures

if TYPE_CHECKING:
    from typing_extensions import Unpack


def echo(
    op: SumLike,
    circuit: Circuit,
    kick: Circuit,
    thresholds: ArrayLike,
    seeds: int = 4,
    **options: Unpack[Options],
) -> Echo:
    """Tr(A† kick† A kick) / Tr(A†A) for A = `propagate(op, circuit)`, by sampling.

    A threshold t keeps up to about (norm / t)**2 terms. Give three or more, each about two times
    below the one before. If the uncertainty is above 0.03, it warns and `settled` is false.

    Args:
        kick: It is applied exactly.
        seeds: How many runs to make at each threshold. Their seeds start at the option `seed`.
        options: Those of `propagate`.

    >>> result = echo("Z0", Circuit(1).h(0), Circuit(1).rz(0.3, 0), [1e-2, 1e-3])
    >>> round(result.value, 6), result.settled
    (0.955336, True)
    """
    with long_call(options, op) as raw:
        ladder = ladder_of("echo", thresholds, options)
        if not isinstance(kick, Circuit):
            raise _checks.wrong_type("kick", "a paulium.Circuit", kick)
        count = _seeds("echo", seeds, options)
        found = _core.echo(as_sum(op)._raw, raw_circuit(circuit), kick._raw, ladder, count, raw)
    doubt = (
        "the echo has not settled: it needs three or more thresholds that are low enough, two or "
        "more seeds, and no other limit"
    )
    if np.isnan(found.value):
        doubt = "the echo has not settled, because no term survived: add lower thresholds"
    return Echo(
        np.array(ladder),
        simplest_array(found.values),
        np.array(found.standard_error),
        _checks.simplest(found.value),
        found.uncertainty,
        found.settled,
        **figures(found, doubt="" if found.settled else doubt),
    )


def otoc(
    op: SumLike,
    step: Circuit,
    steps: int,
    letter: str = "Z",
    seeds: int = 4,
    **options: Unpack[Options],
) -> Otoc:
    """Tr([V, O(t)]† [V, O(t)]) / Tr(O†O) for V = `letter` on each qubit, and t = 0, ..., `steps`.

    Terms under the option `threshold` are sampled. That has a bias which the standard error does
    not show: lower the threshold, and compare.

    Args:
        seeds: How many runs to make. Their seeds start at the option `seed`.
        options: Those of `propagate`.

    >>> otoc("Z0", Circuit(2).h(0).cx((0, 1)), 2).values.tolist()
    [[0.0, 0.0], [4.0, 0.0], [0.0, 4.0]]
    """
    with long_call(options, op) as raw:
        if not isinstance(letter, str) or letter.upper() not in ("X", "Y", "Z"):
            raise ValueError(f'letter must be "X", "Y" or "Z", not {letter!r}')
        count, letter = _checks.count("steps", steps), letter.upper()
        runs = _seeds("otoc", seeds, options)
        found = _core.otoc(as_sum(op)._raw, raw_circuit(step), count, letter, runs, raw)
    values = np.array(found.values)
    doubt = ""
    if np.isnan(values).any():
        doubt = "no term survived the sampling: lower the threshold"
    elif (limit := fixed_limit(options)) and found.error_bound[-1] > 0:
        doubt = f"standard_error does not show what {limit} dropped: see discarded_norm"
    return Otoc(letter, values, np.array(found.standard_error), **figures(found, doubt=doubt))


def _seeds(call: str, seeds: int, options: Mapping[str, Any]) -> int:
    if not options.get("sample", True):
        raise _checks.refusal(
            "sample", f"cannot be off: {call} always samples; a threshold of 0 makes it exact"
        )
    return _checks.count("seeds", seeds, 1)
