import paulium as pm
from engines import Timed, label, timed_algebra
from workloads import Algebra, Propagation, Sum


def propagation(work: Propagation) -> Timed:
    circuit = pm.Circuit(work.qubits)
    for string, angle in work.rotations:
        circuit.pauli_rotation(angle, label(string))

    def run() -> tuple[int, float]:
        op = pm.propagate(label(work.observable), circuit, threshold=work.threshold).operator
        return len(op), op.expectation().real

    return run


def algebra(work: Algebra) -> Timed:
    def build(terms: Sum) -> pm.PauliSum:
        return pm.PauliSum([(label(string) or "I", c) for string, c in terms], work.qubits)

    return timed_algebra(work, build, pm.commutator, pm.multiply)
