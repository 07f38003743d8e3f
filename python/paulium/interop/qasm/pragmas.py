"""Braket's pragmas. Some of them act on qubits, so one that is not known is refused."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from paulium.circuits.gates import gate_matrix
from paulium.interop.circuit_builder import CircuitBuilder
from paulium.interop.steps import Step, unitary

_HARMLESS = re.compile(r"braket\s+(?:result|verbatim)\b")
_ACTION = re.compile(r"braket\s+(?:noise\s+(\w+)|(unitary))\s*\(([^()]*)\)(.*)")


def _generalized_damping(gamma: float, p: float) -> list[Any]:
    decay = np.array([[[1, 0], [0, math.sqrt(1 - gamma)]], [[0, math.sqrt(gamma)], [0, 0]]])
    return [*math.sqrt(p) * decay, *math.sqrt(1 - p) * decay[:, ::-1, ::-1]]


def _two_qubit_dephasing(p: float) -> list[Any]:
    signs = ([1, 1, 1, 1], [1, -1, 1, -1], [1, 1, -1, -1], [1, -1, -1, 1])
    weights = (1 - p, p / 3, p / 3, p / 3)
    return [math.sqrt(w) * np.diag(row) for w, row in zip(weights, signs, strict=True)]


# For each name: how many qubits and probabilities, and the kind and the data of its step.
_NOISE: dict[str, tuple[int, int, Any, Callable[..., Any]]] = {
    "bit_flip": (1, 1, "channel", lambda p: ("pauli_channel", [p, 0, 0])),
    "phase_flip": (1, 1, "channel", lambda p: ("dephase", [p])),
    "pauli_channel": (1, 3, "channel", lambda *p: ("pauli_channel", p)),
    "depolarizing": (1, 1, "channel", lambda p: ("depolarize", [p])),
    "amplitude_damping": (1, 1, "channel", lambda gamma: ("amplitude_damping", [gamma])),
    "phase_damping": (1, 1, "channel", lambda gamma: ("dephase", [(1 - math.sqrt(1 - gamma)) / 2])),
    "generalized_amplitude_damping": (1, 2, "kraus", _generalized_damping),
    "two_qubit_depolarizing": (2, 1, "channel", lambda p: ("depolarize2", [p])),
    "two_qubit_dephasing": (2, 1, "kraus", _two_qubit_dephasing),
}


def read_pragma(command: str) -> tuple[Step, str] | None:
    """What it does to qubits 0, 1, ... and the text of its operands. None if it does nothing.

    The step is tried on a circuit, since a refusal must come while the line is known.
    """
    if _HARMLESS.match(command):
        return None
    found = _ACTION.fullmatch(command)
    name = found and (found[1] or found[2])
    if not found or name not in (*_NOISE, "kraus", "unitary"):
        raise ValueError(f"the pragma {command!r:.60} is not known, and may change the circuit")
    arguments = _numbers(found[3])
    if name in _NOISE:
        width, count, kind, data = _NOISE[name]
        if arguments.shape != (count,) or any(p.imag or not 0 <= p.real <= 1 for p in arguments):
            raise ValueError(f"{name} takes {count} number(s) from 0 to 1")
        step = Step(kind, range(width), data(*arguments.real), noise=True)
        CircuitBuilder(width).add([step])
        return step, found[4]
    if arguments.ndim != 3 or (name == "unitary" and len(arguments) != 1):
        raise ValueError(f"{name} takes {'a matrix' if name == 'unitary' else 'matrices'}")
    qubits = range(arguments.shape[1].bit_length() - 1)
    gate_matrix("matrix" if name == "unitary" else "each of matrices", arguments[0])
    if name == "unitary":
        step = unitary(arguments[0], qubits)
    else:
        step = Step("kraus", qubits, list(arguments), noise=True)
    CircuitBuilder(len(qubits)).add([step])
    return step, found[4]


def _numbers(text: str) -> Any:
    """Nested lists of numbers such as `0.5 - 0.5im`."""

    def pair(entry: re.Match[str]) -> str:
        value = complex("".join(entry[0].split()).replace("+-", "-").replace("im", "j"))
        return f"[{value.real}, {value.imag}]"

    try:
        pairs = json.loads("[" + re.sub(r"[^\[\],\s][^\[\],]*", pair, text) + "]")
        return np.array(pairs, float) @ np.array([1, 1j])
    except ValueError:
        raise ValueError("the pragma's arguments must be numbers or matrices of them") from None
