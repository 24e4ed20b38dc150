"""The built-in exercises are unmet at first, and can be met with their own sliders."""

import pytest

from engine.export.live_numbers import LiveNumbers
from engine.runtime.outcome import finished
from engine.scene.edits import changed, setting_at
from engine.scene.goals import judged
from engine.scene.lessons import lesson_names, load_lesson
from engine.scene.steps import at_step
from engine.stops import slider_stops

DEPTH, LEAF, TREES = (f"models.0.{it}" for it in ("max_depth", "min_samples_leaf", "n_estimators"))
TRIES = [
    ("bias-variance", {}, [False]),
    ("bias-variance", {LEAF: 5}, [True]),
    ("bias-variance", {LEAF: 20}, [False]),
    ("smoothing", {}, [False, False]),
    ("smoothing", {DEPTH: 2}, [True, False]),
    ("smoothing", {TREES: 100}, [False, True]),
    ("smoothing", {DEPTH: 2, TREES: 30}, [True, True]),
    ("smoothing", {DEPTH: 3, TREES: 30}, [True, True]),
]


@pytest.mark.parametrize(("name", "moves", "met"), TRIES)
def test_an_exercise_is_met_as_its_answer_says(name, moves, met):
    lesson = load_lesson(name)
    [(index, step)] = [(at, it) for at, it in enumerate(lesson.steps) if it.goals]
    view = at_step(lesson, index)
    for key, value in moves.items():
        assert key in step.controls
        assert value in slider_stops(key.rpartition(".")[2], setting_at(view, key))
    view = changed(view, moves)
    numbers = LiveNumbers(view, finished(view).numbers)
    assert [judged(goal, numbers.known).met for goal in step.goals] == met


def test_every_exercise_is_tried_and_every_vote_has_a_right_choice():
    steps = [(name, step) for name in lesson_names() for step in load_lesson(name).steps]
    assert {name for name, step in steps if step.goals} == {name for name, *_ in TRIES}
    assert all(step.answer and len(step.choices) > 1 for _, step in steps if step.choices)
