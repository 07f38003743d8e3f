import os

import paulium as pm
from circuits import Hubbard, Propagation, Sum
from engines import Timed, label, timed_algebra
from workloads import Algebra

LAST_RUN: dict[str, float] = {}


def term_stages(sizes: list[int]) -> float:
    """A stage counts as the mean of the terms that it reads and those that it writes."""
    return sum(sizes) - sum(sizes[:1] + sizes[-1:]) / 2


def inputs(work: Propagation) -> tuple[pm.PauliSum, pm.Circuit]:
    circuit = pm.Circuit(work.qubits)
    for gate in work.gates:
        if gate.is_rotation:
            circuit.pauli_rotation(gate.value, label(gate[:2]))
        else:
            getattr(circuit, gate.name)(*[gate.value] * (gate.value is not None), gate.qubits)
    return pm.PauliSum([(label(string) or "I", c) for string, c in work.observable]), circuit


def propagation(work: Propagation) -> Timed:
    """By `propagate`, which keeps every term as the peers do. `expectation` would be faster."""
    op, circuit = inputs(work)
    world, sizes = (
        pm.world() if "OMPI_COMM_WORLD_SIZE" in os.environ or "PMI_SIZE" in os.environ else None,
        [],
    )

    def note(_done: int, _total: int, terms: int) -> None:
        sizes.append(terms)

    def run() -> tuple[int, float]:
        progress = note if work.calls == 1 else False
        result = pm.propagate(op, circuit, threshold=work.threshold, comm=world, progress=progress)
        LAST_RUN.update(peak_terms=result.stats.peak_terms, term_stages=term_stages(sizes))
        evolved = result.operator
        return len(evolved), evolved.expectation().real

    return run


def hubbard(work: Hubbard) -> Timed:
    """By `expectation`, so the terms are the most that it held."""
    op, circuit = inputs(work)

    def run() -> tuple[int, float]:
        result = pm.expectation(op, circuit, threshold=work.threshold)
        return result.stats.peak_terms, result.value.real

    return run


def algebra(work: Algebra) -> Timed:
    def build(terms: Sum) -> pm.PauliSum:
        return pm.PauliSum([(label(string) or "I", c) for string, c in terms], work.qubits)

    return timed_algebra(work, build, pm.commutator, pm.multiply)
