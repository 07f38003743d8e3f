"""The registry: every call that a benchmark times, by name.

A case is a builder, which makes the inputs and returns the call to time. The registry imports a
builder's module only when the case is built. The peers' environment has no Paulium, and the peak
memory of a process should not count another case's libraries.

Cases use only the public API, so that they also run on a release.
"""

from __future__ import annotations

import importlib
from dataclasses import dataclass, field
from typing import Any

from workloads import WORKLOADS


@dataclass(frozen=True)
class Case:
    module: str
    function: str
    arguments: dict[str, Any] = field(default_factory=dict)

    def builder(self) -> Any:
        return getattr(importlib.import_module(self.module), self.function)

    def __call__(self, **arguments: Any) -> Any:
        return self.builder()(**self.arguments | arguments)


def _named(module: str, *functions: str) -> dict[str, Case]:
    return {function: Case(f"cases.{module}", function) for function in functions}


def _of_workloads(suffix: str, module: str, function: str) -> dict[str, Case]:
    return {name + suffix: Case(module, function, {"name": name}) for name in WORKLOADS}


# Those that two builds are compared on, unless others are named. Each reports its bits.
COMPARED: dict[str, Case] = {
    **_of_workloads("", "cases.workloads", "reduced"),
    **_named("workloads", "max_weight", "max_terms", "expectation"),
    **_named("features", "gradient"),
    **_named("solvers", "lanczos", "moments", "evolve", "thermal"),
}
CASES: dict[str, Case] = {
    **COMPARED,
    **_of_workloads("-full", "cases.workloads", "full"),
    **_of_workloads("-engine", "engines", "prepare"),
    **_named("workloads", "per_term", "spill"),
    **_named("live", "feeding", "large_pool"),
    **_named("features", "ring", "square", "overlaps", "lindblad", "matrix_product", "in_calls"),
    **_named("solvers", "ring_lanczos", "saved_commutator"),
    **_named("growth", "repeated_pair", "repeated_damping", "repeated_unitary", "capped_layers"),
    **_named("growth", "append", "chain_trotter", "chain_lanczos", "chain_expectations"),
    **_named("growth", "kraus", "transpiled", "stop_repeat", "stop_trotter", "stop_stabilizer"),
    **_named("uccsd", "energy", "energy_gradient", "recording", "replay", "batch", "minimize"),
    **_named("centered", "quench", "ising_value"),
    **_named("cores", "traced", "locks", "symmetric", "large_gradient", "building", "sorting"),
    **_named("cores", "observables", "profile", "seeds", "points"),
    "monoprop_graph": Case("engines.with_monoprop", "graph"),
    **_named("machine", "copy"),
}
