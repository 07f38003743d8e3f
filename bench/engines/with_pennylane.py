from typing import Any

from pennylane.pauli import PauliSentence, PauliWord

from circuits import Sum
from engines import timed_algebra
from timer import Call
from workloads import Algebra


def algebra(work: Algebra) -> Call:
    def build(terms: Sum) -> Any:
        words = (PauliWord(dict(zip(on, letters, strict=True))) for (letters, on), _ in terms)
        return PauliSentence(zip(words, (c for _, c in terms), strict=True))

    def nonzero(op: Any) -> Any:
        return PauliSentence({word: c for word, c in op.items() if c})

    return timed_algebra(
        work, build, lambda a, b: nonzero(a.commutator(b)), lambda a, b: nonzero(a @ b)
    )
