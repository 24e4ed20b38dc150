"""The mosaic fills its panel, unless its tiles are to stay square."""

import pytest

from engine.plotting.arrange import arrange
from engine.plotting.page.shapes import Box
from engine.plotting.page.sheet import Sheet
from engine.plotting.theme import Look, load_theme
from engine.runtime.outcome import finished
from engine.scene.edits import validated
from engine.sources import open_source

SHEET = Sheet(load_theme(), 10, lambda text, bold: 0.45 * len(text))


def tile_areas(width, height, models=2, **settings):
    data, panels = {"formula": "x1 + x2"}, {"mosaic": settings}
    scene = validated({"data": data, "models": [{"kind": "tree"}] * models, "panels": panels})
    figure = finished(scene).numbers["mosaic"].figure(Look(SHEET.theme, width, height))
    return [it.area for it in arrange(figure, Box(0, 0, 10 * width, 10 * height), SHEET).plots]


@pytest.mark.parametrize("models", [1, 2, 3, 4])
@pytest.mark.parametrize(("width", "height"), [(120, 40), (90, 55), (70, 70), (50, 90)])
def test_tiles_cover_most_of_any_panel(width, height, models):
    areas = tile_areas(width, height, models)
    assert sum(area.width * area.height for area in areas) > 0.55 * 100 * width * height
    assert len({(area.width, area.height) for area in areas[-9:]}) == 1


@pytest.mark.parametrize("setting", ["square", "art"])
def test_tiles_can_stay_square(setting):
    assert all(area.width == area.height for area in tile_areas(90, 55, **{setting: True}))


def test_a_scene_of_format_1_keeps_square_tiles(tmp_path):
    (tmp_path / "old.toml").write_text("format = 1\n[panels.mosaic]\n")
    assert open_source(tmp_path / "old.toml").panels["mosaic"].square
