"""What a program's classical bits hold, and which of its branches are open."""

from __future__ import annotations

from paulium.interop.conditions import And, Formula, Refusal, Word, folded
from paulium.interop.deferral import ONE, ZERO, Bit, Deferral


class ClassicalMemory:
    """Cells start at 0. Gates act where `active` is 1."""

    def __init__(self, deferral: Deferral) -> None:
        self.active = ONE
        self._deferral = deferral
        self._cells: dict[Formula, Bit | Refusal] = {}
        # For each open branch: where the code around it acts, and its own condition.
        self._branches: list[tuple[Bit, Bit]] = []

    def open(self, condition: Formula) -> None:
        bit = ZERO if self.active == ZERO else self._value(condition)
        if isinstance(bit, Refusal):
            raise ValueError(bit.cause)
        self._branches.append((self.active, bit))
        self.active = self._deferral.product(self.active, bit)

    def turn_to_else(self) -> None:
        outer, bit = self._branches[-1]
        self.active = self._deferral.product(outer, bit ^ ONE)

    def close(self) -> None:
        self.active, _ = self._branches.pop()

    def store(self, cells: Word, word: Word) -> None:
        for cell, value in zip(cells, list(map(self._value, word)), strict=True):
            self.record(cell, value if self.active == ONE else self._join(And, self.active, value))

    def record(self, cell: Formula, value: Bit | Refusal) -> None:
        """The value must be 0 where the open branches do not act."""
        if self.active != ONE:
            kept = self._join(And, self.active ^ ONE, self._cells.get(cell, ZERO))
            value = self._join(None, kept, value)
        self._cells[cell] = value

    def _value(self, formula: Formula) -> Bit | Refusal:
        value: Bit | Refusal = folded(formula, self._leaf, self._join)
        return value

    def _leaf(self, leaf: Formula) -> Bit | Refusal:
        if isinstance(leaf, bool):
            return Bit(flipped=leaf)
        return leaf if isinstance(leaf, Refusal) else self._cells.get(leaf, ZERO)

    def _join(self, kind: type | None, a: Bit | Refusal, b: Bit | Refusal) -> Bit | Refusal:
        if isinstance(a, Refusal) or isinstance(b, Refusal):
            return a if isinstance(a, Refusal) else b
        return self._deferral.product(a, b) if kind is And else a ^ b
