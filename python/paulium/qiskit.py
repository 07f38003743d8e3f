"""Paulium as a Qiskit primitive."""

from __future__ import annotations

import uuid
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from paulium import _checks
from paulium.circuit import Circuit
from paulium.options import Options
from paulium.pauli_sum import PauliSum
from paulium.propagation import expectation

try:
    from qiskit.primitives import (
        BaseEstimatorV2,
        BasePrimitiveJob,
        DataBin,
        PrimitiveResult,
        PubResult,
    )
    from qiskit.primitives.containers.estimator_pub import EstimatorPub
    from qiskit.providers import JobStatus
    from qiskit.quantum_info import SparseObservable
except ImportError as error:
    raise ImportError("this needs qiskit: run `pip install 'paulium[qiskit]'`") from error

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["Estimator"]


class Estimator(BaseEstimatorV2):  # type: ignore[misc]
    """Takes the place of Qiskit's `StatevectorEstimator`, at any number of qubits.

    The metadata of each pub's result has `error_bound` and `discarded_norm`, in the shape of `evs`.

    Args:
        default_precision: As in `StatevectorEstimator`, the standard deviation of Gaussian noise
            that is added to each value. It has no effect on truncation, and `stds` is always 0.
        seed: For that noise.
        options: Those of `pm.propagate`, such as `threshold`.

    >>> from qiskit import QuantumCircuit
    >>> circuit = QuantumCircuit(2)
    >>> _ = circuit.x(0)
    >>> result = Estimator(threshold=1e-6).run([(circuit, ["IZ", "ZI"])]).result()[0]
    >>> result.data.evs.tolist(), result.metadata["error_bound"].tolist()
    ([-1.0, 1.0], [0.0, 0.0])
    """

    def __init__(
        self,
        *,
        default_precision: float = 0.0,
        seed: np.random.Generator | int | None = None,
        **options: Unpack[Options],
    ) -> None:
        allowed = Options.__annotations__.keys() - {"picture"}
        for name in options.keys() - allowed:
            raise TypeError(f"unknown option {name!r}: {_checks.suggestion(name, allowed)}")
        self.default_precision = default_precision
        self.seed = seed
        self._options = options

    def run(self, pubs: Iterable[Any], *, precision: float | None = None) -> Any:
        """Estimate each pub. The job that comes back is done.

        The work is done in the calling thread, which is where Ctrl-C and MPI need it.
        """
        precision = self.default_precision if precision is None else precision
        coerced = [EstimatorPub.coerce(pub, precision) for pub in pubs]
        return _DoneJob(PrimitiveResult(list(map(self._run_pub, coerced)), {"version": 2}))

    def _run_pub(self, pub: Any) -> Any:
        width, points = pub.circuit.num_qubits, pub.parameter_values
        observables = np.asarray(pub.observables)
        sums = [_as_sum(observable, width) for observable in observables.flat]
        sum_at, point_at = (
            np.broadcast_to(np.arange(part.size).reshape(part.shape), pub.shape).ravel()
            for part in (observables, points)
        )
        # Entries are taken point by point, so that one bound circuit is in memory at a time.
        entries = np.argsort(point_at).reshape(points.size, pub.size // max(points.size, 1))
        figures = np.zeros((3, pub.size))
        for row, circuit in zip(entries, _bound_circuits(pub.circuit, points), strict=True):
            for entry in row:
                found = expectation(sums[sum_at[entry]], circuit, "0", **self._options)
                figures[:, entry] = found.value.real, found.error_bound, found.discarded_norm
        if pub.precision:
            figures[0] = np.random.default_rng(self.seed).normal(figures[0], pub.precision)
        evs, error_bound, discarded_norm = (row.reshape(pub.shape) for row in figures)
        metadata = {
            "target_precision": pub.precision,
            "circuit_metadata": pub.circuit.metadata,
            "error_bound": error_bound,
            "discarded_norm": discarded_norm,
        }
        return PubResult(DataBin(evs=evs, stds=np.zeros(pub.shape), shape=pub.shape), metadata)


def _as_sum(observable: Mapping[str, float], width: int) -> PauliSum:
    # Labels may hold projectors, such as 0 and +.
    paulis = SparseObservable.from_list(list(observable.items()), num_qubits=width).as_paulis()
    terms = [
        (" ".join(map("{}{}".format, letters, qubits)) or "I", coefficient.real)
        for letters, qubits, coefficient in paulis.to_sparse_list()
    ]
    return PauliSum(terms, width)


def _bound_circuits(source: Any, points: Any) -> Iterator[Circuit]:
    try:
        template = Circuit.from_qiskit(source)
    except ValueError:
        # Qiskit can bind angles that are not linear. Any other refusal will come again.
        template = None
    if template is None:
        for index in np.ndindex(*points.shape):
            yield Circuit.from_qiskit(points.bind(source, index))
        return
    names, used = [parameter.name for parameter in source.parameters], set(template.parameters)
    for row in points.as_array(source.parameters).reshape(points.size, len(names)).tolist():
        yield template.bind({name: x for name, x in zip(names, row, strict=True) if name in used})


class _DoneJob(BasePrimitiveJob):  # type: ignore[misc]
    def __init__(self, result: Any) -> None:
        super().__init__(str(uuid.uuid4()))
        self._result = result

    def result(self) -> Any:
        return self._result

    def status(self) -> Any:
        return JobStatus.DONE

    def done(self) -> bool:
        return True

    def in_final_state(self) -> bool:
        return True

    def running(self) -> bool:
        return False

    def cancelled(self) -> bool:
        return False

    def cancel(self) -> bool:
        return False
