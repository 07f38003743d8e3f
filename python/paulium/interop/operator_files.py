"""Operators in files."""

from __future__ import annotations

import os
from typing import Any

from paulium.interop.text_files import read_text
from paulium.pauli_sum import PauliSum, load


def read_operator(path: str | os.PathLike[str], comm: Any = None) -> PauliSum:
    """A saved sum, or a sum written as text."""
    with open(path, "rb") as file:
        saved = file.read(8) == b"PAULIUM\n"
    if saved:
        return load(path, comm)
    text = read_text(path)
    try:
        return PauliSum(text)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
