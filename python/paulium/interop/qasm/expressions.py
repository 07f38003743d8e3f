"""Names in their scopes, and the values of expressions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from openqasm3 import ast

from paulium.interop.conditions import Word
from paulium.interop.qasm import arithmetic, values
from paulium.interop.qasm.sources import check_bits
from paulium.interop.qasm.syntax import walk
from paulium.interop.qasm.values import Bits, Unknown, integer


@dataclass(slots=True)
class Qubits:
    indices: Sequence[int]
    register: bool


@dataclass(slots=True)
class Variable:
    value: Any
    kind: str = ""
    bits: int | None = None
    mutable: bool = False
    was_read: bool = False
    # Where a variable of bits is kept while the circuit runs.
    cells: Word | None = None


@dataclass(slots=True)
class Scope:
    """`owner` is "gate" or "subroutine" inside a definition. `callees` were bound by it."""

    parent: Scope | None = None
    owner: str = ""
    callees: dict[str, Any] = field(default_factory=dict)
    names: dict[str, Variable] = field(default_factory=dict)

    def inner(self) -> Scope:
        return Scope(self, self.owner, self.callees)

    def declare(self, name: str, variable: Variable) -> None:
        if self.names.setdefault(name, variable) is not variable:
            raise ValueError(f"{name!r} is already defined")

    def find(self, name: str) -> Variable:
        scope: Scope | None = self
        while scope and name not in scope.names:
            scope = scope.parent
        if not scope:
            raise ValueError(f"{name!r} is not defined")
        variable = scope.names[name]
        if scope.owner != self.owner and (
            variable.mutable or (self.owner == "gate" and isinstance(variable.value, Qubits))
        ):
            raise ValueError(f"a {self.owner} cannot see {name!r}, which is not const")
        variable.was_read = True
        return variable


class Evaluator:
    """`physical` makes the qubit `$n`, and `call` runs a subroutine."""

    def __init__(
        self, physical: Callable[[int, Scope], Qubits], call: Callable[[Any, Scope], Any]
    ) -> None:
        self._physical = physical
        self._call = call

    def value(self, node: Any, scope: Scope) -> Any:
        match node:
            case ast.IntegerLiteral() | ast.FloatLiteral() | ast.BooleanLiteral():
                return node.value
            case ast.BitstringLiteral():
                return values.sized("bit", node.width, node.value)
            case ast.Identifier(name=name):
                if name[0] == "$":
                    return self._physical(int(name[1:]), scope)
                return scope.find(name).value
            case ast.IndexedIdentifier():
                return self.indexed(self.value(node.name, scope), node.indices, scope)
            case ast.BinaryExpression() if node.op.name in ("&&", "||"):
                return self._logical(node, scope)
            case ast.BinaryExpression():
                left, right = self.value(node.lhs, scope), self.value(node.rhs, scope)
                return arithmetic.binary(node.op.name, left, right)
            case ast.UnaryExpression():
                return arithmetic.unary(node.op.name, self.value(node.expression, scope))
            case ast.IndexExpression():
                return self.indexed(self.value(node.collection, scope), [node.index], scope)
            case ast.FunctionCall() if node.name.name in scope.callees:
                return self._call(node, scope)
            case ast.FunctionCall():
                arguments = [self.value(argument, scope) for argument in node.arguments]
                return arithmetic.function(node.name.name, arguments)
            case ast.Cast():
                return values.cast(*self.type(node.type, scope), self.value(node.argument, scope))
            case ast.ArrayLiteral() | ast.DiscreteSet():
                return [self.value(element, scope) for element in node.values]
            case ast.Concatenation():
                return _joined(self.value(node.lhs, scope), self.value(node.rhs, scope))
            case ast.SizeOf(index=None) if type(array := self.value(node.target, scope)) is list:
                return len(array)
            case ast.DurationLiteral() | ast.DurationOf() | ast.ImaginaryLiteral():
                return Unknown("a duration or a complex number cannot be used in a gate")
        raise ValueError(f"this {type(node).__name__} is not supported")

    def integer(self, node: Any, scope: Scope) -> int:
        return integer(self.value(node, scope))

    def qubits(self, node: Any, scope: Scope) -> Qubits:
        if not isinstance(value := self.value(node, scope), Qubits):
            raise ValueError("a qubit or a register of qubits is needed")
        return value

    def type(self, node: Any, scope: Scope) -> tuple[str, int | None]:
        """The kind and the bits of a type, or of the elements of an array type."""
        if isinstance(node, ast.ArrayType | ast.ArrayReferenceType):
            node = node.base_type
        return type(node).__name__.removesuffix("Type").lower(), self.size(node, scope)

    def size(self, node: Any, scope: Scope) -> int | None:
        if getattr(node, "size", None) is None:
            return None
        if (size := self.integer(node.size, scope)) < 0:
            raise ValueError(f"a size cannot be {size}")
        check_bits(size)
        return size

    def range(self, node: Any, scope: Scope, length: int | None = None) -> range:
        """Both ends are included. With a `length` it is a slice, and ends may count backwards."""
        start, step, end = (
            None if part is None else self.integer(part, scope)
            for part in (node.start, node.step, node.end)
        )
        if step == 0:
            raise ValueError("the step of a range cannot be 0")
        step = step or 1
        if length is not None:
            first, last = (0, length - 1)[:: 1 if step > 0 else -1]
            start = first if start is None else _place(start, length)
            end = last if end is None else end + length * (end < 0)
            end = min(end, last) if step > 0 else max(end, last)
        if start is None or end is None:
            raise ValueError("the range of a loop needs a start and an end")
        return range(start, end + (1 if step > 0 else -1), step)

    def _logical(self, node: Any, scope: Scope) -> Any:
        left = self.value(node.lhs, scope)
        if isinstance(left, Unknown):
            if any(isinstance(inner, ast.FunctionCall) for inner in walk(node.rhs)):
                values.known(left)
            if not isinstance(left, Bits):
                return left
            operands = (values.cast("bool", None, x) for x in (left, self.value(node.rhs, scope)))
            return arithmetic.binary(node.op.name, *operands)
        if bool(integer(left)) == (node.op.name == "||"):
            return bool(left)
        return values.cast("bool", None, self.value(node.rhs, scope))

    def indexed(self, value: Any, indices: list[Any], scope: Scope) -> Any:
        for group in indices:
            parts = group if isinstance(group, list) else [group]
            if len(parts) > 1 and any(isinstance(part, ast.RangeDefinition) for part in parts):
                raise ValueError("slices in several dimensions are not supported")
            for index in parts:
                value = self._element(value, index, scope)
        return value

    def _element(self, value: Any, index: Any, scope: Scope) -> Any:
        if isinstance(value, Bits | int | float):
            try:
                chosen = self._element(Qubits(values.word_of(value), True), index, scope)  # type: ignore[arg-type]
                return values.with_word(value, chosen.indices, "bit")
            except ValueError as error:
                # It is a fault only if a gate depends on it.
                return Unknown(str(error))
        if isinstance(value, Unknown):
            return value
        quantum = isinstance(value, Qubits) and value.register
        if not quantum and not isinstance(value, list):
            raise ValueError("only a register or an array takes this index")
        items = value.indices if quantum else value
        if isinstance(index, ast.RangeDefinition):
            chosen = self.range(index, scope, len(items))
            items = items[chosen.start : None if chosen.stop < 0 else chosen.stop : chosen.step]
            if not chosen:
                raise ValueError("the slice is empty")
        elif isinstance(index, ast.DiscreteSet):
            items = [items[_place(self.integer(k, scope), len(items))] for k in index.values]
        else:
            item = items[_place(self.integer(index, scope), len(items))]
            return Qubits((item,), False) if quantum else item
        return Qubits(items, True) if quantum else items


def _place(index: int, length: int) -> int:
    if not -length <= index < length:
        raise ValueError(f"the index {index} is out of range for a size of {length}")
    return index % length


def _joined(left: Any, right: Any) -> Any:
    if isinstance(left, Bits) and isinstance(right, Bits):
        return Bits(left.cause, [*left.word, *right.word])
    if not isinstance(left, Qubits) and not isinstance(right, Qubits):
        return Unknown("++ is supported only for qubits")
    if not isinstance(left, Qubits) or not isinstance(right, Qubits):
        raise ValueError("++ cannot join qubits and bits")
    if not set(left.indices).isdisjoint(right.indices):
        raise ValueError("++ cannot join a register with a part of itself")
    return Qubits([*left.indices, *right.indices], True)
