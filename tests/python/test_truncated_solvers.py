"""`evolve`, `thermal` and `lanczos` stay right under truncation, against dense matrices."""

import dataclasses
import itertools
import pickle

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse.linalg
import scipy.special

import paulium as pm
from support import bits, dense, random_sum, script

LIMITS = [{"threshold": 3e-2}, {"threshold": 3e-3}, {"max_terms": 300}, {"max_weight": 3}]


def ladder(rungs):
    return pm.models.heisenberg(pm.lattices.square(rungs, 2), 0.25, 0.25, 0)


def total(letter, qubits):
    return pm.PauliSum({f"{letter}{q}": 1 for q in range(qubits)})


@pytest.mark.parametrize("limits", LIMITS, ids=str)
def test_without_jumps_the_norm_never_grows(limits):
    norms = [pm.evolve("Z4", ladder(4), [t], **limits).operator.norm() for t in (1, 3, 10, 30)]
    assert max(norms) <= 1 + 1e-9
    assert min(norms[:2]) > 0.5


def test_a_long_run_on_twelve_qubits_ends_near_the_truth():
    h = ladder(6)
    found = pm.evolve("Z4", h, [10], overlaps=["Z4"], threshold=1e-3)
    start = np.random.default_rng(0).normal(size=(2**12, 8))
    z, matrix = pm.PauliSum("Z4", 12).to_matrix(sparse=True), h.to_matrix(sparse=True)
    left, right = (scipy.sparse.linalg.expm_multiply(-10j * matrix, x) for x in (start, z @ start))
    typical = np.vdot(left, z @ right).real / np.vdot(start, start)
    assert found.operator.norm() <= 1
    assert found.overlaps[0, 0] == pytest.approx(typical, abs=0.03)


@pytest.mark.parametrize("limits", [{}, *LIMITS], ids=str)
def test_a_conserved_operator_stays_as_it_is(limits):
    h = pm.models.heisenberg(pm.lattices.square(4, 2), 0.3, 0.3, 0.7, hz=np.arange(8) / 7)
    for op in (h, total("Z", 8)):
        found = pm.evolve(op, h, [1, 1000], overlaps=[op], **limits)
        assert bits(found.operator) == bits(op)
        assert found.overlaps[:, 0] == pytest.approx([op.norm() ** 2] * 2)


def test_a_conserved_part_stays_beside_one_that_moves():
    h = ladder(4)
    found = pm.evolve(4 * h + "Z4", h, [10], overlaps=[h], threshold=1e-2)
    assert found.overlaps[0, 0] == pytest.approx(4 * h.norm() ** 2, rel=1e-3)


@pytest.mark.parametrize("seed", range(12))
def test_error_bound_holds_for_any_generator(seed):
    rng = np.random.default_rng(seed)
    h, op = random_sum(rng, 4, 8, real=True), random_sum(rng, 4, 3, real=seed % 2 == 0)
    jumps = [random_sum(rng, 4, 2, real=False) * 0.2 for _ in range(seed % 3)]
    one = np.eye(16)
    generator = 1j * (np.kron(dense(h), one) - np.kron(one, dense(h).T))
    for jump in map(dense, jumps):
        loss = jump.conj().T @ jump
        generator += (
            np.kron(jump.conj().T, jump.T) - (np.kron(loss, one) + np.kron(one, loss.T)) / 2
        )
    exact = (scipy.linalg.expm(0.6 * generator) @ dense(op).ravel()).reshape(16, 16)
    for limits in (
        {},
        {"threshold": 1e-3},
        {"threshold": 0.03},
        {"max_terms": 40},
        {"max_error": 0.1},
    ):
        found = pm.evolve(op, h, [0.6], jumps, **limits)
        error = np.linalg.norm(dense(found.operator, 4) - exact, 2)
        assert error <= found.error_bound[0] + 1e-6
        assert found.error_bound[0] <= limits.get("max_error", np.inf if limits else 0)


@pytest.mark.parametrize("unit", [2.0**-600, 2.0**600])
def test_the_operator_and_the_couplings_may_both_have_any_scale(unit):
    def run(s):
        op = pm.PauliSum("Z4") * s
        return pm.evolve(op, ladder(4) * s, [3 / s], state="0", threshold=1e-3 * s).values[0] / s

    assert run(unit) == pytest.approx(run(1), abs=1e-12)


def test_the_error_falls_as_more_terms_are_kept():
    h, times = ladder(4), np.arange(1, 9)
    energies, vectors = np.linalg.eigh(dense(h))
    z = abs(vectors.conj().T @ dense(pm.PauliSum("Z4"), 8) @ vectors) ** 2 / 256
    exact = [np.sum(z * np.cos(np.subtract.outer(energies, energies) * t)) for t in times]
    errors = [
        abs(pm.evolve("Z4", h, times, overlaps=["Z4"], max_terms=n).overlaps[:, 0] - exact).max()
        for n in (100, 2000, 20_000)
    ]
    assert errors[2] < 1e-7 < errors[1] < min(errors[0], 0.03)


def test_an_operator_spreads_past_the_qubits_that_it_started_near():
    h = pm.models.heisenberg(pm.lattices.chain(200), 0.25, 0.25, 0)
    sites = np.arange(60, 141)
    found = pm.evolve("Z100", h, [30], overlaps=[f"Z{q}" for q in sites], threshold=1e-7)
    assert found.overlaps[0] == pytest.approx(scipy.special.jv(sites - 100, 30) ** 2, abs=1e-5)


def test_real_ranks_and_threads_give_the_same_bits():
    code = """
h = pm.models.heisenberg(pm.lattices.square(20, 2), 0.25, 0.25, 0.1)
ring = pm.models.ising(pm.lattices.chain(12, periodic=True), hz=0.4)
options = {"comm": pm.world(), "threads": int(sys.argv[1])}
found = [
    pm.evolve("Z20", h, [1, 4], overlaps=["Z20"], max_terms=3000, **options).overlaps,
    pm.evolve("Z8 + 1j X9", h, [2], ["0.2 X8 + 0.2j Y8"], "0", threshold=2e-3, **options).values,
    pm.evolve(" + ".join(f"X{q}" for q in range(12)), ring, [1], state="+", max_terms=500,
              symmetry=pm.Translation(12), **options).values,
    pm.thermal(h, [0.3], [h], threshold=1e-3, **options).values,
]
if pm.world().rank == 0:
    print([each.tolist() for each in found])
"""
    assert script(code, 1, ranks=2)[0] == script(code, 2)[0] == script(code, 1)[0]


def dense_thermal(h, beta, ops):
    energies, vectors = np.linalg.eigh(h.to_matrix().real)
    weights = np.exp(-beta * energies)
    rho = (vectors * weights) @ vectors.T / weights.sum()
    return [
        (pm.PauliSum(op, h.num_qubits).to_matrix(sparse=True) @ rho).trace() for op in ops
    ], np.log(weights.mean())


@pytest.mark.parametrize(("threshold", "error"), [(1e-2, 1e-3), (1e-4, 1e-4), (1e-6, 1e-5)])
def test_a_long_heisenberg_chain_has_its_thermal_energy(threshold, error):
    def chain(sites):
        return pm.models.heisenberg(pm.lattices.chain(sites), 0.25, 0.25, 0.25)

    # Past a few sites, each adds the same.
    ([short], log_short), ([long], log_long) = (
        dense_thermal(chain(n), 1, [chain(n)]) for n in (8, 9)
    )
    found = pm.thermal(chain(100), [1], [chain(100)], threshold=threshold)
    assert found.values[0, 0] == pytest.approx(long.real + 91 * (long - short).real, abs=99 * error)
    assert found.log_z[0] == pytest.approx(log_long + 91 * (log_long - log_short), abs=99 * error)


def test_the_ising_ring_has_the_free_fermions_log_z_and_magnetisation():
    h = pm.models.ising(pm.lattices.chain(60, periodic=True), j=1, hx=0.7)
    betas = [0.3, 0, 0.15]
    found = pm.thermal(h, betas, ["X30", "Z30", "I"], threshold=1e-6)
    k = np.linspace(0, 2 * np.pi, 400, endpoint=False)
    energy = np.sqrt(1.49 - 1.4 * np.cos(k))
    sign = -np.sign(h.overlap("X0").real)
    for beta, values, log_z in zip(betas, found.values, found.log_z, strict=True):
        x = sign * np.mean(np.tanh(beta * energy) * (0.7 - np.cos(k)) / energy)
        assert values == pytest.approx([x, 0, 1], abs=1e-5)
        assert log_z == pytest.approx(60 * np.mean(np.log(np.cosh(beta * energy))), abs=1e-3)


def test_a_disordered_chain_matches_its_dense_matrix():
    rng = np.random.default_rng(0)
    h = pm.models.heisenberg(
        pm.lattices.chain(11), *rng.normal(size=(3, 10)), hz=rng.normal(size=11)
    )
    ops = ["Z5", "X4 X5 + 2j Z0", "Z1 Z9", "Y3 Z4 Y5"]
    exact, log_z = dense_thermal(h + "3 I", 0.15, ops)
    found = pm.thermal(h + "3 I", [0.15], ops, threshold=1e-5)
    assert found.values[0] == pytest.approx(exact, abs=1e-4)
    assert found.log_z[0] == pytest.approx(log_z, abs=1e-4)


def test_a_distant_field_is_felt_where_correlations_reach_it():
    h = pm.PauliSum({f"Z{q} Z{q + 1}": -1 for q in range(11)} | {"Z0": -1})
    found = pm.thermal(h, [1.5], ["Z6", "Z2 Z10"], threshold=1e-6)
    assert found.values[0] == pytest.approx(np.tanh(1.5) ** np.array([7, 8]), abs=1e-4)


@pytest.mark.parametrize(("beta", "distance"), [(0.5, 11), (0.7, 7), (1, 1), (0.5, 50)])
def test_correlations_of_an_ising_chain_near_and_far(beta, distance):
    h = pm.models.ising(pm.lattices.chain(100), j=-1, hx=0)
    found = pm.thermal(h, [beta], [f"Z45 Z{45 + distance}"], threshold=1e-6)
    assert found.values[0, 0] == pytest.approx(np.tanh(beta) ** distance, abs=5e-5)
    assert found.log_z[0] == pytest.approx(99 * np.log(np.cosh(beta)), abs=1e-4)
    assert found.stats.peak_terms < 100_000


def test_a_correlation_that_goes_round_a_ring_is_counted():
    h = pm.models.ising(pm.lattices.chain(14, periodic=True), j=-1, hx=0)
    found, t = pm.thermal(h, [1.5], ["Z3 Z4"], threshold=1e-6), np.tanh(1.5)
    assert found.values[0, 0] == pytest.approx((t + t**13) / (1 + t**14), abs=5e-4)
    assert found.log_z[0] == pytest.approx(np.log(np.cosh(1.5) ** 14 * (1 + t**14)), abs=5e-3)


def test_a_temperature_too_low_for_the_truncation_is_refused():
    chain = pm.models.heisenberg(pm.lattices.chain(60))
    with pytest.raises(ValueError, match="keep more terms, or lower β"):
        pm.thermal(chain, [3], ["Z30 Z31"], max_terms=300)
    dense_graph = pm.models.heisenberg(list(itertools.combinations(range(30), 2)), 0.25, 0.25, 0.25)
    with pytest.raises(ValueError, match="keep more terms, or lower β"):
        pm.thermal(dense_graph, [1], ["Z0 Z1"], max_terms=300)


@pytest.mark.parametrize(
    "call",
    [
        lambda **o: pm.thermal(ladder(8), [0.2, 0.4], ["X7 X9"], threshold=1e-2, **o),
        lambda **o: pm.evolve("Z4", ladder(8), [1, 3], state="0", max_terms=200, **o),
    ],
    ids=["thermal", "evolve"],
)
def test_they_resume_from_every_step(call, tmp_path):
    for stops in itertools.count():
        try:
            found = call(checkpoint=tmp_path, max_seconds=0)
            break
        except pm.Checkpointed:
            assert stops < 500
    assert stops > 3
    assert found.values.tolist() == call().values.tolist()


@pytest.fixture(scope="module")
def plane():
    h = pm.models.ising(pm.lattices.square(9, periodic=True))
    return pm.lanczos(h, total("X", 81), 16, pm.Translation((9, 9)), max_terms=100_000)


def test_a_false_plateau_lies_within_its_uncertainty(plane):
    assert 3 < abs(plane.b[15] - 19.07) < plane.uncertainty[15] < 19
    assert not plane.uncertainty[:11].any()


def test_curves_use_only_the_known_coefficients(plane):
    known = int(np.argmax(plane.uncertainty > 0.05 * plane.b))
    assert 11 < known < 15
    shorter = dataclasses.replace(plane, b=plane.b[:known], a=plane.a[:known])
    assert (
        plane.autocorrelation([0.1, 0.3]).tolist() == shorter.autocorrelation([0.1, 0.3]).tolist()
    )
    assert (
        plane.spectral_function([0, 9], 8).tolist() == shorter.spectral_function([0, 9], 8).tolist()
    )
    with pytest.warns(UserWarning, match=f"the {known} known .* of 16 .* times of 2 or more"):
        plane.autocorrelation([0.1, 2, 3])
    assert pickle.loads(pickle.dumps(plane)).uncertainty.tolist() == plane.uncertainty.tolist()


@pytest.mark.parametrize("limits", [*LIMITS, {"threshold": 1e-4}, {"max_terms": 3000}], ids=str)
@pytest.mark.parametrize("seed", range(3))
def test_each_coefficient_is_within_its_uncertainty(seed, limits):
    rng = np.random.default_rng(seed)
    h = pm.models.heisenberg(pm.lattices.chain(8), *rng.normal(size=(3, 7)), hz=rng.normal(size=8))
    matrix, vectors, exact = dense(h), [0, dense(pm.PauliSum("Z3"), 8)], [0]
    for _ in range(16):
        moved = matrix @ vectors[-1] - vectors[-1] @ matrix - exact[-1] * vectors[-2]
        exact.append(np.linalg.norm(moved) / 16)
        vectors = [vectors[-1], moved / exact[-1]]
    found = pm.lanczos(h, "Z3", 16, **limits)
    assert (abs(found.b - exact[1:]) <= found.uncertainty + 1e-10).all()
    assert not pm.lanczos(h, "Z3", 6).uncertainty.any()
