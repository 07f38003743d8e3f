"""Operators through circuits."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from paulium import _checks, _core
from paulium.circuit import Circuit
from paulium.options import Options, long_call
from paulium.pauli_sum import PauliSum, SumLike, as_sum
from paulium.results import Expectation, Result, figures
from paulium.states import StateLike, as_state

if TYPE_CHECKING:
    from typing_extensions import Unpack


def propagate(
    op: SumLike,
    circuit: Circuit,
    *,
    threshold: float = 0.0,
    max_weight: int | None = None,
    max_terms: int | None = None,
    max_memory: float | str | None = None,
    picture: str = "heisenberg",
    reorder: bool = True,
    threads: int | None = None,
    comm: Any = None,
    progress: bool | Callable[[int, int, int], object] | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    checkpoint_every: float = 600.0,
    max_seconds: float | None = None,
) -> Result:
    """Push an operator through a circuit. The result's `operator` is the evolved one.

    Args:
        op: A `PauliSum`, or anything that makes one.
        circuit: The gates.
        threshold: On the input and after each gate, terms with |c| below this are dropped.
        max_weight: Likewise, strings with more letters other than I than this are dropped.
        max_terms: After each stage, keep the largest terms: at most this many over all ranks.
        max_memory: Bytes by which each process may grow, as a number or as "4GB". The run raises
            its threshold to stay inside, warns, and sets `stats.memory_limited`.
        picture: "heisenberg" gives U†OU, last gate first. "schrodinger" gives UρU†.
        reorder: Lets gates that commute change places. Only truncation can tell.
        threads: For each rank. The default is `PAULIUM_THREADS`, or the rank's share of the cores.
        comm: `pm.world()` or an mpi4py communicator. All its ranks make the same call and share
            the work, and the operator comes back spread over them.
        progress: By default a long call shows a bar on a terminal. True or False decides it. A
            function is called between stages with the gates done, their total, and the terms.
        checkpoint: A folder. The run saves there, and the same call resumes from it, on any number
            of threads and ranks.
        checkpoint_every: Seconds between saves.
        max_seconds: After this long, finish the stage, save, and raise `pm.Checkpointed`.

    Raises:
        MemoryError: The sum has outgrown the memory. The process can go on.

    >>> propagate("X0", Circuit(1).h(0).s(0)).operator
    PauliSum('Y0')
    """
    given = {name: value for name, value in locals().items() if name in Options.__annotations__}
    with long_call(given, op) as options:
        outcome, evolved = _core.propagate(as_sum(op)._raw, raw_circuit(circuit), options)
    return Result(PauliSum._wrap(evolved), **figures(outcome))


def expectation(
    op: SumLike, circuit: Circuit, state: StateLike = "0", **options: Unpack[Options]
) -> Expectation:
    """The value of `op` after `circuit` has acted on `state`.

    It has the same bits as `propagate(...).operator.expectation(state)`, but skips the terms that
    can no longer contribute, which saves time and memory.

    Args:
        state: A string over `01+-rl`, where r is +Y. It has one character for all qubits, or one
            for each, qubit 0 first. Or Bloch vectors, as an array of shape (n, 3) or (3,); or a
            `StabilizerState`; or a `StateVector`.
        options: Those of `propagate`.

    >>> expectation("Z0 Z1", Circuit(2).x(1), state="0").value
    -1.0
    """
    with long_call(options, op) as raw:
        outcome, value = _core.expectation(
            as_sum(op)._raw, raw_circuit(circuit), as_state(state), raw
        )
    return Expectation(_checks.simplest(value), **figures(outcome))


def raw_circuit(circuit: Circuit) -> _core.Circuit:
    if not isinstance(circuit, Circuit):
        raise _checks.wrong_type("circuit", "a paulium.Circuit (see its from_ methods)", circuit)
    return circuit._raw
