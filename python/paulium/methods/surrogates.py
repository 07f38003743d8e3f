"""One propagation, recorded, that serves a whole region of parameters."""

from __future__ import annotations

import os
import warnings
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from paulium import _checks, _core
from paulium.circuits.circuit import Circuit
from paulium.circuits.parameters import ParameterValues, real_array, values_by_name
from paulium.methods.propagation import raw_circuit
from paulium.operators import pauli_sum
from paulium.operators.pauli_sum import SumLike, as_sum
from paulium.operators.states import StateLike, as_state
from paulium.runtime.options import Options, long_call
from paulium.runtime.ranks import as_comm, together
from paulium.runtime.stats import Stats, figures

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Surrogate:
    """An expectation value as a function of the parameters. `pm.surrogate` makes one.

    A point is a dict, or an array in the order of `parameters`. A 2-D array has a point in each
    row. Those run on SIMD lanes and threads. If the surrogate was recorded or loaded with `comm`,
    its ranks share the rows, so all of them make that call, and also `save`.

    Attributes:
        parameters: The circuit's, in order.
        around: The centre of the region.
        radius: How far each parameter may be from it.
        size: The multiplications of one value.
        error_bound: With `discarded_norm` and `stats`, of the recording. Both figures hold at the
            points that it followed, and are estimates between them.
    """

    error_bound: float
    discarded_norm: float
    stats: Stats

    def __init__(self, raw: _core.Surrogate, comm: _core.Comm, threads: int | None = None) -> None:
        self._raw = raw
        self._options = _core.Options()
        self._options.comm, self._options.threads = comm, threads
        self.parameters = tuple(raw.parameters)
        self.around = np.array(raw.around)
        self.radius, self.size = raw.radius, raw.size
        vars(self).update(figures(raw.outcome, stacklevel=4))

    def __call__(self, x: ParameterValues) -> Any:
        """The value at a point, or an array of those at several. It warns outside the region."""
        return self._replay(x, with_gradients=False)[0]

    def value_and_gradient(self, x: ParameterValues) -> tuple[Any, NDArray[np.float64]]:
        """The value and the surrogate's exact derivatives, in the order of `parameters`."""
        return self._replay(x, with_gradients=True)

    def hessian(self, x: ParameterValues) -> NDArray[np.float64]:
        """The surrogate's exact second derivatives at one point, as a symmetric matrix.

        It costs about as much as a gradient for each parameter. Each rank works by itself.
        """
        with together(as_comm(None)):
            point = as_points("x", x, self.parameters)
        found = self._raw.hessian(point, self._options.threads)
        self._warn_if_outside(point, stacklevel=3)
        return found

    def _replay(self, x: ParameterValues, with_gradients: bool) -> tuple[Any, Any]:
        found: tuple[Any, Any]
        with together(self._options.comm if _is_batch(x) else as_comm(None)):
            points = as_points("x", x, self.parameters, batch=True)
        if points.ndim == 2:
            with together(self._options.comm):
                found = self._raw.batch(points, with_gradients, self._options)
        elif with_gradients:
            found = self._raw.value_and_gradient(points)
        else:
            found = self._raw.value(points), None
        self._warn_if_outside(points, stacklevel=4)
        return found

    def _warn_if_outside(self, points: NDArray[np.float64], stacklevel: int) -> None:
        if outside := self._raw.count_outside(points):
            which = "the point is" if points.ndim == 1 else f"{outside:,} of the points are"
            warnings.warn(
                f"{which} outside the surrogate's radius of {self.radius:g}, where it may lack "
                "terms that matter: record another around there, or with a larger radius",
                stacklevel=stacklevel,
            )

    def local(self) -> Surrogate:
        """The same surrogate, for this rank to call by itself."""
        return Surrogate(self._raw, as_comm(None), self._options.threads)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a file that `pm.load` reads. It changes only once the new one is whole."""
        with together(self._options.comm):
            self._raw.save(_checks.path("path", path), self._options.comm)

    def __repr__(self) -> str:
        return (
            f"<Surrogate: {self.size:,} operations for {len(self.parameters)} parameter(s), "
            f"radius {self.radius:g}>"
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (self._raw.to_words(),)


def _is_batch(x: Any) -> bool:
    """Whether all ranks make the call. It holds for rows that are not valid, too."""
    if isinstance(x, list | tuple):
        return any(map(_checks.is_iterable, x))
    return bool(getattr(x, "ndim", 0) > 1)


def _unpickle(words: NDArray[np.uint64]) -> Surrogate:
    return Surrogate(_core.Surrogate.from_words(words), as_comm(None))


def surrogate(
    op: SumLike,
    circuit: Circuit,
    state: StateLike = "0",
    around: ParameterValues | None = None,
    radius: float = 0.05,
    **options: Unpack[Options],
) -> Surrogate:
    """Record one propagation of a Hermitian `op` that serves all parameters in a region.

    Args:
        around: The centre of the region: a dict, or an array in the circuit's order. The default is
            zeros.
        radius: How far each parameter may be from it. For a whole landscape make it large, and
            truncate by `max_weight` alone.
        options: Those of `propagate`, but for `sample` and checkpoints. `max_memory` drops nothing.

    Raises:
        MemoryError: The recording does not fit in `max_memory`. The message gives its size.

    >>> s = surrogate("Z0", Circuit(1).rx(Parameter("a"), 0), radius=1)
    >>> s([[0.0], [1.0]]).round(6).tolist(), round(float(s.value_and_gradient([1.0])[1][0]), 6)
    ([1.0, 0.540302], -0.841471)
    """
    with long_call(options, op) as raw:
        gates = raw_circuit(circuit)
        centre = [] if around is None else as_points("around", around, gates.parameters()).tolist()
        found = _core.surrogate(
            as_sum(op)._raw, gates, as_state(state), centre, _checks.real("radius", radius), raw
        )
    return Surrogate(found, raw.comm, raw.threads)


def load(path: str | os.PathLike[str], comm: Any = None) -> Any:
    """Read what `PauliSum.save` or `Surrogate.save` wrote.

    With `comm`, each rank reads a part of a spread sum, or the ranks share a surrogate's batches.

    Raises:
        ValueError: The file is cut short or damaged.
    """
    group = as_comm(comm)
    with together(group):
        if _core.holds_surrogate(_checks.path("path", path)):
            return Surrogate(_core.load_surrogate(_checks.path("path", path), group), group)
    return pauli_sum.load(path, comm)


def as_points(
    argument: str, given: ParameterValues, names: Sequence[str], batch: bool = False
) -> NDArray[np.float64]:
    """A finite value for each name, in their order. A `batch` may have several rows of them."""
    if isinstance(given, Mapping):
        values = values_by_name(argument, given, lambda: names)
        for name in sorted(values.keys() ^ set(names)):
            fault = "the circuit has no parameter" if name in values else "there is no value for"
            raise ValueError(f"{argument}: {fault} {name!r}")
        given = [values[name] for name in names]
    points = real_array(argument, given, len(names), batch)
    if not np.isfinite(points).all():
        raise ValueError(f"{argument} has a value that is NaN or infinite")
    return points
