"""What the pointer does with a figure on the screen."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QEvent, QPointF, Qt, QTimer, Signal
from PySide6.QtGui import QMouseEvent, QNativeGestureEvent, QWheelEvent
from PySide6.QtWidgets import QApplication, QWidget

from engine.plotting.framing import zoom_keys
from engine.plotting.marks import Handle, Plot, Region
from engine.plotting.page.placing import Placed
from engine.plotting.page.readout import card_shapes, handle_at, named, readings, row_at, spot_at
from engine.plotting.page.shapes import Blocks
from gui.canvas.drawing import Drawing
from gui.canvas.view import Layer

Tool = Callable[[Plot, float, float, Qt.MouseButton, Qt.KeyboardModifier], None]
"""Called on each press, move and release in a plot of features. A release has no buttons."""

_Cursor, _Modifier = Qt.CursorShape, Qt.KeyboardModifier
_PINCH = Qt.NativeGestureType.ZoomNativeGesture
_JOINING = _Modifier.ShiftModifier | _Modifier.ControlModifier
_ZOOM_PER_NOTCH = 1.25
_GESTURE_MILLISECONDS = 600
"""A pause this long in turning the wheel or pinching starts another undo step."""


@dataclass
class _Drag:
    """A press in a plot. With no tool or handle, it is a click until it pans or brushes."""

    start: Placed
    last: QPointF
    tool: Tool | None = None
    handle: Handle | None = None
    has_moved: bool = False
    brushes: bool = False


class Canvas(Drawing):
    """Turns gestures into requests. A zoom is only asked for, and comes back by `set_view`."""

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
        self._pointer: QPointF | None = None
        self._drag: _Drag | None = None
        self._lit: Region | None = None
        self._gesture = object()
        self._gesturing = QTimer(self, singleShot=True, interval=_GESTURE_MILLISECONDS)
        self.setMouseTracking(True)

    def reset_zoom(self) -> None:
        self.zoomed.emit({}, None)

    def drop_gesture(self) -> None:
        """Forget a press that has turned out to be meant for something else."""
        self._drag = None

    def _follow_layout(self) -> None:
        if self._pointer is not None and not self._drag:
            self.hover(self._pointer)

    def plot_under(self, position: QPointF) -> Placed | None:
        """The plot at a position, or just beside it with a handle in reach.

        It goes by what is on the screen, so that a burst of wheel events is laid out only once.
        """
        at, (sheet, plots) = self.on_page(position), self._arranged
        inside = (placed for placed in plots if placed.area.holds(*at))
        beside = (
            p for p in plots if p.area.grown(0.5 * sheet.em).holds(*at) and handle_at(p, *at, sheet)
        )
        return next(inside, None) or next(beside, None)

    def tool_for(self, placed: Placed) -> Tool | None:
        return self.tool if placed.plot.features else None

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
        elif placed := self.plot_under(event.position()):
            self._pan(placed, QPointF(event.pixelDelta().x() or turn.x() / 4, 0))

    def _magnify(self, event: QWheelEvent | QNativeGestureEvent, factor: float) -> None:
        """Shift holds the vertical axis still, and Control the horizontal."""
        self._pointer = event.position()
        if placed := self.plot_under(event.position()):
            holds = (_Modifier.ControlModifier, _Modifier.ShiftModifier)
            scales = [None if event.modifiers() & hold else 1 / factor for hold in holds]
            layer = self.view.layer_over(placed, self._panel.zoom)
            layer.scaleBy(scales, layer.beneath(*self.on_page(event.position())))
            self._ask_for_zoom(placed.plot, layer)

    def _pan(self, placed: Placed, step: QPointF) -> None:
        if placed in self._arranged[1]:
            layer = self.view.layer_over(placed, self._panel.zoom)
            layer.translateBy(layer.beneath(0, 0) - layer.beneath(*self.on_page(step)))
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
        placed = self.plot_under(event.position())
        tool = (
            self.tool_for(placed)
            if placed and event.button() != Qt.MouseButton.MiddleButton
            else None
        )
        if self._drag:
            return
        if placed is None or (event.button() == Qt.MouseButton.RightButton and not tool):
            event.ignore()
            return
        at = self.on_page(event.position())
        handle = None if tool else handle_at(placed, *at, self.sheet())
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
            self.hover(event.position())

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
        if not (drag.tool or drag.has_moved) and (placed := self.plot_under(drag.last)):
            self._click(placed, drag, bool(event.modifiers() & _JOINING))
        self.hover(event.position())

    def _brushes(self, plot: Plot, event: QMouseEvent) -> bool:
        """A drag among rows selects them, but in a zoomed plot only with Shift, as it pans."""
        pans = self._panel.zoom.keys() & zoom_keys(plot) and not event.modifiers() & _JOINING
        return plot.rows is not None and event.button() == Qt.MouseButton.LeftButton and not pans

    def _click(self, placed: Placed, drag: _Drag, joins: bool) -> None:
        """A row beneath a handle can be clicked too. A click on no row selects none."""
        at = self.on_page(drag.last)
        spot = None if drag.handle else spot_at(placed, *at)
        if spot and spot.click:
            self.edited.emit(spot.click)
        if spot and spot.rows:
            self.picked.emit(spot.rows().tolist(), joins)
        elif (number := row_at(placed, *at, self.sheet())) is not None:
            self.picked.emit([number], joins)
        elif placed.plot.rows and not (drag.handle or (spot and spot.click)):
            self.picked.emit([], joins)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        placed = self.plot_under(event.position())
        if placed and self.tool_for(placed):
            self.mousePressEvent(event)
        elif self._panel.zoom:
            self.reset_zoom()
        else:
            event.ignore()

    def hideEvent(self, event: QEvent) -> None:
        self._drag = None  # The release will never come.

    def leaveEvent(self, event: QEvent) -> None:
        self.hover(None)

    def _follow(self, drag: _Drag, event: QMouseEvent) -> None:
        """Carry a drag on in its plot, which may belong to a newer figure by now."""
        placed = next((p for p in self.plots() if p.plot.key == drag.start.plot.key), drag.start)
        area, (across, down) = placed.area, self.on_page(event.position())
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
                self._brush(placed, drag.start.data_at(*self.on_page(drag.last)), (x, y))

    def _brush(self, placed: Placed, start: tuple[float, float], end: tuple[float, float]) -> None:
        (left, right), (bottom, top) = map(sorted, zip(start, end, strict=True))
        sides = placed.across(left), placed.down(top), placed.across(right), placed.down(bottom)
        box, accent, line = np.array([sides]), self._theme.accent, self.sheet().hairline
        self.view.put_readout([Blocks(box, accent, 0.12), Blocks(box, None, 1.0, accent, line)])
        self.brushed.emit(placed.plot, (left, right, bottom, top))

    def hover(self, position: QPointF | None) -> None:
        self._pointer = position
        cursor, region, card = None, None, []
        if position is not None and (placed := self.plot_under(position)):
            at, sheet = self.on_page(position), self.sheet()
            spot, handle = spot_at(placed, *at), handle_at(placed, *at, sheet)
            region = spot.lights if spot else None
            rows = readings(named(placed, self._arranged[1]), *at, sheet)
            if rows and not self.tool_for(placed):
                card = list(card_shapes(rows, placed, *at, self.page(), sheet))
            if self.tool_for(placed):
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
