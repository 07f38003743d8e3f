"""The Quantum Advantage Tracker's Floquet magnetisation and operator echo."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from typing import Any

import circuits
import paulium as pm
from engines.with_paulium import inputs
from table import show
from timer import once


def timed(call: Callable[[], Any]) -> tuple[Any, str]:
    """A result, and what it cost in words."""
    run = once(lambda: {"result": call()})
    return run["result"], f"{run['result'].stats.peak_terms:,} terms, {run['seconds']:.1f} s"


def floquet(lowest: float) -> None:
    op, circuit = inputs(circuits.floquet())
    result, cost = timed(lambda: pm.converge(op, circuit, [4 * lowest, 2 * lowest, lowest]))
    rows = [
        [f"{threshold:g}", f"{value:.4f}", f"{lost:.4f}"]
        for threshold, value, lost in zip(
            result.thresholds, result.values, result.discarded_norm, strict=True
        )
    ]
    show(["Threshold", "Magnetisation", "Discarded norm"], rows)
    print(f"{result}; {cost}\n", flush=True)


def echo(lowest: float) -> None:
    """Beside it, a plain threshold that holds more terms, over the squared norm that is left."""
    half, kick = circuits.echo()
    op, circuit = inputs(half)
    kicks = inputs(kick)[1]
    result, cost = timed(lambda: pm.echo(op, circuit, kicks, [lowest * k for k in (8, 4, 2, 1)]))
    rows = [
        [f"{threshold:g}", f"{value:.4f}", f"{spread:.4f}"]
        for threshold, value, spread in zip(
            result.thresholds, result.values, result.standard_error, strict=True
        )
    ]
    show(["Threshold", "Echo", "Standard error"], rows)
    print(f"{result}; {cost}", flush=True)
    plain, cost = timed(lambda: pm.propagate(op, circuit, threshold=lowest / 60))
    kept = plain.operator.norm() ** 2
    raw = plain.operator.overlap(pm.propagate(plain.operator, kicks).operator).real
    print(
        f"A plain threshold of {lowest / 60:g}: {raw / (kept or 1):.4f}, with {kept:.2g} of the "
        f"squared norm; {cost}"
    )


def main(parser: argparse.ArgumentParser, words: list[str]) -> bool:
    parser.add_argument("part", nargs="?", choices=["floquet", "echo"])
    parser.add_argument("--floquet", type=float, default=5e-6, help="its lowest threshold")
    parser.add_argument("--echo", type=float, default=3e-3, help="its lowest threshold")
    arguments = parser.parse_args(words)
    if arguments.part != "echo":
        floquet(arguments.floquet)
    if arguments.part != "floquet":
        echo(arguments.echo)
    return True
