"""Sums as text."""

from __future__ import annotations

from collections.abc import Iterable


def format_terms(terms: Iterable[tuple[str, complex]]) -> str:
    """Text that `PauliSum` reads back exactly."""
    text = ""
    for label, value in terms:
        if value.real and value.imag:
            sign, size = "+", f"({_shortest(value.real)}{_shortest(value.imag, '+')}j)"
        else:
            part = value.real or value.imag
            sign, size = "-" if part < 0 else "+", _shortest(abs(part)) + "j" * bool(value.imag)
        term = label if size == "1" else f"{size} {label}"
        text += f" {sign} {term}" if text else sign.strip("+") + term
    return text or "0"


def _shortest(number: float, sign: str = "") -> str:
    return format(number, sign).removesuffix(".0")
