"""Time monoprop's recorded graph on a job from standard input, in the peers' environment."""

from __future__ import annotations

import json
import sys
import time
import timeit
from typing import Any

from monoprop import Circuit, ExpGate, MajoranaOperator, MajoranaPropagator


def main() -> None:
    job = json.load(sys.stdin)
    modes, points = len(job["state"]), job["points"]

    def operator(terms: list[Any]) -> MajoranaOperator:
        return MajoranaOperator({tuple(at): complex(*c) for at, c in terms}, num_modes=modes)

    hamiltonian = operator(job["hamiltonian"])
    gates = [ExpGate(operator(generator)) for generator in job["generators"]]
    circuit = Circuit(gates=gates, system_size=modes, parameters=job["seed"])
    occupied = [mode for mode, bit in enumerate(job["state"]) if bit == "1"]

    def run(cutoff: int, threshold: float, pared: float | None) -> dict[str, Any]:
        times: list[float] = []
        while len(times) < 3 and sum(times) < 1:
            start = time.perf_counter()
            graph = MajoranaPropagator(hamiltonian, occupied, cutoff=cutoff, lower_atol=threshold)
            graph.build_graph(circuit)
            replay = graph.expectation_value_and_gradient_functional(pared)
            times.append(time.perf_counter() - start)
        return {
            "settings": f"length {cutoff}, atol {threshold:g}" + ", pared" * (pared is not None),
            "recording": min(times),
            "replay": min(timeit.repeat(lambda: replay(points[0]), number=1, repeat=3)),
            "values": [replay(point)[0] for point in points],
        }

    runs = []
    for cutoff in job["cutoffs"]:
        for threshold in job["thresholds"]:
            runs += [run(cutoff, threshold, pared) for pared in job["pared"]]
            if runs[-1]["recording"] > job["seconds"]:
                break
    print(json.dumps(runs))


if __name__ == "__main__":
    main()
