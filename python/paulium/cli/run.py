"""Run the batch job that a TOML file describes."""

from __future__ import annotations

import argparse
import os
import time
from pathlib import Path

import paulium as pm
from paulium.cli.flags import FOLDERS, add_flags, given_flags, save_on_signals
from paulium.jobs.tasks import TASKS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "job", metavar="JOB.toml", type=Path, nargs="?", help="without one, --set gives all keys"
    )
    parser.add_argument("--json", action="store_true", help="print the results too")
    parser.add_argument("--task", choices=list(TASKS), help="in place of the job's")
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="in place of a key of the job, such as arguments.steps=20",
    )
    parser.add_argument("--check", action="store_true", help="check the job, and do no work")
    parser.add_argument(
        "--alone-up-to",
        type=float,
        default=1e6,
        metavar="TERMS",
        help="a sweep's point runs on one rank while it has no more (default: a million)",
    )
    add_flags(parser, "propagate")


def run(arguments: argparse.Namespace, comm: pm.Comm) -> None:
    # The other commands need not wait for pydantic.
    from paulium.jobs import reports
    from paulium.jobs.job import Job, parse_setting
    from paulium.jobs.scheduler import Scheduler, log

    start = time.monotonic()
    if not arguments.job and not arguments.set:
        raise ValueError("JOB.toml is required (see paulium run --help)")
    settings = list(map(parse_setting, arguments.set))
    settings += [(["task"], arguments.task)] * bool(arguments.task)
    for name, value in given_flags(arguments).items():
        settings.append((["options", name], os.path.abspath(value) if name in FOLDERS else value))
    job = Job(arguments.job, settings, comm, arguments.alone_up_to)
    save_on_signals(job.source.get("options"))
    calls = job.check()
    points = len(job.sweep.points)
    log(f"paulium {pm.__version__} on {comm.size} rank(s): {points:,} point(s) checked")
    if arguments.check:
        return
    scheduler = Scheduler(job, calls, comm, arguments.alone_up_to, start)
    entries = scheduler.run()
    if comm.rank == 0:
        text, outputs = reports.write(job, entries), job.outputs
        scheduler.clean_up()
        if outputs.results:
            log(f"wrote {outputs.results}" + f" and {outputs.table}" * bool(outputs.table))
        if arguments.json or not outputs.results:
            print(text)
