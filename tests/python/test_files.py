import re
from pathlib import Path

import numpy as np
import pytest

import paulium as pm
from support import bits, random_sum, script, tilted_ising

SAMPLES = Path(__file__).parent / "samples"
SAMPLE_SUM = pm.PauliSum("0.5 X0 Z2 - 1.25j Y70 + 3 I", 100)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "sum.paulium"


@pytest.mark.parametrize(
    "op", [SAMPLE_SUM, pm.PauliSum("Y3"), pm.PauliSum(), pm.PauliSum("XX") * 0]
)
def test_a_saved_sum_comes_back_with_its_width(path, op):
    op.save(path)
    assert (repr(pm.load(path)), bits(pm.load(path))) == (repr(op), bits(op))


def test_format_version_1_still_opens():
    assert repr(pm.load(SAMPLES / "sum-v1.paulium")) == repr(SAMPLE_SUM)


def test_the_manuals_reader_needs_only_numpy(path):
    page = (Path(__file__).parents[2] / "docs" / "formats.md").read_text()
    names = {}
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], names)
    for op in (SAMPLE_SUM, pm.propagate(*tilted_ising(12, 4), threshold=1e-4).operator):
        op.save(path)
        assert pm.PauliSum(names["read_sum"](path)) == op


def test_every_cut_and_every_changed_byte_is_refused(path):
    SAMPLE_SUM.save(path)
    whole = path.read_bytes()
    damaged = [whole[:length] for length in range(len(whole))] + [whole + b"\0"]
    damaged += [
        whole[:k] + bytes([whole[k] ^ 1 << k % 8]) + whole[k + 1 :] for k in range(len(whole))
    ]
    for data in damaged:
        path.write_bytes(data)
        with pytest.raises(ValueError, match=r"sum\.paulium: .*(cut|damaged)"):
            pm.load(path)


def test_a_missing_file_or_folder_is_an_os_error(tmp_path):
    with pytest.raises(FileNotFoundError, match="none"):
        pm.load(tmp_path / "none")
    with pytest.raises(FileNotFoundError, match="none"):
        SAMPLE_SUM.save(tmp_path / "none" / "sum")
    with pytest.raises(IsADirectoryError):
        SAMPLE_SUM.save(tmp_path)


def test_a_full_disk_on_one_rank_fails_all_and_keeps_the_old_file(path):
    SAMPLE_SUM.save(path)
    code = """
import resource
world = pm.world()
op = random_sum(np.random.default_rng(0), 20, 3000).distribute(world)
if world.rank == 2:
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
for target in sys.argv[1], sys.argv[1] + ".none/sum":
    try:
        op.save(target)
    except OSError as error:
        os.write(1, f"{error.rank} {type(error).__name__}\\n".encode())
"""
    lines = sorted(script(code, path, ranks=3)[0].splitlines())
    assert lines == ["0 FileNotFoundError"] * 3 + ["2 OSError"] * 3
    assert pm.load(path) == SAMPLE_SUM
    assert list(path.parent.iterdir()) == [path]


def test_ranks_read_and_write_their_own_parts(path):
    op = random_sum(np.random.default_rng(0), 70, 5000)
    op.save(path)
    code = """
op = pm.load(sys.argv[1], comm=pm.world())
assert op.local_size < len(op) / 2 and "spread over 3 ranks" in repr(op)
(2 * op).save(sys.argv[1])
"""
    script(code, path, ranks=3)
    assert bits(pm.load(path)) == bits(2 * op)
