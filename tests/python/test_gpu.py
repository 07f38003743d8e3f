"""`device="cuda"` from Python, the command line and job files. tests/device has its details."""

import hashlib
import json

import pytest

import paulium as pm
from paulium.cli import main
from support import bits, script, shared_data, tilted_ising

JOB = """
circuit = { model = "tilted_ising", lattice = "square", size = 6, steps = 12 }
observables.zz = "Z20 Z21"
options = { threshold = 1e-5, device = "cuda" }
"""
QUENCH = tilted_ising(6, 12)


@pytest.mark.filterwarnings("ignore:some rotation angles")
@pytest.mark.parametrize(
    ("name", "scale"),
    [
        *[("ising", 100), ("ising18", 100), ("kicked", 6), ("xxz", 30), ("noisy", 100)],
        *[("floquet", 20), ("hubbard", 100), ("chemistry", 2000), ("small", 1)],
    ],
)
def test_the_benchmark_workloads_give_the_same_bits(gpu, bench, name, scale):
    if name == "chemistry":
        shared_data("hamiltonians/symmer/N2_STO-3G_SINGLET_JW.json")
    work = bench("workloads").WORKLOADS[name]()
    inputs = bench("engines.with_paulium").inputs(work)
    expected = pm.propagate(*inputs, threshold=work.threshold * scale)
    found = pm.propagate(*inputs, threshold=work.threshold * scale, device="cuda")
    assert bits(found.operator) == bits(expected.operator)
    assert found.discarded_norm == pytest.approx(expected.discarded_norm, rel=1e-9)
    assert found.stats.device_stages > 0


def test_ranks_give_the_same_bits(gpu):
    code = """
import hashlib
result = pm.propagate(*tilted_ising(6, 12), threshold=1e-5, comm=pm.world(), device="cuda")
whole = result.operator.gather()
assert result.stats.device_stages > 0 and result.stats.bytes_sent > 0
pm.world().rank or print(hashlib.sha256(bits(whole)).hexdigest())
"""
    expected = pm.propagate(*QUENCH, threshold=1e-5).operator
    assert script(code, ranks=3)[0].strip() == hashlib.sha256(bits(expected)).hexdigest()


def test_a_job_uses_it(gpu, tmp_path):
    job = tmp_path / "job.toml"
    job.write_text(JOB)
    assert main(["run", str(job)]) == 0
    found = json.loads(job.with_suffix(".json").read_text())["results"]["zz"]
    assert found["value"] == pm.expectation(*QUENCH, threshold=1e-5).value
    assert found["stats"]["device_stages"] > 0


def test_an_estimate_for_a_hamiltonian_takes_it(gpu):
    chain = pm.PauliSum(" + ".join(f"Z{q} Z{q + 1} + 0.9 X{q} + 0.3 Z{q}" for q in range(9)))
    found, expected = (
        pm.estimate("Z4", chain, "0", times=[0.3, 0.6], tolerance=1e-3, device=device)
        for device in ("cuda", "cpu")
    )
    assert found.settled
    assert found.values == pytest.approx(expected.values, abs=2e-3)


def test_what_cannot_work_is_refused():
    with pytest.raises(ValueError, match=r"^device.*cpu.*cuda"):
        pm.propagate(*QUENCH, device="gpu")
    with pytest.raises(ValueError, match=r"^device: .*max_memory"):
        pm.propagate(*QUENCH, device="cuda", max_memory="1GB")
    code = "pm.propagate('Z0', pm.Circuit(1), device='cuda')"
    error = script(code, status=1, CUDA_VISIBLE_DEVICES="")[1]
    assert "PAULIUM_GPU=CUDA" in error or "CUDA finds no GPU" in error
