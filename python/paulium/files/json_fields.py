"""What the fields of a JSON object mean for an operator, judged by their names."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from typing import Any

LABELS = ("paulis", "labels", "pauli", "label", "pauli_string", "string", "term")
NUMBERS = ("coeffs", "coefficients", "coeff", "coefficient")
CONSTANTS = ("constant", "const", "constant_term", "offset", "constant_offset", "energy_offset")


def _part(*words: str) -> tuple[str, ...]:
    forms = ("{word}", "{word}_part", "{number}_{word}", "{word}_{number}")
    return tuple({f.format(word=w, number=n): 0 for w in words for f in forms for n in NUMBERS})


REAL, IMAGINARY = _part("real", "re"), _part("imag", "im", "imaginary")

_CHANGES_OPERATOR = re.compile(
    r"const|offset|shift|identity|imag(?!e)|scal[ei]|factor|multiplier|normali[sz]"
    r"|coef|(?:^|[\W_])(?:phases?|signs?|bias|im|[ceh]_?0)(?:$|[\W_])"
).search
# Chemistry files list these beside an operator whose identity term already has them.
_NUCLEAR_ENERGY = re.compile(r"nuc|repulsion|(?:^|[\W_])e?core(?:$|[\W_])").search
_COUNTS_OR_NAMES = re.compile(
    r"(?:n|num|number)_.*|(?:.*_)?(?:id|index|idx|count|group|name|comment|note)s?"
).fullmatch


class Object(tuple[tuple[str, Any], ...]):
    """A JSON object as pairs: a dict would lose all but one term of a repeated label."""

    def entry(self, names: Collection[str]) -> Any:
        found = [(key, value) for key, value in self if name_of(key) in names]
        if len(found) > 1:
            keys = ", ".join(key for key, _ in found)
            raise ValueError(f"an object has more than one of the keys {keys}")
        return found[0][1] if found else None

    def coefficients(self) -> Any:
        """Whole coefficients, or else their real parts."""
        whole = self.entry(NUMBERS)
        return self.entry(REAL) if whole is None else whole


def name_of(key: str) -> str:
    return key.strip().lower()


def unread_in_term(term: Object) -> Iterator[str]:
    """Any number in a term may be part of its coefficient, unless it only names the term."""
    number_names = REAL if term.entry(NUMBERS) is None else NUMBERS
    for key, value in term:
        name = name_of(key)
        read = name in LABELS or name in number_names or name in IMAGINARY
        if not read and _holds_number(value) and not _COUNTS_OR_NAMES(name):
            yield key


def unread_beside(fields: Object, terms: int | None, has_identity: bool) -> Iterator[str]:
    """Those named like a part of an operator, and lists with a number for each of its terms."""
    for key, value in fields:
        name = name_of(key)
        for_each_term = isinstance(value, list) and len(value) == terms
        left_out = not has_identity and _NUCLEAR_ENERGY(name)
        suspect = for_each_term or left_out or _CHANGES_OPERATOR(name)
        if suspect and _holds_number(value) and not _COUNTS_OR_NAMES(name):
            yield key


def _holds_number(value: Any) -> bool:
    """One other than 0, also in text or at any depth."""
    waiting = [value]
    while waiting:
        value = waiting.pop()
        if isinstance(value, Object | list):
            waiting += value if isinstance(value, list) else [inner for _, inner in value]
        elif isinstance(value, str):
            if re.fullmatch(r"[-+(\s]*(?:[ij]|(?=[^1-9]*[1-9])[\d.][-+\d.,edij)\s]*)", value):
                return True
        elif isinstance(value, float) and value != 0:
            return True
    return False
