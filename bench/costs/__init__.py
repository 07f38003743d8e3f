"""Studies of what Paulium costs. Each prints its tables, and returns whether it passed."""

from __future__ import annotations

from collections.abc import Callable

from costs import centered, comparisons, machine, options, ranks
from costs.settings import Settings

__all__ = ["STUDIES", "Settings"]

STUDIES: dict[str, Callable[[Settings], bool]] = {
    "options": options.options,
    "centered": centered.centered,
    "features": comparisons.features,
    "studies": comparisons.studies,
    "calls": comparisons.calls,
    "variational": comparisons.variational,
    "scaling": comparisons.scaling,
    "machine": machine.machine,
    "size": machine.size,
    "spill": machine.spill,
    "ranks": ranks.ranks,
}
