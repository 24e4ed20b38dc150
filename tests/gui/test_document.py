import random

import pytest

from engine.data.load import load_dataset
from engine.errors import InputError
from engine.scene.edits import validated
from engine.scene.files import read_scene
from gui.state.document import Document


def load(document):
    """What the bridge does, without its threads."""
    try:
        document.accept_data(load_dataset(document.scene.data, document.scene.seed))
    except InputError as error:
        document.reject(error)


@pytest.fixture
def document(qapp):
    document = Document(validated({"data": {"formula": "x1 + x2"}, "panels": {"tubes": {}}}))
    load(document)
    return document


def test_undo_and_redo_retrace_any_run_of_edits(document):
    chance, scenes = random.Random(0), [document.scene]
    for step in range(60):
        key = chance.choice(["data.samples", "models.0.max_depth", "panels.tubes.repeats"])
        document.edit({key: step + 20})
        scenes.append(document.scene)
    for scene in scenes[-2::-1]:
        document.undo()
        assert document.scene == scene
    assert not (document.can_undo or document.dirty)
    for scene in scenes[1:]:
        document.redo()
        assert document.scene == scene
    assert not document.can_redo


def test_a_drag_that_returns_to_its_start_leaves_no_step(document):
    document.begin_drag()
    for samples in (11, 12, 10):
        document.edit({"data.samples": samples})
    document.end_drag()
    assert not (document.can_undo or document.dirty)


def test_a_count_and_a_share_are_different_edits(document):
    document.edit({"models.1.max_features": 1})
    document.edit({"models.1.max_features": 1.0})
    document.undo()
    assert repr(document.scene.models[1].max_features) == "1"


def test_data_that_fails_is_taken_back_and_leaves_no_step(document):
    document.edit({"data.samples": 30})
    load(document)
    document.edit({"data.formula": "x1 +"})
    load(document)
    assert document.problem.key == "data.formula"
    assert (document.scene.data.formula, document.scene.data.samples) == ("x1 + x2", 30)
    document.undo()
    assert not document.can_undo


def test_data_that_has_yet_to_fail_is_not_saved(document, tmp_path):
    path = tmp_path / "scene.toml"
    document.save(path)
    document.edit({"data.formula": "x1 +"})
    with pytest.raises(InputError):
        document.save(path)
    assert read_scene(path).data.formula == "x1 + x2"


def test_saving_in_a_spell_of_typing_can_be_undone_to(document, tmp_path):
    document.edit({"data.formula": "x1"}, "typing")
    document.save(tmp_path / "scene.toml")
    document.edit({"data.formula": "x1*2"}, "typing")
    assert document.dirty
    document.undo()
    assert not document.dirty


def test_switching_to_classes_halves_the_rows_and_mends_the_criterion(document):
    document.edit({"models.0.criterion": "squared_error"})
    document.edit({"data.task": "classification"})
    load(document)
    assert document.scene.data.threshold == pytest.approx(10, abs=0.3)
    assert document.dataset.test.y.mean() == pytest.approx(0.5, abs=0.05)
    assert document.scene.models[0].criterion == "auto"
    document.undo()
    scene = document.scene
    assert (scene.data.task, scene.models[0].criterion) == ("regression", "squared_error")


def test_new_data_clears_only_the_names_that_are_gone(document):
    document.edit({"panels.tubes.feature": "x2", "panels.mosaic.across": "x1"})
    document.edit({"panels.tree.probe": ["x2=3"]})
    document.edit({"data.formula": "x1 + x2 + x3"})
    load(document)
    assert document.scene.panels["tubes"].feature == "x2"
    assert document.scene.panels["tree"].probe == ("x2=3",)
    document.edit({"data": {"kind": "taxi"}})
    load(document)
    assert document.scene.panels["tree"].probe == ()
    assert document.scene.panels["tubes"].feature == document.scene.panels["mosaic"].across == ""
    document.undo()
    assert document.scene.panels["tubes"].feature == "x2"


def test_edits_made_while_bad_data_loads_are_kept(document):
    document.edit({"data.formula": "log(x1 - 5) + x2"})
    document.edit({"models.0.max_depth": 3})
    load(document)
    assert (document.scene.data.formula, document.scene.models[0].max_depth) == ("x1 + x2", 3)
    assert document.problem is not None
    document.undo()
    assert document.scene.models[0].max_depth is None


def test_an_axis_of_another_feature_drops_its_typed_range_and_label():
    view = {"x_range": [2, 4], "x_label": "Age", "y_label": "Height", "zoom": {"x:x": [0, 0.5]}}
    document = Document(validated({"data": {"formula": "x1 + x2"}, "panels": {"tubes": view}}))
    document.edit({"panels.tubes.feature": "x2"})
    tubes = document.scene.panels["tubes"]
    assert (tubes.x_range, tubes.x_label, tubes.y_label) == ((), "", "Height")
    assert tubes.zoom == {"x:x": (0, 0.5)}
