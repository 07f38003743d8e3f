"""Run the batch job that a TOML file describes."""

from __future__ import annotations

import argparse
import os
import time
from pathlib import Path

import paulium as pm
from paulium.cli.flags import FOLDERS, add_flags, given_flags, save_on_signals
from paulium.jobs import reports
from paulium.jobs.job import Job, parse_setting
from paulium.jobs.scheduler import Scheduler, log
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
    add_flags(parser)


def run(arguments: argparse.Namespace, comm: pm.Comm) -> None:
    start = time.monotonic()
    if not arguments.job and not arguments.set:
        raise ValueError("JOB.toml is required (see paulium run --help)")
    settings = list(map(parse_setting, arguments.set))
    settings += [(["task"], arguments.task)] * bool(arguments.task)
    for name, value in given_flags(arguments).items():
        settings.append((["options", name], os.path.abspath(value) if name in FOLDERS else value))
    job = Job(arguments.job, settings, comm, arguments.alone_up_to)
    save_on_signals(job.source.get("options"))
    job.check()
    points = len(job.sweep.points)
    log(f"paulium {pm.__version__} on {comm.size} rank(s): {points:,} point(s) checked")
    if arguments.check:
        return
    scheduler = Scheduler(job, comm, arguments.alone_up_to, start)
    runs = scheduler.run()
    if comm.rank == 0:
        _write(job, runs, prints=arguments.json or not job.results)
        scheduler.clean_up()


def _write(job: Job, runs: list[reports.Results], prints: bool) -> None:
    text = reports.as_json(job, runs)
    if job.table:
        reports.write_atomically(job.table, reports.as_csv(job, runs))
    if job.results:
        reports.write_atomically(job.results, text + "\n")
        log(f"wrote {job.results}" + f" and {job.table}" * bool(job.table))
    if prints:
        print(text)
