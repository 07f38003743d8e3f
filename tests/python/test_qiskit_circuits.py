import numpy as np
import pytest
from qiskit import QuantumCircuit, qasm2
from qiskit.circuit import AnnotatedOperation, Gate, Parameter, PowerModifier
from qiskit.circuit.library import (
    PauliEvolutionGate,
    PermutationGate,
    real_amplitudes,
)
from qiskit.quantum_info import (
    DensityMatrix,
    Kraus,
    SparsePauliOp,
    random_clifford,
    random_statevector,
    random_unitary,
)

import paulium as pm
from noise_support import damping, mixture, random_kraus
from qiskit_support import DOUBLINGS, assert_same_action, every_standard_gate
from support import dense, random_sum


def test_every_standard_gate_converts():
    circuit = every_standard_gate()
    circuit.cx(0, 3, ctrl_state=0)
    circuit.append(PermutationGate([2, 0, 1]), [3, 0, 4])
    circuit.append(random_clifford(2, seed=1), [4, 1])
    circuit.append(PauliEvolutionGate(SparsePauliOp(["XY", "ZZ"], [1, 0.3]), 0.4), [2, 0])
    assert_same_action(pm.Circuit.from_qiskit(circuit), circuit)


def assert_same_state(ours, theirs):
    op = random_sum(np.random.default_rng(0), theirs.num_qubits, 200)
    expected = np.trace(DensityMatrix(theirs).reverse_qargs().data @ dense(op))
    assert pm.expectation(op, ours).value == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("qubits", [[2], [3, 1], [2, 0, 3], [1, 3, 0, 2]])
def test_matrices_keep_their_qubit_order(qubits):
    circuit = QuantumCircuit(4)
    circuit.unitary(random_unitary(2 ** len(qubits), seed=2), qubits)
    ours = pm.Circuit.from_qiskit(circuit)
    assert (len(ours) == 1) == (len(qubits) <= 3)
    assert_same_action(ours, circuit)


def test_channels_resets_and_prepared_states():
    rng = np.random.default_rng(3)
    circuit = QuantumCircuit(4)
    circuit.prepare_state(random_statevector(16, seed=1))
    circuit.reset(1)
    for qubits in ([2], [3, 0], [1, 3, 2]):
        circuit.append(Kraus(random_kraus(rng, len(qubits), 2)), qubits)
    circuit.initialize(random_statevector(4, seed=2), [2, 0])
    circuit.cx(0, 1)
    assert_same_state(pm.Circuit.from_qiskit(circuit), circuit)
    circuit.append(Kraus(random_kraus(rng, 4, 2)), range(4))
    with pytest.raises(ValueError, match=r"instruction 8 \(kraus.*three qubits"):
        pm.Circuit.from_qiskit(circuit)


def test_a_measurement_dephases_unless_it_is_final():
    ours, theirs = QuantumCircuit(3, 3), QuantumCircuit(3)
    for circuit in (ours, theirs):
        circuit.unitary(random_unitary(8, seed=4), range(3))
    ours.measure(range(3), range(3))
    ours.barrier()
    for qubit in (0, 1):
        theirs.append(Kraus([np.diag([1, 0]), np.diag([0, 1])]), [qubit])
    for circuit in (ours, theirs):
        circuit.reset(1)
        circuit.cry(0.7, 1, 0)
        circuit.rx(0.4, 0)
    assert_same_state(pm.Circuit.from_qiskit(ours), theirs)


def measured_bell_pair():
    circuit = QuantumCircuit(3, 2)
    circuit.h(0)
    circuit.cx(0, 1)
    circuit.measure([0, 1], [0, 1])
    return circuit


def test_noise_and_idling_leave_a_measurement_final():
    circuit = measured_bell_pair()
    circuit.id(0)
    circuit.delay(10, 1)
    circuit.u(0, 0, 0, 1)
    circuit.unitary(np.eye(2), 0)
    assert pm.expectation("X0 X1", pm.Circuit.from_qiskit(circuit)).value == pytest.approx(1)
    theirs = QuantumCircuit(3)
    theirs.h(0)
    theirs.cx(0, 1)
    for each in (circuit, theirs):
        each.append(Kraus(damping(0.3)), [0])
        each.append(Kraus(mixture({"XZ": 0.2})), [0, 1])
        each.append(Kraus(mixture({"XZ": 0.2})), [1, 2])
    assert_same_state(pm.Circuit.from_qiskit(circuit), theirs)


def test_a_channel_that_turns_x_into_z_makes_the_measurement_real():
    circuit = measured_bell_pair()
    circuit.append(Kraus(mixture({"X": 0.1})), [1])
    circuit.append(Kraus([np.kron(np.eye(2), [[1, 1], [1, -1]]) / np.sqrt(2)]), [1, 2])
    ours = pm.Circuit.from_qiskit(circuit)
    assert pm.expectation("X0 Z1", ours).value == pytest.approx(0)
    assert pm.expectation("Z0 X1", ours).value == pytest.approx(0.8)


def test_parameters_stay_free_through_definitions():
    a, b = Parameter("a"), Parameter("b")
    inner = QuantumCircuit(2)
    inner.cu(a, 0.2 - b, 3 * a, b, 0, 1)
    circuit = QuantumCircuit(3)
    circuit.rzx((a + 1) * 2 - b / 3, 2, 0)
    circuit.append(inner.to_gate({a: b - a, b: a}), [2, 1])
    values = {a: 0.3, b: -1.1}
    ours = pm.Circuit.from_qiskit(circuit)
    assert ours.parameters == ("a", "b")
    assert_same_action(ours.bind(values), circuit.assign_parameters(values))


@pytest.mark.parametrize(
    "bend", [abs, np.sin, lambda a: a * a, lambda a: 1 / a, lambda a: a.sign()]
)
def test_an_angle_that_is_not_linear_is_refused(bend):
    circuit = QuantumCircuit(2)
    circuit.h(0)
    circuit.ry(bend(Parameter("a")), 1)
    with pytest.raises(ValueError, match=r"instruction 2 \(ry on qubits \[1\]\).*not linear"):
        pm.Circuit.from_qiskit(circuit)


def test_definitions_that_double_are_refused_before_they_expand():
    shared = Gate("nothing", 1, [])
    shared.definition = QuantumCircuit(1)
    for _ in range(60):
        twice = QuantumCircuit(1)
        twice.append(shared, [[0, 0]])
        shared = Gate("twice", 1, [])
        shared.definition = twice
    for circuit in (twice, qasm2.loads("qreg q[1];" + DOUBLINGS)):
        with pytest.raises(ValueError, match=r"instruction 1 .*limit of 100,000,000 gates"):
            pm.Circuit.from_qiskit(circuit)


def test_a_huge_power_is_refused_before_it_expands():
    circuit = QuantumCircuit(2)
    circuit.append(AnnotatedOperation(PermutationGate([1, 0]), PowerModifier(10**12)), [0, 1])
    with pytest.raises(ValueError, match=r"instruction 1 .*limit of 100,000,000 gates"):
        pm.Circuit.from_qiskit(circuit)


def test_parameters_have_qiskits_order():
    ansatz = real_amplitudes(3, reps=3)
    for name in ("θ", "θ2", "b", "B", "θ_1"):
        ansatz.rz(Parameter(name + "'"), 2)
    ours, values = pm.Circuit.from_qiskit(ansatz), np.arange(17) / 10
    assert ours.parameters == tuple(parameter.name for parameter in ansatz.parameters)
    bound = ours.bind(dict(zip(ours.parameters, values, strict=True)))
    assert_same_action(bound, ansatz.assign_parameters(values))
    plain = pm.Circuit.from_qiskit(real_amplitudes(3, reps=3))
    bound = plain.bind(dict(zip(plain.parameters, values[:12], strict=True)))
    assert pm.expectation("Z0", bound).value == pytest.approx(-0.0658, abs=1e-4)
