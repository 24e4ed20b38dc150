import pytest
from PySide6.QtCore import Qt

from engine.markup import PENDING, parse
from engine.scene.lessons import lesson_names
from tests.lesson_steps import quick_lesson


@pytest.mark.parametrize("name", lesson_names())
def test_a_clicker_goes_through_every_step(name, make_window, qtbot, settle):
    lesson = quick_lesson(name)
    window = make_window(lesson)
    qtbot.keyClick(window, Qt.Key.Key_F5)
    slideshow = window.teaching.presenter.slideshow
    qtbot.waitUntil(slideshow.isActiveWindow)
    for step in lesson.steps:
        assert slideshow.curtain.isVisible() == bool(step.question and not step.goals)
        if step.question:
            qtbot.keyClick(slideshow, Qt.Key.Key_PageDown)
        settle(window)
        assert window.teaching.walk.step.title == step.title
        assert window.document.problem is None
        assert slideshow.caption.text()
        runs = [run for line in parse(window.teaching.walk.caption) for run in line.runs]
        assert not {PENDING, "{"} & set("".join(run.text for run in runs if not run.is_maths))
        assert [control.key for control in slideshow.knobs.controls] == list(step.controls)
        frames = window.bridge.frames
        assert frames.keys() == window.document.scene.panels.keys()
        assert all(frame.finished and frame.figure.layout.cells for frame in frames.values())
        assert not slideshow.grab().isNull()
        qtbot.keyClick(slideshow, Qt.Key.Key_PageDown)
