import cirq
import numpy as np
import pytest
import sympy

import paulium as pm
from import_support import distance, under_controls
from noise_support import random_kraus
from support import PAULIS, dense, random_sum

Q = cirq.LineQubit.range(4)
A, B = sympy.symbols("a b")


def scrambled(*operations):
    start = cirq.testing.random_unitary(8, random_state=1)
    layer = [cirq.MatrixGate(start).on(*Q[:3]), cirq.MatrixGate(start).on(*Q[1:])]
    return cirq.Circuit(layer, operations)


def assert_same_state(ours, theirs):
    simulator = cirq.DensityMatrixSimulator(dtype=np.complex128, split_untangled_states=False)
    rho = simulator.simulate(theirs, qubit_order=Q).final_density_matrix
    op = random_sum(np.random.default_rng(0), 4, 200)
    assert pm.expectation(op, ours).value == pytest.approx(np.trace(rho @ dense(op)), abs=1e-9)


def test_gates_and_channels():
    rng = np.random.default_rng(2)
    powers = [cirq.X, cirq.Y, cirq.Z, cirq.H, cirq.XX, cirq.YY, cirq.ZZ, cirq.CZ, cirq.CX]
    powers += [cirq.SWAP, cirq.ISWAP, cirq.CCX, cirq.CCZ]
    gates = [gate**exponent for gate in powers for exponent in (1, -1, 0.3)]
    gates += [cirq.rx(0.3), cirq.I, cirq.FSimGate(0.3, 0.5), cirq.CSWAP, cirq.X.controlled(3)]
    gates += [cirq.QuantumFourierTransformGate(4), cirq.DensePauliString("XYZY")]
    gates += [
        cirq.depolarize(0.1),
        cirq.depolarize(0.1, 2),
        cirq.bit_flip(0.1),
        cirq.phase_damp(0.1),
    ]
    gates += [
        cirq.asymmetric_depolarize(0.01, 0.05, 0.1),
        cirq.generalized_amplitude_damp(0.3, 0.2),
    ]
    gates += [cirq.KrausChannel(random_kraus(rng, 2, 2)), cirq.ResetChannel()]
    gates += [cirq.CX.with_probability(0.3)]
    operations = [gate.on(*rng.permutation(Q)[: gate.num_qubits()]) for gate in gates]
    circuit = scrambled(operations, cirq.global_phase_operation(1j), cirq.S(Q[0]).with_tags("tag"))
    assert_same_state(pm.Circuit.from_cirq(circuit), circuit)


def test_subcircuits_and_measurements():
    body = cirq.FrozenCircuit(cirq.rx(A)(Q[0]), cirq.CX(Q[0], Q[1]), cirq.T(Q[1]))
    loop = cirq.CircuitOperation(body, -3, qubit_map={Q[0]: Q[3]}, param_resolver={A: 0.4})
    ours = scrambled(cirq.measure(Q[1], Q[2], invert_mask=(True,)), loop)
    theirs = scrambled(cirq.phase_damp(1)(Q[1]), loop.mapped_circuit().all_operations())
    assert_same_state(pm.Circuit.from_cirq(ours), theirs)


def test_linear_symbols_become_parameters():
    string = cirq.X(Q[0]) * cirq.Y(Q[2]) * cirq.Z(Q[3])
    circuit = scrambled(
        cirq.ry(2 * A - B + 0.1)(Q[0]),
        cirq.CZ(Q[0], Q[2]) ** A,
        cirq.CX(Q[3], Q[1]) ** (B / 2),
        cirq.ISWAP(Q[0], Q[1]) ** A,
        cirq.FSimGate(A, B).on(Q[2], Q[1]),
        cirq.PauliStringPhasor(string, exponent_neg=B),
    )
    values = {"a": 0.3, "b": -0.8}
    ours = pm.Circuit.from_cirq(circuit).bind(values)
    assert_same_state(ours, cirq.resolve_parameters(circuit, values))


@pytest.mark.parametrize(
    "flip",
    [
        cirq.X(Q[1]).controlled_by(Q[0], control_values=[False]),
        cirq.ControlledGate(cirq.X, control_values=cirq.SumOfProducts([[False]])).on(*Q[:2]),
        cirq.X(Q[1]).controlled_by(Q[0], control_values=[False]).with_probability(1 - 1e-15),
        cirq.bit_flip(1)(Q[1]).controlled_by(Q[0], control_values=[False]),
        cirq.ControlledOperation(
            Q[2:3], cirq.X(Q[1]).controlled_by(Q[0], control_values=[False]).with_tags("t"), [0]
        ),
        cirq.X(Q[1]).controlled_by(Q[0], Q[2], Q[3], control_values=[False] * 3),
    ],
    ids=range(6),
)
def test_false_is_the_control_value_zero(flip):
    circuit = pm.Circuit.from_cirq(cirq.Circuit(flip))
    assert pm.expectation("Z1", circuit).value == pytest.approx(-1)


@pytest.mark.parametrize("noise", [cirq.depolarize(0.1), cirq.amplitude_damp(0.1), cirq.rz(0.1)])
def test_noise_acts_after_a_measurement_and_leaves_it_final(noise):
    ours = (scrambled() + cirq.measure(*Q)).with_noise(noise)
    assert_same_state(pm.Circuit.from_cirq(ours), scrambled().with_noise(noise) + noise.on_each(Q))


@pytest.mark.parametrize("noise", [cirq.depolarize(0.1), cirq.amplitude_damp(0.1), cirq.rx(0.3)])
def test_z_after_noise_on_measured_qubits_is_the_simulators(noise):
    circuit = (scrambled() + cirq.measure(*Q)).with_noise(noise)
    simulator = cirq.DensityMatrixSimulator(dtype=np.complex128)
    rho = simulator.simulate(cirq.dephase_measurements(circuit)).final_density_matrix
    op = pm.PauliSum("ZIII + 2 IZZI + 3 ZZZZ")
    found = pm.expectation(op, pm.Circuit.from_cirq(circuit)).value
    assert found == pytest.approx(np.trace(rho @ dense(op)), abs=1e-9)


def test_only_each_qubits_last_measurement_is_final():
    flip, pair = cirq.bit_flip(0.1), cirq.depolarize(0.3, 2)
    start = [flip(Q[0]), pair(Q[1], Q[2]), cirq.amplitude_damp(0.2)(Q[2])]
    end = [cirq.H(Q[0]), flip(Q[3])]
    ours = scrambled(cirq.measure(Q[0], Q[1], Q[3]), start, end, cirq.measure(Q[3]), flip(Q[3]))
    theirs = scrambled(cirq.phase_damp(1).on_each(Q[0], Q[3]), start, end, flip(Q[3]))
    assert_same_state(pm.Circuit.from_cirq(ours), theirs)


@pytest.mark.parametrize("version", ["2.0", "3.0"])
def test_every_gate_of_cirqs_openqasm_export(tmp_path, version):
    powers = [
        gate**t for gate in (cirq.X, cirq.Y, cirq.Z) for t in (1, 0.5, -0.5, 0.25, -0.25, 0.3)
    ]
    gates = [*powers, cirq.I, cirq.H, cirq.H**0.3, cirq.CX, cirq.CZ, cirq.CZ**0.3, cirq.SWAP]
    gates += [cirq.CCX, cirq.CSWAP, cirq.ControlledGate(cirq.Y), cirq.ControlledGate(cirq.H)]
    gates += [cirq.PhasedXPowGate(phase_exponent=0.3, exponent=t) for t in (0.5, 0.2)]
    circuit = cirq.Circuit(gate.on(*Q[: gate.num_qubits()]) for gate in gates) + cirq.H(Q[3])
    text = circuit.to_qasm(version=version, precision=15)
    assert "sxdg" in text
    (tmp_path / "c.qasm").write_text(text)
    assert_same_state(pm.Circuit.from_file(tmp_path / "c.qasm"), circuit)


class OtherAxis(cirq.XPowGate):
    def _eigen_components(self):
        return cirq.Y._eigen_components()

    def _apply_unitary_(self, args):
        return NotImplemented

    def _with_exponent(self, exponent):
        return OtherAxis(exponent=exponent)


class TwoFaced(cirq.XPowGate):
    def _unitary_(self):
        return PAULIS["Z"]


def test_a_subclass_is_not_taken_for_its_base():
    expected = cirq.unitary(cirq.Y**0.3)
    for exponent in (0.3, A):
        ours = pm.Circuit.from_cirq(cirq.Circuit(OtherAxis(exponent=exponent)(Q[0])))
        assert distance(ours.bind(dict.fromkeys(ours.parameters, 0.3)), expected) < 1e-12


def test_a_wide_control_keeps_a_matrix_near_the_identity():
    u = cirq.unitary(cirq.XPowGate(exponent=1e-9, global_shift=0.3))
    circuit = cirq.Circuit(cirq.MatrixGate(u).controlled(3).on(*Q))
    assert distance(pm.Circuit.from_cirq(circuit), under_controls(u, np.arange(8) == 7)) < 1e-11


class Composite(cirq.Gate):
    def __init__(self, gate):
        self.gate = gate

    def _num_qubits_(self):
        return self.gate.num_qubits()

    def _decompose_(self, qubits):
        return self.gate.on(*qubits)


class WideFlip(Composite):
    def _apply_unitary_(self, args):
        return np.flip(args.target_tensor, args.axes)


def test_a_phasor_leaves_its_identity_qubits_alone():
    phasor = cirq.PauliStringPhasor(cirq.Z(Q[0]), Q[:2], exponent_neg=0.3)
    values = pm.expectations(["X0", "X1"], pm.Circuit.from_cirq(cirq.Circuit(phasor)), "++").values
    assert values[:, 0] == pytest.approx([np.cos(0.3 * np.pi), 1])


@pytest.mark.parametrize("label", ["I", "IY", "II", "XIZ"])
@pytest.mark.parametrize(
    "wrap",
    [
        lambda gate: gate,
        lambda gate: cirq.inverse(Composite(gate)),
        lambda gate: Composite(gate).controlled(control_values=[0]),
        lambda gate: gate.controlled(),
        lambda gate: gate.with_probability(0.3) if gate.num_qubits() < 3 else gate,
        lambda gate: cirq.ParallelGate(gate, 2).controlled() if gate.num_qubits() == 1 else gate,
    ],
    ids=range(6),
)
def test_a_phasor_follows_its_definition_inside_other_gates(label, wrap):
    string = cirq.DensePauliString(label, coefficient=-1)
    plus = (np.eye(2 ** len(label)) + cirq.unitary(string)) / 2
    matrix = np.exp(0.2j * np.pi) * plus + np.exp(0.7j * np.pi) * (np.eye(len(plus)) - plus)
    phasor = cirq.PauliStringPhasorGate(string, exponent_neg=0.7, exponent_pos=0.2)
    ours, theirs = (
        scrambled(gate.on(*Q[: gate.num_qubits()]))
        for gate in map(wrap, (phasor, cirq.MatrixGate(matrix)))
    )
    assert_same_state(pm.Circuit.from_cirq(ours), theirs)


@pytest.mark.parametrize("qubit", [cirq.LineQubit(A), cirq.LineQid(A, 2), cirq.GridQubit(0, A)])
def test_a_symbolic_qubit_is_refused(qubit):
    for order in (None, [qubit]):
        with pytest.raises(ValueError, match="is symbolic"):
            pm.Circuit.from_cirq(cirq.Circuit(cirq.X(qubit)), order)


@pytest.mark.parametrize("place", [A, 1.5])
def test_an_operator_needs_whole_numbers_for_its_qubits(place):
    with pytest.raises(ValueError, match="no qubit number"):
        pm.PauliSum.from_cirq(cirq.X(cirq.LineQubit(place)))


@pytest.mark.skipif(not hasattr(cirq, "VariableLineQid"), reason="needs Cirq 1.8")
def test_what_cirq_decides_as_it_runs_is_refused():
    test_a_refusal_names_the_place(cirq.X(cirq.VariableLineQid(A)), "is symbolic")
    test_a_refusal_names_the_place(cirq.While("m", cirq.X(Q[0])), "While.*known first")
    test_a_refusal_names_the_place(cirq.SetVariable(A, 1), "SetVariable.*known first")


def test_qubit_numbers():
    line = cirq.Circuit(cirq.CX(cirq.LineQubit(7), Q[2]))
    assert pm.Circuit.from_cirq(line) == pm.Circuit(8).cx((7, 2))
    first, second, idle = cirq.GridQubit.rect(1, 3)
    grid = cirq.Circuit(cirq.CX(second, first))
    assert pm.Circuit.from_cirq(grid) == pm.Circuit(2).cx((1, 0))
    assert pm.Circuit.from_cirq(grid, [second, idle, first]) == pm.Circuit(3).cx((0, 2))
    for order, cause in ([first], "lacks"), ([first, first, second], "twice"):
        with pytest.raises(ValueError, match=cause):
            pm.Circuit.from_cirq(grid, order)


def repeated(operation, times):
    return cirq.CircuitOperation(cirq.FrozenCircuit(operation), times, use_repetition_ids=False)


@pytest.mark.parametrize(
    ("operation", "cause"),
    [
        (cirq.X(Q[0]).with_classical_controls("n"), r"moment 1 \(X.*the key n"),
        (repeated(cirq.X(Q[0]).with_classical_controls("n"), 2), "moment 1.*the key n"),
        (cirq.rx(A * B)(Q[0]), "moment 1.*not linear"),
        (cirq.Z(Q[0]) ** sympy.floor(A), "moment 1.*not linear"),
        (cirq.depolarize(0.1, 4).on(*Q), "moment 1.*three qubits"),
        (repeated(repeated(cirq.X(Q[0]), 10**6), 10**6), "moment 1.*limit"),
        (TwoFaced()(Q[0]), "moment 1.*_apply_unitary_"),
        (repeated(cirq.X(Q[0]), A), "moment 1.*repetitions"),
        (cirq.X(cirq.LineQubit(-1)), "qubit_order"),
        (cirq.X(cirq.LineQubit(1.5)), "qubit_order"),
        (WideFlip(cirq.IdentityGate(11)).on(*cirq.LineQubit.range(11)), "cannot be checked"),
        (cirq.IdentityGate(qid_shape=(3,)).on(cirq.LineQid(5, 3)), "not a qubit"),
    ],
)
def test_a_refusal_names_the_place(operation, cause):
    with pytest.raises(ValueError, match=cause):
        pm.Circuit.from_cirq(cirq.Circuit(cirq.measure(Q[0], key="m"), operation))


def test_the_limit_holds_under_a_control():
    pytest.importorskip("cirq", "1.6")  # An older one unrolls the loops to add the control.
    operation = repeated(repeated(cirq.X(Q[0]), 10**6), 10**6).controlled_by(Q[1])
    test_a_refusal_names_the_place(operation, "moment 1.*limit")
