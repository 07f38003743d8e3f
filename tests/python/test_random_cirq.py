"""Random Cirq circuits against the dense matrices that their generator meant, and its simulator."""

import itertools

import cirq
import numpy as np
import pytest
import sympy

import paulium as pm
from import_support import distance, random_matrix, under_controls
from support import FULL, embedded

QUBITS = cirq.LineQubit.range(5)
POWERS = [cirq.XPowGate, cirq.YPowGate, cirq.ZPowGate, cirq.HPowGate, cirq.XXPowGate]
POWERS += [cirq.YYPowGate, cirq.ZZPowGate, cirq.CZPowGate, cirq.CXPowGate, cirq.SwapPowGate]
POWERS += [cirq.ISwapPowGate, cirq.CCXPowGate, cirq.CCZPowGate]


class Composite(cirq.Gate):
    """A gate with several arguments that has only a decomposition."""

    def __init__(self, body, width, arguments):
        self.body, self.width, self.arguments = body, width, arguments

    def _num_qubits_(self):
        return self.width

    def _decompose_(self, qubits):
        for operation in self.body:
            placed = operation.transform_qubits(dict(zip(QUBITS, qubits, strict=False)))
            yield cirq.resolve_parameters(placed, self.arguments, recursive=False)

    def _parameter_names_(self):
        return cirq.parameter_names(list(self._decompose_(QUBITS)))

    def _is_parameterized_(self):
        return bool(self._parameter_names_())

    def _resolve_parameters_(self, resolver, recursive):
        values = {name: resolver.value_of(x, recursive) for name, x in self.arguments.items()}
        return Composite(self.body, self.width, values)


class RoughlyDecomposed(cirq.MatrixGate):
    def _decompose_(self, qubits):
        return cirq.rx(1e-3).on_each(qubits)


class Generator:
    """Each maker gives an operation on the first of its qubits, and its matrix on those."""

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.values = {symbol: self.rng.normal() for symbol in sympy.symbols("theta phi")}

    def pick(self, options):
        return options[self.rng.integers(len(options))]

    def number(self, scope):
        """An expression in the symbols of `scope`, or a number, and its value."""
        value = self.pick([1.0, -1.0, 0.5, 1e-6, 1e-9, *self.rng.normal(size=4).tolist()])
        if not scope or self.rng.random() < 0.5:
            return value, value
        name, factor = self.pick(list(scope)), self.pick([1, -1, 0.5])
        return factor * name + value, factor * scope[name] + value

    def operation(self, qubits, scope, depth):
        """An operation, the qubits that its matrix is on, and that matrix."""
        makers = [self.power, self.power, self.library, self.matrix]
        makers += [self.controlled] * 3 * (depth > 0 and len(qubits) > 1)
        makers += [self.subcircuit, self.composite] * (depth > 0)
        operation, u = self.pick(makers)(qubits, scope, depth - 1)
        tagged = operation.with_tags("tag") if self.rng.random() < 0.2 else operation
        return tagged, qubits[: len(u).bit_length() - 1], u

    def made(self, makers, qubits, scope):
        (a, x), (b, y) = self.number(scope), self.number(scope)
        make = self.pick([make for make in makers if cirq.num_qubits(make(x, y)) <= len(qubits)])
        gate = make(a, b)
        return gate.on(*qubits[: cirq.num_qubits(gate)]), cirq.unitary(make(x, y))

    def power(self, qubits, scope, depth):
        shift = self.pick([0, 0, -0.5, 0.3])
        makers = [lambda t, _, kind=kind: kind(exponent=t, global_shift=shift) for kind in POWERS]
        return self.made(makers, qubits, scope)

    def library(self, qubits, scope, depth):
        width = int(self.rng.integers(1, len(qubits) + 1))
        letters, order = self.rng.choice(list("XYZ"), width), self.rng.permutation(width).tolist()
        makers = [
            lambda a, b: cirq.rx(a),
            lambda a, b: cirq.FSimGate(a, b),
            lambda a, b: cirq.PhasedXZGate(x_exponent=a, z_exponent=b, axis_phase_exponent=0.2),
            lambda a, b: cirq.PhasedXPowGate(exponent=a, phase_exponent=b, global_shift=0.2),
            lambda a, b: cirq.PhasedISwapPowGate(exponent=a, phase_exponent=b),
            lambda a, b: cirq.DiagonalGate([a, b, *np.cos(range(2**width - 2))]),
            lambda a, b: cirq.PhaseGradientGate(num_qubits=width, exponent=a),
            lambda a, b: cirq.ParallelGate(cirq.Y**a, width),
            lambda a, b: cirq.QuantumFourierTransformGate(width),
            lambda a, b: cirq.QubitPermutationGate(order),
            lambda a, b: cirq.DensePauliString(letters.tolist(), coefficient=1j),
            lambda a, b: cirq.PauliStringPhasorGate(
                cirq.DensePauliString(letters.tolist()), exponent_neg=a, exponent_pos=b
            ),
            lambda a, b: cirq.CSWAP,
        ]
        return self.made(makers, qubits, scope)

    def matrix(self, qubits, scope, depth):
        width = self.rng.integers(1, min(len(qubits), 4) + 1)
        u = random_matrix(self.rng, width)
        return self.pick([cirq.MatrixGate, RoughlyDecomposed])(u).on(*qubits[:width]), u

    def controlled(self, qubits, scope, depth):
        count = int(self.rng.integers(1, len(qubits)))
        inner, _, u = self.operation(qubits[count:], scope, depth)
        states = list(itertools.product([0, 1], repeat=count))
        kind = self.pick([int, bool])
        if self.rng.random() < 0.3:
            active = {self.pick(states) for _ in range(3)}
            values = cirq.SumOfProducts([tuple(map(kind, state)) for state in active])
        else:
            allowed = [self.pick([(0,), (1,), (1,), (0, 1)]) for _ in range(count)]
            values = [tuple(map(kind, each)) if each[1:] else kind(each[0]) for each in allowed]
            active = set(itertools.product(*allowed))
        ways = [
            lambda: inner.controlled_by(*qubits[:count], control_values=values),
            lambda: cirq.ControlledOperation(qubits[:count], inner, values),
        ]
        if inner.gate is not None:
            gate = cirq.ControlledGate(inner.gate, control_values=values)
            ways.append(lambda: cirq.GateOperation(gate, [*qubits[:count], *inner.qubits]))
        return self.pick(ways)(), under_controls(u, [state in active for state in states])

    def body(self, width, scope, depth, length=2):
        """It acts on each of the first qubits."""
        operations, total = [cirq.I(qubit) for qubit in QUBITS[:width]], np.eye(2**width)
        for _ in range(length):
            shuffled = [QUBITS[k] for k in self.rng.permutation(width)]
            operation, qubits, u = self.operation(shuffled, scope, depth)
            operations.append(operation)
            total = embedded(u, [qubit.x for qubit in qubits], width) @ total
        return operations, total

    def with_arguments(self, qubits, scope, depth):
        arguments = {sympy.Symbol(f"{name}{depth}"): self.number(scope) for name in "zam"}
        width = int(self.rng.integers(1, len(qubits) + 1))
        body, u = self.body(width, {name: x for name, (_, x) in arguments.items()}, depth)
        body.append(cirq.global_phase_operation(np.exp(0.4j)))
        return body, width, {name: x for name, (x, _) in arguments.items()}, np.exp(0.4j) * u

    def composite(self, qubits, scope, depth):
        body, width, arguments, u = self.with_arguments(qubits, scope, depth)
        return Composite(body, width, arguments).on(*qubits[:width]), u

    def subcircuit(self, qubits, scope, depth):
        body, width, arguments, u = self.with_arguments(qubits, scope, depth)
        circuit, places = cirq.FrozenCircuit(body), dict(zip(QUBITS[:width], qubits, strict=False))
        times = self.pick([1, 2, 0, *[-1, -2] * (cirq.inverse(circuit, None) is not None)])
        operation = cirq.CircuitOperation(circuit, times, places, param_resolver=arguments)
        return operation, np.linalg.matrix_power(u, times)


@pytest.mark.parametrize("seed", range(500 if FULL else 15))
def test_a_random_circuit_does_what_was_meant(seed):
    generator = Generator(seed)
    operations, meant = generator.body(len(QUBITS), generator.values, 2, length=4)
    circuit = cirq.Circuit(operations)
    ours = pm.Circuit.from_cirq(circuit)
    values = {symbol.name: x for symbol, x in generator.values.items()}
    assert distance(ours.bind({name: values[name] for name in ours.parameters}), meant) < 1e-10
    start = cirq.testing.random_superposition(len(meant), random_state=seed)
    try:
        simulated = cirq.Simulator(dtype=complex).simulate(circuit, values, QUBITS, start.copy())
    except TypeError as error:
        if "repetitions=0" not in str(error):
            raise
        pytest.skip("this Cirq cannot simulate a controlled subcircuit that is repeated 0 times")
    assert abs(np.vdot(simulated.final_state_vector, meant @ start)) == pytest.approx(1, abs=1e-10)
