import csv
import itertools
import json

import numpy as np
import pytest
import scipy.linalg

import paulium as pm
from paulium import PauliSum
from support import dense, ket, random_sum, script, shared_data


def table(name):
    return list(csv.DictReader(shared_data(f"lanczos/{name}.csv").read_text().split()))


def total(letter, qubits):
    return PauliSum({f"{letter}{q}": 1 for q in range(qubits)})


def dense_lanczos(h, op, steps):
    vectors, b = [op / np.linalg.norm(op)], []
    for _ in range(steps):
        new = h @ vectors[-1] - vectors[-1] @ h
        new = new - sum(np.vdot(old, new) * old for old in vectors)
        b.append(np.linalg.norm(new))
        vectors.append(new / b[-1])
    return b


@pytest.mark.parametrize("real", [True, False])
def test_krylov_methods_match_dense_matrices(real):
    rng = np.random.default_rng(3)
    h, op = random_sum(rng, 4, 12, real=True), random_sum(rng, 4, 30, real)
    np.testing.assert_allclose(
        pm.lanczos(h, op, 12).b, dense_lanczos(dense(h), dense(op), 12), rtol=1e-9
    )
    nested = itertools.accumulate(
        range(6), lambda m, _: dense(h) @ m - m @ dense(h), initial=dense(op)
    )
    norms = np.array([np.linalg.norm(m) ** 2 for m in nested])
    np.testing.assert_allclose(pm.moments(h, op, 6), norms[1:] / norms[0], rtol=1e-12)
    for k in range(7):
        assert pm.trace_power(op, k) == pytest.approx(
            np.trace(np.linalg.matrix_power(dense(op), k)) / 16
        )


def test_lanczos_stops_when_the_space_closes():
    result = pm.lanczos(pm.models.ising(pm.lattices.chain(5), j=0.7, hx=1.3), "Z0", 30)
    assert (result.closed, result.b.tolist()) == (True, pytest.approx([2.6, 1.4] * 4 + [2.6]))
    conserved = random_sum(np.random.default_rng(0), 4, 30, real=True)
    assert pm.lanczos(conserved, 0.3 * conserved, 3).b.size == 0


@pytest.mark.parametrize("symmetric", [False, True])
def test_the_published_lanczos_and_trace_tables(symmetric):
    h = pm.models.heisenberg(pm.lattices.chain(10, periodic=True), jy=0)
    b = pm.lanczos(h, total("X", 10), 10, pm.Translation(10) if symmetric else None).b
    np.testing.assert_allclose(
        b, [float(row["b_n"]) for row in table("paulistrings_jl_xx_N10_bn")], rtol=1e-13
    )
    [row] = table("paulistrings_jl_tfim_trace_moment")
    h = pm.models.ising(pm.lattices.chain(30, periodic=True))
    assert pm.trace_power(h, 8, pm.Translation(30) if symmetric else None) * 2**30 == float(
        row["trace_H_to_k"]
    )


def test_the_published_2d_ising_tables():
    order, side = 16, 11
    h = pm.models.heisenberg(pm.lattices.square(side, periodic=True), jy=0, jz=0, hz=1)
    found = pm.moments(h, total("Z", side**2), order, pm.Translation((side, side)))
    assert found.terms.tolist() == [
        int(row["terms"]) for row in table("qcommute_2d_tfim_term_counts")[:order]
    ]
    rows = table("qcommute_2d_tfim_moments")
    expected = [
        sum(int(row["coefficient"]) for row in rows if row["n"] == str(n + 1)) for n in range(order)
    ]
    np.testing.assert_allclose(found, np.array(expected, float), rtol=1e-14)


def invariant_sum(rng, shape, cell, real):
    """Random terms with all their translates, some with short orbits."""
    qubits = np.arange(np.prod(shape) * cell).reshape(*shape, cell)
    strings = [dict.fromkeys(qubits[..., 0].ravel(), "Z"), dict.fromkeys(qubits[0].ravel(), "X")]
    for weight in (1, 2, 2):
        strings.append(
            {q: rng.choice(list("XYZ")) for q in rng.choice(qubits.size, weight, replace=False)}
        )
    terms = []
    for string in strings:
        value = rng.integers(1, 9) / 4 + (0 if real else 0.5j * rng.integers(-3, 3))
        for shift in np.ndindex(shape):
            moved = np.roll(qubits, shift, range(len(shape))).ravel()
            terms.append((" ".join(f"{p}{moved[q]}" for q, p in string.items()), value))
    return PauliSum(terms)


@pytest.mark.parametrize(
    ("shape", "cell"),
    [
        ((6,), 1),
        ((9,), 1),
        ((4,), 2),
        ((1, 5), 1),
        ((3, 4), 1),
        ((2, 2, 3), 1),
        ((2, 2), 3),
        ((70,), 1),
    ],
)
def test_a_symmetry_changes_no_result(shape, cell):
    rng = np.random.default_rng(sum(shape))
    h, op = invariant_sum(rng, shape, cell, True), invariant_sum(rng, shape, cell, cell > 1)
    symmetry, steps = pm.Translation(shape, cell), 2 if shape == (70,) else 5
    for limits in ({}, {"threshold": 0.0013}):
        plain, by_orbit = (pm.lanczos(h, op, steps, s, **limits) for s in (None, symmetry))
        np.testing.assert_allclose(by_orbit.b, plain.b, rtol=1e-11)
        np.testing.assert_allclose(by_orbit.error_bound, plain.error_bound, rtol=1e-9)
        assert by_orbit.terms[-1] < plain.terms[-1]
    assert pm.trace_power(op, 5, symmetry) == pytest.approx(pm.trace_power(op, 5), rel=1e-11)


def test_sixty_sites_give_the_same_coefficients_by_orbit():
    h = pm.models.ising(pm.lattices.chain(60, periodic=True), hx=1.05, hz=0.5)
    plain, by_orbit = (pm.lanczos(h, total("X", 60), 16, s) for s in (None, pm.Translation(60)))
    np.testing.assert_allclose(by_orbit.b, plain.b, rtol=1e-13)


def test_an_operator_that_is_not_invariant_is_refused():
    with pytest.raises(
        ValueError, match=r"h is not invariant.*Z2 Z3 has coefficient 1, but Z0 Z3 has 0"
    ):
        pm.lanczos(pm.models.ising(pm.lattices.chain(4)), total("X", 4), 2, pm.Translation(4))
    with pytest.raises(ValueError, match="op is not invariant"):
        pm.moments(total("Z", 4), total("X", 4) + "0.5 X1", 2, pm.Translation(4))


def lindblad_matrix(h, jumps):
    """The Heisenberg generator, on matrices flattened row by row."""
    one = np.eye(len(h))
    generator = 1j * (np.kron(h, one) - np.kron(one, h.T))
    for jump in jumps:
        decay = jump.conj().T @ jump
        generator += (
            np.kron(jump.conj().T, jump.T) - (np.kron(decay, one) + np.kron(one, decay.T)) / 2
        )
    return generator


@pytest.mark.parametrize("picture", ["heisenberg", "schrodinger"])
@pytest.mark.parametrize(("jump_count", "real"), [(0, True), (2, True), (2, False)])
def test_evolution_matches_the_matrix_exponential(picture, jump_count, real):
    rng = np.random.default_rng(jump_count)
    h, op, other = (
        random_sum(rng, 3, 9, real=True),
        random_sum(rng, 3, 6, real),
        random_sum(rng, 3, 40),
    )
    jumps = [0.3 * random_sum(rng, 3, 3) for _ in range(jump_count)]
    generator = lindblad_matrix(dense(h), map(dense, jumps))
    generator = generator if picture == "heisenberg" else generator.conj().T
    times = [0, 0.01, 0.7, 0.7, 3] + [-1] * (not jumps)
    exact = [(scipy.linalg.expm(t * generator) @ dense(op).ravel()).reshape(8, 8) for t in times]
    result = pm.evolve(op, h, times, jumps, "0+r", [other], picture=picture)
    np.testing.assert_allclose(
        result.values, [np.vdot(ket("0+r"), m @ ket("0+r")) for m in exact], atol=1e-8
    )
    np.testing.assert_allclose(
        result.overlaps[:, 0], [np.vdot(dense(other), m) / 8 for m in exact], atol=1e-8
    )
    np.testing.assert_allclose(dense(result.operator), exact[-1], atol=1e-8)
    if picture == "heisenberg":
        rough = pm.evolve(op, h, times, jumps, "0+r", threshold=1e-3, max_terms=60)
        assert np.all(np.abs(rough.values - result.values) <= rough.error_bound + 1e-7)
        assert rough.error_bound[-1] > 0


def test_thermal_values_match_the_matrix_exponential():
    rng = np.random.default_rng(0)
    h, ops = random_sum(rng, 4, 10, real=True) + 50, [random_sum(rng, 4, 60), "Z0"]
    betas = [1.0, 0, 0.123]
    result = pm.thermal(h, betas, ops)
    for beta, values, log_z in zip(betas, result.values, result.log_z, strict=True):
        rho = scipy.linalg.expm(-beta * dense(h))
        assert log_z == pytest.approx(np.log(np.trace(rho).real / 16), abs=1e-9)
        expected = [np.trace(rho @ dense(PauliSum(op), 4)) / np.trace(rho) for op in ops]
        np.testing.assert_allclose(values, expected, atol=1e-9)
    assert result.error_bound.shape == (3, 2)


H = pm.models.ising(pm.lattices.chain(6, periodic=True), hx=1.05, hz=0.5)


@pytest.mark.parametrize(
    "call",
    [
        lambda **o: pm.lanczos(H, total("X", 6), 6, pm.Translation(6), threshold=0.01, **o).b,
        lambda **o: pm.moments(H, "X0", 5, max_terms=20, **o),
        lambda **o: (
            pm.evolve("X0", H, [0.3, 0.6, 0.7, 2], ["0.1 Z1"], "+", threshold=1e-4, **o).values
        ),
        lambda **o: pm.thermal(H, [2], ["X0"], **o).values,
    ],
)
def test_solvers_resume_with_the_same_bits(call, tmp_path):
    for stops in range(50):  # noqa: B007
        try:
            resumed = call(checkpoint=tmp_path, max_seconds=0)
            break
        except pm.Checkpointed:
            continue
    assert stops > 1
    assert resumed.tobytes() == call().tobytes()


def test_lanczos_stays_within_max_memory():
    script("""
import warnings
warnings.simplefilter("ignore")
h = pm.models.ising(pm.lattices.square(8, periodic=True))
before = memory("VmRSS")
result = pm.lanczos(h, "X0", 18, max_memory="80MB")
assert memory("VmHWM") - before < 80e6, memory("VmHWM") - before
assert result.stats.memory_limited and result.terms[-1] > 2e5 and result.discarded_norm[-1] > 0
""")


RANKS = """
import hashlib, json
world = pm.world()
rng = np.random.default_rng(0)
a, b = random_sum(rng, 7, 500), random_sum(rng, 7, 400, real=True)
big = random_sum(rng, 7, 30000)
h = pm.models.heisenberg(pm.lattices.chain(7, periodic=True), 0.3, 0.7, 1.1, 0.9)
x = pm.PauliSum({f"X{q}": 1 for q in range(7)})
s, t, u = a.distribute(world), b.distribute(world), big.distribute(world)
series = pm.evolve("X0", h, [0.2], ["0.2 X1 + 0.2j Y1"], "+", [s], threshold=1e-5, comm=world)
vector = ket("0+r1-l0")
sums = [
    s @ b, a @ t, s @ t, t ** 3, pm.commutator(h, u), pm.anticommutator(u, h, 0.5), u @ h,
    u.adjoint(), s.tensor(h), u.partial_trace([4, 1]), u.truncate(max_terms=99, max_weight=4),
    pm.multiply(a, b, comm=world), *pm.group_commuting(s)[:2],
    *pm.lie_closure([x.distribute(world), "Z0"]), series.operator,
]
numbers = [
    u.trace(), u.norm(), u.overlap(u @ h), s.overlap(big), u.weight_distribution(),
    u.site_weights(), s.to_matrix(), s.apply(vector), u.expectation(pm.StateVector(vector)),
    series.values, series.overlaps, pm.lanczos(h, x, 9, pm.Translation(7), comm=world).b,
    pm.lanczos(h, s, 4, max_terms=900).b, pm.moments(h, x, 7, comm=world),
    pm.trace_power(h, 7, comm=world), pm.thermal(h, [0.05], [x], comm=world).values,
]
parts = [bits(op.gather()) for op in sums] + [np.array(n).tobytes() for n in numbers]
if world.rank == 0:
    print(json.dumps([hashlib.sha256(part).hexdigest() for part in parts]))
"""


def test_every_operation_gives_the_same_bits_on_any_ranks_threads_and_simd_level():
    expected = json.loads(script(RANKS, ranks=1, PAULIUM_THREADS="2")[0])
    assert json.loads(script(RANKS, ranks=2, PAULIUM_SIMD="scalar")[0]) == expected
    assert json.loads(script(RANKS, ranks=3, PAULIUM_SIMD="avx2")[0]) == expected
