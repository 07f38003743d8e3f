"""Matrix gates and noise, against density matrices and stim."""

import pickle

import numpy as np
import pytest
import stim

import paulium as pm
from noise_support import heisenberg, mixture, random_kraus, random_noisy_circuit, schrodinger
from support import (
    FIXED_GATES,
    PAULIS,
    bits,
    dense,
    embedded,
    ket,
    random_circuit,
    random_sum,
    rotation,
)


@pytest.mark.parametrize("seed", range(40))
def test_every_gate_and_channel_agrees_with_density_matrices(seed):
    rng = np.random.default_rng(seed)
    qubits = 3 + seed % 3
    circuit, channels = random_noisy_circuit(rng, qubits, 30)
    op = random_sum(rng, qubits, 5, real=seed % 2 == 0)
    for picture, exact in [("heisenberg", heisenberg), ("schrodinger", schrodinger)]:
        found = pm.propagate(op, circuit, picture=picture, reorder=seed % 4 < 2).operator
        assert abs(dense(found, qubits) - exact(dense(op), channels)).max() < 1e-10
    assert pickle.loads(pickle.dumps(circuit)) == circuit


@pytest.mark.parametrize(
    "limits",
    [
        {"threshold": 0.02},
        {"max_weight": 2},
        {"max_terms": 12},
        {"threshold": 0.005, "max_weight": 3, "max_terms": 40, "max_memory": "50MB"},
    ],
    ids=str,
)
def test_the_error_never_exceeds_the_bound(limits):
    cut = 0
    for seed in range(15):
        rng = np.random.default_rng(seed)
        circuit, channels = random_noisy_circuit(rng, 5, 25)
        op = random_sum(rng, 5, 4, real=True)
        exact = heisenberg(dense(op), channels)
        result = pm.propagate(op, circuit, **limits)
        # The operator norm is the largest error in any state.
        assert np.linalg.norm(dense(result.operator, 5) - exact, 2) <= result.error_bound + 1e-12
        value = pm.expectation(op, circuit, "0+r1-", **limits)
        truth = ket("0+r1-").conj() @ exact @ ket("0+r1-")
        assert abs(value.value - truth) <= value.error_bound + 1e-12
        cut += result.error_bound > 0
    assert cut >= 10


def test_the_bound_holds_where_max_memory_cuts():
    rng = np.random.default_rng(0)
    circuit = pm.Circuit(10)
    for layer in range(8):
        for q in range(layer % 2, 9, 2):
            circuit.unitary(random_kraus(rng, 2, 1)[0], (q, q + 1))
        circuit.amplitude_damping(0.05, range(10))
    exact = pm.expectation("Z5", circuit)
    with pytest.warns(UserWarning, match="max_memory"):
        cut = pm.expectation("Z5", circuit, max_memory="16MB")
    assert 0 < abs(cut.value - exact.value) <= cut.error_bound


def test_noisy_clifford_circuits_agree_with_stim():
    rng, qubits, shots = np.random.default_rng(1), 120, 20_000
    ours, theirs = pm.Circuit(qubits), stim.Circuit()
    names = {"h": "H", "s": "S", "sx": "SQRT_X", "cx": "CX", "cz": "CZ", "swap": "SWAP"}
    layers = []
    for name in rng.choice(list(names), 14):
        on = [int(q) for q in rng.permutation(qubits)[:60]]
        layers.append((name, on, list(zip(on[::2], on[1::2], strict=True))))
    undone = [({"s": "sdg", "sx": "sxdg"}.get(n, n), on, pairs) for n, on, pairs in layers[::-1]]
    for name, on, pairs in layers + undone:
        paired = name in ("cx", "cz", "swap")
        getattr(ours, name)(pairs if paired else on)
        theirs.append((names | {"sdg": "S_DAG", "sxdg": "SQRT_X_DAG"})[name], on)
        ours.depolarize2(0.004, pairs).depolarize(0.002, on[:30]).dephase(0.003, on[30:])
        ours.pauli_channel((0.001, 0.002, 0.004), on).pauli_error(0.02, f"X{on[0]} Y{on[1]}")
        theirs.append("DEPOLARIZE2", on, 0.004)
        theirs.append("DEPOLARIZE1", on[:30], 0.002)
        theirs.append("Z_ERROR", on[30:], 0.003)
        theirs.append("PAULI_CHANNEL_1", on, [0.001, 0.002, 0.004])
        theirs.append("E", [stim.target_x(on[0]), stim.target_y(on[1])], 0.02)
    ours.reset(7)
    theirs.append("R", [7])
    theirs.append("M", range(qubits))
    signs = 1 - 2 * theirs.compile_sampler(seed=1).sample(shots).astype(int)
    sets = [[q] for q in range(qubits)] + [rng.choice(qubits, 3, replace=False) for _ in range(40)]
    values = pm.expectations([" ".join(f"Z{q}" for q in on) for on in sets], ours).values[:, 0]
    sampled = np.array([signs[:, on].prod(axis=1).mean() for on in sets])
    scores = (sampled - values) / np.sqrt((1 - values**2 + 1e-12) / shots)
    assert abs(scores).max() < 4.5
    assert 0.6 < scores.std() < 1.3
    assert values.min() < 0.6


@pytest.mark.parametrize("seed", range(30))
def test_a_clifford_given_as_a_matrix_does_not_branch(seed):
    rng, qubits = np.random.default_rng(seed), 1 + seed % 3
    gates = [m for name, m in FIXED_GATES.items() if name[0] != "t" and len(m) <= 2**qubits]
    matrix = np.exp(0.3j) * np.eye(2**qubits)
    for gate in (gates[k] for k in rng.integers(len(gates), size=40)):
        matrix = embedded(gate, list(rng.permutation(qubits)[: len(gate) // 2]), qubits) @ matrix
    circuit = pm.Circuit(qubits).unitary(matrix, list(range(qubits)))
    op = random_sum(rng, qubits, 8)
    found = pm.propagate(op, circuit).operator
    assert sorted(abs(c) for _, c in found) == sorted(abs(c) for _, c in op)
    assert np.allclose(dense(found, qubits), matrix.conj().T @ dense(op) @ matrix, atol=1e-14)


def test_rounding_in_a_matrix_breeds_no_terms():
    turn = rotation(0.3, "XX") @ rotation(0.4, "XX") * np.exp(1j)
    assert len(pm.propagate("Z0", pm.Circuit(2).unitary(turn, (0, 1)) * 9).operator) == 2
    flips = pm.Circuit(2).kraus(mixture({"XY": 0.1, "ZI": 0.2}), (1, 0))
    assert pm.propagate("X1", flips).operator.to_dict(True) == {"X1": pytest.approx(0.6)}
    noise = 1e-10 * np.random.default_rng(0).normal(size=(2, 2))
    nearly = pm.Circuit(9).unitary(FIXED_GATES["t"] + noise, range(9))
    assert pm.propagate("I", nearly).operator == pm.PauliSum("I")


def test_a_unitary_circuit_has_an_adjoint_and_a_noisy_one_has_none():
    rng = np.random.default_rng(0)
    circuit = random_circuit(rng, 3, 10)[0].unitary(random_kraus(rng, 3, 1)[0], (2, 0, 1))
    back = pm.propagate("X0 Y2", circuit + circuit.adjoint(), threshold=1e-12).operator
    assert back.to_dict(True) == {"X0 Y2": pytest.approx(1)}
    with pytest.raises(ValueError, match="dephase is not unitary"):
        circuit.dephase(0.1, 0).adjoint()


def test_noise_acts_on_the_right_side_of_a_gate():
    circuit = pm.Circuit(1).x(0).amplitude_damping(0.3, 0)
    assert pm.expectation("Z0", circuit).value == pytest.approx(-0.4)
    assert pm.expectation("Z0", circuit[::-1]).value == pytest.approx(-1)


def test_the_edges_of_a_channels_range():
    def through(p):
        return pm.propagate("Z0", pm.Circuit(1).depolarize(p, 0)).operator

    assert through(1).to_dict() == {"Z": pytest.approx(-1 / 3)}
    assert len(through(0.75)) == 0
    assert through(0) == pm.PauliSum("Z0")
    assert through(1e-13)["Z"] < 1


def test_drops_by_noise_count_in_the_error():
    result = pm.propagate("Z0", pm.Circuit(1).depolarize(0.3, [0, 0, 0]), threshold=0.5)
    assert (len(result.operator), result.error_bound) == (0, pytest.approx(0.36))


def test_the_empty_sum_goes_through_everything():
    empty = pm.PauliSum("X0") - pm.PauliSum("X0")
    circuit = pm.Circuit(1).rx(0.2, 0).amplitude_damping(0.1, 0).depolarize(0.1, 0)
    assert len(pm.propagate(empty, circuit, picture="schrodinger").operator) == 0
    assert pm.gradient(empty, circuit).gradient.tolist() == [0]
    assert pm.time_series(empty, circuit, 2).values.tolist() == [0, 0, 0]
    assert pm.expectations([empty], circuit, ["0"]).values.tolist() == [[0]]
    assert pm.converge(empty, circuit, [1e-1, 1e-2, 1e-3]).uncertainty == 0


def test_a_matrix_reads_the_same_in_any_memory_order():
    matrix = random_kraus(np.random.default_rng(0), 2, 1)[0]
    forms = [matrix, np.asfortranarray(matrix), np.kron(matrix, np.ones((2, 2)))[::2, ::2]]
    found = {bits(pm.propagate("Y0", pm.Circuit(2).unitary(m, (0, 1))).operator) for m in forms}
    assert len(found) == 1


@pytest.mark.parametrize(
    ("method", "arguments", "message"),
    [
        ("unitary", [[[1, 1], [0, 1]], 0], "not unitary"),
        ("unitary", [[[np.nan, 0], [0, 1]], 0], "NaN"),
        ("unitary", [np.eye(16), range(4)], "up to three qubits"),
        ("unitary", [np.eye(4), [0, 1, 2]], "acts on 2 qubit"),
        ("unitary", [np.eye(4), 0], "acts on 2 qubit"),
        ("unitary", [np.eye(4), (1, 1)], "repeated"),
        ("kraus", [[PAULIS["X"], PAULIS["Z"]], 0], "do not preserve the trace"),
        ("kraus", [[np.eye(2), np.zeros((4, 4))], 0], "differ in size"),
        ("kraus", [[], 0], "no matrices"),
        ("depolarize", [1.01, 0], "from 0 to 1"),
        ("depolarize2", [-0.1, (0, 1)], "from 0 to 1"),
        ("dephase", [np.nan, 0], "NaN"),
        ("pauli_channel", [(0.5, 0.4, 0.2), 0], "add up to 1.1"),
        ("pauli_channel", [(0.1, 0.1), 0], "3 probabilities"),
        ("pauli_error", [2, "X0"], "from 0 to 1"),
        ("pauli_error", [0.1, "X4"], "does not fit"),
        ("amplitude_damping", [np.inf, 0], "gamma"),
        ("reset", [[0, 4]], "out of range"),
    ],
)
def test_bad_channels_are_refused(method, arguments, message):
    circuit = pm.Circuit(4)
    with pytest.raises(ValueError, match=message):
        getattr(circuit, method)(*arguments)
    assert len(circuit) == 0
