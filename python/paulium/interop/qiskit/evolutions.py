"""The exact evolution under a sum of products of Paulis and projectors."""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Iterator
from typing import TypeAlias

import numpy as np

from paulium.circuits.parameters import Angle, AngleLike
from paulium.interop.steps import PAULIS, Step, inverse, unitary
from paulium.interop.synthesis import multiplexed

# Past this a product formula serves better than a matrix.
MAX_QUBITS = 8

# The letter on each qubit, and the coefficient.
Term: TypeAlias = tuple[dict[int, str], float]

# Each projector's axis, and its value once that axis is turned into Z.
PROJECTORS = {
    letter: (axis, value)
    for axis, pair in {"Z": "01", "X": "+-", "Y": "rl"}.items()
    for value, letter in enumerate(pair)
}
_INTO_Z = {"X": "h", "Y": "sx"}
_MATRICES = PAULIS | {"I": np.eye(2)}
_MATRICES |= {
    letter: (np.eye(2) + (-1) ** value * PAULIS[axis]) / 2
    for letter, (axis, value) in PROJECTORS.items()
}


def clusters(terms: list[Term]) -> Iterator[list[Term]]:
    """The smallest groups of terms that commute with each other group."""
    # Sets of terms are the bits of an integer.
    holders: dict[int, dict[str, int]] = defaultdict(lambda: defaultdict(int))
    for k, (factors, _) in enumerate(terms):
        for qubit, letter in factors.items():
            holders[qubit][letter] |= 1 << k

    def conflicts(factors: dict[int, str]) -> int:
        odd = skew = orthogonal = 0
        for qubit, ours in factors.items():
            for theirs, holder in holders[qubit].items():
                if PROJECTORS.get(ours, ours)[0] == PROJECTORS.get(theirs, theirs)[0]:
                    if ours != theirs and ours in PROJECTORS and theirs in PROJECTORS:
                        orthogonal |= holder
                elif ours in PAULIS and theirs in PAULIS:
                    odd ^= holder
                else:
                    skew |= holder
        return (odd | skew) & ~orthogonal

    left = (1 << len(terms)) - 1
    while left:
        waiting, group = left & -left, []
        while waiting:
            lowest = waiting & -waiting
            group.append(terms[lowest.bit_length() - 1])
            left ^= lowest
            waiting = (waiting | conflicts(group[-1][0])) & left
        yield group


def evolution(terms: list[Term], time: AngleLike) -> Iterator[Step]:
    """exp(-i time H), with its phase."""
    for group in clusters(terms):
        yield from _of_term(*group[0], time=time) if len(group) == 1 else _of_matrix(group, time)


def _of_term(factors: dict[int, str], coefficient: float, *, time: AngleLike) -> Iterator[Step]:
    paulis = {qubit: letter for qubit, letter in factors.items() if letter in PAULIS}
    axes = {qubit: PROJECTORS[letter] for qubit, letter in factors.items() if letter in PROJECTORS}
    turns = [Step("clifford", [q], _INTO_Z[axis]) for q, (axis, _) in axes.items() if axis != "Z"]
    controls = tuple((qubit, value) for qubit, (_, value) in axes.items())
    yield from turns
    yield Step("rotation", list(paulis), 2 * coefficient * time, "".join(paulis.values()), controls)
    yield from inverse(turns)


def _of_matrix(terms: list[Term], time: AngleLike) -> Iterator[Step]:
    qubits = sorted({qubit for factors, _ in terms for qubit in factors})
    if len(qubits) > MAX_QUBITS:
        raise ValueError(
            f"its terms do not commute, across {len(qubits)} qubits where a matrix may have "
            f"{MAX_QUBITS}: call decompose() to choose a product formula"
        )
    matrix = sum(
        coefficient * functools.reduce(np.kron, [_MATRICES[factors.get(q, "I")] for q in qubits])
        for factors, coefficient in terms
    )
    energies, basis = np.linalg.eigh(matrix)
    if isinstance(time, Angle):
        yield unitary(basis.conj().T, qubits)
        for step in multiplexed(2 * energies, "", (), qubits):
            yield step._replace(data=step.data * time)
        yield unitary(basis, qubits)
    else:
        yield unitary(basis * np.exp(-1j * time * energies) @ basis.conj().T, qubits)
