"""Gradients, against the parameter-shift rule."""

import pickle

import numpy as np
import pytest

import paulium as pm
from chemistry_support import random_molecule, uccsd_energy, uccsd_gradient
from noise_support import CHANNELS, heisenberg, random_channel
from support import (
    dense,
    embedded,
    ket,
    random_gate,
    random_label,
    random_sum,
    rotation,
    script,
    shared_data,
    tilted_ising,
)
from variational_support import uccsd

SPECIAL = [0, 0, np.pi / 2, -np.pi / 2, np.pi]


def shifted(op, build, angles, state="0", **options):
    def value(shift):
        return pm.expectation(op, build(angles + shift), state, **options).value

    return np.array([(value(s) - value(-s)) / 2 for s in np.pi / 2 * np.eye(len(angles))])


def ansatz(qubits, layers):
    def build(angles):
        circuit, angle = pm.Circuit(qubits), iter(angles)
        for _ in range(layers):
            for q in range(qubits):
                circuit.ry(next(angle), q).rz(next(angle), q)
            for q in range(qubits - 1):
                circuit.rxx(next(angle), (q, q + 1))
        return circuit

    return build, layers * (3 * qubits - 1)


@pytest.mark.parametrize("seed", range(36))
def test_dense_parameter_shift(seed):
    rng, qubits = np.random.default_rng(seed), 4
    names = [["unitary"], CHANNELS[2:7], CHANNELS][seed % 3]
    circuit, channels, rotations = pm.Circuit(qubits), [], []
    while len(circuit) < 40:
        kind = rng.random()
        if kind < 0.55:
            label = random_label(rng, qubits)
            angle = rng.choice(SPECIAL) if rng.random() < seed % 4 / 3 else rng.normal()
            circuit.pauli_rotation(angle, label)
            rotations.append((len(channels), angle, label))
            channels.append([rotation(angle, label)])
            continue
        if kind < 0.8:
            name, arguments, on, matrices = random_channel(rng, qubits, names)
        else:
            name, _, on, matrix = random_gate(rng, qubits)
            arguments, matrices = [on], [matrix]
            if name[0] in "rt":
                continue
        getattr(circuit, name)(*arguments)
        channels.append([embedded(matrix, on, qubits) for matrix in matrices])
    op, state = random_sum(rng, qubits, 6, real=True), "".join(rng.choice(list("01+r"), qubits))

    def value(place=None, angle=0, label=""):
        gates = [[rotation(angle, label)] if k == place else g for k, g in enumerate(channels)]
        return (ket(state).conj() @ heisenberg(dense(op), gates) @ ket(state)).real

    exact = [(value(k, a + np.pi / 2, p) - value(k, a - np.pi / 2, p)) / 2 for k, a, p in rotations]
    result = pm.gradient(op, circuit, state, reorder=seed % 2 == 0)
    assert result.value == pytest.approx(value(), abs=1e-12)
    assert abs(result.gradient - exact).max() < 1e-11


@pytest.mark.parametrize("noise", ["none", "depolarize", "amplitude_damping"])
def test_layers_on_many_qubits(noise):
    def build(angles):
        circuit = pm.Circuit(40)
        for layer, (x, zz) in enumerate(angles.reshape(3, 2, 20)):
            for k in range(20):
                circuit.rx(x[k], 2 * k).rx(x[k], 2 * k + 1)
            for k in range(20):
                circuit.rzz(zz[k], (2 * k + layer % 2, (2 * k + layer % 2 + 1) % 40))
            if noise != "none":
                getattr(circuit, noise)(0.03, range(40))
        return circuit

    op = " + ".join(f"Z{q} + 0.5 Y{q}" for q in range(40))
    angles = np.random.default_rng(0).normal(size=120)
    step = 1e-5 * np.random.default_rng(1).normal(size=120)
    ahead, behind = (pm.expectation(op, build(angles + s)).value for s in (step, -step))
    by_gate = np.concatenate([np.r_[x.repeat(2), zz] for x, zz in step.reshape(3, 2, 20)])
    slope = pm.gradient(op, build(angles)).gradient @ by_gate
    assert slope == pytest.approx((ahead - behind) / 2, rel=1e-7)


@pytest.mark.parametrize("angle", [0, 1e-5, np.pi / 2])
@pytest.mark.parametrize("limits", [{"threshold": 1e-3}, {"max_terms": 400}], ids=str)
def test_a_clifford_start_is_not_flat_under_truncation(angle, limits):
    build, count = ansatz(6, 3)
    op = "X0 + 0.3 X3 + 0.5 Y1 X2 + 0.02 X4 Z5 + Z2 + Y4 + Z0 Z1"
    exact = shifted(op, build, np.full(count, angle))
    assert abs(exact).max() > 0.9
    found = pm.gradient(op, build(np.full(count, angle)), **limits).gradient
    assert abs(found - exact).max() < 1e-3


def test_gates_that_cancel_keep_their_derivatives():
    circuit = pm.Circuit(1).rx(0.3, 0).rx(-0.3, 0)
    for threshold in (0, 1e-3):
        found = pm.gradient("Z0", circuit, "r", threshold=threshold).gradient
        assert found == pytest.approx([1, 1])


def test_a_large_term_hides_no_derivative():
    for large in ("I", "Z1"):
        found = pm.gradient({large: 100, "X0": 0.05}, pm.Circuit(2).ry(0.01, 0), threshold=1e-3)
        assert found.gradient == pytest.approx([0.05], rel=1e-3)


def test_wide_layers_of_reset_and_damping_stay_small():
    turn = pm.Circuit(60).rx(0.3, 0)
    found = pm.gradient("Z" * 60, turn.copy().reset(range(1, 60)))
    assert found.gradient == pytest.approx([-np.sin(0.3)])
    found = pm.gradient("Z" * 60, turn.amplitude_damping(0.001, range(1, 60)), max_terms=200)
    assert found.gradient == pytest.approx([-np.sin(0.3)], rel=0.01)


def test_truncated_gradients_approach_the_true_one():
    build, count = ansatz(8, 4)
    circuit = build(np.random.default_rng(0).normal(scale=0.4, size=count))
    exact = pm.gradient("Z3 Z4", circuit)
    for threshold in (1e-3, 1e-5, 1e-7):
        result = pm.gradient("Z3 Z4", circuit, threshold=threshold)
        assert abs(result.gradient - exact.gradient).max() < 300 * threshold
        assert abs(result.value - exact.value) <= min(result.error_bound, 100 * threshold)


def test_a_derivative_is_exact_where_the_value_is():
    circuit = pm.Circuit(2).rzz(1.2, (0, 1)).ry(0.5, 0)
    found = pm.gradient("Z0", circuit, "++", max_weight=1)
    assert found.gradient == pytest.approx([np.sin(1.2) * np.sin(0.5), -np.cos(1.2) * np.cos(0.5)])


def chain_qaoa():
    edges, circuit = pm.lattices.chain(10), pm.Circuit(10)
    for k in range(3):
        circuit.rzz(pm.Parameter(f"gamma[{k}]"), edges).rx(pm.Parameter(f"beta[{k}]"), range(10))
    return pm.PauliSum({f"Z{a} Z{b}": 1 for a, b in edges}), circuit, "+"


@pytest.mark.parametrize("limits", [{"max_weight": 4}, {"threshold": 1e-3}], ids=str)
def test_qaoa_under_truncation(limits):
    op, circuit, state = chain_qaoa()
    x = np.array([-1, -0.7, -0.4, 0.5, 0.9, 1.1])
    # A cap on the weight does not depend on the angles, so the capped value has derivatives.
    cap = {"max_weight": limits.get("max_weight")}

    def value(point):
        return pm.expectation(op, circuit.bind(point), state, **cap).value

    exact = [(value(x + step) - value(x - step)) / 2e-6 for step in 1e-6 * np.eye(6)]
    found = list(pm.gradient(op, circuit, state, x, **limits).by_parameter.values())
    assert found == pytest.approx(exact, abs=1e-7 if "max_weight" in limits else 1e-3)


def test_a_parameter_may_be_shared_by_many_gates():
    a, b = pm.Parameter("a"), pm.Parameter("b")
    step = pm.Circuit(4).rx(2 * a + 0.1, range(4)).rzz(a - b / 3, pm.lattices.chain(4)).t(0)
    circuit = step.depolarize(0.02, range(4)) * 3
    result = pm.gradient("Z1 + Y2", circuit, parameters={"b": 0.7, a: 0.2})
    assert (len(result.gradient), list(result.by_parameter)) == (24, ["b", "a"])
    for name in "ab":
        ahead, behind = (
            pm.expectation("Z1 + Y2", circuit.bind({"a": 0.2, "b": 0.7} | {name: value})).value
            for value in {"a": 0.2, "b": 0.7}[name] + np.array([1e-6, -1e-6])
        )
        assert result.by_parameter[name] == pytest.approx((ahead - behind) / 2e-6, abs=1e-8)
    assert pickle.loads(pickle.dumps(circuit)) == circuit
    assert circuit.bind({"a": 1}).parameters == ("b",)
    assert pm.Circuit(1).rx(np.float64(2) * a, 0).adjoint() == pm.Circuit(1).rx(-2 * a, 0)


def test_past_max_memory_stages_are_run_again_with_the_same_bits():
    code = """
circuit = pm.Circuit(9)
for x, zz in np.random.default_rng(0).normal(size=(16, 2)):
    circuit.rx(x, range(9)).rz(0.3, range(9)).rzz(zz, pm.lattices.chain(9))
before = memory("VmRSS")
found = pm.gradient("Z4", circuit, threads=1, max_memory=int(sys.argv[1]) or None)
print(memory("VmHWM") - before, found.stats.stages, found.gradient.tobytes().hex())
"""
    limit = 80 * 2**20
    free, bound = (script(code, size)[0].split() for size in (0, limit))
    assert int(bound[0]) < limit < int(free[0])
    assert int(bound[1]) > int(free[1])
    assert bound[2] == free[2]


def test_a_gradient_resumes_from_every_stage(tmp_path):
    op, clean = tilted_ising(4, 2)
    circuit = clean.amplitude_damping(0.01, range(16)).depolarize(0.01, range(16)) * 3
    unbroken = pm.gradient(op, circuit, threshold=1e-6)
    for stops in range(1000):
        try:
            result = pm.gradient(op, circuit, threshold=1e-6, checkpoint=tmp_path, max_seconds=0)
            break
        except pm.Checkpointed:
            assert stops < unbroken.stats.stages
    assert stops > 20
    assert (result.value, result.gradient.tolist()) == (unbroken.value, unbroken.gradient.tolist())
    assert result.error_bound == pytest.approx(unbroken.error_bound)


def test_real_ranks_give_the_same_bits():
    code = """
op, clean = tilted_ising(5, 3)
circuit = clean.amplitude_damping(0.01, range(25)).unitary(rotation(0.1, "XY"), (3, 12)) * 3
world = {"comm": pm.world(), "threshold": 1e-6}
slopes = pm.gradient(op, circuit, **world).gradient
series = pm.time_series(op, circuit[: len(circuit) // 3], 3, overlaps=[op], **world)
if pm.world().rank == 0:
    print(slopes.tolist(), series.values.tolist(), series.overlaps.tolist())
"""
    assert script(code, ranks=2)[0] == script(code)[0]


def test_bad_parameters_are_refused():
    a = pm.Parameter("a")
    circuit = pm.Circuit(1).rx(a, 0)
    with pytest.raises(ValueError, match=r"unbound parameter.*'a'"):
        pm.expectation("Z0", circuit)
    with pytest.raises(ValueError, match=r"unbound parameter.*'a'"):
        pm.gradient("Z0", circuit)
    with pytest.raises(ValueError, match="no parameter 'b'"):
        circuit.bind({"b": 1})
    with pytest.raises(ValueError, match="'a' is NaN"):
        circuit.bind({"a": np.nan})
    with pytest.raises(ValueError, match="Hermitian"):
        pm.gradient("1j Z0", circuit, parameters={"a": 1})
    with pytest.raises(TypeError, match="linear"):
        a * a


@pytest.mark.parametrize("size", [0, 0.02, 0.1, 0.5])
@pytest.mark.parametrize("seed", range(2))
def test_uccsd_is_within_300_thresholds(seed, size):
    m, x = random_molecule(seed), size * np.random.default_rng(seed).normal(size=26)
    exact = uccsd_gradient(m, x)
    for threshold in (1e-6, 1e-7, 1e-8, 1e-9, 1e-10):
        found = pm.gradient(*uccsd(m), x, threshold=threshold)
        assert abs(list(found.by_parameter.values()) - exact).max() < 300 * threshold
        assert abs(found.value - uccsd_energy(m, x)) <= found.error_bound + 1e-13


def test_water_is_within_300_thresholds(bench):
    shared_data("fcidump")
    case = bench("molecules").Uccsd("water")
    x = case.optimum / 2
    for threshold in (1e-4, 1e-6):
        found = pm.gradient(*case.problem, x, threshold=threshold).by_parameter
        assert abs(list(found.values()) - case.exact(x)[1]).max() < 300 * threshold


def test_neither_memory_nor_a_checkpoint_changes_the_gradient_of_excitations(tmp_path):
    rng, circuit = np.random.default_rng(0), pm.Circuit(6)
    for _ in range(250):
        a, b, i, j = rng.permutation(6)[:4].tolist()
        circuit.excitation(rng.normal(scale=0.3), [i, j], [a, b])
    op = pm.models.heisenberg(pm.lattices.chain(6))
    plain, *others = (
        pm.gradient(op, circuit, "111000", threshold=1e-3, **options)
        for options in ({}, {"max_memory": "16MB"}, {"checkpoint": tmp_path})
    )
    for other in others:
        assert (other.value, other.gradient.tolist()) == (plain.value, plain.gradient.tolist())
    assert plain.value == pytest.approx(
        pm.expectation(op, circuit.bind({}), "111000").value, abs=0.2
    )


def test_stretched_h6_is_nearly_flat_at_its_optimum(bench):
    case = bench("molecules").Uccsd("stretched H6")
    for threshold, most in ((1e-4, 0.05), (1e-5, 0.015)):
        found = pm.gradient(*case.problem, case.optimum, threshold=threshold).by_parameter
        assert max(map(abs, found.values())) < most
