"""A plain state vector simulator, for values that owe nothing to Paulium."""

from __future__ import annotations

import functools
import math

import numpy as np
from numpy.typing import NDArray

from circuits import Gate, String, Sum

Vector = NDArray[np.complex128]

KETS = {"0": (1, 0), "1": (0, 1), "+": (1, 1), "-": (1, -1), "r": (1, 1j)}


@functools.lru_cache(maxsize=128)
def action(string: String, qubits: int) -> tuple[NDArray[np.int32], NDArray[np.int8], complex]:
    """The string takes amplitude `source[k]` to place k, times `sign[k]` and the phase."""
    places = np.arange(2**qubits, dtype=np.int32)
    source, sign = places.copy(), np.ones(2**qubits, np.int8)
    for letter, q in zip(*string, strict=True):
        bit = 1 << (qubits - 1 - q)
        if letter != "Z":
            source ^= bit
        if letter != "X":
            sign *= np.where(places & bit, np.int8(-1), np.int8(1))
    return source, sign, (-1j) ** string[0].count("Y")


def times(factor: complex, string: String, vector: Vector) -> Vector:
    source, sign, phase = action(string, len(vector).bit_length() - 1)
    product: Vector = vector.take(source) if string[0].strip("Z") else vector.copy()
    product *= sign
    product *= factor * phase
    return product


def final_vector(state: str, gates: list[Gate]) -> Vector:
    vector: Vector = np.ones(1, complex)
    for letter in state:
        vector = np.outer(vector, np.array(KETS[letter]) / np.linalg.norm(KETS[letter])).ravel()
    return after(gates, vector)


def after(gates: list[Gate], vector: Vector) -> Vector:
    """It may change the vector. A "unitary" is any matrix on two qubits."""
    width = len(vector).bit_length() - 1
    for name, qubits, value in gates:
        if name == "unitary":
            tensor = np.moveaxis(vector.reshape([2] * width), qubits, (0, 1))
            tensor = (value @ tensor.reshape(4, -1)).reshape(tensor.shape)
            vector = np.moveaxis(tensor, (0, 1), qubits).ravel()
        elif name == "cz":
            first, second = sorted(qubits)
            vector.reshape(2**first, 2, 2 ** (second - first - 1), 2, -1)[:, 1, :, 1] *= -1
        else:
            branch = times(-1j * math.sin(value / 2), (name, qubits), vector)
            vector *= math.cos(value / 2)
            vector += branch
    return vector


def value_in(vector: Vector, op: Sum) -> float:
    return float(sum(np.vdot(vector, times(c, string, vector)).real for string, c in op))
