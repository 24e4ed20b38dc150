"""Every step of every lesson is complete, and makes a page."""

import pytest

from engine.export.options import ExportOptions
from engine.export.pages import compose, page_for
from engine.export.render import render
from engine.export.request import Request
from engine.markup import PENDING, parse
from engine.plotting.page.shapes import Label
from engine.runtime.outcome import finished
from engine.scene.edits import setting_at
from engine.scene.lessons import lesson_cover, lesson_names, load_lesson
from engine.scene.slides import slide_of
from engine.scene.steps import at_step, without_steps
from tests.lesson_steps import quick_lesson

NAMES = [
    "how-a-tree-grows",
    *("one-sample", "bias-variance", "averaging", "bootstrap", "tree-vs-forest", "mosaic"),
    *("two-bumps", "smoothing", "how-many-trees", "decorrelation", "complexity", "taxi-fares"),
    *("boosting", "boosting-wins", "adaboost", "importance"),
]
SMALL = ExportOptions(dpi=50)


def test_the_lessons_come_in_teaching_order():
    assert lesson_names()[: len(NAMES)] == NAMES


@pytest.mark.parametrize("name", lesson_names())
def test_each_step_has_its_words_and_real_controls(name):
    lesson = load_lesson(name)
    assert lesson.title
    assert lesson.about
    assert 3 <= len(lesson.steps) <= 7
    assert at_step(lesson, 0) == without_steps(lesson)
    cover, panel = lesson_cover(name)
    assert panel in cover.panels
    for index, step in enumerate(lesson.steps):
        view = at_step(lesson, index)
        assert all((step.title, step.caption, step.notes))
        # The first step may add a third, for the rows.
        assert 1 <= len(view.panels) <= 2 + (index == 0)
        assert slide_of(lesson, index, asking=True).picture is not None
        assert len(step.controls) in (2, 3)
        for key in step.controls:
            assert setting_at(view, key).label
            group, member, *_ = *key.split("."), None
            assert group != "panels" or member in view.panels
            assert group != "models" or not view.models[int(member)].hidden


@pytest.mark.parametrize("name", lesson_names())
def test_each_step_makes_a_page_with_its_whole_caption(name, tmp_path):
    lesson = quick_lesson(name)
    for index in range(len(lesson.steps)):
        outcome = finished(at_step(lesson, index))
        assert not outcome.crashed
        assert not any(found.problems() for found in outcome.numbers.values())
        page = page_for(Request(lesson, step=index))
        runs = [run for line in parse(page.words.caption) for run in line.runs]
        caption = "".join(run.text for run in runs if not run.is_maths)
        assert not {PENDING, "{", "}", "$", "*"} & set(caption)
        words = "".join(shape.text for shape in compose(page, SMALL) if isinstance(shape, Label))
        assert "".join(caption.split()) in "".join(words.split())
    render(lesson, tmp_path / "handout.pdf", options=SMALL)
    assert f"/Count {len(lesson.steps)}".encode() in (tmp_path / "handout.pdf").read_bytes()
