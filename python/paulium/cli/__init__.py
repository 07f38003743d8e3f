"""The `paulium` command."""

from __future__ import annotations

import argparse
import errno
import os
import sys
import warnings
from collections.abc import Sequence
from contextlib import ExitStack, redirect_stderr, redirect_stdout
from typing import NoReturn

import paulium as pm
from paulium import _core
from paulium.cli import bench, demo, expect, info, run
from paulium.runtime.ranks import together

_BAD_INPUT = 2
_INTERRUPTED = 130
_DISK_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message} (see {self.prog} --help)")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="paulium", description="Sums of Pauli strings, pushed through circuits.")
    parser.add_argument("--version", action="version", version=f"paulium {pm.__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in (demo, expect, run, info, bench):
        name = module.__name__.rpartition(".")[2]
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command on every rank. Only rank 0 prints. Returns the exit status."""
    arguments = sys.argv[1:] if arguments is None else arguments
    with ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings())
        warnings.showwarning = lambda message, *_, **__: _say(f"warning: {message}")
        try:
            comm, prints = _join_launch(arguments)
        except RuntimeError as error:
            return _report(error, _BAD_INPUT)
        if not prints:
            silence = stack.enter_context(open(os.devnull, "w"))
            stack.enter_context(redirect_stdout(silence))
            stack.enter_context(redirect_stderr(silence))
        status = _run(arguments, comm)
        sys.stdout.flush()
    return status


def _join_launch(arguments: Sequence[str]) -> tuple[pm.Comm, bool]:
    """The ranks to run on, and whether this one prints."""
    launch = _core.Launch()
    # Starting MPI takes a while, and in a launcher's shell it may wait for ranks that never come.
    if not launch.may_have_peers or {"--version", "--help", "-h"}.intersection(arguments):
        return pm.Comm(), launch.may_be_inherited or not (launch.rank and launch.ranks)
    comm = pm.world()
    return comm, comm.rank == 0


def _run(arguments: Sequence[str] | None, comm: pm.Comm) -> int:
    try:
        with together(comm):
            options = _parser().parse_args(arguments)
            options.run(options, comm)
            comm.barrier()
    except pm.Checkpointed as stop:
        return _report(stop, stop.exit_status)
    except (ValueError, TypeError, OSError, ImportError, OverflowError) as error:
        return _report(error, 1 if getattr(error, "errno", 0) in _DISK_FAULTS else _BAD_INPUT)
    except (MemoryError, RuntimeError) as error:
        return _report(error, 1)
    except KeyboardInterrupt as error:
        return _report(error if error.args else "interrupted", _INTERRUPTED)
    return 0


def _report(error: BaseException | str, status: int) -> int:
    message = str(error)
    if isinstance(error, OSError) and error.strerror:
        message = f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    _say(message)
    return status


def _say(message: str) -> None:
    print("paulium:", *message.split(), file=sys.stderr, flush=True)
