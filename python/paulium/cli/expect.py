"""Compute the expectation value of an observable after a circuit."""

from __future__ import annotations

import argparse
import json

import paulium as pm
from paulium.cli.fields import fields_of
from paulium.cli.flags import add_flags, fixed_width, given_flags, save_on_signals
from paulium.cli.operators import add_operator_flags, describe_order, read_observable
from paulium.files.circuit_files import read_circuit


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "circuit", metavar="CIRCUIT", help="an OpenQASM 2 or 3 file, or a stim file"
    )
    parser.add_argument(
        "observable", metavar="OBSERVABLE", help='a file, or text such as "Z0 Z1 - 0.5 X2"'
    )
    parser.add_argument(
        "--state", default="0", metavar="S", help="over 01+-rl: for all qubits, or one for each"
    )
    parser.add_argument(
        "--num-qubits", type=int, metavar="N", help="pad the circuit to N qubits with idle ones"
    )
    add_operator_flags(parser)
    add_flags(parser, "expectation")
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(arguments: argparse.Namespace, comm: pm.Comm) -> None:
    options = given_flags(arguments)
    save_on_signals(options)
    reading = read_observable(arguments.observable, arguments, comm)
    circuit = read_circuit(arguments.circuit, arguments.num_qubits, fixed_width([reading.operator]))
    result = pm.expectation(reading.operator, circuit, arguments.state, comm=comm, **options)
    if arguments.json:
        print(json.dumps(fields_of(result) | {"qubit_order": reading.qubit_order}))
        return
    stats = result.stats
    print(f"value           {result.value!r}")
    print(f"error_bound     {result.error_bound:.3g}")
    print(f"discarded_norm  {result.discarded_norm:.3g}")
    if reading.qubit_order:
        print(f"qubit_order     {describe_order(reading.qubit_order)}")
    if "symmetry" in options:
        print(f"symmetry_order  {stats.symmetry_order:,}" + ", wrapped" * stats.wrapped)
    print(f"peak_terms      {stats.peak_terms:,}")
    print(f"seconds         {stats.seconds:.2f}")
    print(f"ran on          {stats.ranks} x {stats.threads} (ranks x threads), {stats.simd}")
