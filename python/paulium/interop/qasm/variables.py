"""Declarations of classical variables and aliases, and assignments to them."""

from __future__ import annotations

import functools
import math
from typing import Any

from openqasm3 import ast

from paulium.interop.qasm import values
from paulium.interop.qasm.expressions import Evaluator, Qubits, Scope, Variable
from paulium.interop.qasm.sources import check_bits
from paulium.interop.qasm.values import MEASURED, Unknown
from paulium.parameters import Parameter


class Variables:
    """`changes` grows whenever an assignment may have changed a value."""

    def __init__(self, evaluate: Evaluator) -> None:
        self._evaluate = evaluate
        self.changes = 0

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
            value = MEASURED if kind == "bit" else Unknown(f"{name!r} has no value")
        mutable = not is_input and not isinstance(node, ast.ConstantDeclaration)
        scope.declare(name, Variable(_shaped(value, shape, kind, bits), kind, bits, mutable))

    def assign(self, target: Any, value: Any, scope: Scope) -> None:
        indices = getattr(target, "indices", [])
        name = target.name.name if indices else target.name
        variable = scope.find(name)
        if not variable.mutable:
            raise ValueError(f"{name!r} cannot be assigned to")
        old = variable.value
        if variable.kind == "bit":
            # Bits hold results, and may be written through an alias: only a first value is used.
            variable.value = MEASURED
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
        self.changes += old is not MEASURED or variable.value is not MEASURED

    def alias(self, node: Any, scope: Scope) -> Variable:
        if isinstance(value := self._evaluate.value(node, scope), Qubits):
            return Variable(value)
        if isinstance(node, ast.Concatenation):
            self.alias(node.lhs, scope)
            return self.alias(node.rhs, scope)
        while isinstance(node, ast.IndexExpression):
            node = node.collection
        if not isinstance(node, ast.Identifier) or scope.find(node.name).kind != "bit":
            raise ValueError("an alias must be of qubits or of bits")
        self.assign(node, MEASURED, scope)
        return Variable(MEASURED, "bit", mutable=True)


def _shape(value: Any) -> list[int]:
    return [len(value), *_shape(value[0] if value else None)] if isinstance(value, list) else []


def _shaped(value: Any, shape: list[int], kind: str, bits: int | None) -> Any:
    """A copy of the value as an array of this shape and type, or as a single value."""
    if not shape:
        return values.cast(kind, bits, value)
    if isinstance(value, Unknown):
        value = [value] * shape[0]
    if not isinstance(value, list) or len(value) != shape[0]:
        raise ValueError(f"an array of {shape[0]} elements is needed")
    return [_shaped(element, shape[1:], kind, bits) for element in value]
