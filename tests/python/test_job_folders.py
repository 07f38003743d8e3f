"""What a job reads, reuses and leaves behind, as its file and its folders change."""

import csv
import hashlib
import json
import math
import os
import random
import shutil
from pathlib import Path

import pytest

import paulium as pm
from paulium.cli import main
from paulium.jobs import scheduler
from support import command, finish, script, start

SAMPLES = Path(__file__).parent / "samples" / "0.1"
TURN = 'circuit = { num_qubits = 1, gates = [["rx", "a", 0]] }\n'
SAVING = 'output.operators = "ops"\noptions.checkpoint = "saved"\n'


def run(job, text=None, status=0):
    if text is not None:
        job.write_text(text)
    assert main(["run", str(job)]) == status
    return report(job) if status == 0 else None


def report(job):
    return json.loads(job.with_suffix(".json").read_text())


def results(found):
    return [x for point in found.get("runs", [found]) for x in point["results"].values()]


def sweep(angles):
    return f'{TURN}{SAVING}observables.z = "Z0"\nsweep.a = {angles}'


def assert_own_operators(job):
    """Returns their names."""
    for point in report(job)["runs"]:
        wanted = pm.propagate("Z0", pm.Circuit(1).rx(point["sweep"]["a"], 0)).operator
        assert pm.load(point["results"]["z"]["operator"]) == wanted
    return sorted(Path(result["operator"]).name for result in results(report(job)))


@pytest.fixture
def job(tmp_path):
    return tmp_path / "job.toml"


@pytest.mark.parametrize(
    ("name", "rest"),
    [
        ("ops/z.paulium", 'parameters.a = 0.1\noutput.operators = "ops"'),
        ("ops/z-1.paulium", 'sweep.a = [0.1, 0.2]\noutput.operators = "link"'),
        ("job.csv", "sweep.a = [0.1]"),
        ("job.json", "parameters.a = 0.1"),
    ],
)
def test_no_output_lands_on_an_input(job, capsys, name, rest):
    (job.parent / "ops").mkdir()
    (job.parent / "link").symlink_to("ops")
    pm.PauliSum("Z0").save(job.parent / name)
    run(job, f'{TURN}observables.z.file = "{name}"\n{rest}', status=2)
    [line] = capsys.readouterr().err.splitlines()
    assert "which is an input" in line
    assert pm.load(job.parent / name) == "Z0"


def test_no_output_lands_on_an_included_file(job, capsys):
    (job.parent / "g.inc").write_text("gate g a { U(1, 0, 0) a; }")
    (job.parent / "c.qasm").write_text('OPENQASM 2.0; include "g.inc"; qreg q[1]; g q;')
    run(job, 'circuit.file = "c.qasm"\nobservables.z = "Z0"\noutput.results = "g.inc"', status=2)
    assert "which is an input" in capsys.readouterr().err


def test_points_keep_their_operators_as_the_sweep_changes(job, capsys):
    for angles, reused in [([0.1, 0.2], 0), ([0.05, 0.1, 0.2], 2), ([0.1, 0.2], 2), ([0.2] * 2, 2)]:
        run(job, sweep(angles))
        assert (f"{reused} of" in capsys.readouterr().err.split("checked")[1][:30]) == (reused > 0)
        names = [f"z-{k}.paulium" for k in range(len(angles))]
        assert assert_own_operators(job) == sorted(os.listdir(job.parent / "ops")) == names


def test_jobs_that_share_their_folders_keep_their_operators(job, capsys):
    other = job.with_name("other.toml")
    for file, angles in [(job, [0.1, 0.2]), (other, [0.1, 0.3]), (job, [0.4]), (other, [0.5, 0.1])]:
        run(file, sweep(angles))
        names = [name for x in (job, other) if x.exists() for name in assert_own_operators(x)]
        assert sorted(names) == sorted(os.listdir(job.parent / "ops"))
    assert "do not list" in capsys.readouterr().err


@pytest.mark.parametrize("operators", ["ops", "../ops"])
def test_a_copied_folder_leaves_the_original_alone(tmp_path, operators):
    (job := tmp_path / "first" / "job.toml").parent.mkdir()
    run(job, sweep([0.1, 0.2]).replace("ops", operators))
    copy = shutil.copytree(job.parent, tmp_path / "second") / "job.toml"
    for angles in ([0.1, 0.2], [0.3, 0.1]):
        found = run(copy, sweep(angles).replace("ops", operators))
        assert all("second" in result["operator"] for result in results(found))
        assert assert_own_operators(copy)
        assert assert_own_operators(job)


def test_results_that_were_moved_away_keep_their_operators(job):
    moved = [job.with_name(f"run{k}.toml") for k in range(3)]
    for k, other in enumerate(moved):
        run(job, sweep([0.1 * k]))
        job.with_suffix(".json").rename(other.with_suffix(".json"))
    names = ["z-0.paulium", "z-0.2.paulium", "z-0.3.paulium"]
    assert [assert_own_operators(other)[0] for other in moved] == names


def test_a_file_that_replaced_an_operator_is_neither_reused_nor_removed(job):
    run(job, sweep([0.1, 0.2]))
    pm.PauliSum("X0").save(job.parent / "ops" / "z-1.paulium")
    for angles in ([0.1, 0.2], [0.1]):
        run(job, sweep(angles))
        assert assert_own_operators(job)
        assert pm.load(job.parent / "ops" / "z-1.paulium") == "X0"


def test_an_earlier_output_that_is_now_an_input_stays(job):
    head = f'{TURN}parameters.a = 0.1\noutput.operators = "ops"\n'
    run(job, head + 'observables.z = "Z0"')
    found = run(job, head + 'observables.next.file = "ops/z.paulium"')
    assert found["results"]["next"]["value"] == pytest.approx(math.cos(0.2))
    assert sorted(os.listdir(job.parent / "ops")) == ["next.paulium", "z.paulium"]


@pytest.mark.parametrize("saved", [False, True])
@pytest.mark.parametrize("change", ["edit", "rename"])
@pytest.mark.parametrize("moment", ["paulium.jobs.calls.check", "paulium.jobs.scheduler.compute"])
def test_results_and_hashes_are_of_the_bytes_first_read(job, monkeypatch, saved, change, moment):
    def write(text):
        pm.PauliSum(text).save(file) if saved else file.write_text(text)

    def changing(*arguments):
        if file.exists():
            write("2 Z0") if change == "edit" else file.rename(job.with_name("gone"))
        return original(*arguments)

    file = job.with_name("h")
    write("1 Z0")
    digest = hashlib.sha256(file.read_bytes()).hexdigest()
    original = scheduler.compute if "compute" in moment else pm.jobs.calls.check
    with monkeypatch.context() as patch:
        patch.setattr(moment, changing)
        found = run(job, f'{TURN}{SAVING}observables.z.file = "h"\nsweep.a = [0, 0.5]')
    assert found["sha256"] == {str(file): digest}
    assert [x["value"] for x in results(found)] == [1, math.cos(0.5)]
    write("2 Z0")
    assert [x["value"] for x in results(run(job))] == [2, 2 * math.cos(0.5)]


def test_an_included_file_and_a_width_count_as_inputs(job):
    def run_with(angle, width):
        (job.parent / "g.inc").write_text(f"gate g a {{ U({angle}, 0, 0) a; }}")
        program = f'OPENQASM 2.0; include "g.inc"; qreg q[{width}]; g q[0];'
        (job.parent / "c.qasm").write_text(program)
        found = run(job)
        return results(found)[0], {Path(name).name: x for name, x in found["sha256"].items()}

    job.write_text("""task = "time_series"\ncircuit.file = "c.qasm"\nobservables.z = "Z0"
arguments.overlaps = "Z{q}"\noptions.checkpoint = "saved"\nsweep.arguments.steps = [1]""")
    first, turned, wider = run_with(0, 1), run_with("pi", 1), run_with("pi", 2)
    assert (first[0]["values"], turned[0]["values"]) == ([1, 1], [1, -1])
    assert first[1]["g.inc"] != turned[1]["g.inc"] == wider[1]["g.inc"]
    assert wider[0]["labels"] == ["Z0", "Z1"]


def test_a_table_goes_when_the_sweep_does_and_dots_do_not_end_a_name(job):
    head = f'{TURN}observables.z = "Z0"\n'
    run(job, head + "sweep.a = [0.1]")
    run(job, head + "parameters.a = 0.1")
    for angle in (0.1, 0.2):
        job.write_text(f'{head}sweep.a = [{angle}]\noutput.results = "theta{angle}"')
        assert main(["run", str(job)]) == 0
    names = ["job.json", "job.toml", "theta0.1", "theta0.1.csv", "theta0.2", "theta0.2.csv"]
    assert sorted(os.listdir(job.parent)) == names


def test_a_table_that_the_job_did_not_write_stays(job):
    job.with_suffix(".json").write_text('{"job": "48211"}')
    run(job, f'{TURN}observables.z = "Z0"\nsweep.a = [0.1]')
    job.with_suffix(".csv").write_text("mine")
    for _ in range(2):
        run(job, f'{TURN}observables.z = "Z0"\nparameters.a = 0.1')
    assert job.with_suffix(".csv").read_text() == "mine"


@pytest.mark.parametrize("ranks", [None, 2])
def test_a_sweep_over_memory_with_spill_and_checkpoint_runs(job, ranks):
    job.write_text(f"""{TURN}parameters.a = 0.1\nobservables.z = "Z0"
options = {{ spill = "disk", checkpoint = "saved", checkpoint_every = 0 }}
sweep.max_memory = ["100MB", "200MB", "100MB", "300MB"]""")
    command("run", job, ranks=ranks)
    assert [x["value"] for x in results(report(job))] == [math.cos(0.1)] * 4


@pytest.mark.parametrize("differs", ["job.toml", "h.txt"])
def test_ranks_that_see_different_files_all_fail(tmp_path, differs):
    for rank in (0, 1):
        (folder := tmp_path / str(rank)).mkdir()
        factor = {differs: 1 + rank}.get
        (folder / "h.txt").write_text(f"{factor('h.txt', 1)} Z0")
        angles = [0.1, factor("job.toml", 1)]
        (folder / "job.toml").write_text(f'{TURN}observables.z.file = "h.txt"\nsweep.a = {angles}')
    code = """
from paulium.cli import main
os.chdir(f"{sys.argv[1]}/{pm.world().rank}")
assert main(["run", "job.toml"]) == 2
"""
    assert "were given different" in script(code, tmp_path, ranks=2)[1]


def test_a_new_revision_of_a_task_reuses_nothing(job, capsys, monkeypatch):
    run(job, sweep([0.1]))
    revised = pm.jobs.tasks.Task(pm.expectation, has_operator=True, revision=2)
    monkeypatch.setitem(pm.jobs.tasks.TASKS, "expectation", revised)
    run(job)
    assert "finished before" not in capsys.readouterr().err


def stored(name, tmp_path):
    folder = shutil.copytree(SAMPLES / name, tmp_path / name)
    # A job writes its results last, but git keeps no times.
    for results in folder.glob("job.json"):
        results.touch()
    return folder / "job.toml"


@pytest.mark.parametrize("ranks", [None, 2])
def test_a_stopped_sweep_of_the_first_release_goes_on(tmp_path, ranks):
    _, log = command("run", job := stored("stopped", tmp_path), ranks=ranks)
    assert "1 of 2 calls were finished before" in log
    assert "computed again" not in log
    found = results(report(job))
    assert found[1]["stats"]["resumed_from_gate"] > 0
    for angle, result in zip((0.3, 0.5), found, strict=True):
        circuit = pm.models.kicked_ising(pm.lattices.chain(4), angle, 0.4) * 3
        assert result["value"] == pm.expectation("Z1", circuit, max_terms=12).value


def test_operators_of_the_first_release_are_computed_again_in_their_places(tmp_path, capsys):
    before = results(report(job := stored("finished", tmp_path)))
    after = results(run(job))
    assert "are computed again" in capsys.readouterr().err
    assert [x["value"] for x in after] == [x["value"] for x in before]
    for old, new in zip(before, after, strict=True):
        assert new["operator"] == str(job.parent / old["operator"])
        assert pm.load(new["operator"]) == pm.load(SAMPLES / "finished" / old["operator"])


def test_an_operator_that_is_newer_than_results_of_the_first_release_is_not_theirs(tmp_path):
    file = (job := stored("finished", tmp_path)).parent / "ops" / "z-0.paulium"
    os.utime(job.with_suffix(".json"), (1, 1))
    pm.PauliSum("X0").save(file)
    assert results(run(job))[0]["operator"].endswith("z-0.2.paulium")
    assert pm.load(file) == "X0"


def test_a_point_from_the_wrong_determinant_is_computed_again(tmp_path, capsys):
    [wrong] = results(report(job := stored("determinant", tmp_path)))
    [found] = results(run(job))
    assert "are computed again" in capsys.readouterr().err
    h = pm.PauliSum.from_file(job.with_name("FCIDUMP"))
    assert found["value"] == pytest.approx(min(h.expectation("1100"), h.expectation("0011")))
    assert found["value"] < wrong["value"] - 1


def random_job(rng):
    angles = [rng.choice([0.1, 0.2, 0.3, 0.4]) for _ in range(rng.randint(1, 4))]
    lists = [f"a = {angles}", f"threshold = {rng.sample([0, 0.05, 0.2], rng.randint(1, 2))}"]
    observables = ['z = "Z0"', f'{rng.choice("hz")}h = {{ file = "h.txt" }}']
    lines = [
        'circuit = { file = "c.qasm", steps = 2 }',
        *['options.checkpoint = "saved"'] * (rng.random() < 0.8),
        *['output.operators = "ops"'] * (rng.random() < 0.8),
        *["[observables]", *rng.sample(observables, rng.randint(1, 2))],
    ]
    tail = ["[sweep]", *rng.sample(lists, 2)] if rng.random() < 0.85 else ["[parameters]", "a = 1"]
    return "\n".join(lines + tail)


def write_inputs(rng, folder):
    (folder / "h.txt").write_text(f"{rng.choice([1, 2])} X1\n0.5 Z0 Z1\n")
    (folder / "g.inc").write_text(f"gate g q {{ ry({rng.choice([0.3, 0.6])}) q; }}")
    (folder / "c.qasm").write_text("""OPENQASM 3; include "stdgates.inc"; include "g.inc";
input float a; qubit[2] q; rx(a) q; g q[1]; cx q[0], q[1];""")


def run_and_kill(job, operations):
    """The process ends, with no clean-up, before the next one that changes a folder."""
    code = """
import itertools, os, sys
from paulium.cli import main
count = itertools.count(int(sys.argv[2]), -1)
changes = ("os.rename", "os.remove", "os.rmdir", "shutil.copyfile")
sys.addaudithook(lambda name, _: name in changes and next(count) == 0 and os._exit(9))
main(["run", sys.argv[1]])
"""
    finish(start("-B", "-c", code, job, operations), status=None)


def outcome(job):
    """All that a user can read, but times and paths."""
    found, rows = report(job), None
    for result in results(found):
        del result["stats"]
        if "operator" in result:
            result["operator"] = pm.load(result["operator"])
    if job.with_suffix(".csv").exists():
        rows = list(csv.reader(job.with_suffix(".csv").read_text().splitlines()))
    hashes = {Path(name).name: digest for name, digest in found["sha256"].items()}
    return found.get("runs") or found["results"], hashes, rows


@pytest.mark.parametrize("seed", range(4))
def test_sweeps_that_are_edited_copied_and_killed_equal_fresh_runs(tmp_path, seed):
    rng, wanted = random.Random(seed), {}
    (folder := tmp_path / "start").mkdir()
    write_inputs(rng, folder)
    for turn in range(16):
        if rng.random() < 0.2:
            folder = shutil.copytree(folder, tmp_path / f"copy{turn}")
        if rng.random() < 0.3:
            write_inputs(rng, folder)
        job = folder / rng.choice(["one.toml", "two.toml"])
        if not job.exists() or rng.random() < 0.8:
            job.write_text(random_job(rng))
        if rng.random() < 0.4:
            run_and_kill(job, rng.randrange(16))
            wanted.pop(job, None)
            if rng.random() < 0.5:
                continue
        (fresh := tmp_path / f"fresh{turn}").mkdir()
        for name in ("h.txt", "g.inc", "c.qasm", job.name):
            shutil.copy(folder / name, fresh)
        run(fresh / job.name)
        wanted[job] = outcome(fresh / job.name)
        run(job)
        # No run has harmed the results of another job, in this folder or in one that was copied.
        assert {job: outcome(job) for job in wanted} == wanted
        if listed := report(job).get("operators"):
            assert not (folder / "ops" / f".partial-{listed['owner']}").exists()
