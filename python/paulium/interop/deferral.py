"""Deferred measurement: a result on which a gate depends is copied to a hidden qubit."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from paulium._core import MAX_QUBITS, Circuit

# The chances that a 0 is read as 1, and a 1 as 0.
Flips: TypeAlias = tuple[float, float]
Control: TypeAlias = tuple[int, int]

_TO_Z_BASIS = {"X": ["h"], "Y": ["sx"], "Z": []}
_FROM_Z_BASIS = {"X": ["h"], "Y": ["sxdg"], "Z": []}


class Bit(NamedTuple):
    """The parity of some sources, or its opposite. Without any, it is a constant."""

    sources: frozenset[int] = frozenset()
    flipped: bool = False

    def __xor__(self, other: Bit) -> Bit:
        return Bit(self.sources ^ other.sources, self.flipped != other.flipped)


ZERO, ONE = Bit(), Bit(flipped=True)


@dataclass(slots=True)
class _Measurement:
    place: int
    letters: Mapping[int, str]
    flips: Flips


class Deferral:
    """Holds the circuit that an importer appends to. Only results that are used cost any gates.

    A source is a measurement, the product of two bits, or the parity of several sources.
    """

    def __init__(self, num_qubits: int) -> None:
        self.circuit = Circuit(num_qubits)
        self._visible = num_qubits
        self._sources: list[_Measurement | tuple[Bit, ...] | None] = []
        self._known: dict[tuple[Bit, ...], int] = {}
        self._qubit_of: dict[int, int] = {}
        # For each hidden qubit, the place in the circuit after its last use.
        self._last_use: dict[int, int] = {}
        self._in_use: list[int] = []
        self._inserted: list[tuple[int, Circuit]] = []

    def measure(self, letters: Mapping[int, str], flips: Flips = (0, 0)) -> Bit:
        """The result of measuring a string here. The caller adds the effect on the state."""
        return self._new(_Measurement(self.circuit.size, letters, flips))

    def measure_if(self, condition: Bit, qubit: int, flips: Flips) -> Bit:
        """Measures Z, with its effect. Where the condition fails, the result is 0."""
        control, hidden = self.control(condition), self.scratch()
        self._toffoli(control, (qubit, 1), hidden)
        _misread(self.circuit, hidden, flips)
        self._qubit_of[len(self._sources)] = hidden
        result = self._new(None)
        return self.product(result, condition) if flips[0] else result

    def product(self, a: Bit, b: Bit) -> Bit:
        if not a.sources or not b.sources:
            return ZERO if ZERO in (a, b) else b if a == ONE else a
        if a.sources == b.sources:
            return a if a == b else ZERO
        return self._derived(a, b)

    def control(self, bit: Bit) -> Control:
        """A hidden qubit, and its value where the bit is 1. It serves until `release`."""
        waiting = [self._as_one(bit)]
        while waiting:
            if (source := waiting.pop()) in self._qubit_of:
                continue
            parts = self._parts(source)
            if missing := [part for part in parts if part not in self._qubit_of]:
                waiting += [source, *missing]
            else:
                self._compute(source)
        return self._control(bit)

    def scratch(self) -> int:
        """A hidden qubit in |0>. It serves until `release`."""
        qubit = self._allocate()
        self.circuit.noise("reset", [], [qubit])
        return qubit

    def release(self) -> None:
        """Says that the gates which use the controls and scratch qubits have been appended."""
        for qubit in self._in_use:
            self._last_use[qubit] = self.circuit.size
        self._in_use.clear()

    def finish(self, removed: Iterable[int] = ()) -> Circuit:
        """The circuit, without the gates at the `removed` places."""
        self.release()
        edits = [(place, 0, gates) for place, gates in self._inserted]
        for qubit, place in self._last_use.items():
            edits.append((place, 0, forget := Circuit(MAX_QUBITS)))
            forget.noise("depolarize", [0.75], [qubit])
        width = self.circuit.num_qubits
        edits += [(place, 1, Circuit(width)) for place in removed]
        if not edits:
            return self.circuit
        whole, start = Circuit(width), 0
        edits.append((self.circuit.size, 0, Circuit(width)))
        for place, skipped, gates in sorted(edits, key=lambda edit: edit[:2]):
            whole.extend(self.circuit.slice(start, place - start, 1))
            whole.extend(gates)
            start = place + skipped
        if hidden := len(self._last_use):
            whole = whole.with_width(self._visible + hidden)
            whole.hide(hidden)
        return whole

    def _new(self, source: _Measurement | tuple[Bit, ...] | None) -> Bit:
        self._sources.append(source)
        return Bit(frozenset([len(self._sources) - 1]))

    def _derived(self, *operands: Bit) -> Bit:
        if operands not in self._known:
            self._known[operands] = len(self._sources)
            self._sources.append(operands)
        return Bit(frozenset([self._known[operands]]))

    def _as_one(self, bit: Bit) -> int:
        """The one source that is the parity of the bit's."""
        [source] = (bit if len(bit.sources) == 1 else self._derived(Bit(bit.sources))).sources
        return source

    def _parts(self, source: int) -> list[int]:
        operands = self._sources[source]
        if not isinstance(operands, tuple):
            return []
        return list(map(self._as_one, operands)) if operands[1:] else sorted(operands[0].sources)

    def _use(self, source: int) -> int:
        self._in_use.append(self._qubit_of[source])
        return self._qubit_of[source]

    def _control(self, bit: Bit) -> Control:
        return self._use(self._as_one(bit)), int(not bit.flipped)

    def _allocate(self) -> int:
        if not self._last_use:
            self.circuit = self.circuit.with_width(MAX_QUBITS)
        qubit = self._visible + len(self._last_use)
        self._last_use[qubit] = self.circuit.size
        self._in_use.append(qubit)
        return qubit

    def _compute(self, source: int) -> None:
        what = self._sources[source]
        if isinstance(what, _Measurement):
            hidden = self._allocate()
            self._inserted.append((what.place, _copy(what, hidden)))
        elif what and what[1:]:
            hidden = self.scratch()
            self._toffoli(self._control(what[0]), self._control(what[1]), hidden)
        else:
            hidden = self.scratch()
            for part in self._parts(source):
                self.circuit.clifford("cx", [self._use(part), hidden])
        self._qubit_of[source] = hidden

    def _toffoli(self, first: Control, second: Control, target: int) -> None:
        rows = np.arange(8)
        rows[rows // 2 == 2 * first[1] + second[1]] ^= 1
        self.circuit.unitary(np.eye(8)[rows].ravel().tolist(), [first[0], second[0], target])


def _copy(measurement: _Measurement, hidden: int) -> Circuit:
    gates = Circuit(MAX_QUBITS)
    gates.noise("reset", [], [hidden])
    for qubit, letter in measurement.letters.items():
        for name in _TO_Z_BASIS[letter]:
            gates.clifford(name, [qubit])
        gates.clifford("cx", [qubit, hidden])
        for name in _FROM_Z_BASIS[letter]:
            gates.clifford(name, [qubit])
    _misread(gates, hidden, measurement.flips)
    return gates


def _misread(gates: Circuit, hidden: int, flips: Flips) -> None:
    up, down = flips
    if up != down:
        stay = [math.sqrt(1 - up), 0, 0, math.sqrt(1 - down)]
        gates.kraus([stay, [0, 0, math.sqrt(up), 0], [0, math.sqrt(down), 0, 0]], [hidden])
    elif up:
        gates.noise("pauli_channel", [up, 0, 0], [hidden])
