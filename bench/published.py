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
    """Beside it, a plain threshold that holds more terms, over the squared norm that is left."""
    half, kick = circuits.echo()
    op, circuit = inputs(half)
    kicks = inputs(kick)[1]
    result = pm.echo(op, circuit, kicks, [lowest * factor for factor in (8, 4, 2, 1)])
    rows = [
        [f"{threshold:g}", f"{value:.4f}", f"{spread:.4f}"]
        for threshold, value, spread in zip(
            result.thresholds, result.values, result.standard_error, strict=True
        )
    ]
    print(table(["Threshold", "Echo", "Standard error"], rows))
    print(f"{result}; {result.stats.peak_terms:,} terms, {result.stats.seconds:.1f} s", flush=True)
    plain = pm.propagate(op, circuit, threshold=lowest / 60)
    kept = plain.operator.norm() ** 2
    raw = plain.operator.overlap(pm.propagate(plain.operator, kicks).operator).real
    print(
        f"A plain threshold of {lowest / 60:g}: {raw / (kept or 1):.4f}, with {kept:.2g} of the "
        f"squared norm; {plain.stats.peak_terms:,} terms, {plain.stats.seconds:.1f} s"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=["floquet", "echo"])
    parser.add_argument("--floquet", type=float, default=5e-6, help="its lowest threshold")
    parser.add_argument("--echo", type=float, default=3e-3, help="its lowest threshold")
    arguments = parser.parse_args()
    if arguments.part != "echo":
        floquet(arguments.floquet)
    if arguments.part != "floquet":
        echo(arguments.echo)
