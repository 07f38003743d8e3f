"""The timer that every benchmark uses."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Sequence
from typing import Any

# What a call reports. These keys have a meaning:
#   seconds  Added by the timer, unless the call has timed the part of itself that counts.
#   units    How much work the call did. The timer adds `ns_each`, the time for each unit.
#   bits     The sums and arrays that must not change between builds.
#   error    Why there are no figures.
Figures = dict[str, Any]
Call = Callable[[], Figures]


def once(call: Call, processor_time: bool = False) -> Figures:
    clock = time.process_time if processor_time else time.perf_counter
    start = clock()
    found = call()
    figures = {"seconds": clock() - start} | found
    if figures.get("units"):
        figures["ns_each"] = 1e9 * figures["seconds"] / figures["units"]
    return figures


def in_turns(
    calls: Sequence[Call],
    rounds: int = 1,
    seconds: float = 0,
    most_rounds: float = math.inf,
    processor_time: bool = False,
) -> list[list[Figures]]:
    """The samples of each call, from `rounds` rounds and from any more that start within `seconds`.

    The calls take turns, so that a busy moment of the machine spoils one sample of each and not
    all of one. A call that reports an error is not made again.
    """
    samples: list[list[Figures]] = [[] for _ in calls]
    turns, done = list(zip(calls, samples, strict=True)), 0
    deadline = time.monotonic() + seconds
    while turns and (done < rounds or (done < most_rounds and time.monotonic() < deadline)):
        for call, taken in turns:
            taken.append(once(call, processor_time))
            # Freed here, so that the next call neither holds that memory nor pays to free it.
            taken[-1].pop("bits", None)
        # Reversed, so that no call is always the first.
        turns = [(call, taken) for call, taken in reversed(turns) if "error" not in taken[-1]]
        done += 1
    return samples


def best(samples: Sequence[Figures]) -> Figures:
    """The fastest sample. It has an error only if all do."""
    return min(samples, key=lambda sample: ("error" in sample, sample["seconds"]))
