"""The pinned view, through edits, files and the steps of a lesson."""

import pytest

from engine.errors import InputError
from engine.scene.edits import changed, pin_toggled, validated
from engine.scene.files import read_scene, scene_from_text, scene_text, write_scene
from engine.scene.steps import (
    at_step,
    begun,
    is_at_step,
    turned_to,
    with_step_added,
    with_step_removed,
)

SCENE = validated({"panels": {"tubes": {}}})
LESSON = """
[panels.tubes]
[[steps]]
[[steps]]
changes = { "data.noise" = 2 }
[[steps]]
changes = { "data.noise" = 3, pinned.data.noise = 0.5 }
[[steps]]
changes = { "data.noise" = 4 }
"""


def pinned(scene):
    return changed(scene, pin_toggled(scene))


def pinned_noise(scene):
    return scene.pinned and scene.pinned.data.noise


def test_a_pin_stays_as_it_was_and_a_file_holds_only_how_it_differs():
    first = pinned(SCENE)
    scene = changed(first, {"data.noise": 3, "models.0.max_depth": 2})
    assert scene.pinned is first.pinned
    assert '[pinned]\n"data.noise" = 1.0\n"models.0.max_depth" = "none"\n' in scene_text(scene)
    for saved in (first, scene, changed(scene, {"models.0": None, "panels.oob": {}})):
        assert scene_from_text(scene_text(saved)) == saved
    assert pinned(scene).pinned is None


def test_a_pin_is_set_and_dropped_from_the_command_line():
    scene = changed(SCENE, {"data.samples": "9", "pinned.data.noise": "2"})
    assert (scene.data.noise, pinned_noise(scene), scene.pinned.data.samples) == (1, 2, 9)
    assert changed(scene, {"pinned": "none"}).pinned is None


@pytest.mark.parametrize(
    ("pin", "words"),
    [
        ({"data.nose": 1}, "pinned.data.nose is not"),
        ({"steps": []}, "pinned.steps is not"),
        (3, "table"),
    ],
)
def test_a_wrong_pin_is_explained(pin, words):
    with pytest.raises(InputError, match=words):
        changed(SCENE, {"pinned": pin})


def test_a_pin_stays_as_steps_turn_but_a_steps_own_does_not():
    scene, seen = pinned(begun(scene_from_text(LESSON))), []
    for index in (1, 0, 2, 3):
        scene = turned_to(scene, index)
        seen.append(pinned_noise(scene))
    assert seen == [1, 1, 0.5, None]
    assert with_step_removed(turned_to(scene, 2), 2).pinned is None


def test_a_new_step_keeps_the_pin_and_gives_it_to_no_other():
    scene = with_step_added(changed(pinned(begun(scene_from_text(LESSON))), {"data.noise": 5}))
    saved = scene_from_text(scene_text(scene))
    assert [pinned_noise(at_step(saved, at)) for at in range(5)] == [None, 1, None, 0.5, None]
    assert is_at_step(begun(saved))


def test_tables_of_a_pin_and_of_a_panel_travel_with_the_scene_and_are_stored_once(tmp_path):
    old, cells = tmp_path / "old", "x,y\n1,31415\n2,5"
    old.mkdir()
    table, pasted = (
        {"kind": "table", "path": str(old / "t.csv")},
        {"kind": "table", "pasted": cells},
    )
    panels = {
        name: {"kind": "oob", "changes": {"data": data}}
        for name, data in zip("ab", (table, pasted), strict=True)
    }
    for data in (table, pasted):
        write_scene(validated({"panels": panels, "pinned": {"data": data}}), old / "a.toml")
        text = (old / "a.toml").read_text()
        assert (text.count("31415"), str(tmp_path) in text) == (1, False)
    write_scene(validated({"panels": panels, "pinned": {"data": table}}), old / "a.toml")
    old.rename(tmp_path / "new")
    scene = read_scene(tmp_path / "new" / "a.toml")
    assert scene.pinned.data.path == str(tmp_path / "new" / "t.csv")
    assert scene.panels["a"].changes["data"]["path"] == scene.pinned.data.path
    assert scene.panels["b"].changes["data"]["pasted"] == cells
