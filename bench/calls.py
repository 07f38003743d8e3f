"""What it costs to cut a circuit into calls."""

from __future__ import annotations

import argparse
from collections.abc import Callable

import paulium as pm
from runner import table
from studies import fastest_of_each

STEPS = 14


def in_calls(label: str, pieces: list[pm.Circuit]) -> Callable[[], pm.PauliSum]:
    def run() -> pm.PauliSum:
        op = pm.PauliSum(label)
        for piece in reversed(pieces):
            op = pm.propagate(op, piece, threshold=1e-6, threads=1).operator
        return op

    return run


def row(side: int) -> list[str]:
    qubits, centre = side * side, side // 2 * side + side // 2 - 1
    layers = [
        pm.Circuit(qubits).rzz(0.075, pm.lattices.square(side)),
        pm.Circuit(qubits).rz(0.05, range(qubits)),
        pm.Circuit(qubits).rx(0.05, range(qubits)),
    ]
    whole = (layers[0] + layers[1] + layers[2]) * STEPS
    cuts = [[whole], layers * STEPS, list[pm.Circuit](whole)]
    runs = [in_calls(f"Z{centre} Z{centre + 1}", cut) for cut in cuts]
    circuit, layer, gate = (time for time, _ in fastest_of_each(list(runs), 3))
    times = [f"{time:.3g}" for time in (circuit, layer, gate)]
    return [f"{side} × {side}", f"{len(runs[0]()):,}", *times, f"{gate / layer:.0f}"]


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    header = ["Lattice", "Terms", "One call", "A call for each layer", "For each gate"]
    print(table([*header, "Gates over layers"], [row(side) for side in (5, 8)]), end="")


if __name__ == "__main__":
    main()
