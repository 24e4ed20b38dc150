import itertools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from sklearn.isotonic import isotonic_regression

from engine.plotting.arrange import arrange
from engine.plotting.ghosts import with_ghosts
from engine.plotting.marks import HEAVY, Axis, Figure, Key, Line, Plot, Subplots
from engine.plotting.page.curve_names import spread
from engine.plotting.page.shapes import Box, Label
from engine.plotting.page.sheet import HALF_CAPITAL, Sheet
from engine.plotting.theme import load_theme
from engine.plotting.transforms import held

SHEET = Sheet(load_theme(), 14, lambda text, bold: 0.5 * len(text))
PAGE = Box(0, 0, 800, 500)
X = np.linspace(0, 10, 11)
WIDE = Axis(0, 10)


def rising(name, end, colour="#aa0000", width=1.5):
    return Line(X, X * end / 10, colour, width, name=name)


def figure_of(*lines, x=WIDE, **details):
    return Figure(Subplots(((Plot("p", x, WIDE, lines),),)), **details)


def names_in(figure, page=PAGE):
    """The plot as placed, and the words in its right margin."""
    arranged = arrange(figure, page, SHEET)
    [placed] = arranged.plots
    labels = (it for it in arranged.by_plot["p"] if isinstance(it, Label))
    return placed, {it.text: it for it in labels if it.x > placed.area.right + 5}


def legend_of(figure, page=PAGE):
    return [it.text for it in arrange(figure, page, SHEET).surround if isinstance(it, Label)]


def middle(label):
    return label.y - HALF_CAPITAL * label.size


def test_a_name_is_level_with_its_curves_end_in_its_colour_and_on_the_page():
    figure = figure_of(rising("main", 8, "#0000aa", HEAVY), rising("other", 3))
    placed, names = names_in(figure)
    for text, end, colour, bold in [("main", 8, "#0000aa", True), ("other", 3, "#aa0000", False)]:
        label = names[text]
        assert middle(label) == approx(placed.down(end), abs=0.6)
        assert (label.colour, label.bold) == (colour, bold)
        assert label.x + 0.5 * len(text) * label.size <= PAGE.right
    assert legend_of(figure) == []


@given(st.lists(st.floats(-5, 15), min_size=2, max_size=10))
def test_names_keep_their_curves_order_and_never_meet(ends):
    placed, names = names_in(figure_of(*(rising(f"c{at}", end) for at, end in enumerate(ends))))
    down = sorted(range(len(ends)), key=lambda at: middle(names[f"c{at}"]))
    assert [ends[at] for at in down] == approx(sorted(ends, reverse=True), abs=1e-9)
    middles = [middle(names[f"c{at}"]) for at in down]
    assert all(second - first >= SHEET.em for first, second in itertools.pairwise(middles))
    assert placed.area.top <= middles[0] and middles[-1] <= placed.area.bottom


@given(st.lists(st.floats(0, 100), min_size=1, max_size=8))
def test_names_move_as_little_as_they_can(wanted):
    wanted, offsets = sorted(wanted), 10 * np.arange(len(wanted))
    best = isotonic_regression(wanted - offsets) + offsets
    assert spread(wanted, [10] * len(wanted), -1e3, 1e3) == approx(best, abs=1e-9)


def test_a_zoomed_curve_is_named_where_it_leaves_the_view():
    short = Line(X[:2], X[:2], "#000000", name="gone")
    lines = rising("seen", 8), rising("above", 40), short
    placed, names = names_in(figure_of(*lines, x=Axis(2, 4.5)))
    assert names.keys() == {"seen", "above", "↑"}
    assert middle(names["seen"]) == approx(placed.down(3.6), abs=0.6)
    assert middle(names["↑"]) == middle(names["above"]) < placed.area.top + SHEET.em


def test_a_curve_that_ends_in_gaps_is_named_at_its_last_point():
    line = Line(X, np.where(X < 5, X, np.nan), "#000000", name="part")
    placed, names = names_in(figure_of(line))
    assert middle(names["part"]) == approx(placed.down(4), abs=0.6)


@pytest.mark.parametrize(
    ("count", "stem", "page"),
    [
        (11, "c", PAGE),
        (2, "c" * 40, PAGE),
        (2, "curve", Box(0, 0, 200, 500)),
        (8, "c", Box(0, 0, 800, 150)),
    ],
)
def test_names_that_do_not_fit_go_to_the_legend_and_give_their_room_back(count, stem, page):
    lines = [rising(f"{stem}{at}", at) for at in range(count)]
    placed, names = names_in(figure_of(*lines), page)
    assert not names and placed.area.right > page.right - 2 * SHEET.em
    assert legend_of(figure_of(*lines), page) == [line.name for line in lines]
    brief = figure_of(*lines, curve_keys=(Key("all", "#aa0000"),), legend=(Key("dot", "#aa0000"),))
    assert legend_of(brief, page) == ["all", "dot"]


def test_a_legend_that_is_moved_takes_the_names_and_one_that_is_removed_leaves_them():
    figure = figure_of(rising("one", 5))
    assert legend_of(replace(figure, legend_at="below")) == ["one"]
    assert list(names_in(replace(figure, legend_at="none"))[1]) == ["one"]


@pytest.mark.parametrize("later", [["a"], ["a far longer name", "and another"], []])
def test_a_plot_holds_still_in_a_drag_whatever_becomes_of_its_names(later):
    before = figure_of(rising("error", 5))
    dragged = figure_of(*(rising(name, 7) for name in later))
    for figure in held(dragged, before), held(dragged, held(dragged, before)):
        assert names_in(figure)[0].area == names_in(before)[0].area


def test_a_pinned_curve_is_not_named_again():
    figure = with_ghosts(figure_of(rising("now", 5)), figure_of(rising("then", 2)), SHEET.theme)
    assert list(names_in(figure)[1]) == ["now"]
