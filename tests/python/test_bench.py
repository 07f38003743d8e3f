"""The benchmarks start, and give the right verdicts. Nothing here depends on a time."""

import collections
import inspect
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import paulium as pm
from support import shared_data


@pytest.fixture
def copied_build(tmp_path):
    shutil.copytree(Path(pm.__file__).parent, tmp_path / "paulium")
    shutil.copy(pm._core.__file__, tmp_path / "paulium")
    (tmp_path / "paulium.libs").symlink_to(Path(pm.__file__).parents[1] / "paulium.libs")
    return tmp_path


def test_every_case_builds(bench):
    shared_data("fcidump/H2O_sto3g.fcidump")
    for name, case in bench("cases").CASES.items():
        if case.module != "engines.with_monoprop":
            assert callable(case()), name


def test_the_help_lists_every_command_and_study_and_each_command_starts(bench, capsys):
    main = bench("main")
    for command in ["", *main.COMMANDS]:
        with pytest.raises(SystemExit, match="0"):
            main.main([*command.split(), "--help"])
        text = capsys.readouterr().out
        assert text.startswith(f"usage: ./run bench {command}")
        assert command or all(f"  {name} " in text for name in [*main.COMMANDS, *main.STUDIES])


@pytest.mark.parametrize("words", ["isign", "quick ising", "growth ising", "calls --repeats 0"])
def test_a_wrong_command_line_is_refused(bench, words):
    with pytest.raises(SystemExit, match="2"):
        bench("main").main(words.split())


def test_every_study_of_cost_names_real_cases_and_prints_its_table(
    bench, monkeypatch, tmp_path, capsys
):
    keys = "seconds units terms peak_terms passes generators growth_mb written_mb value to_read"
    figures = dict.fromkeys([*keys.split(), "digest"], 1) | {"values": [1]}

    def stand_in(run):
        case = bench("cases").CASES[run.case]
        inspect.signature(case.builder()).bind(**case.arguments | run.arguments)
        return lambda: figures

    monkeypatch.setattr(bench("runner"), "here", stand_in)
    monkeypatch.setattr(bench("runner"), "apart", stand_in)
    monkeypatch.setattr(bench("costs.comparisons"), "save_nested_commutators", lambda paths: None)
    traffic = collections.defaultdict(lambda: 1)
    monkeypatch.setattr(bench("costs.ranks"), "measure", lambda *settings: traffic)
    monkeypatch.setattr(bench("costs.centered"), "touched_row", lambda name: [name, 1, 1, 1])
    for name in bench("costs").STUDIES:
        for large in ([], ["--large"]):
            assert bench("main").main([name, "--folder", str(tmp_path), *large]), name
            assert "| --- |" in capsys.readouterr().out


def test_the_first_figure_of_a_ratio_must_be_within_its_limit(bench, monkeypatch, capsys):
    ratios, runner = bench("costs.ratios"), bench("runner")
    monkeypatch.setattr(runner, "here", lambda run: lambda: run.arguments)
    base, other = (runner.Run("", {"passes": n, "terms": n**3}) for n in (1, 2))
    settings = bench("costs").Settings(1, False, Path())
    for most in (2, 1.9):
        ratio = ratios.Ratio("{terms} terms", base, other, ("passes", "terms"), most)
        assert ratios.report([ratio], settings) == (most == 2)
    assert "| 8 terms | passes | 1 | 2 | 2 | over 1.9 |" in capsys.readouterr().out


def test_calls_take_turns_until_they_fail(bench):
    timer, order = bench("timer"), []

    def call(name, *reports):
        left = iter(reports)
        return lambda: order.append(name) or next(left)

    sound = call("a", {"seconds": 3}, {"seconds": 2, "units": 4e9, "bits": [1]}, {"seconds": 5})
    failing = call("b", {"seconds": 7}, {"error": "stopped"})
    first, second = map(timer.best, timer.in_turns([sound, failing], rounds=3))
    assert "".join(order) == "abbaa"
    assert first == {"seconds": 2, "units": 4e9, "ns_each": 0.5}
    assert second == {"seconds": 7}


@pytest.mark.parametrize("after_layers", [False, True])
def test_noise_follows_each_step_or_layer_but_not_the_preparation(bench, after_layers):
    circuits = bench("circuits")
    noisy = circuits.stepped(circuits.hubbard(1, 3, 5), 2, {"depolarize": 0.1}, after_layers)
    assert [gate for gate in noisy.gates if gate.is_rotation] == circuits.hubbard(1, 3, 2).gates
    layers, noise = ["rr"] * 4 + ["r" * 9], "n" * 6
    step = (noise if after_layers else "").join(layers) + noise
    assert "".join("nr"[gate.is_rotation] for gate in noisy.gates) == "rrr" + step * 2


def test_the_digest_sees_one_bit_but_not_the_order_of_terms(bench):
    def digest(terms):
        return bench("child").digest([pm.PauliSum(terms)])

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
    def samples(*pairs):
        return [{"seconds": seconds, "peak_mb": mb, "digest": "a"} for seconds, mb in pairs]

    columns, before = bench("against").columns, samples((3.0, 100), (1.0, 100))
    assert columns(before, samples((1.04, 104)))[2:] == ["1.04", "1.04", "same"]
    assert columns(before, samples((1.06, 106)))[2:4] == ["1.06 slower", "1.06 larger"]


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
