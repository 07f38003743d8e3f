"""Paulium as a Majorana propagator."""

import numpy as np
import pytest

import paulium as pm


def hubbard(bench, *shape, **order):
    return bench("engines.with_paulium").inputs(bench("circuits").hubbard(*shape, **order))


@pytest.mark.parametrize(("weight", "published"), [(2, 0.6624), (4, 0.6643), (6, 0.6673)])
def test_the_square_hubbard_quench_in_two_orders_of_the_modes(bench, weight, published):
    limits = {"threshold": 1e-7, "weight": "majorana", "max_weight": weight}
    by_site, by_spin = (
        pm.expectation(*hubbard(bench, 5, 5, 5, by_spin=order), **limits).value
        for order in (False, True)
    )
    assert by_site == pytest.approx(published, abs=2e-4)
    assert by_site == pytest.approx(by_spin, abs=1e-12)


def test_the_hubbard_chain(bench):
    """The value is from monoprop's Majorana propagator."""
    result = pm.expectation(*hubbard(bench, 1, 60, 10), threshold=1e-8)
    assert result.value == pytest.approx(0.55406349, abs=1e-6)


@pytest.mark.parametrize("limit", [{"max_weight": 4}, {"threshold": 1e-3, "weight_decay": 0.7}])
@pytest.mark.parametrize("seed", range(4))
def test_the_numbering_of_the_modes_does_not_matter(limit, seed):
    def run(place):
        def strings(*modes):
            half = len(modes) // 2
            words = [f"{place[m]}{'^' * (k < half)}" for k, m in enumerate(modes)]
            term = pm.jordan_wigner({" ".join(words): 1}, 8)
            return term + term.adjoint()

        rng, circuit = np.random.default_rng(seed), pm.Circuit(8)
        for _ in range(30):
            a, b = rng.choice(8, 2, replace=False)
            angle = rng.choice([rng.normal(), rng.normal(), np.pi / 2])
            for label, c in strings(a, b) if rng.random() < 0.6 else strings(a, b, b, a):
                if label.strip("I"):
                    circuit.pauli_rotation(2 * angle * c.real, label)
        state = "".join("01"[list(place).index(q) % 2] for q in range(8))
        return pm.propagate(strings(3, 3), circuit, weight="majorana", **limit), state

    (first, state), (second, other) = run(range(8)), run([5, 2, 7, 0, 3, 6, 1, 4])
    assert first.error_bound > 0
    assert first.operator.expectation(state) == pytest.approx(
        second.operator.expectation(other), abs=1e-12
    )
