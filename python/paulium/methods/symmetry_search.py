"""The search for a symmetry."""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from paulium import _core
from paulium.circuits.circuit import Circuit
from paulium.operators.pauli_sum import PauliSum, as_sum
from paulium.operators.states import StateObject, as_state
from paulium.operators.symmetry import Symmetry


def find_symmetry(*things: Any) -> Symmetry:
    """The permutations of qubits that leave these circuits, sums and states as they are.

    Gates that commute may change places. Angles and coefficients count as equal only if they are.
    A search that takes too much work gives the subgroup found so far.

    Args:
        things: Text over `01+-rl`, and an array of Bloch vectors, is a state.

    >>> ring = pm.models.ising(pm.lattices.chain(6, periodic=True))
    >>> find_symmetry(ring).order, find_symmetry(ring, "010101").order
    (12, 6)
    """
    circuits, sums, states = [], [], []
    for thing in things:
        if isinstance(thing, list | tuple) and any(
            isinstance(x, Circuit | PauliSum) for x in thing
        ):
            raise TypeError("things: pass each on its own, as in find_symmetry(*things)")
        if isinstance(thing, Circuit):
            circuits.append(thing._raw)
        elif _is_state(thing):
            states.append(as_state(thing))
        else:
            sums.append(as_sum(thing)._raw)
    return Symmetry(_core.find_symmetry(circuits, sums, states).generators())


def _is_state(thing: Any) -> bool:
    if isinstance(thing, str):
        return re.fullmatch(r"[01+\-rl]+", thing) is not None
    if isinstance(thing, list | tuple):
        return all(np.asarray(row).dtype.kind in "iuf" for row in thing)
    return isinstance(thing, StateObject | np.ndarray)
