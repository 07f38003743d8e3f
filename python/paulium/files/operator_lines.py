"""Operators in rows and columns: a term on each line or on two, and tables with a header."""

from __future__ import annotations

import csv
import itertools
import re
from collections.abc import Iterator

from paulium.files.operator_notes import is_title, may_be_qubits
from paulium.files.operator_terms import FLAGS, LABEL, NUMBER, Terms, choose, is_number, shown

_LABEL, _NUMBER, _GAP = f"(?P<label>{LABEL})", f"(?P<number>{NUMBER})", r"""(?P<gap>[\s,;|:*"']+)"""
_NUMBER_FIRST = re.compile(rf"{_NUMBER}{_GAP}{_LABEL}(?:\s*\+)?", FLAGS).fullmatch
_LABEL_FIRST = re.compile(_LABEL + _GAP + _NUMBER, FLAGS).fullmatch
# Two headings, as opposed to a title with a comma.
_TWO_HEADINGS = r'[\w" ]+[,;|\t][^\s,;|][^,;|\t]*[,;|\t]*|(?:label,?|pauli,|term,) +\w+'
EMPTY_CELLS = " \t,;|\"'"
# The words of a heading that give its role. The first role that fits is taken.
_ROLES = {
    "imag": "imag|imaginary|im",
    "unknown": "qubit|wire|site|indice|phase|sign|variance|error|std",
    "number": "real|re|[ck]oef[a-z]*|value|weight|amplitude|c",
    "index": "^(?:index|idx)$",
    "note": "index|id|unnamed|note|comment|remark|description",
    "name": "name|key",
    "label": "label|pauli|string|word|term|operator|op|observable",
}
_COMMENT = re.compile(r"""(?! *[%!]|"# )((?:"[^"]*"?|[^"#/]+|/(?!/))*).*|.*""")
# A spreadsheet's error, a heading `#`, a name like `run #1`, or a marked cell ahead of a label.
_MAY_BE_CELL = re.compile(
    r"#(?:N/?[A-Z]\b|[^\sa-z]+[!?]|[,;|]\w)|[^#]*[,;|\t][^#]*[a-z] ?#\d+$"
    r'|(?!# )[#!%].*[,;|\t][ "]*(?i:[ixyz]+|(?:[ixyz]\d+ ?)+)[ "]*(?:[,;|\t]|$)'
    r"|#\d+ +(?:[IXYZ\d]+ +[\d.e+-]+|[\d.e+-]+ +[IXYZ\d]+)$"
).match


def content(text: str) -> Iterator[tuple[int, str]]:
    """Numbered lines, without comments and blank rows. Quotes keep a mark in its cell."""
    for place, line in enumerate(text.split("\n"), start=1):
        if "#" in line or "/" in line or "!" in line or "%" in line:
            if _MAY_BE_CELL(cells := line.lstrip(EMPTY_CELLS)) and not row_of(cells[1:]):
                raise ValueError(f"line {place}: {shown(line)} may be a row: a comment needs '# '")
            line = _COMMENT.sub(r"\1", line)
        if line.strip(EMPTY_CELLS):
            yield place, line.strip(" ")


def body(text: str) -> Iterator[tuple[int, str]]:
    """The content from the first line that is neither a title nor a header."""
    place, line = 0, ""
    for place, line in itertools.dropwhile(lambda found: is_title(found[1]), content(text)):
        yield place, line
    if line.rstrip().endswith(("+", "-")):
        raise ValueError(f"line {place}: no term follows the last sign: is the file cut short?")


def row_of(line: str) -> re.Match[str] | None:
    return _NUMBER_FIRST(cells := line.strip(EMPTY_CELLS)) or _LABEL_FIRST(cells)


def read_lines(text: str) -> Terms:
    terms = Terms()
    for place, line in body(text):
        row = row_of(line)
        label, number, gap = row.group("label", "number", "gap") if row else ("", "", "")
        if not row or ("," in number and "," in gap and '"' not in gap and "(" not in number):
            hint = 'a title needs #, more columns a header, and a sum format="paulium"'
            raise terms.refusal(place, f"{shown(line)} is not one label and one number: {hint}")
        is_product = line.startswith(number) and not gap.strip(" \t*")
        terms.add(place, label, number, gap="" if is_product else gap)
    return terms


def read_alternating(text: str) -> Terms:
    terms, lines, gap = Terms(), body(text), ";" if ";\n" in text else " "
    for (place, first), (_, second) in itertools.zip_longest(lines, lines, fillvalue=(0, "")):
        cells = first.strip(EMPTY_CELLS), second.strip(EMPTY_CELLS)
        if not terms.parts:
            label, number = (1, 0) if is_number(cells[0]) else (0, 1)
        if not second or is_number(cells[label]) or not is_number(cells[number]):
            raise terms.refusal(place, "labels and coefficients stop taking turns here")
        terms.add(place, cells[label], cells[number], gap=gap)
    return terms


def _cells(line: str, delimiter: str) -> list[str]:
    line = " ".join(line.split()) if delimiter == " " else line
    if '"' not in line:
        return list(map(str.strip, line.split(delimiter)))
    return list(map(str.strip, *csv.reader([line], delimiter=delimiter, skipinitialspace=True)))


def _role(heading: str) -> str:
    fits = (r for r in _ROLES if re.search(f"(?<![a-z])({_ROLES[r]})s?(?![a-z])", heading, FLAGS))
    return next(fits, "unknown" if heading else "")


def header_of(text: str) -> tuple[int, str, list[str], list[str]] | None:
    """The line, delimiter, headings and roles of the row that names a table's columns."""
    lines = ((place, re.sub(r"Unnamed: 0[.\d]*", "id", line)) for place, line in content(text))
    titles = list(itertools.takewhile(lambda found: is_title(found[1]), lines))
    for place, line in titles:
        delimiter = next((mark for mark in ";\t|," if mark in line), " ")
        roles = list(map(_role, headings := _cells(line, delimiter)))
        is_prose = delimiter == " " and ("unknown" in roles or len(set(roles)) < len(roles))
        is_pair = place == titles[-1][0] and re.fullmatch(_TWO_HEADINGS, line, FLAGS)
        if ("label" in roles and not is_prose) if {"number", "imag"} & {*roles} else is_pair:
            return place, delimiter, headings, roles
    return None


def read_csv(text: str, key: str | None) -> Terms:
    """Rows add up, unless a column of names tells operators apart."""
    terms, header = Terms(), header_of(text)
    if header is None or sorted(header[3]) == ["label", "number"]:
        choose([""], key)
        return read_lines(text)
    start, delimiter, headings, roles = header
    if not {"number", "imag"}.intersection(roles):
        raise terms.refusal(start, f"none of {headings} heads a coefficient (a title needs #)")
    for role in (r for r in roles if r not in ("", "note") and roles.count(r) > (r != "unknown")):
        found = " or ".join(shown(h) for h, r in zip(headings, roles, strict=True) if r == role)
        remedy = "work it in, or head it 'note' or 'name'"
        raise terms.refusal(start, f"the column {found} may belong to the operator: {remedy}")
    # An index column comes first and may have no heading.
    roles[0], names = roles[0] or "note", {}
    for place, line in (lines := (found for found in content(text) if found[0] > start)):
        if line.count('"') % 2:  # A quoted cell goes on below.
            line += next((more for _, more in lines if more.count('"') % 2), "")
        row = dict(zip(roles, (cells := _cells(line, delimiter)) + [""] * len(roles), strict=False))
        if row.get("name") == "" or row.get("") or any(cells[len(roles) :]) or line.count('"') % 2:
            raise terms.refusal(place, f"{shown(line)} does not fit the header")
        if "index" in row and may_be_qubits(f"index,{row['label']},{row['index']}"):
            raise terms.refusal(place, "'index' may hold qubits: write Z0 Z1, or head it 'id'")
        names[name := row.get("name", "")] = place
        if name == (key or next(iter(names))):
            terms.add(place, row["label"], row.get("number", "0"), row.get("imag", "0"), delimiter)
    choose(names, key, separator="\n")
    return terms
