"""Terms as a file writes them, and the sum that they make."""

from __future__ import annotations

import cmath
import re
from collections.abc import Callable
from dataclasses import dataclass, field

from paulium import _core
from paulium.operators.labels import raw_string

UNSIGNED = r"(?:(?:\d+(?:[.,]\d*)?|\.\d+)(?:[ed][+-]?\d+)?|nan|inf)"
NUMBER = rf"[+-]?(?:{UNSIGNED}(?:(?:[+-]{UNSIGNED})?[ij])?|\([^()]*\))"
FLAGS = re.ASCII | re.IGNORECASE

_IS_NUMBER = re.compile(NUMBER, FLAGS).fullmatch
_IS_PAIR = re.compile(r"\(([^,j]*\.[^,j.]*),([^,j]*)\)", FLAGS).fullmatch
_MAY_BE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}").fullmatch
_AS_PYTHON = str.maketrans("dD,", "ee.", " \t")


def shown(text: str) -> str:
    return repr(text if len(text) <= 60 else text[:60] + "...")


def parse_number(text: str) -> complex:
    """A number as Python, Fortran or a spreadsheet writes it."""
    try:
        if not _IS_NUMBER(text):
            raise ValueError
        value = _value_of(text)
    except ValueError:
        raise ValueError(f"the coefficient {shown(text)} is not a number") from None
    if not cmath.isfinite(value):
        raise ValueError(f"the coefficient {shown(text)} is NaN or infinite")
    return value


def refuse_brackets(cell: str) -> None:
    """In a spreadsheet's cell, (0.5) stands for -0.5."""
    if cell.startswith("(") and re.fullmatch(rf"\({UNSIGNED}\)", cell, FLAGS):
        raise ValueError(f"the brackets in {shown(cell)} may mean a minus: write a sign instead")


def _value_of(text: str) -> complex:
    try:
        return float(text)
    except ValueError:
        pass
    if text.startswith(("+(", "-(")):
        return _value_of(text[1:]) * (-1 if text[0] == "-" else 1)
    if text.count(",") == 1 and (pair := _IS_PAIR(text)):
        return complex(*(float(part.translate(_AS_PYTHON)) for part in pair.groups()))
    if text[0] == "(" and re.search(r"\d,\d+\s*\)|[\d.]\s+[\d.]", text):
        raise ValueError  # (0,5) is a half, or 5j
    return complex(re.sub(r"[iI](?=\)?$)", "j", text.translate(_AS_PYTHON)))


@dataclass
class Terms:
    """Labels and coefficients, each with its place: a line, or an entry of a list."""

    unit: str = "line"
    num_qubits: int | None = None
    labels: list[str] = field(default_factory=list)
    coefficients: list[complex] = field(default_factory=list)
    places: list[int] = field(default_factory=list)
    _marks: set[str] = field(default_factory=set)
    _doubtful: dict[str, tuple[int, str]] = field(default_factory=dict)

    def add(self, place: int, label: str, coefficient: complex) -> None:
        if label.startswith("[") and label.endswith("]"):
            label = label[1:-1].strip() or "I"
        if not label.isascii():
            raise ValueError(f"bad label {shown(label)}: its letters must be I, X, Y and Z")
        self.labels.append(label)
        self.coefficients.append(coefficient)
        self.places.append(place)

    def number(self, place: int, text: str, semicolons: bool = False) -> complex:
        """Parse a coefficient, and note its decimal mark. Semicolons vouch for a comma."""
        value = parse_number(text)
        mark = "." if "." in text else "," if "," in text else ""
        doubtful = _MAY_BE_THOUSANDS(text)
        if doubtful:
            self._doubtful.setdefault(mark, (place, text))
        if not doubtful or (semicolons and mark == ","):
            self._marks.add(mark)
        return value

    def has_dense_labels(self) -> bool:
        """Whether any label's meaning depends on the qubit order."""
        return any(label.isalpha() and len(label) > 1 for label in self.labels)

    def build(self, reverse: bool) -> _core.PauliSum:
        self._refuse_doubtful_marks()
        labels = self.labels
        if reverse:
            labels = [label[::-1] if label.isalpha() else label for label in labels]
        try:
            return _core.PauliSum.from_labels(labels, self.coefficients, self.num_qubits)
        except ValueError:
            self._refuse_first_bad_label()
            raise

    def _refuse_doubtful_marks(self) -> None:
        for mark, (place, text) in self._doubtful.items():
            if self._marks & {".", ","} - {mark} or (mark == "," and mark not in self._marks):
                raise ValueError(
                    f"{self.unit} {place}: the mark in {text!r} may be decimal or may group "
                    "thousands: write all numbers with a decimal point and no grouping"
                )

    def _refuse_first_bad_label(self) -> None:
        fixed, widest = self.num_qubits, 0
        for place, label in zip(self.places, self.labels, strict=True):
            try:
                width = raw_string(label).num_qubits
            except ValueError as error:
                raise ValueError(f"{self.unit} {place}: {error}") from None
            dense = label.isalpha() and label not in ("I", "i")
            fixed = width if dense and fixed is None else fixed
            if fixed is not None and (max(width, widest) > fixed or (dense and width != fixed)):
                raise ValueError(
                    f"{self.unit} {place}: widths do not match: {shown(label)} is on {width} "
                    f"qubits, but the operator is on {max(fixed, widest)}"
                ) from None
            widest = max(width, widest)


# The operators of a file by name. Only the one that is chosen is read, and has to be sound.
Operators = dict[str, Callable[[], Terms]]
