"""One module for each engine, named `with_ENGINE`.

It has a function for each kind of workload that it can do. The function builds the inputs, which
is not timed, and returns the call to time. That call reports `terms` and a `value`.
The function returns None for a workload that the engine cannot do.
"""

import dataclasses
import importlib
import math
import operator
from collections.abc import Callable, Collection
from typing import Any

from circuits import Gate, Propagation, String, Sum
from timer import Call, Figures
from workloads import WORKLOADS, Algebra

Binary = Callable[[Any, Any], Any]


def prepare(name: str, engine: str = "paulium", scale: float = 1, calls: int = 0) -> Call | None:
    """A workload on an engine, at `scale` times its threshold. `calls` replaces its own."""
    work = WORKLOADS[name]()
    if isinstance(work, Propagation):
        calls = calls or work.calls
        work = dataclasses.replace(work, threshold=work.threshold * scale)
    module = importlib.import_module("engines.with_" + engine.replace("-", "_"))
    kinds = (kind.__name__.lower() for kind in type(work).__mro__)
    build = next((getattr(module, kind) for kind in kinds if hasattr(module, kind)), None)
    call: Call | None = build(work) if build else None
    if call is None:
        return None

    def repeated() -> Figures:
        for _ in range(calls - 1):
            call()
        return call()

    return repeated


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


def algebra_call(
    work: Algebra, build: Callable[[Sum], Any], commutator: Binary, product: Binary
) -> Callable[[], Any]:
    """The call returns the last product or commutator."""
    left = build(work.left)
    if work.squared:
        left = product(left, left)
    right = left if work.right is work.left else build(work.right)
    operation = product if work.operation == "product" else commutator

    def run() -> Any:
        result = right
        for _ in range(work.repeats):
            result = operation(left, result)
        return result

    return run


def timed_algebra(
    work: Algebra,
    build: Callable[[Sum], Any],
    commutator: Binary,
    product: Binary = operator.mul,
    size: Callable[[Any], int] = len,
) -> Call:
    """Algebra workloads have no value. Their term counts tell whether engines agree."""
    run = algebra_call(work, build, commutator, product)
    return lambda: {"terms": size(run()), "value": 0}
