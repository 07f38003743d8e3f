"""Every call with every option: it has an effect that can be seen, or is refused by name."""

import dataclasses
import inspect
import json
import runpy
from pathlib import Path

import numpy as np
import pytest

import paulium as pm
from option_support import CALLS, LARGE, SMALL
from paulium.runtime.option_table import OPTIONS
from paulium.runtime.options import Options
from support import script

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def halve(x, z, c):
    return np.where(x[:, 0] % 2 == 1, c / 2, c)


# For each option that changes the result: its value, and the options beside it.
CHANGES = {
    "threshold": (0.03, {}),
    "basis": ("centered", {}),
    "max_weight": (2, {}),
    "weight_decay": (0.3, {}),
    "weight": ("xy", {"max_weight": 2}),
    "max_terms": (12, {}),
    "max_error": (30, {}),
    "sample": (True, {}),
    "seed": (5, {"sample": True}),
    "rule": (halve, {}),
    "picture": ("schrodinger", {}),
    "reorder": (False, {}),
}
VALUES = {name: value for name, (value, _) in CHANGES.items()} | {
    "symmetry": "auto",
    "device": "cuda",
    "rule_name": "mine",
    "max_memory": "16MB",
    "spill": "unused",
    "progress": True,
    "checkpoint": "unused",
    "checkpoint_every": 1,
    "max_seconds": 1,
}


def takes(call, option):
    return {"minimize": "surrogate"}.get(call, call) in OPTIONS[option].calls


def cases(*options, taken=True):
    return [(call, option) for option in options for call in CALLS if takes(call, option) == taken]


def run(call, problem=SMALL, **options):
    """Returns the result and its numbers."""
    base = {"threshold": problem.threshold} if takes(call, "threshold") else {}
    result = CALLS[call](problem, **base | options)
    fields = vars(result) if dataclasses.is_dataclass(result) else {"value": result}
    if isinstance(result, pm.Surrogate):
        fields = {"value": result([0.3])}
    return result, {
        key: np.asarray(x.to_dict() if isinstance(x, pm.PauliSum) else x).tolist()
        for key, x in fields.items()
        if key != "stats"
    }


def test_the_keywords_and_the_manual_follow_the_table():
    keywords = list(inspect.signature(pm.propagate).parameters)[2:]
    assert set(keywords) == set(Options.__annotations__) == set(OPTIONS)
    assert set(VALUES) == set(OPTIONS) - {"threads", "comm"}
    docs = Path(__file__).parents[2] / "docs"
    table = runpy.run_path(str(docs / "option_table.py"))["table"]()
    assert table in (docs / "circuits.md").read_text(), "run docs/option_table.py"


@pytest.mark.parametrize(("call", "option"), cases(*OPTIONS, taken=False))
def test_an_option_that_a_call_does_not_take_is_refused_by_name(call, option):
    with pytest.raises(
        (ValueError, TypeError), match=rf"^{option}: .* cannot use|no {option} option"
    ):
        run(call, **{option: VALUES[option]})


@pytest.mark.parametrize("option", [name for name, row in OPTIONS.items() if row.needs])
def test_an_option_is_refused_without_the_one_that_it_qualifies(option):
    with pytest.raises(ValueError, match=f"^{option} needs {OPTIONS[option].needs}"):
        run("propagate", **{option: VALUES[option]})


@pytest.mark.parametrize(("call", "option"), cases(*CHANGES))
def test_an_option_changes_the_result(call, option):
    value, beside = CHANGES[option]
    if (call, option) == ("thermal", "max_error"):
        # The usual threshold would spend all of the budget.
        value, beside = 30, {"threshold": 1e-6}
    if option == "seed" and not takes(call, "sample"):
        beside = {"basis": "centered"}
    if (call, option) == ("time_series", "basis"):
        with pytest.raises(ValueError, match=r"^state: the centered basis"):
            run(call, basis=value)
    elif option == "sample" and call in ("echo", "otoc"):
        with pytest.raises(ValueError, match="sample"):
            run(call, sample=False)
    else:
        assert run(call, **beside, **{option: value})[1] != run(call, **beside)[1]


def stats_of(call, *problem, **options):
    result, _ = run(call, *problem, **options)
    return result.stats


@pytest.mark.parametrize("call", CALLS)
def test_threads(call):
    assert stats_of(call, threads=3).threads == 3


def test_ranks():
    code = "import json\nfrom option_support import CALLS, SMALL\n"
    code += "given = lambda name: {} if name in ('converge', 'echo') else {'threshold': 0.01}\n"
    code += "found = [CALLS[x](SMALL, comm=pm.world(), **given(x)).stats.ranks for x in CALLS]\n"
    code += "pm.world().rank or print(json.dumps(found))"
    assert json.loads(script(code, ranks=2)[0]) == [2] * len(CALLS)


@pytest.mark.parametrize(("call", "option"), cases("progress"))
def test_progress(call, option):
    reports = []
    run(call, progress=lambda *now: reports.append(now))
    assert len(reports) > 1


@pytest.mark.parametrize(("call", "option"), cases("max_memory"))
def test_a_budget_cuts_or_refuses(call, option):
    try:
        outcome = stats_of(call, LARGE, max_memory="16MB").memory_limited
    except MemoryError as error:
        outcome = "max_memory" in str(error)
    assert outcome


@pytest.mark.parametrize(("call", "option"), cases("spill"))
def test_spill(call, option, tmp_path):
    stats = stats_of(call, LARGE, max_memory="16MB", spill=tmp_path)
    assert stats.bytes_spilled > 0
    assert not stats.memory_limited


@pytest.mark.parametrize(("call", "option"), cases("device"))
def test_a_device_runs_stages_and_changes_no_value(call, option, gpu):
    result, found = run(call, device="cuda")
    assert 0 < result.stats.device_stages <= result.stats.stages
    expected = run(call)[1]
    for key in {"operator", "value", "values", "overlaps"} & set(expected):
        assert found[key] == expected[key]


@pytest.mark.parametrize(("call", "option"), cases("max_seconds"))
def test_a_call_stops_and_resumes(call, option, tmp_path):
    with pytest.raises(pm.Checkpointed):
        run(call, checkpoint=tmp_path, max_seconds=0)
    assert stats_of(call, checkpoint=tmp_path).resumed_from_gate > 0


@pytest.mark.parametrize(("call", "option"), cases("checkpoint_every"))
def test_a_call_saves_on_its_way_only_if_asked(call, option, tmp_path):
    def saves_early(folder, **options):
        def watch(done, total, terms):
            seen.append(any(file.stat().st_size for file in folder.rglob("*") if file.is_file()))

        seen = []
        run(call, checkpoint=folder, progress=watch, **options)
        return seen.index(True) if True in seen else len(seen)

    assert saves_early(tmp_path / "often", checkpoint_every=0) < saves_early(tmp_path / "seldom")


@pytest.mark.parametrize(("call", "option"), cases("rule_name"))
def test_a_rule_resumes_only_under_its_name(call, option, tmp_path):
    options = {"rule": halve, "checkpoint": tmp_path}
    found = [stats_of(call, rule_name=name, **options).resumed_from_gate > 0 for name in "aba"]
    assert found == [False, False, True]
