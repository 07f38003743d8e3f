import pickle

import numpy as np
import pytest

import paulium as pm
from support import dense, embedded, pauli_matrix, random_circuit, random_sum, shared_data

pytestmark = pytest.mark.filterwarnings("ignore:the echo has not settled")

RING = pm.Circuit(12).rzz(0.9, pm.lattices.chain(12, periodic=True))
RING.rx(0.8, range(12)).rz(0.5, range(12))
KICK = pm.Circuit(12).rz(0.5, range(3, 9))


@pytest.mark.parametrize("seed", range(5))
def test_without_a_threshold_both_match_dense_matrices(seed):
    rng = np.random.default_rng(seed)
    (circuit, u), (kick, v) = random_circuit(rng, 4, 20), random_circuit(rng, 4, 6)
    op = random_sum(rng, 4, 3)
    a = u.conj().T @ dense(op) @ u
    result = pm.echo(op, circuit, kick, [0])
    assert result.value == pytest.approx(np.vdot(a, v.conj().T @ a @ v) / np.vdot(a, a), abs=1e-12)
    assert result.settled

    letter, a = "XYZ"[seed % 3], dense(op)
    probes = [embedded(pauli_matrix(letter), [q], 4) for q in range(4)]
    for row in pm.otoc(op, circuit, 3, letter).values:
        expected = [np.linalg.norm(p @ a - a @ p) ** 2 / np.linalg.norm(a) ** 2 for p in probes]
        np.testing.assert_allclose(row, expected, atol=1e-12)
        a = u.conj().T @ a @ u


def test_the_published_echo(bench):
    shared_data("tracker/ole/49Q_OLE_circuit_L_3_b_0.25_delta0.15.qasm")
    half, kick = map(bench("engines.with_paulium").inputs, bench("circuits").echo())
    result = pm.echo(*half, kick[1], [2.4e-2, 1.2e-2, 6e-3, 3e-3])
    assert abs(result.value - 0.821) < min(0.01, result.uncertainty)
    assert result.uncertainty < 0.03
    assert result.settled


def test_a_bias_far_above_the_spread_is_in_the_uncertainty():
    with pytest.warns(UserWarning, match="not settled"):
        result = pm.echo("Z0", RING * 8, KICK, [1.2e-2, 6e-3, 3e-3])
    assert 3 * result.standard_error[-1] < abs(result.value - 0.7986369660) < result.uncertainty
    assert "not settled" in pickle.loads(pickle.dumps(result)).plot().get_title()


@pytest.mark.parametrize(
    ("step", "steps", "qubit", "lowest"), [(0.3, 13, 7, 0.02), (0.05, 40, 6, 0.01)]
)
def test_a_front_that_sampling_delays_is_in_the_uncertainty(step, steps, qubit, lowest):
    h = pm.models.ising(pm.lattices.chain(8), hx=1.05, hz=0.5)
    case = "X0", pm.trotter(h, step, 1) * steps, pm.Circuit(8).z(qubit)
    result = pm.echo(*case, [4 * lowest, 2 * lowest, lowest])
    assert abs(result.value - pm.echo(*case, [0]).value) < 1.5 * result.uncertainty


def test_a_light_cone_warns_of_other_limits():
    with pytest.warns(UserWarning, match="max_weight dropped"):
        pm.otoc("Z0", RING, 4, max_weight=2)


@pytest.mark.filterwarnings("ignore:.*too small for the threshold")
def test_the_uncertainty_covers_nine_in_ten(bench):
    echoes = bench("accuracy.echoes")
    cases = [case for name in echoes.FAMILIES for case in echoes.cases(name, range(500, 510), 9)]
    results = [(pm.echo(*case), pm.echo(*case[:3], [0]).value) for case in cases]
    assert (
        np.mean([abs(found.value - exact) <= found.uncertainty for found, exact in results]) >= 0.9
    )
    assert sum(found.settled for found, _ in results) > 10


@pytest.mark.parametrize(
    ("thresholds", "options"),
    [
        ([4e-3, 2e-3], {}),
        ([8e-3, 4e-3, 2e-3], {"seeds": 1}),
        ([8e-3, 4e-3, 2e-3], {"max_weight": 3}),
    ],
    ids=["two rungs", "one seed", "another limit"],
)
def test_an_echo_that_cannot_see_its_error_claims_nothing(thresholds, options):
    assert pm.echo("Z0", RING * 6, KICK, thresholds, **options).uncertainty == 2


def test_a_sampled_light_cone_beats_a_threshold():
    exact = pm.otoc("Z0", RING, 6, "X").values
    sampled = pm.otoc("Z0", RING, 6, "X", threshold=2e-3)
    kept = pm.propagate("Z0", RING * 6, threshold=1e-2).operator
    plain = 4 * kept.site_weights()[:, 2:].sum(axis=1)
    assert 0 < abs(sampled.values - exact).max() < min(0.1, abs(plain - exact[-1]).max())
    assert sampled.standard_error[0].max() == 0 < sampled.standard_error[-1].max()
    assert pickle.loads(pickle.dumps(sampled)).plot().get_xlabel() == "qubit"


def test_both_resume_from_checkpoints(tmp_path):
    for call in (
        lambda **options: pm.echo("Z0", RING * 4, KICK, [2e-2, 1e-2], 2, **options),
        lambda **options: pm.otoc("Z0", RING, 4, seeds=2, threshold=1e-2, **options),
    ):
        stops = 0
        while True:
            try:
                resumed = call(checkpoint=tmp_path, max_seconds=0)
                break
            except pm.Checkpointed:
                stops += 1
        assert stops > 3
        np.testing.assert_array_equal(resumed.values, call().values)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: pm.echo("Z0", RING, "Z0", [0.1]), "kick must be"),
        (lambda: pm.echo("Z0", RING, pm.Circuit(13), [0.1]), "kick has 13"),
        (lambda: pm.echo("Z0", RING, KICK, []), "thresholds"),
        (lambda: pm.echo("Z0", RING, KICK, [0.1], seeds=0), "seeds"),
        (lambda: pm.echo("Z0", RING, KICK, [0.1], threshold=0.1), "thresholds"),
        (lambda: pm.echo(pm.PauliSum(), RING, KICK, [0.1]), "empty"),
        (lambda: pm.otoc("Z0", RING, 2, "W"), "letter"),
        (lambda: pm.otoc("Z0", RING, 2, sample=False), "always samples"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_refused(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()
