"""How the Ising workload uses the machine. Each run is a process of its own."""

from __future__ import annotations

import dataclasses
import tempfile

from costs.settings import Settings
from runner import Run, measure, samples
from table import show
from timer import best

ISING_ROW_BYTES = 32
TIMED = {
    "1 thread": Run("ising-engine"),
    "2 threads": Run("ising-engine", threads=2),
    "2 ranks": Run("ising-engine", ranks=2),
    "AVX2": Run("ising-engine", simd="avx2"),
    "18 × 18 sites": Run("ising18-engine"),
}
# Each with its qubits.
SIZED = {
    "Ising, 1 thread": (TIMED["1 thread"], 144),
    "Ising, 2 ranks": (TIMED["2 ranks"], 144),
    "Ising, 32 threads": (Run("ising-engine", threads=32), 144),
    "SU(4), 2 threads": (Run("su4-engine", {"scale": 0.5}, threads=2), 36),
    "Kicked Ising, 2 threads": (Run("kicked-engine", {"scale": 0.22}, threads=2), 127),
}
# The least budget, and a tenth of what the workload needs.
ISING_BUDGET = "16MB"
LARGE_SPILL = {"steps": 24, "threshold": 2e-8, "max_memory": "8GB"}


def bare_bytes(qubits: int) -> int:
    return 16 * -(-qubits // 64) + 8


def machine(settings: Settings) -> bool:
    """The time on threads, ranks and SIMD lanes, and the memory for each term."""
    found = measure(list(TIMED.values()), own_processes=True, rounds=settings.repeats or 7)
    times = {name: figures["seconds"] for name, figures in zip(TIMED, found, strict=True)}
    rate = 1 / measure([Run("copy")], rounds=5)[0]["ns_each"]
    limit = found[0]["units"] * ISING_ROW_BYTES / rate / 1e9
    times[f"One copy of each term in each stage, at {rate:.1f} GB/s"] = limit
    alone = times["1 thread"]
    show(
        ["Ising", "Seconds", "Time over 1 thread", "Speed"],
        [[name, t, f"{t / alone:.2f}", f"{alone / t:.2f}"] for name, t in times.items()],
    )
    rows = []
    for name, (run, qubits) in SIZED.items():
        [figures] = measure([run], own_processes=True)
        terms, growth = figures["peak_terms"], figures["growth_mb"]
        rows.append([name, terms, growth, f"{1e6 * growth / terms / bare_bytes(qubits):.2f}"])
    show(["Run", "Peak terms", "Growth MB", "Over bare terms"], rows)
    return True


def size(settings: Settings) -> bool:
    """The time for each term and stage, at 10 and at 200 million terms. It needs 9 GB."""
    runs = [Run("ising-engine", {"scale": scale}, threads=2) for scale in (0.56, 0.03, 0.56)]
    found = measure(runs, own_processes=True, rounds=settings.repeats or 1)
    show(
        ["Terms", "Seconds", "ns for each term and stage", "Growth MB"],
        [[one[key] for key in ("terms", "seconds", "ns_each", "growth_mb")] for one in found],
    )
    return True


def spill_row(folder: str, threads: int, rounds: int) -> list[object]:
    plain = Run("spill", threads=threads, digest=True)
    spilling = dataclasses.replace(plain, arguments={"max_memory": ISING_BUDGET, "spill": folder})
    both = samples([plain, spilling], own_processes=True, rounds=rounds)
    in_memory, on_disk = (best(taken)["seconds"] for taken in both)
    growths = [max(one["growth_mb"] for one in taken) for taken in both]
    bits = "same" if both[0][0]["digest"] == both[1][0]["digest"] else "DIFFERENT"
    written = both[1][0]["written_mb"]
    return [threads, in_memory, on_disk, on_disk / in_memory, *growths, written, bits]


def spill(settings: Settings) -> bool:
    """What terms on disk cost. --large takes a billion terms, and needs 35 GB of disk."""
    with tempfile.TemporaryDirectory(dir=settings.folder) as folder:
        if settings.large:
            run = Run("spill", LARGE_SPILL | {"spill": folder}, threads=2)
            [found] = measure([run], own_processes=True)
            cells = [found[key] for key in ("terms", "seconds", "growth_mb", "written_mb")]
            header = ["Terms", "Seconds", "Growth MB", "MB written", "Value", "Seconds to read it"]
            show(header, [[*cells, f"{found['value']:.8f}", found["to_read"]]])
            return True
        rows = [spill_row(folder, threads, settings.repeats or 5) for threads in (1, 2)]
    header = ["Threads", "Seconds", "With spill", "Ratio", "Growth, MB", "With spill"]
    show([*header, "MB written", "Bits"], rows)
    return all(row[-1] == "same" for row in rows)
