"""What released versions saved still opens, and means what it meant."""

from xml.etree import ElementTree

import pytest

from engine.export.embedded import embedded_framing
from engine.export.options import ExportOptions
from engine.export.render import render
from engine.scene.files import write_scene
from engine.scene.steps import begun
from engine.sources import open_source
from tests.released_meanings import FOLDER, check_steps, check_view, check_whole, meaning_of

SCENES = sorted(path.name for path in FOLDER.glob("*.toml"))
FIGURES = ["handout.pdf", "table.svg", "painted.png", "pasted.png"]


@pytest.mark.parametrize("name", SCENES + FIGURES)
def test_a_released_file_opens_whole(name):
    check_whole(open_source(FOLDER / name), meaning_of(name))


@pytest.mark.parametrize("name", SCENES)
def test_a_released_scene_stays_whole_when_the_window_saves_it_again(name, tmp_path):
    scene, meant = open_source(FOLDER / name), meaning_of(name)
    write_scene(begun(scene), tmp_path / name)
    again = open_source(tmp_path / name)
    check_steps(again, meant)
    starts_at_first_step = scene.steps and not scene.shown_step
    check_view(again, meant["steps"][0]["view"] if starts_at_first_step else meant["view"])


@pytest.mark.parametrize("name", FIGURES)
def test_a_released_figure_keeps_its_panel_and_its_page(name):
    framing, meant = embedded_framing(FOLDER / name), meaning_of(name)["framing"]
    assert framing.panel == meant["panel"]
    assert {key: getattr(framing.options, key) for key in meant["options"]} == meant["options"]


def test_dollars_and_stars_in_a_released_caption_are_shown_as_typed(tmp_path):
    render(open_source(FOLDER / "lesson.toml"), tmp_path / "a.svg", options=ExportOptions(dpi=50))
    shown = list(ElementTree.parse(tmp_path / "a.svg").getroot().itertext())
    assert "From $5 to $9" in shown
    assert "It costs $5 or $9, and 2*x*y is *not* in italics." in shown
