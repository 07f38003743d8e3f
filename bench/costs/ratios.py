"""Tables whose rows are one case over another."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple

from costs.settings import Settings
from runner import Run, measure
from table import show

FIGURES = {"ns_each": "ns for each", "growth_mb": "growth, MB"}


class Ratio(NamedTuple):
    """`other` over `base`, for each of `figures`. The first must not be above `most`.

    The label is a format string, which gets the figures of `other`.
    """

    label: str
    base: Run
    other: Run
    figures: tuple[str, ...] = ("seconds",)
    most: float = math.inf
    rounds: int = 3
    own_processes: bool = False


def report(ratios: Iterable[Ratio], settings: Settings) -> bool:
    """Print the table. True if every ratio is within its limit."""
    rows = []
    for ratio in ratios:
        rounds = settings.repeats or ratio.rounds
        base, other = measure([ratio.base, ratio.other], ratio.own_processes, rounds=rounds)
        label, most = ratio.label.format_map(other), ratio.most
        for name in ratio.figures:
            found = other[name] / base[name]
            verdict = f"over {most:g}" * (found > most)
            rows.append([label, FIGURES.get(name, name), base[name], other[name], found, verdict])
            label, most = "The same", math.inf
    show(["Comparison", "Figure", "Base", "Other", "Ratio", ""], rows)
    return not any(row[-1] for row in rows)
