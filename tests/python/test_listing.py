"""Circuits gate by gate, and as Qiskit's."""

import numpy as np
import pytest
from qiskit.quantum_info import DensityMatrix, Operator

import paulium as pm
from noise_support import random_noisy_circuit, schrodinger
from support import dense, ket, random_circuit, random_rotations, random_sum


def test_gates_say_what_appends_them():
    rng = np.random.default_rng(0)
    circuit = random_noisy_circuit(rng, 4, 200)[0] + random_circuit(rng, 4, 50)[0].adjoint()
    circuit.pauli_rotation(2 * pm.Parameter("a") + 1, "X0 Y3").pauli_rotation(0.1, "IIII")
    circuit.pauli_lindblad(["Z1 Z2"], -0.1).damp_weight(0.1, 2)
    rebuilt, joined = pm.Circuit(4), pm.Circuit(4)
    for gate in circuit:
        getattr(rebuilt, gate.name)(*gate.arguments)
        joined += gate
    assert rebuilt == joined == circuit
    assert {gate.name for gate in circuit} == circuit.gate_counts().keys()


def test_a_gate_shows_its_parts_and_is_a_circuit():
    first, second = pm.Circuit(3).cx((2, 0)).rx(0.5, 1)
    assert (first.name, first.qubits, first.angle) == ("cx", (2, 0), None)
    assert (repr(second), second.angle) == ("<Gate: rx(0.5, 1)>", 0.5)
    assert type(first + second) is type(first.adjoint()) is pm.Circuit
    assert pm.expectation("Z1", second).value == np.cos(0.5)


@pytest.mark.parametrize("seed", range(5))
def test_qiskit_gets_the_same_unitary(seed):
    rng = np.random.default_rng(seed)
    circuit, unitary = random_circuit(rng, 4, 40)
    for ours, matrix in [(circuit, unitary), (circuit.adjoint(), unitary.conj().T)]:
        assert Operator(ours.to_qiskit()).reverse_qargs().equiv(matrix)
    circuit, op = random_rotations(rng, 4, 10), random_sum(rng, 4, 3)
    matrix = Operator(circuit.to_qiskit().decompose()).reverse_qargs().data
    moved = dense(pm.propagate(op, circuit).operator)
    assert np.abs(matrix.conj().T @ dense(op) @ matrix - moved).max() < 1e-12


@pytest.mark.parametrize("seed", range(8))
def test_qiskit_gets_the_same_noise(seed):
    rng = np.random.default_rng(seed)
    circuit, channels = random_noisy_circuit(rng, 4, 40)
    rho = schrodinger(np.outer(ket("0000"), ket("0000")), channels)
    assert np.abs(DensityMatrix(circuit.to_qiskit()).reverse_qargs().data - rho).max() < 1e-12
    op = random_sum(rng, 4, 30)
    circuit.pauli_lindblad(["XYZX", "IYII", "IIII"], [0.1, 0.2, 0.3])
    back = pm.Circuit.from_qiskit(circuit.to_qiskit())
    assert pm.expectation(op, back).value == pytest.approx(pm.expectation(op, circuit).value)


def test_parameters_keep_their_names_and_order():
    names = [f"a[{k}]" for k in (0, 2, 10)] + ["b"]
    circuit = pm.Circuit(2).pauli_rotation(pm.Parameter("b"), "XY")
    for name in names:
        circuit.ry(2 * pm.Parameter(name) - pm.Parameter("b") + 0.1, 0).cx((0, 1))
    theirs, values = circuit.to_qiskit(), [0.1, 0.2, 0.3, 0.4]
    assert [parameter.name for parameter in theirs.parameters] == list(circuit.parameters) == names
    back = pm.Circuit.from_qiskit(theirs.assign_parameters(values))
    assert pm.expectation("XZ", back).value == pytest.approx(
        pm.expectation("XZ", circuit, "0", values).value
    )


def test_what_qiskit_lacks_is_refused():
    for circuit in (pm.Circuit(1).damp_weight(0.1), pm.Circuit(1).pauli_lindblad("X", -0.1)):
        with pytest.raises(ValueError, match="gate 0: Qiskit has no instruction"):
            circuit.to_qiskit()
