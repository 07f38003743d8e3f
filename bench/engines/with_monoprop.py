from monoprop import (
    Circuit,
    ExpGate,
    FermiOperator,
    MajoranaPropagator,
    Pauli,
    PauliOperator,
    PauliPropagator,
)

from circuits import Hubbard, Propagation, Sum
from engines import Timed, in_terms_of


def propagation(work: Propagation) -> Timed | None:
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

    def run() -> tuple[int, float]:
        propagator = PauliPropagator(op, [], cutoff=work.qubits, lower_atol=work.threshold)
        propagator.propagate(circuit)
        return propagator.size(), propagator.expectation_value()

    return run


def hubbard(work: Hubbard) -> Timed:
    """By the Majorana propagator, with the cut on support that monoprop's own benchmark has."""

    def operator(*terms: list[tuple[int, str]]) -> FermiOperator:
        return FermiOperator(list(terms), [1.0] * len(terms), work.qubits)

    def number(mode: int) -> list[tuple[int, str]]:
        return [(mode, "+"), (mode, "-")]

    hops = [operator([(a, "+"), (b, "-")], [(b, "+"), (a, "-")]) for a, b in work.hops]
    repulsions = [operator(number(a) + number(b)) for a, b in work.pairs]
    angles = [work.STEP] * len(hops) + [-work.REPULSION * work.STEP] * len(repulsions)
    circuit = Circuit(
        gates=[ExpGate(generator) for generator in (hops + repulsions) * work.layers],
        system_size=work.qubits,
        parameters=angles * work.layers,
    )
    op = operator(number(work.measured))

    def run() -> tuple[int, float]:
        propagator = MajoranaPropagator(
            op, work.occupied, cutoff=10, cutoff_type="support", lower_atol=work.threshold
        )
        propagator.propagate(circuit)
        return propagator.size(), propagator.expectation_value()

    return run
