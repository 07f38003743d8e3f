"""The matrices of OpenQASM's library gates, as their makers document them."""

import numpy as np
import scipy.linalg

import paulium as pm
from support import FIXED_GATES, PAULIS, dense, embedded, random_sum, rotation

X, Y, Z = (PAULIS[letter] for letter in "XYZ")


def controlled(matrix, values=(1,)):
    for value in reversed(values):
        blocks = [np.eye(len(matrix)), matrix]
        matrix = scipy.linalg.block_diag(*(blocks if value else blocks[::-1]))
    return matrix


def principal_power(matrix, exponent):
    triangle, basis = scipy.linalg.schur(np.asarray(matrix, complex), output="complex")
    phases = [np.pi if abs(z + 1) < 1e-12 else np.angle(z) for z in np.diag(triangle)]
    return basis @ np.diag(np.exp(1j * exponent * np.array(phases))) @ basis.conj().T


def e(angle):
    return np.exp(1j * angle)


def p(lam):
    return np.diag([1, e(lam)])


def built_in_u(theta, phi, lam):
    plus, minus = 1 + e(theta), 1 - e(theta)
    return np.array([[plus, -1j * e(lam) * minus], [1j * e(phi) * minus, e(phi + lam) * plus]]) / 2


def real_first_u(theta, phi, lam):
    cos, sin = np.cos(theta / 2), np.sin(theta / 2)
    return np.array([[cos, -e(lam) * sin], [e(phi) * sin, e(phi + lam) * cos]])


def u3(theta, phi, lam):
    return e(-(theta + phi + lam) / 2) * built_in_u(theta, phi, lam)


def in_plane(phi):
    return np.cos(phi) * X + np.sin(phi) * Y


def about(generator, angle):
    return scipy.linalg.expm(-0.5j * angle * generator)


def fixed(**matrices):
    return {name: lambda matrix=matrix: matrix for name, matrix in matrices.items()}


def rotations(prefix, *labels):
    return {prefix + s.lower(): lambda a, *, s=s: rotation(a, s) for s in labels}


G = FIXED_GATES
_SHARED = {
    **fixed(**{name: G[name] for name in ("x", "y", "z", "h", "s", "t", "cy", "cz", "swap")}),
    **fixed(cswap=controlled(G["swap"])),
    **rotations("r", "X", "Y", "Z"),
}
_COMMON = {
    **_SHARED,
    **fixed(id=np.eye(2), sdg=G["sdg"], tdg=G["tdg"], sx=G["sx"], cx=G["cx"], CX=G["cx"]),
    **fixed(ch=controlled(G["h"]), ccx=controlled(X, (1, 1))),
    **{"cr" + s.lower(): lambda a, *, s=s: controlled(rotation(a, s)) for s in "XYZ"},
    "p": p,
    "u1": p,
    "u2": lambda phi, lam: u3(np.pi / 2, phi, lam),
    "u3": u3,
    "U": built_in_u,
    "cp": lambda lam: controlled(p(lam)),
    "cu": lambda theta, phi, lam, gamma: controlled(e(gamma) * real_first_u(theta, phi, lam)),
}
STDGATES = _COMMON | {"phase": p, "cphase": _COMMON["cp"]}
_QASM2 = {
    **_COMMON,
    **fixed(sxdg=G["sxdg"], csx=controlled(G["sx"]), c3x=controlled(X, (1, 1, 1))),
    **rotations("r", "XX", "ZZ"),
    "u": real_first_u,
    "cu1": _COMMON["cp"],
}
QELIB = {
    **_QASM2,
    **fixed(c3sqrtx=controlled(G["sx"], (1, 1, 1))),
    "u0": lambda _: np.eye(2),
    "cu3": lambda theta, phi, lam: controlled(real_first_u(theta, phi, lam)),
}
HQSLIB = {
    **_QASM2,
    **fixed(ZZ=rotation(np.pi / 2, "ZZ"), cs=controlled(G["s"]), csdg=controlled(G["sdg"])),
    "Rz": _SHARED["rz"],
    "RZZ": _QASM2["rzz"],
    "U1q": lambda theta, phi: about(in_plane(phi), theta),
    "Rxxyyzz": lambda a, b, c: about(a * np.kron(X, X) + b * np.kron(Y, Y) + c * np.kron(Z, Z), 1),
}
BRAKET = {
    **_SHARED,
    **fixed(i=np.eye(2), si=G["sdg"], ti=G["tdg"], v=G["sx"], vi=G["sxdg"], cnot=G["cx"]),
    **fixed(cv=controlled(G["sx"]), iswap=G["iswap"], ccnot=controlled(X, (1, 1))),
    **fixed(ecr=np.array([[0, 0, 1, 1j], [0, 0, 1j, 1], [1, -1j, 0, 0], [-1j, 1, 0, 0]]) / 2**0.5),
    **rotations("", "XX", "YY", "ZZ"),
    "phaseshift": p,
    "cphaseshift": _COMMON["cp"],
    "cphaseshift00": lambda a: np.diag([e(a), 1, 1, 1]),
    "cphaseshift01": lambda a: np.diag([1, e(a), 1, 1]),
    "cphaseshift10": lambda a: np.diag([1, 1, e(a), 1]),
    "pswap": lambda a: np.diag([1, e(a), e(a), 1])[[0, 2, 1, 3]],
    "xy": lambda a: scipy.linalg.block_diag(1, rotation(-a, "X"), 1),
    "gpi": in_plane,
    "gpi2": lambda phi: np.array([[1, -1j * e(-phi)], [-1j * e(phi), 1]]) / 2**0.5,
    "prx": HQSLIB["U1q"],
    "ms": lambda a, b, theta: about(np.kron(in_plane(a), in_plane(b)), theta),
}


def product(gates, qubits):
    """The matrix of a list of (matrix, targets)."""
    total = np.eye(2**qubits)
    for matrix, targets in gates:
        total = embedded(np.asarray(matrix), list(targets), qubits) @ total
    return total


def assert_acts_as(circuit, unitary):
    """Every X and Z has a weight of its own, so no other unitary gives the same operator."""
    qubits, rng = circuit.num_qubits, np.random.default_rng(0)
    assert len(unitary) == 2**qubits
    singles = pm.PauliSum([(f"{s}{q}", rng.normal()) for q in range(qubits) for s in "XZ"], qubits)
    op = singles + random_sum(rng, qubits, 8)
    evolved = dense(pm.propagate(op, circuit).operator)
    expected = unitary.conj().T @ dense(op) @ unitary
    np.testing.assert_allclose(evolved, expected, rtol=0, atol=1e-10)
