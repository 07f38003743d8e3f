"""The errors of `ground_state`, and whether its uncertainty covers them. It needs PySCF."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse.csgraph
import scipy.sparse.linalg

import paulium as pm
from circuits import data_file
from table import show

Problem = tuple[pm.PauliSum, str]

# From VarBench, by quantum Monte Carlo.
HEISENBERG = -251.46248
CHROMIUM = -2086.12157623417
NITROGEN = "fcidump/n2_1-10_14e_28o.fcidump"


def neel(rows: int, columns: int) -> str:
    return "".join("01"[(row + column) % 2] for row in range(rows) for column in range(columns))


def from_atoms(atoms: str) -> Problem:
    from pyscf import ao2mo, gto, scf

    shape = gto.M(atom=atoms, basis="sto-3g", verbose=0)
    field = scf.RHF(shape).run()
    c = field.mo_coeff
    one, two = c.T @ field.get_hcore() @ c, ao2mo.full(shape, c)
    m = pm.chemistry.Molecule(one, two, shape.nelec, shape.energy_nuc())
    return m.hamiltonian.truncate(1e-10), m.hartree_fock


def frustrated() -> Problem:
    corners = [4 * row + column for row in range(3) for column in range(3)]
    diagonals = [pair for q in corners for pair in ((q, q + 5), (q + 1, q + 4))]
    nearest = pm.models.heisenberg(pm.lattices.square(4))
    return nearest + 0.3 * pm.models.heisenberg(diagonals), neel(4, 4)


def disordered() -> Problem:
    rng = np.random.default_rng(1)
    bonds, fields = rng.uniform(0.5, 1.5, 13), rng.uniform(-1, 1, 14)
    return pm.models.heisenberg(pm.lattices.chain(14), bonds, bonds, bonds, fields), neel(1, 14)


# No constant of the method was chosen on these.
HELD_OUT: dict[str, Callable[[], Problem]] = {
    "J1-J2 on 4 × 4, at 0.3": frustrated,
    "Disordered Heisenberg chain of 14": disordered,
    "XY ladder of 2 × 8": lambda: (
        pm.models.heisenberg(pm.lattices.square(2, 8), jz=0),
        neel(2, 8).translate({48: "+", 49: "-"}),
    ),
    "Tilted Ising on 3 × 5": lambda: (
        pm.models.ising(pm.lattices.square(3, 5), -1, -2.8, -0.2),
        "0" * 15,
    ),
    "Triangular Ising on 4 × 4": lambda: (
        pm.models.ising(pm.lattices.triangular(4), 1, -2.5),
        "+" * 16,
    ),
    "Hubbard on 2 × 3, four electrons": lambda: (
        pm.models.hubbard(pm.lattices.square(2, 3), 1, 4),
        "100001010010",
    ),
    "LiH at 2.4 Å": lambda: from_atoms("Li 0 0 0; H 0 0 2.4"),
    "BeH2 at 2 Å": lambda: from_atoms("Be 0 0 0; H 0 0 2; H 0 0 -2"),
    "NH3": lambda: from_atoms(
        "N 0 0 0.12; H 0 0.94 -0.27; H 0.81 -0.47 -0.27; H -0.81 -0.47 -0.27"
    ),
    "H2O at 1.6 Å": lambda: from_atoms("O 0 0 0; H 0 1.27 0.98; H 0 -1.27 0.98"),
}


def exact_energy(h: pm.PauliSum, state: str) -> float:
    """The lowest that the matrix connects a basis state to. For other states, the lowest."""
    matrix = h.to_matrix(sparse=True).real
    if set(state) <= set("01"):
        groups = scipy.sparse.csgraph.connected_components(abs(matrix) > 1e-9)[1]
        kept = groups == groups[int(state, 2)]
        matrix = matrix[kept][:, kept]
    return float(scipy.sparse.linalg.eigsh(matrix, 1, which="SA")[0][0])


def coupled_cluster() -> tuple[float, float]:
    """CCSD and CCSD(T) for the nitrogen file."""
    from pyscf import cc
    from pyscf.tools import fcidump

    field = fcidump.to_scf(str(data_file(NITROGEN)))
    field.verbose = field.mol.verbose = 0
    start = np.diag(2.0 * (np.arange(28) < 7))
    solved = cc.CCSD(field.run(start)).run()
    return solved.e_tot, solved.e_tot + solved.ccsd_t()


def row(name: str, problem: Problem, exact: float, seconds: float, threads: int) -> list[Any]:
    found = pm.ground_state(*problem, seconds=seconds, threads=threads)
    sizes = (
        found.stats.seconds,
        f"{found.threshold:.1e}",
        int(found.history.terms[-1]),
        len(found.circuit),
    )
    errors = found.energy - exact, found.extrapolated - exact, found.uncertainty
    return [name, *sizes, f"{exact:.6f}", *errors]


def main(parser: argparse.ArgumentParser, words: list[str]) -> bool:
    parser.add_argument("--large", action="store_true", help="add Cr2 and N2, five minutes each")
    is_large = parser.parse_args(words).large
    header = ["Problem", "Seconds", "Threshold", "Terms", "Rotations", "Reference"]
    header += ["`energy` above it", "`extrapolated` above it", "`uncertainty`"]
    problems = {name: make() for name, make in HELD_OUT.items()}
    rows = [row(name, one, exact_energy(*one), 5, 1) for name, one in problems.items()]
    show(header, rows)
    covered = sum(abs(error) <= uncertainty for *_, error, uncertainty in rows)
    print(f"The uncertainty covers {covered} of {len(rows)}.\n")

    square = pm.models.heisenberg(pm.lattices.square(10)), neel(10, 10)
    rows = [
        row("Heisenberg on 10 × 10", square, HEISENBERG, *limits) for limits in [(5, 1), (60, 2)]
    ]
    if is_large:
        ccsd, triples = coupled_cluster()
        print(f"N2 has CCSD {ccsd:.6f}, and CCSD(T) {triples:.6f}.\n")
        for name, file, exact in [
            ("Cr2", "fcidump/Cr2_CASCI.FCIDUMP", CHROMIUM),
            ("N2", NITROGEN, ccsd),
        ]:
            m = pm.chemistry.read_fcidump(data_file(file))
            rows.append(row(name, (m.hamiltonian, m.hartree_fock), exact, 300, 2))
    show(header, rows)
    return covered >= 9
