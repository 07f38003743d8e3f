from typing import Any

from pauliengine import QubitHamiltonian

from circuits import Sum
from engines import Timed, timed_algebra
from workloads import Algebra


def algebra(work: Algebra) -> Timed:
    def build(terms: Sum) -> Any:
        return QubitHamiltonian(
            [(c, dict(zip(on, letters, strict=True))) for (letters, on), c in terms]
        )

    return timed_algebra(work, build, lambda a, b: a.commutator(b))
