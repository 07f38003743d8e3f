"""How much sooner a symmetry reaches each error, on one thread."""

from __future__ import annotations

import argparse
import functools
import math
import statistics
import warnings
from typing import NamedTuple

import numpy as np

import paulium as pm
from table import show
from timer import Figures, once


class Torus(NamedTuple):
    """A quench from |0...0> to the critical point of the Ising model, with Z on one site."""

    edges: list[tuple[int, int]]
    angle: float
    field: float
    depths: range

    def qubits(self) -> int:
        return 1 + max(map(max, self.edges))

    def step(self) -> pm.Circuit:
        coupled = pm.Circuit(self.qubits()).rxx(-self.angle, self.edges)
        return coupled.rz(-self.angle * self.field, range(self.qubits()))


TORI = {
    "square": Torus(pm.lattices.square(5, periodic=True), 0.08, 3.04438, range(9, 21)),
    "triangular": Torus(pm.lattices.triangular(5, periodic=True), 0.06, 4.76811, range(9, 18)),
    "cubic": Torus(pm.lattices.cubic(3, periodic=True), 0.06, 5.15813, range(9, 18)),
}


class Point(NamedTuple):
    seconds: float
    error: float
    terms: int


def exact_values(torus: Torus) -> list[float]:
    """From a state vector, in the basis in which the couplings are diagonal."""
    qubits = torus.qubits()
    opposed = np.zeros([2] * qubits, np.uint8)
    for edge in torus.edges:
        opposed += np.uint8(1) - np.eye(2, dtype=np.uint8).reshape(
            [2 if q in edge else 1 for q in range(qubits)]
        )
    phases = np.exp(-1j * torus.angle * np.arange(len(torus.edges) + 1)).astype(np.complex64)
    half = torus.angle * torus.field / 2
    turn = np.cos(half) * np.eye(2) + 1j * np.sin(half) * np.eye(2)[::-1]
    vector, values = np.full(2**qubits, 2 ** (-qubits / 2), np.complex64), []
    for _ in range(torus.depths[-1]):
        vector *= phases[opposed.ravel()]
        # Each product turns the first few qubits, and moves them to the end.
        for first in range(0, qubits, 5):
            turns = functools.reduce(np.kron, [turn] * min(5, qubits - first))
            vector = (vector.reshape(len(turns), -1).T @ turns.astype(np.complex64)).ravel()
        zero, one = vector.view(np.float32).reshape(2, -1)
        total = functools.partial(np.sum, dtype=float)
        values.append(float(2 * total(zero * one) / (total(zero * zero) + total(one * one))))
    return values[torus.depths[0] - 1 :]


def run(torus: Torus, basis: str, threshold: float, merges: bool) -> Figures:
    """The centered basis takes a run for each depth, and so only every third."""
    given = {"threshold": threshold, "basis": basis, "threads": 1}
    options: Figures = given | {"symmetry": "auto" if merges else None}
    if basis == "pauli":
        series = pm.time_series("Z0", torus.step(), torus.depths[-1], **options)
        return {"values": series.values[torus.depths[0] :], "terms": series.stats.peak_terms}
    found = [pm.expectation("Z0", torus.step() * n, **options) for n in torus.depths[2::3]]
    return {"values": [x.value for x in found], "terms": found[-1].stats.peak_terms}


def ladder(torus: Torus, truth: list[float], basis: str, merges: bool, most: float) -> list[Point]:
    """Lowers the threshold until a run has taken `most` seconds."""
    points: list[Point] = []
    threshold = 4e-3 if merges else 3e-4
    truth = truth if basis == "pauli" else truth[2::3]
    while not points or points[-1].seconds < most:
        found = once(functools.partial(run, torus, basis, threshold, merges))
        error = math.dist(found["values"], truth) / math.sqrt(len(truth))
        points.append(Point(found["seconds"], error, found["terms"]))
        threshold /= math.sqrt(2)
    return points


def lasting(points: list[Point]) -> list[Point]:
    """Errors cross zero by chance, so each run counts with the largest from it on."""
    errors = np.maximum.accumulate([point.error for point in reversed(points)])[::-1]
    return [point._replace(error=error) for point, error in zip(points, errors, strict=True)]


def reaching(points: list[Point], error: float) -> Point | None:
    """Interpolated between two runs."""
    for last, point in zip([points[0], *points], points, strict=False):
        if point.error <= error:
            part = math.log(last.error / error, last.error / point.error) if last != point else 0
            seconds, _, terms = np.power(last, 1 - part) * np.power(point, part)
            return Point(seconds, error, terms)
    return None


def gains(plain: list[Point], merged: list[Point]) -> list[object]:
    """Over the runs without symmetry that take a quarter of a second or more."""
    counted = [point for point in plain if point.seconds >= 0.25]
    errors = [point.error for point in counted]
    pairs = [(point, reaching(lasting(merged), point.error)) for point in counted]
    sooner = [a.seconds / b.seconds for a, b in pairs if b]
    fewer = [a.terms / b.terms for a, b in pairs if b]
    if not sooner:
        return [f"0 of {len(errors)}", "", "", "", ""]
    return [
        f"{len(sooner)} of {len(errors)}",
        f"{max(errors):.2g} to {min(errors):.2g}",
        statistics.geometric_mean(sooner),
        f"{min(sooner):.2g} to {max(sooner):.2g}",
        statistics.geometric_mean(fewer),
    ]


def main(parser: argparse.ArgumentParser, words: list[str]) -> bool:
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(TORI)}")
    parser.add_argument("--seconds", type=float, default=5, help="a ladder ends with such a run")
    arguments = parser.parse_args(words)
    if unknown := set(arguments.names) - set(TORI):
        parser.error(f"unknown name {unknown.pop()}")
    warnings.filterwarnings("ignore", "some rotation angles")
    rows = []
    for name in arguments.names or TORI:
        truth = exact_values(TORI[name])
        for basis in ("pauli", "centered"):
            most = arguments.seconds
            plain = ladder(TORI[name], truth, basis, False, most)
            merged = ladder(TORI[name], truth, basis, True, most / (4 if basis == "pauli" else 1))
            rows.append([name, basis, *gains(plain, merged)])
    show(["Torus", "Basis", "Thresholds", "Errors", "Sooner", "Range", "Fewer terms"], rows)
    return True
