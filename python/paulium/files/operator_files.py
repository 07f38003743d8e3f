"""Operators as the command line and jobs read them: a `PauliSum`, with how it was read."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import Any

from paulium.files.operator_formats import FORMATS, QUBIT_ORDERS, is_saved_sum, read_sum
from paulium.files.operator_terms import DENSE, Terms
from paulium.files.text import Opener, open_file
from paulium.operators.pauli_sum import PauliSum

__all__ = ["FORMATS", "QUBIT_ORDERS", "Reading", "is_saved_sum", "read_expression", "read_operator"]


@dataclass(frozen=True)
class Reading:
    """An operator, and the order that its dense labels were read in, if it has any."""

    operator: PauliSum
    qubit_order: str | None = None


def read_operator(
    path: str | os.PathLike[str],
    qubit_order: str | None = None,
    key: str | None = None,
    format: str | None = None,
    comm: Any = None,
    opener: Opener = open_file,
) -> Reading:
    raw, used = read_sum(path, qubit_order, key, format, comm, opener)
    return Reading(PauliSum._wrap(raw), used)


def read_expression(text: str, qubit_order: str | None) -> Reading:
    """Text as `PauliSum` takes it, in either qubit order."""
    operator = PauliSum(text)
    if not DENSE.search(text):
        return Reading(operator)
    return Reading(PauliSum._wrap(Terms(parts={1: text}).build(qubit_order)), qubit_order or "left")
