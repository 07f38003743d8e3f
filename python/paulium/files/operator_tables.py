"""Operators in tables whose header row names the columns."""

from __future__ import annotations

import csv
import functools
import re
from collections.abc import Iterable
from dataclasses import dataclass

from paulium.files.operator_terms import Operators, Terms, refuse_brackets, shown

# The words of a heading that give its role. The first role that fits is taken.
_ROLES = {
    "imag": {"imag", "imaginary", "im"},
    "real": {"real", "re"},
    "coefficient": {"coefficient", "coeff", "coef"},
    "unsupported": {"qubit", "wire", "site", "indice", "phase", "sign"},
    "remark": {"index", "id", "unnamed", "note", "comment"},
    "name": {"name", "key"},
    "number": {"value", "weight", "amplitude", "c"},
    "label": {"label", "pauli", "string", "word"},
    "term": {"term", "operator", "op", "observable"},
}


def _role(heading: str) -> str:
    words = {word.removesuffix("s") for word in re.findall(r"[a-z]+", heading.lower())}
    if not words:
        return "remark"
    return next((role for role, names in _ROLES.items() if words & names), "unknown")


def _cells(line: str, delimiter: str) -> list[str]:
    if delimiter == " ":
        line = line.replace("\t", " ").strip()
    if '"' not in line:
        cells = line.split() if delimiter == " " else line.split(delimiter)
    else:
        try:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        except csv.Error as error:
            raise ValueError(str(error)) from None
    return [cell.strip() for cell in cells]


@dataclass(frozen=True)
class Header:
    place: int
    delimiter: str
    headings: list[str]
    roles: list[str]
    label: int
    real: int

    @classmethod
    def parse(cls, place: int, line: str) -> Header | None:
        """None unless the line names a column of labels and one of coefficients."""
        delimiter = next((mark for mark in ";\t|," if mark in line), " ")
        try:
            headings = _cells(line, delimiter)
        except ValueError:
            return None
        roles = [_role(heading) for heading in headings]
        label = [roles.index(role) for role in ("label", "term") if role in roles]
        real = [roles.index(role) for role in ("real", "coefficient", "number") if role in roles]
        prose = delimiter == " " and ("unknown" in roles or len(set(roles)) < len(roles))
        if prose or not label or not real:
            return None
        return cls(place, delimiter, headings, roles, label[0], real[0])

    @property
    def needs_columns(self) -> bool:
        """A label and a coefficient alone can be told apart without the header."""
        return len(self.headings) > 2

    def operators(self, lines: Iterable[tuple[int, str]], notes: list[str]) -> Operators:
        """Rows add up, unless a column of names tells operators apart."""
        self._check_columns(notes)
        name = self.roles.index("name") if "name" in self.roles else None
        groups: dict[str, list[tuple[int, str]]] = {}
        for place, line in lines:
            key = "" if name is None else self._row(place, line)[name]
            groups.setdefault(key, []).append((place, line))
        return {key: functools.partial(self._terms, rows) for key, rows in groups.items()}

    def _check_columns(self, notes: list[str]) -> None:
        ignored = []
        for k, (heading, role) in enumerate(zip(self.headings, self.roles, strict=True)):
            if role == "unsupported":
                raise ValueError(
                    f"line {self.place}: the column {shown(heading)} cannot be read: put qubit "
                    "numbers in the label, as in X0 Z2, and signs in the coefficient"
                )
            if role not in ("remark", "unknown") and self.roles.index(role) != k:
                first = self.headings[self.roles.index(role)]
                raise ValueError(
                    f"line {self.place}: the columns {shown(first)} and {shown(heading)} "
                    "name the same thing: keep one"
                )
            if role not in ("remark", "imag", "name") and k not in (self.label, self.real):
                ignored.append(heading)
        if ignored:
            notes.append(f"line {self.place}: these columns were not read: {', '.join(ignored)}")

    def _row(self, place: int, line: str) -> list[str]:
        try:
            cells = _cells(line, self.delimiter)
        except ValueError as error:
            raise ValueError(f"line {place}: {error}") from None
        width = len(self.headings)
        if any(cell for k, cell in enumerate(cells) if k >= width or not self._is_named(k)):
            raise ValueError(f"line {place}: {shown(line)} has more cells than the header")
        return cells + [""] * (width - len(cells))

    def _is_named(self, column: int) -> bool:
        """An index column comes first and may have no heading."""
        return column == 0 or bool(self.headings[column])

    def _terms(self, rows: list[tuple[int, str]]) -> Terms:
        terms, semicolons = Terms(), self.delimiter == ";"
        parts = [(self.real, 1 + 0j)]
        if "imag" in self.roles:
            parts.append((self.roles.index("imag"), 1j))
        for place, line in rows:
            cells = self._row(place, line)
            try:
                value = 0j
                for column, unit in parts:
                    refuse_brackets(cells[column])
                    value += unit * terms.number(place, cells[column], semicolons)
                terms.add(place, cells[self.label], value)
            except ValueError as error:
                raise ValueError(f"line {place}: {error}") from None
        return terms
