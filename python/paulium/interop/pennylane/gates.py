"""PennyLane's operations as steps. Each keeps its global phase, which a control would show."""

from __future__ import annotations

import functools
import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pennylane as qml
from pennylane.exceptions import DeviceError

from paulium.circuits.parameters import AngleLike
from paulium.interop.conditions import every, negation
from paulium.interop.steps import (
    END,
    MAX_MATRIX_QUBITS,
    Matrix,
    Readout,
    Step,
    controlled,
    inverse,
    phase,
    rotation,
    unitary,
)
from paulium.interop.synthesis import diagonal
from paulium.operators.pauli_sum import PauliSum

_CLIFFORDS = {qml.H: "h", qml.X: "x", qml.Y: "y", qml.Z: "z", qml.S: "s", qml.SX: "sx"}
_CLIFFORDS |= {qml.CNOT: "cx", qml.CY: "cy", qml.CZ: "cz", qml.SWAP: "swap", qml.ISWAP: "iswap"}
_CHANNELS = {qml.DepolarizingChannel: "depolarize", qml.PhaseFlip: "dephase"}
_CHANNELS |= {qml.AmplitudeDamping: "amplitude_damping"}
_IDLE = (qml.Identity, qml.Barrier, qml.WireCut, qml.Snapshot)
_GENERATED = {
    *(qml.RX, qml.RY, qml.RZ, qml.PhaseShift, qml.U1),
    *(qml.IsingXX, qml.IsingYY, qml.IsingZZ, qml.IsingXY),
    *(qml.CPhaseShift00, qml.CPhaseShift01, qml.CPhaseShift10),
    *(qml.SingleExcitation, qml.SingleExcitationPlus, qml.SingleExcitationMinus),
    *(qml.DoubleExcitation, qml.DoubleExcitationPlus, qml.DoubleExcitationMinus),
    *(qml.OrbitalRotation, qml.FermionicSWAP),
}
_ROTATIONS = _GENERATED | {
    *(qml.Rot, qml.MultiRZ, qml.PauliRot, qml.ops.qubit.special_unitary.TmpPauliRot),
    *(qml.FermionicSingleExcitation, qml.FermionicDoubleExcitation, qml.GlobalPhase),
}
_ARRAYS = (qml.BasisState, qml.StatePrep, qml.QubitUnitary, qml.DiagonalQubitUnitary)
# The letters on the ends of two Jordan-Wigner strings, and their share of a double excitation.
_DOUBLE = dict.fromkeys(("XXYX", "YXYY", "XYYY", "XXXY"), -1 / 8)
_DOUBLE |= dict.fromkeys(("YXXX", "XYXX", "YYYX", "YYXY"), 1 / 8)


def innermost(op: Any) -> Any:
    while isinstance(op, qml.ops.Adjoint | qml.ops.Controlled | qml.ops.Conditional):
        op = op.base
    return op


def is_native(op: Any) -> bool:
    """Whether `steps_of` does better than the operation's decomposition, or there is none."""
    op = innermost(op)
    if type(op) in _CLIFFORDS or type(op) in _ROTATIONS:
        return True
    if isinstance(op, (*_IDLE, *_ARRAYS, qml.operation.Channel, qml.ops.MidMeasure)):
        return True
    # PennyLane cannot always tell whether these two have a decomposition.
    if isinstance(op, qml.ops.Exp | qml.ops.Pow):
        return False
    return bool(op.has_matrix and not op.has_decomposition)


def check_width(what: str, wires: Any) -> None:
    """Probabilities on n wires take 2ⁿ propagations, and a matrix has up to 4ⁿ strings."""
    if len(wires) > MAX_MATRIX_QUBITS:
        raise DeviceError(
            f"{what} is not supported on {len(wires)} wires, only on {MAX_MATRIX_QUBITS} or fewer: "
            "the number of its Pauli strings grows exponentially"
        )


def takes_angles(op: Any) -> bool:
    """Whether its parameters may be symbols."""
    return type(innermost(op)) in _ROTATIONS


def takes_bits(op: Any) -> bool:
    """Whether its parameter is a string of bits, by which nothing has a derivative."""
    bits = (qml.BasisState, qml.ops.qubit.BasisStateProjector)
    return isinstance(innermost(op), bits)


def steps_of(op: Any, data: Sequence[Any], numbering: Mapping[Hashable, int]) -> Iterable[Step]:
    """`data` is that of `op`, with symbols for any of its angles."""
    kind, qubits = type(op), [numbering[wire] for wire in op.wires]
    if kind in _CLIFFORDS:
        return [Step("clifford", qubits, _CLIFFORDS[kind])]
    if kind in _ROTATIONS:
        return _rotations(op, data, qubits)
    if isinstance(op, _IDLE):
        return ()
    if isinstance(op, qml.ops.Adjoint) and is_native(op):
        return inverse(steps_of(op.base, data, numbering))
    if isinstance(op, qml.ops.Controlled) and is_native(op):
        on = (numbering[wire] for wire in op.control_wires)
        controls = tuple(zip(on, map(int, op.control_values), strict=True))
        if not isinstance(op.base, qml.operation.Channel):
            return controlled(steps_of(op.base, data, numbering), controls)
        # The controls of a channel hold deferred measurements, so they can be measured again.
        cells = [str(qubit) for qubit, _ in controls]
        test = every([str(qubit) if bit else negation(str(qubit)) for qubit, bit in controls])
        read = Step("measure", qubits[: len(cells)], Readout(cells))
        return [read, Step("if", (), test), *steps_of(op.base, data, numbering), END]
    if isinstance(op, qml.operation.Channel):
        return [_channel(op, qubits)]
    if isinstance(op, qml.BasisState):
        return [Step("clifford", [q], "x") for q, bit in zip(qubits, data[0], strict=True) if bit]
    if isinstance(op, qml.DiagonalQubitUnitary):
        if not np.allclose(np.abs(data[0]), 1, rtol=0, atol=1e-6):
            raise ValueError("it is not unitary")
        return diagonal(np.angle(np.asarray(data[0], complex)), qubits)
    if op.has_decomposition and not isinstance(op, qml.QubitUnitary):
        return [s for part in op.decomposition() for s in steps_of(part, part.data, numbering)]
    if not (op.has_matrix or op.has_sparse_matrix):
        raise DeviceError(f"{op.name} is not supported: it has no decomposition and no matrix")
    check_width(op.name, qubits)
    matrix = op.matrix() if op.has_matrix else op.sparse_matrix().toarray()
    return [unitary(_in_double_precision([matrix])[0], qubits)]


def _rotations(op: Any, angles: Sequence[AngleLike], qubits: list[int]) -> list[Step]:
    kind: Any = type(op)
    angle = angles[0]
    if kind is qml.Rot:
        return [rotation(turn, axis, qubits) for turn, axis in zip(angles, "ZYZ", strict=True)]
    if kind is qml.GlobalPhase:
        return [phase(-angle)]
    terms: Iterable[tuple[str, float]]
    if kind in _GENERATED:
        terms = _generator(kind)
    elif kind is qml.MultiRZ:
        terms = [("Z" * len(qubits), 1)]
    elif kind is qml.FermionicSingleExcitation:
        between = "Z" * (len(qubits) - 2)
        terms = [(f"X{between}Y", 0.5), (f"Y{between}X", -0.5)]
    elif kind is qml.FermionicDoubleExcitation:
        low, high = ("Z" * (len(op.hyperparameters[name]) - 2) for name in ("wires1", "wires2"))
        terms = [(low.join(ends[:2]) + high.join(ends[2:]), x) for ends, x in _DOUBLE.items()]
    else:
        terms = [(op.hyperparameters["pauli_word"], 1)]
    return [
        rotation(
            angle * share,
            word.replace("I", ""),
            [qubit for qubit, letter in zip(qubits, word, strict=True) if letter != "I"],
        )
        for word, share in terms
    ]


@functools.cache
def _generator(kind: Any) -> list[tuple[str, float]]:
    """Each string's share of the angle. PennyLane's gate is exp(i angle generator)."""
    wires = range(kind.num_wires)
    with qml.QueuingManager.stop_recording():
        matrix = qml.matrix(kind(0.0, wires=wires).generator(), wire_order=wires)
    terms = [(word, -2 * value.real) for word, value in PauliSum.from_matrix(matrix)]
    # In FermionicSWAP only the sum of the diagonal strings commutes with the sum of the others.
    return sorted(terms, key=lambda term: set(term[0]) <= {"I", "Z"})


def _channel(op: Any, qubits: list[int]) -> Step:
    kind = type(op)
    if kind in _CHANNELS:
        return Step("channel", qubits, (_CHANNELS[kind], [float(op.data[0])]))
    if kind is qml.PauliError:
        letters = op.hyperparameters["operators"]
        term = letters, range(len(letters)), float(op.data[0])
        return Step("strings", qubits, ("pauli_error", [term]))
    if kind is qml.BitFlip:
        return Step("channel", qubits, ("pauli_channel", [float(op.data[0]), 0.0, 0.0]))
    if kind is qml.PhaseDamping:
        gamma = float(op.data[0])
        if not 0 <= gamma <= 1:
            raise ValueError(f"gamma must be between 0 and 1, not {gamma}")
        return Step("channel", qubits, ("dephase", [(1 - math.sqrt(1 - gamma)) / 2]))
    if len(qubits) > 3:
        raise DeviceError(f"{op.name} is not supported on more than three wires")
    return Step("kraus", qubits, _in_double_precision(op.kraus_matrices()))


def _in_double_precision(matrices: Sequence[Any]) -> list[Matrix]:
    """JAX and PyTorch round to single precision, after which ΣK†K is too far from 1 to pass."""
    given = [np.asarray(matrix) for matrix in matrices]
    wide = [matrix.astype(complex) for matrix in given]
    if any(matrix.dtype in (np.float32, np.complex64) for matrix in given):
        excess = sum(matrix.conj().T @ matrix for matrix in wide) - np.eye(len(wide[0]))
        if np.abs(excess).max() < 1e-5:
            return [matrix - matrix @ excess / 2 for matrix in wide]
    return wide
