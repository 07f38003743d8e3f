"""Surrogates, `minimize` and `gradient` on UCCSD, on one thread, beside monoprop and a release."""

from __future__ import annotations

import argparse
import functools
import json
import operator
import os
import pickle
import subprocess
import sys
from dataclasses import dataclass
from typing import Any

import numpy as np

import paulium as pm
import peers
import revisions
from against import python_on
from features import fastest
from molecules import MOLECULES, Uccsd, Vector
from runner import HERE, THREAD_VARIABLES, table

OPTIONS: dict[str, Any] = {"threshold": 1e-7, "weight": "xy", "weight_decay": 0.5}
RADIUS = 0.01
LADDER = [digit / 10**power for power in range(4, 10) for digit in (5, 2, 1)]
RULES: list[dict[str, Any]] = [{}, {"weight_decay": 0.5}, {"max_weight": 4}]
CHEMICAL_ACCURACY = 1.6e-3
RELEASE = "e1d6ae8"
RELEASE_THRESHOLDS = {"water": 1e-6, "N2": 1e-4}
# The release has no chemistry, so it gets the problem as plain lists.
RELEASE_GRADIENT = """
import pickle, sys, time
import paulium as pm
terms, rotations, state, threshold = pickle.load(sys.stdin.buffer)
assert not hasattr(pm, "surrogate")
op, circuit = pm.PauliSum(terms), pm.Circuit(len(state))
for angle, label in rotations:
    circuit.pauli_rotation(angle, label)
start = time.perf_counter()
pm.gradient(op, circuit, state, threshold=threshold)
print(time.perf_counter() - start)
"""


@dataclass
class Run:
    settings: str
    recording: float
    replay: float
    values: Vector


def points_near(case: Uccsd) -> Vector:
    return case.optimum + np.random.default_rng(0).uniform(-RADIUS, RADIUS, (8, len(case.pool)))


@functools.cache
def exact_values(case: Uccsd) -> Vector:
    return np.array([case.exact(x)[0] for x in points_near(case)])


def error_of(case: Uccsd, run: Run) -> float:
    return float(np.sqrt(np.mean((run.values - exact_values(case)) ** 2)))


def recorded(case: Uccsd, **options: Any) -> Run:
    record = functools.partial(pm.surrogate, *case.problem, case.optimum, RADIUS, **options)
    made, points = record(), points_near(case)
    replay = fastest(lambda: made.value_and_gradient(points[0]))
    return Run(str(options), fastest(record), replay, made(points))


def replays(cases: dict[str, Uccsd]) -> None:
    def row(name: str, case: Uccsd) -> list[str]:
        direct = fastest(lambda: pm.expectation(*case.problem, case.optimum, **OPTIONS))
        run = recorded(case, **OPTIONS)
        made, batch = pm.surrogate(*case.problem, case.optimum, RADIUS, **OPTIONS), 64
        each = fastest(lambda: made(np.tile(case.optimum, (batch, 1)))) / batch
        times = [f"{1e3 * seconds:.3g}" for seconds in (direct, run.recording, run.replay, each)]
        return [name, *times, f"{direct / run.replay:.0f}", f"{error_of(case, run):.1e}"]

    header = ["Molecule", "`expectation`, ms", "Recording", "Value and gradient"]
    header += ["A value in a batch", "`expectation` over replay", "Error, Ha"]
    print(table(header, [row(*item) for item in cases.items()]))


def as_majoranas(op: pm.PauliSum, factor: float = 1) -> list[Any]:
    """Mode q has the Majorana operators 2q and 2q + 1, which end in X and Y on qubit q."""
    terms = []
    for label, coefficient in op.to_dict().items():
        indices: list[int] = []
        for q, letter in reversed(list(enumerate(label))):
            has_z = (letter in "YZ") != len(indices) % 2
            indices += [2 * q + 1] * has_z + [2 * q] * ((letter in "XY") != has_z)
        indices.reverse()
        strings = (("Z" * (k // 2) + "XY"[k % 2]).ljust(len(label), "I") for k in indices)
        product = functools.reduce(
            operator.matmul, map(pm.PauliSum, strings), pm.PauliSum("I" * len(label))
        )
        value = complex(factor * coefficient / product[label])
        terms.append([indices, [value.real, value.imag]])
    return terms


def monoprop_runs(case: Uccsd) -> list[Run]:
    job = {
        "state": case.molecule.hartree_fock,
        "hamiltonian": as_majoranas(case.molecule.hamiltonian),
        "generators": [as_majoranas(generator, -0.5) for generator in case.pool],
        # It cuts by the angles that it is built with, so it gets the region's largest.
        "seed": (case.optimum + np.copysign(RADIUS, case.optimum)).tolist(),
        "points": points_near(case).tolist(),
        "cutoffs": [4, 6, 8, 10, 2 * len(case.molecule.hartree_fock)],
        "thresholds": LADDER,
        "pared": [None, 1e-10],
        "seconds": 2,
    }
    command = [peers.install(["monoprop"])[0], HERE / "monoprop_graph.py"]
    found = subprocess.check_output(command, input=json.dumps(job), text=True)
    return [Run(**run) for run in json.loads(found)]


def beside_monoprop(cases: dict[str, Uccsd]) -> None:
    """Each of monoprop's best runs, beside our quickest recording that is at least as accurate."""
    rows = []
    for name, case in cases.items():
        ours = [
            (error_of(case, run), run)
            for threshold in LADDER
            for rule in RULES
            for run in [recorded(case, threshold=threshold, weight="xy", **rule)]
        ]
        theirs = [(error_of(case, run), run) for run in monoprop_runs(case)]
        target = CHEMICAL_ACCURACY
        while enough := [(error, run) for error, run in theirs if error < target]:
            error, first = min(enough, key=lambda pair: pair[1].recording)
            replay = min(run.replay for _, run in enough)
            as_good = [(e, run) for e, run in ours if e <= error] or [min(ours, key=lambda p: p[0])]
            own_error, own = min(as_good, key=lambda pair: pair[1].recording)
            cells = [name, first.settings, f"{error:.1e} and {own_error:.1e}"]
            for other, mine in ((first.recording, own.recording), (replay, own.replay)):
                cells += [f"{1e3 * other:.3g} and {1e3 * mine:.3g}", f"{other / mine:.1f}"]
            rows.append(cells)
            target = error / 2
    header = ["Molecule", "monoprop's settings", "Its error and ours", "Recording, ms", "Ratio"]
    print(table([*header, "Replay, ms", "Ratio"], rows))


def release_gradient(case: Uccsd, threshold: float) -> float:
    rotations = [
        (angle * coefficient.real, label)
        for angle, generator in zip(case.optimum.tolist(), case.pool, strict=True)
        for label, coefficient in generator.to_dict().items()
    ]
    job = case.molecule.hamiltonian.to_dict(), rotations, case.molecule.hartree_fock, threshold
    python, environment = python_on(revisions.build(RELEASE))
    command = [*python, "-c", RELEASE_GRADIENT]
    return float(subprocess.check_output(command, input=pickle.dumps(job), env=environment))


def minima(cases: dict[str, Uccsd]) -> None:
    def row(name: str, case: Uccsd) -> list[str]:
        run = functools.partial(pm.minimize, *case.problem, **OPTIONS)
        found, seconds = run(), fastest(run)
        exact, before = case.exact(found.x)[0], release_gradient(case, RELEASE_THRESHOLDS[name])
        errors = [f"{1e3 * error:.3f}" for error in (exact - case.fci, found.value - exact)]
        return [name, *errors, str(found.recordings), f"{seconds:.3g}", f"{seconds / before:.2f}"]

    header = ["Molecule", "Above FCI, mHa", "Reported minus exact", "Recordings", "Seconds"]
    print(table([*header, f"Over one `gradient` of {RELEASE}"], [row(*i) for i in cases.items()]))


def gradients(cases: dict[str, Uccsd]) -> None:
    def row(name: str, case: Uccsd, where: str, x: Vector, threshold: float) -> list[str]:
        run = functools.partial(pm.gradient, *case.problem, x, threshold=threshold)
        error = np.abs(list(run().by_parameter.values()) - case.exact(x)[1]).max()
        seconds = fastest(run, 1)
        direct = fastest(lambda: pm.expectation(*case.problem, x, threshold=threshold), 2)
        figures = f"{error / threshold:.0f}", f"{seconds:.3g}", f"{seconds / direct:.1f}"
        return [name, where, f"{threshold:.0e}", *figures]

    rows = [
        row(name, case, where, x, threshold)
        for name, case in cases.items()
        for where, x in [("Optimal", case.optimum), ("Half of those", case.optimum / 2)]
        for threshold in {"water": (1e-4, 1e-6, 1e-8), "N2": (1e-4, 1e-6)}[name]
    ]
    header = ["Molecule", "Angles", "Threshold", "Largest error, in thresholds", "Seconds"]
    print(table([*header, "Over one `expectation`"], rows))


PARTS = {"replay": replays, "monoprop": beside_monoprop, "minimize": minima, "gradient": gradients}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=PARTS, help="default: all")
    part = parser.parse_args().part
    os.environ.update(dict.fromkeys(THREAD_VARIABLES, "1"))
    cases = {name: Uccsd(name) for name in MOLECULES}
    for name in [part] if part else PARTS:
        PARTS[name](cases)
        sys.stdout.flush()


if __name__ == "__main__":
    main()
