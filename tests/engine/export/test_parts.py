"""Panels fitted to a page at the stated text size."""

import re
import zlib
from dataclasses import replace

import pytest

from engine.export.options import ExportOptions
from engine.export.pages import compose, page_for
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


@pytest.mark.parametrize("size", [{}, {"width": 4, "height": 3}, {"text_size": 14}])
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
    render(SCENE, tmp_path / "small.png", options=COLUMN)
    assert (tmp_path / "small.png").exists()
    assert "8.6 × 7 cm is too small" in caplog.text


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
    def place(where):
        found = labels({"panels.oob.legend": where})
        return last("training", found), last("trees", found)

    assert place("above")[0].y < place("top_left")[0].y < place("bottom_left")[0].y
    key, axis = place("below")
    assert place("bottom_right")[0].y < axis.y < key.y
    assert place("top_left")[0].x < place("top_right")[0].x
    assert place("beside")[1].x < place("above")[1].x
    assert "training" not in [label.text for label in labels({"panels.oob.legend": "none"})]
