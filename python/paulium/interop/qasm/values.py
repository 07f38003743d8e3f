"""Classical values and their arithmetic.

Where the specification and the tools that write OpenQASM give an expression different values, it
is refused as soon as the difference could reach a gate.
"""

from __future__ import annotations

import math
import operator
import struct
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from paulium.circuits.parameters import Angle, AngleLike, parts
from paulium.interop import conditions
from paulium.interop.conditions import Word

CONSTANTS = {"pi": math.pi, "π": math.pi, "tau": math.tau, "τ": math.tau}
CONSTANTS |= {"euler": math.e, "ℇ": math.e}
_MAX_BITS = 1023
_NOT_LINEAR = "the angle is not linear in its inputs: declare them const, with their values"


@dataclass(frozen=True)
class Unknown:
    """A value that is not known when the file is read. Using it in a gate is refused."""

    cause: str


MEASURED = Unknown("the result of a measurement can decide only an if or a switch")


@dataclass(frozen=True)
class Bits(Unknown):
    """Results of measurements, which a branch can read.

    `kind` is "bit", "uint" for an integer that is not negative, or "int" if the top bit is a sign.
    """

    word: Word = ()
    kind: str = "bit"


class Pattern(int):
    """The value of bits that is known when the file is read."""

    width: int


def pattern(value: int, width: int) -> Pattern:
    result = Pattern(value % 2**width)
    result.width = width
    return result


def of_word(word: Word, kind: str = "bit") -> Bits:
    return Bits(MEASURED.cause, word, kind)


def of_pattern(value: Pattern) -> Bits:
    return of_word(conditions.constant(value, value.width))


def _cast_bits(kind: str, width: int | None, value: Bits) -> Unknown:
    word = value.word
    if kind == "bool":
        return of_word([conditions.nonzero(word)])
    width = width or (1 if kind == "bit" else 64)
    if kind not in ("bit", "int", "uint") or len(word) > width:
        return Unknown(f"{conditions.UNSUPPORTED}a cast of {len(word)} bit(s) to {kind}[{width}]")
    if len(word) == width:
        return of_word(word, kind)
    wider = of_word(conditions.resized(word, width), "bit" if kind == "bit" else "uint")
    return _SIGNED if value.kind == "int" else wider


_SIGNED = Unknown("tools differ on the sign of bits that are cast to int: cast them to uint")


def _combine_bits(name: str, left: Any, right: Any) -> Unknown:
    """One operand at least is `Bits`, and the other is known."""
    if name in ("<<", ">>") and isinstance(right, int) and right >= 0:
        word, up = left.word, right if name == "<<" else -right
        if left.kind == "bit" and len(word) == 1 and up > 0:
            return Unknown("a single bit has no room to be shifted up: cast it to uint")
        if left.kind == "uint" and 0 < up <= _MAX_BITS:
            # Integers do not wrap round.
            word = conditions.resized(word, len(word) + up)
        return _SIGNED if left.kind == "int" else of_word(conditions.shifted(word, up), left.kind)
    if name not in conditions.OPERATORS:
        return Unknown(f"{MEASURED.cause}, and {conditions.UNSUPPORTED}{name}")
    words = []
    for value, other in (left, right), (right, left):
        if isinstance(value, Bits):
            if value.kind == "int" and (
                name not in ("==", "!=", "&&", "||") or isinstance(other, Bits)
            ):
                return _SIGNED
            words.append(value.word)
            continue
        if isinstance(value, Disputed):
            return Unknown(value.cause)
        whole, width = integer(value), len(other.word)
        # The specification's own examples test int[2](c) == 3, so both spellings match.
        whole += 2**width * (other.kind == "int" and -(2 ** (width - 1)) <= whole < 0)
        if whole < 0:
            return Unknown(conditions.UNSUPPORTED + "a negative number")
        words.append(conditions.constant(whole))
    of_bits = all(x.kind == "bit" for x in (left, right) if isinstance(x, Bits))
    return of_word(conditions.combined(name, *words), "bit" if of_bits else "uint")


class Disputed(int):
    """An integer that is another number to a reader who takes the operands for floats."""

    cause: str


class Turn(float):
    """A value of the type `angle`, which the specification takes modulo 2π and other tools not."""

    bits: int | None


class _WholeZero(float):
    """An angle written `0`, of which no multiple is -0.0: a checkpoint's digest has the sign."""


def _disputed(value: int, cause: str) -> Disputed:
    result = Disputed(value)
    result.cause = cause
    return result


def _turn(value: float, bits: int | None) -> Turn:
    result = Turn(value)
    result.bits = bits
    return result


def known(value: Any) -> Any:
    if isinstance(value, Unknown):
        raise ValueError(value.cause)
    if not isinstance(value, int | float | Angle):
        raise ValueError("a number is needed, not qubits or an array")
    return value


def integer(value: Any) -> int:
    if isinstance(known(value), Angle) or value != int(value):
        raise ValueError(f"an integer is needed, not {value}")
    return int(value)


def real(value: Any, periodic: bool = False) -> AngleLike:
    """With `periodic`, the value's use does not tell multiples of 2π apart."""
    if isinstance(known(value), Disputed):
        raise ValueError(value.cause)
    if isinstance(value, Turn) and not periodic and not 0 <= value < math.tau:
        raise ValueError(
            f"the specification takes the angle {value:g} modulo 2π, and other tools do not: "
            "declare it as a float, or write angle(...) around it"
        )
    if isinstance(value, Angle):
        constant, multiples = parts(value)
        if all(map(math.isfinite, [constant, *multiples.values()])):
            return value
    elif math.isfinite(value):
        return _WholeZero() if isinstance(value, int) and not value else float(value)
    raise ValueError("the number is not finite")


def number(value: Any, periodic: bool = False) -> float:
    if isinstance(result := real(value, periodic), Angle):
        raise ValueError(_NOT_LINEAR)
    return result


def cast(kind: str, bits: int | None, value: Any) -> Any:
    """The value as a variable of this type holds it."""
    if isinstance(value, Bits):
        return _cast_bits(kind, bits, value)
    if isinstance(value, Unknown):
        return value
    if kind in ("float", "angle") and isinstance(value, Angle):
        if kind == "angle" and (parts(value)[0] or set(parts(value)[1].values()) != {1}):
            raise ValueError(_NOT_LINEAR)
        return value
    if kind == "float":
        code = {16: "<e", 32: "<f"}.get(bits or 64, "<d")
        return struct.unpack(code, struct.pack(code, number(value)))[0]
    if kind == "angle":
        turns = number(value, periodic=True) % math.tau
        if bits and bits <= 52:
            turns = round(turns / math.tau * 2**bits) % 2**bits * math.tau / 2**bits
        return _turn(turns % math.tau, bits)
    if kind not in ("bool", "bit", "int", "uint"):
        return Unknown(f"a value of the type {kind} cannot be used in a gate")
    whole = value if isinstance(value, int) else number(value)
    if kind == "bool":
        return whole != 0
    whole, bits = int(whole), bits or (1 if kind == "bit" else 64)
    signed = kind == "int"
    if signed and isinstance(value, Pattern) and value.width == bits and whole >> bits - 1:
        return _cast_bits(kind, bits, of_pattern(value))
    if (whole < 0 and not signed) or max(whole, ~whole).bit_length() > bits - signed:
        raise ValueError(f"{whole} does not fit in {kind}[{bits}]")
    return pattern(whole, bits) if kind == "bit" else whole


def unary(name: str, value: Any) -> Any:
    if isinstance(value, Bits):
        if name == "-" or (name == "~" and value.kind != "bit"):
            return Unknown(f"{conditions.UNSUPPORTED}{name} on an integer")
        word = [conditions.nonzero(value.word)] if name == "!" else value.word
        return of_word(list(map(conditions.negation, word)))
    if isinstance(value, Pattern) and name == "~":
        return pattern(~value, value.width)
    if isinstance(value, Unknown):
        return value
    if name == "-":
        return binary("*", value, -1)
    if name == "!":
        return not integer(value)
    return Unknown("the operator ~ is not supported")


_COMPARISONS = {"==": operator.eq, "!=": operator.ne, "<": operator.lt, ">": operator.gt}
_COMPARISONS |= {"<=": operator.le, ">=": operator.ge}
_REAL: dict[str, Callable[[Any, Any], Any]] = {"+": operator.add, "-": operator.sub}
_REAL |= {"*": operator.mul, "/": operator.truediv, "**": math.pow, "%": math.fmod}
_WHOLE = _REAL | {"/": operator.floordiv, "**": operator.pow, "%": operator.mod}
_WHOLE |= {"&": operator.and_, "|": operator.or_, "^": operator.xor}
_WHOLE |= {"<<": operator.lshift, ">>": operator.rshift}


def binary(name: str, left: Any, right: Any) -> Any:
    for value in (left, right):
        if isinstance(value, Bits):
            continue
        if isinstance(value, Unknown):
            return value
        known(value)
    if isinstance(left, Bits) or isinstance(right, Bits):
        return _combine_bits(name, left, right)
    whole = isinstance(left, int) and isinstance(right, int)
    if whole and isinstance(left, Pattern) and (left.width > 1 or name != "<<"):
        if name in ("<<", ">>") and right >= 0:
            return pattern(_WHOLE[name](left, min(right, left.width)), left.width)
        if name in ("&", "|", "^") and isinstance(right, Pattern):
            return pattern(_WHOLE[name](left, right), max(left.width, right.width))
        if (
            name in ("&", "|")
            and right >= 0
            and right.bit_length() <= left.width
            and type(right) is int
        ):
            return pattern(_WHOLE[name](left, right), left.width)
    left, right = (int(x) if isinstance(x, Pattern) else x for x in (left, right))
    if name in _COMPARISONS:
        return _COMPARISONS[name](*((left, right) if whole else (number(left), number(right))))
    if name in ("/", "%") and right == 0:
        raise ValueError("division by zero")
    if whole and not (name == "**" and right < 0):
        return _of_integers(name, left, right)
    if name not in _REAL:
        raise ValueError(f"{name} takes integers" + ": a power is written **" * (name == "^"))
    kinds = {type(left), type(right)}
    if name == "*" and _WholeZero in kinds:
        return _WholeZero()
    if (name in ("+", "-") and kinds == {Turn}) or (name == "*" and kinds == {Turn, int}):
        widths = [x.bits or 64 for x in (left, right) if isinstance(x, Turn)]
        return _turn(_REAL[name](left, right), max(widths))
    if name == "/" and kinds == {Turn}:
        return Unknown("an angle over an angle is an integer in the specification: use floats")
    if name == "/" and isinstance(left, Turn) and type(right) is int and right > 0:
        if not left.bits or left.bits > 52:
            return _turn(number(left) / right, left.bits)
        unit = math.tau / 2**left.bits
        return _turn(round(number(left) / unit) // right * unit, left.bits)
    if name in ("**", "%"):
        left, right = number(left), number(right)
        _check_signs(name, left, right)
    elif isinstance(right, Angle) and (name == "/" or (name == "*" and isinstance(left, Angle))):
        raise ValueError(_NOT_LINEAR)
    return _REAL[name](real(left), real(right))


def _check_signs(name: str, left: float, right: float) -> None:
    if name in ("/", "%") and (left < 0) != (right < 0) and left % right:
        raise ValueError(f"tools differ on which way {left} {name} {right} rounds")


def _of_integers(name: str, left: int, right: int) -> int:
    _check_signs(name, left, right)
    grows = (name == "<<" and left) or (name == "**" and abs(left) > 1)
    result = 1 << _MAX_BITS if grows and right > _MAX_BITS else _WHOLE[name](left, right)
    if result.bit_length() > _MAX_BITS:
        raise ValueError(f"the integer is past the limit of {_MAX_BITS} bits")
    if name == "/" and left % right:
        cause = f"{left}/{right} is {result} in the specification and a fraction in other tools"
        return _disputed(result, f"{cause}: write {left}.0/{right} or int({left}/{right})")
    if name == "^":
        cause = f"{left}^{right} is an exclusive or in OpenQASM 3 and a power in OpenQASM 2"
        return _disputed(result, f"{cause}: write {left}**{right} or int({left}^{right})")
    for value in (left, right):
        if isinstance(value, Disputed):
            return _disputed(result, value.cause)
    return int(result)


_FUNCTIONS: dict[str, Callable[[float], float]] = {
    **{name: getattr(math, name) for name in ("sin", "cos", "tan", "exp", "log", "sqrt", "floor")},
    **{"arc" + name: getattr(math, "a" + name) for name in ("sin", "cos", "tan")},
    "ceiling": math.ceil,
}


def function(name: str, arguments: list[Any]) -> Any:
    if name not in (*_FUNCTIONS, "mod", "popcount"):
        raise ValueError(f"the function {name!r} is not defined")
    if len(arguments) != 1 + (name == "mod"):
        raise ValueError(f"{name} takes {1 + (name == 'mod')} argument(s), not {len(arguments)}")
    if name == "mod":
        return binary("%", *arguments)
    if isinstance(value := arguments[0], Unknown):
        return Unknown(conditions.UNSUPPORTED + name) if isinstance(value, Bits) else value
    if name == "popcount":
        return cast("uint", _MAX_BITS, integer(value)).bit_count()
    argument = number(value, periodic=name in ("sin", "cos", "tan"))
    try:
        return float(_FUNCTIONS[name](argument))
    except (ValueError, OverflowError):
        raise ValueError(f"{name}({argument:g}) is not a finite real number") from None
