"""Controlled steps and wide matrices as gates of `Circuit`, exactly: no small angle is dropped."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from paulium.interop.steps import (
    MAX_MATRIX_QUBITS,
    Controls,
    Matrix,
    Step,
    controlled,
    eigenphases,
    inverse,
    matrix_in,
    matrix_of,
    phase,
    rotation,
)

# Up to here, the 2ᵏ rotations of a projector on k controls are fewer than those of Toffoli gates.
_FEW_CONTROLS = 8
_UNITARY_TOLERANCE = 1e-8


def native(step: Step) -> Iterator[Step]:
    """Steps with no controls and no matrix past three qubits, equal to `step` up to a phase."""
    support = step.support
    if step.kind == "rotation":
        yield from _controlled_rotation(step)
    elif len(support) <= 3:
        yield Step("unitary", support, matrix_of([step], support))
    else:
        matrix, qubits = matrix_in(step), step.qubits
        if len(qubits) > MAX_MATRIX_QUBITS:
            raise ValueError(f"a matrix may act on {MAX_MATRIX_QUBITS} qubits at most")
        excess = np.abs(matrix.conj().T @ matrix - np.eye(len(matrix))).max()
        if not excess <= _UNITARY_TOLERANCE:
            raise ValueError(f"the matrix is not unitary: U†U is {excess:.3g} from the identity")
        if np.count_nonzero(matrix) == np.count_nonzero(matrix.diagonal()):
            yield from _under(step.controls, diagonal(np.angle(matrix.diagonal()), qubits))
        elif step.controls:
            # Only the eigenvalues need the controls.
            phases, basis = eigenphases(matrix)
            yield from _shannon(basis.conj().T, qubits)
            yield from _under(step.controls, diagonal(phases, qubits))
            yield from _shannon(basis, qubits)
        else:
            yield from _shannon(matrix, qubits)


def native_size(step: Step, controls: int) -> int:
    """About how many gates a step with no controls becomes under this many."""
    width = len(step.qubits)
    if step.kind != "rotation":
        if width + controls <= 3:
            return 1
        entries = 1 << 2 * width
        if not controls:
            return entries // 2
        return entries + (_rotation_size(controls) << width) + native_size(phase(0.0), controls)
    if step.letters or controls <= _FEW_CONTROLS:
        return _rotation_size(controls)
    return sum(map(_rotation_size, range(_FEW_CONTROLS, controls))) + (1 << _FEW_CONTROLS)


def _rotation_size(controls: int) -> int:
    # Past the few, it takes 8 (controls - 4) Toffoli gates, of 7 rotations each.
    return 1 << controls if controls <= _FEW_CONTROLS else 56 * (controls - 4) + 4


def multiplexed(
    angles: Any, letters: str, targets: Sequence[int], selectors: Sequence[int]
) -> Iterator[Step]:
    """A rotation by `angles[k]` where the selectors read k, as a Walsh series of rotations."""
    series = np.asarray(angles, float).reshape([2] * len(selectors))
    rounding = np.finfo(float).eps * np.abs(series).max()
    for axis in range(len(selectors)):
        low, high = series.take(0, axis), series.take(1, axis)
        series = np.stack([low + high, low - high], axis) / 2
    for bits in np.argwhere(~(np.abs(series) <= rounding)):
        chosen = list(itertools.compress(selectors, bits))
        angle = float(series[tuple(bits)])
        yield rotation(angle, letters + "Z" * len(chosen), [*targets, *chosen])


def diagonal(phases: Any, qubits: Sequence[int]) -> Iterator[Step]:
    return multiplexed(-2 * phases, "", (), qubits)


def moved(found: Matrix, wanted: Matrix, qubits: Sequence[int]) -> Iterator[Step]:
    """A unitary that takes orthonormal columns to others, and is near 1 if they are near."""
    found = found.copy()
    for k, goal in enumerate(wanted.T):
        start = found[:, k].copy()
        # Two reflections, which leave the earlier columns alone. The first also sets the phase.
        turn = float(np.angle(np.vdot(start, goal)))
        mirror = start * np.exp(1j * turn) + goal
        for vector, angle in (start, math.pi + turn), (mirror / np.linalg.norm(mirror), math.pi):
            found += (np.exp(1j * angle) - 1) * np.outer(vector, vector.conj() @ found)
            prepare = list(_preparation(vector, qubits))
            yield from inverse(prepare)
            yield from controlled([phase(angle)], tuple((qubit, 0) for qubit in qubits))
            yield from prepare


def _preparation(vector: Any, qubits: Sequence[int]) -> Iterator[Step]:
    for k, qubit in enumerate(qubits):
        halves = np.linalg.norm(vector.reshape(2**k, 2, -1), axis=2)
        yield from multiplexed(2 * np.arctan2(halves[:, 1], halves[:, 0]), "Y", [qubit], qubits[:k])
    yield from diagonal(np.angle(vector), qubits)


def _under(controls: Controls, rotations: Iterator[Step]) -> Iterator[Step]:
    for step in controlled(rotations, controls):
        yield from _controlled_rotation(step)


def _shannon(matrix: Matrix, qubits: Sequence[int]) -> Iterator[Step]:
    """The quantum Shannon decomposition."""
    # A circuit takes far longer over one matrix on three qubits than over its parts.
    if len(qubits) <= 2:
        yield Step("unitary", qubits, matrix)
        return
    from scipy.linalg import cossin

    half = len(matrix) // 2
    after, angles, before = cossin(matrix, half, half, separate=True)
    yield from _either(*before, qubits=qubits)
    yield from multiplexed(2 * angles, "Y", qubits[:1], qubits[1:])
    yield from _either(*after, qubits=qubits)


def _either(if_zero: Matrix, if_one: Matrix, *, qubits: Sequence[int]) -> Iterator[Step]:
    """One of two matrices, as the first qubit chooses: V D W or V D† W, with D diagonal."""
    phases, basis = eigenphases(if_zero @ if_one.conj().T)
    yield from _shannon((basis * np.exp(-0.5j * phases)).conj().T @ if_one, qubits[1:])
    yield from multiplexed(-phases, "Z", qubits[:1], qubits[1:])
    yield from _shannon(basis, qubits[1:])


def _controlled_rotation(step: Step) -> Iterator[Step]:
    angle, letters, targets, controls = step.data, step.letters, step.qubits, step.controls
    while not letters and len(controls) > _FEW_CONTROLS:
        # A phase on a control is a rotation of it, and half of that phase on the others.
        (last, value), controls, angle = controls[-1], controls[:-1], angle / 2
        turn = Step("rotation", [last], -angle if value else angle, "Z", controls)
        yield from _controlled_rotation(turn)
    if len(controls) <= _FEW_CONTROLS:
        for size in range(0 if letters else 1, len(controls) + 1):
            for chosen in itertools.combinations(controls, size):
                share = (-1) ** sum(value for _, value in chosen) / 2 ** len(controls)
                qubits = [*targets, *(qubit for qubit, _ in chosen)]
                yield rotation(angle * share, letters + "Z" * size, qubits)
        return
    # Each half of the controls reverses a quarter turn, so the four cancel unless both halves do.
    first, second = controls[::2], controls[1::2]
    letter = "X" if letters[0] == "Z" else "Z"
    for half, other, sense in [(first, second, -1), (second, first, 1)] * 2:
        yield from _flip(letter, targets[0], half, [qubit for qubit, _ in other])
        yield rotation(angle * (sense / 4), letters, targets)


def _flip(letter: str, target: int, controls: Controls, spare: list[int]) -> Iterator[Step]:
    """A controlled Pauli, from Toffoli gates. Spare qubits may be in any state, and keep it."""
    chain = spare[: len(controls) - 2]
    rungs = [("X", chain[0], controls[:2])]
    rungs += [("X", chain[k], (controls[k + 1], (chain[k - 1], 1))) for k in range(1, len(chain))]
    top = (letter, target, (controls[-1], (chain[-1], 1)))
    for pauli, qubit, pair in [top, *rungs[:0:-1], *rungs] * 2:
        yield from _under(pair, iter([rotation(math.pi, pauli, [qubit]), phase(math.pi / 2)]))
