"""Terms on disk, at sizes that really pass the budget."""

import hashlib
import json

import numpy as np
import pytest

import paulium as pm
from paulium.cli import main
from support import bits, finish, script, start, tilted_ising

QUENCH = tilted_ising(6, 16)
JOB = """
circuit = { model = "tilted_ising", lattice = "square", size = 6, steps = 16 }
observables.zz = "Z20 Z21"
options = { threshold = 1e-6, max_memory = "16MB", spill = "scratch" }
"""
SPILLING = """
import hashlib, json
world = pm.world()
op, circuit = tilted_ising(6, 16)
options = dict(threshold=1e-6, comm=world, max_memory="16MB", spill=f"{sys.argv[1]}/{world.rank}")
def digest(op):
    return hashlib.sha256(bits(op.gather())).hexdigest()
"""


@pytest.fixture(scope="module")
def in_memory():
    return pm.propagate(*QUENCH, threshold=1e-6).operator


def files_in(folder):
    return sorted(path.name for path in folder.rglob("*") if path.is_file())


@pytest.mark.parametrize(("ranks", "threads"), [(None, 1), (None, 2), (2, 1)])
def test_the_budget_holds_and_no_bit_changes(tmp_path, in_memory, ranks, threads):
    code = f"""
before = memory("VmRSS")
result = pm.propagate(op, circuit, threads={threads}, **options)
kept = result.operator
figures = [len(kept), kept.expectation("+"), kept.overlap(op), kept.overlap(kept)]
kept.save(sys.argv[1] + "/saved")
grown = memory("VmHWM") - before
# So small a budget can be passed by 2 MB.
assert grown <= 18e6, grown
assert result.stats.bytes_spilled > 0 and not result.stats.memory_limited
assert len(os.listdir(options["spill"])) == 1
if world.rank == 0:
    print(json.dumps(figures))
"""
    figures = json.loads(script(SPILLING + code, tmp_path, ranks=ranks)[0])
    # The published count.
    assert figures[0] == 908_426
    overlaps = [in_memory.overlap(QUENCH[0]), in_memory.overlap(in_memory)]
    assert figures[1:] == [in_memory.expectation("+"), *overlaps]
    assert bits(pm.load(tmp_path / "saved")) == bits(in_memory)
    assert files_in(tmp_path) == ["saved"]


def test_a_sum_that_grows_fast_in_few_steps_keeps_the_budget(tmp_path):
    code = """
before = memory("VmRSS")
circuit = pm.Circuit(21).rx(0.7, range(21))
op = pm.propagate("Z" * 21, circuit, max_memory="24MB", spill=sys.argv[1]).operator
print(len(op), op.expectation("0").real, memory("VmHWM") - before)
"""
    terms, value, grown = map(float, script(code, tmp_path)[0].split())
    assert (terms, value) == (2**21, pytest.approx(np.cos(0.7) ** 21))
    assert grown <= 24e6


def test_a_forked_process_keeps_the_operator_that_it_saw(tmp_path):
    code = """
step = pm.Circuit(10).rx(0.7, range(10)).rz(0.4, range(10)).rzz(0.9, pm.lattices.chain(10))
wait, go = os.pipe()
def fork(t, op):
    if t != 8:
        return
    if os.fork() == 0:
        os.read(wait, 1)
    print(op.expectation("0"), op.norm(), flush=True)
    if os.getpid() != parent:
        os._exit(0)
parent = os.getpid()
pm.time_series("Z5", step, 12, callback=fork, max_memory="16MB", spill=sys.argv[1], threads=1)
os.write(go, b"x")
os.wait()
"""
    in_parent, in_child = script(code, tmp_path)[0].splitlines()
    assert in_child == in_parent


def test_a_full_disk_leaves_the_last_checkpoint(tmp_path, in_memory):
    code = """
import resource
options |= dict(checkpoint=sys.argv[1] + "/checkpoints", checkpoint_every=0)
def fill_disk(done, total, terms):
    if terms > 500_000:
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, resource.RLIM_INFINITY))
try:
    pm.propagate(op, circuit, progress=fill_disk, **options)
except OSError as error:
    print(error)
resource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
assert os.listdir(options["spill"]) == []
result = pm.propagate(op, circuit, **options)
assert len(circuit) / 2 < result.stats.resumed_from_gate < len(circuit)
print(digest(result.operator))
"""
    message, digest = script(SPILLING + code, tmp_path)[0].splitlines()
    assert f"cannot write {tmp_path}" in message
    assert digest == hashlib.sha256(bits(in_memory)).hexdigest()


def test_the_next_run_clears_what_a_killed_one_left(tmp_path):
    code = """
def wait(done, total, terms):
    if terms > 500_000:
        print(flush=True)
        __import__("time").sleep(60)
pm.propagate(op, circuit, progress=wait, **options)
"""
    victim = start("-c", "import os, sys\nfrom support import *\n" + SPILLING + code, tmp_path)
    victim.stdout.readline()

    def small_run():
        pm.expectation("Z0", pm.Circuit(1), max_memory="16MB", spill=tmp_path / "0")
        return files_in(tmp_path)

    assert len(small_run()) == 1
    victim.kill()
    finish(victim, status=None)
    assert len(files_in(tmp_path)) == 1
    assert small_run() == []


def test_values_over_time_and_on_a_matrix_product_state(tmp_path):
    op, step = tilted_ising(6, 1)
    rng = np.random.default_rng(0)
    bonds = [1, *[2] * 35, 1]
    state = pm.MatrixProductState([rng.normal(size=(bonds[k], 2, bonds[k + 1])) for k in range(36)])
    spilling = {"max_memory": "16MB", "spill": tmp_path}
    plain, spilled = (
        pm.time_series(op, step, 15, state=state, threshold=1e-6, **extra)
        for extra in ({}, spilling)
    )
    assert spilled.stats.bytes_spilled > 0
    assert np.array_equal(spilled.values, plain.values)


def test_a_job_names_a_folder_beside_it(tmp_path, in_memory):
    job = tmp_path / "job.toml"
    job.write_text(JOB)
    assert main(["run", str(job)]) == 0
    found = json.loads(job.with_suffix(".json").read_text())["results"]["zz"]
    assert found["value"] == in_memory.expectation()
    assert list((tmp_path / "scratch").iterdir()) == []


def test_a_full_disk_is_no_bad_input(tmp_path):
    (tmp_path / "job.toml").write_text(JOB)
    code = """
import resource
from paulium.cli import main
resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20,) * 2)
print(main(["run", sys.argv[1]]))
"""
    assert script(code, tmp_path / "job.toml")[0].split() == ["1"]


def test_refusals(tmp_path):
    circuit = pm.Circuit(1).rx(pm.Parameter("a"), 0)
    options = {"max_memory": "16MB", "spill": tmp_path}
    with pytest.raises(ValueError, match="spill needs max_memory"):
        pm.propagate("Z0", pm.Circuit(1), spill=tmp_path)
    for call in (
        lambda: pm.gradient("Z0", pm.Circuit(1).rx(0.1, 0), **options),
        lambda: pm.surrogate("Z0", circuit, **options),
        lambda: pm.lanczos(pm.PauliSum("X0"), "Z0", 2, **options),
    ):
        with pytest.raises(ValueError, match=r"spill: .* cannot use it"):
            call()
    (tmp_path / "file").touch()
    with pytest.raises(OSError, match="cannot make the spill folder"):
        pm.propagate("Z0", pm.Circuit(1), max_memory="16MB", spill=tmp_path / "file")
