"""Cirq's operations as steps.

A decomposition is used where it is exact, and the gate's own meaning where it is not. `phased` asks
for the global phase too, which a control turns into an effect.
"""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import cirq
import numpy as np
import sympy

from paulium.circuits.parameters import Angle, AngleLike
from paulium.interop.cirq.conditions import Records
from paulium.interop.conditions import every
from paulium.interop.limits import check_expansion
from paulium.interop.steps import (
    END,
    MAX_MATRIX_QUBITS,
    WIDE_MATRIX,
    Controls,
    Step,
    agree,
    controlled,
    matrix_of,
    phase,
    rotation,
    trial_value,
    unitary,
)
from paulium.interop.synthesis import diagonal

_CLIFFORDS = {cirq.HPowGate: "h", cirq.CXPowGate: "cx", cirq.CZPowGate: "cz"}
_CLIFFORDS |= {cirq.SwapPowGate: "swap", cirq.ISwapPowGate: "iswap"}
_ROTATIONS = {getattr(cirq, p + "PowGate"): p for p in ("X", "Y", "Z", "XX", "YY", "ZZ")}
# These have a matrix, and decompose into its factors.
_PRODUCTS = (cirq.DensePauliString, cirq.ParallelGate, cirq.PhaseGradientGate)
_NEEDS_VALUES = "it cannot keep its symbols: call cirq.resolve_parameters first"


class Reader:
    def __init__(self, numbering: Mapping[Any, int]) -> None:
        self._numbering = numbering
        self._records = Records()

    def steps(self, operation: Any, phased: bool = False, depth: int = 0) -> Iterable[Step]:
        steps = self._untagged(operation.untagged, phased, depth)
        # A noise model marks what it adds, which may be unitary.
        if operation.tags and cirq.VirtualTag() in operation.tags:
            return (step._replace(noise=step.kind != "reset") for step in steps)
        return steps

    def _untagged(self, operation: Any, phased: bool, depth: int) -> Iterable[Step]:
        if isinstance(operation, cirq.CircuitOperation):
            return self._parts(operation, phased, depth)
        if type(operation).__name__ in ("While", "SetVariable"):
            raise ValueError("the rounds of a loop and the values of symbols must be known first")
        if operation.classical_controls:
            return self._conditional(operation, phased, depth)
        if cirq.control_keys(operation):
            raise ValueError("it reads a measurement key, but not as a classical control")
        try:
            gate, qubits = operation.gate, [self._numbering[qubit] for qubit in operation.qubits]
        except KeyError:
            raise ValueError("its decomposition needs qubits that the circuit lacks") from None
        if not qubits and not phased:
            return ()
        steps = _power(gate, qubits, phased)
        if steps is not None and not _is_foreign(gate):
            return steps
        if type(gate) is cirq.IdentityGate or isinstance(gate, cirq.WaitGate):
            return ()
        if isinstance(gate, cirq.GlobalPhaseGate):
            return [phase(_argument(gate.coefficient))]
        if isinstance(gate, cirq.MeasurementGate):
            return self._records.measure(gate, qubits)
        if isinstance(gate, cirq.ResetChannel):
            return [Step("reset", qubits)]
        operation = self._mended(operation, depth)
        if isinstance(operation, cirq.ControlledOperation):
            return self._controlled(operation, qubits, phased, depth)
        return self._other(operation, steps, qubits, phased, depth)

    def _mended(self, operation: Any, depth: int) -> Any:
        """The same operation, in a form whose channel Cirq gets right."""
        operation = operation.untagged
        if type(operation) is cirq.GateOperation and type(operation.gate) is cirq.ControlledGate:
            operation = operation.gate.on(*operation.qubits)
        if isinstance(operation, cirq.ControlledOperation):
            # Cirq's matrices take a control value of True or False for a mask, not for an index.
            values = operation.control_values
            values = values if isinstance(values, cirq.ProductOfSums) else values.expand()
            integers = type(values)([tuple(map(int, group)) for group in values])
            inner = self._mended(operation.sub_operation, depth)
            return cirq.ControlledOperation(operation.controls, inner, integers)
        if type(gate := operation.gate) is cirq.RandomGateChannel and len(operation.qubits) <= 3:
            inner = self._mended(gate.sub_gate.on(*operation.qubits), depth)
            if cirq.has_unitary(inner):
                qubits = [self._numbering[qubit] for qubit in operation.qubits]
                inner = cirq.MatrixGate(matrix_of(self.steps(inner, True, depth + 1), qubits))
                inner = inner.on(*operation.qubits)
            return inner.gate.with_probability(gate.probability).on(*operation.qubits)
        return operation

    def _conditional(self, operation: Any, phased: bool, depth: int) -> Iterator[Step]:
        tests = sorted(operation.classical_controls, key=str)
        yield Step("if", (), every([self._records.formula(test) for test in tests]))
        yield from self.steps(operation.without_classical_controls(), phased, depth + 1)
        yield END

    def _other(
        self, operation: Any, power: list[Step] | None, qubits: list[int], phased: bool, depth: int
    ) -> Iterable[Step]:
        """`power` is what its base class would do, where it is a subclass of a common gate."""
        symbols, gate = cirq.parameter_names(operation), operation.gate
        narrow = len(qubits) <= 3 and not symbols
        owner = gate or operation
        has_matrix = hasattr(owner, "_unitary_") or hasattr(owner, "_apply_unitary_")
        has_matrix &= type(gate) not in _PRODUCTS
        if narrow and power is None and (whole := _matrices(operation, qubits)):
            if whole[0].kind == "unitary" and not has_matrix:
                # Cirq's product of the parts is wrong for some phasors, but allows for ancillas.
                with contextlib.suppress(ValueError):
                    return [unitary(matrix_of(self._parts(operation, True, depth), qubits), qubits)]
            return () if whole[0].noise and isinstance(gate, cirq.IdentityGate) else whole
        matrix = None
        if has_matrix and len(qubits) <= MAX_MATRIX_QUBITS:
            trial = {name: trial_value(name) for name in symbols}
            matrix = _unitary(cirq.resolve_parameters(operation, trial))
        elif has_matrix and _is_foreign(owner):
            raise ValueError(WIDE_MATRIX)
        if matrix is None:
            return self._parts(operation, phased, depth) if power is None else power
        meaning = [unitary(matrix, qubits)]
        parts = self._parts(operation, phased, depth) if power is None else power
        if (steps := _checked(parts, meaning, qubits, phased)) is not None:
            return steps
        if not symbols:
            return meaning
        if isinstance(gate, cirq.EigenGate) and len(qubits) <= 3:
            steps = _checked(_by_eigenspaces(gate, qubits), meaning, qubits, phased)
        if steps is None:
            raise ValueError(_NEEDS_VALUES)
        return steps

    def _controlled(
        self, operation: Any, qubits: list[int], phased: bool, depth: int
    ) -> Iterable[Step]:
        narrow = len(qubits) <= 3 and not cirq.is_parameterized(operation)
        body = list(self.steps(operation.sub_operation, True, depth + 1))
        if any(step.kind == "kraus" for step in body):
            if narrow and (whole := _matrices(operation, qubits)):
                return whole
            raise ValueError("a channel may act on three qubits at most, with its controls")
        patterns = _patterns(operation.control_values, qubits)
        meaning = [step for controls in patterns for step in controlled(body, controls)]
        if narrow:
            return [unitary(matrix_of(meaning, qubits), qubits)]
        # Only the outermost control tries Cirq's way, or each level would double the work.
        if phased or len(qubits) > MAX_MATRIX_QUBITS:
            return meaning
        steps = _checked(self._parts(operation, phased, depth), meaning, qubits, phased)
        return meaning if steps is None else steps

    def _parts(self, operation: Any, phased: bool, depth: int) -> Iterator[Step]:
        check_expansion(0, depth)
        parts = cirq.decompose_once(operation, None)
        if parts is None and cirq.is_parameterized(operation):
            raise ValueError(_NEEDS_VALUES)
        if parts is None:
            raise ValueError(
                f"it has no decomposition, no matrix on {MAX_MATRIX_QUBITS} qubits or fewer, "
                "and no channel on three qubits or fewer"
            )
        for part in parts:
            yield from self.steps(part, phased, depth + 1)


def _checked(
    parts: Iterable[Step], meaning: list[Step], qubits: list[int], phased: bool
) -> list[Step] | None:
    try:
        steps = list(parts)
        return steps if agree(steps, meaning, qubits, phased) else None
    except (ValueError, TypeError):
        return None


def _is_foreign(gate: Any) -> bool:
    return gate is not None and not type(gate).__module__.startswith("cirq.")


def _patterns(values: Any, qubits: list[int]) -> list[Controls]:
    """The settings of the controls that turn a gate on. No state has two of them."""
    if isinstance(values, cirq.ProductOfSums):
        fixed = [(qubits[k], allowed) for k, allowed in enumerate(values) if len(allowed) < 2]
        possible = all(allowed for _, allowed in fixed)
        return [tuple((qubit, allowed[0]) for qubit, allowed in fixed)] if possible else []
    return [tuple(zip(qubits, row, strict=False)) for row in values]


def _power(gate: Any, qubits: list[int], phased: bool) -> list[Step] | None:
    """The powers of common gates. Cirq's g**t has the phase πt(λ + shift) on eigenspace λ."""
    if getattr(type(gate), "_decompose_", None) is cirq.PauliStringPhasorGate._decompose_:
        return _phasor(gate, qubits)
    bases = type(gate).__mro__
    name = next(filter(None, map(_CLIFFORDS.get, bases)), None)
    letters = next(filter(None, map(_ROTATIONS.get, bases)), None)
    if name and gate.exponent == 1:
        angle: AngleLike = math.pi
        steps, mean = [Step("clifford", qubits, name)], 0.0
    elif letters:
        angle = _angle(gate.exponent)
        steps, mean = [rotation(angle, letters, qubits)], 0.5
    elif name == "cz":
        angle = _angle(gate.exponent)
        steps = [Step("begin", qubits), *(rotation(angle / 2, "Z", [qubit]) for qubit in qubits)]
        steps, mean = [*steps, rotation(-(angle / 2), "ZZ", qubits)], 0.25
    else:
        return None
    return [*steps, phase(angle * (mean + gate.global_shift))] if phased else steps


def _phasor(gate: Any, qubits: list[int]) -> list[Step]:
    """By its definition. Cirq's decomposition takes each identity in the string for a Z."""
    mask = gate.dense_pauli_string.pauli_mask
    letters = {qubit: "IXYZ"[k] for qubit, k in zip(qubits, mask, strict=True) if k}
    minus, plus = _angle(gate.exponent_neg), _angle(gate.exponent_pos)
    turn = rotation(minus - plus, "".join(letters.values()), list(letters))
    return [turn, phase((minus + plus) / 2)]


def _by_eigenspaces(gate: Any, qubits: list[int]) -> Iterator[Step]:
    generator = sum(value * np.asarray(space) for value, space in gate._eigen_components())
    values, basis = np.linalg.eigh(generator)
    yield unitary(basis.conj().T, qubits)
    for step in diagonal(values + gate.global_shift, qubits):
        yield step._replace(data=step.data * _angle(gate.exponent))
    yield unitary(basis, qubits)


def _matrices(operation: Any, qubits: list[int]) -> list[Step]:
    if (matrix := _unitary(operation)) is not None:
        return [unitary(matrix, qubits)]
    if (matrices := cirq.kraus(operation, None)) is None:
        return []
    deliberate = isinstance(operation.gate, cirq.StatePreparationChannel)
    noise = not (deliberate or cirq.is_measurement(operation))
    return [Step("kraus", qubits, list(matrices), noise=noise)]


def _unitary(operation: Any) -> Any:
    matrix = cirq.unitary(operation, None)
    gate = operation.gate
    if matrix is not None and _is_foreign(gate) and hasattr(gate, "_apply_unitary_"):
        arguments = cirq.ApplyUnitaryArgs.for_unitary(len(operation.qubits))
        simulated = cirq.apply_unitary(operation, arguments).reshape(matrix.shape)
        if not np.allclose(simulated, matrix, rtol=0, atol=1e-7):
            raise ValueError("its _unitary_ and its _apply_unitary_, which simulators use, differ")
    return matrix


def _argument(coefficient: Any) -> AngleLike:
    if not getattr(coefficient, "free_symbols", None):
        return float(np.angle(complex(coefficient)))
    logarithm = sympy.expand_log(sympy.log(coefficient), force=True)
    return _angle(sympy.expand(logarithm / (sympy.I * sympy.pi)))


def _angle(exponent: Any) -> AngleLike:
    """Cirq counts in half turns."""
    if not hasattr(exponent, "free_symbols"):
        return math.pi * float(exponent)
    angle = sympy.pi * exponent
    symbols = angle.free_symbols
    try:
        if not angle.is_polynomial(*symbols):
            raise TypeError
        multiples = {symbol.name: float(angle.diff(symbol).expand()) for symbol in symbols}
        return Angle(float(angle.subs(dict.fromkeys(symbols, 0))), multiples)
    except TypeError:
        raise ValueError(
            f"the angle {angle} is not linear in its symbols: call cirq.resolve_parameters first"
        ) from None
