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
    # The count depends on the threads' timing. It is usually five times this.
    assert terms > 2000 * megabytes
    assert discarded_norm < 3e-6


BEYOND_THE_SUM = """
import warnings
warnings.simplefilter("ignore")
step = pm.Circuit(25).rzz(0.3, pm.lattices.square(5)).rz(0.2, range(25)).rx(0.3, range(25))
damped = (step + pm.Circuit(25).amplitude_damping(0.01, range(25))) * 8
kick = pm.Circuit(25).rx(0.3, range(0, 25, 2))
turned = pm.Circuit(25).h(range(5)).cx((0, 1)) + kick
bonds = [1, *[2] * 24, 1]
rng = np.random.default_rng(0)
state = pm.MatrixProductState([rng.normal(size=(bonds[k], 2, bonds[k + 1])) for k in range(25)])
matrices = pm.Circuit(3).unitary(np.linalg.qr(rng.normal(size=(8, 8)))[0], [0, 1, 2]) * 3000
long = step * 5 + pm.Circuit(25).rz(0.1, range(25)) * {layers}
Path("/proc/self/clear_refs").write_text("5")
before = memory("VmRSS")
try:
    print(pm.{call}, max_memory="{megabytes}MB").stats.memory_limited)
except MemoryError as error:
    print(error)
grown = memory("VmHWM") - before
assert grown <= {megabytes}e6, grown
"""


@pytest.mark.parametrize(
    ("call", "megabytes", "outcome"),
    [
        ("echo('Z12', step * 8, kick, [1e-7], 1", 100, "True"),
        ("echo('Z12', step * 8, turned, [1e-7], 1", 100, "True"),
        ("expectation('Z12', step * 8, state, threshold=1e-8", 60, "True"),
        ("gradient('Z12', step * 8, threshold=1e-8", 60, "True"),
        ("gradient('Z12', damped, threshold=1e-8", 60, ("True", "the gradient, which keeps")),
        ("gradient('Z12', damped, threshold=1e-3", 60, "False"),
        ("expectation('Z12', long, threshold=1e-4", 60, "the circuit's 500450 gates"),
        ("echo('Z12', step, long, [1e-3], 1", 60, "the circuit's 500450 gates"),
        ("gradient('Z0', pm.Circuit(1).amplitude_damping(1e-6, 0) * 40_000", 200, "False"),
        ("expectation('Z0', matrices", 32, "False"),
        ("expectation('Z12', long, threshold=1e-3", 250, "False"),
    ],
)
def test_what_a_call_holds_beside_its_sum_counts_too(call, megabytes, outcome):
    layers = 20_000 if "long" in call else 0
    code = BEYOND_THE_SUM.format(call=call, megabytes=megabytes, layers=layers)
    assert script("from pathlib import Path\n" + code)[0].startswith(outcome)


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
