"""Operators named on the command line."""

from __future__ import annotations

import argparse
import os
import re

import paulium as pm
from paulium.files import operator_files as files


def add_operator_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--qubit-order",
        choices=files.QUBIT_ORDERS,
        help="where dense labels such as XIZ have qubit 0 (Qiskit writes right)",
    )
    parser.add_argument("--key", help="which operator to read from a file that holds several")
    parser.add_argument("--format", choices=files.FORMATS, help="the layout of an operator's file")


def read_observable(text: str, flags: argparse.Namespace, comm: pm.Comm) -> files.Reading:
    """A sum from a file, or from the text itself if it cannot be a file's name."""
    if os.path.isfile(text) or re.search(r"/|\.[a-df-hk-w]\w*$|\.json$", text, re.IGNORECASE):
        return files.read_operator(text, flags.qubit_order, flags.key, flags.format, comm)
    for flag in ("key", "format"):
        if getattr(flags, flag) is not None:
            raise ValueError(f"--{flag} needs a file, but there is none named {text!r}")
    return files.read_expression(text, flags.qubit_order)


def describe_order(qubit_order: str) -> str:
    return f"{qubit_order} (qubit 0 is the {qubit_order}most letter of a label)"
