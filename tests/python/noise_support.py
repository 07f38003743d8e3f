"""Noisy circuits as dense density matrices, from the textbook Kraus operators."""

import itertools

import numpy as np

import paulium as pm
from support import embedded, pauli_matrix, random_gate, random_label

CHANNELS = [
    *["unitary", "kraus", "depolarize", "depolarize2", "dephase", "pauli_channel", "pauli_error"],
    *["amplitude_damping", "reset"],
]


def random_kraus(rng, qubits, count):
    side = 2**qubits
    shape = (count * side, side)
    stacked, _ = np.linalg.qr(rng.normal(size=shape) + 1j * rng.normal(size=shape))
    return list(stacked.reshape(count, side, side))


def mixture(chances):
    identity = "I" * len(next(iter(chances)))
    listed = [(identity, 1 - sum(chances.values())), *chances.items()]
    return [np.sqrt(max(p, 0)) * pauli_matrix(label) for label, p in listed]


def damping(gamma):
    return [np.diag([1, np.sqrt(1 - gamma)]), np.array([[0, np.sqrt(gamma)], [0, 0]])]


def random_channel(rng, qubits, names=CHANNELS):
    """A method's name, its arguments, its qubits, and its Kraus operators on them."""
    name, p = rng.choice(names), rng.choice([rng.uniform(0, 0.1)] * 5 + [0.5, 0.75, 1])
    on = [int(q) for q in rng.permutation(qubits)]
    if name in ("unitary", "kraus"):
        on = on[: rng.integers(1, 4)]
        matrices = random_kraus(rng, len(on), 1 if name == "unitary" else 3)
        return name, [matrices[0] if name == "unitary" else matrices, on], on, matrices
    if name == "pauli_error":
        label = random_label(rng, qubits)
        return name, [p, label], list(range(qubits)), mixture({label: p})
    if name == "depolarize2":
        pairs = ["".join(pair) for pair in itertools.product("IXYZ", repeat=2)][1:]
        return name, [p, on[:2]], on[:2], mixture(dict.fromkeys(pairs, p / 15))
    numbers, matrices = {
        "depolarize": ([p], mixture(dict.fromkeys("XYZ", p / 3))),
        "dephase": ([p], mixture({"Z": p})),
        "pauli_channel": ([(p / 2, p / 3, p / 6)], mixture({"X": p / 2, "Y": p / 3, "Z": p / 6})),
        "amplitude_damping": ([p], damping(p)),
        "reset": ([], damping(1)),
    }[name]
    return name, [*numbers, on[0]], on[:1], matrices


def random_noisy_circuit(rng, qubits, gates, names=CHANNELS):
    """A circuit, and for each gate its Kraus operators on all the qubits."""
    circuit, channels = pm.Circuit(qubits), []
    for _ in range(gates):
        if rng.random() < 0.35:
            name, arguments, on, matrices = random_channel(rng, qubits, names)
        else:
            name, numbers, on, matrix = random_gate(rng, qubits)
            arguments, matrices = [*numbers, on], [matrix]
        getattr(circuit, name)(*arguments)
        channels.append([embedded(matrix, on, qubits) for matrix in matrices])
    return circuit, channels


def schrodinger(rho, channels):
    for matrices in channels:
        rho = sum(k @ rho @ k.conj().T for k in matrices)
    return rho


def heisenberg(op, channels):
    for matrices in reversed(channels):
        op = sum(k.conj().T @ op @ k for k in matrices)
    return op
