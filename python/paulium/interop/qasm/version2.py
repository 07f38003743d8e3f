"""OpenQASM 2: includes are spliced in here, and Qiskit parses the whole."""

from __future__ import annotations

import bisect
import dataclasses
import re
from pathlib import Path
from typing import Any

from qiskit import ClassicalRegister, QiskitError, qasm2
from qiskit.circuit import Barrier
from qiskit.circuit.library import IGate
from qiskit.quantum_info import Operator

from paulium._core import Circuit
from paulium.files.text import Opener
from paulium.interop.limits import check_expansion
from paulium.interop.qasm import dialects
from paulium.interop.qasm.sources import INCLUDE, LIBRARIES, Includes, check_bits, without_comments
from paulium.interop.qiskit import circuits as qiskit_circuits

# These read spliced code, which has no comments, and no strings if it is valid.
_REGISTER = re.compile(r"\b[qc]reg\s+(\w+)\s*\[\s*(\d+)\s*\]")
_DEFINITION = re.compile(r"\bgate\s+(\w+)[^{};]*\{([^{}]*)\}")
_UNUSUAL_NAME = re.compile(r"(?=[A-Z_])(?<![\w.])(?!(?:U|CX|OPENQASM)\b)")
# Qiskit gives no line for it, or panics.
_TOO_LONG = re.compile(r"(?:\[|==)\s*\d{19}")
_DIALECT = re.compile(
    r"\b(?:if\s*\((?!\s*\w+\s*==\s*\d+\s*\))(?P<test>[^()]+)\)"
    r"|(?P<target>\w+(?:\s*\[\s*\d+\s*\])?)\s*=(?!=)(?P<value>[^;]*)"
    r"|(?P<idle>gphase\s*\([^;{}]*\)|id\b|barrier\b)(?P<operands>(?:\s*\w+\[\d+\],?)*)\s*(?=;))"
)


class _Spliced:
    """A program as one text, which knows where each of its lines came from."""

    def __init__(self, text: str, path: Path, opener: Opener) -> None:
        self.libraries: set[str] = set()
        self.own_qelib = ""
        self._includes = Includes(path, opener)
        self._pieces: list[str] = []
        # For each piece: its first line in the whole, the includes above it, its line in its file.
        self._origins: list[tuple[int, str, int]] = []
        self._lines = 1
        self._add(text, "")
        self.code = code = "\n".join(self._pieces)
        self.own_names = {x[1] for kind in (_DEFINITION, _REGISTER) for x in kind.finditer(code)}

    def _add(self, text: str, above: str) -> None:
        code, start, line = without_comments(text), 0, 1
        for found in INCLUDE.finditer(code):
            line = self._add_piece(code[start : found.start()], above, line)
            try:
                self._include(found[1][1:-1], f"{above}line {line}: ")
            except ValueError as error:
                raise ValueError(f"line {line}: {error}") from None
            start, line = found.end(), line + found[0].count("\n")
        self._add_piece(code[start:], above, line)

    def _add_piece(self, piece: str, above: str, line: int) -> int:
        self._pieces.append(piece)
        self._origins.append((self._lines, above, line))
        self._lines += piece.count("\n") + 1
        return line + piece.count("\n")

    def _include(self, name: str, above: str) -> None:
        if name in self.libraries:
            return
        if name in LIBRARIES:
            self.libraries.add(name)
            # Quantinuum's files declare their gates opaque, so a copy has nothing to add.
            if name != "qelib1.inc" or not self._includes.find(name):
                return
        first = len(self._pieces)
        with self._includes.open(name) as text:
            self._add(text, f"{above}{name}: ")
        if name == "qelib1.inc":
            self.own_qelib = "\n".join(self._pieces[first:])

    def place(self, line: int) -> str:
        after = bisect.bisect_right(self._origins, line, key=lambda origin: origin[0])
        first, above, own = self._origins[after - 1]
        return f"{above}line {own + line - first}"

    def refusal(self, offset: int, cause: object) -> ValueError:
        line = self.code.count("\n", 0, offset) + 1
        return ValueError(f"{self.place(line)}: {cause}")


def read(text: str, path: Path, opener: Opener) -> Circuit:
    source = _Spliced(text, path, opener)
    _check_size(source)
    if found := _TOO_LONG.search(source.code):
        raise source.refusal(found.start(), "the integer is past the limit of 18 digits")
    # Qiskit takes only names that start in lower case, so the others get a prefix that none has.
    prefix = "name_"
    while prefix in source.code:
        prefix += "x" * len(prefix)
    added = _standardise(source, prefix)
    code = source.code

    def parse(program: str, gates: list[Any]) -> Any:
        return qasm2.loads(
            _UNUSUAL_NAME.sub(prefix, program),
            include_path=(),
            custom_instructions=[
                dataclasses.replace(gate, name=_UNUSUAL_NAME.sub(prefix, gate.name))
                for gate in gates
            ],
            custom_classical=qasm2.LEGACY_CUSTOM_CLASSICAL,
        )

    try:
        known = _known_gates(source, parse) + added
        return qiskit_circuits.convert_circuit(parse(code, known))
    except (qasm2.QASM2Error, RecursionError) as error:
        cause = getattr(error, "message", str(error)).replace(prefix, "")
        cause = re.sub(r"^<input>:(\d+),\d+", lambda found: source.place(int(found[1])), cause)
        raise ValueError(f"not valid OpenQASM 2: {cause}") from None
    except qiskit_circuits.InstructionError as error:
        # The parser keeps no lines, so find the shortest prefix that has the instruction.
        ends = [found.end() for found in re.finditer(r"\{[^}]*\}|;", code)]
        place = bisect.bisect_right(
            ends[:-1], error.index, key=lambda end: len(parse(code[:end], known).data)
        )
        raise source.refusal(ends[place], str(error).replace(prefix, "")) from None


def _standardise(source: _Spliced, prefix: str) -> list[Any]:
    """Rewrites each `_DIALECT`, on its own lines, as calls of the instructions that it returns."""
    registers = {
        found[1]: ClassicalRegister(int(found[2]), _UNUSUAL_NAME.sub(prefix, found[1]))
        for found in _REGISTER.finditer(source.code)
        if found[0][0] == "c"
    }
    flag, stores = prefix + "flag", []

    def rewritten(found: re.Match[str]) -> str:
        lines = "\n" * found[0].count("\n")
        if found["idle"]:
            # PennyLane gives gphase and id any number of qubits. pytket's barriers may name bits.
            name, operands = (
                found["idle"].partition("(")[0].strip(),
                re.findall(r"(\w+)\[", found[0]),
            )
            odd = {"id": len(operands) != 1, "barrier": registers.keys() & operands}.get(name, True)
            return prefix + "idle" + lines if odd and name not in source.own_names else found[0]
        before = after = ""
        if found["test"]:
            # Neither start can follow another `if`, which would leave the flag as it was.
            before, after = ";" if flag in registers else f"creg {flag}[1];", f";if({flag}==1)"
            registers[flag] = ClassicalRegister(1, flag)
        target, value = found["target"] or flag, found["value"] or f"({found['test']})!=0"
        try:
            stores.append(dialects.assignment(target, value, registers))
        except ValueError as error:
            raise source.refusal(found.start(), error) from None
        return f"{before}{prefix}store({len(stores) - 1}){after}{lines}"

    source.code = _DIALECT.sub(rewritten, source.code)
    return [
        qasm2.CustomInstruction(prefix + "store", 1, 0, lambda k: stores[int(k)], builtin=True),
        qasm2.CustomInstruction(prefix + "idle", 0, 0, lambda: Barrier(0), builtin=True),
    ]


def _check_size(source: _Spliced) -> None:
    """Qiskit makes an object for each bit and each instruction before we see the circuit."""
    declared = 0.0
    known: dict[str, tuple[int, int]] = {}
    try:
        for found in _REGISTER.finditer(source.code):
            check_bits(declared := declared + float(found[2]))
        for found in _DEFINITION.finditer(source.code):
            names = re.findall(r"(?:^|;)\s*(\w+)", found[2])
            calls = [known.get(name, (1, 0)) for name in names] or [(1, 0)]
            known[found[1]] = sum(size for size, _ in calls), 1 + max(depth for _, depth in calls)
            check_expansion(*known[found[1]])
    except ValueError as error:
        raise source.refusal(found.start(), f"{found[1]}: {error}") from None


def _known_gates(source: _Spliced, parse: Any) -> list[Any]:
    """The gates that need no definition. A name that the program defines is the program's."""
    gates = {gate.name: gate for gate in qasm2.LEGACY_CUSTOM_INSTRUCTIONS}
    # Qiskit takes only whole numbers for these waits, and makes that many gates for u0.
    for name in ("u0", "delay"):
        gates[name] = dataclasses.replace(gates[name], constructor=lambda _: IGate())
    if source.libraries - {"qelib1.inc"}:
        gates |= {gate.name: gate for gate in dialects.quantinuum_gates()}
        for found in re.finditer(r"\b(?:cu3|c3sqrtx)\b", source.code):
            if found[0] not in source.own_names:
                cause = f"hqslib1.inc and pytket differ on {found[0]}: define it in the file"
                raise source.refusal(found.start(), cause)
    own = source.own_names - _standard_definitions(source.own_qelib, gates, parse)
    return [
        dataclasses.replace(gate, builtin=gate.builtin or bool(source.libraries))
        for gate in gates.values()
        if gate.name not in own
    ]


def _standard_definitions(code: str, gates: dict[str, Any], parse: Any) -> set[str]:
    """The gates to which a copy of qelib1.inc gives the usual meaning. Ours are cheaper."""
    defined = {found[1] for found in _DEFINITION.finditer(code)}
    others = [gate for gate in gates.values() if gate.name not in defined]
    same = set()
    for name in defined & gates.keys():
        angles = [0.37, 1.13, -2.29, 0.71][: gates[name].num_params]
        width = gates[name].num_qubits
        qubits = ",".join(f"probe[{q}]" for q in range(width))
        call = f"qreg probe[{width}]; {name}({','.join(map(str, angles))}) {qubits};"
        try:
            theirs = Operator(parse(code + call, others))
        except QiskitError:
            continue
        if theirs.equiv(gates[name].constructor(*angles), rtol=0, atol=1e-13):
            same.add(name)
    return same
