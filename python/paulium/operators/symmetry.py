"""Groups of permutations of qubits."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paulium import _checks, _core


class Symmetry:
    """The group that some permutations of qubits generate, for `symmetry=`.

    Args:
        permutations: Under each p of them, qubit q goes to `p[q]`.

    >>> Symmetry([[1, 2, 3, 0], [0, 3, 2, 1]]).order
    8
    """

    def __init__(self, permutations: Iterable[ArrayLike]) -> None:
        if not _checks.is_iterable(permutations):
            raise _checks.wrong_type("permutations", "a list of lists", permutations)
        self._generators = [_permutation(k, one) for k, one in enumerate(permutations)]
        self.num_qubits = self._raw.num_qubits

    @property
    def _raw(self) -> _core.Symmetry:
        return _core.Symmetry(self._generators)

    @property
    def permutations(self) -> NDArray[np.int64]:
        """The generators, one in each row."""
        rows = self._raw.generators()
        return np.array(rows, np.int64).reshape(len(rows), self.num_qubits)

    @property
    def order(self) -> int:
        """The number of its elements."""
        return math.prod(self._raw.factors_of_order())

    def __repr__(self) -> str:
        if not self._generators:
            return "<Symmetry of the identity alone>"
        return f"<Symmetry of {len(self._generators)} generator(s) on {self.num_qubits} qubits>"


class Translation(Symmetry):
    """The translations of a periodic lattice.

    Args:
        shape: The number of sites along one, two or three axes. The last axis runs fastest, as in
            `pm.lattices`.
        cell: Qubits on each site. Qubit `site * cell + k` is a site's k-th.
        momentum: For an operator such as the sum of exp(i k·r) Z_r: k along each axis, which is a
            multiple of 2π over the axis's length.
    """

    momentum: tuple[float, ...] | None = None

    def __init__(
        self, shape: int | Sequence[int], cell: int = 1, momentum: ArrayLike | None = None
    ) -> None:
        lengths = shape if isinstance(shape, Iterable) else [shape]
        self.shape = tuple(_checks.count("shape", length, 1) for length in lengths)
        self.cell = _checks.count("cell", cell, 1)
        if momentum is not None:
            self.momentum = tuple(_checks.reals("momentum", momentum))
        self.num_qubits = self._raw.num_qubits

    @property
    def _raw(self) -> _core.Symmetry:
        return _core.Symmetry.translation(self.shape, self.cell, self.momentum or ())

    def __repr__(self) -> str:
        momentum = "" if self.momentum is None else f", momentum={self.momentum}"
        return f"Translation({self.shape}, cell={self.cell}{momentum})"


SymmetryLike: TypeAlias = Symmetry | Literal["auto"] | None


def _permutation(k: int, given: Any) -> list[int]:
    name = f"permutations[{k}]"
    if not _checks.is_iterable(given):
        raise _checks.wrong_type(name, "a list of qubits", given)
    qubits = [_checks.count(name, qubit) for qubit in _checks.in_order(name, given)]
    if max(qubits, default=0) >= _core.MAX_QUBITS:
        raise _checks.refusal(name, f"has {max(qubits)}, which is out of range")
    return qubits


def raw_symmetry(name: str, value: Any) -> _core.Symmetry:
    if isinstance(value, Symmetry):
        return value._raw
    wanted = 'a Symmetry, a Translation or "auto"'
    if not isinstance(value, str):
        raise _checks.wrong_type(name, wanted, value)
    if value != "auto":
        raise _checks.refusal(name, f"must be {wanted}, not {value!r}")
    return _core.Symmetry.automatic()
