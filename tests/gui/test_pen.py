import pytest
from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from engine.scene.steps import with_step_moved

KEY, LEFT = Qt.Key, Qt.MouseButton.LeftButton
LESSON = {
    "models": [{"kind": "tree"}],
    "panels": {"tubes": {"repeats": 4}},
    "steps": [{"title": "One", "controls": ["data.noise"]}, {"title": "Two"}],
}
START, MIDDLE, END = QPoint(100, 20), QPoint(200, 220), QPoint(300, 420)


@pytest.fixture
def talk(make_window, qtbot, settle):
    window = make_window(LESSON)
    presenter = window.teaching.presenter
    presenter.toggle()
    qtbot.waitUntil(presenter.slideshow.isActiveWindow)
    presenter.slideshow.halo.toggle()
    settle(window)
    return window, presenter, presenter.slideshow


def draw(top, *points):
    """On the window itself, so that Qt decides which widget gets it."""
    QTest.mousePress(top.windowHandle(), LEFT, pos=points[0])
    for point in points[1:]:
        QTest.mouseMove(top.windowHandle(), point)
    QTest.mouseRelease(top.windowHandle(), LEFT, pos=points[-1])


def is_inked(window, point):
    picture = window.teaching.presenter.slideshow.grab().toImage()
    return picture.pixelColor(point).name() == window.preferences.theme.warning


def test_ink_covers_the_whole_slide_and_keeps_to_its_step(talk):
    window, presenter, slideshow = talk
    scene = window.document.scene
    QTest.keyClick(slideshow, KEY.Key_D)
    draw(slideshow, START, MIDDLE, END)
    assert all(is_inked(window, it) for it in (START, MIDDLE, END))
    assert window.document.scene is scene
    QTest.keyClick(slideshow, KEY.Key_Right)
    assert not is_inked(window, MIDDLE)
    draw(slideshow, QPoint(400, 300))
    assert is_inked(window, QPoint(400, 300))
    QTest.keyClick(slideshow, KEY.Key_E)
    assert not is_inked(window, QPoint(400, 300))
    QTest.keyClick(slideshow, KEY.Key_Left)
    assert all(is_inked(window, it) for it in (START, MIDDLE, END))
    window.teaching.walk.apply(lambda scene: with_step_moved(scene, 0, 1))
    assert is_inked(window, MIDDLE)
    QTest.keyClick(slideshow, KEY.Key_B)
    assert not is_inked(window, MIDDLE)
    presenter.toggle()
    presenter.toggle()
    assert not is_inked(window, MIDDLE)


def test_with_the_pen_put_down_the_ink_stays_and_the_plots_answer(talk):
    window, presenter, slideshow = talk
    assert not presenter.pen.pad.isVisible()
    QTest.keyClick(slideshow, KEY.Key_D)
    draw(slideshow, START, MIDDLE, END)
    QTest.keyClick(slideshow, KEY.Key_Escape)
    canvas = slideshow.board.cards["tubes"].canvas
    area = canvas.plots()[0].area
    corners = (QPoint(*map(int, it)) for it in (area.grown(-9)[:2], area.grown(-9)[2:]))
    draw(slideshow, *(canvas.mapTo(slideshow, it) for it in corners))
    assert window.document.scene.selection
    assert len(presenter.pen.strokes) == 1
    assert is_inked(window, MIDDLE)
    QTest.keyClick(slideshow, KEY.Key_Escape)
    assert presenter.slideshow is None


def test_what_is_drawn_at_the_desk_shows_on_the_second_screen(talk, qtbot, monkeypatch):
    window, presenter, slideshow = talk
    monkeypatch.setattr(presenter, "audience_screen", window.screen)
    presenter.place()
    qtbot.waitUntil(window.isActiveWindow)
    QTest.keyClick(window, KEY.Key_D)
    mirror = presenter.pen.mirror
    assert mirror.isVisible()
    middle = mirror.mapTo(window, mirror.rect().center())
    draw(window, middle - QPoint(0, 50), middle + QPoint(0, 50))
    assert is_inked(window, slideshow.rect().center())
    presenter.stop()
    assert not mirror.isVisible()


def test_the_window_can_be_resized_as_soon_as_the_slideshow_has_gone(talk):
    window, presenter, slideshow = talk
    mirror = presenter.pen.mirror
    presenter.stop()
    QApplication.sendPostedEvents(slideshow, QEvent.Type.DeferredDelete)
    window.resize(900, 600)
    assert not mirror.isVisible()
