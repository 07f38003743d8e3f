from paulistrings import Circuit, PauliSum, truncation

from circuits import Propagation
from engines import dense
from timer import Call, Figures


def propagation(work: Propagation) -> Call:
    circuit = Circuit(work.qubits)
    for name, qubits, value in work.gates:
        if name in ("X", "Y", "Z"):
            getattr(circuit, "r" + name.lower())(value, *qubits)
        elif name.isupper():
            circuit.pauli_rotation(name, list(qubits), value)
        elif name == "cz":
            circuit.cz(*qubits)
        elif name == "unitary":
            circuit.unitary_2q(*qubits, value)
        else:
            getattr(circuit, name)(value, list(qubits))
    op = PauliSum.from_strings({dense(string, work.qubits): c for string, c in work.observable})

    def run() -> Figures:
        evolved = op.propagate(circuit, truncation.coeff(work.threshold), direction="heisenberg")
        return {"terms": len(evolved), "value": evolved.expectation("z+").real}

    return run
