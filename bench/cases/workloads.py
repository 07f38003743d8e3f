"""The workloads of the peer comparison on Paulium alone: at other sizes, and with options."""

from __future__ import annotations

import cmath
import dataclasses
from typing import Any

import circuits
import paulium as pm
from circuits import Hubbard, Propagation
from engines import algebra_call
from engines.with_paulium import hubbard, inputs, pauli_sum, term_stages
from timer import Call, Figures, once
from workloads import QUICK_SCALES, WORKLOADS, Algebra

SCALES = QUICK_SCALES | {"ising18": 10, "kicked_deep": 2, "hubbard": 30, "chemistry": 50}
# This circuit leaves few terms to compare, so only its last third runs.
SHORTENED = {"floquet": 3}


def propagation(work: Propagation, scale: float = 1, **options: Any) -> Call:
    op, circuit = inputs(work)
    options["threshold"] = work.threshold * scale
    return lambda: {"bits": [pm.propagate(op, circuit, **options).operator]}


def algebra(work: Algebra) -> Call:
    call = algebra_call(work, lambda t: pauli_sum(t, work.qubits), pm.commutator, pm.multiply)
    return lambda: {"bits": [call()]}


def full(name: str) -> Call:
    work = WORKLOADS[name]()
    if isinstance(work, Hubbard):
        call = hubbard(work)
        return lambda: {"bits": [call()["value"]]}
    return propagation(work) if isinstance(work, Propagation) else algebra(work)


def reduced(name: str) -> Call:
    work = WORKLOADS[name]()
    if isinstance(work, Propagation):
        first = -len(work.gates) // SHORTENED.get(name, 1)
        return propagation(dataclasses.replace(work, gates=work.gates[first:]), SCALES[name])
    if name == "co2":
        terms = work.left[::4]
        work = dataclasses.replace(work, left=terms, right=terms)
    if name == "nested":
        work = dataclasses.replace(work, repeats=work.repeats - 1)
    return algebra(work)


def max_weight() -> Call:
    return propagation(circuits.tilted_ising(12), 3, max_weight=6)


def max_terms() -> Call:
    return propagation(circuits.tilted_ising(12), max_terms=25_000)


def expectation() -> Call:
    op, circuit = inputs(circuits.tilted_ising(12))
    return lambda: {"bits": [pm.expectation(op, circuit, threshold=1e-5).value]}


def per_term(
    name: str = "ising",
    steps: int | None = None,
    phase: float = 0,
    noise: dict[str, float] | None = None,
    after_layers: bool = False,
    python_rule: bool = False,
    **options: Any,
) -> Call:
    """A propagation whose unit of work is one term in one stage."""
    work = WORKLOADS[name]()
    assert isinstance(work, Propagation)
    if steps or noise:
        work = circuits.stepped(work, steps, noise, after_layers)
    op, circuit = inputs(work)
    if phase:
        op = op * cmath.exp(1j * phase)
    if python_rule:
        options["rule"] = lambda x, z, c: c
    options.setdefault("threshold", work.threshold)

    def call() -> Figures:
        reports: list[tuple[int, ...]] = []
        result = pm.propagate(op, circuit, progress=lambda *now: reports.append(now), **options)
        return {"bits": [result.operator], "units": term_stages(reports)}

    return call


def spill(steps: int = 21, threshold: float = 1e-6, **options: Any) -> Call:
    """The Ising workload. Reading the value is timed apart, because it reads the file again."""
    op, circuit = inputs(circuits.tilted_ising(12, steps))

    def propagate() -> Figures:
        result = pm.propagate(op, circuit, threshold=threshold, **options)
        return {"bits": [result.operator], "written_mb": result.stats.bytes_spilled / 1e6}

    def call() -> Figures:
        run = once(propagate)
        [evolved] = run["bits"]
        read = once(lambda: {"value": evolved.expectation("0").real})
        return run | {"terms": len(evolved), "value": read["value"], "to_read": read["seconds"]}

    return call
