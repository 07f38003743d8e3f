"""The states in which expectation values are taken."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from paulium import _checks, _core


class StabilizerState:
    """The state that signed Pauli strings stabilise.

    Args:
        generators: Labels with an optional sign, such as `"-X0 X1"`, or one-term sums. They must
            commute and be independent. With fewer of them than qubits, the state is the even
            mixture of all that they stabilise.

    >>> PauliSum("YY + ZI").expectation(StabilizerState(["XX", "ZZ"]))
    -1.0
    """

    def __init__(self, generators: Iterable[Any]) -> None:
        if isinstance(generators, str) or not isinstance(generators, Iterable):
            raise _checks.wrong_type("generators", "a list of labels", generators)
        # stim writes the identity as an underscore.
        self.generators = tuple(str(generator).replace("_", "I") for generator in generators)
        self._raw = _core.State.stabilizer(self.generators)

    def __repr__(self) -> str:
        return f"StabilizerState({list(self.generators)})"

    def __reduce__(self) -> tuple[Any, ...]:
        return StabilizerState, (self.generators,)


class StateVector:
    """A simulator's state vector. It must have norm 1.

    Args:
        amplitudes: 2**n of them. They are copied.
        bit_order: "big" if qubit 0 is the most significant bit of an index, as in Cirq and
            PennyLane. "little" if it is the least, as in Qiskit.

    >>> PauliSum("Z0").expectation(StateVector([0, 1, 0, 0], bit_order="little"))
    -1.0
    """

    def __init__(self, amplitudes: ArrayLike, bit_order: str = "big") -> None:
        vector = _checks.array("amplitudes", amplitudes, dimensions=1)
        self._raw = _core.State.vector(vector, is_big(bit_order))

    def __repr__(self) -> str:
        return f"<StateVector on {self._raw.num_qubits} qubits>"


class MatrixProductState:
    """A matrix product state, such as a ground state from DMRG. It is normalised here.

    Args:
        tensors: One array of shape (left, 2, right) for each qubit, qubit 0 first, in any gauge.
            The bonds at both ends are 1. They are copied.

    >>> bell = MatrixProductState([np.eye(2).reshape(1, 2, 2), np.eye(2).reshape(2, 2, 1)])
    >>> round(PauliSum("XX + ZI").expectation(bell), 12)
    1.0
    """

    def __init__(self, tensors: Iterable[ArrayLike]) -> None:
        if isinstance(tensors, str) or not isinstance(tensors, Iterable):
            raise _checks.wrong_type("tensors", "a list of arrays", tensors)
        arrays = [np.asarray(tensor) for tensor in tensors]
        for qubit, array in enumerate(arrays):
            if array.dtype.kind not in "iufc" or array.ndim != 3 or array.shape[1] != 2:
                raise ValueError(
                    f"tensors: that of qubit {qubit} must be numbers of shape (left, 2, right), "
                    f"not {array.dtype} of shape {array.shape}"
                )
        self._raw = _core.State.matrix_product(arrays)
        self._bond = max(len(array) for array in arrays)

    def __repr__(self) -> str:
        return f"<MatrixProductState on {self._raw.num_qubits} qubits, bonds up to {self._bond}>"


StateObject: TypeAlias = StabilizerState | StateVector | MatrixProductState
StateLike: TypeAlias = str | StateObject | ArrayLike


def is_big(bit_order: str) -> bool:
    if bit_order not in ("big", "little"):
        raise ValueError(f'bit_order must be "big" or "little", not {bit_order!r}')
    return bit_order == "big"


def as_state(state: StateLike) -> _core.State:
    if isinstance(state, str):
        return _core.State(state)
    if isinstance(state, StateObject):
        return state._raw
    vectors = np.asarray(state)
    kinds = (
        "a string over 01+-rl, Bloch vectors, a StabilizerState, a StateVector or a "
        "MatrixProductState"
    )
    if vectors.dtype.kind not in "iufc" or vectors.ndim == 0:
        raise _checks.wrong_type("state", kinds, state)
    if vectors.dtype.kind == "c" or vectors.ndim > 2 or vectors.shape[-1] != 3:
        raise ValueError(
            f"state must be {kinds}, not a {vectors.dtype} array of shape {vectors.shape}"
        )
    return _core.State.bloch(vectors.reshape(-1, 3).astype(float).tolist())
