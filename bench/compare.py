"""Run the benchmarks: workloads beside the peers, or one of the studies of Paulium alone."""

from __future__ import annotations

import argparse
import subprocess
import sys

import peers
from runner import HERE
from workloads import WORKLOADS

STUDIES = ["quick", "growth", "machine", "size", "ranks", "published", "features", "scaling"]
STUDIES += ["rules", "echoes", "uncertainty", "variational", "studies", "spill", "calls"]


def main() -> None:
    if sys.argv[1:2] and sys.argv[1] in STUDIES:
        sys.exit(subprocess.call([sys.executable, HERE / f"{sys.argv[1]}.py", *sys.argv[2:]]))
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"studies: {', '.join(STUDIES)}")
    parser.add_argument("workloads", nargs="*", help=f"of {', '.join(WORKLOADS)} (default: all)")
    parser.add_argument("--peers", nargs="*", choices=peers.PEERS, default=peers.PEERS)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument(
        "--factor", type=float, default=8, help="stop slower peers past this many times our time"
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.workloads) - set(WORKLOADS):
        parser.error(f"unknown workload {unknown.pop()}")
    peers.main(arguments.workloads, arguments.peers, arguments.threads, arguments.factor)


if __name__ == "__main__":
    main()
