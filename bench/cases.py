"""The calls that two builds are compared on. As a script, it measures one and prints JSON."""

from __future__ import annotations

import argparse
import dataclasses
import hashlib
import json
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import circuits
import paulium as pm
from engines import label
from engines.with_paulium import hubbard, inputs
from features import ansatz
from measure import megabytes
from workloads import QUICK_SCALES, WORKLOADS, Algebra

# A call returns the sums and arrays whose bits must not change.
Call = Callable[[], Sequence[Any]]

SCALES = QUICK_SCALES | {"ising18": 10, "kicked_deep": 2, "hubbard": 30, "chemistry": 50}
# This circuit leaves few terms to compare, so only its last third runs.
SHORTENED = {"floquet": 3}
# A shorter call is repeated for this long, and its best time counts.
SECONDS_TO_SAMPLE = 0.25


def propagation(work: circuits.Propagation, scale: float = 1, **options: Any) -> Call:
    op, circuit = inputs(work)
    return lambda: [pm.propagate(op, circuit, threshold=work.threshold * scale, **options).operator]


def algebra(work: Algebra) -> Call:
    left, right = (
        pm.PauliSum([(label(string) or "I", c) for string, c in terms], work.qubits)
        for terms in (work.left, work.right)
    )
    if work.squared:
        left = pm.multiply(left, left)
    if work.right is work.left:
        right = left
    operation = pm.multiply if work.operation == "product" else pm.commutator

    def call() -> Sequence[Any]:
        result = right
        for _ in range(work.repeats):
            result = operation(left, result)
        return [result]

    return call


def full_workload(name: str) -> Call:
    """The call that is timed beside the peers."""
    work = WORKLOADS[name]()
    if isinstance(work, circuits.Hubbard):
        run = hubbard(work)
        return lambda: run()[1:]
    return propagation(work) if isinstance(work, circuits.Propagation) else algebra(work)


def workload(name: str) -> Call:
    work = WORKLOADS[name]()
    if isinstance(work, circuits.Propagation):
        first = -len(work.gates) // SHORTENED.get(name, 1)
        work = dataclasses.replace(work, gates=work.gates[first:])
        return propagation(work, SCALES[name])
    if name == "co2":
        terms = work.left[::4]
        work = dataclasses.replace(work, left=terms, right=terms)
    if name == "nested":
        work = dataclasses.replace(work, repeats=work.repeats - 1)
    return algebra(work)


def expectation() -> Call:
    op, circuit = inputs(circuits.tilted_ising(12))
    return lambda: [pm.expectation(op, circuit, threshold=1e-5).value]


def gradient() -> Call:
    circuit = ansatz(24, 14)[:1000]

    def call() -> Sequence[Any]:
        result = pm.gradient("Z11 Z12", circuit, threshold=1e-5)
        return [result.value, result.gradient]

    return call


def tilted_chain(sites: int) -> pm.PauliSum:
    return pm.models.ising(pm.lattices.chain(sites, periodic=True), hx=1.05, hz=0.5)


def lanczos() -> Call:
    h = tilted_chain(60)
    return lambda: [pm.lanczos(h, "X30", 22).b]


def moments() -> Call:
    h, op = tilted_chain(60), pm.PauliSum({f"X{q}": 1 for q in range(60)})
    return lambda: [pm.moments(h, op, 24, pm.Translation(60))]


def evolve() -> Call:
    h = tilted_chain(12)
    return lambda: [pm.evolve("Z5", h, [0, 1], threshold=1e-6).operator]


def thermal() -> Call:
    h = pm.models.heisenberg(pm.lattices.chain(8))
    return lambda: [pm.thermal(h, [0.5], [h], threshold=1e-6).values]


CASES: dict[str, Callable[[], Call]] = {
    **{name: partial(workload, name) for name in WORKLOADS},
    "max_weight": lambda: propagation(circuits.tilted_ising(12), 3, max_weight=6),
    "max_terms": lambda: propagation(circuits.tilted_ising(12), max_terms=25_000),
    "expectation": expectation,
    "gradient": gradient,
    "lanczos": lanczos,
    "moments": moments,
    "evolve": evolve,
    "thermal": thermal,
}
FULL_CASES: dict[str, Callable[[], Call]] = {
    f"{name}-full": partial(full_workload, name) for name in WORKLOADS
}


def digest(results: Sequence[Any]) -> str:
    """Of every bit of the results. `to_arrays` gives the terms of a sum in canonical order."""
    hashed = hashlib.sha256()
    for result in results:
        for part in result.to_arrays() if isinstance(result, pm.PauliSum) else [result]:
            array = np.ascontiguousarray(part)
            hashed.update(f"{array.dtype}{array.shape}".encode())
            hashed.update(array.tobytes())
    return hashed.hexdigest()


def imported_from() -> list[str]:
    """The folders of the package and of its compiled module."""
    modules = sys.modules["paulium"], sys.modules["paulium._core"]
    return [str(Path(module.__file__ or "").resolve().parent) for module in modules]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", choices=CASES | FULL_CASES)
    parser.add_argument("--folders", nargs=2, required=True, help="of the package and of its core")
    parser.add_argument("--digest", action="store_true")
    arguments = parser.parse_args()
    if imported_from() != arguments.folders:
        sys.exit(f"imported the build in {imported_from()}, not that in {arguments.folders}")
    call = (CASES | FULL_CASES)[arguments.case]()
    start = time.perf_counter()
    results = call()
    times = [time.perf_counter() - start]
    # The peak is read first, because the digest copies the terms.
    peak = megabytes("VmHWM")
    bits = digest(results) if arguments.digest else None
    del results
    while sum(times) < SECONDS_TO_SAMPLE:
        start = time.perf_counter()
        results = call()
        times.append(time.perf_counter() - start)
        del results
    print(json.dumps({"seconds": min(times), "peak_mb": peak, "digest": bits}))


if __name__ == "__main__":
    main()
