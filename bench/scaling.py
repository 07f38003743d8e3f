"""Ratios between Paulium's own runs: with size, with a symmetry, and with threads."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import paulium as pm
from engines import with_paulium
from features import fastest
from measure import megabytes
from workloads import WORKLOADS, Algebra

EDGES = pm.lattices.square(8, periodic=True)


def one_commutator(path: str) -> None:
    h, before = pm.models.ising(EDGES), megabytes("VmRSS")
    op = pm.load(path)
    seconds = fastest(lambda: pm.commutator(h, op, threads=1))
    print(seconds, megabytes("VmHWM") - before, len(pm.commutator(h, op)))


def commutator_scaling() -> None:
    op = pm.PauliSum("X0")
    while len(op) < 3_000_000:
        op = 1j * pm.commutator(pm.models.ising(EDGES), op)
    figures = []
    with tempfile.TemporaryDirectory() as folder:
        for terms in (300_000, 3_000_000):
            op.truncate(max_terms=terms).save(path := Path(folder) / "op")
            output = subprocess.check_output([sys.executable, __file__, str(path)], text=True)
            figures.append([float(word) for word in output.split()])
            print("{:,} terms: {:.3f} s, {:.0f} MB, {:,.0f} terms out".format(terms, *figures[-1]))
    ratios = (large / small for small, large in zip(*figures, strict=True))
    print(
        "Ten times the terms: {:.1f} times the time, {:.1f} the memory, {:.1f} the result".format(
            *ratios
        )
    )


def thread_gain() -> None:
    """In one process, so that starting the threads is not part of a run of milliseconds."""
    for name in ("product", "commutator", "heisenberg", "nested"):
        work = WORKLOADS[name]()
        assert isinstance(work, Algebra)
        run, times = with_paulium.algebra(work), []
        for threads in "12":
            os.environ["PAULIUM_THREADS"] = threads
            times.append(fastest(run, 7))
        print(f"{name}: two threads are {times[0] / times[1]:.2f} times as fast as one")


def symmetry_gain() -> None:
    h = pm.models.ising(pm.lattices.chain(60, periodic=True), hx=1.05, hz=0.5)
    op = pm.PauliSum({f"X{q}": 1 for q in range(60)})
    plain = fastest(lambda: pm.lanczos(h, op, 24, threads=1), 1)
    symmetric = fastest(lambda: pm.lanczos(h, op, 24, pm.Translation(60), threads=1))
    print(
        f"Lanczos on 60 sites: {plain:.2f} s, by orbit {symmetric:.3f} s: {plain / symmetric:.0f}x"
    )


if __name__ == "__main__":
    if sys.argv[1:]:
        one_commutator(sys.argv[1])
    else:
        commutator_scaling()
        symmetry_gain()
        thread_gain()
