"""Steps: what a foreign gate means, in terms that can be controlled, inverted and checked."""

from __future__ import annotations

import math
import zlib
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from paulium.circuits.parameters import Angle, AngleLike, parts
from paulium.interop.limits import check_expansion

# A matrix on n qubits takes about 4ⁿ/2 gates.
MAX_MATRIX_QUBITS = 10
WIDE_MATRIX = (
    f"a matrix may act on {MAX_MATRIX_QUBITS} qubits at most, and a wider one cannot be checked "
    "against the gate's parts: if those are what you mean, decompose the gate first"
)
# What the engine takes for rounding.
TOLERANCE = 1e-12
NO_LOOPS = "this classical control cannot be deferred: a loop must run a fixed number of times"

Matrix: TypeAlias = NDArray[np.complex128]
Controls: TypeAlias = tuple[tuple[int, int], ...]

PAULIS = {"X": np.array([[0, 1], [1, 0j]]), "Y": np.array([[0, -1j], [1j, 0]])}
PAULIS["Z"] = np.diag([1, -1 + 0j])
_SX = np.array([[1 + 1j, 1 - 1j], [1 - 1j, 1 + 1j]]) / 2
_SWAP = np.eye(4, dtype=complex)[[0, 2, 1, 3]]
_INVERSES = {"s": "sdg", "sdg": "s", "sx": "sxdg", "sxdg": "sx"}


class Step(NamedTuple):
    """One action, which happens where each (qubit, value) of `controls` holds.

    | kind | data |
    | --- | --- |
    | `clifford` | The name of a method of `Circuit` |
    | `rotation` | The angle of exp(-i angle P / 2), where P has `letters`. With none, a phase |
    | `unitary`, `kraus` | A matrix, or a list of them. The first qubit is the most significant |
    | `channel` | The name of a noise method of `Circuit`, and its probabilities |
    | `strings` | "pauli_lindblad" or "pauli_error", and terms: letters, their places, a number |
    | `begin` | None. It says that the next steps make one gate on these qubits |
    | `measure` | A `Readout`, or None if nothing can read the results |
    | `if`, `else`, `end` | They enclose a branch. `if` has a formula of `conditions` |
    | `store` | Cells, and the formulas that they get |

    A step that is `noise` leaves an earlier measurement final, if the two commute.
    """

    kind: Literal[
        "clifford", "rotation", "unitary", "kraus", "channel", "strings", "begin",
        "measure", "reset", "if", "else", "end", "store",
    ]  # fmt: skip
    qubits: Sequence[int]
    data: Any = None
    letters: str = ""
    controls: Controls = ()
    noise: bool = False

    @property
    def support(self) -> list[int]:
        return [*(qubit for qubit, _ in self.controls), *self.qubits]


ELSE, END = Step("else", ()), Step("end", ())


class Readout(NamedTuple):
    """For each measured qubit: the cell that gets its result, and the chances of misreading it."""

    cells: Sequence[Hashable]
    flips: Sequence[tuple[float, float]] = ()


def _block_diagonal(lower: Any) -> Any:
    return np.kron(np.diag([1, 0]), np.eye(2)) + np.kron(np.diag([0, 1]), lower)


CLIFFORDS = {
    "h": (PAULIS["X"] + PAULIS["Z"]) / math.sqrt(2),
    "s": np.diag([1, 1j]),
    "sdg": np.diag([1, -1j]),
    "sx": _SX,
    "sxdg": _SX.conj(),
    "swap": _SWAP,
    "iswap": np.diag([1, 1j, 1j, 1]) @ _SWAP,
    **{letter.lower(): pauli for letter, pauli in PAULIS.items()},
    **{"c" + letter.lower(): _block_diagonal(pauli) for letter, pauli in PAULIS.items()},
}


def rotation(angle: AngleLike, letters: str, qubits: Sequence[int]) -> Step:
    return Step("rotation", qubits, angle, letters)


def phase(angle: AngleLike) -> Step:
    """The factor exp(i angle), which shows only under a control."""
    return Step("rotation", (), -2 * angle)


def unitary(matrix: Any, qubits: Sequence[int]) -> Step:
    entries = np.asarray(matrix, complex)
    if entries.shape != (2 ** len(qubits),) * 2:
        raise ValueError(f"its matrix has the shape {entries.shape}, on {len(qubits)} qubit(s)")
    idle = entries[0, 0] == 1 and np.array_equal(entries, np.eye(len(entries)))
    return Step("unitary", qubits, entries, noise=bool(idle))


def _unitary_steps(steps: Iterable[Step]) -> Iterator[Step]:
    for step in steps:
        if step.kind not in ("clifford", "rotation", "unitary", "begin"):
            raise ValueError("it holds noise, a measurement or a reset where a unitary is needed")
        if step.kind != "begin":
            yield step


def controlled(steps: Iterable[Step], controls: Controls) -> Iterator[Step]:
    return (step._replace(controls=controls + step.controls) for step in _unitary_steps(steps))


def inverse(steps: Iterable[Step]) -> Iterator[Step]:
    for step in reversed(list(_unitary_steps(steps))):
        if step.kind == "rotation":
            yield step._replace(data=-step.data)
        elif step.kind == "clifford" and step.data != "iswap":
            yield step._replace(data=_INVERSES.get(step.data, step.data))
        else:
            yield step._replace(kind="unitary", data=matrix_in(step).conj().T)


def power(steps: Iterable[Step], exponent: float, qubits: Sequence[int]) -> Iterator[Step]:
    """A whole exponent repeats the steps, and a fraction takes their principal power."""
    listed = list(_unitary_steps(steps))
    if exponent == int(exponent):
        check_expansion(abs(int(exponent)) * len(listed))
        listed = listed if exponent > 0 else list(inverse(listed))
        for _ in range(abs(int(exponent)) if listed else 0):
            yield from listed
    elif any(isinstance(step.data, Angle) for step in listed):
        raise ValueError("a fractional power needs values for its parameters")
    elif len(qubits) > MAX_MATRIX_QUBITS:
        raise ValueError(f"a fractional power may act on {MAX_MATRIX_QUBITS} qubits at most")
    else:
        yield principal_power(listed, exponent, qubits)


def principal_power(steps: Iterable[Step], exponent: float, qubits: Sequence[int]) -> Step:
    """It takes the phases of eigenvalues in (-π, π], so `steps` must have their phase."""
    phases, basis = eigenphases(matrix_of(steps, qubits))
    phases[phases < -math.pi * (1 - TOLERANCE)] += 2 * math.pi
    return unitary(basis * np.exp(1j * exponent * phases) @ basis.conj().T, qubits)


def eigenphases(matrix: Matrix) -> tuple[NDArray[np.float64], Matrix]:
    # Unlike eig, Schur's basis is orthonormal also where eigenvalues are equal.
    from scipy.linalg import schur

    triangle, basis = schur(matrix, output="complex")
    return np.angle(triangle.diagonal()), basis


def matrix_in(step: Step) -> Any:
    """That of a `clifford` or `unitary` step, without its controls."""
    return CLIFFORDS[step.data] if step.kind == "clifford" else step.data


def trial_value(name: str) -> float:
    """Angles are linear, so steps that agree at an arbitrary point agree for all parameters."""
    return 0.5 + zlib.crc32(name.encode()) / 2**32


def applied(steps: Iterable[Step], qubits: Sequence[int], columns: Any) -> Matrix:
    """What the steps make of each column, with parameters at their trial values."""
    axis = {qubit: k for k, qubit in enumerate(qubits)}
    state = np.array(columns, complex).reshape([2] * len(qubits) + [-1])
    for step in _unitary_steps(steps):
        if not axis.keys() >= set(step.support):
            raise ValueError("its parts act on other qubits than its own")
        chosen = [slice(None)] * len(qubits)
        for qubit, value in step.controls:
            chosen[axis[qubit]] = slice(value, value + 1)
        view, axes = state[tuple(chosen)], [axis[qubit] for qubit in step.qubits]
        if step.kind == "rotation":
            constant, multiples = parts(step.data)
            half = (constant + sum(x * trial_value(name) for name, x in multiples.items())) / 2
            turned = -1j * math.sin(half) * view
            for letter, place in zip(step.letters, axes, strict=True):
                turned = _times(PAULIS[letter], [place], turned)
            view[...] = math.cos(half) * view + turned
        else:
            view[...] = _times(matrix_in(step), axes, view)
    return state.reshape(2 ** len(qubits), -1)


def _times(matrix: Any, axes: list[int], tensor: Any) -> Any:
    order = axes + [k for k in range(tensor.ndim) if k not in axes]
    front = tensor.transpose(order)
    product = (matrix @ front.reshape(len(matrix), -1)).reshape(front.shape)
    return product.transpose([order.index(k) for k in range(len(order))])


def matrix_of(steps: Iterable[Step], qubits: Sequence[int]) -> Matrix:
    return applied(steps, qubits, np.eye(2 ** len(qubits)))


def agree(steps: list[Step], meaning: list[Step], qubits: Sequence[int], phased: bool) -> bool:
    """Whether both do the same to a vector of arbitrary phases: with `phased`, in phase too."""
    probe = np.exp(1j * np.random.default_rng(0).uniform(0, 2 * math.pi, (2 ** len(qubits), 1)))
    found, wanted = applied(steps, qubits, probe), applied(meaning, qubits, probe)
    if not phased:
        found *= np.exp(1j * np.angle(np.vdot(found, wanted)))
    excess = np.abs(found - wanted).max() - TOLERANCE - 1e-16 * len(steps)
    if not 0 < excess < 1e-3:
        return bool(excess <= 0)
    # A matrix that was typed with few digits cannot overrule a definition by its own rounding.
    return bool(excess <= 10 * np.abs(applied(inverse(meaning), qubits, wanted) - probe).max())
