"""The `pow` modifier."""

from __future__ import annotations

import math

import numpy as np

from paulium.circuits.parameters import Angle, AngleLike
from paulium.interop import steps
from paulium.interop.qasm import library
from paulium.interop.qasm.operations import Block, Controlled, Named, Operation, placed, size
from paulium.interop.steps import MAX_MATRIX_QUBITS, TOLERANCE, Step

# A whole power that would make more gates than this becomes a matrix, if that is one gate.
_MOST_REPEATED = 1000
# A matrix's rounding grows with its exponent.
_HIGHEST_POWER = 1 << 20


def power(operation: Operation, exponent: float, width: int) -> Operation:
    """The principal power."""
    whole = exponent.is_integer()

    def scales(phase: AngleLike) -> bool:
        return whole or (not isinstance(phase, Angle) and abs(phase) < math.pi * (1 - TOLERANCE))

    match operation:
        case Controlled(values, body):
            return Controlled(values, power(body, exponent, width - len(values)))
        case Step("rotation", _, angle) if scales(angle / 2):
            return operation._replace(data=angle * exponent)
        case Named("p", (angle,)) if scales(angle):
            return library.p(angle * exponent)
        case Named(angles=()) if whole:
            # The fourth power of each is the identity.
            return Block([(operation, None)], (int(exponent) + 1) % 4 - 1)
        case Named("z" | "s" | "sdg" as name):
            return library.p({"z": 1, "s": 0.5, "sdg": -0.5}[name] * math.pi * exponent)
    repeated = Block([(operation, None)], int(exponent))
    if whole and (
        width > 3 or size(repeated) <= _MOST_REPEATED or abs(exponent) <= size(operation)
    ):
        return repeated
    try:
        if width > MAX_MATRIX_QUBITS:
            raise ValueError(f"a gate on more than {MAX_MATRIX_QUBITS} qubits")
        if abs(exponent) > _HIGHEST_POWER:
            raise ValueError("this gate, to so high a power,")
        raised = steps.principal_power([_one_step(operation, width, {})], exponent, range(width))
    except ValueError as error:
        if whole:
            return repeated
        raise ValueError(
            f"pow({exponent:g}) of {error} needs a whole exponent: scale its angles instead"
        ) from None
    return raised if width else steps.phase(float(np.angle(raised.data[0, 0])))


def _one_step(operation: Operation, width: int, known: dict[tuple[Block, int], Step]) -> Step:
    """Each block is multiplied out once, so neither definitions nor loops are expanded."""
    match operation:
        case Step(data=Angle()):
            raise ValueError("a gate that depends on an input")
        case Step("rotation" | "unitary"):
            return operation
        case Named(body=body):
            return _one_step(body, width, known)
        case Controlled(values, body):
            inner = _one_step(body, width - len(values), known)
            return placed(inner, range(len(values), width), enumerate(values))
        case Block(parts, repeats):
            if (operation, width) not in known:
                own = range(width)
                places = ((part, own if on is None else on) for part, on in parts)
                once = (placed(_one_step(part, len(on), known), on) for part, on in places)
                matrix = np.linalg.matrix_power(steps.matrix_of(once, own), repeats)
                known[operation, width] = steps.unitary(matrix, own)
            return known[operation, width]
    raise ValueError("a gate that is not unitary")
