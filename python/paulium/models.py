"""Common models, in Pauli matrices. Their qubits run up to the highest site of an edge.

A coupling is one number, or an array with one for each edge or for each site, as its term has it.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

from numpy.typing import ArrayLike

from paulium import _checks, _core
from paulium.circuits.circuit import Circuit
from paulium.circuits.parameters import Angle, AngleLike, Angles, parts
from paulium.interop.openfermion import fermion_products
from paulium.operators.pauli_sum import PauliSum, SumLike, as_sum, is_operator

__all__ = ["heisenberg", "hubbard", "ising", "kicked_ising"]

Edges = Iterable[Sequence[int]]
Layers: TypeAlias = "SumLike | Sequence[SumLike]"


def _edges(edges: Edges) -> list[tuple[int, int]]:
    sites = Circuit(0)._pairs(edges)
    if any(not 0 <= site < _core.MAX_QUBITS for site in sites):
        raise ValueError("edges: a site is out of range")
    return list(zip(sites[::2], sites[1::2], strict=True))


def _reals(**couplings: ArrayLike) -> list[float | list[float]]:
    return [
        _checks.reals(name, value) if _checks.is_iterable(value) else _checks.real(name, value)
        for name, value in couplings.items()
    ]


def _angles(name: str, angles: Any) -> Any:
    if not _checks.is_iterable(angles):
        return parts(angles)
    return list(map(parts, _checks.in_order(name, angles)))


def ising(edges: Edges, j: ArrayLike = 1.0, hx: ArrayLike = 1.0, hz: ArrayLike = 0.0) -> PauliSum:
    """H = j sum_edges Z Z + hx sum_sites X + hz sum_sites Z.

    >>> ising([(0, 1)], hx=0.5)
    PauliSum('0.5 IX + 0.5 XI + ZZ')
    """
    return PauliSum._wrap(_core.ising(_edges(edges), *_reals(j=j, hx=hx, hz=hz)))


def heisenberg(
    edges: Edges, jx: ArrayLike = 1.0, jy: ArrayLike = 1.0, jz: ArrayLike = 1.0, hz: ArrayLike = 0.0
) -> PauliSum:
    """H = sum_edges (jx X X + jy Y Y + jz Z Z) + hz sum_sites Z."""
    return PauliSum._wrap(_core.heisenberg(_edges(edges), *_reals(jx=jx, jy=jy, jz=jz, hz=hz)))


def hubbard(edges: Edges, t: ArrayLike = 1.0, u: ArrayLike = 1.0, mu: ArrayLike = 0.0) -> PauliSum:
    """H = -t sum_edges,spins (c† c + h.c.) + u sum_sites n_up n_down - mu sum_sites,spins n.

    Site i and spin s are on qubit 2i + s, by `jordan_wigner`.
    """
    return PauliSum._wrap(_core.hubbard(_edges(edges), *_reals(t=t, u=u, mu=mu)))


def kicked_ising(
    edges: Edges, theta: Angles = math.pi / 4, coupling: Angles = -math.pi / 2
) -> Circuit:
    """One step: U = prod_edges exp(-i coupling Z Z / 2) prod_sites exp(-i theta X / 2)."""
    return Circuit._wrap(
        _core.kicked_ising(_edges(edges), _angles("theta", theta), _angles("coupling", coupling))
    )


def trotter(
    hamiltonian: Layers | Callable[[float], Layers], time: AngleLike, steps: int, order: int = 1
) -> Circuit:
    """A product formula of order 1, 2 or 4 for exp(-i H time), in `steps` steps.

    Terms on the same qubits stay next to each other, so an XXZ chain keeps its total Z. The
    identity term is left out.

    Args:
        hamiltonian: A sum, or a list of sums that sets the layers by hand, the first acting first.
            Or a function that gives either at a time from 0 to `time`. It is called for the middle
            of each step, or at order 4 of each of its five parts.
        time: A number, or a `Parameter` if the Hamiltonian is constant.

    >>> len(trotter("Z0 Z1 + X0 + X1 + 5", 1.0, 10))
    30
    >>> trotter(lambda t: t * PauliSum("X0"), 2.0, 1) == Circuit(1).rx(4.0, 0)
    True
    """
    if order not in (1, 2, 4):
        raise _checks.refusal("order", f"must be 1, 2 or 4, not {order!r}")
    count = _checks.count("steps", steps, 1)
    if not callable(hamiltonian) or is_operator(hamiltonian):
        span = parts(time if isinstance(time, Angle) else _checks.real("time", time))
        return Circuit._wrap(_core.trotter(_layers(hamiltonian), span, count, int(order)))
    if isinstance(time, Angle):
        raise TypeError("time must be a number, not a Parameter, if the Hamiltonian depends on it")
    raw = _core.driven_trotter(
        lambda t: _layers(hamiltonian(t)), _checks.real("time", time), count, int(order)
    )
    return Circuit._wrap(raw)


def _layers(hamiltonian: Any) -> list[_core.PauliSum]:
    listed = isinstance(hamiltonian, list | tuple) and not any(
        isinstance(part, list | tuple) and part and _checks.is_number(part[-1])
        for part in hamiltonian
    )
    return [as_sum(part)._raw for part in (hamiltonian if listed else [hamiltonian])]


def jordan_wigner(
    terms: Mapping[str, complex] | Iterable[tuple[str, complex]] | Any, num_modes: int | None = None
) -> PauliSum:
    """Map fermions to qubits, with 1 for occupied.

    Args:
        terms: Coefficients of products such as `"3^ 1"`, where `^` creates. `""` is the identity.
            Or one of OpenFermion's operators on fermions.
        num_modes: The width. By default, the least that holds the terms.

    >>> jordan_wigner({"1^ 1": 2}, 2)
    PauliSum('II - IZ')
    """
    if isinstance(terms, str):
        raise _checks.wrong_type("terms", 'a dict such as {"3^ 1": 0.5}', terms)
    if type(terms).__module__.startswith("openfermion"):
        num_modes = getattr(terms, "n_qubits", None) if num_modes is None else num_modes
        terms = fermion_products(terms)
    pairs = []
    for product, value in terms.items() if isinstance(terms, Mapping) else terms:
        if not isinstance(product, str):
            raise _checks.wrong_type("a product", 'text such as "3^ 1"', product)
        pairs.append((product, _checks.number("a coefficient", value)))
    if num_modes is None:
        modes = (int(mode) for product, _ in pairs for mode in re.findall("[0-9]+", product))
        num_modes = max(modes, default=-1) + 1
    return PauliSum._wrap(_core.jordan_wigner(pairs, _checks.count("num_modes", num_modes)))
