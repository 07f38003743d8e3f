import sys

import cirq
import numpy as np
import openfermion
import pennylane as qml
import pytest
from qiskit.circuit import Parameter
from qiskit.quantum_info import Pauli, PauliList, SparseObservable, SparsePauliOp

import paulium as pm
from support import dense, random_sum

# Each package's own matrix, with qubit 0 the most significant bit.
MATRICES = {
    "qiskit": lambda op: op.to_operator().reverse_qargs().data,
    "openfermion": lambda op: openfermion.get_sparse_operator(op, 4).toarray(),
    "pennylane": lambda op: qml.matrix(op, wire_order=range(4)),
    "cirq": lambda op: op.matrix(cirq.LineQubit.range(4)),
}
each_package = pytest.mark.parametrize("package", MATRICES)


def export(package, op):
    return getattr(op, "to_" + package)()


def convert(package, op):
    return getattr(pm.PauliSum, "from_" + package)(op)


@each_package
def test_an_export_has_the_same_matrix_in_its_package(package):
    op = random_sum(np.random.default_rng(1), 4, 20) + "Y0 Y1 Y2 - 2 I"
    assert op != {label[::-1]: value for label, value in op}
    np.testing.assert_allclose(MATRICES[package](export(package, op)), dense(op), atol=1e-14)


@each_package
@pytest.mark.parametrize(
    "text", ["(0.5-2j) X1 Y63 Z64 - Y130 + 1e-200j Z3 + 3 I", "Y0 Y1 Y2", "-2 I", "0 X2", "0"]
)
def test_a_round_trip_is_exact(package, text):
    op = pm.PauliSum(text)
    assert convert(package, export(package, op)) == op


def test_operators_written_in_each_package():
    q = cirq.LineQubit.range(4)
    written = {
        "qiskit": SparsePauliOp(["YIXI", "IIIZ", "IIII"], [0.5j, -1, 2]),
        "openfermion": openfermion.QubitOperator("0.5j [X1 Y3] - [Z0] + 2 []"),
        "pennylane": 0.5j * qml.Y(3) @ qml.X(1) - qml.Z(0) + 2 * qml.Identity(0),
        "cirq": 0.5j * cirq.X(q[1]) * cirq.Y(q[3]) - cirq.Z(q[0]) + 2,
    }
    for package, op in written.items():
        assert convert(package, op) == "0.5j X1 Y3 - Z0 + 2", package


def test_qiskits_labels_phases_and_projectors():
    read = pm.PauliSum.from_qiskit
    assert read(SparsePauliOp("IX")).to_dict() == {"XI": 1}
    assert read(Pauli("-iYZ")) == "-1j Z0 Y1"
    assert read(PauliList(["iXI", "-IY"])) == "1j X1 - Y0"
    kept = SparsePauliOp("XY", 2)
    kept.paulis = PauliList(["-iXY"])
    np.testing.assert_allclose(dense(read(kept)), kept.to_operator().reverse_qargs().data)
    assert read(SparseObservable("1X")) == "0.5 X0 - 0.5 X0 Z1"
    assert read(2e-200 * SparseObservable("1X")) == "1e-200 X0 - 1e-200 X0 Z1"
    assert pm.PauliSum("X0").to_qiskit(3) == SparsePauliOp("IIX")


def test_named_qubits_need_a_list():
    grid = cirq.GridQubit.rect(1, 3)[::-1]
    op = pm.PauliSum("X0 Y2")
    assert op.to_cirq(grid) == cirq.PauliSum.wrap(cirq.X(grid[0]) * cirq.Y(grid[2]))
    assert pm.PauliSum.from_cirq(op.to_cirq(grid), grid) == op
    assert pm.PauliSum.from_cirq(-cirq.DensePauliString("XIY")) == -op
    assert op.to_pennylane("cba").pauli_rep == (qml.X("c") @ qml.Y("a")).pauli_rep
    assert pm.PauliSum.from_pennylane(qml.X("c") @ qml.Y("a"), "cba") == op
    with pytest.raises(ValueError, match="list it in qubits"):
        pm.PauliSum.from_cirq(op.to_cirq(grid))
    with pytest.raises(ValueError, match="list it in wires"):
        pm.PauliSum.from_pennylane(qml.X("a"))
    with pytest.raises(ValueError, match="2 entries for 3 qubits"):
        op.to_pennylane("ab")
    with pytest.raises(ValueError, match="twice"):
        op.to_pennylane("aba")


def test_what_is_no_sum_of_paulis_with_numbers_is_refused():
    with pytest.raises(TypeError, match="bind its parameters"):
        pm.PauliSum.from_qiskit(SparsePauliOp(["X"], np.array([Parameter("t")])))
    with pytest.raises(TypeError, match="map fermions"):
        pm.PauliSum.from_openfermion(openfermion.FermionOperator("1^ 0"))
    with pytest.raises(ValueError, match="not a sum of Pauli words"):
        pm.PauliSum.from_pennylane(qml.Hermitian(np.eye(2), 0))
    for package in MATRICES:
        with pytest.raises(TypeError, match="op must be"):
            convert(package, "XX")


@each_package
def test_an_absent_package_gives_the_install_command(package, monkeypatch):
    for module in (package, "qiskit.quantum_info"):
        monkeypatch.setitem(sys.modules, module, None)
    for call in (export, convert):
        with pytest.raises(ImportError, match=rf"pip install 'paulium\[{package}\]'"):
            call(package, pm.PauliSum("X0"))


def test_qiskits_operators_will_do_wherever_a_call_takes_a_sum():
    from qiskit.quantum_info import Pauli, SparseObservable, SparsePauliOp

    theirs, ours = SparsePauliOp(["IZ", "XY"], [1, 0.5]), pm.PauliSum("ZI + 0.5 YX")
    circuit = pm.Circuit(2).rx(0.3, 0).ry(0.4, 1)
    value = pm.expectation(ours, circuit).value
    assert pm.PauliSum(theirs) == ours == theirs
    assert pm.expectation(theirs, circuit).value == value
    assert pm.expectation(SparseObservable(theirs), circuit).value == value
    assert pm.expectations(theirs, circuit).values.tolist() == [[value]]
    assert pm.expectations(theirs.paulis, circuit).values.shape == (2, 1)
    assert ours + Pauli("-IX") == ours - "X0"
    assert pm.commutator(theirs, "X0") == pm.commutator(ours, "X0")
    assert pm.trotter(theirs, 0.1, 1) == pm.trotter(ours, 0.1, 1)
    assert pm.evolve("X0", theirs, [0.1], overlaps=theirs).overlaps.shape == (1, 1)
    assert pm.Circuit(2).evolution(0.1, theirs[0]) == pm.Circuit(2).evolution(0.1, "Z0")
