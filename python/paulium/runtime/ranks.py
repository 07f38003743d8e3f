"""Groups of MPI ranks."""

from __future__ import annotations

import atexit
import functools
import hashlib
import json
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from types import TracebackType
from typing import Any

from paulium import _checks, _core
from paulium._core import Comm
from paulium.runtime import mpi
from paulium.runtime.mpi_search import short_name

__all__ = ["Comm", "world"]

_ALONE = Comm()


@functools.cache
def world() -> Comm:
    """All ranks that `mpiexec` started, or this process alone. It has `rank` and `size`.

    The first call is collective. After it, an uncaught exception on one rank ends the whole job,
    where it would otherwise leave the others waiting.
    """
    mpi.load_if_wanted()
    try:
        comm = _core.world()
    except RuntimeError as error:
        if str(error).startswith("the launcher") and mpi.BACK_ENDS:
            error.args = (f"{error}.{mpi.explanation()}",)
        raise
    atexit.register(_core.leave_world)
    _end_job_on_uncaught_exception(comm)
    if comm.size == 1 < (tasks := _core.launched_ranks()):
        warnings.warn(
            f"Slurm's variables tell of {tasks} tasks, but MPI sees this process alone. If they "
            "were meant to share the work, give srun --mpi=pmix or --mpi=pmi2." + mpi.explanation(),
            stacklevel=2,
        )
    return comm


def _end_job_on_uncaught_exception(comm: Comm) -> None:
    previous = sys.excepthook
    if comm.size == 1 or getattr(previous, "ends_job", False):
        return

    def hook(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        try:
            print(f"paulium: rank {comm.rank} ends the job:", file=sys.stderr)
            previous(kind, error, trace)
            sys.stdout.flush()
            sys.stderr.flush()
        finally:
            _core.abort_world(getattr(error, "exit_status", 1))

    hook.ends_job = True  # type: ignore[attr-defined]
    sys.excepthook = hook


@functools.cache
def _mpi4py_key() -> int:
    """The attribute under which an mpi4py communicator keeps our duplicate of it."""
    mpi4py = sys.modules["mpi4py.MPI"]
    mpi.load_if_wanted()
    theirs, ours = short_name(mpi4py.Get_library_version()), short_name(_core.mpi_library())
    if ours not in ("none", theirs):
        raise ValueError(f"comm: mpi4py uses {theirs}, but Paulium uses {ours}")
    return int(mpi4py.Comm.Create_keyval())


def as_comm(comm: Any) -> Comm:
    """Our group for a `comm=` argument."""
    if comm is None:
        return _ALONE
    if isinstance(comm, Comm):
        return comm
    mpi4py = sys.modules.get("mpi4py.MPI")
    if mpi4py is None or not isinstance(comm, mpi4py.Intracomm):
        raise _checks.wrong_type("comm", "pm.world() or an mpi4py communicator", comm)
    if comm == mpi4py.COMM_NULL:
        raise ValueError("comm is MPI.COMM_NULL")
    key = _mpi4py_key()
    if comm == mpi4py.COMM_WORLD:
        return world()
    if comm.Get_attr(key) is None:
        comm.Set_attr(key, _core.comm_from_fortran(comm.py2f()))
        if mpi4py.COMM_WORLD.size == 1 < _core.launched_ranks():
            warnings.warn(
                "started as one of several ranks, but mpi4py's MPI sees this process alone, so no "
                f"work is shared: use the mpiexec of {short_name(_core.mpi_library())}.",
                stacklevel=2,
            )
    group: Comm = comm.Get_attr(key)
    _end_job_on_uncaught_exception(group)
    return group


@functools.cache
def warn_if_launched() -> None:
    """Say once that a call without `comm` does all its work on every rank."""
    if (
        _core.launched_ranks() > 1
        and not world.cache_info().currsize
        and "mpi4py" not in sys.modules
    ):
        warnings.warn(
            "started as one of several ranks, but called without comm: each repeats the whole "
            "work. Pass comm=pm.world() to share it.",
            stacklevel=5,
        )


def from_all(comm: Comm, mine: Any) -> list[Any]:
    """Collective. Each rank's value, which must suit JSON."""
    return list(map(json.loads, comm._joined(json.dumps(mine) + "\n").splitlines()))


def agree(comm: Comm, **values: Any) -> None:
    """Collective. Raises unless all ranks have the same values. For what the engine never sees."""
    digests = [hashlib.sha256(repr(value).encode()).hexdigest() for value in values.values()]
    first, *others = from_all(comm, digests)
    for rank, other in enumerate(others, 1):
        for name in (name for name, a, b in zip(values, first, other, strict=True) if a != b):
            raise ValueError(
                f"ranks 0 and {rank} were given different {name}; all ranks must make the same call"
            )


@contextmanager
def together(comm: Comm) -> Iterator[None]:
    """Pass an exception on to the other ranks, which raise it from their next collective call."""
    try:
        yield
    except (Exception, KeyboardInterrupt) as error:
        if comm.size == 1 or hasattr(error, "rank"):
            raise
        try:
            comm._fail(*_describe(error))
        except ValueError as shared:
            if isinstance(error, TypeError) and str(shared).endswith(str(error)):
                error.args, error.__dict__ = shared.args, shared.__dict__
                raise error from None
            raise


def _describe(error: BaseException) -> tuple[str, str, int]:
    if isinstance(error, ValueError | TypeError):
        return "input", str(error), 0
    if isinstance(error, MemoryError):
        return "memory", str(error) or "out of memory", 0
    if isinstance(error, KeyboardInterrupt):
        return "interrupt", "interrupted", 0
    if isinstance(error, OSError) and error.errno:
        where = f"{error.filename}: " if error.filename else ""
        return "file", f"{where}{error.strerror}", error.errno
    return "other", f"{type(error).__name__}: {error}", 0
