"""Operators in files."""

from __future__ import annotations

import os
from typing import Any

from paulium.interop.text_files import read_text
from paulium.pauli_sum import PauliSum, load


def read_operator(path: str | os.PathLike[str], comm: Any = None) -> PauliSum:
    """A saved sum, or a sum written as text. Lines add up, and `#` starts a comment."""
    with open(path, "rb") as file:
        saved = file.read(8) == b"PAULIUM\n"
    if saved:
        return load(path, comm)
    lines = {
        number: content
        for number, line in enumerate(read_text(path).split("\n"), start=1)
        if (content := line.partition("#")[0].strip())
    }
    if not lines:
        raise ValueError(f"{path}: the file holds no operator")
    try:
        return PauliSum(" + ".join(lines.values()))
    except ValueError as error:
        raise ValueError(f"{path}: {_first_bad_line(lines) or error}") from None


def _first_bad_line(lines: dict[int, str]) -> str | None:
    for number, line in lines.items():
        try:
            PauliSum(line.rstrip("+-") or "I")
        except ValueError as error:
            return f"line {number}: {error}"
    return None
