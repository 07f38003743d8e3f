"""Sums as text, and as a table for notebooks."""

from __future__ import annotations

import html
from collections.abc import Iterable

from paulium import _checks, _core

_WIDEST_DENSE = 24
_ROWS = 12
_LONGEST_LABEL = 100
_SHORT_LABEL = 28
_MOST_LISTED = 200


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


def html_table(op: _core.PauliSum) -> str:
    """The largest terms. It sends no message, so a spread sum shows only its size."""
    caption = f"{_counted(op.size, 'term')} on {_counted(op.num_qubits, 'qubit')}"
    if op.comm.size > 1:
        return f"<p>PauliSum: {caption}, spread over {op.comm.size} ranks</p>"
    rows = [_row(_rounded(value), label) for label, value in largest_terms(op)]
    if op.size > len(rows):
        caption += f": the {len(rows)} largest"
        rows.append(_row("…", f"{op.size - len(rows):,} more"))
    head = _row("coefficient", "string", "th")
    return (
        f'<table><caption style="white-space:nowrap">{caption}</caption>'
        f"<thead>{head}</thead><tbody>{''.join(rows)}</tbody></table>"
    )


def largest_terms(op: _core.PauliSum) -> list[tuple[str, complex]]:
    """Those that are shown of a local sum, largest first, with long labels cut."""
    terms = op.largest(_ROWS).labelled(not prints_dense(op), _ROWS)
    return [
        (label if len(label) <= _LONGEST_LABEL else _cut(label), _checks.simplest(value))
        for label, value in sorted(terms, key=lambda term: -abs(term[1]))
    ]


def short_label(op: _core.PauliSum) -> str:
    """For a legend. It sends no message, and does not list a large sum."""
    if op.comm.size > 1 or op.size > _MOST_LISTED:
        return f"sum of {_counted(op.size, 'term')}"
    terms = [(label, complex(_rounded(value, 3))) for label, value in op.labelled(True, op.size)]
    terms.reverse()
    text = format_terms(terms)
    if len(text) <= _SHORT_LABEL:
        return text
    first = format_terms(terms[:1])
    first = first if len(first) <= _SHORT_LABEL else first[:_SHORT_LABEL].rpartition(" ")[0]
    return f"{first} …" if op.size == 1 else f"{first} + … ({op.size} terms)"


def prints_dense(op: _core.PauliSum) -> bool:
    return op.fixed and op.num_qubits <= _WIDEST_DENSE


def _cut(label: str) -> str:
    return f"{label[:_LONGEST_LABEL].rpartition(' ')[0]} … (weight {label.count(' ') + 1:,})"


def _row(left: str, right: str, tag: str = "td") -> str:
    cells = (
        f'<{tag} style="text-align:{side};font-family:monospace">{html.escape(text)}</{tag}>'
        for side, text in (("right", left), ("left", right))
    )
    return f"<tr>{''.join(cells)}</tr>"


def _rounded(value: complex, digits: int = 6) -> str:
    return f"{value:.{digits}g}" if value.real else f"{value.imag:.{digits}g}j"


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _shortest(number: float, sign: str = "") -> str:
    return format(number, sign).removesuffix(".0")
