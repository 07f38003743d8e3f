"""Check that costs grow linearly, that awkward inputs stay cheap, and that Ctrl-C is prompt."""

from __future__ import annotations

import argparse
import os
import signal
import time
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import Any

import numpy as np

import runner
from runner import Run
from table import show
from timer import Figures

MOST_EXPONENT = 1.3
MOST_DIFFERENCE = 1e-9
MOST_DELAY = 1.0
SECONDS_FOR_A_ROW = 30
SECONDS_TO_SAMPLE = 0.5
SECONDS_BEFORE_SIGINT = 0.3
SECONDS_AFTER_SIGINT = 3

# Each with its case and its smallest size.
SIZED = {
    "repeated_pair": ("repeated_pair", 2000),
    "repeated_damping": ("repeated_damping", 2000),
    "repeated_unitary": ("repeated_unitary", 400),
    "capped_layers": ("capped_layers", 50),
    "append": ("append", 1000),
    "trotter": ("chain_trotter", 2000),
    "lanczos": ("chain_lanczos", 2000),
    "expectations": ("chain_expectations", 2000),
}
# Each with the most that it may cost, as a multiple of its plain form.
PAIRED = {"kraus": 10, "transpiled": 3}
INTERRUPTED = ["stop_repeat", "stop_trotter", "stop_stabilizer"]
ROWS = [*SIZED, *PAIRED, *INTERRUPTED]


class RowError(Exception):
    """A row's process failed or ran out of time."""


def checked(figures: Figures) -> Figures:
    if "error" in figures:
        raise RowError(f"failed: {figures['error']}")
    return figures


def measure(case: str, variants: Iterable[dict[str, Any]]) -> list[Figures]:
    deadline, found = time.monotonic() + SECONDS_FOR_A_ROW, []
    for arguments in variants:
        child = runner.start(Run(case, arguments, seconds=SECONDS_TO_SAMPLE, processor_time=True))
        found.append(checked(runner.finish(child, deadline - time.monotonic())))
    return found


def exponent(times: list[float]) -> float:
    """The slope of log time against log size, for sizes that double."""
    return float(np.polyfit(range(len(times)), np.log2(times), 1)[0])


def sized_row(name: str) -> list[object]:
    case, size = SIZED[name]
    times = [one["seconds"] for one in measure(case, ({"n": size * k} for k in (1, 2, 4)))]
    slope = exponent(times)
    return [size, *times, f"{slope:.2f}", "super-linear" * (slope > MOST_EXPONENT)]


def paired_row(name: str) -> list[object]:
    plain, other = measure(name, [{"plain": True}, {"plain": False}])
    difference = np.abs(np.subtract(plain.get("values", 0), other.get("values", 0))).max()
    if not difference < MOST_DIFFERENCE:
        raise RowError(f"failed: the values differ by {difference:.1e}")
    ratio, most = other["seconds"] / plain["seconds"], PAIRED[name]
    return [plain["seconds"], other["seconds"], f"{ratio:.2f}", most, "slow" * (ratio > most)]


def processor_seconds_of(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def interrupted_row(name: str) -> list[object]:
    child = runner.start(Run(name))
    assert child.stdout
    child.stdout.readline()
    time.sleep(SECONDS_BEFORE_SIGINT)
    sent, used = time.monotonic(), processor_seconds_of(child.pid)
    child.send_signal(signal.SIGINT)
    figures = checked(runner.finish(child, SECONDS_AFTER_SIGINT))
    if figures["finished"] < sent:
        return ["ended before the signal", "", ""]
    delay = figures["caught"] - sent
    return [f"{delay:.2f}", f"{figures['used'] - used:.2f}", "slow" * (delay > MOST_DELAY)]


def report(header: list[str], names: list[str], row: Callable[[str], list[object]]) -> bool:
    """Print one table. True if no row has a verdict against it."""
    rows: list[list[object]] = []
    for name in names:
        try:
            rows.append([name, *row(name)])
        except RowError as error:
            rows.append([name, *[""] * (len(header) - 1), str(error)])
    if rows:
        show([*header, ""], rows)
    return not any(cells[-1] for cells in rows)


def main(parser: argparse.ArgumentParser, words: list[str]) -> bool:
    parser.add_argument("rows", nargs="*", help=f"of {', '.join(ROWS)} (default: all)")
    chosen = parser.parse_args(words).rows or ROWS
    if unknown := set(chosen) - set(ROWS):
        parser.error(f"unknown row {unknown.pop()}")
    tables: list[tuple[list[str], Collection[str], Callable[[str], list[object]]]] = [
        (["Growth", "n", "Seconds at n", "At 2n", "At 4n", "Exponent"], SIZED, sized_row),
        (["Ratio", "Plain seconds", "Seconds", "Over plain", "At most"], PAIRED, paired_row),
        (["Ctrl-C", "Seconds of delay", "Of processor time"], INTERRUPTED, interrupted_row),
    ]
    passed = [
        report(header, [name for name in chosen if name in group], row)
        for header, group, row in tables
    ]
    return all(passed)
