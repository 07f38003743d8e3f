"""OpenQASM 3 text as syntax trees of the `openqasm3` reference parser."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

import antlr4
from antlr4.error.Errors import ParseCancellationException
from openqasm3 import ast, parser

from paulium.interop.qasm.sources import BLANK

_LONGEST_REMEMBERED = 1 << 16
# Nothing can continue these after their semicolon, as `else` continues an `if`.
_CLOSED = (
    ast.QuantumGate,
    ast.QuantumPhase,
    ast.QuantumBarrier,
    ast.QuantumReset,
    ast.QuantumMeasurementStatement,
    ast.DelayInstruction,
)


def parse(text: str) -> Iterator[tuple[int, Any]]:
    """Each statement of the outermost scope, with its line.

    The parser takes a millisecond for a statement, so one that recurs is parsed once. That keeps
    the meaning: the parser alone says where a statement ends, it starts each in the same state,
    and so the same characters there give the same tree.
    """
    reader = _Reader(text)
    seen: dict[str, Any] = {}
    line, previous, end = 1, 0, 0
    while (start := BLANK.match(text, end).end()) < len(text):  # type: ignore[union-attr]
        line += text.count("\n", previous, start)
        previous = start
        ahead = text[start : text.find(";", start, start + _LONGEST_REMEMBERED) + 1]
        if ahead in seen:
            end = start + len(ahead)
            yield line, seen[ahead]
        elif end == 0 and re.match(r"OPENQASM\b", ahead):
            tree = reader.read("version", start, line)
            end, version = tree.stop.stop + 1, tree.VersionSpecifier().getText()
            if version.partition(".")[0] != "3":
                raise ValueError(f"line {line}: OpenQASM {version} cannot be read here")
        else:
            tree = reader.read("statementOrScope", start, line)
            end, statement = tree.stop.stop + 1, reader.statement(tree, line)
            if isinstance(statement, _CLOSED) and end == start + len(ahead):
                seen[ahead] = statement
            yield line, statement


def walk(node: Any) -> Iterator[Any]:
    """Every node in a tree, or in a list of trees."""
    waiting = [node]
    while waiting:
        node = waiting.pop()
        if isinstance(node, list | tuple):
            waiting += node
        elif isinstance(node, ast.QASMNode):
            yield node
            waiting += vars(node).values()


class _Refuse(antlr4.error.ErrorListener.ErrorListener):  # type: ignore[misc]
    def syntaxError(self, lexer: Any, _: Any, line: int, column: int, cause: str, *__: Any) -> None:  # noqa: N802
        raise _invalid(line, cause[:80])


def _invalid(line: int, cause: str) -> ValueError:
    return ValueError(f"line {line}: not valid OpenQASM 3: {cause}")


class _Reader:
    """The reference grammar, started at any offset."""

    def __init__(self, text: str) -> None:
        self._lexer = parser.qasm3Lexer(antlr4.InputStream(text))
        self._lexer.removeErrorListeners()
        self._lexer.addErrorListener(_Refuse())
        self._parser = parser.qasm3Parser(None)
        self._parser.removeErrorListeners()
        self._parser._errHandler = antlr4.BailErrorStrategy()

    def read(self, rule: str, start: int, line: int) -> Any:
        # SLL is ten times faster than LL, and either gives the same tree or fails.
        for mode in (antlr4.PredictionMode.SLL, antlr4.PredictionMode.LL):
            self._lexer.reset()
            self._lexer.inputStream.seek(start)
            self._lexer.line = line
            self._parser.setTokenStream(antlr4.CommonTokenStream(self._lexer))
            self._parser._interp.predictionMode = mode
            try:
                return getattr(self._parser, rule)()
            except ParseCancellationException as error:
                token = error.args[0].offendingToken
            except RecursionError:
                raise _invalid(line, "it is nested too deeply") from None
        what = "end of file" if token.type == antlr4.Token.EOF else f"{token.text!r:.40}"
        raise _invalid(token.line, f"unexpected {what}")

    def statement(self, tree: Any, line: int) -> Any:
        program = self._parser.ProgramContext(self._parser)
        program.addChild(tree)
        program.start, program.stop = tree.start, tree.stop
        try:
            return parser.QASMNodeVisitor().visitProgram(program).statements[0]
        except RecursionError:
            raise _invalid(line, "it is nested too deeply") from None
        except (parser.QASM3ParsingError, ValueError, KeyError) as error:
            found = re.fullmatch(r"L(\d+):C\d+: (.*)", str(error), re.DOTALL)
            line, cause = (int(found[1]), found[2]) if found else (line, str(error))
            raise _invalid(line, cause[:100]) from None
