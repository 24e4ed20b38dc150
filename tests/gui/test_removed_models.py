"""What names a model keeps to it when another is removed, or it is renamed."""

import pytest
from PySide6.QtCore import Qt

from engine.errors import InputError
from engine.runtime.outcome import finished
from engine.scene.files import read_scene, scene_from_text
from engine.scene.steps import at_step
from gui.sidebar.models import ModelCard

LEFT = Qt.MouseButton.LeftButton
LESSON = scene_from_text("""
models = [{kind = "tree"}, {kind = "forest", n_estimators = 5}, {kind = "forest", n_estimators = 9}]
[panels.tubes]
repeats = 10
title = "{models.1.n_estimators} trees"
annotations = [
    {kind = "label", text = "five", x = 5, y = 0, plot = "tubes 1", plot_title = "Forest"},
    {kind = "label", text = "nine", x = 5, y = 0, plot = "tubes 2", plot_title = "Forest 2"},
]
[panels.tradeoff]
parameter = "models.1.max_depth"
values = [1, 2]
repeats = 2
[panels.tree]
model = 2
[[steps]]
caption = "{tubes.0.variance:.3f} and {tubes.1.variance:.3f}"
controls = ["models.0.max_depth", "models.1.n_estimators"]
goals = [{number = "tubes.1.error", value = 3}]
""")


@pytest.fixture
def remove(make_window, settle):
    window = make_window(LESSON)

    def remove_model(index):
        [card] = (it for it in window.findChildren(ModelCard) if it.key == f"models.{index}")
        card.menu.aboutToShow.emit()
        next(it for it in card.menu.actions() if it.text() == "&Remove").trigger()
        settle(window)
        return window

    return remove_model


@pytest.mark.parametrize("then", ["update", "retitle", "reset"])
def test_a_steps_numbers_goals_and_controls_keep_to_their_models(remove, qtbot, settle, then):
    found = finished(at_step(LESSON, 0)).report()["panels"]["tubes"]
    tree, forest = (f"{it['variance']:.3f}" for it in found[:2])
    window = remove(0)
    bar, walk = window.teaching.bar, window.teaching.walk
    assert walk.caption == f"… and {forest}"
    assert [control.key for control in bar.knobs.controls] == ["models.0.n_estimators"]
    assert walk.slide.goals[0].number == "tubes.0.error"
    if then == "retitle":
        window.document.edit({"steps.0.title": "Forests"})
    else:
        qtbot.mouseClick(bar.keep if then == "update" else bar.restore, LEFT)
    walk.reset()
    settle(window)
    assert walk.caption == f"{tree if then == 'reset' else '…'} and {forest}"
    assert len(window.document.scene.models) == (3 if then == "reset" else 2)


def test_panels_keep_to_their_models(remove):
    panels = remove(0).document.scene.panels
    assert panels["tubes"].title == "{models.0.n_estimators} trees"
    assert (panels["tradeoff"].parameter, panels["tree"].model) == ("models.0.max_depth", 1)
    assert panels["tradeoff"].values == (1, 2)


def test_annotations_follow_a_models_name_and_pass_to_no_other(remove):
    document = remove(1).document
    document.edit({"models.1.name": "Wood"})
    [note] = document.scene.panels["tubes"].annotations
    assert (note.text, note.plot_title) == ("nine", "Wood")
    assert document.scene.panels["tree"].model is None


def test_no_other_model_takes_the_removed_ones_words_even_in_a_saved_file(
    remove, make_window, settle, tmp_path
):
    window = remove(0)
    before = window.teaching.walk.caption
    window.document.edit({"models.0.colour": 0})
    window.document.edit({"models.2": {"kind": "tree"}})
    window.document.save(tmp_path / "lesson.toml")
    settle(window)
    reopened = make_window(read_scene(tmp_path / "lesson.toml"))
    assert window.teaching.walk.caption == reopened.teaching.walk.caption == before
    with pytest.raises(InputError, match="model was removed"):
        window.teaching.walk.numbers.checked(window.teaching.walk.step.caption)
