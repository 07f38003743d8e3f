"""The errors of surrogates, `minimize` and `gradient` on UCCSD."""

from __future__ import annotations

import argparse
import warnings
from typing import Any

import numpy as np

import paulium as pm
from molecules import GRADIENT_POINTS, MOLECULES, OPTIONS, STRETCHED, uccsd
from runner import Run, here
from table import show


def molecule_row(molecule: str) -> list[object]:
    case, arguments = uccsd(molecule), OPTIONS | {"molecule": molecule}
    replay, found = (here(Run(name, arguments))() for name in ("replay", "minimize"))
    exact = case.exact(found["angles"])[0]
    errors = case.error_nearby(replay["values"]), exact - case.fci, found["value"] - exact
    return [molecule, *(f"{1e3 * error:.3f}" for error in errors), found["recordings"]]


def gradient_row(point: dict[str, Any]) -> list[object]:
    case, threshold = uccsd(point["molecule"]), point["threshold"]
    found = list(here(Run("energy_gradient", point))()["by_parameter"].values())
    error = np.abs(found - case.exact(point["share"] * case.optimum)[1]).max()
    return [point["molecule"], point["share"], f"{threshold:.0e}", f"{error / threshold:.0f}"]


def stretched_row(molecule: str, seconds: float) -> list[object]:
    case = uccsd(molecule)
    start = pm.chemistry.mp2_angles(case.molecule)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        found = pm.minimize(*case.problem, start, threshold=1e-5, seconds=seconds, threads=2)
    exact, best = case.exact(found.x)[0], case.exact(case.optimum)[0]
    errors = exact - best, found.value - exact, found.uncertainty
    return [molecule, *(1e3 * error for error in errors)]


def main(parser: argparse.ArgumentParser, words: list[str]) -> bool:
    parser.add_argument("--seconds", type=float, default=60, help="for each stretched molecule")
    seconds = parser.parse_args(words).seconds
    header = ["Molecule", "A surrogate's error, mHa", "`minimize` above FCI"]
    show([*header, "Reported minus exact", "Recordings"], map(molecule_row, MOLECULES))
    header = ["Molecule", "Share of the optimal angles", "Threshold"]
    show(
        [*header, "Largest error of `gradient`, in thresholds"], map(gradient_row, GRADIENT_POINTS)
    )
    header = ["Molecule", "`minimize` above the best UCCSD, mHa", "Reported minus exact"]
    show([*header, "`uncertainty`"], (stretched_row(name, seconds) for name in STRETCHED))
    return True
