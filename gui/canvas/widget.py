"""A figure on the screen, and what the pointer does with it."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from PySide6.QtCore import QEvent, QPointF, Qt, QTimer, Signal
from PySide6.QtGui import QMouseEvent, QNativeGestureEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QApplication, QWidget

from engine.plotting.arrange import arrange
from engine.plotting.framing import in_view, view_of, zoom_keys
from engine.plotting.marks import Figure, Handle, Plot, Region, Tube
from engine.plotting.page.placing import Placed
from engine.plotting.page.readout import card_shapes, handle_at, named, readings, row_at, spot_at
from engine.plotting.page.shapes import Blocks, Box
from engine.plotting.page.sheet import Sheet
from engine.plotting.page.tubes import tube_picture
from engine.plotting.theme import Look, Theme, load_theme
from engine.scene.panel_settings import PanelSettings
from gui.canvas.view import Layer, PageView
from gui.lettering import measure

Tool = Callable[[Plot, float, float, Qt.MouseButton, Qt.KeyboardModifier], None]
"""Called on each press, move and release in a plot of features. A release has no buttons."""

_Cursor, _Modifier = Qt.CursorShape, Qt.KeyboardModifier
_PINCH = Qt.NativeGestureType.ZoomNativeGesture
_JOINING = _Modifier.ShiftModifier | _Modifier.ControlModifier
_PIXELS_PER_POINT = 4 / 3
_ZOOM_PER_NOTCH = 1.25
_GESTURE_MILLISECONDS = 600
"""A pause this long in turning the wheel or pinching starts another undo step."""
_CRAMPED = (34, 21)
"""Width and height in ems."""
_LEGIBLE_PIXELS = 10


@dataclass
class _Drag:
    """A press in a plot. With no tool or handle, it is a click until it pans or brushes."""

    start: Placed
    last: QPointF
    tool: Tool | None = None
    handle: Handle | None = None
    has_moved: bool = False
    brushes: bool = False


class Canvas(QWidget):
    """Shows a figure in a panel's view. A zoom is only asked for, and comes back by `set_view`."""

    resized = Signal()
    edited = Signal(object)
    zoomed = Signal(object, object)
    """The panel's new zoom, and a token that is the same throughout one gesture."""
    dragging = Signal(bool)
    lit = Signal(object)
    picked = Signal(object, bool)
    """The numbers of the rows that were clicked, and whether they join the selection."""
    brushed = Signal(object, object)
    """A plot, and the extent in it whose rows are to be selected."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.tool: Tool | None = None
        self.figure = Figure()
        self._panel = PanelSettings(kind="")
        self._theme, self._text_size = load_theme(), 10.0
        self._arranged: tuple[Sheet, list[Placed]] = self._sheet(), []
        self._pointer: QPointF | None = None
        self._drag: _Drag | None = None
        self._lit: Region | None = None
        self._gesture = object()
        self._gesturing = QTimer(self, singleShot=True, interval=_GESTURE_MILLISECONDS)
        self._stale = QTimer(self, singleShot=True, interval=0)
        self._stale.timeout.connect(self._lay_out)
        self.view = PageView(self)
        self.view.exposed.connect(self._catch_up)
        self.view.failed.connect(self._fail, Qt.ConnectionType.QueuedConnection)
        self.setMouseTracking(True)
        self.setMinimumSize(60, 40)

    def show_figure(self, figure: Figure) -> None:
        """It is laid out once the present events are over, as one of them may replace it."""
        self.figure = figure
        self._stale.start()

    def prepare(self, figure: Figure) -> None:
        """Count the tubes of a figure that is about to be shown. Call it off the GUI thread."""
        sheet, plots = self._arranged
        places = {placed.plot.key: placed for placed in plots}
        for plot in in_view(figure, self._panel).layout.plots():
            for mark in plot.marks:
                if isinstance(mark, Tube) and plot.key in places:
                    tube_picture(mark, replace(places[plot.key], plot=plot), sheet)

    def set_view(self, panel: PanelSettings) -> None:
        """Take a panel's ranges, labels and zoom."""
        earlier, self._panel = self._panel, panel
        if panel is not earlier and view_of(panel) != view_of(earlier):
            self._stale.start()

    def set_style(self, theme: Theme, text_size: float) -> None:
        """`text_size` is in points. Lines and symbols grow with it."""
        self._theme, self._text_size = theme, text_size
        self._stale.start()

    def look(self) -> Look:
        em = self._em()
        return Look(self._theme, self.width() / em, self.height() / em)

    def reset_zoom(self) -> None:
        self.zoomed.emit({}, None)

    def position_of(self, key: str, x: float, y: float) -> QPointF:
        """Where in the widget a data point of the plot called `key` is."""
        placed = next(placed for placed in self._plots() if placed.plot.key == key)
        return QPointF(placed.across(x), placed.down(y)) / self.devicePixelRatioF()

    def _page(self) -> Box:
        ratio = self.devicePixelRatioF()
        return Box(0, 0, self.width() * ratio, self.height() * ratio).snapped()

    def _em(self) -> float:
        """In a cramped panel the text gives way, to leave room for the plots."""
        wanted = self._text_size * _PIXELS_PER_POINT
        fitting = min(self.width() // _CRAMPED[0], self.height() // _CRAMPED[1])
        least = min(0.8 * wanted, max(1.2 * fitting, _LEGIBLE_PIXELS))
        return min(wanted, max(fitting, least))

    def _sheet(self) -> Sheet:
        return Sheet(self._theme, self._em() * self.devicePixelRatioF(), measure, live=True)

    def _plots(self) -> list[Placed]:
        self._catch_up()
        return self._arranged[1]

    def _catch_up(self) -> None:
        if self._stale.isActive() or self._arranged[0] != self._sheet():
            self._lay_out()

    def _lay_out(self) -> None:
        self._stale.stop()
        sheet, page = self._sheet(), self._page()
        try:
            arrangement = arrange(in_view(self.figure, self._panel), page, sheet)
            self.view.put(arrangement, page, self._theme.paper)
            self._arranged = sheet, arrangement.plots
            if self._pointer is not None and not self._drag:
                self._hover(self._pointer)
        except Exception as failure:
            self._arranged = sheet, []
            self._fail(failure)

    def _fail(self, failure: Exception) -> None:
        sys.excepthook(type(failure), failure, failure.__traceback__)
        if self.figure.layout.cells:
            self.figure = Figure(note=f"Forestscope failed to draw this ({failure!r:.200}).")
            self._lay_out()

    def _on_page(self, position: QPointF) -> tuple[float, float]:
        return position.x() * self.devicePixelRatioF(), position.y() * self.devicePixelRatioF()

    def _under(self, position: QPointF) -> Placed | None:
        """The plot at a position, or just beside it with a handle in reach.

        It goes by what is on the screen, so that a burst of wheel events is laid out only once.
        """
        at, (sheet, plots) = self._on_page(position), self._arranged
        inside = (placed for placed in plots if placed.area.holds(*at))
        beside = (
            p for p in plots if p.area.grown(0.5 * sheet.em).holds(*at) and handle_at(p, *at, sheet)
        )
        return next(inside, None) or next(beside, None)

    def _tool_for(self, placed: Placed) -> Tool | None:
        return self.tool if placed.plot.features else None

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.view.setGeometry(self.rect())
        self._stale.start()
        self.resized.emit()

    def event(self, event: QEvent) -> bool:
        """pyqtgraph knows no pinch."""
        if isinstance(event, QNativeGestureEvent) and event.gestureType() == _PINCH:
            self._magnify(event, max(1 + event.value(), 0.1))
            return True
        return super().event(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        turn = event.angleDelta()
        # Some systems turn the wheel sideways while Shift is held.
        if abs(turn.y()) >= abs(turn.x()) or event.modifiers() & _Modifier.ShiftModifier:
            self._magnify(event, _ZOOM_PER_NOTCH ** (max(turn.x(), turn.y(), key=abs) / 120))
        elif placed := self._under(event.position()):
            self._pan(placed, QPointF(event.pixelDelta().x() or turn.x() / 4, 0))

    def _magnify(self, event: QWheelEvent | QNativeGestureEvent, factor: float) -> None:
        """Shift holds the vertical axis still, and Control the horizontal."""
        self._pointer = event.position()
        if placed := self._under(event.position()):
            holds = (_Modifier.ControlModifier, _Modifier.ShiftModifier)
            scales = [None if event.modifiers() & hold else 1 / factor for hold in holds]
            layer = self.view.layer_over(placed, self._panel.zoom)
            layer.scaleBy(scales, layer.beneath(*self._on_page(event.position())))
            self._ask_for_zoom(placed.plot, layer)

    def _pan(self, placed: Placed, step: QPointF) -> None:
        if placed in self._arranged[1]:
            layer = self.view.layer_over(placed, self._panel.zoom)
            layer.translateBy(layer.beneath(0, 0) - layer.beneath(*self._on_page(step)))
            self._ask_for_zoom(placed.plot, layer)

    def _ask_for_zoom(self, plot: Plot, layer: Layer) -> None:
        if not (self._drag or self._gesturing.isActive()):
            self._gesture = object()
        self._gesturing.start()
        zoom = dict(self._panel.zoom)
        for key, shares in zip(zoom_keys(plot), layer.shares(), strict=True):
            low, high = (abs(round(share, 7)) for share in shares)
            zoom[key] = low, high
            if high - low > 0.999:
                del zoom[key]
        # Whether or not the zoom is granted, the layer has to go back to the page's pixels.
        self._stale.start()
        self.zoomed.emit(zoom, self._gesture)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        placed = self._under(event.position())
        tool = (
            self._tool_for(placed)
            if placed and event.button() != Qt.MouseButton.MiddleButton
            else None
        )
        if self._drag:
            return
        if placed is None or (event.button() == Qt.MouseButton.RightButton and not tool):
            event.ignore()
            return
        at = self._on_page(event.position())
        handle = None if tool else handle_at(placed, *at, self._sheet())
        self._drag, self._gesture = _Drag(placed, event.position(), tool, handle), object()
        self._drag.brushes = not (tool or handle) and self._brushes(placed.plot, event)
        self.view.put_readout([])
        if tool:
            self._follow(self._drag, event)
        elif handle:
            self.dragging.emit(True)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._drag:
            self._follow(self._drag, event)
        else:
            self._hover(event.position())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        drag = self._drag
        if drag is None or event.buttons():
            event.ignore()
            return
        self._drag = None
        if drag.tool:
            self._follow(drag, event)
        elif drag.handle or (drag.brushes and drag.has_moved):
            self.dragging.emit(False)
        if not (drag.tool or drag.has_moved) and (placed := self._under(drag.last)):
            self._click(placed, drag, bool(event.modifiers() & _JOINING))
        self._hover(event.position())

    def _brushes(self, plot: Plot, event: QMouseEvent) -> bool:
        """A drag among rows selects them, but in a zoomed plot only with Shift, as it pans."""
        pans = self._panel.zoom.keys() & zoom_keys(plot) and not event.modifiers() & _JOINING
        return plot.rows is not None and event.button() == Qt.MouseButton.LeftButton and not pans

    def _click(self, placed: Placed, drag: _Drag, joins: bool) -> None:
        """A row beneath a handle can be clicked too. A click on no row selects none."""
        at = self._on_page(drag.last)
        spot = None if drag.handle else spot_at(placed, *at)
        if spot and spot.click:
            self.edited.emit(spot.click)
        if spot and spot.rows:
            self.picked.emit(spot.rows().tolist(), joins)
        elif (number := row_at(placed, *at, self._sheet())) is not None:
            self.picked.emit([number], joins)
        elif placed.plot.rows and not (drag.handle or (spot and spot.click)):
            self.picked.emit([], joins)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        placed = self._under(event.position())
        if placed and self._tool_for(placed):
            self.mousePressEvent(event)
        elif self._panel.zoom:
            self.reset_zoom()
        else:
            event.ignore()

    def hideEvent(self, event: QEvent) -> None:
        self._drag = None  # The release will never come.

    def leaveEvent(self, event: QEvent) -> None:
        self._hover(None)

    def _follow(self, drag: _Drag, event: QMouseEvent) -> None:
        """Carry a drag on in its plot, which may belong to a newer figure by now."""
        placed = next((p for p in self._plots() if p.plot.key == drag.start.plot.key), drag.start)
        area, (across, down) = placed.area, self._on_page(event.position())
        x, y = placed.data_at(
            min(max(across, area.left), area.right), min(max(down, area.top), area.bottom)
        )
        step = event.position() - drag.last
        if drag.tool:
            drag.tool(placed.plot, x, y, event.buttons(), event.modifiers())
        elif drag.handle:
            drag.has_moved = True
            self.edited.emit(drag.handle.move(x, y))
        elif drag.has_moved or step.manhattanLength() >= QApplication.startDragDistance():
            begins, drag.has_moved = not drag.has_moved, True
            if not drag.brushes:
                drag.last = event.position()
                self._pan(placed, step)
                self.setCursor(
                    _Cursor.ClosedHandCursor if self._panel.zoom else _Cursor.ArrowCursor
                )
            elif placed.plot.rows:
                if begins:
                    self.dragging.emit(True)
                self._brush(placed, drag.start.data_at(*self._on_page(drag.last)), (x, y))

    def _brush(self, placed: Placed, start: tuple[float, float], end: tuple[float, float]) -> None:
        (left, right), (bottom, top) = map(sorted, zip(start, end, strict=True))
        sides = placed.across(left), placed.down(top), placed.across(right), placed.down(bottom)
        box, accent, line = np.array([sides]), self._theme.accent, self._sheet().hairline
        self.view.put_readout([Blocks(box, accent, 0.12), Blocks(box, None, 1.0, accent, line)])
        self.brushed.emit(placed.plot, (left, right, bottom, top))

    def _hover(self, position: QPointF | None) -> None:
        self._pointer = position
        cursor, region, card = None, None, []
        if position is not None and (placed := self._under(position)):
            at, sheet = self._on_page(position), self._sheet()
            spot, handle = spot_at(placed, *at), handle_at(placed, *at, sheet)
            region = spot.lights if spot else None
            rows = readings(named(placed, self._arranged[1]), *at, sheet)
            if rows and not self._tool_for(placed):
                card = list(card_shapes(rows, placed, *at, self._page(), sheet))
            if self._tool_for(placed):
                cursor = _Cursor.CrossCursor
            elif handle:
                cursor = _Cursor.SizeHorCursor if handle.y is None else _Cursor.SizeAllCursor
            elif (spot and (spot.click or spot.rows)) or row_at(placed, *at, sheet):
                cursor = _Cursor.PointingHandCursor
            elif self._panel.zoom.keys() & zoom_keys(placed.plot):
                cursor = _Cursor.OpenHandCursor
        if cursor is None:
            self.unsetCursor()
        else:
            self.setCursor(cursor)
        if region != self._lit:
            self._lit = region
            self.lit.emit(region)
        self.view.put_readout(card)
