"""The `pow` modifier."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paulium.interop.qasm import library
from paulium.interop.qasm.operations import (
    Block,
    Controlled,
    Named,
    Operation,
    Rotation,
    Spectral,
    size,
)
from paulium.parameters import Angle

_WIDEST_MATRIX = 3
# A whole power that would make more gates than this becomes a matrix, if it can.
_MOST_REPEATED = 1000
# A matrix's rounding grows with its exponent.
_HIGHEST_POWER = 1 << 20
# An eigenvalue this near to -1 is -1, whose phase is +π.
_ROUNDING = 1e-12
_PAULIS: dict[str, Any] = {"X": [[0, 1], [1, 0]], "Y": [[0, -1j], [1j, 0]], "Z": [[1, 0], [0, -1]]}


class _NoMatrixError(ValueError):
    pass


def power(operation: Operation, exponent: float, width: int) -> Operation:
    """The principal power: the phases of the eigenvalues are taken in (-π, π]."""
    whole = exponent.is_integer()

    def scales(phase: Any) -> bool:
        return whole or (not isinstance(phase, Angle) and abs(phase) < math.pi - _ROUNDING)

    match operation:
        case Controlled(values, body):
            return Controlled(values, power(body, exponent, width - len(values)))
        case Rotation(letters, angle) if scales(angle / 2):
            return Rotation(letters, angle * exponent)
        case Named("p", (angle,)) if scales(angle):
            return library.p(angle * exponent)
        case Named(angles=()) if whole:
            # The fourth power of each is the identity.
            return Block([(operation, None)], (int(exponent) + 1) % 4 - 1)
        case Named("z" | "s" | "sdg" as name):
            return library.p({"z": 1, "s": 0.5, "sdg": -0.5}[name] * math.pi * exponent)
    repeated = Block([(operation, None)], int(exponent))
    if whole and (size(repeated) <= _MOST_REPEATED or abs(exponent) <= size(operation)):
        return repeated
    try:
        if width > _WIDEST_MATRIX:
            raise _NoMatrixError(f"a gate on more than {_WIDEST_MATRIX} qubits")
        if abs(exponent) > _HIGHEST_POWER:
            raise _NoMatrixError("this gate, to so high a power,")
        matrix = _matrix(operation, width, {})
    except _NoMatrixError as error:
        if whole:
            return repeated
        raise ValueError(f"pow({exponent:g}) of {error} needs a whole exponent") from None
    # The eigenvectors of one eigenvalue need not come out orthogonal.
    basis = np.linalg.qr(np.linalg.eig(matrix)[1])[0]
    phases = np.angle(np.diag(basis.conj().T @ matrix @ basis))
    phases[phases < _ROUNDING - math.pi] += 2 * math.pi
    if width == 0:
        return library.phase(float(phases[0]) * exponent)
    return Spectral(basis, phases * exponent)


def spectral_matrix(operation: Spectral) -> NDArray[Any]:
    return np.asarray(operation.basis * np.exp(1j * operation.phases) @ operation.basis.conj().T)


def _matrix(operation: Operation, width: int, known: dict[Any, Any]) -> Any:
    """On `width` qubits, of which the first is the most significant."""
    if (operation, width) in known:
        return known[operation, width]
    matrix: Any = np.eye(1 << width, dtype=complex)
    match operation:
        case Rotation(letters, angle):
            if isinstance(angle, Angle):
                raise _NoMatrixError("a gate that depends on an input")
            string: Any = np.eye(1 << width - len(letters))
            for letter in reversed(letters):
                string = np.kron(_PAULIS[letter], string)
            matrix = math.cos(angle / 2) * matrix - 1j * math.sin(angle / 2) * string
        case Named(body=body):
            matrix = _matrix(body, width, known)
        case Spectral(basis):
            matrix = np.kron(spectral_matrix(operation), np.eye(len(matrix) // len(basis)))
        case Controlled(values, body):
            inner = _matrix(body, width - len(values), known)
            first = int("".join(map(str, values)), 2) * len(inner)
            matrix[first : first + len(inner), first : first + len(inner)] = inner
        case Block(steps, repeats):
            for step, qubits in steps:
                on = list(range(width) if qubits is None else qubits)
                tensor = np.moveaxis(matrix.reshape([2] * width + [-1]), on, range(len(on)))
                moved = _matrix(step, len(on), known) @ tensor.reshape(1 << len(on), -1)
                tensor = np.moveaxis(moved.reshape(tensor.shape), range(len(on)), on)
                matrix = tensor.reshape(matrix.shape)
            matrix = np.linalg.matrix_power(matrix, repeats)
        case _:
            raise _NoMatrixError("a gate that is not unitary")
    known[operation, width] = matrix
    return matrix
