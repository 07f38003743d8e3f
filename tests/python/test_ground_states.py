"""`ground_state`, against exact diagonalisation."""

import json
import math
import pickle

import numpy as np
import pytest
from matplotlib.figure import Figure

import paulium as pm
from chemistry_support import molecule, random_molecule
from paulium.cli import main
from support import command, dense, ket, random_sum, script, shared_data

SQUARE = pm.models.heisenberg(pm.lattices.square(3, 4)), "010110100101"


def lowest(h, state):
    """Among the basis states with as many 1's on the even qubits, and on the odd ones."""
    labels = (f"{k:0{len(state)}b}" for k in range(2 ** len(state)))
    counts = [(label[::2].count("1"), label[1::2].count("1")) for label in labels]
    kept = [k for k, count in enumerate(counts) if count == counts[int(state, 2)]]
    return np.linalg.eigvalsh(h.to_matrix(sparse=True)[kept][:, kept].toarray())[0]


@pytest.mark.parametrize("state", ["0000", "1+r-", "l01+"])
def test_a_small_hamiltonian_is_solved_and_the_circuit_prepares_its_state(state):
    h = random_sum(np.random.default_rng(0), 4, 30, real=True)
    energies, vectors = np.linalg.eigh(dense(h, 4))
    found = pm.ground_state(h, state)
    assert found.energy == pytest.approx(energies[0], abs=1e-8)
    assert found.uncertainty < 1e-8
    other = pm.PauliSum("X0 Y2 + Z3", 4)
    exact = vectors[:, 0].conj() @ dense(other, 4) @ vectors[:, 0]
    assert pm.expectation(other, found.circuit, state).value == pytest.approx(exact, abs=1e-4)
    assert found.history.energy[0] == pytest.approx(ket(state).conj() @ dense(h, 4) @ ket(state))
    assert (np.diff(found.history.energy) < 1e-9).all()


@pytest.mark.filterwarnings("ignore:some rotation angles")
def test_dropped_energy_is_counted():
    h, state = pm.models.heisenberg(pm.lattices.square(2, 4)), "01011010"
    found = pm.ground_state(h, state, threshold=0.01)
    true = pm.expectation(h, found.circuit, state).value
    plain = pm.expectation(h, found.circuit, state, threshold=0.01).value
    assert abs(found.energy - true) < min(found.error_bound, abs(plain - true) / 2)
    assert (found.threshold, len(found.circuit)) == (0.01, found.history.rotations[-1])


@pytest.mark.parametrize("seed", range(3))
def test_the_uncertainty_covers_a_molecule(seed):
    m = random_molecule(seed, orbitals=5)
    found = pm.ground_state(m.hamiltonian, m.hartree_fock, threshold=1e-4)
    error = abs(found.extrapolated - lowest(m.hamiltonian, m.hartree_fock))
    assert error < found.uncertainty < 1e-2


def test_water_has_its_full_ci_energy():
    m = molecule("H2O_sto3g.fcidump")
    found = pm.ground_state(m.hamiltonian, m.hartree_fock, threshold=3e-5)
    assert abs(found.extrapolated + 75.0126471190) < found.uncertainty < 5e-4


@pytest.mark.parametrize(
    ("state", "mu"),
    [("10011001", 0), ("10011001", 9), ("10000100", 4), ("10101001", 2), ("11011011", 0)],
)
def test_the_numbers_of_particles_stay_though_others_lie_lower(state, mu):
    h = pm.models.hubbard(pm.lattices.chain(4), 1, 4, mu)
    exact = lowest(h, state)
    assert np.linalg.eigvalsh(h.to_matrix())[0] < exact - 0.1
    found = pm.ground_state(h, state, threshold=1e-5)
    assert found.energy == pytest.approx(exact, abs=1e-2)


@pytest.mark.parametrize(("state", "field"), [("010", -3), ("0101", -3), ("0100", -3), ("0101", 0)])
def test_other_numbers_with_the_same_energy_stay_out_of_the_circuit(state, field):
    h = pm.models.heisenberg(pm.lattices.chain(len(state)), -1, -1, -1, field)
    found = pm.ground_state(h, state, threshold=1e-7)
    true = pm.expectation(h, found.circuit, state).value
    assert abs(found.energy - true) <= found.error_bound + 1e-12
    assert true == pytest.approx(found.energy, abs=1e-6)
    total = pm.sum(f"Z{q}" for q in range(len(state)))
    assert pm.propagate(total, found.circuit).operator.variance(state) < 1e-6


def test_an_eigenstate_stays_and_no_time_gives_the_start():
    found = pm.ground_state(SQUARE[0], "0")
    assert (found.energy, len(found.circuit)) == (17, 0)
    assert 0 < found.uncertainty < 1e-12
    rounded = pm.ground_state("0.1 X0 + 0.2 X0 Z1 - 0.3 X0 Z2 - Z0 + X1 X2 + Y1 Y2", "000")
    assert (rounded.stats.stages, rounded.uncertainty < 1e-12) == (0, True)
    assert pm.ground_state(*SQUARE, threshold=100).variance == pytest.approx(68)
    assert pm.ground_state("2 I", "0").extrapolated == 2
    found = pm.ground_state(*SQUARE, seconds=0)
    assert (found.energy, found.variance, found.uncertainty) == (-17, 68, math.inf)


def test_a_checkpoint_resumes_with_the_same_bits(tmp_path):
    expected = pm.ground_state(*SQUARE, threshold=0.02)
    found, stops = None, []
    while found is None:
        try:
            found = pm.ground_state(*SQUARE, 0.02, checkpoint=tmp_path, max_seconds=0)
        except pm.Checkpointed as stop:
            stops.append(stop.ground_state.energy)
    assert len(stops) > 10
    assert stops[-1] < stops[0] == -17
    assert found.stats.resumed_from_gate > 0
    assert (found.circuit, found.energy) == (expected.circuit, expected.energy)
    assert found.uncertainty == pytest.approx(expected.uncertainty, rel=1e-3)


def test_more_time_goes_on_from_a_checkpoint(tmp_path):
    first, again, longer = (
        pm.ground_state(*SQUARE, seconds=seconds, checkpoint=tmp_path)
        for seconds in (0.02, 0.02, 1)
    )
    assert again.circuit == first.circuit
    assert longer.stats.resumed_from_gate >= len(first.circuit)
    assert longer.variance < first.variance


def test_an_interrupt_keeps_the_best_so_far():
    def interrupt(done, total, terms):
        if terms > 5000:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as stop:
        pm.ground_state(*SQUARE, progress=interrupt)
    assert stop.value.ground_state.energy < -25


def test_memory_ends_the_flows_and_ranks_agree():
    code = """
import warnings
h, state = pm.models.heisenberg(pm.lattices.square(4)), "0101101001011010"
spread, alone = (pm.ground_state(h, state, 1e-2, comm=comm) for comm in (pm.world(), None))
assert (spread.circuit, spread.extrapolated) == (alone.circuit, alone.extrapolated)
assert spread.stats.ranks == 2
before = memory("VmRSS")
with warnings.catch_warnings(record=True):
    found = pm.ground_state(h, state, 1e-7, seconds=3, max_memory="16MB", threads=1)
assert found.stats.memory_limited and memory("VmHWM") - before < 18e6, memory("VmHWM") - before
assert found.energy < -34
"""
    script(code, ranks=2)


def test_it_prints_plots_and_pickles():
    found = pickle.loads(pickle.dumps(pm.ground_state(*SQUARE, threshold=0.02)))
    assert f"{len(found.circuit):,} rotations" in str(found)
    ax = found.plot(Figure().subplots())
    assert ax.lines[1].get_ydata().tolist() == [found.extrapolated, found.energy]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"hamiltonian": "1j X0"}, "Hermitian"),
        ({"hamiltonian": "1e200 X0"}, "scale it"),
        ({"state": [0.6, 0, 0.8]}, "^state"),
        ({"state": "010"}, "widths"),
        ({"seconds": -1}, "^seconds"),
        ({"seconds": math.inf}, "^seconds"),
        ({"threshold": -1}, "^threshold"),
        ({"max_terms": 5}, "^max_terms: ground_state cannot"),
    ],
)
def test_bad_input_is_refused(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        pm.ground_state(**{"hamiltonian": "XX + ZI", "state": "0"} | arguments)


def test_a_job_gives_the_energy_and_a_circuit_that_another_job_takes(tmp_path):
    job, file = tmp_path / "job.toml", shared_data("fcidump/H2O_sto3g.fcidump")
    job.write_text(f'task = "ground_state"\nhamiltonian.file = "{file}"\noptions.threshold = 1e-3')
    command("run", job, ranks=2)
    found = json.loads(job.with_suffix(".json").read_text())["results"]["energy"]
    m = molecule("H2O_sto3g.fcidump")
    expected = pm.ground_state(m.hamiltonian, m.hartree_fock, 1e-3)
    assert (found["value"], found["energy"]) == (expected.extrapolated, expected.energy)
    job.write_text(
        f'state = "{m.hartree_fock}"\nobservables.z = "Z13"\noptions.threshold = 1e-4\n'
        f"circuit = {{ num_qubits = 14, gates = {json.dumps(found['circuit'])} }}"
    )
    assert main(["run", str(job)]) == 0
    value = json.loads(job.with_suffix(".json").read_text())["results"]["z"]["value"]
    assert value == pm.expectation("Z13", expected.circuit, m.hartree_fock, threshold=1e-4).value


def test_a_job_on_a_lattice_needs_a_state(tmp_path, capsys):
    job = tmp_path / "job.toml"
    job.write_text('task = "ground_state"\nhamiltonian.terms = "XX + ZI"')
    assert main(["run", str(job)]) != 0
    assert "the key 'state' is missing" in capsys.readouterr().err
