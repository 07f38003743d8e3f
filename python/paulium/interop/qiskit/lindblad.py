"""The Pauli-Lindblad channels of Qiskit and Aer, read generator by generator."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np

# Letters, the qubit of each, and a rate or a probability.
SparseTerm: TypeAlias = tuple[str, list[int], float]


def is_lindblad(source: Any) -> bool:
    names = {kind.__name__ for kind in type(source).__mro__}
    return not names.isdisjoint(["PauliLindbladMap", "PauliLindbladError"])


def sparse_terms(source: Any) -> list[SparseTerm]:
    if not is_lindblad(source):
        raise TypeError(
            "pauli_lindblad takes generators and rates, or one PauliLindbladMap or "
            f"PauliLindbladError, not a {type(source).__name__} alone"
        )
    if hasattr(source, "to_sparse_list"):
        return list(source.to_sparse_list())
    return from_labels(source.generators.to_labels(), source.rates)


def from_labels(labels: Iterable[str], numbers: Iterable[float]) -> list[SparseTerm]:
    """From Qiskit's dense labels, which have qubit 0 last."""
    terms = []
    for label, number in zip(labels, numbers, strict=True):
        letters = label.lstrip("-i")[::-1]
        places = np.flatnonzero(np.frombuffer(letters.encode(), np.uint8) != ord("I")).tolist()
        terms.append((letters.replace("I", ""), places, float(number)))
    return terms


def sparse_label(letters: str, qubits: Iterable[int]) -> str:
    return (
        " ".join(f"{letter}{qubit}" for letter, qubit in zip(letters, qubits, strict=True)) or "I0"
    )


def lindblad_terms(source: Any) -> list[tuple[str, float]]:
    return [(sparse_label(letters, on), rate) for letters, on, rate in sparse_terms(source)]
