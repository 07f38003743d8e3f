"""Replays a trace of processor time on any number of cores. Its times are projections.

Tasks start in order, each on the core that is free first. Memory is taken to keep up.
"""

from __future__ import annotations

import csv
import heapq
from collections import defaultdict
from dataclasses import dataclass, field, replace
from statistics import median_high, mode

# Waking the threads for a pass, and seeing that they have finished.
PASS_SECONDS = 20e-6
# Of the pipeline: rounds in flight, and buffers for receiving them.
IN_FLIGHT = 2
RECEIVE_BUFFERS = 3


@dataclass
class Task:
    seconds: float = 0
    # In an exchange it waits for a round, and holds the round's buffer for part of its time.
    round: int = -1
    holding: float = 0


@dataclass
class Pass:
    tasks: dict[int, Task] = field(default_factory=lambda: defaultdict(Task))
    packs: dict[int, list[float]] = field(default_factory=lambda: defaultdict(list))
    exchanges: bool = False
    driving: float = 0
    serial_after: float = 0

    @property
    def work(self) -> float:
        packing = sum(map(sum, self.packs.values()))
        return total(self.tasks) + packing + self.driving


def total(tasks: dict[int, Task]) -> float:
    return sum(task.seconds for task in tasks.values())


def read(trace: str) -> list[Pass]:
    passes: dict[int, Pass] = defaultdict(Pass)
    for row in csv.DictReader(trace.splitlines()):
        now, seconds = passes[int(row["pass"])], float(row["seconds"])
        match row["kind"]:
            case "serial":
                now.serial_after += seconds
            case "drive":
                now.driving += seconds
            case "wait":
                # With more threads than cores it says nothing. The replay finds the waits.
                now.exchanges = True
            case "pack":
                now.packs[int(row["round"])].append(seconds)
            case kind:
                task = now.tasks[int(row["task"])]
                task.seconds += seconds
                if kind == "unpack":
                    task.round, task.holding = int(row["round"]), seconds
    return [passes[number] for number in sorted(passes)]


def best_of(repeats: list[list[Pass]]) -> list[Pass]:
    """Each pass from the repeat in which it was least work, divided by its tasks' least times.

    A page that a virtual machine must fetch from its host can make any one task ten times as long.
    """
    length = mode(map(len, repeats))
    passes = []
    for every in zip(*(passes for passes in repeats if len(passes) == length), strict=True):
        # The tasks of some passes follow the blocks that threads have left open.
        usual = median_high(len(one.tasks) for one in every)
        same = [one for one in every if abs(len(one.tasks) - usual) <= usual / 10]
        best = min(same, key=lambda one: one.work)
        least = {
            k: min((one.tasks[k] for one in same if k in one.tasks), key=lambda task: task.seconds)
            for k in best.tasks
        }
        scale = total(best.tasks) / (total(least) or 1)
        tasks = {k: replace(task, seconds=scale * task.seconds) for k, task in least.items()}
        passes.append(replace(best, tasks=tasks, serial_after=min(x.serial_after for x in same)))
    return passes


def pass_seconds(now: Pass, cores: int) -> float:
    """A rank's peers are taken to pack each round when it does."""
    tasks = [now.tasks[k] for k in sorted(now.tasks)]
    free = [0.0] * min(cores, 1 + len(tasks) + sum(map(len, now.packs.values())))

    def run(seconds: float, ready: float) -> float:
        end = max(free[0], ready) + seconds
        heapq.heapreplace(free, end)
        return end

    rounds = 1 + max([*now.packs, *(task.round for task in tasks)], default=-1)
    arrived: list[float] = []
    released: dict[int, float] = defaultdict(float)

    def send_up_to(last: int) -> None:
        for number in range(len(arrived), min(last + 1, rounds)):
            due = arrived[number - IN_FLIGHT] if number >= IN_FLIGHT else 0
            packed = [run(seconds, due) for seconds in now.packs.get(number, [])]
            ready = max([*packed, *arrived[-1:], released[number - RECEIVE_BUFFERS]])
            arrived.append(run(now.driving / rounds, ready))

    for task in tasks:
        if task.round >= 0:
            send_up_to(task.round + IN_FLIGHT - 1)
        end = run(task.seconds, arrived[task.round] if task.round >= 0 else 0)
        released[task.round] = max(released[task.round], end - task.seconds + task.holding)
        released.pop(-1, None)
    send_up_to(rounds)
    return max(free) + (PASS_SECONDS if min(cores, len(tasks)) > 1 else 0)


def seconds_on(ranks: list[list[Pass]], cores: int) -> float:
    """With this many cores for each rank. Ranks meet before and after each exchange."""
    stretches: list[list[float]] = []
    for passes in ranks:
        stretches.append(mine := [0.0])
        for now in passes:
            if now.exchanges:
                mine += [pass_seconds(now, cores), 0]
            else:
                mine[-1] += pass_seconds(now, cores)
            mine[-1] += now.serial_after
    return sum(max(times) for times in zip(*stretches, strict=True))


def without_transport(ranks: list[list[Pass]]) -> list[list[Pass]]:
    """As if messages moved at once, and took no core."""
    return [[replace(now, driving=0) for now in passes] for passes in ranks]


def work(ranks: list[list[Pass]]) -> float:
    return sum(now.work + now.serial_after for passes in ranks for now in passes)


def serial(ranks: list[list[Pass]]) -> float:
    return max(sum(now.serial_after for now in passes) for passes in ranks)


def critical_path(ranks: list[list[Pass]]) -> float:
    return seconds_on(ranks, 10**9)
