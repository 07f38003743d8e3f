"""Variational work on a molecule, near its optimal angles."""

from __future__ import annotations

from typing import Any

import numpy as np

import paulium as pm
from molecules import RADIUS, uccsd
from timer import Call, Figures, once

BATCH = 64


def energy(molecule: str = "water", share: float = 1, **options: Any) -> Call:
    """At this share of the optimal angles."""
    problem, angles = uccsd(molecule).problem, share * uccsd(molecule).optimum
    return lambda: {"bits": [pm.expectation(*problem, angles, **options).value]}


def energy_gradient(molecule: str = "water", share: float = 1, **options: Any) -> Call:
    problem, angles = uccsd(molecule).problem, share * uccsd(molecule).optimum
    return lambda: {"by_parameter": pm.gradient(*problem, angles, **options).by_parameter}


def recording(molecule: str = "water", **options: Any) -> Call:
    problem, angles = uccsd(molecule).problem, uccsd(molecule).optimum
    return lambda: {"bits": [pm.surrogate(*problem, angles, RADIUS, **options)]}


def replay(molecule: str = "water", threshold: float = 1e-7, **options: Any) -> Call:
    """One value and gradient. It reports the values at all nearby points, found beforehand."""
    case = uccsd(molecule)
    made = pm.surrogate(*case.problem, case.optimum, RADIUS, threshold=threshold, **options)
    point, values = case.nearby[0], made(case.nearby)
    return lambda: {"bits": made.value_and_gradient(point), "values": values}


def batch(molecule: str = "water", threshold: float = 1e-7, **options: Any) -> Call:
    """Its seconds are those of one value."""
    case = uccsd(molecule)
    made = pm.surrogate(*case.problem, case.optimum, RADIUS, threshold=threshold, **options)

    def call() -> Figures:
        whole = once(lambda: {"bits": [made(np.tile(case.optimum, (BATCH, 1)))]})
        return whole | {"seconds": whole["seconds"] / BATCH}

    return call


def minimize(molecule: str = "water", **options: Any) -> Call:
    problem = uccsd(molecule).problem

    def call() -> Figures:
        found = pm.minimize(*problem, **options)
        return {"angles": found.x, "value": found.value, "recordings": found.recordings}

    return call
