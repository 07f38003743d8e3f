"""Sums of Pauli strings."""

from __future__ import annotations

import os
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paulium import _checks, _core
from paulium.interop.cirq.operators import from_cirq, to_cirq
from paulium.interop.openfermion import from_openfermion, to_openfermion
from paulium.interop.pennylane.operators import from_pennylane, to_pennylane
from paulium.interop.qiskit.operators import from_qiskit, is_qiskit_operator, to_qiskit
from paulium.operators.labels import Label, ParsedLabel, label_of, raw_string
from paulium.operators.printing import format_terms, html_table, largest_terms, prints_dense
from paulium.operators.states import StateLike, as_state, is_big
from paulium.runtime import rules
from paulium.runtime.option_table import OPTIONS, translate
from paulium.runtime.ranks import as_comm, together
from paulium.runtime.stats import Stats, figures

SumLike: TypeAlias = "PauliSum | Label | Mapping[Any, complex] | Iterable[tuple[Label, complex]]"

_SHOWN_TERMS = 12


class PauliSum:
    """A sum of distinct Pauli strings with real or complex coefficients. It never changes.

    Args:
        terms: A dict from labels to coefficients, (label, coefficient) pairs, or text such as
            `"0.5 X0 Z2 - 1.2 Y1"`. Repeated labels add up. Or an operator of Qiskit's.
        num_qubits: Fixes the width. Dense labels fix it too. Otherwise the sum is padded with
            identities to match its partner.

    `+` and `-` take a sum, or a number as that multiple of the identity. `*` and `/` take a number,
    `@` a sum, and `**` a whole power. `len`, `in` and `==` act on the terms, and `op[label]` is a
    coefficient: 0 for an absent string. Iteration gives (dense label, coefficient) pairs in
    canonical order: that of a dictionary.

    >>> op = PauliSum("0.5 X0 Z2 - 1.2 Y1") + 2
    >>> op.to_dict()
    {'III': 2.0, 'IYI': -1.2, 'XIZ': 0.5}
    >>> op["X0 Z2"], op.expectation("+r0")
    (0.5, 1.3)
    """

    __slots__ = ("_raw",)
    _raw: _core.PauliSum
    # Makes NumPy leave `np.float64(2) * op` to this class.
    __array_ufunc__ = None

    def __init__(self, terms: SumLike = (), num_qubits: int | None = None) -> None:
        self._raw = _build(terms, _checks.optional_count("num_qubits", num_qubits))

    @classmethod
    def _wrap(cls, raw: _core.PauliSum) -> PauliSum:
        op = object.__new__(cls)
        op._raw = raw
        return op

    @classmethod
    def from_arrays(
        cls, x: ArrayLike, z: ArrayLike, coefficients: ArrayLike, num_qubits: int
    ) -> PauliSum:
        """The inverse of `to_arrays`. Terms may come in any order, and repeated ones add up."""
        num_qubits = _checks.count("num_qubits", num_qubits)
        values = _checks.array("coefficients", coefficients, dimensions=1)
        shape = (len(values), -(-num_qubits // 64))
        raw = _core.PauliSum.from_arrays(
            _words("x", x, shape), _words("z", z, shape), values, num_qubits
        )
        return cls._wrap(raw)

    @classmethod
    def from_matrix(cls, matrix: Any, threshold: float = 0.0) -> PauliSum:
        """The sum whose matrix this is, by a fast transform. Qubit 0 is the most significant bit.

        A SciPy sparse matrix is not made dense. Rounding in the matrix makes tiny terms, which
        `threshold` drops.
        """
        threshold = _checks.real("threshold", threshold)
        sparse = hasattr(matrix, "tocoo")
        entries: Any = matrix.tocoo() if sparse else _checks.array("matrix", matrix, 2)
        if entries.shape != entries.shape[:1] * 2:
            raise ValueError(f"matrix must be square, not of shape {entries.shape}")
        if not sparse:
            return cls._wrap(_core.from_matrix(entries, threshold))
        values = _checks.array("matrix", entries.data, 1)
        side = entries.shape[0]
        return cls._wrap(
            _core.from_sparse_matrix(side, entries.row, entries.col, values, threshold)
        )

    @classmethod
    def from_file(
        cls,
        path: str | os.PathLike[str],
        qubit_order: str | None = None,
        key: str | None = None,
        format: str | None = None,
    ) -> PauliSum:
        """Read lines of terms, a printed operator, CSV, JSON, HDF5, FCIDUMP or a saved sum.

        Args:
            qubit_order: Where dense labels have qubit 0: `"left"`, or `"right"` as in Qiskit.
                If neither this nor the format says, they are read as `"left"`, with a warning.
            key: Which operator to read from a file that holds several.
            format: The reader, such as `"csv"`. Without it, the content must leave no doubt.

        Raises:
            ValueError: The file is malformed or ambiguous. The message names the place.
        """
        from paulium.files.operator_formats import read_sum

        return PauliSum._wrap(read_sum(path, qubit_order, key, format)[0])

    @classmethod
    def from_qiskit(cls, op: Any) -> PauliSum:
        """A `SparsePauliOp`, `SparseObservable`, `Pauli` or `PauliList`. Qiskit's `IX` is `X0`."""
        return PauliSum._wrap(from_qiskit(op))

    @classmethod
    def from_openfermion(cls, op: Any) -> PauliSum:
        """A `QubitOperator`."""
        return PauliSum._wrap(from_openfermion(op))

    @classmethod
    def from_pennylane(cls, op: Any, wires: Iterable[Hashable] | None = None) -> PauliSum:
        """A sum of Pauli words. Wire q is qubit q, unless `wires` lists them, qubit 0 first."""
        return PauliSum._wrap(from_pennylane(op, wires))

    @classmethod
    def from_cirq(cls, op: Any, qubits: Iterable[Hashable] | None = None) -> PauliSum:
        """A Pauli sum or string. `LineQubit(q)` is qubit q, unless `qubits` lists them in order."""
        return PauliSum._wrap(from_cirq(op, qubits))

    @property
    def num_qubits(self) -> int:
        """The width. If nothing fixed it, the least that holds the labels."""
        return self._raw.num_qubits

    def __len__(self) -> int:
        """The number of terms, over all ranks."""
        return self._raw.size

    @property
    def local_size(self) -> int:
        """The number of terms on this rank."""
        return self._raw.local_size

    def __getitem__(self, label: Label) -> complex:
        """The coefficient of a string, or 0."""
        with together(self._raw.comm):
            return _checks.simplest(self._raw.coefficient(raw_string(label)))

    def __contains__(self, label: Label) -> bool:
        return self[label] != 0

    def __iter__(self) -> Iterator[tuple[str, complex]]:
        return iter(self.to_dict().items())

    def to_dict(self, sparse: bool = False) -> dict[str, complex]:
        """Coefficients by dense label, or by sparse label, in canonical order."""
        terms = self._raw.labelled(bool(sparse), len(self))
        return {label: _checks.simplest(value) for label, value in terms}

    def to_arrays(self) -> tuple[NDArray[np.uint64], NDArray[np.uint64], NDArray[Any]]:
        """`(x, z, coefficients)` in canonical order.

        `x` and `z` have a row for each term, with qubit q at bit q % 64 of word q // 64. Y sets
        both. The coefficients are float64 if all are real, and otherwise complex128.
        """
        x, z, coefficients = self._raw.to_arrays()
        return x, z, coefficients.real.copy() if self._raw.is_real else coefficients

    def to_qiskit(self, num_qubits: int | None = None) -> Any:
        """A `SparsePauliOp`, padded with identities to `num_qubits`."""
        return to_qiskit(PauliSum(self, num_qubits)._raw)

    def to_openfermion(self) -> Any:
        """A `QubitOperator`."""
        return to_openfermion(self._raw)

    def to_pennylane(self, wires: Iterable[Hashable] | None = None) -> Any:
        """A `LinearCombination`, with qubit q on wire q, or on `wires[q]`."""
        return to_pennylane(self._raw, wires)

    def to_cirq(self, qubits: Iterable[Hashable] | None = None) -> Any:
        """A `cirq.PauliSum`, with qubit q on `LineQubit(q)`, or on `qubits[q]`."""
        return to_cirq(self._raw, qubits)

    def expectation(self, state: StateLike = "0") -> complex:
        """The expectation value in a state. See `pm.expectation` for the states."""
        with together(self._raw.comm):
            return _checks.simplest(self._raw.expectation(as_state(state)))

    def variance(self, state: StateLike = "0") -> float:
        """⟨op† op⟩ - |⟨op⟩|**2.

        In a product of `01+-rl` it takes one pass. In other states it multiplies the sum by itself.

        >>> PauliSum("2 X0 + Z0").variance("0")
        4.0
        """
        with together(self._raw.comm):
            return self._raw.variance(as_state(state))

    def amplitudes(self, state: StateLike = "0") -> Amplitudes:
        """⟨s ⊕ flip|op|s⟩ for a basis state s, where that is not 0. Every rank gets them all.

        >>> found = PauliSum("2 X1 + Z0").amplitudes("10")
        >>> found.flips.tolist(), found.values.tolist()
        ([[0], [2]], [-1.0, 2.0])
        """
        with together(self._raw.comm):
            flips, values = self._raw.amplitudes(as_state(state))
        return Amplitudes(flips, _checks.simplest_array(values))

    def largest(self, count: int) -> PauliSum:
        """The sum of the `count` largest terms, whole on every rank. Only those are copied.

        >>> PauliSum("X0 - 3 Y0 + 2 Z0").largest(1)
        PauliSum('-3 Y0')
        """
        with together(self._raw.comm):
            return self._wrap(self._raw.largest(_checks.count("count", count)))

    def trace(self) -> complex:
        """Tr / 2**n, so that the identity has 1."""
        return _checks.simplest(self._raw.trace())

    def norm(self, order: float = 2) -> float:
        """The root of the sum of |c|**2. At `order` 1 or `inf`, the sum or the largest |c|."""
        with together(self._raw.comm):
            return self._raw.norm(_checks.real("order", order))

    def overlap(self, other: SumLike) -> complex:
        """Tr(self† other) / 2**n."""
        with together(self._raw.comm):
            return _checks.simplest(self._raw.overlap(as_sum(other)._raw))

    def weight_distribution(self, weight: str = "pauli") -> NDArray[np.float64]:
        """The share of the squared norm at each weight, from 0 to `num_qubits`.

        `weight` is as for `pm.propagate`. Majorana weights go up to twice that.
        """
        with together(self._raw.comm):
            return np.array(self._raw.weight_distribution(rules.weight_kind(weight)))

    def site_weights(self) -> NDArray[np.float64]:
        """Row q has the shares of the squared norm with I, X, Y and Z on qubit q."""
        return np.array(self._raw.site_weights()).reshape(-1, 4)

    def to_matrix(self, sparse: bool = False) -> Any:
        """A NumPy array or a SciPy CSR matrix. Qubit 0 is the most significant bit.

        Raises:
            MemoryError: The matrix is too large to hold. Nothing has been allocated.
        """
        if not sparse:
            return _core.to_matrix(self._raw).reshape(2**self.num_qubits, -1)
        compressed = _checks.extra("scipy.sparse", "scipy").csr_matrix
        matrix = compressed(_core.to_sparse_matrix(self._raw), shape=(2**self.num_qubits,) * 2)
        matrix.sort_indices()
        return matrix

    def apply(self, vector: ArrayLike, bit_order: str = "big") -> NDArray[np.complex128]:
        """The matrix times a vector, without forming it. See `StateVector` for the order."""
        with together(self._raw.comm):
            return _core.apply(self._raw, _checks.array("vector", vector, 1), is_big(bit_order))

    def adjoint(self) -> PauliSum:
        """The sum with conjugate coefficients."""
        return self._wrap(self._raw.adjoint())

    @property
    def real(self) -> PauliSum:
        """The Hermitian part, which has the real parts of the coefficients."""
        return self._wrap(self._raw.real())

    @property
    def imag(self) -> PauliSum:
        """The sum with the imaginary parts of the coefficients, as real numbers."""
        return self._wrap(self._raw.imag())

    def map(self, function: rules.TermFunction) -> PauliSum:
        """The sum with the coefficients `function(x, z, c)`. A zero drops a term.

        The function gets arrays as from `to_arrays`, for one block of this rank's terms at a time,
        in no order.

        >>> PauliSum("X0 + 2 Z1").map(lambda x, z, c: c * (x[:, 0] == 0))
        PauliSum('2 Z1')
        """
        with together(self._raw.comm):
            return self._wrap(self._raw.map(rules.checked_function("function", function)))

    def tensor(self, other: SumLike) -> PauliSum:
        """The Kronecker product. The other's qubits follow this one's."""
        with together(self._raw.comm):
            return self._wrap(self._raw.tensor(as_sum(other)._raw))

    def partial_trace(self, keep: int | Iterable[int]) -> PauliSum:
        """Trace out the other qubits, normalised like `trace`. Qubit `keep[k]` becomes qubit k."""
        with together(self._raw.comm):
            qubits = keep if isinstance(keep, Iterable) else [keep]
            listed = [min(_checks.count("keep", qubit), 2**32 - 1) for qubit in qubits]
            return self._wrap(self._raw.partial_trace(listed))

    @overload
    def truncate(
        self,
        threshold: float = ...,
        max_weight: int | None = ...,
        max_terms: int | None = ...,
        *,
        weight: str = ...,
        weight_decay: float = ...,
        max_error: float | None = ...,
        report: Literal[False] = ...,
    ) -> PauliSum: ...

    @overload
    def truncate(
        self,
        threshold: float = ...,
        max_weight: int | None = ...,
        max_terms: int | None = ...,
        *,
        weight: str = ...,
        weight_decay: float = ...,
        max_error: float | None = ...,
        report: Literal[True],
    ) -> Result: ...

    def truncate(
        self,
        threshold: float = 0.0,
        max_weight: int | None = None,
        max_terms: int | None = None,
        *,
        weight: str = "pauli",
        weight_decay: float = 1.0,
        max_error: float | None = None,
        report: bool = False,
    ) -> PauliSum | Result:
        """Drop small and heavy terms, keep the `max_terms` largest, then spend `max_error`.

        The options are those of `pm.propagate`. It returns the new sum. With `report` it returns a
        `Result`, which also has the error figures.

        >>> PauliSum("X0 + 0.25 Y0 + 0.125 Z0").truncate(max_error=0.3, report=True).error_bound
        0.125
        """
        given = {name: value for name, value in locals().items() if name in OPTIONS}
        with together(self._raw.comm):
            outcome, kept = self._raw.truncate(translate(given))
        result = Result(self._wrap(kept), **figures(outcome))
        return result if report else result.operator

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a file for `pm.load`. It replaces an old one only once it is whole.

        The ranks of a spread sum each write their own part, so they need a shared file system.
        """
        with together(self._raw.comm):
            self._raw.save(_checks.path("path", path))

    def local(self) -> PauliSum:
        """This rank's part, as an ordinary sum. It is not collective."""
        return self._wrap(self._raw.local())

    def gather(self) -> PauliSum:
        """The whole sum, on every rank. Collective."""
        return self._wrap(self._raw.gather())

    def distribute(self, comm: Any) -> PauliSum:
        """The same sum, spread over ranks. Collective: every rank passes the whole."""
        return self._wrap(self._raw.distribute(as_comm(comm)))

    def __add__(self, other: SumLike | complex) -> PauliSum:
        with together(self._raw.comm):
            return self._wrap(self._raw.plus(_operand(other)))

    __radd__ = __add__

    def __sub__(self, other: SumLike | complex) -> PauliSum:
        with together(self._raw.comm):
            return self._wrap(self._raw.minus(_operand(other)))

    def __rsub__(self, other: SumLike | complex) -> PauliSum:
        with together(self._raw.comm):
            return self._wrap(_operand(other).minus(self._raw))

    def __mul__(self, factor: complex) -> PauliSum:
        with together(self._raw.comm):
            if is_operator(factor):
                raise TypeError("* takes a number: use @ for the product of two operators")
            return self._wrap(self._raw.times(_checks.number("the factor", factor)))

    __rmul__ = __mul__

    def __truediv__(self, divisor: complex) -> PauliSum:
        with together(self._raw.comm):
            if _checks.number("the divisor", divisor) == 0:
                raise DivisionByZero("division of a sum by zero")
            return self._wrap(self._raw.over(complex(divisor)))

    def __matmul__(self, other: SumLike) -> PauliSum:
        with together(self._raw.comm):
            if isinstance(other, np.ndarray):
                raise TypeError("@ takes two operators: use apply for a vector")
            return self._wrap(_core.multiply(self._raw, as_sum(other)._raw, _core.Options())[1])

    def __rmatmul__(self, other: SumLike) -> PauliSum:
        with together(self._raw.comm):
            return as_sum(other) @ self

    def __pow__(self, exponent: int) -> PauliSum:
        with together(self._raw.comm):
            count = _checks.count("the exponent", exponent)
            return self._wrap(_core.power(self._raw, count, _core.Options()))

    def __neg__(self) -> PauliSum:
        return self * -1

    def __pos__(self) -> PauliSum:
        return self

    def __eq__(self, other: object) -> bool:
        """Exact. A sum whose width is not fixed is padded first."""
        if not is_operator(other):
            return NotImplemented
        try:
            raw = _build(other, None)
        except (ValueError, TypeError):
            return False
        return self._raw.equals(raw)

    __hash__ = None  # type: ignore[assignment]

    def __str__(self) -> str:
        summary = f"{len(self):,} terms on {self.num_qubits} qubits"
        if self._raw.comm.size > 1:
            return f"{summary}, spread over {self._raw.comm.size} ranks"
        if len(self) <= _SHOWN_TERMS:
            return format_terms(self._raw.labelled(not prints_dense(self._raw), _SHOWN_TERMS))
        rounded = [(label, complex(f"{complex(c):.4g}")) for label, c in largest_terms(self._raw)]
        return f"{format_terms(rounded)} + ... ({summary})"

    def __repr__(self) -> str:
        if self._raw.comm.size > 1 or len(self) > _SHOWN_TERMS:
            return f"<PauliSum: {self}>"
        named = self._raw.fixed and not (prints_dense(self._raw) and len(self))
        return f"PauliSum({str(self)!r}{f', num_qubits={self.num_qubits}' * named})"

    def _repr_html_(self) -> str:
        return html_table(self._raw)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle_v1, (*self.to_arrays(), self.num_qubits, self._raw.fixed)


@dataclass(frozen=True)
class Result:
    """An operator, with what truncation cost.

    Attributes:
        error_bound: The sum of |c| over all that was dropped. In the Heisenberg picture it bounds
            the error of any expectation value.
        discarded_norm: The root of the sum of |c|^2 over all that was dropped: an estimate.
    """

    operator: PauliSum
    error_bound: float
    discarded_norm: float
    stats: Stats


@dataclass(frozen=True)
class Amplitudes:
    """What an operator makes of a basis state.

    Attributes:
        flips: A row for each basis state that it reaches, with the qubits that differ. Rows are
            laid out and ordered as the `x` of `to_arrays`, so one of zeros comes first.
        values: For each row. They are float64 if all are real, and otherwise complex128.
    """

    flips: NDArray[np.uint64]
    values: NDArray[Any]


class DivisionByZero(ValueError, ZeroDivisionError):  # noqa: N818
    """Bad input, under the name that Python programs expect too."""


def load(path: str | os.PathLike[str], comm: Any = None) -> PauliSum:
    """Read what `PauliSum.save` wrote. With `comm`, each rank reads a part of a spread sum.

    Raises:
        ValueError: The file is cut short or damaged.
    """
    group = as_comm(comm)
    with together(group):
        return PauliSum._wrap(_core.PauliSum.load(_checks.path("path", path), group))


def as_sum(terms: SumLike) -> PauliSum:
    return terms if isinstance(terms, PauliSum) else PauliSum(terms)


def listed_sums(name: str, sums: Any) -> list[PauliSum]:
    """One operator by itself counts as a list of one."""
    if is_operator(sums):
        return [as_sum(sums)]
    try:
        listed = iter(sums)
    except TypeError:
        raise _checks.wrong_type(name, "a list of operators", sums) from None
    return list(map(as_sum, listed))


def raw_sums(name: str, sums: Iterable[SumLike]) -> list[_core.PauliSum]:
    return [op._raw for op in listed_sums(name, sums)]


def is_operator(value: object) -> bool:
    return isinstance(value, PauliSum | ParsedLabel | str | Mapping) or is_qiskit_operator(value)


def _operand(other: Any) -> _core.PauliSum:
    if _checks.is_number(other):
        return _core.PauliSum.from_labels(["I"], [complex(other)], None).with_width(0, False)
    return as_sum(other)._raw


def _build(terms: Any, num_qubits: int | None) -> _core.PauliSum:
    if is_qiskit_operator(terms):
        terms = PauliSum.from_qiskit(terms)
    if isinstance(terms, PauliSum):
        if num_qubits is None:
            return terms._raw
        if terms._raw.fixed and terms.num_qubits != num_qubits:
            raise ValueError(
                f"widths do not match: num_qubits is {num_qubits}, "
                f"but the sum is fixed at {terms.num_qubits}"
            )
        return terms._raw.with_width(num_qubits, True)
    if isinstance(terms, str):
        return _core.PauliSum(terms, num_qubits)
    if isinstance(terms, ParsedLabel):
        terms = {terms: 1}
    if not isinstance(terms, Iterable):
        raise _checks.wrong_type("terms", "text, a dict or (label, coefficient) pairs", terms)
    labels, coefficients = [], []
    for term in terms.items() if isinstance(terms, Mapping) else terms:
        if not isinstance(term, tuple | list) or len(term) != 2:
            raise TypeError(f"terms must be (label, coefficient) pairs, but one is {term!r:.60}")
        label, value = term
        labels.append(label_of(label))
        coefficients.append(
            value if type(value) is float else _checks.number("a coefficient", value)
        )
    return _core.PauliSum.from_labels(labels, coefficients, num_qubits)


def _words(name: str, given: Any, shape: tuple[int, int]) -> NDArray[Any]:
    words = np.asarray(given)
    if words.dtype.kind == "f" and not isinstance(given, np.ndarray):
        # NumPy reads a list that mixes small integers with those past 2**63 as floats.
        exact = np.asarray(given, dtype=object)
        if all(isinstance(word, int) and 0 <= word < 2**64 for word in exact.flat):
            words = exact.astype(np.uint64)
    if words.size == 0 and 0 in shape:
        return words
    if words.dtype.kind not in "ui":
        raise TypeError(f"{name} must hold 64-bit words, not {words.dtype}")
    if words.shape != shape:
        raise ValueError(f"{name} must have shape {shape}, (terms, words), not {words.shape}")
    if words.dtype.kind == "i" and words.min() < 0:
        raise ValueError(f"{name} has a negative word")
    return words


def _unpickle_v1(
    x: ArrayLike, z: ArrayLike, coefficients: ArrayLike, num_qubits: int, fixed: bool
) -> PauliSum:
    raw = PauliSum.from_arrays(x, z, coefficients, num_qubits)._raw
    return PauliSum._wrap(raw.with_width(num_qubits, fixed))
