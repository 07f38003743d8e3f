"""The results of a sweep's finished calls, kept so that a killed job need not repeat them."""

from __future__ import annotations

import contextlib
import json
import shutil
from pathlib import Path
from typing import Any

from paulium.jobs.reports import write_atomically

_VERSION = 1


class Finished:
    """A file for each call, in a folder. Without a folder, nothing is kept."""

    def __init__(self, folder: Path | None) -> None:
        self.folder = folder

    def read(self, digest: str) -> dict[str, Any]:
        """A `result` and its operator's `checksum`, or `large` for all ranks, or nothing."""
        if self.folder is None or not (file := self.folder / f"{digest}.json").exists():
            return {}
        try:
            entry: dict[str, Any] = json.loads(file.read_text(encoding="utf-8"))
            if entry["format_version"] == _VERSION:
                return entry
        except (ValueError, KeyError, TypeError):
            pass
        raise ValueError(f"{file} is damaged, or from a later Paulium: delete it to go on")

    def write(self, digest: str, **entry: Any) -> None:
        if self.folder is not None:
            self.folder.mkdir(parents=True, exist_ok=True)
            text = json.dumps({"format_version": _VERSION} | entry)
            write_atomically(self.folder / f"{digest}.json", text + "\n")

    def checkpoint(self, digest: str) -> Path | None:
        return self.folder and self.folder / digest

    def drop_checkpoint(self, digest: str) -> None:
        if folder := self.checkpoint(digest):
            shutil.rmtree(folder, ignore_errors=True)

    def remove(self) -> None:
        """The points of earlier forms of the job go too."""
        if self.folder is None:
            return
        for file in self.folder.glob("[0-9a-f]" * 24 + "*.json*"):
            file.unlink()
        with contextlib.suppress(OSError):
            self.folder.rmdir()
