"""What a program does, with phases kept and nothing expanded.

An operation acts on qubits 0, 1, ... and whatever holds it says which those are.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import repeat
from typing import TypeAlias

from paulium.circuits.parameters import AngleLike
from paulium.interop.steps import Step
from paulium.interop.synthesis import native_size


@dataclass(slots=True, eq=False)
class Block:
    """Operations in order, each with its qubits, or None for the block's own.

    Negative repeats run the inverse. `open_phase` says why its global phase is not known, if so.
    """

    steps: list[tuple[Operation, Sequence[int] | None]] = field(default_factory=list)
    repeats: int = 1
    sizes: dict[int, int] = field(default_factory=dict)
    open_phase: str = ""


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
class Broadcast:
    """The body on each row of the operands, of which a single qubit is in every row."""

    body: Operation
    operands: list[Sequence[int]]

    def __len__(self) -> int:
        return max(map(len, self.operands))

    def rows(self) -> Iterator[tuple[int, ...]]:
        columns = (o if len(o) > 1 else repeat(o[0], len(self)) for o in self.operands)
        return zip(*columns, strict=True)


Operation: TypeAlias = Step | Block | Named | Controlled | Broadcast


def placed(step: Step, qubits: Sequence[int], controls: Iterable[tuple[int, int]] = ()) -> Step:
    """The step with `qubits[k]` for its qubit k, under more controls."""
    kind, on, data, letters, own, noise = step
    if own:
        controls = [*controls, *((qubits[q], value) for q, value in own)]
    return Step(kind, [qubits[q] for q in on], data, letters, tuple(controls), noise)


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
        case Named(body=body):
            return 1 if controls <= 1 else size(body, controls)
    return native_size(operation, controls)
