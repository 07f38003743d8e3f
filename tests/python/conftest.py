import importlib
import sys
from pathlib import Path

import pytest

import paulium as pm

# The device needs a PennyLane that Python 3.10 cannot have.
collect_ignore = ["test_pennylane_device.py"] * (sys.version_info < (3, 11))


@pytest.fixture
def bench(monkeypatch):
    """Imports a module of the benchmarks."""
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "bench")
    return importlib.import_module


@pytest.fixture
def gpu(monkeypatch):
    """Sends even small sums to the GPU, or to its stand-in. Skips the test if there is neither."""
    monkeypatch.setenv("PAULIUM_GPU_STAND_IN", "1")
    monkeypatch.setenv("PAULIUM_GPU_TERMS", "4")
    try:
        pm.propagate("Z0", pm.Circuit(1), device="cuda")
    except ValueError as error:
        pytest.skip(str(error))
