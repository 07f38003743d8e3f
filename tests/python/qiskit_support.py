"""Comparisons with Qiskit's own matrices."""

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import Gate
from qiskit.circuit.library import get_standard_gate_name_mapping
from qiskit.quantum_info import Operator

import paulium as pm
from support import dense, random_sum

DOUBLINGS = "gate g0 a { U(1,0,0) a; }\n"
DOUBLINGS += "".join(f"gate g{k + 1} a {{ g{k} a; g{k} a; }}\n" for k in range(60)) + "g60 q;"


def assert_same_action(ours, theirs):
    op = random_sum(np.random.default_rng(0), theirs.num_qubits, 6)
    u = Operator(theirs).reverse_qargs().data
    evolved = pm.propagate(op, ours).operator
    np.testing.assert_allclose(dense(evolved), u.conj().T @ dense(op) @ u, atol=1e-10)


def every_standard_gate():
    rng = np.random.default_rng(1)
    circuit = QuantumCircuit(5)
    for name, gate in get_standard_gate_name_mapping().items():
        if name not in ("measure", "reset", "delay", "global_phase"):
            bound = gate.base_class(*rng.normal(size=len(gate.params)))
            circuit.append(bound, rng.choice(5, gate.num_qubits, replace=False).tolist())
    return circuit


class MatrixGate(Gate):
    """A gate that is its matrix, whatever its definition says."""

    def __init__(self, matrix, definition=None):
        super().__init__("matrix", len(matrix).bit_length() - 1, [])
        self.matrix, self.definition = matrix, definition

    def __array__(self, dtype=None, copy=None):
        return np.asarray(self.matrix, dtype)
