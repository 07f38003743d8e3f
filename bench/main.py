"""The command line of the benchmarks."""

from __future__ import annotations

import argparse
import sys
import textwrap
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType

import cores
import growth
import live
import peers
import quick
from accuracy import (
    centered,
    echoes,
    estimates,
    gradients,
    ground,
    monoprop,
    published,
    rules,
    solvers,
    symmetry,
    torus,
    uncertainty,
    variational,
)
from costs import STUDIES, Settings
from runner import HERE
from workloads import WORKLOADS

ACCURACY = {
    "centered": centered,
    "symmetry": symmetry,
    "torus": torus,
    "estimates": estimates,
    "uncertainty": uncertainty,
    "echoes": echoes,
    "gradients": gradients,
    "ground": ground,
    "rules": rules,
    "solvers": solvers,
    "published": published,
    "variational": variational,
    "monoprop": monoprop,
}
# Each has a `main` that adds its arguments to a parser, runs, and returns whether it passed.
COMMANDS: dict[str, ModuleType] = {"quick": quick, "growth": growth, "cores": cores, "live": live}
COMMANDS |= {f"accuracy {name}": module for name, module in ACCURACY.items()}


def listing(title: str, entries: Mapping[str, object]) -> str:
    summaries = {name: str(entry.__doc__).splitlines()[0] for name, entry in entries.items()}
    return f"{title}:\n" + "".join(f"  {name:22}{text}\n" for name, text in summaries.items())


def tables(words: list[str]) -> bool:
    """Print the table of each name: a workload beside the peers, or a study of cost."""
    workloads = textwrap.indent(textwrap.fill(", ".join(WORKLOADS), 90), "  ")
    parser = argparse.ArgumentParser(
        "./run bench",
        usage="%(prog)s [NAME ...] [options]\n       %(prog)s COMMAND [--help]",
        description=tables.__doc__,
        epilog=f"workloads:\n{workloads}\n\n{listing('studies of cost', STUDIES)}\n"
        + listing("commands", COMMANDS),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help="default: every workload")
    group = parser.add_argument_group("for workloads")
    group.add_argument(
        "--peers",
        nargs="*",
        choices=peers.PEERS,
        default=peers.PEERS,
        metavar="PEER",
        help="of %(choices)s",
    )
    group.add_argument("--threads", type=int, default=2)
    group.add_argument(
        "--factor", type=float, default=8, help="stop slower peers past this many times our time"
    )
    group = parser.add_argument_group("for studies of cost")
    group.add_argument("--repeats", type=int, help="rounds, of which the best counts")
    group.add_argument("--large", action="store_true", help="spill and ranks at their largest")
    group.add_argument("--folder", type=Path, default=HERE.parent / "build", help="for spill")
    arguments = parser.parse_args(words)
    if unknown := [name for name in arguments.names if name not in WORKLOADS | STUDIES]:
        parser.error(f"unknown name {unknown[0]}: --help lists the names and the commands")
    if arguments.repeats is not None and arguments.repeats < 1:
        parser.error("--repeats must be at least 1")
    chosen = [name for name in arguments.names if name in WORKLOADS]
    if chosen or not arguments.names:
        peers.main(chosen, arguments.peers, arguments.threads, arguments.factor)
    settings = Settings(arguments.repeats, arguments.large, arguments.folder)
    passed = [STUDIES[name](settings) for name in arguments.names if name in STUDIES]
    return all(passed)


def main(words: list[str]) -> bool:
    for name, module in COMMANDS.items():
        length = len(name.split())
        if words[:length] == name.split():
            parser = argparse.ArgumentParser(f"./run bench {name}", description=module.__doc__)
            return bool(module.main(parser, words[length:]))
    if words[:1] == ["accuracy"] and "--help" not in words:
        sys.exit(f"accuracy needs one of {', '.join(ACCURACY)}")
    return tables(words)


if __name__ == "__main__":
    sys.exit(not main(sys.argv[1:]))
