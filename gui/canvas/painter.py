"""Shapes painted with Qt, each by its fastest good-looking route."""

import functools
import math
from collections.abc import Iterable

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QPixmap, QPolygonF

from engine.arrays import Floats
from engine.figures.page.shapes import Area, Blocks, Box, Dots, Glyph, Label, Picture, Shape, Stroke
from gui.canvas.lettering import font, measure

_Hint = QPainter.RenderHint
_MOST_JOINED = 150
"""Qt's stroker makes the best joins, but takes 50 ms over a jagged line of 500 points."""
_MOST_SMOOTHED = 5000
"""The pixels that an area's edges may rise and fall before anti-aliasing them gets as slow."""


def paint_shapes(painter: QPainter, shapes: Iterable[Shape]) -> None:
    painter.setRenderHint(_Hint.Antialiasing)
    clip = None
    for shape in shapes:
        if shape.clip != clip:
            clip = shape.clip
            if clip is None:
                painter.setClipping(False)
            else:
                painter.setClipRect(_rectangle(clip).toRect())
        match shape:
            case Label():
                _label(painter, shape)
            case Stroke():
                _stroke(painter, shape)
            case Area():
                _area(painter, shape)
            case Dots():
                _dots(painter, shape)
            case Blocks():
                _blocks(painter, shape)
            case Picture():
                _picture(painter, shape)


@functools.lru_cache(maxsize=512)
def _colour(name: str | None, opacity: float = 1.0) -> QColor:
    colour = QColor(name or "#000000")
    colour.setAlphaF(min(max(opacity, 0), 1) if name else 0)
    return colour


def _rectangle(box: Box) -> QRectF:
    return QRectF(box.left, box.top, box.width, box.height)


def _outline(painter: QPainter, colour: str | None, width: float, opacity: float) -> None:
    painter.setPen(QPen(_colour(colour, opacity), width) if colour else Qt.PenStyle.NoPen)


def _packed(kind: type, rows: Floats) -> "pg.Qt.internals.PrimitiveArray":
    """Rows of numbers as an array of Qt's own, which one call then paints."""
    array = pg.Qt.internals.PrimitiveArray(kind, rows.shape[1])
    array.resize(len(rows))
    array.ndarray()[:] = rows
    return array


def thinned(xy: Floats) -> Floats:
    """A polyline without the points that move it by less than the eye can see."""
    points = np.ascontiguousarray(xy).view(np.complex128).ravel()
    while len(points) > 40:
        before, after = points[1:-1:2] - points[:-2:2], points[2::2] - points[1:-1:2]
        turn = before.conj() * after
        needless = (np.abs(turn.imag) <= 0.08 * np.abs(before + after)) & (turn.real >= 0)
        kept = np.ones(len(points), bool)
        kept[1:-1:2] = ~needless
        count, points = len(points), points[kept]
        if len(points) > 0.8 * count:
            break
    return points.view(np.float64).reshape(-1, 2)


def _stroke(painter: QPainter, stroke: Stroke) -> None:
    xy = thinned(stroke.xy)
    pen = QPen(_colour(stroke.colour, stroke.opacity), stroke.width)
    pen.setCapStyle(Qt.PenCapStyle.FlatCap)
    if stroke.dashes:
        pen.setDashPattern(list(stroke.dashes))
    if len(xy) <= _MOST_JOINED:
        pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
        painter.strokePath(pg.arrayToQPath(xy[:, 0], xy[:, 1], connect="finite"), pen)
        return
    segments = np.hstack([xy[:-1], xy[1:]])
    if stroke.opacity == 1 and not stroke.dashes:
        # Overlapping ends close the gaps at the corners.
        step = segments[:, 2:] - segments[:, :2]
        step *= (0.25 * stroke.width / np.maximum(np.hypot(*step.T), 1e-9))[:, None]
        segments += np.hstack([-step, step])
    lines = _packed(QLineF, segments[np.isfinite(segments.sum(axis=1))])
    painter.setPen(pen)
    if len(lines):
        painter.drawLines(*lines.drawargs())


def _area(painter: QPainter, area: Area) -> None:
    xy = np.vstack([thinned(area.low), thinned(area.high)[::-1]])
    painter.setRenderHint(
        _Hint.Antialiasing, bool(np.abs(np.diff(xy[:, 1])).sum() < _MOST_SMOOTHED)
    )
    path = pg.arrayToQPath(xy[:, 0], xy[:, 1], connect="all", finiteCheck=False)
    painter.fillPath(path, _colour(area.colour, area.opacity))
    painter.setRenderHint(_Hint.Antialiasing)


@functools.lru_cache(maxsize=256)
def _sprite(glyph: Glyph) -> QPixmap:
    reach = math.ceil(
        max(abs(value) for corner in glyph.corners for value in corner) + glyph.edge_width + 1
    )
    sprite = QPixmap(2 * reach, 2 * reach)
    sprite.fill(Qt.GlobalColor.transparent)
    with QPainter(sprite) as painter:
        painter.setRenderHint(_Hint.Antialiasing)
        _outline(painter, glyph.edge, glyph.edge_width, glyph.opacity)
        painter.setBrush(_colour(glyph.fill, glyph.opacity))
        painter.drawPolygon(QPolygonF([QPointF(reach + x, reach + y) for x, y in glyph.corners]))
    return sprite


def _dots(painter: QPainter, dots: Dots) -> None:
    sprite = _sprite(dots.glyph)
    rows = np.empty((len(dots.xy), 10))
    # A fragment: its centre, its source rectangle, two scales, a rotation and an opacity.
    rows[:, :2], rows[:, 2:] = dots.xy.round(), (0, 0, sprite.width(), sprite.height(), 1, 1, 0, 1)
    fragments = _packed(QPainter.PixmapFragment, rows)
    painter.drawPixmapFragments(*fragments.drawargs(), sprite)  # type: ignore[call-arg]


def _blocks(painter: QPainter, blocks: Blocks) -> None:
    if not len(blocks.sides):
        return
    rows = blocks.sides.copy()
    rows[:, 2:] -= rows[:, :2]
    if blocks.edge and round(blocks.edge_width) % 2:
        rows[:, :2] += 0.5
    _outline(painter, blocks.edge, blocks.edge_width, blocks.opacity)
    painter.setBrush(_colour(blocks.fill, blocks.opacity))
    if blocks.radius:
        for row in rows.tolist():
            painter.drawRoundedRect(QRectF(*row), blocks.radius, blocks.radius)
    else:
        rectangles = _packed(QRectF, rows)
        painter.drawRects(*rectangles.drawargs())


def _picture(painter: QPainter, picture: Picture) -> None:
    image = pg.functions.ndarray_to_qimage(picture.pixels, QImage.Format.Format_RGBA8888)
    painter.setRenderHint(_Hint.Antialiasing, False)
    painter.setRenderHint(_Hint.SmoothPixmapTransform, picture.smooth)
    native = image.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)
    painter.drawImage(_rectangle(picture.box), native)
    painter.setRenderHint(_Hint.SmoothPixmapTransform, False)
    painter.setRenderHint(_Hint.Antialiasing)


def _label(painter: QPainter, label: Label) -> None:
    # Qt's sizes are whole pixels. Rounding down keeps text within the room measured for it.
    pixels = int(label.size + 0.1)
    before = label.align * measure(label.text, label.bold) * pixels
    painter.setFont(font(pixels, label.bold))
    painter.setPen(_colour(label.colour))
    if label.upright:
        painter.save()
        painter.translate(round(label.x), round(label.y + before))
        painter.rotate(-90)
        painter.drawText(0, 0, label.text)
        painter.restore()
    else:
        painter.drawText(round(label.x - before), round(label.y), label.text)
