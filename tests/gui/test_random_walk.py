"""A seeded walk through the window. For a long one, set WALK_STEPS, and WALK_SEEDS as 5 or 5-9."""

import logging
import os
import random

import pytest
from PySide6.QtCore import QEvent, QPoint, Qt, QTimer
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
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
from engine.scene.dotted import own_key
from engine.scene.edits import validated
from engine.scene.files import scene_from_text, scene_text, write_scene
from engine.scene.instances import free_name
from engine.scene.lessons import lesson_names, load_lesson
from engine.scene.panels import PANELS
from engine.scene.steps import begun
from gui.board.card import PanelCard
from gui.board.handles import Gutter
from gui.canvas import Canvas
from gui.chooser import Chooser
from gui.dialogs.export_dialog import ExportDialog
from tests.trying import model, panel, tiny, untidy

STEPS = int(os.environ.get("WALK_STEPS", 60))
SEEDS = range(*map(int, os.environ.get("WALK_SEEDS", "1").split("-")))
LEFT, NONE = Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton
PLAIN, CONTROL = Qt.KeyboardModifier.NoModifier, Qt.KeyboardModifier.ControlModifier
TEXTS = ["", "0", "1", "3", "0.5", "-1", "none", "1e99", "x1*x2", "log(x-5)", "sin(", "<b>&{a}%s"]
KEYS = [Qt.Key.Key_Right, Qt.Key.Key_Left, Qt.Key.Key_Tab, Qt.Key.Key_Escape, Qt.Key.Key_Space]
MARKUP = [*TEXTS, "*a* $x^2$", r"$\frac{1}$", "- a\n- b", "{seed} {oob.0.test_error.-1}", "a " * 99]
OWN_CHANGES = [("seed", 3), ("models.0.hidden", True), ("models.0", model("boosting"))]
OWN_CHANGES += [("data", {"kind": "blobs"}), ("data", untidy("price")), ("data.samples", 5)]
CLICKER = ["PgDown"] * 6 + [*"ABSDENPRTH+-.1", "PgUp", "Home", "End", "Tab", "Right", "Ctrl+Z"]


class Walker:
    """Each public method is one thing that a person might do next."""

    def __init__(self, window, seed, folder):
        self._window, self._random, self._folder = window, random.Random(seed), folder
        self._choice, self._kinds = self._random.choice, []
        self._answers = random.Random(seed)

    def command(self):
        actions = self._window.menus.actions
        name = self._choice([name for name in actions if name != "quit"])
        actions[name].trigger()
        return name

    def undo(self):
        self._window.menus.actions[self._choice(["undo", "undo", "redo"])].trigger()

    def add(self):
        self._window.menus.actions[self._choice(["data", "model", "panel", "panel"])].trigger()

    def panel(self):
        """Each kind comes once before any comes again."""
        self._kinds = self._kinds or self._random.sample(list(PANELS), len(PANELS))
        kind, document = self._kinds.pop(), self._window.document
        gone = dict.fromkeys(f"panels.{name}" for name in list(document.scene.panels)[:-3])
        name = free_name(document.scene, kind)
        document.edit(gone | {f"panels.{name}": tiny(PANELS[kind], kind=kind), "maximised": ""})
        return kind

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
            card.annotator.field.insert(self._choice(MARKUP))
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

    def vary(self):
        """Give a panel data or a model of its own."""
        if names := list(self._window.document.scene.panels):
            name, (key, value) = self._choice(names), self._choice(OWN_CHANGES)
            self._window.document.edit({own_key(name, key): value})
            return name, key
        return None

    def card_menu(self):
        if (card := self._any(PanelCard)) and not card.property("bare"):
            card.menu.aboutToShow.emit()
            action = self._choice(card.menu.actions())
            title = action.text()
            action.trigger()
            return title
        return None

    def point(self):
        """Hover, scroll with Ctrl, or double-click in a plot, or click in a table or a list."""
        if widget := self._any(self._choice([Canvas, Canvas, QAbstractItemView])):
            widget = widget if isinstance(widget, Canvas) else widget.viewport()
            place, act = self._place_in(widget), self._random.randrange(4)
            QTest.mouseMove(widget, place)
            if act == 1:
                turn, phase = QPoint(0, self._choice([-120, 480])), Qt.ScrollPhase.NoScrollPhase
                event = QWheelEvent(place, place, QPoint(), turn, NONE, CONTROL, phase, False)
                QApplication.sendEvent(widget, event)
            elif act:
                (QTest.mouseClick if act == 2 else QTest.mouseDClick)(widget, LEFT, pos=place)
            return act
        return None

    def author(self):
        """Make the view a step, and give it words, a question, choices or a goal."""
        teaching = self._window.teaching
        teaching.presenter.stop()
        if self._random.random() < 0.5 or not self._window.document.scene.steps:
            self._window.menus.actions["add_step"].trigger()
        if not teaching.editing:
            self._window.menus.actions["edit_steps"].trigger()
        editor = teaching.editor
        for name in ("question", self._choice(list(editor.paragraphs))):
            editor.paragraphs[name].setFocus()
            editor.paragraphs[name].insertPlainText(self._choice(MARKUP))
        asked = editor.asked
        buttons = [asked.choice, asked.choice, asked.goal, asked.goal, editor.text_only]
        QTest.mouseClick(self._choice([*buttons, editor.number, editor.control]), LEFT)

    def present(self):
        """Press a few of the presenter's keys, with a stroke of the pen or the mouse among them."""
        presenter = self._window.teaching.presenter
        if not presenter.slideshow:
            self._window.menus.actions["present"].trigger()
        keys = self._random.choices(CLICKER, k=5)
        for key in keys:
            if not (slideshow := presenter.slideshow):
                break
            slideshow.activateWindow()
            QTest.qWait(self._choice([1, 30]))
            QTest.keySequence(QApplication.focusWidget() or slideshow, key)
            start, end = self._place_in(slideshow), self._place_in(slideshow)
            if self._random.random() < 0.4:
                QTest.mousePress(slideshow.windowHandle(), LEFT, pos=start)
                QTest.mouseMove(slideshow.windowHandle(), end)
                QTest.mouseRelease(slideshow.windowHandle(), LEFT, pos=end)
        if self._random.random() < 0.6:
            presenter.stop()
        return keys

    def turn(self):
        self._window.menus.actions[self._choice(["next_step"] * 3 + ["previous_step"])].trigger()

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
            for _ in range(self._answers.randrange(popup.list.count() or 1)):
                QTest.keyClick(popup.list, Qt.Key.Key_Down)
            QTest.keyClick(popup.list, Qt.Key.Key_Return)
            popup.close()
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
        return QPoint(*(self._random.randrange(side or 1) for side in widget.size().toTuple()))


MOVES = ["command"] * 4 + ["click", "drag"] * 4 + ["type", "pick", "add"] * 2
MOVES += ["undo", "press", "resize", "lesson", "open", "export"]
MOVES += ["duplicate", "rearrange", "rearrange"]
MOVES += ["annotate", "annotate", "select"] * 2
MOVES += ["panel", "point"] * 4 + ["vary", "card_menu", "author", "present", "turn"] * 2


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
    window.teaching.walk.reveal()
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


def assert_survives_a_save(scene):
    if scene.panels:
        text = scene_text(scene)
        assert begun(scene_from_text(text)).model_dump() == begun(scene).model_dump()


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
        fresh.show_figure(figure := outcome.figure(name, shown.look()))
        if figure.listing:  # A table of Qt's lies over its canvas.
            listed = window.board.cards[name].listing.table.cells.listing
            assert list(figure.listing.lines) == list(listed.lines), name
            continue
        images = [it.grab().toImage() for it in (shown, fresh)]
        assert images[0].convertToFormat(images[1].format()) == images[1], name


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_walk_breaks_nothing_and_ends_with_the_right_picture(
    seed, make_window, settle, folder, qtbot, caplog
):
    window = make_window()
    wander(window, seed, folder, qtbot)
    assert_survives_a_save(window.document.scene)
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
