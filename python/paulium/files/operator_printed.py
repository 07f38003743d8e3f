"""Operators as programs print them."""

from __future__ import annotations

import re
from itertools import zip_longest

from paulium.files.operator_lines import body
from paulium.files.operator_terms import FLAGS, Terms, is_number, shown

# From the notations of other programs to Paulium's. No two give a meaning to the same text.
_REWRITES = {
    r"\[ *\](?=\s*(?:[+-]|$))": " I",
    r"\[([a-z][a-z\d ]*)\](?=\s*(?:[+-]|$))": r" \1",  # 0.5 [X0 Z1]
    r"\((?<=[IXYZ]\()(?:(\d+)|q\((\d+)\))\)": r"\1\2 ",  # X(0), X(q(0))
    r"\((?<=I\()(?:\[[\d, ]*\])?\)": "",  # I(), I([0, 1])
    r"\(([IXYZ][IXYZ\d @]*)\)": r" \1 ",  # (X0 @ Z1)
    r"@": "*",
    r"d(?<=[\d.]d)(?=[+-]?\d)": "e",
    r"i(?<=[\d.]i)(?= *\))": "j",
}
_FAULTS = {
    r"\.\.\.": "is shortened by '...', so terms are missing: write the operator with `save`",
    r"\A\n.{,60}PauliSum\(": "is a repr: keep only the sum between its quotes",
    r"\A\n.{,60}Sparse[PO]": "is not a SparsePauliOp alone: print that, or use from_qiskit",
    r"\[(?<=[IXYZ]\[)\d": "has qubit numbers in square brackets: write Z0 for Z[0]",
    r"\[ *\d": "is fermionic or bosonic: map it to qubits first",
    r"\((?:(?<=[a-z]\()| *(?:[IXYZ]|$))|\* *\(": "is no plain sum of Pauli words on numbered "
    "qubits: simplify it, or give the object to from_pennylane or from_cirq",
    r"[*,][ \t]*(?:[+-]|$)": "has a term that is cut short",
    r"(?-i:i(?:(?<=\di)\b|[IXYZ]))": "has an i that may be imaginary: write j, or I",
}
# These are sound sums, but may have been meant as something else.
_REAL, _OR_SUM = r"[\d.]+(?:e[+-]?\d+)?", 'or set format to "paulium" if this is a sum'
_COMPLEX = rf"[\s+-]{_REAL}(?:j[ \t]*[+-][ \t]*{_REAL}|[ \t]*[+-][ \t]*{_REAL}j)[ \t*]*[ixyz]"
_COLUMNS = rf"\n(?:[a-z][\w ]*[ \t])?[+-]?{_REAL}(?:[ \t]+[+-]{_REAL})+[\w \t*]*$"
_DOUBTS = {
    _COMPLEX: f"may have a complex coefficient: put that in brackets, {_OR_SUM}",
    _COLUMNS: f"may be three columns: give them a header, {_OR_SUM}",
    r"\A\n *[ixyz]+ *(?=\n\D*\d)": f"may be a title: put # before it, {_OR_SUM}",
}
_PAIR = re.compile(
    r"""\s*([(\[]\s*)?(['"])([^'"]*)\2\s*[,:]\s*(?:np\.(?:complex|float|int)\d+(?=\())?"""
    r"(-?\([^()]*\)|[^\s,()\[\]]+)(?(1)\s*[)\]])\s*(?:,\s*|$)"
)


def read_printed_sum(text: str, is_sum: bool = False) -> Terms:
    """Lines add up, and a sign at the end of one belongs to the next."""
    terms, lines = Terms(), dict(body(text))
    for previous, (place, line) in zip(["", *lines.values()], lines.items(), strict=False):
        if is_number(line) and len(lines) > 1 and not previous.endswith(("+", "-")):
            raise terms.refusal(place, f"{shown(line)} has no label; the identity is I")
    text = "\n".join(lines.values())
    # PennyLane prints a long sum between two brackets on lines of their own.
    text = f"+{text[1:-2]}" if text.startswith("(\n") and text.endswith("\n)") else text
    for pattern, replacement in _REWRITES.items():
        text = re.sub(pattern, replacement, text, flags=FLAGS | re.MULTILINE)
    for pattern, cause in (_FAULTS if is_sum else _FAULTS | _DOUBTS).items():
        if found := re.search(pattern, "\n" + text, FLAGS | re.MULTILINE):
            place = list(lines)[text.count("\n", 0, found.end() - 1)]
            raise terms.refusal(place, f"{shown(lines[place])} {cause}")
    return Terms(parts=dict(zip(lines, text.split("\n"), strict=False)))


def _whole(text: str, pattern: str, form: str) -> re.Match[str]:
    text = " ".join(line for _, line in body(text)).strip()
    if "..." in text or not (found := re.fullmatch(pattern, text, FLAGS)):
        raise ValueError(f"this is not one whole {form}: is it cut short, or shortened by '...'?")
    return found


def read_pairs(text: str) -> Terms:
    """A Python list of (label, coefficient), or a dict."""
    text = _whole(text, r"\[.*\]|\{.*\}", "list of pairs")[0][1:-1].strip()
    terms, start = Terms("term", claims={"the labels may have qubit 0 at either end": None}), 0
    while start < len(text):
        if not (pair := _PAIR.match(text, start)):
            raise ValueError(f"{shown(text[start:])} starts with no label and coefficient")
        terms.add(len(terms.parts) + 1, pair[3], pair[4])
        start = pair.end()
    return terms


def read_qiskit(text: str) -> Terms:
    found = _whole(text, r"SparsePauliOp\(\[([^\]]*)\],\s*coeffs=\[([^\]]*)\]\)", "SparsePauliOp")
    labels, numbers = [label.strip(" \t'\"") for label in found[1].split(",")], found[2].split(",")
    terms = Terms("term", "right", {"Qiskit has qubit 0 on the right": "right"}, len(labels[0]))
    for place, (label, number) in enumerate(zip_longest(labels, numbers, fillvalue=""), start=1):
        terms.add(place, label, f"({number})")
    return terms
