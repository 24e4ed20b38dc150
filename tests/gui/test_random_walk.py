"""A seeded walk through the window. For a long one, set WALK_STEPS and WALK_SEEDS."""

import logging
import os
import random

import pytest
from PySide6.QtCore import QEvent, QPoint, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSlider,
    QApplication,
    QComboBox,
    QFileDialog,
    QLineEdit,
    QMessageBox,
)

from engine.export.options import ExportOptions
from engine.export.render import render
from engine.runtime.outcome import finished
from engine.runtime.scheduler import Scheduler
from engine.scene.edits import validated
from engine.scene.files import write_scene
from engine.scene.lessons import lesson_names, load_lesson
from gui.board.card import PanelCard
from gui.board.handles import Gutter
from gui.canvas import Canvas
from gui.chooser import Chooser
from gui.dialogs.export_dialog import ExportDialog
from tests.trying import model, panel, tiny, untidy

STEPS = int(os.environ.get("WALK_STEPS", 60))
SEEDS = range(int(os.environ.get("WALK_SEEDS", 1)))
LEFT = Qt.MouseButton.LeftButton
PLAIN, CONTROL = Qt.KeyboardModifier.NoModifier, Qt.KeyboardModifier.ControlModifier
TEXTS = ["", "0", "1", "3", "0.5", "-1", "none", "1e99", "x1*x2", "log(x-5)", "sin(", "<b>&{a}%s"]
KEYS = [Qt.Key.Key_Right, Qt.Key.Key_Left, Qt.Key.Key_Tab, Qt.Key.Key_Escape, Qt.Key.Key_Space]


class Walker:
    """Each public method is one thing that a person might do next."""

    def __init__(self, window, seed, folder):
        self._window, self._random, self._folder = window, random.Random(seed), folder
        self._choice = self._random.choice

    def command(self):
        actions = self._window.menus.actions
        name = self._choice([name for name in actions if name != "quit"])
        actions[name].trigger()
        return name

    def undo(self):
        self._window.menus.actions[self._choice(["undo", "undo", "redo"])].trigger()

    def add(self):
        self._window.menus.actions[self._choice(["data", "model", "panel", "panel"])].trigger()

    def click(self):
        if button := self._any(QAbstractButton):
            name = button.accessibleName() or button.text()
            QTest.mouseClick(button, LEFT)
            return name
        return None

    def drag(self):
        if widget := self._any(self._choice([QAbstractSlider, Canvas])):
            name = widget.accessibleName()
            places = [self._place_in(widget) for _ in range(self._choice([1, 4]))]
            QTest.mousePress(widget, LEFT, pos=places[0])
            for place in places[1:]:
                QTest.mouseMove(widget, place)
            QTest.mouseRelease(widget, LEFT, pos=places[-1])
            return name
        return None

    def annotate(self):
        """Choose from a panel's Annotate menu, and then drag in a plot, type, or press keys."""
        if not (card := self._any(PanelCard)) or card.property("bare"):
            return None
        card.annotator.menu.aboutToShow.emit()
        action = self._choice(card.annotator.menu.actions())
        title = action.text()
        action.trigger()
        self._drag_in_plot(card.canvas)
        if card.annotator.field.isVisible():
            card.annotator.field.insert(self._choice([*TEXTS, "*a* $x^2$"]))
            QTest.keyClick(card.annotator.field, Qt.Key.Key_Return)
        for _ in range(self._choice([0, 2])):
            QTest.keyClick(card.canvas, self._choice([*KEYS, Qt.Key.Key_Delete, Qt.Key.Key_F2]))
        return title

    def select(self):
        """Click or brush among a plot's rows, perhaps to add to those that are selected."""
        if canvas := self._any(Canvas):
            self._drag_in_plot(canvas, self._choice([PLAIN, CONTROL]), among_rows=True)
        return self._window.document.scene.selection[:40]

    def _drag_in_plot(self, canvas, modifier=PLAIN, among_rows=False):
        if plots := [it for it in canvas.plots() if it.plot.rows or not among_rows]:
            left, top, right, bottom = map(int, self._choice(plots).area)
            anywhere = self._random.randint
            count = self._choice([1, 3, 3])
            places = [QPoint(anywhere(left, right), anywhere(top, bottom)) for _ in range(count)]
            QTest.mousePress(canvas, LEFT, modifier, places[0])
            for place in places[1:]:
                QTest.mouseMove(canvas, place)
            QTest.mouseRelease(canvas, LEFT, modifier, places[-1])

    def duplicate(self):
        if card := self._any(PanelCard):
            next(it for it in card.menu.actions() if it.text() == "&Duplicate").trigger()
            if (drawer := self._window.board.drawer) and drawer.isVisible():
                QTest.mouseClick(drawer.changes.add, LEFT)

    def rearrange(self):
        """Drag a panel by its heading, or a gutter, to anywhere on the board."""
        if widget := self._any(self._choice([PanelCard, Gutter])):
            board = widget.parentWidget()
            QTest.mousePress(widget, LEFT, pos=QPoint(3, 3))
            for _ in range(3):
                place = widget.mapFrom(board, self._place_in(board))
                QTest.mouseMove(widget, place)
            QTest.mouseRelease(widget, LEFT, pos=place)

    def pick(self):
        if (box := self._any(QComboBox)) and box.count():
            name = box.accessibleName()
            QTest.keyClick(box, self._choice([Qt.Key.Key_Down, Qt.Key.Key_End, Qt.Key.Key_Home]))
            return name
        return None

    def type(self):
        if field := self._any(QLineEdit):
            name, text = field.accessibleName(), self._choice(TEXTS)
            field.setFocus()
            field.selectAll()
            field.insert(text)
            QTest.keyClick(field, Qt.Key.Key_Enter)
            return name, text
        return None

    def press(self):
        QTest.keyClick(QApplication.focusWidget() or self._window, self._choice(KEYS))

    def resize(self):
        self._window.resize(self._random.randint(300, 1600), self._random.randint(200, 900))

    def lesson(self):
        name = self._choice(lesson_names())
        self._window.files.open_scene(load_lesson(name))
        return name

    def open(self):
        path = self._choice(sorted(self._folder.glob("*.*")))
        self._window.files.open(path)
        return path.name

    def export(self):
        for dialog in self._window.findChildren(ExportDialog):
            if dialog.isVisible():
                dialog.write(self._folder / "exports" / f"figure{dialog.form.suffix}")

    def _answer(self):
        """Deal with whatever has popped up. Files are only ever written inside the folder."""
        popup = QApplication.activePopupWidget() or QApplication.activeModalWidget()
        if isinstance(popup, Chooser):
            for _ in range(self._random.randrange(popup.list.count())):
                QTest.keyClick(popup.list, Qt.Key.Key_Down)
            QTest.keyClick(popup.list, Qt.Key.Key_Return)
        elif isinstance(popup, QMessageBox):
            popup.button(QMessageBox.StandardButton.Discard).click()
        elif popup:
            popup.close()

    def _any(self, kind):
        slideshow = self._window.teaching.presenter.slideshow
        found = (slideshow or self._window).findChildren(kind)
        usable = [
            widget
            for widget in found
            if widget.isVisible()
            and widget.isEnabled()
            and not isinstance(widget.window(), QFileDialog)
        ]
        return self._choice(usable) if usable else None

    def _place_in(self, widget):
        return QPoint(*(self._random.randint(0, side) for side in widget.size().toTuple()))


MOVES = ["command"] * 4 + ["click", "drag"] * 4 + ["type", "pick", "add"] * 2
MOVES += ["undo", "press", "resize", "lesson", "open", "export"]
MOVES += ["duplicate", "rearrange", "rearrange"]
MOVES += ["annotate", "annotate", "select"] * 2


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Files to open, good and bad."""
    folder = tmp_path / "files"
    (folder / "exports").mkdir(parents=True)
    monkeypatch.chdir(folder)
    models = [model("forest"), model("boosting")]
    table = validated({"data": untidy("grade"), "models": models, "panels": panel("importance")})
    write_scene(table, folder / "table.toml")
    shapes = validated({"data": {"kind": "moons"}, "models": models, "panels": panel("mosaic")})
    render(shapes, folder / "figure.png", options=ExportOptions(dpi=50))
    (folder / "table.csv").write_text(table.data.pasted)
    (folder / "broken.toml").write_text("[data]\nformula = 'log(x-5)'")
    (folder / "empty.png").touch()
    return folder


def wander(window, seed, folder, qtbot):
    walker, order = Walker(window, seed, folder), random.Random(seed)
    timer = QTimer(interval=10)
    # A timer does not fire again while its own handler is inside a further dialog.
    timer.timeout.connect(lambda: QTimer.singleShot(0, timer, walker._answer))
    timer.start()
    try:
        for step in range(STEPS):
            move = order.choice(MOVES)
            print(step, move, getattr(walker, move)(), flush=True)
            qtbot.wait(order.choice([1, 1, 20, 80]))
            while QApplication.activePopupWidget() or QApplication.activeModalWidget():
                qtbot.wait(10)
    finally:
        timer.stop()


def calm_down(window):
    """Put away all that is not part of the scene, and make the scene quick to work out."""
    for dialog in window.findChildren(ExportDialog):
        dialog.close()
    window.teaching.presenter.stop()
    for card in window.board.cards.values():
        for widget in (card.annotator.field, card.canvas):
            QTest.keyClick(widget, Qt.Key.Key_Escape)
    window.document.player.stop()
    window.document.edit({"pinned": None})
    window.bridge.resume()
    window.board.reset_zoom()
    window.resize(1366, 768)
    scene = window.document.scene
    groups = {f"panels.{name}": it for name, it in scene.panels.items()}
    groups |= {f"models.{index}": it for index, it in enumerate(scene.models)}
    sizes = {f"{key}.{name}": n for key, it in groups.items() for name, n in tiny(it).items()}
    window.document.edit(sizes if scene.panels else sizes | {"panels.oob": {}})


def assert_pictures_are_fresh(window, qtbot):
    scheduler = Scheduler(2)
    try:
        outcome = finished(window.document.scene, list(window.bridge.frames), None, scheduler)
    finally:
        scheduler.close()
    for name in outcome.names:
        shown, fresh = window.board.cards[name].canvas, Canvas()
        qtbot.addWidget(fresh)
        fresh.set_style(window.preferences.theme, window.preferences.text_size)
        fresh.setFixedSize(shown.size())
        fresh.set_view(window.document.scene.panels[name])
        fresh.show()
        fresh.show_figure(outcome.figure(name, shown.look()))
        images = [it.grab().toImage() for it in (shown, fresh)]
        assert images[0].convertToFormat(images[1].format()) == images[1], name


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_walk_breaks_nothing_and_ends_with_the_right_picture(
    seed, make_window, settle, folder, qtbot, caplog
):
    window = make_window()
    wander(window, seed, folder, qtbot)
    calm_down(window)
    settle(window)
    for card in window.board.cards.values():
        QApplication.sendEvent(card.canvas, QEvent(QEvent.Type.Leave))
    qtbot.wait(200)
    settle(window)
    # A setting that is still at fault keeps the last good picture, as it should.
    if not window.document.problem:
        assert_pictures_are_fresh(window, qtbot)
    assert not [record for record in caplog.records if record.levelno >= logging.ERROR]


def test_closing_in_the_middle_of_a_run_leaves_nothing_behind(make_window, qtbot):
    window = make_window()
    window.document.edit({"panels.tubes.repeats": 10_000, "models.1.n_estimators": 10_000})
    window.export()
    qtbot.wait(100)
    assert not window.bridge.settled
    window.files.may_discard = lambda: True
    assert window.close()


def test_a_panel_that_would_need_too_much_memory_leaves_the_others_running(window, settle):
    deep = {"kind": "boosting", "max_depth": None, "n_estimators": 10_000}
    panels = {"bootstrap": {}, "tree": {}}
    window.document.edit({"data.samples": 50_000, "models.0": deep, "panels": panels})
    settle(window)
    assert "less depth" in str(window.document.problem)
    assert window.banner.isVisible()
    assert window.bridge.frames["bootstrap"].numbers["1"]["rows"] == 50_000
