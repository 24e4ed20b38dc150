"""The pyqtgraph item that shows each kind of shape. Coordinates are the page's pixels.

Each has a `put`, which takes a shape and gives the part of the page that it covers. It sets
the item's fields itself: pyqtgraph's setters parse options, signal and ask for a repaint, which
together take longer than painting. It makes few Qt objects, as freeing one lets go of the
interpreter's lock.
"""

import functools
import math
from typing import Any

import numpy as np
import pyqtgraph as pg
from pyqtgraph.graphicsItems.ScatterPlotItem import SymbolAtlas
from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import (
    QBrush,
    QColor,
    QImage,
    QPainter,
    QPainterPath,
    QPen,
    QPixmap,
    QPolygonF,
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
    Maths,
    Raster,
    Shape,
    Stroke,
)
from gui.canvas.strokes import OPAQUE, Primitives, cut, thinned
from gui.lettering import font, measure, outline

_Hint, _INTERSECT = QPainter.RenderHint, Qt.ClipOperation.IntersectClip
_SMOOTH_EDGES, _SMOOTH_PIXELS = _Hint.Antialiasing, _Hint.SmoothPixmapTransform
_RGBA, _QUICKEST = QImage.Format.Format_RGBA8888, QImage.Format.Format_ARGB32_Premultiplied
_SPOT = np.dtype([("x", float), ("y", float), ("sourceRect", [(side, int) for side in "xywh"])])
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

    _box = Box(0, 0, 0, 0)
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

    def setData(self, *data: object, **options: object) -> None:
        """Only pyqtgraph's constructors call it, with nothing to show."""

    def paint(self: Any, painter: QPainter, *details: object) -> None:
        painter.setClipRect(self._bounds, _INTERSECT)
        try:
            super().paint(painter, details[0], None)  # type: ignore[misc]
        except Exception as failure:
            # Let through Qt's own painting, it would crash the whole window.
            self.getViewWidget().failed.emit(failure)


class _Curve(_Bounded, pg.PlotCurveItem):
    def __init__(self) -> None:
        super().__init__(pen=None)
        self.opts.update(pen=None, antialias=True)
        self._corners, self._lineSegments = QPolygonF(), Primitives(QLineF, 4)
        self.path = self.fillPath = QPainterPath()
        self._lineSegmentsRendered = True

    def _join(self, xy: Floats) -> None:
        self._corners.resize(len(xy))
        pg.functions.ndarray_from_qpolygonf(self._corners)[:] = xy
        self.path.clear()
        self.path.addPolygon(self._corners)


class _Line(_Curve):
    def put(self, stroke: Stroke) -> Box:
        xy = thinned(stroke.xy)
        self.xData, self.yData = xy[:, 0], xy[:, 1]
        self._bound(stroke.clip or _around(xy, stroke.width))
        most = _MOST_JOINED if stroke.opacity >= OPAQUE else _MOST_JOINED_TRANSLUCENT
        if is_joined := not stroke.dashes and 2 < len(xy) <= most and math.isfinite(xy.sum()):
            self._join(xy)
        else:
            cut(stroke, xy, self._lineSegments)
        pen = _pen(stroke.colour, stroke.width, stroke.opacity)
        self.opts.update(pen=pen, segmentedLineMode="off" if is_joined else "on")
        return self._box


class _Area(_Curve):
    def put(self, area: Area) -> Box:
        xy = np.concatenate([thinned(area.low), thinned(area.high)[::-1]])
        self.xData, self.yData = xy[:, 0], xy[:, 1]
        self._bound(area.clip or _around(xy, 1))
        self._join(xy)
        is_smooth = bool(np.abs(xy[1:, 1] - xy[:-1, 1]).sum() < _MOST_SMOOTHED)
        brush = _brush(area.colour, area.opacity)
        self.opts.update(brush=brush, fillLevel="enclosed", antialias=is_smooth)
        return self._box


@functools.lru_cache(maxsize=256)
def _symbol(glyph: Glyph, ratio: float) -> tuple[SymbolAtlas, np.ndarray]:
    """A symbol's picture, which all items share, and a scatter plot's record of one such point."""
    # The outline is one unit wide, and the size is in logical pixels.
    # pyqtgraph adds a logical pixel and rounds up. An even width keeps the centre where it is put.
    size = 2 * math.ceil(np.abs(glyph.corners).max() + glyph.edge_width + ratio) - ratio - 0.01
    outline = pg.arrayToQPath(*np.transpose(glyph.corners) / size)
    outline.closeSubpath()
    pen = _pen(glyph.edge, glyph.edge_width / size, glyph.opacity)
    atlas = SymbolAtlas()
    atlas.setDevicePixelRatio(ratio)
    [source] = atlas[[(outline, size / ratio, pen, _brush(glyph.fill, glyph.opacity))]]
    return atlas, np.array([(0, 0, source)], _SPOT)


class _Dots(_Bounded, pg.ScatterPlotItem):
    def put(self, dots: Dots) -> Box:
        self.fragmentAtlas, spot = _symbol(dots.glyph, self.getViewWidget().devicePixelRatioF())
        self.data, xy = spot.repeat(len(dots.xy)), dots.xy.round()
        self.data["x"], self.data["y"] = xy.T
        self._bound(dots.clip or _around(xy, spot["sourceRect"]["w"].item()))
        return self._box

    def viewRect(self) -> None:
        """The layout has left out those that are not in view."""

    def _maskAt(self, view: None) -> Any:
        return np.arange(len(self.data))


def _crisp_sides(blocks: Blocks) -> Floats:
    return blocks.sides + 0.5 if blocks.edge and round(blocks.edge_width) % 2 else blocks.sides


class _Bars(_Bounded, pg.BarGraphItem):
    def setOpts(self, **options: object) -> None:
        """Only the constructor calls it."""
        self._rectarray, self._singleColor = Primitives(QRectF, 4), True

    def put(self, blocks: Blocks) -> Box:
        sides = _crisp_sides(blocks)
        self._bound(blocks.clip or _around(sides.reshape(-1, 2), blocks.edge_width + 1))
        self._sharedPen = _pen(blocks.edge, blocks.edge_width, blocks.opacity)
        self._sharedBrush = _brush(blocks.fill, blocks.opacity)
        self._rectarray.resize(len(sides))
        corners_and_sizes = self._rectarray.ndarray()
        corners_and_sizes[:] = sides
        corners_and_sizes[:, 2:] -= sides[:, :2]
        return self._box


class _Boxes(_Bounded, QGraphicsPathItem):
    """For rounded corners, which pyqtgraph's bars lack."""

    def put(self, blocks: Blocks) -> Box:
        sides, path = _crisp_sides(blocks), QPainterPath()
        path.setFillRule(Qt.FillRule.WindingFill)
        for row in sides.tolist():
            path.addRoundedRect(rectangle(Box(*row)), blocks.radius, blocks.radius)
        self._bound(blocks.clip or _around(sides.reshape(-1, 2), blocks.edge_width + 1))
        self.setPen(_pen(blocks.edge, blocks.edge_width, blocks.opacity))
        self.setBrush(_brush(blocks.fill, blocks.opacity))
        self.setPath(path)
        return self._box


class _Raster(_Bounded, pg.ImageItem):
    def __init__(self) -> None:
        super().__init__(axisOrder="row-major")
        self._place: object = None

    def put(self, picture: Raster) -> Box:
        self.image, box, self._is_smooth, clip = picture
        self._renderRequired = True
        if (place := (self.image.shape, box, clip)) != self._place:
            self.prepareGeometryChange()
            self.setRect(rectangle(box))
            self._bounds = self.mapRectFromParent(rectangle(box) & rectangle(clip or box))
            self._place = place
        return clip or box

    def paint(self, painter: QPainter, *details: object) -> None:
        painter.setRenderHint(_SMOOTH_EDGES, False)
        painter.setRenderHint(_SMOOTH_PIXELS, self._is_smooth)
        super().paint(painter, *details)

    def render(self) -> None:
        """Qt scales this format several times faster than pyqtgraph's."""
        self.qimage = pg.functions.ndarray_to_qimage(self.image, _RGBA).convertToFormat(_QUICKEST)
        self._renderRequired = False


@functools.lru_cache(maxsize=256)
def _lettering(text: str, colour: str, em: int, bold: bool, italic: bool, upright: bool) -> QPixmap:
    """A line of text whose baseline starts `em` from the left and from the bottom, if level.

    Qt would shape the text anew in every frame, and space turned letters unevenly.
    """
    level = QPixmap(math.ceil((measure(text, bold, italic) + 2) * em), 3 * em)
    level.fill(Qt.GlobalColor.transparent)
    with QPainter(level) as painter:
        painter.setFont(font(em, bold, italic))
        painter.setPen(_pen(colour))
        painter.drawText(em, 2 * em, text)
    return level.transformed(QTransform().rotate(-90)) if upright else level


class _Label(QGraphicsPixmapItem):
    def put(self, label: Label) -> Box:
        # Qt's sizes are whole pixels. Rounding down keeps text within the room measured for it.
        em = max(int(label.size + 0.1), 1)
        pixmap = _lettering(label.text, label.colour, em, label.bold, label.italic, label.upright)
        before, height = (
            label.align * measure(label.text, label.bold, label.italic) * em,
            pixmap.height(),
        )
        if label.upright:
            left, top = round(label.x) - 2 * em, round(label.y + before) + em - height
        else:
            left, top = round(label.x - before) - em, round(label.y) - 2 * em
        self.setPixmap(pixmap)
        self.setPos(left, top)
        return Box(left, top, left + pixmap.width(), top + height)


class _Maths(QGraphicsPathItem):
    def put(self, maths: Maths) -> Box:
        place = QTransform().translate(round(maths.x), round(maths.y)).rotate(-90 * maths.upright)
        self.setPen(_pen(None))
        self.setBrush(_brush(maths.colour))
        self.setPath(place.map(outline(maths.source, maths.size)))
        bounds = self.boundingRect()
        return Box(bounds.left(), bounds.top(), bounds.right(), bounds.bottom())


_ITEMS = {
    Stroke: _Line,
    Area: _Area,
    Dots: _Dots,
    Blocks: _Bars,
    Raster: _Raster,
    Label: _Label,
    Maths: _Maths,
}


def item_kind(shape: Shape) -> type:
    """The class of item that can `put` this shape on show."""
    return _Boxes if type(shape) is Blocks and shape.radius else _ITEMS[type(shape)]
