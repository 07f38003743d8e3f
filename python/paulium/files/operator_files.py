"""Operators as the command line reads them: a `PauliSum`, with how it was read."""

from __future__ import annotations

import os
import warnings
from dataclasses import dataclass
from typing import Any

from paulium.files.operator_formats import QUBIT_ORDERS, is_saved_sum, read_sum
from paulium.files.operator_lines import terms_of_expression
from paulium.files.text import Opener, open_file
from paulium.operators.pauli_sum import PauliSum

__all__ = ["FORMATS", "QUBIT_ORDERS", "Reading", "is_saved_sum", "read_expression", "read_operator"]

FORMATS = dict.fromkeys(["lines", "csv", "json", "openfermion", "paulium", "fcidump"], read_sum)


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
    raw, used, notes = read_sum(path, qubit_order, key, comm, opener)
    for message in notes:
        warnings.warn(message, stacklevel=3)
    return Reading(PauliSum._wrap(raw), used)


def read_expression(text: str, qubit_order: str | None) -> Reading:
    """Text as `PauliSum` takes it, in either qubit order."""
    operator = PauliSum(text)
    terms = terms_of_expression(text)
    if not terms.has_dense_labels():
        return Reading(operator)
    return Reading(
        PauliSum._wrap(terms.build(reverse=qubit_order == "right")), qubit_order or "left"
    )
