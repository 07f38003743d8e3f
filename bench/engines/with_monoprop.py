from monoprop import Circuit, ExpGate, Pauli, PauliOperator, PauliPropagator

from circuits import Propagation, Sum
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
        if work.echo:
            own = propagator.evolved_operator_coefficients([Pauli(*work.observable[0][0])])
            return propagator.size(), float(own[0].real)
        return propagator.size(), propagator.expectation_value()

    return run
