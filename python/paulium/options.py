"""The options that long calls share. `pm.propagate` documents them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from typing import Any, TypedDict

from paulium import _checks, _core
from paulium._progress import ProgressBar, on_terminal
from paulium.pauli_sum import PauliSum
from paulium.ranks import as_comm, together, warn_if_launched


class Options(TypedDict, total=False):
    threshold: float
    picture: str
    reorder: bool
    threads: int | None
    comm: Any
    progress: bool | Callable[[int, int, int], object] | None


@contextmanager
def long_call(given: Mapping[str, Any], *operands: object) -> Iterator[_core.Options]:
    """Check the options, show progress, and pass errors on to the other ranks."""
    comm = as_comm(given.get("comm"))
    if given.get("comm") is None:
        spread = (op._raw.comm for op in operands if isinstance(op, PauliSum))
        comm = max(spread, key=lambda group: group.size, default=comm)
        warn_if_launched()
    with together(comm), ExitStack() as stack:
        options = _translate(given)
        options.comm = comm
        progress = given.get("progress")
        if callable(progress):
            options.set_progress(progress)
        elif comm.rank == 0 and (on_terminal() if progress is None else progress):
            options.set_progress(stack.enter_context(closing(ProgressBar(bool(progress)))))
        yield options


def _translate(given: Mapping[str, Any]) -> _core.Options:
    for name in given.keys() - Options.__annotations__.keys():
        raise TypeError(f"unknown option {name!r}: {_checks.suggestion(name, Options.__annotations__)}")
    options = _core.Options()
    options.threshold = _checks.real("threshold", given.get("threshold", 0.0))
    picture = given.get("picture", "heisenberg")
    if picture not in ("heisenberg", "schrodinger"):
        raise ValueError(f'picture must be "heisenberg" or "schrodinger", not {picture!r}')
    options.schrodinger = picture == "schrodinger"
    reorder = given.get("reorder", True)
    if reorder not in (True, False):
        raise _checks.wrong_type("reorder", "True or False", reorder)
    options.reorder = bool(reorder)
    threads = _checks.optional_count("threads", given.get("threads"), 1)
    options.threads = threads and min(threads, 2**31 - 1)
    return options
