import json

import numpy as np
import pytest
from qiskit import qasm2, qasm3

import paulium as pm
from paulium.cli import main
from qasm_matrices import BRAKET, STDGATES, assert_acts_as, controlled, principal_power, product
from qasm_programs import shape
from qiskit_support import DOUBLINGS, assert_same_action, every_standard_gate
from support import command, dense, rotation


@pytest.mark.parametrize("language", [qasm2, qasm3])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_files_read_however_they_were_saved(tmp_path, language, encoding):
    circuit = every_standard_gate()
    text = "// é\n\n" + language.dumps(circuit.measure_all(inplace=False))
    (tmp_path / "c.qasm").write_text(text, encoding, newline="\r\n")
    assert_same_action(pm.Circuit.from_file(tmp_path / "c.qasm"), circuit)


@pytest.mark.parametrize(
    "head",
    ['OPENQASM 2.0; include "qelib1.inc"; qreg q[2];', 'include "stdgates.inc"; qubit[2] q;'],
)
def test_a_files_own_gate_wins_over_a_standard_name(tmp_path, head):
    (tmp_path / "c.qasm").write_text(head + "gate rzz(t) a, b { rx(t) b; } rzz(0.3) q[0], q[1];")
    assert pm.Circuit.from_file(tmp_path / "c.qasm") == pm.Circuit(2).rx(0.3, 1)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no circuit"),
        ("OPENQASM 2.0;\nqreg q[1];\nfoo q;", "line 3.*foo"),
        ("OPENQASM 3;\nqubit q;\nfoo q;", "line 3.*foo"),
        ("OPENQASM 3;\nqubit q\nU(0,0,0) q;", "line 3"),
        (
            "OPENQASM 2.0;\nqreg q[2]; creg c[1]; // if;\nopaque o a;\nif (c==0) o q[1];\n"
            "U(1,0,0) q;",
            "line 4: .*o is not a gate",
        ),
        (
            "/* a\nb */ qubit q; bit c;\nc = measure q;\nif (c+1==1) U(1,0,0) q;",
            "line 4: .*a condition may use",
        ),
        ("qubit q; bit c;\nU(1,0,0) q;\nwhile (c) { reset q; }", "line 3: .*while.*classical"),
        ("qubit q;\nfor int i in [0:3] { break; }", "line 2: .*break_loop"),
        ("input float a; qubit[2] q;\nreset q;\nU(a*a,0,0) q;", "line 3: .*not linear"),
        ("qubit q;\nfor int i in [0:999999999999] { U(1,0,0) q; }", "line 2: .*limit"),
        ("U(1,0,0) $99999999999;", "limit"),
        ("OPENQASM 2.0; qreg q[1];" + DOUBLINGS, "line 28: g27.*limit"),
        ("OPENQASM 3; qubit q;" + DOUBLINGS, "line 28: g27.*limit"),
        ("OPENQASM 2.0; qreg q[1]; opaque o a; U(1,0,0) q; o q;", "instruction 2.*o is not"),
        ("OPENQASM 2.0; qreg q[1]; opaque box a; box q;", "box is not a gate"),
        ("OPENQASM 2.0; qreg q[99999999999];", "limit"),
    ],
)
def test_a_refusal_names_the_file_and_the_place(tmp_path, text, cause):
    (tmp_path / "bad.qasm").write_text(text)
    with pytest.raises(ValueError, match=rf"bad\.qasm: .*{cause}"):
        pm.Circuit.from_file(tmp_path / "bad.qasm")


def test_inputs_loops_and_boxes_of_a_file(tmp_path):
    (tmp_path / "c.qasm").write_text(
        'include "stdgates.inc"; input float a; qubit[3] q;'
        "for int i in [1:3] { rx(0.5 * i) q[2]; box { cx q[2], q[0]; } } rz(1 - 2 * a) q[1];"
    )
    expected = pm.Circuit(3)
    for angle in (0.5, 1.0, 1.5):
        expected.rx(angle, 2).cx((2, 0))
    assert pm.Circuit.from_file(tmp_path / "c.qasm") == expected.rz(1 - 2 * pm.Parameter("a"), 1)


def test_lines_that_recur_keep_their_meaning(tmp_path):
    lines = ['include "stdgates.inc";', "qubit q;", "x q;", "s q;", "inv @", "s q;", "x q;"]
    lines += ["for int i in [1:2]", "x q;", "for int i in [1:2] {", "s q;", "}", "/*", "x q;", "*/"]
    (tmp_path / "c.qasm").write_text("\n".join([*lines, "s q;"]))
    expected = pm.Circuit(1).x(0).s(0).sdg(0).x([0, 0, 0]).s([0, 0, 0])
    assert pm.Circuit.from_file(tmp_path / "c.qasm") == expected


QASM2 = 'OPENQASM 2.0; include "qelib1.inc"; qreg q[3];\n'
QASM3 = 'OPENQASM 3; include "stdgates.inc"; qubit[3] q;\n'


def names(pattern, count):
    return ", ".join(map(pattern.format, range(count)))


@pytest.fixture
def read(tmp_path):
    def read(text, files=None, **options):
        for name, content in {"c.qasm": text, **(files or {})}.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(content, "utf-8")
        return pm.Circuit.from_file(tmp_path / "c.qasm", **options)

    return read


@pytest.mark.parametrize(
    ("text", "observable", "value"),
    [
        ("gate g(theta, phi) a { rx(theta) a; rz(phi) a; } g(0.3, 1.1) q[0];", "Z0", np.cos(0.3)),
        ("rx(0.1) q[0];\nfor int i in {1, 2, 3}\nrx(0.1) q[0];\nrx(0.2) q[1];", "Z0", np.cos(0.4)),
        # The entry of U on |0> is (1 + exp(0.8i)) / 2.
        ("h q[0]; ctrl @ U(0.8, 0, 0) q[0], q[1];", "X0", (1 + np.cos(0.8)) / 2),
        ("h q[0]; ctrl @ U(0.8, 0, 0) q[0], q[1];", "Y0", np.sin(0.8) / 2),
        ("h q[0]; measure q[0]; h q[0];", "Z0", 0),
        ("h q[0]; bit c = measure q[0]; ctrl @ gphase(0.1) q[0];", "X0", 0),
        ("h q[0]; bit[3] c; let d = c[0:1]; d[0] = measure q[0]; c[2] = c[0] ^ c[1];", "X0", 1),
    ],
)
def test_values_of_version_3(read, text, observable, value):
    assert pm.expectation(observable, read(QASM3 + text)).value == pytest.approx(value, abs=1e-12)


@pytest.mark.parametrize(
    ("text", "qubits"),
    [
        ("x q[0:-1];", [0, 1, 2]),
        ("for int i in [0:2] { x q[i]; }", [0, 1, 2]),
        ("x q[2:-1:0];", [2, 1, 0]),
        ("x q[:-1:1];", [2, 1]),
        ("x q[1:3];", [1, 2]),
        ("let r = q[2] ++ q[0:1]; x r[{0, -1}];", [2, 1]),
        ("x q[3/2]; x q[1^3]; x q[1 << 1];", [1, 2, 2]),
        ("int k = 0; for int i in [1:3] { x q[k]; k += 1; }", [0, 1, 2]),
        ("int i = 2; for int i in [0:1] { let q = q[i:]; x q[0]; } x q[i];", [0, 1, 2]),
        ("for int i in [0:2] for int j in [0:i - 1] x q[j];", [0, 0, 1]),
        ("uint[3] n = 5; for int i in [0:2] if (bool(n[i])) x q[i];", [0, 2]),
        ('bit[3] b = "110"; for int i in [0:2] if (b[i] == 1) x q[i];', [1, 2]),
        ("array[int, 2, 2] a = {{0, 1}, {2, 0}}; a[0, 0] = 2; for int i in a[0] x q[i];", [2, 1]),
        ("def f(int k, qubit[2] r) -> int { x r[k]; return k + 1; } x q[f(0, q[1:])];", [1, 1]),
        ("x q[0];\nif (false) x q[0];\nelse x q[1];\nif (true) x q[0];\nx q[1];", [0, 1, 0, 1]),
        ("if (false) x q[0]; if (false) x q[0]; else x q[1];", [1]),
        ("x q[0]; // x q[0];\n/* x q[0]; */ x /* ; */ q[1]; x /* ; */ q[2];", [0, 1, 2]),
        ("x q[0];\n@note /* x q[0];\nx q[1];\n@note */\nx q[0];", [0, 1, 0]),
        ("gate flip a { x a; } gate x a { } flip q[1]; x q[0];", [1]),
    ],
)
def test_which_qubits_are_flipped(read, text, qubits):
    assert read(QASM3 + text) == pm.Circuit(3).x(qubits)


@pytest.mark.parametrize(
    ("text", "angle"),
    [
        ("rx(4/2 + 1.0/2 + int(3/2)) q[0];", 3.5),
        ("rx(-2**2 + 2**3**2 * 2**-8) q[0];", -2),
        ("rx(τ - arccos(-1) + log(euler) + ceiling(0.2) + mod(7, 4)) q[0];", np.pi + 5),
        ("rx(pi / 2**70) q[0];", np.pi / 2**70),
        ("gate g(n) a { rx(1/n + (n + 1)/2) a; } g(4) q[0];", 2.75),
        ("gate g a { rx(tau) a; } const float tau = 1; g q[0];", 2 * np.pi),
        ("const float[32] a = 0.1; rx(a) q[0];", float(np.float32(0.1))),
        ("angle a = -1; rx(a / 2) q[0];", np.pi - 0.5),
        ("angle[4] a = 7 * pi / 8 + 0.01; rx(a / 2) q[0];", 3 * np.pi / 8),
        ("angle a = 1; rx(-a) q[0];", -1),
        ("pow(0.5) @ rx(3 * pi) q[0];", -np.pi / 2),
        ("pow(2**40) @ rx(2.0**-41) q[0];", 0.5),
        ("gate g a { rx(2.0**-11) a; } pow(2**10) @ g q[0];", 0.5),
    ],
)
def test_arithmetic(read, text, angle):
    assert_acts_as(read(QASM3 + text), rotation(angle, "XII"))


def test_an_angle_written_as_0_has_no_negative(read):
    """A checkpoint's digest has the sign of a zero, and Qiskit's gates have none here."""
    gates = read(QASM3 + "gate g(a) b { rz(-a) b; rz((-0.5)*a) b; } g(0) q[0];")._raw.gates()
    assert [np.signbit(gate[3][0]) for gate in gates] == [False, False]


@pytest.mark.parametrize(("library", "table"), [("stdgates.inc", STDGATES), (None, BRAKET)])
def test_library_gates_under_control_have_their_documented_matrices(read, library, table):
    for name, meaning in table.items():
        count, width = shape(meaning)
        angles = [4.1, -0.7, 2.9, 0.4][:count]
        call = f"{name}({', '.join(map(str, angles))}) " + names("${}", width + 1)
        circuit = read(f'include "{library}";' * bool(library) + f"ctrl @ {call};")
        assert_acts_as(circuit, controlled(meaning(*angles)))


def test_standard_gates_become_the_gates_that_qiskit_defines_them_by(read):
    circuit = every_standard_gate()
    for instruction in circuit.data:
        if instruction.name in STDGATES and instruction.name != "id":
            one = circuit.copy_empty_like()
            one.append(instruction)
            assert read(qasm3.dumps(one)) == pm.Circuit.from_qiskit(one), instruction.name


@pytest.mark.parametrize("name", ["x", "h", "p(0.9)"])
def test_many_controls(read, name):
    circuit = read(f"ctrl(3) @ negctrl(2) @ {name} {names('${}', 6)};")
    matrix = STDGATES["p"](0.9) if name[0] == "p" else STDGATES[name]()
    assert_acts_as(circuit, controlled(matrix, [1, 1, 1, 0, 0]))
    assert len(read(f"ctrl(40) @ {name} {names('${}', 41)};")) < 30 * 40**2


@pytest.mark.parametrize(("width", "controls"), [(4, 0), (4, 1), (5, 0)])
def test_a_fractional_power_of_a_wide_gate(read, width, controls):
    body = "".join(f"ry({k + 1}) a{k}; t a{k}; cx a{k}, a{(k + 1) % width};" for k in range(width))
    gates = []
    for k in range(width):
        gates += [(STDGATES["t"]() @ rotation(k + 1, "Y"), [k])]
        gates += [(STDGATES["cx"](), [k, (k + 1) % width])]
    call = "negctrl @ " * controls + f"inv @ pow(0.3) @ g {names('${}', width + controls)};"
    circuit = read(f"gate g {names('a{}', width)} {{ {body} }} {call}")
    root = principal_power(product(gates, width), -0.3)
    assert_acts_as(circuit, controlled(root, [0] * controls))


def test_a_fractional_power_does_not_expand_definitions(read):
    text = "gate g0 a { rx(2.0**-25) a; }"
    text += "".join(f"gate g{k + 1} a {{ g{k} a; g{k} a; }}" for k in range(25))
    circuit = read(text + "pow(0.5) @ g25 $0;")
    assert pm.expectation("Z0", circuit).value == pytest.approx(np.cos(0.5))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("rx(1/2) q[0];", r"1/2 is 0 in the specification.*1\.0/2"),
        ("for int i in [0:2] rx(i/2 * pi) q[0];", "1/2 is 0"),
        ("pow(1/2) @ x q[0];", "1/2 is 0"),
        ("rx(pi/2^3) q[0];", r"a power is written \*\*"),
        ("rx(2^3) q[0];", "exclusive or"),
        ("x q[(0 - 1) % 3];", "tools differ"),
        ("angle a = 1; crz(-a) q[0], q[1];", "modulo 2π"),
        ("int[4] k = 8;", r"8 does not fit in int\[4\]"),
        ("rx(9**9**9) q[0];", "limit"),
        ("rx(1e308 * 10) q[0];", "not finite"),
        ("rx(sqrt(-1)) q[0];", "not a finite real"),
        ("rx(1/0) q[0];", "division by zero"),
        ("x q[3];", "index 3 is out of range"),
        ("x q[2:1];", "slice is empty"),
        ("cx q[0:1], q;", "differ in size"),
        ("cx q[1], q;", "same qubit twice"),
        ("let r = q ++ q[0];", "part of itself"),
        ("x $0;", "cannot be mixed"),
        ("rx q[0];", "rx takes 1 angle"),
        ("ctrl(999999999999) @ x q[0];", "x takes 1000000000000 qubit"),
        ("cnot q[0], q[1];", "'cnot' is not defined"),
        ("float a; rx(a) q[0];", "'a' has no value"),
        ("float a = 1; gate g b { rx(a) b; } g q[0];", "g: line 2: a gate cannot see 'a'"),
        ("gate g b { x q[0]; } g q[1];", "a gate cannot see 'q'"),
        ("def f() { x q[0]; } gate g b { f(); } g q[1];", "cannot act on qubits"),
        ("def f() { f(); } f();", "'f' is not defined"),
        ("gate g b { } gate g b { }", "already defined"),
        ("const int k = 1; k = 2;", "cannot be assigned"),
        ("input float a; pow(0.5) @ U(a, 1, 2) q[0];", "depends on an input"),
        (
            f"qubit[11] r; gate g {names('a{}', 11)} {{ }} pow(0.5) @ g {names('r[{}]', 11)};",
            "than 10",
        ),
        ("bit c = 0; c = measure q[0]; rx(c * pi) q[1];", "result of a measurement"),
        ("bit[1] c = 0; let d = c; d = measure q[0]; rx(c) q[1];", "result of a measurement"),
        ("@twirl\nbox { x q[0]; }", "annotations"),
        ("defcal x $0 { }", "calibrations"),
        ("pragma noise everywhere", "pragma .* is not known"),
        ("#pragma braket noise bit_flip(1.5) q[0]", "from 0 to 1"),
        ("#pragma braket noise pauli_channel(0.5, 0.5, 0.5) q[0]", "pauli_channel"),
        ("#pragma braket noise bit_flip(0.5) q", "takes 1 qubit"),
        ("#pragma braket unitary([[1, 1], [0, 1]]) q[0]", "unitary"),
        ('include "none.inc";', "no file 'none.inc'"),
        ('include "c.qasm";', "includes itself"),
        ("x q[0]; /* x q[1];", "not valid"),
        ("rx(" + "1+" * 1000 + "1) q[0];", "nested too deeply"),
        ("for int i in [0:999] for int j in [0:999] for int k in [0:999] rx(i+j+k) q[0];", "limit"),
        ("for int i in [0:999999] for int j in [0:i] rx(j) q[0];", "limit"),
        ("for int i in [1:60000000] x q[0];" * 2, "limit"),
        ("gate g b { h b; t b; } pow(1e12) @ g q[0];", "limit"),
        (f"qubit[41] r; for int i in [0:9999] ctrl(40) @ x {names('r[{}]', 41)};", "limit"),
        (
            f"qubit[6] r; gate g {names('a{}', 6)} {{ h a0; }}"
            f"for int i in [0:99999] pow(0.5) @ g {names('r[{}]', 6)};",
            "limit",
        ),
        ("qubit[16000000] r;" + "x r;" * 7, "limit"),
        (
            "def f0() {}" + "".join(f"def f{k + 1}() {{ f{k}(); f{k}(); }}" for k in range(40)),
            "limit",
        ),
    ],
    ids=lambda text: text[:40],
)
def test_refusals_of_version_3(read, text, cause):
    with pytest.raises(ValueError, match=rf"c\.qasm: line 2: .*{cause}"):
        read(QASM3 + text)


@pytest.mark.parametrize("head", [QASM2, QASM3])
class TestIncludes:
    @pytest.mark.parametrize("name", ["sx", "h"])
    def test_an_included_gate_wins_over_a_library_gate(self, read, head, name):
        circuit = read(
            head + f'include "my.inc"; {name} q[0];', {"my.inc": f"gate {name} a {{ x a; }}"}
        )
        assert pm.expectation("Z0", circuit).value == -1

    def test_a_name_may_look_like_a_comment(self, read, head):
        files = {"lib/a.inc": 'include "b.inc"; include "c.inc";', "lib/b.inc": "x q[0]; // end"}
        circuit = read(head + 'include "lib//a.inc"; z q[2];', files | {"c.inc": "y q[1];"})
        assert circuit == pm.Circuit(3).x(0).y(1).z(2)

    @pytest.mark.parametrize(
        ("files", "cause"),
        [
            ({"a.inc": "\n\nfoo q[0];"}, "line 3: .*foo"),
            ({"a.inc": "\ncreg c[1];\nif (d==1) x q[0];"}, "line 3: .*'d'"),
            ({"a.inc": 'include "b.inc";', "b.inc": 'include "a.inc";'}, "includes itself"),
            ({"a.inc": DOUBLINGS}, "line 28: g27.*limit"),
            ({"a.inc": "qreg r[99999999999];"}, "line 1: .*limit"),
            ({"a.inc": 'include "d/b";', "d/b": 'include "c";', "c": "", "d/c": "x q;"}, "rename"),
        ],
    )
    def test_a_refusal_names_both_files(self, read, head, files, cause):
        with pytest.raises(ValueError, match=rf"c\.qasm: .*line 2: a\.inc: .*{cause}"):
            read(head + 'include "a.inc";', files)

    def test_lines_after_an_include_keep_their_numbers(self, read, head):
        with pytest.raises(ValueError, match=r"c\.qasm: [^.]*line 4: .*foo"):
            read(head + 'include\n"a.inc"; x q[0];\nfoo q[0];', {"a.inc": "\n" * 9})


def test_includes_that_double_are_refused(read):
    files = {f"{k}.inc": f'include "{k + 1}.inc";' * 2 for k in range(40)} | {"40.inc": ""}
    with pytest.raises(ValueError, match="includes are past the limit"):
        read(QASM2 + 'include "0.inc";', files)


def test_comments_and_names_do_not_set_the_version(read):
    files = {"OPENQASM 2 qelib1.inc": "qubit q;"}
    text = '// OPENQASM 2.0; include "qelib1.inc";\ninclude "OPENQASM 2 qelib1.inc"; x q;'
    assert read(text, files) == pm.Circuit(1).x(0)


def test_a_copy_of_qelib1_counts_where_it_differs(read):
    files = {"qelib1.inc": "gate h a { U(pi/2, 0, pi) a; } gate s a { h a; } gate new a { s a; }"}
    assert read(QASM2 + "h q[0]; s q[1]; new q[2];", files) == pm.Circuit(3).h(range(3))


def test_names_and_waits_that_qiskit_would_refuse(read):
    text = "qreg p[1]; gate Flip _a { x _a; } Flip p; u0(0.5) p; u0(1.E12) p; /* x p; */"
    assert read(QASM2 + text) == pm.Circuit(4).x(3)


def test_quantinuums_library_needs_no_file(read):
    head = 'OPENQASM 2.0; include "hqslib1.inc"; qreg q[2];\n'
    circuit = read(head + "U1q(0.4, 0.5*pi) q[0]; RZZ(0.3) q[0], q[1]; order2 q[0], q[1];")
    assert_acts_as(circuit, rotation(0.3, "ZZ") @ rotation(0.4, "YI"))
    with pytest.raises(ValueError, match=r"line 2: .*differ on cu3"):
        read(head + "cu3(1, 2, 3) q[0], q[1];")


@pytest.mark.parametrize(
    "text", ["x q[99999999999999999999999];", "rx(1e999) q[0];", "Foo q;", "q = 1;"]
)
def test_refusals_of_version_2(read, text):
    with pytest.raises(ValueError, match=r"line 2: .*(limit|finite|'Foo'|assignments)"):
        read(QASM2 + text)


def test_a_braket_file(read):
    text = "OPENQASM 3.0;\nbit[2] b;\nqubit[2] q;\n#pragma braket verbatim\nbox{\nh q[0];\n"
    text += "cnot q[0], q[1];\n}\nb[0] = measure q[0];\n#pragma braket result expectation z(q[0])\n"
    assert read(text) == pm.Circuit(2).h(0).cx((0, 1))


@pytest.mark.parametrize(
    ("pragma", "before", "after"),
    [
        ("noise bit_flip(0.1) q[1]", "Z1", "0.8 Z1"),
        ("noise phase_flip(0.1) q[1]", "X1", "0.8 X1"),
        ("noise pauli_channel(0.1, 0.2, 0.05) q[1]", "X1 + Z1", "0.5 X1 + 0.4 Z1"),
        ("noise depolarizing(0.3) q[1]", "Y1", "0.6 Y1"),
        ("noise amplitude_damping(0.36) q[1]", "X1 + Z1", "0.8 X1 + 0.64 Z1 + 0.36 I"),
        ("noise phase_damping(0.36) q[1]", "X1 + Z1", "0.8 X1 + Z1"),
        ("noise generalized_amplitude_damping(0.36, 0.75) q[1]", "Z1", "0.64 Z1 + 0.18 I"),
        ("noise two_qubit_depolarizing(0.15) q[0], q[1]", "X0", "0.84 X0"),
        ("noise two_qubit_dephasing(0.3) q[0], q[1]", "X0 + X0 X1 + Z1", "0.6 XII + 0.6 XXI + IZI"),
        ("noise kraus([[0.6, 0], [0, 0.6]], [[0, -0.8im], [0.8im, 0]]) q[1]", "Z1", "-0.28 Z1"),
        ("unitary([[0.6 + 0.8im, 0], [0, 1.0]]) q[1] // note", "X1", "0.6 X1 + 0.8 Y1"),
        ("unitary([[1,0,0,0], [0,1,0,0], [0,0,0,1], [0,0,1,0]]) q[2], q[0]", "Z0", "Z0 Z2"),
    ],
)
def test_brakets_pragmas_act(read, pragma, before, after):
    circuit = read(f"qubit[3] q;\n#pragma braket {pragma}\n")
    evolved = pm.propagate(before, circuit).operator
    np.testing.assert_allclose(dense(evolved, 3), dense(pm.PauliSum(after), 3), atol=1e-12)


NOISE = "#pragma braket noise "


@pytest.mark.parametrize(
    ("after", "x0", "x1"),
    [
        (NOISE + "phase_flip(0.1) q[0]", 0.8, 1),
        (NOISE + "amplitude_damping(0.3) q[0]", 0.7**0.5, 1),
        (NOISE + "kraus([[0.6, 0], [0, 0.6]], [[0.8, 0], [0, -0.8]]) q[0]", -0.28, 1),
        ("i q[0]; id q[0]; U(0, 0, 0) q[0]; u3(0, 0, 0) q[0];", 1, 1),
        (NOISE + "two_qubit_depolarizing(0.15) q[0], q[1]", 0.84, 0.84),
        (NOISE + "two_qubit_dephasing(0.3) q[1], q[0]", 0.6, 0.6),
        # A later gate or measurement shows that the first measurement was not final.
        (NOISE + "amplitude_damping(0.3) q[0]\nh q[0];", 0.3, 1),
        (NOISE + "phase_flip(0.1) q[0]\nmeasure q[0];", 0, 1),
        ("#pragma braket unitary([[0, 1], [1, 0]]) q[0]", 0, 1),
    ],
)
def test_noise_after_a_final_measurement_acts_and_leaves_it_final(read, after, x0, x1):
    circuit = read(f"qubit[2] q; h q; measure q[0];\n{after}\n")
    values = pm.expectations(["X0", "X1"], circuit).values.ravel()
    np.testing.assert_allclose(values, [x0, x1], atol=1e-12)


PHYSICAL = 'OPENQASM 3.0; include "stdgates.inc"; ry(0.4) $4; cx $4, $2;'


def test_idle_qubits_pad_a_circuit(read, tmp_path):
    circuit = read(PHYSICAL, num_qubits=8)
    assert pm.expectation("IIZIIIIZ", circuit).value == pytest.approx(np.cos(0.4))
    assert read(QASM2 + "rx(0.1) q[2]; reset q[0];", num_qubits=70) == pm.Circuit(70).rx(
        0.1, 2
    ).reset(0)
    (tmp_path / "c.stim").write_text("H 1\nDEPOLARIZE1(0.1) 0")
    assert pm.Circuit.from_file(tmp_path / "c.stim", 3) == pm.Circuit(3).h(1).depolarize(0.1, 0)
    with pytest.raises(ValueError, match=r"c\.qasm: .*5 qubits, so num_qubits cannot be 4"):
        read(PHYSICAL, num_qubits=4)


@pytest.mark.parametrize(
    ("text", "observable", "num_qubits", "works"),
    [
        (PHYSICAL, "IIZIIIIZ", None, True),
        (PHYSICAL, "Z2 Z7", 8, True),
        (PHYSICAL, "Z2 Z7", None, False),
        (PHYSICAL, "IIZIIIIZ", 9, False),
        (QASM3 + "ry(0.4) q[2];", "IIZIIIIZ", 8, True),
        (QASM3 + "ry(0.4) q[2];", "IIZIIIIZ", None, False),
    ],
)
def test_commands_pad_a_circuit(tmp_path, capsys, text, observable, num_qubits, works):
    (tmp_path / "c.qasm").write_text(text)
    flags, key = (
        (["--num-qubits", str(num_qubits)], f"num_qubits = {num_qubits}")
        if num_qubits
        else ([], "")
    )
    (tmp_path / "job.toml").write_text(
        f'[circuit]\nfile = "c.qasm"\n{key}\n[observables]\nz = "{observable}"'
    )
    for arguments in (
        ["expect", str(tmp_path / "c.qasm"), observable, *flags],
        ["run", str(tmp_path / "job.toml")],
    ):
        assert main([*arguments, "--json"]) == (0 if works else 2)
        if works:
            result = json.loads(capsys.readouterr().out)
            value = result["results"]["z"]["value"] if "results" in result else result["value"]
            assert value == pytest.approx(np.cos(0.4))


def test_expect_offers_no_picture_that_fails(tmp_path):
    (tmp_path / "c.qasm").write_text(PHYSICAL)
    assert main(["expect", str(tmp_path / "c.qasm"), "Z2", "--picture", "heisenberg"]) == 0
    assert "schrodinger" not in command("expect", "--help")[0]
