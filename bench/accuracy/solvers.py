"""`evolve` on XX ladders, beside Trotter steps, and `thermal` on a long chain."""

from __future__ import annotations

import argparse
import functools
import itertools
import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

import paulium as pm
from molecules import Vector
from table import show
from timer import best, in_turns

TIMES = np.arange(1.0, 11)
SMALL_RUNGS = (5, 6)
ERRORS = (2e-2, 1e-2, 7e-3, 5e-3, 3e-3, 2e-3)
THRESHOLDS = [0.02 / 1.4**k for k in range(16)]
# A run of one kind gives the profile at each time, from the rungs and a limit.
Method = Callable[[int, float], Vector]


def ladder(rungs: int) -> tuple[pm.PauliSum, pm.PauliSum, list[pm.PauliSum]]:
    """Half the Z of the middle rung, the Hamiltonian, and the Z of each rung."""
    spins = [pm.PauliSum(f"Z{2 * k} + Z{2 * k + 1}") for k in range(rungs)]
    h = pm.models.heisenberg(pm.lattices.square(rungs, 2), 0.25, 0.25, 0)
    return spins[rungs // 2] / 2, h, spins


@functools.cache
def exact_profile(rungs: int) -> Vector:
    """From the eigenvectors of each magnetisation."""
    qubits, matrix = 2 * rungs, ladder(rungs)[1].to_matrix(sparse=True).real.tocsr()
    bits = np.arange(2**qubits)[:, None] >> np.arange(qubits)[::-1] & 1
    spins = (1 - 2 * bits).reshape(-1, rungs, 2).sum(axis=2)
    profile = np.zeros((len(TIMES), rungs))
    for count in range(qubits + 1):
        sector = np.flatnonzero(bits.sum(axis=1) == count)
        energies, vectors = np.linalg.eigh(matrix[sector][:, sector].toarray())
        op = vectors.T @ (spins[sector, rungs // 2, None] * vectors) / 2
        for row, t in zip(profile, TIMES, strict=True):
            turned = op * np.cos(np.subtract.outer(energies, energies) * t)
            row += (vectors @ turned * vectors).sum(axis=1) @ spins[sector] / 2**qubits
    return profile


def by_evolve(rungs: int, limit: float, option: str) -> Vector:
    op, h, spins = ladder(rungs)
    options: dict[str, Any] = {option: limit if option == "threshold" else int(0.1 / limit**1.7)}
    return pm.evolve(op, h, TIMES, overlaps=spins, threads=1, **options).overlaps


def by_trotter(rungs: int, limit: float, steps: int, order: int) -> Vector:
    op, h, spins = ladder(rungs)
    step = pm.trotter(h, 1.0, steps, order)
    return pm.time_series(op, step, len(TIMES), None, spins, threshold=limit, threads=1).overlaps[
        1:
    ]


def seconds_for_errors(methods: list[Method], most_seconds: float) -> list[float]:
    """The quickest run that is within each error. Both are geometric means over the ladders."""
    runs = []
    for method in methods:
        for limit in THRESHOLDS:
            figures = []
            for rungs in SMALL_RUNGS:
                call = functools.partial(method, rungs, limit)
                [samples] = in_turns([lambda call=call: {"profile": call()}], 1, 0.05)
                found = best(samples)
                error = np.sqrt(np.mean((found["profile"] - exact_profile(rungs)) ** 2))
                figures.append((found["seconds"], error))
            runs.append(np.exp(np.log(figures).mean(axis=0)))
            if runs[-1][0] > most_seconds or runs[-1][1] < min(ERRORS):
                break
    return [min((t for t, error in runs if error <= most), default=np.inf) for most in ERRORS]


def diffusion_row(terms: int) -> list[object]:
    op, h, spins = ladder(41)
    times = np.arange(10.0, 21)
    series = pm.evolve(op, h, times, overlaps=spins, max_terms=terms, threads=2)
    total = series.overlaps.sum(axis=1)
    variance = series.overlaps @ (np.arange(41) - 20) ** 2 / total
    return [terms, series.stats.seconds, np.polyfit(times, variance, 1)[0] / 2, total[-1]]


def thermal_row(threshold: float) -> list[object]:
    def chain(sites: int) -> pm.PauliSum:
        return pm.models.heisenberg(pm.lattices.chain(sites), 0.25, 0.25, 0.25)

    def energy(sites: int) -> float:
        levels = np.linalg.eigvalsh(chain(sites).to_matrix().real)
        return float(np.average(levels, weights=np.exp(-levels)))

    # Past a few sites, each adds the same.
    exact, began = 91 * energy(10) - 90 * energy(9), time.perf_counter()
    found = pm.thermal(chain(100), [1], [chain(100)], threshold=threshold, threads=2).values[0, 0]
    return [f"{threshold:g}", time.perf_counter() - began, f"{abs(found - exact) / 99:.0e}"]


def main(parser: argparse.ArgumentParser, words: list[str]) -> bool:
    parser.parse_args(words)
    warnings.simplefilter("ignore")
    shapes = [*itertools.product((1, 2, 3, 4), [2]), (1, 4)]
    trotter = seconds_for_errors(
        [functools.partial(by_trotter, steps=n, order=k) for n, k in shapes], 0.5
    )
    columns = [
        np.divide(seconds_for_errors([functools.partial(by_evolve, option=option)], 2), trotter)
        for option in ("threshold", "max_terms")
    ]
    header = [
        "Error",
        "The best Trotter run, seconds",
        "`evolve` over it: `threshold`",
        "`max_terms`",
    ]
    show(header, zip(ERRORS, trotter, *columns, strict=True))
    header = ["`max_terms`", "Seconds", "Diffusion constant", "Total spin at the end"]
    show(header, map(diffusion_row, (20_000, 50_000, 100_000, 200_000, 400_000)))
    show(["Threshold", "Seconds", "Error for each bond"], map(thermal_row, (1e-2, 1e-4, 0)))
    return True
