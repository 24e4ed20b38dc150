import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from engine.data.load import load_dataset
from engine.plotting.marks import Bars
from engine.scene.selection import selected_numbers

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


def test_a_click_on_a_node_selects_the_rows_that_reach_it(make_window, settle, qtbot):
    data = {"kind": "table", "bundled": "diabetes"}
    models = [{"kind": "forest", "max_depth": 1, "n_estimators": 3}]
    scene = {"data": data, "models": models, "panels": {"tree": {"answers": False}}}
    window = make_window(scene)
    dataset = load_dataset(window.document.scene.data, 0)
    x = np.vstack([dataset.train.x, dataset.test.x])
    for spot in [it for it in plot_of(window, "tree").spots if it.lights]:
        canvas, at = middle_of(window, spot)
        QTest.mouseClick(canvas, Qt.MouseButton.LeftButton, pos=at)
        settle(window)
        [(feature, (low, high))] = spot.lights.items()
        inside = dataset.row_numbers[(low < x[:, feature]) & (x[:, feature] <= high)]
        assert sorted(selected_numbers(window.document.scene.selection)) == sorted(inside)
    assert 0 < len(selected_numbers(window.document.scene.selection)) < len(x)


def test_a_cut_is_dragged_and_a_node_and_a_feature_are_clicked(make_window, settle, qtbot):
    data = {"kind": "table", "bundled": "diabetes", "holdout": 0}
    panels = {"splits": {"view": "both"}}
    window = make_window({"data": data, "models": [{"kind": "tree"}], "panels": panels})
    canvas, left = window.board.cards["splits"].canvas, Qt.MouseButton.LeftButton

    def plot(key):
        return next(it for it in canvas.figure.layout.plots() if it.key == key)

    def click(key, spot):
        west, east, south, north = plot(key).spots[spot].extent
        at = canvas.position_of(key, (west + east) / 2, (south + north) / 2)
        qtbot.mouseClick(canvas, left, pos=at.toPoint())
        settle(window)

    start, end = (canvas.position_of("gain", x, 500).toPoint() for x in (4.6, 5.2))
    qtbot.mousePress(canvas, left, pos=start)
    qtbot.mouseMove(canvas, end)
    qtbot.waitUntil(lambda: "% of the tree's" in plot("gain").subtitle)
    qtbot.mouseRelease(canvas, left, pos=end)
    settle(window)
    assert abs(plot("rows").handles[0].x - 5.2) < 0.05

    click("features", 1)
    assert plot("gain").title == "bmi ≤ 27.25"
    click("diagram", 1)
    settings = window.document.scene.panels["splits"]
    assert (settings.node, settings.feature, settings.threshold) == (2, "", None)
    assert plot("cuts").title == "After 2 splits"


def test_a_click_on_a_draw_selects_its_row_in_every_sample(make_window, settle):
    data, panels = {"kind": "table", "bundled": "iris"}, {"bootstrap": {"samples": 3}}
    window = make_window({"data": data, "models": [{"kind": "forest"}], "panels": panels})
    plot, canvas = plot_of(window, "bootstrap"), window.board.cards["bootstrap"].canvas
    spot = plot.spots[20]
    across, up = np.reshape(spot.extent, (2, 2)).mean(axis=1)
    at = canvas.position_of(plot.key, across, up).toPoint()
    QTest.mouseClick(canvas, Qt.MouseButton.LeftButton, pos=at)
    settle(window)
    [number] = selected_numbers(window.document.scene.selection)
    assert f"row {number} " in f"{spot.readout} "
    marks = plot_of(window, "bootstrap").marks
    [outlines] = [it for it in marks if isinstance(it, Bars) and it.edge]
    assert ((outlines.left + outlines.right) / 2).round().tolist() == [across] * 3
