"""The bytes and the text of input files."""

from __future__ import annotations

import io
import os
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO, TypeAlias

MAX_FILE_BYTES = 4 << 30

# Readers open every file through one of these, so that a job can hash the bytes that they parse.
Opener: TypeAlias = Callable[[Path], BinaryIO]


def open_file(path: Path) -> BinaryIO:
    return path.open("rb")


def read_text(path: str | os.PathLike[str], opener: Opener = open_file) -> str:
    """The file's text, with `\\n` for line ends and no byte-order mark."""
    with opener(Path(path)) as file:
        return text_of(file, path)


def text_of(file: BinaryIO, path: str | os.PathLike[str]) -> str:
    if os.path.isfile(path) and os.path.getsize(path) > MAX_FILE_BYTES:
        raise ValueError(f"{path}: the file is past the limit of {MAX_FILE_BYTES >> 30} GiB")
    # No format gives a meaning to what is not ASCII, so only a comment can hold a replaced byte.
    text = io.TextIOWrapper(file, "utf-8-sig", "replace").read()
    if "\0" in text:
        raise ValueError(f"{path}: this is not UTF-8 text: if it is UTF-16, save it as UTF-8")
    return text.replace("\xa0", " ")
