"""The methods that append gates to a circuit."""

from __future__ import annotations

import math
import numbers
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from numpy.typing import ArrayLike

from paulium import _checks, _core
from paulium.circuits.gates import gate_matrix
from paulium.circuits.parameters import AngleLike, Angles, parts
from paulium.interop.qiskit.lindblad import lindblad_terms
from paulium.operators.pauli_string import PauliString
from paulium.operators.pauli_sum import SumLike, as_sum

if TYPE_CHECKING:
    from typing_extensions import Self

Qubits: TypeAlias = int | Iterable[int]
Pairs: TypeAlias = Sequence[int] | Iterable[Sequence[int]]
Probabilities: TypeAlias = float | Iterable[float]


class GateMethods:
    __slots__ = ()

    def _own(self) -> _core.Circuit:
        raise NotImplementedError

    @property
    def num_qubits(self) -> int:
        """The width."""
        raise NotImplementedError

    def _clifford(self, name: str, indices: list[int]) -> Self:
        self._own().clifford(name, indices)
        return self

    def _each(
        self,
        name: str,
        values: Iterable[Any],
        indices: list[int],
        arity: int,
        append: Callable[[_core.Circuit, Any, list[int]], None],
    ) -> Self:
        """One gate for each value and its target, or none if any is refused."""
        listed, gates = _checks.in_order(name, values), _core.Circuit(self.num_qubits)
        if len(listed) * arity != len(indices):
            raise ValueError(
                f"{name} must be one value, or one for each of the {len(indices) // arity} "
                f"target(s), not {len(listed)}"
            )
        for k, value in enumerate(listed):
            append(gates, value, indices[k * arity : (k + 1) * arity])
        self._own().extend(gates)
        return self

    def _rotations(self, angle: Any, letters: str, indices: list[int]) -> Self:
        def append(gates: _core.Circuit, one: AngleLike, on: list[int]) -> None:
            gates.rotations(*parts(one), letters, on)

        if type(angle) is not float and _checks.is_iterable(angle):
            return self._each(
                f"r{letters.lower()}: the angle", angle, indices, len(letters), append
            )
        append(self._own(), angle, indices)
        return self

    def _noise(self, name: str, rows: list[Any], indices: list[int], shared: bool = True) -> Self:
        """`rows` has the numbers of one channel, or unless it is `shared`, those of each."""

        def append(gates: _core.Circuit, row: Iterable[float], on: list[int]) -> None:
            gates.noise(name, [_checks.real(f"{name}: a probability", p) for p in row], on)

        if not shared:
            arity = 2 if name == "depolarize2" else 1
            return self._each(f"{name}: the probability", rows, indices, arity, append)
        append(self._own(), rows, indices)
        return self

    def _simple_noise(self, name: str, p: Any, indices: list[int]) -> Self:
        if _checks.is_iterable(p):
            return self._noise(
                name,
                [[each] for each in _checks.in_order(f"{name}: the probability", p)],
                indices,
                shared=False,
            )
        return self._noise(name, [p], indices)

    def _qubits(self, qubits: Qubits) -> list[int]:
        if isinstance(qubits, range):
            # Enough to include a qubit that is out of range, if there is one.
            return list(qubits[: self.num_qubits + 1])
        if not _checks.is_iterable(qubits):
            return [_checks.integer("a qubit", qubits)]
        return [_checks.integer("a qubit", qubit) for qubit in qubits]  # type: ignore[union-attr]

    def _pairs(self, pairs: Pairs) -> list[int]:
        if not _checks.is_iterable(pairs):
            raise _checks.wrong_type("the target", "a pair of qubits, or pairs", pairs)
        return self._groups(pairs, 4, "a two-qubit gate takes pairs of qubits")

    def _groups(self, targets: Any, side: int, rule: str | None = None) -> list[int]:
        """The qubits of one target, or of several, for a matrix with this many rows."""
        arity = side.bit_length() - 1
        listed: list[Any] = list(targets) if _checks.is_iterable(targets) else [targets]
        if arity > 1 and listed and isinstance(listed[0], numbers.Number):
            listed = [listed]
        indices = []
        for group in map(self._qubits, listed):
            if len(group) != arity:
                rule = rule or f"a {side} x {side} matrix acts on {arity} qubit(s)"
                raise ValueError(f"{rule}, but one target is {group}")
            indices += group
        return indices

    def h(self, qubits: Qubits) -> Self:
        """Hadamard."""
        return self._clifford("h", self._qubits(qubits))

    def s(self, qubits: Qubits) -> Self:
        """The phase gate, diag(1, i)."""
        return self._clifford("s", self._qubits(qubits))

    def sdg(self, qubits: Qubits) -> Self:
        """The inverse of `s`."""
        return self._clifford("sdg", self._qubits(qubits))

    def sx(self, qubits: Qubits) -> Self:
        """The square root of X."""
        return self._clifford("sx", self._qubits(qubits))

    def sxdg(self, qubits: Qubits) -> Self:
        """The inverse of `sx`."""
        return self._clifford("sxdg", self._qubits(qubits))

    def x(self, qubits: Qubits) -> Self:
        """Pauli X."""
        return self._clifford("x", self._qubits(qubits))

    def y(self, qubits: Qubits) -> Self:
        """Pauli Y."""
        return self._clifford("y", self._qubits(qubits))

    def z(self, qubits: Qubits) -> Self:
        """Pauli Z."""
        return self._clifford("z", self._qubits(qubits))

    def cx(self, pairs: Pairs) -> Self:
        """Controlled X. A pair is (control, target)."""
        return self._clifford("cx", self._pairs(pairs))

    def cy(self, pairs: Pairs) -> Self:
        """Controlled Y. A pair is (control, target)."""
        return self._clifford("cy", self._pairs(pairs))

    def cz(self, pairs: Pairs) -> Self:
        """Controlled Z."""
        return self._clifford("cz", self._pairs(pairs))

    def swap(self, pairs: Pairs) -> Self:
        """Exchange two qubits."""
        return self._clifford("swap", self._pairs(pairs))

    def iswap(self, pairs: Pairs) -> Self:
        """Exchange two qubits, with a phase of i on |01> and |10>."""
        return self._clifford("iswap", self._pairs(pairs))

    def iswapdg(self, pairs: Pairs) -> Self:
        """The inverse of `iswap`."""
        return self._clifford("iswapdg", self._pairs(pairs))

    def t(self, qubits: Qubits) -> Self:
        """The T gate, as `rz(pi / 4)`."""
        return self.rz(math.pi / 4, qubits)

    def tdg(self, qubits: Qubits) -> Self:
        """The inverse of `t`."""
        return self.rz(-math.pi / 4, qubits)

    def rx(self, angle: Angles, qubits: Qubits) -> Self:
        """exp(-i angle X / 2)."""
        return self._rotations(angle, "X", self._qubits(qubits))

    def ry(self, angle: Angles, qubits: Qubits) -> Self:
        """exp(-i angle Y / 2)."""
        return self._rotations(angle, "Y", self._qubits(qubits))

    def rz(self, angle: Angles, qubits: Qubits) -> Self:
        """exp(-i angle Z / 2)."""
        return self._rotations(angle, "Z", self._qubits(qubits))

    def rxx(self, angle: Angles, pairs: Pairs) -> Self:
        """exp(-i angle XX / 2)."""
        return self._rotations(angle, "XX", self._pairs(pairs))

    def ryy(self, angle: Angles, pairs: Pairs) -> Self:
        """exp(-i angle YY / 2)."""
        return self._rotations(angle, "YY", self._pairs(pairs))

    def rzz(self, angle: Angles, pairs: Pairs) -> Self:
        """exp(-i angle ZZ / 2)."""
        return self._rotations(angle, "ZZ", self._pairs(pairs))

    def pauli_rotation(self, angle: AngleLike, label: str | PauliString) -> Self:
        """exp(-i angle P / 2) for a string P of any weight."""
        self._own().pauli_rotation(*parts(angle), PauliString(label)._raw)
        return self

    def evolution(self, angle: AngleLike, generator: SumLike) -> Self:
        """exp(-i angle G / 2) for a Hermitian sum G of commuting strings, one rotation for each.

        >>> Circuit(3).evolution(0.1, "Z0 Z1 + 2 Z1 Z2").gate_counts()
        {'rzz': 2}
        """
        self._own().evolution(*parts(angle), as_sum(generator)._raw)
        return self

    def excitation(self, angle: AngleLike, occupied: Qubits, empty: Qubits) -> Self:
        """exp(angle (T - T†)), where T = a†_a a†_b a_j a_i takes the modes (i, j) to (a, b).

        The fermions are mapped by Jordan-Wigner. A single excitation is 2 rotations, a double 8.
        """
        self._own().excitation(*parts(angle), self._qubits(occupied), self._qubits(empty))
        return self

    def unitary(self, matrix: ArrayLike, qubits: Qubits | Iterable[Qubits]) -> Self:
        """A matrix on one, two or three qubits, of which the first is the most significant."""
        entries = gate_matrix("matrix", matrix)
        self._own().unitary(entries.ravel().tolist(), self._groups(qubits, len(entries)))
        return self

    def kraus(self, matrices: Iterable[ArrayLike], qubits: Qubits | Iterable[Qubits]) -> Self:
        """The channel that takes ρ to the sum of KρK†. Its qubits are as for `unitary`."""
        if not _checks.is_iterable(matrices):
            raise _checks.wrong_type("matrices", "a list of matrices", matrices)
        listed = [gate_matrix("each of matrices", matrix) for matrix in matrices]
        on = self._groups(qubits, len(listed[0])) if listed else []
        self._own().kraus([matrix.ravel().tolist() for matrix in listed], on)
        return self

    def depolarize(self, p: Probabilities, qubits: Qubits) -> Self:
        """X, Y and Z, each with probability p / 3. It damps by 1 - 4p/3."""
        return self._simple_noise("depolarize", p, self._qubits(qubits))

    def depolarize2(self, p: Probabilities, pairs: Pairs) -> Self:
        """Each of the 15 errors on a pair with probability p / 15. It damps by 1 - 16p/15."""
        return self._simple_noise("depolarize2", p, self._pairs(pairs))

    def dephase(self, p: Probabilities, qubits: Qubits) -> Self:
        """Z with probability p. It damps X and Y by 1 - 2p."""
        return self._simple_noise("dephase", p, self._qubits(qubits))

    def pauli_channel(self, probabilities: Iterable[Probabilities], qubits: Qubits) -> Self:
        """X, Y and Z with the probabilities (px, py, pz), or with such a row for each qubit."""
        if not _checks.is_iterable(probabilities):
            raise _checks.wrong_type("probabilities", "(px, py, pz)", probabilities)
        rows = list(probabilities)
        shared = not rows or not all(map(_checks.is_iterable, rows))
        return self._noise("pauli_channel", rows, self._qubits(qubits), shared)

    def pauli_error(self, p: float, label: str | PauliString) -> Self:
        """A string of any weight, with probability p."""
        self._own().pauli_error(_checks.real("the probability p", p), PauliString(label)._raw)
        return self

    def pauli_lindblad(self, generators: Any, rates: ArrayLike | None = None) -> Self:
        """Each generator multiplies the strings that anticommute with it by exp(-2 rate).

        Args:
            generators: Labels of any weight. Or, with no rates, Qiskit's `PauliLindbladMap` or
                Aer's `PauliLindbladError`, whose qubit q is qubit q.
            rates: One for all, or one for each. A negative rate gives the inverse channel, and
                `error_bound` allows for it.

        >>> noisy = Circuit(2).pauli_lindblad(["X0 X1", "Z0"], [0.1, 0.2])
        >>> round(expectation("Z0", noisy).value, 6)
        0.818731
        """
        if rates is None:
            terms = lindblad_terms(generators)
            generators, rates = [label for label, _ in terms], [rate for _, rate in terms]
        labels = generators if _checks.is_iterable(generators) else [generators]
        if _checks.is_iterable(rates):
            labels = _checks.in_order("generators", labels)
        strings = [PauliString(label)._raw for label in labels]
        each = _checks.reals("rates", rates)
        self._own().pauli_lindblad(
            strings, each if _checks.is_iterable(rates) else each * len(strings)
        )
        return self

    def amplitude_damping(self, gamma: Probabilities, qubits: Qubits) -> Self:
        """Decay from |1> to |0> with probability gamma."""
        return self._simple_noise("amplitude_damping", gamma, self._qubits(qubits))

    def reset(self, qubits: Qubits) -> Self:
        """Discard a qubit and prepare |0> in its place."""
        return self._noise("reset", [], self._qubits(qubits))

    def damp_weight(self, gamma: float, above: int = 0) -> Self:
        """Multiply each string by exp(-gamma * max(0, its letters other than I - above))."""
        numbers = [_checks.real("gamma", gamma), _checks.count("above", above)]
        return self._noise("damp_weight", numbers, [])
