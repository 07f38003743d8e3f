from typing import Any

from pauliengine import QubitHamiltonian

from circuits import Sum
from engines import timed_algebra
from timer import Call
from workloads import Algebra


def algebra(work: Algebra) -> Call:
    def build(terms: Sum) -> Any:
        return QubitHamiltonian(
            [(c, dict(zip(on, letters, strict=True))) for (letters, on), c in terms]
        )

    return timed_algebra(work, build, lambda a, b: a.commutator(b))
