import pytest

from engine.errors import InputError
from engine.scene.files import scene_from_text, scene_text
from engine.scene.goals import judged
from engine.scene.slides import slide_of, worksheet_slide
from engine.scene.step import Goal

TEXT = """
[[steps]]
question = "Before anything?"
changes.seed = 1
[[steps]]
title = "Plain"
[[steps]]
text_only = true
controls = ["data.noise"]
[[steps]]
title = "It falls"
question = "Will it fall?"
choices = ["No", "Yes"]
answer = "b"
caption = "Yes."
changes.seed = 2
controls = ["data.noise"]
[[steps]]
question = "And now?"
changes.seed = 3
[[steps]]
question = "Lower it."
evidence = "none"
controls = ["data.noise"]
goals = [{number = "tubes.0.error", value = 3}]
[[steps]]
question = "After the exercise?"
[[steps]]
title = "More on why it falls"
changes.seed = 2
"""
LESSON = scene_from_text(TEXT)


def pictures(lesson, slide):
    return [slide(lesson, index).picture for index in range(len(lesson.steps))]


def asked(lesson, index):
    return slide_of(lesson, index, asking=True)


def test_a_question_shows_its_evidence_and_nothing_of_its_answer():
    assert pictures(LESSON, asked) == [None, 1, None, 1, 3, 5, 5, 7]
    assert pictures(LESSON, slide_of) == [0, 1, None, 3, 4, 5, 6, 7]
    before, after = asked(LESSON, 3), slide_of(LESSON, 3)
    assert (before.title, before.caption, before.right) == ("Question", "", None)
    assert (after.title, after.caption, after.right) == ("It falls", "Yes.", 1)
    assert (after.question, after.choices) == (before.question, before.choices)
    assert [asked(LESSON, index).controls for index in (2, 3, 5)] == [(), (), ("data.noise",)]


def test_a_worksheet_shows_an_answers_plots_in_no_later_step():
    assert pictures(LESSON, worksheet_slide) == [None, 1, None, 1, None, 5, 5, None]


def test_questions_are_saved_whole():
    assert scene_from_text(scene_text(LESSON)) == LESSON


def test_a_format_1_question_is_still_asked_without_plots():
    lesson = scene_from_text('format = 1\n[[steps]]\n[[steps]]\nquestion = "Why?"')
    assert pictures(lesson, asked) == [0, None]


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ('choices = ["x", "y"]\nanswer = "C"', "steps.0.answer must be the letter .* A or B"),
        ('choices = ["x", "y"]\nanswer = "AB"', "steps.0.answer must be the letter"),
        ('evidence = "next"', "steps.0.evidence must be 'before', 'own' or 'none'"),
        ('goals = [{number = "a.0.b"}]', "steps.0.goals.0.value is missing"),
        ('goals = [{number = "a.0.b", value = 1, lable = ""}]', "goals.0.lable .*label"),
        ('goals = [{number = "a.0.b", value = 1, comparison = "<"}]', "comparison must be 'under'"),
        ('goals = [{number = "a.0.b", value = 1}]\ntext_only = true', "goals need plots"),
    ],
)
def test_a_wrong_step_is_explained(step, message):
    with pytest.raises(InputError, match=message):
        scene_from_text(f"[[steps]]\n{step}")


@pytest.mark.parametrize(
    ("comparison", "value", "present", "met"),
    [
        ("under", 3.4123, "3.41", False),
        ("under", 2.9996, "2.9996", True),
        ("under", 3, "3", False),
        ("at most", 3, "3", True),
        ("at least", 3, "3", True),
        ("over", 3.0004, "3.0004", True),
        ("over", -12345.6, "−12,346", False),
        ("under", float("nan"), "…", None),
        ("under", None, "…", None),
    ],
)
def test_a_goal_shows_a_value_that_agrees_with_its_verdict(comparison, value, present, met):
    goal = Goal(number="tubes.0.error", comparison=comparison, value=3, label="Error")
    numbers = {"tubes.0.error": value}
    assert judged(goal, numbers.get) == (f"Error {comparison} 3", present, met)
    assert judged(goal, numbers.get, finished=False).met is None
