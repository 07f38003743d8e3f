import os

from propaq.circuits import PauliCircuit
from propaq.datatypes import PauliString, PauliTermSum
from propaq.propagators import PauliPropagator
from propaq.truncation import TruncationPolicy

from circuits import Propagation, String
from engines import in_terms_of
from timer import Call, Figures


def propagation(work: Propagation) -> Call | None:
    def pauli(string: String) -> PauliString:
        x, z = (sum(1 << q for p, q in zip(*string, strict=True) if p != other) for other in "ZX")
        return PauliString(x, z, work.qubits)

    if (gates := in_terms_of(work)) is None:
        return None
    circuit = PauliCircuit.from_generators_and_angles(
        [pauli(gate[:2]) for gate in gates], [gate.value for gate in gates]
    )
    op = PauliTermSum()
    for string, c in work.observable:
        op.add(pauli(string), c)
    propagator = PauliPropagator(
        truncation=TruncationPolicy(coeff_cutoff=work.threshold),
        n_threads=int(os.environ["RAYON_NUM_THREADS"]),
    )

    def run() -> Figures:
        result = propagator.expectation_value(op, circuit, initial_state=0)
        return {"terms": result.n_terms[-1], "value": result.expectation_value.real}

    return run
