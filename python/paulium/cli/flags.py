"""The options of `propagate` as flags."""

from __future__ import annotations

import argparse
from collections.abc import Iterable
from typing import Any

import paulium as pm
from paulium.runtime.rules import WEIGHTS

FLAGS: dict[str, dict[str, Any]] = {
    "threshold": {"type": float, "metavar": "T", "help": "drop terms with |c| below this"},
    "max_weight": {"type": int, "metavar": "W", "help": "drop strings whose weight is above W"},
    "weight": {"choices": list(WEIGHTS), "help": "what a weight counts (default: pauli)"},
    "weight_decay": {"type": float, "metavar": "D", "help": "divide the threshold by D**weight"},
    "max_error": {"type": float, "metavar": "E", "help": "drop what error_bound <= E allows"},
    # An expectation value refuses sampling, and says why. A job that saves operators may sample.
    "sample": {"action": argparse.BooleanOptionalAction, "help": argparse.SUPPRESS},
    "seed": {"type": int, "help": argparse.SUPPRESS},
    "max_terms": {"type": float, "metavar": "N", "help": "keep the N largest terms"},
    "max_memory": {"metavar": "SIZE", "help": "for each process, such as 4GB"},
    "spill": {"metavar": "DIR", "help": "keep there the terms that do not fit in that memory"},
    # An expectation value has only this picture. A job that saves operators may set the other.
    "picture": {"choices": ["heisenberg"], "help": argparse.SUPPRESS},
    "reorder": {
        "action": argparse.BooleanOptionalAction,
        "help": "let gates that commute change places (default: yes)",
    },
    "threads": {"type": int, "metavar": "N", "help": "for each rank (default: its share of cores)"},
    "progress": {
        "action": argparse.BooleanOptionalAction,
        "help": "show progress (default: on a terminal)",
    },
    "checkpoint": {"metavar": "DIR", "help": "save there, and resume from there"},
    "checkpoint_every": {"type": float, "metavar": "SECONDS", "help": "default: 600"},
    "max_seconds": {"type": float, "metavar": "SECONDS", "help": "then save and exit with 75"},
}
FOLDERS = ("checkpoint", "spill")


def add_flags(parser: argparse.ArgumentParser) -> None:
    for name, settings in FLAGS.items():
        parser.add_argument("--" + name.replace("_", "-"), **settings)


def given_flags(arguments: argparse.Namespace) -> dict[str, Any]:
    return {name: value for name in FLAGS if (value := getattr(arguments, name)) is not None}


def fixed_width(operators: Iterable[pm.PauliSum]) -> int:
    """The most qubits that any of them insists on."""
    return max((op.num_qubits for op in operators if op._raw.fixed), default=0)


def save_on_signals(options: object) -> None:
    """With a checkpoint folder, make SIGTERM and SIGUSR1 save and stop the run."""
    if isinstance(options, dict) and options.get("checkpoint") is not None:
        pm.save_on_signals()
