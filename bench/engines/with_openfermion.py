from typing import Any

from openfermion import QubitOperator, commutator

from circuits import Sum
from engines import label, timed_algebra
from timer import Call
from workloads import Algebra


def algebra(work: Algebra) -> Call:
    def build(terms: Sum) -> Any:
        total = QubitOperator()
        for string, c in terms:
            total.terms |= QubitOperator(label(string), c).terms
        return total

    return timed_algebra(work, build, commutator, size=lambda op: len(op.terms))
