"""What the command line tells a study of cost."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple


class Settings(NamedTuple):
    repeats: int | None  # None leaves each study its own number of rounds.
    large: bool
    folder: Path
