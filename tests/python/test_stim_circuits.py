import itertools

import numpy as np
import pytest
import stim

import paulium as pm

LABELS = ["".join(letters) for letters in itertools.product("IXYZ", repeat=3)]
SHOTS = 20_000
UNITARIES = [
    f"{name} 2 0 0 1" if gate.is_two_qubit_gate else f"{name} 2 0"
    for name, gate in stim.gate_data().items()
    if gate.is_unitary and not gate.takes_pauli_targets
]
UNITARIES += ["SPP X0*!Y2 Z1", "SPP_DAG Y0*Z1*X2 !Z0", "SPP X0*Z0*X1*Z1 X2*X2 X1*Z1*X1"]


def test_every_unitary_has_stims_tableau():
    rng = np.random.default_rng(0)
    op = dict(zip(LABELS, rng.normal(size=64), strict=True))
    for text in UNITARIES:
        circuit = stim.Circuit(text + "\nI 2")
        expected = {}
        for label, value in op.items():
            image = stim.PauliString(label).before(circuit)
            expected[str(image)[1:].replace("_", "I")] = image.sign * value
        evolved = pm.propagate(op, pm.Circuit.from_stim(circuit)).operator
        assert (evolved - pm.PauliSum(expected)).norm() < 1e-12, text


@pytest.mark.parametrize(
    "text",
    [
        "X_ERROR(0.1) 0\nY_ERROR(0.2) 1\nZ_ERROR[tag](0.3) 2",
        "DEPOLARIZE1(0.3) 0 0\nDEPOLARIZE2(0.4) 2 1",
        "PAULI_CHANNEL_1(0.05, 0.15, 0.3) 1",
        f"PAULI_CHANNEL_2({', '.join(str(k % 7 / 50) for k in range(15))}) 2 0",
        "HERALDED_ERASE(0.4) 0\nHERALDED_PAULI_CHANNEL_1(0.3, 0.05, 0.1, 0.2) 1",
        "E(0.2) X0 Y1 Z0\nE(0.3) Z2\nI_ERROR(0.5) 0",
        "E(0.4) X0 Y2\nELSE_CORRELATED_ERROR(0.5) Z2\nTICK\nELSE_CORRELATED_ERROR(0.6) Y1 Y0\nH 0",
        "R 0\nRX 1 1\nRY 2",
        "MR 0\nMRX(0.2) !1\nMRY 2",
        "M(0.3) !0\nMX 1\nMY 2\nMPAD 1",
        "MXX 0 1\nMYY !1 2",
        "MZZ 0 2\nMPP(0.1) X0*!Y1*Z2 Y1*Y1",
        "REPEAT 3 {\nC_XYZ 0\nREPEAT[tag] 2 {\nX_ERROR(0.1) 0\nCX 0 1\n}\nSQRT_Y 1\n}",
    ],
)
def test_noise_and_measurements_agree_with_stims_samples(text):
    # With each qubit half of a Bell pair, the stabilisers at the end tell the whole channel.
    pairs = stim.Circuit("H 3 4 5\nCX 3 0 4 1 5 2")
    quiet = stim.Circuit(text).without_noise()
    simulator = stim.TableauSimulator(seed=1)
    simulator.do(pairs + quiet)
    stabilisers = simulator.canonical_stabilizers()
    circuit = pairs + stim.Circuit(text)
    ours = pm.Circuit.from_stim(circuit)
    for stabiliser in stabilisers:
        circuit.append("MPP", stim.target_combined_paulis(stabiliser))
    signs = 1 - 2.0 * circuit.compile_sampler(seed=2).sample(SHOTS)[:, -6:]
    for chosen in itertools.product([False, True], repeat=6):
        product = stim.PauliString(6)
        for factor in itertools.compress(stabilisers, chosen):
            product *= factor
        value = product.sign * pm.expectation(str(product)[1:].replace("_", "I"), ours).value
        assert value == pytest.approx(signs[:, chosen].prod(axis=1).mean(), abs=0.03)


def test_a_chain_of_errors_is_exact():
    circuit = pm.Circuit.from_stim("E(0.2) X0\nELSE_CORRELATED_ERROR(0.25) X1")
    values = pm.expectations(["Z0", "Z1", "Z0 Z1"], circuit).values
    np.testing.assert_allclose(values.ravel(), [0.6, 0.6, 0.2])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("# nothing", "no circuit"),
        ("H 0\nH 1\nFOO 0", "line 3: .*FOO"),
        ("REPEAT 2 {\n  CX 0\n}", "line 2"),
        ("REPEAT 2 {\n  H 0\n", "not valid stim"),
        ("H 99999999", "line 1"),
        ("M 0\nCX 0 1\n\nCX rec[-2] 1", r"line 4 \(CX\): .*before the first"),
        ("REPEAT 2 {\nCZ 0 sweep[1]\n}", r"line 2 \(CZ\): classical control"),
        ("E(0.1) X0\nH 0\nELSE_CORRELATED_ERROR(0.1) X0", "line 3.*directly follow"),
        ("E(0.1) X0 X1\nELSE_CORRELATED_ERROR(0.1) X2 X3", "line 2.*three qubits"),
        ("MPP X0*Z0", "line 1.*Hermitian"),
        ("H 0\nREPEAT 99999999 {\nREPEAT 99999999 {\nH 0\n}\n}", r"line 2 \(REPEAT\).*limit"),
        pytest.param("REPEAT 1 {\n" * 10**5 + "}\n" * 10**5, "nested", id="deep"),
    ],
)
def test_a_refusal_names_the_file_and_the_line(tmp_path, text, cause):
    (tmp_path / "bad.stim").write_text(text, "utf-8-sig", newline="\r\n")
    with pytest.raises(ValueError, match=rf"bad\.stim: .*{cause}"):
        pm.Circuit.from_file(tmp_path / "bad.stim")


def test_a_refusal_counts_the_instructions_of_a_circuit():
    with pytest.raises(ValueError, match=r"instruction 3 \(CX\)"):
        pm.Circuit.from_stim(stim.Circuit("M 0\nTICK\nCX rec[-2] 1"))
