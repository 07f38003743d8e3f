"""`minimize` and `pool_gradients`, against dense matrices and state vectors."""

import itertools
import time
import warnings

import numpy as np
import pytest

import paulium as pm
from chemistry_support import random_molecule, uccsd_energy, uccsd_state
from support import dense, script, shared_data
from variational_support import NOISES, Tunable, qaoa, uccsd

TURN = "Z0 + X0", pm.Circuit(1).ry(pm.Parameter("a"), 0)


@pytest.mark.parametrize(("name", "above", "reported"), [("water", 0.3, 0.1), ("N2", 3, 0.5)])
def test_molecules_from_zero_angles(bench, name, above, reported):
    shared_data("fcidump")
    case = bench("molecules").Uccsd(name)
    found = pm.minimize(*case.problem, threshold=1e-7, weight="xy", weight_decay=0.5)
    exact = case.exact(found.x)[0]
    assert found.converged
    assert 0 < 1e3 * (exact - case.fci) < above
    assert 1e3 * abs(found.value - exact) < reported


@pytest.mark.parametrize("seed", range(12))
def test_with_no_truncation_it_ends_at_a_local_minimum(seed):
    case = Tunable(seed, NOISES[seed % 3])
    found = pm.minimize(*case.problem, threshold=0)
    assert found.converged
    assert found.history == pytest.approx([case.value(x) for x in found.points], abs=1e-11)
    assert (found.value, found.x.tolist()) == (found.history[-1], found.points[-1].tolist())
    assert np.diff(found.history).max(initial=0) < 1e-11
    assert abs(case.gradient(found.x)).max() < 1e-4
    nearby = found.x + 1e-3 * np.random.default_rng(seed).normal(size=(8, case.count))
    assert min(map(case.value, nearby)) > found.value - 1e-7


def test_it_leaves_a_saddle_and_finds_the_known_optimum_of_a_ring():
    # Farhi, Goldstone and Gutmann: p layers cut (2p + 1) / (2p + 2) of a ring's edges.
    found = pm.minimize(*qaoa(pm.lattices.chain(40, periodic=True), 40, 2), threshold=1e-6)
    assert (40 - found.value) / 80 == pytest.approx(5 / 6, abs=1e-4)


@pytest.mark.parametrize(
    "method", ["L-BFGS-B", "BFGS", "cg", "SLSQP", "Powell", "COBYLA", "dogleg", "trust-exact"]
)
def test_scipys_optimisers(method):
    circuit = pm.Circuit(1).ry(pm.Parameter("a"), 0).rz(pm.Parameter("b"), 0)
    found = pm.minimize("X0 + 2 Y0 + 2 Z0", circuit, method=method, threshold=1e-8)
    assert found.converged
    assert found.value == pytest.approx(-3, abs=1e-6)


def test_an_optimiser_that_leaves_its_valley_does_not_pass_for_converged():
    a = pm.Parameter("a")
    circuit = pm.Circuit(1).ry(2 * a, 0).rx(3 * a, 0)
    found = pm.minimize("Z0 + X0", circuit, x0=[1.6], radius=0.5, method="Powell", threshold=0)
    grid = np.linspace(0, 2 * np.pi, 100_001)
    assert found.value == pytest.approx(min(np.cos(2 * grid) * np.cos(3 * grid) + np.sin(2 * grid)))


def test_it_does_not_mine_the_error_of_truncation(bench):
    case = bench("molecules").Uccsd("stretched H6")
    start = pm.chemistry.mp2_angles(case.molecule)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "minimize has not converged")
        found = pm.minimize(*case.problem, start, threshold=1e-4)
    true = [case.exact(x)[0] for x in found.points]
    assert abs(found.value - true[-1]) < found.uncertainty < 0.02
    assert true[-1] - case.exact(case.optimum)[0] < 2e-3
    assert np.diff(found.history).max() < 0
    assert np.diff(true).max() < found.uncertainty / 4


def test_with_seconds_it_lowers_its_threshold_until_the_value_is_known():
    case = Tunable(0, NOISES[0])
    found = pm.minimize(*case.problem, threshold=1e-2, tolerance=1e-7, seconds=1e6)
    assert found.converged
    assert abs(found.value - case.value(found.x)) <= found.uncertainty < 1e-6
    assert abs(case.gradient(found.x)).max() < 1e-2


@pytest.mark.parametrize(("seconds", "moves"), [(1e-9, 0), (100, 1), (100, 2)])
def test_when_its_seconds_run_out_it_returns_its_best_point(seconds, moves, monkeypatch):
    seen, readings = [], itertools.count()

    def clock():
        return 1e-6 * next(readings) + 1e6 * (len(seen) >= moves)

    monkeypatch.setattr(time, "monotonic", clock)
    with pytest.warns(UserWarning, match="seconds ran out"):
        found = pm.minimize(*TURN, seconds=seconds, callback=lambda x, value: seen.append(value))
    assert found.history.tolist() == seen
    assert len(seen) == max(moves, 1)
    assert found.value == pytest.approx(np.cos(found.x[0]) + np.sin(found.x[0]))


def test_seconds_too_few_for_the_threshold_give_a_coarser_value():
    problem = qaoa(pm.lattices.square(8), 64, 6)
    with pytest.warns(UserWarning, match="seconds ran out"):
        found = pm.minimize(*problem, np.full(12, 0.4), threshold=1e-12, seconds=0.01)
    assert (found.recordings, found.x.tolist()) == (0, [0.4] * 12)
    assert found.uncertainty > 0.1


def test_all_ranks_run_out_of_seconds_together():
    code = """
import time, warnings
from variational_support import qaoa
warnings.simplefilter("ignore")
world, readings = pm.world(), iter(range(10**9))
time.monotonic = lambda: next(readings) * world.rank
for seconds in (1, 8, 40):
    found = pm.minimize(*qaoa(pm.lattices.chain(12), 12, 2), seconds=seconds, comm=world)
    assert "seconds ran out" in found.message
if world.rank == 0:
    print(len(found.history), pm.expectation("Z0", pm.Circuit(1)).value)
"""
    moves, value = script(code, ranks=2)[0].split()
    assert int(moves) >= 1
    assert float(value) == 1


@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_the_operators_unit_does_not_matter(unit):
    found = pm.minimize(pm.PauliSum(TURN[0]) * unit, TURN[1], threshold=1e-9 * unit)
    assert found.value / unit == pytest.approx(-np.sqrt(2), abs=1e-7)


def test_a_run_that_is_cut_short_warns_and_can_go_on():
    with pytest.warns(UserWarning, match="not converged, because .* max_rounds"):
        first = pm.minimize(*TURN, x0={"a": 0.1}, threshold=1e-9, max_rounds=2)
    assert not first.converged
    rest = pm.minimize(*TURN, x0=first.x, threshold=1e-9)
    assert rest.history[0] == first.value > rest.value == pytest.approx(-np.sqrt(2))


def test_it_shows_each_move(capsys):
    moves = []
    found = pm.minimize(
        *TURN, threshold=1e-9, progress=True, callback=lambda x, value: moves.append((*x, value))
    )
    assert moves == list(zip(found.points[:, 0], found.history, strict=True))
    assert "move " in capsys.readouterr().err
    assert found.message in str(found)
    assert found.plot().lines[0].get_ydata().tolist() == found.history.tolist()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"circuit": pm.Circuit(1)}, "no parameters"),
        ({"op": "1j X0"}, "Hermitian"),
        ({"x0": [1, 2]}, "x0"),
        ({"x0": [[1]]}, "x0"),
        ({"method": "newest"}, "newest"),
        ({"seconds": 0}, "seconds"),
        ({"radius": 0}, "radius"),
        ({"tolerance": -1}, "tolerance"),
        ({"max_rounds": -1}, "max_rounds"),
    ],
)
def test_bad_input_is_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        pm.minimize(**{"op": TURN[0], "circuit": TURN[1], "threshold": 0} | arguments)


def test_it_needs_a_threshold():
    with pytest.raises(ValueError, match="needs threshold"):
        pm.minimize(*TURN)


@pytest.mark.parametrize("size", [0, 0.05, 0.3])
@pytest.mark.parametrize("threshold", [0, 1e-7])
def test_pool_gradients_are_commutators(size, threshold):
    m = random_molecule(2)
    op, circuit, state = uccsd(m)
    x, pool = size * np.random.default_rng(0).normal(size=26), pm.chemistry.pool(m)
    vector, h = uccsd_state(m, x), dense(op)
    exact = [(vector @ h @ dense(g, 8) @ vector).imag for g in pool]
    found = pm.pool_gradients(op, circuit, pool, state, x, threshold=threshold)
    assert abs(found.values - exact).max() < 1e-11 + 300 * threshold < np.ptp(exact)
    assert abs(found.value - uccsd_energy(m, x)) <= found.error_bound + 1e-11


@pytest.mark.parametrize("seed", range(6))
def test_pool_gradients_through_noise(seed):
    case, x, pool = Tunable(seed, NOISES[2]), np.full(6, 0.4), ["Y0", "X1 Y2", "Y0 Z3", "2 I"]
    found = pm.pool_gradients(case.op, case.circuit, pool, case.state, x).values
    for label, value in zip(pool, found, strict=True):
        commutator = pm.commutator(label, case.op) * 0.5j
        exact = pm.expectation(commutator, case.circuit, case.state, x).value
        assert value == pytest.approx(exact, abs=1e-11)


@pytest.mark.parametrize("unit", [1e-5, 1, 1e200])
def test_the_units_of_a_generator_do_not_matter(unit):
    fields = pm.PauliSum({f"X{q}": 0.01 for q in range(200)})
    pool = [pm.PauliSum({f"Y{q}": unit / 200 for q in range(200)}), "Y3 + 1e-3 Y4", "Z7", "Y0 Y1"]
    found = pm.pool_gradients(fields, pm.Circuit(200).ry(0.3, range(200)), pool, threshold=1e-4)
    slope = 0.01 * np.cos(0.3)
    assert found.values == pytest.approx([unit * slope, slope, 0, 0], rel=1e-12)
    assert found.value == pytest.approx(2 * np.sin(0.3))
    assert found.error_bound >= 1e-3 * slope


def test_a_bad_pool_is_refused_by_its_place():
    assert pm.pool_gradients("Z0", pm.Circuit(1), []).values.shape == (0,)
    for wrong, message in [("X0 + Z0", "commute"), ("1j X0", "Hermitian"), ("X5", "qubit")]:
        with pytest.raises(ValueError, match=rf"pool\[1\]: .*{message}"):
            pm.pool_gradients("Z0", pm.Circuit(1), ["X0", wrong])
    with pytest.raises(ValueError, match="'a'"):
        pm.pool_gradients(*TURN, ["X0"])
