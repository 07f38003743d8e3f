"""Dense matrices for the importers' tests, with the first qubit the most significant."""

import numpy as np
from scipy.linalg import block_diag, expm

import paulium as pm
from support import dense, random_sum


def random_hermitian(rng, qubits):
    entries = rng.normal(size=(2, 2**qubits, 2**qubits))
    return (entries[0] + entries[0].T) / 2 + 0.5j * (entries[1] - entries[1].T)


def random_matrix(rng, qubits):
    """A unitary, often so near the identity that a tolerance would take it for that."""
    return expm(-1j * rng.choice([1, 1, 1e-5, 1e-8]) * random_hermitian(rng, qubits))


def under_controls(matrix, active):
    """The matrix where `active` is true at the controls' number, and elsewhere the identity."""
    return block_diag(*[matrix if on else np.eye(len(matrix)) for on in active])


def distance(circuit, matrix):
    """How far the circuit's action on a random sum is from the matrix's."""
    op = random_sum(np.random.default_rng(0), len(matrix).bit_length() - 1, 8)
    evolved = dense(pm.propagate(op, circuit).operator)
    return np.abs(evolved - matrix.conj().T @ dense(op) @ matrix).max()
