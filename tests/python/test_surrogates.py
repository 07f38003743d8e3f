"""Surrogates, against dense matrices and fermion algebra."""

import pickle
import re
from pathlib import Path

import numpy as np
import pytest

import paulium as pm
from chemistry_support import molecule, random_molecule, uccsd_energy, uccsd_gradient
from stored_samples import recorded
from support import dense, ket, script
from variational_support import NOISES, Tunable, differences, qaoa, uccsd

HEX = pm.lattices.heavy_hex()
SAMPLE = Path(__file__).parent / "samples" / "surrogate-v1.paulium"


@pytest.mark.parametrize("seed", range(36))
def test_with_no_truncation_values_and_derivatives_are_exact(seed):
    case, rng = Tunable(seed, NOISES[seed % 3]), np.random.default_rng(seed)
    around, radius = rng.normal(size=case.count) * (seed % 2), [0.05, 3, np.inf][seed // 3 % 3]
    s = pm.surrogate(*case.problem, around, radius, reorder=seed % 4 < 2)
    assert s.error_bound < 1e-13
    for x in (around, around + min(radius, 3) * rng.uniform(-1, 1, case.count)):
        value, slopes = s.value_and_gradient(x)
        assert value == s(x) == pytest.approx(case.value(x), abs=1e-11)
        assert value == pytest.approx(pm.expectation(*case.problem, x).value, abs=1e-11)
        assert abs(slopes - case.gradient(x)).max() < 1e-10


def test_any_kind_of_state():
    case, x = Tunable(1, NOISES[2]), np.full(6, 0.3)
    evolved = dense(pm.propagate(case.op, case.circuit.bind(x)).operator, 4)
    ghz = (ket("0000") + ket("1111")) / np.sqrt(2)
    tilted = np.array([np.cos(0.3), np.sin(0.3)])
    for state, vector in [
        (pm.StabilizerState(["XXXX", "ZZII", "IZZI", "IIZZ"]), ghz),
        (pm.StateVector(ghz), ghz),
        ([np.sin(0.6), 0, np.cos(0.6)], np.kron(np.kron(tilted, tilted), np.kron(tilted, tilted))),
    ]:
        s = pm.surrogate(case.op, case.circuit, state, x, threshold=1e-12)
        assert s(x) == pytest.approx((vector.conj() @ evolved @ vector).real, abs=1e-10)


RULES = [
    {"threshold": 0.01},
    {"max_weight": 3},
    {"max_weight": 2, "weight": "xy"},
    {"max_weight": 5, "weight": "majorana"},
    {"threshold": 1e-3, "weight_decay": 0.5},
    {"max_terms": 40},
    {"max_error": 0.5},
    {"rule": lambda x, z, c: np.where(x[:, 0] == 3, 0, 0.99 * c)},
]


@pytest.mark.parametrize("rule", RULES, ids=["-".join(rule) for rule in RULES])
@pytest.mark.parametrize("seed", range(6))
def test_under_every_rule_the_gradient_is_that_of_the_value(seed, rule):
    case, around = Tunable(seed, NOISES[seed % 3]), np.full(6, 0.2)
    s = pm.surrogate(*case.problem, around, 0.1, **rule)
    assert abs(s(around) - case.value(around)) <= s.error_bound + 1e-12
    assert s.error_bound > 0
    x = around + np.linspace(-0.09, 0.09, 6)
    assert abs(s.value_and_gradient(x)[1] - differences(s, x)).max() < 1e-7


@pytest.mark.parametrize("noise", [0, 0.02])
def test_a_weight_cap_gives_a_whole_landscape(noise):
    cut, circuit, state = qaoa(HEX, 127, 2)
    problem = cut, circuit.depolarize(noise, range(127)), state
    s = pm.surrogate(*problem, radius=np.pi, max_weight=4)
    points = np.random.default_rng(0).uniform(-np.pi, np.pi, (5, 4))
    direct = [pm.expectation(*problem, x, max_weight=4).value for x in points]
    assert abs(s(points) - direct).max() < 1e-10 < np.ptp(direct)


@pytest.mark.parametrize("size", [0, 0.1])
def test_a_molecule_converges_with_the_threshold(size):
    m, rng = random_molecule(0), np.random.default_rng(0)
    around = size * rng.normal(size=26)
    x = around + rng.uniform(-0.02, 0.02, 26)
    for threshold in (1e-5, 1e-7, 1e-9):
        s = pm.surrogate(*uccsd(m), around, 0.02, threshold=threshold)
        value, slopes = s.value_and_gradient(x)
        assert abs(s(around) - uccsd_energy(m, around)) <= s.error_bound
        assert abs(value - uccsd_energy(m, x)) < 300 * threshold
        assert abs(slopes - uccsd_gradient(m, x)).max() < 100 * threshold / 0.02


@pytest.mark.parametrize("rows", [0, 1, 3, 8, 21])
def test_a_point_has_the_same_bits_in_any_batch(rows):
    case = Tunable(2, NOISES[2])
    s = pm.surrogate(*case.problem, radius=1, threshold=1e-4, threads=2)
    points = np.random.default_rng(rows).uniform(-1, 1, (rows, 6))
    values, slopes = s.value_and_gradient(points)
    assert slopes.shape == (rows, 6)
    assert values.tolist() == s(points).tolist() == [s(x) for x in points]
    assert slopes.tolist() == [s.value_and_gradient(x)[1].tolist() for x in points]


def test_it_warns_outside_its_radius():
    s = pm.surrogate("Z0", pm.Circuit(1).rx(pm.Parameter("a"), 0), around={"a": 1}, radius=0.1)
    assert (s.parameters, s({"a": 1.1})) == (("a",), pytest.approx(np.cos(1.1)))
    with pytest.warns(UserWarning, match="the point is outside the surrogate's radius of 0.1"):
        s([0.89])
    with pytest.warns(UserWarning, match="2 of the points are outside"):
        s.value_and_gradient([[0], [1], [2]])


def test_a_circuit_with_no_parameters_gives_a_constant():
    s = pm.surrogate("Z0 + 2 I", pm.Circuit(1).rx(0.3, 0))
    assert s([]) == s(np.zeros((2, 0)))[1] == pytest.approx(2 + np.cos(0.3))


def test_it_says_how_much_memory_it_needs_and_stays_within_that():
    whole = pm.surrogate(*uccsd(molecule("H2O_sto3g.fcidump")), threshold=1e-8)
    code = """
from chemistry_support import molecule
from variational_support import uccsd
problem = uccsd(molecule("H2O_sto3g.fcidump"))
before = memory("VmRSS")
try:
    print(pm.surrogate(*problem, threshold=1e-8, max_memory=sys.argv[1]).size)
except MemoryError as error:
    print(error)
print((memory("VmHWM") - before) / 1e6)
"""
    message, peak = script(code, "60MB")[0].splitlines()
    needed = int(re.search(r"take up to about (\d+) MB, but max_memory is 60 MB", message)[1])
    assert float(peak) < 60
    size, peak = script(code, f"{needed}MB")[0].splitlines()
    assert needed / 3.5 < float(peak) < needed
    assert int(size) == whole.size


def test_real_ranks_record_the_same_and_share_a_batch(tmp_path):
    code = """
from variational_support import qaoa
world = pm.world()
problem = qaoa(pm.lattices.square(4), 16, 2)
s = pm.surrogate(*problem, [0.3] * 4, 0.2, threshold=1e-4, comm=world)
s.save(sys.argv[1])
points = np.random.default_rng(0).uniform(0.1, 0.5, (11, 4))
values, slopes = pm.load(sys.argv[1], world).value_and_gradient(points)
assert values.tolist() == s(points).tolist() == s.local()(points).tolist()
found = pm.minimize(*problem, threshold=1e-3, comm=world)
os.write(1, f"{s.size} {values.tobytes().hex()} {slopes.sum()} {found.value}\\n".encode())
"""
    alone, _ = script(code, tmp_path / "one")
    assert script(code, tmp_path / "three", ranks=3)[0] == alone * 3


def test_files_and_pickles_keep_every_bit(tmp_path):
    s = pm.surrogate(*Tunable(5, NOISES[2]).problem, np.full(6, 0.1), 0.3, threshold=1e-3)
    s.save(tmp_path / "s")
    x = np.linspace(0, 0.3, 6)
    for copy in (pm.load(tmp_path / "s"), pickle.loads(pickle.dumps(s))):
        assert (copy(x), repr(copy), copy.parameters) == (s(x), repr(s), s.parameters)
        assert (copy.around.tolist(), copy.error_bound) == (s.around.tolist(), s.error_bound)


def test_the_stored_sample_opens():
    stored, fresh = pm.load(SAMPLE), recorded()
    assert (stored.parameters, stored.around.tolist(), stored.radius) == (("a",), [0.2], 0.5)
    assert stored([[0.0], [0.6]]) == pytest.approx(fresh([[0.0], [0.6]]), abs=1e-12)


def test_a_damaged_file_is_refused(tmp_path):
    whole, path = SAMPLE.read_bytes(), tmp_path / "s"
    for at in range(0, len(whole), len(whole) // 40):
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :]):
            path.write_bytes(damaged)
            with pytest.raises(ValueError, match="cannot load"):
                pm.load(path)


def test_a_record_that_another_program_wrote_is_checked():
    words = pm.load(SAMPLE)._raw.to_words()
    for at, word, message in [(0, 2, "needs a newer Paulium"), (-1, 2**31, "not valid")]:
        changed = words.copy()
        changed[at] = word
        with pytest.raises(ValueError, match=message):
            pm._core.Surrogate.from_words(changed)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"radius": 0}, "radius must be above 0"),
        ({"radius": np.nan}, "radius"),
        ({"around": [1, 2]}, r"each of the circuit's 1 parameter\(s\), not the shape \(2,\)"),
        ({"around": {"a": 1, "b": 2}}, "the circuit has no parameter 'b'"),
        ({"around": {}}, "no value for 'a'"),
        ({"around": [np.inf]}, "NaN or infinite"),
        ({"op": "1j Z0"}, "Hermitian"),
        ({"sample": True, "threshold": 0.1}, "sample"),
        ({"picture": "schrodinger"}, "picture"),
        ({"checkpoint": "folder"}, "cannot be resumed"),
    ],
)
def test_bad_input_is_refused(arguments, message):
    circuit = pm.Circuit(1).rx(pm.Parameter("a"), 0)
    with pytest.raises(ValueError, match=message):
        pm.surrogate(**{"op": "Z0", "circuit": circuit} | arguments)


@pytest.mark.parametrize("threshold", [1e-4, 1e-6])
def test_the_corners_of_a_wide_region_are_as_exact_as_the_rest(threshold):
    op, circuit = pm.PauliSum({f"Z{q} Z{q + 1}": 1 for q in range(9)}), pm.Circuit(10)
    for k in range(30):
        circuit.ry(pm.Parameter(f"t[{k}]"), k % 10)
        if k % 10 == 9:
            circuit.cz(pm.lattices.chain(10))
    op += pm.PauliSum({f"X{q}": 0.7 for q in range(10)})
    corners = np.random.default_rng(0).choice([-0.5, 0.5], (20, 30))
    exact = [pm.expectation(op, circuit, parameters=x).value for x in corners]
    made = pm.surrogate(op, circuit, radius=0.5, threshold=threshold)
    assert abs(made(corners) - exact).max() < 20 * threshold


@pytest.mark.parametrize("seed", range(6))
def test_the_hessian_is_the_slope_of_the_gradient(seed):
    case = Tunable(seed, NOISES[seed % 3])
    x = np.random.default_rng(seed).normal(size=case.count) * (seed > 0)
    steps = 1e-3 * np.eye(case.count)
    exact = pm.surrogate(*case.problem, x)
    by_matrices = [(case.gradient(x + step) - case.gradient(x - step)) / 2e-3 for step in steps]
    assert exact.hessian(x) == pytest.approx(np.array(by_matrices), abs=2e-3)
    cut = pm.surrogate(*case.problem, x, threshold=1e-2)
    ahead, behind = (cut.value_and_gradient(x + way * steps)[1] for way in (0.01, -0.01))
    assert cut.hessian(x) == pytest.approx((ahead - behind) / 2e-5, abs=1e-6)
    assert (cut.hessian(x) == cut.hessian(x).T).all()
