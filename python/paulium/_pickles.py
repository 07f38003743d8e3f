"""Pickles name the module of each class. These are the modules that earlier pickles name."""

import importlib
import sys

_MOVED = {
    "operators": ("pauli_string", "pauli_sum", "states", "tapering"),
    "circuits": ("circuit", "parameters"),
    "methods": ("solvers", "surrogates", "variational"),
    "runtime": ("stats",),
}


def register_moved_modules() -> None:
    for package, names in _MOVED.items():
        for name in names:
            sys.modules[f"paulium.{name}"] = importlib.import_module(f"paulium.{package}.{name}")
