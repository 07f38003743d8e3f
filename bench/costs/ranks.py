"""Traffic on loopback ranks, in one hop and in two, and what it implies for many more ranks."""

from __future__ import annotations

import json
import math
import os
import subprocess
import sys
from typing import Any

from costs.settings import Settings
from runner import HERE
from table import show

STEPS = 16
# Ranks, hops, the steps before the measured one, and the threshold. In one hop, the open blocks of
# 1,024 ranks would not fit on one machine.
LARGE = [(256, 1, 20, 1e-6), (1024, 2, 20, 2.85e-7)]
HEADER = ["Ranks", "Hops", "Terms", "Messages", "Bytes for each term"]
HEADER += ["Fullest rank in a stage", "At the end"]
BLOCK_BYTES = 4096
BINS_FOR_EACH_OWNER = 16
TERMS_ON_EACH_RANK = 3e7


def measure(ranks: int, hops: int, steps: int = STEPS, threshold: float = 1e-6) -> dict[str, Any]:
    environment = os.environ | {"PAULIUM_DIRECT_RANKS": str(ranks if hops == 1 else 1)}
    command = [
        str(part) for part in (HERE.parent / "build/bench/bench_ranks", ranks, steps, threshold)
    ]
    run = dict(json.loads(subprocess.check_output(command, env=environment)))
    if not run["same"]:
        sys.exit(f"{ranks} ranks in {hops} hops gave another result than one")
    return run


def measured_row(ranks: int, hops: int, run: dict[str, Any]) -> list[str]:
    return [
        f"{ranks:,}",
        str(hops),
        f"{run['terms']:,}",
        f"{run['messages']:,}",
        f"{run['bytes_per_term']:.1f}",
        f"{run['in_stages']:.2f}",
        f"{run['at_end']:.2f}",
    ]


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


def ranks(settings: Settings) -> bool:
    """Traffic on loopback ranks. --large takes 256 and 1,024 ranks, on larger sums."""
    if settings.large:
        show(HEADER, [measured_row(*case[:2], measure(*case)) for case in LARGE])
        return True
    runs = {(count, hops): measure(count, hops) for count in (16, 64, 256) for hops in (1, 2)}
    show(HEADER, [measured_row(*case, run) for case, run in runs.items()])
    print(f"Projected, with {TERMS_ON_EACH_RANK:,.0f} terms on each rank:\n")
    show(
        ["Ranks", "Hops", "Peers", "Messages", "GB sent", "MB of open blocks for each thread"],
        [project(count, hops, runs[256, hops]) for count in (1024, 100_000) for hops in (1, 2)],
    )
    return True
