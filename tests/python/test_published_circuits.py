"""Circuit files as they were published, against Qiskit, stim and their publishers' figures."""

import re

import numpy as np
import pytest
import stim
from qiskit import QuantumCircuit, qasm3
from qiskit.quantum_info import DensityMatrix, Kraus, Pauli, StabilizerState, Statevector

import paulium as pm
from support import random_label, shared_data

SMALL = "adder_n4 adder_n10 basis_change_n3 bell_n4 dnn_n2 fredkin_n3 hhl_n7 ising_n10 iswap_n2"
SMALL += " pea_n5 qaoa_n6 qft_n4 teleportation_n3 vqe_n4 wstate_n3"


def read_both(name):
    path = shared_data(name)
    theirs = qasm3.load(path) if "qasm3" in name else QuantumCircuit.from_qasm_file(str(path))
    return pm.Circuit.from_file(path), theirs.remove_final_measurements(inplace=False)


def assert_same_values(ours, state, labels):
    expected = [state.expectation_value(Pauli(label[::-1])) for label in labels]
    assert np.abs(expected).max() > 0.01
    values = [pm.expectation(label, ours).value for label in labels]
    np.testing.assert_allclose(values, expected, atol=1e-9)


def one_qubit_labels(width, qubits):
    return [("I" * q + letter).ljust(width, "I") for q in qubits for letter in "XYZ"]


@pytest.mark.parametrize("name", [f"qasm2/{name}" for name in SMALL.split()] + ["qasm3/spec_qft"])
def test_small_files_give_qiskits_values(name):
    ours, theirs = read_both(name + ".qasm")
    width, rng = ours.num_qubits, np.random.default_rng(0)
    labels = one_qubit_labels(width, range(width) if width < 10 else [0, 9])
    labels += [random_label(rng, width) for _ in range(20 * (width < 6))]
    assert_same_values(ours, Statevector(theirs), labels)


@pytest.mark.parametrize(("name", "letter"), [("qaoa_n6", "X"), ("hhl_n7", "Z")])
def test_skipping_terms_keeps_the_value(name, letter):
    ours, theirs = read_both(f"qasm2/{name}.qasm")
    expected = Statevector(theirs).expectation_value(Pauli(letter), [0])
    assert pm.expectation(letter + "0", ours).value == pytest.approx(expected, abs=1e-9)


def test_gates_after_measurements():
    ours, theirs = read_both("qasm2/bb84_n8.qasm")
    averaged = QuantumCircuit(8)
    measurement = Kraus([np.diag([1, 0]), np.diag([0, 1])])
    for step in theirs.data:
        qubits = [theirs.find_bit(qubit).index for qubit in step.qubits]
        averaged.append(measurement if step.name == "measure" else step.operation, qubits)
    assert_same_values(ours, DensityMatrix(averaged), one_qubit_labels(8, range(8)))


@pytest.mark.parametrize("name", ["bv_n280", "ghz_n127"])
def test_wide_clifford_files(name):
    ours, theirs = read_both(f"qasm2/{name}.qasm")
    generators = StabilizerState(theirs).clifford.to_labels(mode="S")[::9]
    values = pm.expectations([label[:0:-1] for label in generators], ours).values.ravel()
    assert values.tolist() == [float(label[0] + "1") for label in generators]


def test_a_wide_shallow_file_within_a_light_cone():
    ours, theirs = read_both("qasm2/ising_n98.qasm")
    window = QuantumCircuit(9)
    for step in theirs.data:
        qubits = [theirs.find_bit(qubit).index - 60 for qubit in step.qubits]
        if all(0 <= qubit < 9 for qubit in qubits):
            window.append(step.operation, qubits)
    expected = [Statevector(window).expectation_value(Pauli(letter), [4]) for letter in "XYZ"]
    assert np.abs(expected).max() > 0.01
    values = pm.expectations(["X64", "Y64", "Z64"], ours).values.ravel()
    np.testing.assert_allclose(values, expected, atol=1e-9)


@pytest.mark.parametrize(("molecule", "energy"), [("H2", -1.1372704), ("H4", -1.9778374)])
def test_tangelos_energies(molecule, energy):
    text = shared_data(f"hamiltonians/tangelo/mol_{molecule}_qubitham.data").read_text()
    terms = [(label or "I", complex(c)) for c, label in re.findall(r"(\S+) \[(.*?)\]", text)]
    circuit = pm.Circuit.from_file(shared_data(f"hamiltonians/tangelo/{molecule}_UCCSD.qasm"))
    assert pm.expectation(terms, circuit).value == pytest.approx(energy, abs=1e-6)


@pytest.mark.parametrize(
    ("name", "qubits", "counts"),
    [
        ("qasm3/tracker_anderson_trotter1", 64, {"x": 32}),
        ("tracker/ole/49Q_OLE_circuit_L_3_b_0.25_delta0.15", 156, {"cz": 648}),
        ("tracker/floquet_ising/floquet_mixed_field_ising_mag_51qx16c", 51, {"cx": 2 * 896}),
    ],
)
def test_the_trackers_files_load(name, qubits, counts):
    circuit = pm.Circuit.from_file(shared_data(name + ".qasm"))
    assert circuit.num_qubits == qubits
    assert counts.items() <= circuit.gate_counts().items()


@pytest.mark.parametrize(
    "name", ["surface_code_Z_d3_r3", "midout_color_code_X_d3_r3", "pymatching_tagged_circuit"]
)
def test_stim_files_give_stims_samples(name):
    path = shared_data(f"stim/{name}.stim")
    ours, theirs = pm.Circuit.from_file(path), stim.Circuit.from_file(path)
    # Each file ends with measurements. The parities that its last detectors watch are far from 0.
    measured, products = [], []
    for step in theirs:
        if step.name in ("M", "MX"):
            measured += [f"{step.name[1:] or 'Z'}{target.value}" for target in step.targets_copy()]
        elif step.name in ("DETECTOR", "OBSERVABLE_INCLUDE"):
            product = stim.PauliString(0)
            for target in step.targets_copy():
                product *= stim.PauliString(measured[target.value])
            products.append(product)
    products += [stim.PauliString(label) for label in measured[-ours.num_qubits :]]
    values = []
    for product in (product for product in products if product.weight):
        probed = theirs.copy()
        probed.append("MPP", stim.target_combined_paulis(product))
        sampled = 1 - 2 * probed.compile_sampler(seed=1).sample(20_000)[:, -1].mean()
        label = " ".join(f"{'IXYZ'[product[q]]}{q}" for q in product.pauli_indices())
        values.append(product.sign.real * pm.expectation(label, ours).value)
        assert values[-1] == pytest.approx(sampled, abs=4 * np.sqrt((1 - sampled**2) / 20_000))
    assert any(0.4 < abs(value) < 1 for value in values)


def test_a_file_that_is_invalid_as_published_is_refused():
    with pytest.raises(ValueError, match="line 225: 'q' is not defined"):
        pm.Circuit.from_file(shared_data("qasm2/vqe_uccsd_n4.qasm"))
