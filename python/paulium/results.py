"""What calls return."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from typing import Any

from paulium import _core
from paulium.pauli_sum import PauliSum


class Checkpointed(Exception):  # noqa: N818
    """The run has saved its state and stopped. The same call goes on from there."""

    exit_status = 75


@dataclass(frozen=True)
class Stats:
    """What a run did.

    Attributes:
        peak_terms: The most terms between two stages, over all ranks.
        seconds: Wall time on this rank.
        stages: Passes over the terms.
        exchanges: Times that terms changed rank.
        bytes_sent: Their size, over all ranks.
        simd: The kernels used: "scalar", "avx2", "avx512" or "neon".
        threads: On this rank.
        ranks: That shared the work.
        resumed_from_gate: How many gates a checkpoint had already done.
        memory_limited: Whether `max_memory` dropped a term.
        stalled_seconds: Time spent waiting for exchanged terms, summed over threads and ranks.
        imbalance: The terms of the fullest rank over the mean, in the last stage.
    """

    peak_terms: int
    seconds: float
    stages: int
    exchanges: int
    bytes_sent: int
    simd: str
    threads: int
    ranks: int
    resumed_from_gate: int
    memory_limited: bool
    stalled_seconds: float
    imbalance: float


@dataclass(frozen=True)
class Result:
    """An operator, with what truncation cost.

    Attributes:
        error_bound: The sum of |c| over all that was dropped. In the Heisenberg picture it bounds
            the error of any expectation value.
        discarded_norm: The root of the sum of |c|^2 over all that was dropped: an estimate.
    """

    operator: PauliSum
    error_bound: float
    discarded_norm: float
    stats: Stats


@dataclass(frozen=True)
class Expectation:
    """A value, with the error figures of `Result`. It is a float unless it is not real."""

    value: complex
    error_bound: float
    discarded_norm: float
    stats: Stats


def figures(outcome: _core.Outcome) -> dict[str, Any]:
    """The fields that all results share."""
    stats = Stats(**outcome.stats())
    if stats.memory_limited:
        warnings.warn("the threshold was raised to stay within max_memory", stacklevel=3)
    return {
        "error_bound": outcome.error_bound,
        "discarded_norm": outcome.discarded_norm,
        "stats": stats,
    }
