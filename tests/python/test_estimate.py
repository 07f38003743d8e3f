"""`estimate` beside exact values."""

import contextlib
import itertools
import math
import pickle

import numpy as np
import pytest
import scipy.linalg
from matplotlib.figure import Figure

import paulium as pm
from paulium.runtime.option_table import OPTIONS
from support import dense, ket, kicked_ising, random_circuit, random_sum, script, tilted_ising

pytestmark = pytest.mark.filterwarnings("ignore:the values have not settled")

H = pm.models.ising(pm.lattices.square(2, 4), -1, -1.7, 0.4)
# With an idle qubit, it is too wide to be taken whole.
WIDER = pm.PauliSum({label + "I": c for label, c in H})
STEP = pm.trotter(H, 0.15, 1)
# It cannot settle in the time of any test.
HARD = "Z62", kicked_ising(7 * np.pi / 32, 20)


def evolved(op, h, time):
    turn = scipy.linalg.expm(-1j * time * dense(h))
    return turn.conj().T @ dense(pm.PauliSum(op), h.num_qubits) @ turn


def test_the_ising_benchmark_settles_on_the_converged_value():
    found = pm.estimate(*tilted_ising(12, 24), tolerance=1e-4)
    assert found.settled
    assert abs(found.value - 0.945697) < found.uncertainty <= 1e-4
    assert found.options["basis"] == "centered"
    assert found.value == pm.expectation(*tilted_ising(12, 24), **found.options).value
    assert sum(vars(found.parts).values()) == pytest.approx(found.uncertainty)
    tried = {name for run in found.runs for name in run.options}
    assert tried == {"threshold", "basis", "symmetry", "weight", "weight_decay", "max_terms"}
    assert found.stats.peak_terms == max(run.terms for run in found.runs)


@pytest.mark.parametrize("seed", range(8))
def test_random_sums_and_circuits_in_any_state(seed):
    rng = np.random.default_rng(seed)
    op, (circuit, unitary) = random_sum(rng, 7, 1 + seed, seed % 2), random_circuit(rng, 7, 150)
    vector = ket("0+r1-l0")
    state = pm.StateVector(vector) if seed % 4 == 3 else "0+r1-l0"
    found = pm.estimate(op, circuit, state, 10.0**-seed)
    assert found.settled
    assert (
        abs(found.value - np.vdot(unitary @ vector, dense(op) @ unitary @ vector))
        <= found.uncertainty
    )
    assert found.value == pm.expectation(op, circuit, state, **found.options).value


def test_families_that_it_was_not_fitted_to(bench):
    questions, study = bench("accuracy.questions"), bench("accuracy.estimates")
    names = ["Kicked Ising, square", "Hubbard ladder", "XXZ ladder in time"]
    asked = [question for name in names for question in list(questions.questions(name))[:3]]
    outcomes = [study.outcome(question, 0.03, 1) for question in asked]
    assert np.mean([o.covered.mean() for o in outcomes]) >= 0.85
    assert max(o.errors.max() for o in outcomes if o.settled) < 0.06


@pytest.mark.parametrize("overlaps", [[], ["Z1", "3 Y1 + 2j Z1 Z2 + I"]])
def test_a_curve_has_an_uncertainty_for_each_point(overlaps):
    found = pm.estimate("Z1 + 2 I", STEP, "0", 1e-2, steps=9, overlaps=overlaps)
    exact = pm.time_series("Z1 + 2 I", STEP, 9, "0", overlaps)
    assert found.settled
    assert found.times.tolist() == list(range(10))
    assert found.uncertainty[0] < 1e-10 < found.uncertainty[-1]
    assert np.mean(abs(found.values - exact.values) <= found.uncertainty) >= 0.8
    assert abs(found.values - exact.values).max() < 1e-2
    assert (abs(found.overlaps - exact.overlaps) <= found.overlap_uncertainty).all()
    assert (found.uncertainty >= found.overlap_uncertainty.T).all()
    again = pm.time_series("Z1 + 2 I", STEP, 9, "0", overlaps, **found.options)
    assert (again.values.tolist(), again.overlaps.tolist()) == (
        found.values.tolist(),
        found.overlaps.tolist(),
    )


@pytest.mark.parametrize(
    ("times", "tolerance"),
    [
        ([0.9], 1e-2),
        ([0, 0.25, 0.5], 1e-6),
        ([0.61, 0.03, 0.2, 0.2], 1e-4),
        ([-0.4, 0], 1e-3),
        (0, 1e-9),
    ],
)
@pytest.mark.parametrize("state", ["0+r10+r1", None])
@pytest.mark.parametrize("width", [8, 9], ids=["whole", "in steps"])
def test_the_uncertainty_covers_the_time_step(times, tolerance, state, width):
    overlaps = [] if state else ["Y1", "X1 Z2"]
    h = WIDER if width == 9 else H
    found = pm.estimate(
        "Z1", h, state and state.ljust(width, "0"), tolerance, times=times, overlaps=overlaps
    )
    assert found.settled
    for k, time in enumerate(np.atleast_1d(times)):
        matrix = evolved("Z1", H, time)
        if state:
            assert (
                abs(found.values[k] - np.vdot(ket(state), matrix @ ket(state)))
                <= found.uncertainty[k]
            )
        exact = [np.vdot(dense(pm.PauliSum(other), 8), matrix) / 256 for other in overlaps]
        assert (abs(found.overlaps[k] - exact) <= found.overlap_uncertainty[k]).all()
    assert (found.values is None) == (state is None)
    assert found.parts.time_step.any() == bool(np.any(times))


def test_the_best_run_under_a_hamiltonian_can_be_repeated():
    h = pm.models.ising(pm.lattices.square(5), -1, -0.5)
    found = pm.estimate("Z12", h, tolerance=3e-3, times=[0.8])
    again = pm.expectation("Z12", pm.trotter(h, **found.trotter), **found.options)
    assert again.value == pytest.approx(
        found.value, abs=found.parts.drift[0] + found.parts.unseen[0]
    )


def test_noise_parameters_and_idle_qubits():
    step = pm.Circuit(6).rzz(0.4, pm.lattices.chain(6)).rx(pm.Parameter("a"), range(6))
    circuit = step.amplitude_damping(0.02, range(6)).pauli_lindblad(["X2 Z3"], [-0.01]) * 9
    found = pm.estimate("Z2", circuit, tolerance=1e-3, parameters=[0.5])
    assert abs(found.value - pm.expectation("Z2", circuit, "0", [0.5]).value) <= found.uncertainty
    idle = pm.estimate("Z0 X3", "X0", "000+0", 1e-6, times=[0.5])
    assert idle.value == pytest.approx(math.cos(1), abs=1e-6)


def test_an_exact_value_ends_the_call():
    found = pm.estimate("Z1", pm.Circuit(2).rx(0.001, 0).cx((0, 1)), seconds=1e6)
    assert found.value == pytest.approx(math.cos(0.001), abs=1e-12)
    assert found.uncertainty < 1e-11
    assert not found.settled
    assert pm.estimate("3 I", STEP).value == 3
    assert pm.estimate(pm.PauliSum("0"), STEP, tolerance=1e-9).settled


@pytest.mark.parametrize(("op", "truth"), [("Z9", 1), ("0.2 Z9 + Z20", 1.2)])
def test_a_circuit_that_undoes_itself_is_not_taken_for_scrambled(op, truth):
    step = pm.Circuit(21).rzz(0.9, pm.lattices.chain(20)).rx(0.8, range(20)).rz(0.5, range(20))
    found = pm.estimate(op, step * 25 + (step * 25).adjoint(), tolerance=0.05, seconds=0.5)
    assert not found.settled
    assert abs(found.value - truth) < 1.2 * found.uncertainty


def test_a_collapse_may_end_in_a_revival():
    star = [(0, q) for q in range(1, 60)]
    twisting = pm.Circuit(40).rzz(np.pi / 10, list(itertools.combinations(range(40), 2)))
    for found in [
        pm.estimate("X0", pm.Circuit(60).rzz(np.pi / 3, star), "+", 0.1, 0.5, steps=3),
        pm.estimate("X0", pm.models.ising(star, hx=0), "+", 0.1, 0.5, times=[np.pi / 2]),
        pm.estimate("X0", twisting, None, 0.1, 0.5, steps=10, overlaps=["X0"]),
    ]:
        last = found.overlaps[-1, 0] if found.value is None else found.value
        assert not found.settled or abs(last + 1) < 0.1


def test_repeated_steps_keep_a_useful_uncertainty_after_scrambling():
    circuit = pm.Circuit(127).x(0).x(0) + kicked_ising(10 * np.pi / 32, 20)
    found = pm.estimate("Z62", circuit, tolerance=0.06, seconds=200)
    assert found.discarded_norm > 0.99
    assert not any("weight_decay" in r.options and "weight" not in r.options for r in found.runs)
    assert abs(found.value - 0.0163) < found.uncertainty <= 0.06  # From tensor networks.


@pytest.mark.parametrize("weak", [2e-5, 2e-4])
def test_a_weak_gate_that_repeats_is_not_missed(weak):
    step = pm.Circuit(7).rzz(0.3, pm.lattices.chain(6)).rx(0.4, range(6)).rx(weak, 6)
    circuit = step * 8 + pm.Circuit(7).rx(weak, 6) * 200
    found = pm.estimate("Z2 + Y6", circuit, tolerance=2e-3)
    assert abs(found.value - pm.expectation("Z2 + Y6", circuit).value) <= found.uncertainty <= 2e-3


@pytest.mark.parametrize("seconds", [0, 0.3])
def test_without_enough_time_it_gives_its_best_and_warns(seconds):
    with pytest.warns(UserWarning, match="not settled.* more seconds"):
        found = pm.estimate(*HARD, tolerance=1e-3, seconds=seconds)
    assert not found.settled
    assert found.uncertainty > 0.05
    assert found.value == pm.expectation(*HARD, **found.options).value


def test_memory_ends_the_search_unless_it_can_spill(tmp_path):
    with pytest.warns(UserWarning, match="memory"):
        held = pm.estimate(*HARD, tolerance=1e-3, seconds=1e4, max_memory="16MB")
    assert held.stats.memory_limited
    assert held.value == pm.expectation(*HARD, **held.options).value

    def stop_when_larger(done, total, terms):
        if terms > 2 * held.stats.peak_terms:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        pm.estimate(
            *HARD, seconds=1e4, max_memory="16MB", spill=tmp_path, progress=stop_when_larger
        )


def test_an_interrupt_carries_the_best_so_far(capsys):
    def interrupt(done, total, terms):
        if terms > 5000:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as caught:
        pm.estimate(*HARD, progress=interrupt)
    best = caught.value.estimate
    assert best.value == pm.expectation(*HARD, **best.options).value
    assert pickle.loads(pickle.dumps(best)) == best
    pm.estimate(*tilted_ising(4, 12), tolerance=1e-3, progress=True)
    assert " ± " in capsys.readouterr().err


@pytest.mark.parametrize("every", [0, 600])
@pytest.mark.parametrize("dynamics", [{}, {"steps": 2}, {"times": [0.4]}], ids=str)
def test_a_stopped_call_goes_on_to_the_same_bits(tmp_path, every, dynamics):
    problem = "Z1", WIDER if "times" in dynamics else STEP * 3, "0", 0.03
    saving = {"checkpoint": tmp_path, "checkpoint_every": every, "max_seconds": 0}
    for _ in range(12):
        with contextlib.suppress(pm.Checkpointed):
            pm.estimate(*problem, **dynamics, **saving)
    resumed, whole = (
        pm.estimate(*problem, **dynamics, checkpoint=tmp_path),
        pm.estimate(*problem, **dynamics),
    )
    assert resumed.stats.resumed_from_gate > 0
    assert [run.options for run in resumed.runs] == [run.options for run in whole.runs]
    assert (resumed.value, np.max(resumed.uncertainty)) == (whole.value, np.max(whole.uncertainty))
    assert not list(tmp_path.glob("*/run"))


def test_a_later_call_builds_on_the_saved_runs(tmp_path):
    problem = tilted_ising(5, 16)
    rough = pm.estimate(*problem, tolerance=1e-2, checkpoint=tmp_path)
    fine = pm.estimate(*problem, tolerance=1e-5, checkpoint=tmp_path)
    assert fine.runs[: len(rough.runs)] == rough.runs != fine.runs
    assert fine.value == pm.estimate(*problem, tolerance=1e-5).value
    assert pm.estimate(*problem, tolerance=1e-2, checkpoint=tmp_path).runs == rough.runs
    timed = [pm.estimate(*HARD, seconds=0.2, checkpoint=tmp_path).runs for _ in range(2)]
    assert timed[0] == timed[1]


@pytest.mark.parametrize("ranks", [2, 3])
def test_ranks_settle_on_the_same_bits_and_run_out_of_time_together(ranks):
    code = """
world, step = pm.world(), kicked_ising(0.4, 1)
found = pm.estimate("Z62", step, "0", 3e-3, steps=9, comm=world)
hurried = pm.estimate("Z62", kicked_ising(0.7, 20), seconds=0.3, comm=world)
# Only the deadline can end this run, and it comes on one rank first.
stall = lambda done, total, terms: terms > 300 and __import__("time").sleep(0.2 * world.rank)
late = pm.estimate("Z62", kicked_ising(0.7, 20), seconds=0.5, comm=world, progress=stall)
assert hurried.runs and late.runs and late.stats.ranks == world.size
world.rank or print(found.values.tolist(), found.uncertainty.tolist())
"""
    alone = pm.estimate("Z62", kicked_ising(0.4, 1), "0", 3e-3, steps=9)
    assert script(code, ranks=ranks)[0] == f"{alone.values.tolist()} {alone.uncertainty.tolist()}\n"


def test_the_plots_show_the_uncertainty():
    single = pm.estimate(*tilted_ising(4, 12), tolerance=1e-3)
    ax = single.plot(Figure().subplots())
    assert sum(len(line.get_xdata()) for line in ax.lines) == len(single.runs)
    assert ax.get_title() == str(single)
    curve = pm.estimate("Z1", H, "0", 0.02, times=[0.5, 0, 0.25], overlaps=["Z1"])
    ax = curve.plot(Figure().subplots())
    assert ax.get_xlabel() == "time"
    band = ax.collections[0].get_paths()[0].vertices
    assert band[band[:, 0] == 0.5, 1].max() == curve.values[0] + curve.uncertainty[0]
    assert len(ax.collections) == 2
    assert curve.heat_map(Figure().subplots())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"tolerance": 0}, "^tolerance"),
        ({"tolerance": math.nan}, "^tolerance"),
        ({"seconds": -1}, "^seconds"),
        ({"seconds": math.inf}, "^seconds"),
        ({"steps": -1}, "^steps"),
        ({"steps": 10**9}, "^steps"),
        ({"overlaps": ["Z0"]}, "^overlaps"),
        ({"state": None}, "^state"),
        ({"state": None, "steps": 1}, "^state"),
        ({"state": "00"}, "widths"),
        ({"times": [1]}, "^times"),
        ({"circuit": H}, "^circuit"),
        ({"circuit": H, "times": []}, "^times"),
        ({"circuit": H, "times": [-1, 1]}, "^times"),
        ({"circuit": H, "times": [math.inf]}, "^times"),
        ({"circuit": H, "times": [1e12]}, "^times"),
        ({"circuit": H, "times": [1], "parameters": [1]}, "^parameters"),
        ({"circuit": "1j X0", "times": [1]}, "hamiltonian"),
        ({"circuit": lambda t: H, "times": [1]}, "constant"),
        ({"circuit": pm.Circuit(2).rx(pm.Parameter("a"), 0)}, "parameter"),
        ({"threshold": 1e-3}, "^threshold: .* itself"),
        ({"tol": 1e-3}, "tolerance"),
        ({"symmetry": "auto"}, "^symmetry"),
    ],
)
def test_bad_arguments_are_refused_by_name(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        pm.estimate("Z1", **{"circuit": STEP} | arguments)


def test_it_takes_the_options_that_change_no_value():
    taken = {name for name, option in OPTIONS.items() if "estimate" in option.calls}
    assert taken == set(pm.runtime.options.Resources.__annotations__)
