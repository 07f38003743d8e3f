"""Operators anywhere in a JSON document."""

from __future__ import annotations

import functools
import itertools
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from paulium.files.operator_notes import ORDER, matters, may_be_qubits
from paulium.files.operator_terms import FLAGS, Terms, choose, is_number, shown

_ROLES = {
    "label": "paulis?|labels?|pauli_string|string|term",
    "number": (_NUMBER := "(coeffs?|coefficients?)"),
    "real": f"re(al)?(_part|_{_NUMBER})?|{_NUMBER}_re(al)?",
    "imag": f"im(ag|aginary)?(_part|_{_NUMBER})?|{_NUMBER}_im(ag|aginary)?",
    "width": "n(um)?_qubits",
    "constant": "const|constant(_term|_offset)?|(energy_)?offset",
    "note": "(term_|group_)?(id|index|idx)|group|name|type|(note|comment|remark)s?|description",
}
_IS_LABEL = re.compile(r"\s*(?:(?:[ixyz]\d+[\s,*]*)+|[ixyz]+\s*)", FLAGS).fullmatch
_HAS_LETTER = re.compile("[xyz]", FLAGS).search
_SIDES = {"left": "left", "right": "right", "qiskit": "right"}
_Path = tuple[str | int, ...]


@dataclass
class _Operator:
    # A label, a coefficient, perhaps an imaginary part, and then the names of unknown fields.
    rows: Iterable[Sequence[Any]]


@functools.lru_cache(1024)
def _role(key: str) -> str:
    return next((role for role in _ROLES if re.fullmatch(_ROLES[role], key.strip().lower())), "")


def _object(pairs: list[tuple[str, Any]]) -> Any:
    """An object as an operator, [real, imag], a row, or a dict. Columns go under the key ""."""
    # A lone x, y or z is a coordinate.
    is_map = any(key not in ("x", "y", "z", "i") and _IS_LABEL(key) for key, _ in pairs)
    if is_map and not any(isinstance(value, dict | _Operator) for _, value in pairs):
        return _Operator(pairs)
    if len(fields := dict(pairs)) < len(pairs):
        raise ValueError(f"a key appears twice among {shown(', '.join(fields))}")
    keys = {_role(key): key for key in fields}
    label, real, imag = keys.get("label"), keys.get("number", keys.get("real")), keys.get("imag")
    if real and imag and keys.keys() == {"real", "imag"} and len(fields) == 2:
        return [fields[real], fields[imag]] if type(fields[real]) is str else fields
    if not label or not real or not isinstance(fields[label], str | list):
        return fields
    row = fields.pop(label), fields.pop(real), (imag and fields.pop(imag)) or "0"
    if isinstance(row[0], str):
        odd = (k for k in fields if may_be_qubits(f"{k},{row[0]},{fields[k]}"))
        return *row, *odd, *(k for k in fields if _role(k) != "note" or type(fields[k]) is list)
    columns = (
        cells if type(cells) is list else [cells] for cells in row[: 2 if row[2] == "0" else 3]
    )
    return {"": _Operator(itertools.zip_longest(*columns, fillvalue=False)), **fields}


def _row(item: Any) -> Sequence[Any]:
    if isinstance(item, list) and len(item) == 2:
        return item[::-1] if type(item[1]) is str and _IS_LABEL(item[1]) else item
    return item if isinstance(item, tuple) else (None, None)


def _leaves(node: Any, path: _Path = ()) -> Iterator[tuple[_Path, Any]]:
    """One sound term makes an operator, so that a damaged one is refused and not passed over."""
    labels = (_row(item)[0] for item in node) if isinstance(node, list) else ()
    if any(isinstance(label, str) and _IS_LABEL(label) for label in labels):
        yield path, _Operator(map(_row, node))
    elif isinstance(node, dict | list):
        for key, child in node.items() if isinstance(node, dict) else enumerate(node):
            yield from _leaves(child, (*path, key))
    else:
        yield path, node


def _add(terms: Terms, label: Any, value: Any, imag: Any = "0", *unknown: str) -> tuple[str, ...]:
    if type(value) is list and len(value) == 2 and imag == "0":
        value, imag = value
    place, remedy = len(terms.parts) + 1, 'put the terms alone under a key such as "terms"'
    if type(label) is str and not label.isupper() and re.search("[a-hj-w]", label):
        raise terms.refusal(place, f"{shown(label)} is no Pauli label: {remedy}")
    if not type(label) is type(value) is type(imag) is str:
        raise terms.refusal(place, "give a label and a number, or [real, imag]")
    terms.add(place, label, value, imag)
    return unknown


def _beside(terms: Terms, root: Any, chosen: _Path, others: set[_Path], use: bool) -> Iterator[str]:
    """Apply the fields that have one meaning, and name all others that may be part of the sum."""
    # What stands beside an operator's namesake belongs to that one.
    namesakes = [path for path in others if path[-1] == chosen[-1]]
    known = {path[:n] for path in namesakes for n in range(len(path)) if path[:n] != chosen[:n]}
    known |= others | {chosen}
    holder = functools.reduce(lambda node, key: node[key], chosen[:-1], root)
    is_alone = isinstance(holder, dict) and all(path[:-1] != chosen[:-1] for path in others)
    for key, value in holder.items() if is_alone and use else ():
        if _role(key) == "width" and chosen[-1] == "" and re.fullmatch(r"\d{1,9}", str(value)):
            terms.num_qubits = int(value)
        is_constant = _role(key) == "constant" and value and (*chosen[:-1], key) != chosen
        # An identity term may be the same constant again.
        if is_constant and (value in ("0", "0.0") or all(map(_HAS_LETTER, terms.parts.values()))):
            _add(terms, "I", value)
            known.add((*chosen[:-1], key))
    for path, value in _leaves(root):
        # What leads to the operator says nothing of its neighbours.
        names = [k for n, k in enumerate(path, 1) if type(k) is str and path[:n] != chosen[:n]]
        if value is None or not known.isdisjoint(path[:n] for n in range(len(path) + 1)):
            continue
        name, is_listed = ".".join(key for key in path if type(key) is str), type(path[-1]) is int
        is_order = re.search(ORDER, ".".join(["", *names]) + f"={value}", FLAGS)
        if is_order and not is_listed and not is_number(str(value)):
            side = terms.claims[f"{name!r} is {shown(str(value))}"] = _SIDES.get(str(value).lower())
            terms.order = side if names[-1] == "qubit_order" and side == value else terms.order
        elif matters(names, value, is_listed):
            yield name


def read_json(text: str, key: str | None, terms_alone: bool = False) -> Terms:
    try:
        root = json.loads(text, object_pairs_hook=_object, parse_int=str, parse_float=str)
        found = {path: leaf for path, leaf in _leaves(root) if isinstance(leaf, _Operator)}
    except (json.JSONDecodeError, RecursionError) as error:
        hint = 'with no title or comment (a Python literal needs format="pairs")'
        raise ValueError(f"this is not plain JSON, {hint}: {error}") from None
    paths = {".".join(map(str, path)).removesuffix("."): path for path in found}
    if len(paths) < len(found):
        raise ValueError("two operators have the same key")
    # Whatever else such a file holds is nested among its notes, as in Symmer's.
    is_main = key is None and [name for name in paths if "." not in name] == ["hamiltonian"]
    name = choose(paths, "hamiltonian" if is_main else key)
    terms, others = Terms(f"{name}: term" if name else "term"), found.keys() - {paths[name]}
    unknown = {field for row in found[paths[name]].rows for field in _add(terms, *row)}
    # QED-C's and Symmer's files have a known order. QED-C's identity term has the nuclear energy.
    if {"jordan_wigner_hamiltonian", "paired_hamiltonian"} <= paths.keys():
        terms.order, others = "right", others | {("nuclear_repulsion_energy",)}
    elif "hamiltonian" in paths and type(root.get("data")) is dict and "hf_array" in root["data"]:
        terms.order = "left"
    unknown.update(_beside(terms, root, paths[name], others, use=not terms_alone))
    if unknown and not terms_alone:
        raise ValueError(
            f"{', '.join(map(shown, sorted(unknown)[:10]))} may belong to the operator: work such "
            'fields into the terms, or set format to "json-terms" to read the terms alone'
        )
    return terms
