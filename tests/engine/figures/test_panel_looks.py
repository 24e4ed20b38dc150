"""What the panels choose to show, and how they give way in little room."""

import numpy as np
import pytest

from engine.figures.arrange import arrange
from engine.figures.marks import Tube
from engine.figures.page.shapes import Box
from engine.figures.page.sheet import Sheet
from engine.figures.panel import Look
from engine.figures.theme import load_theme
from engine.outcome import finished
from engine.scene.edits import validated

THEME = load_theme()
MODELS = [{"kind": "forest", "n_estimators": 20}, {"kind": "tree"}]


def outcome(panel, data=None, **settings):
    scene = {"data": data or {}, "models": MODELS, "panels": {panel: settings}}
    return finished(validated(scene))


@pytest.mark.parametrize("height", [13, 16, 18, 22, 40])
@pytest.mark.parametrize("width", [22, 60])
def test_tubes_and_their_totals_keep_some_height(width, height):
    figure = outcome("tubes", repeats=20).figure("tubes", Look(THEME, width, height))
    sheet = Sheet(THEME, 10, lambda text, bold: 0.5 * len(text))
    for placed in arrange(figure, Box(0, 0, 10 * width, 10 * height), sheet).plots:
        assert placed.area.height > (8 if placed.plot.key.startswith("errors") else 18)


def test_the_narrower_of_overlaid_tubes_lies_on_top():
    figure = outcome("tubes", repeats=50, layout="overlaid").figure("tubes", Look(THEME))
    under, over = (mark for mark in next(figure.layout.plots()).marks if isinstance(mark, Tube))
    assert under.curves.var(axis=0).mean() > over.curves.var(axis=0).mean()
    assert (under.covers, over.covers) == (False, True)


def test_a_tables_map_passes_over_a_copy_for_a_feature_that_adds_something():
    size, blur, town = np.random.default_rng(0).random((3, 200))
    rows = [
        f"{a:.4f},{a + b / 9:.4f},{'north' if c > 0.5 else 'south'},{int(3 * a + (c > 0.5) > 2)}"
        for a, b, c in zip(size, blur, town, strict=True)
    ]
    data = {"kind": "table", "pasted": "\n".join(["size,copy,town,sold", *rows])}
    figure = outcome("mosaic", data).figure("mosaic", Look(THEME))
    assert next(figure.layout.plots()).y.label == "town"
    assert [key.label for key in figure.legend] == ["sold = 0", "sold = 1"]
