import numpy as np
import pytest
from qiskit import QuantumCircuit, qasm2, qasm3
from qiskit.circuit.library import PauliEvolutionGate, get_standard_gate_name_mapping
from qiskit.quantum_info import Operator, SparsePauliOp, random_clifford

import paulium as pm
from support import dense, random_sum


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
        ("OPENQASM 2.0; qreg q[1]; creg c[1]; measure q -> c; U(1,0,0) q;", "after a measurement"),
        ("OPENQASM 2.0; qreg q[1]; creg c[1]; if (c==1) U(1,0,0) q;", "instruction 1.*classical"),
        ("OPENQASM 2.0; qreg q[1]; opaque box a; box q;", "box is not a gate"),
        ("OPENQASM 2.0; qreg q[99999999999];", "limit"),
    ],
)
def test_a_refusal_names_the_file_and_the_place(tmp_path, text, cause):
    (tmp_path / "bad.qasm").write_text(text)
    with pytest.raises(ValueError, match=rf"bad\.qasm: .*{cause}"):
        pm.Circuit.from_file(tmp_path / "bad.qasm")


def test_an_evolution_that_needs_a_product_formula_is_refused():
    circuit = QuantumCircuit(1)
    circuit.append(PauliEvolutionGate(SparsePauliOp(["X", "Z"]), 0.4), [0])
    with pytest.raises(ValueError, match="do not commute"):
        pm.Circuit.from_qiskit(circuit)
