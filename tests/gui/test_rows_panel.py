"""The rows panel's table, worked with the pointer and the keys."""

import pytest
from PySide6.QtCore import QPoint, Qt

from engine.scene.selection import selected_numbers

LEFT, Key, Held = Qt.MouseButton.LeftButton, Qt.Key, Qt.KeyboardModifier
SCENE = {
    "data": {"formula": "x1 + x2", "samples": 200},
    "models": [{"kind": "forest", "n_estimators": 5}],
    "panels": {"rows": {}},
}


@pytest.fixture
def window(make_window):
    return make_window(SCENE)


@pytest.fixture
def pane(window):
    return window.board.cards["rows"].listing


def click(qtbot, table, line, held=Held.NoModifier):
    middle = table.visualRect(table.model().index(line, 1)).center()
    qtbot.mouseClick(table.viewport(), LEFT, held, middle)


def selection(window):
    return selected_numbers(window.document.scene.selection).tolist()


def column(table, place, count=5):
    return [table.model().index(line, place).data() for line in range(count)]


def test_clicks_and_keys_select_rows_with_the_last_as_subject(qtbot, window, pane):
    table = pane.table
    click(qtbot, table, 2)
    assert selection(window) == [3]
    click(qtbot, table, 5, Held.ShiftModifier)
    assert selection(window) == [6, 3, 4, 5]
    qtbot.keyClick(table, Key.Key_Up, Held.ShiftModifier)
    assert selection(window) == [5, 3, 4]
    click(qtbot, table, 8, Held.ControlModifier)
    click(qtbot, table, 3, Held.ControlModifier)
    assert selection(window) == [9, 5, 3]
    qtbot.keyClick(table, Key.Key_Down)
    assert selection(window) == [10]
    window.document.undo()
    assert table.is_selected.nonzero()[0].tolist() == [2, 4, 8]


def test_rows_selected_elsewhere_come_into_view_and_can_be_seen_together(
    qtbot, window, pane, settle
):
    table = pane.table
    window.document.edit({"selection": "900, 7, 1500"})
    assert table.viewport().rect().contains(table.visualRect(table.model().index(899, 0)))
    qtbot.mouseClick(pane.switches["selected_only"], LEFT)
    settle(window)
    assert table.model().rowCount() == 3
    assert column(table, 0, 3) == ["7", "900", "1500"]
    click(qtbot, table, 2)
    assert selection(window) == [1500, 900, 7]


def test_sort_and_search_are_settings_that_undo(qtbot, window, pane, settle):
    table = pane.table
    heading = QPoint(table.columnViewportPosition(3) + table.columnWidth(3) // 2, 8)
    table.verticalScrollBar().setValue(50)
    qtbot.mouseClick(table.header.viewport(), LEFT, pos=heading)
    settle(window)
    settings = window.document.scene.panels["rows"]
    assert (settings.sort, settings.descending) == ("Forest error", True)
    assert table.verticalScrollBar().value() == 0
    worst = column(table, 0)
    assert worst == list(map(str, window.board.cards["rows"].frame.numbers["0"]["worst_rows"][:5]))
    qtbot.keyClicks(pane.search, "training")
    qtbot.waitUntil(lambda: table.model().rowCount() == 200)
    window.document.undo()
    window.document.undo()
    settle(window)
    assert (pane.search.text(), column(table, 0, 2)) == ("", ["1", "2"])
    qtbot.mouseClick(pane.switches["worst_first"], LEFT)
    settle(window)
    assert column(table, 0) == worst


def test_a_drag_keeps_the_place_in_the_table(window, pane, settle):
    window.document.edit({"selection": "3"})
    pane.table.verticalScrollBar().setValue(120)
    before = pane.table.model().index(120, 1).data()
    window.document.begin_drag()
    for changes in ({"data.noise": 9}, {"data.samples": 150}, {"data.samples": 300}):
        window.document.edit(changes, sliding=True)
        settle(window)
    window.document.end_drag()
    assert pane.table.model().rowCount() == 2300
    assert pane.table.verticalScrollBar().value() == 120
    assert pane.table.model().index(120, 1).data() != before
    assert not pane.grab().isNull()


def test_a_slide_shows_the_table_in_larger_text_and_keeps_its_keys(qtbot, window, pane, settle):
    window.teaching.presenter.toggle()
    slideshow = window.teaching.presenter.slideshow
    slideshow.showNormal()
    slideshow.resize(1366, 768)
    settle(window)
    shown = slideshow.board.cards["rows"].listing
    assert shown.table.rowHeight(0) > pane.table.rowHeight(0)
    assert not shown.search.isVisible()
    click(qtbot, shown.table, 1)
    assert selection(window) == [2]
    assert not shown.table.hasFocus()
    window.teaching.presenter.stop()


def test_another_table_is_read_from_the_top(window, pane, settle):
    pane.table.verticalScrollBar().setValue(900)
    window.document.edit({"data": {"kind": "table", "bundled": "iris"}})
    settle(window)
    assert pane.table.model().rowCount() == 150 and pane.table.rowAt(0) == 0


def test_maximising_it_by_key_hands_the_arrows_to_the_table(qtbot, make_window):
    window = make_window(SCENE | {"panels": {"rows": {}, "errors": {}}})
    window.activateWindow()
    qtbot.waitUntil(window.isActiveWindow)
    qtbot.keyClick(window, Key.Key_1, Held.AltModifier)
    qtbot.waitUntil(window.board.cards["rows"].listing.table.hasFocus)
    qtbot.keyClick(window.focusWidget(), Key.Key_Down)
    assert selection(window) == [1]
