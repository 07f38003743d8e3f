"""The commands and the job file of the batch guide work as written."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import paulium as pm
from support import ENVIRONMENT, kicked_ising


def test_the_batch_guide(tmp_path):
    if pm._core.mpi_library() == "none":
        pytest.skip("this build has no MPI")
    guide = (Path(__file__).parents[2] / "docs" / "batch.md").read_text()
    blocks = re.findall(r"^```(\w+)\n(.*?)^```", guide, re.DOTALL | re.MULTILINE)
    (tmp_path / "job.toml").write_text(next(text for kind, text in blocks if kind == "toml"))
    commands = "".join(text for kind, text in blocks if kind == "sh" and "#SBATCH" not in text)
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    environment = os.environ | ENVIRONMENT | {"PATH": path}
    subprocess.run(["sh", "-ec", commands], cwd=tmp_path, env=environment, check=True, timeout=120)
    exact = pm.expectation("Z62", kicked_ising(0.7, 5), threshold=1e-6).value
    assert json.dumps(exact) in (tmp_path / "results.json").read_text()
