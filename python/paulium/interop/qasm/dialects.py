"""What PennyLane, pytket and Quantinuum add to OpenQASM 2, in terms that Qiskit can parse."""

from __future__ import annotations

import ast
import math
import re
from typing import Any

from qiskit import QuantumCircuit, qasm2
from qiskit.circuit import Barrier, Store, library
from qiskit.circuit.classical import expr
from qiskit.circuit.classical.types import Uint

_OPERATORS = {"BitAnd": expr.bit_and, "BitOr": expr.bit_or, "BitXor": expr.bit_xor}
_OPERATORS |= {"Eq": expr.equal, "NotEq": expr.not_equal, "Lt": expr.less, "Gt": expr.greater}
_OPERATORS |= {"LtE": expr.less_equal, "GtE": expr.greater_equal}


def assignment(target: str, value: str, registers: dict[str, Any]) -> Any:
    """A `Store`. Python parses the two texts, and nothing runs them."""

    def word(node: ast.AST) -> Any:
        match node:
            case ast.Constant(int(number)):
                return expr.lift(number)
            case ast.Name(name):
                return expr.lift(registers[name[1:]])
            case ast.Subscript(ast.Name(name), ast.Constant(int(index))):
                return expr.cast(registers[name[1:]][index], Uint(1))
            case ast.UnaryOp(ast.Invert(), x) if (bit := word(x)).type.width == 1:
                return expr.bit_not(bit)
            case ast.BinOp(a, op, b) | ast.Compare(a, [op], [b]):
                both = word(a), word(b)
                wide = Uint(max(x.type.width for x in both))
                result = _OPERATORS[type(op).__name__](*(expr.cast(x, wide) for x in both))
                return expr.cast(result, wide if isinstance(node, ast.BinOp) else Uint(1))
        raise ValueError

    try:
        # An underscore before each name keeps Python's keywords out.
        texts = (re.sub(r"\b(?=[^\W\d])", "_", f"({text})") for text in (target, value))
        left, right = (word(ast.parse(text, mode="eval").body) for text in texts)
        stored = left.operand if isinstance(left, expr.Cast) else left
        return Store(stored, expr.cast(expr.cast(right, left.type), stored.type))
    except (SyntaxError, ValueError, LookupError, RecursionError, MemoryError):
        raise ValueError(
            "assignments and tests may use only declared bits and registers, integers, "
            "comparisons, &, | and ^, and ~ on a single bit"
        ) from None


def quantinuum_gates() -> list[Any]:
    def rxxyyzz(alpha: float, beta: float, gamma: float) -> Any:
        body = QuantumCircuit(2, name="Rxxyyzz")
        body.rxx(alpha, 0, 1)
        body.ryy(beta, 0, 1)
        body.rzz(gamma, 0, 1)
        return body.to_gate()

    table = [
        ("U1q", 2, 1, library.RGate),
        ("Rz", 1, 1, library.RZGate),
        ("ZZ", 0, 2, lambda: library.RZZGate(math.pi / 2)),
        ("RZZ", 1, 2, library.RZZGate),
        ("Rxxyyzz", 3, 2, rxxyyzz),
        ("cs", 0, 2, library.CSGate),
        ("csdg", 0, 2, library.CSdgGate),
        ("sleep", 1, 1, lambda _: library.IGate()),
    ]
    for width in range(2, 21):
        for kind in ("order", "group"):
            table.append((f"{kind}{width}", 0, width, lambda width=width: Barrier(width)))
    return [qasm2.CustomInstruction(*row) for row in table]
