"""What overlaps, a device's noise and a matrix product state add to a run."""

from __future__ import annotations

import argparse
import os
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

import paulium as pm

_MOST_FOR_OVERLAPS = 1.3


def fastest_of_each(calls: list[Callable[[], Any]], repeats: int) -> list[tuple[float, Any]]:
    """Seconds and stats. The calls take turns, so that a slow spell meets them all."""
    best = [(np.inf, None)] * len(calls)
    for _ in range(repeats):
        for k, call in enumerate(calls):
            start = time.perf_counter()
            stats = getattr(call(), "stats", None)
            best[k] = min(best[k][0], time.perf_counter() - start), stats
    return best


def row(name: str, plain: float, other: float) -> None:
    print(f"| {name} | {plain:.3g} | {other:.3g} | {other / plain:.2f} |", flush=True)


def overlaps(threshold: float, repeats: int) -> bool:
    step = pm.trotter(pm.models.heisenberg(pm.lattices.chain(61), jz=0.5), 0.1, 1)
    sites = [f"Z{q}" for q in range(61)]

    def series(others: list[str]) -> Callable[[], pm.Series]:
        return lambda: pm.time_series("Z30", step, 20, None, others, threshold=threshold)

    (alone, found), (both, _) = fastest_of_each([series([]), series(sites)], repeats)
    row(f"61 overlaps on an XXZ chain, {found.peak_terms:,} terms, seconds", alone, both)
    return both <= _MOST_FOR_OVERLAPS * alone


def lindblad(
    name: str, edges: list[tuple[int, int]], op: str, step: pm.Circuit, repeats: int
) -> bool:
    """After each step comes every generator on one qubit or on one edge, with tiny rates."""
    labels = [f"{p}{q}" for q in range(step.num_qubits) for p in "XYZ"]
    labels += [f"{p}{a} {q}{b}" for a, b in edges for p in "XYZ" for q in "XYZ"]
    rates = np.random.default_rng(0).uniform(0, 1e-5, len(labels))

    def run(one: pm.Circuit) -> Callable[[], pm.Result]:
        return lambda: pm.propagate(op, one * 6, threshold=1e-4)

    calls = [run(step), run(step.copy().pauli_lindblad(labels, rates))]
    (plain, clean), (other, noisy) = fastest_of_each(calls, repeats)
    row(
        f"{len(labels):,} generators after each step, {name}, passes",
        clean.stages,
        noisy.stages,
    )
    row(f"The same, {noisy.peak_terms:,} terms, seconds", plain, other)
    return bool(noisy.stages <= clean.stages)


def matrix_product(bond: int) -> None:
    rng, bonds = np.random.default_rng(0), [1, *[bond] * 39, 1]
    tensors = [rng.normal(size=(bonds[k], 2, bonds[k + 1])) for k in range(40)]
    state = pm.MatrixProductState(tensors)
    circuit = pm.trotter(pm.models.heisenberg(pm.lattices.chain(40), jz=0.5), 1.0, 10)
    op = pm.propagate("Z20", circuit, threshold=3e-4).operator
    some = [pm.PauliSum(label) for label, _ in list(op)[:: len(op) // 300]]
    calls = [lambda: [one.expectation(state) for one in some], lambda: op.expectation(state)]
    (singly, _), (shared, _) = fastest_of_each(calls, 2)
    name = f"A matrix product state of bond {bond}: strings singly and together, µs for each"
    row(name, 1e6 * singly / len(some), 1e6 * shared / len(op))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5)
    repeats = parser.parse_args().repeats
    os.environ["PAULIUM_THREADS"] = "1"
    print("| Workload | Plain | With the feature | Ratio |\n| --- | --- | --- | --- |")
    hexagons, grid = pm.lattices.heavy_hex(), pm.lattices.square(8)
    met = [overlaps(threshold, repeats) for threshold in (1e-3, 1e-4)]
    kicked = pm.models.kicked_ising(hexagons, 0.7)
    met.append(lindblad("kicked Ising", hexagons, "Z62", kicked, repeats))
    xxz = pm.trotter(pm.models.heisenberg(grid, jz=0.5), 0.05, 1)
    met.append(lindblad("8 x 8 XXZ", grid, "Z27", xxz, repeats))
    matrix_product(32)
    sys.exit(None if all(met) else "a target was missed")


if __name__ == "__main__":
    main()
