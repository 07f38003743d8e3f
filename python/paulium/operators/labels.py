"""Labels: the names of Pauli strings that sums and circuits accept."""

from __future__ import annotations

from typing import TypeAlias

from paulium import _checks, _core


class ParsedLabel:
    """The part of a `PauliString` that a sum needs. The rest depends on sums."""

    __slots__ = ("_raw",)
    _raw: _core.PauliString


Label: TypeAlias = str | ParsedLabel


def label_of(label: object) -> str:
    """Text that reads back with the same letters and width."""
    if isinstance(label, str):
        return label
    if not isinstance(label, ParsedLabel):
        raise _checks.wrong_type("a label", "a str or a PauliString", label)
    raw = label._raw
    text, last = raw.label(not raw.fixed), raw.num_qubits - 1
    if raw.fixed or last in raw.support:
        return text
    return f"{text} I{last}" if raw.weight else f"I{last}"


def raw_string(label: object) -> _core.PauliString:
    return _core.PauliString(label_of(label), None)
