"""Runs side by side, `paulium bench`, and the projection. Nothing here depends on a time."""

import json
import signal
import sys
import threading

import numpy as np
import pytest
from qiskit import QuantumCircuit
from qiskit.circuit import Parameter
from qiskit.primitives import StatevectorEstimator

import paulium as pm
from paulium.cli import main
from paulium.qiskit import Estimator
from paulium.runtime.options import side_by_side
from support import command, need_mpi, tilted_ising

SMALL_BENCH = ["bench", "--terms", "100000", "--repeats", "1"]


def pub(angle, points=24):
    a = Parameter("a")
    circuit = QuantumCircuit(6)
    for _ in range(4):
        circuit.rx(angle(a), range(6))
        circuit.rzz(0.6, range(5), range(1, 6))
    return circuit, [["IIZIII"], ["IZXIII"], ["YIIIII"]], np.linspace(0.1, 1, points)[:, None]


@pytest.mark.parametrize("angle", [lambda a: 2 * a, lambda a: a * a])
def test_points_side_by_side_give_the_state_vector_s_values(angle):
    one, four = (Estimator(threads=n).run([pub(angle)]).result()[0].data.evs for n in (1, 4))
    assert np.array_equal(one, four)
    assert np.allclose(four, StatevectorEstimator().run([pub(angle)]).result()[0].data.evs)


def test_python_calls_meet_on_several_threads_unless_an_option_forbids():
    meeting = threading.Barrier(3, timeout=60)
    side_by_side(3, lambda _: meeting.wait(), {"threads": 3})
    threads = set()
    limited = {"threads": 3, "max_memory": "1GB"}
    side_by_side(30, lambda _: threads.add(threading.current_thread()), limited)
    assert threads == {threading.current_thread()}


def test_an_error_at_one_point_is_raised_as_it_is():
    def call(k):
        pm.expectations(["Z0", "Z1", "Z9" if k == 5 else "Z2"], pm.Circuit(3).rx(0.1, 0))

    with pytest.raises(ValueError, match="acts on qubit 9"):
        side_by_side(20, call, {"threads": 3})


def test_ctrl_c_ends_all_runs_and_the_next_call_works():
    ops, step = [f"Z{q}" for q in range(16)], tilted_ising(4, 1)[1]

    def interrupt(_number, _frame):
        raise KeyboardInterrupt

    before = signal.signal(signal.SIGVTALRM, interrupt)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.3)
    try:
        with pytest.raises(KeyboardInterrupt):
            pm.time_profile(ops, step, 10**6, threshold=1e-5, threads=4)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)
    each = [pm.expectation(op, step).value for op in ops]
    assert pm.expectations(ops, step, threads=4).values[:, 0].tolist() == each


def test_bench_measures_threads_and_then_ranks():
    need_mpi()
    out, _ = command(*SMALL_BENCH, "--cores", "4", "--json")
    report = json.loads(out)
    layouts = [(row["ranks"], row["threads"]) for row in report["rows"]]
    assert (layouts, report["fault"]) == ([(1, 1), (1, 2), (1, 4), (2, 2), (4, 1)], None)
    assert 50_000 < report["rows"][0]["terms"] < 200_000


def test_bench_under_a_launcher_measures_that_layout():
    out, _ = command(*SMALL_BENCH, "--cores", "4", ranks=2)
    assert [line.split()[:2] for line in out.splitlines() if "%" in line] == [["2", "2"]]


@pytest.mark.parametrize(
    ("launcher", "reason"),
    [("no-such-launcher -n", "No such file"), (f"{sys.executable} -c 'exit(3)'", "status 3")],
)
def test_bench_gives_the_threads_and_says_why_ranks_did_not_run(capsys, launcher, reason):
    assert main([*SMALL_BENCH, "--cores", "3", "--launcher", launcher]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert [line.split()[1] for line in lines if line.endswith("%")] == ["1", "2", "3"]
    assert reason in lines[-1]


@pytest.mark.parametrize(
    "flag", ["--cores=0", "--cores=9999", "--repeats=0", "--terms=5", "--terms=nan", "--launcher='"]
)
def test_bench_names_a_bad_flag(capsys, flag):
    assert main(["bench", flag]) == 2
    assert flag.partition("=")[0] in capsys.readouterr().err


def test_bench_ends_its_launcher_when_it_is_terminated(tmp_path):
    code = (
        "import os, signal, sys, time;"
        "signal.signal(signal.SIGTERM, lambda *_: sys.exit(open('ended', 'w').close()));"
        "os.kill(os.getppid(), signal.SIGTERM); time.sleep(60)"
    )
    launcher = f'{sys.executable} -c "import time; time.sleep(0.2); {code}"'
    command(*SMALL_BENCH, "--cores", "2", "--launcher", launcher, status=130, cwd=tmp_path)
    assert (tmp_path / "ended").exists()


def test_a_projection_follows_a_schedule_worked_by_hand(bench):
    projection = bench("projection")
    rows = ["0,serial,0,0,2", *(f"1,task,{k},0,{t}" for k, t in enumerate([4, 1, 1, 1, 3]))]
    # Two rounds. Each takes 1 to pack, 2 to move, and then has a task of 1 + 4.
    for k in range(2):
        rows += [f"2,pack,0,{k},1", f"2,drive,{k},{k},2", f"2,unpack,{k},{k},1", f"2,task,{k},0,4"]
    trace = [projection.read("\n".join(["pass,kind,task,round,seconds", *rows]))]
    assert projection.work(trace) == projection.seconds_on(trace, 1) == 28
    assert projection.seconds_on(trace, 2) == pytest.approx(2 + 6 + 10, abs=1e-3)
    assert projection.critical_path(trace) == pytest.approx(2 + 4 + 10, abs=1e-3)


def test_a_trace_has_each_task_of_each_pass(bench):
    (op, circuit), found = tilted_ising(5, 10), []
    call = lambda: found.append(pm.propagate(op, circuit, threshold=1e-6, threads=3))  # noqa: E731
    passes = bench("projection").read(pm._core.traced(call))
    assert len(passes) > found[0].stats.stages
    assert max(len(one.tasks) for one in passes) > 3
    for one in passes:
        assert sorted(one.tasks) == list(range(len(one.tasks)))
        assert all(task.seconds > 0 for task in one.tasks.values())
