from pauli_prop import circuit_to_rotation_gates, propagate_through_rotation_gates
from qiskit import QuantumCircuit
from qiskit.circuit.library import PauliEvolutionGate
from qiskit.quantum_info import SparsePauliOp

from circuits import Propagation
from engines import in_terms_of
from timer import Call, Figures


def propagation(work: Propagation) -> Call | None:
    if (gates := in_terms_of(work)) is None:
        return None
    circuit = QuantumCircuit(work.qubits)
    for name, qubits, angle in gates:
        circuit.append(PauliEvolutionGate(SparsePauliOp(name[::-1]), angle / 2), qubits)
    rotations = circuit_to_rotation_gates(circuit)
    terms = [(*string, c) for string, c in work.observable]
    op = SparsePauliOp.from_sparse_list(terms, work.qubits)
    # It allocates room for this many, so the cap is no higher than the workload needs.
    cap = 2000 if work.calls > 1 else 10_000_000

    def run() -> Figures:
        evolved, _ = propagate_through_rotation_gates(op, rotations, cap, work.threshold, "h")
        counts = ~evolved.paulis.x.any(axis=1)
        return {"terms": len(evolved), "value": evolved.coeffs[counts].sum().real}

    return run
