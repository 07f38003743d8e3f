import os

import paulium as pm
from circuits import Hubbard, Propagation, Sum
from engines import label, timed_algebra
from timer import Call, Figures
from workloads import Algebra


def term_stages(reports: list[tuple[int, ...]]) -> float:
    """A stage counts as the mean of the terms that it reads and those that it writes."""
    # A long stage repeats its report.
    sizes = [terms for _done, _total, terms in dict.fromkeys(reports)]
    return sum(sizes) - sum(sizes[:1] + sizes[-1:]) / 2


def pauli_sum(terms: Sum, qubits: int | None = None) -> pm.PauliSum:
    return pm.PauliSum([(label(string) or "I", c) for string, c in terms], qubits)


def inputs(work: Propagation) -> tuple[pm.PauliSum, pm.Circuit]:
    circuit = pm.Circuit(work.qubits)
    for gate in work.gates:
        if gate.is_rotation:
            circuit.pauli_rotation(gate.value, label(gate[:2]))
        else:
            getattr(circuit, gate.name)(*[gate.value] * (gate.value is not None), gate.qubits)
    return pauli_sum(work.observable), circuit


def propagation(work: Propagation) -> Call:
    """By `propagate`, which keeps every term as the peers do. `expectation` would be faster."""
    op, circuit = inputs(work)
    world = pm.world() if "OMPI_COMM_WORLD_SIZE" in os.environ or "PMI_SIZE" in os.environ else None
    reports: list[tuple[int, ...]] = []

    def note(*report: int) -> None:
        reports.append(report)

    def run() -> Figures:
        reports.clear()
        progress = note if work.calls == 1 else False
        result = pm.propagate(op, circuit, threshold=work.threshold, comm=world, progress=progress)
        return {
            "terms": len(result.operator),
            "value": result.operator.expectation().real,
            "peak_terms": result.stats.peak_terms,
            "units": term_stages(reports),
        }

    return run


def hubbard(work: Hubbard) -> Call:
    """By `expectation`, so the terms are the most that it held."""
    op, circuit = inputs(work)

    def run() -> Figures:
        result = pm.expectation(op, circuit, threshold=work.threshold)
        return {"terms": result.stats.peak_terms, "value": result.value.real}

    return run


def algebra(work: Algebra) -> Call:
    return timed_algebra(work, lambda t: pauli_sum(t, work.qubits), pm.commutator, pm.multiply)
