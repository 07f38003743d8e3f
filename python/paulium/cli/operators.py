"""Operators named on the command line or in a job file."""

from __future__ import annotations

import argparse
import os
import re

import paulium as pm
from paulium.files.operator_files import QUBIT_ORDERS, Reading, read_expression, read_operator


def add_operator_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--qubit-order",
        choices=QUBIT_ORDERS,
        help="where dense labels such as XIZ have qubit 0 (default: left; Qiskit writes right)",
    )
    parser.add_argument("--key", help="which operator to read from a file that holds several")


def read_file(
    path: str | os.PathLike[str], qubit_order: str | None, key: str | None, comm: pm.Comm
) -> Reading:
    return read_operator(path, qubit_order, key, comm=comm)


def read_observable(text: str, qubit_order: str | None, key: str | None, comm: pm.Comm) -> Reading:
    """A sum from a file, or from the text itself if it cannot be a file's name."""
    if os.path.isfile(text) or re.search(r"/|\.[a-df-hk-w]\w*$|\.json$", text, re.IGNORECASE):
        return read_file(text, qubit_order, key, comm)
    if key is not None:
        raise ValueError(f"--key needs a file, but there is none named {text!r}")
    return read_expression(text, qubit_order)


def describe_order(qubit_order: str) -> str:
    return f"{qubit_order} (qubit 0 is the {qubit_order}most letter of a label)"
