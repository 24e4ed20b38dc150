"""Dragging the threshold and picking rows in the errors panel, in the window."""

import numpy as np
import pytest
from PySide6.QtCore import Qt

import engine.learners.grown
from engine.scene.selection import selected_numbers

LEFT = Qt.MouseButton.LeftButton
MOONS = {"kind": "moons", "noise": 0.4}


def opened(make_window, data):
    scene = {"data": data, "models": [{"kind": "forest"}], "panels": {"errors": {}}}
    window = make_window(scene)
    return window, window.board.cards["errors"]


def test_a_dragged_threshold_moves_the_matrix_and_refits_nothing(
    qtbot, make_window, settle, monkeypatch
):
    window, card = opened(make_window, MOONS)
    before = card.frame.numbers["0"]
    monkeypatch.setattr(engine.learners.grown, "grow", None)
    start, end = (card.canvas.position_of("calibration", at, 0.97).toPoint() for at in (0.5, 0.1))
    qtbot.mousePress(card.canvas, LEFT, pos=start)
    qtbot.mouseMove(card.canvas, end)
    qtbot.waitUntil(lambda: card.frame.numbers["0"]["recall"] > before["recall"])
    qtbot.mouseRelease(card.canvas, LEFT, pos=end)
    settle(window)
    after = card.frame.numbers["0"]
    assert window.document.scene.panels["errors"].threshold == pytest.approx(0.1, abs=0.02)
    assert after["confusion"][0, 1] > before["confusion"][0, 1] and after["auc"] == before["auc"]
    window.document.undo()
    assert window.document.scene.panels["errors"].threshold is None


def test_a_click_on_a_cell_selects_its_rows(qtbot, make_window):
    window, card = opened(make_window, MOONS)
    qtbot.mouseClick(
        card.canvas, LEFT, pos=card.canvas.position_of("confusion", 1.5, 1.5).toPoint()
    )
    selected = selected_numbers(window.document.scene.selection)
    assert len(selected) == card.frame.numbers["0"]["confusion"][0, 1] > 0


def test_a_click_on_the_worst_dot_selects_its_row(qtbot, make_window):
    window, card = opened(make_window, {"samples": 100})
    [rows] = [it.rows for it in card.canvas.figure.layout.plots() if it.key == "residuals 0"]
    worst = np.argmax(abs(rows.y))
    at = card.canvas.position_of("residuals 0", rows.x[worst], rows.y[worst]).toPoint()
    qtbot.mouseClick(card.canvas, LEFT, pos=at)
    assert window.document.scene.selection == str(rows.numbers[worst])
