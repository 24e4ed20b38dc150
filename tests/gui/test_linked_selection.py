import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from engine.plotting.marks import Points
from engine.scene.edits import changed
from engine.scene.panels import PANELS, QUESTIONS
from engine.scene.selection import selected_numbers
from engine.sources import opening_scene
from tests.trying import pasted, untidy

LEFT, CONTROL = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ControlModifier
SCENE = {
    "data": {"formula": "3*sin(x1) + x2", "samples": 12},
    "models": [{"kind": "forest", "n_estimators": 5}],
    "panels": {
        "tubes": {"repeats": 4},
        "mosaic": {"tiles": 1, "repeats": 4, "points": True},
        "neighbours": {},
    },
}


def plot_of(window, panel):
    canvas = window.board.cards[panel].canvas
    return canvas, next(plot for plot in canvas.figure.layout.plots() if plot.rows)


def dot(window, panel, number):
    canvas, plot = plot_of(window, panel)
    [at] = np.flatnonzero(plot.rows.numbers == number)
    return canvas, canvas.position_of(plot.key, plot.rows.x[at], plot.rows.y[at]).toPoint()


def click(window, panel, number, modifier=Qt.KeyboardModifier.NoModifier):
    canvas, point = dot(window, panel, number)
    QTest.mouseClick(canvas, LEFT, modifier, point)


def brush(window, panel, start, end, modifier=Qt.KeyboardModifier.NoModifier):
    canvas, plot = plot_of(window, panel)
    start, end = (canvas.position_of(plot.key, *it).toPoint() for it in (start, end))
    QTest.mousePress(canvas, LEFT, modifier, start)
    QTest.mouseMove(canvas, (start + end) / 2)
    QTest.mouseMove(canvas, end)
    QTest.mouseRelease(canvas, LEFT, modifier, end)


def selected(window):
    return selected_numbers(window.document.scene.selection).tolist()


def lit(window, panel):
    accent = window.preferences.theme.accent
    marks = plot_of(window, panel)[1].marks
    return next((it for it in marks if isinstance(it, Points) and it.colour == accent), None)


def test_a_clicked_row_is_lit_in_every_panel_and_becomes_the_subject(make_window, settle, qtbot):
    window = make_window(SCENE)
    click(window, "tubes", 7)
    settle(window)
    train = window.document.dataset.train
    assert selected(window) == [7]
    assert (*lit(window, "tubes").x, *lit(window, "tubes").y) == (train.x[6, 0], train.y[6])
    assert (*lit(window, "mosaic").x, *lit(window, "mosaic").y) == tuple(train.x[6])
    assert "row 7" in window.board.cards["neighbours"].canvas.figure.note
    qtbot.waitUntil(window.status.selected.isVisible)
    assert window.status.selected.text() == "Row 7 selected"
    QTest.mouseClick(window.status.selected, LEFT)
    settle(window)
    assert lit(window, "mosaic") is None


def test_control_adds_a_row_or_takes_it_away_and_escape_clears(make_window, settle):
    window = make_window(SCENE)
    for number, expected in ((3, [3]), (9, [9, 3]), (9, [3])):
        click(window, "mosaic", number, CONTROL)
        settle(window)
        assert selected(window) == expected
    QTest.keyClick(window, Qt.Key.Key_Escape)
    assert selected(window) == []


def test_a_brush_selects_the_dots_in_it_as_one_undo_step(make_window, settle):
    window = make_window(SCENE)
    brush(window, "mosaic", (0.2, 0.2), (6, 9.8))
    x = window.document.dataset.train.x
    inside = ((x > 0.2) & (x < (6, 9.8))).all(axis=1)
    assert selected(window) == (np.flatnonzero(inside) + 1).tolist() != []
    assert not window.document.dragging
    window.document.undo()
    assert selected(window) == []


def test_a_zoomed_plot_pans_unless_shift_is_held(make_window, settle):
    window = make_window(SCENE)
    window.document.edit({"panels.mosaic.zoom": {"x:x": (0.1, 0.9)}})
    settle(window)
    brush(window, "mosaic", (2, 0.5), (8, 9.5), Qt.KeyboardModifier.ShiftModifier)
    settle(window)
    rows = selected(window)
    assert rows
    brush(window, "mosaic", (3, 0.5), (4, 0.5))
    assert selected(window) == rows
    assert window.document.scene.panels["mosaic"].zoom["x:x"] != (0.1, 0.9)


@pytest.mark.parametrize("panel", ["tubes", "mosaic"])
def test_a_brush_on_a_table_takes_the_rows_that_are_not_drawn_too(make_window, panel):
    a, b = np.random.default_rng(0).uniform(0, 10, (2, 5000)).round(3)
    settings = SCENE["panels"][panel] | ({"across": "a", "up": "b"} if panel == "mosaic" else {})
    data = pasted("y", a=a, b=b, y=b + 0.01 * a)
    settings |= {"feature": "a"} if panel == "tubes" else {}
    window = make_window(SCENE | {"data": data, "panels": {panel: settings}})
    brush(window, panel, (2, 2), (8, 8))
    inside = np.isin(np.arange(1, 5001), selected(window))
    distance = np.maximum(abs(a - 5), abs(b - 5))
    assert inside[distance < 2.8].all()
    assert not inside[distance > 3.2].any()


@pytest.mark.parametrize(
    ("changes", "panels", "tried"),
    [
        ({}, ["errors", "effects", "rows", "explain"], ["sqrt"]),
        ({"models.1.n_estimators": 9}, ["errors", "effects", "rows", "explain"], [None, "sqrt"]),
        ({"panels.mosaic": None}, None, [None, "sqrt"]),
        ({"panels.mosaic": None, "models.1.max_features": 1}, None, [None, 1]),
    ],
)
def test_a_table_opens_on_the_first_questions_unless_panels_were_chosen(
    make_window, when_asked, qtbot, changes, panels, tried
):
    scene = changed(opening_scene(), changes)
    window = make_window(scene, wait=False)
    QApplication.clipboard().setText(untidy("price")["pasted"])
    when_asked(lambda dialog: (qtbot.waitUntil(lambda: not dialog.busy), dialog.accept()))
    window.tables.paste()
    assert list(window.board.cards) == (panels or list(scene.panels))
    assert [model.max_features for model in window.document.scene.models] == tried
    window.document.undo()
    assert window.document.scene == scene


def test_add_panel_has_every_kind_in_a_column_under_its_question(window):
    QTest.mouseClick(window.menus.buttons["panel"], LEFT)
    entries = QApplication.activePopupWidget().list

    def item(title):
        return entries.findItems(title, Qt.MatchFlag.MatchExactly)[0]

    lefts = [entries.visualItemRect(item(question)).left() for question in QUESTIONS]
    assert lefts == sorted(set(lefts))
    for left, kinds in zip(lefts, QUESTIONS.values(), strict=True):
        for entry in (item(PANELS[kind].heading) for kind in kinds):
            assert entries.visualItemRect(entry).left() == left
            assert not entry.icon().isNull()
    QTest.keyClick(entries, Qt.Key.Key_Right)
    QTest.keyClick(entries, Qt.Key.Key_Return)
    assert "errors" in window.board.cards


def test_a_brush_among_errors_takes_the_rows_that_are_not_drawn_too(make_window):
    a = np.random.default_rng(0).uniform(0, 10, 5000).round(3)
    window = make_window(SCENE | {"data": pasted("y", a=a, y=a**2), "panels": {"errors": {}}})
    brush(window, "errors", (1, 20), (99, 60))
    inside, distance = np.isin(np.arange(1, 5001), selected(window)), abs(a**2 - 40)
    assert inside[distance < 19].all()
    assert not inside[distance > 21].any()
