"""FCIDUMP files, as programs write them."""

import itertools

import numpy as np
import openfermion
import pytest
from pyscf import ao2mo
from pyscf.tools import fcidump

import paulium as pm
from chemistry_support import molecule, random_integrals
from paulium.chemistry import Molecule, read_fcidump
from support import shared_data

DETERMINANTS = {
    "H2O_sto3g.fcidump": -74.9630631297,
    "N2_sto3g.fcidump": -107.4959750306,
    "Cr2_CASCI.FCIDUMP": -2085.5983867930,
    "n2_1-10_14e_28o.fcidump": -108.9537962409,
}
ONE, TWO = random_integrals(np.random.default_rng(5), 3)
EXPECTED = Molecule(ONE, TWO, 2, 1.5).hamiltonian
HEADER = " &FCI NORB=3,NELEC=2,MS2=0,\n  ORBSYM=1,1,1,\n  ISYM=1,\n &END\n"
# The Hubbard ring, whose momentum is kept.
PLANE_WAVES = "".join(
    f"0.5 {p + 1} {q + 1} {r + 1} {(p - q + r) % 3 + 1}\n"
    for p, q, r in itertools.product(range(3), repeat=3)
)


def body(number="{:.17e}".format, copies=False):
    rows = [
        (TWO[p, q, r, s], p + 1, q + 1, r + 1, s + 1)
        for p, q, r, s in itertools.product(range(3), repeat=4)
        if copies or (p >= q and r >= s and (p, q) >= (r, s))
    ]
    rows += [
        (ONE[p, q], p + 1, q + 1, 0, 0) for p in range(3) for q in range(3 if copies else p + 1)
    ]
    rows.append((1.5, 0, 0, 0, 0))
    return "".join(f" {number(v)} {p:3} {q:3} {r:3} {s:3}\n" for v, p, q, r, s in rows)


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "FCIDUMP").write_bytes(text.encode(encoding))
    return read_fcidump(tmp_path / "FCIDUMP")


@pytest.mark.parametrize("name", DETERMINANTS)
def test_published_files_give_their_determinants(name):
    m = molecule(name)
    assert m.hamiltonian.expectation(m.hartree_fock) == pytest.approx(DETERMINANTS[name], abs=1e-8)
    assert pm.PauliSum.from_file(shared_data(f"fcidump/{name}")) == m.hamiltonian


@pytest.mark.parametrize("name", list(DETERMINANTS)[:2])
def test_published_files_agree_with_pyscf_and_openfermion(name):
    data = fcidump.read(shared_data(f"fcidump/{name}"), verbose=False)
    two = ao2mo.restore(1, data["H2"], data["NORB"]).transpose(0, 2, 3, 1)
    one, two = openfermion.chem.molecular_data.spinorb_from_spatial(data["H1"], two)
    qubits = openfermion.jordan_wigner(openfermion.InteractionOperator(data["ECORE"], one, two / 2))
    # OpenFermion drops what is under 1e-8.
    assert (molecule(name).hamiltonian - pm.PauliSum.from_openfermion(qubits)).norm() < 1e-7


WAYS = {
    "slash": "&FCI NORB=3 NELEC=2 MS2=0 /\n" + body(),
    "both endings": HEADER + " /\n" + body(),
    "dollars": " $FCI NORB=3, NELEC=2 $END\n" + body(),
    "line breaks": "&FCI\nNORB\n=\n3,\nNELEC = 2\nUHF=.FALSE.,\nORBSYM=1,\n1,\n1,\n&END\n" + body(),
    "repeats": "&FCI NORB=3,NELEC=2,ORBSYM=3*1,IUHF=0,PNTGRP='C1' &END\n" + body(),
    "lower case": HEADER.lower() + body(),
    "title": "H3+, R&D run\n\n" + HEADER + body(),
    "D exponents": HEADER + body(lambda v: f"{v:+.17E}".replace("E", "D")),
    "bare exponents": HEADER + body(lambda v: f"{v:.17E}".replace("E", "")),
    "all copies": HEADER + body(copies=True),
    "unpacked": HEADER.replace("ISYM", "IGENERAL=1, ISYM") + body(copies=True),
    "one point": HEADER.replace("ISYM", "NPROP=1 1 1, KSYM=3*0, ISYM") + body(),
    "orbital energies": HEADER + "-1.0 1 0 0 0\n0.2 2 0 0 0\n0.7 3 0 0 0\n" + body(),
    "blank rows and comments": HEADER + body().replace("\n", " ! note\n\n"),
    "Windows": (HEADER + body()).replace("\n", "\r\n").rstrip(),
    "tabs": HEADER + body().replace("   ", "\t"),
}


@pytest.mark.parametrize("way", WAYS)
def test_ways_of_writing_read_the_same(way, tmp_path):
    for encoding in ("utf-8", "utf-8-sig"):
        m = read(tmp_path, WAYS[way], encoding)
        assert (m.hamiltonian, m.hartree_fock) == (EXPECTED, "110000")
    assert pm.PauliSum.from_file(tmp_path / "FCIDUMP") == EXPECTED


def test_spin_sets_the_determinant(tmp_path):
    headers = ["NELEC=2,MS2=2", "NELEC=3", "NELEC=3,MS2=-1"]
    levels = "-3 1 1 0 0\n-2 2 2 0 0\n-1 3 3 0 0\n0 0 0 0 0"
    states = [read(tmp_path, f"&FCI NORB=3,{h} /\n{levels}").hartree_fock for h in headers]
    assert states == ["101000", "111000", "110100"]


def test_a_sparse_file_costs_by_its_integrals(tmp_path):
    sites = 500
    hops = "".join(f"-1 {p} {p + 1} 0 0\n" for p in range(1, sites))
    repulsions = "".join(f"4 {p} {p} {p} {p}\n" for p in range(1, sites + 1))
    m = read(tmp_path, f"&FCI NORB={sites},NELEC=2 /\n{repulsions}{hops}0 0 0 0 0")
    assert m.hamiltonian == pm.models.hubbard([(p - 1, p) for p in range(1, sites)], u=4)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEADER.replace("ISYM", "UHF=.TRUE., ISYM") + body(), "UHF, but unrestricted"),
        (HEADER.replace("ISYM", "IUHF=1, ISYM") + body(), "IUHF, but unrestricted"),
        (HEADER.replace("ISYM", "trel=T, ISYM") + body(), "TREL, but relativistic"),
        (HEADER.replace("ISYM", "SYMLZ=0,1,-1 ISYM") + body(), "SYMLZ, but complex"),
        (
            HEADER.replace("ISYM", "NPROP=3 1 1 ISYM") + body(),
            "NPROP, but orbitals with a momentum",
        ),
        (HEADER.replace("ISYM", "KSYM=0,1,2 ISYM") + body(), "KSYM, but orbitals with a momentum"),
        (HEADER.replace("ISYM", "IGENERAL=1 ISYM") + body(), "lacks some of this one"),
        (HEADER + PLANE_WAVES, "lacks some of this one"),
        (HEADER + "0.5 1 2 2 1\n0.5 2 1 1 2\n0 0 0 0 0", "line 5: .* lacks some of this one"),
        (HEADER + "(0.5, 0.1) 1 1 1 1\n", "line 5: complex integrals"),
        (HEADER + "0.5 0.1 1 1 1 1\n", "line 5: complex integrals"),
        (HEADER + "0.5 2 1 1 1\n\n0.6 1 1 1 2\n", "line 7: .* another value on line 5"),
        (HEADER + "0.5 4 1 1 1\n", 'line 5: "4" is not an orbital'),
        (HEADER + "0.5 1 1 1 0\n", "line 5: orbitals count from 1"),
        (HEADER + "nan 1 1 1 1\n", "not a finite number"),
        (HEADER + "****** 1 1 1 1\n", "not a finite number"),
        (HEADER + body()[:-9], "has 3 field"),
        (HEADER + body().rsplit("\n", 2)[0], "may be cut short"),
        (HEADER[:30], "does not end"),
        ("&FCI NELEC=2 /", "no NORB"),
        ("&FCI NORB=3 /", "no NELEC"),
        ("&FCI NORB=three /", "not a whole number"),
        ("&FCI NORB=1000000000 /", "NORB must be from 1 to 4096"),
        ("&FCI NORB=3 NELEC=2 MS2=1 /", "MS2 = 1 is not possible"),
        ("&FCI NORB=3 NELEC=4 MS2=4 /", "do not fit"),
        ("0.5 Z0", "not an FCIDUMP"),
    ],
    ids=lambda value: value[-25:],
)
def test_what_is_not_supported_is_named(text, cause, tmp_path):
    with pytest.raises(ValueError, match=f"FCIDUMP: .*{cause}"):
        read(tmp_path, text)


def test_damaged_files_are_read_or_refused(tmp_path):
    rng = np.random.default_rng(0)
    refused = 0
    for _ in range(300):
        text = list(HEADER + body()[-200:])
        for at in rng.integers(0, len(text), 2):
            text[at] = rng.choice(["", *"=,/&$*!(-+D09\n"])
        try:
            read(tmp_path, "".join(text))
        except ValueError:
            refused += 1
    assert 100 < refused < 300
