import itertools
import threading

import numpy as np
import pyqtgraph as pg
import pytest
from PySide6.QtCore import QLineF, QPoint, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QNativeGestureEvent, QPointingDevice, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from shiboken6 import wrapInstance

from engine.export.formats import pdf_bytes
from engine.export.options import ExportOptions
from engine.export.pages import Page
from engine.plotting.marks import (
    Axis,
    Band,
    Bars,
    Figure,
    Handle,
    Image,
    Line,
    Plot,
    Points,
    Scale,
    Spot,
    Subplots,
    Text,
    Tube,
)
from engine.plotting.page import tubes
from engine.plotting.page.shapes import Stroke
from engine.plotting.theme import load_theme
from engine.scene.panel_settings import PanelSettings
from gui.canvas import Canvas
from gui.canvas.strokes import Primitives, cut, thinned

LEFT = Qt.MouseButton.LeftButton
X = np.linspace(0, 10, 500)
RED = "#ff0000"
REDS = Scale(0, 1, (RED, RED))
RGB = QImage.Format.Format_RGB32


def figure(*marks, **details):
    x, y = Axis(0, 10, link="x"), Axis(0, 10)
    return Figure(Subplots(((Plot("top", x, y, marks, **details),), (Plot("below", x, y, ()),))))


@pytest.fixture
def canvas(qtbot):
    widget = Canvas()
    qtbot.addWidget(widget)
    widget.zoomed.connect(lambda zoom, _: widget.set_view(PanelSettings(kind="", zoom=zoom)))
    widget.resize(600, 600)
    widget.show_figure(figure())
    with qtbot.waitExposed(widget):
        widget.show()
    return widget


def at(canvas, x, y, key="top"):
    return canvas.position_of(key, x, y).toPoint()


def colour_at(canvas, x, y):
    return canvas.grab().toImage().pixelColor(at(canvas, x, y)).name()


def record(signal):
    seen = []
    signal.connect(seen.append)
    return seen


def scroll(canvas, point, notches, sideways=0, keys=Qt.KeyboardModifier.NoModifier):
    phase = Qt.ScrollPhase.NoScrollPhase
    turn, buttons = 120 * QPoint(sideways, notches), Qt.MouseButton.NoButton
    event = QWheelEvent(QPointF(point), QPointF(point), QPoint(), turn, buttons, keys, phase, False)
    QApplication.sendEvent(canvas, event)


def drag(qtbot, canvas, start, end):
    qtbot.mousePress(canvas, LEFT, pos=start)
    qtbot.mouseMove(canvas, end)
    qtbot.mouseRelease(canvas, LEFT, pos=end)


@pytest.mark.parametrize(
    "mark",
    [
        Line(X, X + 4, RED, width=4),
        Line(X, 7 + np.random.default_rng(0).normal(0, 0.2, 500), RED, width=4),
        Band(X, X + 3, X + 5, RED, opacity=1),
        Points(np.array([3.0, np.nan]), np.array([7.0, 1]), RED, size=np.array([9.0, 2])),
        Bars(*np.array([[2.0], [4], [6], [8]]), RED),
        Image(np.array([[np.nan, np.nan], [1, np.nan]]), (0, 10, 0, 10), Scale(0, 1, (RED, RED))),
    ],
)
def test_marks_are_painted_where_their_data_is(canvas, mark):
    canvas.show_figure(figure(mark))
    assert QColor(colour_at(canvas, 3, 7)).green() < 10
    assert colour_at(canvas, 7, 3) == "#ffffff"


def test_the_style_sets_the_paper_and_the_room(canvas):
    canvas.set_style(load_theme("dark"), 12)
    assert colour_at(canvas, 5, 5) == load_theme("dark").paper
    assert canvas.look().width == pytest.approx(37.5)


def test_hovering_draws_a_card_until_the_pointer_leaves(qtbot, canvas):
    canvas.show_figure(figure(Line(X, X, RED, label="Mean")))
    qtbot.mouseMove(canvas, QPoint(2, 2))
    plain = canvas.grab().toImage()
    qtbot.mouseMove(canvas, at(canvas, 3, 7))
    qtbot.waitUntil(lambda: canvas.grab().toImage() != plain)
    qtbot.mouseMove(canvas, QPoint(2, 2))
    qtbot.waitUntil(lambda: canvas.grab().toImage() == plain)


def test_zoom_follows_links_outlasts_figures_pans_and_resets(qtbot, canvas):
    pointer, before = at(canvas, 3, 7), at(canvas, 4, 4, "below")
    scroll(canvas, pointer, 3)
    canvas.show_figure(figure())
    assert (at(canvas, 3, 7) - pointer).manhattanLength() <= 2
    after = at(canvas, 4, 4, "below")
    assert after.x() > before.x() + 20
    assert after.y() == before.y()
    drag(qtbot, canvas, pointer, pointer + QPoint(30, 20))
    assert (at(canvas, 3, 7) - pointer - QPoint(30, 20)).manhattanLength() <= 2
    qtbot.mouseDClick(canvas, LEFT, pos=pointer)
    assert at(canvas, 4, 4, "below") == before


def lengths(canvas):
    """How many pixels a unit takes, across and up."""
    step = canvas.position_of("top", 1, 0) - canvas.position_of("top", 0, 1)
    return np.array([step.x(), step.y()])


@pytest.mark.parametrize(
    ("notches", "sideways", "keys", "factors"),
    [
        (1, 0, Qt.KeyboardModifier.ShiftModifier, (1.25, 1)),
        (0, 1, Qt.KeyboardModifier.ShiftModifier, (1.25, 1)),
        (1, 0, Qt.KeyboardModifier.ControlModifier, (1, 1.25)),
        (-3, 0, Qt.KeyboardModifier.NoModifier, (1, 1)),
    ],
)
def test_keys_hold_an_axis_and_the_whole_is_the_limit(canvas, notches, sideways, keys, factors):
    before = lengths(canvas)
    scroll(canvas, at(canvas, 3, 7), notches, sideways, keys)
    assert lengths(canvas) / before == pytest.approx(factors, rel=1e-4)


def test_a_pinch_zooms_and_a_sideways_swipe_only_pans(canvas):
    pointer, before = canvas.position_of("top", 3, 7), lengths(canvas)
    kind, pad = Qt.NativeGestureType.ZoomNativeGesture, QPointingDevice.primaryPointingDevice()
    pinch = QNativeGestureEvent(kind, pad, 2, pointer, pointer, pointer, 0.5, QPointF())
    QApplication.sendEvent(canvas, pinch)
    scroll(canvas, pointer, 0, sideways=1)
    assert lengths(canvas) / before == pytest.approx(1.5, rel=1e-4)
    assert (canvas.position_of("top", 3, 7) - pointer).toPoint() == QPoint(30, 0)


def test_at_the_deepest_zoom_a_cells_edge_is_in_place_and_stays_in_its_plot(canvas):
    cells = np.where(np.arange(50) < 15, 1.0, np.nan)[None]
    canvas.show_figure(figure(Image(cells, (0, 10, 0, 10), REDS)))
    canvas.set_view(PanelSettings(kind="", zoom={"x:x": (0.2975, 0.3025)}))
    colours = [colour_at(canvas, x, 5) for x in (2.9745, 2.976, 2.9997, 3.0003)]
    assert colours == ["#ffffff", RED, RED, "#ffffff"]


def test_a_zoom_is_one_undo_step_of_the_scene_and_fits_nothing(qtbot, window, settle):
    document, canvas = window.document, window.board.cards["oob"].canvas
    results = [state.result for state in window.bridge.frames["oob"].numbers.states]
    whole, middle = canvas.position_of("curve", 2, 0), canvas.rect().center()
    for _ in range(3):
        scroll(canvas, middle, 1)
    low, high = document.scene.panels["oob"].zoom["x:curve"]
    assert high - low == pytest.approx(1.25**-3, rel=1e-4)
    zoomed = canvas.position_of("curve", 2, 0)
    drag(qtbot, canvas, middle, middle + QPoint(20, 0))
    settle(window)
    states = window.bridge.frames["oob"].numbers.states
    assert all(state.result is result for state, result in zip(states, results, strict=True))
    for place in (zoomed, whole):
        assert canvas.position_of("curve", 2, 0) != place
        document.undo()
        assert canvas.position_of("curve", 2, 0) == place
    assert not document.can_undo


def test_stopped_work_stays_stopped_through_a_zoom_but_not_an_edit(window, settle):
    window.bridge.stop()
    for changes, stopped in (
        ({"panels.oob.zoom": {"x:curve": (0, 0.5)}}, True),
        ({"seed": 5}, False),
    ):
        window.document.edit(changes)
        settle(window)
        assert window.bridge.stopped == stopped


def test_items_are_kept_updated_in_place_and_dropped_with_their_marks(qtbot, canvas):
    def curves():
        return [item for item in canvas.view.items() if isinstance(item, pg.PlotCurveItem)]

    canvas.show_figure(figure(Line(X, X, RED, width=4)))
    canvas.grab()
    [curve] = curves()
    canvas.show_figure(figure(Line(X, X + 4, RED, width=4)))
    assert (colour_at(canvas, 3, 3), colour_at(canvas, 3, 7)) == ("#ffffff", RED)
    assert curves() == [curve]
    canvas.show_figure(Figure(note="Nothing"))
    qtbot.waitUntil(lambda: not curves())


def test_repainting_only_what_changed_leaves_nothing_stale(qtbot, canvas):
    def on_screen():
        return canvas.screen().grabWindow(canvas.winId()).toImage().convertToFormat(RGB)

    random = np.random.default_rng(0)
    for _ in range(8):
        x, y = random.uniform(0, 10, (2, 3))
        marks = [Line(x, y, RED, 4), Points(x, y, RED, 9.0), Text(x[0], y[0], "Jagged", RED)]
        marks += [Bars(x[:1], x[1:2], y[:1], y[1:2], RED), Image(np.eye(2), (*x[:2], 0, 2), REDS)]
        canvas.show_figure(figure(*marks[random.integers(2) :], title="W" * int(x[2])))
        for _ in range(3):
            QApplication.processEvents()
        assert on_screen() == canvas.grab().toImage().convertToFormat(RGB)


def test_spots_light_and_click_but_a_drag_is_no_click(qtbot, canvas):
    canvas.show_figure(figure(spots=(Spot((2, 4, 6, 8), click={"seed": 1}, lights={0: (2, 4)}),)))
    edits, lights = record(canvas.edited), record(canvas.lit)
    qtbot.mouseMove(canvas, at(canvas, 3, 7))
    qtbot.waitUntil(lambda: lights == [{0: (2, 4)}])
    assert canvas.cursor().shape() == Qt.CursorShape.PointingHandCursor
    qtbot.mouseClick(canvas, LEFT, pos=at(canvas, 3, 7))
    drag(qtbot, canvas, at(canvas, 3, 7), at(canvas, 8, 2))
    assert (edits, lights[-1]) == ([{"seed": 1}], None)


def test_a_handle_is_dragged_within_its_plot(qtbot, canvas):
    canvas.show_figure(figure(handles=(Handle(3, None, lambda x, y: {"probe": x}),)))
    edits, drags = record(canvas.edited), record(canvas.dragging)
    drag(qtbot, canvas, at(canvas, 3, 7), QPoint(599, 100))
    assert (edits, drags) == ([{"probe": 10}], [True, False])


def test_a_tool_takes_the_pointer_in_plots_of_features(qtbot, canvas):
    canvas.show_figure(figure(features=(0,)))
    calls = []
    canvas.tool = lambda plot, x, y, buttons, keys: calls.append(
        (round(x), round(y), bool(buttons))
    )
    drag(qtbot, canvas, at(canvas, 3, 7), at(canvas, 5, 2))
    drag(qtbot, canvas, at(canvas, 3, 7, "below"), at(canvas, 5, 2, "below"))
    assert calls == [(3, 7, True), (5, 2, True), (5, 2, False)]


def test_a_prepared_tube_is_not_counted_on_the_gui_thread(canvas, monkeypatch):
    threads, count = [], tubes._picture
    monkeypatch.setattr(
        tubes,
        "_picture",
        lambda *given: threads.append(threading.current_thread()) or count(*given),
    )
    canvas.grab()
    coming = figure(Tube(X, np.full((100, 500), 7.0) + np.linspace(-1, 1, 100)[:, None], RED))
    worker = threading.Thread(target=canvas.prepare, args=(coming,))
    worker.start()
    worker.join()
    canvas.show_figure(coming)
    assert colour_at(canvas, 3, 7) != "#ffffff"
    assert threads == [worker]


def test_thinning_keeps_a_line_within_half_a_pixel():
    for y in (200 * np.sin(X), np.floor(X) * 30, np.where(X[251] == X, 300.0, 0)):
        kept = thinned(np.column_stack([90 * X, y]))
        assert len(kept) < 250
        assert np.abs(np.interp(90 * X, *kept.T) - y).max() < 0.5 * np.hypot(1, 200 / 90)


def dashes(xy):
    lines = Primitives(QLineF, 4)
    cut(Stroke(xy, RED, 1.0, (3, 2)), xy, lines)
    return lines.ndarray()


def test_dashes_run_on_through_short_segments_and_skip_gaps():
    xy = np.column_stack([np.arange(21.0), np.zeros(21)])
    xy[15] = np.nan
    pieces = dashes(xy)
    assert pieces[:, 0].tolist() == [0, 1, 2, 5, 6, 7, 10, 11, 12, 17, 18, 19]
    assert (pieces[:, 2] - pieces[:, 0] == 1).all()
    assert not len(dashes(xy * np.nan))
    assert len(dashes(np.array([[0.0, 0], [5000, 0]]))) == 1000


EXTREMES = [0.0, 1, -3, 1e-300, 1e150, -1e150, np.nan, np.inf, -np.inf]


@pytest.mark.parametrize("seed", range(20))
def test_both_painters_take_any_numbers_at_any_size(canvas, seed):
    random = np.random.default_rng(seed)
    count = random.choice([0, 1, 2, 200])
    a, b, c, d = random.choice(EXTREMES, (4, count))
    kinds = random.choice(["number", "whole", "log", "date", "percent"], 2)
    x, y = (Axis(*random.choice(EXTREMES[:6], 2).tolist(), "$a_$\x00", kind) for kind in kinds)
    scale = Scale(*random.choice(EXTREMES[:6], 2).tolist(), "magma")
    marks = (
        Image(np.vstack([a, b]), (0, 1, 0, 1), scale, label="image"),
        Tube(np.linspace(0, 1, count), np.vstack([a, b]), RED),
        *(Line(a, b, RED, dash=dash, label="line") for dash in ("solid", "dashed")),
        Band(a, b, c, RED, label="band", stacked=True),
        Points(a, b, RED, label="points"),
        Bars(a, b, c, d, RED, edge=RED, rounded=bool(seed % 2)),
        Text(1, np.nan, "text", RED),
    )
    odd = Figure(Subplots(((Plot("top", x, y, marks), None), (Subplots(()),))), scale=scale)
    canvas.resize(*random.choice([60, 130, 500], 2))
    canvas.show_figure(odd)
    QTest.mouseMove(canvas, canvas.rect().center() / 2)
    assert canvas.grab().size() == canvas.size()
    options = ExportOptions(width=random.choice([3.0, 12]).item(), height=3, dpi=50)
    assert pdf_bytes([Page({"oob": lambda look: odd})], options).startswith(b"%PDF")


def test_a_figure_that_cannot_be_drawn_says_so_and_the_next_one_shows(qtbot, canvas):
    with qtbot.captureExceptions() as reported:
        canvas.show_figure(figure(Line(X, X[:9], RED)))
        canvas.grab()
    assert [kind for kind, *_ in reported] == [ValueError]
    assert "failed to draw" in canvas.figure.note
    canvas.show_figure(figure(Band(X, X + 3, X + 5, RED, opacity=1)))
    assert colour_at(canvas, 3, 7) == RED


def test_an_item_that_cannot_be_painted_says_so(qtbot, canvas, monkeypatch):
    monkeypatch.setattr(pg.ImageItem, "paint", lambda *given: 1 / 0)
    with qtbot.captureExceptions() as reported:
        canvas.show_figure(figure(Image(np.ones((2, 2)), (0, 10, 0, 10), Scale(0, 1, "magma"))))
        qtbot.waitUntil(lambda: "failed to draw" in canvas.figure.note)
    assert {kind for kind, *_ in reported} == {ZeroDivisionError}


def test_tiles_are_one_image_with_each_cell_in_its_place(canvas):
    axis, cells = Axis(0, 10), np.array([[1, np.nan], [np.nan, np.nan]])
    extents = {"a": (0, 10, 0, 10), "b": (10, 0, 10, 0), "c": (-1e150, 1e150, 0, 10)}
    tiles = tuple(
        Plot(key, axis, axis, (Image(cells, extent, REDS),), framed=False, square=True)
        for key, extent in extents.items()
    )
    canvas.show_figure(Figure(Subplots((tiles,), tight=True)))
    picture = canvas.grab().toImage()
    for key, red in (("a", (4.8, 4.8)), ("b", (5.2, 5.2))):
        for point in itertools.product((4.8, 5.2), repeat=2):
            assert (picture.pixelColor(at(canvas, *point, key)).name() == RED) == (point == red)
    assert sum(isinstance(item, pg.ImageItem) for item in canvas.view.items()) == 1


def test_memory_that_bars_have_outgrown_is_no_longer_taken_for_rectangles():
    """Or dots whose array came to lie there would fail to paint."""
    bars = Primitives(QRectF, 4)
    bars.resize(2)
    bars.drawargs()
    outgrown = bars.ndarray()
    bars.resize(3)
    assert type(wrapInstance(outgrown.ctypes.data, QLineF)) is QLineF
