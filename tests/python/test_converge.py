"""Whether the uncertainty of `converge` is honest."""

import csv

import numpy as np
import pytest

import paulium as pm
from noise_support import random_kraus
from support import FULL, kicked_ising, shared_data, tilted_ising

pytestmark = pytest.mark.filterwarnings("ignore:the values have not settled")


def published(name):
    with shared_data(f"kicked_ising/{name}").open() as file:
        return list(csv.DictReader(file))


def judge(points):
    errors = np.array([abs(result.value - truth) for result, truth in points])
    widths = np.array([result.uncertainty for result, _ in points])
    print(f"covered {sum(errors <= widths)} of {len(errors)}; {widths[errors < 1e-3].max()=}")
    assert (errors <= widths).mean() >= 0.9
    assert (errors < 1e-3).any()
    assert widths[errors < 1e-3].max() < 0.02


def test_the_published_curves():
    """Every third angle, unless PAULIUM_FULL is set."""
    labels = {row["begusic_column"]: row["sparse_pauli"] for row in published("observables.csv")}
    magnetisation = pm.PauliSum({f"Z{q}": 1 / 127 for q in range(127)})
    curves = {
        "4a": (magnetisation, 5, [2e-5, 1e-5, 5e-6]),
        "4b": (labels["4b"], 5, [1e-3, 3e-4, 1e-4]),
        "4c": (labels["4c"], 5, [2e-3, 1e-3, 5e-4]),
        "4d": (labels["4d"], 5, [2e-3, 1e-3, 5e-4]),
        "5a": ("Z62", 9, [2e-3, 1e-3, 5e-4]),
    }
    points = []
    for row in published("begusic2024/exact.csv")[:: 1 if FULL else 3]:
        angle = float(row["theta_h"])
        for column, (op, steps, ladder) in curves.items():
            circuit = kicked_ising(angle, steps).rx(angle, range(127 * (column == "4d")))
            points.append((pm.converge(op, circuit, ladder), float(row[column])))
    judge(points)


def test_other_models_whose_exact_values_are_known():
    rng, points = np.random.default_rng(0), []
    xxz = pm.trotter(pm.models.heisenberg(pm.lattices.chain(7)), 0.1, 1)
    ising = pm.Circuit(7).rzz(0.075, pm.lattices.chain(7)).rz(0.05, range(7)).rx(0.05, range(7))
    for depth in range(3, 11):
        bricks = pm.Circuit(7)
        for layer in range(depth):
            for q in range(layer % 2, 6, 2):
                bricks.unitary(random_kraus(rng, 2, 1)[0], (q, q + 1))
        cases = [(xxz * depth, "0101010"), (bricks, "0"), (ising * 5 * depth, "+")]
        for case in [("Z3", *case) for case in cases]:
            result = pm.converge(*case[:2], [1e-3, 3e-4, 1e-4], case[2])
            points.append((result, pm.expectation(*case).value))
    judge(points)


def test_a_value_that_is_still_moving_is_not_settled():
    with pytest.warns(UserWarning, match="not settled"):
        result = pm.converge("Z62", kicked_ising(np.pi / 4, 20), [2e-3, 8e-4, 2.5e-4])
    assert not result.settled
    assert 0.05 < abs(result.value - 0.27) < result.uncertainty  # Tensor networks give 0.27.
    assert "not settled" in result.plot().get_title()


def test_equal_values_are_not_settled_once_the_operator_is_gone():
    step = pm.Circuit(12).rzz(0.9, pm.lattices.chain(12)).rx(0.8, range(12)).rz(0.5, range(12))
    result = pm.converge("Z5", step * 30 + (step * 30).adjoint(), [4e-2, 2e-2, 1e-2])
    assert not result.values.any()  # The true value is 1.
    assert not result.settled


@pytest.mark.filterwarnings("ignore:.*too small for the threshold")
def test_families_with_a_state_vector_for_the_truth(bench, monkeypatch):
    families, study = bench("accuracy.families"), bench("accuracy.uncertainty")
    monkeypatch.setattr(families, "CIRCUITS", 5)
    names = ["Coupled cluster", "QAOA", "Kicked Ising", "Hubbard", "Hardware-efficient"]
    outcomes = [study.outcome(case) for name in names for case in families.cases(name)]
    assert np.mean([o.error <= o.bar for o in outcomes]) >= 0.9
    assert max(o.error / o.bar for o in outcomes if o.settled) < 2
    assert np.median([o.bar / o.error for o in outcomes if o.error > o.rounding]) < 10


def test_the_uncertainty_follows_the_scale_of_the_operator_but_not_a_constant():
    op, circuit = tilted_ising(4, 12)
    ladder = np.array([1e-3, 3e-4, 1e-4])
    plain = pm.converge(op, circuit, ladder).uncertainty
    shifted = pm.converge((pm.PauliSum(op) + 1e-3) * 2**20, circuit, ladder * 2**20)
    assert shifted.uncertainty == pytest.approx(plain * 2**20)


def test_a_short_ladder_claims_only_the_bound():
    op, circuit = tilted_ising(4, 8)
    result = pm.converge(op, circuit, [1e-4, 1e-4, 1e-3])
    assert result.uncertainty == pytest.approx(result.error_bound[0])
    assert result.value == result.values[0] == pm.expectation(op, circuit, threshold=1e-4).value


def test_other_limits_widen_the_uncertainty():
    op, circuit = tilted_ising(3, 16)
    exact = pm.expectation(op, circuit).value
    for limit in ({"max_weight": 3}, {"max_terms": 200}, {"weight_decay": 0.2}):
        result = pm.converge(op, circuit, [1e-5, 1e-6, 1e-7], **limit)
        assert 1e-4 < abs(result.value - exact) < result.uncertainty


@pytest.mark.parametrize("thresholds", [[], [1e-3, -1], [np.nan], 1e-3, ["a"]], ids=str)
def test_bad_ladders_are_refused(thresholds):
    with pytest.raises((TypeError, ValueError), match="thresholds"):
        pm.converge("Z0", pm.Circuit(1), thresholds)
