"""How Paulium uses threads, ranks, SIMD lanes, memory and bandwidth."""

from __future__ import annotations

import time
from typing import Any

import numpy as np

from runner import ours, table

ROUNDS = 7
ISING_ROW_BYTES = 32


def bare_bytes(qubits: int) -> int:
    return 16 * -(-qubits // 64) + 8


def copy_rate() -> float:
    """Bytes each second that one thread copies, beyond the caches."""
    source, target = np.ones(40_000_000), np.ones(40_000_000)
    times = []
    for _ in range(5):
        start = time.perf_counter()
        np.copyto(target, source)
        times.append(time.perf_counter() - start)
    return source.nbytes / min(times)


def main() -> None:
    settings: dict[str, dict[str, Any]] = {
        "1 thread": {},
        "2 threads": {"threads": 2},
        "2 ranks": {"ranks": 2},
        "AVX2": {"simd": "avx2"},
        "18 x 18 sites": {"workload": "ising18"},
    }
    usual: dict[str, Any] = {"workload": "ising", "threads": 1, "seconds": 0}
    # In turns, because the machine's speed drifts.
    rounds = [
        {name: ours(**usual | extra) for name, extra in settings.items()} for _ in range(ROUNDS)
    ]
    runs = {
        name: min((one[name] for one in rounds), key=lambda r: r["seconds"]) for name in settings
    }
    alone = runs["1 thread"]
    limit = alone["term_stages"] * ISING_ROW_BYTES / (rate := copy_rate())
    times = {name: run["seconds"] for name, run in runs.items()}
    times[f"One copy of each term in each stage, at {rate / 1e9:.1f} GB/s"] = limit
    rows = [
        [name, f"{t:.3g}", f"{t / alone['seconds']:.2f}", f"{alone['seconds'] / t:.2f}"]
        for name, t in times.items()
    ]
    print(table(["Ising", "Seconds", "Time over 1 thread", "Speed"], rows), flush=True)

    sized = {
        "Ising, 1 thread": (alone, 144),
        "Ising, 2 ranks": (runs["2 ranks"], 144),
        "Ising, 32 threads": (ours("ising", 32, seconds=0), 144),
        "SU(4), 2 threads": (ours("su4", 2, scale=0.5, seconds=0), 36),
        "Kicked Ising, 2 threads": (ours("kicked", 2, scale=0.22, seconds=0), 127),
    }
    rows = [
        [
            name,
            f"{run['peak_terms']:,}",
            f"{run['growth_mb']:.0f}",
            f"{1e6 * run['growth_mb'] / run['peak_terms'] / bare_bytes(qubits):.2f}",
        ]
        for name, (run, qubits) in sized.items()
    ]
    print(table(["Run", "Peak terms", "Growth MB", "Over bare terms"], rows))


if __name__ == "__main__":
    main()
