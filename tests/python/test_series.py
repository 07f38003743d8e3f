"""Time series, and many values in one call."""

import numpy as np
import pytest

import paulium as pm
from noise_support import heisenberg, random_noisy_circuit
from support import bits, dense, ket, random_sum, tilted_ising


@pytest.mark.parametrize("seed", range(6))
def test_a_series_agrees_with_density_matrices(seed):
    rng = np.random.default_rng(seed)
    step, channels = random_noisy_circuit(rng, 4, 8)
    op, probe, seen = random_sum(rng, 4, 5, real=seed % 2 == 0), random_sum(rng, 4, 40), {}
    series = pm.time_series(op, step, 4, "0+r1", [probe, op], callback=seen.__setitem__)
    assert series.overlaps.shape == (5, 2)
    for t in range(5):
        exact = heisenberg(dense(op), channels * t)
        assert series.values[t] == pytest.approx(ket("0+r1").conj() @ exact @ ket("0+r1"))
        assert series.overlaps[t, 0] == pytest.approx(np.vdot(dense(probe), exact) / 16)
        assert np.allclose(dense(seen[t], 4), exact)
    assert series.operator == seen[4]


@pytest.mark.parametrize("limits", [{"threshold": 1e-5}, {"max_terms": 3000}], ids=str)
def test_a_series_is_one_run(limits):
    op, step = tilted_ising(5, 1)
    series = pm.time_series(op, step, 10, **limits)
    whole = pm.propagate(op, step * 10, **limits)
    assert series.values[-1] == pytest.approx(whole.operator.expectation("0"), abs=1e-4)
    assert series.stats.stages <= whole.stats.stages + 10
    assert (np.diff(series.error_bound) >= 0).all()
    assert series.error_bound[0] == 0 < series.error_bound[-1]


def test_a_callback_cannot_change_the_run_in_silence():
    op, step = tilted_ising(3, 1)
    with pytest.raises(TypeError, match=r"callback returned an operator.*rule"):
        pm.time_series(op, step, 2, callback=lambda t, now: now.truncate(0.1))
    seen = {}
    pm.time_series(op, step, 2, callback=seen.setdefault)
    assert list(seen) == [0, 1, 2]


def test_a_series_resumes_from_every_stage(tmp_path):
    op, step = tilted_ising(4, 1)
    step.unitary(np.diag([1, 1, 1, np.exp(0.2j)]), (5, 6)).depolarize(0.01, range(16)).reset(3)
    unbroken, times = pm.time_series(op, step, 5, overlaps=[op], threshold=1e-6), []
    options = {"threshold": 1e-6, "checkpoint": tmp_path, "max_seconds": 0}
    for stops in range(1000):
        try:
            series = pm.time_series(op, step, 5, "0", [op], lambda t, _: times.append(t), **options)
            break
        except pm.Checkpointed:
            assert stops < unbroken.stats.stages
    assert stops >= 10
    assert times == list(range(6))
    assert bits(series.operator) == bits(unbroken.operator)
    assert series.values.tolist() == unbroken.values.tolist()
    assert series.overlaps.tolist() == unbroken.overlaps.tolist()


def test_an_error_in_the_callback_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        pm.time_series("Z0", pm.Circuit(1).h(0), 3, callback=lambda t, _: 1 / (2 - t))


def test_no_steps_and_no_gates():
    assert pm.time_series("Z0", pm.Circuit(1).x(0), 0).values.tolist() == [1]
    assert pm.time_series("Z0", pm.Circuit(1), 2, state=None, overlaps="Z0").overlaps.sum() == 3


def test_expectations_are_each_expectation(tmp_path):
    circuit = tilted_ising(3, 4)[1].amplitude_damping(0.1, range(9))
    ops = ["Z4", "X0 + 2j Y1", "I"]
    states = ["0", "+", [0.1, 0.2, 0.3], pm.StabilizerState(["X0 X4", "Z0 Z4"])]
    table = pm.expectations(ops, circuit, states, threshold=1e-4, checkpoint=tmp_path)
    singles = [[pm.expectation(op, circuit, s, threshold=1e-4) for s in states] for op in ops]
    assert table.values.tolist() == [[one.value for one in row] for row in singles]
    assert np.allclose(table.error_bound, [[one.error_bound for one in row] for row in singles])
    assert pm.expectations([], circuit, states).values.shape == (0, 4)
    assert pm.expectations("Z4", circuit, "0").values.shape == (1, 1)
