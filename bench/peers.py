"""Run workloads on Paulium and its peers, and write the table and the plot."""

from __future__ import annotations

import functools
import platform
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from circuits import Propagation
from runner import HERE, Run, apart, measure
from table import table
from timer import Figures, best, in_turns
from workloads import WORKLOADS

PROPAGATORS = ["monoprop", "paulistrings-rs", "bloqade-ppvm", "pauli-prop", "pyrauli", "propaq"]
ALGEBRAS = ["qiskit", "zixy", "pauliengine", "openfermion", "pennylane"]
PEERS = [*PROPAGATORS, "fastfermion", *ALGEBRAS]
# The peer that runs first, to its end. If another is faster, that only costs time.
FIRST = dict.fromkeys(["ising", "ising18", "xxz", "hubbard", "chemistry"], "monoprop")
FIRST_OTHERWISE = ("paulistrings-rs", "fastfermion")
# Short runs are noisy, so they are repeated: up to five times, within a few seconds.
MOST_ROUNDS = 5
SECONDS_TO_SAMPLE = 3
HEADER = ["Engine", "Seconds", "Ratio", "Peak MB", "Growth MB", "Terms", "Value"]


@dataclass
class Comparison:
    text: str
    # The time of the fastest peer over ours.
    ratio: float | None


def install(peers: list[str]) -> tuple[Path, dict[str, str | None]]:
    """The Python of the peers' own environment, and the version of each peer that is there."""
    python = HERE.parent / ".venv-peers" / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", python.parents[1]], check=True)

    def version(peer: str) -> str | None:
        code = f"from importlib.metadata import version; print(version({peer!r}))"
        return (
            subprocess.run([python, "-c", code], capture_output=True, text=True).stdout.strip()
            or None
        )

    # Qiskit also splits unitaries into rotations for the peers that need that.
    for peer in dict.fromkeys(["qiskit", *peers]):
        if version(peer) is None:
            subprocess.run([python, "-m", "pip", "install", "-q", peer], capture_output=True)
    return python, {peer: version(peer) for peer in peers}


def cells(figures: Figures, seconds: float) -> list[str]:
    return [
        f"{figures['seconds']:.3g}",
        f"{figures['seconds'] / seconds:.1f}",
        f"{figures['peak_mb']:.0f}",
        f"{figures['growth_mb']:.0f}",
        f"{figures['terms']:,}",
        f"{figures['value']:.8g}",
    ]


def ours(workload: str, threads: int, scale: float, seconds: float) -> Figures:
    run = Run(f"{workload}-engine", {"scale": scale}, threads)
    return measure([run], own_processes=True, seconds=seconds, most_rounds=MOST_ROUNDS)[0]


@functools.cache
def at_scale(workload: str, threads: int, scale: float) -> Figures:
    return ours(workload, threads, scale, 2 * SECONDS_TO_SAMPLE if scale == 1 else 0)


def at_equal_accuracy(workload: str, threads: int, peer: str, theirs: Figures) -> str:
    """The reference is Paulium at an eighth of the threshold. Ours must stay as close to it."""
    reference = at_scale(workload, threads, 1 / 8)["value"]
    error, chosen = abs(theirs["value"] - reference), None
    for scale in (0.25, 0.5, 1, 2, 4, 8):
        if abs(at_scale(workload, threads, scale)["value"] - reference) > error:
            break
        chosen = scale
    if chosen is None:
        return f"{peer} is {error:.1e} from the reference, which Paulium did not match.\n"
    ratio = theirs["seconds"] / at_scale(workload, threads, chosen)["seconds"]
    return (
        f"{peer} is {error:.1e} from the reference. Paulium is as close at {chosen:g} times the "
        f"threshold, where the ratio is {ratio:.1f}.\n"
    )


def compare(
    workload: str, python: Path, peers: list[str], threads: int, factor: float
) -> Comparison:
    work = WORKLOADS[workload]()
    propagates = isinstance(work, Propagation)
    mine = at_scale(workload, threads, 1)
    seconds = mine["seconds"]
    rows = [
        ["Paulium", *cells(mine, seconds)],
        ["Paulium, 1 thread", *cells(ours(workload, 1, 1, SECONDS_TO_SAMPLE), seconds)],
    ]
    finished: dict[str, Figures] = {}
    stopped, notes = [], []
    first = FIRST.get(workload, FIRST_OTHERWISE[not propagates])
    for peer in sorted(peers, key=lambda peer: peer != first):
        if peer in (ALGEBRAS if propagates else PROPAGATORS):
            continue
        # None is stopped while it could still be the fastest.
        to_beat = min((one["seconds"] for one in finished.values()), default=0)
        limit = to_beat and max(to_beat, factor * seconds, 2)
        run = Run(f"{workload}-engine", {"engine": peer}, threads, python=str(python), limit=limit)
        theirs = best(in_turns([apart(run)], seconds=SECONDS_TO_SAMPLE, most_rounds=MOST_ROUNDS)[0])
        if "error" not in theirs:
            finished[peer] = theirs
            rows.append([peer, *cells(theirs, seconds)])
        elif theirs["error"] == "stopped":
            stopped.append(f"{peer} at {limit / seconds:.0f}")
        else:
            notes.append(f"{peer}: {theirs['error'][:80]}.\n")
    if stopped:
        notes.insert(0, f"Stopped, with the ratio reached: {', '.join(stopped)}.\n")
    fastest = min(finished, key=lambda peer: finished[peer]["seconds"], default=None)
    if (
        fastest
        and propagates
        and abs(finished[fastest]["terms"] - mine["terms"]) > mine["terms"] / 30
    ):
        notes.append(at_equal_accuracy(workload, threads, fastest, finished[fastest]))
    title = workload + (f", threshold {work.threshold:g}" if isinstance(work, Propagation) else "")
    text = f"## {title}\n\n{table(HEADER, rows)}\n" + "".join(f"- {note}" for note in notes)
    return Comparison(text, finished[fastest]["seconds"] / seconds if fastest else None)


def plot(comparisons: dict[str, Comparison], threads: int, path: Path) -> None:
    from matplotlib.figure import Figure

    shown = {name: one.ratio for name, one in comparisons.items() if one.ratio}
    figure = Figure(figsize=(6.5, 1 + 0.25 * len(shown)), layout="constrained")
    axes = figure.subplots()
    axes.bar_label(axes.barh(list(shown), list(shown.values())), fmt=" %.1f")
    axes.axvline(1, color="black", linewidth=0.8)
    axes.invert_yaxis()
    axes.margins(x=0.15)
    axes.set_xlabel(f"time of the fastest peer over Paulium's, on {threads} threads")
    figure.savefig(path, dpi=110)


def main(workloads: list[str], peers: list[str], threads: int, factor: float) -> None:
    """A run of all workloads and peers rewrites the page in docs/."""
    python, versions = install(peers)
    present = [peer for peer, version in versions.items() if version]
    runnable = [
        p for p in present if (HERE / "engines" / f"with_{p.replace('-', '_')}.py").exists()
    ]
    cpu = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    head = (
        "# Beside the peers\n\n"
        f"`./run bench --factor {factor:g}` wrote this page, on {threads} threads of "
        f"{cpu[1] if cpu else platform.machine()}.\n"
        "[Benchmarks](benchmarks.md) gives the method.\n\n"
        f"Peers: {', '.join(f'{peer} {versions[peer]}' for peer in runnable)}.\n"
        f"Would not install: {', '.join(p for p in peers if p not in present) or 'none'}.\n"
    )
    head += "".join(
        f"{peer} installs, but has no adapter.\n" for peer in present if peer not in runnable
    )
    if "monoprop" in runnable:
        # Wheels from PyPI are tagged manylinux.
        wheel = next(python.parents[1].glob("lib/*/site-packages/monoprop-*/WHEEL")).read_text()
        built = "its wheel, with no" if "manylinux" in wheel else "built from source, with"
        head += f"monoprop is {built} flags for this CPU.\n"
    print(head)
    comparisons = {}
    for workload in workloads or WORKLOADS:
        comparisons[workload] = compare(workload, python, runnable, threads, factor)
        print(comparisons[workload].text, flush=True)
    if not workloads and peers == PEERS:
        docs = HERE.parent / "docs"
        plot(comparisons, threads, docs / "peers.png")
        parts = [
            head,
            "![Ratios to the fastest peer](peers.png)\n",
            *(one.text.rstrip() + "\n" for one in comparisons.values()),
        ]
        (docs / "peers.md").write_text("\n".join(parts))
