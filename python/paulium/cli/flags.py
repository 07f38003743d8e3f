"""The options of `propagate` as flags, and results as output."""

from __future__ import annotations

import argparse
import dataclasses
from typing import Any

import paulium as pm

FLAGS: dict[str, dict[str, Any]] = {
    "threshold": {"type": float, "metavar": "T", "help": "drop terms with |c| below this"},
    "picture": {"choices": ["heisenberg", "schrodinger"], "help": "default: heisenberg"},
    "reorder": {
        "action": argparse.BooleanOptionalAction,
        "help": "let gates that commute change places (default: yes)",
    },
    "threads": {"type": int, "metavar": "N", "help": "for each rank (default: its share of cores)"},
    "progress": {
        "action": argparse.BooleanOptionalAction,
        "help": "show progress (default: on a terminal)",
    },
}


def add_flags(parser: argparse.ArgumentParser) -> None:
    for name, settings in FLAGS.items():
        parser.add_argument("--" + name.replace("_", "-"), **settings)


def given_flags(arguments: argparse.Namespace) -> dict[str, Any]:
    return {name: value for name in FLAGS if (value := getattr(arguments, name)) is not None}


def as_json(result: pm.Expectation) -> dict[str, Any]:
    """A value that is not real becomes [real, imaginary]."""
    fields = dataclasses.asdict(result)
    if isinstance(result.value, complex):
        fields["value"] = [result.value.real, result.value.imag]
    return fields
