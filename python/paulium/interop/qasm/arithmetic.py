"""Operators and built-in functions.

Where the specification and the tools that write OpenQASM give an expression different values, it
is refused as soon as the difference could reach a gate.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import Any

from paulium.circuits.parameters import Angle
from paulium.interop import conditions
from paulium.interop.qasm import values
from paulium.interop.qasm.values import Bits, Sized, Turn, Unknown, integer, number

_MAX_BITS = 1023
_BITWISE = ("&", "|", "^")


def unary(name: str, value: Any) -> Any:
    if type(value) is Unknown:
        return value
    if isinstance(value, Bits) and name == "!":
        return Bits(value.cause, [conditions.negation(conditions.nonzero(value.word))])
    if isinstance(value, Bits) and (name == "-" or value.kind not in ("bit", "uint")):
        return values.unsupported(value, f"{name} on an integer with a sign")
    if name == "-":
        return binary("*", value, -1)
    if name == "!":
        return not integer(value)
    if not isinstance(value, Bits | Sized | Turn):
        return Unknown("~ takes bits, or an integer or an angle with a width")
    return values.with_word(value, list(map(conditions.negation, values.word_of(value))))


_COMPARISONS = {"==": operator.eq, "!=": operator.ne, "<": operator.lt, ">": operator.gt}
_COMPARISONS |= {"<=": operator.le, ">=": operator.ge}
_REAL: dict[str, Callable[[Any, Any], Any]] = {"+": operator.add, "-": operator.sub}
_REAL |= {"*": operator.mul, "/": operator.truediv, "**": math.pow, "%": math.fmod}
_WHOLE = _REAL | {"/": operator.floordiv, "**": operator.pow, "%": operator.mod}
_WHOLE |= {"&": operator.and_, "|": operator.or_, "^": operator.xor}
_WHOLE |= {"<<": operator.lshift, ">>": operator.rshift}


def binary(name: str, left: Any, right: Any) -> Any:
    for value in (left, right):
        if type(value) is Unknown:
            return value
        if not isinstance(value, Bits):
            values.known(value)
    if name in ("<<", ">>") and isinstance(left, Bits | Sized | Turn) and isinstance(right, int):
        return _shifted(name, left, right)
    if isinstance(left, Bits) or isinstance(right, Bits):
        return _of_bits(name, left, right)
    if name in ("/", "%") and right == 0:
        raise ValueError("division by zero")
    if isinstance(left, int) and isinstance(right, int) and not (name == "**" and right < 0):
        return _of_integers(name, left, right)
    plain = (int(x) if isinstance(x, Sized) and not x.dispute else x for x in (left, right))
    return _of_reals(name, *plain)


def _shifted(name: str, value: Any, by: int) -> Any:
    kind, up = getattr(value, "kind", "angle"), by if name == "<<" else -by
    if by < 0:
        raise ValueError("a shift cannot be negative")
    if kind == "int":
        return values.SIGNED if isinstance(value, Bits) else _of_integers(name, value, by)
    word = values.word_of(value)
    if kind == "bit" and len(word) == 1 and up > 0:
        return Unknown("a single bit has no room to be shifted up: cast it to uint")
    if kind == "whole" and len(word) >= 64 and 0 < up <= _MAX_BITS:
        word = conditions.resized(word, len(word) + up)
    elif kind == "whole" and up > 0 and any(bit is not False for bit in word[-1 - up :]):
        return Unknown("the shift may reach the sign of an int: cast it to a uint with room")
    return values.with_word(value, conditions.shifted(word, up))


def _of_bits(name: str, left: Any, right: Any) -> Unknown:
    """One operand at least is `Bits`, and the other is known."""
    source = left if isinstance(left, Bits) else right
    if name not in conditions.OPERATORS:
        return values.unsupported(source, name)
    words, kinds = [], set()
    for value, other in (left, right), (right, left):
        if isinstance(value, Bits):
            if value.kind == "int" and (
                name not in ("==", "!=", "&&", "||") or isinstance(other, Bits)
            ):
                return values.SIGNED
            words.append(value.word)
            kinds.add(value.kind)
            continue
        if getattr(value, "dispute", ""):
            return Unknown(value.dispute)
        whole, width = integer(value), len(other.word)
        # The specification's own examples test int[2](c) == 3, so both spellings match.
        whole += 2**width * (other.kind == "int" and -(2 ** (width - 1)) <= whole < 0)
        if whole < 0:
            return values.unsupported(source, "a negative number")
        words.append(conditions.constant(whole, getattr(value, "width", 0)))
        kinds.add(getattr(value, "kind", "int" if whole >> width else "bit"))
    unsigned = name in _BITWISE and kinds <= {"bit", "uint"}
    kind = "bit" if kinds == {"bit"} else "uint" if unsigned else "whole"
    return Bits(source.cause, conditions.combined(name, *words), kind)


def _of_reals(name: str, left: Any, right: Any) -> Any:
    kinds, widths = {type(left), type(right)}, [x.bits for x in (left, right) if type(x) is Turn]
    if compare := _COMPARISONS.get(name):
        holds = compare(number(left), number(right))
        as_angles = (values.cast("angle", widths[0], x) for x in (left, right))
        if len(widths) == 1 and holds != compare(*as_angles):
            return Unknown(f"{left:g} {name} {right:g} differs for floats and for angles: cast one")
        return holds
    if name not in _REAL:
        raise ValueError(f"{name} takes integers" + ": a power is written **" * (name == "^"))
    if (name in ("+", "-") and kinds == {Turn}) or (name == "*" and kinds == {Turn, int}):
        return values.turn(_REAL[name](left, right), max(bits or 64 for bits in widths))
    if name == "/" and kinds == {Turn}:
        return Unknown("an angle over an angle is an integer in the specification: use floats")
    if name == "/" and isinstance(left, Turn) and type(right) is int and right > 0:
        if not left.bits or left.bits > 52:
            return values.turn(number(left) / right, left.bits)
        unit = math.tau / 2**left.bits
        return values.turn(round(number(left) / unit) // right * unit, left.bits)
    if name in ("**", "%"):
        left, right = number(left), number(right)
        _check_signs(name, left, right)
    elif isinstance(right, Angle) and (name == "/" or (name == "*" and isinstance(left, Angle))):
        raise ValueError(values.NOT_LINEAR)
    return _REAL[name](values.real(left), values.real(right))


def _check_signs(name: str, left: float, right: float) -> None:
    if name in ("/", "%") and (left < 0) != (right < 0) and left % right:
        raise ValueError(f"tools differ on which way {left} {name} {right} rounds")


def _type_of(name: str, left: int, right: int) -> Sized | None:
    """The operand whose type the result has, or None for an `int`, which has no width."""
    typed = [x for x in (left, right) if isinstance(x, Sized)]
    if name in ("<<", ">>") or (name == "**" and not isinstance(left, Sized)):
        return left if isinstance(left, Sized) else None
    widest = max(typed, key=lambda x: (x.width, x.kind == "uint"), default=None)
    if widest is None or name in _BITWISE:
        holds = widest is not None and values.fits(left | right, widest.kind, widest.width)
        return widest if holds else None
    # As in C, a narrow integer beside an int becomes one.
    stays = len(typed) == 2 or widest.width >= 32
    return widest if stays and all(x.kind != "bit" for x in typed) else None


def _of_integers(name: str, left: int, right: int) -> Any:
    like = _type_of(name, left, right)
    if name in _COMPARISONS:
        result = _COMPARISONS[name](left, right)
        wraps = like is not None and like.kind == "uint" and min(left, right) < 0
    else:
        _check_signs(name, left, right)
        grows = (name == "<<" and left) or (name == "**" and abs(left) > 1)
        past = (grows and right > _MAX_BITS) or (name == "**" and left.bit_length() > _MAX_BITS)
        if past or (result := int(_WHOLE[name](left, right))).bit_length() > _MAX_BITS:
            raise ValueError(f"the integer is past the limit of {_MAX_BITS} bits")
        wraps = like is not None and not values.fits(result, like.kind, like.width)
    if wraps or (name == ">>" and left < 0):
        return Unknown(f"tools differ on whether {left} {name} {right} wraps round: cast to int")
    if name in _COMPARISONS:
        return result
    cause = getattr(left, "dispute", "") or getattr(right, "dispute", "")
    if name == "/" and left % right:
        cause = f"{left}/{right} is {result} in the specification and a fraction in other tools"
        cause += f": write {left}.0/{right} or int({left}/{right})"
    if name == "^" and "bit" not in (getattr(x, "kind", "") for x in (left, right)):
        cause = f"{left}^{right} is an exclusive or in OpenQASM 3 and a power in OpenQASM 2"
        cause += f": write {left}**{right} or int({left}^{right})"
    if like is not None or cause:
        kind, width = ("int", _MAX_BITS + 1) if like is None else (like.kind, like.width)
        result = values.sized(kind, width, result)
        result.dispute = cause
    return result


_FUNCTIONS: dict[str, Callable[[float], float]] = {
    **{name: getattr(math, name) for name in ("sin", "cos", "tan", "exp", "log", "sqrt", "floor")},
    **{"arc" + name: getattr(math, "a" + name) for name in ("sin", "cos", "tan")},
    "ceiling": math.ceil,
}


def function(name: str, arguments: list[Any]) -> Any:
    if name not in (*_FUNCTIONS, "mod", "popcount", "rotl", "rotr"):
        raise ValueError(f"the function {name!r} is not defined")
    if len(arguments) != (count := 1 + (name in ("mod", "rotl", "rotr"))):
        raise ValueError(f"{name} takes {count} argument(s), not {len(arguments)}")
    if name == "mod":
        return binary("%", *arguments)
    if type(value := arguments[0]) is Unknown:
        return value
    if name in ("rotl", "rotr") and getattr(value, "kind", "") != "whole":
        word = values.word_of(value)
        first = integer(arguments[1]) * (-1 if name == "rotl" else 1) % max(len(word), 1)
        return values.with_word(value, [*word[first:], *word[:first]])
    if isinstance(value, Bits):
        return values.unsupported(value, name)
    if name == "popcount":
        typed = (
            value if isinstance(value, Sized | Turn) else values.cast("uint", 64, integer(value))
        )
        return values.word_of(typed).count(True)
    argument = number(value, periodic=name in ("sin", "cos", "tan"))
    try:
        return float(_FUNCTIONS[name](argument))
    except (ValueError, OverflowError):
        raise ValueError(f"{name}({argument:g}) is not a finite real number") from None
