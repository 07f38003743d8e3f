"""The accounts of a run, and the warnings that they call for."""

from __future__ import annotations

import warnings
from dataclasses import make_dataclass
from typing import Any

import numpy as np

from paulium import _core

_Fields: Any = make_dataclass(
    "_Fields", [(name, type(x), x) for name, x in _core.default_stats().items()], frozen=True
)


class Stats(_Fields):  # type: ignore[misc]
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
        bytes_awaited: The part of `bytes_sent` that had not arrived when a thread asked for it.
        imbalance: The terms of the fullest rank over the mean, in the last stage.
        suggested_threshold: Not 0 if rotations or rates that matter were too small for the
            threshold to keep their branches. Then it is a threshold to use instead.
        over_budget: Whether other cuts took `error_bound` past `max_error`.
        worst_imbalance: The highest `imbalance` of the stages that had 4,096 terms or more for each
            rank.
        bytes_spilled: Written to the `spill` folders, over all ranks.
        checkpoint_outdated: Whether the call found its checkpoint from an earlier version, whose
            method had a fault, and so started again.
        symmetry_order: The elements of the group that the call used.
        wrapped: Under a symmetry, whether strings reached half way round the torus. Then the result
            may not be that of the infinite lattice.
        device_stages: Those of the `stages` that ran on a GPU.
    """


def figures(
    outcome: _core.Outcome | _core.Outcomes | _core.Profile,
    columns: int | None = None,
    doubt: str = "",
    stacklevel: int = 3,
) -> dict[str, Any]:
    """The fields that all results share. With `columns`, each entry fills a row.

    It warns of what `stats` shows, in one message with the call's own `doubt`.
    """
    stats = Stats(**outcome.stats())
    if stats.suggested_threshold:
        advice = (
            "some rotation angles or rates are too small for the threshold to keep their branches, "
            "so the result misses their effect: set threshold to "
            f"{stats.suggested_threshold:.0e} or less"
        )
        doubt = f"{doubt}; {advice}" if doubt else advice
    if doubt:
        warnings.warn(doubt, stacklevel=stacklevel)
    if stats.memory_limited:
        warnings.warn("the threshold was raised to stay within max_memory", stacklevel=stacklevel)
    if stats.checkpoint_outdated:
        warnings.warn(
            "the checkpoint is from an earlier version, whose method had a fault under truncation, "
            "so the result was computed again",
            stacklevel=stacklevel,
        )
    if stats.over_budget:
        warnings.warn(
            "error_bound is above max_error, because other limits dropped more than was left of it",
            stacklevel=stacklevel,
        )

    def shaped(figure: float | list[Any]) -> Any:
        if isinstance(figure, float):
            return figure
        return np.array(figure) if columns is None else np.outer(figure, np.ones(columns))

    return {
        "error_bound": shaped(outcome.error_bound),
        "discarded_norm": shaped(outcome.discarded_norm),
        "stats": stats,
    }
