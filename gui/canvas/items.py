"""The pyqtgraph item that shows each kind of shape. Coordinates are the page's pixels.

Each has a `put`, which takes a shape and gives the part of the page that it covers.
"""

import functools
import math
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import (
    QBrush,
    QColor,
    QFont,
    QFontMetricsF,
    QImage,
    QPainter,
    QPainterPath,
    QPen,
    QPixmap,
    QTransform,
)
from PySide6.QtWidgets import QGraphicsPathItem, QGraphicsPixmapItem, QGraphicsSimpleTextItem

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
_PIXEL = pg.Point(1, 0), pg.Point(0, 1)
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

    def informViewBoundsChanged(self) -> None:
        """No range is fitted to the items."""

    def paint(self: Any, painter: QPainter, *details: object) -> None:
        painter.setClipRect(self._bounds, _INTERSECT)
        try:
            super().paint(painter, *details)  # type: ignore[misc]
        except Exception as failure:
            # Let through Qt's own painting, it would crash the whole window.
            self.getViewWidget().failed.emit(failure)


class _Line(_Bounded, pg.PlotCurveItem):
    def put(self, stroke: Stroke) -> QRectF:
        xy = thinned(stroke.xy)
        self._bound(stroke.clip or _around(xy, stroke.width))
        most = _MOST_JOINED if stroke.opacity >= OPAQUE else _MOST_JOINED_TRANSLUCENT
        is_joined = not stroke.dashes and 2 < len(xy) <= most and np.isfinite(xy).all()
        xy = xy if is_joined else segments(stroke._replace(xy=xy))
        self.opts["pen"] = _pen(stroke.colour, stroke.width, stroke.opacity)
        self.opts["segmentedLineMode"] = "off" if is_joined else "on"
        connect = "all" if is_joined else "pairs"
        self.setData(*xy.T, connect=connect, antialias=True, skipFiniteCheck=True)
        return self._bounds


class _Area(_Bounded, pg.PlotCurveItem):
    def put(self, area: Area) -> QRectF:
        xy = np.concatenate([thinned(area.low), thinned(area.high)[::-1]])
        is_smooth = bool(np.abs(xy[1:, 1] - xy[:-1, 1]).sum() < _MOST_SMOOTHED)
        self._bound(area.clip or _around(xy, 1))
        self.opts.update(pen=None, brush=_brush(area.colour, area.opacity), fillLevel="enclosed")
        self.setData(*xy.T, antialias=is_smooth, skipFiniteCheck=True)
        return self._bounds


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

    def pixelVectors(self, direction: object = None) -> tuple[pg.Point, pg.Point]:
        return _PIXEL


def _crisp_sides(blocks: Blocks) -> Floats:
    return blocks.sides + 0.5 if blocks.edge and round(blocks.edge_width) % 2 else blocks.sides


class _Bars(_Bounded, pg.BarGraphItem):
    def __init__(self) -> None:
        super().__init__(x0=[], x1=[], y0=[], y1=[])

    def put(self, blocks: Blocks) -> QRectF:
        sides = _crisp_sides(blocks)
        self._bound(blocks.clip or _around(sides.reshape(-1, 2), blocks.edge_width + 1))
        pen = _pen(blocks.edge, blocks.edge_width, blocks.opacity)
        corners = dict(zip(("x0", "y0", "x1", "y1"), sides.T, strict=True))
        self.setOpts(**corners, pen=pen, brush=_brush(blocks.fill, blocks.opacity))
        return self._bounds


class _Boxes(_Bounded, QGraphicsPathItem):
    """For rounded corners, which pyqtgraph's bars lack, and a lone bar, which is quicker so."""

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
    qimage: QImage

    def __init__(self) -> None:
        super().__init__(axisOrder="row-major")
        self._place: object = None

    def put(self, picture: Raster) -> QRectF:
        pixels, box, self._is_smooth, clip = picture
        self.setImage(pixels, autoLevels=False)
        if (place := (pixels.shape, box, clip)) != self._place:
            self.prepareGeometryChange()
            self.setRect(rectangle(box))
            self._place, self._on_page = place, rectangle(box) & rectangle(clip or box)
            self._bounds = self.mapRectFromParent(self._on_page)
        return self._on_page

    def paint(self, painter: QPainter, *details: object) -> None:
        painter.setRenderHint(_Hint.Antialiasing, False)
        painter.setRenderHint(_Hint.SmoothPixmapTransform, self._is_smooth)
        super().paint(painter, *details)

    def render(self) -> None:
        """Qt scales this format several times faster than pyqtgraph's."""
        super().render()
        self.qimage = self.qimage.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)


def _lettering(label: Label) -> tuple[QFont, float]:
    """Its font, and the length of the text before its anchor."""
    # Qt's sizes are whole pixels. Rounding down keeps text within the room measured for it.
    pixels = int(label.size + 0.1)
    return font(pixels, label.bold), label.align * measure(label.text, label.bold) * pixels


class _Label(QGraphicsSimpleTextItem):
    _style: object = None

    def put(self, label: Label) -> QRectF:
        typeface, before = _lettering(label)
        if (style := (label.size, label.bold, label.colour)) != self._style:
            self._style, self._ascent = style, QFontMetricsF(typeface).ascent()
            self.setFont(typeface)
            self.setBrush(_brush(label.colour))
        self.setText(label.text)
        self.setPos(round(label.x - before), round(label.y) - self._ascent)
        return self.mapRectToParent(self.boundingRect().adjusted(-2, -2, 2, 2))


class _UprightLabel(QGraphicsPixmapItem):
    """Written level and then turned, as Qt spaces turned letters unevenly."""

    def put(self, label: Label) -> QRectF:
        (typeface, before), em = _lettering(label), math.ceil(label.size)
        level = QPixmap(math.ceil(measure(label.text, label.bold) * em) + 2, 3 * em)
        level.fill(Qt.GlobalColor.transparent)
        with QPainter(level) as painter:
            painter.setFont(typeface)
            painter.setPen(QColor(label.colour))
            painter.drawText(0, 2 * em, label.text)
        self.setPixmap(level.transformed(QTransform().rotate(-90)))
        self.setPos(round(label.x) - 2 * em, round(label.y + before) - level.width())
        return self.mapRectToParent(self.boundingRect())


_ITEMS = {Stroke: _Line, Area: _Area, Dots: _Dots, Blocks: _Bars, Raster: _Raster, Label: _Label}


def item_kind(shape: Shape) -> type:
    """The class of item that can `put` this shape on show."""
    if isinstance(shape, Blocks) and (shape.radius or len(shape.sides) == 1):
        return _Boxes
    return _UprightLabel if isinstance(shape, Label) and shape.upright else _ITEMS[type(shape)]
