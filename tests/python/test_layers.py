"""The check that CI makes of includes and imports passes, and can fail."""

import shutil
from pathlib import Path

import pytest

from support import finish, start

ROOT = Path(__file__).parents[2]
CHECK = ROOT / ".ci" / "layers.py"


def test_the_tree_is_layered():
    assert finish(start(CHECK)) == ("", "")


@pytest.mark.parametrize(
    ("file", "line", "fault"),
    [
        ("engine/src/storage/rows.hpp", '#include "runtime/run.hpp"', "storage must not include"),
        ("engine/src/methods/job.cpp", '#include "methods/solvers/solver.hpp"', "must not include"),
        ("engine/src/sums/state.cpp", '#include "../files/record.hpp"', "sums must not include"),
        ("engine/src/rules/rule.hpp", '#include "paulium/transport/comm.hpp"', "a kernel must not"),
        ("engine/src/misc.cpp", "", "no place among the layers"),
        ("python/paulium/_checks.py", "def f():\n    import paulium.plots", "import cycle"),
    ],
)
def test_a_wrong_include_or_import_fails(tmp_path, file, line, fault):
    for folder in ("engine/src", "python/paulium"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    with (tmp_path / file).open("a") as text:
        print(line, file=text)
    assert fault in finish(start(CHECK, tmp_path), status=1)[1]
