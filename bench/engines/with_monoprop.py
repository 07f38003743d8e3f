from monoprop import Circuit, ExpGate, Pauli, PauliOperator, PauliPropagator

from engines import Timed
from workloads import Propagation, String


def propagation(work: Propagation) -> Timed:
    def operator(string: String) -> PauliOperator:
        return PauliOperator({Pauli(*string): 1.0}, num_qubits=work.qubits)

    # Its gates are exp(+i angle P).
    circuit = Circuit(
        gates=[ExpGate(operator(string)) for string, _ in work.rotations],
        system_size=work.qubits,
        parameters=[-angle / 2 for _, angle in work.rotations],
    )

    def run() -> tuple[int, float]:
        propagator = PauliPropagator(
            operator(work.observable), [], cutoff=work.qubits, lower_atol=work.threshold
        )
        propagator.propagate(circuit)
        return propagator.size(), propagator.expectation_value()

    return run
