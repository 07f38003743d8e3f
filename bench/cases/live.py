"""Gates that come one at a time, and a large pool of generators."""

from __future__ import annotations

import circuits
import paulium as pm
from engines.with_paulium import inputs
from timer import Call, Figures


def feeding(way: str = "one call") -> Call:
    """The Ising workload in "one call", "fed", "read" after each gate, or in "calls" with reads."""
    work = circuits.tilted_ising(12)
    op, circuit = inputs(work)
    gates = list(circuit)[::-1]

    def in_calls() -> Figures:
        now = op
        for piece in gates if way == "calls" else [circuit]:
            now = pm.propagate(now, piece, threshold=work.threshold).operator
            value = now.expectation()
        return {"terms": len(now), "value": value}

    def live() -> Figures:
        now = pm.Propagator(op, threshold=work.threshold)
        for gate in gates:
            now.apply(gate)
            if way == "read":
                now.expectation()
        return {"terms": len(now), "value": now.expectation()}

    return live if way in ("fed", "read") else in_calls


def large_pool() -> Call:
    """All the pool gradients of N2 on 56 qubits, in its Hartree-Fock state."""
    m = pm.chemistry.read_fcidump(circuits.data_file("fcidump/n2_1-10_14e_28o.fcidump"))
    problem = m.hamiltonian, pm.Circuit(56), pm.chemistry.pool(m), m.hartree_fock
    return lambda: {"generators": len(pm.pool_gradients(*problem).values)}
