"""Operators of Qiskit, OpenFermion, PennyLane and Cirq. Qubit q stays qubit q."""

from __future__ import annotations

import numbers
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paulium import _checks, _core


def from_qiskit(op: Any) -> _core.PauliSum:
    info = _checks.extra("qiskit.quantum_info", "qiskit")
    if isinstance(op, info.SparseObservable):
        op = info.SparsePauliOp.from_sparse_observable(op)
    elif isinstance(op, info.Pauli | info.PauliList):
        op = info.SparsePauliOp(op)
    elif not isinstance(op, info.SparsePauliOp):
        raise _checks.wrong_type("op", "a SparsePauliOp, SparseObservable, Pauli or PauliList", op)
    values = op.coeffs if op.coeffs.dtype != object else np.array([*map(_number, op.coeffs)])
    phases = np.array([1, -1j, -1, 1j])[op.paulis.phase]
    x, z = _packed(op.paulis.x), _packed(op.paulis.z)
    return _core.PauliSum.from_arrays(x, z, values * phases, op.num_qubits)


def to_qiskit(op: _core.PauliSum) -> Any:
    info = _checks.extra("qiskit.quantum_info", "qiskit")
    x, z, values = op.to_arrays()
    if not len(values):
        # Qiskit writes zero as 0 times the identity.
        x = z = np.zeros((1, x.shape[1]), np.uint64)
        values = np.zeros(1, complex)
    paulis = info.PauliList.from_symplectic(_bits(z, op.num_qubits), _bits(x, op.num_qubits))
    return info.SparsePauliOp(paulis, values.astype(complex), copy=False)


def from_openfermion(op: Any) -> _core.PauliSum:
    if not isinstance(op, _checks.extra("openfermion", "openfermion").QubitOperator):
        raise _checks.wrong_type("op", "a QubitOperator (map fermions to qubits first)", op)
    return _from_factors(op.terms.items(), int)


def fermion_products(op: Any) -> list[tuple[str, complex]]:
    """One of OpenFermion's operators on fermions, as products such as `"3^ 1"`."""
    openfermion = _checks.extra("openfermion", "openfermion")
    if isinstance(op, openfermion.PolynomialTensor):
        # OpenFermion's own conversion would drop coefficients under 1e-8.
        terms = {factors: op[factors] for factors in op}
    elif isinstance(op, openfermion.MajoranaOperator | openfermion.DiagonalCoulombHamiltonian):
        terms = openfermion.get_fermion_operator(op).terms
    elif isinstance(op, openfermion.FermionOperator):
        terms = op.terms
    else:
        raise _checks.wrong_type("terms", "an operator on fermions", op)
    return [
        (" ".join(f"{mode}{'^' * creates}" for mode, creates in factors), _number(value))
        for factors, value in terms.items()
    ]


def to_openfermion(op: _core.PauliSum) -> Any:
    result = _checks.extra("openfermion", "openfermion").QubitOperator()
    # Its += would drop coefficients under 1e-8.
    result.terms = {tuple(factors): value for factors, value in _factors(op)}
    return result


def from_pennylane(op: Any, wires: Iterable[Hashable] | None) -> _core.PauliSum:
    pennylane = _checks.extra("pennylane", "pennylane")
    if isinstance(op, pennylane.pauli.PauliWord):
        sentence = {op: 1}
    elif isinstance(op, pennylane.pauli.PauliSentence):
        sentence = op
    elif not isinstance(op, pennylane.operation.Operator):
        raise _checks.wrong_type("op", "a PennyLane operator, PauliSentence or PauliWord", op)
    elif (sentence := op.pauli_rep) is None:
        raise ValueError(f"op ({op.name}) is not a sum of Pauli words: use qml.pauli_decompose")

    def own_number(wire: Any) -> Any:
        return wire if isinstance(wire, numbers.Integral) else None

    terms = ((word.items(), value) for word, value in sentence.items())
    return _from_factors(terms, _numbering("wires", wires, own_number))


def to_pennylane(op: _core.PauliSum, wires: Iterable[Hashable] | None) -> Any:
    pennylane = _checks.extra("pennylane", "pennylane")
    names = range(max(op.num_qubits, 1)) if wires is None else _names("wires", wires, op)
    word = pennylane.pauli.PauliWord
    terms = list(_factors(op)) or [([], 0.0)]
    words = [word({names[q]: letter for q, letter in factors}) for factors, _ in terms]
    operators = [word.operation(wire_order=list(names[:1])) for word in words]
    return pennylane.ops.LinearCombination([value for _, value in terms], operators)


def from_cirq(op: Any, qubits: Iterable[Hashable] | None) -> _core.PauliSum:
    cirq = _checks.extra("cirq", "cirq")
    if isinstance(op, cirq.BaseDensePauliString):
        op, qubits = op.on(*cirq.LineQubit.range(len(op))), None
    if not isinstance(op, cirq.PauliSum | cirq.PauliString):
        raise _checks.wrong_type("op", "a Cirq PauliSum, PauliString or DensePauliString", op)

    def own_number(qubit: Any) -> Any:
        return qubit.x if isinstance(qubit, cirq.LineQubit) else None

    strings = op if isinstance(op, cirq.PauliSum) else [op]
    terms = ((string.items(), string.coefficient) for string in strings)
    return _from_factors(terms, _numbering("qubits", qubits, own_number))


def to_cirq(op: _core.PauliSum, qubits: Iterable[Hashable] | None) -> Any:
    cirq = _checks.extra("cirq", "cirq")
    names = cirq.LineQubit.range(op.num_qubits) if qubits is None else _names("qubits", qubits, op)
    gates = {"X": cirq.X, "Y": cirq.Y, "Z": cirq.Z}
    strings = [
        cirq.PauliString(qubit_pauli_map={names[q]: gates[p] for q, p in factors}, coefficient=c)
        for factors, c in _factors(op)
    ]
    return cirq.PauliSum.from_pauli_strings(strings)


def _packed(bits: NDArray[np.bool_]) -> NDArray[np.uint64]:
    octets = np.packbits(bits, axis=1, bitorder="little")
    padded = np.pad(octets, ((0, 0), (0, -octets.shape[1] % 8)))
    return np.ascontiguousarray(padded).view("<u8")


def _bits(words: NDArray[np.uint64], qubits: int) -> NDArray[np.bool_]:
    octets = words.astype("<u8").view(np.uint8)
    return np.unpackbits(octets, axis=1, count=qubits, bitorder="little").view(bool)


def _number(value: Any) -> complex:
    try:
        return complex(value)
    except (TypeError, RuntimeError):
        raise TypeError(
            f"op has the coefficient {value!s:.60}, which is not a number: bind its parameters"
        ) from None


def _factors(op: _core.PauliSum) -> Iterator[tuple[list[tuple[int, str]], complex]]:
    """Each term's (qubit, letter) pairs, by rising qubit, and its coefficient."""
    for label, value in op.labelled(True, op.size):
        factors = [(int(factor[1:]), factor[0]) for factor in label.split() if factor != "I"]
        yield factors, _checks.simplest(value)


def _from_factors(
    terms: Iterable[tuple[Iterable[tuple[Any, Any]], Any]], number_of: Callable[[Any], int]
) -> _core.PauliSum:
    labels, values = [], []
    for factors, value in terms:
        labels.append(" ".join(f"{letter}{number_of(name)}" for name, letter in factors) or "I")
        values.append(_number(value))
    return _core.PauliSum.from_labels(labels, values, None)


def _names(
    argument: str, given: Iterable[Hashable], op: _core.PauliSum | None = None
) -> list[Hashable]:
    if not isinstance(given, Iterable):
        raise _checks.wrong_type(argument, "a list", given)
    names = list(given)
    if len(set(names)) < len(names):
        raise ValueError(f"{argument} has an entry twice")
    if op is not None and len(names) < op.num_qubits:
        raise ValueError(f"{argument} has {len(names)} entries for {op.num_qubits} qubits")
    return names


def _numbering(
    argument: str, given: Iterable[Hashable] | None, own_number: Callable[[Any], int | None]
) -> Callable[[Any], int]:
    """A qubit's place in `given`, or without that the number it carries."""
    places = {} if given is None else {name: k for k, name in enumerate(_names(argument, given))}

    def number_of(name: Any) -> int:
        number = own_number(name) if given is None else places.get(name)
        if number is None or number < 0:
            raise ValueError(f"{name!r} has no qubit number: list it in {argument}, qubit 0 first")
        return int(number)

    return number_of
