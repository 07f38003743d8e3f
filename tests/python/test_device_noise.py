"""Pauli-Lindblad noise and Aer's noise models, against dense matrices and Aer."""

import pickle

import numpy as np
import pytest
from qiskit import QuantumCircuit, transpile
from qiskit.circuit import (
    AnnotatedOperation,
    ControlModifier,
    Delay,
    Instruction,
    Parameter,
    Reset,
    library,
)
from qiskit.providers.fake_provider import GenericBackendV2
from qiskit.quantum_info import (
    DensityMatrix,
    Kraus,
    Operator,
    Pauli,
    PauliLindbladMap,
    SparsePauliOp,
    random_unitary,
)
from qiskit_aer import AerSimulator, noise
from qiskit_aer.primitives import EstimatorV2

import paulium as pm
from noise_support import random_kraus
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
    estimator = Estimator(noise_model=model, threshold=1e-6)
    [found] = estimator.run([(circuit, op, [[0.3], [0.9]])]).result()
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


def scrambled(*operations):
    circuit = QuantumCircuit(4)
    for qubit in range(4):
        circuit.u(1 + qubit / 3, 0.3, 0.1, qubit)
    for operation in operations:
        circuit.append(operation, [2, 0, 3, 1][: operation.num_qubits])
    return circuit


def assert_as_in_aer(circuit, model, reference=None):
    op = random_sum(np.random.default_rng(0), circuit.num_qubits, 100, real=True)
    wanted = by_aer(reference or circuit, model).expectation_value(op.to_qiskit())
    found = pm.expectation(op, pm.Circuit.from_qiskit(circuit, model)).value
    assert found == pytest.approx(wanted, abs=1e-8)


def model_of(**widths):
    rng, model = np.random.default_rng(0), noise.NoiseModel()
    for name, width in widths.items():
        model.add_all_qubit_quantum_error(noise.kraus_error(random_kraus(rng, width, 2)), name)
    return model


def labelled(gate):
    gate = gate.to_mutable()
    gate.label = "mine"
    return gate


def backend_model(**options):
    return noise.NoiseModel.from_backend(GenericBackendV2(4, seed=2), **options)


def test_a_delay_relaxes_as_in_aer():
    circuit = QuantumCircuit(1)
    circuit.x(0)
    circuit.delay(100, 0, "us")
    assert pm.expectation("Z", pm.Circuit.from_qiskit(circuit, backend_model())).value > -0.7
    assert_as_in_aer(circuit, backend_model())


def test_delays_relax_in_any_unit_and_in_loops():
    model, circuit = backend_model(temperature=60), scrambled(Delay(200_000), Delay(2e-5, "s"))
    model.add_quantum_error(noise.depolarizing_error(0.1, 1), "delay", [2])
    with circuit.for_loop(range(2)):
        circuit.cx(3, 1)
        circuit.delay(30, [1, 2, 3], "us")
    assert_as_in_aer(circuit, model)


def test_the_estimator_relaxes_a_delay_whose_duration_is_a_parameter():
    model, circuit = backend_model(), scrambled(Delay(Parameter("t"), "us"))
    [found] = Estimator(noise_model=model).run([(circuit, "IZII", [[10], [90]])]).result()
    states = (by_aer(circuit.assign_parameters([t]), model) for t in (10, 90))
    assert found.data.evs == pytest.approx([s.expectation_value(Pauli("IZII")) for s in states])


def test_any_pass_for_delays_acts_and_others_are_refused():
    model, circuit = model_of(rz=1), scrambled(Delay(16), library.XGate())
    drift = noise.LocalNoisePass(lambda op, on: library.RZGate(op.duration / 50 + on[0]), Delay)
    model._custom_noise_passes.append(drift)
    assert_as_in_aer(circuit, model)
    model._custom_noise_passes.append(noise.LocalNoisePass(lambda op, on: op, library.XGate))
    with pytest.raises(ValueError, match="LocalNoisePass is not for delays alone"):
        pm.Circuit.from_qiskit(circuit, model)


@pytest.mark.parametrize(
    ("gate", "widths"),
    [
        (library.CXGate(ctrl_state=0), {"cx": 2}),
        (library.CXGate(ctrl_state=0), {"x": 1, "cx_o0": 2}),
        (library.CXGate(ctrl_state=0, label="mine"), {"x": 1, "cx": 2, "mine": 1}),
        (labelled(library.XGate()).control(1), {"cx": 2, "mine": 1}),
        (labelled(library.XGate()).control(1, ctrl_state=0), {"x": 1, "cx": 2, "mine": 1}),
        (library.CCXGate(ctrl_state=1), {"x": 1, "ccx": 3}),
        (library.CPhaseGate(0.4, ctrl_state=0), {"x": 1, "cp": 2}),
        (labelled(library.PauliGate("XY")), {"XY": 2, "mine": 1}),
        (labelled(library.DiagonalGate([1, 1j])), {"diagonal": 1, "mine": 1}),
        (labelled(library.UnitaryGate(random_unitary(4, 1))), {"unitary": 2, "mine": 1}),
        (labelled(Reset()), {"reset": 1, "mine": 1}),
        (library.Initialize("1+"), {"reset": 1, "x": 1, "h": 1, "initialize": 2}),
        (library.Initialize(2, 2), {"reset": 1, "x": 1}),
        (library.SwapGate(), {"cx": 2}),
    ],
    ids=lambda value: getattr(value, "name", None) or "+".join(value),
)
def test_errors_find_their_gates_as_in_aer(gate, widths):
    assert_as_in_aer(scrambled(gate), model_of(**widths))


@pytest.mark.parametrize(
    "gate",
    [
        library.CHGate(ctrl_state=0),
        library.iSwapGate(),
        library.MCMTGate(library.XGate(), 2, 2, ctrl_state=1),
        library.PauliEvolutionGate(SparsePauliOp("XY"), 0.3),
        AnnotatedOperation(library.SGate(), ControlModifier(1, 0)),
    ],
    ids=lambda gate: gate.name,
)
def test_a_gate_that_aer_cannot_run_needs_a_name_in_the_model_or_a_transpiler(gate):
    circuit, model = scrambled(gate), model_of(cx=2)
    with pytest.raises(ValueError, match=r"instruction 5 .*does not name .*transpile"):
        pm.Circuit.from_qiskit(circuit, model)
    assert_as_in_aer(transpile(circuit, basis_gates=model.basis_gates), model)
    # With no error on any gate, its parts do not matter.
    reference = scrambled(library.UnitaryGate(Operator(gate)))
    assert_as_in_aer(circuit, model_of(measure=1), reference)


@pytest.mark.parametrize(
    "gate",
    [
        library.CSwapGate(),
        library.CRXGate(0.7),
        library.CUGate(0.1, 0.2, 0.3, 0.4, ctrl_state=0),
        library.MCXGate(3, ctrl_state=2),
        library.Initialize(np.exp(1j * np.arange(16)) / 4),
    ],
    ids=lambda gate: gate.name,
)
def test_a_gate_that_only_aers_statevector_runs_gets_its_errors(gate):
    model, circuit = noise.NoiseModel(), scrambled(gate)
    for seed, (name, width) in enumerate({"x": 1, "cx": 2, "cu": 2, "cswap": 3}.items()):
        error = noise.coherent_unitary_error(random_unitary(2**width, seed))
        model.add_all_qubit_quantum_error(error, name)
    op = random_sum(np.random.default_rng(0), 4, 100, real=True)
    circuit.save_expectation_value(op.to_qiskit(), range(4))
    simulator = AerSimulator(method="statevector", noise_model=model)
    wanted = simulator.run(circuit, shots=1).result().data()["expectation_value"]
    assert pm.expectation(op, pm.Circuit.from_qiskit(circuit, model)).value == pytest.approx(wanted)


def test_a_gate_that_the_model_names_is_one_gate():
    matrix = library.UnitaryGate(library.CHGate().to_matrix(), label="ch")
    assert_as_in_aer(scrambled(library.CHGate()), model_of(ch=2, cx=2), scrambled(matrix))


def test_an_open_control_keeps_the_error_of_a_gate_that_the_model_names():
    matrix, x = library.UnitaryGate(library.CHGate().to_matrix(), label="ch"), library.XGate()
    circuit = scrambled(library.CHGate(ctrl_state=0))
    assert_as_in_aer(circuit, model_of(ch=2, x=1), scrambled(x, matrix, x))


@pytest.mark.parametrize(
    "make",
    [
        lambda **label: library.XXPlusYYGate(0.3, **label),
        lambda **label: library.XXMinusYYGate(0.3, **label),
        lambda **label: library.PauliEvolutionGate(SparsePauliOp("XY"), 0.3, **label),
        lambda **label: library.StatePreparation([0.6, 0, 0, 0.8], **label),
    ],
)
def test_a_label_that_hides_an_error_is_refused_with_remedies_that_keep_it(make):
    gate = make()
    model = model_of(**{gate.name: 2})
    for _ in range(2):
        with pytest.raises(ValueError, match=f"goes by its label .* label='{gate.name}'"):
            pm.Circuit.from_qiskit(scrambled(gate), model)
        model.add_basis_gates([gate.name])
    for label in (gate.name, gate.label):
        reference = scrambled(library.UnitaryGate(Operator(gate), label=label))
        assert_as_in_aer(scrambled(make(label=label)), model_of(**{label: 2}), reference)


def test_what_has_no_place_in_the_model_is_refused_by_name():
    nameless, wide, waits = noise.NoiseModel(), QuantumCircuit(5), QuantumCircuit(1, name="wait")
    nameless.add_all_qubit_quantum_error(noise.depolarizing_error(0.1, 1), library.XGate())
    wide.delay(16, 4)
    waits.delay(16, 0)
    for circuit, model, cause in [
        (scrambled(), nameless, "no label"),
        (scrambled(labelled(library.XGate())), model_of(mine=2), "2 qubits for mine"),
        (wide, backend_model(), "no relaxation times for qubit 4"),
        (scrambled(Delay(Parameter("t"))), backend_model(), "duration a value"),
        (scrambled(waits.to_instruction()), model_of(delay=1), "does not name wait"),
    ]:
        with pytest.raises(ValueError, match=cause):
            pm.Circuit.from_qiskit(circuit, model)


def test_the_estimator_follows_its_model_as_aers_does():
    model = noise.NoiseModel()
    pub = scrambled(library.CXGate(), library.XGate()), ["IZIZ", "IXIY"]
    options = {"backend_options": {"noise_model": model, "method": "density_matrix"}}
    ours, theirs = Estimator(noise_model=model), EstimatorV2(options=options)
    lindblad = noise.PauliLindbladError(["Y"], [0.1])
    for change in [
        lambda: model.add_all_qubit_readout_error([[0.9, 0.1], [0.3, 0.7]]),
        lambda: model.add_all_qubit_quantum_error(noise.depolarizing_error(0.1, 2), "cx"),
        lambda: model.add_all_qubit_quantum_error(noise.depolarizing_error(0.2, 2), "cx"),
        lambda: model.add_quantum_error(lindblad, "x", [2]),
        lambda: lindblad.rates.fill(0.3),
    ]:
        change()
        wanted = theirs.run([pub]).result()[0].data.evs
        for estimator in (ours, pickle.loads(pickle.dumps(ours))):
            assert estimator.run([pub]).result()[0].data.evs == pytest.approx(wanted)


@pytest.mark.parametrize("qubits", [1, 2, 3])
def test_a_rare_error_in_a_circuit_is_kept(qubits):
    circuit = QuantumCircuit(qubits)
    circuit.append(noise.depolarizing_error(3e-8, qubits), range(qubits))
    value = pm.expectation("Z0", pm.Circuit.from_qiskit(circuit)).value
    assert 1 - value == pytest.approx(3e-8, rel=1e-6)


@pytest.mark.parametrize("time", np.geomspace(5e-9, 8e-8, 9))
def test_a_channel_that_qiskit_has_trimmed_is_accepted(time):
    short = noise.thermal_relaxation_error(1, 1.5, time, 0.3)
    circuit = scrambled(short.tensor(short), Instruction("kraus", 1, 0, Kraus(short).data))
    op = random_sum(np.random.default_rng(0), 4, 20, real=True)
    wanted = DensityMatrix(circuit).expectation_value(op.to_qiskit())
    found = pm.expectation(op, pm.Circuit.from_qiskit(circuit)).value
    assert found == pytest.approx(wanted, abs=1e-6)


def test_an_error_in_a_circuit_may_hold_any_instruction():
    part, holder = QuantumCircuit(2), QuantumCircuit(3)
    part.ch(1, 0, ctrl_state=0)
    part.reset(1)
    holder.append(part.to_instruction(), [2, 0])
    holder.barrier()
    holder.append(noise.amplitude_damping_error(0.3), [1])
    mixture = noise.QuantumError([(holder, 0.4), (library.PauliGate("XYI"), 0.6)])
    circuit = scrambled(mixture, noise.PauliError(["XZ", "II"], [0.2, 0.8]))
    op = random_sum(np.random.default_rng(0), 4, 100, real=True)
    wanted = DensityMatrix(circuit).expectation_value(op.to_qiskit())
    assert pm.expectation(op, pm.Circuit.from_qiskit(circuit)).value == pytest.approx(wanted)


def test_saving_leaves_the_state_alone_and_setting_it_is_refused():
    circuit = scrambled()
    circuit.save_expectation_value(Pauli("XZ"), [0, 1])
    circuit.save_probabilities([2])
    circuit.save_statevector()
    circuit.cx(0, 1)
    circuit.save_state(label="state")
    plain = scrambled()
    plain.cx(0, 1)
    for model in (None, model_of(cx=2)):
        assert pm.Circuit.from_qiskit(circuit, model) == pm.Circuit.from_qiskit(plain, model)
    for name, state in ("set_statevector", np.eye(16)[3]), ("set_density_matrix", np.eye(16) / 16):
        getattr(changed := plain.copy(), name)(state)
        with pytest.raises(ValueError, match=f"{name}.*replaces the simulator's state"):
            pm.Circuit.from_qiskit(changed)


def test_readout_errors_act_on_what_a_condition_reads():
    model, circuit = noise.NoiseModel(), QuantumCircuit(2, 1)
    model.add_readout_error(noise.ReadoutError([[0.9, 0.1], [0.3, 0.7]]), [0])
    model.add_all_qubit_quantum_error(noise.pauli_error([("X", 0.2), ("I", 0.8)]), "measure")
    model.add_all_qubit_quantum_error(noise.amplitude_damping_error(0.25), "x")
    circuit.measure(0, 0)
    with circuit.if_test((0, 1)):
        circuit.x(1)
    ours = pm.Circuit.from_qiskit(circuit, model)
    values = pm.expectations(["Z0", "Z1"], ours).values[:, 0]
    assert values == pytest.approx([0.6, 1 - 2 * 0.75 * (0.8 * 0.1 + 0.2 * 0.7)])
    for k, label in enumerate(["IZ", "ZI"]):
        circuit.save_expectation_value(SparsePauliOp(label), [0, 1], str(k))
    simulator = AerSimulator(method="density_matrix", noise_model=model, seed_simulator=1)
    sampled = simulator.run(circuit, shots=20_000).result().data()
    assert values == pytest.approx([sampled["0"], sampled["1"]], abs=0.025)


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
