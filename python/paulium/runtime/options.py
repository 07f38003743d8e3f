"""The options that long calls share. `pm.propagate` documents them."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from contextvars import ContextVar
from typing import Any, TypedDict

from paulium import _checks, _core
from paulium.operators.pauli_sum import PauliSum, SumLike, listed_sums
from paulium.operators.symmetry import SymmetryLike
from paulium.runtime import rules
from paulium.runtime.option_table import OPTIONS, translate
from paulium.runtime.progress import ProgressBar, on_terminal
from paulium.runtime.ranks import Comm, as_comm, together, warn_if_launched

_checking = ContextVar("checking", default=False)


class Resources(TypedDict, total=False):
    max_memory: float | str | None
    spill: str | os.PathLike[str] | None
    threads: int | None
    device: str
    comm: Any
    progress: bool | Callable[[int, int, int], object] | None
    checkpoint: str | os.PathLike[str] | None
    checkpoint_every: float
    max_seconds: float | None


class UnsampledOptions(Resources, total=False):
    threshold: float
    basis: str
    max_weight: int | None
    max_terms: int | None
    picture: str
    reorder: bool
    weight: str
    weight_decay: float
    max_error: float | None
    rule: rules.TermFunction | None
    rule_name: str | None


class SolverOptions(UnsampledOptions, total=False):
    sample: bool
    seed: int


class Options(SolverOptions, total=False):
    symmetry: SymmetryLike


class Checked(Exception):  # noqa: N818
    """The engine has accepted the arguments of a call within `checking_only`."""


@contextmanager
def checking_only() -> Iterator[None]:
    """The first long call within it checks its arguments, does no work, and leaves the block."""
    token = _checking.set(True)
    try:
        with suppress(Checked):
            yield
    finally:
        _checking.reset(token)


def is_centered(given: Mapping[str, Any]) -> bool:
    return given.get("basis") == "centered"


def gives_only_values(given: Mapping[str, Any]) -> bool:
    """Whether a circuit leaves no operator, and so no gradient."""
    return is_centered(given) or given.get("symmetry") is not None


def ranks_of(given: Mapping[str, Any], *operands: object) -> Comm:
    """Those of the option `comm`, or else those over which an operand is spread."""
    comm = as_comm(given.get("comm"))
    spread = [op._raw.comm for op in operands if isinstance(op, PauliSum)]
    return max([comm, *spread * (given.get("comm") is None)], key=lambda group: group.size)


def listed_operands(
    name: str, sums: Iterable[SumLike], given: Mapping[str, Any], *others: object
) -> list[PauliSum]:
    """For a list that `long_call` needs, since it may hold spread sums."""
    with together(ranks_of(given, *others, *sums if isinstance(sums, list | tuple) else ())):
        return listed_sums(name, sums)


@contextmanager
def long_call(
    given: Mapping[str, Any],
    *operands: object,
    call: str = "propagate",
    bar: ProgressBar | None = None,
    watch: Callable[[], object] | None = None,
) -> Iterator[_core.Options]:
    """Check the options, show progress if `call` can, and pass errors on to the other ranks.

    Every rank calls `watch` whenever there is progress to show.
    """
    comm = ranks_of(given, *operands)
    if given.get("comm") is None:
        warn_if_launched()
    with together(comm), ExitStack() as stack:
        _checks.whole("max_terms", given.get("max_terms"), 1)
        options = translate(given)
        options.comm, options.check_only = comm, _checking.get()
        progress = given.get("progress")
        by_default = progress is None and call in OPTIONS["progress"].calls and on_terminal()
        show = progress if callable(progress) else None
        if not show and (progress or by_default) and comm.rank == 0:
            show = stack.enter_context(closing(bar or ProgressBar(bool(progress))))
        if watch:
            options.set_progress(lambda *counts: (watch(), show and show(*counts)))
        elif show:
            options.set_progress(show)
        yield options


def check_options(call: str, given: Mapping[str, Any]) -> None:
    """For an object that will make such calls later."""
    with long_call({**given, "progress": False}) as options:
        _core.check_options(call, options)


def side_by_side(count: int, call: Callable[[int], object], given: Mapping[str, Any]) -> None:
    """Run `call(k)` for each k, on several threads where the options of its long calls allow."""
    with long_call({**given, "progress": False}) as options:
        _core.side_by_side(count, call, options)
