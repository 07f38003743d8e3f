"""`hartree_fock` is the determinant of the SCF, in whatever order the orbitals come."""

import itertools

import numpy as np
import pytest
from pyscf import ao2mo, dft, gto, lo, mcscf, scf
from pyscf.tools import fcidump

import paulium as pm
from chemistry_support import random_integrals

WATER = "O 0 0 0; H 0 0.757 0.587; H 0 -0.757 0.587"
METHYLENE = "C 0 0 0; H 0 0.99 0.42; H 0 -0.99 0.42"
# The atoms, the charge, twice the spin, the basis, and the electrons that an excited state fixes.
MOLECULES = {
    "H2": ("H 0 0 0; H 0 0 0.74", 0, 0, "cc-pvdz", None),
    "stretched H4": ("H 0 0 0; H 0 0 2; H 0 0 4; H 0 0 6", 0, 0, "sto-3g", None),
    "H3": ("H 0 0 0; H 0 0 0.9; H 0 0 1.9", 0, 1, "6-31g", None),
    "LiH": ("Li 0 0 0; H 0 0 1.6", 0, 0, "sto-3g", None),
    "triplet LiH": ("Li 0 0 0; H 0 0 1.6", 0, 2, "6-31g", None),
    "BeH2": ("Be 0 0 0; H 0 0 1.3; H 0 0 -1.3", 0, 0, "sto-3g", None),
    "H2O": (WATER, 0, 0, "6-31g", None),
    "H2O+": (WATER, 1, 1, "sto-3g", None),
    "H2O+ 2A1": (WATER, 1, 1, "sto-3g", {"A1": (3, 2), "B1": 2, "B2": 2}),
    "H2O+ 2B2": (WATER, 1, 1, "6-31g", {"A1": 6, "B1": 2, "B2": (1, 0)}),
    "triplet CH2": (METHYLENE, 0, 2, "sto-3g", None),
    "excited CH2": (METHYLENE, 0, 0, "6-31g", {"A1": 4, "B1": 2, "B2": 2}),
    "OH": ("O 0 0 0; H 0 0 0.97", 0, 1, "sto-3g", None),
    "OH-": ("O 0 0 0; H 0 0 0.97", -1, 0, "6-31g", None),
    "N2": ("N 0 0 0; N 0 0 1.1", 0, 0, "sto-3g", None),
    "stretched N2": ("N 0 0 0; N 0 0 2.2", 0, 0, "sto-3g", None),
    "O2": ("O 0 0 0; O 0 0 1.21", 0, 2, "sto-3g", None),
    "C2": ("C 0 0 0; C 0 0 1.24", 0, 0, "sto-3g", None),
    "CN": ("C 0 0 0; N 0 0 1.17", 0, 1, "sto-3g", None),
    "N": ("N 0 0 0", 0, 3, "6-31g", None),
    "HCl": ("H 0 0 0; Cl 0 0 1.27", 0, 0, "sto-3g", None),
    "Li2": ("Li 0 0 0; Li 0 0 2.67", 0, 0, "sto-3g", None),
    "FeO": ("Fe 0 0 0; O 0 0 1.62", 0, 4, "sto-3g", None),
    "ScH": ("Sc 0 0 0; H 0 0 1.78", 0, 2, "sto-3g", None),
}


def solved(name, method=scf.RHF):
    atoms, charge, spin, basis, fixed = MOLECULES[name]
    mol = gto.M(atom=atoms, charge=charge, spin=spin, basis=basis, symmetry=bool(fixed), verbose=0)
    field = method(mol)
    if fixed:
        field.irrep_nelec = fixed
    assert field.run(max_cycle=200).converged
    return field


def integrals(field, order):
    c = np.asarray(field.mo_coeff)[:, order]
    two = ao2mo.restore(1, ao2mo.full(field.mol, c), len(order))
    return c.T @ field.get_hcore() @ c, two, field.mol.nelec, field.mol.energy_nuc()


def energy(m):
    return m.hamiltonian.expectation(m.hartree_fock)


def through_a_file(path, one, two, electrons, constant, **header):
    spin = electrons[0] - electrons[1]
    fcidump.from_integrals(path, one, two, len(one), sum(electrons), constant, spin, **header)
    return pm.chemistry.read_fcidump(path)


@pytest.mark.parametrize("name", MOLECULES)
def test_any_order_of_orbitals_gives_the_energy_of_the_scf(name, tmp_path):
    field, rng = solved(name), np.random.default_rng(1)
    usual = np.arange(field.mol.nao)
    for order in (usual, usual[::-1], *(rng.permutation(usual) for _ in range(3))):
        given = integrals(field, order)
        for m in (pm.chemistry.Molecule(*given), through_a_file(tmp_path / "FCIDUMP", *given)):
            assert energy(m) == pytest.approx(field.e_tot, abs=1e-7)


def test_orbitals_in_psi4s_blocks(tmp_path):
    given = integrals(solved("BeH2"), [0, 1, 5, 2, 6, 3, 4])
    m = through_a_file(tmp_path / "FCIDUMP", *given, orbsym=[1, 1, 1, 5, 5, 3, 2])
    assert energy(m) == pytest.approx(-15.5613, abs=1e-4)


@pytest.mark.parametrize("name", ["LiH", "H2O", "triplet CH2", "N2", "Li2", "O2"])
def test_orbitals_of_another_method_are_filled_as_that_fills_them(name):
    field = solved(name, dft.RKS)
    order = np.random.default_rng(2).permutation(field.mol.nao)
    state = pm.chemistry.Molecule(*integrals(field, order)).hartree_fock
    assert state == "".join(["00", "10", "11"][int(n)] for n in field.mo_occ[order])


def filling(one, two, electrons, seed):
    """From shuffled orbitals, in their first order."""
    order = np.random.default_rng(seed).permutation(len(one))
    shuffled = one[np.ix_(order, order)], two[np.ix_(*[order] * 4)]
    bits = np.array(list(pm.chemistry.Molecule(*shuffled, electrons).hartree_fock), int)
    return bits.reshape(-1, 2).sum(1)[np.argsort(order)].tolist()


@pytest.mark.parametrize("name", ["N2", "stretched N2", "Li2", "C2", "H2O+ 2A1"])
def test_few_digits_or_localised_orbitals_keep_the_determinant(name):
    field = solved(name)
    one, two, electrons, _ = integrals(field, np.arange(field.mol.nao))
    assert filling(one.round(5), two.round(5), electrons, 1) == field.mo_occ.tolist()
    c = field.mo_coeff = np.array(field.mo_coeff)
    for alike in (field.mo_occ == 0, field.mo_occ == 2):
        c[:, alike] = lo.Boys(field.mol, c[:, alike]).kernel()
    assert filling(*integrals(field, np.arange(len(c)))[:3], 2) == field.mo_occ.tolist()


@pytest.mark.parametrize(
    ("bond", "method", "orbitals", "electrons"),
    [(1.1, mcscf.CASSCF, 8, 10), (2.0, mcscf.CASCI, 6, 6), (2.0, mcscf.CASSCF, 6, 6)],
)
def test_an_active_space_of_nitrogen_keeps_its_bonds(bond, method, orbitals, electrons):
    mol = gto.M(atom=f"N 0 0 0; N 0 0 {bond}", basis="6-31g", symmetry=True, verbose=0)
    active = method(scf.RHF(mol).run(), orbitals, electrons).run()
    one, two = active.get_h1eff()[0], ao2mo.restore(1, active.get_h2eff(), orbitals)
    assert filling(one, two, electrons, 3) == [2] * (electrons // 2) + [0] * 3


@pytest.mark.parametrize("electrons", [(2, 2), (3, 1), (1, 2)])
def test_orbitals_that_suit_no_determinant_get_the_lowest(electrons):
    one, two = random_integrals(np.random.default_rng(3), 5, repulsion=0.5)
    m = pm.chemistry.Molecule(one, two, electrons)
    lone = "10" if electrons[0] > electrons[1] else "01"
    fillings = ["11"] * min(electrons) + [lone] * abs(electrons[0] - electrons[1])
    states = set(itertools.permutations(fillings + ["00"] * (5 - len(fillings))))
    assert energy(m) == min(m.hamiltonian.expectation("".join(state)) for state in states)


def test_the_header_settles_a_state_that_the_orbitals_leave_open(tmp_path):
    body = "-3 1 1 0 0\n-2 2 2 0 0\n-1 3 3 0 0\n0 0 0 0 0"
    states = []
    for wanted in (1, 2):
        (tmp_path / "F").write_text(f"&FCI NORB=3 NELEC=3 ORBSYM=2*3,2 ISYM={wanted} /\n{body}")
        states.append(pm.chemistry.read_fcidump(tmp_path / "F").hartree_fock)
    assert states == ["111000", "110010"]
