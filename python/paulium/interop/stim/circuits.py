"""Stim's circuits."""

from __future__ import annotations

import functools
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from paulium import _checks, _core
from paulium._core import Circuit
from paulium.interop.limits import check_expansion
from paulium.interop.stim.records import Record
from paulium.operators.labels import raw_string

_CLIFFORDS = {"S_DAG": "sdg", "SQRT_X": "sx", "SQRT_X_DAG": "sxdg"} | {
    name: name.lower() for name in ("H", "S", "X", "Y", "Z", "CX", "CY", "CZ", "SWAP", "ISWAP")
}
# These leave the state alone.
_INERT = {"TICK", "DETECTOR", "OBSERVABLE_INCLUDE", "QUBIT_COORDS", "SHIFT_COORDS"}
_INERT |= {"I", "II", "I_ERROR", "II_ERROR"}
_MEASUREMENTS = {"M": "Z", "MX": "X", "MY": "Y", "MXX": "XX", "MYY": "YY", "MZZ": "ZZ"}
# A reset discards the qubit, so a measurement just before it changes nothing.
_RESETS = {"R": (), "RX": ("h",), "RY": ("h", "s")}
_RESETS |= {"M" + name: gates for name, gates in _RESETS.items()}
_PAIRS = [first + second for first in "IXYZ" for second in "IXYZ"][1:]
_LINE_TAG = "paulium line "
_BRACE_OR_SKIPPED = re.compile(r"\[[^\]\n]*\]?|#.*|[{}]")


def convert_circuit(source: Any) -> Circuit:
    stim = _checks.extra("stim", "stim")
    if isinstance(source, str):
        source = _parse(stim, source)
    elif not isinstance(source, stim.Circuit):
        raise _checks.wrong_type("circuit", "a stim.Circuit or its text", source)
    converter = _Converter(stim, source.num_qubits)
    converter.size(source)
    circuit = converter.convert(source)
    return converter.record.deferral.finish() if converter.record else circuit


def _parse(stim: Any, text: str) -> Any:
    """Stim keeps no line numbers, so a tagged TICK goes before each line."""
    lines = text.split("\n")
    depth = 0
    for token in _BRACE_OR_SKIPPED.findall(text):
        depth += (token == "{") - (token == "}")
        check_expansion(0, depth)
    marked = "".join(f"TICK[{_LINE_TAG}{k}]\n{line}\n" for k, line in enumerate(lines, start=1))
    try:
        return stim.Circuit(marked)
    except (ValueError, IndexError) as error:
        cause = str(error).partition("\n")[0]
    for number, line in enumerate(lines, start=1):
        tokens = _BRACE_OR_SKIPPED.findall(line)
        try:
            if "}" not in tokens:
                stim.Circuit(line + "\n}" * tokens.count("{") + "\n")
        except (ValueError, IndexError):
            raise ValueError(f"not valid stim: line {number}: {cause}") from None
    raise ValueError(f"not valid stim: {cause}")


class _Converter:
    """`record` is None unless a gate reads it. Then all gates go to its circuit."""

    def __init__(self, stim: Any, num_qubits: int) -> None:
        self._stim = stim
        self._num_qubits = num_qubits
        self._line = ""
        self.record: Record | None = None

    def _items(self, block: Any) -> Iterator[tuple[str, Any]]:
        """What acts on the state, each with its place."""
        for number, item in enumerate(block, start=1):
            if item.name == "TICK" and item.tag.startswith(_LINE_TAG):
                self._line = "line " + item.tag.removeprefix(_LINE_TAG)
            elif item.name not in _INERT:
                yield f"{self._line or f'instruction {number}'} ({item.name})", item

    def size(self, block: Any, depth: int = 0) -> int:
        """The targets that the block has once its loops are unrolled."""
        total = 0
        for place, item in self._items(block):
            with _placed(place):
                check_expansion(0, depth)
                if item.name == "REPEAT":
                    total += item.repeat_count * self.size(item.body_copy(), depth + 1)
                else:
                    total += max(len(item.target_groups()), 1)
                    if not self.record and any(map(_is_classical, item.targets_copy())):
                        self.record = Record(self._num_qubits)
                check_expansion(total)
        return total

    def convert(self, block: Any) -> Circuit:
        own = Circuit(self._num_qubits)

        def circuit() -> Circuit:
            return self.record.deferral.circuit if self.record else own

        chain: list[tuple[float, dict[int, str]]] = []
        for place, item in self._items(block):
            with _placed(place):
                if item.name == "ELSE_CORRELATED_ERROR":
                    self._lengthen(chain, item)
                    continue
                if item.name == "MPAD":
                    for target in item.targets_copy():
                        self._note({}, bool(target.value), item)
                    continue
                _add_chain(circuit(), chain)
                chain = []
                if item.name == "E":
                    chain.append(self._error(item))
                elif item.name == "REPEAT" and self.record:
                    body = item.body_copy()
                    for _ in range(item.repeat_count if self.size(body) else 0):
                        self.convert(body)
                elif item.name == "REPEAT":
                    own.extend(self.convert(item.body_copy()).repeated(item.repeat_count))
                elif not self.record:
                    self._add(own, item, item.target_groups())
                else:
                    for group in item.target_groups():
                        self._add_recorded(self.record, item, group)
        _add_chain(circuit(), chain)
        return own

    def _note(self, letters: dict[int, str], inverted: bool, item: Any) -> None:
        if self.record:
            self.record.measure(letters, inverted, item.gate_args_copy())

    def _add_recorded(self, record: Record, item: Any, group: list[Any]) -> None:
        """One gate of an instruction. Each result is noted just before its measurement acts."""
        name = item.name
        if any(map(_is_classical, group)):
            record.feed_forward(name, group)
            return
        if name == "MPP":
            phase, letters = self._product(group)
            self._note(letters, phase.real < 0, item)
        elif basis := _MEASUREMENTS.get(name.replace("MR", "M")):
            letters = dict(zip((target.value for target in group), basis, strict=True))
            self._note(letters, sum(t.is_inverted_result_target for t in group) % 2 == 1, item)
        elif name.startswith("HERALDED"):
            record.herald(1)
        self._add(record.deferral.circuit, item, [group])

    def _error(self, item: Any) -> tuple[float, dict[int, str]]:
        return item.gate_args_copy()[0], self._product(item.targets_copy())[1]

    def _lengthen(self, chain: list[tuple[float, dict[int, str]]], item: Any) -> None:
        if not chain:
            raise ValueError("it must directly follow an E or another ELSE_CORRELATED_ERROR")
        p, letters = self._error(item)
        chain.append((p * max(1 - sum(earlier for earlier, _ in chain), 0), letters))
        if len({qubit for _, error in chain for qubit in error}) > 3:
            raise ValueError("a chain of errors that exclude each other may span three qubits")

    def _product(self, targets: list[Any]) -> tuple[complex, dict[int, str]]:
        """The phase and the letters of a product in which a qubit may come more than once."""
        phase, letters = 1 + 0j, dict[int, str]()
        string = self._stim.PauliString
        for target in targets:
            if target.is_combiner:
                continue
            factor = string(letters.get(target.value, "I")) * string(target.pauli_type)
            phase *= -factor.sign if target.is_inverted_result_target else factor.sign
            letters[target.value] = "IXYZ"[factor[0]]
        return phase, {qubit: letter for qubit, letter in letters.items() if letter != "I"}

    def _add_products(self, circuit: Circuit, item: Any, groups: list[list[Any]]) -> None:
        for group in groups:
            phase, letters = self._product(group)
            if phase.imag:
                raise ValueError("a product of Paulis is not Hermitian")
            if item.name == "MPP":
                circuit.pauli_error(0.5, _string(letters))
            else:
                turn = phase.real if item.name == "SPP" else -phase.real
                circuit.pauli_rotation(turn * math.pi / 2, {}, _string(letters))

    def _add(self, circuit: Circuit, item: Any, groups: list[list[Any]]) -> None:
        name, numbers = item.name, item.gate_args_copy()
        if name in ("MPP", "SPP", "SPP_DAG"):
            self._add_products(circuit, item, groups)
            return
        qubits = [target.qubit_value for group in groups for target in group]
        if name in _CLIFFORDS:
            circuit.clifford(_CLIFFORDS[name], qubits)
        elif name in _RESETS:
            distinct = list(dict.fromkeys(qubits))
            circuit.noise("reset", [], distinct)
            for gate in _RESETS[name]:
                circuit.clifford(gate, distinct)
        elif name in _MEASUREMENTS:
            # Averaged over its outcomes, a measurement of P applies P half of the time.
            for group in groups:
                letters = zip((target.value for target in group), _MEASUREMENTS[name], strict=True)
                circuit.pauli_error(0.5, _string(dict(letters)))
        elif self._stim.gate_data(name).is_unitary:
            circuit.unitary(_clifford_matrix(self._stim, name), qubits)
        else:
            _add_noise(circuit, name, numbers, qubits)


def _is_classical(target: Any) -> bool:
    return bool(target.is_measurement_record_target or target.is_sweep_bit_target)


@contextmanager
def _placed(place: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{place}: {error}") from None


def _add_noise(circuit: Circuit, name: str, numbers: list[float], qubits: list[int]) -> None:
    if name in ("X_ERROR", "Y_ERROR", "Z_ERROR"):
        circuit.noise(
            "pauli_channel", [numbers[0] * (letter == name[0]) for letter in "XYZ"], qubits
        )
    elif name == "DEPOLARIZE1":
        circuit.noise("depolarize", numbers, qubits)
    elif name == "DEPOLARIZE2":
        circuit.noise("depolarize2", numbers, qubits)
    elif name in ("PAULI_CHANNEL_1", "HERALDED_PAULI_CHANNEL_1"):
        circuit.noise("pauli_channel", numbers[-3:], qubits)
    elif name == "HERALDED_ERASE":
        circuit.noise("depolarize", [0.75 * numbers[0]], qubits)
    elif name == "PAULI_CHANNEL_2":
        circuit.kraus(_mixture(list(zip(numbers, _PAIRS, strict=True))), qubits)
    else:
        raise ValueError("Paulium does not know this instruction")


def _add_chain(circuit: Circuit, chain: list[tuple[float, dict[int, str]]]) -> None:
    """Errors of which one at most happens, each with its overall probability."""
    qubits = sorted({qubit for _, letters in chain for qubit in letters})
    if len(chain) == 1:
        circuit.pauli_error(chain[0][0], _string(chain[0][1]))
    elif qubits:
        errors = [(p, "".join(letters.get(q, "I") for q in qubits)) for p, letters in chain]
        circuit.kraus(_mixture(errors), qubits)


def _mixture(errors: list[tuple[float, str]]) -> list[Any]:
    nothing = 1 - sum(p for p, _ in errors), "I" * len(errors[0][1])
    return [
        (math.sqrt(p) * _pauli_entries(label)).tolist() for p, label in [nothing, *errors] if p > 0
    ]


@functools.cache
def _pauli_entries(label: str) -> Any:
    return _core.to_matrix(_core.PauliSum.from_labels([label], [1], len(label))).ravel()


@functools.cache
def _clifford_matrix(stim: Any, name: str) -> list[complex]:
    rough = stim.gate_data(name).tableau.to_unitary_matrix(endian="big").astype(complex)
    # Stim's matrix has single precision. Up to a common factor its entries are 0 or powers of i.
    exact = np.round(rough / rough.flat[np.abs(rough).argmax()])
    return list((exact / np.linalg.norm(exact[0])).ravel())


def _string(letters: dict[int, str]) -> _core.PauliString:
    return raw_string(" ".join(f"{letter}{qubit}" for qubit, letter in letters.items()) or "I")
