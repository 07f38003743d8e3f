"""Compute the expectation value of an observable after a circuit."""

from __future__ import annotations

import argparse
import json
import os
import re

import paulium as pm
from paulium.cli.flags import add_flags, as_json, given_flags, save_on_signals
from paulium.interop.operator_files import read_operator


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("circuit", metavar="CIRCUIT", help="an OpenQASM 2 or 3 file")
    parser.add_argument(
        "observable", metavar="OBSERVABLE", help='a file, or text such as "Z0 Z1 - 0.5 X2"'
    )
    parser.add_argument(
        "--state", default="0", metavar="S", help="over 01+-rl: for all qubits, or one for each"
    )
    add_flags(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def read_observable(text: str, comm: pm.Comm) -> pm.PauliSum:
    """A sum from a file, or from the text itself if it cannot be a file's name."""
    if not (os.path.isfile(text) or re.search(r"/|\.[a-df-hk-w]\w*$", text, re.IGNORECASE)):
        return pm.PauliSum(text)
    return read_operator(text, comm)


def run(arguments: argparse.Namespace, comm: pm.Comm) -> None:
    options = given_flags(arguments)
    save_on_signals(options)
    observable = read_observable(arguments.observable, comm)
    circuit = pm.Circuit.from_file(arguments.circuit)
    result = pm.expectation(observable, circuit, arguments.state, comm=comm, **options)
    if arguments.json:
        print(json.dumps(as_json(result.value, result)))
        return
    stats = result.stats
    print(f"value           {result.value!r}")
    print(f"error_bound     {result.error_bound:.3g}")
    print(f"discarded_norm  {result.discarded_norm:.3g}")
    print(f"peak_terms      {stats.peak_terms:,}")
    print(f"seconds         {stats.seconds:.2f}")
    print(f"ran on          {stats.ranks} x {stats.threads} (ranks x threads), {stats.simd}")
