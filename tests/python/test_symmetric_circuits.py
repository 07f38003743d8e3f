"""Values under `symmetry=`, against those without it."""

import itertools
import json

import numpy as np
import pytest

import paulium as pm
from support import command, dense, ket, random_sum, script
from symmetry_support import (
    TORI,
    in_any_order,
    invariant_circuit,
    invariant_state,
    ising_step,
    random_generators,
)

BASES = pytest.mark.parametrize("basis", ["pauli", "centered"])
RING = pm.lattices.chain(6, True)
SHIFT = pm.Translation(6)


def assert_unchanged(op, circuit, state="0", symmetry="auto", **options):
    """Returns the order of the group."""
    found = pm.expectation(op, circuit, state, symmetry=symmetry, **options)
    assert found.value == pytest.approx(pm.expectation(op, circuit, state).value, abs=1e-12)
    return found.stats.symmetry_order


@BASES
@pytest.mark.parametrize("seed", range(40))
def test_random_groups_change_no_value(seed, basis):
    rng = np.random.default_rng(seed)
    qubits = rng.integers(4, 8)
    generators = random_generators(rng, qubits)
    circuit = invariant_circuit(rng, qubits, generators)
    op, state = random_sum(rng, qubits, 3, seed % 2), invariant_state(rng, qubits, generators)
    group = pm.Symmetry(generators)
    assert assert_unchanged(op, circuit, state, group, basis=basis) == group.order
    assert_unchanged(op, circuit, state, basis=basis)


@BASES
@pytest.mark.parametrize("name", TORI)
def test_lattices_change_no_value(name, basis):
    edges, shape, cell = TORI[name]
    step = ising_step(edges, 0.4, 0.7)
    circuit = step.ry(0.3, range(step.num_qubits)) * 3
    shifts = assert_unchanged("Z1 X2", circuit, "+", pm.Translation(shape, cell), basis=basis)
    assert assert_unchanged("Z1 X2", circuit, "+", basis=basis) > shifts == np.prod(shape)


def test_a_series_matches_dense_matrices():
    xx, z = (
        pm.PauliSum({f"X{a} X{b}": 1 for a, b in RING}),
        pm.PauliSum({f"Z{q}": 1 for q in range(6)}),
    )
    step = pm.Circuit(6).rxx(0.5, RING).rz(0.7, range(6))
    turns = [np.linalg.eigh(dense(part) * angle / 2) for part, angle in [(z, 0.7), (xx, 0.5)]]
    unitary = np.matmul(*[v * np.exp(-1j * w) @ v.conj().T for w, v in turns])
    powers = [np.linalg.matrix_power(unitary, t) for t in range(5)]
    evolved = [u.conj().T @ dense(pm.PauliSum("Z2"), 6) @ u for u in powers]
    vector = ket("010101")
    values = [(vector @ matrix @ vector).real for matrix in evolved]
    series = pm.time_series("Z2", step, 4, "010101", [xx], symmetry="auto")
    assert (series.stats.symmetry_order, series.operator) == (6, None)
    assert series.values == pytest.approx(values, abs=1e-12)
    overlaps = [np.trace(dense(xx) @ matrix).real / 64 for matrix in evolved]
    assert series.overlaps[:, 0] == pytest.approx(overlaps, abs=1e-12)
    for basis in "pauli", "centered":
        found = pm.time_profile(["X0", "Z2"], step, 4, "010101", symmetry="auto", basis=basis)
        assert found.values[:, 1] == pytest.approx(values, abs=1e-12)


def test_an_overlap_with_one_site_keeps_only_what_fixes_it():
    step = ising_step(pm.lattices.square(3, periodic=True), 0.4, 0.7)
    found, plain = (pm.time_series("Z0", step, 3, None, ["Z1"], symmetry=s) for s in ("auto", None))
    assert found.stats.symmetry_order == 8
    assert found.overlaps == pytest.approx(plain.overlaps, abs=1e-12)


@BASES
def test_all_calls_that_give_values_take_it(basis):
    circuit, ops, states = ising_step(RING, 0.4, 0.7) * 4, ["Z0", "X1 Y2"], ["0", "+-+-+-"]
    found = pm.expectations(ops, circuit, states, symmetry="auto", basis=basis)
    assert found.values == pytest.approx(pm.expectations(ops, circuit, states).values, abs=1e-12)
    ladder = pm.converge("Z0", circuit, [1e-4, 1e-5, 1e-6], symmetry=SHIFT, basis=basis)
    assert ladder.stats.symmetry_order == 6
    assert abs(ladder.value - found.values[0, 0]) <= ladder.uncertainty < 1e-3


@BASES
def test_wide_rows_and_far_operators(basis):
    plane = ising_step(pm.lattices.square(14, periodic=True), 0.4, 0.7)
    ring = ising_step(pm.lattices.chain(200, True), 0.4, 0.7) * 2
    total = pm.PauliSum({f"Z{q}": 1 / 196 for q in range(196)})
    # Rounding would spread through the lattice in the centered basis.
    given = {"basis": basis, "threshold": 1e-16}
    for op in "Z100", "Z0 + 0.5 X190 X195", total:
        assert assert_unchanged(op, plane, "r", **given) == 196 * 8
        assert assert_unchanged(op, ring, "r", **given) == 400
    assert assert_unchanged("X0 X105", ring, "r", **given) == 400


@BASES
def test_brickwork_and_gates_that_share_no_axis(basis):
    ring = pm.lattices.chain(8, True)
    bricks, cluster = pm.Circuit(8), pm.Circuit(8)
    for half in ring[::2], ring[1::2]:
        bricks.rxx(0.3, half).ryy(0.3, half).rzz(0.5, half).depolarize2(0.02, half)
    for q in range(8):
        cluster.pauli_rotation(0.4, f"Z{q} X{(q + 1) % 8} Z{(q + 2) % 8}")
    assert assert_unchanged("Z0", bricks * 3, "01" * 4, basis=basis) == 4
    assert assert_unchanged("Z0", cluster.ry(0.5, range(8)) * 3, basis=basis) == 16


@BASES
@pytest.mark.parametrize("order", [1, 2, 4])
def test_trotter_circuits_keep_the_group_of_commuting_layers(order, basis):
    circuit = pm.trotter(pm.models.ising(pm.lattices.chain(7, True), hx=0.9), 0.7, 2, order)
    assert assert_unchanged("Z0", circuit, basis=basis) == 14


@BASES
def test_a_transpiled_circuit_keeps_its_group(basis):
    qiskit = pytest.importorskip("qiskit")
    rng, edges = np.random.default_rng(0), pm.lattices.square(3, periodic=True)
    first = [pm.Circuit(9).h(q) for q in range(9)]
    step = [
        [pm.Circuit(9).rxx(0.3, e) for e in edges],
        [pm.Circuit(9).rz(0.5, q) for q in range(9)],
    ]
    source = in_any_order(rng, [first, *step * 3], 9).to_qiskit()
    lowered = qiskit.transpile(source, basis_gates=["cx", "rz", "sx"], optimization_level=0)
    circuit = pm.Circuit.from_qiskit(lowered)
    assert assert_unchanged("Z0 + Y1 X2", circuit, "r", basis=basis) == 72
    assert assert_unchanged("Z0 + Y1 X2", circuit, "r", pm.Translation((3, 3)), basis=basis) == 9


@BASES
def test_only_the_part_that_is_still_to_meet_may_be_merged(basis):
    quench, kick = ising_step(RING, 0.4, 0.7) * 4, pm.Circuit(6).ry(0.5, 0).rx(0.3, 1)
    assert assert_unchanged("Z0", quench + kick, basis=basis) == 12
    assert assert_unchanged("Z0", quench + kick + quench, basis=basis) == 12
    assert assert_unchanged("Z0", kick + quench, basis=basis) == 1
    assert assert_unchanged("Z0", pm.Circuit(6).ry(0.5, 0) + quench, basis=basis) == 2
    series = pm.time_series("Z0", quench + kick, 2, symmetry="auto", basis=basis)
    assert series.values == pytest.approx(pm.time_series("Z0", quench + kick, 2).values, abs=1e-12)


@BASES
def test_a_huge_group_gives_way_to_a_subgroup(basis):
    circuit = ising_step(list(itertools.combinations(range(9), 2)), 0.2, 0.7) * 2
    group = pm.find_symmetry(circuit)
    assert 1 < assert_unchanged("Z0", circuit, "0", group, basis=basis) < group.order == 362880


def test_entangled_states_are_checked():
    circuit = ising_step(RING, 0.4, 0.7) * 3
    ghz = pm.StabilizerState(["X0 X1 X2 X3 X4 X5", *(f"Z{q} Z{q + 1}" for q in range(5))])
    wave = np.zeros(64, complex)
    wave[2 ** np.arange(6)] = np.exp(2j * np.pi * np.arange(6) / 6) / np.sqrt(6)
    assert assert_unchanged("Z0 Z1", circuit, ghz) == 12
    assert assert_unchanged("Y0 X1", circuit, pm.StateVector(wave)) == 6
    chain = pm.MatrixProductState([np.array([1, 0]).reshape(1, 2, 1)] * 6)
    assert assert_unchanged("Z0", circuit, chain) == 1
    for state in chain, pm.StateVector(np.eye(64)[1]), pm.StabilizerState(["Z0", "X1 X5"]):
        with pytest.raises(ValueError, match="state is not invariant"):
            pm.expectation("Z0", circuit, state, symmetry=SHIFT)


@BASES
@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"circuit": ising_step(RING).rx(0.25, 4)}, r"Gate 12 \(rotation about X4 by 0.25\)"),
        ({"circuit": pm.Circuit(6).cx((1, 2)) + ising_step(RING)}, r"Gate 0 \(cx on 1, 2\)"),
        ({"circuit": pm.Circuit(6).rzz([0.5] * 5 + [0.25], RING)}, "Gate 5 .*Z0 Z5 by 0.25"),
        ({"circuit": ising_step(RING[:-1])}, r"Gate 4 \(rotation about X4 X5"),
        ({"circuit": pm.Circuit(6).rxx(0.3, RING[::2]).rzz(0.3, RING[1::2])}, "circuit lacks it"),
        ({"circuit": pm.Circuit(7)}, "the circuit has 7 qubits, and the symmetry 6"),
        ({"state": "000100"}, "state is not invariant .*: qubits 2 and 3 differ"),
        ({"symmetry": pm.Translation(6, momentum=np.pi)}, "a momentum is for"),
        ({"symmetry": "yes"}, 'symmetry must be a Symmetry, a Translation or "auto"'),
        ({"reorder": False}, "reorder: .* cannot go with symmetry"),
    ],
)
def test_a_symmetry_that_the_inputs_lack_is_refused(changes, cause, basis):
    given = {"op": "Z0", "circuit": ising_step(RING), "symmetry": SHIFT, "basis": basis}
    with pytest.raises(ValueError, match=cause):
        pm.expectation(**given | changes)


def test_what_needs_the_operator_is_refused():
    step = ising_step(RING)
    for call in pm.propagate, pm.gradient, pm.surrogate:
        with pytest.raises(ValueError, match=f"symmetry: {call.__name__} cannot use it"):
            call("Z0", step, symmetry="auto")
    with pytest.raises(ValueError, match="callback: merging leaves no operator"):
        pm.time_series("Z0", step, 2, callback=print, symmetry="auto")
    with pytest.raises(ValueError, match=r"overlaps is not invariant .*Z0 has coefficient 1"):
        pm.time_series("Z0", step, 2, overlaps=["Z0"], symmetry=SHIFT)


@pytest.mark.filterwarnings("ignore:some rotation angles", "ignore:the threshold was raised")
@pytest.mark.parametrize(
    "limits",
    [
        {"threshold": 3e-3},
        {"max_terms": 50},
        {"max_weight": 3},
        {"max_error": 0.1},
        {"threshold": 1e-3, "weight_decay": 0.7},
        {"threshold": 1e-3, "basis": "centered"},
        {"max_terms": 50, "basis": "centered"},
    ],
)
@pytest.mark.parametrize("seed", range(4))
def test_the_error_bound_holds(seed, limits):
    rng = np.random.default_rng(seed)
    step = ising_step(pm.lattices.chain(8, True), *rng.uniform(0.2, 0.6, 2))
    step.rx(0.3, range(8))
    if seed % 2:
        step.pauli_lindblad([f"X{q}" for q in range(8)], -0.01)
    found = pm.expectation("Z3", step * 6, symmetry="auto", **limits)
    assert 0 < abs(found.value - pm.expectation("Z3", step * 6).value) <= found.error_bound
    assert found.stats.peak_terms <= limits.get("max_terms", np.inf)


def test_merging_needs_far_fewer_terms_for_the_published_curve():
    step = ising_step(pm.lattices.square(5, periodic=True))
    # From a state vector.
    exact = [0.805053, 0.808155, 0.805926, 0.799409, 0.791595]
    plain = pm.time_series("Z0", step, 13, threshold=3e-5)
    merged = pm.time_series("Z0", step, 13, threshold=1.5e-4, symmetry="auto")
    errors = [np.linalg.norm(series.values[9:] - exact) for series in (merged, plain)]
    assert errors[0] < errors[1]
    assert merged.stats.peak_terms < plain.stats.peak_terms / 5


@BASES
def test_a_large_torus_stands_for_the_infinite_lattice(basis):
    def run(side):
        circuit = ising_step(pm.lattices.square(side, periodic=True)) * 6
        return pm.expectation("Z0", circuit, threshold=1e-5, symmetry="auto", basis=basis)

    small, large, larger = run(4), run(16), run(24)
    assert [found.stats.wrapped for found in (small, large, larger)] == [True, False, False]
    assert large.value == pytest.approx(larger.value, abs=2e-4)


STEPS = {
    "clifford": lambda c, ring, qubits: c.cz(ring).h(qubits),
    "kicked": lambda c, ring, qubits: c.rzz(-np.pi / 2, ring).rx(0.6, qubits),
    "kicked first": lambda c, ring, qubits: c.rx(0.6, qubits).rzz(-np.pi / 2, ring),
    "ising": lambda c, ring, qubits: c.rzz(0.7, ring).rx(0.6, qubits),
}


@BASES
@pytest.mark.parametrize("model", STEPS)
def test_a_ring_that_has_not_wrapped_gives_the_infinite_chain(model, basis):
    def step(sites):
        return STEPS[model](pm.Circuit(sites), pm.lattices.chain(sites, True), range(sites))

    given = {"state": np.array([0.6, 0.48, 0.64]), "symmetry": "auto", "basis": basis}
    given["threshold"] = 1e-13
    infinite = pm.time_series("Z0", step(20), 4, given["state"]).values
    flags = []
    for sites in (3, 4, 5, 6, 8, 20):
        for steps in range(1, 5):
            series = pm.time_series("Z0", step(sites), steps, **given)
            single = pm.expectation("Z0", step(sites) * steps, **given)
            for value, stats in (series.values[-1], series.stats), (single.value, single.stats):
                if not stats.wrapped and stats.symmetry_order > 1:
                    assert value == pytest.approx(infinite[steps], abs=1e-10)
                flags.append(stats.wrapped)
    assert any(flags)
    assert not any(flags[-8:])


def test_tables_of_images_count_against_max_memory():
    circuit = ising_step(pm.lattices.chain(2400, periodic=True)) * 2
    long = " ".join(f"X{qubit}" for qubit in range(2000))
    with pytest.raises(MemoryError, match=r"table for 20.. qubits does not fit"):
        pm.expectation(long, circuit, symmetry="auto", max_terms=10, max_memory="40MB")


RUNS = """
from symmetry_support import *
def runs(**given):
    square = ising_step(pm.lattices.square(9, periodic=True), 0.2, 0.5)
    noisy = ising_step(pm.lattices.kagome(2, periodic=True), 0.3, 0.5)
    noisy.amplitude_damping(0.05, range(12)).pauli_lindblad([f"X{q}" for q in range(12)], -0.01)
    given |= {"symmetry": "auto"}
    return [
        lambda **o: pm.expectation("Z40", square * 7, threshold=3e-5, **given, **o).value,
        lambda **o: pm.expectation("Z40", square * 7, max_terms=3000, **given, **o).value,
        lambda **o: pm.time_series("Z3", noisy, 5, threshold=1e-4, **given, **o).values.tolist(),
        lambda **o: pm.expectation(
            "Z40", square * 5, threshold=1e-5, basis="centered", **given, **o).value,
        lambda **o: pm.time_series(
            "Z3", noisy, 4, max_terms=2000, basis="centered", **given, **o).values.tolist(),
    ]
"""


def test_the_bits_are_the_same_on_any_threads_ranks_and_kernels():
    code = (
        RUNS
        + "found = [run() for run in runs(comm=pm.world())]\nif pm.world().rank == 0: print(found)"
    )
    alone, _ = script(code, PAULIUM_THREADS="2")
    for ranks in 2, 3:
        assert script(code, ranks=ranks, PAULIUM_THREADS="1")[0] == alone
    for level in pm._core.simd_levels():
        assert script(code, PAULIUM_SIMD=level, PAULIUM_THREADS="1")[0] == alone


@pytest.mark.filterwarnings("ignore:some rotation angles")
@pytest.mark.parametrize("case", range(5))
def test_checkpoints_and_spill_keep_the_bits(case, tmp_path):
    names = {}
    exec(RUNS, names)
    run, stops = names["runs"]()[case], 0
    while True:
        try:
            resumed = run(checkpoint=tmp_path / "saved", max_seconds=0)
            break
        except pm.Checkpointed:
            stops += 1
    assert stops > 5
    assert resumed == run() == run(max_memory="24MB", spill=tmp_path / "spill")


def test_a_spilled_sum_is_merged(tmp_path):
    circuit = ising_step(pm.lattices.square(5, periodic=True)) * 17
    given = {"threshold": 5e-5, "symmetry": "auto"}
    found = pm.expectation("Z0", circuit, max_memory="16MB", spill=tmp_path, **given)
    assert found.stats.bytes_spilled > 0
    assert found.value == pm.expectation("Z0", circuit, **given).value


def test_the_estimator_and_the_device_take_it():
    from paulium.qiskit import Estimator

    circuit, options = ising_step(RING, 0.4, 0.7) * 5, {"symmetry": "auto", "threshold": 1e-2}
    merged = pm.expectation("Z0", circuit, **options).value
    assert abs(merged - pm.expectation("Z0", circuit, threshold=1e-2).value) > 1e-4
    found = Estimator(**options).run([(circuit.to_qiskit(), "IIIIIZ")]).result()[0]
    assert found.data.evs == pytest.approx(merged, abs=1e-12)
    qml = pytest.importorskip("pennylane")

    def ring(angle):
        for wire in range(6):
            qml.RY(angle, wire)
        for edge in RING:
            qml.IsingZZ(0.7, edge)
        return qml.expval(qml.X(1))

    angle = qml.numpy.array(0.4)
    ours = qml.QNode(ring, qml.device("paulium.propagation", symmetry="auto"))
    theirs = qml.QNode(ring, qml.device("default.qubit"))
    assert ours(angle) == pytest.approx(theirs(angle), abs=1e-10)
    assert qml.grad(ours)(angle) == pytest.approx(qml.grad(theirs)(angle), abs=1e-10)


JOB = """
version = 1
[hamiltonian]
model = "ising"
lattice = "honeycomb"
size = [3, 4]
periodic = [true, true]
time_step = 0.1
steps = 4
[observables]
z = "Z0"
[options]
symmetry = "auto"
threshold = 1e-4
"""


def test_the_command_and_job_files_take_it(tmp_path):
    (tmp_path / "job.toml").write_text(JOB)
    command("run", "job.toml", cwd=tmp_path)
    found = json.loads((tmp_path / "job.json").read_text())["results"]["z"]
    circuit = pm.trotter(pm.models.ising(pm.lattices.honeycomb(3, 4, True)), 0.1, 1) * 4
    expected = pm.expectation("Z0", circuit, symmetry="auto", threshold=1e-4)
    assert (found["value"], found["stats"]["symmetry_order"]) == (expected.value, 24)
    (tmp_path / "job.toml").write_text(JOB + '[output]\noperators = "saved"\n')
    assert "output.operators: a symmetry" in command("run", "job.toml", cwd=tmp_path, status=2)[1]
    (tmp_path / "c.qasm").write_text(
        'OPENQASM 2.0; include "qelib1.inc"; qreg q[3]; ry(0.4) q;'
        "rzz(0.5) q[0], q[1]; rzz(0.5) q[1], q[2]; rzz(0.5) q[0], q[2];"
    )
    out, _ = command("expect", "c.qasm", "X0", "--json", "--symmetry", "auto", cwd=tmp_path)
    assert json.loads(out)["stats"]["symmetry_order"] == 6
