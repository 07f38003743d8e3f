"""Groups of permutations, the search for them, and the lattices that have them."""

import itertools
import math
import pickle

import numpy as np
import pytest

import paulium as pm
from symmetry_support import (
    TORI,
    closure,
    invariant_circuit,
    invariant_sum,
    ising_step,
    label,
    random_generators,
)


def elements(symmetry, qubits):
    return set(closure(range(qubits), symmetry.permutations))


@pytest.mark.parametrize("seed", range(20))
def test_the_order_is_the_number_of_elements(seed):
    generators = random_generators(np.random.default_rng(seed), 7)
    assert pm.Symmetry(generators).order == len(closure(range(7), generators))


def test_known_orders():
    cycle = np.roll(np.arange(60), 1)
    assert pm.Symmetry([cycle, [1, 0, *range(2, 60)]]).order == math.factorial(60)
    # The Mathieu group M11.
    assert pm.Symmetry([[*range(1, 11), 0], [0, 1, 6, 9, 5, 3, 10, 2, 8, 4, 7]]).order == 7920
    assert pm.Symmetry([]).order == 1
    assert pm.Translation((3, 4), cell=2).order == 12
    assert pm.Symmetry(pm.Translation((30, 40)).permutations).order == 1200


@pytest.mark.parametrize(
    ("permutations", "cause"),
    [
        ([[0, 1, 1]], r"permutations\[0\] must list each qubit from 0 to 2 once, but has 1 twice"),
        ([[0, 1], [0, 2]], r"permutations\[1\] must list each qubit .* but has 2"),
        ([[0, 1], [0, 2, 1]], "has 3 entries, but the first has 2"),
        ([[0, -1]], "must be 0 or more"),
        ([1, 0], r"permutations\[0\] must be a list of qubits"),
        ([[0.0, 1.0]], "must be an integer"),
        ([[]], "must have from 1 to"),
    ],
)
def test_what_is_no_permutation_is_refused(permutations, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        pm.Symmetry(permutations)


def test_a_momentum_must_fit_the_lattice():
    with pytest.raises(ValueError, match="along an axis of 6 sites it must be 2π m / 6"):
        pm.Translation(6, momentum=1)
    with pytest.raises(ValueError, match="one entry for each axis"):
        pm.Translation((4, 4), momentum=np.pi)


def test_groups_can_be_pickled():
    for group in pm.Symmetry([[1, 2, 0]]), pm.Translation(3, momentum=2 * np.pi / 3):
        copy = pickle.loads(pickle.dumps(group))
        assert (repr(copy), copy.permutations.tolist()) == (repr(group), [[1, 2, 0]])


@pytest.mark.parametrize("seed", range(12))
def test_the_search_finds_what_trying_every_permutation_does(seed):
    rng = np.random.default_rng(seed)
    generators = random_generators(rng, 6)
    op, state = invariant_sum(rng, 6, generators, 2), "".join(rng.choice(list("0001"), 6))
    terms = dict(op)

    def keeps(p):
        moved = ("".join(text[p.index(q)] for q in range(6)) for text in [state, *terms])
        return next(moved) == state and dict(zip(moved, terms.values(), strict=True)) == terms

    expected = set(filter(keeps, itertools.permutations(range(6))))
    assert elements(pm.find_symmetry(op, state), 6) == expected


@pytest.mark.parametrize("seed", range(20))
def test_the_search_sees_through_the_order_of_gates(seed):
    rng = np.random.default_rng(seed)
    generators = random_generators(rng, 6)
    found = elements(pm.find_symmetry(invariant_circuit(rng, 6, generators)), 6)
    assert found >= set(map(tuple, generators))


@pytest.mark.parametrize(
    ("edges", "order", "neighbours"),
    [
        (pm.lattices.chain(9, True), 18, 2),
        (pm.lattices.square(5, periodic=True), 25 * 8, 4),
        (pm.lattices.square(5, 6, periodic=True), 30 * 4, 4),
        (pm.lattices.cubic(5, periodic=True), 125 * 48, 6),
        (pm.lattices.triangular(5, periodic=True), 25 * 12, 6),
        (pm.lattices.honeycomb(5, periodic=True), 25 * 12, 3),
        (pm.lattices.kagome(5, periodic=True), 25 * 12, 4),
        (pm.lattices.square(5), 8, None),
        (pm.lattices.square(3, 7, periodic=(False, True)), 7 * 4, None),
        (pm.lattices.cubic(3, 4, 5, periodic=[False, False, True]), 5 * 8, None),
    ],
)
def test_lattices_have_their_space_groups(edges, order, neighbours):
    assert len(set(map(frozenset, edges))) == len(edges)
    assert neighbours is None or set(np.bincount(np.ravel(edges))) == {neighbours}
    assert pm.find_symmetry(pm.models.ising(edges)).order == order
    assert pm.find_symmetry(ising_step(edges) * 3, "+").order == order


@pytest.mark.parametrize("name", TORI)
def test_lattices_are_numbered_as_translations_are(name):
    edges, shape, cell = TORI[name]
    graph = set(map(frozenset, edges))
    assert len(graph) == len(edges)
    for shift in pm.Translation(shape, cell).permutations:
        assert {frozenset(shift[list(edge)].tolist()) for edge in edges} == graph


def test_lattices_have_their_faces():
    def closed_walks(edges, length):
        joined = np.zeros((1 + np.max(edges),) * 2)
        joined[tuple(np.transpose(edges))] = 1
        return np.trace(np.linalg.matrix_power(joined + joined.T, length)) / len(joined)

    # Each triangle at a site gives two walks. A honeycomb has no cycle under six.
    assert closed_walks(pm.lattices.triangular(5, periodic=True), 3) == 12
    assert closed_walks(pm.lattices.kagome(5, periodic=True), 3) == 4
    assert [closed_walks(pm.lattices.honeycomb(5, periodic=True), k) for k in (4, 6)] == [15, 93]
    with pytest.raises(ValueError, match="periodic must be one flag, or 2, not 3"):
        pm.lattices.kagome(3, periodic=[True] * 3)


def test_numbers_count_as_equal_only_if_they_are():
    ring = pm.lattices.chain(6, True)
    angles = [0.3] * 5 + [np.nextafter(0.3, 1)]
    assert pm.find_symmetry(pm.Circuit(6).rzz(angles, ring)).order == 2
    assert pm.find_symmetry(pm.Circuit(6).rzz(pm.Parameter("a"), ring)).order == 12
    assert pm.find_symmetry(pm.Circuit(4).cx([(0, 1), (2, 3)])).order == 2
    assert pm.find_symmetry(pm.Circuit(4).cz([(0, 1), (2, 3)])).order == 8


def test_entangled_states_keep_their_subgroup():
    h = pm.models.ising(pm.lattices.chain(6, True))
    pairs = pm.StabilizerState([label(p * 2, (q, q + 1)) for q in (0, 2, 4) for p in "XZ"])
    assert pm.find_symmetry(h, pairs).order == 6
    assert pm.find_symmetry(h, pm.StateVector(1j * np.eye(64)[0b100100])).order == 4


def test_a_search_that_is_too_long_gives_a_subgroup():
    found = pm.find_symmetry(pm.models.ising(list(itertools.combinations(range(300), 2))))
    assert 1 < found.order < math.factorial(300)


@pytest.mark.parametrize("name", ["square", "triangular", "honeycomb", "kagome", "cubic"])
@pytest.mark.parametrize("periodic", [False, True])
def test_plots_draw_each_lattice_in_its_shape(name, periodic):
    build = getattr(pm.lattices, name)
    edges, inner = build(3, 4, periodic=periodic), build(3, 4)
    points, wrapped = pm.drawing.layouts.layout(edges, 1 + np.max(edges))
    assert set(edges) - set(wrapped) == set(inner)
    lengths = {round(math.dist(points[a], points[b]), 9) for a, b in inner}
    assert len(lengths) == (2 if name == "cubic" else 1)
    assert len(np.unique(points.round(3), axis=0)) == len(points)
