from typing import Any

from zixy.qubit import Qubits, pauli

from circuits import Sum
from engines import label, timed_algebra
from timer import Call
from workloads import Algebra


def algebra(work: Algebra) -> Call:
    def build(terms: Sum) -> Any:
        text = ", ".join(f"({c}, {label(string)})" for string, c in terms)
        return pauli.ComplexTermSum.from_str(text, Qubits.from_count(work.qubits))

    def nonzero(op: Any) -> Any:
        return op.filter_nonzero() if work.repeats > 1 or work.squared else op

    return timed_algebra(
        work, build, lambda a, b: nonzero(a.commutator(b)), lambda a, b: nonzero(a * b)
    )
