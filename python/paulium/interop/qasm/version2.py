"""OpenQASM 2: includes are spliced in here, and Qiskit parses the whole."""

from __future__ import annotations

import bisect
import dataclasses
import math
import re
from pathlib import Path
from typing import Any

from paulium import _checks
from paulium._core import Circuit
from paulium.files.text import Opener
from paulium.interop.limits import check_expansion
from paulium.interop.qasm.sources import BLANK, COMMENT, Includes, check_bits
from paulium.interop.qiskit import circuits as qiskit_circuits

_LIBRARIES = ("qelib1.inc", "hqslib1.inc", "hqslib1_dev.inc")
_STRING = r""""[^"\n]*"|'[^'\n]*'"""
# Whichever starts first hides the other, as in a lexer. An open comment takes all that is left.
_STRING_OR_COMMENT = re.compile(rf"({_STRING})|{COMMENT}|(/\*(?s:.*))")
_INCLUDE = re.compile(rf"\binclude\s*({_STRING})\s*;")
# These read spliced code, which has no comments, and no strings if it is valid.
_REGISTER = re.compile(r"\b[qc]reg\s+(\w+)\s*\[\s*(\d+)\s*\]")
_DEFINITION = re.compile(r"\bgate\s+(\w+)[^{};]*\{([^{}]*)\}")
_UNUSUAL_NAME = re.compile(r"(?=[A-Z_])(?<![\w.])(?!(?:U|CX|OPENQASM)\b)")
# Qiskit gives no line for these, or panics.
_REFUSED = {
    re.compile(r"(?:\[|==)\s*\d{19}"): "the integer is past the limit of 18 digits",
    re.compile(r"=(?<!==)(?!=)"): "OpenQASM 2 has no assignments",
}


def is_version2(text: str, start: int) -> bool:
    """By the version statement at `start`, or without one by the library that is included."""
    if text.startswith("OPENQASM", start):
        number = BLANK.match(text, start + len("OPENQASM")).end()  # type: ignore[union-attr]
        return text.startswith("2", number)
    code = _without_comments(text)
    includes = (found for found in _INCLUDE.finditer(code) if found[1][1:-1] in _LIBRARIES)
    return next(includes, None) is not None


def _without_comments(text: str) -> str:
    return _STRING_OR_COMMENT.sub(
        lambda found: found[1] or found[2] or " " + "\n" * found[0].count("\n"), text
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
        self.code = "\n".join(self._pieces)

    def _add(self, text: str, above: str) -> None:
        code, start, line = _without_comments(text), 0, 1
        for found in _INCLUDE.finditer(code):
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
        if name in _LIBRARIES:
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
    qasm2 = _checks.extra("qiskit.qasm2", "qiskit")
    source = _Spliced(text, path, opener)
    _check_size(source)
    for pattern, cause in _REFUSED.items():
        if found := pattern.search(source.code):
            raise source.refusal(found.start(), cause)
    code = source.code
    # Qiskit takes only names that start in lower case, so the others get a prefix that none has.
    prefix = "name_"
    while prefix in code:
        prefix += "x" * len(prefix)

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
        known = _known_gates(source, qasm2, parse)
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


def _check_size(source: _Spliced) -> None:
    """Qiskit makes an object for each bit and each instruction before we see the circuit."""
    declared = 0.0
    known: dict[str, tuple[int, int]] = {}
    for found in _REGISTER.finditer(source.code):
        try:
            check_bits(declared := declared + float(found[2]))
        except ValueError as error:
            raise source.refusal(found.start(), error) from None
    for found in _DEFINITION.finditer(source.code):
        names = re.findall(r"(?:^|;)\s*(\w+)", found[2])
        calls = [known.get(name, (1, 0)) for name in names] or [(1, 0)]
        known[found[1]] = sum(size for size, _ in calls), 1 + max(depth for _, depth in calls)
        try:
            check_expansion(*known[found[1]])
        except ValueError as error:
            raise source.refusal(found.start(), f"{found[1]}: {error}") from None


def _known_gates(source: _Spliced, qasm2: Any, parse: Any) -> list[Any]:
    """The gates that need no definition. A name that the program defines is the program's."""
    from qiskit.circuit.library import IGate

    own = {found[1] for kind in (_DEFINITION, _REGISTER) for found in kind.finditer(source.code)}
    gates = {gate.name: gate for gate in qasm2.LEGACY_CUSTOM_INSTRUCTIONS}
    # Qiskit takes only whole numbers for these waits, and makes that many gates for u0.
    for name in ("u0", "delay"):
        gates[name] = dataclasses.replace(gates[name], constructor=lambda _: IGate())
    if source.libraries - {"qelib1.inc"}:
        gates |= {gate.name: gate for gate in _quantinuum_gates(qasm2)}
        for found in re.finditer(r"\b(?:cu3|c3sqrtx)\b", source.code):
            if found[0] not in own:
                cause = f"hqslib1.inc and pytket differ on {found[0]}: define it in the file"
                raise source.refusal(found.start(), cause)
    own -= _standard_definitions(source.own_qelib, gates, parse)
    return [
        dataclasses.replace(gate, builtin=gate.builtin or bool(source.libraries))
        for gate in gates.values()
        if gate.name not in own
    ]


def _standard_definitions(code: str, gates: dict[str, Any], parse: Any) -> set[str]:
    """The gates to which a copy of qelib1.inc gives the usual meaning. Ours are cheaper."""
    from qiskit.quantum_info import Operator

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
        except _checks.extra("qiskit", "qiskit").QiskitError:
            continue
        if theirs.equiv(gates[name].constructor(*angles), rtol=0, atol=1e-13):
            same.add(name)
    return same


def _quantinuum_gates(qasm2: Any) -> list[Any]:
    from qiskit import QuantumCircuit
    from qiskit.circuit import Barrier, library

    def rxxyyzz(alpha: float, beta: float, gamma: float) -> Any:
        body = QuantumCircuit(2, name="Rxxyyzz")
        body.rxx(alpha, 0, 1)
        body.ryy(beta, 0, 1)
        body.rzz(gamma, 0, 1)
        return body.to_gate()

    table = [
        ("U1q", 2, 1, library.RGate),
        ("Rz", 1, 1, library.RZGate),
        ("ZZ", 0, 2, lambda: library.RZZGate(math.pi / 2)),
        ("RZZ", 1, 2, library.RZZGate),
        ("Rxxyyzz", 3, 2, rxxyyzz),
        ("cs", 0, 2, library.CSGate),
        ("csdg", 0, 2, library.CSdgGate),
        ("sleep", 1, 1, lambda _: library.IGate()),
    ]
    for width in range(2, 21):
        for kind in ("order", "group"):
            table.append((f"{kind}{width}", 0, width, lambda width=width: Barrier(width)))
    return [qasm2.CustomInstruction(*row) for row in table]
