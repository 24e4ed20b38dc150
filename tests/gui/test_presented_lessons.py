import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QAbstractButton,
    QComboBox,
    QHeaderView,
    QLabel,
    QLineEdit,
    QTableView,
    QWidget,
)

from engine.markup import PENDING, parse
from engine.plotting.crowding import is_crowded, is_cut
from engine.plotting.page.shapes import Label, Maths
from engine.scene.lessons import lesson_names
from gui.canvas.view import Layer
from gui.widgets import ElidedLabel
from tests.lesson_steps import quick_lesson

PROJECTORS = (1024, 768), (1280, 720)
LETTERED = QAbstractButton | QComboBox | QHeaderView | QLabel | QLineEdit | QTableView


def canvases_on(slideshow):
    curtain = slideshow.curtain
    cards = curtain.seen.cards if curtain.evidence or not curtain.isVisible() else {}
    return {name: card.canvas for name, card in cards.items() if card.isVisible()}


def texts_on(slideshow):
    """All that is painted in letters, with its size in pixels."""
    caption = slideshow.caption._block(slideshow._walk.caption, slideshow.caption.height())
    shapes = [*caption.at(0, 0), *slideshow.question.words.shapes * slideshow.question.isVisible()]
    shapes += slideshow.curtain.words.shapes
    for canvas in canvases_on(slideshow).values():
        layers = (it for it in canvas.view.scene().items() if isinstance(it, Layer))
        shapes += [shape for it in layers if it.isVisible() for shape in it._shapes]
    texts = [(it.text, it.size) for it in shapes if isinstance(it, Label)]
    texts += [(it.source, it.size) for it in shapes if isinstance(it, Maths)]
    widgets = (it for it in slideshow.findChildren(QWidget) if isinstance(it, LETTERED))
    return texts + [(repr(it), it.fontInfo().pixelSize()) for it in widgets if it.isVisible()]


def faults_from_the_back_row(slideshow):
    assert not slideshow.grab().isNull()
    texts, least = texts_on(slideshow), slideshow.height() / 40
    assert len(texts) > 2
    faults = [f"{text} is {size:.1f} pixels" for text, size in texts if size < least - 1e-6]
    for label in slideshow.findChildren(ElidedLabel):
        if label.isVisible() and label.sizeHint().width() > label.width() + 2:
            faults.append(f"{label.text()} is cut")
    for name, canvas in canvases_on(slideshow).items():
        drawn = canvas.framed_figure, canvas.page(), canvas.sheet()
        faults += [f"{name} {it.__name__}" for it in (is_crowded, is_cut) if it(*drawn)]
    return faults


@pytest.mark.parametrize("name", lesson_names())
def test_a_clicker_goes_through_every_step_and_the_back_row_can_read_it(
    name, make_window, qtbot, settle
):
    lesson = quick_lesson(name)
    window = make_window(lesson)
    qtbot.keyClick(window, Qt.Key.Key_F5)
    slideshow = window.teaching.presenter.slideshow
    qtbot.waitUntil(slideshow.isActiveWindow)
    slideshow.showNormal()
    walk, faults = window.teaching.walk, []

    def look_from_the_back():
        for size in PROJECTORS:
            slideshow.resize(*size)
            settle(window)
            qtbot.waitUntil(lambda: not walk.evidence or walk.evidence.settled, timeout=60_000)
            assert slideshow.size().toTuple() == size
            faults.extend((walk.step.title, size, it) for it in faults_from_the_back_row(slideshow))

    for step in lesson.steps:
        assert slideshow.curtain.isVisible() == bool(step.question and not step.goals)
        if step.question:
            look_from_the_back()
            qtbot.keyClick(slideshow, Qt.Key.Key_PageDown)
        settle(window)
        assert window.teaching.walk.step.title == step.title
        assert window.document.problem is None
        assert slideshow.caption.text()
        runs = [run for line in parse(window.teaching.walk.caption) for run in line.runs]
        assert not {PENDING, "{"} & set("".join(run.text for run in runs if not run.is_maths))
        assert [control.key for control in slideshow.knobs.controls] == list(step.controls)
        frames = window.bridge.frames
        scene = window.document.scene
        assert frames.keys() <= scene.panels.keys()
        for panel in [scene.maximised] if scene.maximised else scene.panels:
            figure = frames[panel].figure
            assert frames[panel].finished and (figure.layout.cells or figure.listing)
        look_from_the_back()
        qtbot.keyClick(slideshow, Qt.Key.Key_PageDown)
    assert not faults


def test_four_panels_on_a_slide_give_up_footnotes_and_not_their_text_size(window, qtbot, settle):
    qtbot.keyClick(window, Qt.Key.Key_F5)
    slideshow = window.teaching.presenter.slideshow
    slideshow.showNormal()
    slideshow.resize(*PROJECTORS[0])
    for more, has_footnote in [
        ({}, True),
        ({"panels.mosaic": {"repeats": 4}, "panels.importance": {}}, False),
    ]:
        window.document.edit(more)
        settle(window)
        assert not slideshow.grab().isNull()
        texts, sizes = zip(*texts_on(slideshow), strict=True)
        assert min(sizes) >= slideshow.height() / 40
        assert any(text.startswith("At the right") for text in texts) == has_footnote


def test_the_panels_behind_a_slideshow_are_laid_out_only_when_it_ends(
    window, qtbot, settle, monkeypatch
):
    canvas, laid_out = window.board.cards["tubes"].canvas, []
    put = canvas.view.put
    qtbot.keyClick(window, Qt.Key.Key_F5)
    settle(window)
    monkeypatch.setattr(canvas.view, "put", lambda *args: (laid_out.append(args[0]), put(*args)))
    window.document.edit({"data.noise": 0.25})
    settle(window)
    qtbot.wait(10)
    assert not laid_out
    window.teaching.presenter.stop()
    settle(window)
    qtbot.waitUntil(lambda: bool(laid_out))
    [shown], [wanted] = laid_out[-1].plots[:1], list(canvas.figure.layout.plots())[:1]
    assert shown.plot.marks == wanted.marks
