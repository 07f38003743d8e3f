"""What a program does, with phases kept and nothing expanded.

An operation acts on qubits 0, 1, ... and whatever holds it says which those are.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import repeat
from typing import Any, TypeAlias

from numpy.typing import NDArray

from paulium.circuit import Circuit
from paulium.parameters import AngleLike

# A rotation with up to this many controls is one rotation for each subset of them.
FEW_CONTROLS = 4


@dataclass(slots=True, eq=False)
class Rotation:
    """exp(-i angle P / 2). With no letters it is a phase."""

    letters: str
    angle: AngleLike


@dataclass(slots=True, eq=False)
class Block:
    """Operations in order, each with its qubits, or None for the block's own.

    Negative repeats run the inverse.
    """

    steps: list[tuple[Operation, Sequence[int] | None]] = field(default_factory=list)
    repeats: int = 1
    sizes: dict[int, int] = field(default_factory=dict)


@dataclass(slots=True, eq=False)
class Named:
    """A gate that may have a cheaper form than its body."""

    name: str
    angles: tuple[AngleLike, ...]
    body: Block


@dataclass(slots=True, eq=False)
class Controlled:
    """The body, where the first qubits have these values."""

    values: tuple[int, ...]
    body: Operation


@dataclass(slots=True, eq=False)
class Spectral:
    """The unitary that multiplies column k of the basis by exp(i phases[k])."""

    basis: NDArray[Any]
    phases: NDArray[Any]


@dataclass(slots=True, eq=False)
class Broadcast:
    """The body on each row of the operands, of which a single qubit is in every row."""

    body: Operation
    operands: list[Sequence[int]]

    def __len__(self) -> int:
        return max(map(len, self.operands))

    def rows(self) -> Iterator[tuple[int, ...]]:
        columns = (o if len(o) > 1 else repeat(o[0], len(self)) for o in self.operands)
        return zip(*columns, strict=True)


@dataclass(slots=True, eq=False)
class Measure:
    pass


@dataclass(slots=True, eq=False)
class Reset:
    pass


@dataclass(slots=True, eq=False)
class Channel:
    """Noise or a matrix, which takes no modifiers."""

    append: Callable[[Circuit, Sequence[int]], object]
    commutes_with_dephasing: bool


Operation: TypeAlias = (
    Rotation | Block | Named | Controlled | Spectral | Broadcast | Measure | Reset | Channel
)


def size(operation: Operation, controls: int = 0) -> int:
    """About how many gates it expands to. An empty block counts as one, since it takes time."""
    match operation:
        case Block(steps, repeats, sizes):
            if controls not in sizes:
                once = sum(size(step, controls) for step, _ in steps)
                sizes[controls] = max(abs(repeats) * max(once, 1), 1)
            return sizes[controls]
        case Controlled(values, body):
            return size(body, controls + len(values))
        case Broadcast(body):
            return len(operation) * size(body, controls)
        case _ if controls <= 1:
            return 1
        case Named(body=body):
            return size(body, controls)
        case Spectral(phases=phases):
            return len(phases) * _rotation_size(controls)
        case Rotation(""):
            return sum(map(_rotation_size, range(controls)))
    return _rotation_size(controls)


@functools.cache
def _rotation_size(controls: int) -> int:
    if controls <= FEW_CONTROLS:
        return 1 << controls
    return 2 * _rotation_size(controls // 2) + 2 * _rotation_size(controls - controls // 2)
