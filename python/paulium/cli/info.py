"""Describe this installation, or a file."""

from __future__ import annotations

import argparse
import json
from typing import Any

import paulium as pm
from paulium import _core
from paulium.cli.operators import add_operator_flags
from paulium.files.circuit_files import is_circuit_file
from paulium.files.operator_files import read_operator
from paulium.runtime import mpi


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", metavar="FILE", help="a circuit or an operator")
    add_operator_flags(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def _installation(comm: pm.Comm) -> dict[str, Any]:
    options = _core.Options()
    options.comm = comm
    return {
        "version": pm.__version__,
        "simd": _core.simd_level(),
        "simd_levels": _core.simd_levels(),
        "threads": _core.thread_count(options),
        "ranks": comm.size,
        **mpi.report(),
    }


def _contents(arguments: argparse.Namespace, comm: pm.Comm) -> dict[str, Any]:
    path = arguments.file
    if arguments.format or not is_circuit_file(path):
        reading = read_operator(path, arguments.qubit_order, arguments.key, arguments.format, comm)
        op = reading.operator
        return {
            "kind": "operator",
            "qubits": op.num_qubits,
            "terms": len(op),
            "qubit_order": reading.qubit_order,
        }
    circuit = pm.Circuit.from_file(path)
    return {
        "kind": "circuit",
        "qubits": circuit.num_qubits,
        "gates": len(circuit),
        "gate_counts": circuit.gate_counts(),
    }


def run(arguments: argparse.Namespace, comm: pm.Comm) -> None:
    facts = _contents(arguments, comm) if arguments.file else _installation(comm)
    if arguments.json:
        print(json.dumps(facts))
        return
    for name, value in facts.items():
        if value is None:
            continue
        parts = [f"{n} {key}" for key, n in value.items()] if isinstance(value, dict) else value
        print(f"{name:12} {', '.join(parts) if isinstance(parts, list) else parts}")
