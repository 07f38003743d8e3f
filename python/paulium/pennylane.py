"""Paulium as a PennyLane device."""

from __future__ import annotations

import dataclasses
import math
import numbers
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from paulium.methods.propagation import expectations, gradient
from paulium.operators.pauli_sum import PauliSum
from paulium.runtime.options import Options, check_options, gives_only_values
from paulium.runtime.ranks import Comm, as_comm, together

try:
    import pennylane as qml
    from pennylane.devices import Device, ExecutionConfig
    from pennylane.devices.modifiers import simulator_tracking, single_tape_support
    from pennylane.exceptions import DeviceError
except ImportError as error:
    raise ImportError(
        "this needs pennylane 0.45, and so Python 3.11: run `pip install 'paulium[pennylane]'`"
    ) from error

from paulium.interop.pennylane.circuits import convert_operations
from paulium.interop.pennylane.derivatives import check_trainable, gradient_rule, is_traced
from paulium.interop.pennylane.gates import is_native, takes_angles, takes_bits
from paulium.interop.pennylane.measurements import Measurement, Reals, total
from paulium.interop.pennylane.preprocessing import NAME, pipeline, validated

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
        options: Those of `pm.expectation`, such as `threshold` and `basis`. In the centered basis,
            derivatives are by the parameter-shift rule.

    >>> import pennylane as qml
    >>> @qml.qnode(qml.device("paulium.propagation", wires=100, threshold=1e-6))
    ... def circuit(angle):
    ...     qml.RY(angle, 99)
    ...     return qml.expval(qml.X(99))
    >>> float(qml.grad(circuit)(qml.numpy.array(0.0)))
    1.0
    """

    name = NAME

    def __init__(self, wires: Any = None, shots: Any = None, **options: Unpack[Options]) -> None:
        check_options("expectation", options)
        self._options = options
        super().__init__(wires=wires, shots=shots)

    @property
    def _comm(self) -> Comm:
        return as_comm(self._options.get("comm"))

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
        # The shift rule can stand in for channels, amplitudes and matrices.
        operations = circuit.operations if circuit else ()
        trained = (op for op in operations if any(map(qml.math.requires_grad, op.data)))
        has_gradient = self._options.get("rule") is None and not gives_only_values(self._options)
        return has_gradient and all(
            takes_angles(op) or takes_bits(op) or not is_native(op) for op in trained
        )

    supports_jvp = supports_vjp = supports_derivatives

    def setup_execution_config(self, config: Any = None, circuit: Any = None) -> Any:
        config = ExecutionConfig() if config is None else config
        if circuit and config.interface is qml.math.Interface.NUMPY:
            # PennyLane overlooks the coefficients of an evolution's generator.
            traced = filter(is_traced, qml.pytrees.flatten(circuit.operations)[0])
            config = dataclasses.replace(config, interface=qml.math.get_interface(*traced))
        if type(config.gradient_method) is qml.transforms.core.Transform:
            before = pipeline(self.wires, config, self._comm, shifting=True)
            rule = gradient_rule(config.gradient_method, before, self._comm)
            return dataclasses.replace(config, gradient_method=rule)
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
        return pipeline(self.wires, execution_config or ExecutionConfig(), self._comm)

    def execute(self, circuits: Any, execution_config: Any = None) -> Any:
        with together(self._comm):
            return tuple(_Run(self, tape, ()).values() for tape in circuits)

    def execute_and_compute_derivatives(self, circuits: Any, execution_config: Any = None) -> Any:
        found = self._differentiate(_Run.jacobians, circuits)
        return tuple(values for values, _ in found), tuple(_nested(rows) for _, rows in found)

    def compute_derivatives(self, circuits: Any, execution_config: Any = None) -> Any:
        return tuple(_nested(rows) for _, rows in self._differentiate(_Run.jacobians, circuits))

    def compute_jvp(self, circuits: Any, tangents: Any, execution_config: Any = None) -> Any:
        return self._differentiate(_Run.jvp, circuits, tangents)

    def compute_vjp(self, circuits: Any, cotangents: Any, execution_config: Any = None) -> Any:
        return self._differentiate(_Run.vjp, circuits, cotangents)

    def _differentiate(self, method: Callable[..., Any], circuits: Any, *vectors: Any) -> Any:
        with together(self._comm):
            rows = zip(circuits, *vectors, strict=True)
            return tuple(method(_Run(self, tape, tape.trainable_params), *x) for tape, *x in rows)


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
            check_trainable(tape)
        wires = list(dict.fromkeys([*(device.wires or ()), *tape.wires]))
        if not device.wires and all(isinstance(wire, numbers.Integral) for wire in wires):
            wires.sort()
        checked = validated(tape, qml.wires.Wires(wires))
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

    def jvp(self, tangents: Any) -> Any:
        # Only a string of bits has a tangent that is not a number, and its derivative is 0.
        along = np.array([0.0 if np.ndim(dx) else dx for dx in tangents], float)
        return _unpacked([np.tensordot(along, rows, 1) for rows in self.jacobians()[1]])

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
            scale = np.abs(row).max() or 1.0
            # A rank whose cotangent is zero must not leave the others waiting.
            if self._angles and (row.any() or "comm" in self._options):
                terms = zip(row / scale, self._sums, strict=True)
                slope += scale * self._gradient(total(float(w) * op for w, op in terms if w))[1]
        pairs = zip(slopes.T, self._tape.get_parameters(), strict=True)
        return tuple(np.multiply.outer(x.reshape(stack), np.ones(np.shape(p))) for x, p in pairs)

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
