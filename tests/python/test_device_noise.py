"""Pauli-Lindblad noise and Aer's noise models, against dense matrices and Aer."""

import pickle
import warnings

import numpy as np
import pytest
from qiskit import QuantumCircuit, transpile
from qiskit.circuit import Delay
from qiskit.providers.fake_provider import GenericBackendV2
from qiskit.quantum_info import PauliLindbladMap, SparsePauliOp, random_unitary
from qiskit_aer import AerSimulator, noise

import paulium as pm
from paulium.qiskit import Estimator
from support import dense, pauli_matrix, random_circuit, random_label, random_sum, script


def random_generators(rng, qubits, count):
    labels = []
    for _ in range(count):
        letters = np.array(list(random_label(rng, qubits)))
        letters[rng.permutation(qubits)[rng.choice([1, 2, 2, qubits]) :]] = "I"
        labels.append("".join(letters))
    return labels


def lindblad_problem(rng, qubits, least, layers=4):
    """A circuit, and what it does to a matrix in the Heisenberg picture."""
    circuit, steps = pm.Circuit(qubits), []
    for _ in range(layers):
        gates, unitary = random_circuit(rng, qubits, 10)
        labels, rates = random_generators(rng, qubits, 8), rng.uniform(least, 0.05, 8)
        circuit += gates.pauli_lindblad(labels, rates)
        steps.append((unitary, labels, rates))

    def heisenberg(matrix):
        for unitary, labels, rates in reversed(steps):
            for string, rate in zip(map(pauli_matrix, labels), rates, strict=True):
                p = (1 - np.exp(-2 * rate)) / 2
                matrix = (1 - p) * matrix + p * string @ matrix @ string
            matrix = unitary.conj().T @ matrix @ unitary
        return matrix

    return circuit, heisenberg


@pytest.mark.parametrize("seed", range(6))
def test_lindblad_noise_agrees_with_matrices_in_both_pictures(seed):
    rng = np.random.default_rng(seed)
    circuit, heisenberg = lindblad_problem(rng, 5, -0.05)
    op, rho = random_sum(rng, 5, 4), random_sum(rng, 5, 200)
    moved = pm.propagate(op, circuit).operator
    assert np.abs(dense(moved) - heisenberg(dense(op))).max() < 1e-12
    evolved = pm.propagate(rho, circuit, picture="schrodinger").operator
    assert evolved.overlap(op) == pytest.approx(rho.overlap(moved), abs=1e-12)
    assert pickle.loads(pickle.dumps(circuit)) == circuit


@pytest.mark.parametrize(
    "limits",
    [{"threshold": 0.05}, {"max_terms": 6}, {"max_weight": 2}, {"max_error": 0.5}],
    ids=str,
)
def test_the_error_bound_allows_for_negative_rates(limits):
    dropped = 0
    for seed in range(20):
        rng = np.random.default_rng(seed)
        circuit, heisenberg = lindblad_problem(rng, 4, -0.15, layers=3)
        op = random_sum(rng, 4, 3, real=True) + "0.001 X0"
        found = pm.propagate(op, circuit, **limits)
        error = np.linalg.norm(dense(found.operator) - heisenberg(dense(op)), 2)
        assert error <= found.error_bound + 1e-12
        assert found.error_bound <= limits.get("max_error", np.inf)
        dropped += error > 1e-9
    assert dropped > 5


def test_the_bound_is_tight_and_counts_only_the_light_cone(tmp_path):
    step = pm.Circuit(50).pauli_lindblad([f"X{q}" for q in range(50)], -0.5).rzz(0.1, (0, 1))
    op, lost = "Z0 + 0.001 Z1", 0.001 * np.exp(2 * np.arange(4))
    assert pm.time_series(op, step, 3, threshold=0.01).error_bound == pytest.approx(lost)
    stops = 0
    while True:
        try:
            found = pm.time_series(op, step, 3, threshold=0.01, checkpoint=tmp_path, max_seconds=0)
            break
        except pm.Checkpointed:
            stops += 1
    assert stops > 0
    assert found.error_bound == pytest.approx(lost)


@pytest.mark.parametrize("apart", [False, True])
def test_noise_and_its_inverse_give_the_clean_value(apart):
    rng = np.random.default_rng(5)
    clean, undone = pm.Circuit(7), pm.Circuit(7)
    for _ in range(6):
        gates, labels = random_circuit(rng, 7, 20)[0], random_generators(rng, 7, 40)
        rates = rng.uniform(0, 0.05, 40)
        clean += gates
        # An idle gate between the two keeps their rates from being added up first.
        undone += gates.copy().pauli_lindblad(labels, rates).rz(0, [0] * apart)
        undone.pauli_lindblad(labels, -rates)
    op = random_sum(rng, 7, 30, real=True)
    wanted = pm.expectation(op, clean, "+").value
    assert abs(wanted) > 0.01
    assert pm.expectation(op, undone, "+").value == pytest.approx(wanted, abs=1e-10)
    if not apart:
        cut, plain = (pm.expectation(op, c, "+", threshold=1e-3) for c in (undone, clean))
        assert (cut.value, cut.error_bound) == (plain.value, pytest.approx(plain.error_bound))


def test_converge_does_not_settle_on_what_inverse_noise_would_bring_back():
    generators = [f"{p}{q}" for q in range(7) for p in "XYZ"]
    step = pm.models.kicked_ising(pm.lattices.chain(7), 0.9, 0.9).pauli_lindblad(generators, 0.05)
    circuit = pm.Circuit(7).pauli_lindblad(generators, -0.3) + step * 6
    with pytest.warns(UserWarning, match="not settled"):
        found = pm.converge("Z3", circuit, [1e-2, 3e-3, 1e-3])
    assert 0.4 < abs(found.value - pm.expectation("Z3", circuit).value) < found.uncertainty
    mild = step.pauli_lindblad(generators, -0.0501) * 3
    assert pm.converge("Z3", mild, [1e-4, 1e-5, 1e-6]).settled


def test_derivatives_through_inverse_noise():
    rng = np.random.default_rng(2)
    a, op = pm.Parameter("a"), random_sum(rng, 4, 5, real=True)
    circuit = pm.Circuit(4)
    for q in range(3):
        circuit += lindblad_problem(rng, 4, -0.5, layers=1)[0].ry(a, q)
    values = [pm.expectation(op, circuit, "+", [0.3 + x]).value for x in (-1e-5, 1e-5)]
    slope = pytest.approx((values[1] - values[0]) / 2e-5, rel=1e-6)
    assert pm.gradient(op, circuit, "+", [0.3]).by_parameter["a"] == slope
    assert pm.surrogate(op, circuit, "+", [0.3]).value_and_gradient([0.3])[1][0] == slope
    with pytest.raises(ValueError, match="negative rates could enlarge"):
        pm.gradient("Z0", pm.Circuit(1).rx(0.1, 0).pauli_lindblad(["X0"], -10))


def device_layer(edges, rng):
    labels = [f"{p}{q}" for q in range(max(map(max, edges)) + 1) for p in "XYZ"]
    labels += [f"{p}{a} {q}{b}" for a, b in edges for p in "XYZ" for q in "XYZ"]
    return labels, rng.uniform(0, 2e-4, len(labels))


def test_a_devices_generators_add_no_stage():
    edges = pm.lattices.heavy_hex()
    step = pm.models.kicked_ising(edges, 0.6, 0.8)
    noisy = step.copy().pauli_lindblad(*device_layer(edges, np.random.default_rng(0)))
    assert len(noisy) - len(step) > 1000
    clean, damped = (pm.expectation("Z62", c * 5, threshold=1e-4) for c in (step, noisy))
    assert damped.stats.stages == clean.stats.stages
    assert 0 < damped.value < clean.value


def test_qiskits_and_aers_channels_stay_sparse():
    labels, rates = ["X" * 60, "I" * 58 + "YZ", "Z" + "I" * 59], [0.01, 0.02, 0.03]
    expected = pm.Circuit(60).pauli_lindblad([label[::-1] for label in labels], rates)
    error = noise.PauliLindbladError(labels, rates)
    for channel in (error, PauliLindbladMap.from_list(list(zip(labels, rates, strict=True)))):
        assert pm.Circuit.from_qiskit(channel) == expected
        assert pm.Circuit(60).pauli_lindblad(channel) == expected
    backwards = QuantumCircuit(60)
    backwards.append(error, range(59, -1, -1))
    assert pm.Circuit.from_qiskit(backwards) == pm.Circuit(60).pauli_lindblad(labels, rates)
    backwards.append(noise.PauliError(["I" * 60, "Y" * 60], [0.9, 0.1]), range(60))
    assert pm.Circuit.from_qiskit(backwards)[-1] == pm.Circuit(60).pauli_error(0.1, "Y" * 60)
    backwards.append(noise.PauliError(["I" * 9, "Y" * 9, "Z" * 9], [0.8, 0.1, 0.1]), range(9))
    with pytest.raises(ValueError, match="three qubits at most"):
        pm.Circuit.from_qiskit(backwards)


def by_aer(circuit, model):
    circuit = circuit.copy()
    circuit.save_density_matrix()
    simulator = AerSimulator(method="density_matrix", noise_model=model)
    return simulator.run(circuit, shots=1).result().data()["density_matrix"]


def random_error(rng, qubits):
    p = rng.uniform(0.01, 0.2)
    if qubits == 2 and rng.random() < 0.4:
        return (
            random_error(rng, 1)
            .tensor(random_error(rng, 1))
            .compose(noise.depolarizing_error(p, 2))
        )
    turn = random_unitary(2**qubits, rng).data
    kinds = [
        noise.depolarizing_error(p, qubits),
        noise.coherent_unitary_error(turn),
        noise.mixed_unitary_error([(turn, p), (np.eye(2**qubits), 1 - p)]),
        noise.pauli_error([("XYZ"[:qubits], p), ("I" * qubits, 1 - p)]),
    ]
    if qubits == 1:
        kinds += [noise.amplitude_damping_error(p, 0.2), noise.reset_error(p, p / 2)]
        kinds += [noise.thermal_relaxation_error(1, t2, p, 0.1) for t2 in (0.5, 1.5)]
    return kinds[rng.integers(len(kinds))]


@pytest.mark.parametrize("seed", range(12))
def test_a_noise_model_agrees_with_aer(seed):
    rng = np.random.default_rng(seed)
    model, circuit = noise.NoiseModel(), QuantumCircuit(4)
    for name, width in [("sx", 1), ("rx", 1), ("cx", 2), ("reset", 1), ("mine", 1), ("id", 1)]:
        model.add_all_qubit_quantum_error(random_error(rng, width), name)
    model.add_quantum_error(random_error(rng, 2), "cx", [1, 0], warnings=False)
    model.add_quantum_error(random_error(rng, 1), "rz", [2])
    model.add_all_qubit_quantum_error(noise.PauliLindbladError(["XI", "ZY"], [0.1, 0.03]), "rzz")
    model.add_all_qubit_quantum_error(random_error(rng, 3), "ccx")
    for _ in range(30):
        a, b, c = map(int, rng.permutation(4)[:3])
        name, arguments, label = [
            *[("sx", [a], None), ("sx", [a], "mine"), ("sx", [a], "other"), ("id", [a], None)],
            *[(name, [rng.normal(), a], None) for name in ("rx", "rz", "ry")],
            *[("cx", [a, b], None), ("cx", [1, 0], None), ("cx", [0, 1], None)],
            *[("rzz", [0.3, a, b], None), ("ccx", [a, b, c], None), ("reset", [a], None)],
        ][rng.integers(13)]
        getattr(circuit, name)(*arguments)
        if label:
            gate = circuit.data[-1].operation.to_mutable()
            gate.label = label
            circuit.data[-1] = circuit.data[-1].replace(operation=gate)
    circuit.append(noise.PauliLindbladError(["XYZZ", "IIXI"], [0.1, 0.2]), [2, 0, 3, 1])
    op = random_sum(rng, 4, 60, real=True)
    wanted = by_aer(circuit, model).expectation_value(op.to_qiskit())
    found = pm.expectation(op, pm.Circuit.from_qiskit(circuit, noise_model=model))
    assert found.value == pytest.approx(wanted, abs=1e-8)


def test_the_estimator_runs_a_transpiled_circuit_on_a_devices_model():
    backend = GenericBackendV2(5, coupling_map=[[q, q + 1] for q in range(4)], seed=1)
    model = noise.NoiseModel.from_backend(backend)
    step = pm.models.kicked_ising(pm.lattices.chain(5), pm.Parameter("a"), 0.7)
    circuit = transpile((step * 3).to_qiskit(), backend, seed_transpiler=1)
    op = SparsePauliOp(["IIZZI", "XIIIY"], [1, 0.5]).apply_layout(circuit.layout)
    with pytest.warns(UserWarning, match="readout errors do not act"):
        [found] = (
            Estimator(noise_model=model, threshold=1e-6)
            .run([(circuit, op, [[0.3], [0.9]])])
            .result()
        )
    states = (by_aer(circuit.assign_parameters([a]), model) for a in (0.3, 0.9))
    assert found.data.evs == pytest.approx([rho.expectation_value(op) for rho in states], abs=1e-4)
    clean = Estimator().run([(circuit, op, [0.3])]).result()[0].data.evs
    assert abs(clean - found.data.evs[0]) > 1e-3


def test_channels_get_no_errors_and_pauli_gates_go_by_their_letters():
    model, circuit = noise.NoiseModel(), QuantumCircuit(2)
    for name, p in [("pauli", 0.5), ("XY", 0.2), ("quantum_channel", 0.3)]:
        model.add_all_qubit_quantum_error(noise.depolarizing_error(p, 2), name)
    circuit.pauli("XX", [0, 1])
    circuit.pauli("XY", [0, 1])
    circuit.append(noise.depolarizing_error(0.1, 2), [0, 1])
    wanted = by_aer(circuit, model).expectation_value(SparsePauliOp("ZZ"))
    assert pm.expectation("ZZ", pm.Circuit.from_qiskit(circuit, model)).value == pytest.approx(
        wanted
    )


def test_delays_relax_as_in_aer_after_its_pass():
    backend, circuit = GenericBackendV2(2, seed=2), QuantumCircuit(2)
    model = noise.NoiseModel.from_backend(backend, readout_error=False)
    circuit.x(0)
    circuit.delay(200_000, 0)
    qubits = backend.target.qubit_properties
    times = [qubit.t1 for qubit in qubits], [qubit.t2 for qubit in qubits]
    relaxed = noise.RelaxationNoisePass(*times, backend.dt, op_types=Delay)(circuit)
    found = pm.expectation("Z0", pm.Circuit.from_qiskit(relaxed, model)).value
    assert found == pytest.approx(by_aer(circuit, model).expectation_value(SparsePauliOp("IZ")))


def test_readout_errors_act_on_what_a_condition_reads():
    model, circuit = noise.NoiseModel(), QuantumCircuit(2, 1)
    model.add_readout_error(noise.ReadoutError([[0.9, 0.1], [0.3, 0.7]]), [0])
    model.add_all_qubit_quantum_error(noise.pauli_error([("X", 0.2), ("I", 0.8)]), "measure")
    model.add_all_qubit_quantum_error(noise.amplitude_damping_error(0.25), "x")
    circuit.measure(0, 0)
    with circuit.if_test((0, 1)):
        circuit.x(1)
    with pytest.warns(UserWarning, match="readout"):
        ours = pm.Circuit.from_qiskit(circuit, model)
    values = pm.expectations(["Z0", "Z1"], ours).values[:, 0]
    assert values == pytest.approx([0.6, 1 - 2 * 0.75 * (0.8 * 0.1 + 0.2 * 0.7)])
    for k, label in enumerate(["IZ", "ZI"]):
        circuit.save_expectation_value(SparsePauliOp(label), [0, 1], str(k))
    simulator = AerSimulator(method="density_matrix", noise_model=model, seed_simulator=1)
    sampled = simulator.run(circuit, shots=20_000).result().data()
    assert values == pytest.approx([sampled["0"], sampled["1"]], abs=0.025)


def test_noise_that_a_circuit_may_miss_is_warned_of():
    model, circuit = noise.NoiseModel(), QuantumCircuit(2)
    model.add_all_qubit_quantum_error(noise.depolarizing_error(0.1, 2), "cx")
    circuit.h(0)
    circuit.cx(0, 1)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        pm.Circuit.from_qiskit(circuit, model)
    circuit.swap(0, 1)
    circuit.delay(10, 0)
    circuit.append(noise.depolarizing_error(0.1, 1), [1])
    with pytest.warns(UserWarning, match="noise_model") as caught:
        pm.Circuit.from_qiskit(circuit, model)
    assert ["RelaxationNoisePass" in str(caught[0].message), "swap" in str(caught[1].message)] == [
        1,
        1,
    ]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([["X0", "Z1"], [0.1]], "each of the 2 generator"),
        ([["X0", "Z5"], 0.1], "does not fit"),
        ([["X0"], [np.nan]], "NaN"),
        ([["X0"], [-1000]], "-100 or more"),
        ([["X0"], [1j]], "real"),
        ([["X0"]], "generators and rates"),
    ],
)
def test_bad_generators_append_nothing(arguments, cause):
    circuit = pm.Circuit(2)
    with pytest.raises((ValueError, TypeError), match=cause):
        circuit.pauli_lindblad(*arguments)
    assert len(circuit) == 0


def test_ranks_give_the_same_value_and_bound():
    code = """
edges = pm.lattices.square(3)
step = pm.models.kicked_ising(edges, 0.5, 0.6)
labels = [f"{p}{a} Z{b}" for a, b in edges for p in "XYZ"]
step.pauli_lindblad(labels, np.random.default_rng(0).normal(0, 0.01, len(labels)))
found = pm.expectation("Z4", step * 5, threshold=1e-4, comm=pm.world())
if pm.world().rank == 0:
    print(found.value, f"{found.error_bound:.9g}")
"""
    assert script(code, ranks=2)[0] == script(code)[0]
