"""The centered basis. tests/engine/centered_test.cpp compares it with a reference, term by term."""

import functools
import json

import numpy as np
import pytest

import paulium as pm
from noise_support import CHANNELS, heisenberg, random_noisy_circuit
from support import PAULIS, command, dense, random_sum, script, tilted_ising

CENTERED = {"basis": "centered"}
# An error string on more than three qubits is refused.
LOCAL_CHANNELS = [name for name in CHANNELS if name != "pauli_error"]


def random_state(rng, qubits):
    """Bloch vectors, pure and mixed, and the density matrix."""
    vectors = rng.normal(size=(qubits, 3))
    vectors *= (rng.choice([1, 1, 0.6, 0], qubits) / np.linalg.norm(vectors, axis=1))[:, None]
    sites = [
        (PAULIS["I"] + sum(x * PAULIS[p] for x, p in zip(vector, "XYZ", strict=True))) / 2
        for vector in vectors
    ]
    return vectors, functools.reduce(np.kron, sites)


def noisy_problem(seed, qubits=5, gates=60):
    rng = np.random.default_rng(seed)
    circuit, channels = random_noisy_circuit(rng, qubits, gates, LOCAL_CHANNELS)
    op, (state, rho) = random_sum(rng, qubits, 4, real=seed % 3 > 0), random_state(rng, qubits)
    return op, circuit, state, np.trace(rho @ heisenberg(dense(op, qubits), channels))


def quench(side=3, periodic=False):
    step = pm.Circuit(side * side).rzz(-0.2, pm.lattices.square(side, periodic=periodic))
    return step.rx(-0.3, range(side * side))


@pytest.mark.parametrize("seed", range(40))
def test_without_a_threshold_it_agrees_with_dense_matrices(seed):
    op, circuit, state, truth = noisy_problem(seed)
    found = pm.expectation(op, circuit, state, **CENTERED, seed=seed, reorder=seed % 2 == 0)
    assert found.value == pytest.approx(truth, abs=1e-10)
    assert found.error_bound == 0


def test_strings_as_gates_and_errors_agree_with_the_pauli_basis():
    step = pm.Circuit(6).ry(0.4, range(6)).pauli_rotation(0.5, "X0 Y2 Z5").pauli_rotation(1, "I")
    step.pauli_error(0.1, "Y1 Z2 X3").excitation(0.3, [1], [3]).iswapdg((4, 5)).rzz(0.6, (3, 4))
    step.pauli_lindblad(["X0", "Z2 Z3", "Y4 X5"], [0.02, -0.03, 0.05])
    expected = pm.expectation("Z3 + X0 Y5", step * 3, "01+-rl").value
    assert pm.expectation("Z3 + X0 Y5", step * 3, "01+-rl", **CENTERED).value == pytest.approx(
        expected, abs=1e-10
    )
    assert abs(expected) > 0.01


def test_a_measurement_that_steers_a_gate(tmp_path):
    (tmp_path / "steer.qasm").write_text(
        'OPENQASM 3; include "stdgates.inc"; qubit[2] q; bit c;'
        "ry(0.8) q[0]; c = measure q[0]; h q[0]; if (c) x q[1];"
    )
    circuit = pm.Circuit.from_file(tmp_path / "steer.qasm")
    assert pm.expectation("Z1", circuit, **CENTERED).value == pytest.approx(np.cos(0.8), abs=1e-10)


@pytest.mark.filterwarnings("ignore:.*too small for the threshold")
@pytest.mark.parametrize("limit", [{"threshold": 1e-2}, {"threshold": 1e-6}, {"max_terms": 40}])
def test_the_error_bound_holds(limit):
    informative = 0
    for seed in range(30):
        op, circuit, state, truth = noisy_problem(seed, 4, 25)
        found = pm.expectation(op, circuit, state, **CENTERED, **limit)
        assert abs(found.value - truth) <= found.error_bound + 1e-12
        informative += 1e-12 < abs(found.value - truth) <= found.error_bound < 1
    assert informative > 0


def test_the_error_bound_holds_through_inverse_noise():
    step = quench().pauli_lindblad([f"X{q}" for q in range(9)], -0.3)
    found = pm.expectation("Z4", step * 3, **CENTERED, threshold=1e-2)
    truth = pm.expectation("Z4", step * 3).value
    assert truth > 2
    assert 0 < abs(found.value - truth) <= found.error_bound


def test_few_terms_give_the_ising_benchmark():
    """The value on 8 x 8 qubits, which a separate program has converged, is 0.945697."""
    found = pm.expectation(*tilted_ising(12, 24), **CENTERED, threshold=1e-9)
    assert found.value == pytest.approx(0.945697, abs=2e-5)
    assert found.stats.peak_terms < 100_000


def test_only_the_light_cone_counts():
    def value(side):
        step = pm.Circuit(side * side).rzz(0.3, pm.lattices.square(side))
        circuit = step.rx(0.4, range(side * side)) * 3
        return pm.expectation(f"Z{side * side // 2}", circuit, **CENTERED, threshold=1e-9)

    small, large = value(7), value(151)
    assert large.value == pytest.approx(small.value, abs=1e-5)
    assert large.stats.stages < 2 * small.stats.stages


@pytest.mark.parametrize("threshold", [0, 1e-14])
def test_max_terms_holds_the_sum_within_stages_too(threshold):
    code = f"""
before = memory("VmHWM")
limits = dict(max_terms=10_000, threshold={threshold})
found = pm.expectation(*tilted_ising(12, 24), basis="centered", **limits)
print(found.value, found.stats.peak_terms, memory("VmHWM") - before)
"""
    value, terms, growth = map(float, script(code, PAULIUM_THREADS="2")[0].split())
    assert value == pytest.approx(0.945697, abs=1e-4)
    assert terms == 10_000
    assert growth < 100e6


def test_the_seed_moves_only_the_truncation_error():
    values = [
        pm.expectation("Z4", quench() * 8, **CENTERED, threshold=1e-6, seed=seed).value
        for seed in (0, 0, 1)
    ]
    assert values[0] == values[1] != values[2]
    assert values == pytest.approx([pm.expectation("Z4", quench() * 8).value] * 3, abs=5e-3)


def test_lists_and_curves_agree_with_the_pauli_basis():
    step = pm.Circuit(5).rx(0.3, range(5)).rzz(0.5, pm.lattices.chain(5))
    step.amplitude_damping(0.05, range(5)).ry(0.2, 2)
    ops, states = ["Z0", "1j X2 Y3 + Z4 + 2", "I", pm.PauliSum()], ["0", "+1r0-"]
    for call, arguments in [
        (pm.expectations, (ops, step * 3, states)),
        (pm.time_profile, (ops, step, 4, "+")),
        (pm.time_series, (ops[1], step, 4, "r")),
        (pm.time_series, ("Z0", step, 0)),
        (pm.time_series, ("Z0", pm.Circuit(5), 2)),
        (pm.expectations, ([], step)),
        (pm.expectations, (ops, step, [])),
    ]:
        found, expected = call(*arguments, **CENTERED), call(*arguments)
        assert found.values.shape == found.error_bound.shape == expected.values.shape
        assert np.allclose(found.values, expected.values, rtol=0, atol=1e-10)
        assert getattr(found, "operator", None) is None


def test_converge_covers_the_truth_and_settles():
    truth = pm.expectation("Z4", quench() * 10).value
    found = pm.converge("Z4", quench() * 10, [1e-5, 1e-6, 1e-7], **CENTERED)
    assert found.settled
    assert 0 < abs(found.value - truth) <= found.uncertainty < found.error_bound[-1]
    with pytest.warns(UserWarning, match="not settled"):
        rough = pm.converge("Z4", quench() * 10, [9e-3, 3e-3, 1e-3], **CENTERED)
    assert abs(rough.value - truth) <= rough.uncertainty


@pytest.mark.parametrize("qubits", [16, 60])
def test_long_strings_keep_their_value_in_a_ghz_state(qubits):
    prepare = pm.Circuit(qubits).h(0).cx([(q, q + 1) for q in range(qubits - 1)])
    found = pm.expectation("Z0", prepare + prepare.adjoint(), **CENTERED, threshold=1e-3)
    assert found.value == pytest.approx(1, abs=1e-12)
    assert found.stats.peak_terms < 10
    sensing = prepare.copy().rz(1 / qubits, range(qubits)) + prepare.adjoint()
    with pytest.warns(UserWarning, match="not settled"):
        ladder = pm.converge("Z0", sensing, [1e-2, 1e-3, 1e-4], **CENTERED)
    assert abs(ladder.value - np.cos(1)) <= ladder.uncertainty
    parity = pm.expectation("X" * qubits, prepare, **CENTERED, threshold=1e-3)
    assert parity.value == pytest.approx(1, abs=1e-3)


def test_the_loss_of_a_long_string_shows_where_weak_gates_made_it():
    """Half a CZ at a time, which cannot fuse."""
    star = pm.Circuit(40).rzz(np.pi / 4, [(0, q) for q in range(1, 40)]) * 2
    with pytest.warns(UserWarning, match="not settled"):
        found = pm.converge("X0", star + star.adjoint(), [1e-3, 1e-4, 1e-5], "+", **CENTERED)
    assert found.discarded_norm[-1] > 0.05


def test_an_expansion_that_truncation_has_made_unstable_is_refused():
    step = pm.Circuit(7).rzz(0.1, [(a, b) for a in range(7) for b in range(a)])
    circuit = step.rx(0.1, range(7)).rz(0.05, range(7)) * 1000
    with pytest.raises(ValueError, match="made the centered basis unstable"):
        pm.expectation("Z1", circuit, **CENTERED, threshold=1e-4)


@pytest.mark.parametrize(
    ("circuit", "state", "options", "message"),
    [
        (pm.Circuit(4).h(0).pauli_rotation(1, "XXXX"), "0", {}, r"gate 1 \(rotation\) acts on 4"),
        (pm.Circuit(4).pauli_error(0.1, "XYXY"), "0", {}, r"\(pauli_error\) acts on 4"),
        (pm.Circuit(4).damp_weight(0.1), "0", {}, "damp_weight"),
        (pm.Circuit(4).rx(pm.Parameter("a"), 0), "0", {}, "unbound parameter"),
        (pm.Circuit(1), pm.StabilizerState(["X0"]), {}, "not a StabilizerState"),
        (pm.Circuit(1), pm.StateVector([0.6, 0.8]), {}, "not a StateVector"),
        (pm.Circuit(1), "0", {"max_weight": 2}, "^max_weight is for Pauli"),
        (pm.Circuit(1), "0", {"weight_decay": 0.5}, "^weight_decay is for Pauli"),
        (pm.Circuit(1), "0", {"weight": "xy"}, "^weight is for Pauli"),
        (pm.Circuit(1), "0", {"max_error": 0.1}, "^max_error is for Pauli"),
        (pm.Circuit(1), "0", {"rule": lambda x, z, c: c}, "^rule is for Pauli"),
        (pm.Circuit(1), "0", {"basis": "centred"}, 'must be "pauli" or "centered"'),
        (pm.Circuit(1), "0", {"basis": "pauli", "seed": 1}, "^seed needs"),
    ],
)
def test_what_it_cannot_take_is_refused_by_name(circuit, state, options, message):
    with pytest.raises(ValueError, match=message):
        pm.expectation("Z0", circuit, state, **CENTERED | options)


@pytest.mark.parametrize("given", [{"overlaps": ["Z0"]}, {"callback": print}, {"state": None}])
def test_a_series_gives_no_operator(given):
    with pytest.raises(ValueError, match=f"^{next(iter(given))}: the centered basis gives only"):
        pm.time_series("Z0", quench(), 2, **CENTERED, **given)


def test_real_ranks_give_the_same_bits():
    code = """
op, circuit = tilted_ising(5, 14)
for limit in ({"threshold": 1e-10}, {"max_terms": 20_000}):
    found = pm.expectation(op, circuit, basis="centered", comm=pm.world(), **limit)
    assert (found.stats.bytes_sent > 0) == (pm.world().size > 1)
    pm.world().rank or print(found.value.hex())
"""
    assert len({script(code, ranks=ranks)[0] for ranks in (1, 2, 3)}) == 1


def test_a_budget_cuts_or_spills(tmp_path):
    run = functools.partial(pm.expectation, "Z5", quench(4, True) * 9, **CENTERED, threshold=4e-9)
    free, spilled = run(), run(max_memory="16MB", spill=tmp_path)
    assert spilled.value == free.value
    assert spilled.stats.bytes_spilled > 0
    with pytest.warns(UserWarning, match="max_memory"):
        cut = run(max_memory="16MB")
    assert cut.stats.peak_terms < free.stats.peak_terms
    assert cut.value == pytest.approx(free.value, abs=0.01)


def test_a_circuit_too_long_for_the_budget_is_refused():
    with pytest.raises(MemoryError, match="max_memory"):
        pm.time_series("Z4", quench(), 10_000, **CENTERED, threshold=1e-3, max_memory="16MB")


def test_a_curve_resumes_only_from_its_own_checkpoints(tmp_path):
    run = functools.partial(pm.time_series, "Z4", quench(), 6, threshold=1e-5)
    for _ in range(10):
        with pytest.raises(pm.Checkpointed):
            run(**CENTERED, checkpoint=tmp_path, max_seconds=0)
    for options, resumes in [(CENTERED, True), (CENTERED | {"seed": 1}, False), ({}, False)]:
        found = run(**options, checkpoint=tmp_path)
        assert found.values.tolist() == run(**options).values.tolist()
        assert (found.stats.resumed_from_gate > 0) == resumes


def test_the_estimator_takes_it():
    from paulium.qiskit import Estimator

    circuit, options = quench() * 6, {**CENTERED, "threshold": 1e-4}
    found = Estimator(**options).run([(circuit.to_qiskit(), "IIIIZIIII")]).result()[0]
    assert found.data.evs == pytest.approx(pm.expectation("Z4", circuit, **options).value, abs=1e-9)


def test_the_pennylane_device_takes_it_and_has_derivatives():
    qml = pytest.importorskip("pennylane")

    def circuit(angle):
        for wire in range(3):
            qml.RY(angle, wire)
            qml.IsingZZ(0.7, [wire, wire + 1])
        qml.CRX(angle, [1, 2])
        return qml.expval(qml.X(1) @ qml.Z(2))

    angle = qml.numpy.array(0.4)
    ours = qml.QNode(circuit, qml.device("paulium.propagation", **CENTERED, seed=3))
    theirs = qml.QNode(circuit, qml.device("default.qubit"))
    assert ours(angle) == pytest.approx(theirs(angle), abs=1e-10)
    assert qml.grad(ours)(angle) == pytest.approx(qml.grad(theirs)(angle), abs=1e-10)


JOB = """
version = 1
task = "time_series"
[circuit]
file = "step.qasm"
[observables]
z = "Z0"
[arguments]
steps = 5
[options]
basis = "centered"
threshold = 1e-3
seed = 4
"""


def test_the_command_and_job_files_take_it(tmp_path):
    (tmp_path / "step.qasm").write_text(
        'OPENQASM 2.0; include "qelib1.inc"; qreg q[3];'
        "ry(0.4) q; rzz(0.5) q[0], q[1]; rxx(0.6) q[1], q[2]; rzz(0.3) q[0], q[2];"
    )
    (tmp_path / "job.toml").write_text(JOB)
    step = pm.Circuit.from_file(tmp_path / "step.qasm")
    options = {**CENTERED, "threshold": 1e-3, "seed": 4}
    flags = [f"--{name}={value}" for name, value in options.items()]
    out, _ = command("expect", "step.qasm", "Z0", "--json", *flags, cwd=tmp_path)
    assert json.loads(out)["value"] == pm.expectation("Z0", step, **options).value
    command("run", "job.toml", cwd=tmp_path)
    result = json.loads((tmp_path / "job.json").read_text())["results"]["z"]
    assert result["values"] == pm.time_series("Z0", step, 5, **options).values.tolist()
    (tmp_path / "job.toml").write_text(JOB + '[output]\noperators = "saved"\n')
    assert "output.operators: the centered" in command("run", "job.toml", cwd=tmp_path, status=2)[1]
