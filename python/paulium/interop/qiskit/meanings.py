"""What Qiskit's gates mean where they say so themselves, apart from any definition."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from qiskit import QiskitError, QuantumCircuit
from qiskit.circuit import Gate, library
from qiskit.synthesis import LieTrotter, SuzukiTrotter

from paulium import _checks
from paulium.circuits.parameters import Angle, AngleLike
from paulium.interop.qiskit.evolutions import PROJECTORS, Term, clusters
from paulium.interop.steps import (
    MAX_MATRIX_QUBITS,
    WIDE_MATRIX,
    Step,
    controlled,
    trial_value,
    unitary,
)
from paulium.interop.synthesis import diagonal, multiplexed

# These have a matrix, and a definition that is a closed form or is where the matrix comes from.
_DEFINED_EXACTLY = {"QFTGate", "PauliGate", "PauliProductRotationGate", "C4XGate", "_DefinedGate"}
_DEFINED_EXACTLY |= {"HamiltonianGate"}


def angle_of(expression: Any) -> AngleLike:
    symbols = getattr(expression, "parameters", None)
    if not symbols:
        return float(expression)
    try:
        multiples = {symbol.name: _constant(expression.gradient(symbol)) for symbol in symbols}
        return Angle(_constant(expression.bind(dict.fromkeys(symbols, 0))), multiples)
    except (TypeError, RuntimeError, ArithmeticError):
        raise ValueError(
            f"the angle {expression} is not linear in its parameters: "
            "give them values first, with assign_parameters"
        ) from None


def _constant(expression: Any) -> float:
    """Raises TypeError if it depends on a parameter, or is not real."""
    return _checks.real("an angle", complex(expression))


def controls_of(holder: Any, qubits: list[int]) -> tuple[tuple[int, int], ...]:
    """Those of a controlled gate or a modifier, which take the first qubits."""
    return tuple((qubits[k], holder.ctrl_state >> k & 1) for k in range(holder.num_ctrl_qubits))


def has_matrix(operation: Any) -> bool:
    """Whether it has a matrix of its own, which its definition may only approach."""
    kind = getattr(operation, "base_class", type(operation))
    if kind.__module__.startswith("qiskit.") and (
        kind.__name__ in _DEFINED_EXACTLY or getattr(kind, "_standard_gate", None) is not None
    ):
        return False
    read = getattr(kind, "to_matrix", Gate.to_matrix)
    return read is not Gate.to_matrix or hasattr(operation, "__array__")


def meaning_of(operation: Any, qubits: list[int]) -> list[Step] | None:
    """The steps of a gate that is given by numbers. Free parameters take their trial values."""
    # In Qiskit's matrices and tables the first qubit is the least significant.
    numbers, target, selectors = getattr(operation, "params", []), qubits[:1], qubits[:0:-1]
    if isinstance(operation, library.DiagonalGate):
        return list(diagonal(np.angle(numbers), qubits[::-1]))
    if isinstance(operation, library.UCPauliRotGate):
        return list(multiplexed([*map(float, numbers)], operation.rot_axes, target, selectors))
    if isinstance(operation, library.UCGate) and not operation.up_to_diagonal:
        return list(_multiplexer(operation, qubits))
    if not has_matrix(operation):
        return None
    if len(qubits) > MAX_MATRIX_QUBITS:
        raise ValueError(WIDE_MATRIX)
    if is_parameterized(operation):
        holder = QuantumCircuit(len(qubits))
        holder.append(operation, holder.qubits)
        values = [trial_value(parameter.name) for parameter in holder.parameters]
        operation = holder.assign_parameters(values).data[0].operation
    try:
        matrix = operation.to_matrix() if hasattr(operation, "to_matrix") else operation
        return [unitary(matrix, qubits[::-1])]
    except QiskitError:
        # This is how a gate says that it has none.
        return None


def is_parameterized(operation: Any) -> bool:
    return any(getattr(value, "parameters", None) for value in getattr(operation, "params", []))


def _multiplexer(gate: Any, qubits: list[int]) -> Iterator[Step]:
    # The gate keeps only the selectors that matter, which it counts from the last qubit.
    simplified, kept = gate.simp_contr
    selectors = [qubits[-k] for k in sorted(kept, reverse=True)] if simplified else qubits[1:]
    for index, matrix in enumerate(gate.params):
        controls = tuple((qubit, index >> k & 1) for k, qubit in enumerate(selectors))
        yield from controlled([unitary(matrix, qubits[:1])], controls)


def columns_of(operation: Any) -> Any:
    """The first columns of a gate's matrix, where those are all that it promises, or None."""
    if isinstance(operation, library.Isometry):
        return operation.iso_data
    if isinstance(operation, library.StatePreparation):
        amplitudes = operation.params
        if len(amplitudes) == 2**operation.num_qubits:
            return np.array(amplitudes, complex)[:, None]
    return None


def terms_of(evolution: Any, qubits: list[int]) -> list[Term]:
    parts = evolution.operator if isinstance(evolution.operator, list) else [evolution.operator]
    return [
        ({qubits[k]: letter for letter, k in zip(letters, places, strict=True)}, float(value.real))
        for part in parts
        for letters, places, value in part.to_sparse_list()
        if value
    ]


def has_exact_formula(evolution: Any, terms: list[Term], projectors: bool) -> bool:
    """Whether its synthesis is a plain product formula, of terms that commute."""
    formula = evolution.synthesis
    return (
        type(formula) in (LieTrotter, SuzukiTrotter)
        and formula.atomic_evolution is None
        and (projectors or all(PROJECTORS.keys().isdisjoint(term.values()) for term, _ in terms))
        and all(len(group) == 1 for group in clusters(terms))
    )
