"""Cirq's measurement keys, and conditions on them."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterator
from typing import Any

import cirq
import sympy

from paulium.interop import conditions
from paulium.interop.conditions import Formula, Refusal, Word
from paulium.interop.steps import Readout, Step

_CONNECTIVES = {sympy.And: "&&", sympy.Or: "||", sympy.Xor: "^"}


class Records:
    """The cells of each measurement so far."""

    def __init__(self) -> None:
        self._numbers = itertools.count()
        self._words: dict[Any, list[Word]] = {}

    def measure(self, gate: Any, qubits: list[int]) -> Iterator[Step]:
        cells = [next(self._numbers) for _ in qubits]
        word: list[Formula] = list(cells)
        flips = [(0.0, 0.0)] * len(qubits)
        for places, chances in gate.confusion_map.items():
            for k in places:
                if len(places) > 1:
                    word[k] = Refusal("a condition cannot read bits that share a confusion matrix")
                else:
                    flips[k] = float(chances[0][1]), float(chances[1][0])
        word = conditions.combined("^", word, list(map(bool, gate.full_invert_mask())))
        # Cirq's first qubit is the most significant.
        self._words.setdefault(gate.mkey, []).append(word[::-1])
        yield Step("measure", qubits, Readout(cells, flips))

    def formula(self, condition: Any) -> Formula:
        if isinstance(condition, cirq.SympyCondition):
            return conditions.nonzero(self._symbolic(condition.expr))
        if isinstance(condition, cirq.KeyCondition):
            return conditions.nonzero(self._word(condition.key, condition.index))
        if type(condition).__name__ != "BitMaskKeyCondition":
            raise ValueError(f"Paulium does not know conditions such as {type(condition).__name__}")
        word = self._word(condition.key, condition.index)
        if condition.bitmask is not None:
            word = conditions.combined("&", word, conditions.constant(condition.bitmask))
        test = "==" if condition.equal_target else "!="
        return conditions.combined(test, word, conditions.constant(condition.target_value))[0]

    def _word(self, key: Any, index: int = -1) -> Word:
        try:
            return self._words.get(key, [])[index]
        except IndexError:
            raise ValueError(f"no MeasurementGate before it has given the key {key}") from None

    def _symbolic(self, node: Any) -> Word:
        if isinstance(node, sympy.Indexed) and node.indices[0].is_Integer:
            bits = self._symbolic(node.base.label)[::-1]
            if not -len(bits) <= node.indices[0] < len(bits):
                raise ValueError(f"{node} is out of range for a key of {len(bits)} bit(s)")
            return [bits[int(node.indices[0])]]
        if isinstance(node, sympy.Symbol):
            return self._word(cirq.MeasurementKey.parse_serialized(node.name))
        if node in (sympy.true, sympy.false):
            return [bool(node)]
        if node.is_Integer and node >= 0:
            return conditions.constant(int(node))
        if node.is_Relational:
            return conditions.combined(node.rel_op, *map(self._symbolic, node.args))
        if type(node) not in (*_CONNECTIVES, sympy.Not):
            raise ValueError(f"{conditions.UNSUPPORTED}{node}")
        truths = [[conditions.nonzero(self._symbolic(part))] for part in node.args]
        if isinstance(node, sympy.Not):
            return [conditions.negation(truths[0][0])]
        return functools.reduce(
            functools.partial(conditions.combined, _CONNECTIVES[type(node)]), truths
        )
