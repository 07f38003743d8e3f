"""Random programs with feed-forward, and their exact states, branch by branch."""

import operator

import numpy as np

from noise_support import damping
from support import FIXED_GATES, embedded, ket, rotation

QUBITS, BITS = 3, 3
TESTS = {"==": operator.eq, "!=": operator.ne, "<": operator.lt, ">=": operator.ge}
JOINS = {"&&": operator.and_, "||": operator.or_, "^": operator.xor}


def random_condition(rng, depth=0):
    kind = rng.choice(["bit", "bit", "test", *["join", "not"] * (depth < 2)])
    if kind == "bit":
        return "bit", int(rng.integers(BITS))
    if kind == "test":
        return str(rng.choice(list(TESTS))), int(rng.integers(2**BITS))
    if kind == "not":
        return "!", random_condition(rng, depth + 1)
    return str(rng.choice(list(JOINS))), *(random_condition(rng, depth + 1) for _ in range(2))


def holds(condition, number):
    kind, *parts = condition
    if kind == "bit":
        return bool(number >> parts[0] & 1)
    if kind in TESTS:
        return TESTS[kind](number, parts[0])
    truths = [holds(part, number) for part in parts]
    return not truths[0] if kind == "!" else JOINS[kind](*truths)


def random_program(rng, length, depth=0):
    program = []
    for _ in range(length):
        a, b = map(int, rng.permutation(QUBITS)[:2])
        kinds = ["rx", "ry", "ry", "h", "x", "cx", "swap", "measure", "measure", "reset"]
        kind = str(rng.choice(kinds + ["if"] * 3 * (depth < 2)))
        if kind == "if":
            blocks = (random_program(rng, rng.integers(k, 3), depth + 1) for k in (1, 0))
            program.append((kind, random_condition(rng), *blocks))
        elif kind == "measure":
            program.append((kind, a, int(rng.integers(BITS))))
        elif kind in ("rx", "ry"):
            program.append((kind, float(rng.uniform(0.5, 2.5)), a))
        else:
            program.append((kind, a, b) if kind in ("cx", "swap") else (kind, a))
    return program


def whole_program(rng):
    """It ends with gates on all qubits, so that no measurement is final."""
    turns = [("ry", float(rng.uniform(0.5, 2.5)), q) for q in range(QUBITS)]
    reads = [("measure", q, q) for q in range(2)]
    return [*turns, *reads, *random_program(rng, 10), *turns]


def _run(program, number, rho):
    """The classical bits and the state of each branch."""
    branches = {number: rho}
    for kind, *rest in program:
        later = {}
        for bits, state in branches.items():
            for outcome, part in _step(kind, rest, bits, state):
                later[outcome] = later.get(outcome, 0) + part
        branches = later
    return branches.items()


def _step(kind, rest, bits, rho):
    def after(matrix, targets):
        whole = embedded(matrix, targets, QUBITS)
        return whole @ rho @ whole.conj().T

    if kind == "if":
        return _run(rest[1] if holds(rest[0], bits) else rest[2], bits, rho)
    if kind == "measure":
        qubit, bit = rest
        return [
            (bits & ~(1 << bit) | v << bit, after(np.diag([1 - v, v]), [qubit])) for v in (0, 1)
        ]
    if kind == "reset":
        return [(bits, after(matrix, rest)) for matrix in damping(1)]
    if kind in FIXED_GATES:
        return [(bits, after(FIXED_GATES[kind], rest))]
    return [(bits, after(rotation(rest[0], kind[1].upper()), rest[1:]))]


def final_state(program, state):
    return sum(rho for _, rho in _run(program, 0, np.outer(ket(state), ket(state).conj())))
