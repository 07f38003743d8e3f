"""Gate calls: which gate a name means, and what modifiers make of it."""

from __future__ import annotations

import math
from typing import Any

from openqasm3 import ast

from paulium.interop.limits import check_expansion
from paulium.interop.qasm import library, values
from paulium.interop.qasm.expressions import Evaluator, Scope
from paulium.interop.qasm.library import Gate
from paulium.interop.qasm.operations import Block, Controlled
from paulium.interop.qasm.powers import power
from paulium.interop.qasm.recorder import Recorder
from paulium.interop.steps import phase

_PHASE = Gate(1, 0, phase, periodic=True)
# 2π more in the angle does not even change their global phase.
_PHASE_GATES = ("gphase", "p", "phase", "u1", "cp", "cphase", "phaseshift", "cphaseshift")


class GateCalls:
    """`has_stdgates` and `is_braket` tell whose U the file means, if just one of them holds."""

    def __init__(self, evaluate: Evaluator, recorder: Recorder) -> None:
        self._evaluate = evaluate
        self._recorder = recorder
        self.has_stdgates = self.is_braket = False

    def find(self, name: str, scope: Scope) -> Gate:
        """The program's own definition comes first."""
        gate = scope.callees.get(name) or library.STANDARD.get(name)
        if gate is None and name == "U":
            gate = library.U.get((self.has_stdgates, self.is_braket), library.OPEN_U)
        if gate is None and not self.has_stdgates and name in library.BRAKET:
            gate, self.is_braket = library.BRAKET[name], True
        if not isinstance(gate, Gate):
            raise ValueError(f"{name!r} is not " + ("a gate" if gate else "defined as a gate"))
        return gate

    def apply(self, node: Any, scope: Scope) -> None:
        evaluate = self._evaluate
        if isinstance(node, ast.QuantumPhase):
            name, gate, arguments = "gphase", _PHASE, [node.argument]
        else:
            name, gate, arguments = node.name.name, self.find(node.name.name, scope), node.arguments
        periodic = gate.periodic and not node.modifiers and scope.owner != "gate"
        angles = [values.real(evaluate.value(argument, scope), periodic) for argument in arguments]
        if gate is library.BRAKET["ms"] and len(angles) == 2:
            angles.append(math.pi / 2)
        if len(angles) != gate.angles:
            raise ValueError(f"{name} takes {gate.angles} angle(s), not {len(angles)}")
        operands = [evaluate.qubits(operand, scope) for operand in node.qubits]
        check_expansion(self._recorder.count + gate.size, len(node.modifiers))
        plain = angles if gate.depth else [values.unwound(x, gate.periodic) for x in angles]
        operation, width = gate.make(*plain), gate.qubits
        open_phase = getattr(operation, "open_phase", "")
        if plain != angles and name not in _PHASE_GATES:
            open_phase = values.NOT_PERIODIC
        for modifier in reversed(node.modifiers):
            kind = modifier.modifier.name
            given = 1 if modifier.argument is None else evaluate.value(modifier.argument, scope)
            if open_phase and ("ctrl" in kind or values.number(given) % 1):
                raise ValueError(open_phase)
            if kind == "inv":
                operation = Block([(operation, None)], -1)
            elif kind == "pow":
                operation = power(operation, values.number(given), width)
            elif (count := values.integer(given)) < 1:
                raise ValueError(f"{kind} takes a positive count, not {count}")
            elif (width := width + count) <= len(operands):
                operation = Controlled((int(kind == "ctrl"),) * count, operation)
            else:
                break
        # A phase may name any qubits after its controls.
        if width > len(operands) or (width < len(operands) and gate is not _PHASE):
            raise ValueError(f"{name} takes {width} qubit(s) here, not {len(operands)}")
        self._recorder.add(operation, operands, scope)
        self._recorder.block.open_phase = open_phase or self._recorder.block.open_phase
