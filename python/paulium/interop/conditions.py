"""Conditions on classical bits, as an importer states them before any bit has a value.

A formula is True, False, an `And`, an `Xor`, a `Refusal`, or any other key, which names a cell that
holds one bit. A word is a sequence of formulas, the least significant first.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any, TypeAlias

Formula: TypeAlias = Hashable
Word: TypeAlias = Sequence[Formula]


@dataclass(frozen=True, slots=True, eq=False)
class And:
    left: Formula
    right: Formula


@dataclass(frozen=True, slots=True, eq=False)
class Xor:
    left: Formula
    right: Formula


@dataclass(frozen=True, slots=True)
class Refusal:
    """A bit that may be stored, but on which no gate can depend."""

    cause: str


def negation(formula: Formula) -> Formula:
    return not formula if isinstance(formula, bool) else Xor(formula, True)


def either(left: Formula, right: Formula) -> Formula:
    return negation(And(negation(left), negation(right)))


def every(word: Word) -> Formula:
    if len(word) < 2:
        return word[0] if word else True
    return And(every(word[: len(word) // 2]), every(word[len(word) // 2 :]))


def nonzero(word: Word) -> Formula:
    return negation(every([negation(bit) for bit in word]))


def constant(number: int, width: int = 0) -> list[Formula]:
    return [bool(number >> k & 1) for k in range(max(number.bit_length(), width))]


def resized(word: Word, width: int) -> list[Formula]:
    return [*word[:width], *[False] * (width - len(word))]


def _less(left: Word, right: Word) -> Formula:
    less: Formula = False
    for a, b in zip_longest(left, right, fillvalue=False):
        # Where the bits differ, that of the right decides.
        less = Xor(less, And(Xor(a, b), Xor(less, b)))
    return less


_BITWISE: dict[str, Callable[[Formula, Formula], Formula]] = {"&": And, "|": either, "^": Xor}
_TESTS: dict[str, Callable[[Word, Word], Formula]] = {
    "!=": lambda a, b: nonzero(combined("^", a, b)),
    "==": lambda a, b: negation(nonzero(combined("^", a, b))),
    "<": _less,
    ">": lambda a, b: _less(b, a),
    "<=": lambda a, b: negation(_less(b, a)),
    ">=": lambda a, b: negation(_less(a, b)),
    "&&": lambda a, b: And(nonzero(a), nonzero(b)),
    "||": lambda a, b: either(nonzero(a), nonzero(b)),
}
OPERATORS = (*_BITWISE, *_TESTS)
UNSUPPORTED = "a condition may use comparisons, and logical and bitwise operators, but not "


def combined(operator: str, left: Word, right: Word) -> list[Formula]:
    """One of `OPERATORS`, on words without a sign."""
    if operator in _TESTS:
        return [_TESTS[operator](left, right)]
    return [_BITWISE[operator](a, b) for a, b in zip_longest(left, right, fillvalue=False)]


def shifted(word: Word, up: int) -> list[Formula]:
    """Within its width."""
    return resized([*[False] * min(up, len(word)), *word[max(-up, 0) :]], len(word))


def folded(
    formula: Formula, leaf: Callable[[Formula], Any], join: Callable[[type, Any, Any], Any]
) -> Any:
    """The value of a formula, from those of its leaves. `join` gets `And` or `Xor` first."""

    @functools.lru_cache(maxsize=None, typed=True)
    def value(part: Formula) -> Any:
        if isinstance(part, And | Xor):
            return join(type(part), value(part.left), value(part.right))
        return leaf(part)

    try:
        return value(formula)
    except RecursionError:
        raise ValueError("the condition is nested too deeply") from None
