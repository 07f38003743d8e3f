import math

import numpy as np
import pytest
from scipy.linalg import expm

import paulium as pm
from mps_support import random_tensors, tensors_of, vector_of
from support import dense, random_circuit, random_sum


@pytest.mark.parametrize("real", [False, True])
@pytest.mark.parametrize(("qubits", "terms"), [(1, 4), (2, 16), (5, 40), (7, 900)])
def test_values_are_those_of_the_vector(qubits, terms, real):
    rng = np.random.default_rng(qubits)
    tensors, op = random_tensors(rng, qubits, 6, real), random_sum(rng, qubits, terms)
    vector, state = vector_of(tensors), pm.MatrixProductState(tensors)
    assert op.expectation(state) == pytest.approx(vector.conj() @ dense(op) @ vector, abs=1e-11)


def test_a_string_has_the_same_bits_alone_and_among_others():
    rng = np.random.default_rng(0)
    state, op = pm.MatrixProductState(random_tensors(rng, 6, 5)), random_sum(rng, 6, 2000, True)
    singly = [value * pm.PauliSum(label).expectation(state) for label, value in op]
    assert op.expectation(state) == math.fsum(singly)


def test_a_quench_from_a_ground_state_under_truncation():
    edges = pm.lattices.chain(8)
    ground = np.linalg.eigh(dense(pm.models.ising(edges, -1, 0.6, 0.1)).real)[1][:, 0]
    h, state = pm.models.ising(edges, -1, 1.4), pm.MatrixProductState(tensors_of(ground))
    series = pm.time_series("Z3 Z4", pm.trotter(h, 0.1, 1, 4), 8, state, threshold=1e-7)
    vector = expm(-0.8j * dense(h)) @ ground
    exact = vector.conj() @ dense(pm.PauliSum("Z3 Z4"), 8) @ vector
    assert series.values[-1] == pytest.approx(exact, abs=1e-4)


def test_every_call_that_takes_a_state_takes_one(tmp_path):
    rng = np.random.default_rng(3)
    tensors, op = random_tensors(rng, 4, 3), random_sum(rng, 4, 5, real=True)
    circuit = random_circuit(rng, 4, 20)[0].rx(pm.Parameter("a"), 1) * 2
    bound = circuit.bind([0.3])
    calls = [
        lambda state: pm.expectation(op, bound, state, checkpoint=tmp_path).value,
        lambda state: pm.expectations([op], bound, state).values[0, 0],
        lambda state: pm.gradient(op, circuit, state, [0.3]).by_parameter["a"],
        lambda state: pm.surrogate(op, circuit, state, [0.3])([0.31]),
        lambda state: pm.converge(op, bound, [1e-5, 1e-7, 1e-9], state).value,
        lambda state: pm.evolve("Z0", op, [0.3], state=state).values[0],
    ]
    for call in calls:
        wanted = call(pm.StateVector(vector_of(tensors)))
        assert call(pm.MatrixProductState(tensors)) == pytest.approx(wanted, abs=1e-11)


@pytest.mark.parametrize("scale", [1, 1e200, 1e-200])
def test_a_long_chain_needs_no_normalising(scale):
    middle = np.zeros((2, 2, 2))
    middle[0, 0, 0] = middle[1, 1, 1] = 3 * scale
    ends = np.eye(2).reshape(1, 2, 2), np.eye(2).reshape(2, 2, 1)
    cat = pm.MatrixProductState([ends[0], *[middle] * 1998, ends[1]])
    values = [pm.PauliSum(text).expectation(cat) for text in ("Z7 Z1900", "Z7", "X" * 2000)]
    assert values == pytest.approx([1, 0, 1], abs=1e-10)


@pytest.mark.parametrize("real", [False, True])
def test_a_bad_gauge_costs_only_its_own_digits(real):
    rng = np.random.default_rng(0)
    tensors, op = random_tensors(rng, 6, 4, real), random_sum(rng, 6, 30, real=True)
    wanted = op.expectation(pm.StateVector(vector_of(tensors)))
    tensors = tensors_of(vector_of(tensors))
    for k, condition in [(1, 1e7), (3, 1e7)]:
        bond = tensors[k].shape[2]
        first, second = (np.linalg.qr(rng.normal(size=(bond, bond)))[0] for _ in range(2))
        sizes, scales = np.geomspace(1, condition, bond), np.geomspace(1e-150, 1e150, bond)
        tensors[k] = tensors[k] @ (first * sizes @ second * scales)
        tensors[k + 1] = np.tensordot((first / sizes @ second / scales).T, tensors[k + 1], 1)
    assert op.expectation(pm.MatrixProductState(tensors)) == pytest.approx(wanted, abs=1e-7)


def test_a_branch_that_is_tiny_halfway_is_kept():
    def site(first, second):
        return np.array([[[first, 0], [0, 0]], [[0, 0], [0, second]]])

    ends = np.eye(2).reshape(1, 2, 2), np.eye(2).reshape(2, 2, 1)
    cat = pm.MatrixProductState([ends[0], *[site(1, 0.5)] * 1500, *[site(0.5, 1)] * 1500, ends[1]])
    assert pm.PauliSum("Z7").expectation(cat) == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize(
    ("tensors", "cause"),
    [
        ([], "one for each qubit"),
        ([np.ones((1, 3, 1))], r"qubit 0 .* \(left, 2, right\)"),
        ([np.ones((1, 2, 2)), np.ones((3, 2, 1))], "qubit 1 has a left bond of 3, but must have 2"),
        ([np.ones((2, 2, 2))], "left bond of 2, but must have 1"),
        ([np.ones((1, 2, 2))], "right bond of 1"),
        ([np.ones((1, 2, 0)), np.ones((0, 2, 1))], "at least one"),
        ([np.zeros((1, 2, 1))], "norm 0"),
        ([np.full((1, 2, 1), np.nan)], "NaN"),
        ([np.ones((1, 2, 1))], "widths do not match"),
    ],
)
def test_bad_tensors_are_named(tensors, cause):
    with pytest.raises(ValueError, match=cause):
        pm.PauliSum("Z1").expectation(pm.MatrixProductState(tensors))


def test_branches_that_cancel_leave_no_state():
    rng = np.random.default_rng(0)
    for _ in range(50):
        first, last = rng.integers(1, 9, (1, 2, 3)), rng.integers(1, 9, (3, 2, 1))
        with pytest.raises(ValueError, match="norm 0"):
            pm.MatrixProductState([np.dstack([first, first]), np.vstack([last, -last])])
