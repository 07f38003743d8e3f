"""The transforms that make any tape one that the device runs."""

from __future__ import annotations

import numbers
from typing import Any

import numpy as np
import pennylane as qml
from pennylane.devices import default_qubit, preprocess
from pennylane.exceptions import DecompositionUndefinedError, DeviceError
from pennylane.measurements import ExpectationMP, ProbabilityMP, VarianceMP
from pennylane.pytrees import flatten, unflatten
from scipy.linalg import schur

from paulium.interop.pennylane.derivatives import is_traced, is_trainable, limit_order, zero_free
from paulium.interop.pennylane.gates import check_width, innermost, is_native
from paulium.interop.steps import MAX_MATRIX_QUBITS
from paulium.operators.algebra import group_commuting
from paulium.operators.pauli_sum import PauliSum
from paulium.runtime.ranks import Comm, together

NAME = "paulium.propagation"
_on_all_ranks = qml.transform(lambda tape, comm, step, arg: together(comm)(step)(tape, arg))


def pipeline(wires: Any, config: Any, comm: Comm, shifting: bool = False) -> Any:
    """With `shifting` it comes before a gradient transform, and runs again without after that."""
    steps = qml.CompilePipeline()
    steps.add_transform(_on_all_ranks, comm, _start, wires)
    if shifting or config.use_device_gradient:
        steps.add_transform(limit_order, config.derivative_order)
    # jax.vmap looks for this very transform.
    steps.add_transform(qml.transforms.broadcast_expand)
    steps.add_transform(_on_all_ranks, comm, _finish, shifting)
    return steps


def validated(tape: Any, wires: Any) -> Any:
    """Refuse what cannot run, and give `wires` to a `probs` that has none."""
    if tape.shots:
        raise DeviceError("shots are not supported: Pauli propagation draws no samples")
    for measurement in tape.measurements:
        if type(measurement) not in (ExpectationMP, VarianceMP, ProbabilityMP):
            raise DeviceError(
                f"{measurement} is not supported: Pauli propagation has no state and draws no "
                "samples, so it gives only expval, var and probs"
            )
    if any(getattr(op, "postselect", None) is not None for op in tape.operations):
        raise DeviceError("postselection is not supported: it is not linear in the state")
    return preprocess.validate_device_wires(tape, wires, name=NAME)[0][0]


def _start(given: Any, wires: Any) -> Any:
    by_angles = qml.MottonenStatePreparation, qml.MultiplexerStatePreparation
    tape = _expanded(zero_free(given, by_angles), is_native, wires)
    if not wires and any(m.obs is None and not m.wires for m in tape.measurements):
        # The order in which default.qubit lists probabilities.
        seen = _expanded(given, lambda op: default_qubit.stopping_condition(op) or is_native(op))
        places = dict(zip(seen.map_to_standard_wires().wires, seen.wires, strict=True))
        wires = qml.wires.Wires([places[k] for k in sorted(places)]) + tape.wires
    _ = tape.batch_size  # Batches of unequal size raise here, where all ranks hear of it.
    return [validated(tape, wires)], lambda results: results[0]


def _finish(tape: Any, shifting: bool) -> Any:
    if tape.batch_size:
        tape = tape.copy(ops=[_rebuilt(op) if op.batch_size else op for op in tape.operations])
    if shifting:
        return [_expanded(tape, _has_shift_rule)], lambda results: results[0]
    return qml.defer_measurements(_with_ints(tape))


def _rebuilt(op: Any) -> Any:
    """A row of a batch may remember the batch's size until it is built anew."""
    if isinstance(op, qml.ops.Conditional):
        return qml.ops.Conditional(op.meas_val, _rebuilt(op.base))
    return unflatten(*flatten(op))


def _has_shift_rule(op: Any) -> bool:
    """PennyLane finds none for these rotations under a control."""
    base = innermost(op)
    return base is op or type(base) not in (qml.PauliRot, qml.MultiRZ) or not is_trainable(op)


def _expanded(tape: Any, is_kept: Any, wires: Any = None) -> Any:
    (tape,), _ = preprocess.decompose(
        tape, is_kept, skip_initial_state_prep=False, decomposer=_parts, name=NAME
    )
    return preprocess.device_resolve_dynamic_wires(_with_ints(tape), wires, False)[0][0]


def _with_ints(tape: Any) -> Any:
    """PennyLane takes new wires past the highest `int`, and overlooks what only equals one."""
    others = (w for w in tape.wires if isinstance(w, numbers.Real) and not isinstance(w, int))
    plain = {wire: int(float(wire)) for wire in others if wire % 1 == 0}
    return qml.map_wires(tape, plain)[0][0] if plain else tape


def _parts(op: Any) -> list[Any]:
    if isinstance(op, qml.ops.Adjoint):
        return [qml.ops.Adjoint(part) for part in reversed(_parts(op.base))]
    if isinstance(op, qml.ops.Controlled):
        controls = op.control_wires, op.control_values
        return [qml.ops.Controlled(part, *controls) for part in _parts(op.base)]
    if isinstance(op, qml.ops.Exp):
        return _exponential(op)
    if isinstance(op, qml.BasisRotation):
        # Traced, its angles have wrong derivatives, and under jax.jit wrong values too.
        if is_traced(op.data[0]):
            raise DeviceError("the matrix of BasisRotation cannot be trained, or traced by jax.jit")
        op = qml.BasisRotation(op.wires, *qml.math.unwrap(op.data))
    if isinstance(op, qml.FABLE) and is_traced(op.data[0]) and not op.hyperparameters["tol"]:
        # A rotation by 0 would be dropped, and its derivative with it.
        return list(op.compute_decomposition(*op.data, op.wires, tol=-1))
    parts: list[Any] = _power(op) if isinstance(op, qml.ops.Pow) else op.decomposition()
    if parts and any(map(is_traced, op.data)) and not is_trainable(parts):
        raise DeviceError(f"{op.name} has no derivative: its decomposition drops its parameters")
    return parts


def _exponential(op: Any) -> list[Any]:
    """A rotation for each term, in the eigenbasis unless the terms commute."""
    wires, turn, sentence = op.wires, [], op.base.pauli_rep or {}
    terms = [("".join(word[wire] for wire in wires), x) for word, x in sentence.items()]
    if not terms or len(group_commuting(PauliSum([(word, 1) for word, _ in terms]))) > 1:
        check_width(f"{op.name} of terms that do not commute", wires)
        if any(map(is_traced, op.base.data)):
            raise DeviceError(f"{op.name} takes traced coefficients only if its terms commute")
        if not qml.math.requires_grad(op.coeff):
            return [qml.QubitUnitary(qml.math.unwrap([op.matrix()])[0], wires)]
        triangle, basis = schur(op.base.matrix(), output="complex")
        terms = list(PauliSum.from_matrix(np.diag(triangle.diagonal())))
        turn = [qml.QubitUnitary(basis, wires)]
    rotations = [qml.PauliRot(_real(2j * op.coeff * x), word, wires) for word, x in terms]
    return [*map(qml.ops.Adjoint, turn), *rotations, *turn]


def _real(angle: Any) -> Any:
    if not qml.math.is_abstract(angle) and not qml.math.allclose(qml.math.imag(angle), 0):
        raise ValueError("an exponential is not unitary")
    return qml.math.where(abs(qml.math.imag(angle)) < 1e-6, qml.math.real(angle), np.nan)


def _power(op: Any) -> list[Any]:
    """As on default.qubit, a fraction scales a trainable angle, or else is the principal power."""
    base, z = op.base, op.z
    if is_traced(z):
        raise DeviceError("the exponent of qml.pow must be a plain number: scale an angle instead")
    by_matrix = z % 1 and op.has_matrix and len(op.wires) <= MAX_MATRIX_QUBITS
    by_matrix = by_matrix and not is_trainable(op)
    try:
        parts: list[Any] = [base.pow(z)] if isinstance(base, qml.ops.Exp) else op.decomposition()
    except DecompositionUndefinedError:
        if z % 1 and not by_matrix:
            raise
        parts = [base] * int(z) + [qml.ops.Adjoint(base)] * -int(z)
    if by_matrix and not np.allclose(op.matrix(), qml.prod(qml.I(op.wires), *parts[::-1]).matrix()):
        return [qml.QubitUnitary(op.matrix(), op.wires)]
    return parts
