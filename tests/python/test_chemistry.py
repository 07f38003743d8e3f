"""Molecules, excitations and tapering, against OpenFermion, PySCF and dense matrices."""

import pickle

import numpy as np
import openfermion
import pytest
import scipy.linalg
from pyscf import ao2mo, gto, mp, scf
from pyscf.tools import fcidump

import paulium as pm
from chemistry_support import molecule, random_integrals, random_molecule, uccsd_energy
from paulium.chemistry import Molecule
from support import dense, script


def interaction(one, two, constant):
    spin_one, spin_two = openfermion.chem.molecular_data.spinorb_from_spatial(
        one, two.transpose(0, 2, 3, 1)
    )
    return openfermion.InteractionOperator(constant, spin_one, spin_two / 2)


@pytest.mark.parametrize("orbitals", [1, 2, 3, 5])
def test_the_hamiltonian_is_openfermions(orbitals):
    one, two = random_integrals(np.random.default_rng(orbitals), orbitals)
    fermions = interaction(one, two, 0.3)
    expected = pm.PauliSum.from_openfermion(openfermion.jordan_wigner(fermions))
    for packed in (two, ao2mo.restore(4, two, orbitals), ao2mo.restore(8, two, orbitals)):
        found = Molecule(one, packed, 1, 0.3).hamiltonian
        assert (found - expected).norm() < 1e-12
        assert len(found) == len(expected)
        assert found.imag == pm.PauliSum(num_qubits=2 * orbitals)
    assert (pm.jordan_wigner(fermions) - expected).norm() < 1e-12


def test_jordan_wigner_takes_openfermions_operators():
    hubbard = openfermion.fermi_hubbard(2, 2, 1.0, 4.0)
    majoranas = openfermion.MajoranaOperator((0, 3, 4), 0.5j)
    for op in (hubbard, openfermion.get_diagonal_coulomb_hamiltonian(hubbard), majoranas):
        expected = pm.PauliSum.from_openfermion(openfermion.jordan_wigner(op))
        assert (pm.jordan_wigner(op) - expected).norm() < 1e-13
    assert pm.jordan_wigner(hubbard, 40).num_qubits == 40
    assert len(pm.jordan_wigner(openfermion.FermionOperator("1^ 0", 1e-12))) == 4
    with pytest.raises(TypeError, match="an operator on fermions, not QubitOperator"):
        pm.jordan_wigner(openfermion.QubitOperator("X0"))


def test_electrons_fill_the_lowest_orbitals():
    one, two = random_integrals(np.random.default_rng(0), 3)
    states = [Molecule(one, two, n).hartree_fock for n in (0, 3, 4, (3, 1), np.array([0, 2]))]
    assert states == ["000000", "111000", "111100", "111010", "010100"]
    m = pickle.loads(pickle.dumps(Molecule(one, two, 3)))
    assert (m.orbitals, m.electrons) == (3, 3)
    assert m.hamiltonian == Molecule(one, two, 3).hamiltonian


def test_bad_integrals_are_refused_by_cause():
    one, two = random_integrals(np.random.default_rng(0), 3)
    for arguments, cause in [
        ((one, two.transpose(0, 2, 1, 3), 2), "chemists' order"),
        ((one, two.transpose(0, 2, 3, 1), 2), "chemists' order"),
        ((np.triu(one), two, 2), "must be symmetric"),
        ((one, two[:2, :2, :2, :2], 2), "3 orbitals need 81"),
        ((np.array([one, one]), two, 2), "both spins"),
        ((one * 1j, two, 2), "complex orbitals"),
        ((one, two * np.nan, 2), "NaN"),
        ((one, two, 7), "do not fit in 3 orbitals"),
        ((one, two, -1), "electrons must be 0 or more"),
    ]:
        with pytest.raises(ValueError, match=cause):
            Molecule(*arguments)


def same_action(circuit, unitary):
    op = pm.PauliSum.from_matrix(np.random.default_rng(1).normal(size=unitary.shape))
    found = dense(pm.propagate(op, circuit).operator)
    return np.allclose(found, unitary.conj().T @ dense(op) @ unitary, atol=1e-12, rtol=0)


@pytest.mark.parametrize(
    ("occupied", "empty"),
    [((0,), (3,)), ((4,), (1,)), ((0, 1), (2, 4)), ((3, 0), (4, 1)), ((0, 2), (4, 2))],
)
def test_an_excitation_is_the_exponential_of_its_fermions(occupied, empty):
    factors = [*((mode, 1) for mode in empty), *((mode, 0) for mode in reversed(occupied))]
    t = openfermion.get_sparse_operator(openfermion.FermionOperator(factors), 5).toarray()
    circuit = pm.Circuit(5).excitation(0.4, occupied, empty)
    assert same_action(circuit, scipy.linalg.expm(0.4 * (t - t.conj().T)))


def test_an_evolution_is_the_exponential_of_its_generator():
    generator = pm.PauliSum("0.3 XXI + YYI - 2 ZZZ + 5 III")
    circuit = pm.Circuit(3).evolution(2 * pm.Parameter("a") + 0.1, generator)
    assert same_action(circuit.bind([0.3]), scipy.linalg.expm(-0.35j * dense(generator)))
    assert pm.Circuit(1).evolution(pm.Parameter("a"), "I").parameters == ("a",)


def test_bad_gates_append_nothing():
    circuit = pm.Circuit(4)
    for call, cause in [
        (lambda: circuit.evolution(1, "Z0 Z1 + Z2 + X1"), "X1 and Z0 Z1 do not"),
        (lambda: circuit.evolution(1, "Z0 + 1j Z1"), "Z1 is not real"),
        (lambda: circuit.evolution(1, "Z3 + Z0 Z4"), "does not fit"),
        (lambda: circuit.excitation(1, (0, 1), 2), "as many modes"),
        (lambda: circuit.excitation(1, (0, 0), (2, 3)), "repeated in occupied"),
        (lambda: circuit.excitation(1, 0, 4), "mode 4 is out of range"),
        (lambda: circuit.excitation(np.nan, 0, 1), "NaN"),
    ]:
        with pytest.raises(ValueError, match=cause):
            call()
    assert len(circuit) == 0


@pytest.mark.parametrize(("electrons", "count"), [(4, 26), ((3, 1), 15)])
def test_uccsd_matches_fermion_algebra(electrons, count):
    m = random_molecule(3, electrons=electrons)
    circuit = pm.chemistry.uccsd(m)
    assert circuit.parameters == tuple(f"t[{k}]" for k in range(count))
    sizes = [len(occupied) for occupied, _ in pm.chemistry.excitations(m)]
    assert sizes == sorted(sizes, reverse=True)
    x = np.random.default_rng(0).normal(size=count) / 5
    found = pm.expectation(m.hamiltonian, circuit, m.hartree_fock, parameters=x, threshold=1e-15)
    assert found.value == pytest.approx(uccsd_energy(m, x), abs=1e-10)
    from_pool = pm.Circuit(8)
    for name, generator in zip(circuit.parameters, pm.chemistry.pool(m), strict=True):
        from_pool.evolution(pm.Parameter(name), generator)
    assert from_pool == circuit


def test_uccsd_leaves_out_what_breaks_the_point_group():
    m = molecule("H2O_sto3g.fcidump")
    irreps = [0, 0, 3, 0, 2, 0, 3]
    one, two = random_integrals(np.random.default_rng(0), 7)
    (plain := Molecule(one, two, 10)).hartree_fock = m.hartree_fock
    every = pm.chemistry.excitations(plain)
    allowed = [
        pair
        for pair in every
        if np.bitwise_xor.reduce([irreps[mode // 2] for modes in pair for mode in modes]) == 0
    ]
    assert (len(every), len(allowed)) == (140, 48)
    assert pm.chemistry.excitations(m) == allowed
    m = pickle.loads(pickle.dumps(m))
    m.hamiltonian += 1e-13 * plain.hamiltonian
    assert pm.chemistry.excitations(m) == allowed


def sector_of(matrix, state):
    _, labels = scipy.sparse.csgraph.connected_components(abs(matrix) > 0)
    return np.flatnonzero(labels == labels[int(state, 2)])


@pytest.mark.parametrize("seed", range(12))
def test_tapering_keeps_the_spectrum_of_the_sector(seed):
    rng = np.random.default_rng(seed)
    flips = rng.integers(0, 2, (rng.integers(1, 5), 6))
    x = rng.integers(0, 2, (60, len(flips))) @ flips % 2
    labels = ["".join("IXZY"[k] for k in row) for row in x + 2 * rng.integers(0, 2, x.shape)]
    op = pm.PauliSum(zip(labels, rng.normal(size=60), strict=True))
    state = "".join(rng.choice(["0", "1"], 6))
    small = pickle.loads(pickle.dumps(pm.taper(op, state)))
    inside = sector_of(dense(op), state)
    expected = np.linalg.eigvalsh(dense(op)[np.ix_(inside, inside)])
    assert np.allclose(np.linalg.eigvalsh(dense(small.operator)), expected, atol=1e-12)
    assert small.state == "".join(state[q] for q in small.qubits)
    circuit = pm.Circuit(6)
    for label in labels[:8]:
        circuit.pauli_rotation(rng.normal(), label)
    other = op @ op + pm.PauliSum("X0 + Y1 Z2 + Z3")
    found = pm.expectation(small.apply(other), small.apply(circuit), small.state).value
    assert found == pytest.approx(pm.expectation(other, circuit, state).value, abs=1e-10)


def test_tapered_water_has_the_fci_energy():
    m = molecule("H2O_sto3g.fcidump")
    small = pm.taper(m.hamiltonian, m.hartree_fock)
    assert (small.operator.num_qubits, small.error_bound) == (10, 0)
    lowest = np.linalg.eigvalsh(small.operator.to_matrix().real)[0]
    assert lowest == pytest.approx(-75.0126471190, abs=1e-8)
    assert small.operator.expectation(small.state) == pytest.approx(-74.9630631297, abs=1e-8)


def test_tapering_drops_only_what_the_threshold_allows():
    op = pm.PauliSum("X0 X1 + 1e-12 X0 + 1e-13 Z1")
    assert pm.taper(op, "0").qubits == (0, 1)
    small = pm.taper(op, "0", threshold=1e-10)
    assert (small.operator, small.error_bound) == (pm.PauliSum("X + 1e-13 Z"), 1e-12)
    none_left = pm.taper("Z0 - 3 Z0 Z1", "01")
    assert none_left.operator.expectation(none_left.state) == 4
    for call, cause in [
        (lambda: pm.taper(op, "0+"), "basis state"),
        (lambda: pm.taper("XXX", "01"), "widths do not match"),
        (lambda: small.apply(pm.Circuit(2).rz(1, 0).rx(1, 0)), "gate 1 is about X0"),
        (lambda: small.apply(pm.Circuit(2).h(0)), "gate 0 is h"),
        (lambda: small.apply("Z2"), "widths do not match"),
    ]:
        with pytest.raises(ValueError, match=cause):
            call()


def test_a_spread_operator_tapers_to_the_same_bits():
    code = """
from chemistry_support import random_molecule
m = random_molecule(1)
spread = pm.taper(m.hamiltonian.distribute(pm.world()), m.hartree_fock)
assert spread.operator.gather() == pm.taper(m.hamiltonian, m.hartree_fock).operator
"""
    script(code, ranks=3)


@pytest.mark.parametrize("atoms", ["Li 0 0 0; H 0 0 1.6", "O 0 0 0; H 0 0.76 0.59; H 0 -0.76 0.59"])
def test_mp2_angles_give_pyscfs_second_order_energy(atoms, tmp_path):
    field = scf.RHF(gto.M(atom=atoms, basis="sto-3g", verbose=0)).run(conv_tol=1e-12)
    fcidump.from_scf(field, str(tmp_path / "m.fcidump"))
    m = pm.chemistry.read_fcidump(tmp_path / "m.fcidump")
    angles = pm.chemistry.mp2_angles(m)
    # To first order, the energy falls by twice the correlation energy along the amplitudes.
    slopes = pm.gradient(
        m.hamiltonian, pm.chemistry.uccsd(m), m.hartree_fock, 0 * angles, threshold=1e-9
    )
    gain = angles @ list(slopes.by_parameter.values())
    assert gain / 2 == pytest.approx(mp.MP2(field).run().e_corr, rel=5e-3)
