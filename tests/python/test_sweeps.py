import csv
import itertools
import json
import shutil
import signal
from pathlib import Path

import pytest

import paulium as pm
from paulium.cli import main
from support import command, finish, start

SWEEP = """
[circuit]
model = "kicked_ising"
lattice = "square"
size = 4
rx = "theta"
rzz = 0.5
steps = 4
[observables]
z = "Z5"
x = "X0"
[sweep]
theta = [0.2, 0.5, 0.8]
threshold = [1e-2, 1e-4]
"""
POINTS = list(itertools.product([0.2, 0.5, 0.8], [1e-2, 1e-4]))


@pytest.fixture
def job(tmp_path):
    (tmp_path / "job.toml").write_text(SWEEP)
    return tmp_path / "job.toml"


def runs_of(job):
    return json.loads(job.with_suffix(".json").read_text())["runs"]


def direct(op, theta, threshold):
    circuit = pm.models.kicked_ising(pm.lattices.square(4), theta, 0.5) * 4
    return pm.expectation(op, circuit, threshold=threshold)


def check_values(job):
    runs = runs_of(job)
    assert [run["sweep"] for run in runs] == [{"theta": a, "threshold": t} for a, t in POINTS]
    for run, point in zip(runs, POINTS, strict=True):
        values = {name: result["value"] for name, result in run["results"].items()}
        assert values == {"z": direct("Z5", *point).value, "x": direct("X0", *point).value}


@pytest.mark.parametrize("ranks", [None, 2, 3])
def test_small_points_run_alone_and_large_ones_on_all_ranks(job, ranks):
    command("run", job, "--alone-up-to", 500, ranks=ranks)
    check_values(job)
    results = [result for run in runs_of(job) for result in run["results"].values()]
    sizes = {result["stats"]["peak_terms"] > 500: result["stats"]["ranks"] for result in results}
    assert sizes == {False: 1, True: ranks or 1}
    with job.with_suffix(".csv").open() as file:
        rows = list(csv.DictReader(file))
    assert list(rows[0])[:4] == ["theta", "threshold", "observable", "value"]
    assert [float(row["value"]) for row in rows] == [result["value"] for result in results]
    assert sorted(path.name for path in job.parent.iterdir()) == ["job.csv", "job.json", "job.toml"]


def test_a_killed_sweep_does_not_repeat_finished_points(job):
    job.write_text(SWEEP.replace("0.8]", "0.8, 0.9, 1.0, 1.1]").replace("1e-4", "1e-6"))
    process = start("-m", "paulium", "run", job)
    while "x at theta = 0.5, threshold = 0.01 =" not in process.stderr.readline():
        assert process.poll() is None
    process.kill()
    finish(process, -signal.SIGKILL)
    saved = [json.loads(path.read_text()) for path in job.with_suffix(".points").glob("*.json")]
    assert 6 <= len(saved) < 24
    _, log = command("run", job, ranks=2)
    assert f"{len(saved)} of 24 calls were finished before" in log
    results = [result for run in runs_of(job) for result in run["results"].values()]
    # Their times are those of the first run.
    assert all(entry["result"] in results for entry in saved)


@pytest.mark.parametrize("ranks", [None, 2])
def test_max_seconds_makes_progress_until_the_sweep_is_done(job, ranks):
    job.write_text(SWEEP.replace("steps = 4", "steps = 1").replace("0.2, 0.5, ", ""))
    arguments = "run", job, "--checkpoint", job.parent / "saved", "--max-seconds", 0
    statuses = []
    while 0 not in statuses and len(statuses) < 20:
        finish(process := start("-m", "paulium", *arguments, ranks=ranks), status=None)
        statuses.append(process.returncode)
    assert (set(statuses[:-1]), statuses[-1]) == ({75}, 0)
    assert [path.suffix for path in (job.parent / "saved" / "points").iterdir()] == [".json"] * 4


def test_saved_points_serve_a_wider_sweep_but_not_changed_inputs(job, capsys):
    (job.parent / "gate.inc").write_text("gate g a { U(0.1, 0, 0) a; }")
    (job.parent / "c.qasm").write_text('OPENQASM 2.0; include "gate.inc"; qreg q[1]; g q;')
    text = 'circuit.file = "c.qasm"\nobservables.z = "Z0"\noptions.checkpoint = "saved"\n'

    def reused(steps):
        job.write_text(f"{text}sweep.steps = {steps}")
        assert main(["run", str(job)]) == 0
        return "finished before" in capsys.readouterr().err

    assert [reused([1, 2]), reused([2, 3])] == [False, True]
    (job.parent / "gate.inc").write_text("gate g a { U(pi, 0, 0) a; }")
    assert not reused([2, 3])
    assert [run["results"]["z"]["value"] for run in runs_of(job)] == [1, -1]


def test_points_of_version_1_are_found(tmp_path, capsys):
    shutil.copytree(Path(__file__).parent / "samples" / "sweep-v1", tmp_path, dirs_exist_ok=True)
    assert main(["run", str(tmp_path / "job.toml")]) == 0
    assert "2 of 2 calls were finished before" in capsys.readouterr().err


def test_any_key_can_be_swept_and_text_stays_text(job):
    job.write_text("""task = "time_series"
hamiltonian = { model = "ising", lattice = "chain", size = 3, time_step = 0.2 }
observables.z = "Z1"
[sweep]
state = ["+", "-01"]
hx = [0.5, [0.1, 0.2, 0.3]]
noise.dephase = [0.1]
steps = [2]""")
    command("run", job, ranks=2)
    step = pm.trotter(pm.models.ising(pm.lattices.chain(3), hx=[0.1, 0.2, 0.3]), 0.2, 1)
    wanted = pm.time_series("Z1", step.dephase(0.1, range(3)), 2, "-01")
    assert runs_of(job)[3]["results"]["z"]["values"] == wanted.values.tolist()
    last = job.with_suffix(".csv").read_text().splitlines()[-1]
    assert last.startswith("""'-01,"[0.1, 0.2, 0.3]",0.1,2,z,2,""")


def test_a_warning_from_another_rank_is_shown_and_kept(job):
    converge = SWEEP.replace("threshold = [1e-2, 1e-4]", "thresholds = [[0.5, 0.4, 0.3]]")
    job.write_text('task = "converge"' + converge.replace('x = "X0"', ""))
    _, log = command("run", job, ranks=2)
    assert log.count("have not settled") == 3
    assert all("not settled" in run["results"]["z"]["warnings"][0] for run in runs_of(job))


def test_a_spread_operator_keeps_its_points_on_all_ranks(job):
    pm.PauliSum("Z5 + X0 + Y1").save(job.parent / "op.paulium")
    job.write_text(SWEEP.replace('"Z5"', '{ file = "op.paulium" }') + '[output]\noperators = "ops"')
    command("run", job, "--alone-up-to", 2, ranks=2)
    result = runs_of(job)[5]["results"]["z"]
    assert (result["value"], result["stats"]["ranks"]) == (
        direct("Z5 + X0 + Y1", 0.8, 1e-4).value,
        2,
    )
    assert pm.load(job.parent / "ops" / "z-5.paulium").expectation() == result["value"]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("1e-4]", "-1]", "sweep at theta = 0.2, threshold = -1: options.threshold must be"),
        (
            "threshold =",
            "treshold =",
            "sweep.treshold is neither a parameter of the circuit nor a key: did",
        ),
        ("[1e-2, 1e-4]", "[]", "sweep.threshold is empty"),
        ("[1e-2, 1e-4]", "1e-2", "sweep.threshold must be a list"),
        ("threshold =", "checkpoint =", "sweep.checkpoint cannot be swept"),
        ("threshold =", "parameters.theta =", "swept twice"),
        ("[1e-2, 1e-4]", str([0] * 40_000), "120,000 points, past the limit"),
        ("[sweep]", '[output]\nresults = "a.csv"\n[sweep]', "cannot go to"),
    ],
    ids=lambda text: text[:20],
)
def test_a_fault_in_any_point_stops_the_job_before_the_first(job, capsys, old, new, cause):
    job.write_text(SWEEP.replace(old, new))
    assert main(["run", str(job)]) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert cause in line


def test_a_key_cannot_be_both_set_and_swept(job, capsys):
    assert main(["run", str(job), "--threshold", "0.5"]) == 2
    assert "options.threshold is swept" in capsys.readouterr().err
