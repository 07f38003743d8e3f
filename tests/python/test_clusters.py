"""Launchers, limits and locks as a cluster has them."""

import fcntl
import json

import pytest

import paulium as pm
from support import command, finish, script, start, tilted_ising

IN_SRUN = {"SLURM_STEP_NUM_TASKS": "4", "SLURM_PROCID": "0", "SLURM_STEP_TASKS_PER_NODE": "4"}


@pytest.mark.parametrize("task", ["0", "2"])
def test_the_version_and_the_help_need_no_mpi(task):
    variables = IN_SRUN | {"SLURM_PROCID": task}
    assert command("--version", **variables) == (f"paulium {pm.__version__}\n", "")
    assert "JOB.toml" in command("run", "--help", **variables)[0]


@pytest.mark.parametrize("variable", ["PMI_RANK", "PALS_RANKID"])
def test_a_stray_rank_does_not_silence_the_version(variable):
    assert command("--version", **{variable: "1"})[0] == f"paulium {pm.__version__}\n"


def test_the_version_is_printed_once_under_mpiexec():
    assert command("--version", ranks=2)[0] == f"paulium {pm.__version__}\n"


def test_a_command_in_a_shell_of_srun_runs_alone_and_says_so():
    out, err = command("info", "--json", **IN_SRUN)
    assert json.loads(out)["ranks"] == 1
    assert "4 tasks, but MPI sees this process alone" in err


def test_a_batch_script_is_no_launch():
    out, err = command("info", "--json", SLURM_PROCID="0", SLURM_NTASKS="4")
    assert (json.loads(out)["ranks"], err) == (1, "")


@pytest.mark.parametrize(
    "variables",
    [IN_SRUN | {"SLURM_PROCID": "1"}, {"PALS_RANKID": "3"}, {"ALPS_APP_PE": "1"}],
    ids=["srun", "PALS", "ALPS"],
)
def test_a_rank_that_mpi_sees_alone_is_never_silent(variables):
    out, err = command("info", status=2, **variables)
    assert (out, "the launcher started" in err) == ("", True)
    assert "the launcher started" in script("pm.world()", status=1, **variables)[1]
    assert "without comm" in script("pm.expectation('Z0', pm.Circuit(1))", **variables)[1]


def test_a_launcher_that_exports_no_size_still_shares_the_work():
    hide = "import os, sys\nfor name in ('OMPI_COMM_WORLD_SIZE', 'OMPI_COMM_WORLD_RANK'):\n"
    hide += "    os.environ.pop(name, None)\n"
    run = "from paulium.cli import main\nsys.exit(main(['info', '--json']))"
    assert json.loads(finish(start("-c", hide + run, ranks=2))[0])["ranks"] == 2


def test_ranks_of_split_communicators_share_their_hosts_cores():
    pytest.importorskip("mpi4py")
    code = """
from mpi4py import MPI
share = max(1, len(os.sched_getaffinity(0)) // 2)
for comm in (MPI.COMM_WORLD.Split(MPI.COMM_WORLD.rank), MPI.COMM_SELF, None):
    threads = pm.expectation("Z0", pm.Circuit(1), comm=comm).stats.threads
    assert 1 <= threads <= share, threads
"""
    script(code, ranks=2)


LIMITS = {
    "address space": "resource.setrlimit(resource.RLIMIT_AS, (memory('VmSize') + 300_000_000, -1))",
    # The limit does not bind root.
    "processes": "os.getuid() or os.setuid(54321)\n"
    "resource.setrlimit(resource.RLIMIT_NPROC, (9, 9))",
}


@pytest.mark.parametrize("limit", LIMITS.values(), ids=LIMITS)
def test_a_call_starts_no_more_threads_than_the_system_allows(limit):
    code = f"""
import resource
job = tilted_ising(6, 12)
{limit}
for _ in range(3):
    result = pm.expectation(*job, threshold=1e-6, threads=128)
print(result.value, result.stats.threads)
"""
    value, threads = script(code, OPENBLAS_NUM_THREADS="1")[0].split()
    assert float(value) == pm.expectation(*tilted_ising(6, 12), threshold=1e-6).value
    assert int(threads) < 10


def test_a_checkpoints_lock_is_of_the_kind_that_crosses_nodes(tmp_path):
    job = tilted_ising(3, 2)
    pm.propagate(*job, checkpoint=tmp_path)
    [lock] = tmp_path.glob("*/lock")
    with lock.open("w") as file:
        fcntl.lockf(file, fcntl.LOCK_EX)
        code = "pm.propagate(*tilted_ising(3, 2), checkpoint=sys.argv[1])"
        assert "locked by another run" in script(code, tmp_path, status=1)[1]
