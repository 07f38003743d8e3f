"""Values in a product state, in either basis."""

from __future__ import annotations

import os
import warnings
from typing import Any

import paulium as pm
from circuits import Propagation, tilted_ising
from engines.with_paulium import inputs
from quenches import QUBITS, QUENCHES
from timer import Call, Figures


def values(problems: list[Propagation], state: str, threshold: float, centered: bool) -> Call:
    built = [inputs(problem) for problem in problems]
    # A release has no such option.
    options: dict[str, Any] = {"basis": "centered"} if centered else {}
    if "OMPI_COMM_WORLD_SIZE" in os.environ:
        options["comm"] = pm.world()

    def call() -> Figures:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*too small for the threshold")
            found = [pm.expectation(*one, state, threshold=threshold, **options) for one in built]
        return {"values": [x.value for x in found], "terms": found[-1].stats.peak_terms}

    return call


def quench(name: str = "critical", threshold: float = 1e-4, centered: bool = True) -> Call:
    """Each depth is a run of its own."""
    one = QUENCHES[name]()
    problems = [Propagation(QUBITS, one.observable, one.gates(depth), 0) for depth in one.depths]
    return values(problems, one.state, threshold, centered)


def ising_value(threshold: float = 1e-9) -> Call:
    return values([tilted_ising(12, 24)], "0", threshold, centered=True)
