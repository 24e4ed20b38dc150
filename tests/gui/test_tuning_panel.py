from PySide6.QtCore import Qt

from gui.dialogs.export_dialog import ExportDialog

SCENE = {
    "data": {"samples": 60},
    "models": [{"kind": "boosting"}],
    "panels": {"tuning": {"search": "heatmap", "steps": 3}},
}


def test_a_click_on_a_cell_adopts_it_and_the_search_stays(qtbot, make_window, settle):
    window = make_window(SCENE)
    canvas = window.board.cards["tuning"].canvas
    before = next(canvas.figure.layout.plots()).marks[0].values
    cell = canvas.position_of("0 heatmap", 1, 2).toPoint()
    qtbot.mouseClick(canvas, Qt.MouseButton.LeftButton, pos=cell)
    settle(window)
    model = window.document.scene.models[0]
    assert (model.learning_rate, model.n_estimators) == (1.0, 50)
    heatmap, table = canvas.figure.layout.plots()
    assert (heatmap.marks[0].values == before).all()
    assert sum(spot.readout.endswith("In use") for spot in table.spots) == 1


def test_the_file_menu_opens_the_script(qtbot, window):
    window.menus.actions["script"].trigger()
    dialog = window.findChild(ExportDialog)
    qtbot.waitUntil(lambda: "RandomForestRegressor" in dialog.text.toPlainText(), timeout=30_000)
    dialog.close()
