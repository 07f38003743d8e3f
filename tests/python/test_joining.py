"""`+=` gives what `+` gives, without copying the circuit so far."""

import copy
import pickle

import numpy as np
import pytest

import paulium as pm
from paulium import _core


def turns(angles):
    circuit = pm.Circuit(1)
    for angle in angles:
        circuit.rx(angle, 0)
    return circuit


@pytest.mark.parametrize("seed", range(5))
def test_names_behave_as_with_lists_that_are_joined_by_plus(seed):
    rng = np.random.default_rng(seed)
    circuits, lists = [pm.Circuit(1) for _ in range(4)], [[] for _ in range(4)]
    for step in range(300):
        a, b = rng.integers(4, size=2)
        action = rng.choice(["name", "join", "piece", "append", "read"])
        if action == "name":
            circuits[a], lists[a] = circuits[b], lists[b]
        elif action == "join" and len(lists[b]) < 50:
            circuits[a] += circuits[b]
            lists[a] = lists[a] + lists[b]
        elif action == "piece":
            circuits[a] += turns([step])
            lists[a] = lists[a] + [step]
        elif action == "append":
            circuits[a].rx(step, 0)
            lists[a].append(step)
        else:
            assert circuits[a] == turns(lists[a])
        assert list(map(len, circuits)) == list(map(len, lists))
    assert circuits == list(map(turns, lists))


@pytest.mark.parametrize(
    "use",
    [
        copy.copy,
        lambda old: pickle.loads(pickle.dumps(old)),
        lambda old: old[::-1],
        lambda old: old.adjoint(),
        lambda old: old.gate_counts(),
        lambda old: pm.expectation("Z0", old).value,
        repr,
    ],
)
def test_the_old_circuit_keeps_its_value(use):
    old = circuit = turns([1, 2])
    circuit += turns([3])
    assert use(old) == use(turns([1, 2]))
    assert circuit == turns([1, 2, 3])


def test_a_refused_join_changes_nothing():
    circuit = turns([1])
    with pytest.raises(ValueError, match="widths do not match"):
        circuit += pm.Circuit(2).h(1)
    with pytest.raises(TypeError):
        circuit += 1
    assert circuit == turns([1])


def test_a_loop_copies_each_gate_once(monkeypatch):
    copied = []

    def count(name):
        method = getattr(_core.Circuit, name)

        def counted(*arguments):
            result = method(*arguments)
            copied.append((arguments[1] if result is None else result).size)
            return result

        monkeypatch.setattr(_core.Circuit, name, counted)

    for name in ("extend", "plus", "slice", "repeated"):
        count(name)
    circuit, piece, history = pm.Circuit(1), turns([1, 2]), []
    for _ in range(500):
        history.append(circuit)
        circuit += piece
        circuit.h(0)
    assert [len(old) for old in history] == list(range(0, 1500, 3))
    assert sum(copied) == 1000
