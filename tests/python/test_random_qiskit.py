"""Random Qiskit circuits against the dense matrices that their generator meant."""

import functools

import numpy as np
import pytest
from qiskit import QuantumCircuit
from qiskit.circuit import (
    AnnotatedOperation,
    ControlModifier,
    Gate,
    InverseModifier,
    Parameter,
    PowerModifier,
    library,
)
from qiskit.quantum_info import SparseObservable, SparsePauliOp
from qiskit.synthesis import LieTrotter, MatrixExponential, QDrift, SuzukiTrotter
from scipy.linalg import block_diag, expm, fractional_matrix_power

import paulium as pm
from import_support import distance, random_hermitian, random_matrix, under_controls
from qiskit_support import MatrixGate
from support import FULL, KETS, PAULIS, embedded, ket, rotation

pytestmark = pytest.mark.filterwarnings("ignore::scipy.sparse.SparseEfficiencyWarning")

WIDTH = 5
STANDARD = [g for g in library.get_standard_gate_name_mapping().values() if isinstance(g, Gate)]
LETTERS = PAULIS | {name: np.outer(ket(name), ket(name).conj()) for name in KETS}


class Generator:
    """Each maker gives an operation and its matrix, in which the last qubit is most significant."""

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.values = {Parameter(name): self.rng.normal() for name in ("theta", "phi", "b")}

    def pick(self, options):
        return options[self.rng.integers(len(options))]

    def angle(self, scope):
        """An expression in the parameters of `scope`, or a number, and its value."""
        value = float(self.rng.normal() * self.pick([1, 1, 3, 1e-6, 1e-9]))
        if not scope or self.rng.random() < 0.4:
            return value, value
        name, factor = self.pick(list(scope)), self.pick([1, -1, 0.5, 2.5])
        return factor * name + value, factor * scope[name] + value

    def operation(self, room, scope, depth, plain=False):
        """`plain` asks for a Gate that Qiskit itself can put under a control."""
        makers = [self.standard, self.standard, self.evolution, self.matrix, self.table]
        makers += [self.custom, self.custom, self.controlled] * (depth > 0)
        makers += [self.annotated] * 3 * (depth > 0 and not plain)
        return self.pick(makers)(room, scope, depth - 1, plain)

    def standard(self, room, scope, depth, plain):
        gate = self.pick([gate for gate in STANDARD if 0 < gate.num_qubits <= room])
        angles = [self.angle(scope) for _ in gate.params]
        numeric = gate.base_class(*(value for _, value in angles))
        return gate.base_class(*(angle for angle, _ in angles)), numeric.to_matrix()

    def evolution(self, room, scope, depth, plain):
        width, (time, value) = self.rng.integers(1, room + 1), self.angle(scope)
        axes = [self.pick(["IZ01", "IX+-", "IYrl"]) for _ in range(width)]
        axes = self.pick([axes, [a[:2] for a in axes], ["IXYZ"] * width, [list(LETTERS)] * width])
        terms = [("".join(map(self.pick, axes)), self.rng.normal()) for _ in range(3)]
        h = sum(x * functools.reduce(np.kron, map(LETTERS.get, label)) for label, x in terms)
        paulis = all(set(label) <= set(PAULIS) for label, _ in terms)
        kind = SparsePauliOp if paulis else SparseObservable
        op = self.pick([kind.from_list(terms), [kind.from_list([term]) for term in terms]])
        formulas = [None, LieTrotter(reps=2), SuzukiTrotter(order=2)]
        if paulis and time is value and kind is type(op) and abs(value) > 0.01:
            formulas += [QDrift(seed=0), MatrixExponential()]
        gate = library.PauliEvolutionGate(op, time, synthesis=self.pick(formulas))
        exponent = self.pick([1, 1, -1, 0.7, 3])
        gate = gate.inverse() if exponent == -1 else gate.power(exponent)
        return gate, expm(-1j * value * exponent * h)

    def matrix(self, room, scope, depth, plain):
        width = self.rng.integers(1, min(room, 3 if plain else 4) + 1)
        if self.rng.random() < 0.25:
            h, time = random_hermitian(self.rng, width), self.angle({})[0]
            return library.HamiltonianGate(h, time), expm(-1j * time * h)
        u = random_matrix(self.rng, width)
        rough = QuantumCircuit(width)
        rough.rx(0.1, 0)
        gates = [library.UnitaryGate(u), MatrixGate(u, rough), *[MatrixGate(u)] * (not plain)]
        return self.pick(gates), u

    def table(self, room, scope, depth, plain):
        width = int(self.rng.integers(1, room + 1))
        angles = (self.rng.normal(size=2**width) * self.pick([1, 1e-10])).tolist()
        kind, half, axis = self.rng.integers(4), angles[::2], self.pick("XYZ")
        if kind == 0:
            entries = np.exp(1j * np.array(angles))
            return library.DiagonalGate(entries), np.diag(entries)
        if kind == 1:
            gate = getattr(library, f"UCR{axis}Gate")(half)
            return gate, block_diag(*(rotation(angle, axis) for angle in half))
        if kind == 2:
            blocks = [expm(-1j * random_hermitian(self.rng, 1)) for _ in half]
            blocks = self.pick([blocks, (blocks[:2] * len(half))[: len(half)]])
            return library.UCGate(blocks), block_diag(*blocks)
        return library.QFTGate(width), np.fft.ifft(np.eye(2**width), norm="ortho")

    def custom(self, room, scope, depth, plain):
        """A gate with arguments whose order is not that of their names, and a global phase."""
        arguments = {Parameter(f"{name}{depth}"): self.angle(scope) for name in "zam"}
        inner = {name: value for name, (_, value) in arguments.items()}
        body, u = self.body(self.rng.integers(1, room + 1), inner, depth, 3, plain)
        body.global_phase, turn = self.angle(inner)
        body.name = self.pick(["mine", "mine", "other", *["rzz", "ecr"] * (not plain)])
        gate = body.to_gate({name: arguments[name][0] for name in body.parameters})
        return gate, np.exp(1j * turn) * u

    def body(self, width, scope, depth, length, plain=False):
        circuit, total = QuantumCircuit(width), np.eye(2**width)
        for _ in range(length):
            operation, u = self.operation(width, scope, depth, plain)
            qubits = self.rng.permutation(width)[: operation.num_qubits].tolist()
            if not isinstance(operation, Gate):
                operation = wrapped(operation)
            circuit.append(operation, qubits)
            total = embedded(u, [width - 1 - q for q in qubits[::-1]], width) @ total
        return circuit, total

    def control(self, u, room):
        count = int(self.rng.integers(1, room + 1))
        state, width = int(self.rng.integers(2**count)), len(u).bit_length() - 1
        whole = under_controls(u, np.arange(2**count) == state)
        return (
            count,
            state,
            embedded(whole, [*range(width, width + count), *range(width)], width + count),
        )

    def controlled(self, room, scope, depth, plain):
        if room == 1:
            return self.standard(room, scope, depth, plain)
        # Qiskit keeps no true record of the arguments of a gate under its control.
        gate, u = self.operation(min(room - 1, 3), scope if depth == 0 else {}, depth, plain=True)
        count, state, u = self.control(u, min(room - gate.num_qubits, 2))
        return gate.control(count, ctrl_state=state, annotated=False), u

    def annotated(self, room, scope, depth, plain):
        fraction = self.rng.random() < 0.3
        gate, u = self.operation(max(room - 1, 1), {} if fraction else scope, depth)
        modifiers = []
        for _ in range(self.rng.integers(1, 4)):
            spare, kind = room + 1 - len(u).bit_length(), self.rng.integers(3)
            phases = np.linalg.eigvals(u)
            if kind == 0 and spare:
                count, state, u = self.control(u, spare)
                modifiers.append(ControlModifier(count, state))
            elif kind == 1 and fraction and abs(phases + 1).min() > 1e-3:
                exponent = self.pick([0.5, -1.3])
                u = fractional_matrix_power(u, exponent)
                modifiers.append(PowerModifier(exponent))
            else:
                exponent = self.pick([-1, -1, 2, -2, 0])
                u = np.linalg.matrix_power(u, exponent)
                modifiers.append(InverseModifier() if exponent == -1 else PowerModifier(exponent))
        return AnnotatedOperation(gate, modifiers), u

    def circuit(self):
        circuit, total = self.body(WIDTH, self.values, 2, 3)
        counter, steps = Parameter("k"), range(1, self.rng.integers(1, 4))
        body, u = self.body(WIDTH, self.values, 1, 1)
        body.rx(0.3 * counter, WIDTH - 1)
        circuit.for_loop(steps, counter, body, circuit.qubits, [])
        for k in steps:
            total = embedded(rotation(0.3 * k, "X"), [0], WIDTH) @ u @ total
        return circuit, embedded(total, range(WIDTH)[::-1], WIDTH)


def wrapped(operation):
    """Only a Gate may go into another."""
    names = sorted({p for x in operation.params for p in getattr(x, "parameters", ())}, key=str)
    gate = Gate("wrapper", operation.num_qubits, names)
    gate.definition = QuantumCircuit(operation.num_qubits)
    gate.definition.append(operation, range(operation.num_qubits))
    return gate


@pytest.mark.parametrize("seed", range(500 if FULL else 15))
def test_a_random_circuit_does_what_was_meant(seed):
    generator = Generator(seed)
    circuit, meant = generator.circuit()
    ours = pm.Circuit.from_qiskit(circuit)
    values = {p.name: x for p, x in generator.values.items() if p.name in ours.parameters}
    assert distance(ours.bind(values), meant) < 1e-10
