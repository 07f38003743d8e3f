"""One module for each engine, named `with_ENGINE`.

It has a function for each kind of workload that it can do. The function builds the inputs, which
is not timed, and returns the call to time. That call returns the number of terms and a value.
The function returns None for a workload that the engine cannot do.
"""

import math
import operator
from collections.abc import Callable, Collection
from typing import Any

from circuits import Gate, Propagation, String, Sum
from workloads import Algebra

Timed = Callable[[], tuple[int, float]]
Binary = Callable[[Any, Any], Any]


def label(string: String) -> str:
    return " ".join(f"{letter}{qubit}" for letter, qubit in zip(*string, strict=True))


def dense(string: String, qubits: int) -> str:
    letters = dict(zip(string[1], string[0], strict=True))
    return "".join(letters.get(q, "I") for q in range(qubits))


def in_terms_of(work: Propagation, native: Collection[str] = ()) -> list[Gate] | None:
    """The gates as rotations, and the kinds that an engine has. None if there are others."""
    gates = []
    for gate in work.gates:
        if gate.is_rotation or gate.name in native:
            gates.append(gate)
        elif gate.name == "cz":
            gates += [Gate("Z", (q,), math.pi / 2) for q in gate.qubits]
            gates.append(Gate("ZZ", gate.qubits, -math.pi / 2))
        elif gate.name == "unitary":
            gates += fifteen_rotations(gate)
        else:
            return None
    return gates


def fifteen_rotations(gate: Gate) -> list[Gate]:
    from qiskit.synthesis import OneQubitEulerDecomposer, TwoQubitWeylDecomposition

    def euler(matrix: Any, qubit: int) -> list[Gate]:
        theta, phi, lam = OneQubitEulerDecomposer("ZYZ").angles(matrix)
        return [Gate(p, (qubit,), angle) for p, angle in zip("ZYZ", (lam, theta, phi), strict=True)]

    parts, (left, right) = TwoQubitWeylDecomposition(gate.value, fidelity=None), gate.qubits
    core = {"XX": parts.a, "YY": parts.b, "ZZ": parts.c}
    return [
        *euler(parts.K2l, left),
        *euler(parts.K2r, right),
        *(Gate(letters, gate.qubits, -2 * angle) for letters, angle in core.items()),
        *euler(parts.K1l, left),
        *euler(parts.K1r, right),
    ]


def timed_algebra(
    work: Algebra,
    build: Callable[[Sum], Any],
    commutator: Binary,
    product: Binary = operator.mul,
    size: Callable[[Any], int] = len,
) -> Timed:
    """Algebra workloads have no value. Their term counts tell whether engines agree."""
    left = build(work.left)
    if work.squared:
        left = product(left, left)
    right = left if work.right is work.left else build(work.right)
    operation = product if work.operation == "product" else commutator

    def run() -> tuple[int, float]:
        result = right
        for _ in range(work.repeats):
            result = operation(left, result)
        return size(result), 0

    return run
