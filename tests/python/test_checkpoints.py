import contextlib
import hashlib
import os
import shutil
import signal
import time
from pathlib import Path

import numpy as np
import pytest

import paulium as pm
from support import FULL, bits, finish, script, start, tilted_ising

JOB = """
import hashlib, os, sys
from support import *
world = pm.world()
if len(sys.argv) > 2:
    os.write(1, b"%d\\n" % os.getpid())
result = pm.propagate(
    *tilted_ising(6, 14), threshold=1e-6, comm=world, checkpoint=sys.argv[1], checkpoint_every=0
)
digest = hashlib.sha256(bits(result.operator.gather())).hexdigest()
if world.rank == 0:
    print(digest, result.error_bound, result.stats.resumed_from_gate, result.stats.seconds)
"""


def test_a_killed_job_resumes_with_the_same_bits(tmp_path):
    unbroken = pm.propagate(*tilted_ising(6, 14), threshold=1e-6)
    seconds = float(script(JOB, tmp_path / "timed", ranks=2)[0].split()[3])
    resumed_from = set()
    for trial, moment in enumerate(np.random.default_rng(0).uniform(0, seconds, 20 if FULL else 8)):
        folder = tmp_path / str(trial)
        victim = start("-c", JOB, folder, "say pid", ranks=2)
        pids = [int(victim.stdout.readline()) for _ in range(2)]
        time.sleep(moment)
        for pid in pids:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        finish(victim, status=None)
        digest, error_bound, gate, _ = script(JOB, folder, ranks=(1, 3)[trial % 2])[0].split()
        assert digest == hashlib.sha256(bits(unbroken.operator)).hexdigest()
        assert float(error_bound) == pytest.approx(unbroken.error_bound, rel=1e-10)
        assert sorted(path.name for path in folder.glob("*/*")) == ["lock", "state.paulium"]
        resumed_from.add(gate)
    assert len(resumed_from) > 1


def test_each_job_has_its_own_locked_folder(tmp_path):
    op, circuit = tilted_ising(4, 5)
    for threshold, state in [(1e-4, "0"), (1e-5, "0"), (1e-5, "+")]:
        with pytest.raises(pm.Checkpointed):
            pm.expectation(
                op, circuit, state, threshold=threshold, checkpoint=tmp_path, max_seconds=0
            )
    assert len(list(tmp_path.iterdir())) == 3

    def same_job_again(*_):
        with pytest.raises(OSError, match="locked by another run"):
            pm.expectation(op, circuit, threshold=1e-5, checkpoint=tmp_path)

    result = pm.expectation(
        op, circuit, threshold=1e-5, checkpoint=tmp_path, progress=same_job_again
    )
    assert 0 < result.stats.resumed_from_gate < len(circuit)
    again = pm.expectation(op, circuit, threshold=1e-5, checkpoint=tmp_path, max_seconds=0)
    assert again.stats.resumed_from_gate == len(circuit)
    assert again.value == result.value == pm.expectation(op, circuit, threshold=1e-5).value


def test_a_damaged_checkpoint_is_refused_and_left_alone(tmp_path):
    pm.propagate(*tilted_ising(3, 2), checkpoint=tmp_path)
    [state] = tmp_path.glob("*/state.paulium")
    state.write_bytes(state.read_bytes()[:-8])
    with pytest.raises(ValueError, match=r"state\.paulium: it is cut short"):
        pm.propagate(*tilted_ising(3, 2), checkpoint=tmp_path)
    assert state.exists()


def sample_job(**options):
    step = pm.Circuit(4).rx(0.3, range(4)).cz([(0, 1), (2, 3)]).ry(0.2, range(4)).cx((1, 2))
    return pm.propagate("Z1 + 0.5j X2", step * 3, threshold=0.01, **options)


def test_checkpoint_version_1_still_resumes(tmp_path):
    folder = shutil.copytree(Path(__file__).parent / "samples" / "checkpoint-v1", tmp_path / "copy")
    result = sample_job(checkpoint=folder)
    assert 0 < result.stats.resumed_from_gate < 33
    assert result.operator == sample_job().operator


def test_max_seconds_needs_a_folder():
    with pytest.raises(ValueError, match="needs checkpoint"):
        sample_job(max_seconds=1)
