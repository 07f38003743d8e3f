import itertools
import json

import numpy as np
import openfermion
import pytest
import scipy.linalg
import scipy.sparse

import paulium as pm
from paulium import PauliSum
from support import dense, pauli_matrix, random_sum, shared_data


def assert_matrix(op, expected):
    np.testing.assert_allclose(dense(op, int(np.log2(len(expected)))), expected, atol=1e-10)


def local_sum(rng, qubits, terms, real):
    values = rng.normal(size=terms) + (0 if real else 1j * rng.normal(size=terms))
    places = (rng.choice(qubits, 2, replace=False) for _ in values)
    labels = [
        "{}{} {}{}".format(rng.choice(list("XYZ")), a, rng.choice(list("IXYZ")), b)
        for a, b in places
    ]
    return PauliSum(zip(labels, values, strict=True))


# The lopsided sizes take the way that turns the small factor into a map.
@pytest.mark.parametrize(("left", "right"), [(30, 40), (300, 300), (2, 1500), (1500, 2)])
@pytest.mark.parametrize("real", list(itertools.product([True, False], repeat=2)))
def test_products_match_dense_matrices(left, right, real):
    rng = np.random.default_rng(left)
    a, b = random_sum(rng, 6, left, real[0]), random_sum(rng, 6, right, real[1])
    ab, ba = dense(a) @ dense(b), dense(b) @ dense(a)
    assert_matrix(a @ b, ab)
    assert_matrix(pm.commutator(a, b), ab - ba)
    assert_matrix(pm.anticommutator(a, b), ab + ba)
    assert_matrix(a @ a, dense(a) @ dense(a))
    assert pm.multiply(a, b, 0.5) == (a @ b).truncate(threshold=0.5)
    assert pm.commutator(a, b, 0.5) == pm.commutator(a, b).truncate(threshold=0.5)


@pytest.mark.parametrize("qubits", [40, 100, 300])
def test_wide_local_products_match_openfermion(qubits):
    rng = np.random.default_rng(qubits)
    a, b = local_sum(rng, qubits, 60, True), local_sum(rng, qubits, 80, False)

    def theirs(op):
        total = openfermion.QubitOperator()
        for label, value in op.to_dict(sparse=True).items():
            total += openfermion.QubitOperator(label.strip("I"), value)
        return total

    assert theirs(a @ b) == theirs(a) * theirs(b)
    assert theirs(pm.commutator(a, b)) == openfermion.commutator(theirs(a), theirs(b))


def test_a_large_commutator_is_the_same_by_classes_and_by_pairs():
    h = pm.models.ising(pm.lattices.square(8, periodic=True))
    op = PauliSum("X0")
    for _ in range(10):
        op = pm.commutator(h, op)
    parts = pm.group_commuting(h)
    assert pm.commutator(h, op) == sum(part @ op - op @ part for part in parts)


def test_known_products():
    assert PauliSum("IY") @ PauliSum("IX") == "-1j IZ"
    assert (PauliSum("1e-12 X0") ** 2).to_dict() == {"I": 1e-12**2}
    op = PauliSum("X0 + Z0")
    assert [op**k for k in (0, 1, 5, 200)] == ["I", op, "4 X0 + 4 Z0", {"I": 2.0**100}]
    with pytest.raises(ValueError, match="exponent"):
        op**-1
    square = pm.models.heisenberg(pm.lattices.chain(20)) ** 2
    assert (len(square), len(square @ square)) == (1_489, 227_644)


def test_the_square_of_a_molecule_is_real_and_has_its_norm_as_trace():
    terms = json.loads(shared_data("hamiltonians/symmer/N2_STO-3G_SINGLET_JW.json").read_text())
    h = PauliSum({label: complex(*c) for label, c in terms["hamiltonian"].items()})
    assert h.expectation("1" * 14 + "0" * 6) == pytest.approx(-107.47571670120183, abs=1e-11)
    square = h @ h
    assert square.to_arrays()[2].dtype == float
    assert square.trace() == pytest.approx(h.norm() ** 2)


@pytest.mark.parametrize("seed", range(5))
def test_measures_and_transforms_match_dense_matrices(seed):
    rng = np.random.default_rng(seed)
    a, b, c = random_sum(rng, 4, 200), random_sum(rng, 4, 90, real=seed % 2), random_sum(rng, 2, 5)
    assert_matrix(a.adjoint(), dense(a).conj().T)
    assert_matrix(a.tensor(c), np.kron(dense(a), dense(c)))
    assert a.trace() == pytest.approx(np.trace(dense(a)) / 16)
    assert a.norm() == pytest.approx(np.linalg.norm(dense(a)) / 4)
    assert a.overlap(b) == pytest.approx(np.vdot(dense(a), dense(b)) / 16)
    assert b.overlap(a) == pytest.approx(np.vdot(dense(b), dense(a)) / 16)
    traced = np.einsum("abcdABcd->baBA", dense(a).reshape([2] * 8))
    assert_matrix(a.partial_trace([1, 0]), traced.reshape(4, 4) / 4)

    shares = {label: abs(value / a.norm()) ** 2 for label, value in a}
    by_weight = [
        sum(s for label, s in shares.items() if 4 - label.count("I") == w) for w in range(5)
    ]
    by_site = [
        [sum(s for label, s in shares.items() if label[q] == p) for p in "IXYZ"] for q in range(4)
    ]
    np.testing.assert_allclose(a.weight_distribution(), by_weight, atol=1e-14)
    np.testing.assert_allclose(a.site_weights(), by_site, atol=1e-14)
    light = [term for term in a if term[0].count("I") >= 2 and abs(term[1]) >= 0.5]
    largest = sorted(light, key=lambda term: -abs(term[1]))[:7]
    assert a.truncate(threshold=0.5, max_weight=2, max_terms=7) == PauliSum(largest)


def test_an_overlap_ignores_letters_that_only_one_side_has():
    assert PauliSum("X0 Z90 + 2 X0 + Y1").overlap("3 X0") == 6
    assert PauliSum("X0 Z90 + Y1").overlap("3 X0") == 0


def test_numbers_do_not_overflow():
    wide = PauliSum("I", 2000)
    assert (wide.trace(), wide.norm()) == (1, 1)
    assert PauliSum("3e-200 X0 + 4e-200 Z0").norm() == pytest.approx(5e-200, abs=0, rel=1e-15)
    assert PauliSum("3e200 X0 + 4e200 Z0").norm() == pytest.approx(5e200)


@pytest.mark.parametrize("qubits", [1, 3, 10])
def test_matrices_and_vectors_match_dense_matrices(qubits):
    rng = np.random.default_rng(qubits)
    op = random_sum(rng, qubits, 12)
    matrix = dense(op)
    np.testing.assert_allclose(op.to_matrix(), matrix, atol=1e-13)
    np.testing.assert_allclose(op.to_matrix(sparse=True).toarray(), matrix, atol=1e-13)
    assert (PauliSum.from_matrix(matrix, 1e-12) - op).norm() < 1e-13
    vector = rng.normal(size=2**qubits) + 1j * rng.normal(size=2**qubits)
    vector /= np.linalg.norm(vector)
    for order, arrange in (
        ("big", np.ravel),
        ("little", lambda v: v.reshape([2] * qubits).T.ravel()),
    ):
        np.testing.assert_allclose(
            op.apply(arrange(vector), order), arrange(matrix @ vector), atol=1e-12
        )
        value = op.expectation(pm.StateVector(arrange(vector), order))
        assert value == pytest.approx(np.vdot(vector, matrix @ vector))


@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "dia", "lil"])
def test_a_sparse_matrix_gives_what_the_dense_one_gives(layout):
    rng = np.random.default_rng(0)
    values = rng.normal(size=60) + 1j * rng.normal(size=60)
    repeated = scipy.sparse.coo_array((values, rng.integers(16, size=(2, 60))), shape=(16, 16))
    found = PauliSum.from_matrix(repeated.asformat(layout))
    np.testing.assert_allclose(dense(found), repeated.toarray(), atol=1e-14)
    assert len(PauliSum.from_matrix(scipy.sparse.csr_array((8, 8)))) == 0


def test_a_wide_sparse_matrix_is_not_made_dense():
    h = pm.models.heisenberg(pm.lattices.chain(16), 0.3, 0.7, 1.1, 0.9) + "0.5j X0 Y7 Z15"
    found = PauliSum.from_matrix(h.to_matrix(sparse=True), threshold=1e-12)
    assert len(found) == len(h)
    assert (found - h).norm() < 1e-13


@pytest.mark.parametrize(
    ("shape", "entry", "error", "cause"),
    [
        ((4, 2), 1, ValueError, "square"),
        ((6, 6), 1, ValueError, "power of two"),
        ((4, 4), np.nan, ValueError, "NaN"),
        ((2**40, 2**40), 1, ValueError, "limit of 32 qubits"),
        ((2**32, 2**32), 1, MemoryError, "out of memory"),
    ],
)
def test_a_bad_sparse_matrix_is_refused(shape, entry, error, cause):
    rows = np.arange(min(shape[1], 1000))
    with pytest.raises(error, match=cause):
        PauliSum.from_matrix(scipy.sparse.coo_array(([entry] * len(rows), (rows, 0 * rows)), shape))


def test_the_memory_order_of_a_matrix_does_not_matter():
    matrix = pauli_matrix("YI")
    strided = np.kron(matrix, np.ones((2, 2)))[::2, ::2]
    assert [PauliSum.from_matrix(m) for m in (matrix, np.asfortranarray(matrix), strided)] == [
        "YI"
    ] * 3
    np.testing.assert_array_equal(PauliSum("3 I", 2).to_matrix(), 3 * np.eye(4))


@pytest.mark.parametrize(
    ("qubits", "sparse"), [(22, False), (45, True), (2000, False), (2000, True)]
)
def test_a_matrix_that_is_too_large_is_refused(qubits, sparse):
    with pytest.raises(MemoryError, match=f"{qubits} qubits"):
        PauliSum("X0", qubits).to_matrix(sparse)


def test_the_empty_sum_works_everywhere():
    op = PauliSum("XZ + YI")
    empty = op - op
    sums = [
        empty @ op,
        op @ empty,
        empty**2,
        pm.commutator(op, empty),
        empty.adjoint(),
        empty.tensor(op),
    ]
    sums += [
        empty.partial_trace([0]),
        empty.truncate(max_terms=1),
        PauliSum.from_matrix(empty.to_matrix()),
    ]
    assert [len(result) for result in sums] == [0] * 9
    assert (empty.trace(), empty.norm(), empty.overlap(op), pm.trace_power(empty, 3)) == (
        0,
        0,
        0,
        0,
    )
    assert not empty.weight_distribution().any()
    assert not empty.site_weights().any()
    assert not empty.apply(np.ones(4)).any()
    assert pm.group_commuting(empty) == pm.lie_closure([empty]) == []
    assert len(pm.trotter(empty, 1, 1)) == len(pm.evolve(empty, op, [1]).operator) == 0
    with pytest.raises(ValueError, match="normalised"):
        pm.lanczos(op, empty, 3)


@pytest.mark.parametrize("qubit_wise", [False, True])
def test_groups_commute_and_add_up(qubit_wise):
    op = random_sum(np.random.default_rng(0), 5, 300)
    groups = pm.group_commuting(op, qubit_wise)
    assert sum(groups) == op
    assert len(groups) < (130 if qubit_wise else 45)
    for group in groups:
        for a, b in itertools.combinations(group.to_dict(), 2):
            clashes = sum(p != q and "I" not in (p, q) for p, q in zip(a, b, strict=True))
            assert clashes == 0 if qubit_wise else clashes % 2 == 0


def test_lie_closures_have_their_known_dimensions():
    chain = [f"Z{q} Z{q + 1}" for q in range(5)] + [f"X{q}" for q in range(6)]
    assert len(pm.lie_closure(chain)) == 6 * 11  # so(2n)
    basis = pm.lie_closure(["+".join(chain[:3]), "+".join(chain[5:9])])
    assert len(basis) == 4**2  # u(n)
    vectors = np.array([dense(op, 4).ravel() / 4 for op in basis])
    np.testing.assert_allclose(vectors.conj() @ vectors.T, np.eye(16), atol=1e-12)
    for a, b in itertools.combinations(basis, 2):
        bracket = dense(pm.commutator(a, b), 4).ravel()
        np.testing.assert_allclose(vectors.T @ (vectors.conj() @ bracket), bracket, atol=1e-10)
    rng = np.random.default_rng(0)
    generic = [random_sum(rng, 3, 9, real=True) for _ in range(2)]
    assert len(pm.lie_closure([op - op.trace() for op in generic])) == 63
    with pytest.raises(ValueError, match="max_dimension"):
        pm.lie_closure(chain, max_dimension=65)


@pytest.mark.parametrize("order", [1, 2, 4])
def test_product_formulas_converge_at_their_order(order):
    h = random_sum(np.random.default_rng(1), 3, 8, real=True)
    u = scipy.linalg.expm(-0.3j * dense(h))
    exact = u.conj().T @ pauli_matrix("ZXI") @ u
    errors = [
        np.linalg.norm(
            dense(pm.propagate("ZXI", pm.trotter(h, 0.3, steps, order)).operator) - exact
        )
        for steps in (8, 16)
    ]
    assert np.log2(errors[0] / errors[1]) == pytest.approx(order, abs=0.1)


def test_trotter_keeps_angles_symmetries_and_given_layers():
    evolved = pm.propagate("X0", pm.trotter("2 I + Z0", 0.3, 1)).operator
    assert evolved.to_dict() == pytest.approx({"X": np.cos(0.6), "Y": -np.sin(0.6)})
    total_z = PauliSum({f"Z{q}": 1 for q in range(6)})
    xxz = pm.trotter(pm.models.heisenberg(pm.lattices.chain(6), jz=0.5, hz=0.2), 1.0, 3)
    assert (pm.propagate(total_z, xxz).operator - total_z).norm() < 1e-13
    assert pm.trotter(["Z0", "X0"], 0.5, 1) == pm.Circuit(1).rz(1, 0).rx(1, 0)


def from_openfermion(op):
    return PauliSum(
        [(" ".join(f"{p}{q}" for q, p in key) or "I", c) for key, c in op.terms.items()]
    )


def test_fermions_match_openfermion():
    rng = np.random.default_rng(0)
    terms = {
        " ".join(f"{rng.integers(40)}{rng.choice(['', '^'])}" for _ in range(k % 5)): complex(
            *rng.normal(size=2)
        )
        for k in range(60)
    }
    theirs = sum(
        (openfermion.FermionOperator(*term) for term in terms.items()),
        start=openfermion.FermionOperator(),
    )
    assert (
        pm.jordan_wigner(terms, 40) - from_openfermion(openfermion.jordan_wigner(theirs))
    ).norm() < 1e-12
    hubbard = openfermion.jordan_wigner(
        openfermion.fermi_hubbard(3, 2, 0.7, 2.5, 0.3, periodic=False)
    )
    ours = pm.models.hubbard(pm.lattices.square(2, 3), t=0.7, u=2.5, mu=0.3)
    assert (ours - from_openfermion(hubbard)).norm() < 1e-12


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: PauliSum("XX") @ "XXX", "widths do not match"),
        (lambda: PauliSum("XX").apply(np.ones(8)), "widths do not match"),
        (lambda: PauliSum("XX").partial_trace([0, 0]), "repeated"),
        (lambda: PauliSum("XX").partial_trace([2]), "out of range"),
        (lambda: PauliSum.from_matrix(np.eye(3)), "power of two"),
        (lambda: PauliSum.from_matrix(np.full((2, 2), np.nan)), "NaN"),
        (lambda: pm.StateVector([1, 1]), "normalise"),
        (lambda: pm.trotter("1j X0", 1, 1), "Hermitian"),
        (lambda: pm.jordan_wigner({"4^": 1}, 4), "mode 4"),
        (lambda: pm.jordan_wigner({"a": 1}, 4), "bad fermion operator"),
        (lambda: pm.models.ising([(1, 1)]), "joined to itself"),
    ],
)
def test_bad_input_names_the_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


def test_general_groups_are_never_more_than_qubit_wise_ones():
    rng = np.random.default_rng(0)
    ops = [random_sum(rng, 3, terms) for terms in range(4, 12) for _ in range(50)]
    ops += [pm.models.heisenberg(pm.lattices.square(n, periodic=True)) for n in (3, 4)]
    ops += [pm.models.hubbard(pm.lattices.chain(n)) for n in range(2, 8)]
    for op in ops:
        groups = pm.group_commuting(op)
        assert len(groups) <= len(pm.group_commuting(op, qubit_wise=True))
        assert sum(groups) == op
