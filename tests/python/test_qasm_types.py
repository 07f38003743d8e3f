"""OpenQASM 3's casts and widths, and inputs beside the constants that they stand for."""

import re

import numpy as np
import pytest

import paulium as pm
from qasm_matrices import assert_acts_as
from support import dense, rotation

HEAD = 'include "stdgates.inc"; qubit[2] q;\n'


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "c.qasm").write_text(HEAD + text, "utf-8")
        return pm.Circuit.from_file(tmp_path / "c.qasm")

    return read


@pytest.mark.parametrize(
    ("text", "angle"),
    [
        ('bit[4] b = "1000"; rx(angle[4](b)) q[0];', np.pi),
        ('bit[4] b; b = "1000"; rx(angle[4](b)) q[0];', np.pi),
        ("bit[4] b; b[3] = 1; b[{1, 0}] = 1; b[3] ^= 1; rx(uint(b)) q[0];", 2),
        ("bit[4] b; angle[4] a = pi; b = a; rx(angle[4](b)) q[0];", np.pi),
        ("bit[4] b; for int i in [0:2] { b <<= 1; b[0] = 1; } rx(uint(b)) q[0];", 7),
        ("bit b; for int i in [0:4] { if (b) rx(1) q[0]; b = !b; }", 2),
        ('bit[2] c = "10"; for bit b in c { b = !b; rx(b) q[0]; }', 1),
        ('angle[3] a = "011"; rx(a) q[0];', 3 * np.pi / 4),
        ("angle[4] a = 9 * pi / 8; rx(a << 1) q[0];", np.pi / 4),
        ("angle[4] a = 9 * pi / 8; rx(a >> 1) q[0];", np.pi / 2),
        ("angle[4] a = pi / 8; rx(~a) q[0];", 14 * np.pi / 8),
        ("angle[4] a = pi / 8; rx(rotr(a, 1)) q[0];", np.pi),
        ("angle[4] a = pi / 2; rx(angle[2](a) + angle[8](a) / 2) q[0];", 3 * np.pi / 4),
        ("angle[4] a = 3 * pi / 8; rx(uint[4](bit[4](a))) q[0];", 3),
        ('bit[4] b = "0110"; rx(uint(b) + b * 0.5) q[0];', 9),
    ],
)
def test_an_angle_is_a_fraction_of_a_turn(read, text, angle):
    assert_acts_as(read(text), rotation(angle, "XI"))


@pytest.mark.parametrize(
    ("declarations", "condition"),
    [
        ("uint[4] a = 9;", "(a << 1) == 2"),
        ("uint[4] a = 9; a <<= 1;", "a == 2"),
        ("uint[4] a = 9;", "(a << 1 >> 1) == 1 && (a << 4) == 0"),
        ("uint[4] a = 9; uint[4] b = 1;", "((a ^ b) << 1) == 0 && ((a & 15) << 1) == 2"),
        ("uint[4] a = 9; uint[4] b = 1;", "((a + b) << 1) == 4"),
        ("uint[4] a = 9;", "(uint[8](a) << 1) == 18 && (int(a) << 1) == 18"),
        ("uint[4] a = 9;", "a + 9 == 18 && (1 << a) == 512"),
        ("uint[4] a = 9;", "~a == 6 && popcount(~a) == 2"),
        ("uint[4] a = 9;", "rotl(a, 1) == 3 && rotr(a, 1) == 12 && rotl(a, -5) == 12"),
        ("uint[4] a = 13;", 'a[1:2] == "10" && a[{0, 1}] == 1 && a[-1] && !a[1]'),
        ("int[4] a = -3;", 'bit[4](a) == "1101" && uint[4](a) == 13 && a[1:3] == 6 && ~a == 2'),
        ("uint[4] a = 13;", "int[4](a) == -3"),
        ("array[uint[4], 2] a = {9, 1};", "(a[0] << 1) == 2 && a[0][3]"),
        ("def f(uint[4] a) -> uint[4] { return a << 1; }", "f(9) == 2 && (f(4) << 1) == 0"),
        ("int n = 0; for uint[2] i in [0:3] n += i << 1;", "n == 4"),
        ('bit[3] b = "011";', 'rotl(b, 2) == "101"'),
        ('int n = 0; bit[3] c = "011"; for bit b in c n = 2 * n + b;', "n == 6"),
        ("angle[4] a = 7 * pi / 8;", 'bit[4](a) == "0111" && a[0] && !a[3]'),
    ],
)
def test_what_holds_of_known_values(read, declarations, condition):
    assert read(f"{declarations} if ({condition}) x q[0];") == pm.Circuit(2).x(0)


@pytest.mark.parametrize(
    ("expression", "meaning"),
    [
        ("uint[3](c) << 1", lambda c: 2 * c % 8),
        ("uint[4](c) << 2", lambda c: 4 * c % 16),
        ("(uint[3](c) & 5) << 1", lambda c: 2 * (c & 5) % 8),
        ("(int(c) & 5) << 2", lambda c: 4 * (c & 5)),
        ("~uint[4](c)", lambda c: 15 - c),
        ("rotl(c, 1)", lambda c: 2 * c % 8 + c // 4),
        ("rotr(uint[3](c), 1)", lambda c: c // 2 + 4 * (c % 2)),
        ("uint[3](c)[1:2]", lambda c: c // 2),
    ],
)
@pytest.mark.parametrize("c", [1, 3, 6])
def test_measured_bits_act_as_known_ones(read, expression, meaning, c):
    flips = "".join(f"x r[{k}];" for k in range(3) if c >> k & 1)
    for value in (c, "measure r"):
        text = f"qubit[3] r; {flips} bit[3] c = {value};"
        text += "".join(f"if (({expression}) == {meaning(c) + k}) x q[{k}];" for k in range(2))
        assert pm.expectation("Z0 + 2 Z1", read(text)).value == pytest.approx(1)


def test_a_loop_runs_over_measured_bits(read):
    text = "qubit[3] r; x r[0:1]; bit[3] c = measure r; for bit b in c { if (b) ry(0.3) q[0]; }"
    assert pm.expectation("Z0", read(text)).value == pytest.approx(np.cos(0.6))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("uint[4] a = 9; if (a + a == 2) x q;", "wraps round"),
        ("uint[32] a = 0; if (a - 1 > 0) x q;", "wraps round"),
        ("uint[4] a = 1; int[4] b = -1; if (b < a) x q;", "wraps round"),
        ("int[4] a = 5; if ((a << 1) < 0) x q;", "wraps round"),
        ("int a = -4; if ((a >> 1) < 0) x q;", "wraps round"),
        ("uint[4] a = 15; a += 1;", "does not fit"),
        ("uint a = 1; if (~a == 0) x q;", "with a width"),
        ("int a = 1; if (rotl(a, 1) == 2) x q;", "with a width"),
        ("uint[4] a = 1; a[1] = 1; if (a == 3) x q;", "a part of 'a'"),
        ('bit[4] b = "1000"; rx(b) q;', r"angle\[4\]"),
        ('bit[4] b = "1000"; rx(angle[8](b)) q;', r"angle\[4\]"),
        ("uint[4] a = 8; rx(angle[4](a)) q;", "integer cannot be cast"),
        ("angle[4] a = pi; rx(uint[4](a)) q;", "not to uint"),
        ("angle[4] a = 7 * pi / 8; rx(angle[2](a)) q;", "round or cut"),
        ("angle[4] a = 3 * pi / 2; if (a == -pi / 2) x q;", "floats and for angles"),
        ("bit[2] c = measure q; if ((int[3](c) << 1) > 0) x q;", "sign"),
        ("bit[2] c = measure q; rx(angle[2](c)) q;", "cast of 2 bit"),
        ("bit[2] b; let a = b; b = 1; a[1] = 1; rx(uint(b)) q;", "alias"),
        ("bit b; bit c = measure q[0]; if (c) b = 1; rx(b) q;", "measurement"),
        ("bit[2] b; b[0] = measure q[0]; b[1] = 1; rx(uint(b)) q;", "measurement"),
    ],
)
def test_what_tools_differ_on_is_refused(read, text, cause):
    with pytest.raises(ValueError, match=f"line 2: .*{cause}"):
        read(text)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("rx(int[4](b) * 0.1) q;", "sign"),
        ("rx(float(int[4](b))) q;", "sign"),
        ("rx(sin(int[4](b))) q;", "sign"),
        ("rx(-int[4](b)) q;", "sign"),
        ("int[4] n = int[4](b); rx(n) q;", "sign"),
        ("bit c; c = int[4](b) == 8; rx(c) q;", "sign"),
        ("bit[2] c; c = b; rx(uint(c) / 2.0) q;", "another size"),
        ("input int n; bit[2] c = n; rx(angle[2](c)) q;", "must be a float"),
    ],
)
def test_a_refusal_blames_no_measurement_where_there_is_none(read, text, cause):
    with pytest.raises(ValueError, match=cause) as refusal:
        read('const bit[4] b = "1000";' + text)
    assert not re.search("measure|condition", str(refusal.value).partition("line 2")[2])


@pytest.mark.parametrize(
    ("text", "z"),
    [
        ("c = 2; rx(uint(c)) q[0];", np.cos(2)),
        ("c[1] = 1; if (c == 3) x q[0];", -1),
        ("bit[2] d; d = 2; if (c[0]) d[0] = 1; if (d == 3) x q[0];", -1),
        ("bit[2] d; d = 2; if (c[1]) d = 1; if (d == 2) x q[0];", -1),
        ("bit[2] d; let e = d; d = 1; e[1] = 1; if (d == 3 && e == 3) x q[0];", -1),
        ("if (c[0]) { bit d; d = 1; rx(d) q[0]; }", np.cos(1)),
        ("bit d; for int i in [0:2] { if (d) rx(1) q[0]; d = c[0]; }", np.cos(2)),
        ("for int i in [0:2] { if (c[0]) rx(1) q[0]; c = 0; }", np.cos(1)),
    ],
)
def test_bits_may_be_known_and_measured_in_turn(read, text, z):
    circuit = read("qubit[2] r; x r[0]; bit[2] c = measure r;" + text)
    assert pm.expectation("Z0", circuit).value == pytest.approx(z)


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("float", "crz(a) q[0], q[1]; pow(3) @ rx(a / 2) q[0]; ctrl @ U(a, 1, a) q[1], q[0];"),
        ("float", "angle b = 2 * a + 1; rx(b) q[0];"),
        ("angle", "rx(a) q[0]; cp(-a) q[0], q[1]; u3(a + 1, 2 * a, 0) q[1];"),
        ("angle[64]", "inv @ ry(a) q[0]; pow(2) @ rx(a) q[1];"),
        ("angle", "ctrl @ p(a) q[0], q[1]; negctrl @ gphase(a) q[0];"),
        ("angle", "gate g(t) x, y { rx(t) x; cp(t) x, y; } inv @ g(a) q[0], q[1];"),
    ],
)
@pytest.mark.parametrize("a", [-1.0, 0.7, 4.0, 8.0])
def test_an_input_acts_as_the_constant(read, kind, text, a):
    free, fixed = read(f"input {kind} a; {text}"), read(f"const {kind} a = {a}; {text}")
    assert free.parameters == ("a",)
    op = pm.PauliSum("X0 + 2 Z0 + 3 X1 + 5 Z1")
    images = [dense(pm.propagate(op, c).operator, 2) for c in (free.bind([a]), fixed)]
    np.testing.assert_allclose(*images, atol=1e-12)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("input float a; pow(0.5) @ p(a) q[0];", "depends on an input"),
        ("input float a; pow(0.5) @ inv @ rx(a) q[0];", "depends on an input"),
        ("input float a; pow(0.5) @ ctrl @ gphase(a) q[0];", "depends on an input"),
        ("input angle a; crz(a) q[0], q[1];", "modulo 2π"),
        ("input angle a; rx(a / 2) q[0];", "modulo 2π"),
        ("input angle a; input angle b; rx((a - b) / 2) q[0];", "modulo 2π"),
        ("input angle a; float b = a; rx(0.3 * b) q[0];", "modulo 2π"),
        ("input angle a; ctrl @ rx(a) q[0], q[1];", "modulo 2π"),
        ("input angle a; gate g(t) x { rz(t / 2) x; } g(a) q[0];", "modulo 2π"),
        ("input angle a; gate g x { rz(a) x; } gate f x { g x; } ctrl @ f q[0], q[1];", "2π"),
        ("input float a; angle b = a; rx(b / 2) q[0];", "float for angle.* each variable"),
        ("input float a; crz(angle(a)) q[0], q[1];", "modulo 2π"),
        ("input float a; def f(angle t, qubit r) { rx(t / 2) r; } f(a, q[0]);", "modulo 2π"),
        ("input angle[4] a; rx(a) q[0];", r"angle\[4\]"),
        ("input float a; rx(float[16](a)) q[0];", r"float\[16\]"),
    ],
)
def test_an_input_that_could_act_otherwise_is_refused(read, text, cause):
    with pytest.raises(ValueError, match=f"line 2: .*{cause}"):
        read(text)
