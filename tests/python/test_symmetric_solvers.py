"""Solvers under point groups and at a momentum, against dense matrices and runs without them."""

import json
import pickle
import warnings

import numpy as np
import pytest

import paulium as pm
from support import command, dense, ket, script
from symmetry_support import TORI, closure, invariant_sum, random_generators, wave

pytestmark = pytest.mark.filterwarnings("ignore:strings have reached half way")


@pytest.mark.parametrize("seed", range(16))
def test_random_groups_change_no_result(seed):
    rng = np.random.default_rng(seed)
    qubits = rng.integers(4, 8)
    generators = random_generators(rng, qubits)
    h, op = (invariant_sum(rng, qubits, generators) for _ in range(2))
    h, op = h / h.norm(), op + 1j * (seed % 2) * invariant_sum(rng, qubits, generators, 1)
    jumps = [f"0.2 X{q} + 0.2j Y{q}" for (q,) in closure([0], generators)]
    given = {"jumps": jumps, "state": "01+r-l0"[:qubits], "overlaps": ["Z0", "X1 Y2", op]}
    plain = pm.evolve(op, h, [0.1, 0.3], tolerance=1e-13, **given)
    for group in pm.Symmetry(generators), "auto":
        assert pm.lanczos(h, op, 4, group).b == pytest.approx(pm.lanczos(h, op, 4).b, rel=1e-11)
        assert pm.moments(h, op, 4, group) == pytest.approx(pm.moments(h, op, 4), rel=1e-12)
        assert pm.trace_power(h, 5, group) == pytest.approx(pm.trace_power(h, 5), abs=1e-12)
        found = pm.evolve(op, h, [0.1, 0.3], tolerance=1e-13, symmetry=group, **given)
        assert found.values == pytest.approx(plain.values, abs=1e-11)
        assert found.overlaps == pytest.approx(plain.overlaps, abs=1e-11)
        assert (pickle.loads(pickle.dumps(found)).operator - plain.operator).norm() < 1e-11


def test_the_point_group_leaves_an_eighth_of_the_strings():
    h = pm.models.heisenberg(pm.lattices.square(12, periodic=True), jy=0, jz=0, hz=1)
    op = wave("Z", (12, 12), (0, 0))
    moved, turned = (pm.moments(h, op, 12, s) for s in (pm.Translation((12, 12)), "auto"))
    assert turned.tolist() == moved.tolist()
    assert (moved.stats.symmetry_order, turned.stats.symmetry_order) == (144, 1152)
    assert 7.5 < moved.terms[-1] / turned.terms[-1] < 8
    assert turned.stats.peak_terms == turned.terms[-2]


@pytest.mark.parametrize("name", ["ring", "honeycomb", "cubic"])
@pytest.mark.parametrize("waves", [1, 2, -3])
def test_a_momentum_gives_the_dense_correlator(name, waves):
    edges, shape, cell = TORI[name]
    momentum = 2 * np.pi * (waves + np.arange(len(shape))) / shape
    h = pm.models.heisenberg(edges, 1, 0.6, 0.3, hz=0.4)
    # A chiral part tells k from -k.
    h += pm.PauliSum({f"X{a} Y{b}": 0.5 for a, b in edges if name != "cubic"})
    op, group = wave("Z", shape, momentum, cell), pm.Translation(shape, cell, momentum)
    op += 0.5 * wave("X", shape, momentum, cell)
    energies, vectors = np.linalg.eigh(dense(h))
    turn = vectors * np.exp(0.15j * energies) @ vectors.conj().T
    evolved, state = turn @ dense(op) @ turn.conj().T, "01+r0-l1"[: h.num_qubits]
    others = [op, pm.PauliSum("X1 Y2", h.num_qubits)]
    found = pm.evolve(op, h, [0.15], (), state, others, 1e-12, group)
    overlaps = [np.vdot(dense(other), evolved) / len(turn) for other in others]
    assert found.overlaps[0] == pytest.approx(overlaps, abs=1e-10)
    assert found.values[0] == pytest.approx(ket(state).conj() @ evolved @ ket(state), abs=1e-10)
    assert np.abs(found.operator.to_matrix() - evolved).max() < 1e-10
    chain, plain = (pm.lanczos(h, op, 9, s) for s in (group, None))
    assert np.append(chain.a, chain.b) == pytest.approx(np.append(plain.a, plain.b), abs=1e-10)
    assert chain.terms[-1] <= plain.terms[-1] / group.order


@pytest.mark.parametrize("sites", [12, 100])
def test_the_xx_chain_has_its_exact_structure_factor(sites):
    """Its spins are free fermions with energy 4 cos q."""
    k, times = 2 * np.pi * 3 / sites, np.array([0.1, 0.3])
    h, op = pm.models.heisenberg(pm.lattices.chain(sites, True), jz=0), wave("Z", (sites,), k)
    q = 2 * np.pi * np.arange(sites) / sites
    exact = np.cos(np.outer(times, 4 * np.cos(q + k) - 4 * np.cos(q))).mean(axis=1)
    group = pm.Translation(sites, momentum=k)
    series = pm.evolve(op, h, times, overlaps=[op], symmetry=group)
    assert series.overlaps[:, 0] / sites == pytest.approx(exact, abs=1e-6)
    assert pm.lanczos(h, op, 8, group).autocorrelation(times) == pytest.approx(exact, abs=1e-6)


def test_a_wrong_momentum_is_named():
    h, op = pm.models.ising(pm.lattices.chain(4, True)), wave("Z", (4,), np.pi / 2)
    with pytest.raises(ValueError, match=r"op is not invariant .* at this momentum needs"):
        pm.lanczos(h, op, 3, pm.Translation(4, momentum=-np.pi / 2))
    with pytest.raises(ValueError, match="a momentum is for"):
        pm.trace_power(h, 3, pm.Translation(4, momentum=np.pi))


@pytest.mark.parametrize("named", [False, True])
@pytest.mark.parametrize(
    ("lattice", "cell", "sides", "orders"),
    [("chain", 1, (7, 80), 14), ("square", 1, (5, 20), 7), ("honeycomb", 2, (4, 12), 9)],
)
@pytest.mark.parametrize("jy", [0, 0.7])
def test_a_call_says_when_it_is_no_longer_the_infinite_lattice(
    lattice, cell, sides, orders, jy, named
):
    def run(side, order):
        edges = getattr(pm.lattices, lattice)(side, periodic=True)
        h = pm.models.heisenberg(edges, jy=jy, jz=0, hz=1)
        op = pm.PauliSum({f"Z{q}": 1 for q in range(h.num_qubits)})
        shape = [side] * (1 if lattice == "chain" else 2)
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            found = pm.moments(h, op, order, pm.Translation(shape, cell) if named else "auto")
        assert found.stats.wrapped == any("round the torus" in str(w.message) for w in caught)
        return found

    infinite = run(sides[1], orders)
    assert not infinite.stats.wrapped
    small = [run(sides[0], order) for order in range(1, orders + 1)]
    assert not small[0].stats.wrapped
    assert small[-1].stats.wrapped
    for found in small:
        assert found.stats.wrapped or found == pytest.approx(infinite[: len(found)], rel=1e-13)


def test_a_long_ring_allows_for_the_rounding_of_its_phases():
    sites, k = 6000, 2 * np.pi * 2999 / 6000
    h = pm.models.ising(pm.lattices.chain(sites, periodic=True))
    op = pm.PauliSum({f"Z{r}": np.exp(1j * k * r) for r in range(sites)})
    found = pm.moments(h, op, 2, pm.Translation(sites, momentum=k))
    assert found == pytest.approx(pm.moments(h, op, 2), rel=1e-10)


def test_an_open_lattice_never_wraps():
    for side in 4, 5:
        h = pm.models.ising(pm.lattices.square(side))
        found = pm.moments(h, wave("X", (side, side), (0, 0)), 9, "auto")
        assert (found.stats.symmetry_order, found.stats.wrapped) == (8, False)


RUNS = """
from symmetry_support import *
def runs(**given):
    h = pm.models.heisenberg(pm.lattices.square(10, periodic=True), jz=0.5)
    k = (np.pi / 5, np.pi)
    moving, still = wave("Z", (10, 10), k), wave("X", (10, 10), (0, 0))
    at_k = pm.Translation((10, 10), momentum=k)
    return [
        lambda **o: pm.lanczos(h, still, 8, "auto", threshold=2e-4, **given, **o).b.tolist(),
        lambda **o: pm.lanczos(h, moving, 7, at_k, max_terms=3000, **given, **o).b.tolist(),
        lambda **o: pm.moments(h, still, 6, "auto", **given, **o).tolist(),
        lambda **o: pm.evolve(
            moving, h, [0.8], (), "01" * 50, [moving], symmetry=at_k, max_terms=2000, **given, **o
        ).overlaps.tolist(),
    ]
"""


def test_the_bits_are_the_same_on_any_ranks():
    code = (
        RUNS
        + "found = [run() for run in runs(comm=pm.world())]\nif pm.world().rank == 0: print(found)"
    )
    alone, _ = script(code, PAULIUM_THREADS="2", PAULIUM_SIMD="scalar")
    for ranks in 2, 3:
        assert script(code, ranks=ranks, PAULIUM_THREADS="1")[0] == alone


@pytest.mark.parametrize("case", range(4))
def test_checkpoints_keep_the_bits(case, tmp_path):
    names = {}
    exec(RUNS, names)
    run, stops = names["runs"]()[case], 0
    while True:
        try:
            resumed = run(checkpoint=tmp_path, max_seconds=0)
            break
        except pm.Checkpointed:
            stops += 1
    assert stops > 2
    assert resumed == run()


def test_a_job_file_takes_a_momentum(tmp_path):
    (tmp_path / "job.toml").write_text(
        'version = 1\ntask = "lanczos"\n[hamiltonian]\nmodel = "heisenberg"\nlattice = "chain"\n'
        'size = 4\nperiodic = true\n[observables]\nz = "Z0 + 1j Z1 - Z2 - 1j Z3"\n'
        f"[arguments]\nsteps = 3\nsymmetry = {{ shape = 4, momentum = {np.pi / 2} }}"
    )
    command("run", "job.toml", cwd=tmp_path)
    found = json.loads((tmp_path / "job.json").read_text())["results"]["z"]
    h = pm.models.heisenberg(pm.lattices.chain(4, True))
    assert found["b"] == pytest.approx(pm.lanczos(h, wave("Z", (4,), np.pi / 2), 3).b)
    assert found["stats"]["symmetry_order"] == 4
