"""Operations as the gates of a circuit."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import compress, product
from math import pi

import numpy as np

from paulium.circuit import Circuit
from paulium.interop.qasm.library import CX, SDG, TDG, H, S, T, X, block, ctrl, p, ry, rz, u
from paulium.interop.qasm.operations import (
    FEW_CONTROLS,
    Block,
    Broadcast,
    Channel,
    Controlled,
    Measure,
    Named,
    Operation,
    Reset,
    Rotation,
    Spectral,
)
from paulium.interop.qasm.powers import spectral_matrix
from paulium.parameters import AngleLike

_INVERSES = {"s": "sdg", "sdg": "s", "sx": "sxdg"}

# The usual circuits for a gate with so many controls, up to a global phase. They are Qiskit's
# choices too, and a checkpoint is found by its circuit's gates, so they must stay as they are.
_USUAL: dict[tuple[str, int], Callable[..., Block]] = {
    ("X", 1): lambda a: block((S, 1), CX, (ry(-a / 2), 1), CX, (ry(a / 2), 1), (SDG, 1)),
    ("Y", 1): lambda a: block((ry(a / 2), 1), CX, (ry(-a / 2), 1), CX),
    ("Z", 1): lambda a: block((rz(a / 2), 1), CX, (rz(-a / 2), 1), CX),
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
    lowering = _Lowering(num_qubits)
    lowering.add(program, range(num_qubits), [], False)
    return lowering.circuit


class _Lowering:
    def __init__(self, num_qubits: int) -> None:
        self.circuit = Circuit(num_qubits)
        # A measurement waits here until a gate on its qubit shows that it is not final.
        self._measured: set[int] = set()

    def add(self, op: Operation, qubits: Sequence[int], controls: list[int], inverse: bool) -> None:
        """The operation on the first of these qubits, where all the controls are 1."""
        match op:
            case Rotation(letters, angle):
                on = [*qubits[: len(letters)]]
                self._before_gate(controls + on)
                if not self._add_usual(letters, (angle,), on, controls, inverse):
                    self._rotate(letters, -angle if inverse else angle, on, controls)
            case Named(name, angles, body):
                on = [*qubits[: 2 if name == "swap" else 1]]
                self._before_gate(controls + on)
                if not controls and not angles:
                    self.circuit._clifford(_INVERSES.get(name, name) if inverse else name, on)
                elif len(controls) == 1 and name in ("x", "y", "z"):
                    self.circuit._clifford("c" + name, controls + on)
                elif not self._add_usual(name, angles, on, controls, inverse):
                    self.add(body, on, controls, inverse)
            case Block(steps, repeats):
                inverse ^= repeats < 0
                for _ in range(abs(repeats) if steps else 0):
                    for step, places in reversed(steps) if inverse else steps:
                        inner = qubits if places is None else [qubits[q] for q in places]
                        self.add(step, inner, controls, inverse)
            case Controlled(values, body):
                more = [*qubits[: len(values)]]
                negated = [qubit for qubit, value in zip(more, values, strict=True) if not value]
                self._flip(negated)
                self.add(body, qubits[len(values) :], controls + more, inverse)
                self._flip(negated)
            case Spectral(basis, phases):
                on = [*qubits[: len(phases).bit_length() - 1]]
                self._before_gate(controls + on)
                self._add_spectral(Spectral(basis, -phases if inverse else phases), on, controls)
            case Broadcast(body):
                for row in op.rows():
                    self.add(body, [qubits[q] for q in row], controls, inverse)
            case Measure():
                self._measured.update(qubits)
            case Reset():
                self._measured.difference_update(qubits)
                self.circuit.reset(qubits)
            case Channel(append, commutes_with_dephasing):
                if not commutes_with_dephasing:
                    self._before_gate(qubits)
                append(self.circuit, qubits)

    def _before_gate(self, qubits: Sequence[int]) -> None:
        if self._measured and (measured := self._measured.intersection(qubits)):
            self.circuit.dephase(0.5, sorted(measured))
            self._measured -= measured

    def _flip(self, qubits: list[int]) -> None:
        if qubits:
            self._before_gate(qubits)
            self.circuit.x(qubits)

    def _add_usual(
        self,
        name: str,
        angles: tuple[AngleLike, ...],
        on: list[int],
        controls: list[int],
        inverse: bool,
    ) -> bool:
        if usual := _USUAL.get((name, len(controls))):
            self.add(usual(*angles), controls + on, [], inverse)
        return bool(usual)

    def _add_spectral(self, op: Spectral, on: list[int], controls: list[int]) -> None:
        if not controls:
            self.circuit.unitary(spectral_matrix(op), on)
            return
        # The change of basis undoes itself where a control is 0.
        self.circuit.unitary(op.basis.conj().T, on)
        subsets = list(product((0, 1), repeat=len(on)))
        for subset in subsets:
            signs = (-1) ** (np.array(subsets) @ subset)
            angle = -2 * float(np.mean(signs * op.phases))
            self._rotate("Z" * sum(subset), angle, [*compress(on, subset)], controls)
        self.circuit.unitary(op.basis, on)

    def _rotate(self, letters: str, angle: AngleLike, on: list[int], controls: list[int]) -> None:
        if not letters:
            # A phase where the last control is 1 is a rotation of that control, and half the phase.
            for count in reversed(range(len(controls))):
                angle = angle / 2
                self._rotate("Z", -angle, [controls[count]], controls[:count])
        elif not controls:
            self.circuit._rotations(angle, letters, on)
        elif len(controls) <= FEW_CONTROLS:
            # The projector on the controls is the product of their (1 - Z) / 2.
            for subset in product((0, 1), repeat=len(controls)):
                part = angle * ((-1) ** sum(subset) / 2 ** len(controls))
                self._rotate(
                    letters + "Z" * sum(subset), part, [*on, *compress(controls, subset)], []
                )
        else:
            # Two half rotations cancel, unless the other controls reverse one of them.
            some, others = controls[: len(controls) // 2], controls[len(controls) // 2 :]
            across = "Z" if letters[0] == "X" else "X"
            for sign in (1, -1):
                self._rotate(letters, angle * (sign / 2), on, some)
                self._rotate(across, sign * pi, on[:1], others)
