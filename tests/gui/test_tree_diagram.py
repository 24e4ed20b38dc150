from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from engine.plotting.marks import Bars

SCENE = {
    "data": {"formula": "3*sin(x) + x", "samples": 60},
    "models": [{"kind": "forest", "n_estimators": 30}],
    "panels": {"tubes": {"repeats": 50}, "tree": {}, "growth": {}, "bootstrap": {}},
}


def plot_of(window, panel):
    return next(window.board.cards[panel].canvas.figure.layout.plots())


def middle_of(window, spot):
    left, right, bottom, top = spot.extent
    canvas = window.board.cards["tree"].canvas
    return canvas, canvas.position_of("diagram", (left + right) / 2, (bottom + top) / 2).toPoint()


def test_a_node_lights_its_region_and_opens_on_a_click(make_window, settle, qtbot):
    window = make_window(SCENE)
    spot = next(spot for spot in plot_of(window, "tree").spots if spot.click)
    canvas, at = middle_of(window, spot)
    QTest.mouseMove(canvas, at)

    def lit_edges():
        shades = [mark for mark in plot_of(window, "tubes").marks if isinstance(mark, Bars)]
        return {edge for mark in shades for edge in (*mark.left, *mark.right)}

    qtbot.waitUntil(lambda: bool(lit_edges() & set(spot.lights[0])))
    QTest.mouseClick(canvas, Qt.MouseButton.LeftButton, pos=at)
    settle(window)
    assert window.document.scene.panels["tree"].branch == spot.click["panels.tree.branch"]
    lit = []
    canvas.lit.connect(lit.append)
    QTest.mouseMove(canvas, at + QPoint(1, 0))
    assert not lit, "The redrawn diagram had already lit what is now under the pointer."

    canvas, at = middle_of(window, plot_of(window, "tree").spots[-2])
    QTest.mouseClick(canvas, Qt.MouseButton.LeftButton, pos=at)
    assert window.document.scene.panels["tree"].branch == ""
