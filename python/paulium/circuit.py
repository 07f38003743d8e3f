"""Circuits."""

from __future__ import annotations

import math
import numbers
import os
import threading
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

from numpy.typing import ArrayLike

from paulium import _checks, _core
from paulium._gates import from_gates, gate_matrix
from paulium.parameters import AngleLike, ParameterValues, parts, values_by_name
from paulium.pauli_string import PauliString
from paulium.pauli_sum import SumLike, as_sum

Qubits: TypeAlias = int | Iterable[int]
Pairs: TypeAlias = Sequence[int] | Iterable[Sequence[int]]

_HANDOVER = threading.RLock()


class Circuit:
    """A list of gates on `num_qubits` qubits.

    Gate methods append to the circuit and return it. Numbers come first and targets last. A target
    is one qubit or pair, or an iterable of them, each of which makes one gate. A call that is
    refused appends nothing. Rotations are exp(-i angle P / 2), and an angle may depend on a
    `Parameter`.

    >>> circuit = Circuit(3).h(0).cx([(0, 1), (1, 2)]).rz(0.1, range(3))
    >>> len(circuit), len(circuit * 2 + circuit[:1])
    (6, 13)
    """

    __slots__ = ("_gates", "_lent", "_prefix")
    _gates: _core.Circuit
    # Once `+=` has handed `_gates` on, only this many of them belong to this circuit.
    _prefix: int | None
    # A reader, perhaps on another thread, may hold `_gates`, so `+=` must not append to them.
    _lent: bool
    __array_ufunc__ = None

    def __init__(self, num_qubits: int) -> None:
        self._hold(_core.Circuit(_checks.count("num_qubits", num_qubits)))

    @classmethod
    def _wrap(cls, raw: _core.Circuit) -> Circuit:
        circuit = object.__new__(cls)
        circuit._hold(raw)
        return circuit

    def _hold(self, raw: _core.Circuit) -> None:
        self._gates, self._prefix, self._lent = raw, None, False

    def _own(self) -> _core.Circuit:
        """The gates, to append to. They are copied first if they were handed on."""
        if self._prefix is not None:
            with _HANDOVER:
                if self._prefix is not None:
                    self._gates, self._prefix = self._gates.slice(0, self._prefix, 1), None
        return self._gates

    @property
    def _raw(self) -> _core.Circuit:
        """The gates, to read them all. That costs as much as the copy which `+=` then makes."""
        with _HANDOVER:
            self._lent = True
            return self._own()

    @staticmethod
    def from_file(path: str | os.PathLike[str], num_qubits: int | None = None) -> Circuit:
        """Read OpenQASM 2 or 3, or a `.stim` file as `from_stim` does.

        OpenQASM's measurements and conditions are treated as in `from_qiskit`. Needs the `qiskit`
        or the `stim` extra. A refusal names the file and the line.

        Args:
            num_qubits: Pads the circuit to this width with idle qubits, after the file's own.
        """
        from paulium.interop.circuit_formats import read_gates

        return Circuit._wrap(read_gates(path, num_qubits))

    @staticmethod
    def from_qiskit(circuit: Any) -> Circuit:
        """Convert a `QuantumCircuit`. Qubit q stays qubit q, and registers follow each other.

        Gates with no method here are replaced by their definitions. Where a definition is not
        exact, the gate's own meaning wins: its matrix, its operator or its table of angles.
        Parameters keep their names. Barriers and final measurements are left out: the observable
        takes the measurements' place. Noise after them still acts. A measurement that a gate
        follows is averaged over its outcomes, as `dephase(0.5)`. Conditions are refused.
        """
        from paulium.interop.qiskit_circuits import convert_circuit

        return Circuit._wrap(convert_circuit(circuit))

    @staticmethod
    def from_cirq(circuit: Any, qubit_order: Any = None) -> Circuit:
        """Convert a `cirq.Circuit`, with its channels and symbols.

        Measurements and conditions are treated as in `from_qiskit`.

        Args:
            qubit_order: Cirq's qubits, in the order in which they are numbered from 0. Without it,
                `LineQubit(x)` is qubit x, and qubits of other kinds are numbered in sorted order.
        """
        from paulium.interop.cirq_circuits import convert_circuit

        return Circuit._wrap(convert_circuit(circuit, qubit_order))

    @staticmethod
    def from_stim(circuit: Any) -> Circuit:
        """Convert a `stim.Circuit` or its text, with its noise. Qubit q stays qubit q.

        Every measurement acts, also a final one, and is averaged over its outcomes. Annotations
        and tags are left out. Gates controlled by a measurement record or a sweep bit are refused.

        >>> Circuit.from_stim("REPEAT 2 {\\n H 0 \\n DEPOLARIZE1(0.01) 0 \\n}").gate_counts()
        {'h': 2, 'depolarize': 2}
        """
        from paulium.interop.stim_circuits import convert_circuit

        return Circuit._wrap(convert_circuit(circuit))

    @property
    def num_qubits(self) -> int:
        """The width."""
        return self._gates.num_qubits

    def __len__(self) -> int:
        with _HANDOVER:
            return self._gates.size if self._prefix is None else self._prefix

    def gate_counts(self) -> dict[str, int]:
        """How many gates there are of each kind. Rotations go by their letters, as in `rzz`."""
        names = (
            _rotation_name(gate[2]) if gate[0] == "rotation" else gate[0]
            for gate in self._raw.gates()
        )
        return dict(Counter(names).most_common())

    @property
    def parameters(self) -> tuple[str, ...]:
        """The names that angles depend on, in Qiskit's order: by name, and `name[k]` by k."""
        return tuple(self._raw.parameters())

    def bind(self, values: ParameterValues) -> Circuit:
        """A new circuit with parameters fixed: some by a dict, or all by an array in order."""
        return self._wrap(self._raw.bind(values_by_name("values", values, self._raw.parameters)))

    def copy(self) -> Circuit:
        """A circuit that can be appended to without changing this one."""
        return self * 1

    __copy__ = copy

    def adjoint(self) -> Circuit:
        """The inverse. A circuit with noise has none."""
        return self._wrap(self._raw.adjoint())

    def __add__(self, other: Circuit) -> Circuit:
        """This circuit, then the other."""
        if not isinstance(other, Circuit):
            return NotImplemented
        return self._wrap(self._raw.plus(other._raw))

    def __iadd__(self, other: Circuit) -> Circuit:
        """As `+`, so other names for this circuit keep its value. A loop of these is linear."""
        if not isinstance(other, Circuit):
            return NotImplemented
        with _HANDOVER:
            more = other._raw
            if self._lent or self._prefix is not None:
                return self + other
            self._prefix = self._gates.size
            self._gates.extend(more)
            return self._wrap(self._gates)

    def __mul__(self, repeats: int) -> Circuit:
        return self._wrap(self._raw.repeated(_checks.count("the number of repeats", repeats)))

    __rmul__ = __mul__

    def __getitem__(self, index: int | slice) -> Circuit:
        """The chosen gates, as a circuit."""
        chosen = range(len(self))[index]
        if isinstance(chosen, int):
            chosen = range(chosen, chosen + 1)
        return self._wrap(self._gates.slice(max(chosen.start, 0), len(chosen), chosen.step))

    def __eq__(self, other: object) -> bool:
        return self._raw.equals(other._raw) if isinstance(other, Circuit) else NotImplemented

    __hash__ = None  # type: ignore[assignment]

    def __repr__(self) -> str:
        return f"<Circuit: {len(self):,} gates on {self.num_qubits} qubits>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle_v1, (self.num_qubits, self._raw.gates())

    def _clifford(self, name: str, indices: list[int]) -> Circuit:
        self._own().clifford(name, indices)
        return self

    def _rotations(self, angle: AngleLike, letters: str, indices: list[int]) -> Circuit:
        self._own().rotations(*parts(angle), letters, indices)
        return self

    def _noise(self, name: str, probabilities: Iterable[float], indices: list[int]) -> Circuit:
        checked = [_checks.real(f"{name}: a probability", p) for p in probabilities]
        self._own().noise(name, checked, indices)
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
        return self._groups(pairs, 4, "a two-qubit gate takes pairs of qubits")

    def _groups(self, targets: Any, side: int, rule: str | None = None) -> list[int]:
        """The qubits of one target, or of several, for a matrix with this many rows."""
        arity = side.bit_length() - 1
        listed: list[Any] = list(targets) if _is_iterable(targets) else [targets]
        if arity > 1 and listed and isinstance(listed[0], numbers.Number):
            listed = [listed]
        indices = []
        for group in map(self._qubits, listed):
            if len(group) != arity:
                rule = rule or f"a {side} x {side} matrix acts on {arity} qubit(s)"
                raise ValueError(f"{rule}, but one target is {group}")
            indices += group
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

    def rx(self, angle: AngleLike, qubits: Qubits) -> Circuit:
        """exp(-i angle X / 2)."""
        return self._rotations(angle, "X", self._qubits(qubits))

    def ry(self, angle: AngleLike, qubits: Qubits) -> Circuit:
        """exp(-i angle Y / 2)."""
        return self._rotations(angle, "Y", self._qubits(qubits))

    def rz(self, angle: AngleLike, qubits: Qubits) -> Circuit:
        """exp(-i angle Z / 2)."""
        return self._rotations(angle, "Z", self._qubits(qubits))

    def rxx(self, angle: AngleLike, pairs: Pairs) -> Circuit:
        """exp(-i angle XX / 2)."""
        return self._rotations(angle, "XX", self._pairs(pairs))

    def ryy(self, angle: AngleLike, pairs: Pairs) -> Circuit:
        """exp(-i angle YY / 2)."""
        return self._rotations(angle, "YY", self._pairs(pairs))

    def rzz(self, angle: AngleLike, pairs: Pairs) -> Circuit:
        """exp(-i angle ZZ / 2)."""
        return self._rotations(angle, "ZZ", self._pairs(pairs))

    def pauli_rotation(self, angle: AngleLike, label: str | PauliString) -> Circuit:
        """exp(-i angle P / 2) for a string P of any weight."""
        self._own().pauli_rotation(*parts(angle), PauliString(label)._raw)
        return self

    def evolution(self, angle: AngleLike, generator: SumLike) -> Circuit:
        """exp(-i angle G / 2) for a Hermitian sum G of commuting strings, one rotation for each.

        >>> Circuit(3).evolution(0.1, "Z0 Z1 + 2 Z1 Z2").gate_counts()
        {'rzz': 2}
        """
        self._own().evolution(*parts(angle), as_sum(generator)._raw)
        return self

    def excitation(self, angle: AngleLike, occupied: Qubits, empty: Qubits) -> Circuit:
        """exp(angle (T - T†)), where T = a†_a a†_b a_j a_i takes the modes (i, j) to (a, b).

        The fermions are mapped by Jordan-Wigner. A single excitation is 2 rotations, a double 8.
        """
        self._own().excitation(*parts(angle), self._qubits(occupied), self._qubits(empty))
        return self

    def unitary(self, matrix: ArrayLike, qubits: Qubits | Iterable[Qubits]) -> Circuit:
        """A matrix on one, two or three qubits, of which the first is the most significant."""
        entries = gate_matrix("matrix", matrix)
        self._own().unitary(entries.ravel().tolist(), self._groups(qubits, len(entries)))
        return self

    def kraus(self, matrices: Iterable[ArrayLike], qubits: Qubits | Iterable[Qubits]) -> Circuit:
        """The channel that takes ρ to the sum of KρK†. Its qubits are as for `unitary`."""
        if not _is_iterable(matrices):
            raise _checks.wrong_type("matrices", "a list of matrices", matrices)
        listed = [gate_matrix("each of matrices", matrix) for matrix in matrices]
        on = self._groups(qubits, len(listed[0])) if listed else []
        self._own().kraus([matrix.ravel().tolist() for matrix in listed], on)
        return self

    def depolarize(self, p: float, qubits: Qubits) -> Circuit:
        """X, Y and Z, each with probability p / 3. It damps by 1 - 4p/3."""
        return self._noise("depolarize", [p], self._qubits(qubits))

    def depolarize2(self, p: float, pairs: Pairs) -> Circuit:
        """Each of the 15 errors on a pair with probability p / 15. It damps by 1 - 16p/15."""
        return self._noise("depolarize2", [p], self._pairs(pairs))

    def dephase(self, p: float, qubits: Qubits) -> Circuit:
        """Z with probability p. It damps X and Y by 1 - 2p."""
        return self._noise("dephase", [p], self._qubits(qubits))

    def pauli_channel(self, probabilities: Iterable[float], qubits: Qubits) -> Circuit:
        """X, Y and Z with the probabilities (px, py, pz)."""
        if not _is_iterable(probabilities):
            raise _checks.wrong_type("probabilities", "(px, py, pz)", probabilities)
        return self._noise("pauli_channel", probabilities, self._qubits(qubits))

    def pauli_error(self, p: float, label: str | PauliString) -> Circuit:
        """A string of any weight, with probability p."""
        self._own().pauli_error(_checks.real("the probability p", p), PauliString(label)._raw)
        return self

    def amplitude_damping(self, gamma: float, qubits: Qubits) -> Circuit:
        """Decay from |1> to |0> with probability gamma."""
        return self._noise("amplitude_damping", [gamma], self._qubits(qubits))

    def reset(self, qubits: Qubits) -> Circuit:
        """Discard a qubit and prepare |0> in its place."""
        return self._noise("reset", [], self._qubits(qubits))

    def damp_weight(self, gamma: float, above: int = 0) -> Circuit:
        """Multiply each string by exp(-gamma * max(0, its letters other than I - above))."""
        numbers = [_checks.real("gamma", gamma), _checks.count("above", above)]
        return self._noise("damp_weight", numbers, [])


def _is_iterable(value: object) -> bool:
    return isinstance(value, Iterable) and getattr(value, "ndim", 1) > 0


def _rotation_name(label: str) -> str:
    letters = "".join(factor[0] for factor in label.split()).lower()
    return "r" + letters if letters in ("x", "y", "z", "xx", "yy", "zz") else "pauli_rotation"


def _unpickle_v1(num_qubits: int, gates: list[tuple[str, list[int], str, Any]]) -> Circuit:
    return Circuit._wrap(from_gates(num_qubits, gates))
