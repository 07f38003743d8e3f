import multiprocessing
import pickle

import numpy as np
import pytest
import stim

import paulium as pm
from paulium import PauliString, PauliSum
from support import dense, ket, random_circuit, random_sum


def test_every_way_to_write_a_sum_gives_the_same():
    expected = {"IYI": -1.2, "XIZ": 0.5}
    for terms in (
        "0.5 X0 Z2 - 1.2 Y1",
        {"XIZ": 0.5, "Y1": np.float64(-1.2)},
        [("X0 Z2", 0.25), (PauliString("IYI"), -1.2), ("XIZ", 0.25), ("Z0", 0)],
        PauliSum(expected),
    ):
        assert PauliSum(terms).to_dict() == dict(PauliSum(terms)) == expected
    assert PauliSum(expected).to_dict(sparse=True) == {"Y1": -1.2, "X0 Z2": 0.5}


def test_arithmetic_and_expectation_match_dense_matrices():
    rng = np.random.default_rng(0)
    for _ in range(20):
        a, b = random_sum(rng, 3, 20), random_sum(rng, 3, 20, real=True)
        op = 2 - (np.float64(0.5) * a + b / 3j) - -b + "X1"
        expected = 2 * np.eye(8) - (0.5 * dense(a) + dense(b) / 3j) + dense(b + "X1")
        np.testing.assert_allclose(dense(op), expected, atol=1e-13)
        state = "".join(rng.choice(list("01+-rl"), 3))
        assert op.expectation(state) == pytest.approx(ket(state).conj() @ expected @ ket(state))


def test_values_are_floats_unless_they_are_not_real():
    op = PauliSum("1j Z0 + 2 Z1") - "1j Z0"
    assert [type(v) for v in (op["Z1"], op["X7"], op.expectation())] == [float] * 3
    assert op["X7"] == 0
    assert op.to_arrays()[2].dtype == np.float64
    assert (op * 1j).expectation() == 2j


def test_the_phase_of_a_product_of_strings():
    assert (PauliString("IY") @ PauliString("IX")).to_dict() == {"IZ": -1j}
    assert not PauliString("IY").commutes("IX")
    assert len({PauliString("XIZ"), PauliString("X0 Z2"), PauliString("Z0")}) == 2


def test_no_stored_phase_leaks_out():
    op = PauliSum("Y0 Y1 Y2")
    assert (str(op), list(op), op.to_arrays()[2].tolist()) == ("Y0 Y1 Y2", [("YYY", 1)], [1])


def test_arrays_put_qubit_q_at_bit_q():
    x, z, coefficients = PauliSum("2 X0 Y63 Z64 + 3j Y130").to_arrays()
    assert x.tolist() == [[0, 0, 4], [1 + 2**63, 0, 0]]
    assert z.tolist() == [[0, 0, 4], [2**63, 1, 0]]
    assert (
        PauliSum.from_arrays(x.tolist(), z.tolist(), coefficients, 131) == "2 X0 Y63 Z64 + 3j Y130"
    )
    with pytest.raises(ValueError, match="qubit 130, out of range"):
        PauliSum.from_arrays(x, z, coefficients, 130)
    with pytest.raises(ValueError, match="shape"):
        PauliSum.from_arrays(x[:, :2], z, coefficients, 131)


def test_a_sum_is_padded_unless_its_width_is_fixed():
    assert (PauliSum("X0") + "IIZ").to_dict() == {"IIZ": 1, "XII": 1}
    assert PauliSum("X0") == PauliSum("XII") != PauliSum("XI")
    for narrow in (PauliSum("XI"), PauliSum("X0", 2)):
        with pytest.raises(ValueError, match="widths do not match"):
            narrow + "Z2"


def test_printed_sums_read_back():
    for op in (random_sum(np.random.default_rng(1), 3, 8), PauliSum("-X70 - 2j I", 99), PauliSum()):
        assert eval(repr(op)) == op
    assert "... (16 terms on 2 qubits)" in str(random_sum(np.random.default_rng(1), 2, 500))


def test_the_empty_sum_works_everywhere():
    empty = PauliSum("XZ") - "XZ"
    assert (len(empty), empty.to_dict(), empty.expectation("+"), len(2 * empty)) == (0, {}, 0, 0)
    assert PauliSum.from_arrays(*empty.to_arrays(), 2) == empty == empty.gather()
    assert pm.propagate(empty, pm.Circuit(2).rx(1, 0)).operator == empty
    assert pm.expectation(empty, pm.Circuit(2).h(0)).value == 0


@pytest.mark.parametrize(
    ("make", "error", "cause"),
    [
        (lambda: PauliSum({"XQ": 1}), ValueError, "bad label"),
        (lambda: PauliSum({"X0": float("nan")}), ValueError, "X0 is NaN"),
        (lambda: PauliSum({"X0": "1"}), TypeError, "coefficient"),
        (lambda: PauliSum({"XX": 1, "XXX": 1}), ValueError, "widths do not match"),
        (lambda: PauliSum(["X0"]), TypeError, "pairs"),
        (lambda: PauliSum("X0", -1), ValueError, "num_qubits"),
        (lambda: PauliSum("X0") * PauliSum("X0"), TypeError, "use @"),
        (lambda: PauliSum("X0") * float("inf"), ValueError, "infinite"),
        (lambda: PauliSum("X0") / 0, ZeroDivisionError, "zero"),
        (lambda: PauliSum("1e300 X0") * 1e300, OverflowError, "range"),
        (lambda: PauliSum("XX").expectation("0a"), ValueError, "qubit 1"),
        (lambda: PauliSum("XX").expectation("000"), ValueError, "state has 3"),
    ],
)
def test_bad_input_names_the_cause(make, error, cause):
    with pytest.raises(error, match=cause):
        make()


def test_objects_survive_multiprocessing():
    rng = np.random.default_rng(2)
    circuit = random_circuit(rng, 3, 60)[0].adjoint().pauli_rotation(0.2, "I")
    objects = (random_sum(rng, 70, 9), PauliSum("X3"), PauliString("X1 I5"), circuit)
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        copies = pool.apply(pickle.loads, [pickle.dumps(objects)])
    assert copies == objects
    assert ((copies[1] + "Z9").num_qubits, copies[2].num_qubits) == (10, 6)


def test_bloch_vectors_match_dense_density_matrices():
    rng = np.random.default_rng(3)
    op, vectors = random_sum(rng, 3, 60), rng.uniform(-0.57, 0.57, (3, 3))
    rho = PauliSum("I", 3)
    for q, (x, y, z) in enumerate(vectors):
        rho @= PauliSum({"I": 1, f"X{q}": x, f"Y{q}": y, f"Z{q}": z})
    circuit, u = random_circuit(rng, 3, 20)
    expected = np.trace(u @ dense(rho) @ u.conj().T @ dense(op)) / 8
    assert pm.expectation(op, circuit, vectors).value == pytest.approx(expected)
    with pytest.raises(ValueError, match="qubit 1 is NaN or longer than 1"):
        op.expectation([[0, 0, 1], [1, 1, 0], [0, 0, 0]])


def test_stabilizer_states_match_stim():
    tableau = stim.Circuit("H 0 3\nCX 0 1 3 2\nS 1\nX 2 3\nCZ 1 2\nSQRT_Y 2").to_tableau()
    state = pm.StabilizerState(tableau.to_stabilizers())
    simulator = stim.TableauSimulator()
    simulator.do_tableau(tableau, range(4))
    for string in stim.PauliString.iter_all(4):
        expected = simulator.peek_observable_expectation(string)
        assert PauliSum(str(string).replace("_", "I")).expectation(state) == expected
    for generators, cause in (
        (["XX", "ZI"], "not commute"),
        (["XX", "ZZ", "YY"], "not independent"),
    ):
        with pytest.raises(ValueError, match=cause):
            pm.StabilizerState(generators)
