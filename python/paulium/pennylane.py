"""Paulium as a PennyLane device."""

from __future__ import annotations

import dataclasses
import math
import numbers
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from paulium.methods.propagation import expectations, gradient
from paulium.operators.pauli_sum import PauliSum
from paulium.runtime.options import UnsampledOptions, long_call

try:
    import pennylane as qml
    from pennylane import CompilePipeline
    from pennylane.devices import Device, ExecutionConfig, preprocess
    from pennylane.devices.modifiers import simulator_tracking, single_tape_support
    from pennylane.exceptions import DeviceError
except ImportError as error:
    raise ImportError(
        "this needs pennylane 0.45, and so Python 3.11: run `pip install 'paulium[pennylane]'`"
    ) from error

from paulium.interop.pennylane.circuits import convert_operations
from paulium.interop.pennylane.gates import is_native, takes_angles, takes_bits
from paulium.interop.pennylane.measurements import (
    Measurement,
    Reals,
    check_supported,
    lacks_derivative,
    total,
)

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["PropagationDevice"]

_OWN_METHODS = ("best", "device", "adjoint")


@simulator_tracking
@single_tape_support
class PropagationDevice(Device):  # type: ignore[misc]
    """The device `"paulium.propagation"`: `expval`, `var` and `probs`, with their derivatives.

    A `qml.Tracker` gets `error_bound` and `discarded_norm` for each circuit, as arrays with one
    entry for each measurement.

    Args:
        wires: Their number or their labels. None admits any.
        shots: A circuit that has any is refused.
        options: Those of `pm.propagate`, such as `threshold`, but for `picture`, `sample`, `seed`.

    >>> import pennylane as qml
    >>> @qml.qnode(qml.device("paulium.propagation", wires=100, threshold=1e-6))
    ... def circuit(angle):
    ...     qml.RY(angle, 99)
    ...     return qml.expval(qml.X(99))
    >>> float(qml.grad(circuit)(qml.numpy.array(0.0)))
    1.0
    """

    name = "paulium.propagation"

    def __init__(
        self, wires: Any = None, shots: Any = None, **options: Unpack[UnsampledOptions]
    ) -> None:
        allowed = UnsampledOptions.__annotations__.keys() - {"picture"}
        with long_call({**options, "progress": False}, allowed=allowed):
            self._options = options
        super().__init__(wires=wires, shots=shots)

    def supports_derivatives(self, execution_config: Any = None, circuit: Any = None) -> bool:
        """Where it says no to "best", PennyLane takes the parameter-shift rule."""
        if execution_config is None:
            return True
        method = execution_config.gradient_method
        if method not in _OWN_METHODS or execution_config.derivative_order > 1:
            return False
        if method != "best":
            # What has no derivative is refused later, by name, and only if it is asked for.
            return True
        if self._options.get("rule") is not None:
            return False
        if circuit is None:
            return True
        # The shift rule can stand in for gates and channels, but is wrong for observables.
        gates, observables = (_trained(circuit, places) for places in _without_derivative(circuit))
        return bool(observables) or not gates

    supports_jvp = supports_vjp = supports_derivatives

    def setup_execution_config(self, config: Any = None, circuit: Any = None) -> Any:
        config = ExecutionConfig() if config is None else config
        if config.gradient_method is qml.gradients.param_shift and circuit is not None:
            _warn_of_faults_in_the_shift_rule(circuit)
        if not self.supports_derivatives(config, circuit):
            return config
        on_execution, products = config.grad_on_execution, config.use_device_jacobian_product
        if on_execution is None:
            # Only under autograd does a value show that its derivative will be asked for.
            data = circuit.get_parameters(trainable_only=False) if circuit else []
            on_execution = any(
                qml.math.get_interface(x) == "autograd" and qml.math.in_backprop(x) for x in data
            )
        return dataclasses.replace(
            config,
            gradient_method="device",
            use_device_gradient=True,
            grad_on_execution=on_execution,
            use_device_jacobian_product=products is None or products,
        )

    def preprocess_transforms(self, execution_config: Any = None) -> Any:
        pipeline = CompilePipeline()
        # Wires are checked first, so those that deferred measurements add need no place here.
        pipeline.add_transform(qml.transform(_validate), self.wires)
        pipeline.add_transform(qml.defer_measurements)
        pipeline.add_transform(
            preprocess.decompose, is_native, skip_initial_state_prep=False, name=self.name
        )
        pipeline.add_transform(qml.transforms.broadcast_expand)
        return pipeline

    def execute(self, circuits: Any, execution_config: Any = None) -> Any:
        return tuple(_Run(self, tape, ()).values() for tape in circuits)

    def execute_and_compute_derivatives(self, circuits: Any, execution_config: Any = None) -> Any:
        found = [_Run(self, tape, tape.trainable_params).jacobians() for tape in circuits]
        return tuple(values for values, _ in found), tuple(_nested(rows) for _, rows in found)

    def compute_derivatives(self, circuits: Any, execution_config: Any = None) -> Any:
        runs = (_Run(self, tape, tape.trainable_params) for tape in circuits)
        return tuple(_nested(run.jacobians()[1]) for run in runs)

    def execute_and_compute_jvp(
        self, circuits: Any, tangents: Any, execution_config: Any = None
    ) -> Any:
        pairs = zip(circuits, tangents, strict=True)
        found = [_Run(self, tape, tape.trainable_params).jvp(dx) for tape, dx in pairs]
        return tuple(values for values, _ in found), tuple(jvp for _, jvp in found)

    def compute_jvp(self, circuits: Any, tangents: Any, execution_config: Any = None) -> Any:
        pairs = zip(circuits, tangents, strict=True)
        return tuple(_Run(self, tape, tape.trainable_params).jvp(dx)[1] for tape, dx in pairs)

    def compute_vjp(self, circuits: Any, cotangents: Any, execution_config: Any = None) -> Any:
        pairs = zip(circuits, cotangents, strict=True)
        return tuple(_Run(self, tape, tape.trainable_params).vjp(dy) for tape, dy in pairs)


def _validate(tape: Any, wires: Any) -> Any:
    """Refuse what cannot run, and give wires to a `probs` that has none."""
    if tape.shots:
        raise DeviceError("shots are not supported: Pauli propagation draws no samples")
    for measurement in tape.measurements:
        check_supported(measurement)
    for op in tape.operations:
        if getattr(op, "postselect", None) is not None:
            raise DeviceError("postselection is not supported: it is not linear in the state")
    if not wires:
        # The order in which default.qubit lists probabilities.
        counted = range(len(tape.wires))
        wires = qml.wires.Wires(counted) if set(tape.wires) == set(counted) else tape.wires
    return preprocess.validate_device_wires(tape, wires, name=PropagationDevice.name)


def _warn_of_faults_in_the_shift_rule(tape: Any) -> None:
    for k in _trained(tape, _without_derivative(tape)[1]):
        warnings.warn(
            f"PennyLane's parameter-shift rule gives wrong derivatives by the parameters of the "
            f"observable {tape.par_info[k]['op'].name}: make them not trainable",
            stacklevel=2,
        )
    for source in tape.measurements if tape.trainable_params else ():
        is_variance = isinstance(source, qml.measurements.VarianceMP)
        composite = isinstance(source.obs, qml.ops.CompositeOp | qml.ops.SProd)
        if is_variance and composite and len(source.obs.pauli_rep or ()) != 1:
            warnings.warn(
                "PennyLane's parameter-shift rule takes the square of a sum for a constant, so "
                'its derivatives of this var may be wrong: use diff_method="adjoint", or expval '
                "of the observable and of its square",
                stacklevel=2,
            )


def _without_derivative(tape: Any) -> tuple[list[int], list[int]]:
    """The places of data that decompose to no angle or factor: in gates, and in observables."""
    gates = [
        is_native(op) and not takes_angles(op) and not takes_bits(op)
        for op in tape.operations
        for _ in op.data
    ]
    observables = (lacks for source in tape.measurements for lacks in lacks_derivative(source))
    return (
        [k for k, lacks in enumerate(gates) if lacks],
        [k for k, lacks in enumerate(observables, len(gates)) if lacks],
    )


def _trained(tape: Any, places: list[int]) -> list[int]:
    data = tape.get_parameters(trainable_only=False)
    return [k for k in places if qml.math.requires_grad(data[k])]


def _unpacked(items: Sequence[Any]) -> Any:
    return items[0] if len(items) == 1 else tuple(items)


def _nested(jacobians: list[Reals]) -> Any:
    return _unpacked([_unpacked([np.array(row) for row in rows]) for rows in jacobians])


class _Run:
    """One tape, with derivatives by the entries of its data whose places are in `trainable`."""

    def __init__(self, device: PropagationDevice, tape: Any, trainable: Sequence[int]) -> None:
        self._tape, self._tracker, self._options = tape, device.tracker, device._options
        self._columns = {k: column for column, k in enumerate(trainable)}
        if tape.batch_size is not None:
            raise DeviceError(
                "broadcast parameters are not supported here: the circuit must go through the "
                "device's preprocess, and jax.vmap of a derivative needs device_vjp=False"
            )
        if trainable:
            self._check_trainable()
        wires = list(dict.fromkeys([*(device.wires or ()), *tape.wires]))
        if not device.wires and all(isinstance(wire, numbers.Integral) for wire in wires):
            wires.sort()
        (checked,), _ = _validate(tape, qml.wires.Wires(wires))
        numbering = {wire: qubit for qubit, wire in enumerate(wires)}
        with qml.QueuingManager.stop_recording():
            self._state, self._circuit, self._angles = convert_operations(
                tape.operations, numbering, self._columns
            )
            self._measurements = [Measurement(one, numbering) for one in checked.measurements]
        self._sums = [op for one in self._measurements for op in one.sums]
        ends = np.cumsum([0, *(len(one.sums) for one in self._measurements)])
        # Each measurement, with the places of its sums among all.
        self._parts = list(zip(self._measurements, map(slice, ends, ends[1:]), strict=True))

    def values(self) -> Any:
        return self._values(self._expectations(self._sums))

    def jacobians(self) -> tuple[Any, list[Reals]]:
        """The values, and for each an array whose first axis is that of the parameters."""
        slopes = self._by_coefficients()
        if self._angles:
            found = [self._gradient(op) for op in self._sums]
            figures = np.array([one for one, _ in found]).reshape(-1, 3).T
            slopes += np.reshape([row for _, row in found], slopes.shape)
        else:
            figures = self._expectations(self._sums)
        return self._values(figures), [
            (one.weights(figures[0, at]) @ slopes[at]).T.reshape(len(self._columns), *one.shape)
            for one, at in self._parts
        ]

    def jvp(self, tangents: Any) -> tuple[Any, Any]:
        values, jacobians = self.jacobians()
        # Only a string of bits has a tangent that is not a number, and its derivative is 0.
        along = np.array([0.0 if np.ndim(dx) else dx for dx in tangents], float)
        return values, _unpacked([np.tensordot(along, rows, 1) for rows in jacobians])

    def vjp(self, cotangents: Any) -> tuple[Reals, ...]:
        """From one gradient, that of the weighted sum of all observables."""
        listed = [cotangents] if len(self._parts) == 1 else cotangents
        blocks = []
        for (one, at), dy in zip(self._parts, listed, strict=True):
            means = np.zeros(1) if one.is_linear else self._expectations(self._sums[at][:1])[0]
            blocks.append(np.asarray(dy, float).reshape(-1, *one.shape or [1]) @ one.weights(means))
        # jax.jacobian hands over a stack of cotangents.
        pairs = zip(listed, self._measurements, strict=True)
        stack = max((np.shape(dy)[: np.ndim(dy) - len(one.shape)] for dy, one in pairs), key=len)
        weights = np.hstack([np.broadcast_to(b, (math.prod(stack), b.shape[1])) for b in blocks])
        slopes = weights @ self._by_coefficients()
        for row, slope in zip(weights, slopes, strict=True):
            # The threshold is absolute, so small cotangents would lose every term to it.
            scale = np.abs(row).max()
            if self._angles and scale:
                terms = zip(row / scale, self._sums, strict=True)
                slope += scale * self._gradient(total(float(w) * op for w, op in terms if w))[1]
        pairs = zip(slopes.T, self._tape.get_parameters(), strict=True)
        return tuple(np.multiply.outer(x.reshape(stack), np.ones(np.shape(p))) for x, p in pairs)

    def _check_trainable(self) -> None:
        remedies = ', or use diff_method="parameter-shift"', ""
        for places, remedy in zip(_without_derivative(self._tape), remedies, strict=True):
            for k in self._columns.keys() & places:
                raise DeviceError(
                    f"derivatives by the parameters of {self._tape.par_info[k]['op'].name} are not "
                    "supported, only by angles and by factors of the observables of expval and "
                    f"var: make them not trainable{remedy}"
                )
        for k in self._columns:
            info = self._tape.par_info[k]
            if info["op_idx"] < len(self._tape.operations) and not is_native(info["op"]):
                raise DeviceError(
                    f"a trainable {info['op'].name} must go through the device's preprocess first"
                )

    def _expectations(self, sums: list[PauliSum]) -> Reals:
        """Three rows: the means, their error bounds and their discarded norms."""
        if not sums:
            return np.zeros((3, 0))
        circuit = self._circuit.bind(self._angles) if self._angles else self._circuit
        found = expectations(sums, circuit, [self._state], **self._options)
        return np.hstack([found.values.real, found.error_bound, found.discarded_norm]).T

    def _gradient(self, op: PauliSum) -> tuple[list[float], Reals]:
        """A column of `_expectations`, and the derivatives by the angles."""
        found = gradient(op, self._circuit, self._state, self._angles, **self._options)
        row = np.zeros(len(self._columns))
        for name, slope in found.by_parameter.items():
            row[self._columns[int(name)]] = slope
        return [found.value, found.error_bound, found.discarded_norm], row

    def _by_coefficients(self) -> Reals:
        """The derivative of each sum's mean by the observables' own parameters."""
        rows: list[int] = []
        columns, sums = [], []
        first = sum(len(op.data) for op in self._tape.operations)
        for (one, at), source in zip(self._parts, self._tape.measurements, strict=True):
            for k, slopes in one.slopes(first, self._columns):
                rows += range(at.start, at.stop)
                columns += [self._columns[k]] * len(slopes)
                sums += slopes
            first += 0 if source.obs is None else len(source.obs.data)
        table = np.zeros((len(self._sums), len(self._columns)))
        table[rows, columns] = self._expectations(sums)[0]
        return table

    def _values(self, figures: Reals) -> Any:
        means, bounds, norms = figures
        if self._tracker.active:
            self._tracker.update(
                error_bound=np.array(
                    [m.error_bound(means[at], bounds[at]) for m, at in self._parts]
                ),
                discarded_norm=np.array([norms[at].max() for _, at in self._parts]),
            )
            self._tracker.record()
        return _unpacked([one.value(means[at]) for one, at in self._parts])
