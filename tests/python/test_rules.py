"""Weights, budgets, sampling and users' rules, through the calls that take them."""

import json
import pickle

import numpy as np
import pytest

import paulium as pm
from paulium.cli import main
from support import bits, dense, ket, random_circuit, random_sum, script, tilted_ising

RING = pm.models.ising(pm.lattices.chain(6, periodic=True), hx=1.05, hz=0.5)


def weight(label, kind):
    if kind != "majorana":
        return sum(letter in {"pauli": "XYZ", "xy": "XY"}[kind] for letter in label)
    count, odd = 0, False
    for letter in reversed(label):
        count += 1 if letter in "XY" else 2 * ((letter == "Z") != odd)
        odd ^= letter in "XY"
    return count


def halve_flips(x, z, c):
    return np.where(x.any(axis=1), c * (abs(c) > 1e-4) / 2, c)


RULES = {
    "xy": {"threshold": 1e-5, "weight": "xy", "max_weight": 3},
    "majorana": {"threshold": 1e-6, "weight": "majorana", "weight_decay": 0.8},
    "decay": {"threshold": 1e-6, "weight_decay": 0.5},
    "budget": {"max_error": 0.05},
    "sample": {"threshold": 1e-3, "sample": True, "seed": 5},
    "function": {"rule": lambda x, z, c: c * (abs(c) > 1e-5), "rule_name": "above 1e-5"},
}


@pytest.mark.parametrize("kind", ["pauli", "xy", "majorana"])
def test_weights_of_a_sum(kind):
    op = random_sum(np.random.default_rng(0), 7, 300)
    shares = np.zeros(15 if kind == "majorana" else 8)
    for label, c in op:
        shares[weight(label, kind)] += abs(c) ** 2 / op.norm() ** 2
    np.testing.assert_allclose(op.weight_distribution(kind), shares, atol=1e-14)
    kept = {p: c for p, c in op if weight(p, kind) <= 6 and abs(c) * 0.9 ** weight(p, kind) >= 0.5}
    cut = op.truncate(0.5, 6, weight=kind, weight_decay=0.9, report=True)
    assert cut.operator == pm.PauliSum(kept)
    assert cut.error_bound == pytest.approx(sum(abs(c) for p, c in op if p not in kept))
    assert cut.discarded_norm == pytest.approx((op - cut.operator).norm())


@pytest.mark.parametrize("product", [pm.multiply, pm.commutator, pm.anticommutator])
@pytest.mark.parametrize(
    "limits",
    [{"threshold": 2}, {"max_error": 30}, {"max_weight": 5, "weight": "majorana"}],
    ids=str,
)
def test_a_product_reports_what_it_dropped(product, limits):
    rng = np.random.default_rng(1)
    a, b = random_sum(rng, 5, 30), random_sum(rng, 5, 30)
    result = product(a, b, report=True, **limits)
    assert result.operator == product(a, b).truncate(**limits) == product(a, b, **limits)
    lost = product(a, b) - result.operator
    assert len(lost) > 0
    assert result.error_bound == pytest.approx(sum(abs(c) for _, c in lost))
    assert result.discarded_norm == pytest.approx(lost.norm())


@pytest.mark.parametrize("name", [name for name in RULES if name != "sample"])
def test_each_call_applies_the_rule_and_bounds_its_error(name):
    op, circuit = tilted_ising(3, 14)
    exact, rule = pm.expectation(op, circuit).value, RULES[name]
    result = pm.propagate(op, circuit, **rule)
    assert len(result.operator) < len(pm.propagate(op, circuit).operator) / 2
    assert 0 < abs(result.operator.expectation() - exact) <= result.error_bound
    single = pm.expectation(op, circuit, **rule)
    table = pm.expectations([op], circuit, **rule)
    series = pm.time_series(op, circuit[: len(circuit) // 14], 14, **rule)
    for value, bound in [
        (single.value, single.error_bound),
        (table.values[0, 0], table.error_bound.max()),
        (series.values[-1], series.error_bound[-1]),
    ]:
        assert 0 < abs(value - exact) <= bound <= rule.get("max_error", np.inf)


@pytest.mark.parametrize("name", [name for name in RULES if name != "sample"])
def test_evolve_applies_the_rule_and_bounds_its_error(name):
    values, vectors = np.linalg.eigh(dense(RING))
    state = vectors @ (np.exp(-0.8j * values) * (vectors.conj().T @ ket("0" * 6)))
    exact = np.vdot(state, dense(pm.PauliSum("Z2"), 6) @ state).real
    result = pm.evolve("Z2", RING, [0, 0.8], state="0", **RULES[name])
    assert 1e-9 < abs(result.values[-1] - exact) <= result.error_bound[-1]
    assert result.error_bound[-1] <= RULES[name].get("max_error", np.inf)


def test_lanczos_cuts_each_vector_by_weight():
    op, before, b = pm.PauliSum("Z2", 6), 0, []
    for _ in range(7):
        new = pm.commutator(RING, op) - (b[-1] * before if b else 0)
        b.append(new.norm())
        op, before = new.truncate(max_weight=2, weight="xy") / b[-1], op
    found = pm.lanczos(RING, "Z2", 7, max_weight=2, weight="xy").b
    np.testing.assert_allclose(found, b, rtol=1e-12)
    assert abs(found[-1] - pm.lanczos(RING, "Z2", 7).b[-1]) > 1e-3


def test_a_budget_is_spent_and_a_broken_one_warns(tmp_path):
    op, circuit = tilted_ising(4, 8)
    for budget in (1e-1, 1e-2):
        assert 0.9 * budget < pm.propagate(op, circuit, max_error=budget).error_bound <= budget
    for _ in ("run", "resume"):
        with pytest.warns(UserWarning, match="above max_error"):
            result = pm.propagate(op, circuit, max_error=1e-6, threshold=1e-3, checkpoint=tmp_path)
        assert result.stats.over_budget


def test_damp_weight_against_dense_matrices():
    rng = np.random.default_rng(2)
    (first, u), (second, v) = random_circuit(rng, 4, 25), random_circuit(rng, 4, 25)
    op = random_sum(rng, 4, 5)
    middle = pm.PauliSum.from_matrix(v.conj().T @ dense(op) @ v)
    damped = {p: c * np.exp(-0.3 * max(0, weight(p, "pauli") - 2)) for p, c in middle}
    circuit = pickle.loads(pickle.dumps(first.damp_weight(0.3, above=2) + second))
    result = pm.propagate(op, circuit)
    expected = u.conj().T @ dense(pm.PauliSum(damped)) @ u
    np.testing.assert_allclose(dense(result.operator), expected, atol=1e-12)
    assert result.error_bound == 0
    with pytest.raises(ValueError, match="damp_weight"):
        circuit.adjoint()


@pytest.mark.parametrize(
    ("rule", "tolerance"),
    [({}, 1e-8), ({"threshold": 1e-7, "weight_decay": 0.5}, 1e-3), ({"max_error": 1e-3}, 1e-3)],
    ids=str,
)
def test_gradient_through_damp_weight(rule, tolerance):
    a, edges = pm.Parameter("a"), pm.lattices.chain(6)
    circuit = pm.Circuit(6).rx(a, range(6)).rzz(0.4, edges).ry(2 * a, range(6)).damp_weight(0.2, 1)
    circuit *= 4
    up, down = (pm.expectation("Z2", circuit.bind({"a": 0.2 + d})).value for d in (1e-5, -1e-5))
    result = pm.gradient("Z2", circuit, parameters={"a": 0.2}, **rule)
    assert (result.error_bound > 0) == bool(rule)
    assert result.by_parameter["a"] == pytest.approx((up - down) / 2e-5, abs=tolerance)


def test_map_real_and_imag():
    op = random_sum(np.random.default_rng(3), 70, 200) + pm.PauliSum("Z69")
    x, z, c = op.to_arrays()
    assert op.map(halve_flips) == pm.PauliSum.from_arrays(x, z, halve_flips(x, z, c), 70)
    assert len(op.map(lambda x, z, c: 0 * c)) == 0
    assert op.real == (op + op.adjoint()) / 2
    assert op.real + 1j * op.imag == op == op.local()


@pytest.mark.parametrize("name", RULES)
def test_a_run_that_stops_at_every_stage_ends_with_the_same_bits(name, tmp_path):
    op, circuit = tilted_ising(3, 6)
    whole, resumed = pm.propagate(op, circuit, **RULES[name]), None
    while resumed is None:
        try:
            resumed = pm.propagate(op, circuit, checkpoint=tmp_path, max_seconds=0, **RULES[name])
        except pm.Checkpointed:
            continue
    assert resumed.stats.resumed_from_gate > 0
    assert bits(resumed.operator) == bits(whole.operator)
    assert resumed.error_bound == pytest.approx(whole.error_bound, rel=1e-10)


def test_no_rule_resumes_the_checkpoint_of_another(tmp_path):
    def above(least):
        return {"rule": lambda x, z, c: c * (abs(c) > least), "rule_name": str(least)}

    rules = [*RULES.values(), {}, above(1e-2), above(1e-3), RULES["sample"] | {"seed": 6}]
    for rule in rules:
        pm.propagate(*tilted_ising(3, 3), checkpoint=tmp_path, **rule)
    pm.propagate(*tilted_ising(3, 3), checkpoint=tmp_path, **above(1e-2))
    pm.propagate(*tilted_ising(3, 3), checkpoint=tmp_path, weight="pauli", weight_decay=1, seed=0)
    assert len(list(tmp_path.iterdir())) == len(rules)


def test_a_checkpointed_rule_needs_a_name_and_is_known_by_it(tmp_path):
    def cut():
        return least

    def rule(x, z, c):
        return c * (abs(c) > cut())

    with pytest.raises(ValueError, match="rule_name is needed"):
        pm.expectation(*tilted_ising(3, 3), rule=rule, checkpoint=tmp_path)
    values = set()
    for least, seen in [(0.1, False), (0.001, False), (0.1, True)]:
        options = {"rule": rule, "rule_name": f"above {least}"}
        found = pm.expectation(*tilted_ising(3, 3), checkpoint=tmp_path, **options)
        assert found.value == pm.expectation(*tilted_ising(3, 3), rule=rule).value
        assert (found.stats.resumed_from_gate > 0) == seen
        values.add(found.value)
    assert len(values) == 2


def test_a_rule_sees_one_dtype_and_may_mask():
    op = pm.PauliSum({f"X{q // 300} Z{300 + q % 300}": 1 for q in range(30_000)}) + 1j
    seen = []
    op.map(lambda x, z, c: seen.append(c.dtype) or c)
    assert len(seen) > 1
    assert set(seen) == {np.dtype(complex)}
    assert op.map(lambda x, z, c: np.ma.masked_where(c == 1, c)) == op.imag * 1j


def test_thermal_takes_long_steps_under_a_rule():
    by_rule = pm.thermal(RING, [0.5], [RING], rule=lambda x, z, c: c * (abs(c) >= 1e-2))
    assert by_rule.values == pytest.approx(pm.thermal(RING, [0.5], [RING]).values, abs=0.05)


def test_evolve_leaves_room_in_a_budget_and_checks_every_time():
    op = pm.PauliSum({f"X{q}": 1 for q in range(6)})
    assert pm.evolve(op, RING, [1, 0.4], max_error=0.3, threshold=1e-6).error_bound.max() <= 0.3
    with pytest.warns(UserWarning, match="above max_error"):
        result = pm.evolve(op, RING, [1, 0.01], max_error=0.01, threshold=1e-4)
    assert result.error_bound[1] < 0.01 < result.error_bound[0]


def test_solvers_say_when_a_rule_would_mislead():
    op = pm.PauliSum({f"X{q}": 1 for q in range(6)})
    for options in (RULES["function"], RULES["majorana"]):
        with pytest.raises(ValueError, match="cannot go with symmetry"):
            pm.lanczos(RING, op, 3, pm.Translation(6), **options)
    with pytest.warns(UserWarning, match="left no term"):
        pm.lanczos(RING, "X0", 4, threshold=0.9)


def test_decay_counts_in_the_warning_of_small_steps():
    with pytest.warns(UserWarning, match="too small"):
        pm.expectation("Z2", pm.trotter(RING, 1, 1000), threshold=5e-4, weight_decay=0.1)


@pytest.mark.parametrize("ranks", [2, 3])
def test_rules_under_mpiexec(ranks):
    script(
        """
from test_rules import RULES, halve_flips
world = pm.world()
op, circuit = tilted_ising(4, 9)
for rule in RULES.values():
    alone = pm.propagate(op, circuit, **rule).operator
    spread = pm.propagate(op, circuit, comm=world, **rule).operator
    assert bits(spread.gather()) == bits(alone), rule
assert 0 < len(spread.local()) == spread.local_size < len(alone)
assert all(alone[label] == c for label, c in spread.local())
assert spread.map(halve_flips).gather() == alone.map(halve_flips)

def fail(x, z, c):
    if world.rank == 1 and len(c):
        raise KeyError("mine")
    return c

for call in (lambda: pm.propagate(op, circuit, comm=world, rule=fail), lambda: spread.map(fail)):
    with pytest.raises(RuntimeError, match="rank 1: KeyError"):
        call()
with pytest.raises(ValueError, match="different arguments"):
    spread.weight_distribution("xy" if world.rank else "pauli")
assert len(spread) == len(alone)
""",
        ranks=ranks,
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weight": "majorna"}, "majorana"),
        ({"weight_decay": 0}, "weight_decay"),
        ({"weight_decay": 1.5}, "weight_decay"),
        ({"max_error": -1}, "max_error"),
        ({"max_error": np.nan}, "max_error"),
        ({"sample": True, "seed": -1}, "seed"),
        ({"sample": True, "max_terms": 5}, "sample"),
        ({"rule": 3}, "rule"),
        ({"rule": lambda x, z, c: None}, "returned None"),
        ({"rule": lambda x, z, c: (x, z, c)}, "coefficients alone"),
        ({"rule": lambda x, z, c: c > 0}, "c \\* keep"),
        ({"rule": lambda x, z, c: c[1:]}, "each term"),
        ({"rule": lambda x, z, c: c * np.nan}, "rule.*finite"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_rules_are_refused(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        pm.propagate(*tilted_ising(2, 2), **options)


def test_values_and_overlaps_refuse_sampling():
    op, circuit = tilted_ising(2, 2)
    for call, arguments in [
        (pm.expectation, (op, circuit)),
        (pm.expectations, ([op], circuit)),
        (pm.time_series, (op, circuit, 2)),
        (pm.time_series, (op, circuit, 2, None, [op])),
        (pm.converge, (op, circuit, [1e-3])),
        (pm.gradient, (op, circuit)),
        (pm.evolve, (op, RING, [1])),
        (pm.thermal, (RING, [1], [op])),
    ]:
        with pytest.raises(ValueError, match=r"sample.*biased"):
            call(*arguments, sample=True)


def test_a_job_takes_the_rules(tmp_path):
    job = tmp_path / "job.toml"
    head = """circuit = { model = "tilted_ising", lattice = "square", size = 3, steps = 8 }
observables.zz = "Z3 Z4"
output.operators = "evolved"
[options]
"""
    for name in ("xy", "majorana", "budget", "sample"):
        rule = RULES[name]
        job.write_text(head + "".join(f"{key} = {json.dumps(rule[key])}\n" for key in rule))
        assert main(["run", str(job)]) == 0
        expected = pm.propagate(*tilted_ising(3, 8), **rule).operator
        assert pm.load(tmp_path / "evolved" / "zz.paulium") == expected
        value = json.loads(job.with_suffix(".json").read_text())["results"]["zz"]["value"]
        assert value == (None if name == "sample" else expected.expectation())
