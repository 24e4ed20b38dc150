"""Several panels of one kind, and the changes that hold for one panel alone."""

import pytest

from engine.errors import InputError
from engine.scene.edits import changed, difference, for_panel, setting_at, validated, value_at
from engine.scene.files import scene_from_text, scene_text
from engine.scene.instances import differences, made_in, setting_title
from engine.sources import open_source

BASE = '[panels.tubes]\n[panels.noisy]\nkind = "tubes"\n'
SCENE = scene_from_text(BASE + 'changes = { "data.noise" = 3 }')


def own(scene):
    return scene.panels["noisy"].changes


def with_changes(changes, **rest):
    return validated(
        rest | {"panels": {"tubes": {}, "noisy": {"kind": "tubes", "changes": changes}}}
    )


@pytest.mark.parametrize(
    "text",
    [
        "changes = { data.noise = 3 }",
        "changes.data.noise = 3",
        "[panels.noisy.changes.data]\nnoise = 3.0",
    ],
)
def test_a_change_means_the_same_however_it_is_typed(text):
    assert scene_from_text(BASE + text) == SCENE


def test_a_change_is_set_from_the_command_line(tmp_path):
    (tmp_path / "a.toml").write_text("[panels.tubes]")
    overrides = ["panels.noisy.kind=tubes", "panels.noisy.changes.data.noise=3"]
    assert open_source(tmp_path / "a.toml", overrides=overrides) == SCENE


def test_a_change_holds_for_its_panel_alone():
    scene = changed(SCENE, {"data.noise": 0.5, "data.samples": 33})
    noisy, plain = for_panel(scene, "noisy").data, for_panel(scene, "tubes").data
    assert (noisy.noise, noisy.samples, plain.noise) == (3, 33, 0.5)
    assert value_at(scene, "panels.noisy.changes.data.noise") == 3
    assert setting_at(scene, "panels.noisy.changes.data.noise").label == "Noise"
    assert setting_title(scene, "panels.noisy.changes.data.noise") == "Prediction tubes 2: Noise"


@pytest.mark.parametrize(
    "changes",
    [
        {"seed": 4, "models.0.max_depth": None, "models.1.max_features": 1.0},
        {"data": {"kind": "moons"}, "models.0": {"kind": "boosting", "max_depth": None}},
        {"models": [{"kind": "forest"}]},
        {"models.2.kind": "boosting"},
    ],
)
def test_changes_are_saved_and_replayed(changes):
    scene = with_changes(changes)
    assert scene_from_text(scene_text(scene)) == scene
    assert changed(SCENE, difference(SCENE, scene)) == scene
    assert differences(scene, "noisy", scene.panels) != differences(scene, "tubes", scene.panels)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"data.nose": 3}, 'data.nose is not a setting.*"noise"'),
        ({"data.noise": -1}, "data.noise must be a number"),
        ({"models.5.max_depth": 1}, "models.5.max_depth is not in this scene"),
        ({"models.0": "none"}, "models.0 cannot be removed"),
        ({"panels.tubes.repeats": 5}, "panels.tubes.repeats is not a key of the seed"),
    ],
)
def test_a_wrong_change_is_named_in_full(changes, words):
    with pytest.raises(InputError, match=f"^panels.noisy.changes.{words}") as caught:
        with_changes(changes)
    assert caught.value.key == f"panels.noisy.changes.{next(iter(changes))}"


@pytest.mark.parametrize("name", ["a.b", "a b", "", "{a}", "a" * 41])
def test_a_name_must_suit_keys_and_captions(name):
    with pytest.raises(InputError, match="must be named with"):
        validated({"panels": {name: {"kind": "oob"}}})


def test_changes_follow_their_models():
    models = [{"kind": "tree"}, {"kind": "tree"}, {"kind": "forest"}]
    scene = with_changes(
        {"models.0.max_depth": 1, "models.1.max_depth": 2, "seed": 1}, models=models
    )
    assert own(changed(scene, {"models.0": None})) == {"models.0.max_depth": 2, "seed": 1}
    turned = changed(scene, {"models": scene.models[::-1]})
    assert own(turned) == {"models.2.max_depth": 1, "models.1.max_depth": 2, "seed": 1}
    assert own(changed(scene, {"models.0": {"kind": "forest"}})) == own(scene)
    assert changed(scene, difference(scene, turned)) == turned


def test_a_change_that_no_longer_fits_goes_and_the_rest_stay():
    scene = with_changes({"data.noise": 3, "seed": 2, "models.0.max_depth": 2})
    table = changed(scene, {"data": {"kind": "table", "bundled": "iris"}})
    assert own(table) == {"seed": 2, "models.0.max_depth": 2}
    assert own(changed(scene, {"models.0.kind": "linear"})) == {"data.noise": 3, "seed": 2}


def test_an_edit_in_a_panel_goes_to_its_override():
    edit = {"data.noise": 2, "data.samples": 7}
    scene = changed(SCENE, made_in(SCENE, "noisy", edit))
    assert (own(scene), scene.data.noise, scene.data.samples) == ({"data.noise": 2}, 1, 7)
    assert made_in(SCENE, "tubes", edit) == edit


def test_panels_that_are_compared_each_state_their_value():
    scene = changed(SCENE, {"panels.oob": {}, "panels.noisy.changes.models.1.n_estimators": 5})
    assert {name: differences(scene, name, scene.panels) for name in scene.panels} == {
        "tubes": "Noise = 1,  Forest: trees = 100",
        "noisy": "Noise = 3,  Forest: trees = 5",
        "oob": "",
    }
    assert differences(scene, "tubes", ["tubes"]) == ""
