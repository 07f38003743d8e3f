"""Profiles, driven and disordered models, symmetric evolution and spectra, against matrices."""

import dataclasses
import pickle

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.linalg import expm

import paulium as pm
from support import dense, ket, pauli_matrix, random_circuit, random_sum, script


def moved(circuit, op):
    return dense(pm.propagate(op, circuit).operator, circuit.num_qubits)


@pytest.mark.parametrize("seed", range(4))
def test_overlaps_have_the_bits_of_overlap(seed):
    rng = np.random.default_rng(seed)
    places = sorted(rng.choice(90, 7, replace=False))
    step, _ = random_circuit(rng, 7, 60, places, 90)
    everything = pm.propagate(f"Z{places[0]} + 1j X{places[3]}", step * 6).operator
    others = [pm.PauliSum(f"Z{q}") for q in range(90)]
    others += [pm.PauliSum(), everything, everything.truncate(max_terms=99) + "2 I + X89 Z0"]
    seen = []
    series = pm.time_series(
        f"Y{places[2]} + 0.5j",
        step,
        5,
        overlaps=others,
        callback=lambda _, now: seen.append([other.overlap(now) for other in others]),
    )
    assert series.overlaps.tolist() == seen
    assert np.count_nonzero(seen[-1]) > 2


def test_a_profile_has_each_operator_at_each_time():
    rng = np.random.default_rng(1)
    step, unitary = random_circuit(rng, 4, 25)
    ops = [random_sum(rng, 4, 3) for _ in range(5)]
    profile, vector = pm.time_profile(ops, step, 3, "0+1r"), ket("0+1r")
    for t in range(4):
        assert profile.values[t] == pytest.approx([vector.conj() @ dense(o) @ vector for o in ops])
        vector = unitary @ vector
    assert pm.time_profile([], step, 3).values.shape == (4, 0)


def test_a_truncated_profile_stays_within_its_bounds():
    h = pm.models.heisenberg(pm.lattices.chain(8), jz=0.5)
    step, ops = pm.trotter(h, 0.1, 1, 2), [f"Z{q}" for q in range(8)]
    exact, cut = (pm.time_profile(ops, step, 8, "00001111", threshold=t) for t in (0, 1e-4))
    errors = np.abs(cut.values - exact.values)
    assert 0 < errors.max() < cut.discarded_norm.max() < 0.05
    assert (errors <= cut.error_bound + 1e-12).all()
    alone = pm.time_series("Z5", step, 8, "00001111", threshold=1e-4)
    assert cut.values[:, 5].tolist() == alone.values.tolist()
    assert cut.discarded_norm[:, 5] == pytest.approx(alone.discarded_norm)


def test_a_profile_resumes(tmp_path):
    step = pm.models.kicked_ising(pm.lattices.chain(5), 0.3, 0.4)
    stops = 0
    while True:
        try:
            found = pm.time_profile(["Z0", "Z3"], step, 3, checkpoint=tmp_path, max_seconds=0)
            break
        except pm.Checkpointed:
            stops += 1
    assert stops > 2
    assert found.values.tolist() == pm.time_profile(["Z0", "Z3"], step, 3).values.tolist()


@pytest.mark.parametrize("order", [1, 2, 4])
def test_a_driven_formula_has_its_order(order):
    rng = np.random.default_rng(order)
    still, drive = (random_sum(rng, 3, 4, real=True) * 0.5 for _ in range(2))

    def h(t):
        return still + np.sin(3 * t) * drive

    def flow(t, entries):
        return (-1j * dense(h(t), 3) @ entries.reshape(8, 8)).ravel()

    start = np.eye(8, dtype=complex).ravel()
    unitary = (
        solve_ivp(flow, (0, 1), start, "DOP853", rtol=1e-12, atol=1e-13).y[:, -1].reshape(8, 8)
    )
    exact = unitary.conj().T @ pauli_matrix("XZY") @ unitary
    coarse, fine = (
        np.abs(moved(pm.trotter(h, 1, n, order), "XZY") - exact).max() for n in (16, 32)
    )
    assert np.log2(coarse / fine) == pytest.approx(order, abs=0.15)


def test_a_drive_may_give_layers_and_lose_terms():
    def h(t):
        return ["Z0 Z1", "X2" if t > 1 else "0"]

    expected = pm.Circuit(3).rzz(2.0, (0, 1)).rzz(2.0, (0, 1)).rx(2.0, 2)
    assert pm.trotter(h, 2, 2) == expected
    fixed = pm.models.heisenberg(pm.lattices.chain(5), hz=0.3)
    assert pm.trotter(lambda _: fixed, 0.7, 3, 4) == pm.trotter(fixed, 0.7, 3, 4)


def test_time_may_be_a_parameter():
    h = pm.models.ising(pm.lattices.chain(3), hz=0.2)
    circuit = pm.trotter(h, 2 * pm.Parameter("t") + 0.1, 20, 4)
    found = pm.gradient("Z1", circuit, "0", {"t": 0.2})
    vector, z = expm(-0.5j * dense(h)) @ ket("000"), pauli_matrix("IZI")
    slope = 2j * vector.conj() @ (dense(h) @ z - z @ dense(h)) @ vector
    assert found.value == pytest.approx(vector.conj() @ z @ vector, abs=1e-7)
    assert found.by_parameter["t"] == pytest.approx(slope, abs=1e-6)


def test_arrays_give_each_target_its_own_number():
    rng = np.random.default_rng(0)
    edges, a = pm.lattices.chain(4), pm.Parameter("a")
    sites, bonds, rows = rng.uniform(0, 0.3, 4), rng.uniform(0, 0.3, 3), rng.uniform(0, 0.3, (4, 3))
    calls = [(name, sites, range(4)) for name in ("rx", "depolarize", "dephase")]
    calls += [
        ("rzz", bonds, edges),
        ("depolarize2", bonds, edges),
        ("ry", np.array([1, 0.5, 2]) * a + 0.1, [3, 0, 1]),
    ]
    calls += [("amplitude_damping", list(sites), range(4)), ("pauli_channel", rows, range(4))]
    for name, numbers, targets in calls:
        singly = pm.Circuit(4)
        for number, target in zip(numbers, targets, strict=True):
            getattr(singly, name)(number, target)
        assert getattr(pm.Circuit(4), name)(numbers, targets) == singly

    def total(numbers, labels):
        return pm.PauliSum(list(zip(labels, numbers, strict=True)), 4)

    zz, x = (
        total(bonds, [f"Z{i} Z{j}" for i, j in edges]),
        total(sites, [f"X{q}" for q in range(4)]),
    )
    assert pm.models.ising(edges, bonds, sites) == zz + x
    fields = total(sites, [f"Z{q}" for q in range(4)])
    assert pm.models.heisenberg(edges, 0, 0, bonds, sites) == zz + fields
    assert pm.models.kicked_ising(edges, sites, a) == pm.Circuit(4).rx(sites, range(4)).rzz(
        a, edges
    )
    terms = [(f"{2 * q}^ {2 * q} {2 * q + 1}^ {2 * q + 1}", u) for q, u in enumerate(sites)]
    terms += [(f"{m}^ {m}", -2 * sites[m // 2]) for m in range(8)]
    for (i, j), t in zip(edges, bonds, strict=True):
        terms += [(f"{2 * p + s}^ {2 * q + s}", -t) for p, q in [(i, j), (j, i)] for s in (0, 1)]
    assert (
        pm.models.hubbard(edges, bonds, sites, 2 * sites) - pm.jordan_wigner(terms)
    ).norm() < 1e-15


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda c: c.rx([0.1, 0.2], range(3)), "each of the 3 target"),
        (lambda c: c.rx({0: 0.5, 1: 0.7}, [0, 1]), "not dict"),
        (lambda c: c.dephase({0: 0.5, 1: 0.7}, [0, 1]), "not dict"),
        (lambda c: pm.models.kicked_ising([(0, 1)], {0.5, 0.7}), "not set"),
        (lambda c: pm.lanczos("X0", "Z0 Z1", 3, max_weight=1), "no term that the truncation keeps"),
        (lambda c: c.rx([0.1], range(3)), "each of the 3 target"),
        (lambda c: c.rzz([0.1, np.nan], [(0, 1), (1, 2)]), "NaN"),
        (lambda c: c.depolarize([0.1, 2], [0, 1]), "from 0 to 1"),
        (lambda c: pm.models.ising([(0, 1)], hx=[1, 2, 3]), "hx must be .* 2 site"),
        (lambda c: pm.models.hubbard([(0, 1)], t=[1, 2]), "t must be .* 1 edge"),
        (lambda c: pm.trotter(lambda t: "X0", pm.Parameter("t"), 1), "not a Parameter"),
        (lambda c: pm.trotter(lambda t: "1j X0", 1, 1), "Hermitian"),
        (lambda c: pm.trotter(lambda t: "X0", 1, 10**12), "limit"),
        (lambda c: pm.trotter(lambda t: ["X0"] * (1 + (t > 0.5)), 1, 1, 4), "number of layers"),
    ],
)
def test_bad_arrays_and_drives_are_refused_and_append_nothing(call, cause):
    circuit = pm.Circuit(3)
    with pytest.raises((ValueError, TypeError), match=cause):
        call(circuit)
    assert len(circuit) == 0


def summed(pattern, qubits, cell=1):
    texts = (pattern.format(*((q + k) % qubits for k in range(3))) for q in range(0, qubits, cell))
    return [pm.PauliSum(text, qubits) for text in texts]


@pytest.mark.parametrize("cell", [1, 2])
@pytest.mark.parametrize("state", ["0", "01+r10", "vector"])
def test_symmetric_evolution_agrees_with_the_lindblad_equation(cell, state):
    h = sum(summed("Z{0} Z{1} + 0.7 X{0} + 0.4 X{0} Y{1} + 0.2 Z{0} Z{2}", 6, cell))
    op, jumps = (
        sum(summed("Z{0} + 0.3j X{0} Y{1}", 6, cell)) + 5,
        summed("0.2 X{0} + 0.2j Y{0}", 6, cell),
    )
    others, times = ["Z1", "X2 Y3 + 2 Z0", op], [0, 0.1, 0.5]
    vector = ket(state.ljust(6, "0")) if state != "vector" else expm(1j * dense(h)) @ ket("01+r10")
    given = pm.StateVector(vector) if state == "vector" else state
    found = pm.evolve(op, h, times, jumps, given, others, 1e-11, pm.Translation(6 // cell, cell))
    matrix, decays = dense(h), [dense(jump) for jump in jumps]
    loss = sum(jump.conj().T @ jump for jump in decays) / 2

    def flow(_, entries):
        now = entries.reshape(64, 64)
        gain = sum(jump.conj().T @ now @ jump for jump in decays)
        return (1j * (matrix @ now - now @ matrix) + gain - loss @ now - now @ loss).ravel()

    path = solve_ivp(flow, (0, 0.5), dense(op).ravel(), "DOP853", times, rtol=1e-11, atol=1e-12)
    for k, now in enumerate(path.y.T.reshape(3, 64, 64)):
        assert found.values[k] == pytest.approx(vector.conj() @ now @ vector, abs=1e-8)
        traces = [np.vdot(dense(pm.PauliSum(other), 6), now) / 64 for other in others]
        assert found.overlaps[k] == pytest.approx(traces, abs=1e-8)
    copy = pickle.loads(pickle.dumps(found))
    assert np.abs(found.operator.to_matrix() - now).max() < 1e-8
    assert copy.operator == found.operator


def test_symmetry_keeps_a_string_for_each_orbit_under_truncation():
    h = pm.models.ising(pm.lattices.square(3, 4, periodic=True), hx=0.7)
    op, given = sum(summed("X{0}", 12)), {"state": "01" * 6, "overlaps": ["X3"], "threshold": 1e-4}
    whole = pm.evolve(op, h, [0.2, 0.4], **given)
    orbits = pm.evolve(op, h, [0.2, 0.4], **given, symmetry=pm.Translation((3, 4)))
    assert orbits.stats.peak_terms < whole.stats.peak_terms / 10
    assert orbits.overlaps == pytest.approx(whole.overlaps, abs=1e-9)
    assert orbits.error_bound == pytest.approx(whole.error_bound, rel=1e-6)
    assert (orbits.operator - whole.operator).norm() < 1e-9


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"op": "Z0"}, "op is not invariant"),
        ({"h": "X0 + X1"}, "h is not invariant"),
        ({"jumps": ["Z0", "Z1", "2 Z2"]}, "jumps is not invariant"),
        ({"jumps": ["Z0", "Z1", "Z2", "Z2"]}, "jumps is not invariant"),
        ({"overlaps": ["Z3"]}, "widths|out of range"),
    ],
)
def test_what_breaks_the_symmetry_is_named(changes, cause):
    given = {"op": "Z0 + Z1 + Z2", "h": "X0 + X1 + X2", "times": [1]} | changes
    with pytest.raises(ValueError, match=cause):
        pm.evolve(**given, symmetry=pm.Translation(3))


def modes(h, op):
    energies, basis = np.linalg.eigh(dense(h))
    weights = np.abs(basis.conj().T @ dense(op, h.num_qubits) @ basis) ** 2
    return (energies[:, None] - energies).ravel(), weights.ravel() / weights.sum()


@pytest.mark.parametrize("real", [True, False])
@pytest.mark.parametrize("seed", range(3))
def test_lanczos_gives_the_autocorrelation_and_the_spectrum(seed, real):
    rng = np.random.default_rng(seed)
    h, op = random_sum(rng, 3, 9, real=True), random_sum(rng, 3, 3, real)
    gaps, weights = modes(h, op)
    found, times, omegas = pm.lanczos(h, op, 150), np.linspace(-2, 3, 11), np.linspace(-9, 9, 31)
    values = found.autocorrelation(times)
    assert values == pytest.approx(np.exp(1j * np.outer(times, gaps)) @ weights, abs=1e-9)
    assert np.isrealobj(values) == real
    lorentzians = 1 / np.pi / ((omegas[:, None] - gaps) ** 2 + 1)
    assert found.spectral_function(omegas, 1) == pytest.approx(lorentzians @ weights, abs=1e-7)


def test_too_few_coefficients_warn_before_the_curve_goes_wrong():
    h = pm.models.ising(pm.lattices.chain(8), hx=1.05, hz=0.5)
    found, (gaps, weights) = pm.lanczos(h, "Z4", 12), modes(h, pm.PauliSum("Z4"))
    early, late = np.linspace(0, 0.7, 8), np.linspace(0, 5, 50)
    exact = np.cos(np.outer(early, gaps)) @ weights
    assert found.autocorrelation(early) == pytest.approx(exact, abs=1e-4)
    with pytest.warns(UserWarning, match="too few for times of 1"):
        found.autocorrelation(late)
    # Here the one coefficient gives 1 again, as no coefficient does.
    with pytest.warns(UserWarning, match="too few for times"):
        pm.lanczos(h, "Z4", 1).autocorrelation(2 * np.pi / found.b[0])
    with pytest.warns(UserWarning, match="too few for a broadening"):
        found.spectral_function(late, 0.05)
    with pytest.raises(ValueError, match="broadening must be"):
        found.spectral_function(late, 0)


def test_a_long_chain_of_coefficients_gives_the_known_curve():
    # b_n = n gives sech(t).
    chain = dataclasses.replace(pm.lanczos("Z0", "X0", 1), b=np.arange(1.0, 2001), closed=False)
    times = np.linspace(0, 3, 7)
    assert chain.autocorrelation(times) == pytest.approx(1 / np.cosh(times), abs=1e-9)


def test_ranks_give_the_same_bits():
    code = """
from mps_support import random_tensors
options = {"threshold": 1e-5, "comm": pm.world()}
h = pm.models.heisenberg(pm.lattices.chain(10, periodic=True), jz=0.5)
step, sites = pm.trotter(h, 0.1, 1), [f"Z{q}" for q in range(10)]
state = pm.MatrixProductState(random_tensors(np.random.default_rng(0), 10, 4))
series = pm.time_series("Z4", step, 5, state, sites, **options)
profile = pm.time_profile(sites[:3], step, 4, "01" * 5, **options)
op = pm.PauliSum(" + ".join(f"X{q}" for q in range(10)))
moved = pm.evolve(op, h, [0.2], [], "01+r0" * 2, ["X2"], 1e-6, pm.Translation(10), **options)
numbers = [series.values, series.overlaps, profile.values, moved.values, moved.overlaps]
whole = moved.operator.gather()
if pm.world().rank == 0:
    print([x.tolist() for x in numbers], len(whole), whole.norm())
"""
    assert script(code, ranks=3)[0] == script(code, PAULIUM_THREADS="2")[0]
