from typing import Any

from qiskit.quantum_info import SparsePauliOp

from circuits import Sum
from engines import timed_algebra
from timer import Call
from workloads import Algebra


def algebra(work: Algebra) -> Call:
    def build(terms: Sum) -> Any:
        return SparsePauliOp.from_sparse_list([(*string, c) for string, c in terms], work.qubits)

    return timed_algebra(
        work, build, lambda a, b: (a @ b - b @ a).simplify(0), lambda a, b: (a @ b).simplify(0)
    )
