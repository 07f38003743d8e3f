"""Classical values, and casts between their types."""

from __future__ import annotations

import itertools
import math
import struct
from dataclasses import dataclass
from typing import Any

from paulium.circuits.parameters import Angle, AngleLike, Parameter, parts
from paulium.interop import conditions
from paulium.interop.conditions import Word

CONSTANTS = {"pi": math.pi, "π": math.pi, "tau": math.tau, "τ": math.tau}
CONSTANTS |= {"euler": math.e, "ℇ": math.e}
NOT_LINEAR = "the angle is not linear in its inputs: declare them const, with their values"
NOT_PERIODIC = "an angle is taken modulo 2π and a parameter is not: write float for angle, "
NOT_PERIODIC += "in the input and each variable, argument or cast that takes it"
# Starts the name of a parameter that stands for the turns which a cast to `angle` takes away.
_TURNS = "turns "
_casts = itertools.count()
# From this width on, how a float or an angle is rounded changes it by less than a part in 10⁷.
_FINE = 32


@dataclass(frozen=True)
class Unknown:
    """A value that is not known when the file is read. Using it in a gate is refused."""

    cause: str


MEASURED = Unknown("the result of a measurement can decide only an if or a switch")
SIGNED = Unknown("tools differ on the sign of bits that are cast to int: cast them to uint")


@dataclass(frozen=True)
class Bits(Unknown):
    """Bits that only a branch can read, such as the results of measurements.

    `kind` is "bit", "uint", "int" if the top bit is a sign, or "whole" for an int with room left.
    """

    word: Word = ()
    kind: str = "bit"


class Sized(int):
    """A known "bit", "uint" or "int" with a width. With a `dispute`, tools differ on its value."""

    kind: str
    width: int
    dispute = ""


class Turn(float):
    """A value of the type `angle`, which the specification takes modulo 2π and other tools not."""

    bits: int | None


def unsupported(value: Bits, what: str) -> Unknown:
    limit = f", and {conditions.UNSUPPORTED}{what}"
    return Unknown(value.cause + limit * (value.cause == MEASURED.cause))


def sized(kind: str, width: int, number: int) -> Any:
    """The value of this type that has the number's lowest bits."""
    number %= 1 << width
    if kind == "angle":
        return turn(number / (1 << width) * math.tau, width)
    result = Sized(number - (2 * number >> width << width) * (kind == "int"))
    result.kind, result.width = kind, width
    return result


def turn(value: float, bits: int | None) -> Turn:
    if bits and bits <= 52:
        value = round(value / math.tau * 2**bits) * math.tau / 2**bits
    result = Turn(value)
    result.bits = bits
    return result


def word_of(value: Any) -> Word:
    if isinstance(value, Turn) and value.bits and value.bits <= 52:
        value = sized("bit", value.bits, round(value / math.tau * 2**value.bits))
    if isinstance(value, Sized):
        return conditions.constant(value % (1 << value.width), value.width)
    if isinstance(value, Bits):
        return value.word
    raise ValueError("only bits, integers with a width, and angles of up to 52 bits have bits")


def with_word(like: Any, word: Word, kind: str = "") -> Any:
    """Other bits for a value, which are known if its own were."""
    kind = kind or ("angle" if isinstance(like, Turn) else like.kind)
    if isinstance(like, Bits):
        return Bits(like.cause, word, kind)
    return sized(kind, len(word), int("".join("01"[bit is True] for bit in word[::-1]) or "0", 2))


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
    if dispute := getattr(known(value), "dispute", ""):
        raise ValueError(dispute)
    if isinstance(value, Sized) and value.kind == "bit" and value.width > 1:
        raise ValueError(f"bits are not a real number: cast them to uint or angle[{value.width}]")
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
        return float(value) or 0.0  # A checkpoint's digest would tell -0.0 from it.
    raise ValueError("the number is not finite")


def number(value: Any, periodic: bool = False) -> float:
    if isinstance(result := real(value, periodic), Angle):
        raise ValueError(NOT_LINEAR)
    return result


def unwound(angle: AngleLike, periodic: bool) -> AngleLike:
    """Without the turns, which must be whole and make no difference to the gate."""
    constant, multiples = parts(angle)
    inputs = {name: x for name, x in multiples.items() if not name.startswith(_TURNS)}
    if any(x % 1 if periodic else x for name, x in multiples.items() if name not in inputs):
        raise ValueError(NOT_PERIODIC)
    return angle if inputs == multiples else Angle(constant, inputs)


def fits(whole: int, kind: str, width: int) -> bool:
    signed = kind == "int"
    return (whole >= 0 or signed) and max(whole, ~whole).bit_length() <= width - signed


def cast(kind: str, bits: int | None, value: Any) -> Any:
    """The value as a variable of this type holds it."""
    if isinstance(value, Bits):
        return _cast_bits(kind, bits, value)
    if isinstance(value, Unknown):
        return value
    if kind in ("float", "angle") and isinstance(value, Angle):
        if bits and bits < _FINE:
            raise ValueError(f"a parameter is not rounded to {kind}[{bits}]: leave out the width")
        return value if kind == "float" else value + Parameter(f"{_TURNS}{next(_casts)}")
    if kind == "float":
        code = {16: "<e", 32: "<f"}.get(bits or 64, "<d")
        return struct.unpack(code, struct.pack(code, number(value)))[0]
    if kind == "angle":
        return _to_angle(bits, value)
    if kind not in ("bool", "bit", "int", "uint"):
        return Unknown(f"a value of the type {kind} cannot be used in a gate")
    width = bits or (1 if kind == "bit" else 64)
    if isinstance(value, Turn) and kind != "bool":
        if kind != "bit" or width != value.bits:
            return Unknown(f"an angle[n] can be cast to bit[n], but not to {kind}[{width}]")
        return with_word(value, word_of(value), kind)
    whole = value if isinstance(value, int) else number(value)
    if kind == "bool":
        return whole != 0
    if not isinstance(value, Sized) or value.width != bits:
        if not fits(int(whole), kind, width):
            raise ValueError(f"{int(whole)} does not fit in {kind}[{width}]")
    elif kind == "int" and value.kind == "bit" and value >> width - 1:
        return Bits(SIGNED.cause, word_of(value), kind)
    return sized(kind, width, int(whole)) if bits or kind == "bit" else int(whole)


def _cast_bits(kind: str, width: int | None, value: Bits) -> Unknown:
    word = value.word
    if kind == "bool":
        return Bits(value.cause, [conditions.nonzero(word)])
    width = width or (1 if kind == "bit" else 64)
    if kind not in ("bit", "int", "uint") or len(word) > width:
        return unsupported(value, f"a cast of {len(word)} bit(s) to {kind}[{width}]")
    if len(word) == width:
        return Bits(value.cause, word, kind)
    wider = Bits(value.cause, conditions.resized(word, width), "whole" if kind == "int" else kind)
    return SIGNED if value.kind == "int" else wider


def _to_angle(bits: int | None, value: Any) -> Any:
    if isinstance(value, Sized) and value.width == bits:
        if value.kind != "bit":
            return Unknown(f"an integer cannot be cast to angle: cast it to bit[{bits}] or float")
        return sized("angle", value.width, value)
    nearest = turn(exact := number(value, periodic=True) % math.tau, bits)
    if isinstance(value, Turn) and bits and bits < _FINE and nearest > exact + 1e-12:
        return Unknown(f"tools may round or cut an angle to {bits} bits: cast it to float first")
    return turn(nearest % math.tau, bits)
