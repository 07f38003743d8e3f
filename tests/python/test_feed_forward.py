"""Gates that depend on measurements, from each front end."""

import itertools
import pickle

import cirq
import numpy as np
import pytest
import stim
import sympy
from qiskit import ClassicalRegister, QuantumCircuit, QuantumRegister, qasm2, qasm3, transpile
from qiskit.circuit.classical import expr
from qiskit_aer import AerSimulator

import paulium as pm
from feed_forward_support import BITS, QUBITS, TESTS, final_state, whole_program
from support import dense, random_sum, shared_data

_QISKIT = {"==": expr.equal, "!=": expr.not_equal, "<": expr.less, ">=": expr.greater_equal}
_QISKIT |= {"&&": expr.logic_and, "||": expr.logic_or, "^": expr.bit_xor, "!": expr.logic_not}


def in_qiskit(program):
    register = ClassicalRegister(BITS, "c")
    circuit = QuantumCircuit(QuantumRegister(QUBITS, "q"), register)

    def condition(kind, *parts):
        if kind == "bit":
            return expr.lift(register[parts[0]])
        if kind in TESTS:
            return _QISKIT[kind](register, parts[0])
        return _QISKIT[kind](*(condition(*part) for part in parts))

    def add(block):
        for kind, *rest in block:
            if kind != "if":
                getattr(circuit, kind)(*rest)
                continue
            test = (register, rest[0][1]) if rest[0][0] == "==" else condition(*rest[0])
            with circuit.if_test(test) as otherwise:
                add(rest[1])
            with otherwise:
                add(rest[2])

    add(program)
    return circuit


@pytest.fixture
def read(tmp_path):
    def from_text(text, **options):
        (tmp_path / "c.qasm").write_text(text)
        return pm.Circuit.from_file(tmp_path / "c.qasm", **options)

    return from_text


@pytest.mark.parametrize("seed", range(40))
def test_random_programs_agree_with_their_branches(seed, read):
    rng = np.random.default_rng(seed)
    program, op = whole_program(rng), random_sum(rng, QUBITS, 30, real=True)
    wanted, source = np.trace(dense(op) @ final_state(program, "0+r")), in_qiskit(program)
    for circuit in (pm.Circuit.from_qiskit(source), read(qasm3.dumps(source))):
        assert circuit.num_qubits == QUBITS
        assert pm.expectation(op, circuit, "0+r").value == pytest.approx(wanted, abs=1e-10)
    cut = pm.expectation(op, circuit, "0+r", threshold=0.01)
    assert abs(cut.value - wanted) <= cut.error_bound + 1e-10
    # In this picture the terms double with each result that is still to be read.
    if circuit.gate_counts().get("reset", 0) <= 12:
        rho = pm.PauliSum.from_matrix(final_state([], "0+r"))
        evolved = pm.propagate(rho, circuit, picture="schrodinger").operator
        assert np.abs(dense(evolved) - final_state(program, "0+r")).max() < 1e-10


@pytest.mark.parametrize(
    "name", ["qasm2/shor_n5.qasm", "qasm2/inverseqft_n4.qasm", "qasm3/spec_teleport.qasm"]
)
def test_published_files_give_aers_values(name):
    path = shared_data(name)
    circuit = pm.Circuit.from_file(path)
    # Qiskit compares a single bit only with true or false.
    text = path.read_text().replace("==1", "==true")
    legacy = {"custom_instructions": qasm2.LEGACY_CUSTOM_INSTRUCTIONS}
    source = qasm2.load(path, **legacy) if "qasm2" in name else qasm3.loads(text)
    assert circuit.num_qubits == source.num_qubits
    simulator, shots = AerSimulator(method="density_matrix", seed_simulator=1), 20_000
    source = transpile(source, simulator, optimization_level=0)
    source.save_probabilities()
    chances = simulator.run(source, shots=shots).result().data()["probabilities"]
    for letters in itertools.product("IZ", repeat=circuit.num_qubits):
        op = pm.PauliSum("".join(letters))
        wanted = op.to_qiskit().to_matrix().diagonal().real @ chances
        found = pm.expectation(op, circuit).value
        assert abs(found - wanted) <= 4 * np.sqrt(max(1 - found**2, 0) / shots) + 1e-10


TELEPORT = """
include "stdgates.inc"; input float a; qubit[3] q; bit[2] c;
ry(a) q[0]; rz(0.4) q[0]; h q[1]; cx q[1], q[2]; cx q[0], q[1]; h q[0];
c = measure q[0:1];
if (c[1]) x q[2];
if (c[0]) z q[2];
"""


def test_hidden_qubits_stay_out_of_sight(read):
    circuit, y = read(TELEPORT), np.sin(0.7) * np.sin(0.4)
    bound = circuit.bind([0.7])
    moved = pm.propagate("IIY", bound).operator
    assert (moved.num_qubits, moved.site_weights().shape) == (3, (3, 4))
    tensors = [np.array([1, 0]).reshape(1, 2, 1)] * 3
    states = ["000", pm.StateVector(np.eye(8)[0]), pm.StabilizerState(["ZII", "IZI", "IIZ"])]
    for state in (*states, pm.MatrixProductState(tensors)):
        assert pm.expectation("Y2", bound, state).value == pytest.approx(y)
        assert moved.expectation(state) == pytest.approx(y)
    slope = pytest.approx(np.cos(0.7) * np.sin(0.4))
    assert pm.gradient("Y2", circuit, "000", [0.7], threshold=1e-9).by_parameter["a"] == slope
    assert pm.surrogate("Y2", circuit, "000", [0.7]).value_and_gradient([0.7])[1][0] == slope
    assert pickle.loads(pickle.dumps(circuit)) == circuit
    assert bound[:9] + bound[9:] == bound
    again = bound + pm.Circuit(3).reset([0, 1, 2]) + bound
    assert pm.time_series("Y2", again.reset([0, 1]), 1).values[1] == pytest.approx(y)
    wider = read(TELEPORT, num_qubits=5).bind([0.7]).x(3)
    assert pm.expectation("IIYZI", wider).value == pytest.approx(-y)
    back = pm.Circuit.from_qiskit(bound.to_qiskit())
    assert pm.expectation("Y2", back).value == pytest.approx(y)


def test_what_cannot_hide_them_is_refused(read):
    circuit = read(TELEPORT).bind([0.7])
    for part in (circuit[:-1], circuit[9:]):
        with pytest.raises(ValueError, match="cut between a measurement"):
            pm.expectation("Z2", part)
    for options in ({"rule": lambda x, z, c: c}, {"weight": "majorana"}):
        with pytest.raises(ValueError, match="hidden qubits"):
            pm.expectation("Z2", circuit, **options)
    with pytest.raises(ValueError, match="out of range"):
        circuit.x(3)


HEAD = 'include "stdgates.inc"; qubit[3] q; bit[2] c; x q[0]; '


@pytest.mark.parametrize(
    ("text", "flips"),
    [
        ("c = measure q[0:1]; if (c == 1) x q[2];", True),
        ('c = measure q[0:1]; if (c == "10") x q[2];', False),
        ("x q[1]; c = measure q[0:1]; if (int[2](c) == 3 && int[2](c) == -1) x q[2];", True),
        ("c[1] = measure q[0]; if (int(c) > 1) x q[2];", True),
        ("c[1] = measure q[0]; if ((c >> 1) == 1 && (~c & 1) == 1) x q[2];", True),
        ("c[0] = measure q[0]; bool b = c[0]; c[0] = measure q[1]; if (b && !c[0]) x q[2];", True),
        ("let d = c[1]; d = measure q[0]; if (c[1]) x q[2];", True),
        ('bit[2] d = "10"; d[0] = measure q[0]; if (d == 3) x q[2];', True),
        ("c[0] = measure q[0]; if (c[0]) c[1] = 1; if (c[1]) x q[2];", True),
        ("c[0] = measure q[0]; c[1] ^= c[0]; if (c == 3) x q[2];", True),
        ("c = measure q[0:1]; switch (int(c)) { case 0, 2 { } case 1 { x q[2]; } }", True),
        ("c = measure q[0:1]; switch (int(c)) { case 1 { } default { x q[2]; } }", False),
        ("def m(qubit a) -> bit { return measure a; } if (m(q[0])) x q[2];", True),
        ("def f(bit b, qubit a) { if (b) x a; } c = measure q[0:1]; f(c[0], q[2]);", True),
        ("for int i in [1:3] { c[0] = measure q[0]; if (c[0]) x q[2]; }", True),
        ("for int i in [1:3] { if (c[0]) x q[2]; c[0] = measure q[0]; }", False),
        ("for int i in [1:2] { bit b; if (b) x q[2]; b = measure q[0]; }", False),
        ("c[0] = measure q[0]; if (c[0]) { int k = 2; k -= 0; x q[k]; }", True),
        ("if (c[0]) x q[2];", False),
        ('if (("11" << 1) == "10" && ~"01" == 2) x q[2];', True),
        ('bit[2] a = "11"; if ((a << 1) == "10" && ~a == 0) x q[2];', True),
        ('bit[3] a = "110"; if (a[1:2] == 3 && int[2](a[{2, 1}]) == -1) x q[2];', True),
        ("bit[2] a = 3; bit[2] b = 2; c = measure q[0:1]; if (c == (a ^ b)) x q[2];", True),
        ("c[1] = measure q[0]; if ((uint[2](c) << 1) == 0) x q[2];", True),
        ("c[0] = measure q[0]; for bit b in {c[0]} { c[0] = 0; if (b) x q[2]; }", True),
        ("def m(qubit r) -> int { x r; return 0; } c[m(q[2])] ^= 1;", True),
        ("def m(qubit r) -> int { x r; return 0; } let a = c[m(q[2])];", True),
        ("def m(qubit r) -> int { x r; return 0; } array[int, 1] a = {0}; a[m(q[2])] = 1;", True),
    ],
)
def test_openqasm_keeps_track_of_its_bits(read, text, flips):
    assert pm.expectation("Z2", read(HEAD + text)).value == pytest.approx(-1 if flips else 1)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("while (c[0]) x q[2];", "fixed number of times"),
        ("for int i in [0:int(c)] x q[2];", "only an if or a switch"),
        ("rx(c[0]) q[2];", "only an if or a switch"),
        ("if (int(c) + 1 == 2) x q[2];", "but not \\+"),
        ("if (int[2](c) < 1) x q[2];", "sign"),
        ("int k = 0; if (c[0]) k = 1; x q[k];", "'k' is set in a branch"),
        ("def f(bit b) -> int { if (b) return 1; return 0; } x q[f(c[0])];", "return cannot"),
        ("c = measure q; if (c[0]) x q[2];", "line 1: .*another size"),
        ("if ((c[1] << 1) == 2) x q[2];", "cast it to uint"),
        ("if (~int[4](c) < 0) x q[2];", "~ on an integer"),
        ("input bit b; gate g a { if (b) x a; } g q[2];", "a gate can branch only"),
    ],
)
def test_openqasm_refuses_what_it_cannot_defer(read, text, cause):
    with pytest.raises(ValueError, match=cause):
        read(HEAD + "c = measure q[0:1];" + text)


def test_idling_in_a_branch_leaves_a_measurement_final(read):
    text = "c[0] = measure q[0]; h q[2]; c[1] = measure q[2]; if (c[0]) id q[2];"
    assert pm.expectation("X2", read(HEAD + text)).value == pytest.approx(1)


def test_qiskit_switches_stores_and_nested_bits():
    inner = QuantumCircuit(2, 1)
    inner.measure(0, 0)
    circuit = QuantumCircuit(4, 2)
    circuit.ry(1.0, 0)
    circuit.append(inner.to_instruction(), [0, 1], [1])
    saved = circuit.add_var("saved", expr.lift(circuit.clbits[1]))
    with circuit.switch(circuit.cregs[0]) as case:
        with case(0, 1):
            circuit.x(1)
        with case(case.DEFAULT):
            circuit.x(2)
    body = QuantumCircuit(1, 1)
    body.measure(0, 0)
    circuit.if_else((circuit.clbits[0], 0), body, None, [3], [1])
    with circuit.if_test(expr.logic_and(saved, expr.logic_not(circuit.clbits[1]))):
        circuit.x(3)
    values = pm.expectations(["Z1", "Z2", "Z3"], pm.Circuit.from_qiskit(circuit)).values[:, 0]
    assert values == pytest.approx(np.cos(1.0) * np.array([-1, 1, 1]))
    with circuit.while_loop((circuit.clbits[0], 1)):
        circuit.x(0)
    with pytest.raises(ValueError, match="fixed number of times"):
        pm.Circuit.from_qiskit(circuit)


_M, _N = sympy.symbols("m n")
_KEY = cirq.MeasurementKey("m")


@pytest.mark.parametrize(
    "condition",
    [
        "m",
        cirq.KeyCondition(_KEY, index=0),
        cirq.BitMaskKeyCondition("m", target_value=2, equal_target=True, bitmask=2),
        cirq.BitMaskKeyCondition("m", target_value=1),
        sympy.Eq(_M, 2),
        _M > _N,
        sympy.Xor(sympy.Eq(_M, 1), sympy.Eq(_N, 0)),
        sympy.Eq(sympy.IndexedBase("m")[0], 1),
    ],
    ids=str,
)
def test_cirqs_conditions_agree_with_its_simulator(condition):
    a, b, c, target = cirq.LineQubit.range(4)
    for bits in itertools.product([0, 1], repeat=3):
        circuit = cirq.Circuit(cirq.X(q) ** bit for q, bit in zip((a, b, c), bits, strict=True))
        circuit += [cirq.measure(c, a, key="m"), cirq.measure(a, b, key="m", invert_mask=[0, 1])]
        circuit += cirq.measure(
            c, key="n", confusion_map={(0,): np.array([[0, 1], [0, 1]]) if bits[0] else np.eye(2)}
        )
        body = cirq.CircuitOperation(cirq.FrozenCircuit(cirq.ry(0.4)(target)), repetitions=2)
        circuit += body.with_classical_controls(condition)
        state = cirq.Simulator(dtype=complex).simulate(circuit).final_state_vector
        wanted = cirq.Z(target).expectation_from_state_vector(
            state, {q: q.x for q in (a, b, c, target)}
        )
        assert pm.expectation("Z3", pm.Circuit.from_cirq(circuit)).value == pytest.approx(wanted)


def test_cirq_defers_to_the_same_state():
    qubits = cirq.LineQubit.range(3)
    a, b, c = qubits
    circuit = cirq.Circuit(cirq.ry(0.9)(a), cirq.rx(0.5)(c), cirq.CX(a, b))
    circuit += cirq.measure(a, key="m", confusion_map={(0,): np.array([[0.9, 0.1], [0.2, 0.8]])})
    for gate in (cirq.ISWAP(b, c) ** 0.3, cirq.H(a), cirq.CCZ(a, b, c), cirq.ry(0.2)(b)):
        circuit += gate.with_classical_controls("m")
    deferred = cirq.Circuit(
        op
        for op in cirq.defer_measurements(circuit).all_operations()
        if not cirq.is_measurement(op)
    )
    order = [*qubits, *(deferred.all_qubits() - set(qubits))]
    rho = cirq.DensityMatrixSimulator(dtype=np.complex128).simulate(deferred, qubit_order=order)
    op = random_sum(np.random.default_rng(0), 3, 40)
    wanted = np.trace(np.kron(dense(op), np.eye(2)) @ rho.final_density_matrix)
    assert pm.expectation(op, pm.Circuit.from_cirq(circuit)).value == pytest.approx(wanted)


@pytest.mark.parametrize("seed", range(10))
def test_stims_feedback_agrees_with_its_sampler(seed):
    rng = np.random.default_rng(seed)
    reads = ["M {0}", "MX !{0}", "MY(0.2) {0}", "MR {0} {1}", "MRX {0}", "MYY {0} !{1}", "MPAD 1"]
    reads += ["MPP !X{0}*Z{1} Y{2}", "MRY(0.1) !{0}"]
    uses = ["CX rec[-1] {0}", "CY rec[-2] {0} {1} {2}", "CZ {0} rec[-1]", "XCZ {0} rec[-2]"]
    gates = ["H {0}", "S {0}", "CX {0} {1}", "X_ERROR(0.1) {0}", "R {0}"]
    lines = [rng.choice(kind).format(*rng.permutation(3)) for kind in [gates, reads, uses] * 3]
    text = "\n".join(["M 0 1", "I 2", "REPEAT 2 {", *lines, "}"])
    circuit, shots = pm.Circuit.from_stim(text), 100_000
    for letters in list(itertools.product("IXYZ", repeat=3))[1:]:
        string = "*".join(f"{p}{q}" for q, p in enumerate(letters) if p != "I")
        sampler = stim.Circuit(f"{text}\nMPP {string}").compile_sampler(seed=seed)
        wanted = 1 - 2 * sampler.sample(shots)[:, -1].mean()
        found = pm.expectation("".join(letters), circuit).value
        assert abs(found - wanted) <= 5 * np.sqrt(max(1 - found**2, 0) / shots) + 1e-12


def test_many_rounds_of_correction_keep_few_terms():
    rounds = "X_ERROR(0.01) 0\nCX 0 1\nMR 1\nCX rec[-1] 0\nX_ERROR(0.1) 0"
    found = pm.expectation("Z0", pm.Circuit.from_stim(f"REPEAT 300 {{\n{rounds}\n}}"))
    assert (found.value, found.stats.peak_terms) == (pytest.approx(0.8), 1)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("CX sweep[0] 0", "sweep bit"),
        ("M 0\nCX rec[-2] 0", "before the first"),
        ("HERALDED_ERASE(0.1) 0\nCX rec[-1] 0", "herald"),
    ],
)
def test_stim_refuses_bits_that_have_no_value(text, cause):
    with pytest.raises(ValueError, match=cause):
        pm.Circuit.from_stim(text)
