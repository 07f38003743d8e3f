"""Gradients, series, device noise and states, on circuits of their own."""

from __future__ import annotations

import numpy as np

import paulium as pm
from timer import Call, Figures


def value_or_gradient(circuit: pm.Circuit, threshold: float, derivatives: bool) -> Call:
    """Of a ZZ, through the first 1,000 gates."""
    circuit = circuit[:1000]

    def call() -> Figures:
        if not derivatives:
            return {"bits": [pm.expectation("Z11 Z12", circuit, threshold=threshold).value]}
        result = pm.gradient("Z11 Z12", circuit, threshold=threshold)
        return {"bits": [result.value, result.gradient]}

    return call


def ring(threshold: float = 1e-7, derivatives: bool = False) -> Call:
    rng, circuit = np.random.default_rng(0), pm.Circuit(24)
    for _ in range(14):
        for q in range(24):
            circuit.rx(rng.normal(scale=0.5), q)
        for edge in pm.lattices.chain(24, periodic=True):
            circuit.rzz(rng.normal(scale=0.5), edge).rz(rng.normal(scale=0.5), edge[0])
    return value_or_gradient(circuit, threshold, derivatives)


def gradient() -> Call:
    return ring(1e-5, derivatives=True)


def square(derivatives: bool = False) -> Call:
    step = pm.Circuit(25).rzz(0.15, pm.lattices.square(5)).rz(0.1, range(25)).rx(0.1, range(25))
    return value_or_gradient(step * 12, 3e-6, derivatives)


def overlaps(threshold: float = 1e-3, sites: int = 0) -> Call:
    """A series on an XXZ chain, with its overlap with the Z of each of the first `sites`."""
    step = pm.trotter(pm.models.heisenberg(pm.lattices.chain(61), jz=0.5), 0.1, 1)
    others = [f"Z{q}" for q in range(sites)]

    def call() -> Figures:
        series = pm.time_series("Z30", step, 20, None, others, threshold=threshold)
        return {"terms": series.stats.peak_terms}

    return call


def lindblad(model: str = "kicked", noisy: bool = False) -> Call:
    """The noise of a step has every generator on one qubit or on one edge, with tiny rates."""
    if model == "kicked":
        op, edges = "Z62", pm.lattices.heavy_hex()
        step = pm.models.kicked_ising(edges, 0.7)
    else:
        op, edges = "Z27", pm.lattices.square(8)
        step = pm.trotter(pm.models.heisenberg(edges, jz=0.5), 0.05, 1)
    labels = [f"{p}{q}" for q in range(step.num_qubits) for p in "XYZ"]
    labels += [f"{p}{a} {q}{b}" for a, b in edges for p in "XYZ" for q in "XYZ"]
    if noisy:
        step.pauli_lindblad(labels, np.random.default_rng(0).uniform(0, 1e-5, len(labels)))

    def call() -> Figures:
        stats = pm.propagate(op, step * 6, threshold=1e-4).stats
        return {"terms": stats.peak_terms, "passes": stats.stages, "generators": len(labels)}

    return call


def matrix_product(singly: bool = False) -> Call:
    """The value of a sum in a state of bond 32, or those of about 300 of its strings."""
    rng, bonds = np.random.default_rng(0), [1, *[32] * 39, 1]
    state = pm.MatrixProductState([rng.normal(size=(bonds[k], 2, bonds[k + 1])) for k in range(40)])
    circuit = pm.trotter(pm.models.heisenberg(pm.lattices.chain(40), jz=0.5), 1.0, 10)
    op = pm.propagate("Z20", circuit, threshold=3e-4).operator
    ops = [pm.PauliSum(label) for label, _ in list(op)[:: len(op) // 300]] if singly else [op]
    strings = sum(map(len, ops))
    return lambda: {"bits": [one.expectation(state) for one in ops], "units": strings}


def in_calls(side: int = 5, piece: str = "circuit") -> Call:
    """14 Ising steps, with one call for each "circuit", "layer" or "gate"."""
    qubits, centre = side * side, side // 2 * side + side // 2 - 1
    layers = [
        pm.Circuit(qubits).rzz(0.075, pm.lattices.square(side)),
        pm.Circuit(qubits).rz(0.05, range(qubits)),
        pm.Circuit(qubits).rx(0.05, range(qubits)),
    ]
    whole = (layers[0] + layers[1] + layers[2]) * 14
    pieces = {"circuit": [whole], "layer": layers * 14, "gate": list[pm.Circuit](whole)}[piece]

    def call() -> Figures:
        op = pm.PauliSum(f"Z{centre} Z{centre + 1}")
        for one in reversed(pieces):
            op = pm.propagate(op, one, threshold=1e-6).operator
        return {"bits": [op], "terms": len(op)}

    return call
