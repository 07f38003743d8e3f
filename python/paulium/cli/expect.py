"""Compute the expectation value of an observable after a circuit."""

from __future__ import annotations

import argparse
import json
from typing import Any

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
    parser.add_argument(
        "--tolerance", type=float, metavar="X", help="reach this uncertainty, by any method"
    )
    parser.add_argument(
        "--seconds", type=float, metavar="SECONDS", help="or the best in this time (default: 60)"
    )
    add_operator_flags(parser)
    add_flags(parser, "expectation")
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(arguments: argparse.Namespace, comm: pm.Comm) -> None:
    options = given_flags(arguments)
    save_on_signals(options)
    reading = read_observable(arguments.observable, arguments, comm)
    circuit = read_circuit(arguments.circuit, arguments.num_qubits, fixed_width([reading.operator]))
    goal = {key: x for key in ("tolerance", "seconds") if (x := vars(arguments)[key]) is not None}
    call: Any = pm.estimate if goal else pm.expectation
    try:
        result = call(reading.operator, circuit, arguments.state, comm=comm, **goal, **options)
    except KeyboardInterrupt as stop:
        if best := getattr(stop, "estimate", None):
            _show(best, reading.qubit_order, arguments)
        raise
    _show(result, reading.qubit_order, arguments)


def _show(
    result: pm.Expectation | pm.Estimate, qubit_order: str | None, arguments: argparse.Namespace
) -> None:
    if arguments.json:
        print(json.dumps(fields_of(result) | {"qubit_order": qubit_order}))
        return
    stats = result.stats
    print(f"value           {result.value!r}")
    if isinstance(result, pm.Estimate):
        doubt = ", not settled" * result._falls_short()
        flags = (f"--{name.replace('_', '-')} {x}" for name, x in result.options.items())
        print(f"uncertainty     {result.uncertainty:.3g}{doubt}")
        print(f"best run        {' '.join(flags) or 'no truncation'}")
    print(f"error_bound     {result.error_bound:.3g}")
    print(f"discarded_norm  {result.discarded_norm:.3g}")
    if qubit_order:
        print(f"qubit_order     {describe_order(qubit_order)}")
    if arguments.symmetry or stats.symmetry_order > 1:
        print(f"symmetry_order  {stats.symmetry_order:,}" + ", wrapped" * stats.wrapped)
    print(f"peak_terms      {stats.peak_terms:,}")
    print(f"seconds         {stats.seconds:.2f}")
    print(f"ran on          {stats.ranks} x {stats.threads} (ranks x threads), {stats.simd}")
