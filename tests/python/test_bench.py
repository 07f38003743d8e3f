"""The verdicts of the benchmarks that compare builds and sizes. Nothing here depends on a time."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import paulium as pm


@pytest.fixture
def copied_build(tmp_path):
    shutil.copytree(Path(pm.__file__).parent, tmp_path / "paulium")
    shutil.copy(pm._core.__file__, tmp_path / "paulium")
    (tmp_path / "paulium.libs").symlink_to(Path(pm.__file__).parents[1] / "paulium.libs")
    return tmp_path


def test_the_digest_sees_one_bit_but_not_the_order_of_terms(bench):
    def digest(terms):
        return bench("cases").digest([pm.PauliSum(terms)])

    reference = digest({"X0": 1.0, "Z70": 2.0})
    assert digest({"Z70": 2.0, "X0": 1.0}) == reference
    assert digest({"X0": np.nextafter(1.0, 2), "Z70": 2.0}) != reference
    assert digest({"Y0": 1.0, "Z70": 2.0}) != reference


def test_a_copy_of_the_build_has_the_same_bits(bench, copied_build, capsys):
    assert bench("against").compare(copied_build, ["small"], repeats=1, threads=1)
    assert "| same |" in capsys.readouterr().out


def test_a_build_that_rounds_differently_fails(bench, copied_build, capsys):
    with (copied_build / "paulium/__init__.py").open("a") as file:
        file.write("def multiply(a, b):\n    return (a @ b) * (1 + 2**-52)\n")
    assert not bench("against").compare(copied_build, ["heisenberg"], repeats=1, threads=1)
    assert "DIFFERENT" in capsys.readouterr().out


def test_the_installed_build_cannot_stand_in_for_a_missing_one(bench, tmp_path, capsys):
    assert not bench("against").compare(tmp_path, ["small"], repeats=1, threads=1)
    assert "failed before" in capsys.readouterr().out


def test_ratios_over_five_percent_are_marked(bench):
    against = bench("against")
    before = [against.Sample(3.0, 100, "a"), against.Sample(1.0, 100, None)]
    assert against.columns(before, [against.Sample(1.04, 104, "a")])[2:] == ["1.04", "1.04", "same"]
    marked = against.columns(before, [against.Sample(1.06, 106, "a")])
    assert marked[2:4] == ["1.06 slower", "1.06 larger"]


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_a_revision_is_installed_once_and_a_failed_install_is_not_kept(
    bench, tmp_path, monkeypatch
):
    revisions, statuses = bench("revisions"), [1, 0]
    (tmp_path / "file").write_text("committed")
    git = ["git", "-c", "user.name=a", "-c", "user.email=a@b", "-c", "commit.gpgsign=false"]
    for command in (["init", "-q"], ["add", "file"], ["commit", "-qm", "Add a file"]):
        subprocess.run(git + command, cwd=tmp_path, check=True)
    (tmp_path / "file").write_text("edited")

    def pip(command):
        *_, target, source = command
        shutil.copytree(source, target)
        return statuses.pop(0)

    monkeypatch.setattr(revisions, "REPOSITORY", tmp_path)
    monkeypatch.setattr(revisions, "CACHE", tmp_path / "cache")
    monkeypatch.setattr(subprocess, "call", pip)
    with pytest.raises(SystemExit, match="not a commit"):
        revisions.build("nowhere")
    with pytest.raises(SystemExit, match="did not build"):
        revisions.build("HEAD")
    assert not list(revisions.CACHE.iterdir())
    folder = revisions.build("HEAD")
    assert (folder / "file").read_text() == "committed"
    assert revisions.build(folder.name[:10]) == folder


@pytest.mark.parametrize("power", [1, 2, 3])
def test_the_exponent_of_a_power_law(bench, power):
    assert bench("growth").exponent([0.1 * n**power for n in (5, 10, 20)]) == pytest.approx(power)
