"""PennyLane's operators."""

from __future__ import annotations

import numbers
from collections.abc import Hashable, Iterable
from typing import Any

from paulium import _checks, _core
from paulium.interop.terms import factors_of, from_factors, numbering, qubit_names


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
    return from_factors(terms, numbering("wires", wires, own_number))


def to_pennylane(op: _core.PauliSum, wires: Iterable[Hashable] | None) -> Any:
    pennylane = _checks.extra("pennylane", "pennylane")
    names = range(max(op.num_qubits, 1)) if wires is None else qubit_names("wires", wires, op)
    word = pennylane.pauli.PauliWord
    terms = list(factors_of(op)) or [([], 0.0)]
    words = [word({names[q]: letter for q, letter in factors}) for factors, _ in terms]
    operators = [word.operation(wire_order=list(names[:1])) for word in words]
    return pennylane.ops.LinearCombination([value for _, value in terms], operators)
