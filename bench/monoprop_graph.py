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
    runs = []
    for cutoff in job["cutoffs"]:
        for threshold in job["thresholds"]:
            start = time.perf_counter()
            graph = MajoranaPropagator(hamiltonian, occupied, cutoff=cutoff, lower_atol=threshold)
            graph.build_graph(circuit)
            built = time.perf_counter() - start
            for pared in job["pared"]:
                start = time.perf_counter()
                replay = graph.expectation_value_and_gradient_functional(pared)
                recording = built + time.perf_counter() - start
                each = timeit.repeat(lambda: replay(points[0]), number=1, repeat=3)  # noqa: B023
                runs.append(
                    {
                        "settings": f"length {cutoff}, atol {threshold:g}, pared at {pared}",
                        "recording": recording,
                        "replay": min(each),
                        "values": [replay(point)[0] for point in points],
                    }
                )
            if built > job["seconds"]:
                break
    print(json.dumps(runs))


if __name__ == "__main__":
    main()
