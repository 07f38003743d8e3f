"""Calls with over a million terms that the peer comparison lacks, and calls of many small runs."""

from __future__ import annotations

import ctypes
import math
import warnings
from typing import Any

import numpy as np

import circuits
import paulium as pm
from cases import CASES
from engines.with_paulium import inputs
from timer import Call, Figures, once


def traced(case: str = "small", **arguments: Any) -> Call:
    """The second of two calls counts, so that the threads have started."""
    call = CASES[case](**arguments)
    call()

    def with_trace() -> Figures:
        found: Figures = {}
        trace = pm._core.traced(lambda: found.update(once(call)))
        return {"trace": trace, "seconds": found["seconds"]}

    return with_trace


def locks(max_memory: str = "4GB") -> Call:
    """Needs bench_locks in LD_PRELOAD."""
    op, circuit = inputs(circuits.tilted_ising(12))

    def call() -> Figures:
        warnings.simplefilter("ignore")
        taken = ctypes.CDLL(None).locks_taken
        before = taken()
        result = pm.propagate(op, circuit, threshold=1e-6, max_memory=max_memory)
        return {"locks": taken() - before, "terms": len(result.operator)}

    return call


def symmetric() -> Call:
    sites = range(144)
    step = pm.Circuit(144).rzz(-0.08, pm.lattices.square(12, periodic=True)).rx(-0.2435, sites)
    options: dict[str, Any] = {"threshold": 2e-5, "symmetry": "auto"}

    def call() -> Figures:
        warnings.simplefilter("ignore")
        return {"bits": [pm.expectation("Z0", step * 16, **options).value]}

    return call


def large_gradient() -> Call:
    op, circuit = inputs(circuits.tilted_ising(12))
    return lambda: {"bits": [pm.gradient(op, circuit, threshold=2e-6).gradient]}


def _arrays(terms: int = 4_000_000) -> tuple[Any, Any, Any]:
    rng = np.random.default_rng(0)
    x, z = rng.integers(2**64, size=(2, terms, 1), dtype=np.uint64)
    return x, z, rng.normal(size=terms) + 0j


def building() -> Call:
    arrays = _arrays()
    return lambda: {"bits": [pm.PauliSum.from_arrays(*arrays, 64)]}


def sorting() -> Call:
    op = pm.PauliSum.from_arrays(*_arrays(), 64)
    return lambda: {"bits": op.to_arrays()}


def _kicked(angle: Any = math.pi / 4) -> pm.Circuit:
    return pm.Circuit(127).rx(angle, range(127)).rzz(-math.pi / 2, pm.lattices.heavy_hex())


def observables() -> Call:
    ops, circuit = [pm.PauliSum(f"Z{q}") for q in range(127)], _kicked() * 6
    return lambda: {"bits": [pm.expectations(ops, circuit, threshold=1e-3).values]}


def profile() -> Call:
    ops, step = [pm.PauliSum(f"Z{q}") for q in range(127)], _kicked()
    return lambda: {"bits": [pm.time_profile(ops, step, 6, threshold=1e-3).values]}


def seeds() -> Call:
    half, kick = circuits.echo()
    problem = *inputs(half), inputs(kick)[1], [0.08, 0.04, 0.02]
    warnings.simplefilter("ignore")
    return lambda: {"bits": [pm.echo(*problem).values]}


def points() -> Call:
    from qiskit import QuantumCircuit
    from qiskit.circuit import Parameter

    from paulium.qiskit import Estimator

    circuit, angle = QuantumCircuit(20), Parameter("a")
    for _ in range(8):
        circuit.rx(angle, range(20))
        circuit.rzz(0.6, range(19), range(1, 20))
    pub = circuit, "I" * 10 + "Z" + "I" * 9, np.linspace(0.3, 0.9, 200)[:, None]
    estimator = Estimator(threshold=1e-5)
    return lambda: {"bits": [estimator.run([pub]).result()[0].data.evs]}
