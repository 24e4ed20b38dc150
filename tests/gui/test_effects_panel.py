"""Choosing features and selecting rows in the effects panel, in the window."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton

from gui.controls import Control

LEFT = Qt.MouseButton.LeftButton
SCENE = {
    "data": {"formula": "x1 + 3*x2 + 9*x3", "samples": 12},
    "models": [{"kind": "forest", "n_estimators": 5}],
    "panels": {"effects": {}},
}


def tiles(window):
    plots = window.board.cards["effects"].canvas.figure.layout.plots()
    return [plot.x.label for plot in plots if plot.rows]


def test_features_are_added_removed_and_dropped_with_their_data(qtbot, make_window, settle):
    window = make_window(SCENE)
    assert tiles(window) == ["x3", "x2", "x1"]
    window.board.show_settings("effects")
    [control] = (it for it in window.findChildren(Control) if it.name == "features")
    for name in ("x2", "x1", "x3"):
        control.combo.showPopup()
        view = control.combo.view()
        view.setCurrentIndex(view.model().index(control.combo.findText(name), 0))
        qtbot.keyClick(view, Qt.Key.Key_Return)
    settle(window)
    assert tiles(window) == ["x2", "x1", "x3"]
    qtbot.mouseClick(control.lines[0].findChild(QAbstractButton), LEFT)
    settle(window)
    assert tiles(window) == ["x1", "x3"]
    window.document.edit({"data.formula": "x1 + x2"})
    qtbot.waitUntil(lambda: window.document.scene.panels["effects"].features == ("x1",))
    settle(window)
    assert tiles(window) == ["x1"] and window.document.problem is None


def test_a_click_on_the_rug_draws_that_rows_curves(qtbot, make_window, settle):
    window = make_window(SCENE)
    canvas = window.board.cards["effects"].canvas
    at = canvas.position_of("rug x2", window.document.dataset.train.x[6, 1], 0.5).toPoint()
    qtbot.mouseClick(canvas, LEFT, pos=at)
    settle(window)
    assert window.document.scene.selection == "7"
    labels = [
        getattr(it, "label", "") for plot in canvas.figure.layout.plots() for it in plot.marks
    ]
    assert labels.count("row 7") == 3
