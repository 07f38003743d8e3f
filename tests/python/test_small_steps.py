"""Refining a step, or asking for more times, must not make an answer worse in silence."""

import warnings

import numpy as np
import pytest
import scipy.linalg

import paulium as pm
from support import bits, dense, ket

ISING = pm.models.ising(pm.lattices.chain(10), hx=1.05, hz=0.5)
SMALL = pm.models.ising(pm.lattices.chain(5), hx=1.05, hz=0.5)


def exact_values(op, h, times, state):
    energies, vectors = np.linalg.eigh(dense(h))
    start = vectors.conj().T @ ket(state * h.num_qubits)
    kets = vectors @ (np.exp(-1j * np.outer(energies, times)) * start[:, None])
    return np.sum(kets.conj() * (dense(pm.PauliSum(op), h.num_qubits) @ kets), axis=0).real


@pytest.fixture(scope="module")
def truth():
    return exact_values("Z5", ISING, [1], "0")[0]


@pytest.mark.parametrize(
    "limits",
    [{"threshold": 1e-4}, {"max_terms": 500}, {"threshold": 1e-4, "jumps": ["0.2 X5 + 0.2j Y5"]}],
    ids=str,
)
def test_more_output_times_change_no_value(limits, truth):
    few, some, many = (
        pm.evolve("Z5", ISING, np.linspace(0, 1, k), state="0", overlaps=["X5"], **limits)
        for k in (2, 101, 1001)
    )
    assert few.values[-1] == some.values[-1] == many.values[-1]
    assert bits(few.operator) == bits(many.operator)
    np.testing.assert_allclose(many.values[::10], some.values, atol=1e-14)
    np.testing.assert_allclose(many.overlaps[::10], some.overlaps, atol=1e-14)
    if limits == {"threshold": 1e-4}:
        assert truth == pytest.approx(0.5772, abs=1e-4)
        assert many.values[-1] == pytest.approx(truth, abs=0.005)


def test_values_within_a_step_match_the_state_vector():
    times = [*np.linspace(0, 2, 41), 2, *np.linspace(1.9, -0.5, 25), 0.3, 0.31]
    exact = exact_values("Z2 + 0.5 X1 Y2", SMALL, times, "+")
    found = pm.evolve("Z2 + 0.5 X1 Y2", SMALL, times, state="+")
    np.testing.assert_allclose(found.values, exact, atol=1e-8)
    rough = pm.evolve("Z2 + 0.5 X1 Y2", SMALL, times, state="+", threshold=1e-3)
    assert (abs(rough.values - exact) <= rough.error_bound + 1e-8).all()


def test_many_betas_make_thermal_no_worse():
    h = pm.models.heisenberg(pm.lattices.chain(8))
    energies = np.linalg.eigvalsh(dense(h))
    exact = np.average(energies, weights=np.exp(-0.5 * energies))
    coarse = pm.thermal(h, [0.5], [h], threshold=1e-3).values[0, 0]
    assert exact == pytest.approx(-9.93, abs=0.005)
    assert abs(coarse - exact) < 0.01
    betas = np.linspace(0, 0.5, 201)
    curve = pm.thermal(h, betas, [h], threshold=1e-3)
    weights = np.exp(-np.outer(betas, energies))
    assert curve.values[-1, 0] == coarse
    np.testing.assert_allclose(curve.values[:, 0], weights @ energies / weights.sum(1), atol=0.01)
    np.testing.assert_allclose(curve.log_z, np.log(weights.mean(1)), atol=1e-3)


FINE = pm.trotter(ISING, 1, 3000, 2)
TURN = scipy.linalg.expm(-2e-4j * dense(pm.PauliSum("XX + 0.5 YZ")))


@pytest.mark.parametrize(
    "call",
    [
        lambda **o: pm.expectation("Z5", FINE, **o),
        lambda **o: pm.propagate("Z5", FINE, **o),
        lambda **o: pm.expectations(["Z5", "1000 X5", "Z4"], FINE, **o),
        lambda **o: pm.time_series("Z5", pm.trotter(ISING, 1e-4, 1), 100, **o),
        lambda **o: pm.expectation("Z0", pm.Circuit(2).unitary(TURN, (0, 1)).cz((0, 1)) * 99, **o),
        lambda **o: pm.expectation("Z0", pm.Circuit(1).rx(np.pi / 2 + 1e-4, [0] * 100), **o),
    ],
    ids=["expectation", "propagate", "expectations", "series", "matrix", "near π/2"],
)
def test_angles_that_keep_no_branch_warn_once(call):
    with pytest.warns(UserWarning, match="too small for the threshold.*set threshold to") as caught:
        result = call(threshold=1e-3)
    assert len(caught) == 1
    assert caught[0].filename == __file__
    assert f"{result.stats.suggested_threshold:.0e}" in str(caught[0].message)


def test_a_gradient_keeps_such_branches_for_their_derivatives():
    found = pm.gradient("Z5", FINE[:600], threshold=1e-3)
    assert found.stats.suggested_threshold == 0
    assert found.value == pytest.approx(pm.expectation("Z5", FINE[:600]).value, abs=1e-7)


@pytest.mark.parametrize(
    ("call", "threshold", "expected"),
    [
        (
            lambda **o: pm.evolve(
                "Z0 + X0", "50 Z0", [100], ["0.05 X0 + 0.05j Y0"], state="1", **o
            ),
            1e-3,
            1 - 2 / np.e,
        ),
        (
            lambda **o: pm.evolve("Z0 + X1", "X0 + 1000 Z1", [1], state="0", **o),
            1e-2,
            np.cos(2),
        ),
        (lambda **o: pm.thermal("0.01 X0 + 100 Z1", [50], ["X0"], **o), 1e-3, -np.tanh(0.5)),
    ],
    ids=["weak decay", "weak field", "thermal"],
)
def test_a_slow_process_beside_a_fast_one_warns_and_is_mended(call, threshold, expected):
    with pytest.warns(UserWarning, match="too small"):
        threshold = call(threshold=threshold).stats.suggested_threshold
    found = call(threshold=threshold)
    assert found.stats.suggested_threshold == 0
    assert np.ravel(found.values)[0] == pytest.approx(expected, abs=5e-3)


@pytest.mark.parametrize(
    ("op", "circuit", "threshold"),
    [
        ("Z0", pm.Circuit(2).rx(1e-4, 0).rx(0.3, 1).ry(0.3, 1) * 5000, 1e-3),
        ("Z0", pm.Circuit(2).amplitude_damping(1e-4, 0).rx(0.3, 1) * 5000, 1e-3),
        ("Z5", pm.trotter(ISING, 1, 300), 3e-3),
    ],
    ids=["one weak drive", "weak decay", "branches just over the threshold"],
)
def test_a_process_that_is_lost_or_nearly_so_warns(op, circuit, threshold):
    with pytest.warns(UserWarning, match="too small"):
        pm.expectation(op, circuit, threshold=threshold)


@pytest.mark.parametrize("times", [[1, 0.2, 0.6], [1, 0.5, 0], [-1, 1, -0.3, 0.4], [0.5, 1, 0.5]])
def test_the_order_of_the_times_costs_no_accuracy(times):
    options = {"state": "0", "threshold": 1e-4}
    found = pm.evolve("Z2", SMALL, times, **options)
    alone = pm.evolve("Z2", SMALL, times[-1:], **options)
    assert found.values == pytest.approx(exact_values("Z2", SMALL, times, "0"), abs=5e-3)
    assert bits(found.operator) == bits(alone.operator)
    assert found.error_bound[-1] == alone.error_bound[0]


def test_the_suggested_threshold_gives_the_right_value():
    circuit = pm.trotter(SMALL, 1, 1000, 2)
    with pytest.warns(UserWarning, match="too small"):
        threshold = pm.expectation("Z2", circuit, threshold=1e-2).stats.suggested_threshold
    found = pm.expectation("Z2", circuit, threshold=threshold)
    assert found.stats.suggested_threshold == 0
    assert found.value == pytest.approx(exact_values("Z2", SMALL, [1], "0")[0], abs=2e-3)


@pytest.mark.parametrize(
    "circuit",
    [
        pm.trotter(SMALL, 1, 20),
        pm.trotter(SMALL, 1, 20).rz(1e-9, [*range(5)] * 100),
        pm.trotter(SMALL, 1, 20).amplitude_damping(1e-4, [*range(5)] * 100),
        pm.Circuit(5).h(2).rx(np.pi / 2, 2),
    ],
    ids=["ordinary", "rounding", "weak noise", "Clifford"],
)
def test_harmless_angles_do_not_warn(circuit):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert pm.expectation("Z2", circuit, threshold=1e-3).stats.suggested_threshold == 0


def test_a_ladder_that_keeps_no_branch_is_not_settled(truth):
    with pytest.warns(UserWarning, match="not settled.*too small") as caught:
        result = pm.converge("Z5", FINE, [1e-2, 3e-3, 1e-3])
    assert len(caught) == 1
    assert not result.settled
    assert abs(result.value - truth) < result.uncertainty


def test_rungs_that_keep_the_same_terms_are_not_settled():
    """Each small rotation has an axis of its own, and all their branches add to the value."""
    circuit = pm.Circuit(101)
    for q in range(1, 101):
        circuit.pauli_rotation(5e-4, f"Y0 X{q}")
    with pytest.warns(UserWarning, match="not settled"):
        result = pm.converge("Z0", circuit.rx(0.3, [0] * 101), [4e-3, 2e-3, 1e-3], state="+")
    assert not result.settled
    assert result.uncertainty == pytest.approx(result.error_bound[-1])


def test_rungs_that_keep_only_a_few_more_terms_are_not_settled():
    circuit = pm.Circuit(2).rx(2 * np.pi / 3 + 1e-4, 0) * 9000 + pm.Circuit(2).rx(6e-4, 1)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        result = pm.converge("Z0 Z1", circuit, [3e-3, 1e-3, 3e-4])
    assert abs(result.value - np.cos(0.9)) < result.uncertainty


@pytest.mark.filterwarnings("ignore:the values have not settled")
@pytest.mark.parametrize(("j", "hx"), [(1, 1.05), (1, 0.15), (0.1, 1)])
def test_the_uncertainty_covers_the_error_of_fine_steps(j, hx):
    h = pm.models.ising(pm.lattices.chain(6), j=j, hx=hx, hz=0.5)
    for time, steps in [(0.3, 300), (1, 100), (1, 1000)]:
        circuit, exact = pm.trotter(h, time, steps, 2), exact_values("Z3", h, [time], "0")[0]
        for ladder in [4e-4, 2e-4, 1e-4], [1e-4, 3e-5, 1e-5], [1e-4, 1e-5, 1e-6]:
            result = pm.converge("Z3", circuit, ladder)
            assert abs(result.value - exact) < result.uncertainty + 1e-4, (time, steps, ladder)
