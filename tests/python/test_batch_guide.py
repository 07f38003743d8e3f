"""The commands and the job files of the manual work as written."""

import csv
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import paulium as pm
from support import ENVIRONMENT, kicked_ising, need_mpi


def run_page(name, folder):
    need_mpi()
    page = (Path(__file__).parents[2] / "docs" / name).read_text()
    for file, text in re.findall(r"`(\w+\.toml)`:\n\n```toml\n(.*?)^```", page, re.DOTALL | re.M):
        (folder / file).write_text(text)
    blocks = re.findall(r"^```sh\n(.*?)^```", page, re.DOTALL | re.MULTILINE)
    commands = "".join(text for text in blocks if "#SBATCH" not in text)
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    settings = {"cwd": folder, "env": os.environ | ENVIRONMENT | {"PATH": path}, "timeout": 120}
    return subprocess.check_output(["sh", "-ec", commands], text=True, **settings)


def test_the_batch_guide(tmp_path):
    assert "qubit_order     right" in run_page("batch.md", tmp_path)


def test_the_guide_to_job_files(tmp_path):
    run_page("jobs.md", tmp_path)
    exact = pm.expectation("Z62", kicked_ising(0.7, 5), threshold=1e-6).value
    assert json.dumps(exact) in (tmp_path / "job.json").read_text()
    with (tmp_path / "melt.csv").open() as file:
        rows = list(csv.DictReader(file))
    step = pm.trotter(pm.models.heisenberg(pm.lattices.chain(12), jz=2), 0.1, 1, 2)
    last = pm.time_series("Z6", step.depolarize(0.02, range(12)), 8, "01" * 6, threshold=1e-4)
    assert len(rows) == 12 * 9
    assert [float(row["value"]) for row in rows[-9:]] == last.values.tolist()
