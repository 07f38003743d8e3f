"""Tables and pictures hold the numbers that they claim to show."""

import dataclasses
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.figure import Figure

import paulium as pm
from paulium.operators import printing as _printing
from support import script


@pytest.fixture
def ax():
    return Figure().subplots()


def table(op):
    root = ElementTree.fromstring(op._repr_html_())
    return root.find("caption").text, [[cell.text for cell in row] for row in root.find("tbody")]


def test_a_short_table_has_every_term_largest_first():
    rows = [["-3", "Y1"], ["1-2j", "I"], ["2j", "Z0"], ["0.333333", "X0 Z2"]]
    op = pm.PauliSum({"X0 Z2": 1 / 3, "Y1": -3, "Z0": 2j, "I": 1 - 2j})
    assert table(op) == ("4 terms on 3 qubits", rows)
    assert table(pm.PauliSum("X")) == ("1 term on 1 qubit", [["1", "X"]])
    assert table(pm.PauliSum())[1] == []


def test_a_long_table_is_cut_to_the_largest():
    caption, rows = table(pm.PauliSum({f"Z{q}": (q * 7) % 2000 + 1 for q in range(2000)}))
    assert caption == "2,000 terms on 2,000 qubits: the 12 largest"
    assert [row[0] for row in rows[:-1]] == [str(2000 - k) for k in range(12)]
    assert rows[-1] == ["…", "1,988 more"]


def test_a_long_label_is_cut():
    [[_, label]] = table(pm.PauliSum("X" * 5000))[1]
    assert label.startswith("X0 X1 ")
    assert label.endswith(" X26 … (weight 5,000)")


def test_cells_are_escaped(monkeypatch):
    monkeypatch.setattr(_printing, "largest_terms", lambda op: [("<b>&", 1.0)])
    assert table(pm.PauliSum("X"))[1] == [["1", "<b>&"]]


def test_one_rank_alone_shows_a_spread_sum_without_matplotlib():
    code = """
op = pm.PauliSum("X0 + Y1 + Z2").distribute(pm.world())
if pm.world().rank == 1:
    print(op._repr_html_())
assert pm.plots.spread and "matplotlib" not in sys.modules
"""
    assert "3 terms on 3 qubits, spread over 2 ranks" in script(code, ranks=2)[0]


def test_missing_matplotlib_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    with pytest.raises(ImportError, match=r"paulium\[plot\]"):
        pm.plots.weights("X0")


@pytest.mark.parametrize("name", ["_a", "cost $a_$", "$x$", ""])
def test_labels_are_shown_as_typed(ax, name):
    history = pm.plots.TermHistory()
    result = pm.time_series("Z0", pm.Circuit(1).rx(0.3, 0), 3, progress=history)
    ax.plot([0, 1], label="$y$")
    result.plot(ax, labels=[name])
    pm.plots.terms(history, ax, labels=[name + "2"])
    ax.figure.draw_without_rendering()
    shown = [(text.get_text(), text.get_parse_math()) for text in ax.get_legend().texts]
    assert shown == [(name, False), (name + "2", False), ("$y$", True)]


def test_the_key_of_many_curves_shows_labels_as_typed(ax):
    result = pm.time_series("Z0", pm.Circuit(1), 2, None, ["Z0"] * 12)
    result.plot(ax, labels=["cost $a_$"] * 12).figure.draw_without_rendering()
    assert ax.figure.axes[1].get_yticklabels()[0].get_text() == "cost $a_$"


def test_series_draws_values_and_both_parts_of_overlaps(ax):
    result = pm.time_series("Z0", pm.Circuit(1).rx(0.3, 0), 5, overlaps=["1j Y0"])
    lines = result.plot(ax, labels=["z", "y"]).lines
    assert [line.get_label() for line in lines] == ["z", "y", "y, imaginary part"]
    turns = 0.3 * np.arange(6)
    assert np.allclose([x.get_ydata() for x in lines], [np.cos(turns), 0 * turns, -np.sin(turns)])
    assert (ax.get_xlabel(), len(ax.collections)) == ("step", 0)


def test_series_sorts_times(ax):
    pm.evolve("Z0", "0.5 X0", [1, 0, 0.5], state="0").plot(ax)
    assert np.allclose(ax.lines[0].get_xydata(), [(t, np.cos(t)) for t in (0, 0.5, 1)])
    assert ax.get_xlabel() == "time"


def test_a_truncated_series_has_no_band_that_could_pass_for_its_error(ax):
    series = pm.time_series("Z0", pm.Circuit(1).rx(0.1, 0), 1, threshold=0.2)
    assert series.discarded_norm[-1] > 0
    series.plot(ax)
    assert (len(ax.lines), len(ax.collections), len(ax.patches)) == (1, 0, 0)


def chain_series(sites):
    step = pm.trotter(pm.models.heisenberg(pm.lattices.chain(sites), jz=0), 0.3, 1)
    return pm.time_series("Z5", step, 6, overlaps=[f"Z{q}" for q in range(sites)])


def test_curves_have_their_operators_labels(ax):
    others = ["0.12345 X0 + Y1", pm.models.ising(pm.lattices.chain(9)), "X" * 12]
    pm.time_series(
        "Z0", pm.Circuit(12), 1, overlaps=[pm.PauliSum(o, 12) for o in others[::2]]
    ).plot(ax)
    pm.time_series("Z0", pm.Circuit(9), 1, None, others[1]).plot(ax)
    labels = ["⟨Z0⟩", "0.123 X0 + Y1", "X0 X1 X2 X3 X4 X5 X6 X7 X8 …", "Z0 Z1 + … (17 terms)"]
    assert [text.get_text() for text in ax.get_legend().texts] == labels


def test_many_curves_get_a_colour_bar_that_names_those_which_move(ax):
    chain_series(100).plot(ax)
    assert [text.get_text() for text in ax.get_legend().texts] == ["⟨Z5⟩"]
    ticks = [text.get_text() for text in ax.figure.axes[1].get_yticklabels()]
    assert (len(ax.lines), ticks[:2], len(ticks)) == (101, ["Z0", "Z2"], 7)


@pytest.mark.parametrize("log", [False, True])
def test_a_heat_map_has_the_overlaps_by_operator_and_step(ax, log):
    series = chain_series(100)
    pm.plots.heat_map(series, ax, log=log)
    assert np.allclose(ax.images[0].get_array(), series.overlaps)
    assert [text.get_text() for text in ax.get_xticklabels()] == [f"Z{q}" for q in ax.get_xticks()]
    assert np.flatnonzero(series.overlaps[-1])[-1] < ax.get_xlim()[1] < 30
    ax.figure.draw_without_rendering()


def test_a_heat_map_parts_the_qubits_of_a_site(ax):
    pm.time_profile([f"Z{q}" for q in range(6)], pm.Circuit(6).x(0), 1, "010101").plot(ax, cell=2)
    assert ax.images[0].get_array().tolist() == [[1, 1, 1, -1, -1, -1], [-1, 1, 1, -1, -1, -1]]
    assert [text.get_text() for text in ax.get_xticklabels()] == [
        f"Z{q}" for q in (0, 2, 4, 1, 3, 5)
    ]


def test_a_heat_map_sorts_uneven_times(ax):
    pm.evolve("Z0", "0.5 X0", [1, 0, 0.1], overlaps=["Z0"]).heat_map(ax)
    assert np.allclose(ax.images[0].get_array().ravel(), np.cos([0, 0.1, 1]))
    assert ax.get_ylim() == pytest.approx((-0.05, 1.45))


def test_terms_has_a_curve_for_each_rung(ax):
    step, history = pm.models.kicked_ising(pm.lattices.chain(6), 0.3, 0.4), pm.plots.TermHistory()
    pm.converge("Z2", step * 3, [1e-3, 1e-4, 0], progress=history)
    lines = pm.plots.terms(history, ax, ["a", "b", "c"], gates_per_step=len(step)).lines
    sizes = [len(pm.propagate("Z2", step * 3, threshold=t).operator) for t in (1e-3, 1e-4, 0)]
    assert [x.get_xydata()[[0, -1]].tolist() for x in lines] == [[[0, 1], [3, n]] for n in sizes]


def test_a_value_is_printed_to_the_places_of_its_uncertainty():
    result = pm.converge("Z0", pm.Circuit(1).rx(0.3, 0), [1e-2, 1e-3, 1e-4])
    assert str(dataclasses.replace(result, uncertainty=0.0123)) == "0.955 ± 0.012"
    assert str(dataclasses.replace(result, uncertainty=0.0)) == "0.95533649 ± 0"


def test_weights_ends_at_the_heaviest_term(ax):
    pm.plots.weights(pm.PauliSum("3 X0 + 4 X0 Y1 Z2", 50), ax)
    assert [bar.get_height() for bar in ax.patches] == pytest.approx([0, 0.36, 0, 0.64])
    assert ax.get_title() == "mean weight 2.28"


def centres(ax):
    boxes = [path.get_extents() for path in ax.collections[1].get_paths()]
    return np.array([(box.p0 + box.p1) / 2 for box in boxes])


@pytest.mark.parametrize("log", [False, True])
def test_spread_colours_the_qubits_that_were_reached(ax, log):
    places = {0: (0, 0), 1: (2, 0), 2: (2, 3), 3: (5, 5)}
    pm.plots.spread("3 X0 + 4 Z0 Y2", [(0, 1), (2, 3)], places, ax, log)
    assert ax.collections[1].get_array().tolist() == pytest.approx([1, None, 0.64, None])
    assert np.allclose(centres(ax), list(places.values()))
    ax.figure.draw_without_rendering()


@pytest.mark.parametrize(
    ("edges", "slack"),
    [
        (pm.lattices.chain(5), 1e-9),
        (pm.lattices.chain(7, periodic=True), 1e-9),
        ([pair[::-1] for pair in pm.lattices.square(3, 5)], 1e-9),
        (pm.lattices.heavy_hex(), 1e-9),
        ([((q - 1) // 2, q) for q in range(1, 15)], 0.4),
    ],
    ids=["chain", "ring", "square", "heavy_hex", "tree"],
)
def test_edges_are_drawn_equally_long_and_qubits_apart(ax, edges, slack):
    points = centres(pm.plots.spread("Z0", edges, ax=ax)) @ [1, 1j]
    lengths = np.array([abs(points[a] - points[b]) for a, b in edges])
    assert lengths.max() < (1 + slack) * lengths.min()
    apart = np.abs(points[:, None] - points)[np.triu_indices(len(points), 1)]
    assert apart.min() > (1 - slack) * lengths.min()


def test_a_long_chain_winds_and_keeps_neighbours_together(ax):
    points = centres(pm.plots.spread("Z0", pm.lattices.chain(300), ax=ax))
    assert np.linalg.norm(np.diff(points, axis=0), axis=1).max() < 1.5
    assert np.ptp(points[:, 0]) < 3 * np.ptp(points[:, 1])


def test_two_qubits_of_a_site_share_its_disc(ax):
    pm.plots.spread(pm.PauliSum("3 X0 + 4 Z3", 6), pm.lattices.chain(3), ax=ax)
    shares = ax.collections[1].get_array().tolist()
    assert shares == pytest.approx([0.36, None, None, 0.64, None, None])
    assert np.allclose(centres(ax)[:, 0], np.repeat(range(3), 2) + np.tile([-0.21, 0.21], 3))


def test_a_torus_is_a_grid_whose_wrapping_edges_are_stubs(ax):
    pm.plots.spread("Z0", pm.lattices.square(3, 4, periodic=True), ax=ax)
    assert np.allclose(centres(ax), [(q % 4, -(q // 4)) for q in range(12)])
    lengths = [np.linalg.norm(b - a) for a, b in ax.collections[0].get_segments()]
    assert (len(lengths), max(lengths)) == (17 + 2 * 7, 1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: pm.time_series("Z0", pm.Circuit(1), 1, state=None).plot(), "nothing to draw"),
        (lambda: pm.time_series("Z0", pm.Circuit(1), 1).plot(labels=["a", "b"]), "labels"),
        (lambda: pm.plots.series([1, 2]), "result must be"),
        (lambda: pm.plots.heat_map([1, 2]), "result must be"),
        (lambda: pm.time_series("Z0", pm.Circuit(1), 1).heat_map(), "nothing to draw"),
        (lambda: chain_series(9).heat_map(cell=2), "cell must divide"),
        (lambda: pm.plots.convergence([1, 2]), "result must be"),
        (lambda: pm.plots.terms([1, 2]), "history must be"),
        (lambda: pm.plots.terms(pm.plots.TermHistory()), "progress="),
        (lambda: pm.plots.weights(pm.PauliSum()), "op is zero"),
        (lambda: pm.plots.spread("Z2", positions=[(0, 0)]), "each of 3 qubits"),
        (lambda: pm.plots.spread("Z1", positions={0: (0, 0)}), "qubit 1"),
        (lambda: pm.plots.spread("Z0", positions=[(0, np.nan)]), "finite"),
        (lambda: pm.plots.spread("Z0", [(0, 5000)]), "give positions"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()
