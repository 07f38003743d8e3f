import paulium as pm
from engines import Timed
from workloads import Propagation, String


def label(string: String) -> str:
    return " ".join(f"{letter}{qubit}" for letter, qubit in zip(*string, strict=True)) or "I"


def propagation(work: Propagation) -> Timed:
    circuit = pm.Circuit(work.qubits)
    for string, angle in work.rotations:
        circuit.pauli_rotation(angle, label(string))

    def run() -> tuple[int, float]:
        op = pm.propagate(label(work.observable), circuit, threshold=work.threshold).operator
        return len(op), op.expectation().real

    return run
