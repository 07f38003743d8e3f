"""An operator that changes in place."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from paulium import _checks, _core
from paulium.circuits.circuit import Circuit
from paulium.circuits.parameters import ParameterValues
from paulium.methods.propagation import raw_circuit
from paulium.operators.pauli_sum import PauliSum, SumLike, as_sum
from paulium.operators.states import StateLike, as_state
from paulium.runtime.options import Options, long_call
from paulium.runtime.ranks import together
from paulium.runtime.stats import Stats, figures

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Propagator:
    """An operator that changes in place. Gates wait until something is read, then run in stages.

    `len` gives its terms. On ranks, every use but `num_qubits` is collective. A gate that is
    refused changes nothing. If a call fails or is interrupted while gates run, the terms are lost,
    and every later use raises `RuntimeError`.

    Args:
        op: The operator to start from. It stays as it is.
        options: Those of `propagate`, except `max_error`, `progress` and checkpoints.

    >>> live = Propagator("X0")
    >>> live.apply(Circuit(1).s(0)).apply(Circuit(1).h(0)).operator
    PauliSum('Y0')
    """

    def __init__(self, op: SumLike, **options: Unpack[Options]) -> None:
        with long_call(options, op, call="Propagator") as raw:
            # They keep a rule alive.
            self._options = raw
            self._raw = _core.Propagator(as_sum(op)._raw, raw)
        self._comm = raw.comm
        self._figures: dict[str, Any] | None = None

    def apply(self, circuit: Circuit, parameters: ParameterValues | None = None) -> Propagator:
        """Change the operator as `propagate` would, by a circuit or one gate. Returns itself.

        In the Heisenberg picture, the parts of a circuit must therefore come last one first.
        """
        self._figures = None
        with together(self._comm):
            self._raw.apply(raw_circuit(circuit, parameters))
        return self

    def _caught_up(self) -> dict[str, Any]:
        """Runs the waiting gates, and gives the warnings that they call for."""
        if self._figures is None:
            self._figures = figures(self._raw.outcome(), stacklevel=4)
        return self._figures

    @property
    def operator(self) -> PauliSum:
        """The sum as it is now. Its terms are copied only if you keep it while more gates run."""
        self._caught_up()
        return PauliSum._wrap(self._raw.op())

    def expectation(self, state: StateLike = "0") -> complex:
        """The value in a state. Asked again for one product state, it reads only changed terms."""
        with together(self._comm):
            raw = as_state(state)
        self._caught_up()
        return _checks.simplest(self._raw.expectation(raw))

    @property
    def error_bound(self) -> float:
        """That of a `Result`, for all the gates so far."""
        return float(self._caught_up()["error_bound"])

    @property
    def discarded_norm(self) -> float:
        """That of a `Result`, for all the gates so far."""
        return float(self._caught_up()["discarded_norm"])

    @property
    def stats(self) -> Stats:
        """Of all the gates so far. Its `seconds` count only the time that they took."""
        stats: Stats = self._caught_up()["stats"]
        return stats

    @property
    def num_qubits(self) -> int:
        """The width. If nothing fixed it, that of the last circuit."""
        return self._raw.num_qubits

    def __len__(self) -> int:
        self._caught_up()
        return self._raw.size()

    def __repr__(self) -> str:
        return f"<Propagator on {self.num_qubits} qubits>"

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("a Propagator cannot be copied or pickled: make another from its operator")
