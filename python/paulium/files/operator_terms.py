"""Terms as a file writes them. They are rewritten as Paulium's text, which the core parses."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass, field

from paulium import _core

FLAGS = re.ASCII | re.IGNORECASE
# These tell the cells of a row apart. Any letter passes, so that the core can name a wrong one.
LABEL = r"(?:[a-z]\d+(?:[ ,*]*[a-z]\d+)*|[a-z]+|\[ *(?:[a-z][a-z\d ]*)?\])"
_UNSIGNED = r"(?:\d+(?:[.,]\d*)?|\.\d+)(?:[ed][+-]?\d+)?"
NUMBER = rf"[+-]?(?:{_UNSIGNED}(?:(?:[+-]{_UNSIGNED})?[ij])?|\([^()]*\))"
is_label, is_number = re.compile(LABEL, FLAGS).fullmatch, re.compile(NUMBER, FLAGS).fullmatch
DENSE = re.compile("[IXYZixyz][IXYZixyz]+")
_PART = r"\s*([+-]?[\d.]+(?:[ed][+-]?\d+)?)\s*"
_PAIR = re.compile(rf"\((?!\s*[+-]?\d+,\d+\s*[ed)]){_PART},{_PART}\)", FLAGS)
_MAY_BE_THOUSANDS = re.compile(r"\(?[+-]?[1-9]\d{0,2}[.,]\d{3}(?:$|[*)])").match
# Nearly all terms of a large file are such, and need no other check.
_PLAIN = r"[+-]?\d+(?:\.\d+)?(?:e[+-]?\d+)?"
_IS_PLAIN = re.compile(rf"(?:{_PLAIN}|\({_PLAIN}\+{_PLAIN}j\))\*[IXYZ][IXYZ\d ]*", re.A).fullmatch
_SPELLING = bytes.maketrans(b"dD,iIJ", b"ee.jjj")


def shown(text: str) -> str:
    return repr(text if len(text) <= 60 else text[:60] + "...")


@dataclass
class Terms:
    """Parts of a sum, each under its place: a line, or an entry of a list."""

    unit: str = "line"
    # Where the format has qubit 0, and each claim about that with the side that it plainly names.
    order: str | None = None
    claims: dict[str, str | None] = field(default_factory=dict)
    num_qubits: int | None = None
    parts: dict[int, str] = field(default_factory=dict)
    # The places with a decimal comma, and whether it is certainly one.
    _commas: dict[int, bool] = field(default_factory=dict)

    def refusal(self, place: int, cause: object) -> ValueError:
        return ValueError(f"{self.unit} {place}: {cause}")

    def add(self, place: int, label: str, number: str, imag: str = "0", gap: str = "") -> None:
        """`gap` is what parts the cells, if a spreadsheet may have written them."""
        is_real = imag in ("0", "0.0")
        text = f"{number}*{label}" if is_real else f"({number}+{imag}j)*{label}"
        if not _IS_PLAIN(text):
            # In Qiskit's iXZ, the i is a phase.
            if not is_label(label := label.strip()) or (label[0] == "i" and label[1:2].isupper()):
                raise self.refusal(place, f"bad label {shown(label)}: write it as XIZ or X0 Z2")
            text = f"{self._number(place, number, gap)} {(label := label.strip('[ ]') or 'I')}"
            if not is_real and "j" in text:
                raise self.refusal(place, "it has two imaginary parts: keep one")
            text += "" if is_real else f" + {self._number(place, imag, gap)[:-1]}j) {label}"
        self.parts[place] = text

    def _number(self, place: int, text: str, gap: str) -> str:
        """In brackets, as the core spells it."""
        if not is_number(text := text.strip()):
            raise self.refusal(place, f"the coefficient {shown(text)} is not a finite number")
        if text[-1] == ")":
            if gap and re.fullmatch(rf"\({_UNSIGNED}\)", text, FLAGS):
                raise self.refusal(place, f"the brackets in {text} may mean a minus: write a sign")
            text = _PAIR.sub(r"(\1+\2j)", text)
            if "," in text and not re.search(r"\d[ij]\s*\)", text, FLAGS):
                raise self.refusal(place, f"{shown(text)} may be one number or two")
        if "," in text:
            self._commas[place] = ";" in gap or not _MAY_BE_THOUSANDS(text)
        text = text.encode().translate(_SPELLING).decode()
        return text if text[-1] == ")" else f"({text})"

    def build(self, order: str | None) -> _core.PauliSum:
        if commas := self._commas:
            points = [at for at, text in self.parts.items() if at not in commas and "." in text]
            doubtful = [at for at in points if _MAY_BE_THOUSANDS(self.parts[at])]
            if points or not any(commas.values()):
                doubtful += [at for at in commas if not commas[at]]
            for place in doubtful:
                raise self.refusal(place, "a mark may group thousands: write decimal points only")
        text = " + ".join(self.parts.values())
        text = DENSE.sub(lambda label: label[0][::-1], text) if order == "right" else text
        try:
            return _core.PauliSum(text, self.num_qubits)
        except ValueError:
            self._refuse_first_bad_part()
            raise

    def _refuse_first_bad_part(self) -> None:
        fixed, widest, other = self.num_qubits, 0, "num_qubits" if self.num_qubits else "the rest"
        for place, text in self.parts.items():
            try:
                for string, _ in _core.parse_terms(text.rstrip("+- \t") or "0"):
                    width, widest = string.num_qubits, max(string.num_qubits, widest)
                    fixed = width if string.fixed and fixed is None else fixed
                    if fixed is not None and (widest > fixed or (string.fixed and width != fixed)):
                        raise ValueError(f"widths do not match: {width} qubits, against {other}")
            except ValueError as error:
                is_first = self.unit == "line" and place == min(self.parts)
                raise self.refusal(place, f"{error}{' (a title needs #)' * is_first}") from None


def choose(names: Collection[str], key: str | None, separator: str = ".") -> str:
    """A key is an operator's whole name, or an end of it that no other has."""
    if not names:
        raise ValueError("the file holds no operator: no Pauli label with a coefficient was found")
    if key is not None and list(names) == [""]:
        raise ValueError("the file holds one operator, so it takes no key")
    found = [name for name in names if key is None or name.endswith(separator + key)]
    if len(found := [name for name in names if name == key] or found) == 1:
        return found[0]
    listed = ", ".join(map(repr, list(names)[:30])) + (", ..." if len(names) > 30 else "")
    cause = f"{len(found) or 'no'} operators " + (f"have the key {key!r}" if key else "are here")
    raise ValueError(f"{cause}: set key (--key on the command line) to one of {listed}")
