"""The 2D Ising model on a large torus, with its whole symmetry, on two threads."""

from __future__ import annotations

import argparse
import functools
import resource

import paulium as pm
from accuracy.symmetry import TORI
from table import show
from timer import Figures, once


def quench(side: int, depths: list[int], basis: str, threshold: float) -> Figures:
    step = TORI["square"]._replace(edges=pm.lattices.square(side, periodic=True)).step()
    options: Figures = {"threshold": threshold, "basis": basis, "symmetry": "auto", "threads": 2}
    found = [pm.expectation("Z0", step * depth, **options) for depth in depths]
    return {"values": ", ".join(f"{x.value:.4f}" for x in found), "stats": found[-1].stats}


def moments(side: int, order: int) -> Figures:
    h = pm.models.heisenberg(pm.lattices.square(side, periodic=True), jy=0, jz=0, hz=1)
    op = pm.PauliSum({f"Z{qubit}": 1 for qubit in range(side * side)})
    found = pm.moments(h, op, order, "auto", threads=2)
    return {"values": f"{found[-1]:.12g}", "stats": found.stats}


def main(parser: argparse.ArgumentParser, words: list[str]) -> bool:
    parser.add_argument("--side", type=int, default=12)
    parser.add_argument("--steps", type=int, nargs="+", default=[12, 16])
    parser.add_argument("--basis", choices=["pauli", "centered"], default="pauli")
    parser.add_argument("--thresholds", type=float, nargs="+", default=[2e-5])
    parser.add_argument("--moments", type=int, metavar="ORDER", help="instead of the quench")
    given = parser.parse_args(words)
    calls = {
        f"{threshold:g}": functools.partial(quench, given.side, given.steps, given.basis, threshold)
        for threshold in given.thresholds
    }
    if given.moments:
        calls = {"0": functools.partial(moments, given.side, given.moments)}
    rows = []
    for threshold, call in calls.items():
        found = once(call)
        stats, peak = found["stats"], resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        terms = f"{stats.peak_terms:,}"
        rows.append([threshold, found["values"], terms, str(stats.wrapped), found["seconds"], peak])
    show(["Threshold", "Values", "Terms", "Wrapped", "Seconds", "Peak GB so far"], rows)
    return True
