"""A list of PennyLane's operations as an initial state and a `Circuit`."""

from __future__ import annotations

import functools
from collections.abc import Container, Hashable, Iterable, Mapping
from typing import Any

import numpy as np
import pennylane as qml

from paulium.circuits.circuit import Circuit
from paulium.circuits.parameters import Parameter
from paulium.interop.circuit_builder import CircuitBuilder
from paulium.interop.pennylane.gates import steps_of, takes_angles
from paulium.interop.steps import PAULIS, TOLERANCE
from paulium.operators.states import StateLike, StateVector

# Past this width, an entangled state is prepared by gates.
_MAX_VECTOR_QUBITS = 22
_AXES = {"0": (0, 0, 1), "1": (0, 0, -1), "+": (1, 0, 0), "-": (-1, 0, 0)}
_AXES |= {"r": (0, 1, 0), "l": (0, -1, 0)}


def convert_operations(
    operations: Iterable[Any], numbering: Mapping[Hashable, int], trainable: Container[int] = ()
) -> tuple[StateLike, Circuit, dict[str, float]]:
    """The state, the gates, and the values of their parameters.

    The operations' data are counted in a row, as on a tape. Entry k becomes `Parameter(str(k))` if
    it is an angle and k is in `trainable`.
    """
    width = max(len(numbering), 1)
    start, builder = _Start(width), CircuitBuilder(width)
    values: dict[str, float] = {}
    touched: set[int] = set()
    count = 0
    for op in operations:
        data, qubits = list(op.data), [numbering[wire] for wire in op.wires]
        try:
            for k, value in enumerate(data if takes_angles(op) else ()):
                data[k] = _real(value)
                if count + k in trainable:
                    values[str(count + k)], data[k] = data[k], Parameter(str(count + k))
            if not (touched.isdisjoint(qubits) and start.take(op, qubits)):
                builder.add(steps_of(op, data, numbering))
        except ValueError as error:
            raise ValueError(f"{op.name} on wires {op.wires.tolist()}: {error}") from None
        touched.update(qubits)
        count += len(data)
    circuit = Circuit._wrap(builder.finish())
    # A global phase leaves no rotation behind.
    return start.state(), circuit, {name: values[name] for name in circuit.parameters}


def _real(value: Any) -> float:
    if np.ndim(value):
        raise ValueError(f"a parameter must be one number, not of shape {np.shape(value)}")
    number = complex(value)
    if abs(number.imag) > TOLERANCE:
        raise ValueError(f"a parameter must be real, not {number}")
    return number.real


class _Start:
    """The state before the first gate, as a product of vectors on groups of qubits."""

    def __init__(self, width: int) -> None:
        self._width = width
        self._factors: dict[tuple[int, ...], Any] = {}

    def take(self, op: Any, qubits: list[int]) -> bool:
        """Whether `op`, the first on its qubits, is now part of the state."""
        if isinstance(op, qml.BasisState):
            kets = [np.eye(2)[int(bit)] for bit in op.data[0]]
        elif isinstance(op, qml.StatePrep):
            vector = _normalized(op.data[0])
            kets = _one_qubit_factors(vector.reshape([2] * len(qubits)))
        else:
            return False
        if kets:
            self._factors |= {(qubit,): ket for qubit, ket in zip(qubits, kets, strict=True)}
        elif qubits and self._width <= _MAX_VECTOR_QUBITS:
            self._factors[tuple(qubits)] = vector
        else:
            return False
        return True

    def state(self) -> StateLike:
        order = [qubit for group in self._factors for qubit in group]
        if len(order) > len(self._factors):
            rest = sorted(set(range(self._width)).difference(order))
            factors: list[Any] = [*self._factors.values(), *[[1, 0]] * len(rest)]
            vector = functools.reduce(np.kron, factors)
            axes = np.argsort(order + rest)
            return StateVector(vector.reshape([2] * self._width).transpose(axes).ravel())
        bloch = np.tile([0.0, 0.0, 1.0], (self._width, 1))
        for (qubit,), ket in self._factors.items():
            bloch[qubit] = [np.vdot(ket, PAULIS[letter] @ ket).real for letter in "XYZ"]
        distances = np.abs(bloch[:, None] - list(_AXES.values())).max(axis=2)
        if distances.min(axis=1).max() > TOLERANCE:
            return bloch
        return "".join(np.array(list(_AXES))[distances.argmin(axis=1)])


def _normalized(given: Any) -> Any:
    vector = np.array(given.toarray() if hasattr(given, "toarray") else given, complex).ravel()
    norm = np.linalg.norm(vector)
    # Wide enough for single precision.
    if not abs(norm - 1) < 1e-5:
        raise ValueError(f"the state must have norm 1, not {norm:.6g}")
    return vector / norm


def _one_qubit_factors(tensor: Any) -> list[Any]:
    """Empty if it is entangled. Each line through the largest entry of a product is a factor."""
    peak = np.unravel_index(np.abs(tensor).argmax(), tensor.shape)
    lines = [tensor[(*peak[:k], slice(None), *peak[k + 1 :])] for k in range(tensor.ndim)]
    product = functools.reduce(np.kron, [line / tensor[peak] for line in lines], tensor[peak])
    if np.linalg.norm(product - tensor.ravel()) > TOLERANCE:
        return []
    return [line / np.linalg.norm(line) for line in lines]
