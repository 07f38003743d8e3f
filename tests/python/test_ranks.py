"""Under a real mpiexec."""

import hashlib

import pytest

import paulium as pm
from support import bits, script, tilted_ising


@pytest.mark.parametrize("ranks", [1, 2, 3, 5])
def test_any_rank_count_gives_the_same_bits(ranks):
    op, circuit = tilted_ising(6, 13)
    alone = pm.propagate(op, circuit, threshold=1e-6).operator
    out, _ = script(
        """
import hashlib
world = pm.world()
result = pm.propagate(*tilted_ising(6, 13), threshold=1e-6, comm=world)
assert result.stats.ranks == world.size
assert world.size == 1 or 0 < result.stats.exchanges <= result.stats.stages + 1
assert 0 < result.operator.local_size < 1.2 * len(result.operator) / world.size
value = pm.expectation(*tilted_ising(6, 13), threshold=1e-6, comm=world).value
assert value == result.operator.expectation()
os.write(1, f"{hashlib.sha256(bits(result.operator.gather())).hexdigest()} {value}\\n".encode())
""",
        ranks=ranks,
        # Long messages are cut by the same code at any limit.
        PAULIUM_MAX_MESSAGE_BYTES="30000",
    )
    expected = f"{hashlib.sha256(bits(alone)).hexdigest()} {alone.expectation()}"
    assert out.splitlines() == [expected] * ranks


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (
            "pm.propagate('Q0' if odd else 'Z0', circuit, comm=world)",
            "ValueError rank 1: bad label",
        ),
        ("pm.propagate(op, circuit[odd:], comm=world)", "ValueError rank 1: this rank and rank 0"),
        (
            "pm.propagate(op, circuit, threshold=1e-6, comm=world, progress=interrupt)",
            "KeyboardInterrupt rank 1: interrupted",
        ),
        (
            "pm.propagate(op, circuit, comm=world, progress=lambda *_: 1 / (not odd))",
            "RuntimeError rank 1: ZeroDivisionError",
        ),
        (
            "limit_memory(); pm.propagate(op, circuit, comm=world)",
            "MemoryError rank 1: out of memory",
        ),
    ],
)
def test_a_failure_on_one_rank_reaches_all_and_the_next_call_works(call, expected):
    out, _ = script(
        f"""
import resource, signal
world = pm.world()
odd = world.rank == 1
op, circuit = tilted_ising(6, 30)
signal.signal(signal.SIGINT, signal.default_int_handler)

def interrupt(done, total, terms):
    if odd and terms > 50_000:
        os.kill(os.getpid(), signal.SIGINT)

def limit_memory():
    size = memory("VmSize")
    if odd:
        resource.setrlimit(resource.RLIMIT_AS, (size + 2**25, -1))

try:
    {call}
except BaseException as error:
    assert pm.expectation("Z0", pm.Circuit(1).x(0), comm=world).value == -1
    line = " ".join([type(error).__name__, *str(error).split()])
    os.write(1, line.encode() + b"\\n")
""",
        ranks=3,
    )
    assert [line[: len(expected)] for line in out.splitlines()] == [expected] * 3


# Each is made on two ranks, of which rank 1 is `odd`. The sums `a` and `b` have one size.
DISAGREEMENTS = {
    "pm.expectation(b if odd else a, fixed)": "different operators",
    "pm.propagate(b if odd else a, fixed, checkpoint=sys.argv[1])": "different operators",
    "(b if odd else a).expectation()": "different operators",
    "(b if odd else a).norm()": "different operators",
    "(b if odd else a).gather()": "different operators",
    "(b if odd else a).save(sys.argv[1] + '/a')": "different operators",
    "(b if odd else a)['Z0']": "different operators",
    "(b if odd else a) + a": "different",
    "(b if odd else a) @ a": "different",
    "(b if odd else a) * 2": "different operators",
    "a ** (2 + odd)": "different exponents",
    "pm.gradient('Z0', free(1 + odd), parameters=[0], comm=world)": "different circuits",
    "pm.surrogate('Z0', free(1 + odd), comm=world)": "different",
    "surrogates[odd]([[0.1], [0.2]])": "different surrogates",
    "surrogates[0]([[0.1], [np.nan if odd else 0.2]])": "NaN",
    "surrogates[0]([[0.1], ['a' if odd else 0.2]])": "rank 1",
    "pm.minimize('Z0', free(1), x0=[1], threshold=0, max_rounds=1 + odd, comm=world)": "max_rounds",
    "pm.minimize('Z0', free(1), x0=[1], threshold=0, tolerance=odd, comm=world)": "tolerance",
    "pm.minimize('Z0', free(1), threshold=0, method=['CG', 'TNC'][odd], comm=world)": "method",
    "pm.minimize('I0', free(1), threshold=0, callback=lambda *_: 1 / odd, comm=world)": "by zero",
    "pm.expectations(5 if odd else ['Z0'], fixed, comm=world)": "ops must be",
    "pm.expectations([a, 'Q' if odd else 'Z0'], fixed)": "bad label",
    "a == (b if odd else a)": "different",
    "pm.time_series(a, fixed, 1, overlaps=['Q' if odd else 'Z0'])": "bad label",
    "pm.taper(a, 0 if odd else '00')": "",
    "pm.time_series(a, fixed, 2, callback=lambda t, op: odd and op.norm())": "rank",
    "pm.time_series(a, fixed, 2, callback=lambda t, op: odd and hushed(op.norm))": "rank",
    "pm.propagate(a, fixed, progress=lambda *_: odd and a.norm())": "rank",
}


def test_what_differs_between_ranks_is_an_error_on_all_and_the_next_call_works(tmp_path):
    code = """
import contextlib
from test_ranks import DISAGREEMENTS
world = pm.world()
odd = int(world.rank == 1)
a, b = (pm.PauliSum(text).distribute(world) for text in ("Z0 + X1 + Y0", "Z1 + 2 X0 + Y1"))
fixed = pm.Circuit(2).rx(0.3, [0, 1])
free = lambda factor: pm.Circuit(2).rx(factor * pm.Parameter("t"), 0)
surrogates = [pm.surrogate("Z0", free(factor), radius=1, comm=world) for factor in (1, 2)]

def hushed(call):
    with contextlib.suppress(Exception):
        call()

for call, words in DISAGREEMENTS.items():
    try:
        eval(call)
    except (ValueError, TypeError, RuntimeError) as error:
        assert words in str(error), (call, error)
    else:
        raise AssertionError(f"no error from {call}")
    assert abs(pm.expectation(a, fixed).value - np.cos(0.3) + np.sin(0.3)) < 1e-12, call
print("done")
"""
    assert script(code, tmp_path, ranks=2)[0].count("done") == 2


@pytest.mark.parametrize(
    ("ending", "message"), [("1 / 0", "ZeroDivisionError"), ("sys.exit(0)", "rank 1 has exited")]
)
def test_a_rank_that_ends_early_ends_the_job(ending, message):
    code = f"""
world = pm.world()
if world.rank == 1:
    {ending}
pm.expectation("Z0", pm.Circuit(1), comm=world)
print("went on")
"""
    out, err = script(code, ranks=2, status=1)
    assert message in err
    assert "went on" not in out


def test_another_vendors_launcher_is_refused():
    _, err = script("pm.world()", status=1, MV2_COMM_WORLD_SIZE="4")
    assert "the launcher started 4 processes" in err


def test_a_local_call_under_mpiexec_warns_once():
    calls = "for _ in range(2): pm.expectation('Z0', pm.Circuit(1))"
    assert script(calls, ranks=2, PYTHONWARNINGS="always")[1].count("without comm") == 2
    assert "without comm" not in script("pm.world()\n" + calls, ranks=2)[1]


def test_ranks_share_their_hosts_cores():
    code = """
threads = pm.expectation("Z0", pm.Circuit(1), comm=pm.world()).stats.threads
assert 1 <= threads <= max(1, len(os.sched_getaffinity(0)) // 2), threads
"""
    script(code, ranks=2)
    code = "os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])\n"
    assert script(code + "print(pm.expectation('Z0', pm.Circuit(1)).stats.threads)")[0] == "1\n"
