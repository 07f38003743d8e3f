"""One module for each engine, named `with_ENGINE`.

It has a function for each kind of workload that it can do. The function builds the inputs, which
is not timed, and returns the call to time. That call returns the number of terms and a value.
"""

import operator
from collections.abc import Callable
from typing import Any

from workloads import Algebra, String, Sum

Timed = Callable[[], tuple[int, float]]
Binary = Callable[[Any, Any], Any]


def label(string: String) -> str:
    return " ".join(f"{letter}{qubit}" for letter, qubit in zip(*string, strict=True))


def timed_algebra(
    work: Algebra,
    build: Callable[[Sum], Any],
    commutator: Binary,
    product: Binary = operator.mul,
    size: Callable[[Any], int] = len,
) -> Timed:
    """Algebra workloads have no value. Their term counts tell whether engines agree."""
    left = build(work.left)
    if work.squared:
        left = product(left, left)
    right = left if work.right is work.left else build(work.right)
    operation = product if work.operation == "product" else commutator

    def run() -> tuple[int, float]:
        result = right
        for _ in range(work.repeats):
            result = operation(left, result)
        return size(result), 0

    return run
