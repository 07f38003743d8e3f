"""The time of surrogates beside monoprop's recorded graphs, at equal accuracy."""

from __future__ import annotations

import argparse
import functools
import json
import operator
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import paulium as pm
import peers
from molecules import MOLECULES, RADIUS, uccsd
from runner import Run, measure
from table import show

LADDER = [digit / 10**power for power in range(4, 10) for digit in (5, 2, 1)]
RULES: list[dict[str, Any]] = [{}, {"weight_decay": 0.5}, {"max_weight": 4}]
CHEMICAL_ACCURACY = 1.6e-3
# monoprop's ladder ends at the first recording that takes longer.
MOST_SECONDS = 2


class Outcome(NamedTuple):
    settings: str
    error: float
    recording: float
    replay: float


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


def ours(molecule: str) -> Iterator[Outcome]:
    for threshold in LADDER:
        for rule in RULES:
            arguments = {"molecule": molecule, "threshold": threshold, "weight": "xy"} | rule
            # Not in turns: a recording would empty the caches before each replay.
            [recording] = measure([Run("recording", arguments)], rounds=3)
            [replay] = measure([Run("replay", arguments)], rounds=3)
            error = uccsd(molecule).error_nearby(replay["values"])
            yield Outcome(str(arguments), error, recording["seconds"], replay["seconds"])


def theirs(molecule: str, python: Path, path: Path) -> Iterator[Outcome]:
    case = uccsd(molecule)
    problem = {
        "state": case.molecule.hartree_fock,
        "hamiltonian": as_majoranas(case.molecule.hamiltonian),
        "generators": [as_majoranas(generator, -0.5) for generator in case.pool],
        # It cuts by the angles that it is built with, so it gets the region's largest.
        "seed": (case.optimum + np.copysign(RADIUS, case.optimum)).tolist(),
        "points": case.nearby.tolist(),
    }
    path.write_text(json.dumps(problem))
    for cutoff in (4, 6, 8, 10, 2 * len(case.molecule.hartree_fock)):
        for threshold in LADDER:
            for pared in (None, 1e-10):
                arguments = {"cutoff": cutoff, "threshold": threshold, "pared": pared}
                run = Run("monoprop_graph", arguments | {"path": str(path)}, python=str(python))
                [found] = measure([run], own_processes=True)
                settings = f"length {cutoff}, atol {threshold:g}" + ", pared" * (pared is not None)
                error = case.error_nearby(found["values"])
                yield Outcome(settings, error, found["seconds"], found["replay"])
            if found["seconds"] > MOST_SECONDS:
                break


def rows(molecule: str, own: list[Outcome], others: list[Outcome]) -> Iterator[list[str]]:
    """Each of monoprop's best runs, beside our quickest recording that is at least as accurate."""
    target = CHEMICAL_ACCURACY
    while enough := [run for run in others if run.error < target]:
        first = min(enough, key=lambda run: run.recording)
        replay = min(run.replay for run in enough)
        as_good = [run for run in own if run.error <= first.error]
        mine = min(as_good or [min(own, key=lambda run: run.error)], key=lambda run: run.recording)
        cells = [molecule, first.settings, f"{first.error:.1e} and {mine.error:.1e}"]
        for other, our in ((first.recording, mine.recording), (replay, mine.replay)):
            cells += [f"{1e3 * other:.3g} and {1e3 * our:.3g}", f"{other / our:.1f}"]
        yield cells
        target = first.error / 2


def main(parser: argparse.ArgumentParser, words: list[str]) -> bool:
    parser.parse_args(words)
    python, _ = peers.install(["monoprop"])
    found: list[list[str]] = []
    with tempfile.TemporaryDirectory() as folder:
        for molecule in MOLECULES:
            others = list(theirs(molecule, python, Path(folder) / "problem.json"))
            found += rows(molecule, list(ours(molecule)), others)
    header = ["Molecule", "monoprop's settings", "Its error and ours", "Recording, ms", "Ratio"]
    show([*header, "Replay, ms", "Ratio"], found)
    return True
