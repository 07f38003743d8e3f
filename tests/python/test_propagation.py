import csv
import io
import signal
import time
from contextlib import redirect_stderr

import numpy as np
import pytest
import stim

import paulium as pm
from support import (
    bits,
    dense,
    finish,
    ket,
    kicked_ising,
    random_circuit,
    random_label,
    random_sum,
    rotation,
    script,
    shared_data,
    start,
    tilted_ising,
)


@pytest.mark.parametrize("seed", range(20))
def test_random_circuits_match_dense_matrices(seed):
    rng = np.random.default_rng(seed)
    circuit, u = random_circuit(rng, 4, 60)
    label, op = random_label(rng, 4), random_sum(rng, 4, 5, real=seed % 2)
    circuit.pauli_rotation(0.7, label)
    u = rotation(0.7, label) @ u
    heisenberg = u.conj().T @ dense(op) @ u
    np.testing.assert_allclose(dense(pm.propagate(op, circuit).operator), heisenberg, atol=1e-12)
    forward = pm.propagate(op, circuit, picture="schrodinger").operator
    np.testing.assert_allclose(dense(forward), u @ dense(op) @ u.conj().T, atol=1e-12)
    assert bits(pm.propagate(op, circuit.adjoint()).operator) == bits(forward)

    state = "".join(rng.choice(list("01+-rl"), 4))
    exact = ket(state).conj() @ heisenberg @ ket(state)
    assert pm.expectation(op, circuit, state).value == pytest.approx(exact, abs=1e-12)
    rough = pm.expectation(op, circuit, state, threshold=0.1)
    assert abs(rough.value - exact) <= rough.error_bound + 1e-12


@pytest.mark.parametrize("width", [63, 64, 65, 127, 128, 129, 255, 256, 257, 1023, 1024, 1025])
def test_wide_circuits_match_dense_matrices(width):
    rng = np.random.default_rng(width)
    places = [width - 1, 0, width // 2, width - 2]
    circuit, u = random_circuit(rng, 4, 60, places, width)
    core = random_sum(rng, 4, 4)
    # Letters on all the idle qubits make the rows as long as the circuit is wide.
    background = rng.choice(list("XYZ"), width)

    def widened(label):
        background[places] = list(label)
        return "".join(background)

    result = pm.propagate([(widened(label), value) for label, value in core], circuit).operator
    small = {"".join(label[q] for q in places): value for label, value in result}
    assert sorted(map(widened, small)) == list(result.to_dict())
    np.testing.assert_allclose(dense(pm.PauliSum(small)), u.conj().T @ dense(core) @ u, atol=1e-12)


def test_a_long_clifford_run_matches_stim():
    rng = np.random.default_rng(0)
    names = {"h": "H", "s": "S", "sxdg": "SQRT_X_DAG", "cx": "CX", "cy": "CY", "iswap": "ISWAP"}
    ours, theirs = pm.Circuit(300), stim.Circuit()
    for name in rng.choice(list(names), 6000):
        targets = rng.choice(300, 2, replace=False).tolist()
        getattr(ours, name)(targets)
        theirs.append(names[name], targets)
    for label in (random_label(rng, 300) for _ in range(5)):
        image = stim.PauliString(label).before(theirs)
        expected = {str(image)[1:].replace("_", "I"): image.sign.real}
        assert pm.propagate(label, ours).operator.to_dict() == expected


@pytest.mark.parametrize(
    ("side", "steps", "terms", "value"),
    [
        (6, 16, 908_426, 0.9817625295736),
        (6, 21, 5_300_936, 0.9826744215991),
        (12, 16, 931_078, 0.9817650358671),
        (12, 21, 5_519_036, 0.9826796351074),
        (18, 21, 5_519_036, 0.9826796351074),
    ],
)
def test_the_ising_benchmark_gives_the_known_figures(side, steps, terms, value):
    op = pm.propagate(*tilted_ising(side, steps), threshold=1e-6).operator
    assert (len(op), op.expectation()) == (terms, pytest.approx(value, abs=1e-9))


@pytest.mark.parametrize(
    ("parts", "threshold", "terms", "value"),
    [
        (4, 8e-4, 8_134, 0.240554999022),
        (4, 2.5e-4, 66_484, 0.188468029754),
        (4, 5e-5, 2_044_326, 0.153417567161),
        (8, 2e-5, 406_712, 0.841064187311),
    ],
)
def test_kicked_ising_gives_the_known_figures(parts, threshold, terms, value):
    op = pm.propagate("Z62", kicked_ising(np.pi / parts, 20), threshold=threshold).operator
    assert (len(op), op.expectation()) == (terms, pytest.approx(value, abs=1e-9))


def test_kicked_ising_follows_the_published_exact_curves():
    edges = np.loadtxt(
        shared_data("kicked_ising/heavy_hex_127_edges.csv"), int, delimiter=",", skiprows=1
    )
    assert pm.lattices.heavy_hex() == [tuple(edge) for edge in edges]
    mean_z = pm.PauliSum({f"Z{q}": 1 / 127 for q in range(127)})
    weight_10 = "Z8 Y9 Z12 X13 Z17 Z28 X29 Y30 X31 Z32"
    for row in csv.DictReader(
        shared_data("kicked_ising/begusic2024/exact.csv").read_text().split()
    ):
        circuit = kicked_ising(float(row["theta_h"]), 5)
        assert abs(pm.expectation(mean_z, circuit, threshold=1e-6).value - float(row["4a"])) < 1e-3
        assert (
            abs(pm.expectation(weight_10, circuit, threshold=1e-5).value - float(row["4b"])) < 3e-4
        )


def test_threads_and_simd_levels_give_the_same_bits(monkeypatch):
    op, circuit = tilted_ising(6, 13)
    seen = set()
    for level in pm._core.simd_levels():
        monkeypatch.setenv("PAULIUM_SIMD", level)
        for threads in (1, 2):
            result = pm.propagate({op: 1, "X14": 0.5j}, circuit, threshold=1e-6, threads=threads)
            assert (result.stats.simd, result.stats.threads) == (level, threads)
            value = pm.expectation(op, circuit, threshold=1e-6, threads=threads).value
            seen.add((bits(result.operator), value))
    assert len(seen) == 1


def test_gates_act_last_first():
    assert pm.propagate("X0", pm.Circuit(1).h(0).s(0)).operator == "Y0"


def test_terms_merge_before_the_cut():
    op = pm.propagate("0.6 X0 + 0.6 Y0", pm.Circuit(1).rz(np.pi / 4, 0), threshold=0.5).operator
    assert op.to_dict() == {"X": pytest.approx(0.6 * np.sqrt(2))}


def test_every_drop_is_in_the_error_figures():
    result = pm.propagate("Z0 + 0.1 X0", pm.Circuit(1).rx(0.1, 0), threshold=0.2)
    assert result.error_bound == pytest.approx(np.sin(0.1) + 0.1)
    assert result.discarded_norm == pytest.approx(np.hypot(np.sin(0.1), 0.1))


def test_no_tolerance_is_hidden():
    op = pm.propagate("1e-200 Z0 + 1e-200j X0", pm.Circuit(1).rx(1e-11, 0)).operator
    assert (len(op), op["Y0"]) == (3, pytest.approx(1e-211, abs=0, rel=1e-12))


def test_circuit_arithmetic_makes_new_circuits():
    first = pm.Circuit(3).h(range(3))
    both = first + first.copy().cx(np.array([[0, 1], [1, 2]]))
    assert (len(first), len(both), len(2 * both)) == (3, 8, 16)
    assert both[:3] == first != both[2::-1]
    assert both[-1] == pm.Circuit(3).cx((1, 2))
    assert both.gate_counts() == {"h": 6, "cx": 2}


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda c: c.rx(0.1, 2), ValueError, "qubit 2 is out of range"),
        (lambda c: c.h(range(10**15)), ValueError, "qubit 2 is out of range"),
        (lambda c: c.cx((1, 1)), ValueError, "qubit 1 is repeated"),
        (lambda c: c.cx((0, 1, 0, 1)), ValueError, "pairs"),
        (lambda c: c.rx(np.nan, 0), ValueError, "angle is NaN"),
        (lambda c: c.rx(0, 0.1), TypeError, "qubit must be an integer"),
        (lambda c: c + pm.Circuit(3), ValueError, "widths do not match"),
        (lambda c: pm.propagate("Z2", c), ValueError, "qubit 2, out of range"),
        (lambda c: pm.propagate("Z", c), ValueError, "widths do not match"),
        (lambda c: pm.propagate("Z0", c, threshold=np.nan), ValueError, "threshold"),
        (lambda c: pm.propagate("Z0", c, threads=0), ValueError, "threads"),
        (lambda c: pm.propagate("Z0", c, picture="dirac"), ValueError, "picture"),
        (lambda c: pm.propagate("Z0", c, comm=3), TypeError, "comm"),
        (lambda c: pm.expectation("Z0", c, "000"), ValueError, "state has 3"),
        (lambda c: pm.expectation("Z0", c, treshold=1), TypeError, "did you mean 'threshold'"),
        (lambda c: pm.expectation("Z0", c, picture="schrodinger"), ValueError, "picture"),
    ],
)
def test_bad_input_names_the_cause(call, error, cause):
    circuit = pm.Circuit(2)
    with pytest.raises(error, match=cause):
        call(circuit)
    assert len(circuit) == 0


def test_the_progress_bar_shows_when_asked_for():
    for progress in (True, None):
        with redirect_stderr(io.StringIO()) as shown:
            pm.expectation(*tilted_ising(4, 3), progress=progress)
        assert ("%|" in shown.getvalue()) == bool(progress)


def test_a_sum_that_outgrows_memory_leaves_the_process_alive():
    out, _ = script("""
import resource
pm.propagate(*tilted_ising(6, 12), threshold=1e-6)
size = memory("VmSize")
resource.setrlimit(resource.RLIMIT_AS, (size + 2**29, -1))
circuit = pm.Circuit(60).rx(0.7, range(60))
try:
    pm.propagate("Z" * 60, circuit, threshold=1e-300)
except MemoryError as error:
    print(error)
print(len(pm.propagate(*tilted_ising(6, 16), threshold=1e-6).operator))
print(pm.expectation("Z" * 60, circuit).value)
""")
    message, terms, value = out.splitlines()
    assert "threshold" in message
    assert "max_terms" in message
    assert (int(terms), float(value)) == (908_426, pytest.approx(np.cos(0.7) ** 60))


def test_ctrl_c_ends_a_long_call_and_the_next_one_works():
    process = start(
        "-u",
        "-c",
        """
import signal
from support import *
signal.signal(signal.SIGINT, signal.default_int_handler)
print("started")
try:
    pm.propagate(*tilted_ising(4, 50_000 // 40), threshold=1e-6)
except KeyboardInterrupt:
    print("interrupted", pm.expectation("Z0", pm.Circuit(1).x(0)).value)
""",
    )
    assert process.stdout.readline() == "started\n"
    time.sleep(1)
    process.send_signal(signal.SIGINT)
    assert finish(process, timeout=30)[0] == "interrupted -1.0\n"
