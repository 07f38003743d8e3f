from typing import Any

import fastfermion as ff

from circuits import Propagation, Sum
from engines import in_terms_of, label, timed_algebra
from timer import Call, Figures
from workloads import Algebra


def build(terms: Sum) -> Any:
    total = ff.PauliPolynomial()
    for string, c in terms:
        total += c * ff.PauliPolynomial(ff.PauliString(label(string)) if string[0] else 1)
    return total


def propagation(work: Propagation) -> Call | None:
    gates = in_terms_of(work, ("cz",))
    if gates is None or work.qubits > ff.MAX_QUBITS:
        return None
    circuit = [ff.ROT(*gate) if gate.is_rotation else ff.CZ(*gate.qubits) for gate in gates]
    op = build(work.observable)

    def run() -> Figures:
        evolved = ff.propagate(circuit, op, mincoeff=work.threshold)
        return {"terms": len(evolved), "value": evolved.overlapwithzero().real}

    return run


def algebra(work: Algebra) -> Call:
    # It keeps terms that cancel, which would slow the next product.
    return timed_algebra(
        work, build, lambda a, b: ff.commutator(a, b).compress(0), lambda a, b: (a * b).compress(0)
    )
