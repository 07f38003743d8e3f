"""Measure how this machine scales over threads and ranks."""

from __future__ import annotations

import argparse
import json
import os
import shlex
import signal
import subprocess
import sys
import textwrap
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import paulium as pm
from paulium import _checks, _core

# The workload has about this many terms at this threshold. Their product hardly changes.
_TERMS, _THRESHOLD = 5_500_000, 1e-6
_TERMS_ON_MANY_CORES, _MANY_CORES = 20_000_000, 16
_TERM_RANGE = 100_000, 10**11
_MOST_THREADS = 1024
# Open MPI would bind each rank to one core, and count no hardware threads. Others ignore these.
_UNBOUND = {
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_hwloc_default_binding_policy": "none",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
}
_SECONDS_TO_LAUNCH = 60
_HEADER = "ranks  threads each   seconds  speed-up  efficiency"


class _Row(NamedTuple):
    ranks: int
    threads: int
    seconds: float
    terms: int
    value: float

    def line(self, first: _Row) -> str:
        gain = first.seconds / self.seconds
        share = gain * first.ranks * first.threads / (self.ranks * self.threads)
        return f"{self.ranks:5}{self.threads:14}{self.seconds:10.3f}{gain:10.2f}{share:12.0%}"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--cores", type=int, help="the most to use (default: all that this process may)")
    add(
        "--terms",
        type=float,
        help=f"about how many (default: {_TERMS:,}, or {_TERMS_ON_MANY_CORES:,} from "
        f"{_MANY_CORES} cores on)",
    )
    add("--repeats", type=int, default=3, help="runs of each layout, of which the best counts")
    add(
        "--launcher",
        default="mpiexec -n",
        help="the command that starts ranks, up to their number (default: '%(default)s'), "
        "or '' for threads alone",
    )
    add("--json", action="store_true", help="print one JSON object")


def _measure(terms: float, repeats: int, threads: int, comm: pm.Comm) -> _Row:
    sites = range(144)
    circuit = pm.Circuit(144).rzz(0.075, pm.lattices.square(12)).rz(0.05, sites).rx(0.05, sites)
    circuit *= 21
    options: dict[str, Any] = {"threads": threads, "comm": comm, "progress": False}
    # This starts the threads.
    op = pm.propagate("Z77 Z78", circuit, threshold=1e-4, **options).operator
    times = []
    for _ in range(repeats):
        del op
        comm.barrier()
        start = time.perf_counter()
        result = pm.propagate("Z77 Z78", circuit, threshold=_THRESHOLD * _TERMS / terms, **options)
        times.append(time.perf_counter() - start)
        op, used = result.operator, result.stats.threads
        del result
    return _Row(comm.size, used, min(times), len(op), op.expectation("0").real)


@contextmanager
def _signals_as_interrupts() -> Iterator[None]:
    """So that the ranks are ended too."""
    numbers = [n for n in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(n) == signal.SIG_DFL]
    for number in numbers:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)


def _launched(arguments: argparse.Namespace, ranks: int, cores: int, alone: _Row) -> _Row:
    """Raises OSError with the reason, if the ranks do not run."""
    command = [*shlex.split(arguments.launcher), str(ranks), sys.executable, "-m", "paulium"]
    command += ["bench", "--json", f"--cores={cores}", f"--terms={arguments.terms}"]
    command += [f"--repeats={arguments.repeats}", "--launcher="]
    limit = _SECONDS_TO_LAUNCH + 10 * arguments.repeats * alone.seconds
    pipe = subprocess.PIPE
    with (
        _signals_as_interrupts(),
        subprocess.Popen(
            command, env=_UNBOUND | os.environ, stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe
        ) as child,
    ):
        try:
            output, errors = child.communicate(timeout=limit)
        except subprocess.TimeoutExpired:
            raise OSError(f"they had not finished after {limit:.0f} s") from None
        finally:
            # A launcher that is killed leaves its ranks running.
            child.terminate()
    reports = [line for line in output.splitlines() if line.startswith(b'{"rows"')]
    if child.returncode != 0 or not reports:
        reason = errors.decode(errors="replace").replace("--", "")
        raise OSError(textwrap.shorten(reason, 300) or f"status {child.returncode} and no result")
    row = _Row(**json.loads(reports[0])["rows"][-1])
    if row.ranks != ranks:
        raise OSError(f"the launcher gave {row.ranks} of them")
    return row


def _doublings(most: int) -> list[int]:
    return [2**k for k in range((most - 1).bit_length())] + [most]


def _rows(arguments: argparse.Namespace, cores: int, comm: pm.Comm) -> Iterator[_Row | str]:
    """The last may be the reason why there are no more."""
    if comm.size > 1:
        yield _measure(arguments.terms, arguments.repeats, cores // comm.size, comm)
        return
    yield (alone := _measure(arguments.terms, arguments.repeats, 1, comm))
    for threads in _doublings(cores)[1:]:
        yield _measure(arguments.terms, arguments.repeats, threads, comm)
    for ranks in _doublings(cores)[1:] if arguments.launcher.strip() else []:
        try:
            yield _launched(arguments, ranks, cores, alone)
        except OSError as error:
            yield f"{ranks} ranks did not run under '{arguments.launcher}': {error}"
            return


def run(arguments: argparse.Namespace, comm: pm.Comm) -> None:
    def say(line: str) -> None:
        if not arguments.json:
            print(line, flush=True)

    options = _core.Options()
    options.comm = comm
    _checks.whole("--cores", arguments.cores, 1)
    _checks.whole("--repeats", arguments.repeats, 1)
    try:
        shlex.split(arguments.launcher)
    except ValueError as error:
        raise ValueError(f"--launcher is no command: {error}") from None
    shares = comm._joined(f"{_core.thread_count(options)} ").split()
    cores = arguments.cores or min(map(int, shares)) * comm.size
    if not 1 <= cores // comm.size <= _MOST_THREADS:
        raise ValueError(f"--cores must give each rank from 1 to {_MOST_THREADS} threads")
    if arguments.terms is None:
        arguments.terms = _TERMS_ON_MANY_CORES if cores >= _MANY_CORES else _TERMS
    if not _TERM_RANGE[0] <= arguments.terms <= _TERM_RANGE[1]:
        raise ValueError("--terms must be from {:,} to {:,}".format(*_TERM_RANGE))
    say(f"A 12 x 12 Ising quench of 21 steps, on {cores} cores with {_core.simd_level()} kernels")
    say(f"\n{_HEADER}")
    rows: list[_Row] = []
    fault = None
    for row in _rows(arguments, cores, comm):
        if isinstance(row, str):
            fault = row
            break
        rows.append(row)
        if (row.terms, row.value) != (rows[0].terms, rows[0].value):
            raise RuntimeError(f"two layouts gave different results: {rows[0]} and {row}")
        say(row.line(rows[0]))
    say(f"\nEach run ended with {rows[0].terms:,} terms, and the value {rows[0].value:.12f}.")
    if fault:
        say(fault)
    if arguments.json:
        print(json.dumps({"rows": [row._asdict() for row in rows], "fault": fault}))
