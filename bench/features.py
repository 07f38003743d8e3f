"""What noise and derivatives cost, as ratios to a clean expectation value in the same run."""

from __future__ import annotations

import time
from collections.abc import Callable

import numpy as np

import paulium as pm
from engines.with_paulium import term_stages


def fastest(call: Callable[[], object], repeats: int = 3) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def nanoseconds_per_term_and_stage(op: str, circuit: pm.Circuit, threshold: float) -> float:
    sizes: list[int] = []

    def run() -> None:
        sizes.clear()
        pm.propagate(
            op, circuit, threshold=threshold, threads=1, progress=lambda *now: sizes.append(now[2])
        )

    seconds = fastest(run, 2)
    return 1e9 * seconds / term_stages(sizes)


def row(name: str, plain: float, other: float) -> str:
    return f"| {name} | {plain:.3g} | {other:.3g} | {other / plain:.2f} |"


def noise() -> None:
    sites = range(144)
    step = pm.Circuit(144).rzz(0.075, pm.lattices.square(12)).rz(0.05, sites).rx(0.05, sites)
    noisy = step.copy().depolarize(0.002, sites).amplitude_damping(0.002, sites)
    clean, damped = (nanoseconds_per_term_and_stage("Z77 Z78", c * 21, 1e-6) for c in (step, noisy))
    print(row("Noisy Ising, ns for each term and stage", clean, damped))


def gradients(name: str, op: str, circuit: pm.Circuit, threshold: float) -> None:
    value = fastest(lambda: pm.expectation(op, circuit, threshold=threshold, threads=1))
    slopes = fastest(lambda: pm.gradient(op, circuit, threshold=threshold, threads=1))
    print(row(f"{len(circuit):,} derivatives, {name}, seconds", value, slopes))


def ansatz(qubits: int, layers: int) -> pm.Circuit:
    rng, circuit = np.random.default_rng(0), pm.Circuit(qubits)
    for _ in range(layers):
        for q in range(qubits):
            circuit.rx(rng.normal(scale=0.5), q)
        for edge in pm.lattices.chain(qubits, periodic=True):
            circuit.rzz(rng.normal(scale=0.5), edge).rz(rng.normal(scale=0.5), edge[0])
    return circuit


def main() -> None:
    print("| Workload | Plain | With the feature | Ratio |\n| --- | --- | --- | --- |")
    noise()
    gradients("ring of 24", "Z11 Z12", ansatz(24, 14)[:1000], 1e-7)
    sites = range(25)
    step = pm.Circuit(25).rzz(0.15, pm.lattices.square(5)).rz(0.1, sites).rx(0.1, sites)
    gradients("5 x 5 Ising", "Z11 Z12", (step * 12)[:1000], 3e-6)


if __name__ == "__main__":
    main()
