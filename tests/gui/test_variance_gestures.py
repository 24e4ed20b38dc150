"""Dragging a probe and clicking a swept value, in the window."""

import pytest
from PySide6.QtCore import Qt

from tests.engine.panels.test_table_pictures import passengers
from tests.gui.test_board import enter, from_menu

LEFT = Qt.MouseButton.LeftButton
SCENE = {
    "models": [{"kind": "tree"}, {"kind": "forest", "n_estimators": 5}],
    "panels": {
        "tubes": {"repeats": 10},
        "dartboard": {"repeats": 10},
        "tradeoff": {"repeats": 5, "values": [1, 2, "none"]},
    },
}


def test_the_darts_follow_a_dragged_probe(qtbot, make_window, settle):
    window = make_window(SCENE)
    tubes, board = window.board.cards["tubes"].canvas, window.board.cards["dartboard"]
    start, end = (tubes.position_of("tubes 0", x, 5).toPoint() for x in (2, 5))
    qtbot.mousePress(tubes, LEFT, pos=start)
    qtbot.mouseMove(tubes, end)
    qtbot.waitUntil(lambda: board.frame.numbers["0"]["truth"][0] < 3)
    qtbot.mouseRelease(tubes, LEFT, pos=end)
    settle(window)
    assert next(tubes.figure.layout.plots()).handles[0].x == pytest.approx(5, abs=0.1)
    window.document.undo()
    assert window.document.scene.panels["dartboard"].probe_a == ()


def test_a_click_on_the_trade_off_sets_that_model(qtbot, make_window):
    window = make_window(SCENE)
    canvas = window.board.cards["tradeoff"].canvas
    qtbot.mouseClick(canvas, LEFT, pos=canvas.position_of("errors 1", 1, 2).toPoint())
    assert [model.max_depth for model in window.document.scene.models] == [None, 2]


def test_a_slice_is_typed_and_a_probe_dragged_to_a_level(qtbot, make_window, control, settle):
    panels = {"tubes": {"repeats": 4, "feature": "sex"}, "dartboard": {"repeats": 4}}
    window = make_window({"data": passengers(), "models": [{"kind": "tree"}], "panels": panels})
    tubes = window.board.cards["tubes"].canvas
    start, end = (tubes.position_of("tubes 0", x, 0.5).toPoint() for x in (0, 1))
    qtbot.mousePress(tubes, LEFT, pos=start)
    qtbot.mouseMove(tubes, end)
    qtbot.mouseRelease(tubes, LEFT, pos=end)
    settle(window)
    board = window.document.scene.panels["dartboard"]
    assert "sex=female" in board.probe_a + board.probe_b

    from_menu(window.board.cards["tubes"], "&Duplicate")
    held = control(window, "panels.tubes2.held")
    for typed in ("row 17, deck=1", "dek=1"):
        enter(held.field, typed)
        settle(window)
        assert "A slice at deck = 1 and" in window.bridge.frames["tubes2"].figure.note
    assert held.message.text().startswith('Cannot hold "dek=1"')
