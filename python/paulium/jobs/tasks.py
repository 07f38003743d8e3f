"""The calls that a job can make, and the columns in which their results are listed."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import paulium as pm
from paulium.runtime.option_table import OPTIONS


@dataclass(frozen=True)
class Task:
    """A function, and the keys of `[arguments]` that it takes.

    Attributes:
        circuit: The name of its circuit argument. Without one, it takes the Hamiltonian as `h`.
            Given `times`, it takes the Hamiltonian in the circuit's place.
        rows: The field that has an entry for each row of its table. Without one, or where it is
            None, there is one row.
        has_operator: Whether `output.operators` can save the evolved operator.
        revision: It rises when the same inputs get another result, so that none saved is reused.
    """

    function: Callable[..., Any]
    circuit: str = "circuit"
    required: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()
    rows: str = ""
    has_state: bool = True
    has_operator: bool = False
    revision: int = 1

    def takes(self, option: str) -> bool:
        name = self.function.__name__
        return {"minimize": "surrogate"}.get(name, name) in OPTIONS[option].calls


TASKS = {
    "expectation": Task(pm.expectation, has_operator=True),
    "time_series": Task(
        pm.time_series, "step", ("steps",), ("overlaps",), rows="times", has_operator=True
    ),
    "converge": Task(pm.converge, required=("thresholds",), revision=2),
    "estimate": Task(
        pm.estimate, optional=("tolerance", "seconds", "steps", "times", "overlaps"), rows="times"
    ),
    "gradient": Task(pm.gradient, revision=2),
    "minimize": Task(
        pm.minimize,
        optional=("x0", "method", "radius", "tolerance", "max_rounds", "seconds"),
        revision=2,
    ),
    "ground_state": Task(pm.ground_state, "", optional=("seconds",)),
    "echo": Task(pm.echo, required=("kick", "thresholds"), optional=("seeds",), has_state=False),
    "evolve": Task(
        pm.evolve,
        "",
        ("times",),
        ("jumps", "overlaps", "tolerance", "symmetry"),
        rows="times",
        has_operator=True,
        revision=2,
    ),
    "lanczos": Task(
        pm.lanczos, "", ("steps",), ("symmetry",), rows="b", has_state=False, revision=2
    ),
}
