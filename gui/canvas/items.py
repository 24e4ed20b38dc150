"""The pyqtgraph item that shows each kind of shape. Coordinates are the page's pixels."""

import functools
import math
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QFontMetricsF, QImage, QPainter, QPainterPath, QPen
from PySide6.QtWidgets import QGraphicsPathItem, QGraphicsSimpleTextItem

from engine.arrays import Floats
from engine.plotting.page.shapes import (
    Area,
    Blocks,
    Box,
    Dots,
    Glyph,
    Label,
    Picture,
    Shape,
    Stroke,
)
from gui.canvas.strokes import segments, thinned
from gui.lettering import font, measure

_Hint = QPainter.RenderHint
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

    _bounds = QRectF()
    _hints = _Hint.Antialiasing

    def _bound(self: Any, box: Box) -> None:
        if (bounds := QRectF(rectangle(box).toAlignedRect())) != self._bounds:
            self.prepareGeometryChange()
            self._bounds = bounds

    def boundingRect(self) -> QRectF:
        return self._bounds

    def informViewBoundsChanged(self) -> None:
        """No range is fitted to the items."""

    def paint(self: Any, painter: QPainter, *details: object) -> None:
        painter.setClipRect(self._bounds, Qt.ClipOperation.IntersectClip)
        painter.setRenderHints(self._hints)
        try:
            super().paint(painter, *details)  # type: ignore[misc]
        except Exception as failure:
            # Let through Qt's own painting, it would crash the whole window.
            self.getViewWidget().failed.emit(failure)


class _Line(_Bounded, pg.PlotCurveItem):
    def put(self, stroke: Stroke) -> None:
        xy, connect = thinned(stroke.xy), "finite"
        most = _MOST_JOINED if stroke.opacity == 1 else _MOST_JOINED_TRANSLUCENT
        self._bound(stroke.clip or _around(xy, stroke.width))
        if stroke.dashes or len(xy) > most:
            xy, connect = segments(stroke._replace(xy=xy)), "pairs"
        self.opts["pen"] = _pen(stroke.colour, stroke.width, stroke.opacity)
        self.opts["segmentedLineMode"] = "on" if connect == "pairs" else "off"
        self.setData(*xy.T, connect=connect, antialias=True)


class _Area(_Bounded, pg.PlotCurveItem):
    def put(self, area: Area) -> None:
        xy = np.concatenate([thinned(area.low), thinned(area.high)[::-1]])
        is_smooth = bool(np.abs(xy[1:, 1] - xy[:-1, 1]).sum() < _MOST_SMOOTHED)
        self._bound(area.clip or _around(xy, 1))
        self.opts.update(pen=None, brush=_brush(area.colour, area.opacity), fillLevel="enclosed")
        self.setData(*xy.T, antialias=is_smooth, skipFiniteCheck=True)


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
    def put(self, dots: Dots) -> None:
        ratio = self.getViewWidget().devicePixelRatioF()
        style = _symbol(dots.glyph, ratio)
        self._bound(dots.clip or _around(dots.xy, style["size"] * ratio))
        self.opts.update(style)
        self.setData(pos=dots.xy.round())


def _crisp_sides(blocks: Blocks) -> Floats:
    return blocks.sides + 0.5 * bool(blocks.edge and round(blocks.edge_width) % 2)


class _Bars(_Bounded, pg.BarGraphItem):
    def __init__(self) -> None:
        super().__init__(x0=[], x1=[], y0=[], y1=[])

    def put(self, blocks: Blocks) -> None:
        sides = _crisp_sides(blocks)
        self._bound(blocks.clip or _around(sides.reshape(-1, 2), blocks.edge_width + 1))
        pen = _pen(blocks.edge, blocks.edge_width, blocks.opacity)
        corners = dict(zip(("x0", "y0", "x1", "y1"), sides.T, strict=True))
        self.setOpts(**corners, pen=pen, brush=_brush(blocks.fill, blocks.opacity))


class _RoundedBars(_Bounded, QGraphicsPathItem):
    def put(self, blocks: Blocks) -> None:
        sides, path = _crisp_sides(blocks), QPainterPath()
        path.setFillRule(Qt.FillRule.WindingFill)
        for row in sides.tolist():
            path.addRoundedRect(rectangle(Box(*row)), blocks.radius, blocks.radius)
        self._bound(blocks.clip or _around(sides.reshape(-1, 2), blocks.edge_width + 1))
        self.setPen(_pen(blocks.edge, blocks.edge_width, blocks.opacity))
        self.setBrush(_brush(blocks.fill, blocks.opacity))
        self.setPath(path)


class _Picture(_Bounded, pg.ImageItem):
    def __init__(self) -> None:
        super().__init__(axisOrder="row-major")

    def put(self, picture: Picture) -> None:
        self._hints = _Hint.SmoothPixmapTransform if picture.smooth else _Hint(0)
        self.setImage(picture.pixels, autoLevels=False)
        self.setRect(rectangle(picture.box))
        shown = rectangle(picture.box) & rectangle(picture.clip or picture.box)
        self.prepareGeometryChange()
        self._bounds = self.mapRectFromParent(shown)

    def render(self) -> None:
        """Qt scales this format several times faster than pyqtgraph's."""
        super().render()
        self.qimage = self.qimage.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)


class _Label(QGraphicsSimpleTextItem):
    def put(self, label: Label) -> None:
        # Qt's sizes are whole pixels. Rounding down keeps text within the room measured for it.
        pixels = int(label.size + 0.1)
        typeface = font(pixels, label.bold)
        before = label.align * measure(label.text, label.bold) * pixels
        ascent = QFontMetricsF(typeface).ascent()
        self.setFont(typeface)
        self.setBrush(_brush(label.colour))
        self.setText(label.text)
        self.setRotation(-90 * label.upright)
        if label.upright:
            self.setPos(QPointF(round(label.x - ascent), round(label.y + before)))
        else:
            self.setPos(QPointF(round(label.x - before), round(label.y) - ascent))
        # Upright text is written level and then turned, as Qt spaces turned letters unevenly.
        caches = self.CacheMode
        self.setCacheMode(caches.ItemCoordinateCache if label.upright else caches.NoCache)


_ITEMS = {Stroke: _Line, Area: _Area, Dots: _Dots, Blocks: _Bars, Picture: _Picture, Label: _Label}


def item_kind(shape: Shape) -> type:
    """The class of item that can `put` this shape on show."""
    return _RoundedBars if isinstance(shape, Blocks) and shape.radius else _ITEMS[type(shape)]
