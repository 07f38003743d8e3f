"""Text, however an editor saved it."""

from __future__ import annotations

import codecs
import os

MAX_FILE_BYTES = 4 << 30


def read_text(path: str | os.PathLike[str]) -> str:
    """The file's text, with `\\n` for line ends and no byte-order mark."""
    with open(os.fspath(path), "rb") as file:
        if os.fstat(file.fileno()).st_size > MAX_FILE_BYTES:
            raise ValueError(f"{path}: the file is past the limit of {MAX_FILE_BYTES >> 30} GiB")
        data = file.read()
    utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if utf16 else "utf-8-sig")
    except UnicodeDecodeError:
        # Only comments and titles hold other characters than ASCII.
        text = data.decode("latin-1")
    if "\0" in text:
        raise ValueError(f"{path}: this is not a text file")
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")
