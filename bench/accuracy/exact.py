"""Exact curves, from state vectors and dense matrices."""

from __future__ import annotations

import functools
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse
from numpy.typing import NDArray
from scipy.sparse.linalg import expm_multiply

from accuracy.state_vectors import action, after, final_vector, times, value_in
from circuits import Gate, Sum

Table = NDArray[np.float64]

FOLDER = Path(__file__).parents[2] / "build/exact"


def kept(compute: Callable[..., Table]) -> Callable[..., Table]:
    """Each result takes seconds or minutes, so it is kept on disk."""

    @functools.wraps(compute)
    def recall(*arguments: Any) -> Table:
        key = hashlib.sha256(repr(arguments).encode()).hexdigest()[:24]
        file = FOLDER / f"{compute.__name__}-{key}.npy"
        if not file.exists():
            FOLDER.mkdir(parents=True, exist_ok=True)
            np.save(file, compute(*arguments))
            action.cache_clear()
        table: Table = np.load(file)
        return table

    return recall


@kept
def pure_curves(state: str, step: list[Gate], steps: int, ops: list[Sum]) -> Table:
    """`[t, op]`."""
    vector, rows = final_vector(state, []), []
    for time in range(steps + 1):
        vector = after(step if time else [], vector)
        rows.append([value_in(vector, op) for op in ops])
    return np.array(rows)


def on_density_matrix(gate: Gate, qubits: int) -> list[Gate]:
    """The matrix is a vector on twice the qubits: first those of its rows, then of its columns."""
    name, sites, x = gate
    columns = tuple(q + qubits for q in sites)
    if gate.is_rotation:
        return [gate, Gate(name, columns, -x * (-1) ** name.count("Y"))]
    paulis = np.array([[[1, 0], [0, 1]], [[0, 1], [1, 0]], [[0, -1j], [1j, 0]], [[1, 0], [0, -1]]])
    kraus = {
        "depolarize": paulis * np.sqrt([1 - x, x / 3, x / 3, x / 3])[:, None, None],
        "amplitude_damping": np.sqrt([[[1, 0], [0, 1 - x]], [[0, x], [0, 0]]]),
    }[name]
    return [Gate("unitary", sites + columns, sum(np.kron(k, k.conj()) for k in kraus))]


@kept
def noisy_curve(state: str, step: list[Gate], steps: int, op: Sum) -> Table:
    qubits, ket = len(state), final_vector(state, [])
    gates = [doubled for gate in step for doubled in on_density_matrix(gate, qubits)]
    rho, values = np.outer(ket, ket.conj()).ravel(), []
    for time in range(steps + 1):
        rho = after(gates if time else [], rho)
        product = sum(times(c, string, rho) for string, c in op)
        values.append(np.reshape(product, (2**qubits, -1)).trace().real)
    return np.array(values)


def matrix(op: Sum, qubits: int) -> Any:
    total = scipy.sparse.csr_array((2**qubits, 2**qubits), dtype=complex)
    for string, c in op:
        source, sign, phase = action(string, qubits)
        total += scipy.sparse.csr_array((c * phase * sign, source, np.arange(2**qubits + 1)))
    return total


@kept
def continuous_curves(state: str, h: Sum, moments: list[float], ops: list[Sum]) -> Table:
    """`[t, op]`."""
    generator, vector, rows = -1j * matrix(h, len(state)), final_vector(state, []), []
    for interval in np.diff([0, *moments]):
        vector = expm_multiply(interval * generator, vector) if interval else vector
        rows.append([value_in(vector, op) for op in ops])
    return np.array(rows)


@kept
def correlators(qubits: int, h: Sum, moments: list[float], op: Sum, others: list[Sum]) -> Table:
    """`[t, other]`, at infinite temperature. All the matrices must be real."""
    energies, basis = np.linalg.eigh(matrix(h, qubits).real.toarray())
    own = basis.T @ (matrix(op, qubits).real @ basis)
    phases = np.exp(1j * np.outer(moments, energies))
    products = (own * (basis.T @ (matrix(other, qubits).real @ basis)) for other in others)
    columns = [((phases @ product) * phases.conj()).sum(axis=1).real for product in products]
    table: Table = np.transpose(columns) / 2**qubits
    return table
