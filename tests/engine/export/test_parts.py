"""Panels fitted to a page at the stated text size."""

import itertools
import re
import zlib
from dataclasses import replace

import numpy as np
import pytest

from engine.export.options import ExportOptions
from engine.export.pages import compose, page_for
from engine.export.painter import measure
from engine.export.render import exported, render
from engine.export.request import Request
from engine.plotting.page.shapes import Label
from engine.scene.edits import changed, validated
from engine.scene.instances import letter_of

SCENE = validated(
    {
        "data": {"formula": "3*sin(x1) + x2", "samples": 20},
        "models": [{"kind": "tree"}, {"kind": "forest", "n_estimators": 5}],
        "panels": {"tubes": {"repeats": 10}, "oob": {}},
    }
)
COLUMN = ExportOptions(width=8.6, height=7, text_size=7.5, dpi=100)
TALL = COLUMN.model_copy(update={"height": 14})


def labels(changes=None, options=TALL, warn=None):
    page = replace(page_for(Request(changed(SCENE, changes or {}))), warn=warn)
    return [shape for shape in compose(page, options) if isinstance(shape, Label)]


def last(start, found):
    return [label for label in found if label.text.startswith(start)][-1]


@pytest.mark.parametrize("other", ["oob", "tree", "dartboard", "bootstrap"])
def test_a_pdf_has_no_text_under_nine_tenths_of_the_stated_size(other):
    scene = changed(SCENE, {"panels": {"tubes": {"repeats": 10}, other: {}}})
    pdf = exported(Request(scene, options=COLUMN), ".pdf")
    streams = re.findall(rb"stream\n(x.*?)\nendstream", pdf, re.DOTALL)
    content = b"".join(map(zlib.decompress, streams))
    sizes = {round(float(size), 2) for size in re.findall(rb"/F\d+ ([\d.]+) Tf", content)}
    assert min(sizes) == 6.75
    assert 7.5 in sizes


def test_two_panels_are_stacked_in_a_column_unless_they_were_arranged():
    found = labels()
    assert last("Prediction", found).x == last("Error against", found).x
    found = labels({"layout": {"across": ["tubes", "oob"]}})
    assert last("Prediction", found).y == last("Error against", found).y


@pytest.mark.parametrize("size", [{"height": 4}, {"width": 4, "height": 3}, {"text_size": 14}])
def test_a_small_page_names_a_size_that_does(size):
    warnings, small = [], COLUMN.model_copy(update=size)
    labels(options=small, warn=warnings.append)
    [warning] = warnings
    assert f"too small for {small.text_size:g} pt text" in warning
    width, height = map(float, re.search(r"([\d.]+) × ([\d.]+) cm would do", warning).groups())
    labels(
        options=small.model_copy(update={"width": width, "height": height}), warn=warnings.append
    )
    assert warnings == [warning]


def test_a_small_page_is_written_and_logged(tmp_path, caplog):
    render(SCENE, tmp_path / "small.png", options=COLUMN.model_copy(update={"height": 4}))
    assert (tmp_path / "small.png").exists()
    assert "8.6 × 4 cm is too small" in caplog.text


def test_the_least_page_with_the_largest_text_is_only_too_small():
    warnings, least = [], ExportOptions(width=3, height=3, text_size=72, dpi=50)
    labels({"panels.errors": {}}, least, warnings.append)
    assert "Crowded" in warnings[0]


def test_no_text_is_written_over_other_text_on_a_crowded_page():
    panels = {"panels": {"errors": {}, "tuning": {}}, "layout": {"across": ["errors", "tuning"]}}
    level = [it for it in labels(panels, COLUMN) if not it.upright]
    for one, other in itertools.combinations(level, 2):
        if abs(one.y - other.y) < 0.6 * one.size:
            spans = [
                (it.x - np.array([it.align, it.align - 1]) * measure(it.text, it.bold) * it.size)
                for it in (one, other)
            ]
            assert max(spans[0][0], spans[1][0]) >= min(spans[0][1], spans[1][1]) - 1.5
    assert level


def test_letters_go_in_reading_order():
    layout = {"across": [{"down": ["oob", "tree"]}, "tubes"]}
    scene = changed(SCENE, {"panels.tree": {}, "layout": layout, "lettered": True})
    assert [letter_of(scene, name) for name in ("oob", "tubes", "tree")] == ["(a)", "(b)", "(c)"]
    assert last("(b)", labels({"lettered": True})).text == "(b) Error against trees"


def test_footnotes_gather_at_the_foot_or_go():
    note = last("A slice", labels()).text[:20]
    found = labels({"lettered": True, "panels.tubes.footnote": "foot"})
    assert last(f"(a) {note}", found).y > last("trees", found).y
    assert not any(note in label.text for label in labels({"panels.tubes.footnote": "none"}))


def test_the_legend_goes_where_it_is_put():
    def drawn(where):
        return labels({"panels": {"importance": {"legend": where}}}, COLUMN)

    def key(where):
        return last("Forest", drawn(where))

    axis = last("rise in", drawn("below"))
    assert key("above").y < key("top_left").y < key("bottom_left").y < key("below").y
    assert axis.y < key("below").y
    assert key("top_left").x < key("top_right").x
    assert last("rise in", drawn("beside")).x < axis.x
    assert "Forest" not in [label.text for label in drawn("none")]


def test_one_of_our_longest_labels_is_not_cut_in_silence():
    warnings, importance = [], {"importance": {"measure": "both"}}
    found = labels(
        {"panels": importance}, COLUMN.model_copy(update={"width": 7.5}), warn=warnings.append
    )
    [label] = [it.text for it in found if it.text.startswith("rise in")]
    assert "…" in label and len(label) >= 30
    assert "Cut short" in warnings[0]
