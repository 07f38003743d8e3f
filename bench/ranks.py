"""Traffic on loopback ranks, in one hop and in two, and what it implies for many more ranks."""

from __future__ import annotations

import json
import math
import os
import subprocess
from typing import Any

from runner import HERE, table

STEPS = 16
BLOCK_BYTES = 4096
BINS_FOR_EACH_OWNER = 16
TERMS_ON_EACH_RANK = 3e7


def measure(ranks: int, hops: int) -> dict[str, Any]:
    environment = os.environ | {"PAULIUM_DIRECT_RANKS": str(ranks if hops == 1 else 1)}
    command = [str(HERE.parent / "build/bench/bench_ranks"), str(ranks), str(STEPS)]
    return dict(json.loads(subprocess.check_output(command, env=environment)))


def project(ranks: int, hops: int, measured: dict[str, Any]) -> list[str]:
    """Each peer gets a message for each of its bins at most."""
    team = ranks if hops == 1 else round(math.sqrt(ranks))
    bins = 2 ** math.ceil(math.log2(BINS_FOR_EACH_OWNER * team))
    messages = hops * (team - 1) * math.ceil(bins / team)
    sent = TERMS_ON_EACH_RANK * measured["bytes_per_term"]
    return [
        f"{ranks:,}",
        str(hops),
        f"{hops * (team - 1):,}",
        f"{messages:,}",
        f"{sent / 1e9:.1f}",
        f"{bins * BLOCK_BYTES / 1e6:,.0f}",
    ]


def main() -> None:
    runs = {(ranks, hops): measure(ranks, hops) for ranks in (16, 64, 256) for hops in (1, 2)}
    rows = [
        [
            str(ranks),
            str(hops),
            f"{run['messages']:,}",
            f"{run['bytes_per_term']:.1f}",
            f"{run['imbalance']:.2f}",
        ]
        for (ranks, hops), run in runs.items()
    ]
    print(f"Measured, from {runs[16, 1]['terms']:,} terms:\n")
    print(
        table(
            [
                "Ranks",
                "Hops",
                "Messages",
                "Bytes for each term",
                "Fullest rank over the mean",
            ],
            rows,
        )
    )
    rows = [project(ranks, hops, runs[256, hops]) for ranks in (1024, 100_000) for hops in (1, 2)]
    print(f"Projected, with {TERMS_ON_EACH_RANK:,.0f} terms on each rank:\n")
    print(
        table(
            ["Ranks", "Hops", "Peers", "Messages", "GB sent", "MB of open blocks for each thread"],
            rows,
        )
    )


if __name__ == "__main__":
    main()
