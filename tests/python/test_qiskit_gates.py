"""A gate's own meaning wins over a definition that only approaches it."""

import numpy as np
import pytest
from qiskit import QuantumCircuit
from qiskit.circuit import (
    AnnotatedOperation,
    ControlModifier,
    Gate,
    InverseModifier,
    Parameter,
    PowerModifier,
    library,
)
from qiskit.quantum_info import Operator, Pauli, SparseObservable, SparsePauliOp, random_clifford
from qiskit.synthesis import QDrift
from scipy.linalg import expm

import paulium as pm
from import_support import distance, random_hermitian
from paulium.qiskit import Estimator
from qiskit_support import MatrixGate, assert_same_action
from support import PAULIS, dense, random_sum, rotation

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

T = Parameter("t")


def holding(operation):
    """Qiskit's first qubit is its least significant, so its matrices are ours on this circuit."""
    circuit = QuantumCircuit(operation.num_qubits)
    circuit.append(operation, circuit.qubits[::-1])
    return circuit


def convert(operation):
    return pm.Circuit.from_qiskit(holding(operation))


def boxed(operation):
    circuit = QuantumCircuit(operation.num_qubits)
    circuit.append(operation, circuit.qubits)
    return circuit.to_gate()


@pytest.mark.parametrize(
    "gate",
    [
        library.XGate(label="flip").control(1),
        library.XGate(label="flip").control(1, label="outer", ctrl_state=0),
        library.XGate(label="flip").control(1).power(0.5, annotated=True),
        library.XGate(label="flip").control(2),
        library.ZGate(label="flip").control(1),
        library.UGate(0.1, 0.2, 0.3, label="turn").control(1),
        library.CXGate().to_mutable().copy("link"),
        library.UGate(0.1, 0.2, 0.3).copy("turn"),
    ],
    ids=lambda gate: gate.name,
)
def test_a_label_or_a_new_name_does_not_change_a_gate(gate):
    assert_same_action(convert(gate), holding(gate))


def test_an_evolution_is_not_its_random_synthesis():
    op = SparsePauliOp(["IX", "XI"], [1, -0.5])
    circuit = QuantumCircuit(2)
    circuit.append(library.PauliEvolutionGate(op, 0.7, synthesis=QDrift(seed=0)), [0, 1])
    assert pm.expectation("Z0", pm.Circuit.from_qiskit(circuit)).value == pytest.approx(np.cos(1.4))


def test_a_wide_evolution_needs_matrices_only_where_terms_do_not_commute():
    fields = [(letter, [q], 1) for q in range(40) for letter in "XZ"]
    circuit = convert(library.PauliEvolutionGate(SparsePauliOp.from_sparse_list(fields, 40), 0.3))
    assert pm.expectation("Z7", circuit).value == pytest.approx(np.cos(0.3 * np.sqrt(2)) ** 2)
    chain = fields + [("ZZ", [q, q + 1], 1) for q in range(39)]
    with pytest.raises(ValueError, match=r"do not commute, across 40 qubits.*decompose"):
        convert(library.PauliEvolutionGate(SparsePauliOp.from_sparse_list(chain, 40), 0.3))


def test_projectors_are_not_multiplied_out():
    circuit = convert(library.PauliEvolutionGate(SparseObservable("X" + "1" * 40), 0.3))
    assert len(circuit) < 3000


@pytest.mark.parametrize(("letter", "count"), [("I", 10), ("X", 9), ("Z", 11)])
def test_many_controls_are_exact(letter, count):
    gate, value = library.PauliEvolutionGate(SparsePauliOp(letter), 0.4), 0b100100101
    ours = convert(AnnotatedOperation(gate, ControlModifier(count, value)))
    start = np.exp(1j * np.arange(2 ** (count + 1)) ** 2)
    found, wanted = start, start.reshape(2, -1).copy()
    wanted[:, value] = rotation(0.8, letter) @ wanted[:, value]
    for _, _, label, (angle, _) in ours._raw.gates():
        letters = {int(factor[1:]): factor[0] for factor in label.split()}
        pauli = Pauli("".join(letters.get(q, "I") for q in range(count + 1)))
        turned = pauli.to_matrix(sparse=True) @ found
        found = np.cos(angle / 2) * found - 1j * np.sin(angle / 2) * turned
    np.testing.assert_allclose(found / found[0], wanted.ravel(), atol=1e-11)


@pytest.mark.parametrize("qubits", range(1, 7))
def test_a_gate_that_has_only_a_matrix(qubits):
    u = expm(1j * random_hermitian(np.random.default_rng(qubits), qubits))
    assert distance(convert(MatrixGate(u)), u) < 1e-10


class Tilt(Gate):
    def __init__(self, angle):
        super().__init__("tilt", 1, [angle])

    def to_matrix(self):
        return rotation(float(self.params[0]), "Y")

    def _define(self):
        self.definition = QuantumCircuit(1)
        self.definition.ry(0.999 * self.params[0], 0)


def test_a_matrix_with_parameters_waits_for_their_values():
    with pytest.raises(ValueError, match="give them values"):
        convert(Tilt(T))
    evs = Estimator().run([(holding(Tilt(T)), "Z", [0.3])]).result()[0].data.evs
    assert evs == pytest.approx(np.cos(0.3), abs=1e-12)


def test_a_matrix_of_few_digits_does_not_overrule_its_definition():
    definition = QuantumCircuit(1)
    definition.h(0)
    typed = MatrixGate(np.array([[0.707107, 0.707107], [0.707107, -0.707107]]), definition)
    assert convert(typed) == pm.Circuit(1).h(0)


@pytest.mark.parametrize(
    ("operation", "cause"),
    [
        (MatrixGate(1.001 * np.eye(16)), "not unitary"),
        (MatrixGate(np.full((16, 16), np.nan)), "not unitary"),
        (MatrixGate(np.eye(2**11, dtype=bool)), "10 qubits at most"),
        (MatrixGate(np.eye(2**11, dtype=bool)[::-1], QuantumCircuit(11)), "cannot be checked"),
        (AnnotatedOperation(library.RXGate(T), PowerModifier(0.5)), "values for its parameters"),
        (AnnotatedOperation(library.QFTGate(11), PowerModifier(0.5)), "10 qubits at most"),
        (AnnotatedOperation(library.Initialize("1"), InverseModifier()), "a reset"),
    ],
)
def test_what_has_no_exact_form_is_refused(operation, cause):
    with pytest.raises(ValueError, match=f"instruction 1 .*{cause}"):
        convert(operation)


@pytest.mark.parametrize(
    "gate",
    [library.ZGate(), library.RZGate(5), library.PauliEvolutionGate(SparsePauliOp("X"), 4.0)],
)
def test_a_fractional_power_takes_qiskits_branch(gate):
    root = AnnotatedOperation(gate, [PowerModifier(0.3), ControlModifier(1)])
    assert distance(convert(root), Operator(root).data) < 1e-10


def test_a_gate_bound_after_it_was_controlled():
    exact, rough = QuantumCircuit(1), QuantumCircuit(1)
    exact.rx(2 * T, 0)
    circuit = holding(exact.to_gate().control(annotated=False)).assign_parameters([0.3])
    expected = np.kron(np.eye(2), np.diag([1, 0])) + np.kron(rotation(0.6, "X"), np.diag([0, 1]))
    assert distance(pm.Circuit.from_qiskit(circuit), expected) < 1e-12
    rough.append(library.PauliEvolutionGate(SparsePauliOp(["X", "Z"]), T), [0])
    circuit = holding(rough.to_gate().control(annotated=False))
    u = expm(-0.3j * (PAULIS["X"] + PAULIS["Z"]))
    expected = np.kron(np.eye(2), np.diag([1, 0])) + np.kron(u, np.diag([0, 1]))
    assert distance(pm.Circuit.from_qiskit(circuit).bind({"t": 0.3}), expected) < 1e-12
    with pytest.raises(ValueError, match="annotated=True"):
        pm.Circuit.from_qiskit(circuit.assign_parameters([0.3]))


def test_a_standard_name_does_not_change_a_gate_under_a_control():
    impostor = QuantumCircuit(1, name="h")
    impostor.y(0)
    gate = boxed(impostor.to_gate()).control(annotated=False)
    assert distance(convert(gate), library.CYGate().to_matrix()) < 1e-12


@pytest.mark.parametrize(
    "make",
    [
        lambda: library.MCXVChain(3),
        lambda: library.MCXGate(4, ctrl_state=5),
        lambda: library.MCMTGate(library.RYGate(0.3), 2, 2, ctrl_state=1),
        lambda: library.CUGate(0.1, 0.2, 0.3, 0.4).control(2, annotated=False),
        lambda: library.PermutationGate([2, 0, 1]),
        lambda: library.PauliGate("XYZ"),
        lambda: library.RVGate(0.1, 0.2, 0.3),
        lambda: library.StatePreparation([0.6, 0, 0.8j, 0]).inverse(),
        lambda: library.StatePreparation("+r"),
        lambda: library.Isometry(np.eye(4)[:, [2, 1]] * 1j, 1, 0),
        lambda: library.UCGate([PAULIS["X"], PAULIS["Y"]], up_to_diagonal=True),
        lambda: library.GlobalPhaseGate(0.3),
        lambda: random_clifford(2, seed=1),
    ],
)
def test_library_gates_keep_their_phase_and_assume_no_clean_qubits(make):
    for operation in make(), AnnotatedOperation(make(), ControlModifier(1)):
        if operation.num_qubits:
            assert distance(convert(operation), Operator(operation).data) < 1e-10


@pytest.mark.parametrize("columns", [1, 2])
def test_prepared_states_keep_small_differences(columns):
    rng = np.random.default_rng(0)
    product = np.kron(np.full((4, 1), 0.5), np.linalg.qr(rng.normal(size=(2, 2)))[0])
    wanted = expm(3e-7j * random_hermitian(rng, 3)) @ product[:, :columns]
    gate = library.Isometry(wanted, 0, 0) if columns > 1 else library.StatePreparation(wanted[:, 0])
    theirs = Operator(gate).data
    assert np.abs(theirs[:, :columns] - wanted).max() > 1e-8
    op, ours = random_sum(rng, 3, 30), convert(gate)
    found = dense(pm.propagate(op, ours).operator)[:columns, :columns]
    np.testing.assert_allclose(found, wanted.conj().T @ dense(op) @ wanted, rtol=0, atol=1e-11)
    assert distance(ours, theirs) < 1e-4
    if columns == 1:
        assert distance(ours + convert(gate.inverse()), np.eye(8)) < 1e-11


@pytest.mark.parametrize("qubits", [6, 8])
def test_a_smooth_state_is_prepared_even_if_qiskit_cannot_define_it(qubits):
    amplitudes = np.exp(-(np.linspace(-3, 2, 2**qubits) ** 2))
    circuit = convert(library.StatePreparation(amplitudes, normalize=True))
    low, high = (amplitudes.reshape(2, -1) ** 2).sum(axis=1)
    value = pm.expectation("Z0", circuit).value
    assert value == pytest.approx((low - high) / (low + high), abs=1e-10)
