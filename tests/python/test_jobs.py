import json
import shutil
import signal
from pathlib import Path

import pytest

import paulium as pm
from paulium.cli import main
from support import command, finish, kicked_ising, start, tilted_ising

ISING = """
[circuit]
model = "tilted_ising"
lattice = "square"
size = 6
steps = {steps}
[observables]
zz = "Z20 Z21"
[options]
threshold = 1e-6
"""


@pytest.fixture
def job(tmp_path):
    return tmp_path / "job.toml"


def results_of(job):
    return json.loads(job.with_suffix(".json").read_text())


def test_job_version_1_still_runs_and_records_its_inputs(job):
    shutil.copy(Path(__file__).parent / "samples" / "job-v1.toml", job)
    pm.PauliSum("X62 + Z0").save(job.parent / "mixed.paulium")
    _, log = command("run", job, ranks=2)
    assert log.count("z62: gate 0 of 813") == 1
    report = results_of(job)
    assert (report["paulium_version"], report["job"]["circuit"]["steps"]) == (pm.__version__, 3)
    assert [Path(name).name for name in report["sha256"]] == ["mixed.paulium"]
    for name, op in (("z62", "Z62"), ("mixed", "X62 + Z0")):
        expected = pm.propagate(op, kicked_ising(0.5, 3), threshold=1e-6, max_terms=500).operator
        assert report["results"][name]["value"] == expected.expectation("+")
        assert pm.load(job.parent / "evolved" / f"{name}.paulium") == expected


def test_a_job_reads_a_circuit_beside_it(job):
    (job.parent / "x.qasm").write_text("OPENQASM 2.0; qreg q[1]; U(pi, 0, 0) q;")
    job.write_text('[circuit]\nfile = "x.qasm"\nsteps = 3\n[observables]\nz = "Z0"', newline="\r\n")
    assert main(["run", str(job)]) == 0
    assert results_of(job)["results"]["z"]["value"] == -1


def test_a_job_chooses_an_operator_and_its_qubit_order(job):
    (job.parent / "ops.json").write_text('{"a": {"ZI": 1}, "b": {"XX": 1}}')
    circuit = 'circuit = { model = "kicked_ising", lattice = "chain", size = 2, steps = 0 }'
    observable = 'observables.h = { file = "ops.json", key = "a", qubit_order = "right" }'
    job.write_text(f'state = "01"\n{circuit}\n{observable}')
    assert main(["run", str(job)]) == 0
    found = results_of(job)["results"]["h"]
    assert (found["value"], found["qubit_order"]) == (-1, "right")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("threshold", "treshold", "unknown key 'options.treshold': did you mean 'threshold'"),
        ("[options]", "[option]", "did you mean 'options'"),
        ("steps", "step", "did you mean 'steps'"),
        ("tilted_ising", "tilted", "did you mean 'tilted_ising'"),
        ("size = 6", 'size = "6"', "circuit.size must be a whole number"),
        ("size = 6", "", "'circuit.size' is missing"),
        ("Z21", "Z99", "observables.zz: widths do not match"),
        ("Z21", "Q21", "observables.zz: bad label"),
        ('"Z20 Z21"', '{ file = "h", qubit_order = "rigth" }', "did you mean 'right'"),
        ("1e-6", '"small"', "threshold must be"),
        ("1e-6", "true", "options.threshold must be a number"),
        ("1e-6", "1" + "0" * 400, "options.threshold must be"),
        ("[circuit]", 'output = { results = "a", operators = "a/b" }\n[circuit]', "cannot go to"),
        ("[circuit]", 'output.results = "new/../job.toml"\n[circuit]', "cannot go to"),
        ("size = 6", "size = 100000", "1 to 16777216 sites"),
        ("steps = 1", "steps = 1000000000", "limit"),
        ("zz =", '"../zz" =', "name '../zz'"),
        ("= 1e-6", "= ", "line 10"),
        ("[circuit]", "version = 2\n[circuit]", "version 1 only"),
        ("[circuit]", '[output]\nresults = "job.toml"\n[circuit]', "cannot go to"),
    ],
)
def test_a_bad_job_names_the_key(job, capsys, old, new, cause):
    job.write_text(ISING.format(steps=1).replace(old, new))
    assert main(["run", str(job)]) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert cause in line
    assert "job.toml" in line


@pytest.mark.parametrize(
    ("number", "ranks"), [(signal.SIGTERM, None), (signal.SIGUSR1, None), (signal.SIGUSR1, 2)]
)
def test_a_signal_saves_and_exits_75(job, number, ranks):
    job.write_text(ISING.format(steps=21) + 'checkpoint = "saved"')
    process = start("-m", "paulium", "run", job, ranks=ranks)
    while "zz: gate" not in process.stderr.readline():
        assert process.poll() is None
    process.send_signal(number)
    finish(process, status=75)
    assert not job.with_suffix(".json").exists()
    command("run", job)
    found = results_of(job)["results"]["zz"]
    assert found["stats"]["resumed_from_gate"] > 0
    assert found["value"] == pytest.approx(0.9826744215991, abs=1e-12)


def test_max_seconds_makes_progress_until_the_job_is_done(job):
    job.write_text(ISING.format(steps=2) + 'checkpoint = "saved"\nmax_seconds = 0')
    statuses = []
    while 0 not in statuses and len(statuses) < 10:
        process = start("-m", "paulium", "run", job)
        finish(process, status=None)
        statuses.append(process.returncode)
    assert (set(statuses[:-1]), statuses[-1]) == ({75}, 0)
    expected = pm.expectation(*tilted_ising(6, 2), threshold=1e-6).value
    assert results_of(job)["results"]["zz"]["value"] == expected
