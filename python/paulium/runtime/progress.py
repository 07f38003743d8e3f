"""The progress bar."""

from __future__ import annotations

import sys
import time
from typing import Any

_QUIET_SECONDS = 0.5


def on_terminal() -> bool:
    return bool(getattr(sys.stderr, "isatty", bool)())


class Labelled:
    """Shows progress, with a text that the call may set."""

    label = ""


class ProgressBar(Labelled):
    """Appears on standard error once a call has run for a while, or at once if asked for."""

    def __init__(self, asked_for: bool) -> None:
        self._shows_from = time.monotonic() + (0 if asked_for else _QUIET_SECONDS)
        self._bar: Any = None

    def __call__(self, done: int, total: int, terms: int) -> None:
        if self._bar is None:
            if time.monotonic() < self._shows_from:
                return
            from tqdm import tqdm

            layout = "{l_bar}{bar}| {n_fmt}/{total_fmt} [{elapsed}{postfix}]"
            self._bar = tqdm(total=total, leave=False, miniters=0, bar_format=layout)
        self._bar.total = total
        self._bar.set_description_str(self.label, refresh=self.label != self._bar.desc)
        self._bar.set_postfix_str(f"{terms:,} terms", refresh=False)
        self._bar.update(done - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
