"""Operators anywhere in a JSON document."""

from __future__ import annotations

import cmath
import functools
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from paulium.files import json_fields as fields
from paulium.files.json_fields import Object
from paulium.files.operator_terms import FLAGS, Operators, Terms, shown

_PARTS = ({"real", "imag"}, {"re", "im"})
_IS_LABEL = re.compile(r"\s*(?:(?:[ixyz]\d+[\s,*]*)+|[ixyz]+\s*)", FLAGS).fullmatch
_HAS_LETTER = re.compile("[xyz]", FLAGS).search
_LISTED_FIELDS = 30

# A label, a coefficient, and an imaginary part that is written apart from it.
_Row = tuple[Any, Any, Any]
# The objects that hold an operator, from the outermost inwards.
_Around = tuple[Object, ...]


def operators_in_json(text: str, notes: list[str]) -> Operators:
    """Each operator under its path, such as `data.operators.spin`."""
    operators: Operators = {}
    try:
        document = json.loads(text, object_pairs_hook=Object, parse_int=float)
        for name, node, around in _find(document, "", ()):
            if name in operators:
                raise ValueError(f"two operators have the key {shown(name)}")
            operators[name] = functools.partial(_terms, name, node, around, notes)
    except json.JSONDecodeError as error:
        raise ValueError(f"line {error.lineno}, column {error.colno}: {error.msg}") from None
    except RecursionError:
        raise ValueError("the JSON is nested too deeply") from None
    return operators


def _find(node: Any, path: str, around: _Around) -> Iterator[tuple[str, Any, _Around]]:
    if _is_operator(node):
        yield path, node, around
    elif isinstance(node, Object | list):
        # A list stands as an empty object, so that no field outside it counts as beside its items.
        around = *around, node if isinstance(node, Object) else Object()
        for key, child in node if isinstance(node, Object) else enumerate(node):
            if isinstance(child, Object | list):
                yield from _find(child, f"{path}.{key}" if path else str(key), around)


def _is_label(text: Any) -> bool:
    return isinstance(text, str) and _IS_LABEL(text) is not None


def _is_operator(node: Any) -> bool:
    """One sound term is enough, so that a damaged operator is refused and not passed over."""
    if isinstance(node, list):
        return any(_is_label(_pair(item)[0]) for item in node)
    if not isinstance(node, Object):
        return False
    if isinstance(node.entry(fields.LABELS), list) and node.coefficients() is not None:
        return True
    if any(isinstance(value, Object) and dict(value).keys() not in _PARTS for _, value in node):
        return False
    # A lone x, y or z is a coordinate.
    return any(key not in ("x", "y", "z", "i") and _is_label(key) for key, _ in node)


def _pair(item: Any) -> tuple[Any, Any]:
    """The label and the coefficient of a list's entry, or a label of None."""
    if isinstance(item, Object):
        if any(key.lower() in ("qubits", "wires", "indices", "phase", "sign") for key, _ in item):
            return None, None
        return item.entry(fields.LABELS), item.coefficients()
    if not isinstance(item, list) or len(item) != 2:
        return None, None
    label_first = isinstance(item[0], str) and not _is_label(item[1])
    return (item[0], item[1]) if label_first else (item[1], item[0])


def _terms(name: str, node: Any, around: _Around, notes: list[str]) -> Terms:
    """`notes` is told of the fields that may belong to the operator and were not read."""
    terms = Terms(unit=f"{name}: term" if name else "term")
    unread: dict[str, None] = {}
    if isinstance(node, list):
        _add_all(terms, map(_row, node))
        objects = (item for item in node if isinstance(item, Object))
        unread = {key: None for item in objects for key in fields.unread_in_term(item)}
    elif isinstance(node.entry(fields.LABELS), list):
        around = *around, _add_columns(terms, node)
    else:
        _add_all(terms, ((label, value, None) for label, value in node))
    count, has_identity = len(terms.labels), not all(map(_HAS_LETTER, terms.labels))
    for depth, holder in enumerate(reversed(around)):
        # What shares an object with another operator may belong to either.
        others = [key for key, value in holder if value is not node and _is_operator(value)]
        rest = Object(field for field in holder if field[1] is not node and field[0] not in others)
        # An identity term may be the same constant again.
        if depth == 0 and not others and not has_identity:
            rest = _add_constant(terms, rest)
        unread |= dict.fromkeys(fields.unread_beside(rest, None if depth else count, has_identity))
    if unread:
        listed = ", ".join(map(shown, list(unread)[:_LISTED_FIELDS]))
        notes.append(f"these fields were not read, and may belong to the operator: {listed}")
    return terms


def _row(item: Any) -> _Row:
    return *_pair(item), item.entry(fields.IMAGINARY) if isinstance(item, Object) else None


def _add_columns(terms: Terms, node: Object) -> Object:
    """Lists side by side. The other fields come back."""
    labels, numbers = node.entry(fields.LABELS), node.coefficients()
    if not isinstance(numbers, list) or len(numbers) != len(labels):
        raise ValueError(f"the {len(labels)} labels need a list of as many coefficients")
    read = {
        *fields.LABELS,
        *(fields.REAL if node.entry(fields.NUMBERS) is None else fields.NUMBERS),
    }
    if isinstance(imaginary := node.entry(fields.IMAGINARY), list) and imaginary:
        if len(imaginary) != len(labels):
            raise ValueError(f"the {len(labels)} labels need a list of as many imaginary parts")
        read.update(fields.IMAGINARY)
    else:
        imaginary = [None] * len(labels)
    width = node.entry(("num_qubits", "n_qubits"))
    if isinstance(width, float) and width.is_integer() and 0 <= width < 2**63:
        terms.num_qubits = int(width)
    _add_all(terms, zip(labels, numbers, imaginary, strict=True))
    return Object(field for field in node if fields.name_of(field[0]) not in read)


def _add_constant(terms: Terms, beside: Object) -> Object:
    """Add a lone constant as an identity term. The other fields come back."""
    found = [field for field in beside if fields.name_of(field[0]) in fields.CONSTANTS]
    if len(found) != 1 or not isinstance(found[0][1], float | list | Object):
        return beside
    place = len(terms.labels) + 1
    try:
        constant = _coefficient(terms, place, "I", found[0][1])
    except ValueError:
        return beside
    if constant:
        terms.add(place, "I", constant)
    return Object(field for field in beside if field is not found[0])


def _add_all(terms: Terms, rows: Iterable[_Row]) -> None:
    for place, (label, value, imaginary) in enumerate(rows, start=1):
        try:
            if not isinstance(label, str):
                raise ValueError("this is not a label and a coefficient")
            number = _coefficient(terms, place, label, value)
            if imaginary is not None and imaginary is not False:
                more = _coefficient(terms, place, label, [0.0, imaginary])
                if more and number.imag and more.imag != number.imag:
                    raise ValueError(f"{shown(label)} has two different imaginary parts")
                number = complex(number.real, number.imag or more.imag)
            terms.add(place, label.strip(), number)
        except ValueError as error:
            raise ValueError(f"{terms.unit} {place}: {error}") from None


def _coefficient(terms: Terms, place: int, label: str, value: Any) -> complex:
    if isinstance(value, Object) and len(value) == 2 and dict(value).keys() in _PARTS:
        value = [value.entry(("real", "re")), value.entry(("imag", "im"))]
    real, imag = value if isinstance(value, list) and len(value) == 2 else (value, 0.0)
    real, imag = (terms.number(place, x.strip()) if isinstance(x, str) else x for x in (real, imag))
    if isinstance(real, float | complex) and isinstance(imag, float):
        number = real + 1j * imag
        if cmath.isfinite(number):
            return number
    raise ValueError(f"the coefficient of {shown(label)} must be a finite number or [real, imag]")
