"""The bytes and the text of input files."""

from __future__ import annotations

import gzip
import io
import os
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO, TypeAlias

MAX_FILE_BYTES = 4 << 30

# Readers open every file through one of these, so that a job can hash the bytes that they parse.
Opener: TypeAlias = Callable[[Path], BinaryIO]


def open_file(path: Path) -> BinaryIO:
    return path.open("rb")


def read_text(path: str | os.PathLike[str], opener: Opener = open_file) -> str:
    try:
        return text_of(read_bytes(path, opener))
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def read_bytes(path: str | os.PathLike[str], opener: Opener) -> bytes:
    if os.path.isfile(path) and os.path.getsize(path) > MAX_FILE_BYTES:
        raise ValueError(f"the file is past the limit of {MAX_FILE_BYTES >> 30} GiB")
    with opener(Path(path)) as file:
        data = file.read()
    try:
        return gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data
    except (OSError, EOFError, zlib.error) as error:
        raise ValueError(f"the gzip file is damaged: {error}") from None


def text_of(data: bytes) -> str:
    """With `\\n` for line ends and no byte-order mark."""
    # No format gives a meaning to what is not ASCII, so only a comment can hold a replaced byte.
    text = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", "replace").read()
    if "\0" in text:
        raise ValueError("this is not UTF-8 text: if it is UTF-16, save it as UTF-8")
    return text.replace("\xa0", " ")
