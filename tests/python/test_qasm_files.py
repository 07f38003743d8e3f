import pytest
from qiskit import qasm2, qasm3

import paulium as pm
from qiskit_support import DOUBLINGS, assert_same_action, every_standard_gate


@pytest.mark.parametrize("language", [qasm2, qasm3])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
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
            "OPENQASM 2.0;\nqreg q[2]; creg c[1]; // if;\nU(1,0,0) q;\nif (c==1) CX q[0],q[1];\n"
            "U(1,0,0) q;",
            "line 4: .*classical",
        ),
        (
            "/* a\nb */ qubit q; bit c;\nc = measure q;\nif (c==1) U(1,0,0) q;",
            "line 4: if.*classical",
        ),
        ("qubit q; bit c;\nU(1,0,0) q;\nwhile (c) { reset q; }", "line 3: .*while.*classical"),
        ("qubit q;\nfor int i in [0:3] { break; }", "line 2: .*break_loop"),
        ("input float a; qubit[2] q;\nreset q;\nU(a*a,0,0) q;", "line 3: .*not linear"),
        ("qubit q;\nfor int i in [0:999999999999] { U(1,0,0) q; }", "line 2: .*limit"),
        ("U(1,0,0) $99999999999;", "limit"),
        ("OPENQASM 2.0; qreg q[1];" + DOUBLINGS, "line 28: g27.*limit"),
        ("OPENQASM 3; qubit q;" + DOUBLINGS, "line 28: g27.*limit"),
        ("OPENQASM 2.0; qreg q[1]; creg c[1]; if (c==1) U(1,0,0) q;", "instruction 1.*classical"),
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
