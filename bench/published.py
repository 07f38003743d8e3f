"""The Quantum Advantage Tracker's Floquet magnetisation and operator echo."""

from __future__ import annotations

import argparse

import circuits
import paulium as pm
from engines.with_paulium import inputs
from runner import table


def floquet(lowest: float) -> None:
    result = pm.converge(*inputs(circuits.floquet()), [4 * lowest, 2 * lowest, lowest])
    rows = [
        [f"{threshold:g}", f"{value:.4f}", f"{lost:.4f}"]
        for threshold, value, lost in zip(
            result.thresholds, result.values, result.discarded_norm, strict=True
        )
    ]
    print(table(["Threshold", "Magnetisation", "Discarded norm"], rows))
    print(
        f"{result}; {result.stats.peak_terms:,} terms, {result.stats.seconds:.0f} s\n", flush=True
    )


def echo(lowest: float) -> None:
    """The way back undoes the way out, so half is enough: see docs/correlators.md."""
    work = circuits.echo()
    op, circuit = inputs(work)
    kicks = [k for k, gate in enumerate(work.gates) if gate.name == "Z" and gate.value == 0.3]
    kick = sum((circuit[k] for k in kicks), pm.Circuit(work.qubits))
    rows = []
    for threshold in (4 * lowest, 2 * lowest, lowest):
        half = pm.propagate(op, circuit[kicks[-1] + 1 :], threshold=threshold)
        kept = half.operator.norm() ** 2
        raw = half.operator.overlap(
            pm.propagate(half.operator, kick, threshold=threshold).operator
        ).real
        rows.append(
            [
                f"{threshold:g}",
                f"{half.stats.peak_terms:,}",
                f"{kept:.4f}",
                f"{raw / (kept or 1):.4f}",
            ]
        )
    print(table(["Threshold", "Peak terms", "Squared norm kept", "Echo over that"], rows))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--floquet", type=float, default=5e-6, help="its lowest threshold")
    parser.add_argument("--echo", type=float, default=5e-5, help="its lowest threshold")
    arguments = parser.parse_args()
    floquet(arguments.floquet)
    echo(arguments.echo)
