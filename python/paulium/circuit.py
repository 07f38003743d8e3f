"""Circuits."""

from __future__ import annotations

import math
import numbers
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

from paulium import _checks, _core
from paulium.pauli_string import PauliString

Qubits: TypeAlias = int | Iterable[int]
Pairs: TypeAlias = Sequence[int] | Iterable[Sequence[int]]


class Circuit:
    """A list of gates on `num_qubits` qubits.

    Gate methods append to the circuit and return it. Numbers come first and targets last. A target
    is one qubit or pair, or an iterable of them, each of which makes one gate. A call that is
    refused appends nothing. Rotations are exp(-i angle P / 2).

    >>> circuit = Circuit(3).h(0).cx([(0, 1), (1, 2)]).rz(0.1, range(3))
    >>> len(circuit), len(circuit * 2 + circuit[:1])
    (6, 13)
    """

    __slots__ = ("_raw",)
    _raw: _core.Circuit
    __array_ufunc__ = None

    def __init__(self, num_qubits: int) -> None:
        self._raw = _core.Circuit(_checks.count("num_qubits", num_qubits))

    @classmethod
    def _wrap(cls, raw: _core.Circuit) -> Circuit:
        circuit = object.__new__(cls)
        circuit._raw = raw
        return circuit

    @staticmethod
    def from_file(path: str | os.PathLike[str]) -> Circuit:
        """Read OpenQASM 2 or 3. Needs the `qiskit` extra. See `from_qiskit` for the rules."""
        from paulium.interop.circuit_files import read_circuit

        return read_circuit(path)

    @staticmethod
    def from_qiskit(circuit: Any) -> Circuit:
        """Convert a `QuantumCircuit`. Qubit q stays qubit q, and registers follow each other.

        Gates with no method here are replaced by their definitions. Barriers and final
        measurements are left out: the observable takes the measurements' place.
        """
        from paulium.interop.qiskit_circuits import convert_circuit

        return convert_circuit(circuit)

    @property
    def num_qubits(self) -> int:
        """The width."""
        return self._raw.num_qubits

    def __len__(self) -> int:
        return self._raw.size

    def gate_counts(self) -> dict[str, int]:
        """How many gates there are of each kind. Rotations go by their letters, as in `rzz`."""
        names = (
            _rotation_name(gate[2]) if gate[0] == "rotation" else gate[0]
            for gate in self._raw.gates()
        )
        return dict(Counter(names).most_common())

    def copy(self) -> Circuit:
        """A circuit that can be appended to without changing this one."""
        return self * 1

    __copy__ = copy

    def adjoint(self) -> Circuit:
        """The inverse."""
        return self._wrap(self._raw.adjoint())

    def __add__(self, other: Circuit) -> Circuit:
        """This circuit, then the other."""
        if not isinstance(other, Circuit):
            return NotImplemented
        return self._wrap(self._raw.plus(other._raw))

    def __mul__(self, repeats: int) -> Circuit:
        return self._wrap(self._raw.repeated(_checks.count("the number of repeats", repeats)))

    __rmul__ = __mul__

    def __getitem__(self, index: int | slice) -> Circuit:
        """The chosen gates, as a circuit."""
        chosen = range(len(self))[index]
        if isinstance(chosen, int):
            chosen = range(chosen, chosen + 1)
        return self._wrap(self._raw.slice(max(chosen.start, 0), len(chosen), chosen.step))

    def __eq__(self, other: object) -> bool:
        return self._raw.equals(other._raw) if isinstance(other, Circuit) else NotImplemented

    __hash__ = None  # type: ignore[assignment]

    def __repr__(self) -> str:
        return f"<Circuit: {len(self):,} gates on {self.num_qubits} qubits>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle_v1, (self.num_qubits, self._raw.gates())

    def _clifford(self, name: str, indices: list[int]) -> Circuit:
        self._raw.clifford(name, indices)
        return self

    def _rotations(self, angle: float, letters: str, indices: list[int]) -> Circuit:
        self._raw.rotations(_checks.real("angle", angle), letters, indices)
        return self

    def _qubits(self, qubits: Qubits) -> list[int]:
        if isinstance(qubits, range):
            # Enough to include a qubit that is out of range, if there is one.
            return list(qubits[: self.num_qubits + 1])
        if isinstance(qubits, str) or not _is_iterable(qubits):
            return [_checks.integer("a qubit", qubits)]
        return [_checks.integer("a qubit", qubit) for qubit in qubits]  # type: ignore[union-attr]

    def _pairs(self, pairs: Pairs) -> list[int]:
        if isinstance(pairs, str) or not _is_iterable(pairs):
            raise _checks.wrong_type("the target", "a pair of qubits, or pairs", pairs)
        listed: list[Any] = list(pairs)
        if listed and isinstance(listed[0], numbers.Number):
            listed = [listed]
        indices = []
        for pair in map(self._qubits, listed):
            if len(pair) != 2:
                raise ValueError(
                    f"a two-qubit gate takes pairs of qubits, but one target is {pair}"
                )
            indices += pair
        return indices

    def h(self, qubits: Qubits) -> Circuit:
        """Hadamard."""
        return self._clifford("h", self._qubits(qubits))

    def s(self, qubits: Qubits) -> Circuit:
        """The phase gate, diag(1, i)."""
        return self._clifford("s", self._qubits(qubits))

    def sdg(self, qubits: Qubits) -> Circuit:
        """The inverse of `s`."""
        return self._clifford("sdg", self._qubits(qubits))

    def sx(self, qubits: Qubits) -> Circuit:
        """The square root of X."""
        return self._clifford("sx", self._qubits(qubits))

    def sxdg(self, qubits: Qubits) -> Circuit:
        """The inverse of `sx`."""
        return self._clifford("sxdg", self._qubits(qubits))

    def x(self, qubits: Qubits) -> Circuit:
        """Pauli X."""
        return self._clifford("x", self._qubits(qubits))

    def y(self, qubits: Qubits) -> Circuit:
        """Pauli Y."""
        return self._clifford("y", self._qubits(qubits))

    def z(self, qubits: Qubits) -> Circuit:
        """Pauli Z."""
        return self._clifford("z", self._qubits(qubits))

    def cx(self, pairs: Pairs) -> Circuit:
        """Controlled X. A pair is (control, target)."""
        return self._clifford("cx", self._pairs(pairs))

    def cy(self, pairs: Pairs) -> Circuit:
        """Controlled Y. A pair is (control, target)."""
        return self._clifford("cy", self._pairs(pairs))

    def cz(self, pairs: Pairs) -> Circuit:
        """Controlled Z."""
        return self._clifford("cz", self._pairs(pairs))

    def swap(self, pairs: Pairs) -> Circuit:
        """Exchange two qubits."""
        return self._clifford("swap", self._pairs(pairs))

    def iswap(self, pairs: Pairs) -> Circuit:
        """Exchange two qubits, with a phase of i on |01> and |10>."""
        return self._clifford("iswap", self._pairs(pairs))

    def t(self, qubits: Qubits) -> Circuit:
        """The T gate, as `rz(pi / 4)`."""
        return self.rz(math.pi / 4, qubits)

    def tdg(self, qubits: Qubits) -> Circuit:
        """The inverse of `t`."""
        return self.rz(-math.pi / 4, qubits)

    def rx(self, angle: float, qubits: Qubits) -> Circuit:
        """exp(-i angle X / 2)."""
        return self._rotations(angle, "X", self._qubits(qubits))

    def ry(self, angle: float, qubits: Qubits) -> Circuit:
        """exp(-i angle Y / 2)."""
        return self._rotations(angle, "Y", self._qubits(qubits))

    def rz(self, angle: float, qubits: Qubits) -> Circuit:
        """exp(-i angle Z / 2)."""
        return self._rotations(angle, "Z", self._qubits(qubits))

    def rxx(self, angle: float, pairs: Pairs) -> Circuit:
        """exp(-i angle XX / 2)."""
        return self._rotations(angle, "XX", self._pairs(pairs))

    def ryy(self, angle: float, pairs: Pairs) -> Circuit:
        """exp(-i angle YY / 2)."""
        return self._rotations(angle, "YY", self._pairs(pairs))

    def rzz(self, angle: float, pairs: Pairs) -> Circuit:
        """exp(-i angle ZZ / 2)."""
        return self._rotations(angle, "ZZ", self._pairs(pairs))

    def pauli_rotation(self, angle: float, label: str | PauliString) -> Circuit:
        """exp(-i angle P / 2) for a string P of any weight."""
        self._raw.pauli_rotation(_checks.real("angle", angle), PauliString(label)._raw)
        return self


def _is_iterable(value: object) -> bool:
    return isinstance(value, Iterable) and getattr(value, "ndim", 1) > 0


def _rotation_name(label: str) -> str:
    letters = "".join(factor[0] for factor in label.split()).lower()
    return "r" + letters if letters in ("x", "y", "z", "xx", "yy", "zz") else "pauli_rotation"


def _unpickle_v1(num_qubits: int, gates: list[tuple[str, list[int], str, float]]) -> Circuit:
    circuit = Circuit(num_qubits)
    for name, qubits, label, angle in gates:
        if name == "rotation":
            circuit.pauli_rotation(angle, label)
        else:
            circuit._clifford(name, qubits)
    return circuit
