"""The process that `runner.start` starts: it measures one case, and prints the figures as JSON."""

from __future__ import annotations

import hashlib
import json
import re
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from cases import CASES
from runner import Run
from timer import Figures, best, in_turns, once


def megabytes(field: str) -> float:
    found = re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(found[1]) * 1024 / 1e6 if found else float("nan")


def digest(results: Sequence[Any]) -> str:
    """Of every bit of the results. `to_arrays` gives the terms of a sum in canonical order."""
    hashed = hashlib.sha256()
    for result in results:
        for part in result.to_arrays() if hasattr(result, "to_arrays") else [result]:
            array = np.ascontiguousarray(part)
            hashed.update(f"{array.dtype}{array.shape}".encode())
            hashed.update(array.tobytes())
    return hashed.hexdigest()


def imported_from() -> list[str]:
    """The folders of the package and of its compiled module. A peer's process has neither."""
    modules = [sys.modules[name] for name in ("paulium", "paulium._core") if name in sys.modules]
    return [str(Path(module.__file__ or "").resolve().parent) for module in modules]


def measure(run: Run) -> Figures:
    call = CASES[run.case](**run.arguments)
    if call is None:
        return {"error": "cannot do this workload"}
    before = megabytes("VmRSS")
    signal.setitimer(signal.ITIMER_REAL, run.limit)
    first = once(call, run.processor_time)
    signal.setitimer(signal.ITIMER_REAL, 0)
    # The peak is read first, because the digest copies the terms.
    peak = megabytes("VmHWM")
    process = {"peak_mb": peak, "growth_mb": peak - before, "folders": imported_from()}
    if run.digest:
        process["digest"] = digest(first["bits"])
    first.pop("bits", None)
    left = run.seconds - first["seconds"]
    [more] = in_turns([call], rounds=0, seconds=left, processor_time=run.processor_time)
    return best([first, *more]) | process


if __name__ == "__main__":
    figures = measure(Run(**json.loads(sys.argv[1])))
    # In one write, so that the lines of several ranks do not mix.
    print(json.dumps(figures, default=lambda from_numpy: from_numpy.tolist()) + "\n", end="")
