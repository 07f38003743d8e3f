"""Circuits."""

from __future__ import annotations

import os
import threading
from collections import Counter
from collections.abc import Iterator
from typing import Any, overload

from paulium import _checks, _core
from paulium.circuits.gate_methods import GateMethods
from paulium.circuits.gate_methods import Pairs as Pairs
from paulium.circuits.gate_methods import Qubits as Qubits
from paulium.circuits.gates import Description, Listed, describe, from_gates, method_name
from paulium.circuits.parameters import AngleLike, ParameterValues, values_by_name

_HANDOVER = threading.RLock()


class Circuit(GateMethods):
    """A list of gates on `num_qubits` qubits.

    Gate methods append to the circuit and return it. Numbers come first and targets last. A target
    is one qubit or pair, or an iterable of them, each of which makes one gate. A call that is
    refused appends nothing. Rotations are exp(-i angle P / 2), and an angle may depend on a
    `Parameter`. An angle or a probability may be an array, with one entry for each target.

    `len` counts the gates, and iterating or indexing gives each `Gate`. `a + b`, `circuit * n` and
    slices make new circuits. So does `a += b`, so other references to the old circuit keep their
    value, but a loop of these takes linear time.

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
        from paulium.files.circuit_formats import read_gates

        return Circuit._wrap(read_gates(path, num_qubits))

    @staticmethod
    def from_qiskit(circuit: Any, noise_model: Any = None) -> Circuit:
        """Convert a `QuantumCircuit`. Qubit q stays qubit q, and registers follow each other.

        Gates with no method here are replaced by their definitions. Where a definition is not
        exact, the gate's own meaning wins: its matrix, its operator or its table of angles.
        Parameters keep their names. Barriers and final measurements are left out: the observable
        takes the measurements' place. Noise after them still acts. A measurement that a gate
        follows is averaged over its outcomes, as `dephase(0.5)`. Gates may be conditioned on its
        result, which a hidden qubit then holds. A loop that depends on a result is refused.

        Args:
            noise_model: Aer's `NoiseModel`. Its readout errors act on the results that conditions
                read, and not on the observable.
        """
        from paulium.interop.qiskit.circuits import convert_circuit

        return Circuit._wrap(convert_circuit(circuit, noise_model))

    def to_qiskit(self) -> Any:
        """A `QuantumCircuit` with the same gates and parameters. Noise becomes Kraus channels.

        Hidden qubits become a register of ancillas. Negative rates and `damp_weight` are refused,
        because Qiskit has no such instruction.
        """
        from paulium.interop.qiskit.export import export_circuit

        return export_circuit(self._raw)

    @staticmethod
    def from_cirq(circuit: Any, qubit_order: Any = None) -> Circuit:
        """Convert a `cirq.Circuit`, with its channels and symbols.

        Measurements and conditions are treated as in `from_qiskit`.

        Args:
            qubit_order: Cirq's qubits, in the order in which they are numbered from 0. Without it,
                `LineQubit(x)` is qubit x, and qubits of other kinds are numbered in sorted order.
        """
        from paulium.interop.cirq.circuits import convert_circuit

        return Circuit._wrap(convert_circuit(circuit, qubit_order))

    @staticmethod
    def from_stim(circuit: Any) -> Circuit:
        """Convert a `stim.Circuit` or its text, with its noise. Qubit q stays qubit q.

        Every measurement acts, also a final one, and is averaged over its outcomes. Annotations
        and tags are left out. A measurement record may control a gate, but a sweep bit may not.

        >>> Circuit.from_stim("REPEAT 2 {\\n H 0 \\n DEPOLARIZE1(0.01) 0 \\n}").gate_counts()
        {'h': 2, 'depolarize': 2}
        """
        from paulium.interop.stim.circuits import convert_circuit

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
        names = (method_name(kind, label) for kind, _, label, _ in self._raw.gates())
        return dict(Counter(names).most_common())

    @property
    def parameters(self) -> tuple[str, ...]:
        """The names that angles depend on. As in Qiskit, they go by name, and `name[k]` by k."""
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

    @overload
    def __getitem__(self, index: int) -> Gate: ...
    @overload
    def __getitem__(self, index: slice) -> Circuit: ...
    def __getitem__(self, index: int | slice) -> Circuit:
        """One gate, or the chosen gates as a circuit."""
        chosen = range(len(self))[index]
        if isinstance(chosen, range):
            return self._wrap(self._gates.slice(max(chosen.start, 0), len(chosen), chosen.step))
        gate = object.__new__(Gate)
        gate._hold(self._gates.slice(chosen, 1, 1))
        return gate

    def __iter__(self) -> Iterator[Gate]:
        return (self[k] for k in range(len(self)))

    def __eq__(self, other: object) -> bool:
        return self._raw.equals(other._raw) if isinstance(other, Circuit) else NotImplemented

    __hash__ = None  # type: ignore[assignment]

    def __repr__(self) -> str:
        return f"<Circuit: {len(self):,} gates on {self.num_qubits} qubits>"

    def __reduce__(self) -> tuple[Any, ...]:
        if hidden := self._gates.hidden_qubits:
            return _unpickle_v2, (self.num_qubits, hidden, self._raw.gates())
        return _unpickle_v1, (self.num_qubits, self._raw.gates())


class Gate(Circuit):
    """One gate of a circuit, as iterating or indexing gives it. It is a circuit too.

    >>> [(gate.name, gate.qubits, gate.angle) for gate in Circuit(2).h(0).rzz(0.1, (0, 1))]
    [('h', (0,), None), ('rzz', (0, 1), 0.1)]
    """

    __slots__ = ()

    @classmethod
    def _wrap(cls, raw: _core.Circuit) -> Circuit:
        return Circuit._wrap(raw)

    def _described(self) -> Description:
        return describe(self._gates.slice(0, 1, 1).gates()[0])

    @property
    def name(self) -> str:
        """That of the method which appends it."""
        return self._described().name

    @property
    def qubits(self) -> tuple[int, ...]:
        """Its targets. Those from `num_qubits` on are hidden, and hold results of measurements."""
        return self._described().qubits

    @property
    def arguments(self) -> tuple[Any, ...]:
        """What that method takes, so that `getattr(circuit, name)(*arguments)` appends the gate."""
        return self._described().arguments

    @property
    def angle(self) -> AngleLike | None:
        """That of a rotation, and otherwise None."""
        return self._described().angle

    def __repr__(self) -> str:
        if len(self) > 1:
            return super().__repr__()
        return f"<Gate: {self.name}({', '.join(map(repr, self.arguments))})>"


def _unpickle_v1(num_qubits: int, gates: list[Listed]) -> Circuit:
    return Circuit._wrap(from_gates(num_qubits, gates))


def _unpickle_v2(num_qubits: int, hidden: int, gates: list[Listed]) -> Circuit:
    raw = from_gates(num_qubits + hidden, gates)
    raw.hide(hidden)
    return Circuit._wrap(raw)
