"""Runs an OpenQASM 3 program's statements: its loops, branches, definitions and includes."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from openqasm3 import ast, dumps

from paulium.files.text import Opener
from paulium.interop.limits import check_expansion
from paulium.interop.qasm import arithmetic, library, syntax, values
from paulium.interop.qasm.expressions import Evaluator, Qubits, Scope, Variable
from paulium.interop.qasm.gate_calls import GateCalls
from paulium.interop.qasm.library import Gate
from paulium.interop.qasm.operations import Block
from paulium.interop.qasm.pragmas import read_pragma
from paulium.interop.qasm.recorder import Recorder
from paulium.interop.qasm.sources import Includes
from paulium.interop.qasm.values import Bits, Unknown
from paulium.interop.qasm.variables import Variables
from paulium.interop.steps import ELSE, END, NO_LOOPS, Step

_BRAKET_PRAGMA = re.compile(r"^[ \t]*#?pragma\s+braket\b", re.MULTILINE)
# How Qiskit defines cx in a file with no library. That is a CX only with Qiskit's U.
_QISKIT_CX = re.compile(r"gate cx(?:_\d+)? (\w+, \w+) \{\s*ctrl @ U\(pi, 0, pi\) \1;\s*\}\s*")
_NO_PULSES = "pulses and calibrations have no meaning here"
_REFUSED = {
    "WhileLoop": f"while: {NO_LOOPS}",
    "BreakStatement": f"break_loop: {NO_LOOPS}",
    "ContinueStatement": f"continue_loop: {NO_LOOPS}",
    "EndStatement": "end is classical control, which has no meaning here",
    "ExternDeclaration": "an extern function cannot be run",
    "CalibrationGrammarDeclaration": _NO_PULSES,
    "CalibrationStatement": _NO_PULSES,
    "CalibrationDefinition": _NO_PULSES,
}


class _LocatedError(ValueError):
    """Its message starts with a line."""


class _Return(Exception):  # noqa: N818
    """Carries a subroutine's result."""


@dataclass(frozen=True)
class _Subroutine:
    node: Any
    label: str
    outside: Scope
    size: int
    depth: int


def run(text: str, path: Path, opener: Opener) -> Recorder:
    program = _Program(path, opener)
    program.run_file(text)
    return program.recorder


class _Program:
    def __init__(self, path: Path, opener: Opener) -> None:
        self.recorder = Recorder()
        self._evaluate = Evaluator(self.recorder.physical_qubit, self._call)
        self.gates = GateCalls(self._evaluate, self.recorder)
        self._variables = Variables(self._evaluate, self.recorder)
        self._includes = Includes(path, opener)
        self._file = ""
        constants = {name: Variable(value) for name, value in values.CONSTANTS.items()}
        self._global = Scope(Scope(names=constants))
        self._depth = 0
        self._results: dict[int, list[Any]] = {}
        # The product of the rounds that each open loop has left.
        self._rounds_left = 1

    def run_file(self, text: str) -> None:
        self.gates.is_braket |= bool(_BRAKET_PRAGMA.search(text))
        for line, statement in syntax.parse(text):
            self._run(statement, self._global, line)

    def _run_block(self, statements: list[Any], scope: Scope) -> None:
        self._depth += 1
        try:
            check_expansion(0, self._depth)
            for statement in statements:
                self._run(statement, scope, statement.span.start_line)
        finally:
            self._depth -= 1

    def _run(self, node: Any, scope: Scope, line: int) -> None:
        try:
            self._variables.line = line
            self._statement(node, scope)
        except _LocatedError:
            raise
        except (ValueError, ArithmeticError) as error:
            raise _LocatedError(f"line {line}: {error}") from None

    def _statement(self, node: Any, scope: Scope) -> None:
        evaluate = self._evaluate
        match node:
            case ast.QuantumGate() | ast.QuantumPhase():
                self.gates.apply(node, scope)
            case ast.QuantumBarrier() | ast.DelayInstruction():
                # They do nothing, but a physical qubit that they name is part of the circuit.
                for operand in node.qubits:
                    evaluate.qubits(operand, scope)
            case ast.QuantumMeasurementStatement():
                result = self._value(node.measure, scope)
                if node.target:
                    with self._calling_once(node.target):
                        self._variables.assign(node.target, result, scope)
            case ast.QuantumReset():
                self.recorder.add(Step("reset", [0]), [evaluate.qubits(node.qubits, scope)], scope)
            case ast.QubitDeclaration():
                scope.declare(
                    node.qubit.name, Variable(self.recorder.new_qubits(evaluate.size(node, scope)))
                )
            case ast.ClassicalDeclaration() | ast.ConstantDeclaration() | ast.IODeclaration():
                given = getattr(node, "init_expression", None)
                self._variables.declare(node, given and self._value(given, scope), scope)
            case ast.ClassicalAssignment():
                result = evaluate.value(node.rvalue, scope)
                with self._calling_once(node.lvalue):
                    if node.op.name != "=":
                        old = evaluate.value(node.lvalue, scope)
                        result = arithmetic.binary(node.op.name[:-1], old, result)
                    self._variables.assign(node.lvalue, result, scope)
            case ast.AliasStatement():
                with self._calling_once(node.value):
                    scope.declare(node.target.name, self._variables.alias(node.value, scope))
            case ast.QuantumGateDefinition() | ast.SubroutineDefinition():
                self._define(node)
            case ast.ForInLoop():
                self._loop(node, scope)
            case ast.BranchingStatement():
                condition = evaluate.value(node.condition, scope)
                self._branch([(condition, node.if_block), (True, node.else_block)], scope)
            case _ if type(node).__name__ == "SwitchStatement":
                self._switch(node, scope)
            case ast.Box():
                if node.annotations:
                    raise ValueError("a box with annotations may not mean what its gates do")
                self._run_block(node.body, scope.inner())
            case ast.CompoundStatement():
                self._run_block(node.statements, scope.inner())
            case ast.ExpressionStatement():
                if isinstance(evaluate.value(node.expression, scope), Qubits):
                    raise ValueError("the statement names qubits but no gate")
            case ast.ReturnStatement():
                raise _Return(node.expression and self._value(node.expression, scope))
            case ast.Include():
                self._include(node.filename)
            case ast.Pragma():
                self._pragma(node.command, scope)
            case _ if type(node).__name__ == "QuantumNop":
                self._statement(ast.QuantumBarrier(node.operands), scope)
            case _:
                kind = type(node).__name__
                raise ValueError(_REFUSED.get(kind, f"this {kind} is not supported"))

    def _include(self, name: str) -> None:
        if name == "stdgates.inc":
            self.gates.has_stdgates = True
            return
        outer, self._file = self._file, name
        with self._includes.open(name) as text:
            self.run_file(text)
        self._file = outer

    def _pragma(self, command: str, scope: Scope) -> None:
        if action := read_pragma(command):
            step, text = action
            try:
                [(_, statement)] = syntax.parse(f"barrier {text}\n;")
            except ValueError:
                raise ValueError(f"the pragma's qubits cannot be read: {text!r:.40}") from None
            operands = [self._evaluate.qubits(operand, scope) for operand in statement.qubits]
            qubits = [Qubits((q,), False) for operand in operands for q in operand.indices]
            if len(qubits) != len(step.qubits):
                raise ValueError(f"the pragma takes {len(step.qubits)} qubit(s), not {len(qubits)}")
            self.recorder.add(step, qubits, scope)

    def _value(self, node: Any, scope: Scope) -> Any:
        """The value of an expression or of a measurement."""
        if not isinstance(node, ast.QuantumMeasurement):
            return self._evaluate.value(node, scope)
        cells = self.recorder.measure(self._evaluate.qubits(node.qubit, scope), scope)
        return Bits(values.MEASURED.cause, cells)

    def _switch(self, node: Any, scope: Scope) -> None:
        target = self._evaluate.value(node.target, scope)
        cases = [
            (arithmetic.binary("==", target, self._evaluate.integer(label, scope)), body.statements)
            for labels, body in node.cases
            for label in labels
        ]
        self._branch([*cases, (True, node.default.statements if node.default else [])], scope)

    def _branch(self, cases: list[tuple[Any, list[Any]]], scope: Scope) -> None:
        """Runs the first block whose condition holds. The last condition is True."""
        outer, opened = self._variables.branch, 0
        try:
            for condition, block in cases:
                holds, inner = values.cast("bool", None, condition), scope.inner()
                if measured := isinstance(holds, Bits):
                    self.recorder.add_classical(Step("if", (), holds.word[0]), 1)
                    opened += 1
                elif not values.known(holds):
                    continue
                self._variables.branch = inner if opened else outer
                self._run_block(block, inner)
                if not measured:
                    break
                self.recorder.add_classical(ELSE)
        except _Return:
            if opened:
                raise ValueError("return cannot stand in a branch on a measurement") from None
            raise
        finally:
            self._variables.branch = outer
        for _ in range(opened):
            self.recorder.add_classical(END)

    def _loop(self, node: Any, scope: Scope) -> None:
        kind, bits = self._evaluate.type(node.type, scope)
        rounds: Sequence[Any]
        if isinstance(node.set_declaration, ast.RangeDefinition):
            rounds = self._evaluate.range(node.set_declaration, scope)
        elif isinstance(listed := self._evaluate.value(node.set_declaration, scope), list):
            rounds = self._variables.kept(listed)
        elif isinstance(listed, Bits | values.Sized) and listed.kind == "bit":
            word = values.word_of(self._variables.kept(listed))
            rounds = [values.with_word(listed, [bit], "bit") for bit in word]
        else:
            values.known(listed)
            raise ValueError("a loop runs over a range, a set, an array or bits")
        recorder, variables, outer = self.recorder, self._variables, self._rounds_left
        # A range may be too long for len.
        left = len(rounds[: 1 << 62])
        try:
            for value in rounds:
                value = values.integer(value) if kind in ("int", "uint") else value
                counter, inner = (
                    Variable(values.cast(kind, bits, value), kind, bits, True),
                    scope.inner(),
                )
                inner.declare(node.identifier.name, counter)
                count, changes, first = recorder.count, variables.changes, len(recorder.block.steps)
                self._rounds_left = outer * left
                self._run_block(node.block, inner.inner())
                recorder.spend(recorder.count == count)
                cost = recorder.count - count
                # Refuse now if the rounds to come, were they like this one, would pass the limit.
                check_expansion(count + cost * outer * left)
                if not counter.was_read and changes == variables.changes:
                    # Nothing that this round read will differ in a later one.
                    recorder.repeat(first, left)
                    recorder.spend(cost * (left - 1))
                    return
                left -= 1
        finally:
            self._rounds_left = outer

    def _define(self, node: Any) -> None:
        name, own = node.name.name, self._global.callees
        if name in own:
            raise ValueError(f"{name!r} is already defined")
        if name.startswith("cx") and _QISKIT_CX.fullmatch(dumps(node)):
            own[name] = library.STANDARD["cx"]
            return
        # Names are bound now, so a later definition cannot change this one, and none can recur.
        calls = [
            (call.name.name, self.gates.find(call.name.name, self._global))
            if isinstance(call, ast.QuantumGate)
            else (call.name.name, own[call.name.name])
            for call in syntax.walk(node.body)
            if isinstance(call, ast.QuantumGate)
            or (isinstance(call, ast.FunctionCall) and call.name.name in own)
        ]
        total = max(sum(callee.size for _, callee in calls), 1)
        depth = 1 + max((callee.depth for _, callee in calls), default=0)
        try:
            check_expansion(total, depth)
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None
        named = {inner.name for inner in syntax.walk(node) if isinstance(inner, ast.Identifier)}
        seen = {key: self._global.names[key] for key in named if key in self._global.names}
        outside = Scope(self._global.parent, callees=dict(calls), names=seen)
        label = f"{name} in {self._file}" if self._file else name
        if isinstance(node, ast.SubroutineDefinition):
            own[name] = _Subroutine(node, label, outside, total, depth)
            return

        @functools.lru_cache(maxsize=1024, typed=True)
        def make(*angles: Any) -> Block:
            scope = Scope(outside, "gate", outside.callees)
            for argument, angle in zip(node.arguments, angles, strict=True):
                scope.declare(argument.name, Variable(angle))
            for index, qubit in enumerate(node.qubits):
                scope.declare(qubit.name, Variable(Qubits((index,), False)))
            with self.recorder.gate_body() as body, _inside(label):
                self._run_block(node.body, scope)
            return body

        own[name] = Gate(len(node.arguments), len(node.qubits), make, total, depth)

    @contextmanager
    def _calling_once(self, target: Any) -> Iterator[None]:
        """A target may be evaluated several times, but a call in its index must act once."""
        plain = isinstance(target, ast.Identifier)
        calls = [] if plain else [x for x in syntax.walk(target) if isinstance(x, ast.FunctionCall)]
        self._results |= {id(call): [] for call in calls}
        yield
        for call in calls:
            del self._results[id(call)]

    def _call(self, node: Any, caller: Scope) -> Any:
        if not (results := self._results.get(id(node), [])):
            results.append(self._run_subroutine(node, caller))
        return results[0]

    def _run_subroutine(self, node: Any, caller: Scope) -> Any:
        name = node.name.name
        callee = caller.callees[name]
        if not isinstance(callee, _Subroutine):
            raise ValueError(f"the gate {name} needs qubits")
        declared = callee.node.arguments
        if len(node.arguments) != len(declared):
            raise ValueError(f"{name} takes {len(declared)} argument(s), not {len(node.arguments)}")
        scope = Scope(callee.outside, "subroutine", callee.outside.callees)
        for argument, given in zip(declared, node.arguments, strict=True):
            scope.declare(argument.name.name, self._argument(argument, scope, given, caller))
        check_expansion(self.recorder.count + callee.size)
        self.recorder.spend(1)
        result = None
        try:
            with _inside(callee.label):
                self._run_block(callee.node.body, scope)
        except _Return as returned:
            result = returned.args[0]
        if result is None or callee.node.return_type is None:
            return Unknown(f"{name} returns no value")
        return values.cast(*self._evaluate.type(callee.node.return_type, callee.outside), result)

    def _argument(self, declared: Any, scope: Scope, given: Any, caller: Scope) -> Variable:
        if isinstance(declared, ast.QuantumArgument):
            indices = self._evaluate.qubits(given, caller).indices
            length = self._evaluate.size(declared, scope)
            count = 1 if length is None else length
            if len(indices) != count:
                raise ValueError(f"{declared.name.name} takes {count} qubit(s), not {len(indices)}")
            return Variable(Qubits(indices, length is not None))
        kind, bits = self._evaluate.type(declared.type, scope)
        value = self._evaluate.value(given, caller)
        if not isinstance(declared.type, ast.ArrayReferenceType):
            return self._variables.make(values.cast(kind, bits, value), kind, bits, True)
        if declared.access.name != "readonly":
            raise ValueError("an array can be passed only as readonly")
        return Variable(value, kind, bits)


@contextmanager
def _inside(label: str) -> Iterator[None]:
    """An error in a definition gets the definition's name, and then the line of the call."""
    try:
        yield
    except _LocatedError as error:
        raise ValueError(f"{label}: {error}") from None
