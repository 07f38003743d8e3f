"""Qiskit's operators. Qubit q stays qubit q."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paulium import _checks, _core
from paulium.interop.terms import coefficient_of


def is_qiskit_operator(value: object) -> bool:
    info = sys.modules.get("qiskit.quantum_info")
    return info is not None and isinstance(
        value, info.SparsePauliOp | info.SparseObservable | info.Pauli
    )


def from_qiskit(op: Any) -> _core.PauliSum:
    info = _checks.extra("qiskit.quantum_info", "qiskit")
    if isinstance(op, info.SparseObservable):
        op = info.SparsePauliOp.from_sparse_observable(op)
    elif isinstance(op, info.Pauli | info.PauliList):
        op = info.SparsePauliOp(op)
    elif not isinstance(op, info.SparsePauliOp):
        raise _checks.wrong_type("op", "a SparsePauliOp, SparseObservable, Pauli or PauliList", op)
    values = op.coeffs if op.coeffs.dtype != object else np.array([*map(coefficient_of, op.coeffs)])
    phases = np.array([1, -1j, -1, 1j])[op.paulis.phase]
    x, z = _packed(op.paulis.x), _packed(op.paulis.z)
    return _core.PauliSum.from_arrays(x, z, values * phases, op.num_qubits)


def to_qiskit(op: _core.PauliSum) -> Any:
    info = _checks.extra("qiskit.quantum_info", "qiskit")
    x, z, values = op.to_arrays()
    if not len(values):
        # Qiskit writes zero as 0 times the identity.
        x = z = np.zeros((1, x.shape[1]), np.uint64)
        values = np.zeros(1, complex)
    paulis = info.PauliList.from_symplectic(_bits(z, op.num_qubits), _bits(x, op.num_qubits))
    return info.SparsePauliOp(paulis, values.astype(complex), copy=False)


def _packed(bits: NDArray[np.bool_]) -> NDArray[np.uint64]:
    octets = np.packbits(bits, axis=1, bitorder="little")
    padded = np.pad(octets, ((0, 0), (0, -octets.shape[1] % 8)))
    return np.ascontiguousarray(padded).view("<u8")


def _bits(words: NDArray[np.uint64], qubits: int) -> NDArray[np.bool_]:
    octets = words.astype("<u8").view(np.uint8)
    return np.unpackbits(octets, axis=1, count=qubits, bitorder="little").view(bool)
