import json

import numpy as np
import pytest

import paulium as pm
from support import dense, ket, random_circuit, script


def test_ties_at_the_cut_break_by_canonical_order():
    op = pm.PauliSum({a + b + c: 1 for a in "ZX" for b in "YX" for c in "ZY"})
    result = pm.propagate(op, pm.Circuit(3), max_terms=3)
    assert (list(result.operator.to_dict()), result.error_bound) == (["XXY", "XXZ", "XYY"], 5)


@pytest.mark.parametrize("seed", range(10))
def test_the_error_bound_holds_under_max_terms(seed):
    circuit, u = random_circuit(np.random.default_rng(seed), 5, 60)
    exact = ket("0" * 5) @ u.conj().T @ dense(pm.PauliSum("ZIIXZ")) @ u @ ket("0" * 5)
    result = pm.expectation("ZIIXZ", circuit, max_terms=40)
    assert abs(result.value - exact) <= result.error_bound + 1e-12
    assert result.stats.peak_terms <= 40
    assert result.value == pm.propagate("ZIIXZ", circuit, max_terms=40).operator.expectation()


def test_max_terms_bounds_a_stage_that_would_explode():
    result = pm.propagate("Z" * 60, pm.Circuit(60).rx(0.7, range(60)), max_terms=1e4)
    assert len(result.operator) == 10_000
    assert result.operator["Z" * 60] == pytest.approx(np.cos(0.7) ** 60)


def test_a_stage_that_cannot_fit_is_refused_at_once():
    with pytest.raises(MemoryError, match=r"threshold.*max_terms"):
        pm.propagate("Z" * 60, pm.Circuit(60).rx(0.7, range(60)))


MEASURE = """
import json, warnings
world = pm.world()
op, circuit = {job}

before = memory("VmRSS")
with warnings.catch_warnings(record=True) as caught:
    limits = dict(threshold={threshold}, max_memory="{megabytes}MB", threads={threads})
    result = pm.propagate(op, circuit, comm=world, **limits)
grown = memory("VmHWM") - before
assert grown <= {megabytes}e6, grown
assert result.stats.memory_limited and len(caught) == 1
value = result.operator.expectation()
if world.rank == 0:
    print(json.dumps([len(result.operator), value, result.discarded_norm]))
"""


@pytest.mark.parametrize("ranks", [None, 2])
def test_the_ising_benchmark_stays_within_300_megabytes(ranks):
    code = MEASURE.format(job="tilted_ising(12, 21)", threshold=1e-8, megabytes=300, threads=None)
    terms, value, _ = json.loads(script(code, ranks=ranks)[0])
    assert terms > 0.5 * (ranks or 1) * 300e6 / 56
    assert value == pytest.approx(0.98268, abs=1e-3)


@pytest.mark.parametrize(
    "job",
    [
        "'Z' * 60, pm.Circuit(60).rx(0.2, range(60))",
        "tilted_ising(6, 6)",
        "'Z0', random_rotations(np.random.default_rng(0), 20, 120)",
    ],
)
def test_the_budget_holds_with_threshold_0_and_counts_what_it_drops(job):
    code = MEASURE.format(job=job, threshold=0, megabytes=80, threads=None)
    # Rotations keep the norm, so what is missing from it is what was dropped.
    code += "kept = np.sum(result.operator.to_arrays()[2] ** 2)\n"
    code += "assert abs(kept + result.discarded_norm**2 - 1) < 1e-9"
    terms, _, discarded_norm = json.loads(script(code)[0])
    assert terms > 10_000
    assert discarded_norm > 0


@pytest.mark.parametrize(("megabytes", "threads"), [(80, 8), (300, 32)])
def test_many_threads_share_a_budget_without_losing_the_large_terms(megabytes, threads):
    code = MEASURE.format(
        job="tilted_ising(6, 6)", threshold=0, megabytes=megabytes, threads=threads
    )
    terms, _, discarded_norm = json.loads(script(code)[0])
    # The count depends on the threads' timing. It is usually over a million.
    assert terms > 20_000
    assert discarded_norm < 1e-4


def test_a_budget_that_is_not_reached_changes_nothing():
    circuit = pm.Circuit(10).rx(0.7, range(10))
    result = pm.propagate("Z" * 10, circuit, max_memory="1 GiB")
    assert (result.stats.memory_limited, len(result.operator)) == (False, 1024)


@pytest.mark.parametrize(
    "options", [{"max_memory": "lots"}, {"max_memory": 10}, {"max_terms": 0.5}, {"max_terms": -1}]
)
def test_bad_limits_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        pm.propagate("Z0", pm.Circuit(1), **options)
