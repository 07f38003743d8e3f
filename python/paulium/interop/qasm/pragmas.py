"""Braket's pragmas. Some of them act on qubits, so one that is not known is refused."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from paulium.circuit import Circuit
from paulium.interop.qasm.operations import Channel

_HARMLESS = re.compile(r"braket\s+(?:result|verbatim)\b")
_ACTION = re.compile(r"braket\s+(?:noise\s+(\w+)|(unitary))\s*\(([^()]*)\)(.*)")


def _generalized_damping(gamma: float, p: float) -> list[Any]:
    decay = np.array([[[1, 0], [0, math.sqrt(1 - gamma)]], [[0, math.sqrt(gamma)], [0, 0]]])
    return [*math.sqrt(p) * decay, *math.sqrt(1 - p) * decay[:, ::-1, ::-1]]


def _two_qubit_dephasing(p: float) -> list[Any]:
    signs = ([1, 1, 1, 1], [1, -1, 1, -1], [1, 1, -1, -1], [1, -1, -1, 1])
    weights = (1 - p, p / 3, p / 3, p / 3)
    return [math.sqrt(w) * np.diag(row) for w, row in zip(weights, signs, strict=True)]


# For each name: how many qubits and probabilities, and how to append it.
_NOISE: dict[str, tuple[int, int, Callable[..., Circuit]]] = {
    "bit_flip": (1, 1, lambda c, on, p: c.pauli_channel((p, 0, 0), on)),
    "phase_flip": (1, 1, lambda c, on, p: c.dephase(p, on)),
    "pauli_channel": (1, 3, lambda c, on, *p: c.pauli_channel(p, on)),
    "depolarizing": (1, 1, lambda c, on, p: c.depolarize(p, on)),
    "amplitude_damping": (1, 1, lambda c, on, gamma: c.amplitude_damping(gamma, on)),
    "phase_damping": (1, 1, lambda c, on, gamma: c.dephase((1 - math.sqrt(1 - gamma)) / 2, on)),
    "generalized_amplitude_damping": (
        1,
        2,
        lambda c, on, *p: c.kraus(_generalized_damping(*p), on),
    ),
    "two_qubit_depolarizing": (2, 1, lambda c, on, p: c.depolarize2(p, on)),
    "two_qubit_dephasing": (2, 1, lambda c, on, p: c.kraus(_two_qubit_dephasing(p), on)),
}


def read_pragma(command: str) -> tuple[Channel, int, str] | None:
    """What it does, on how many qubits, and the text of its operands. None if it does nothing."""
    if _HARMLESS.match(command):
        return None
    found = _ACTION.fullmatch(command)
    name = found and (found[1] or found[2])
    if not found or name not in (*_NOISE, "kraus", "unitary"):
        raise ValueError(f"the pragma {command!r:.60} is not known, and may change the circuit")
    arguments = _numbers(found[3])
    if name in _NOISE:
        width, count, append = _NOISE[name]
        if arguments.shape != (count,) or any(p.imag or not 0 <= p.real <= 1 for p in arguments):
            raise ValueError(f"{name} takes {count} number(s) from 0 to 1")
        channel = Channel(lambda circuit, on: append(circuit, on, *arguments.real), True)
    else:
        if arguments.ndim != 3 or (name == "unitary" and len(arguments) != 1):
            raise ValueError(f"{name} takes {'a matrix' if name == 'unitary' else 'matrices'}")
        width = arguments.shape[1].bit_length() - 1

        def append_matrices(circuit: Circuit, on: Sequence[int]) -> Circuit:
            if name == "unitary":
                return circuit.unitary(arguments[0], on)
            return circuit.kraus(arguments, on)

        channel = Channel(append_matrices, False)
    # A refusal must come while the line is known.
    channel.append(Circuit(width), list(range(width)))
    return channel, width, found[4]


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
