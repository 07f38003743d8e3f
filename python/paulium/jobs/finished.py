"""The results of a sweep's finished calls, kept so that a killed job need not repeat them."""

from __future__ import annotations

import contextlib
import hashlib
import json
import shutil
from pathlib import Path
from typing import Any

from paulium.jobs.reports import write_atomically

_VERSION = 1
# These change no result.
_IDLE_OPTIONS = ("threads", "progress", "checkpoint", "checkpoint_every", "max_seconds")


def digest_of(source: dict[str, Any], name: str, extras: Any) -> str:
    """Names the call for one observable of a point. It must stay as it is, for old folders."""
    inputs = {key: value for key, value in source.items() if key not in ("output", "version")}
    options = inputs.get("options", {})
    idle = (*_IDLE_OPTIONS, "spill", "max_memory") if "spill" in options else _IDLE_OPTIONS
    inputs["options"] = {key: options[key] for key in options if key not in idle}
    inputs["observables"] = [name, inputs.get("observables", {}).get(name)]
    # The order of channels matters.
    inputs["noise"] = list(inputs.get("noise", {}).items())
    return hashlib.sha256(json.dumps([inputs, extras], sort_keys=True).encode()).hexdigest()[:24]


class Finished:
    """A file for each call, in a folder. Without a folder, nothing is kept."""

    def __init__(self, folder: Path | None) -> None:
        self.folder = folder

    def read(self, digest: str) -> dict[str, Any]:
        """It has the `result`, or `large` if the call needs all ranks, or nothing."""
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

    def remove(self, digests: list[str]) -> None:
        if self.folder is None:
            return
        for digest in digests:
            (self.folder / f"{digest}.json").unlink(missing_ok=True)
        with contextlib.suppress(OSError):
            self.folder.rmdir()
