"""Dragging a probe and clicking a swept value, in the window."""

import pytest
from PySide6.QtCore import Qt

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
