import gzip
import io
import json
import re

import numpy as np
import pytest

import paulium as pm
from paulium.cli import main
from paulium.files.operator_files import read_operator
from paulium.files.text import MAX_FILE_BYTES
from support import bits, shared_data

pytestmark = pytest.mark.filterwarnings("error")

CLEAN = pm.PauliSum({"XYI": 0.5, "IZZ": -0.001, "III": 2})
ROWS = "0.5 XYI\n-0.001 IZZ\n2 III\n"


@pytest.fixture
def read(tmp_path):
    def read(content, qubit_order="left", **options):
        path = tmp_path / "op.txt"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return pm.PauliSum.from_file(path, qubit_order, **options)

    return read


def published(name, **options):
    return pm.PauliSum.from_file(shared_data("hamiltonians/" + name), **options)


SYMMER = {}
QEDC = {"key": "jordan_wigner_hamiltonian"}


@pytest.mark.parametrize(
    ("name", "options", "terms", "state", "energy"),
    [
        ("symmer/LiH_STO-3G_SINGLET_JW.json", SYMMER, 631, "111100000000", "-7.863115321487"),
        ("symmer/N2_STO-3G_SINGLET_JW.json", SYMMER, 2239, "1" * 14 + "0" * 6, "-107.4757167012"),
        ("symmer/CO2_STO-3G_SINGLET_JW.json", SYMMER, 11434, "1" * 22 + "0" * 8, "-185.0652452304"),
        ("qedc/h004_chain_001_00.json", QEDC, 185, "11001100", "-2.098545936998"),
        ("tangelo/mol_H2_qubitham.data", {}, 15, "1100", "-1.116685630399"),
        ("tangelo/mol_H4_qubitham.data", {}, 185, "11110000", "-1.789483251856"),
        ("qulacs/H2.txt", {}, 15, "1000", "-1.830461"),
        ("paddle/LiH_hamiltonian.txt", {}, 631, "111100000000", "-7.861357018019"),
    ],
)
def test_published_files_give_their_hartree_fock_energy(name, options, terms, state, energy):
    op = published(name, **options)
    assert (len(op), op.num_qubits) == (terms, len(state))
    last_digit = 10.0 ** -len(energy.partition(".")[2])
    assert op.expectation(state) == pytest.approx(float(energy), abs=2 * last_digit)


def test_the_hamlib_ring_has_the_terms_that_it_lists():
    name = "hamlib/FH_D-1-fh-graph-1D-grid-pbc-qubitnodes_Lx-50_U-2_enc-jw.json"
    op = published(name, qubit_order="left")
    assert (len(op), op.num_qubits) == (350, 100)
    # The file leaves out the constant U / 4 of each site.
    assert (op.expectation("0"), op.expectation("1")) == (-25, 75)


def test_several_operators_ask_for_a_key(read):
    with pytest.raises(ValueError, match=r"key .*'paired_hamiltonian', 'jordan_wigner_hamil"):
        published("qedc/h004_chain_001_00.json")
    lih = "symmer/LiH_STO-3G_SINGLET_JW.json"
    with pytest.raises(ValueError, match=r"no operators have the key 'h'.*'hamiltonian'"):
        published(lih, key="h")
    electrons = published(lih, qubit_order="left", key="number_operator")
    assert electrons.expectation("111100000000") == 4
    table = "name,coefficient,label\na,1,X0\nb,2,Y1\na,3,Z2\nc,?,?"
    assert read(table, key="a") == "X0 + 3 Z2"
    with pytest.raises(ValueError, match="'a', 'b', 'c'"):
        read(table)
    with pytest.raises(ValueError, match="takes no key"):
        read(ROWS, key="a")


@pytest.mark.parametrize(
    "content",
    [
        ROWS,
        ROWS.lower(),
        ROWS.replace("\n", "\r\n").encode("utf-8-sig"),
        ROWS.replace(" ", "\t").replace("-", "−").encode(),
        "# A comment\n\n0.5 XYI  # one more\n\n-0.001 IZZ\n% and\n2 III",
        "Hamiltonian of H2 (STO-3G)\n=====\n\n" + ROWS,
        ROWS.replace("\n", "\r"),
        ROWS.replace("\n", ";\n"),
        gzip.compress(ROWS.encode(), mtime=0),
        "Énergie\n".encode("latin-1") + ROWS.encode(),
        "coefficient label\n" + ROWS,
        ROWS.replace(" ", "\n"),
        "XYI\n0.5\nIZZ\n-0.001\nIII\n2",
        "Hamiltonian\n\nXYI\n(0.5+0j)\n\nIZZ  # a comment\n-1.0D-3\n\nIII\n+2\n",
        "[]\n2\n[X0 Y1]\n0.5\n[Z1 Z2]\n-0.001",
        '"0,5";\nx0 y1;\n-0,001;\nz1 z2;\n2;\ni;',
        "XYI 0.5\nIZZ -0.001\nIII +2",
        "X0 Y1 0.5\nZ1 Z2 -1e-3\nI 2",
        "5.0D-1 X0 Y1\n-1.0d-3 Z1 Z2\n2.D0 I",
        "0,5 x0, y1\n-0,001 z1, z2\n2 i",
        "QubitOperator:\n(0.5+0j) [X0 Y1] +\n-0.001 [Z1 Z2] +\n2 []",
        "(0.5) [X0 Y1]\n+ (-0.001) [Z1 Z2]\n+ (2) [I0]",
        "0.5 * XYI -\n0.001 * IZZ\n+ 2",
        "+ 0.5 * XYI\n- 0.001 * IZZ\n+ 2.0 * III",
        "0.5 * (X(0) @ Y(1)) + -0.001 * (Z(1) @ Z(2)) + 2 * I()",
        "Title\n(\n  0.5 * (x(0) @ y(1))\n\n  + -1e-3 * z(1) @ z(2)\n  + 2 * i([0, 1])\n)",
        "+0.5X(0)Y(1)\n-0.001Z(1)Z(2)\n+2I(2)",
        "[('XYI', (0.5+0j)), ('IZZ', np.float64(-0.001)),\n ('III', 2)]",
        "Title\n{'XYI': 0.5, 'IZZ': -0.001, 'III': 2}",
        "0,5 [X0 Y1] +\n-1.0D-3 [Z1 Z2] +\n2 []",
        "5.0D-1 X0 Y1 - 1.0d-3 Z1 Z2 + (2+0i)",
        "0.25 XYI + 2 - 1e-3 IZZ\n0.25 XYI",
        "0.5,XYI\n-0.001,IZZ\n,\n2,III,,",
        'Label,Coefficient\n"X0, Y1","0.5"\n"Z1, Z2","-0,001"\nI,2',
        "My terms;\nTerm;Koeffizient\nXYI;0,5\n;\nIZZ;-1,0E-03\nIII;2",
        "Unnamed: 0,label,coeff\n0,XYI,0.5\n1,IZZ,-0.001\n2,III,2",
        "index,label,coeff\n7,XYI,0.5\n# 8,XXX,1\n3,IZZ,-0.001\n! a, b\n12,III,2",
        'label,note,coeff\nXYI,"see #1,\nand 2",0.5\nIZZ,"a://b",-0.001 # c\nIII,d,2',
        '#coeff,label\n"# a, b",\n0.5,XYI\n# 1,XXX\n#1,XXX\n%YYY,1\n-0.001,IZZ\n2,III',
        "Pauli terms, LiH\n" + ROWS.replace(" ", ","),
        "Pauli Hamiltonian\n" + ROWS,
        ",pauli,coeff\n0,XYI,0.5\n1,IZZ,-0.001\n2,III,2",
        "sep=;\nimag;real;label;Remarks\n0;0,5;XYI;a, b\n0;-0,001;IZZ\n0;2;III;",
        '{"XYI": 0.25, "IZZ": [-0.001, 0], "III": "2", "XYI": {"real": 0.25, "imag": 0}}',
        '{"at": {"x": 0, "y": 1}, "h": [["XYI", 0.5], [-0.001, "IZZ"], ["I", 2]]}',
        '{"X0 Y1": 0.5, "z1 z2": -0.001, "I2": 2}',
        json.dumps([{"label": label, "coeff": value} for label, value in CLEAN]),
        '{"paulis": ["X0 Y1", "Z1 Z2", "I"], "coeffs": [0.5, -1e-3, 2], "num_qubits": 3}',
    ],
)
def test_each_form_gives_the_clean_sum(read, content):
    assert bits(read(content)) == bits(CLEAN)


@pytest.mark.parametrize(
    "content",
    [
        "(1-2j) XY",
        "-(-1 + 2j) XY",
        "XY 1-2i",
        "1-2j XY",
        "(1,-2) XY",
        "XY,(1.0D0, -2.0D0)",
        "(1,0-2,0j);XY",
        "label re im\nXY 1 -2",
        '{"XY": [1, -2]}',
    ],
)
def test_complex_coefficients(read, content):
    assert read(content) == {"XY": 1 - 2j}


def test_dense_labels_warn_unless_the_order_is_given(read):
    with pytest.warns(UserWarning, match=r"op\.txt.*qubit 0 on the left.*qubit_order") as caught:
        assert read(ROWS, None) == CLEAN
    assert caught[0].filename == __file__
    assert read(ROWS, "right") == "0.5 Y1 X2 - 0.001 Z0 Z1 + 2"
    assert read("0.5 X0 Y1", None) == read("0.5 X0 Y1", "right") == "0.5 X0 Y1"
    with pytest.raises(ValueError, match="qubit_order"):
        read(ROWS, "big")


def test_a_saved_sum_is_known_by_its_content(tmp_path):
    CLEAN.save(tmp_path / "op.csv")
    assert pm.PauliSum.from_file(tmp_path / "op.csv") == CLEAN


@pytest.mark.parametrize("line", [1, 2, 4])
@pytest.mark.parametrize(
    "damaged",
    [
        *["0.5 XQI", "XQI 0.5", "QQQ 1", "xqi,1", "O.5 XYI", "abc XYI", "XYI abc", "0.5.1 XYI"],
        *["nan XYI", "XYI inf", "1e999 XYI", "0.5", "0.5,", ",XYI", "0,5,XYI", "XYI,1,2"],
        *["0.5 X0 X0", "X0 Q1 0.5", "0.5 X", "0.5 [X0", "(0,5) XYI", "1,234 XYI", "1.234,5;XYI"],
        *["Q0 Q1 2", "X1O 2", "X0 QQ 2", "Q1 2", "XYI0.5", "X.25", "XQ-0.5", "XYI,(1.0, 2+0)"],
        *["H = 0.5 X0", "exit() XYI", "0.5 X99999999999", "0.5 XÝI", "0.5 iXY", "0.5 X0 *"],
    ],
)
def test_a_damaged_line_is_refused_wherever_it_stands(read, damaged, line):
    lines = ROWS.splitlines()
    lines.insert(line - 1, damaged)
    # A first label of another width shows only at the second.
    named = 2 if (damaged, line) == ("0.5 X", 1) else line
    with pytest.raises(ValueError, match=rf"op\.txt: line {named}: "):
        read("\n".join(lines))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("XX\n0.5\nYY\n", "line 3: labels and coefficients stop taking turns"),
        ("0.5\nXX\n1\n", "line 3: labels and coefficients stop"),
        ("XX\n0.5\nYY\nZZ\n1", "line 3: labels and coefficients stop"),
        ("XX\n0.5\nYY 1\nZZ\n1", "line 3: labels and coefficients stop"),
        ("2\nXX\n0.5\nYY\n1", "line 5: labels and coefficients stop"),
        ("QQ\n0.5\nYY\n1", "line 4: labels and coefficients stop"),
        ("0.5\nXX\n1\nYQ", 'line 3: bad label "YQ"'),
        ("XX\n(0.5)", "line 1: the brackets"),
        ("XX\nnan", 'line 2: coefficient "nan"'),
        ("label,coefficient\n", "holds no operator"),
        ("0.5 [X0] +\n0.5 [Y0] +\n", "line 2: no term follows"),
        ("XX 0.5\nYY\n", "line 2: 'YY' is not one label and one number"),
        ("XX 0.5\nYY - 0.5\n", "line 2"),
        ("XX,(0.5)", "line 1: the brackets in (0.5) may mean a minus"),
        ("label,re,im\nXX,1,(0.5)", "line 2: the brackets"),
        ("XX,0.5-\nYY,1", "line 1: 'XX,0.5-' is not one label"),
        (ROWS + "The end", "line 4"),
        ("XX;0,5\nYY;1.234", "line 2: a mark may group thousands"),
        ("label,qubits,coeff\nZZ,0 1,0.5", "line 1: the column 'qubits'"),
        ("label,coeff_a,coeff_b\nZZ,1,2", "line 1: the column 'coeff_a' or 'coeff_b'"),
        ("label,weight,coefficient\nZZ,2,1", "'weight' or 'coefficient'"),
        ("term,pauli,coeff\n1,ZZ,1", "'term' or 'pauli'"),
        ("coeff,label\n0.5,Z0\n#DIV/0!,X1\n1,Z1", "line 3: '#DIV/0!,X1' may be a row"),
        ("#N/A,XX\n1,ZZ", "line 1: '#N/A,XX' may be a row"),
        ('"#REF!",0.5\nZZ,1', "may be a row"),
        ("#VALUE! XX\n1 ZZ", "may be a row"),
        ("id,label,coeff\n#1,Z0,0.5\n#2,X1,1\n3,Z1,2", "line 2: '#1,Z0,0.5' may be a row"),
        ("note;coeff;label\n!check;1;Z0\n;2;Z1", "line 2: '!check;1;Z0' may be a row"),
        ("label,coeff,name\nZ0,1,run #1\nZ1,1,run #2", "line 2: 'Z0,1,run #1' may be a row"),
        ("id label coeff\n#1 Z0 0.5\n3 Z1 2", "line 2: '#1 Z0 0.5' may be a row"),
        ("id,label,coeff\n#1,xx,0.5\n3,zz,2", "line 2: '#1,xx,0.5' may be a row"),
        ("#,label,coeff\n1,X0,0.5", "line 1: '#,label,coeff' may be a row"),
        ('label,coeff,note\nZ0,1,"a\nZ1,1,b', "does not fit the header"),
        ("label,qubits\nZ,3", "line 1: none of ['label', 'qubits'] heads a coefficient"),
        ("label,phase\nZ0,3.14", "heads a coefficient"),
        ("Pauli string;Variance;\nZ0;1;", "heads a coefficient"),
        ("label, index\nZ, 3", "heads a coefficient"),
        ("label variance\nZ0 1", "heads a coefficient"),
        ("qubit,gate\n3,Z", "heads a coefficient"),
        ("pauli,index,coeff\nZZ,0 1,0.5\nZZ,1 2,1", "line 2: 'index' may hold qubits"),
        ("Index,pauli,coeff\n0,Z,0.5\n1,X,1", "line 2: 'index' may hold qubits"),
        ('[{"label": "Z", "coeff": 0.5, "index": 3}]', "'index' may belong"),
        ('{"X0": (0.5+0j)}', 'format="pairs"'),
        ('{"X0": 1, "scale": 2}', "'scale' is no Pauli label: put the terms alone under a key"),
        ("0.5 Z[0] Z[1]", "write Z0 for Z[0]"),
        ("<SparseObservable with 1 term on 2 qubits: (0.5+0j)(X_1 Z_0)>", "from_qiskit"),
        ("Hamiltonian: SparsePauliOp(['XZ'],\n coeffs=[1.+0.j])", "SparsePauliOp alone"),
        (repr(CLEAN), "keep only the sum between its quotes"),
        (str(pm.PauliSum({f"X{q}": 1 for q in range(200)})), "shortened by '...'"),
        ("id,label,coeff\n1,ZZ,0,5", "line 2: '1,ZZ,0,5' does not fit the header"),
        ("label,coeff,error\nXY,2,0.1", "line 1: the column 'error' may belong"),
        ("name,label,coeff\na,XY,2\n,ZZ,1", "line 3: ',ZZ,1' does not fit"),
        ("+0.5 +0.1 XX\n-0.5 +0.0 YY", "line 1: '+0.5 +0.1 XX' may be three columns"),
        ("X0 -0.5 -0.1\nY1 +1e-3 +0.0", "may be three columns"),
        ("X0 + 2i", "may be imaginary"),
        ("0.5 * (X(0) + Z(1))", "no plain sum"),
        ("(\n X(0)\n + 0.5 * (\n Y(0)\n + Z(1)\n )\n)", "line 3: '+ 0.5 * (' is no plain sum"),
        ("X(0) @ (2 * Z(1))", "no plain sum"),
        ("0.5 * X('a')", "from_pennylane"),
        ("0.5*X(q(0, 1))", "from_cirq"),
        ("0.5 * H(0)", "no plain sum"),
        ("X(0) @ Z(0)", "appears twice"),
        ("X(0) @\nZ(1)", "cut short"),
        ("1.0 [0^ 1] +\n1.0 [1^ 0]", "fermionic"),
        ("[('XZ', 0.5), ('ZZ', 1)", "cut short"),
        ("[('XZ', [0, 1], 0.5)]", "no label and coefficient"),
        ("[('-XZ', 0.5)]", "term 1: bad label"),
        ("[('XZ', exit())]", "no label and coefficient"),
        (gzip.compress(ROWS.encode(), mtime=0)[:-6], "gzip file is damaged"),
        (ROWS.encode("utf-16"), "save it as UTF-8"),
        ('Title\n{"XX": 1}', "no title or comment"),
        ('{"XX": 1,\n"YY" 2}', "line 2"),
        ('{"h": {"XX": 1, "XQ": 2}}', 'h: term 2: bad label "XQ"'),
        ('{"XX": NaN}', "term 1: give a label and a number"),
        ('{"XX": true}', "term 1: give a label and a number"),
        ('{"paulis": ["XX", "YY"], "coeffs": [1]}', "term 2: give a label"),
        ('{"h": {"XX": 1}, "h": {"YY": 1}}', "a key appears twice"),
        pytest.param("[" * 100_000, "recursion", id="deep"),
        (b"\x80\x04\x00", "a pickle"),
    ],
)
def test_a_refusal_names_the_cause(read, content, cause):
    with pytest.raises(ValueError, match=r"op\.txt: .*" + re.escape(cause)):
        read(content)


TITLES = ["h2 bk 12", "H2 BK 12", "LiH 12", "h2o_jw 14", "H2 0.74 JW", "Heisenberg XXZ model"]


@pytest.mark.parametrize(
    "title", [*TITLES, "H2(STO-3G) at 0,74 Å", "Ising 4x4", "Exported on 01.02.2024"]
)
@pytest.mark.parametrize("terms", [ROWS, ROWS.replace(" ", "\n")], ids=["rows", "alternate"])
def test_a_title_is_skipped(read, title, terms):
    assert read(f"{title}\n{terms}") == CLEAN


@pytest.mark.parametrize(
    "line", ["Nuclear repulsion 0.71 Ha", "energy offset 2", "E_nn = 0,71", "Hamiltonian H = 2 XYI"]
)
def test_a_title_that_may_be_data_is_refused(read, line):
    with pytest.raises(ValueError, match=r"line 1: .*a title needs #"):
        read(f"{line}\n{ROWS}")
    assert read(f"# {line}\n{ROWS}") == CLEAN


def test_a_format_settles_a_line_with_two_meanings(read):
    assert read("Z0 -0.5") == read("Z0 -0.5", format="lines") == "-0.5 Z0"
    assert read("Z0 - 0.5") == read("Z0 -0.5", format="paulium") == {"Z0": 1, "I": -0.5}
    with pytest.raises(ValueError, match=r'line 2: .*format="paulium"'):
        read("Z0 -0.5\nX0 + X1")
    assert read("Z0 -0.5\nX0 + X1", format="paulium") == "Z0 - 0.5 + X0 + X1"
    with pytest.raises(ValueError, match="not plain JSON"):
        read(ROWS, format="json")
    with pytest.raises(ValueError, match=r"format must be one of lines, .*not 'xml'"):
        read(ROWS, format="xml")


@pytest.mark.parametrize(
    ("text", "doubt"),
    [
        ("0.5 + 0.1j X0\n0.3 - 0.2j Z0", "complex coefficient: put that in brackets"),
        ("0.5 +0.2j XX", "complex"),
        ("0.2j - 1e-3 * X0", "complex"),
        ("Z0 + 0.5+0.1j X0", "complex"),
        ("0.5 + 0.1j [X0]", "complex"),
        ("+0.5 -0.1 XX", "three columns"),
        ("XXZ\n0.5 XXI\n1 ZZI", "title"),
        ("XY\n+0.5 X0 X1\n-1 Z1", "title"),
    ],
)
def test_a_sum_that_may_be_something_else_needs_its_format(read, text, doubt):
    with pytest.raises(ValueError, match=f'line 1: .*{doubt}.*format to "paulium"'):
        read(text)
    lines = re.sub(r"[\[\]]", "", text).splitlines()
    assert read(text, format="paulium") == sum(map(pm.PauliSum, lines))


@pytest.mark.parametrize("text", ["Z0 + 0.1j X0", "(0.5 + 0.1j) X0 + Z1", "-1 +0.4 Z0 -0.4 Z1"])
def test_a_plain_sum_needs_no_format(read, text):
    assert read(text) == text


def test_the_command_line_takes_a_format(tmp_path, capsys):
    (path := tmp_path / "op").write_text("Z0 -0.5")
    (circuit := tmp_path / "c.stim").write_text("X 0")
    for flags, terms, value in (([], 1, 0.5), (["--format", "paulium"], 2, -1.5)):
        assert main(["info", str(path), "--json", *flags]) == 0
        assert json.loads(capsys.readouterr().out)["terms"] == terms
        assert main(["expect", str(circuit), str(path), "--json", *flags]) == 0
        assert json.loads(capsys.readouterr().out)["value"] == value
    assert main(["expect", str(circuit), "Z0", "--format", "csv"]) == 2
    assert "--format needs a file" in capsys.readouterr().err


def random_terms(count):
    """Coefficients in eighths, which every program prints in full."""
    rng = np.random.default_rng(count)
    labels = ["III", *("".join(rng.choice(list("IXYZ"), 3)) for _ in range(count))]
    parts = rng.integers(-40, 40, (count + 1, 2)) / 8
    return [
        (label, complex(*part) if count % 2 else float(part[0]))
        for label, part in zip(labels, parts, strict=True)
    ]


@pytest.mark.parametrize("count", [1, 2, 30, 31])
def test_qiskit_operators_as_they_print(read, count):
    op = pytest.importorskip("qiskit.quantum_info").SparsePauliOp.from_list(random_terms(count))
    expected = pm.PauliSum([(label[::-1], value) for label, value in random_terms(count)])
    assert read(repr(op), None) == read(repr(op), "right") == expected
    assert read(str(op.to_list()), "right") == expected
    with pytest.raises(ValueError, match="qubit 0 on the right"):
        read(repr(op), "left")
    with pytest.raises(ValueError, match="either end: set qubit_order"):
        read(str(op.to_list()), None)
    with np.printoptions(threshold=1, edgeitems=1), pytest.raises(ValueError, match="shortened"):
        read(repr(op + op), None)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("count", [1, 2, 30, 31])
@pytest.mark.parametrize("package", ["pennylane", "cirq", "openfermion"])
def test_sums_as_they_print(read, package, count):
    pytest.importorskip(package)
    expected = pm.PauliSum(random_terms(count))
    op = getattr(expected, f"to_{package}")()
    for form in [op, op.simplify(), op.pauli_rep] if package == "pennylane" else [op]:
        assert read(str(form), None).to_dict(sparse=True) == expected.to_dict(sparse=True)


def test_a_printed_sparse_pauli_op_needs_all_of_its_coefficients(read):
    with pytest.raises(ValueError, match="term 2: bad coefficient"):
        read("SparsePauliOp(['XZ', 'ZZ'], coeffs=[1.+0.j])", None)


def hamlib_file(**attributes):
    with pytest.importorskip("h5py").File(data := io.BytesIO(), "w") as file:
        file["ham_JW-4"] = "(0.5+0j) [X0 Y1] +\n-0.001 [Z1 Z2] +\n2 []"
        file["more/ham_BK-4"] = np.bytes_("1.5 [Z0]")
        file["ham_molec-4"] = "1.0 [0^ 1]"
        file["ham_JW-4"].attrs.update({"nqubits": 3, "one_norm": 2.501, **attributes})
    return data.getvalue()


def test_hamlib_datasets_are_chosen_by_key(read):
    data = hamlib_file()
    assert read(data, key="ham_JW-4") == read(gzip.compress(data), key="/ham_JW-4") == CLEAN
    assert read(data, key="ham_BK-4") == "1.5 Z0"
    for content, key, cause in [
        (data, None, "3 operators .* 'ham_JW-4', 'ham_molec-4', 'more/ham_BK-4'"),
        (data, "ham_molec-4", "fermionic"),
        (data[:1000], "ham_JW-4", "no sound HDF5 file"),
        (hamlib_file(scale=2), "ham_JW-4", "'scale' may belong"),
    ]:
        with pytest.raises(ValueError, match=cause):
            read(content, key=key)


def test_prose_in_hdf5_is_no_operator(read):
    with pytest.importorskip("h5py").File(data := io.BytesIO(), "w") as file:
        file["h"], file["description"] = "1.5 [Z0]", "hello"
    assert read(data.getvalue()) == "1.5 Z0"


@pytest.mark.parametrize("save", [np.save, np.savez, np.savez_compressed])
def test_numpy_files_are_named(read, save):
    save(data := io.BytesIO(), np.eye(2))
    with pytest.raises(ValueError, match=r"np[yz] .*load it with NumPy"):
        read(data.getvalue())


def test_every_byte_comes_through_the_opener():
    packed = gzip.compress(ROWS.encode())
    for data, key in ((ROWS.encode(), None), (packed, None), (hamlib_file(), "ham_JW-4")):
        found = read_operator("nowhere", "left", key, opener=lambda _, data=data: io.BytesIO(data))
        assert found.operator == CLEAN


@pytest.mark.parametrize("name", ["op.json", "op.txt"])
@pytest.mark.parametrize("content", ["", " \n\n", "\ufeff", "{}", "[]\n", "{\n}"])
def test_an_empty_file_is_called_empty(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode())
    with pytest.raises(ValueError, match=f"{name}: the file is empty"):
        pm.PauliSum.from_file(tmp_path / name)


def test_a_file_past_the_size_limit_is_refused_unread(tmp_path):
    with open(tmp_path / "huge.txt", "wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(ValueError, match="limit of 4 GiB"):
        pm.PauliSum.from_file(tmp_path / "huge.txt")


COLUMNS = {"paulis": ["XY", "ZI"], "coeffs": [1, 3]}
PAIRS = [["XY", 1], ["ZI", 3]]


@pytest.mark.parametrize(
    ("document", "more"),
    [
        (COLUMNS | {"coeffs_imag": [-2, 0]}, "-2j XY"),
        ({"labels": ["XY", "ZI"], "real": [1, 3], "imag": [-2, 0]}, "-2j XY"),
        ([{"label": "XY", "coeff": 1, "imag": -2}, {"label": "ZI", "re": 3, "im": 0}], "-2j XY"),
        (COLUMNS | {"constant": 0.5}, "0.5"),
        (COLUMNS | {"constant": "1.5"}, "1.5"),
        (COLUMNS | {"name": "H2", "mapping": "parity", "metadata": {"J": 2}, "scale": None}, "0"),
        (COLUMNS | {"factorization": "none", "scale": 1.0, "core_energy": 0}, "0"),
        (COLUMNS | {"metadata": {"cpu_cores": 4, "pyscf": "2.3.0", "runtime": 0.1}}, "0"),
        ([{"index": k, "label": label, "coeff": c} for k, (label, c) in enumerate(PAIRS)], "0"),
        ({"terms": PAIRS, "offset": [0.5, 1]}, "0.5 + 1j"),
        ({"hamiltonian": dict(PAIRS), "Constant": -1}, "-1"),
        (COLUMNS | {"offset": 0, "num_terms": 2, "bond_length": 0.74, "basis": "sto-3g"}, "0"),
        ([{"id": 1, "label": "XY", "coeff": 1}, {"note": "a", "label": "ZI", "coeff": 3}], "0"),
    ],
)
def test_json_fields_of_plain_meaning_are_read(read, document, more):
    assert read(json.dumps(document)) == pm.PauliSum(PAIRS) + more


@pytest.mark.parametrize(
    ("document", "field"),
    [
        (COLUMNS | {"scale": 2}, "scale"),
        (COLUMNS | {"angles": [0, 1]}, "angles"),
        (COLUMNS | {"scale": "J"}, "scale"),
        (COLUMNS | {"gamma": "1/2"}, "gamma"),
        (COLUMNS | {"add_conjugate": True}, "add_conjugate"),
        (COLUMNS | {"qubit_order": [1, 0]}, "qubit_order"),
        (COLUMNS | {"n_n_repulsion": 0.7}, "n_n_repulsion"),
        (COLUMNS | {"num_extra": 0.7}, "num_extra"),
        (COLUMNS | {"scale": 0}, "scale"),
        (COLUMNS | {"qubits": ["q3", "q5"]}, "qubits"),
        (COLUMNS | {"index": [3, 5]}, "index"),
        (COLUMNS | {"molecule": {"Vnn": 1}}, "molecule.Vnn"),
        *(
            (COLUMNS | {"metadata": {name: 7}}, f"metadata.{name}")
            for name in ["inactive_energy", "frozen_energy", "E0", "Vnn", "divided_by", "gain"]
        ),
        (COLUMNS | {"constant": 1, "offset": 2}, "offset"),
        (COLUMNS | {"metadata": {"core_energy": -3}}, "metadata.core_energy"),
        ({"molecule": COLUMNS | {"e": 1}}, "molecule.e"),
        ({"hamiltonian": dict(PAIRS), "data": {"hf_array": [1, 0], "scale": 2}}, "data.scale"),
        ([{"label": "XY", "coeff": 1, "index": [4, 5]}, {"label": "ZI", "coeff": 3}], "index"),
        ({"terms": PAIRS, "imag": [1, 0]}, "imag"),
        ({"nuclear_repulsion": 0.7, "qubit": COLUMNS}, "nuclear_repulsion"),
        ({"offset": 1, "data": {"terms": PAIRS}}, "offset"),
        ({"hamiltonian": PAIRS, "constant": 1, "spin": {"z": [["ZZ", 1]]}, "e0": 2}, "e0"),
        ([{"label": "XY", "coeff": 1, "times": 2}, {"label": "ZI", "coeff": 3}], "times"),
    ],
)
def test_json_fields_that_may_belong_to_the_operator_are_refused(read, document, field):
    with pytest.raises(ValueError, match=f"'{field}' may belong to the operator.*json-terms"):
        read(json.dumps(document))
    assert read(json.dumps(document), format="json-terms") == pm.PauliSum(PAIRS)


def test_a_constant_is_added_only_to_the_operator_that_it_belongs_to(read):
    with pytest.raises(ValueError, match="'constant' may belong"):
        read('{"terms": [["XY", 1], ["II", 2]], "constant": 2}')
    with pytest.raises(ValueError, match="'constant' may belong"):
        read('{"a": {"XY": 1}, "b": {"ZZ": 1}, "constant": 2}', key="a")
    both = {name: {"terms": PAIRS, "constant": k} for k, name in enumerate("ab", start=1)}
    assert read(json.dumps(both), key="b.terms") == pm.PauliSum(PAIRS) + 2


@pytest.mark.parametrize(
    "field",
    [
        {"ordering": "qiskit"},
        {"convention": "little-endian"},
        {"order": "right"},
        {"pauli_order": "reversed"},
        {"metadata": {"big_endian": False}},
    ],
)
def test_a_json_field_about_the_order_needs_qubit_order(read, field):
    text = json.dumps({"terms": {"IZ": 1}} | field)
    for format in ("json", "json-terms"):
        with pytest.raises(ValueError, match=f"'{next(iter(field))}.*set qubit_order"):
            read(text, None, format=format)
    assert read(text, "right") == "Z0"
    assert read(text.replace("IZ", "Z1"), None) == "Z1"


def test_a_qubit_order_in_json_is_applied_and_cannot_be_contradicted(read):
    text = '{"terms": {"IZ": 1}, "qubit_order": "right"}'
    assert read(text, None) == read(text, "right") == "Z0"
    with pytest.raises(ValueError, match="'qubit_order' is 'right'"):
        read(text, "left")


def test_only_a_hamiltonian_that_is_alone_at_the_top_needs_no_key(read):
    assert read('{"hamiltonian": {"X0": 1}, "auxiliary": {"spin": {"Z0": 1}}}') == "X0"
    with pytest.raises(ValueError, match="'hamiltonian', 'auxiliary'"):
        read('{"hamiltonian": {"X0": 1}, "auxiliary": {"Z0": 1}}')


def test_only_lists_side_by_side_take_their_width_from_a_field(read):
    assert read('{"n_qubits": 5, "paulis": ["Z1"], "coeffs": [1]}').num_qubits == 5
    assert read('{"terms": {"Z0": 1}, "num_qubits": 3}').expectation("10000") == -1
    assert read('{"hamiltonian": {"ZI": 1}, "n_qubits": 4}').num_qubits == 2
    with pytest.raises(ValueError, match=r"term 1: widths do not match.*num_qubits"):
        read(json.dumps(COLUMNS | {"num_qubits": 3}))


def test_imaginary_parts_that_do_not_fit_are_refused(read):
    with pytest.raises(ValueError, match="term 2: give a label and a number"):
        read(json.dumps(COLUMNS | {"imag": [1]}))
    with pytest.raises(ValueError, match="term 1: give a label and a number"):
        read('[{"label": "XY", "coeff": [1, 2], "imag": 3}]')
    with pytest.raises(ValueError, match="line 2: it has two imaginary parts"):
        read("label,coeff,imag\nXY,1+2j,3")
