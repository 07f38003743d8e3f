"""Check that costs grow linearly, that awkward inputs stay cheap, and that Ctrl-C is prompt."""

from __future__ import annotations

import argparse
import json
import math
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

import numpy as np

import paulium as pm
from runner import table

Call = Callable[[], object]

MOST_EXPONENT = 1.3
MOST_DELAY = 1.0
SECONDS_FOR_A_ROW = 30
SECONDS_TO_SAMPLE = 0.5
SECONDS_BEFORE_SIGINT = 0.3
SECONDS_AFTER_SIGINT = 3


def tilted_chain(sites: int) -> pm.PauliSum:
    return pm.models.ising(pm.lattices.chain(sites), hx=1.05, hz=0.5)


def repeated_pair(repeats: int) -> Call:
    circuit = pm.Circuit(2).rxx(0.01, (0, 1)).ryy(0.02, (0, 1)).rzz(0.03, (0, 1)) * repeats
    return lambda: pm.propagate("Z0", circuit)


def append(pieces: int) -> Call:
    piece = pm.Circuit(2).rx(0.1, 0).rzz(0.2, (0, 1))

    def call() -> None:
        circuit = pm.Circuit(2)
        for _ in range(pieces):
            circuit += piece

    return call


def trotter(sites: int) -> Call:
    h = tilted_chain(sites)
    return lambda: pm.trotter(h, 1, 2, 2)


def lanczos(sites: int) -> Call:
    h = tilted_chain(sites)
    return lambda: pm.lanczos(h, f"Z{sites // 2}", 8)


def expectations(sites: int) -> Call:
    step = pm.Circuit(sites).rx(0.3, range(sites)).rzz(0.2, pm.lattices.chain(sites))
    circuit, ops = step * 2, [f"Z{q}" for q in range(sites)]
    return lambda: pm.expectations(ops, circuit)


def kraus() -> tuple[Call, Call]:
    """One propagation and one gradient, of 32,000 terms through two dense maps on three qubits."""
    rng, circuit = np.random.default_rng(0), pm.Circuit(8).rx(0.3, range(8))
    for qubits in ((0, 1, 2), (3, 4, 5)):
        isometry, _ = np.linalg.qr(rng.normal(size=(16, 8)) + 1j * rng.normal(size=(16, 8)))
        circuit.kraus(isometry.reshape(2, 8, 8), qubits)
    circuit.ry(0.2, range(8))
    strings = rng.choice(4**8, (32_000, 1), replace=False)
    op = pm.PauliSum.from_arrays(strings % 256, strings // 256, rng.normal(size=len(strings)), 8)
    return lambda: pm.propagate(op, circuit), lambda: pm.gradient(op, circuit)


def transpiled() -> tuple[Call, Call]:
    """All 127 values of Z after five kicked Ising steps: native, and in rz, sx and ecr."""
    from qiskit import QuantumCircuit, transpile

    edges, source = pm.lattices.heavy_hex(), QuantumCircuit(127)
    for _ in range(5):
        source.rx(math.pi / 4, range(127))
        for edge in edges:
            source.rzz(-math.pi / 2, *edge)
    native = pm.models.kicked_ising(edges) * 5
    device = pm.Circuit.from_qiskit(
        transpile(source, basis_gates=["rz", "sx", "ecr"], optimization_level=1, seed_transpiler=0)
    )
    ops, values = [f"Z{q}" for q in range(127)], {}

    def plain() -> None:
        values["native"] = pm.expectations(ops, native).values

    def other() -> None:
        error = np.abs(pm.expectations(ops, device).values - values["native"]).max()
        if not error < 1e-9:
            sys.exit(f"the values differ by {error:.1e}")

    return plain, other


def long_repeat() -> Call:
    circuit = pm.Circuit(100).rx(0.1, range(100)).rzz(0.2, pm.lattices.chain(100))
    return lambda: circuit * 10**5


def long_trotter() -> Call:
    h = tilted_chain(100)
    return lambda: pm.trotter(h, 1, 50_000, 2)


def large_stabilizer() -> Call:
    generators = [f"Z{q} Z{q + 1}" for q in range(50_000)]
    return lambda: pm.StabilizerState(generators)


# Each with its smallest size.
SIZED: dict[str, tuple[Callable[[int], Call], int]] = {
    "repeated_pair": (repeated_pair, 2000),
    "append": (append, 1000),
    "trotter": (trotter, 2000),
    "lanczos": (lanczos, 2000),
    "expectations": (expectations, 2000),
}
# Each with the most that its second call may cost, as a multiple of its first.
PAIRED: dict[str, tuple[Callable[[], tuple[Call, Call]], float]] = {
    "kraus": (kraus, 10),
    "transpiled": (transpiled, 3),
}
INTERRUPTED: dict[str, Callable[[], Call]] = {
    "stop_repeat": long_repeat,
    "stop_trotter": long_trotter,
    "stop_stabilizer": large_stabilizer,
}
ROWS = [*SIZED, *PAIRED, *INTERRUPTED]


def processor_seconds(call: Call) -> float:
    """The best of as many calls as fit in `SECONDS_TO_SAMPLE`."""
    times: list[float] = []
    while sum(times) < SECONDS_TO_SAMPLE:
        start = time.process_time()
        call()
        times.append(time.process_time() - start)
    return min(times)


def exponent(times: list[float]) -> float:
    """The slope of log time against log size, for sizes that double."""
    return float(np.polyfit(range(len(times)), np.log2(times), 1)[0])


def await_interrupt(call: Call) -> None:
    # A shell starts background jobs with SIGINT ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    finished = math.inf
    try:
        print("ready", flush=True)
        _result = call()
        finished = time.monotonic()
        signal.pause()
    except KeyboardInterrupt:
        print(json.dumps([finished, time.monotonic(), time.process_time()]), flush=True)


def run_row(name: str) -> None:
    """The child's side: print the figures of one row."""
    if name in SIZED:
        prepare, size = SIZED[name]
        print(json.dumps([processor_seconds(prepare(size * k)) for k in (1, 2, 4)]))
    elif name in PAIRED:
        print(json.dumps([processor_seconds(call) for call in PAIRED[name][0]()]))
    else:
        await_interrupt(INTERRUPTED[name]())


class RowError(Exception):
    """A row's process failed or ran out of time."""


def start_row(name: str) -> subprocess.Popen[str]:
    return subprocess.Popen(
        [sys.executable, __file__, "--child", name],
        env=os.environ | {"PAULIUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def figures(child: subprocess.Popen[str], limit: float) -> Any:
    try:
        output, errors = child.communicate(timeout=limit)
    except subprocess.TimeoutExpired:
        child.kill()
        child.communicate()
        raise RowError(f"stopped after {limit} s") from None
    if child.returncode != 0:
        reason = (errors.strip() or f"status {child.returncode}").splitlines()[-1]
        raise RowError(f"failed: {reason}")
    return json.loads(output)


def processor_seconds_of(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def sized_row(name: str) -> list[str]:
    times = figures(start_row(name), SECONDS_FOR_A_ROW)
    slope = exponent(times)
    verdict = "super-linear" * (slope > MOST_EXPONENT)
    return [f"{SIZED[name][1]:,}", *(f"{t:.3g}" for t in times), f"{slope:.2f}", verdict]


def paired_row(name: str) -> list[str]:
    plain, other = figures(start_row(name), SECONDS_FOR_A_ROW)
    most = PAIRED[name][1]
    verdict = "slow" * (other > most * plain)
    return [f"{plain:.3g}", f"{other:.3g}", f"{other / plain:.2f}", f"{most:g}", verdict]


def interrupted_row(name: str) -> list[str]:
    child = start_row(name)
    assert child.stdout
    child.stdout.readline()
    time.sleep(SECONDS_BEFORE_SIGINT)
    sent, used = time.monotonic(), processor_seconds_of(child.pid)
    child.send_signal(signal.SIGINT)
    finished, caught, used_by_then = figures(child, SECONDS_AFTER_SIGINT)
    if finished < sent:
        return ["ended before the signal", "", ""]
    delay = caught - sent
    return [f"{delay:.2f}", f"{used_by_then - used:.2f}", "slow" * (delay > MOST_DELAY)]


def report(header: list[str], names: list[str], measure: Callable[[str], list[str]]) -> bool:
    """Print one table. True if no row has a verdict against it."""
    rows = []
    for name in names:
        try:
            rows.append([name, *measure(name)])
        except RowError as error:
            rows.append([name, *[""] * (len(header) - 1), str(error)])
    if rows:
        print(table([*header, ""], rows), flush=True)
    return not any(row[-1] for row in rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help=f"of {', '.join(ROWS)} (default: all)")
    parser.add_argument("--child", choices=ROWS, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.child:
        run_row(arguments.child)
        return
    if unknown := set(arguments.rows) - set(ROWS):
        parser.error(f"unknown row {unknown.pop()}")
    chosen = arguments.rows or ROWS
    tables: list[tuple[list[str], Collection[str], Callable[[str], list[str]]]] = [
        (["Growth", "n", "Seconds at n", "At 2n", "At 4n", "Exponent"], SIZED, sized_row),
        (["Ratio", "Plain seconds", "Seconds", "Over plain", "At most"], PAIRED, paired_row),
        (["Ctrl-C", "Seconds of delay", "Of processor time"], INTERRUPTED, interrupted_row),
    ]
    passed = [
        report(header, [name for name in chosen if name in group], measure)
        for header, group, measure in tables
    ]
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
