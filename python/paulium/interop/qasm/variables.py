"""Declarations of classical variables and aliases, and assignments to them."""

from __future__ import annotations

import functools
import math
from typing import Any

from openqasm3 import ast

from paulium.circuits.parameters import Parameter
from paulium.interop import conditions
from paulium.interop.conditions import Refusal, Word
from paulium.interop.qasm import values
from paulium.interop.qasm.expressions import Evaluator, Qubits, Scope, Variable
from paulium.interop.qasm.recorder import Recorder
from paulium.interop.qasm.sources import check_bits
from paulium.interop.qasm.values import MEASURED, Bits, Unknown
from paulium.interop.steps import Step

_ALIASED = "bits with an alias, like the result of a measurement, can decide only an if or a switch"


class Variables:
    """`changes` grows whenever an assignment may have changed a value.

    A variable of bits has cells, which the circuit keeps up to date. Its value is also known when
    the file is read, unless it has an alias or depends on a measurement.
    """

    def __init__(self, evaluate: Evaluator, recorder: Recorder) -> None:
        self._evaluate = evaluate
        self._recorder = recorder
        self.changes = 0
        # Of the statement that is running.
        self.line = 0
        # The scope of the innermost open branch that a measurement decides.
        self.branch: Scope | None = None

    def make(self, value: Any, kind: str, bits: int | None, mutable: bool) -> Variable:
        """For a value of that type."""
        if kind != "bit" or isinstance(value, list):
            return Variable(self.kept(value), kind, bits, mutable)
        cells = self._recorder.new_cells(1 if bits is None else bits)
        cause = self._store(cells, value)
        return Variable(Bits(cause, cells) if cause else value, kind, bits, mutable, cells=cells)

    def kept(self, value: Any) -> Any:
        """A copy that later measurements do not change."""
        if isinstance(value, list):
            return list(map(self.kept, value))
        if not isinstance(value, Bits):
            return value
        cells = self._recorder.new_cells(len(value.word))
        self._store(cells, value)
        return values.with_word(value, cells)

    def _store(self, cells: Word, value: Any) -> str:
        """Returns why the stored value is not known, if it is not."""
        word: Word
        if isinstance(value, Bits) and len(value.word) == len(cells):
            word, cause = value.word, value.cause
        elif isinstance(value, int) and value >= 0 and value.bit_length() <= len(cells):
            word, cause = conditions.constant(value, len(cells)), ""
        else:
            misfit = f"{len(cells)} bit(s) were given a value of another size or type"
            cause = value.cause if type(value) is Unknown else misfit
            cause = f"line {self.line}: what is set here is read later, but {cause}"
            word = [Refusal(cause)] * len(cells)
        cost = 0 if isinstance(value, Bits) and isinstance(word, range) else len(cells) // 64
        self._recorder.add_classical(Step("store", (), (cells, word)), cost)
        return cause

    def declare(self, node: Any, value: Any, scope: Scope) -> None:
        """`value` is None if the declaration gives none."""
        name = node.identifier.name
        kind, bits = self._evaluate.type(node.type, scope)
        lengths = getattr(node.type, "dimensions", [])
        shape = [self._evaluate.integer(length, scope) for length in lengths]
        check_bits(math.prod(max(length, 1) for length in shape))
        is_input = isinstance(node, ast.IODeclaration) and node.io_identifier.name == "input"
        if is_input and kind in ("float", "angle") and not shape:
            value = Parameter(name)
        elif is_input:
            value = Unknown(f"the input {name!r} must be a float or an angle")
        elif value is None:
            value = 0 if kind == "bit" and not shape else Unknown(f"{name!r} has no value")
        mutable = not is_input and not isinstance(node, ast.ConstantDeclaration)
        scope.declare(name, self.make(_shaped(value, shape, kind, bits), kind, bits, mutable))

    def assign(self, target: Any, value: Any, scope: Scope) -> None:
        indices = getattr(target, "indices", [])
        name = target.name.name if indices else target.name
        variable = scope.find(name)
        if not variable.mutable:
            raise ValueError(f"{name!r} cannot be assigned to")
        old = variable.value
        in_branch = self.branch is not None and not _is_within(self.branch, name, scope)
        if variable.cells is not None:
            chosen = self._evaluate.indexed(Bits("", variable.cells), indices, scope)
            variable.value = self._set_bits(variable, chosen, value, in_branch)
            self.changes += variable.value != old and {type(old), type(variable.value)} != {Bits}
            return
        value = self.kept(value)
        if in_branch:
            variable.value = Unknown(f"{name!r} is set in a branch on a measurement: make it a bit")
        elif not indices:
            variable.value = _shaped(value, _shape(old), variable.kind, variable.bits)
        elif (
            len(indices) == 1 and isinstance(at := indices[0], list) and len(at) <= len(_shape(old))
        ):
            *outer, last = (self._evaluate.integer(index, scope) for index in at)
            current = self._evaluate.value(target, scope)
            row = functools.reduce(list.__getitem__, outer, old)
            row[last] = _shaped(value, _shape(current), variable.kind, variable.bits)
        else:
            variable.value = Unknown(f"assigning to a part of {name!r} is not supported")
        self.changes += 1

    def _set_bits(self, variable: Variable, chosen: Any, value: Any, in_branch: bool) -> Any:
        """Stores the value in the `chosen` cells, and returns what the variable then holds."""
        old, cells = variable.value, variable.cells or ()
        if not isinstance(chosen, Bits):
            return Bits(self._store(cells, chosen), cells)
        if len(chosen.word) in (getattr(value, "width", None), getattr(value, "bits", None)):
            value = values.cast("bit", len(chosen.word), value)
        cause = self._store(chosen.word, value) or (MEASURED.cause if in_branch else "")
        is_part = chosen.word != cells
        if isinstance(old, Bits) and (old.cause == _ALIASED or (is_part and not cause)):
            return old
        if cause:
            return Bits(cause, cells)
        if is_part:
            for k, place in enumerate(map(cells.index, chosen.word)):
                old ^= ((old >> place ^ value >> k) & 1) << place
            value = old
        return values.sized("bit", len(cells), value)

    def alias(self, node: Any, scope: Scope) -> Variable:
        if isinstance(value := self._evaluate.value(node, scope), Qubits):
            return Variable(value)
        self._share(node, scope)
        value = self._evaluate.value(node, scope)
        if not isinstance(value, Bits):
            raise ValueError(value.cause)
        return Variable(value, "bit", len(value.word), True, cells=value.word)

    def _share(self, node: Any, scope: Scope) -> None:
        if isinstance(node, ast.Concatenation):
            self._share(node.lhs, scope)
            self._share(node.rhs, scope)
            return
        while isinstance(node, ast.IndexExpression):
            node = node.collection
        if not isinstance(node, ast.Identifier) or scope.find(node.name).cells is None:
            raise ValueError("an alias must be of qubits or of bits")
        if not (variable := scope.find(node.name)).mutable:
            raise ValueError(f"{node.name!r} cannot be assigned to")
        self.changes += not isinstance(variable.value, Bits)
        variable.value = Bits(_ALIASED, variable.cells or ())


def _is_within(branch: Scope, name: str, scope: Scope) -> bool:
    """Whether the name, as `scope` sees it, was declared in the branch or in a call from it."""
    while name not in scope.names and scope.parent:
        if scope is branch:
            return False
        scope = scope.parent
    return True


def _shape(value: Any) -> list[int]:
    return [len(value), *_shape(value[0] if value else None)] if isinstance(value, list) else []


def _shaped(value: Any, shape: list[int], kind: str, bits: int | None) -> Any:
    """A copy of the value as an array of this shape and type, or as a single value."""
    if not shape:
        return values.cast(kind, bits, value)
    if isinstance(value, Unknown):
        value = [Unknown(value.cause)] * shape[0]
    if not isinstance(value, list) or len(value) != shape[0]:
        raise ValueError(f"an array of {shape[0]} elements is needed")
    return [_shaped(element, shape[1:], kind, bits) for element in value]
