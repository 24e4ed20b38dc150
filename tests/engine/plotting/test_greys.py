import io
import itertools

import numpy as np
import PIL.Image
import pytest

from engine.export.options import ExportOptions
from engine.export.painter import measure
from engine.export.render import exported
from engine.export.request import Request
from engine.plotting.arrange import arrange
from engine.plotting.common import one_bar
from engine.plotting.marks import Axis, ClassColours, Figure, Image, Key, Line, Plot, Subplots, Tube
from engine.plotting.page.raster import image_pixels, palette
from engine.plotting.page.shapes import Box, Dots, Stroke
from engine.plotting.page.sheet import Sheet
from engine.plotting.theme import load_theme
from engine.scene.edits import validated
from engine.scene.panels import PANELS

GREY, X = load_theme("greyscale"), np.linspace(0, 1, 20)


def drawn(marks, legend=()):
    figure = Figure(Subplots(((Plot("p", Axis(0, 1), Axis(0, 1), tuple(marks)),),)), tuple(legend))
    return arrange(figure, Box(0, 0, 600, 400), Sheet(GREY, 12, measure))


def of_kind(kind, shapes):
    return [shape for shape in shapes if isinstance(shape, kind)]


@pytest.mark.parametrize("task", ["regression", "classification"])
@pytest.mark.parametrize("kind", PANELS)
def test_no_panel_has_a_pixel_of_colour(kind, task):
    scene = {
        "data": {"formula": "3*sin(x1) + x2", "samples": 30, "task": task},
        "models": [{"kind": "tree"}, {"kind": "forest", "n_estimators": 4}],
        "panels": {kind: {"repeats": 4} if "repeats" in PANELS[kind].model_fields else {}},
    }
    options = ExportOptions(dpi=50, theme="greyscale")
    png = exported(Request(validated(scene), kind, options=options), ".png")
    pixels = np.asarray(PIL.Image.open(io.BytesIO(png)).convert("RGB"))
    assert pixels.min() < 128
    assert not np.ptp(pixels, axis=2).any()


def test_each_model_has_its_own_symbol_on_its_curves_and_in_the_legend_and_dashes_stay():
    lines = [Line(X, X / 2, grey, dash="dashed", label="test") for grey in GREY.models]
    arranged = drawn(lines, (Key("model", grey) for grey in GREY.models))
    on_curves, in_legend = (
        {
            dots.glyph.fill: np.sign(np.round(dots.glyph.corners, 6)).tobytes()
            for dots in of_kind(Dots, it)
        }
        for it in (arranged.by_plot["p"], arranged.surround)
    )
    assert on_curves == in_legend
    assert len({dots.glyph.corners for dots in of_kind(Dots, arranged.surround)}) == len(
        GREY.models
    )
    assert all(stroke.dashes for stroke in of_kind(Stroke, arranged.by_plot["p"]))
    [placed] = arranged.plots
    for dots in of_kind(Dots, arranged.by_plot["p"]):
        x, y = np.transpose([placed.data_at(*point) for point in dots.xy])
        assert y == pytest.approx(x / 2)


@pytest.mark.parametrize("as_tube", [False, True])
def test_hatching_differs_by_model_and_stays_inside(as_tube):
    def mark(grey):
        tube = Tube(X, np.linspace(0.2, 0.6, 30)[:, None] + 0 * X, grey)
        return tube if as_tube else one_bar((0, 1, 0.2, 0.6), grey)

    looks = set()
    for grey in GREY.models:
        arranged = drawn([mark(grey)], (Key("model", it, "fill") for it in GREY.models))
        strokes = of_kind(Stroke, arranged.by_plot["p"])
        steps = (it.xy[1::3] - it.xy[::3] for it in strokes)
        looks.add(tuple(round(np.degrees(np.arctan2(*step.sum(axis=0)))) for step in steps))
        for stroke in strokes:
            heights = [arranged.plots[0].data_at(*point)[1] for point in stroke.xy]
            assert 0.195 < np.nanmin(heights) < np.nanmax(heights) < 0.605
    assert len(looks) == len(GREY.models)


@pytest.mark.parametrize("count", [2, 3, 5])
def test_no_grey_of_a_surface_belongs_to_two_classes(count):
    sureness = np.linspace(1 / count + 0.01, 1, 9)[None, :, None]
    shares = np.where(np.eye(count)[:, None], sureness, (1 - sureness) / (count - 1))
    scale = ClassColours(tuple(GREY.classes[:count]), ("",) * count)
    greys = image_pixels(Image(shares, (0, 1, 0, 1), scale), GREY.paper, True)[..., 0].astype(int)
    for one, other in itertools.combinations(greys, 2):
        assert max(one.min() - other.max(), other.min() - one.max()) >= 20


@pytest.mark.parametrize("colours", ["turbo", "RdBu_r", ("#ff0000", "#ffffff", "#0000ff")])
def test_a_heatmap_gets_steadily_lighter(colours):
    greys = palette(GREY.colour_map(colours))[:255, 0].astype(int)
    assert np.diff(greys).min() >= 0
    assert greys[-1] - greys[0] > 150


def test_no_two_owners_share_a_grey():
    greys = [GREY.ink, GREY.muted, GREY.accent, GREY.warning, *GREY.models, *GREY.classes]
    assert len(set(greys)) == len(greys)
