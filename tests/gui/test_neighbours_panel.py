"""Dragging the probe of the neighbours panel, in the window."""

import pytest
from PySide6.QtCore import Qt

LEFT = Qt.MouseButton.LeftButton


def test_the_weights_follow_a_dragged_probe(qtbot, make_window, settle):
    data = {"formula": "x1 + x2", "samples": 300, "noise": 0.1}
    window = make_window(
        {"data": data, "models": [{"kind": "forest"}], "panels": {"neighbours": {}}}
    )
    card = window.board.cards["neighbours"]
    start, end = (card.canvas.position_of("rows 0", at, at).toPoint() for at in (5, 2))
    assert card.frame.numbers["0"]["prediction"] == pytest.approx(10, abs=0.7)
    qtbot.mousePress(card.canvas, LEFT, pos=start)
    qtbot.mouseMove(card.canvas, end)
    qtbot.waitUntil(lambda: card.frame.numbers["0"]["prediction"] < 5)
    qtbot.mouseRelease(card.canvas, LEFT, pos=end)
    settle(window)
    [handle] = next(card.canvas.figure.layout.plots()).handles
    assert (handle.x, handle.y) == pytest.approx((2, 2), abs=0.1)
    window.document.undo()
    assert window.document.scene.panels["neighbours"].probe == ()
