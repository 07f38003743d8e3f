"""A live operator, and reading a sum where it lies, against dense matrices."""

import gc
import itertools
import math
import pickle

import numpy as np
import pytest

import paulium as pm
from support import bits, dense, ket, random_circuit, random_sum, script, tilted_ising


@pytest.mark.parametrize("picture", ["heisenberg", "schrodinger"])
def test_values_after_each_gate_are_those_of_matrices(picture):
    rng = np.random.default_rng(1)
    op = random_sum(rng, 4, 12)
    live, matrix, vector = pm.Propagator(op, picture=picture), dense(op, 4), ket("0+r1")
    for _ in range(40):
        gate, unitary = random_circuit(rng, 4, 1)
        turn = unitary if picture == "heisenberg" else unitary.conj().T
        matrix = turn.conj().T @ matrix @ turn
        assert live.apply(gate).expectation("0+r1") == pytest.approx(
            vector.conj() @ matrix @ vector
        )
    assert np.allclose(dense(live.operator, 4), matrix)
    assert (len(live), live.error_bound) == (len(live.operator), 0)


@pytest.mark.parametrize(
    "options",
    [
        {"max_weight": 3},
        {"weight_decay": 0.7, "weight": "xy"},
        {"max_terms": 300},
        {"sample": True, "seed": 3},
        {"max_memory": "100MB"},
        {"threads": 3},
    ],
)
def test_gates_fed_one_by_one_give_the_result_of_one_call(options):
    op, circuit = tilted_ising(4, 6)
    live = pm.Propagator(op, threshold=1e-5, **options)
    for gate in reversed(circuit):
        live.apply(gate)
    expected = pm.propagate(op, circuit, threshold=1e-5, **options)
    assert bits(live.operator) == bits(expected.operator)
    assert live.discarded_norm == pytest.approx(expected.discarded_norm)
    assert live.stats.stages == expected.stats.stages


def test_it_keeps_its_rule_alive_and_takes_parameters():
    live = pm.Propagator("Z0", rule=lambda x, z, c: c * (x[:, 0] == 0))
    gc.collect()
    live.apply(pm.Circuit(1).rx(pm.Parameter("a"), 0), {"a": 0.3})
    assert live.operator.to_dict() == {"Z": pytest.approx(math.cos(0.3))}
    assert live.error_bound == pytest.approx(math.sin(0.3))


def test_a_rule_that_fails_leaves_it_unusable():
    live = pm.Propagator("Z0", rule=lambda x, z, c: c if len(c) == 1 else 1 / 0)
    with pytest.raises(ZeroDivisionError):
        len(live.apply(pm.Circuit(1).rx(0.3, 0)))
    with pytest.raises(RuntimeError, match="lost its terms"):
        live.expectation()


def test_bad_input_changes_nothing():
    live = pm.Propagator("ZI").apply(pm.Circuit(2).h(0))
    with pytest.raises(TypeError, match="circuit"):
        live.apply("h")
    with pytest.raises(ValueError, match="widths"):
        live.apply(pm.Circuit(3))
    with pytest.raises(TypeError, match="cannot be copied"):
        pickle.dumps(live)
    with pytest.raises(ValueError, match=r"^max_error: Propagator cannot"):
        pm.Propagator("Z0", max_error=1)
    assert live.operator == pm.PauliSum("XI")


@pytest.mark.parametrize("spills", [False, True])
def test_the_budget_holds_over_many_reads(tmp_path, spills):
    code = f"""
import warnings
warnings.simplefilter("ignore")
op, step = tilted_ising(6, 1)
before = memory("VmRSS")
live = pm.Propagator(op, threshold=1e-6, max_memory="16MB", spill=sys.argv[1] if {spills} else None)
for _ in range(16):
    value = live.apply(step).expectation()
print(len(live), memory("VmHWM") - before, int(live.stats.memory_limited))
"""
    terms, grown, limited = map(int, script(code, tmp_path)[0].split())
    assert grown <= 18e6
    # The published count.
    assert (terms == 908_426, limited) == (spills, not spills)


def test_it_runs_on_a_gpu(gpu):
    op, step = tilted_ising(4, 1)
    live = pm.Propagator(op, threshold=1e-5, device="cuda")
    values = [live.apply(step).expectation() for _ in range(5)]
    assert values == pm.time_series(op, step, 5, threshold=1e-5).values[1:].tolist()
    assert live.stats.device_stages > 0


def test_ranks_read_what_one_process_does():
    code = """
world = pm.world()
op, circuit = tilted_ising(4, 5)
def read(comm):
    live = pm.Propagator(op, threshold=1e-5, comm=comm)
    values = [live.apply(gate).expectation("+") for gate in reversed(circuit)]
    now = live.operator
    assert (now.local_size < len(now)) == (comm is not None)
    found = now.amplitudes("01" * 8)
    figures = now.variance("1"), now.norm(1), now.norm(np.inf), len(live)
    twice = pm.sum([now, op, now]).gather()
    amplitudes = found.flips.tolist(), found.values.tolist()
    return values, figures, bits(now.largest(50)), bits(twice), amplitudes
assert read(world) == read(None)
"""
    script(code, ranks=3)


@pytest.mark.parametrize("real", [True, False])
def test_amplitudes_are_a_column_of_the_matrix(real):
    op = random_sum(np.random.default_rng(2), 5, 60, real)
    for state in ["00000", "10110"]:
        column, found = dense(op, 5) @ ket(state), op.amplitudes(state)
        rebuilt = np.zeros(32, complex)
        for (flip,), value in zip(found.flips.tolist(), found.values, strict=True):
            rebuilt[int(state, 2) ^ int(f"{flip:05b}"[::-1], 2)] = value
        assert np.allclose(rebuilt, column)
        assert np.count_nonzero(column) == len(found.values)


def test_amplitudes_of_wide_sums_and_of_terms_that_cancel():
    found = pm.PauliSum("X0 X100 + Y0 Y100 + 2 Y70").amplitudes("0")
    assert (found.flips.tolist(), found.values.tolist()) == ([[0, 1 << 6]], [2j])
    assert pm.PauliSum().amplitudes("0").values.shape == (0,)
    with pytest.raises(ValueError, match=r"^state: .*basis state"):
        pm.PauliSum("X0").amplitudes("+")


def test_variances_in_any_state():
    rng = np.random.default_rng(3)
    op = random_sum(rng, 3, 30)
    states = [
        ("".join(letters), ket("".join(letters))) for letters in itertools.permutations("01+-rl", 3)
    ]
    vector = rng.normal(size=8) + 1j * rng.normal(size=8)
    vector /= np.linalg.norm(vector)
    for state, psi in [*states, (pm.StateVector(vector), vector)]:
        moved = dense(op, 3) @ psi
        assert op.variance(state) == pytest.approx(
            np.vdot(moved, moved).real - abs(np.vdot(psi, moved)) ** 2
        )
    assert pm.PauliSum("1e9 I + Z0").variance([0, 0, 0.5]) == pytest.approx(0.75)


def test_norms_largest_and_sums():
    rng = np.random.default_rng(4)
    ops = [random_sum(rng, 5, 40) for _ in range(20)]
    total = pm.sum(iter(ops))
    assert np.allclose(dense(total, 5), sum(dense(op, 5) for op in ops))
    assert bits(total) == bits(pm.sum(ops[::-1]))
    assert (len(pm.sum([])), len(pm.sum(["X0", "-1 X0"]))) == (0, 0)
    sizes = np.sort(np.abs(total.to_arrays()[2]))
    for order in (1, 2, math.inf):
        assert total.norm(order) == pytest.approx(np.linalg.norm(sizes, order))
    assert np.sort(np.abs(total.largest(7).to_arrays()[2])).tolist() == sizes[-7:].tolist()
    assert (total.largest(10**6), len(total.largest(0))) == (total, 0)
    with pytest.raises(ValueError, match=r"^order must be 1, 2"):
        total.norm(3)
    with pytest.raises(ValueError, match="widths"):
        pm.sum(["XX", "XXX"])
    assert "sum" not in pm.__all__
