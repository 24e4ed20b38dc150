import random
import re

import numpy as np
import pytest

from engine.errors import InputError
from engine.export.options import ExportOptions
from engine.export.painter import measure
from engine.export.render import render
from engine.plotting.anchors import sites_of
from engine.plotting.arrange import arrange
from engine.plotting.framing import in_view
from engine.plotting.marks import Axis, Figure, Plot, Subplots
from engine.plotting.page.shapes import Box, Dots, Label
from engine.plotting.page.sheet import Sheet
from engine.plotting.page.ticks import share_of, value_of
from engine.plotting.theme import load_theme
from engine.scene.annotations import MAX_ANNOTATIONS
from engine.scene.edits import changed, validated
from engine.scene.files import scene_from_text, scene_text
from engine.scene.panel_settings import PanelSettings
from engine.sources import open_source

AXES = {
    "number": Axis(-3e-5, 8e-5, "dose"),
    "log": Axis(1, 1e4, "trees", "log"),
    "date": Axis(1.7e9, 1.8e9, "day", "date"),
    "hours": Axis(1.7e9, 1.7e9 + 9000, "time", "date"),
    "levels": Axis(-0.5, 2.5, "class", ticks=((0, "3"), (1, "b +1"), (2, "1"))),
    "sweep": Axis(-0.5, 3.5, "depth", ticks=((0, "1"), (1, "4"), (2, "1,000"), (3, "none"))),
    "diagram": Axis(0, 57, follows=True),
}
UNIT = Axis(0, 1, "y")
LABEL = {"kind": "label", "x": 1, "y": 1, "text": "a"}


def figure_on(x, y=UNIT):
    return Figure(Subplots(((Plot("plot", x, y, ()),),)))


def shown(figure, *annotations, **view):
    return in_view(figure, PanelSettings(kind="", annotations=annotations, **view))


def notes(figure):
    return {plot.key: plot.notes for plot in figure.layout.plots() if plot.notes}


def arranged(figure, size=(600, 400)):
    return arrange(figure, Box(0, 0, *size), Sheet(load_theme(), 14, measure))


@pytest.mark.parametrize("axis", AXES.values(), ids=AXES)
def test_a_place_is_read_back_where_it_was_put(axis):
    ruler = sites_of(figure_on(axis))[0].rulers[0]
    for share in np.random.default_rng(0).random(200).tolist():
        place = ruler.place(value_of(axis, share), axis)
        assert share_of(axis, ruler.value(place)) == pytest.approx(share, abs=6e-4)


@pytest.mark.parametrize(
    ("axis", "place", "value"),
    [
        ("date", "2024-03-01", 1709251200),
        ("levels", "b +1", 1),
        ("levels", "b +1 -0.25", 0.75),
        ("levels", 1, 2),
        ("sweep", 4, 1),
        ("sweep", 2.5, 0.5),
        ("sweep", "none", 3),
        ("diagram", 0.5, 28.5),
        ("log", 100, 100),
        ("log", 0, None),
        ("levels", 2, None),
        ("levels", "c", None),
        ("sweep", 2000, None),
        ("number", 1, None),
    ],
)
def test_places_are_in_the_axis_s_own_terms_or_else_owned_up_to(axis, place, value):
    figure = shown(figure_on(AXES[axis]), LABEL | {"x": place})
    assert [note.x[0] for note in notes(figure).get("plot", ())] == [value] * (value is not None)
    assert figure.note == 'Not on these axes: the label "a".' * (value is None)


def test_it_outlasts_a_typed_label_but_not_another_quantity():
    tied = LABEL | {"x_axis": "age"}
    assert notes(shown(figure_on(Axis(0, 2, "age")), tied, x_label="Age (years)"))
    assert not notes(shown(figure_on(Axis(0, 2, "fare")), tied, x_label="age"))


def test_it_keeps_to_its_model_when_another_is_removed():
    def tubes(*names):
        plots = (
            Plot(f"tubes {at}", UNIT, UNIT, (), name, title_colour="#000000")
            for at, name in enumerate(names)
        )
        return Figure(Subplots((tuple(plots),)))

    tied = LABEL | {"plot": "tubes 1", "plot_title": "Forest"}
    assert list(notes(shown(tubes("Forest", "Boosting"), tied))) == ["tubes 0"]
    assert not notes(shown(tubes("Tree", "Boosting"), tied))


def test_heads_keep_their_shape_and_text_keeps_inside_whatever_the_view():
    chance, sides = random.Random(0), []
    for _ in range(40):
        x, y = ([chance.random(), chance.uniform(0.3, 0.6)] for _ in "xy")
        arrow = {"kind": "arrow", "x": [1e4**it for it in x], "y": y, "text": "some words " * 5}
        zoom = {"x:plot": (chance.uniform(0, 0.3), chance.uniform(0.6, 1))}
        size = chance.randint(250, 900), chance.randint(200, 900)
        page = arranged(shown(figure_on(AXES["log"]), arrow, zoom=zoom), size)
        [placed], head = page.plots, [it for it in page.shapes if isinstance(it, Dots)][-1]
        corners = head.xy + head.glyph.corners
        assert corners[0] == pytest.approx([placed.across(1e4 ** x[1]), placed.down(y[1])])
        sides.append(np.hypot(*(corners - np.roll(corners, 1, axis=0)).T))
        lines = [it for it in page.shapes if isinstance(it, Label) and "words" in it.text]
        assert " ".join(it.text for it in lines).count("words") == 5
        for line in lines:
            assert placed.area.holds(line.x, line.y - 0.7 * line.size)
            assert placed.area.holds(line.x + measure(line.text, False) * line.size, line.y)
    assert np.ptp(sides, axis=0).max() < 1e-6


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ([LABEL | {"kind": "arow"}], "annotations.0.kind must be 'arrow', 'label' or 'highlight'"),
        ([LABEL | {"kind": "arrow"}], "annotations.0.x must give the arrow two places"),
        ([LABEL | {"y": float("nan")}], "annotations.0.y must hold numbers, dates or names"),
        ([LABEL | {"text": " "}], "annotations.0.text must be given for a label"),
        ([LABEL | {"txt": "a"}], 'annotations.0.txt is not a setting. Did you mean "text"'),
        ([{"kind": "highlight"}], "annotations.0 must have x, y or both"),
        ([LABEL] * (MAX_ANNOTATIONS + 1), "annotations must list at most 100"),
    ],
)
def test_mistakes_are_named(given, message):
    with pytest.raises(InputError, match=re.escape(f"panels.oob.{message}")):
        validated({"panels": {"oob": {"annotations": given}}})


def test_they_are_set_whole_or_by_part_and_saved():
    key = "panels.oob.annotations"
    scene = changed(validated({}), {key: '[{kind = "highlight", x = [2024-03-01, 2024-04-01]}]'})
    parts = {"kind": "label", "x": "Adelie", "y": "2.5", "text": "12"}
    scene = changed(scene, {f"{key}.1.{name}": text for name, text in parts.items()})
    band, label = scene.panels["oob"].annotations
    assert (band.x, label.x, label.y) == (("2024-03-01", "2024-04-01"), "Adelie", 2.5)
    assert scene_from_text(scene_text(scene)) == scene
    assert changed(scene, {f"{key}.0": "none"}).panels["oob"].annotations == (label,)


def test_files_hold_them_as_vectors_and_reopen_with_them(tmp_path):
    arrow = {"kind": "arrow", "x": [2, 4], "y": [0.9, 0.5], "text": "<a> & **b** $\\rho$"}
    panel = {"annotations": [arrow, {"kind": "highlight", "x": [2, 3]}], "y_range": [0, 1]}
    models = [{"kind": "forest", "n_estimators": 5}]
    scene = validated({"models": models, "panels": {"oob": panel}})
    for name in ("a.svg", "a.pdf"):
        render(scene, tmp_path / name, options=ExportOptions())
        assert open_source(str(tmp_path / name), None, []).panels == scene.panels
    svg = (tmp_path / "a.svg").read_text("utf-8")
    assert "&lt;a&gt; &amp;</text>" in svg
    assert "<image" not in svg
    assert b"/Subtype /Image" not in (tmp_path / "a.pdf").read_bytes()
