"""Stim's measurement record, and the Pauli gates that it controls."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from paulium.interop.deferral import Bit, Deferral

# The letter that a gate applies to its first or second target, if a record controls it.
_CONTROLLED = {("CX", 1): "x", ("CY", 1): "y", ("CZ", 1): "z", ("CZ", 0): "z"}
_CONTROLLED |= {("XCZ", 0): "x", ("YCZ", 0): "y"}


class Record:
    def __init__(self, num_qubits: int) -> None:
        self.deferral = Deferral(num_qubits)
        # None for a herald.
        self._bits: list[Bit | None] = []

    def measure(self, letters: Mapping[int, str], inverted: bool, noise: list[float]) -> None:
        p = noise[0] if noise else 0.0
        self._bits.append(self.deferral.measure(letters, (p, p)) ^ Bit(flipped=inverted))

    def herald(self, count: int) -> None:
        self._bits += [None] * count

    def feed_forward(self, name: str, pair: list[Any]) -> None:
        """For a gate whose pair of targets has a record."""
        if any(target.is_sweep_bit_target for target in pair):
            raise ValueError("classical control by a sweep bit is refused, as the bit has no value")
        place = int(pair[0].is_measurement_record_target)
        if pair[place].is_measurement_record_target and name == "CZ":
            return
        if (name, place) not in _CONTROLLED or pair[place].is_measurement_record_target:
            raise ValueError("a measurement record can only be a control")
        back, qubit = pair[1 - place].value, pair[place].value
        if -back > len(self._bits):
            raise ValueError(f"rec[{back}] is before the first measurement")
        if (bit := self._bits[back]) is None:
            raise ValueError("a gate cannot depend on the herald of a noise channel")
        hidden, value = self.deferral.control(bit)
        self.deferral.circuit.clifford("c" + _CONTROLLED[name, place], [hidden, qubit])
        if not value:
            self.deferral.circuit.clifford(_CONTROLLED[name, place], [qubit])
        self.deferral.release()
