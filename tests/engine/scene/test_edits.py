import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.errors import InputError
from engine.scene.edits import changed, difference, setting_at, validated, value_at
from engine.scene.files import scene_from_text, scene_text
from engine.scene.kinds import DATA_KINDS, MODEL_KINDS
from engine.scene.panels import PANELS

SCENE = validated({"panels": {"tubes": {}, "oob": {}}})


def test_text_is_read_by_the_type_of_its_key():
    scene = changed(
        SCENE,
        {"data.samples": "50", "data.formula": "1", "models.0.max_depth": "none", "seed": "3"},
    )
    assert (scene.data.samples, scene.data.formula, scene.seed) == (50, "1", 3)
    assert scene.models[0].max_depth is None


def test_a_count_is_not_a_share():
    count, share = (changed(SCENE, {"models.1.max_features": text}) for text in ("1", "1.0"))
    assert repr(difference(count, share)) == "{'models.1.max_features': 1.0}"


@pytest.mark.parametrize("text", ["a, 2020", '["a", "2020"]', "[a,2020]"])
def test_a_list_can_be_typed(text):
    assert changed(SCENE, {"data.kind": "table", "data.ignore": text}).data.ignore == ("a", "2020")


def test_the_data_can_be_typed_whole():
    data = changed(SCENE, {"data": '{kind="friedman1", samples=40}'}).data
    assert (data.kind, data.samples) == ("friedman1", 40)
    with pytest.raises(InputError, match="data must be a table of settings"):
        changed(SCENE, {"data": "friedman1"})


def test_untouched_groups_keep_their_identity():
    scene = changed(SCENE, {"models.1.n_estimators": 7})
    assert scene.data is SCENE.data
    assert scene.models[0] is SCENE.models[0]


def test_groups_are_added_and_removed():
    scene = changed(SCENE, {"models.2": {"kind": "boosting"}, "models.0": None})
    assert [(model.kind, model.colour) for model in scene.models] == [
        ("forest", 1),
        ("boosting", 0),
    ]
    scene = changed(scene, {"panels.tubes": "none", "panels.mosaic.tiles": 2})
    assert list(scene.panels) == ["oob", "mosaic"]


def test_a_new_kind_keeps_what_was_set_and_takes_its_own_defaults():
    tree = changed(SCENE, {"models.0.max_depth": 4, "models.0.criterion": "gini"})
    forest = changed(tree, {"models.0.kind": "forest"}).models[0]
    assert (forest.max_depth, forest.criterion, forest.max_features) == (4, "gini", "sqrt")
    assert changed(tree, {"models.0.kind": "boosting"}).models[0].max_depth == 4


@pytest.mark.parametrize(
    ("changes", "key", "words"),
    [
        ({"data.sample": 3}, "data.sample", 'Did you mean "samples"?'),
        ({"data.samples": "many"}, "data.samples", "must be a whole number"),
        ({"data.noise": float("nan")}, "data.noise", "must be a number"),
        ({"models.1.kind": "frest"}, "models.1.kind", 'Did you mean "forest"?'),
        ({"models.0": {}}, "models.0.kind", "is missing"),
        ({"models.7.max_depth": 1}, "models.7.max_depth", "counted from 0"),
        ({"models": []}, "models", "from 1 to"),
        ({"panels.tube": {}}, "panels.tube", 'Did you mean "tubes"?'),
        ({"panels.tubes.repeats": 1}, "panels.tubes.repeats", "from 2 to 10,000"),
        ({"format": 3}, "format", "newer Forestscope"),
        ({"format": "one"}, "format", "whole number"),
    ],
)
def test_a_mistake_names_its_key_and_cause(changes, key, words):
    with pytest.raises(InputError) as caught:
        changed(SCENE, changes)
    assert caught.value.key == key
    assert words in str(caught.value)


def test_values_and_declarations_are_found_by_key():
    assert value_at(SCENE, "models.1.n_estimators") == 100
    assert value_at(SCENE, "panels.mosaic.tiles") == 3
    assert setting_at(SCENE, "seed").label == "Seed"
    with pytest.raises(InputError, match="max_depth"):
        setting_at(SCENE, "models.0.max_dept")


KEYS = [
    *("seed", "data", "models", "panels", "steps", "data.kind", "models.0.kind", "models.2.kind"),
    *("models.0", "models.2", "steps.0", "steps.0.changes", "steps.0.controls", "", ".", "data."),
    *(f"data.{name}" for name in DATA_KINDS["formula"].declared()),
    *(f"models.1.{name}" for name in MODEL_KINDS["forest"].declared()),
    *(f"panels.{panel}" for panel in PANELS),
    *(f"panels.{panel}.{name}" for panel, kind in PANELS.items() for name in kind.model_fields),
]
VALUES = st.recursive(
    st.sampled_from([None, True, 0, 1, 1.0, 0.5, 3, 10**400, "none", "", "[", *MODEL_KINDS])
    | st.sampled_from([kind for kind in DATA_KINDS if kind != "table"])
    | st.floats(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.just("kind"), inner),
    max_leaves=3,
)


@given(st.lists(st.tuples(st.sampled_from(KEYS), VALUES), min_size=20, max_size=40))
def test_any_edit_is_refused_or_can_be_replayed_and_saved(edits):
    scene = SCENE
    for key, value in edits:
        try:
            scene = changed(scene, {key: value})
        except InputError as error:
            assert len(str(error)) < 700
    assert changed(SCENE, difference(SCENE, scene)) == scene
    if scene.panels and not scene.steps:
        assert scene_from_text(scene_text(scene)) == scene


def test_a_numbered_name_is_never_one_that_the_user_gave():
    models = [{"kind": "forest"}, {"kind": "forest"}, {"kind": "tree", "name": "Forest 2"}]
    assert changed(SCENE, {"models": models}).model_names() == ["Forest", "Forest 3", "Forest 2"]
