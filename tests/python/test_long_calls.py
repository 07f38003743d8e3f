"""Calls that would never end are refused, and long ones keep reporting."""

import pytest

import paulium as pm

STEP = pm.Circuit(3).rx(0.3, range(3))


@pytest.mark.parametrize(
    ("call", "argument"),
    [
        (lambda: pm.time_series("Z0", STEP, 10**12), "steps"),
        (lambda: pm.time_profile(["Z0"], STEP, 10**12), "steps"),
        (lambda: pm.otoc("Z0", STEP, 10**12, threshold=0.1), "steps"),
        (lambda: pm.moments("Z0", "Z0", 10**12), "n"),
        (lambda: pm.trace_power("Z0", 10**12), "k"),
        (lambda: pm.evolve("Z0", "X0", [1e12]), "times"),
        (lambda: pm.thermal("X0 + Z0 Z1", [1e12], ["X0"]), "betas"),
    ],
)
def test_absurd_sizes_are_refused(call, argument):
    with pytest.raises(ValueError, match=f"^{argument}.*100 million"):
        call()


def test_results_that_cannot_fit_are_refused_before_the_first_step():
    with pytest.raises(MemoryError):
        pm.otoc("Z0", pm.Circuit(10_000), 10**8, threshold=0.1)


def test_a_conserved_operator_reaches_any_time():
    assert pm.evolve("Z0", "Z0 Z1", [1e12]).operator == pm.PauliSum("Z0")


class EnoughError(Exception):
    pass


def thermal(**options):
    pm.thermal(pm.models.ising(pm.lattices.chain(40)), [1.0], ["Z0 Z1"], max_terms=1e6, **options)


def pool_gradients(**options):
    circuit = pm.Circuit(25).rzz(0.3, pm.lattices.square(5)).rx(0.3, range(25)) * 5
    h = pm.models.heisenberg(pm.lattices.square(5))
    pm.pool_gradients(h, circuit, [f"Y{q}" for q in range(25)], threshold=1e-4, **options)


@pytest.mark.parametrize("call", [thermal, pool_gradients])
def test_a_long_step_repeats_its_report(call):
    """It ends only if a report comes from within a step."""
    reports = []

    def progress(*report):
        if reports[-1:] == [report]:
            raise EnoughError
        reports.append(report)

    with pytest.raises(EnoughError):
        call(progress=progress)
