"""Circuit files, read by their makers' own parsers."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Any

from paulium import _checks
from paulium.circuit import Circuit
from paulium.interop.qiskit_circuits import convert_circuit
from paulium.interop.text_files import read_text

_MAX_QUBITS = 1 << 24
_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_REGISTER = re.compile(r"\b(?:[qc]reg\s+\w+|qubit|bit)\s*\[\s*(\d+)\s*\]")


def is_circuit_file(path: str | os.PathLike[str]) -> bool:
    with open(path, "rb") as file:
        start = file.read(4096)
    return Path(path).suffix.lower() in (".qasm", ".qasm2", ".qasm3") or b"OPENQASM" in start


def read_circuit(path: str | os.PathLike[str]) -> Circuit:
    text = read_text(path)
    try:
        return convert_circuit(_parse_qasm(text, Path(path).parent))
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def _parse_qasm(text: str, folder: Path) -> Any:
    code = _COMMENT.sub(" ", text)
    if not code.strip():
        raise ValueError("the file holds no circuit")
    # The parsers make an object for each bit before we see the circuit.
    if sum(float(size) for size in _REGISTER.findall(code)) > _MAX_QUBITS:
        raise ValueError(f"the registers are past the limit of {_MAX_QUBITS} bits")
    version = re.search(r"\bOPENQASM\s+(\d)", code)
    if version[1] == "2" if version else "qelib1.inc" in code:
        return _parse_qasm2(text, code, folder)
    return _parse_qasm3(text)


def _parse_qasm2(text: str, code: str, folder: Path) -> Any:
    qasm2 = _checks.extra("qiskit.qasm2", "qiskit")
    # Many files use gates such as sx and rzz without defining them. A file's own definition wins.
    own = set(re.findall(r"\bgate\s+(\w+)", code))
    known = [gate for gate in qasm2.LEGACY_CUSTOM_INSTRUCTIONS if gate.name not in own]
    try:
        return qasm2.loads(
            text,
            include_path=(folder,),
            custom_instructions=known,
            custom_classical=qasm2.LEGACY_CUSTOM_CLASSICAL,
        )
    except qasm2.QASM2Error as error:
        cause = re.sub(r"^<input>:(\d+),\d+", r"line \1", error.message)
        raise ValueError(f"not valid OpenQASM 2: {cause}") from None


def _parse_qasm3(text: str) -> Any:
    importer = _checks.extra("qiskit_qasm3_import", "qiskit")
    try:
        program = _quick_syntax_tree(text)
        return importer.parse(text) if program is None else importer.convert(program)
    except Exception as error:  # Its grammar, its converter and Qiskit each have their own kinds.
        raise ValueError(f"not valid OpenQASM 3: {_qasm3_cause(error)}") from None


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
