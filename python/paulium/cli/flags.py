"""The options of `propagate` as flags."""

from __future__ import annotations

import argparse
from collections.abc import Iterable
from typing import Any

import paulium as pm
from paulium.runtime.option_table import WRITTEN


def count(text: str) -> float:
    """It may be written as 1e6."""
    return int(text) if text.removeprefix("-").isdecimal() else float(text)


_BY_KIND: dict[str, dict[str, Any]] = {
    "number": {"type": float, "metavar": "X"},
    "count": {"type": count, "metavar": "N"},
    "size": {"metavar": "SIZE"},
    "seconds": {"type": float, "metavar": "SECONDS"},
    "flag": {"action": argparse.BooleanOptionalAction},
    "text": {"metavar": "NAME"},
    "folder": {"metavar": "DIR"},
}
FOLDERS = [name for name, option in WRITTEN.items() if option.kind == "folder"]


def add_flags(parser: argparse.ArgumentParser, call: str) -> None:
    """The help shows those that `call` takes. It refuses the others, and says why."""
    for name, option in WRITTEN.items():
        meaning = option.meaning[0].lower() + option.meaning[1:]
        shown = meaning if call in option.calls else argparse.SUPPRESS
        parser.add_argument("--" + name.replace("_", "-"), help=shown, **_BY_KIND[option.kind])


def given_flags(arguments: argparse.Namespace) -> dict[str, Any]:
    return {name: value for name in WRITTEN if (value := getattr(arguments, name)) is not None}


def fixed_width(operators: Iterable[pm.PauliSum]) -> int:
    """The most qubits that any of them insists on."""
    return max((op.num_qubits for op in operators if op._raw.fixed), default=0)


def save_on_signals(options: object) -> None:
    """With a checkpoint folder, make SIGTERM and SIGUSR1 save and stop the run."""
    if isinstance(options, dict) and options.get("checkpoint") is not None:
        pm.save_on_signals()
