import importlib
import sys
from pathlib import Path

import pytest

# The device needs a PennyLane that Python 3.10 cannot have.
collect_ignore = ["test_pennylane_device.py"] * (sys.version_info < (3, 11))


@pytest.fixture
def bench(monkeypatch):
    """Imports a module of the benchmarks."""
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "bench")
    return importlib.import_module
