"""What each option costs for each term and stage, over a plain threshold."""

from __future__ import annotations

import warnings
from collections.abc import Collection
from typing import Any, NamedTuple

from costs.settings import Settings
from runner import Run, measure
from table import show
from workloads import DAMPING


class Column(NamedTuple):
    workload: str
    steps: int | None
    threshold: float
    cap: int  # A weight that some terms exceed.
    loose_cap: int  # One that none does.


COLUMNS = {
    "Ising": Column("ising", 16, 1e-6, 8, 40),
    "XXZ": Column("xxz", None, 1.5e-5, 9, 40),
    "Hubbard": Column("hubbard", 11, 2e-8, 12, 40),
    "N2": Column("chemistry", None, 1e-5, 14, 20),
}
FERMIONS = ("Hubbard", "N2")
TROTTERIZED = ("Ising", "XXZ", "Hubbard")
DEPOLARIZING = {"depolarize": 1e-3}


def rows(column: Column) -> dict[str, tuple[dict[str, Any], Collection[str]]]:
    """The arguments of each row, and the columns that it applies to."""
    # Decay comes with a lower threshold, so that the sums are of a like size.
    decay = {"threshold": column.threshold / 10, "weight_decay": 0.75}
    return {
        "threshold, in ns": ({}, COLUMNS),
        "max_weight": ({"max_weight": column.cap}, COLUMNS),
        "max_weight that cuts nothing": ({"max_weight": column.loose_cap}, COLUMNS),
        "max_weight, majorana": ({"max_weight": 10, "weight": "majorana"}, FERMIONS),
        "weight_decay": (decay, COLUMNS),
        "weight_decay, xy": (decay | {"weight_decay": 0.6, "weight": "xy"}, COLUMNS),
        "weight_decay, majorana": (decay | {"weight": "majorana"}, FERMIONS),
        "sample": ({"sample": True}, COLUMNS),
        "max_error": ({"max_error": 1e-3}, COLUMNS),
        "rule, in Python": ({"python_rule": True}, COLUMNS),
        "a complex sum": ({"phase": 0.3}, COLUMNS),
        "depolarizing after each step": ({"noise": DEPOLARIZING}, TROTTERIZED),
        "depolarizing after each layer": (
            {"noise": DEPOLARIZING, "after_layers": True},
            TROTTERIZED,
        ),
        "depolarizing and damping after each step": ({"noise": DAMPING}, TROTTERIZED),
    }


def runs(title: str) -> dict[str, Run]:
    """The runs of one column. The plain threshold is the first."""
    column = COLUMNS[title]
    common = {"name": column.workload, "steps": column.steps, "threshold": column.threshold}
    return {
        row: Run("per_term", common | arguments)
        for row, (arguments, titles) in rows(column).items()
        if title in titles
    }


def cells(title: str, rounds: int) -> dict[str, str]:
    named = runs(title)
    found = measure(list(named.values()), rounds=rounds, processor_time=True)
    plain, *others = (figures["ns_each"] for figures in found)
    texts = [f"{plain:.0f}", *(f"{other / plain:.2f}" for other in others)]
    return dict(zip(named, texts, strict=True))


def options(settings: Settings) -> bool:
    """What each option costs for each term and stage, over a plain threshold."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        columns = [cells(title, settings.repeats or 5) for title in COLUMNS]
    names = rows(COLUMNS["Ising"])
    show(["Option", *COLUMNS], [[row, *(one.get(row, "") for one in columns)] for row in names])
    return True
