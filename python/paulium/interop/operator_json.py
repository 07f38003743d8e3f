"""Operators anywhere in a JSON document."""

from __future__ import annotations

import cmath
import functools
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from paulium.interop.operator_terms import FLAGS, Operators, Terms, shown

_LABEL_KEYS = ("paulis", "labels", "pauli", "label", "pauli_string", "string", "term")
_NUMBER_KEYS = ("coeffs", "coefficients", "coeff", "coefficient")
_PARTS = ({"real", "imag"}, {"re", "im"})
_IS_LABEL = re.compile(r"\s*(?:(?:[ixyz]\d+[\s,*]*)+|[ixyz]+\s*)", FLAGS).fullmatch


class _Object(tuple[tuple[str, Any], ...]):
    """A JSON object as pairs: a dict would lose all but one term of a repeated label."""

    def entry(self, keys: tuple[str, ...]) -> Any:
        found = [value for key, value in self if key.strip().lower() in keys]
        if len(found) > 1:
            raise ValueError(f"an object has more than one of the keys {', '.join(keys)}")
        return found[0] if found else None


def operators_in_json(text: str) -> Operators:
    """Each operator under its path, such as `data.operators.spin`."""
    operators: Operators = {}
    try:
        document = json.loads(text, object_pairs_hook=_Object, parse_int=float)
        for name, node in _find(document, ""):
            if name in operators:
                raise ValueError(f"two operators have the key {shown(name)}")
            operators[name] = functools.partial(_terms, name, node)
    except json.JSONDecodeError as error:
        raise ValueError(f"line {error.lineno}, column {error.colno}: {error.msg}") from None
    except RecursionError:
        raise ValueError("the JSON is nested too deeply") from None
    return operators


def _find(node: Any, path: str) -> Iterator[tuple[str, Any]]:
    if _is_operator(node):
        yield path, node
    elif isinstance(node, _Object | list):
        for key, child in node if isinstance(node, _Object) else enumerate(node):
            if isinstance(child, _Object | list):
                yield from _find(child, f"{path}.{key}" if path else str(key))


def _is_label(text: Any) -> bool:
    return isinstance(text, str) and _IS_LABEL(text) is not None


def _is_operator(node: Any) -> bool:
    """One sound term is enough, so that a damaged operator is refused and not passed over."""
    if isinstance(node, list):
        return any(_is_label(_pair(item)[0]) for item in node)
    if not isinstance(node, _Object):
        return False
    if isinstance(node.entry(_LABEL_KEYS), list) and node.entry(_NUMBER_KEYS) is not None:
        return True
    if any(isinstance(value, _Object) and dict(value).keys() not in _PARTS for _, value in node):
        return False
    # A lone x, y or z is a coordinate.
    return any(key not in ("x", "y", "z", "i") and _is_label(key) for key, _ in node)


def _pair(item: Any) -> tuple[Any, Any]:
    """The label and the coefficient of a list's entry, or a label of None."""
    if isinstance(item, _Object):
        if any(key.lower() in ("qubits", "wires", "indices", "phase", "sign") for key, _ in item):
            return None, None
        return item.entry(_LABEL_KEYS), item.entry(_NUMBER_KEYS)
    if not isinstance(item, list) or len(item) != 2:
        return None, None
    label_first = isinstance(item[0], str) and not _is_label(item[1])
    return (item[0], item[1]) if label_first else (item[1], item[0])


def _terms(name: str, node: Any) -> Terms:
    terms = Terms(unit=f"{name}: term" if name else "term")
    pairs: Iterable[tuple[Any, Any]] = node
    if isinstance(node, list):
        pairs = map(_pair, node)
    elif isinstance(labels := node.entry(_LABEL_KEYS), list):
        numbers, width = node.entry(_NUMBER_KEYS), node.entry(("num_qubits", "n_qubits"))
        if not isinstance(numbers, list) or len(numbers) != len(labels):
            raise ValueError(f"the {len(labels)} labels need a list of as many coefficients")
        if isinstance(width, float) and width.is_integer() and 0 <= width < 2**63:
            terms.num_qubits = int(width)
        pairs = zip(labels, numbers, strict=True)
    for place, (label, value) in enumerate(pairs, start=1):
        try:
            if not isinstance(label, str):
                raise ValueError("this is not a label and a coefficient")
            terms.add(place, label.strip(), _coefficient(terms, place, label, value))
        except ValueError as error:
            raise ValueError(f"{terms.unit} {place}: {error}") from None
    return terms


def _coefficient(terms: Terms, place: int, label: str, value: Any) -> complex:
    if isinstance(value, _Object) and len(value) == 2 and dict(value).keys() in _PARTS:
        value = [value.entry(("real", "re")), value.entry(("imag", "im"))]
    real, imag = value if isinstance(value, list) and len(value) == 2 else (value, 0.0)
    real, imag = (terms.number(place, x.strip()) if isinstance(x, str) else x for x in (real, imag))
    if isinstance(real, float | complex) and isinstance(imag, float):
        number = real + 1j * imag
        if cmath.isfinite(number):
            return number
    raise ValueError(f"the coefficient of {shown(label)} must be a finite number or [real, imag]")
