from engine.scene.data import TableData
from engine.scene.edits import changed, validated
from engine.scene.files import scene_from_text, scene_text
from engine.scene.steps import (
    adds_nothing,
    at_step,
    begun,
    fault,
    is_at_step,
    table_found,
    turned_to,
    with_step_added,
    with_step_moved,
    with_step_removed,
)

STEPS = [
    {"title": "a", "changes": {"data.samples": 5}},
    {"title": "b", "changes": {"models.1.max_depth": 2, "panels.oob": {}}},
    {"title": "c", "changes": {"models.0": "none"}},
]
LESSON = validated({"panels": {"tubes": {}}, "steps": STEPS})


def views(scene):
    return {step.title: at_step(scene, index) for index, step in enumerate(scene.steps)}


def test_edits_to_the_view_leave_every_step_as_it_was_even_through_a_file():
    edited = changed(begun(LESSON, 1), {"data.kind": "moons", "models.1": None, "seed": 4})
    reopened = begun(scene_from_text(scene_text(edited)))
    assert views(edited) == views(reopened) == views(LESSON)
    assert reopened == edited
    assert not is_at_step(edited)


def test_only_edits_are_unsaved_work():
    saved = begun(LESSON)
    assert adds_nothing(turned_to(saved, 2), saved)
    assert not adds_nothing(changed(saved, {"seed": 1}), saved)
    assert not adds_nothing(changed(saved, {"steps.0.notes": "Smile."}), saved)


def test_steps_are_added_moved_and_removed():
    scene = with_step_added(changed(begun(LESSON), {"seed": 9}))
    assert ([step.title for step in scene.steps], scene.shown_step) == (["a", "", "b", "c"], 2)
    scene = with_step_moved(scene, 1, 3)
    assert (scene.shown_step, at_step(scene, 3).seed) == (4, 9)
    scene = with_step_removed(scene, 3)
    assert (scene.shown_step, views(scene)) == (3, views(LESSON))


def test_steps_follow_a_table_that_has_moved():
    steps = [{}, {"changes": {"data.path": "other.csv"}}]
    scene = begun(validated({"data": {"path": "old.csv"}, "steps": steps}))
    scene = changed(scene, table_found(scene, scene.data, TableData(path="new.csv")))
    assert [at_step(scene, index).data.path for index in (0, 1)] == ["new.csv", "other.csv"]


def test_a_step_that_does_not_fit_is_named_and_spoils_no_other():
    scene = begun(changed(LESSON, {"steps.1.changes": {"models.0.trees": 3}}))
    assert turned_to(scene, 2).shown_step == 3
    assert str(fault(turned_to(scene, 1))).startswith("Step 2: models.0.trees")
    assert fault(scene) is None
    assert adds_nothing(turned_to(scene, 1), scene)
    assert with_step_removed(scene, 0).steps == scene.steps[1:]
