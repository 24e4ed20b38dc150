"""From a click on a row to its reasons, in the window."""

from PySide6.QtCore import Qt


def test_a_click_on_a_dot_explains_that_row(qtbot, make_window, settle):
    data = {"formula": "x1 + x2", "samples": 20, "noise": 0.1}
    panels = {"neighbours": {}, "explain": {}}
    window = make_window({"data": data, "models": [{"kind": "forest"}], "panels": panels})
    dots, card = window.board.cards["neighbours"].canvas, window.board.cards["explain"]
    assert card.frame.numbers["0"]["explained_by"] == "model"
    rows = next(dots.figure.layout.plots()).rows
    far = (abs(rows.x - 5) + abs(rows.y - 5)).argmax()
    at = dots.position_of("rows 0", rows.x[far], rows.y[far]).toPoint()
    qtbot.mouseClick(dots, Qt.MouseButton.LeftButton, pos=at)
    settle(window)
    assert card.frame.numbers["0"]["explained_by"] == "out_of_bag"
    assert f"row {rows.numbers[far]} (training)" in card.canvas.figure.note
