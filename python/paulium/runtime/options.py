"""The options that long calls share. `pm.propagate` documents them."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from contextvars import ContextVar
from typing import Any, TypedDict

from paulium import _checks, _core
from paulium.operators.pauli_sum import PauliSum, SumLike, listed_sums
from paulium.runtime import rules
from paulium.runtime.progress import ProgressBar, on_terminal
from paulium.runtime.ranks import Comm, as_comm, together, warn_if_launched

_checking = ContextVar("checking", default=False)


class UnsampledOptions(TypedDict, total=False):
    threshold: float
    max_weight: int | None
    max_terms: int | None
    max_memory: float | str | None
    spill: str | os.PathLike[str] | None
    picture: str
    reorder: bool
    threads: int | None
    comm: Any
    progress: bool | Callable[[int, int, int], object] | None
    checkpoint: str | os.PathLike[str] | None
    checkpoint_every: float
    max_seconds: float | None
    weight: str
    weight_decay: float
    max_error: float | None
    rule: rules.TermFunction | None
    rule_name: str | None


class Options(UnsampledOptions, total=False):
    sample: bool
    seed: int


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
    allowed: Collection[str] = Options.__annotations__.keys(),
    bar: ProgressBar | None = None,
) -> Iterator[_core.Options]:
    """Check the options, show progress, and pass errors on to the other ranks."""
    comm = ranks_of(given, *operands)
    if given.get("comm") is None:
        warn_if_launched()
    with together(comm), ExitStack() as stack:
        for name in given.keys() - allowed:
            raise TypeError(f"unknown option {name!r}: {_checks.suggestion(name, allowed)}")
        options = _translate(given)
        options.comm, options.check_only = comm, _checking.get()
        progress = given.get("progress")
        if callable(progress):
            options.set_progress(progress)
        elif comm.rank == 0 and (on_terminal() if progress is None else progress):
            options.set_progress(stack.enter_context(closing(bar or ProgressBar(bool(progress)))))
        yield options


def _translate(given: Mapping[str, Any]) -> _core.Options:
    options = rules.limits(given)
    picture = given.get("picture", "heisenberg")
    if picture not in ("heisenberg", "schrodinger"):
        raise _checks.refusal("picture", f'must be "heisenberg" or "schrodinger", not {picture!r}')
    options.schrodinger = picture == "schrodinger"
    options.reorder = _checks.flag("reorder", given.get("reorder", True))
    threads = _checks.optional_count("threads", given.get("threads"), 1)
    options.threads = threads and min(threads, 2**31 - 1)
    options.max_memory = _bytes(given.get("max_memory"))
    if given.get("spill") is not None:
        options.spill = _checks.path("spill", given["spill"])
    if given.get("checkpoint") is not None:
        options.checkpoint = _checks.path("checkpoint", given["checkpoint"])
    options.checkpoint_every = _checks.real("checkpoint_every", given.get("checkpoint_every", 600))
    if given.get("max_seconds") is not None:
        options.max_seconds = _checks.real("max_seconds", given["max_seconds"])
    return options


def _bytes(size: Any) -> int | None:
    if isinstance(size, str):
        found = re.fullmatch(r"\s*(\d*\.?\d+(?:e\d\d?)?)\s*(?:([kmgt])(i?))?b?\s*", size.lower())
        if not found:
            raise _checks.refusal(
                "max_memory", f'must be a size such as "4GB" or "512MiB", not {size!r}'
            )
        size = float(found[1]) * (1024 if found[3] else 1000) ** " kmgt".index(found[2] or " ")
    if isinstance(size, float) and math.isfinite(size):
        size = int(size)
    return _checks.whole("max_memory", size)
