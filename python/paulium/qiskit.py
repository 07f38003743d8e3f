"""Paulium as a Qiskit primitive."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from paulium import _checks
from paulium.circuits.circuit import Circuit
from paulium.methods.estimation import estimate
from paulium.methods.propagation import expectations
from paulium.operators.pauli_sum import PauliSum
from paulium.runtime.options import UnsampledOptions, check_options, checking_only, side_by_side
from paulium.runtime.ranks import as_comm, together

try:
    from qiskit import QuantumCircuit
    from qiskit.primitives import BaseEstimatorV2, DataBin, PrimitiveJob, PrimitiveResult, PubResult
    from qiskit.primitives.containers.estimator_pub import EstimatorPub
    from qiskit.primitives.containers.observables_array import ObservablesArray
    from qiskit.quantum_info import Pauli, PauliList, SparseObservable, SparsePauliOp

    from paulium.interop.qiskit.aer_models import DeviceNoise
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
            that is added to each value. It has no effect on truncation or on `stds`.
        seed: For that noise. The guide of the centered basis keeps its default seed.
        noise_model: Aer's `NoiseModel`, as for `Circuit.from_qiskit`. Each run reads it anew.
        tolerance: With this, or `seconds`, each value is from a call of `pm.estimate`. `stds` then
            has the uncertainties, and the metadata `settled`. Otherwise `stds` is 0.
        seconds: For each value. The default is that of `pm.estimate`.
        options: Those of `pm.expectation`, such as `threshold` and `basis`, or else those of
            `pm.estimate`.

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
        noise_model: Any = None,
        tolerance: float | None = None,
        seconds: float | None = None,
        **options: Unpack[UnsampledOptions],
    ) -> None:
        goal = {"tolerance": tolerance, "seconds": seconds}
        self._goal: dict[str, Any] = {name: x for name, x in goal.items() if x is not None}
        if self._goal:
            quiet: dict[str, Any] = {**self._goal, **options, "progress": False}
            with checking_only():
                estimate("Z0", Circuit(1), **quiet)
        else:
            check_options("expectations", options)
        with together(as_comm(options.get("comm"))):
            self._noise = None if noise_model is None else DeviceNoise(noise_model)
        self.default_precision = default_precision
        self.seed = seed
        self._options: dict[str, Any] = dict(options)

    def run(self, pubs: Iterable[Any], *, precision: float | None = None) -> Any:
        """Estimate each pub. The job that comes back is done.

        The calling thread leads the work, because Ctrl-C and MPI need it to.
        """
        precision = self.default_precision if precision is None else precision
        comm = as_comm(self._options.get("comm"))
        with together(comm):
            coerced = [_coerce(pub, precision) for pub in pubs]
            results = [self._run_pub(pub, sums) for pub, sums in coerced]
        # Another rank may have failed after this one's last propagation.
        comm.barrier()
        job = PrimitiveJob(PrimitiveResult, results, {"version": 2})
        job._submit()
        job.result()
        return job

    def _run_pub(self, pub: Any, sums: list[PauliSum]) -> Any:
        points = pub.parameter_values
        sum_at, point_at = (
            np.broadcast_to(np.arange(part.size).reshape(part.shape), pub.shape).ravel()
            for part in (pub.observables, points)
        )
        rows = points.as_array(pub.circuit.parameters).reshape(points.size, points.num_parameters)
        # Entries with the same values share a call. A circuit is bound only when its turn comes.
        groups: dict[tuple[float, ...], list[int]] = {}
        keys = list(map(tuple, rows.tolist()))
        for entry, point in enumerate(point_at):
            groups.setdefault(keys[point], []).append(entry)
        figures = np.zeros((5, pub.size))
        bind, distinct = _binder(pub.circuit, self._noise), list(groups.items())

        def run_point(point: int) -> None:
            row, at = distinct[point]
            circuit = bind(row)
            figures[:, at] = self._figures([sums[k] for k in sum_at[at]], circuit).T

        if self._goal:
            # An estimate's `seconds` are meant for all the threads.
            for k in range(len(groups)):
                run_point(k)
        else:
            side_by_side(len(groups), run_point, self._options)
        if pub.precision:
            figures[0] = np.random.default_rng(self.seed).normal(figures[0], pub.precision)
        evs, error_bound, discarded_norm, stds, settled = (
            row.reshape(pub.shape) for row in figures
        )
        metadata = {
            "target_precision": pub.precision,
            "circuit_metadata": pub.circuit.metadata,
            "error_bound": error_bound,
            "discarded_norm": discarded_norm,
        } | ({"settled": settled.astype(bool)} if self._goal else {})
        return PubResult(DataBin(evs=evs, stds=stds, shape=pub.shape), metadata)

    def _figures(self, sums: list[PauliSum], circuit: Circuit) -> NDArray[np.float64]:
        """For each sum: its value, the error figures, its uncertainty and whether it settled."""
        if self._goal:
            each = (estimate(op, circuit, **self._goal | self._options) for op in sums)
            return np.array(
                [
                    [e.value.real, e.error_bound, e.discarded_norm, e.uncertainty, e.settled]
                    for e in each
                ]
            )
        found = expectations(sums, circuit, **self._options)
        none = np.zeros((len(sums), 2))
        return np.hstack([found.values.real, found.error_bound, found.discarded_norm, none])


def _coerce(pub: Any, precision: float | None) -> tuple[Any, list[PauliSum]]:
    """The pub, and its observables in a row. Qiskit would drop their small terms, so it gets 1s."""
    if isinstance(pub, EstimatorPub):
        circuit, given = pub.circuit, pub.observables
    elif isinstance(pub, QuantumCircuit) or len(pub) < 2 or not isinstance(pub[0], QuantumCircuit):
        raise ValueError("pubs must be a list of tuples, such as [(circuit, observables, values)]")
    else:
        circuit, given = pub[0], pub[1]
    shape, observables = _flattened(given)
    sums = [_as_sum(observable, circuit.num_qubits) for observable in observables]
    if not isinstance(pub, EstimatorPub):
        pub = circuit, np.full(shape, "I" * circuit.num_qubits, object), *pub[2:]
    return EstimatorPub.coerce(pub, precision), sums


def _flattened(given: Any) -> tuple[tuple[int, ...], list[Any]]:
    if isinstance(given, ObservablesArray | np.ndarray):
        return given.shape, list(np.asarray(given).flat)
    if not isinstance(given, list | PauliList):
        return (), [given]
    rows = [_flattened(row) for row in given]
    shapes = {shape for shape, _ in rows} or {()}
    if len(shapes) > 1:
        raise ValueError("the lists of observables differ in length")
    return (len(rows), *shapes.pop()), [item for _, items in rows for item in items]


def _as_sum(observable: Any, width: int) -> PauliSum:
    if isinstance(observable, str):
        observable = {observable: 1}
    if isinstance(observable, Mapping):
        # Labels may hold projectors, such as 0 and +. A Pauli may have a sign.
        terms = [
            (key[:].to_label(), (-1j) ** key.phase * x) if isinstance(key, Pauli) else (key, x)
            for key, x in observable.items()
        ]
        observable = SparseObservable.from_list(terms, num_qubits=None if terms else width)
    if not isinstance(observable, Pauli | SparsePauliOp | SparseObservable):
        kinds = "a label, a dict, a Pauli, a SparsePauliOp or a SparseObservable"
        raise _checks.wrong_type("an observable", kinds, observable)
    if observable.num_qubits != width:
        raise ValueError(f"an observable has {observable.num_qubits} qubits, the circuit {width}")
    x, z, values = PauliSum.from_qiskit(observable).to_arrays()
    real, imag = (np.abs(part).max(initial=0) for part in (values.real, values.imag))
    # Qiskit passes imaginary parts under 1e-8. They are rounding only beside much larger terms.
    if imag > min(1e-8 * max(real, 1), 1e-3 * real):
        raise ValueError(f"an observable is not Hermitian: it has an imaginary part of {imag:.3g}")
    return PauliSum.from_arrays(x, z, values.real, width)


def _binder(source: Any, noise: Any) -> Callable[[tuple[float, ...]], Circuit]:
    """Gives the circuit for a row of values, on any thread."""
    lock = threading.Lock()

    def convert(row: tuple[float, ...]) -> Circuit:
        with lock:
            return Circuit.from_qiskit(source.assign_parameters(row), noise)

    try:
        template = Circuit.from_qiskit(source, noise)
    except ValueError:
        # Qiskit can bind angles that are not linear. Any other refusal will come again.
        return convert
    names, used = [parameter.name for parameter in source.parameters], set(template.parameters)
    return lambda row: template.bind(
        {name: x for name, x in zip(names, row, strict=True) if name in used}
    )
