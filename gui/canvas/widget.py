"""A figure on the screen, and what the pointer does with it."""

import sys
from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QApplication, QWidget

from engine.plotting.arrange import Arrangement, arrange
from engine.plotting.marks import Figure, Handle, Plot, Region, Tube
from engine.plotting.page.placing import Placed
from engine.plotting.page.readout import card_shapes, handle_at, named, readings, spot_at
from engine.plotting.page.shapes import Box
from engine.plotting.page.sheet import Sheet
from engine.plotting.page.tubes import tube_picture
from engine.plotting.page.zoom import Zoom, axis_names, moved, zoomed
from engine.plotting.theme import Look, Theme, load_theme
from gui.canvas.painter import paint_shapes
from gui.canvas.surface import Surface
from gui.lettering import measure

Tool = Callable[[Plot, float, float, Qt.MouseButton, Qt.KeyboardModifier], None]
"""Called on each press, move and release in a plot of features. A release has no buttons."""

_Cursor = Qt.CursorShape
_PIXELS_PER_POINT = 4 / 3
_ZOOM_PER_NOTCH = 1.25
_CRAMPED = (34, 21)
"""Width and height in ems."""
_LEGIBLE_PIXELS = 10


@dataclass
class _Drag:
    """A press in a plot. With no tool or handle, it is a click until it pans."""

    start: Placed
    last: QPointF
    tool: Tool | None = None
    handle: Handle | None = None
    panning: bool = False


class Canvas(QWidget):
    """Shows a figure. It is painted once into an image, so hovering only costs the read-out."""

    resized = Signal()
    edited = Signal(object)
    dragging = Signal(bool)
    lit = Signal(object)

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.tool: Tool | None = None
        self.figure = Figure()
        self.zoom: Zoom = {}
        self._theme, self._text_size = load_theme(), 10.0
        self._arranged, self._stale = (self._sheet(), Arrangement([], [])), True
        self._image, self._painted = QImage(), False
        self._pointer: QPointF | None = None
        self._drag: _Drag | None = None
        self._lit: Region | None = None
        self._surface = Surface(self, self._paint)
        self.setMouseTracking(True)
        self.setMinimumSize(60, 40)

    def show_figure(self, figure: Figure) -> None:
        self.figure = figure
        self._invalidate()
        if self._lit is not None and not self._drag:
            self._hover(self._pointer)

    def prepare(self, figure: Figure) -> None:
        """Count the tubes of a figure that is about to be shown. Call it off the GUI thread."""
        sheet, arrangement = self._arranged
        places = {placed.plot.key: placed for placed in arrangement.plots}
        for plot in zoomed(figure, self.zoom).layout.plots():
            for mark in plot.marks:
                if isinstance(mark, Tube) and plot.key in places:
                    tube_picture(mark, places[plot.key]._replace(plot=plot), sheet)

    def set_style(self, theme: Theme, text_size: float) -> None:
        """`text_size` is in points. Lines and symbols grow with it."""
        self._theme, self._text_size = theme, text_size
        self._invalidate()

    def look(self) -> Look:
        em = self._em()
        return Look(self._theme, self.width() / em, self.height() / em)

    def reset_zoom(self) -> None:
        self._set_zoom({})

    def position_of(self, key: str, x: float, y: float) -> QPointF:
        """Where in the widget a data point of the plot called `key` is."""
        placed = next(placed for placed in self._plots() if placed.plot.key == key)
        return QPointF(placed.across(x), placed.down(y)) / self.devicePixelRatioF()

    def _set_zoom(self, zoom: Zoom) -> None:
        if zoom != self.zoom:
            self.zoom = zoom
            self._invalidate()

    def _invalidate(self) -> None:
        self._stale = True
        self._surface.redraw()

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

    def _arrangement(self) -> Arrangement:
        sheet = self._sheet()
        if self._stale or self._arranged[0] != sheet:
            self._arranged = sheet, arrange(zoomed(self.figure, self.zoom), self._page(), sheet)
            self._stale = self._painted = False
        return self._arranged[1]

    def _plots(self) -> list[Placed]:
        return self._arrangement().plots

    def _paint(self, painter: QPainter) -> None:
        try:
            self._draw(painter)
        except Exception as failure:
            # Let through Qt's own painting, it would crash the whole window.
            sys.excepthook(type(failure), failure, failure.__traceback__)
            painter.fillRect(self._surface.rect(), QColor(self._theme.paper))
            if self.figure.layout.cells:
                self.show_figure(
                    Figure(note=f"Forestscope failed to draw this ({failure!r:.200}).")
                )

    def _draw(self, painter: QPainter) -> None:
        shapes, page, ratio = self._arrangement().shapes, self._page(), self.devicePixelRatioF()
        if not self._painted:
            if (self._image.width(), self._image.height()) != (page.width, page.height):
                self._image = QImage(int(page.width), int(page.height), QImage.Format.Format_RGB32)
            self._image.fill(QColor(self._theme.paper))
            with QPainter(self._image) as offscreen:
                paint_shapes(offscreen, shapes)
            self._painted = True
        painter.scale(1 / ratio, 1 / ratio)
        painter.drawImage(0, 0, self._image)
        if self._pointer is not None and not self._drag and (placed := self._under(self._pointer)):
            at, sheet = self._on_page(self._pointer), self._sheet()
            if not self._tool_for(placed) and (
                rows := readings(named(placed, self._plots()), *at, sheet)
            ):
                paint_shapes(painter, card_shapes(rows, placed, *at, page, sheet))

    def _on_page(self, position: QPointF) -> tuple[float, float]:
        return position.x() * self.devicePixelRatioF(), position.y() * self.devicePixelRatioF()

    def _under(self, position: QPointF) -> Placed | None:
        """The plot at a position, or just beside it with a handle in reach."""
        at, plots, sheet = self._on_page(position), self._plots(), self._sheet()
        inside = (placed for placed in plots if placed.area.holds(*at))
        beside = (
            p for p in plots if p.area.grown(0.5 * sheet.em).holds(*at) and handle_at(p, *at, sheet)
        )
        return next(inside, None) or next(beside, None)

    def _tool_for(self, placed: Placed) -> Tool | None:
        return self.tool if placed.plot.features else None

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._surface.setGeometry(self.rect())
        self._invalidate()
        self.resized.emit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        placed = self._under(event.position())
        if placed is None:
            event.ignore()
            return
        factor = _ZOOM_PER_NOTCH ** ((event.angleDelta().y() or event.angleDelta().x()) / 120)
        shares = placed.shares_at(*self._on_page(event.position()))
        # Shift holds the vertical axis still, and Control the horizontal.
        holds = (Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.ShiftModifier)
        zoom = self.zoom
        for name, share, hold in zip(axis_names(placed.plot), shares, holds, strict=True):
            if not event.modifiers() & hold:
                zoom = moved(zoom, name, share, factor, 0)
        self._set_zoom(zoom)
        self._hover(event.position())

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
        self._drag = _Drag(placed, event.position(), tool, handle)
        if tool:
            self._follow(self._drag, event)
        elif handle:
            self.dragging.emit(True)
        self._surface.redraw()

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
        elif drag.handle:
            self.dragging.emit(False)
        elif not drag.panning and (placed := self._under(drag.last)):
            spot = spot_at(placed, *self._on_page(drag.last))
            if spot and spot.click:
                self.edited.emit(spot.click)
        self._hover(event.position())

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        placed = self._under(event.position())
        if placed and self._tool_for(placed):
            self.mousePressEvent(event)
        elif self.zoom:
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
            self.edited.emit(drag.handle.move(x, y))
        elif drag.panning or step.manhattanLength() >= QApplication.startDragDistance():
            drag.panning, drag.last = True, event.position()
            (across, down), (x_name, y_name) = self._on_page(step), axis_names(placed.plot)
            zoom = moved(self.zoom, x_name, 0, 1, across / area.width)
            self._set_zoom(moved(zoom, y_name, 0, 1, -down / area.height))
            self.setCursor(_Cursor.ClosedHandCursor if self.zoom else _Cursor.ArrowCursor)

    def _hover(self, position: QPointF | None) -> None:
        self._pointer = position
        cursor, region = None, None
        if position is not None and (placed := self._under(position)):
            at = self._on_page(position)
            spot, handle = spot_at(placed, *at), handle_at(placed, *at, self._sheet())
            region = spot.lights if spot else None
            if self._tool_for(placed):
                cursor = _Cursor.CrossCursor
            elif handle:
                cursor = _Cursor.SizeHorCursor if handle.y is None else _Cursor.SizeAllCursor
            elif spot and spot.click:
                cursor = _Cursor.PointingHandCursor
            elif any(name in self.zoom for name in axis_names(placed.plot)):
                cursor = _Cursor.OpenHandCursor
        if cursor is None:
            self.unsetCursor()
        else:
            self.setCursor(cursor)
        if region != self._lit:
            self._lit = region
            self.lit.emit(region)
        self._surface.redraw()
