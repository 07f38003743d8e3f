"""OpenQASM as Qiskit, Braket, PennyLane and pytket write it."""

import operator

import numpy as np
import pennylane as qml
import pytest
from qiskit import QuantumCircuit, qasm3
from qiskit.circuit import Parameter, ParameterVector
from qiskit.quantum_info import SparsePauliOp, Statevector

import paulium as pm
from qasm_matrices import assert_acts_as, built_in_u, controlled, real_first_u
from qiskit_support import assert_same_action, every_standard_gate


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "c.qasm").write_text(text, "utf-8")
        return pm.Circuit.from_file(tmp_path / "c.qasm")

    return read


@pytest.mark.parametrize("options", [{}, {"disable_constants": True}, {"basis_gates": ["U", "h"]}])
def test_qiskits_files_without_a_library(read, options):
    bell = QuantumCircuit(2)
    bell.h(0)
    bell.cx(0, 1)
    circuit = read(qasm3.dumps(bell, includes=(), **options))
    assert pm.expectation("XX", circuit).value == pytest.approx(1)
    source = every_standard_gate()
    # Qiskit has no definition to write for it.
    source.data = [gate for gate in source.data if gate.name != "id"]
    assert_same_action(read(qasm3.dumps(source, includes=(), **options)), source)


@pytest.mark.parametrize("name", ["θ", "theta", "my_angles"])
def test_qiskits_parameters_keep_their_order(read, name):
    source = QuantumCircuit(12)
    for qubit, angle in enumerate([*ParameterVector(name, 11), Parameter("a")]):
        source.ry(angle, qubit)
    angles, weights = np.random.default_rng(0).uniform(-3, 3, (2, 12))
    op = SparsePauliOp.from_sparse_list([("Z", [q], w) for q, w in enumerate(weights)], 12)
    circuit = read(qasm3.dumps(source)).bind(angles)
    value = pm.expectation(pm.PauliSum([(f"Z{q}", w) for q, w in enumerate(weights)]), circuit)
    expected = Statevector(source.assign_parameters(angles)).expectation_value(op)
    assert value.value == pytest.approx(expected.real)


@pytest.mark.parametrize(
    ("before", "after", "u"),
    [
        ('include "stdgates.inc";', "", built_in_u),
        ("i $0;", "", real_first_u),
        ("", "#pragma braket result state_vector", real_first_u),
        ("gate U(t, f, l) a { u3(t, f, l) a; gphase((f + l) / 2); }", "", real_first_u),
    ],
)
def test_a_file_that_shows_whose_u_it_means(read, before, after, u):
    circuit = read(f"{before}\ngate g a {{ U(1, 2, 3) a; }} ctrl @ g $0, $1;\n{after}\n")
    assert_acts_as(circuit, controlled(u(1, 2, 3)))


@pytest.mark.parametrize(
    "text",
    [
        "ctrl @ U(pi, 0, pi) $0, $1;",
        "negctrl @ inv @ U(1, 2, 3) $0, $1;",
        "pow(0.5) @ U(pi, 0, pi) $0;",
        "input float a; ctrl @ U(a, 0, 0) $0, $1;",
        "gate g a { pow(2) @ U(1, 2, 3) a; h a; } gate f a { g a; } ctrl @ f $0, $1;",
        "gate g a { for int k in [1:2] U(1, 2, 3) a; } cnot $0, $1; ctrl @ g $0, $1;",
        'include "stdgates.inc"; ctrl @ U(1, 2, 3) $0, $1;\n#pragma braket result state_vector\n',
    ],
)
def test_a_file_that_leaves_the_phase_of_u_open_is_refused(read, text):
    with pytest.raises(ValueError, match=r"line 1: .*phase of U.*stdgates\.inc.*gate U"):
        read(text)


def test_an_open_phase_of_u_that_does_not_show_is_read(read):
    circuit = read("pow(-2) @ U(1, 2, 3) $1; ctrl @ U(0, 2, 3) $0, $1;")
    first = np.kron(np.eye(2), np.linalg.matrix_power(built_in_u(1, 2, 3), -2))
    assert_acts_as(circuit, controlled(built_in_u(0, 2, 3)) @ first)


def test_pennylanes_files(read):
    def gates():
        qml.RY(0.7, 0)
        qml.GlobalPhase(0.3)
        qml.GlobalPhase(-1e-05, wires=[0, 1])
        qml.Identity([0, 1])
        qml.SX(1)
        result = qml.measure(0)
        qml.cond(result, qml.RX)(0.4, 1)
        qml.cond(result, qml.GlobalPhase)(0.4)
        qml.IsingXY(0.9, [0, 1])

    tape = qml.tape.make_qscript(gates)()
    circuit = read(qml.to_openqasm(tape))

    @qml.qnode(qml.device("default.qubit"))
    def theirs():
        gates()
        return [qml.expval(op) for op in (qml.Z(0), qml.Z(1), qml.Y(1), qml.X(0) @ qml.Z(1))]

    values = pm.expectations(["Z0", "Z1", "Y1", "X0 Z1"], circuit).values.ravel()
    np.testing.assert_allclose(values, theirs(), atol=1e-12)


PYTKET = """OPENQASM 2.0; include "hqslib1.inc"; qreg q[4]; creg c[3]; creg tk_SCRATCH_BIT[2];
ry(0.7) q[0]; ry(1.3) q[1]; ry(2.1) q[2]; barrier q[0],q[1],c[0];
measure q[0] -> c[0]; measure q[1] -> c[1]; measure q[2] -> c[2];
"""
TESTS = {"==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le}
TESTS |= {">": operator.gt, ">=": operator.ge}


@pytest.mark.parametrize(
    ("text", "holds"),
    [
        *((f"if(c{name}3)", lambda c, test=test: test(c, 3)) for name, test in TESTS.items()),
        ("if(c!=0)", lambda c: c != 0),
        ("if(c<9)", lambda c: True),
        ("if(c[0]==1)", lambda c: c & 1),
        ("if (c [2]\n == 0)", lambda c: c < 4),
        ("if(c[1]==1) x q[3]; if(c[0]!=0)", lambda c: c % 4 in (1, 2)),
        ("c = 5; if(c==5)", lambda c: True),
        ("c = (c & 6); c[1] = 0; if(c==4)", lambda c: c >= 4),
        ("if(c>=6) tk_SCRATCH_BIT[1] = 1; if(tk_SCRATCH_BIT==2)", lambda c: c >= 6),
        ("if(c==2) c = 7; if(c[2]==1)", lambda c: c == 2 or c >= 4),
        ("if(c[0]==1) measure q[1] -> c[2]; if(c[2]==1)", lambda c: c & (2 if c & 1 else 4)),
        (
            "tk_SCRATCH_BIT[0] = ((c[0] ^ c[1]) & (~ c[2])); if(tk_SCRATCH_BIT[0]==1)",
            lambda c: c in (1, 2),
        ),
    ],
)
def test_pytkets_conditions(read, text, holds):
    ones = np.sin(np.array([0.7, 1.3, 2.1]) / 2) ** 2
    chances = [np.where(c >> np.arange(3) & 1, ones, 1 - ones).prod() for c in range(8)]
    expected = sum(-chance if holds(c) else chance for c, chance in enumerate(chances))
    assert pm.expectation("Z3", read(f"{PYTKET}{text} x q[3];")).value == pytest.approx(expected)


@pytest.mark.parametrize(
    "text",
    ["c = c + 1;", "c = ~c;", "c = f(c);", "q = 1;", "if(c[3]==1) x q;", "if(d!=0) x q;", "c =;"],
)
def test_other_classical_operations_of_version_2_are_refused(read, text):
    with pytest.raises(ValueError, match=r"line 6: .*assignments and tests may use only"):
        read(f"{PYTKET}if(c\n!=0) x q[3];\n{text}")


@pytest.mark.parametrize("text", ["if(c==1) if(c[0]==1) x q[3];", "opaque o a; o q[3];"])
def test_later_faults_keep_their_lines(read, text):
    with pytest.raises(ValueError, match="line 5: "):
        read(PYTKET + "if(c!=0) x q[3];" * 9 + f"\n{text}\n" + "x q[3];\n" * 50)


def test_a_programs_own_gphase_and_id_act(read):
    text = "qreg id[2]; gate gphase(t) a { rx(t) a; } gphase(0.3) id[0]; cx id[0], id[1];"
    assert read('include "qelib1.inc";' + text) == pm.Circuit(2).rx(0.3, 0).cx((0, 1))
