"""Circuit files, read by their makers' own parsers."""

from __future__ import annotations

import bisect
import copy
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

from paulium import _checks
from paulium.circuit import Circuit, check_expansion
from paulium.interop import qiskit_circuits, stim_circuits
from paulium.interop.text_files import read_text

_MAX_QUBITS = 1 << 24
_SUFFIXES = (".qasm", ".qasm2", ".qasm3", ".stim")
_COMMENT = re.compile(r"//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_REGISTER = re.compile(r"\b(?:[qc]reg\s+\w+|qubit|bit)\s*\[\s*([\d_]*\d)\s*\]")
_PHYSICAL_QUBIT = re.compile(r"\$(\d+)")
_ONE_STATEMENT = re.compile(r"[^;{}]*;")
_DEFINITION = re.compile(r"\bgate\s+(\w+)[^{};]*\{([^{}]*)\}")

# A QuantumCircuit, and a function from the index of one of its instructions to the file's line.
_Parsed: TypeAlias = tuple[Any, Callable[[int], int]]


class _ConditionError(ValueError):
    pass


def is_circuit_file(path: str | os.PathLike[str]) -> bool:
    with open(path, "rb") as file:
        start = file.read(4096)
    return Path(path).suffix.lower() in _SUFFIXES or b"OPENQASM" in start


def read_circuit(path: str | os.PathLike[str]) -> Circuit:
    text = read_text(_checks.path("path", path))
    try:
        if Path(path).suffix.lower() != ".stim":
            return _read_qasm(text, Path(path).parent)
        circuit = stim_circuits.convert_circuit(text)
        if not circuit.num_qubits:
            raise ValueError("the file holds no circuit")
        return circuit
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def _read_qasm(text: str, folder: Path) -> Circuit:
    code = _COMMENT.sub(lambda comment: " " + "\n" * comment[0].count("\n"), text)
    if not code.strip():
        raise ValueError("the file holds no circuit")
    _check_size(code)
    version = re.search(r"\bOPENQASM\s+(\d)", code)
    second = version[1] == "2" if version else "qelib1.inc" in code
    source, line_of = _parse_qasm2(text, code, folder) if second else _parse_qasm3(text, code)
    try:
        return qiskit_circuits.convert_circuit(source)
    except qiskit_circuits.InstructionError as error:
        raise ValueError(f"line {line_of(error.index)}: {error}") from None


def _check_size(code: str) -> None:
    """The parsers make an object for each bit, and copy definitions, before we see the circuit."""
    declared = sum(float(size.replace("_", "")) for size in _REGISTER.findall(code))
    if max([declared, *map(float, _PHYSICAL_QUBIT.findall(code))]) > _MAX_QUBITS:
        raise ValueError(f"the registers are past the limit of {_MAX_QUBITS} bits")
    known: dict[str, tuple[int, int]] = {}
    for found in _DEFINITION.finditer(code):
        names = re.findall(r"(?:^|[;@])\s*(\w+)", found[2])
        calls = [known.get(name, (1, 0)) for name in names] or [(1, 0)]
        known[found[1]] = sum(size for size, _ in calls), 1 + max(depth for _, depth in calls)
        try:
            check_expansion(*known[found[1]])
        except ValueError as error:
            raise ValueError(f"line {_line(code, found.start())}: {found[1]}: {error}") from None


def _line(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def _parse_qasm2(text: str, code: str, folder: Path) -> _Parsed:
    qasm2 = _checks.extra("qiskit.qasm2", "qiskit")
    # Many files use gates such as sx and rzz without defining them. A file's own definition wins.
    own = set(re.findall(r"\bgate\s+(\w+)", code))
    known = [gate for gate in qasm2.LEGACY_CUSTOM_INSTRUCTIONS if gate.name not in own]

    def parse(program: str) -> Any:
        return qasm2.loads(
            program,
            include_path=(folder,),
            custom_instructions=known,
            custom_classical=qasm2.LEGACY_CUSTOM_CLASSICAL,
        )

    def line_of(index: int) -> int:
        # The parser keeps no lines, so find the shortest prefix that has the instruction.
        ends = [found.end() for found in re.finditer(r"\{[^}]*\}|;", code)]
        place = bisect.bisect_right(ends[:-1], index, key=lambda end: len(parse(code[:end]).data))
        return _line(code, ends[place])

    try:
        return parse(text), line_of
    except (qasm2.QASM2Error, RecursionError) as error:
        cause = re.sub(r"^<input>:(\d+),\d+", r"line \1", getattr(error, "message", str(error)))
        raise ValueError(f"not valid OpenQASM 2: {cause}") from None


def _parse_qasm3(text: str, code: str) -> _Parsed:
    importer = _checks.extra("qiskit_qasm3_import.converter", "qiskit")
    grammar = _checks.extra("openqasm3", "qiskit")
    lines: list[int] = []

    class Visitor(importer.ConvertVisitor):  # type: ignore[name-defined,misc]
        def visit_Program(self, node: Any, context: Any) -> Any:  # noqa: N802
            for statement in node.statements:
                context = self.visit(statement, context)
                lines.extend([statement.span.start_line] * (len(context.circuit.data) - len(lines)))
            return context

        def visit_BranchingStatement(self, node: Any, context: Any) -> Any:  # noqa: N802
            # Qiskit cannot read every condition, and that is not the reason to give.
            raise _ConditionError(f"line {node.span.start_line}: if: {qiskit_circuits.NO_CONTROL}")

    try:
        program = _tree_of_distinct_lines(code) or grammar.parse(text)
        return Visitor().convert(program, source=text).circuit, lines.__getitem__
    except _ConditionError:
        raise
    except Exception as error:  # Its grammar, its converter and Qiskit each have their own kinds.
        raise ValueError(f"not OpenQASM 3 that Qiskit can read: {_qasm3_cause(error)}") from None


def _tree_of_distinct_lines(code: str) -> Any:
    """The grammar takes a millisecond a line, so a statement that recurs is parsed only once."""
    lines = [line.strip() for line in code.split("\n")]
    first: dict[str, int] = {}
    repeats: dict[int, int] = {}
    depth, between_statements = 0, True
    for number, line in enumerate(lines, start=1):
        whole = depth == 0 and between_statements and _ONE_STATEMENT.fullmatch(line)
        if whole and first.setdefault(line, number) != number:
            repeats[number], lines[number - 1] = first[line], ""
        elif line:
            depth += line.count("{") - line.count("}")
            between_statements = line[-1] in ";}"
    program = _quick_syntax_tree("\n".join(lines))
    if program is None:
        return None
    by_line = {statement.span.start_line: statement for statement in program.statements}
    for number, original in repeats.items():
        if original not in by_line:
            return None
        statement = copy.copy(by_line[original])
        statement.span = copy.copy(statement.span)
        statement.span.start_line = statement.span.end_line = number
        program.statements.append(statement)
    program.statements.sort(key=lambda statement: statement.span.start_line)
    return program


def _quick_syntax_tree(text: str) -> Any:
    """The reference grammar in ANTLR's SLL mode, which is ten times faster than its default.

    That mode either gives the same tree or fails. Then the default runs, and words the error.
    """
    try:
        import antlr4
        from openqasm3 import parser

        lexer = parser.qasm3Lexer(antlr4.InputStream(text))
        syntax = parser.qasm3Parser(antlr4.CommonTokenStream(lexer))
        lexer.removeErrorListeners()
        lexer.addErrorListener(parser._RaiseOnErrorListener())
        syntax.removeErrorListeners()
        syntax._errHandler = antlr4.BailErrorStrategy()
        syntax._interp.predictionMode = antlr4.PredictionMode.SLL
        program = parser.QASMNodeVisitor().visitProgram(syntax.program())
    except Exception:
        return None
    return program if (program.version or "3").partition(".")[0] == "3" else None


def _qasm3_cause(error: BaseException) -> str:
    fault = error.__cause__.args[0] if error.__cause__ and error.__cause__.args else None
    if token := getattr(fault, "offendingToken", None):
        return f"line {token.line}: unexpected {token.text!r:.40}"
    cause = str(getattr(error, "message", error)).partition("\n")[0] or type(error).__name__
    return re.sub(r"^L?(\d+)[,:]C?\d+", r"line \1", cause)
