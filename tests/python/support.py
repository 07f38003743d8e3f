"""Dense matrices and seeded inputs that share no code with the package, and ways to launch it."""

import functools
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import paulium as pm

# A few slow tests take every case only when this is set.
FULL = bool(os.environ.get("PAULIUM_FULL"))
PAULIS = {
    "I": np.eye(2),
    "X": np.array([[0, 1], [1, 0]]),
    "Y": np.array([[0, -1j], [1j, 0]]),
    "Z": np.diag([1, -1]),
}
KETS = {"0": [1, 0], "1": [0, 1], "+": [1, 1], "-": [1, -1], "r": [1, 1j], "l": [1, -1j]}
_SX = np.array([[1 + 1j, 1 - 1j], [1 - 1j, 1 + 1j]]) / 2


def _controlled(matrix):
    return np.kron(np.diag([1, 0]), np.eye(2)) + np.kron(np.diag([0, 1]), matrix)


FIXED_GATES = {
    "h": np.array([[1, 1], [1, -1]]) / np.sqrt(2),
    "s": np.diag([1, 1j]),
    "sdg": np.diag([1, -1j]),
    "t": np.diag([1, np.exp(0.25j * np.pi)]),
    "tdg": np.diag([1, np.exp(-0.25j * np.pi)]),
    "sx": _SX,
    "sxdg": _SX.conj().T,
    **{letter.lower(): PAULIS[letter] for letter in "XYZ"},
    **{"c" + letter.lower(): _controlled(PAULIS[letter]) for letter in "XYZ"},
    "swap": np.eye(4)[[0, 2, 1, 3]],
    "iswap": np.diag([1, 1j, 1j, 1]) @ np.eye(4)[[0, 2, 1, 3]],
}


def pauli_matrix(label):
    return functools.reduce(np.kron, [PAULIS[letter] for letter in label]).astype(complex)


def dense(op, qubits=None):
    qubits = qubits or op.num_qubits
    total = np.zeros((2**qubits, 2**qubits), complex)
    for label, value in op:
        total += value * pauli_matrix(label.ljust(qubits, "I"))
    return total


def ket(state):
    vector = functools.reduce(np.kron, [np.array(KETS[c], complex) for c in state])
    return vector / np.linalg.norm(vector)


def embedded(matrix, targets, qubits):
    """The matrix on `targets`, the first of them most significant, and the identity elsewhere."""
    order = [*targets, *(q for q in range(qubits) if q not in targets)]
    whole = np.kron(matrix, np.eye(2 ** (qubits - len(targets)))).reshape([2] * 2 * qubits)
    axes = np.argsort(order)
    return whole.transpose([*axes, *(axes + qubits)]).reshape(2**qubits, -1)


def rotation(angle, label):
    return np.cos(angle / 2) * np.eye(2 ** len(label)) - 1j * np.sin(angle / 2) * pauli_matrix(
        label
    )


def random_label(rng, qubits):
    return "".join(rng.choice(list("IXYZ"), qubits))


def random_sum(rng, qubits, terms, real=False):
    values = rng.normal(size=terms) + (0 if real else 1j * rng.normal(size=terms))
    return pm.PauliSum([(random_label(rng, qubits), value) for value in values])


def random_gate(rng, qubits):
    """A method's name, its leading arguments, its targets, and its matrix on them."""
    name = rng.choice([*FIXED_GATES, *["rx", "ry", "rz", "rxx", "ryy", "rzz"] * 3])
    numbers = [] if name in FIXED_GATES else [rng.choice([rng.normal(), rng.normal(), np.pi / 2])]
    matrix = FIXED_GATES[name] if name in FIXED_GATES else rotation(numbers[0], name[1:].upper())
    return name, numbers, list(rng.choice(qubits, len(matrix) // 2, replace=False)), matrix


def random_circuit(rng, qubits, gates, places=None, width=None):
    """A circuit and its unitary. With `places`, qubit q is qubit places[q] of a wider circuit."""
    circuit, unitary = pm.Circuit(width or qubits), np.eye(2**qubits)
    for _ in range(gates):
        name, numbers, targets, matrix = random_gate(rng, qubits)
        getattr(circuit, name)(*numbers, [places[q] if places else q for q in targets])
        unitary = embedded(matrix, targets, qubits) @ unitary
    return circuit, unitary


def random_rotations(rng, qubits, gates, angle=0.3):
    circuit = pm.Circuit(qubits)
    for _ in range(gates):
        circuit.pauli_rotation(rng.uniform(-angle, angle), random_label(rng, qubits))
    return circuit


def tilted_ising(side, steps):
    """The benchmark's observable and circuit."""
    sites, centre = range(side * side), side // 2 * side + side // 2 - 1
    step = pm.Circuit(side * side).rzz(0.075, pm.lattices.square(side))
    return f"Z{centre} Z{centre + 1}", step.rz(0.05, sites).rx(0.05, sites) * steps


def kicked_ising(angle, steps):
    return pm.Circuit(127).rx(angle, range(127)).rzz(-np.pi / 2, pm.lattices.heavy_hex()) * steps


def bits(op):
    return b"".join(array.tobytes() for array in op.to_arrays())


def memory(field):
    """A figure of this process from /proc, in bytes."""
    return 1024 * int(Path("/proc/self/status").read_text().split(field + ":")[1].split()[0])


def shared_data(name):
    """A published file. They are kept beside the checkout, and CI must have them."""
    path = Path(__file__).parents[3] / "shared" / "data" / name
    if not path.exists():
        required = os.environ.get("CI") and not os.environ.get("PAULIUM_DATA_OPTIONAL")
        (pytest.fail if required else pytest.skip)(f"the data file {name} is absent")
    return path


ENVIRONMENT = {
    "PYTHONPATH": os.pathsep.join([str(Path(__file__).parent), str(Path(pm.__file__).parents[1])]),
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
}


def need_mpi():
    if pm._core.mpi_library() == "none" and not pm.runtime.mpi.BACK_ENDS:
        pytest.skip("this build has no MPI")


def start(*arguments, ranks=None, cwd=None, **variables):
    """Start Python with these arguments, under mpiexec if `ranks` is given."""
    launcher = []
    if ranks:
        need_mpi()
        launcher = [shutil.which("mpiexec"), "-n", str(ranks)]
    return subprocess.Popen(
        [*launcher, sys.executable, *map(str, arguments)],
        env=os.environ | ENVIRONMENT | variables,
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(process, status=0, timeout=120):
    """Wait for a process and check its status, unless that is None. Returns its two outputs."""
    try:
        out, err = process.communicate(timeout=timeout)
    finally:
        process.terminate()
    assert status in (None, process.returncode), f"status {process.returncode}\n{out}\n{err}"
    return out, err


def script(code, *arguments, status=0, **settings):
    """Run code that has `pm`, `np`, `os`, `sys` and this module's names."""
    prelude = "import os, sys\nfrom support import *\n"
    return finish(start("-c", prelude + code, *arguments, **settings), status)


def command(*arguments, status=0, **settings):
    return finish(start("-m", "paulium", *arguments, **settings), status)
