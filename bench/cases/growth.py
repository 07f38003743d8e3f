"""Inputs whose cost could grow faster than their size, and calls that could ignore Ctrl-C."""

from __future__ import annotations

import math
import signal
import time
from collections.abc import Callable

import numpy as np

import paulium as pm
from timer import Call, Figures


def tilted_chain(sites: int) -> pm.PauliSum:
    return pm.models.ising(pm.lattices.chain(sites), hx=1.05, hz=0.5)


def without_figures(call: Callable[[], object]) -> Call:
    def run() -> Figures:
        call()
        return {}

    return run


def repeated_pair(n: int = 2) -> Call:
    circuit = pm.Circuit(2).rxx(0.01, (0, 1)).ryy(0.02, (0, 1)).rzz(0.03, (0, 1)) * n
    return without_figures(lambda: pm.propagate("Z0", circuit))


def repeated_damping(n: int = 2) -> Call:
    circuit = pm.Circuit(1).amplitude_damping(1e-4, 0) * n
    return without_figures(lambda: pm.propagate("Z0", circuit))


def repeated_unitary(n: int = 2) -> Call:
    rng = np.random.default_rng(0)
    matrix, _ = np.linalg.qr(rng.normal(size=(4, 4)) + 1j * rng.normal(size=(4, 4)))
    circuit = pm.Circuit(2).unitary(matrix, (0, 1)) * n
    return without_figures(lambda: pm.propagate("Z0", circuit))


def capped_layers(n: int = 2) -> Call:
    """Every gate branches the string, so the cap ends a stage every few gates."""
    circuit = pm.Circuit(20).rx(0.1, range(20)) * n
    return without_figures(lambda: pm.propagate("Z" * 20, circuit, max_terms=2))


def append(n: int = 2) -> Call:
    piece = pm.Circuit(2).rx(0.1, 0).rzz(0.2, (0, 1))

    def call() -> None:
        circuit = pm.Circuit(2)
        for _ in range(n):
            circuit += piece

    return without_figures(call)


def chain_trotter(n: int = 2) -> Call:
    h = tilted_chain(n)
    return without_figures(lambda: pm.trotter(h, 1, 2, 2))


def chain_lanczos(n: int = 2) -> Call:
    h = tilted_chain(n)
    return without_figures(lambda: pm.lanczos(h, f"Z{n // 2}", 8))


def chain_expectations(n: int = 2) -> Call:
    step = pm.Circuit(n).rx(0.3, range(n)).rzz(0.2, pm.lattices.chain(n))
    circuit, ops = step * 2, [f"Z{q}" for q in range(n)]
    return without_figures(lambda: pm.expectations(ops, circuit))


def kraus(plain: bool = True) -> Call:
    """A propagation, or else a gradient, of 32,000 terms through two dense three-qubit maps."""
    rng, circuit = np.random.default_rng(0), pm.Circuit(8).rx(0.3, range(8))
    for qubits in ((0, 1, 2), (3, 4, 5)):
        isometry, _ = np.linalg.qr(rng.normal(size=(16, 8)) + 1j * rng.normal(size=(16, 8)))
        circuit.kraus(isometry.reshape(2, 8, 8), qubits)
    circuit.ry(0.2, range(8))
    strings = rng.choice(4**8, (32_000, 1), replace=False)
    op = pm.PauliSum.from_arrays(strings % 256, strings // 256, rng.normal(size=len(strings)), 8)
    return without_figures(lambda: pm.propagate(op, circuit) if plain else pm.gradient(op, circuit))


def transpiled(plain: bool = True) -> Call:
    """All 127 values of Z after five kicked Ising steps: native, or else in rz, sx and ecr."""
    edges, ops = pm.lattices.heavy_hex(), [f"Z{q}" for q in range(127)]
    circuit = pm.models.kicked_ising(edges) * 5
    if not plain:
        from qiskit import QuantumCircuit, transpile

        source, basis = QuantumCircuit(127), ["rz", "sx", "ecr"]
        for _ in range(5):
            source.rx(math.pi / 4, range(127))
            for edge in edges:
                source.rzz(-math.pi / 2, *edge)
        device = transpile(source, basis_gates=basis, optimization_level=1, seed_transpiler=0)
        circuit = pm.Circuit.from_qiskit(device)
    return lambda: {"values": pm.expectations(ops, circuit).values.real}


def until_interrupted(call: Callable[[], object]) -> Call:
    """It prints a line when it starts, and reports when it ended and when it caught SIGINT."""

    def run() -> Figures:
        # A shell starts background jobs with SIGINT ignored.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        finished = math.inf
        try:
            print("ready", flush=True)
            _result = call()
            finished = time.monotonic()
            while True:
                signal.pause()
        except KeyboardInterrupt:
            return {"finished": finished, "caught": time.monotonic(), "used": time.process_time()}

    return run


def stop_repeat() -> Call:
    circuit = pm.Circuit(100).rx(0.1, range(100)).rzz(0.2, pm.lattices.chain(100))
    return until_interrupted(lambda: circuit * 10**5)


def stop_trotter() -> Call:
    h = tilted_chain(100)
    return until_interrupted(lambda: pm.trotter(h, 1, 50_000, 2))


def stop_stabilizer() -> Call:
    generators = [f"Z{q} Z{q + 1}" for q in range(50_000)]
    return until_interrupted(lambda: pm.StabilizerState(generators))
