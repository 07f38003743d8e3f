"""PennyLane's measurements as functions of the means of Pauli sums."""

from __future__ import annotations

import functools
import itertools
import operator
from collections.abc import Container, Hashable, Iterable, Iterator, Mapping
from typing import Any, TypeAlias

import numpy as np
import pennylane as qml
from numpy.typing import NDArray
from pennylane.exceptions import DeviceError
from pennylane.measurements import ProbabilityMP, VarianceMP
from scipy.linalg import hadamard

from paulium.interop.pennylane.circuits import convert_operations
from paulium.interop.pennylane.gates import check_width, takes_bits
from paulium.methods.propagation import propagate
from paulium.operators.pauli_sum import PauliSum

Reals: TypeAlias = NDArray[np.float64]
Numbering: TypeAlias = Mapping[Hashable, int]


class Measurement:
    """`sums` are what must be propagated. The methods take their means."""

    def __init__(self, source: Any, numbering: Numbering) -> None:
        self._source, self._numbering = source, numbering
        self.shape: tuple[int, ...] = ()
        self.is_linear = type(source) is not VarianceMP
        if type(source) is ProbabilityMP:
            self.sums = _parities(source, numbering)
            self.shape = (len(self.sums),)
            return
        if source.obs is None:
            check_width("a function of measured bits", source.wires)
            op = _from_matrix(np.diag(np.asarray(source.eigvals(), float)), source.wires, numbering)
        else:
            op = _hermitian(_as_sum(source.obs, numbering))
        self.sums = [op] if self.is_linear else [op, (op @ op).real]

    def value(self, means: Reals) -> Reals:
        found = self.weights(means) @ means if self.is_linear else means[1] - means[0] ** 2
        return np.reshape(found, self.shape)

    def weights(self, means: Reals) -> Reals:
        """The derivative of each entry of the value by each mean."""
        if not self.is_linear:
            return np.array([[-2 * means[0], 1.0]])
        return np.asarray(hadamard(len(self.sums)) / len(self.sums), float)

    def error_bound(self, means: Reals, bounds: Reals) -> float:
        """For each entry of the value, given those of the means."""
        linear = np.abs(self.weights(means)[0]) @ bounds
        return float(linear if self.is_linear else linear + bounds[0] ** 2)

    def slopes(self, first: int, trainable: Container[int]) -> Iterator[tuple[int, list[PauliSum]]]:
        """The derivatives of `sums` by the observable's trainable data, counted from `first`."""
        for k, path in enumerate(_paths(self._source.obs), first):
            if k in trainable and not takes_bits(path[-1][0]):
                slope = _hermitian(_slope(path, self._numbering))
                yield k, [slope] if self.is_linear else [slope, 2 * (slope @ self.sums[0]).real]


def lacks_derivative(measurement: Any) -> list[bool]:
    """For each entry of its observable's data. Only factors of expval and var have one."""
    scalar = type(measurement) is not ProbabilityMP
    owners = (path[-1][0] for path in _paths(measurement.obs))
    return [not (takes_bits(op) or (scalar and isinstance(op, qml.ops.SProd))) for op in owners]


def total(sums: Iterable[PauliSum]) -> PauliSum:
    """By halves, so that many small sums take no quadratic time."""
    listed = list(sums)
    if len(listed) < 2:
        return listed[0] if listed else PauliSum()
    return total(listed[::2]) + total(listed[1::2])


def _paths(op: Any) -> Iterator[list[tuple[Any, int]]]:
    """For each entry of the data, the operators from `op` down to its owner, and the way taken."""
    if isinstance(op, qml.ops.SProd):
        yield [(op, -1)]
        yield from ([(op, 0), *path] for path in _paths(op.base))
    elif isinstance(op, qml.ops.Sum | qml.ops.Prod):
        for k, operand in enumerate(op.operands):
            yield from ([(op, k), *path] for path in _paths(operand))
    elif op is not None:
        yield from ([(op, -1)] for _ in op.data)


def _slope(path: list[tuple[Any, int]], numbering: Numbering) -> PauliSum:
    slope = _as_sum(path[-1][0].base, numbering)
    for op, k in reversed(path[:-1]):
        if isinstance(op, qml.ops.SProd):
            slope = complex(op.scalar) * slope
        elif isinstance(op, qml.ops.Prod):
            factors = [_as_sum(operand, numbering) for operand in op.operands]
            slope = functools.reduce(operator.matmul, [*factors[:k], slope, *factors[k + 1 :]])
    return slope


def _as_sum(op: Any, numbering: Numbering) -> PauliSum:
    if op.pauli_rep is not None:
        return _from_words(((word.items(), x) for word, x in op.pauli_rep.items()), numbering)
    if isinstance(op, qml.ops.SProd):
        return complex(op.scalar) * _as_sum(op.base, numbering)
    if isinstance(op, qml.ops.Sum):
        return total(_as_sum(operand, numbering) for operand in op.operands)
    if isinstance(op, qml.ops.Prod):
        return functools.reduce(operator.matmul, (_as_sum(x, numbering) for x in op.operands))
    if isinstance(op, qml.SparseHamiltonian):
        return _from_matrix(op.sparse_matrix(), op.wires, numbering)
    if not op.has_matrix:
        raise DeviceError(f"the observable {op.name} is not supported: it has no matrix")
    check_width(f"the observable {op.name}", op.wires)
    return _from_matrix(np.asarray(op.matrix(), complex), op.wires, numbering)


def _from_words(terms: Iterable[tuple[Any, Any]], numbering: Numbering) -> PauliSum:
    """Each term has (wire, letter) pairs and a coefficient."""
    pairs = []
    for factors, value in terms:
        label = " ".join(f"{letter}{numbering[wire]}" for wire, letter in factors if letter != "I")
        pairs.append((label or "I", complex(value)))
    return PauliSum(pairs)


def _from_matrix(matrix: Any, wires: Any, numbering: Numbering) -> PauliSum:
    terms = PauliSum.from_matrix(matrix)
    return _from_words(((zip(wires, word, strict=True), x) for word, x in terms), numbering)


def _hermitian(op: PauliSum) -> PauliSum:
    real, imag = op.real, op.imag.norm()
    # Wide enough for single precision.
    if imag > 1e-6 * real.norm():
        raise ValueError(f"an observable is not Hermitian: its imaginary part has norm {imag:.3g}")
    return real


def _parities(source: Any, numbering: Numbering) -> list[PauliSum]:
    """Every string of I and Z on the measured wires, turned to the measured basis."""
    check_width("probs", source.wires)
    words = itertools.product("IZ", repeat=len(source.wires))
    sums = [_from_words([(zip(source.wires, w, strict=True), 1)], numbering) for w in words]
    if source.obs is None:
        return sums
    _, turn, _ = convert_operations(source.obs.diagonalizing_gates(), numbering)
    return [propagate(op, turn).operator.real for op in sums]
