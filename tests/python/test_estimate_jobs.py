"""`estimate` behind the command line, job files and Qiskit's Estimator."""

import csv
import json

import numpy as np
import pytest
from qiskit import qasm2
from qiskit.circuit.library import efficient_su2
from qiskit.primitives import StatevectorEstimator

import paulium as pm
from paulium.cli import main
from paulium.qiskit import Estimator
from support import command

ANSATZ = efficient_su2(8, reps=5, entanglement="linear")
POINTS = np.random.default_rng(0).normal(0, 0.3, (2, 1, ANSATZ.num_parameters))
H = pm.models.heisenberg(pm.lattices.chain(10), jz=0.5)
JOB = """task = "estimate"
observables.o = "Z3"
[hamiltonian]
model = "heisenberg"
lattice = "chain"
size = 10
jz = 0.5
"""
JOBS = {
    "value": (
        "time_step = 0.1\nsteps = 6\n[arguments]\nstate = '0101010101'",
        lambda: pm.estimate("Z3", pm.trotter(H, 0.1, 1) * 6, "0101010101", 0.01),
    ),
    "steps": (
        "time_step = 0.1\n[arguments]\nstate = '0101010101'\nsteps = 6",
        lambda: pm.estimate("Z3", pm.trotter(H, 0.1, 1), "0101010101", 0.01, steps=6),
    ),
    "times": (
        "[arguments]\ntimes = [0.2, 0.5]\noverlaps = ['Z{q}']",
        lambda: pm.estimate(
            "Z3", H, None, 0.01, times=[0.2, 0.5], overlaps=[f"Z{q}" for q in range(10)]
        ),
    ),
}


def test_the_estimator_reports_uncertainties_as_stds():
    pub = ANSATZ, ["IIIZZIII", "IIIXIIII", "I" * 8], POINTS
    [found] = Estimator(tolerance=1e-2).run([pub]).result()
    [exact] = StatevectorEstimator().run([pub]).result()
    assert found.data.stds.shape == (2, 3)
    assert 1e-4 < found.data.stds.max() <= 1e-2
    assert (abs(found.data.evs - exact.data.evs) <= found.data.stds + 1e-12).all()
    assert found.metadata["settled"].all()


@pytest.mark.parametrize("options", [{"tolerance": -1}, {"seconds": 1, "threshold": 1e-3}])
def test_the_estimator_refuses_at_once(options):
    with pytest.raises(ValueError, match=f"^{list(options)[-1]}"):
        Estimator(**options)


def test_expect_takes_a_tolerance(tmp_path, capsys):
    file = tmp_path / "circuit.qasm"
    file.write_text(qasm2.dumps(ANSATZ.assign_parameters(POINTS[0, 0])))
    words = ["expect", str(file), "Z3 Z4"]
    shared = json.loads(command(*words, "--tolerance", "0.01", "--json", ranks=2)[0])
    assert shared["settled"]
    assert main([*words, "--tolerance", "0.01"]) == 0
    lines = {line[:16].strip(): line[16:] for line in capsys.readouterr().out.splitlines()}
    assert float(lines["uncertainty"]) == pytest.approx(shared["uncertainty"], rel=0.01)
    assert main([*words, *lines["best run"].split(), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["value"] == float(lines["value"]) == shared["value"]
    assert main([*words, "--tolerance", "0.01", "--threshold", "1e-3"]) == 2


@pytest.mark.parametrize("kind", JOBS)
def test_a_job_on_two_ranks_resumes_to_the_bits_of_the_python_call(tmp_path, kind):
    (text, call), job = JOBS[kind], tmp_path / "job.toml"
    job.write_text(f"{JOB}{text}\ntolerance = 0.01\n[options]\ncheckpoint = 'saved'")
    assert main(["run", str(job), "--max-seconds", "0"]) == pm.Checkpointed.exit_status
    assert ", so far " in command("run", job, ranks=2)[1]
    found, wanted = json.loads(job.with_suffix(".json").read_text())["results"]["o"], call()
    assert (found["value"], found["options"]) == (wanted.value, wanted.options)
    with job.with_suffix(".csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [float(row["uncertainty"]) for row in rows] == np.ravel(wanted.uncertainty).tolist()
    assert {row["settled"] for row in rows} == {"true"}
    if kind == "times":
        assert [float(row["overlap Z2"]) for row in rows] == wanted.overlaps[:, 2].tolist()


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ("time_step = 0.1\n[arguments]\ntimes = [1.0]", "hamiltonian.time_step"),
        ("time_step = 0.1\n[options]\nthreshold = 1e-3", "options.threshold"),
        ("time_step = 0.1\n[arguments]\ntolerance = -1", "arguments.tolerance"),
        ("[arguments]\ntimes = [1.0, -1.0]", "arguments.times"),
    ],
)
def test_a_bad_job_names_its_key(tmp_path, capsys, text, key):
    (tmp_path / "job.toml").write_text(JOB + text)
    assert main(["run", str(tmp_path / "job.toml"), "--check"]) == 2
    assert key in capsys.readouterr().err
