"""Operations as steps."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from paulium._core import Circuit
from paulium.interop.circuit_builder import CircuitBuilder
from paulium.interop.qasm.library import CX, SDG, TDG, H, S, T, X, block, ctrl, p, ry, rz, rzz, u
from paulium.interop.qasm.operations import Block, Broadcast, Controlled, Named, Operation, placed
from paulium.interop.steps import Step, inverse

# The usual circuits for a gate with so many controls, up to a global phase. Most are Qiskit's
# choices too, and a checkpoint is found by its circuit's gates, so they must stay as they are.
_USUAL: dict[tuple[str, int], Callable[..., Block]] = {
    ("X", 1): lambda a: block((S, 1), CX, (ry(-a / 2), 1), CX, (ry(a / 2), 1), (SDG, 1)),
    ("Y", 1): lambda a: block((ry(a / 2), 1), CX, (ry(-a / 2), 1), CX),
    ("Z", 1): lambda a: block((rz(a / 2), 1), CX, (rz(-a / 2), 1), CX),
    ("", 2): lambda a: block((rz(-a / 4), 1), rzz(a / 4), rz(-a / 4)),
    ("p", 1): lambda a: block(rz(a / 2), CX, (rz(-a / 2), 1), CX, (rz(a / 2), 1)),
    ("h", 1): lambda: block((S, 1), (H, 1), (T, 1), CX, (TDG, 1), (H, 1), (SDG, 1)),
    ("swap", 1): lambda: block((CX, 2, 1), ctrl(X, 2), (CX, 2, 1)),
    ("u", 1): lambda theta, phi, lam: block(
        *(p((lam + phi) / 2), (p((lam - phi) / 2), 1), CX),
        *((u(-theta / 2, 0.0, -(phi + lam) / 2), 1), CX, (u(theta / 2, phi, 0.0), 1)),
    ),
    ("x", 2): lambda: block(
        *((H, 2), (CX, 1, 2), (TDG, 2), (CX, 0, 2), (T, 2), (CX, 1, 2), (TDG, 2), (CX, 0, 2)),
        *((T, 1), (T, 2), (H, 2), CX, T, (TDG, 1), CX),
    ),
}


def lower(program: Block, num_qubits: int) -> Circuit:
    builder = CircuitBuilder(num_qubits)

    # Not a generator, which would pass each step up through every level of nesting.
    def add(op: Operation, qubits: Sequence[int], controls: list[int], inverted: bool) -> None:
        """The operation on the first of these qubits, where all the controls are 1."""
        match op:
            case Step():
                if op.kind == "rotation" and (usual := _USUAL.get((op.letters, len(controls)))):
                    add_whole(usual(op.data), [*controls, *qubits[: len(op.letters)]], inverted)
                    return
                steps = [placed(op, qubits, [(q, 1) for q in controls] if controls else ())]
                builder.add(inverse(steps) if inverted else steps)
            case Named():
                name, angles = op.name, op.angles
                on = qubits[: 2 if name == "swap" else 1]
                if (not controls and not angles) or (
                    len(controls) == 1 and name in ("x", "y", "z")
                ):
                    steps = [Step("clifford", [*controls, *on], "c" * len(controls) + name)]
                    builder.add(inverse(steps) if inverted else steps)
                elif usual := _USUAL.get((name, len(controls))):
                    add_whole(usual(*angles), [*controls, *on], inverted)
                else:
                    add(op.body, on, controls, inverted)
            case Block(parts, repeats):
                inverted ^= repeats < 0
                for _ in range(abs(repeats) if parts else 0):
                    for part, places in reversed(parts) if inverted else parts:
                        inner = qubits if places is None else [qubits[q] for q in places]
                        add(part, inner, controls, inverted)
            case Controlled(values, body):
                # A control on 0 is flipped, so that the usual circuits serve it too.
                flips = [Step("clifford", [qubits[k]], "x") for k, v in enumerate(values) if not v]
                builder.add(flips)
                add(body, qubits[len(values) :], [*controls, *qubits[: len(values)]], inverted)
                builder.add(flips)
            case Broadcast(body):
                for row in op.rows():
                    add(body, [qubits[q] for q in row], controls, inverted)

    def add_whole(gate: Block, qubits: list[int], inverted: bool) -> None:
        builder.add([Step("begin", qubits)])
        add(gate, qubits, [], inverted)

    add(program, range(num_qubits), [], False)
    return builder.finish()
