import json
from pathlib import Path
from typing import Any

from monoprop import (
    Circuit,
    ExpGate,
    FermiOperator,
    MajoranaOperator,
    MajoranaPropagator,
    Pauli,
    PauliOperator,
    PauliPropagator,
)

from circuits import Hubbard, Propagation, Sum
from engines import in_terms_of
from timer import Call, Figures, best, in_turns


def propagation(work: Propagation) -> Call | None:
    def operator(terms: Sum) -> PauliOperator:
        return PauliOperator({Pauli(*string): c for string, c in terms}, num_qubits=work.qubits)

    if (gates := in_terms_of(work)) is None:
        return None
    # Its gates are exp(+i angle P).
    circuit = Circuit(
        gates=[ExpGate(operator([(gate[:2], 1.0)])) for gate in gates],
        system_size=work.qubits,
        parameters=[-gate.value / 2 for gate in gates],
    )
    op = operator(work.observable)

    def run() -> Figures:
        propagator = PauliPropagator(op, [], cutoff=work.qubits, lower_atol=work.threshold)
        propagator.propagate(circuit)
        return {"terms": propagator.size(), "value": propagator.expectation_value()}

    return run


def hubbard(work: Hubbard) -> Call:
    """By the Majorana propagator, with the cut on support that monoprop's own benchmark has."""

    def operator(*terms: list[tuple[int, str]]) -> FermiOperator:
        return FermiOperator(list(terms), [1.0] * len(terms), work.qubits)

    def number(mode: int) -> list[tuple[int, str]]:
        return [(mode, "+"), (mode, "-")]

    hops = [operator([(a, "+"), (b, "-")], [(b, "+"), (a, "-")]) for a, b in work.hops]
    repulsions = [operator(number(a) + number(b)) for a, b in work.pairs]
    angles = [work.STEP] * len(hops) + [-work.REPULSION * work.STEP] * len(repulsions)
    circuit = Circuit(
        gates=[ExpGate(generator) for generator in (hops + repulsions) * work.steps],
        system_size=work.qubits,
        parameters=angles * work.steps,
    )
    op = operator(number(work.measured))

    def run() -> Figures:
        propagator = MajoranaPropagator(
            op, work.occupied, cutoff=10, cutoff_type="support", lower_atol=work.threshold
        )
        propagator.propagate(circuit)
        return {"terms": propagator.size(), "value": propagator.expectation_value()}

    return run


def graph(path: str, cutoff: int, threshold: float, pared: float | None) -> Call:
    """Record a graph of the problem in a file. The call reports the time of a replay too."""
    problem = json.loads(Path(path).read_text())
    modes, points = len(problem["state"]), problem["points"]

    def operator(terms: list[Any]) -> MajoranaOperator:
        return MajoranaOperator({tuple(at): complex(*c) for at, c in terms}, num_modes=modes)

    hamiltonian = operator(problem["hamiltonian"])
    gates = [ExpGate(operator(generator)) for generator in problem["generators"]]
    circuit = Circuit(gates=gates, system_size=modes, parameters=problem["seed"])
    occupied = [mode for mode, bit in enumerate(problem["state"]) if bit == "1"]

    def record() -> Figures:
        propagator = MajoranaPropagator(hamiltonian, occupied, cutoff=cutoff, lower_atol=threshold)
        propagator.build_graph(circuit)
        return {"replay": propagator.expectation_value_and_gradient_functional(pared)}

    def run() -> Figures:
        recording = best(in_turns([record], seconds=1, most_rounds=3)[0])
        replay = recording["replay"]
        [replays] = in_turns([lambda: {"bits": replay(points[0])}], rounds=3)
        values = [replay(point)[0] for point in points]
        return recording | {"replay": best(replays)["seconds"], "values": values}

    return run
