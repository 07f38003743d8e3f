"""A single Pauli string."""

from __future__ import annotations

from typing import Any

from paulium import _checks, _core
from paulium.operators.labels import ParsedLabel, label_of
from paulium.operators.pauli_sum import PauliSum


class PauliString(ParsedLabel):
    """A tensor product of I, X, Y and Z. It never changes.

    Args:
        label: Dense, as `"XIZ"` with qubit 0 on the left, or sparse, as `"X0 Z2"`.
        num_qubits: Fixes the width. A dense label fixes it too.

    >>> PauliString("X0 Z2").support
    (0, 2)
    >>> PauliString("X") @ PauliString("Y")
    PauliSum('1j Z')
    """

    __slots__ = ()

    def __init__(self, label: str | PauliString, num_qubits: int | None = None) -> None:
        self._raw = _core.PauliString(
            label_of(label), _checks.optional_count("num_qubits", num_qubits)
        )

    @property
    def num_qubits(self) -> int:
        """The width. If nothing fixed it, the least that holds the label."""
        return self._raw.num_qubits

    @property
    def weight(self) -> int:
        """The number of letters other than I."""
        return self._raw.weight

    @property
    def support(self) -> tuple[int, ...]:
        """The qubits whose letter is not I, in rising order."""
        return tuple(self._raw.support)

    def commutes(self, other: str | PauliString) -> bool:
        """True if the two commute, and False if they anticommute."""
        return self._raw.commutes(PauliString(other)._raw)

    def __matmul__(self, other: str | PauliString) -> PauliSum:
        """The product, as a sum of one term whose coefficient is the phase."""
        if not isinstance(other, str | PauliString):
            return NotImplemented
        return PauliSum._wrap(self._raw.times(PauliString(other)._raw))

    def __eq__(self, other: object) -> bool:
        """Compares letters. Identities at the end do not count."""
        if not isinstance(other, PauliString):
            return NotImplemented
        return self._raw.label(True) == other._raw.label(True)

    def __hash__(self) -> int:
        return hash(self._raw.label(True))

    def __str__(self) -> str:
        return self._raw.label(not self._raw.fixed)

    def __repr__(self) -> str:
        return f"PauliString({str(self)!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        return PauliString, (label_of(self),)
