"""Shapes painted with Qt, each by its fastest good-looking route."""

import functools
import math
from collections.abc import Iterable

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QPixmap, QPolygonF, QTransform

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
from gui.canvas.strokes import dashed, overlapping, segments, thinned
from gui.lettering import font, measure

_Hint = QPainter.RenderHint
_MOST_JOINED, _PART = 150, 20
"""The points up to which a line gets Qt's stroker, which makes the best joins, and in each go."""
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


def _stroke(painter: QPainter, stroke: Stroke) -> None:
    xy = thinned(stroke.xy) if len(stroke.xy) > _PART else stroke.xy
    pen = QPen(_colour(stroke.colour, stroke.opacity), stroke.width)
    pen.setCapStyle(Qt.PenCapStyle.FlatCap)
    pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
    if not stroke.dashes and len(xy) <= _MOST_JOINED:
        # The cost grows with the square of a path's width. Opaque parts can overlap unseen.
        part = _PART if stroke.opacity == 1 else len(xy)
        for start in range(0, max(len(xy) - 2, 1), part):
            x, y = xy[start : start + part + 2].T
            painter.strokePath(pg.arrayToQPath(x, y, connect="finite"), pen)
        return
    pieces = segments(xy, stroke.clip and stroke.clip.grown(stroke.width))
    if stroke.dashes:
        pieces = dashed(pieces, *(stroke.width * length for length in stroke.dashes))
    elif stroke.opacity == 1:
        pieces = overlapping(pieces, 0.3 * stroke.width)
    if len(pieces):
        lines = _packed(QLineF, pieces)
        painter.setPen(pen)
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
    if label.upright:
        image = _upright(label.text, label.colour, pixels, label.bold)
        painter.drawImage(
            round(label.x) - 2 * pixels, round(label.y + before) - image.height(), image
        )
    else:
        painter.setFont(font(pixels, label.bold))
        painter.setPen(_colour(label.colour))
        painter.drawText(round(label.x - before), round(label.y), label.text)


@functools.lru_cache(maxsize=64)
def _upright(text: str, colour: str, pixels: int, bold: bool) -> QImage:
    """Written level and then turned, as Qt spaces turned letters unevenly."""
    length = math.ceil(measure(text, bold) * pixels) + 2
    image = QImage(length, 3 * pixels + 1, QImage.Format.Format_ARGB32_Premultiplied)
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        painter.setFont(font(pixels, bold))
        painter.setPen(_colour(colour))
        painter.drawText(0, 2 * pixels, text)
    return image.transformed(QTransform().rotate(-90))
