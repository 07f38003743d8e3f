"""The studies that are lists of ratios."""

from __future__ import annotations

import tempfile
from pathlib import Path
from typing import Any

from cases.solvers import save_nested_commutators
from costs.ratios import Ratio, report
from costs.settings import Settings
from molecules import GRADIENT_POINTS, MOLECULES, OPTIONS
from runner import Run


def change(case: str, common: dict[str, Any], **changed: Any) -> tuple[Run, Run]:
    """A case without the changed arguments, and with them."""
    return Run(case, common), Run(case, common | changed)


FEATURES = [
    Ratio("Noisy Ising, a term and stage", *change("per_term", {}, name="noisy"), ("ns_each",)),
    Ratio("1,000 derivatives, a ring of 24", *change("ring", {}, derivatives=True)),
    Ratio("1,000 derivatives, 5 × 5 Ising", *change("square", {}, derivatives=True)),
]
STUDIES = [
    *(
        Ratio(
            "61 overlaps on an XXZ chain, {terms:,} terms",
            *change("overlaps", {"threshold": threshold}, sites=61),
            most=1.3,
            rounds=5,
        )
        for threshold in (1e-3, 1e-4)
    ),
    *(
        Ratio(
            "{generators:,} generators after each step, " + name + ", {terms:,} terms",
            *change("lindblad", {"model": model}, noisy=True),
            ("passes", "seconds"),
            most=1,
            rounds=5,
        )
        for model, name in {"kicked": "kicked Ising", "xxz": "8 × 8 XXZ"}.items()
    ),
    Ratio(
        "A matrix product state: strings together, over singly",
        *change("matrix_product", {"singly": True}, singly=False),
        ("ns_each",),
    ),
]
CALLS = [
    Ratio(
        f"{side} × {side}, {{terms:,}} terms: a call for each {other}, over one for each {base}",
        *change("in_calls", {"side": side, "piece": base}, piece=other),
    )
    for side in (5, 8)
    for base, other in [("circuit", "layer"), ("layer", "gate")]
]
OVER_ENERGY = {
    "recording": "recording a surrogate",
    "replay": "its value and gradient",
    "batch": "a value in a batch",
    "minimize": "`minimize` from zeros",
}
VARIATIONAL = [
    *(
        Ratio(
            f"{molecule}: {label}, over `expectation`",
            Run("energy", OPTIONS | {"molecule": molecule}),
            Run(case, OPTIONS | {"molecule": molecule}),
        )
        for molecule in MOLECULES
        for case, label in OVER_ENERGY.items()
    ),
    *(
        Ratio(
            "{molecule}: `gradient`, threshold {threshold:.0e}, angles × {share}".format(**point),
            Run("energy", point),
            Run("energy_gradient", point),
            rounds=2,
        )
        for point in GRADIENT_POINTS
    ),
]
SCALING = [
    Ratio(
        "Lanczos on a ring of 60: without `Translation`, over with it",
        *change("ring_lanczos", {"symmetric": True}, symmetric=False),
        rounds=2,
    ),
    # In this process, so that starting the threads is not part of a run of milliseconds.
    *(
        Ratio(
            f"`{name}`: one thread, over two",
            Run(f"{name}-engine", threads=2),
            Run(f"{name}-engine", threads=1),
            rounds=7,
        )
        for name in ("product", "commutator", "heisenberg", "nested")
    ),
]


def features(settings: Settings) -> bool:
    """What noise and derivatives cost."""
    return report(FEATURES, settings)


def studies(settings: Settings) -> bool:
    """What overlaps, a device's noise and a matrix product state add to a run."""
    return report(STUDIES, settings)


def calls(settings: Settings) -> bool:
    """What it costs to cut a circuit into calls."""
    return report(CALLS, settings)


def variational(settings: Settings) -> bool:
    """What surrogates, `minimize` and `gradient` cost on UCCSD."""
    return report(VARIATIONAL, settings)


def scaling(settings: Settings) -> bool:
    """How the algebra gains from a symmetry and from threads, and grows with its input."""
    with tempfile.TemporaryDirectory() as folder:
        paths = {terms: Path(folder) / str(terms) for terms in (300_000, 3_000_000)}
        save_nested_commutators(paths)
        small, large = (Run("saved_commutator", {"path": str(path)}) for path in paths.values())
        label, figures = "A commutator on ten times the terms", ("seconds", "growth_mb", "terms")
        size = Ratio(label, small, large, figures, rounds=1, own_processes=True)
        return report([size, *SCALING], settings)
