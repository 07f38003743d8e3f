"""Operators as lines of text: coefficients and labels in either order, or Paulium's own text."""

from __future__ import annotations

import functools
import itertools
import re
from collections.abc import Iterable, Iterator

from paulium.files.operator_tables import Header
from paulium.files.operator_terms import (
    FLAGS,
    NUMBER,
    UNSIGNED,
    Operators,
    Terms,
    refuse_brackets,
    shown,
)
from paulium.operators.labels import raw_string

# Any letter passes here, so that the parser of labels can name a wrong one.
_LABEL = r"[a-z]\d+(?:[ ,*]*[a-z]\d+)*|[a-z]+|\[[^\]]*\]"
_GAP = r"""[\s,;|:*"']+"""
_NUMBER_FIRST = re.compile(rf"(?P<number>{NUMBER})(?P<gap>{_GAP})(?P<label>{_LABEL})", FLAGS)
_LABEL_FIRST = re.compile(rf"(?P<label>{_LABEL})(?P<gap>{_GAP})(?P<number>{NUMBER})", FLAGS)
_TERM = re.compile(rf"([\s+-]*)(?:({UNSIGNED}j?|\([^()]*\))\s*(\*?))?([^+-]*)", FLAGS)
_EMPTY_CELLS = " \t,;|\"'"
_IS_NUMBER = re.compile(NUMBER, FLAGS).fullmatch
_IS_LABEL = re.compile(_LABEL, FLAGS).fullmatch
_IS_INTEGER = re.compile(r"[+-]?\d+").fullmatch
_IS_PAULI = re.compile(r"[ixyz]+|(?:[ixyz]\d+)+", FLAGS).fullmatch


def operators_in_text(text: str, notes: list[str]) -> Operators:
    """Adds to `notes` what was left out but may have been meant as data."""
    lines = _content(text)
    header = None
    for place, line in lines:
        if found := Header.parse(place, line):
            header = found
            if header.needs_columns:
                return header.operators(lines, notes)
        elif header or not _skip_title(place, line, notes):
            start = [(place, line), *itertools.islice(lines, 1)]
            alternate = {_kind_of(content) for _, content in start} == {"label", "coefficient"}
            read = _alternating if alternate else _Lines(rows_only=header is not None).read
            return {"": functools.partial(read, itertools.chain(start, lines))}
    return {}


def terms_of_expression(text: str) -> Terms:
    """Text as `PauliSum` takes it."""
    terms = Terms()
    _add_expression(terms, 1, text)
    return terms


def _content(text: str) -> Iterator[tuple[int, str]]:
    for place, line in enumerate(text.replace("−", "-").split("\n"), start=1):
        content = line.partition("#")[0].partition("//")[0].strip(" ")
        if content.strip(_EMPTY_CELLS) and not content.startswith(("%", "!")):
            yield place, content


def _skip_title(place: int, line: str, notes: list[str]) -> bool:
    """Whether a line above the first term is prose. A damaged term is not."""
    tokens = re.findall(r"""[^\s,;|:=*"'\[\]]+""", line)
    if line.strip() == "[]":
        return False
    if not tokens or re.fullmatch(r"[\s=*_-]{3,}", line):
        return True
    if re.match(r"[\d.(+-]", tokens[0]):
        return False
    words = [t for t in tokens if re.search(r"[^\W\d]", t) and not _is_data(t)]
    suspect = any(map(_is_data, tokens)) or re.search(r"\.\d|\d,\d", line)
    plain = re.search(r"[^\W\dA-Z]{3}|[^\W\d]{5}", " ".join(words))
    counted = any(map(_IS_INTEGER, tokens))
    terse = counted and not plain
    if (suspect and len(words) < 2) or ((suspect or terse) and not plain and _may_be_term(tokens)):
        return False
    if suspect or terse or _IS_INTEGER(tokens[-1]):
        notes.append(f"line {place} was skipped as a title: {shown(line)}; put # before a title")
    return True


def _may_be_term(tokens: list[str]) -> bool:
    """Whether its words could be one damaged label. Those of `h2 bk 12` and `LiH 12` could not."""
    words = [token for token in tokens if not _IS_NUMBER(token)]
    if any(_is_data(word) or re.match(r"[ixyz]\d", word, FLAGS) for word in words):
        return True
    dense = len(words) == 1 and re.fullmatch(r"[a-z]+|[A-Z]+", words[0])
    return bool(dense) or all(re.fullmatch(r"(?:[a-z]\d+)+", word, FLAGS) for word in words)


def _is_data(token: str) -> bool:
    """A label, one that is mostly right, or a number that is no mere count."""
    if _IS_PAULI(token) or re.match(r"[(+-]*(\d*\.\d|\d+[edj]|nan$|inf$)", token, FLAGS):
        return True
    return 2 * sum(letter in "IXYZixyz" for letter in token) > len(token)


def _kind_of(line: str) -> str | None:
    cell = line.strip(_EMPTY_CELLS)
    return "coefficient" if _IS_NUMBER(cell) else "label" if _IS_LABEL(cell) else None


def _alternating(lines: Iterable[tuple[int, str]]) -> Terms:
    """A label and its coefficient on alternate lines, in the order of the first two."""
    terms, label, value = Terms(), (0, ""), 0j
    order: list[str] = []
    for count, (place, line) in enumerate(lines):
        cell = line.strip(_EMPTY_CELLS)
        order = order or sorted(["label", "coefficient"], key=lambda kind: kind != _kind_of(cell))
        try:
            if _kind_of(cell) != (expected := order[count % 2]):
                raise ValueError(
                    f"labels and coefficients take turns, but {shown(cell)} is no {expected}"
                )
            if expected == "label":
                label = place, cell
            else:
                refuse_brackets(cell)
                value = terms.number(place, cell, semicolons=";" in line)
            if count % 2:
                terms.add(*label, value)
        except ValueError as error:
            raise ValueError(f"line {place}: {error}") from None
    if count % 2 == 0:
        raise ValueError(f"line {place}: {shown(cell)} has no {order[1]}: is the file cut short?")
    return terms


class _Lines:
    """Lines add up. Where some are rows of a table, all must have both of their cells."""

    def __init__(self, rows_only: bool) -> None:
        self._terms = Terms()
        self._has_rows = rows_only
        self._first_expression: tuple[int, str] | None = None
        self._first_lone_number: tuple[int, str] | None = None
        self._carried_sign = ""

    def read(self, lines: Iterable[tuple[int, str]]) -> Terms:
        place = count = 0
        for count, (place, line) in enumerate(lines, start=1):
            try:
                self._add(place, line.strip())
                if count == 1:
                    self._check_first_labels()
            except ValueError as error:
                hint = (
                    " (if it is a title, put # before it)"
                    if count == 1 and not self._has_rows
                    else ""
                )
                raise ValueError(f"line {place}: {error}{hint}") from None
        if self._carried_sign:
            raise ValueError(f"line {place}: no term follows the last sign: is the file cut short?")
        if self._has_rows and self._first_expression:
            place, line = self._first_expression
            raise ValueError(f"line {place}: {shown(line)} is not one label and one coefficient")
        if self._first_lone_number and count > 1:
            place, line = self._first_lone_number
            raise ValueError(f"line {place}: {shown(line)} has no label; the identity is I")
        return self._terms

    def _check_first_labels(self) -> None:
        for label in self._terms.labels:
            raw_string(label)

    def _add(self, place: int, line: str) -> None:
        sign, body = self._carried_sign, line.rstrip("+- \t")
        self._carried_sign = line[len(body) :]
        cells = body.strip(_EMPTY_CELLS)
        row = _NUMBER_FIRST.fullmatch(cells) or _LABEL_FIRST.fullmatch(cells)
        if row:
            number, gap = row["number"], row["gap"]
            if "," in number and "," in gap and '"' not in gap and "(" not in number:
                raise _not_a_row(line)
            value = self._terms.number(place, number, semicolons=";" in gap)
            self._terms.add(place, row["label"], -value if sign.count("-") % 2 else value)
            if row.re is _LABEL_FIRST or gap.strip(" \t*"):
                self._has_rows = True
                refuse_brackets(number)
                if "-" in self._carried_sign:
                    raise ValueError(f"{shown(line)} ends in a minus: put it before the number")
        elif not body:
            self._carried_sign = sign + line
        elif cells != body or ";" in body or re.search(r",\s*[\d.(+-]", body):
            raise _not_a_row(line)
        else:
            _add_expression(self._terms, place, sign + body)
            self._first_expression = self._first_expression or (place, line)
            if not sign and not self._carried_sign and _IS_NUMBER(body):
                self._first_lone_number = self._first_lone_number or (place, line)


def _not_a_row(line: str) -> ValueError:
    many = len(re.findall("[,;|]", re.sub(r'"[^"]*"', "", line))) > 1
    hint = "; more columns need a header such as label,real,imag" if many else ""
    return ValueError(f"{shown(line)} is not one label and one coefficient{hint}")


def _add_expression(terms: Terms, place: int, text: str) -> None:
    for term in _TERM.finditer(text):
        signs, number, times, label = term.groups()
        label = label.strip()
        if term.start() == len(text):
            break
        if not label and (times or not number):
            raise ValueError(f"a term of {shown(text)} has no label")
        value = terms.number(place, number) if number else 1
        terms.add(place, label or "I", -value if signs.count("-") % 2 else value)
