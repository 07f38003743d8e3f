"""Circuits with parameters, and their exact values from dense matrices."""

import numpy as np

import paulium as pm
from noise_support import CHANNELS, heisenberg, random_channel
from support import dense, embedded, ket, random_gate, random_label, random_sum, rotation

NOISES = [["unitary"], CHANNELS[2:7], CHANNELS]


class Tunable:
    """A random problem whose angles are constants plus multiples of shared parameters."""

    def __init__(self, seed, names, qubits=4, gates=36, parameters=6):
        rng = np.random.default_rng(seed)
        self.circuit, self._steps, self.count = pm.Circuit(qubits), [], parameters
        turns = 0
        while len(self.circuit) < gates or turns < parameters:
            kind = rng.random()
            if kind < 0.55:
                factors = np.zeros(parameters)
                factors[[turns % parameters, rng.integers(parameters)]] = rng.choice(
                    [1, -2, 0.5], 2
                )
                label, constant = random_label(rng, qubits), rng.choice([0, 0, np.pi / 2, 0.3])
                terms = (f * pm.Parameter(f"p[{k}]") for k, f in enumerate(factors) if f)
                self.circuit.pauli_rotation(sum(terms, constant), label)
                self._steps.append((constant, factors, label))
                turns += 1
                continue
            if kind < 0.75:
                name, arguments, on, matrices = random_channel(rng, qubits, names)
            else:
                name, numbers, on, matrix = random_gate(rng, qubits)
                arguments, matrices = [*numbers, on], [matrix]
            getattr(self.circuit, name)(*arguments)
            self._steps.append([embedded(matrix, on, qubits) for matrix in matrices])
        self.op = random_sum(rng, qubits, 6, real=True)
        self.state = "".join(rng.choice(list("01+r"), qubits))
        self.problem = self.op, self.circuit, self.state

    def value(self, x, place=None, shift=0):
        channels = [
            [rotation(step[0] + step[1] @ x + shift * (k == place), step[2])]
            if isinstance(step, tuple)
            else step
            for k, step in enumerate(self._steps)
        ]
        return (
            ket(self.state).conj() @ heisenberg(dense(self.op), channels) @ ket(self.state)
        ).real

    def gradient(self, x):
        """By parameter shifts, one rotation at a time."""
        return sum(
            step[1] * (self.value(x, k, np.pi / 2) - self.value(x, k, -np.pi / 2)) / 2
            for k, step in enumerate(self._steps)
            if isinstance(step, tuple)
        )


def qaoa(edges, qubits, layers):
    """The cut's operator, the circuit and its state."""
    circuit = pm.Circuit(qubits)
    for k in range(layers):
        circuit.rzz(pm.Parameter(f"gamma[{k}]"), edges).rx(
            pm.Parameter(f"beta[{k}]"), range(qubits)
        )
    return pm.PauliSum({f"Z{a} Z{b}": 1 for a, b in edges}), circuit, "+"


def uccsd(molecule):
    return molecule.hamiltonian, pm.chemistry.uccsd(molecule), molecule.hartree_fock


def differences(function, x, step=1e-5):
    shifts = step * np.eye(len(x))
    return np.array([function(x + s) - function(x - s) for s in shifts]) / (2 * step)
