"""Qiskit's instructions as steps.

A definition is used where it is exact, and the gate's own meaning where it is not. `phased` asks
for the global phase too, which a control or a fractional power turns into an effect.
"""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from qiskit import QiskitError, QuantumCircuit, transpile
from qiskit import circuit as kinds
from qiskit.circuit import library
from qiskit.quantum_info import Clifford

from paulium.interop.qiskit import meanings
from paulium.interop.qiskit.aer_errors import error_in, error_step, kraus_step
from paulium.interop.qiskit.evolutions import evolution
from paulium.interop.qiskit.flow import flow_steps, store_step, with_outer_bits
from paulium.interop.qiskit.meanings import angle_of, controls_of, is_parameterized, meaning_of
from paulium.interop.steps import (
    CLIFFORDS,
    MAX_MATRIX_QUBITS,
    NO_LOOPS,
    TOLERANCE,
    Readout,
    Step,
    agree,
    applied,
    controlled,
    inverse,
    phase,
    power,
    rotation,
)
from paulium.interop.synthesis import moved

_ROTATIONS = {"p": "Z", "u1": "Z", "t": "Z", "tdg": "Z"} | {
    "r" + letters.lower(): letters for letters in ("X", "Y", "Z", "XX", "YY", "ZZ", "ZX")
}
_FIXED_ANGLES = {"t": math.pi / 4, "tdg": -math.pi / 4}
_STANDARD = library.get_standard_gate_name_mapping()
# Qiskit takes minutes to define a wider matrix.
_MAX_DEFINED_MATRIX_QUBITS = 6
_MAX_AMPLITUDES = 2**16


def steps_of(instruction: Any, qubits: list[int], phased: bool = False) -> Iterable[Step]:
    # Not by name alone: a file may define a gate of its own under a standard name.
    if instruction.is_standard_gate():
        return _standard(instruction, qubits, phased)
    operation = instruction.operation
    if isinstance(operation, kinds.Barrier | kinds.Delay) or is_save(instruction):
        return ()
    if isinstance(operation, kinds.Measure):
        return [Step("measure", qubits, Readout(instruction.clbits))]
    if isinstance(operation, kinds.Reset):
        return [Step("reset", qubits)]
    if isinstance(operation, kinds.Store):
        return [store_step(operation)]
    if instruction.is_control_flow():
        return flow_steps(instruction, lambda body: _body(body, qubits, phased))
    if (error := error_in(operation)) is not None:
        return [error_step(error, qubits)]
    if operation.name == "kraus" and not isinstance(operation, kinds.Gate):
        return [kraus_step(operation.params, qubits)]
    if isinstance(operation, kinds.AnnotatedOperation):
        return _modified(operation, qubits, phased)
    if isinstance(operation, library.PauliEvolutionGate):
        terms = meanings.terms_of(operation, qubits)
        if not phased and meanings.has_exact_formula(operation, terms, projectors=False):
            return _body(operation.synthesis.synthesize(operation), qubits, phased)
        return evolution(terms, angle_of(operation.time))
    if isinstance(operation, Clifford) and phased:
        return _body(operation.to_circuit(), qubits, phased)
    if isinstance(operation, Clifford | library.PermutationGate):
        return _body(_synthesised(operation), qubits, phased)
    if (columns := meanings.columns_of(operation)) is not None:
        return _isometry(operation, columns, qubits)
    if (meaning := meaning_of(operation, qubits)) is not None:
        return _numeric(operation, meaning, qubits, phased)
    if type(operation) in (kinds.ControlledGate, library.MCMTGate):
        return _controlled(operation, qubits, phased)
    if _is_standard(operation) and operation.definition is None:
        # A label on its base gate, or a subclass, hides from Qiskit that it is a plain cx or u.
        plain = _STANDARD[operation._standard_gate.name].base_class(*operation.params)
        return _standard(kinds.CircuitInstruction(plain), qubits, phased)
    definition = _definition(operation)
    return with_outer_bits(_body(definition, qubits, phased), definition, instruction)


def is_save(instruction: Any) -> bool:
    """Whether it is one of Aer's instructions that only look at the state."""
    return bool(instruction.name.startswith("save_") and instruction.is_directive())


def _body(body: Any, qubits: list[int], phased: bool) -> Iterator[Step]:
    if phased and body.global_phase != 0:
        yield phase(angle_of(body.global_phase))
    for inner in body.data:
        yield from steps_of(inner, [qubits[body.find_bit(q).index] for q in inner.qubits], phased)


def _standard(instruction: Any, qubits: list[int], phased: bool) -> list[Step]:
    name = instruction.name
    if name in CLIFFORDS:
        return [Step("clifford", qubits, name)]
    if name in _ROTATIONS:
        angle = _FIXED_ANGLES.get(name) or angle_of(instruction.params[0])
        turn = rotation(angle, _ROTATIONS[name], qubits)
        return [turn, phase(angle / 2)] if phased and name[0] != "r" else [turn]
    if name in ("id", "global_phase"):
        return [phase(angle_of(angle)) for angle in instruction.params if phased]
    if name in ("u", "u3"):
        theta, phi, lam = map(angle_of, instruction.params)
        # This is how OpenQASM 2 writes an idle qubit.
        idle = theta == phi == lam == 0
        turns = [Step("rotation", qubits, x, p, (), idle) for x, p in [(lam, "Z"), (theta, "Y")]]
        turns.append(Step("rotation", qubits, phi, "Z", (), idle))
        return [*turns, phase((phi + lam) / 2)] if phased else turns
    return [Step("begin", qubits), *_body(instruction.operation.definition, qubits, phased)]


def _definition(operation: Any) -> Any:
    if (definition := getattr(operation, "definition", None)) is not None:
        return definition
    if not isinstance(operation, kinds.Instruction):
        return _synthesised(operation)
    if operation.name in ("break_loop", "continue_loop"):
        raise ValueError(f"{operation.name}: {NO_LOOPS}")
    if operation.name.startswith("set_") and type(operation).__module__.startswith("qiskit_aer."):
        raise ValueError("it replaces the simulator's state: use initialize, or pass `state`")
    raise ValueError(f"{operation.name} is not a gate that Paulium has, and has no definition")


def _synthesised(operation: Any) -> Any:
    wrapper = QuantumCircuit(operation.num_qubits)
    wrapper.append(operation, wrapper.qubits)
    return transpile(
        wrapper, basis_gates=["u", "cx"], optimization_level=0, qubits_initially_zero=False
    )


def _checked(
    operation: Any, meaning: list[Step], qubits: list[int], phased: bool
) -> list[Step] | None:
    """The steps of its definition, if it has one that is shown to have this meaning."""
    wide = isinstance(operation, library.UnitaryGate) and len(qubits) > _MAX_DEFINED_MATRIX_QUBITS
    if wide or len(qubits) > MAX_MATRIX_QUBITS or not isinstance(operation, kinds.Instruction):
        return None
    steps = _defined(operation, qubits, phased)
    with contextlib.suppress(ValueError):
        return steps if steps is not None and agree(steps, meaning, qubits, phased) else None
    return None


def _defined(operation: Any, qubits: list[int], phased: bool) -> list[Step] | None:
    try:
        return list(_body(_definition(operation), qubits, phased))
    except BaseException as error:
        # Qiskit's synthesis fails on some sound matrices, and its panics are no Exception.
        if isinstance(error, ValueError | QiskitError) or type(error).__name__ == "PanicException":
            return None
        raise


def _numeric(operation: Any, meaning: list[Step], qubits: list[int], phased: bool) -> list[Step]:
    if isinstance(operation, library.UnitaryGate) and (len(qubits) <= 3 or phased):
        return meaning
    if (steps := _checked(operation, meaning, qubits, phased)) is not None:
        return steps
    if is_parameterized(operation):
        raise ValueError(
            "it has a matrix, but no definition that is the same and linear in its parameters: "
            "give them values first, with assign_parameters"
        )
    return meaning


def _isometry(operation: Any, columns: Any, qubits: list[int]) -> Iterable[Step]:
    """The definition chooses the columns that are not given, so it is mended, not replaced."""
    if getattr(operation, "_inverse", None) is True:
        return inverse(_isometry(library.StatePreparation(columns[:, 0]), columns, qubits))
    if columns.shape[1] << len(qubits) > _MAX_AMPLITUDES:
        raise ValueError(f"it has over {_MAX_AMPLITUDES:,} amplitudes, which are too many to check")
    steps = _defined(operation, qubits, phased=True) or []
    inputs = np.eye(2 ** len(qubits), columns.shape[1])
    # Qiskit takes columns whose norms are a little off.
    wanted, norms = np.linalg.qr(columns)
    wanted *= np.sign(norms.diagonal().real)
    found = applied(steps, qubits[::-1], inputs)[: len(columns)]
    if np.abs(found - wanted).max() <= TOLERANCE + 1e-16 * len(steps):
        return steps
    # Its own matrices may be a little off too, which no unitary could mend.
    for k, step in enumerate(steps):
        if step.kind == "unitary":
            left, _, right = np.linalg.svd(step.data)
            steps[k] = step._replace(data=left @ right)
    found = applied(steps, qubits[::-1], inputs)[: len(columns)]
    return [*steps, *moved(found, wanted, qubits[: len(columns).bit_length() - 1][::-1])]


def _modified(operation: Any, qubits: list[int], phased: bool) -> Iterable[Step]:
    # A control commutes with a power, so all controls go on last. Each comes before earlier ones.
    controls: tuple[tuple[int, int], ...] = ()
    exponents: list[float] = []
    while isinstance(operation, kinds.AnnotatedOperation):
        for modifier in reversed(operation.modifiers):
            if isinstance(modifier, kinds.ControlModifier):
                controls += controls_of(modifier, qubits[len(controls) :])
            else:
                exponents.insert(0, exponent_of(modifier))
        operation = operation.base_op
    targets = qubits[len(controls) :]
    if isinstance(operation, library.PauliEvolutionGate):
        terms, time = meanings.terms_of(operation, targets), angle_of(operation.time)
        # A fraction scales the time only while no phase has wrapped around.
        reach = sum(abs(coefficient) for _, coefficient in terms)
        while exponents and (
            exponents[0].is_integer() or (isinstance(time, float) and abs(time) * reach < 3.14)
        ):
            time = time * exponents.pop(0)
        steps: Iterable[Step] = evolution(terms, time)
    else:
        phased = phased or bool(controls) or not all(map(float.is_integer, exponents))
        steps = steps_of(kinds.CircuitInstruction(operation), targets, phased)
    for exponent in exponents:
        steps = power(steps, exponent, targets)
    return controlled(steps, controls) if controls else steps


def exponent_of(modifier: Any) -> float:
    # DiagonalGate.inverse gives the class in place of an instance.
    if isinstance(modifier, kinds.InverseModifier) or modifier is kinds.InverseModifier:
        return -1.0
    if not isinstance(modifier, kinds.PowerModifier):
        raise ValueError(f"Paulium does not know the modifier {modifier}")
    if getattr(modifier.power, "parameters", None) or not math.isfinite(modifier.power):
        raise ValueError(f"a power must be a finite number, not {modifier.power}")
    return float(modifier.power)


def _controlled(gate: Any, qubits: list[int], phased: bool) -> Iterable[Step]:
    """Qiskit defined it by unrolling its base gate, through any definitions that approximate."""
    base, controls = _current(gate.base_gate), controls_of(gate, qubits)
    targets = qubits[len(controls) :]
    groups = [[qubit] for qubit in targets] if isinstance(gate, library.MCMTGate) else [targets]
    if base is None or base.num_qubits != len(groups[0]) or len(qubits) > MAX_MATRIX_QUBITS:
        # A controlled matrix is synthesised as a whole, not unrolled.
        whole = isinstance(base, library.UnitaryGate)
        if gate.base_gate is None or (not whole and _unrolls_exactly(gate.base_gate)):
            return _body(_definition(gate), qubits, phased)
        if base is None or base.num_qubits != len(groups[0]):
            raise ValueError(
                "Qiskit has approximated the gate under the control, and kept no record of its "
                "parameters: call control with annotated=True"
            )
    parts = (steps_of(kinds.CircuitInstruction(base), group, phased=True) for group in groups)
    meaning = [step for part in parts for step in controlled(part, controls)]
    steps = _checked(gate, meaning, qubits, phased)
    return meaning if steps is None else steps


def _current(base: Any) -> Any:
    """A base gate that can be relied on, or None: assign_parameters skips its definition."""
    if base is None or isinstance(base, library.PauliEvolutionGate):
        return base
    if _is_standard(base):
        # The fourth parameter of a CUGate is a phase, which its base gate has no place for.
        odd = base.name == "u" and len(base.params) > 3
        return None if odd else base.base_class(*base.params)
    free = list(getattr(getattr(base, "_definition", None), "parameters", []))
    return base if not free or list(base.params) == free else None


def _is_standard(operation: Any) -> bool:
    return getattr(operation, "_standard_gate", None) is not None


def _unrolls_exactly(operation: Any) -> bool:
    if _is_standard(operation) or isinstance(operation, kinds.Barrier):
        return True
    qubits = list(range(operation.num_qubits))
    if isinstance(operation, library.PauliEvolutionGate):
        terms = meanings.terms_of(operation, qubits)
        return meanings.has_exact_formula(operation, terms, projectors=True)
    # Unrolling goes by name.
    if operation.name in _STANDARD or getattr(operation, "definition", None) is None:
        return False
    if (columns := meanings.columns_of(operation)) is not None:
        # Mending adds steps.
        defined = _defined(operation, qubits, phased=True) or []
        return len(list(_isometry(operation, columns, qubits))) == len(defined)
    if (meaning := meaning_of(operation, qubits)) is not None:
        if _checked(operation, meaning, qubits, phased=True) is None:
            return False
    elif type(operation) is kinds.ControlledGate and not _unrolls_exactly(operation.base_gate):
        return False
    return all(i.is_standard_gate() or _unrolls_exactly(i.operation) for i in operation.definition)
