import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from engine.scene.files import scene_from_text, scene_text
from engine.scene.panels import PANELS
from tests.trying import model, panel, untidy

LEFT, KEY = Qt.MouseButton.LeftButton, Qt.Key
SCENE = {
    "data": {"formula": "3*sin(x1) + x2", "samples": 12},
    "models": [{"kind": "forest", "n_estimators": 5}],
    "panels": {"tubes": {"repeats": 4}},
}
ARROW = {"kind": "arrow", "x": [2, 5], "y": [9, 5], "text": "here"}


class Author:
    """Works on the one plot of tubes, by its data."""

    def __init__(self, window):
        self.window, self.card = window, window.board.cards["tubes"]
        self.canvas, self.field = self.card.canvas, self.card.annotator.field

    @property
    def saved(self):
        return self.window.document.scene.panels["tubes"].annotations

    @property
    def drawn(self):
        return [note for placed in self.canvas.plots() for note in placed.plot.notes]

    def at(self, x, y):
        return self.canvas.position_of("tubes 0", x, y).toPoint()

    def right_click(self, point, title):
        reason = QContextMenuEvent.Reason.Mouse
        event = QContextMenuEvent(reason, point, self.canvas.mapToGlobal(point))
        QApplication.sendEvent(self.canvas, event)
        menu = QApplication.activePopupWidget()
        [action] = [it for it in menu.actions() if title in it.text().replace("&", "")]
        QTest.mouseClick(menu, LEFT, pos=menu.actionGeometry(action).center())
        self.come_back()

    def come_back(self):
        """With no display, a menu takes the keyboard from the window and does not give it back."""
        QApplication.processEvents()
        self.window.activateWindow()
        QApplication.processEvents()

    def drag(self, start, end):
        QTest.mousePress(self.canvas, LEFT, pos=start)
        QTest.mouseMove(self.canvas, (start + end) / 2)
        QTest.mouseMove(self.canvas, end)
        QTest.mouseRelease(self.canvas, LEFT, pos=end)

    def press(self, *keys, modifier=Qt.KeyboardModifier.NoModifier):
        for key in keys:
            QTest.keyClick(self.window.windowHandle(), key, modifier)

    def type(self, text):
        assert QApplication.focusWidget() is self.field
        QTest.keyClicks(self.field, text)
        self.press(KEY.Key_Return)


@pytest.fixture
def author(make_window):
    def make(*annotations):
        panels = {"tubes": {"repeats": 4, "annotations": annotations}}
        return Author(make_window(SCENE | {"panels": panels}))

    return make


def near(*values):
    return pytest.approx(values, abs=0.06)


def test_an_arrow_is_drawn_worded_and_undone_in_one_step_with_no_refit(author, settle):
    me = author()
    results = [it.result for it in me.card.frame.numbers.states]
    me.right_click(me.at(5, 5), "Add arrow")
    me.drag(me.at(2, 9), me.at(5, 4))
    me.type("the *dip*")
    settle(me.window)
    [arrow] = me.saved
    assert (*arrow.x, *arrow.y) == near(2, 5, 9, 4)
    assert (arrow.text, arrow.x_axis, arrow.plot_title) == ("the *dip*", "x1", "Forest")
    assert not me.window.document.scene.selection
    now = [it.result for it in me.card.frame.numbers.states]
    assert all(a is b for a, b in zip(results, now, strict=True))
    assert scene_from_text(scene_text(me.window.document.scene)) == me.window.document.scene
    me.press(KEY.Key_Z, modifier=Qt.KeyboardModifier.ControlModifier)
    assert not (me.saved or me.drawn or me.window.document.can_undo)


def test_ends_text_and_shaft_are_dragged_and_the_rest_stays_as_typed(author):
    me = author(ARROW)
    me.drag(me.at(5, 5), me.at(6, 3))
    assert (me.saved[0].x[0], me.saved[0].y[0]) == (2, 9)
    assert (me.saved[0].x[1], me.saved[0].y[1]) == near(6, 3)
    me.drag(me.at(4, 6), me.at(5, 6))
    assert me.saved[0].x == near(3, 7)
    text = me.at(3, 9) + QPoint(-18, -10)
    me.drag(text, text + me.at(1, 0) - me.at(0, 0))
    assert me.saved[0].x == near(4, 7)
    me.window.document.undo()
    assert me.saved[0].x == near(3, 7)


def test_escape_calls_off_a_drag_or_a_new_label(author):
    me = author(ARROW)
    QTest.mousePress(me.canvas, LEFT, pos=me.at(5, 5))
    QTest.mouseMove(me.canvas, me.at(8, 2))
    assert me.drawn[0].x == near(2, 8)
    me.press(KEY.Key_Escape)
    QTest.mouseRelease(me.canvas, LEFT, pos=me.at(8, 2))
    me.right_click(me.at(8, 8), "Add label")
    QTest.mouseClick(me.canvas, LEFT, pos=me.at(8, 8))
    assert me.field.isVisible()
    me.press(KEY.Key_Escape)
    assert [note.x for note in me.drawn] == [(2, 5)]
    assert not (me.field.isVisible() or me.window.document.can_undo)


def test_a_label_is_retyped_in_place_and_a_click_elsewhere_keeps_the_text(author):
    me = author({"kind": "label", "x": 5, "y": 9, "text": "old"})
    QTest.mouseDClick(me.canvas, LEFT, pos=me.at(5, 9))
    assert me.field.geometry().contains(me.at(5, 9))
    me.type("x" * 501)
    assert me.field.isVisible()
    assert "at most 500" in str(me.window.document.problem)
    me.field.selectAll()
    QTest.keyClicks(me.field, "<b>new")
    QTest.mouseClick(me.window.windowHandle(), LEFT, pos=me.card.mapTo(me.window, QPoint(200, 8)))
    assert me.saved[0].text == "<b>new"
    me.right_click(me.at(5, 9), "Delete the label")
    assert not me.saved


def test_all_of_it_works_from_the_keyboard(author):
    me = author()
    menu = me.card.annotator.menu
    assert menu.menuAction() in me.card.menu.actions()
    menu.popup(QPoint())
    QTest.keyClick(menu, KEY.Key_X)
    me.come_back()
    me.press(KEY.Key_Return)
    me.type("band")
    (start, end), y = me.saved[0].x, me.saved[0].y
    assert start != end
    assert y == ()
    me.press(KEY.Key_Right, KEY.Key_Right)
    step = me.saved[0].x[0] - start
    assert step > 0
    assert me.saved[0].x == near(start + step, end + step)
    me.press(KEY.Key_Left, KEY.Key_Left, modifier=Qt.KeyboardModifier.ShiftModifier)
    assert me.saved[0].x == near(start + step, end)
    me.press(KEY.Key_F2)
    me.type("range")
    assert me.saved[0].text == "range"
    me.press(KEY.Key_Escape)
    menu.popup(QPoint())
    next(it for it in menu.actions() if it.text() == 'Select the highlight "range"').trigger()
    menu.close()
    me.come_back()
    me.press(KEY.Key_Delete)
    assert not me.saved


def test_rows_are_still_clicked_under_a_tip_and_brushed_inside_a_highlight(author):
    me = author()
    train = me.window.document.dataset.train
    x, y = float(train.x[3, 0]), float(train.y[3])
    tip = {"kind": "arrow", "x": [5, x], "y": [5, y]}
    me.window.document.edit({"panels.tubes.annotations": [tip]})
    me.canvas.plots()
    QTest.mouseClick(me.canvas, LEFT, pos=me.at(x, y))
    assert me.window.document.scene.selection == "4"
    band = {"kind": "highlight", "x": [-1, 11]}
    me.window.document.edit({"panels.tubes.annotations": [band], "selection": ""})
    me.drag(me.at(x, y) - QPoint(9, 9), me.at(x, y) + QPoint(9, 9))
    assert "4" in me.window.document.scene.selection.split(", ")
    assert me.saved[0].x == (-1, 11)


def test_another_feature_hides_it_with_a_note_until_its_own_is_back(author, settle):
    me = author(ARROW)
    me.window.document.edit({"panels.tubes.feature": "x2"})
    settle(me.window)
    assert me.saved[0].x_axis == "x1"
    assert not me.drawn
    me.window.document.edit({"panels.tubes.feature": "x1"})
    settle(me.window)
    assert len(me.drawn) == 1


def test_steps_and_duplicates_keep_annotations(author, settle):
    me = author(ARROW)
    document = me.window.document
    me.window.teaching.add_step()
    document.edit({"panels.tubes.annotations.0": None})
    me.window.teaching.add_step()
    assert not me.saved
    me.window.teaching.walk.go(0)
    next(it for it in me.card.menu.actions() if it.text() == "&Duplicate").trigger()
    assert [it.annotations[0].text for it in document.scene.panels.values()] == ["here"] * 2
    assert "here" in scene_text(scene_from_text(scene_text(document.scene)))


def test_paint_comes_first_unless_an_annotation_is_being_placed(make_window, settle):
    data = {"kind": "sketch", "samples": 12}
    me = Author(make_window(SCENE | {"data": data}))
    before, middle = me.window.document.scene.data, me.canvas.rect().center() - QPoint(0, 80)
    menu = me.card.annotator.menu
    menu.aboutToShow.emit()
    menu.actions()[0].trigger()
    me.drag(middle, middle + QPoint(90, 30))
    me.type("")
    [arrow] = me.saved
    assert me.window.document.scene.data == before
    me.drag(middle, middle + QPoint(90, 60))
    assert me.saved == (arrow,)
    assert me.window.document.scene.data != before


def test_every_plot_of_every_panel_takes_an_arrow_where_it_is_drawn(make_window, settle):
    window = make_window({"data": untidy("price"), "models": [model("forest")], "panels": {}})
    for name in sorted(PANELS.keys() - {"rows"}):
        window.document.edit({"panels": panel(name)})
        settle(window)
        card = window.board.cards[name]
        areas = {it.plot.key: it.area for it in card.canvas.plots()[:4]}
        assert areas, name
        for key, area in areas.items():
            card.annotator.menu.aboutToShow.emit()
            card.annotator.menu.actions()[0].trigger()
            tail, head = (
                QPoint(round(area.left + at * area.width), round(area.top + at * area.height))
                for at in (0.2, 0.7)
            )
            QTest.mousePress(card.canvas, LEFT, pos=tail)
            QTest.mouseMove(card.canvas, head)
            QTest.mouseRelease(card.canvas, LEFT, pos=head)
            QTest.keyClick(card.annotator.field, KEY.Key_Return)
            [note] = next(it.plot.notes for it in card.canvas.plots() if it.plot.key == key)
            drawn = card.canvas.position_of(key, note.x[1], note.y[1]).toPoint()
            assert (drawn - head).manhattanLength() <= 2, (name, key)
        assert len(window.document.scene.panels[name].annotations) == len(areas)


def test_all_can_be_deleted_while_one_is_being_worded(author):
    author = author(ARROW)
    author.come_back()
    author.right_click(author.at(3.5, 7), "Edit the text")
    assert author.field.isVisible()
    menu = author.card.annotator.menu
    menu.aboutToShow.emit()
    menu.actions()[-1].trigger()
    assert not author.saved and not author.field.isVisible()
