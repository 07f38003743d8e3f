"""Molecules from their integrals. Orbital p with spin s is qubit 2p + s, and spin 0 is up."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paulium import _checks, _core
from paulium.circuits.circuit import Circuit
from paulium.files.text import read_text
from paulium.operators.pauli_sum import PauliSum

__all__ = ["Molecule", "excitations", "pool", "read_fcidump", "uccsd"]


class Molecule:
    """The electrons of a molecule, on qubits by Jordan-Wigner.

    Args:
        one_body: The integrals of n real spatial orbitals, as an n x n matrix.
        two_body: (pq|rs) in chemists' order: with four axes, or packed as PySCF packs them.
        electrons: Their number, or those of spin up and down.
        constant: The energy of the nuclei and of any frozen core.

    Attributes:
        hamiltonian: A real `PauliSum` on 2n qubits.
        hartree_fock: As a state string, the determinant that the orbitals were optimised for, in
            whatever order they come. If the integrals single none out, it is one of low energy.
            Assign another to start `uccsd` from that.

    >>> m = Molecule([[-1.0]], [[[[0.5]]]], electrons=2)
    >>> m.hartree_fock, m.hamiltonian.expectation(m.hartree_fock)
    ('11', -1.5)
    """

    hamiltonian: PauliSum
    hartree_fock: str

    def __init__(
        self,
        one_body: ArrayLike,
        two_body: ArrayLike,
        electrons: int | Iterable[int],
        constant: float = 0.0,
    ) -> None:
        matrix, repulsion = _integrals("one_body", one_body), _integrals("two_body", two_body)
        if matrix.ndim != 2 or len(set(matrix.shape)) > 1:
            raise ValueError(
                f"one_body must be one square matrix for both spins, not of shape {matrix.shape}"
            )
        if len(set(repulsion.shape)) != 1:
            raise ValueError(f"two_body must have axes of one length, not {repulsion.shape}")
        up, down = _by_spin(electrons)
        self._hold(_core.molecule(matrix, repulsion, up, down, _checks.real("constant", constant)))

    @classmethod
    def _parse(cls, text: str, path: object) -> Molecule:
        try:
            return object.__new__(cls)._hold(_core.parse_fcidump(text))
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None

    def _hold(self, raw: _core.Molecule) -> Molecule:
        self.hamiltonian, self.hartree_fock = PauliSum._wrap(raw.hamiltonian), raw.hartree_fock
        return self

    @property
    def orbitals(self) -> int:
        """The number of spatial orbitals."""
        return len(self.hartree_fock) // 2

    @property
    def electrons(self) -> int:
        """Their number, over both spins."""
        return self.hartree_fock.count("1")

    def __repr__(self) -> str:
        return (
            f"<Molecule: {self.electrons} electrons in {self.orbitals} orbitals, "
            f"{len(self.hamiltonian):,} terms>"
        )


def read_fcidump(path: str | os.PathLike[str]) -> Molecule:
    """Read the integrals of real, restricted orbitals from an FCIDUMP file.

    Raises:
        ValueError: The file is malformed or not supported. The message names the line or feature.
    """
    path = _checks.path("path", path)
    return Molecule._parse(read_text(path), path)


def excitations(molecule: Molecule) -> list[tuple[tuple[int, ...], tuple[int, ...]]]:
    """(occupied, empty) for the doubles and then the singles from `hartree_fock`.

    Those that change its spin, or break a Z2 symmetry of the Hamiltonian, are left out. Terms under
    1e-9 of the largest count as rounding, and break no symmetry.
    """
    return _core.excitations(_raw(molecule))


def pool(molecule: Molecule) -> list[PauliSum]:
    """The generators of `excitations`, for `Circuit.evolution` and `pool_gradients`."""
    return [PauliSum._wrap(generator) for generator in _core.pool(_raw(molecule))]


def uccsd(molecule: Molecule) -> Circuit:
    """The `excitations` in order, to act on `hartree_fock`. The k-th has the parameter `t[k]`."""
    return Circuit._wrap(_core.uccsd(_raw(molecule)))


def mp2_angles(molecule: Molecule) -> NDArray[np.float64]:
    """A start for the angles of `uccsd`: the amplitudes of Møller-Plesset theory.

    Orbital energies are the diagonal of the Fock matrix. Where a gap nearly closes, an angle stops
    at π/4, which mixes two determinants equally.
    """
    return np.array(_core.mp2_angles(_raw(molecule)))


def _raw(molecule: Molecule) -> _core.Molecule:
    if not isinstance(molecule, Molecule):
        raise _checks.wrong_type("molecule", "a Molecule", molecule)
    return _core.Molecule(molecule.hamiltonian._raw, molecule.hartree_fock)


def _integrals(name: str, given: ArrayLike) -> NDArray[Any]:
    values = _checks.array(name, given, np.ndim(given))
    if np.iscomplexobj(values) and values.imag.any():
        raise ValueError(f"{name} must be real: complex orbitals are not supported")
    return values.real


def _by_spin(electrons: Any) -> tuple[int, int]:
    if np.shape(electrons) == (2,):
        return _checks.count("electrons", electrons[0]), _checks.count("electrons", electrons[1])
    total = _checks.count("electrons", electrons)
    return total - total // 2, total // 2
