"""What keeps PennyLane from giving a wrong derivative."""

from __future__ import annotations

from typing import Any

import numpy as np
import pennylane as qml
from pennylane.exceptions import DeviceError
from pennylane.measurements import VarianceMP
from pennylane.ops.functions import bind_new_parameters

from paulium.interop.pennylane.gates import innermost, takes_angles, takes_bits
from paulium.interop.pennylane.measurements import lacks_derivative
from paulium.runtime.ranks import Comm, together

# Arbitrary angles, so that they leave no zero in an array that anyone would write.
_TURN = 0.83, 1.17, 0.49


def is_trainable(item: Any) -> bool:
    return any(map(qml.math.requires_grad, qml.pytrees.flatten(item)[0]))


def is_traced(x: Any) -> bool:
    """Unlike an array of pennylane.numpy that is only marked as trainable."""
    return qml.math.requires_grad(x) and not isinstance(x, np.ndarray)


@qml.transform  # type: ignore[untyped-decorator]
def limit_order(tape: Any, order: int) -> Any:
    refusal = f'this derivative needs max_diff={order + 1} in the QNode, and diff_method="best"'
    for op in map(innermost, tape.operations if order > 1 else ()):
        is_inexact = isinstance(op, qml.operation.Channel) and op.grad_method != "A"
        if (is_inexact or op.name == "TmpPauliRot") and any(map(is_traced, op.data)):
            order, refusal = 1, "this noise or SpecialUnitary has only a first derivative"
    data = tape.get_parameters(trainable_only=False)
    return [tape], lambda results: _limited(results[0], data, order, refusal)


def _limited(x: Any, data: Any, order: int, refusal: str) -> Any:
    """`x`, whose derivatives by `data` raise past `order`. PennyLane would take them for zero."""
    data = list(filter(is_traced, data))
    interface = qml.math.get_interface(*data)
    if order < 0 or (interface == "autograd" and len(set().union(*map(_traces, data))) > order):
        raise DeviceError(refusal)
    if interface == "torch":
        # The next derivative has to pass through the zero that the hook adds to this one.
        zero: Any = 0 * sum(value.sum().real for value in data)
        if zero.requires_grad:
            zero.register_hook(lambda dy: _limited(dy, data, order - 1, refusal))
        return tuple(part + zero for part in x) if isinstance(x, tuple) else x + zero
    if interface == "jax":
        import jax

        same = jax.custom_jvp(lambda x, data: x)
        same.defjvp(lambda y, dy: (_limited(y[0], y[1], order - 1, refusal), dy[0]))
        return same(x, data)
    return x


def _traces(x: Any) -> set[int]:
    """Autograd puts a value in one box for each derivative that is being taken."""
    return {x._trace} | _traces(x._value) if is_traced(x) else set()


def check_trainable(tape: Any, by_shifts: bool = False) -> None:
    lacking = [lacks for source in tape.measurements for lacks in lacks_derivative(source)]
    first = len(tape.par_info) - len(lacking)
    for k, x in zip(tape.trainable_params, tape.get_parameters(), strict=True):
        op, remedy = tape.par_info[k]["op"], "make them not trainable"
        if not lacking[k - first] if k >= first else takes_angles(op) or takes_bits(op):
            continue
        if k < first and not by_shifts:
            remedy += ', or use diff_method="parameter-shift"'
        elif k < first and not np.ndim(x):
            if op.grad_method == "A" or qml.math.get_dtype_name(x) != "float32":
                continue
            remedy = "their finite differences need double precision"
        raise DeviceError(f"derivatives by the parameters of {op.name} are not supported: {remedy}")


def gradient_rule(method: Any, before: Any, comm: Comm) -> Any:
    """One of PennyLane's gradient transforms, which gets its tapes from the pipeline `before`."""

    @together(comm)
    def expand(tape: Any, **settings: Any) -> Any:
        kinds = qml.StatePrep, qml.QubitUnitary
        steps = before + qml.transform(lambda tape: _without_variances(zero_free(tape, kinds)))
        if method.expand_transform:
            steps.add_transform(qml.transform(method.expand_transform), **settings)
        tapes, combine = steps([tape])
        return tapes, lambda results: combine(results)[0]

    class Rule(qml.transforms.core.Transform):  # type: ignore[misc]
        @together(comm)
        def __call__(self, tapes: Any, **settings: Any) -> Any:
            for tape in [tapes] if isinstance(tapes, qml.tape.QuantumScript) else tapes:
                check_trainable(tape, by_shifts=True)
            shifted, combine = method(tapes, **settings)
            # Otherwise JAX asks for second derivatives by constants too.
            for tape in shifted:
                data = tape.get_parameters(trainable_only=False)
                tape.trainable_params = qml.math.get_trainable_indices(data)
            return shifted, combine

    return Rule(method.tape_transform, expand_transform=expand)


def _without_variances(tape: Any) -> Any:
    """The shift rule takes the square of almost any observable for a constant."""
    means, squares = list(tape.measurements), {}
    for k, source in enumerate(tape.measurements):
        op = source.mv if source.obs is None else source.obs
        is_word = len(getattr(op, "pauli_rep", None) or ()) == 1 and not is_trainable(op)
        if type(source) is VarianceMP and not is_word:
            square = op * op if source.obs is None else qml.prod(op, op)
            if source.obs is None:
                # Or PennyLane merges the two means, as it hashes measured bits by their wires.
                square.hash = k
            means[k], squares[k] = qml.expval(op), len(means)
            means.append(qml.expval(square))
    if not squares or not any(map(is_traced, tape.get_parameters(trainable_only=False))):
        return [tape], lambda results: results[0]

    def combine(results: Any) -> Any:
        found = list(results[0][: len(tape.measurements)])
        for k, place in squares.items():
            found[k] = qml.math.real(results[0][place]) - found[k] ** 2
        return found[0] if len(found) == 1 else tuple(found)

    return [tape.copy(measurements=means)], combine


def zero_free(tape: Any, kinds: tuple[type, ...]) -> Any:
    """These `kinds` turn an array into angles, which have no derivative where an entry is zero."""
    operations, touched = [], set[Any]()
    for op in tape.operations:
        is_chosen = isinstance(innermost(op), kinds) and is_traced(op.data[0])
        operations += _turned(op, touched.isdisjoint(op.wires)) if is_chosen else [op]
        touched.update(op.wires)
    is_same = all(a is b for a, b in zip(operations, tape.operations, strict=False))
    return tape if is_same else tape.copy(operations=operations)


def _turned(op: Any, is_first: bool) -> list[Any]:
    (x,), is_state = op.data, not isinstance(innermost(op), qml.QubitUnitary)
    if op is innermost(op) and (is_first if is_state else len(op.wires) == 1):
        x = qml.math.cast(x, complex)
        back = qml.math.convert_like(qml.Rot.compute_matrix(*_TURN).conj().T, x)
        for k in range(len(op.wires)):
            x = (back @ x.reshape((op.batch_size or 1) << k, 2, -1)).reshape(x.shape)
        return [bind_new_parameters(op, [x]), *(qml.Rot(*_TURN, wire) for wire in op.wires)]
    if is_state and not qml.math.is_abstract(x) and qml.math.all(abs(x) > 1e-6):
        return [op]
    cases = "first on its wires, or with no zero amplitude" if is_state else "on one wire"
    refusal = f"{op.name} has a derivative by its entries only {cases}"
    if not qml.math.is_abstract(x):
        raise DeviceError(refusal)
    return [bind_new_parameters(op, [_limited(x, [x], 0, refusal)])]
