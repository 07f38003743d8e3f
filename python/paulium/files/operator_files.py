"""Operators as the command line reads them: a `PauliSum`, with how it was read."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from typing import Any

from paulium.files.operator_formats import QUBIT_ORDERS, read_sum
from paulium.files.operator_lines import terms_of_expression
from paulium.operators.pauli_sum import PauliSum

__all__ = ["QUBIT_ORDERS", "Reading", "read_expression", "read_operator"]


@dataclass(frozen=True)
class Reading:
    """An operator, the order its dense labels were read in (if it has any), and any warnings."""

    operator: PauliSum
    qubit_order: str | None = None
    warnings: list[str] = field(default_factory=list)


def read_operator(
    path: str | os.PathLike[str],
    qubit_order: str | None = None,
    key: str | None = None,
    comm: Any = None,
) -> Reading:
    raw, used, notes = read_sum(path, qubit_order, key, comm)
    return Reading(PauliSum._wrap(raw), used, notes)


def read_expression(text: str, qubit_order: str | None) -> Reading:
    """Text as `PauliSum` takes it, in either qubit order."""
    operator = PauliSum(text)
    terms = terms_of_expression(text)
    if not terms.has_dense_labels():
        return Reading(operator)
    return Reading(
        PauliSum._wrap(terms.build(reverse=qubit_order == "right")), qubit_order or "left"
    )
