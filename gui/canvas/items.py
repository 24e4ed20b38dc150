"""The pyqtgraph item that shows each kind of shape. Coordinates are the page's pixels.

Each has a `put`, which takes a shape and gives the part of the page that it covers. It sets
the item's fields itself: pyqtgraph's setters parse options, signal and ask for a repaint, which
together take longer than painting.
"""

import functools
import math
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import (
    QBrush,
    QColor,
    QFontMetricsF,
    QImage,
    QPainter,
    QPainterPath,
    QPen,
    QPixmap,
    QTransform,
)
from PySide6.QtWidgets import QGraphicsPathItem, QGraphicsPixmapItem

from engine.arrays import Floats
from engine.plotting.page.shapes import (
    Area,
    Blocks,
    Box,
    Dots,
    Glyph,
    Label,
    Raster,
    Shape,
    Stroke,
)
from gui.canvas.strokes import OPAQUE, segments, thinned
from gui.lettering import font, measure

_Hint, _INTERSECT = QPainter.RenderHint, Qt.ClipOperation.IntersectClip
_SMOOTH_EDGES, _SMOOTH_PIXELS = _Hint.Antialiasing, _Hint.SmoothPixmapTransform
_RGBA, _QUICKEST = QImage.Format.Format_RGBA8888, QImage.Format.Format_ARGB32_Premultiplied
_MOST_JOINED, _MOST_JOINED_TRANSLUCENT = 20, 150
"""The points up to which a line gets Qt's stroker, whose joins are best but whose cost is steep."""
_MOST_SMOOTHED = 5000
"""The pixels that an area's edges may rise and fall before anti-aliasing them gets as slow."""


def rectangle(box: Box) -> QRectF:
    return QRectF(box.left, box.top, box.width, box.height)


@functools.lru_cache(maxsize=512)
def _brush(colour: str | None, opacity: float = 1.0) -> QBrush:
    if colour is None:
        return QBrush()
    ink = QColor(colour)
    ink.setAlphaF(min(max(opacity, 0), 1))
    return QBrush(ink)


@functools.lru_cache(maxsize=512)
def _pen(colour: str | None, width: float = 0.0, opacity: float = 1.0) -> QPen:
    style = Qt.PenStyle.SolidLine if colour else Qt.PenStyle.NoPen
    ends = Qt.PenCapStyle.FlatCap, Qt.PenJoinStyle.RoundJoin
    return QPen(_brush(colour, opacity), width, style, *ends)


def _around(xy: Floats, margin: float) -> Box:
    low, high = np.fmin.reduce(xy, initial=1e6).tolist(), np.fmax.reduce(xy, initial=-1e6).tolist()
    return Box(low[0], low[1], high[0], high[1]).grown(margin)


class _Bounded:
    """An item that is clipped to bounds which the layout already knows.

    pyqtgraph would work them out from the data, which takes longer than painting it.
    """

    _box: Box | None = None
    _bounds = QRectF()

    def _bound(self: Any, box: Box) -> None:
        if box != self._box:
            self.prepareGeometryChange()
            self._box, self._bounds = box, QRectF(rectangle(box).toAlignedRect())

    def boundingRect(self) -> QRectF:
        return self._bounds

    def itemChange(self, change: object, value: object) -> object:
        """pyqtgraph would tie each item to its view's range, which here is always the page."""
        return value

    def paint(self: Any, painter: QPainter, *details: object) -> None:
        painter.setClipRect(self._bounds, _INTERSECT)
        try:
            super().paint(painter, *details)  # type: ignore[misc]
        except Exception as failure:
            # Let through Qt's own painting, it would crash the whole window.
            self.getViewWidget().failed.emit(failure)


class _Curve(_Bounded, pg.PlotCurveItem):
    def _trace(self, xy: Floats, **options: object) -> QRectF:
        self.xData, self.yData, self.path, self.fillPath = xy[:, 0], xy[:, 1], None, None
        self.opts.update(options, skipFiniteCheck=True)
        return self._bounds


class _Line(_Curve):
    def put(self, stroke: Stroke) -> QRectF:
        xy = thinned(stroke.xy)
        self._bound(stroke.clip or _around(xy, stroke.width))
        most = _MOST_JOINED if stroke.opacity >= OPAQUE else _MOST_JOINED_TRANSLUCENT
        is_joined = not stroke.dashes and 2 < len(xy) <= most and math.isfinite(xy.sum())
        if not is_joined:
            self._ends = segments(stroke, xy)
            self._lines = pg.Qt.compat.wrapinstance(self._ends.ctypes.data, QLineF), len(self._ends)
        pen, mode = _pen(stroke.colour, stroke.width, stroke.opacity), "off" if is_joined else "on"
        return self._trace(xy, pen=pen, segmentedLineMode=mode, antialias=True)

    def _getLineSegments(self) -> tuple[QLineF, int]:
        """Qt reads them where they lie, as a line is four numbers."""
        return self._lines


class _Area(_Curve):
    def put(self, area: Area) -> QRectF:
        xy = np.concatenate([thinned(area.low), thinned(area.high)[::-1]])
        is_smooth = bool(np.abs(xy[1:, 1] - xy[:-1, 1]).sum() < _MOST_SMOOTHED)
        self._bound(area.clip or _around(xy, 1))
        brush = _brush(area.colour, area.opacity)
        return self._trace(xy, pen=None, brush=brush, fillLevel="enclosed", antialias=is_smooth)


@functools.lru_cache(maxsize=256)
def _symbol(glyph: Glyph, ratio: float) -> dict[str, Any]:
    """A scatter plot's symbol is one unit wide, and its size is in logical pixels."""
    # pyqtgraph adds a logical pixel and rounds up. An even width keeps the centre where it is put.
    size = 2 * math.ceil(np.abs(glyph.corners).max() + glyph.edge_width + ratio) - ratio - 0.01
    outline = pg.arrayToQPath(*np.transpose(glyph.corners) / size)
    outline.closeSubpath()
    pen = _pen(glyph.edge, glyph.edge_width / size, glyph.opacity)
    brush = _brush(glyph.fill, glyph.opacity)
    return {"symbol": outline, "size": size / ratio, "pen": pen, "brush": brush}


class _Dots(_Bounded, pg.ScatterPlotItem):
    data: np.ndarray

    def put(self, dots: Dots) -> QRectF:
        ratio, xy = self.getViewWidget().devicePixelRatioF(), dots.xy.round()
        style = _symbol(dots.glyph, ratio)
        self._bound(dots.clip or _around(xy, style["size"] * ratio))
        # All look alike, whereas `setData` would look up a symbol for each, every time.
        if style["symbol"] is not self.opts["symbol"] or not len(self.data):
            self.opts.update(style)
            self.setData(pos=xy[:1])
        if len(xy) != len(self.data):
            self.data = self.data[:1].repeat(len(xy))
        self.data["x"], self.data["y"] = xy.T
        return self._bounds

    def viewRect(self) -> None:
        """The layout has left out those that are not in view."""

    def _maskAt(self, view: None) -> Any:
        return np.ones(len(self.data), bool)


def _crisp_sides(blocks: Blocks) -> Floats:
    return blocks.sides + 0.5 if blocks.edge and round(blocks.edge_width) % 2 else blocks.sides


class _Bars(_Bounded, pg.BarGraphItem):
    def __init__(self) -> None:
        super().__init__(x0=[], x1=[], y0=[], y1=[])

    def put(self, blocks: Blocks) -> QRectF:
        sides = _crisp_sides(blocks)
        self._bound(blocks.clip or _around(sides.reshape(-1, 2), blocks.edge_width + 1))
        self._sharedPen = _pen(blocks.edge, blocks.edge_width, blocks.opacity)
        self._sharedBrush = _brush(blocks.fill, blocks.opacity)
        self._rectarray.resize(len(sides))
        corners_and_sizes = self._rectarray.ndarray()
        corners_and_sizes[:] = sides
        corners_and_sizes[:, 2:] -= sides[:, :2]
        return self._bounds


class _Boxes(_Bounded, QGraphicsPathItem):
    """For rounded corners, which pyqtgraph's bars lack."""

    def put(self, blocks: Blocks) -> QRectF:
        sides, path = _crisp_sides(blocks), QPainterPath()
        path.setFillRule(Qt.FillRule.WindingFill)
        for row in sides.tolist():
            path.addRoundedRect(rectangle(Box(*row)), blocks.radius, blocks.radius)
        self._bound(blocks.clip or _around(sides.reshape(-1, 2), blocks.edge_width + 1))
        self.setPen(_pen(blocks.edge, blocks.edge_width, blocks.opacity))
        self.setBrush(_brush(blocks.fill, blocks.opacity))
        self.setPath(path)
        return self._bounds


class _Raster(_Bounded, pg.ImageItem):
    def __init__(self) -> None:
        super().__init__(axisOrder="row-major")
        self._place: object = None

    def put(self, picture: Raster) -> QRectF:
        self.image, box, self._is_smooth, clip = picture
        self._renderRequired = True
        if (place := (self.image.shape, box, clip)) != self._place:
            self.prepareGeometryChange()
            self.setRect(rectangle(box))
            self._place, self._on_page = place, rectangle(box) & rectangle(clip or box)
            self._bounds = self.mapRectFromParent(self._on_page)
        return self._on_page

    def paint(self, painter: QPainter, *details: object) -> None:
        painter.setRenderHint(_SMOOTH_EDGES, False)
        painter.setRenderHint(_SMOOTH_PIXELS, self._is_smooth)
        super().paint(painter, *details)

    def render(self) -> None:
        """Qt scales this format several times faster than pyqtgraph's."""
        self.qimage = pg.functions.ndarray_to_qimage(self.image, _RGBA).convertToFormat(_QUICKEST)
        self._renderRequired = False


@functools.lru_cache(maxsize=512)
def _lettering(
    text: str, colour: str, pixels: int, bold: bool, upright: bool
) -> tuple[QPixmap, QRectF]:
    """A line of text, and where it lies about the start of its baseline.

    Qt would shape the text anew in every frame, and space turned letters unevenly.
    """
    inked = (
        QFontMetricsF(font(pixels, bold)).boundingRect(text).adjusted(-2, -2, 2, 2).toAlignedRect()
    )
    level = QPixmap(inked.size())
    level.fill(Qt.GlobalColor.transparent)
    with QPainter(level) as painter:
        painter.setFont(font(pixels, bold))
        painter.setPen(_pen(colour))
        painter.drawText(-inked.topLeft(), text)
    turn = QTransform().rotate(-90 * upright)
    return level.transformed(turn), turn.mapRect(QRectF(inked))


class _Label(QGraphicsPixmapItem):
    def put(self, label: Label) -> QRectF:
        # Qt's sizes are whole pixels. Rounding down keeps text within the room measured for it.
        x, y, pixels = label.x, label.y, int(label.size + 0.1)
        before = label.align * measure(label.text, label.bold) * pixels
        x, y = (x, y + before) if label.upright else (x - before, y)
        pixmap, inked = _lettering(label.text, label.colour, pixels, label.bold, label.upright)
        bounds = inked.translated(round(x), round(y))
        self.setPixmap(pixmap)
        self.setPos(bounds.topLeft())
        return bounds


_ITEMS = {Stroke: _Line, Area: _Area, Dots: _Dots, Blocks: _Bars, Raster: _Raster, Label: _Label}


def item_kind(shape: Shape) -> type:
    """The class of item that can `put` this shape on show."""
    return _Boxes if type(shape) is Blocks and shape.radius else _ITEMS[type(shape)]
