from typing import Any

import fastfermion as ff

from engines import Timed, label, timed_algebra
from workloads import Algebra, Sum


def algebra(work: Algebra) -> Timed:
    def build(terms: Sum) -> Any:
        total = ff.PauliPolynomial()
        for string, c in terms:
            total += c * ff.PauliPolynomial(ff.PauliString(label(string)) if string[0] else 1)
        return total

    # It keeps terms that cancel, which would slow the next product.
    return timed_algebra(
        work, build, lambda a, b: ff.commutator(a, b).compress(0), lambda a, b: (a * b).compress(0)
    )
