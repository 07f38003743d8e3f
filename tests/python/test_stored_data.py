"""What a release saved opens whole. `stored_samples.py` says how the samples were made."""

import dataclasses
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure

import paulium as pm
from stored_samples import CALLS, estimated, grounded, objects

SAMPLES = Path(__file__).parent / "samples"
RELEASES = ("v1", "0.1")
# These integrate with steps of their own choice, so only the values are the same, to a tolerance.
INTEGRATORS = ("evolve", "thermal", "thermal-default", "symmetric series")
# Their methods had faults under truncation. Now they keep other terms, or take another path.
MENDED = ("gradient-forward", "gradient-backward", "evolve", "thermal", "thermal-default")
CHANGED = {"error_bound", "discarded_norm", "gradient", "by_parameter"}
CHANGED |= {"history", "points", "recordings", "message"}


def assert_same(name, found, expected):
    assert type(found) is type(expected)
    tolerance = {"gradient-forward": 5e-3, "minimum": 1e-6}.get(name, 1e-12)
    tolerance = 1e-7 if name in INTEGRATORS else tolerance
    if isinstance(found, pm.PauliSum):
        assert found.num_qubits == expected.num_qubits
        assert (found - expected).norm() <= (tolerance if name in INTEGRATORS else 0)
    elif isinstance(found, dict):
        assert found == pytest.approx(expected, abs=tolerance)
    elif isinstance(found, float | np.ndarray):
        np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance)
    elif isinstance(found, pm.Surrogate):
        assert found([0.3]) == pytest.approx(expected([0.3]), abs=tolerance)
    elif isinstance(found, pm.Stats):
        assert found.peak_terms == expected.peak_terms
    elif dataclasses.is_dataclass(found):
        # `uncertainty` is an estimate, which a release may improve. Old pickles have fewer fields.
        unlike = CHANGED if name in (*MENDED, "minimum") else set()
        for field in public(found).keys() - {"stats", "uncertainty", "parts"} - unlike:
            assert_same(name, getattr(found, field), getattr(expected, field))
    elif hasattr(found, "__dict__") and not isinstance(found, complex):
        assert public(found) == public(expected)
    else:
        assert found == expected


def public(instance):
    return {key: value for key, value in vars(instance).items() if not key.startswith("_")}


def checkpoint(name, tmp_path):
    [folder] = SAMPLES.glob(f"*/checkpoints/{name}")
    return shutil.copytree(folder, tmp_path / name)


@pytest.mark.parametrize("name", [name for name in CALLS if name not in MENDED])
def test_a_checkpoint_resumes_and_ends_like_an_unbroken_run(name, tmp_path):
    call, _ = CALLS[name]
    resumed = call(checkpoint=checkpoint(name, tmp_path))
    assert resumed.stats.resumed_from_gate > 0
    assert_same(name, resumed, call())


@pytest.mark.parametrize("name", MENDED)
def test_a_checkpoint_of_a_faulty_method_is_computed_again_with_a_notice(name, tmp_path):
    call, folder = CALLS[name][0], checkpoint(name, tmp_path)
    [old] = folder.glob("*/state.paulium")
    saved = old.read_bytes()
    with pytest.warns(UserWarning, match="computed again"):
        again = call(checkpoint=folder)
    assert again.stats.resumed_from_gate == 0
    assert_same("the same bits", again, call())
    assert not call(checkpoint=folder).stats.checkpoint_outdated
    assert old.read_bytes() == saved


@pytest.mark.parametrize("release", RELEASES)
def test_a_pickle_of_each_class_loads(release):
    stored, fresh = pickle.loads((SAMPLES / release / "objects.pickle").read_bytes()), objects()
    for name, found in stored.items():
        assert_same(name, found, fresh[name])
    assert dataclasses.asdict(stored["result"].stats)["stages"] == fresh["result"].stats.stages
    assert pm.PauliSum("YY").expectation(stored["stabilizer"]) == 1
    assert str(stored["checkpointed"]) == "stopped"
    assert stored["lanczos"].uncertainty.tolist() == fresh["lanczos"].uncertainty.tolist()
    assert stored["series"].plot(Figure().subplots()).lines


def test_an_estimate_resumes_and_its_pickle_loads(tmp_path):
    stored = pickle.loads((SAMPLES / "0.2/estimate.pickle").read_bytes())
    resumed = estimated(checkpoint=checkpoint("estimate", tmp_path))
    assert resumed.settled
    assert resumed.stats.resumed_from_gate > 0
    assert resumed.values == pytest.approx(stored.values, abs=2e-4)
    assert stored.runs[0].terms == resumed.runs[0].terms
    assert stored.plot(Figure().subplots()).lines


def test_a_ground_state_opens_and_resumes(tmp_path):
    stored = pickle.loads((SAMPLES / "0.2/ground-state.pickle").read_bytes())
    resumed = grounded(checkpoint=checkpoint("ground-state", tmp_path))
    assert resumed.stats.resumed_from_gate > 0
    assert resumed.extrapolated == pytest.approx(stored.extrapolated, abs=stored.uncertainty)
    assert stored.history.rotations[-1] == len(stored.circuit)


def test_a_pickle_of_a_circuit_with_hidden_qubits_loads():
    stored = pickle.loads((SAMPLES / "circuit-v2.pickle").read_bytes())
    assert pm.propagate("IZ", stored).operator == pm.PauliSum("ZZ")


def test_moments_keep_their_figures_in_a_pickle():
    moments = CALLS["moments"][0]()
    copy = pickle.loads(pickle.dumps(moments))
    assert (copy.tolist(), copy.terms.tolist()) == (moments.tolist(), moments.terms.tolist())
    assert copy.stats == moments.stats
