import numpy as np
import pytest
from qiskit import QuantumCircuit, qasm2, qasm3
from qiskit.circuit import AnnotatedOperation, Gate, InverseModifier, Parameter
from qiskit.circuit.library import (
    PauliEvolutionGate,
    PermutationGate,
    get_standard_gate_name_mapping,
)
from qiskit.quantum_info import (
    DensityMatrix,
    Kraus,
    Operator,
    SparsePauliOp,
    random_clifford,
    random_statevector,
    random_unitary,
)

import paulium as pm
from noise_support import random_kraus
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


def test_every_standard_gate_converts():
    circuit = every_standard_gate()
    circuit.cx(0, 3, ctrl_state=0)
    circuit.append(PermutationGate([2, 0, 1]), [3, 0, 4])
    circuit.append(random_clifford(2, seed=1), [4, 1])
    circuit.append(PauliEvolutionGate(SparsePauliOp(["XY", "ZZ"], [1, 0.3]), 0.4), [2, 0])
    assert_same_action(pm.Circuit.from_qiskit(circuit), circuit)


@pytest.mark.parametrize("language", [qasm2, qasm3])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_read_however_they_were_saved(tmp_path, language, encoding):
    circuit = every_standard_gate()
    text = "// é\n\n" + language.dumps(circuit.measure_all(inplace=False))
    (tmp_path / "c.qasm").write_text(text, encoding, newline="\r\n")
    assert_same_action(pm.Circuit.from_file(tmp_path / "c.qasm"), circuit)


@pytest.mark.parametrize(
    "head",
    ['OPENQASM 2.0; include "qelib1.inc"; qreg q[2];', 'include "stdgates.inc"; qubit[2] q;'],
)
def test_a_files_own_gate_wins_over_a_standard_name(tmp_path, head):
    (tmp_path / "c.qasm").write_text(head + "gate rzz(t) a, b { rx(t) b; } rzz(0.3) q[0], q[1];")
    assert pm.Circuit.from_file(tmp_path / "c.qasm") == pm.Circuit(2).rx(0.3, 1)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no circuit"),
        ("OPENQASM 2.0;\nqreg q[1];\nfoo q;", "line 3.*foo"),
        ("OPENQASM 3;\nqubit q;\nfoo q;", "line 3.*foo"),
        ("OPENQASM 3;\nqubit q\nU(0,0,0) q;", "line 3"),
        (
            "OPENQASM 2.0;\nqreg q[2]; creg c[1]; // if;\nU(1,0,0) q;\nif (c==1) CX q[0],q[1];\n"
            "U(1,0,0) q;",
            "line 4: .*classical",
        ),
        (
            "/* a\nb */ qubit q; bit c;\nc = measure q;\nif (c==1) U(1,0,0) q;",
            "line 4: if.*classical",
        ),
        ("qubit q; bit c;\nU(1,0,0) q;\nwhile (c) { reset q; }", "line 3: .*while.*classical"),
        ("qubit q;\nfor int i in [0:3] { break; }", "line 2: .*break_loop"),
        ("input float a; qubit[2] q;\nreset q;\nU(a*a,0,0) q;", "line 3: .*not linear"),
        ("qubit q;\nfor int i in [0:999999999999] { U(1,0,0) q; }", "line 2: .*limit"),
        ("U(1,0,0) $99999999999;", "limit"),
        ("OPENQASM 2.0; qreg q[1];" + DOUBLINGS, "line 28: g27.*limit"),
        ("OPENQASM 3; qubit q;" + DOUBLINGS, "line 28: g27.*limit"),
        ("OPENQASM 2.0; qreg q[1]; creg c[1]; if (c==1) U(1,0,0) q;", "instruction 1.*classical"),
        ("OPENQASM 2.0; qreg q[1]; opaque box a; box q;", "box is not a gate"),
        ("OPENQASM 2.0; qreg q[99999999999];", "limit"),
    ],
)
def test_a_refusal_names_the_file_and_the_place(tmp_path, text, cause):
    (tmp_path / "bad.qasm").write_text(text)
    with pytest.raises(ValueError, match=rf"bad\.qasm: .*{cause}"):
        pm.Circuit.from_file(tmp_path / "bad.qasm")


@pytest.mark.parametrize("annotated", [False, True])
def test_an_evolution_that_needs_a_product_formula_is_refused(annotated):
    circuit = QuantumCircuit(1)
    gate = PauliEvolutionGate(SparsePauliOp(["X", "Z"]), 0.4)
    circuit.append(AnnotatedOperation(gate, InverseModifier()) if annotated else gate, [0])
    with pytest.raises(ValueError, match="do not commute"):
        pm.Circuit.from_qiskit(circuit)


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


def test_inputs_loops_and_boxes_of_a_file(tmp_path):
    (tmp_path / "c.qasm").write_text(
        'include "stdgates.inc"; input float a; qubit[3] q;'
        "for int i in [1:3] { rx(0.5 * i) q[2]; box { cx q[2], q[0]; } } rz(1 - 2 * a) q[1];"
    )
    expected = pm.Circuit(3)
    for angle in (0.5, 1.0, 1.5):
        expected.rx(angle, 2).cx((2, 0))
    assert pm.Circuit.from_file(tmp_path / "c.qasm") == expected.rz(1 - 2 * pm.Parameter("a"), 1)


def test_lines_that_recur_keep_their_meaning(tmp_path):
    lines = ['include "stdgates.inc";', "qubit q;", "x q;", "s q;", "inv @", "s q;", "x q;"]
    lines += ["for int i in [1:2]", "x q;", "for int i in [1:2] {", "s q;", "}", "/*", "x q;", "*/"]
    (tmp_path / "c.qasm").write_text("\n".join([*lines, "s q;"]))
    expected = pm.Circuit(1).x(0).s(0).sdg(0).x([0, 0, 0]).s([0, 0, 0])
    assert pm.Circuit.from_file(tmp_path / "c.qasm") == expected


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
