"""Operators in files: which format, which operator, and which qubit order."""

from __future__ import annotations

import os
import re
from typing import Any

from paulium import _checks, _core
from paulium.files.operator_json import operators_in_json
from paulium.files.operator_lines import operators_in_text
from paulium.files.operator_terms import Operators, Terms, shown
from paulium.files.text import Opener, open_file, read_text
from paulium.runtime.ranks import as_comm, together

QUBIT_ORDERS = ("left", "right")
_LISTED_KEYS = 30
_FCIDUMP = re.compile(r"\A(?:.*\n){0,20}?[ \t]*[&$]FCI\b", re.IGNORECASE)


def read_sum(
    path: str | os.PathLike[str],
    qubit_order: str | None = None,
    key: str | None = None,
    comm: Any = None,
    opener: Opener = open_file,
) -> tuple[_core.PauliSum, str | None, list[str]]:
    """The operator, the order its dense labels were read in (if it has any), and any warnings.

    The content tells the format. Only a saved sum is spread over `comm`.
    """
    path = _checks.path("path", path)
    if qubit_order is not None and qubit_order not in QUBIT_ORDERS:
        raise ValueError(f'qubit_order must be "left" or "right", not {qubit_order!r}')
    if key is not None and not isinstance(key, str):
        raise _checks.wrong_type("key", "text", key)
    if is_saved_sum(path):
        if key is not None:
            raise ValueError(f"{path}: the file holds one operator, so it takes no key")
        group = as_comm(comm)
        with together(group):
            return _core.PauliSum.load(path, group), None, []
    text = read_text(path, opener)
    notes: list[str] = []
    try:
        if empty := re.fullmatch(r"\s*(?:(\{\s*\}|\[\s*\])\s*)?", text):
            rest = f" but for {empty[1][0]}{empty[1][-1]}" if empty[1] else ""
            raise ValueError(f"the file is empty{rest}, so it holds no operator")
        if _FCIDUMP.search(text):
            if key is not None:
                raise ValueError("the file holds one operator, so it takes no key")
            return _core.parse_fcidump(text).hamiltonian, None, []
        is_json = path.lower().endswith(".json") or re.match(r'\s*(\{|\[\s*[\[{"])', text)
        operators = (operators_in_json if is_json else operators_in_text)(text, notes)
        terms = _choose(operators, key)
        del text, operators
        operator = terms.build(reverse=qubit_order == "right")
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    used = (qubit_order or "left") if terms.has_dense_labels() else None
    if used and not qubit_order:
        notes.append(
            'dense labels were read with qubit 0 on the left: set qubit_order to "left", or to '
            '"right" for labels from Qiskit (--qubit-order on the command line)'
        )
    return operator, used, [f"{path}: {note}" for note in notes]


def is_saved_sum(path: str | os.PathLike[str]) -> bool:
    # A look into a pipe would use up its first bytes.
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return file.read(8) == b"PAULIUM\n"


def _choose(operators: Operators, key: str | None) -> Terms:
    """A key is an operator's whole name, or an end of it that no other has."""
    if not operators:
        raise ValueError("the file holds no operator: no Pauli label with a coefficient was found")
    if key is not None and list(operators) == [""]:
        raise ValueError("the file holds one operator, so it takes no key")
    if key is None and [name for name in operators if "." not in name] == ["hamiltonian"]:
        # Whatever else the file holds is nested among its notes, as in Symmer's.
        key = "hamiltonian"
    if key in operators:
        return operators[key]()
    names = [name for name in operators if key is None or name.endswith("." + key)]
    if len(names) == 1:
        return operators[names[0]]()
    listed = ", ".join(map(repr, list(operators)[:_LISTED_KEYS]))
    listed += ", ..." if len(operators) > _LISTED_KEYS else ""
    if key is None:
        cause = f"the file holds {len(operators)} operators"
    else:
        cause = f"{len(names) or 'no'} operators have the key {shown(key)}"
    raise ValueError(f"{cause}: set key (--key on the command line) to one of {listed}")
