"""Matrix product states as tensors and as vectors."""

import functools

import numpy as np


def random_tensors(rng, qubits, bond, real=False):
    bonds = [1, *rng.integers(1, bond + 1, qubits - 1), 1]
    shapes = [(bonds[k], 2, bonds[k + 1]) for k in range(qubits)]
    return [rng.normal(size=s) + (0 if real else 1j * rng.normal(size=s)) for s in shapes]


def vector_of(tensors):
    vector = functools.reduce(lambda a, b: np.tensordot(a, b, 1), tensors).ravel()
    return vector / np.linalg.norm(vector)


def tensors_of(vector):
    tensors, rest = [], vector.reshape(1, -1)
    while rest.shape[1] > 1:
        left, rest = np.linalg.qr(rest.reshape(2 * len(rest), -1))
        tensors.append(left.reshape(-1, 2, left.shape[1]))
    return tensors
