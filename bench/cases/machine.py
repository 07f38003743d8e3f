"""What the machine can do without Paulium."""

from __future__ import annotations

import numpy as np

from timer import Call, Figures


def copy() -> Call:
    """Of more bytes than the caches hold."""
    source, target = np.ones(40_000_000), np.ones(40_000_000)

    def call() -> Figures:
        np.copyto(target, source)
        return {"units": source.nbytes}

    return call
