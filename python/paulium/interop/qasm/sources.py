"""What both versions share: comments, the search for included files, and limits."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from paulium import _core
from paulium.files.text import MAX_FILE_BYTES, Opener, read_text
from paulium.interop.limits import check_expansion

_MAX_INCLUDES = 1_000
_COMMENT = r"//[^\n]*|/\*(?s:.*?)\*/"
BLANK = re.compile(rf"(?:[ \t\n]+|{_COMMENT})*")
LIBRARIES = ("qelib1.inc", "hqslib1.inc", "hqslib1_dev.inc")
_STRING = r""""[^"\n]*"|'[^'\n]*'"""
# Whichever starts first hides the other, as in a lexer. An open comment takes all that is left.
_STRING_OR_COMMENT = re.compile(rf"({_STRING})|{_COMMENT}|(/\*(?s:.*))")
INCLUDE = re.compile(rf"\binclude\s*({_STRING})\s*;")


def is_version2(text: str, start: int) -> bool:
    """By the version statement at `start`, or without one by the library that is included."""
    if text.startswith("OPENQASM", start):
        number = BLANK.match(text, start + len("OPENQASM")).end()  # type: ignore[union-attr]
        return text.startswith("2", number)
    return any(name[1:-1] in LIBRARIES for name in INCLUDE.findall(without_comments(text)))


def without_comments(text: str) -> str:
    return _STRING_OR_COMMENT.sub(
        lambda found: found[1] or found[2] or " " + "\n" * found[0].count("\n"), text
    )


def check_bits(count: float) -> None:
    if count > _core.MAX_QUBITS:
        raise ValueError(f"the registers are past the limit of {_core.MAX_QUBITS} bits")


class Includes:
    """The chain of files that are being read, from the main one inwards."""

    def __init__(self, main: Path, opener: Opener) -> None:
        self._opener = opener
        self._chain = [main]
        self._open = {main.resolve()}
        self._count = self._length = 0

    def find(self, name: str) -> Path | None:
        """Beside the file that includes it, or beside the main file, where Qiskit looks."""
        places = (self._chain[-1].parent / name, self._chain[0].parent / name)
        found = [place for place in places if place.is_file()]
        if len(set(found)) == 2 and len({read_text(f, self._opener) for f in found}) == 2:
            raise ValueError(f"{name!r} could be {found[0]} or {found[1]}: rename one")
        return found[0] if found else None

    @contextmanager
    def open(self, name: str) -> Iterator[str]:
        """The file's text. An error inside the block gets the file's name."""
        try:
            path = self.find(name)
            if path is None:
                raise ValueError(f"there is no file {name!r} beside {self._chain[-1].name}")
            text = read_text(path, self._opener)
        except OSError as error:
            raise ValueError(f"{name}: {error.strerror}") from None
        if (real := path.resolve()) in self._open:
            raise ValueError(f"{name} includes itself")
        check_expansion(0, len(self._chain))
        self._count += 1
        self._length += len(text)
        if self._count > _MAX_INCLUDES or self._length > MAX_FILE_BYTES:
            raise ValueError(
                f"the includes are past the limit of {_MAX_INCLUDES:,} files "
                f"or {MAX_FILE_BYTES >> 30} GiB"
            )
        self._chain.append(path)
        self._open.add(real)
        try:
            yield text
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None
        finally:
            self._chain.pop()
            self._open.remove(real)
