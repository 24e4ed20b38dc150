"""A plot's marks as shapes on the page."""

import functools
import math
from collections.abc import Iterator

import numpy as np

from engine import kernels
from engine.arrays import Floats, writable
from engine.plotting.marks import Axis, Band, Bars, Extent, Image, Line, Mark, Points, Text, Tube
from engine.plotting.page.placing import Placed
from engine.plotting.page.raster import image_pixels
from engine.plotting.page.shapes import Area, Blocks, Box, Dots, Glyph, Raster, Shape, Stroke
from engine.plotting.page.sheet import Font, Sheet
from engine.plotting.page.ticks import as_drawn, share_of
from engine.plotting.page.tubes import tube_picture

DASHES: dict[str, tuple[float, ...]] = {"solid": (), "dashed": (3.4, 2.2), "dotted": (1.0, 1.6)}

_SQUEEZE = 1.2
_ARM = 0.13
_CROSS = [(_ARM, _ARM), (0.6, _ARM), (0.6, -_ARM)]
_OUTLINES = {
    "square": [(-0.45, -0.45), (0.45, -0.45), (0.45, 0.45), (-0.45, 0.45)],
    "diamond": [(0, -0.62), (0.62, 0), (0, 0.62), (-0.62, 0)],
    "triangle": [(0, -0.64), (0.6, 0.42), (-0.6, 0.42)],
    "cross": [
        (corner.real, corner.imag)
        for turn in range(4)
        for corner in (complex(*point) * (-1j) ** (turn + 0.5) for point in _CROSS)
    ],
}
_TURNED = {
    "wedge": ("triangle", 2),
    "left": ("triangle", 3),
    "right": ("triangle", 1),
    "plus": ("cross", 0.5),
}
"""Further symbols: others, after so many quarter turns."""
_OUTLINES |= {
    name: [(it.real, it.imag) for it in (complex(*at) * 1j**turns for at in _OUTLINES[other])]
    for name, (other, turns) in _TURNED.items()
}
_CIRCLE = [(math.cos(i * math.tau / 40) / 2, math.sin(i * math.tau / 40) / 2) for i in range(40)]


@functools.lru_cache(maxsize=256)
def glyph_for(
    symbol: str, size: float, colour: str, edge: str | None, opacity: float, point: float
) -> Glyph:
    corners = tuple((size * x, size * y) for x, y in _OUTLINES.get(symbol, _CIRCLE))
    if symbol == "ring":
        return Glyph(corners, None, colour, min(1.1 * point, size / 4), opacity)
    return Glyph(corners, colour, edge, min(0.7 * point, size / 6), opacity)


def mark_shapes(mark: Mark, placed: Placed, sheet: Sheet) -> Iterator[Shape]:
    area = placed.area
    match mark:
        case Line() if len(mark.x) > 1:
            width = mark.width * sheet.point
            xy = positions(placed, mark.x, mark.y)
            # A line along the top or bottom edge keeps its full width.
            clip = Box(
                area.left, area.top - width / 2, area.right, area.bottom + width / 2
            ).snapped()
            yield Stroke(xy, mark.colour, width, DASHES[mark.dash], mark.opacity, clip)
        case Band():
            yield from _band(mark, placed)
        case Points():
            yield from _points(mark, placed, sheet)
        case Bars():
            yield _bars(mark, placed, sheet)
        case Image() if mark.values.size:
            yield _image(mark, placed, sheet)
        case Tube():
            yield from filter(None, [tube_picture(mark, placed, sheet)])
        case Text():
            yield from _text(mark, placed, sheet)


def positions(placed: Placed, x: Floats, y: Floats) -> Floats:
    """(points, 2) on the page."""
    if len(x) != len(y):
        raise ValueError(f"A mark has {len(x)} x values and {len(y)} y values.")
    x, y = writable(as_drawn(placed.plot.x, x)), writable(as_drawn(placed.plot.y, y))
    xy = np.empty((len(x), 2))
    kernels.geometry.place_points(x, y, placed.frame, xy)
    return xy


def _band(band: Band, placed: Placed) -> Iterator[Shape]:
    low, high = positions(placed, band.x, band.low), positions(placed, band.x, band.high)
    stretches = [[0, len(low)]] * bool(len(low))
    if math.isnan(np.vdot(low, high)):
        known = np.isfinite((low + high).sum(axis=1))
        edges = np.flatnonzero(np.diff(known, prepend=False, append=False))
        stretches = edges.reshape(-1, 2).tolist()
    for start, stop in stretches:
        yield Area(low[start:stop], high[start:stop], band.colour, band.opacity, placed.area)


def _points(points: Points, placed: Placed, sheet: Sheet) -> Iterator[Shape]:
    xy = positions(placed, points.x, points.y)
    left, top, right, bottom = placed.area.grown(1)
    shown = (xy[:, 0] >= left) & (xy[:, 0] <= right) & (xy[:, 1] >= top) & (xy[:, 1] <= bottom)
    groups = [(points.size, shown)]
    if isinstance(points.size, np.ndarray):
        sizes = np.round(points.size * 4) / 4
        groups = [(size, shown & (sizes == size)) for size in np.unique(sizes[shown])[::-1]]
    # A point on an axis is drawn whole, but one on a tile must not stray onto the next.
    clip = placed.area if placed.plot.square and placed.plot.features else None
    for size, chosen in groups:
        if size > 0 and chosen.any():
            looks = (points.colour, points.edge, points.opacity, sheet.point)
            yield Dots(
                xy[chosen], glyph_for(points.symbol, float(size) * sheet.point, *looks), clip
            )


def _bars(bars: Bars, placed: Placed, sheet: Sheet) -> Blocks:
    given = np.empty((4, np.broadcast(bars.left, bars.right, bars.bottom, bars.top).size))
    given[0], given[1], given[2], given[3] = bars.left, bars.right, bars.bottom, bars.top
    corners = positions(placed, given[:2].ravel(), given[2:].ravel())
    sides = np.empty(given.shape[::-1])
    sides = sides[: kernels.geometry.snap_bars(corners, sides)]
    radius = 3 * sheet.point * bars.rounded
    clip = placed.area.grown(sheet.hairline * bool(bars.edge))
    return Blocks(sides, bars.colour, bars.opacity, bars.edge, sheet.hairline, radius, clip)


def _image(image: Image, placed: Placed, sheet: Sheet) -> Raster:
    box, down, across = _image_box(image.extent, placed.plot.x, placed.plot.y, placed.area)
    pixels = image_pixels(image, sheet.theme.paper, sheet.theme.is_grey)[::down, ::across]
    return Raster(np.ascontiguousarray(pixels), box, False, placed.area)


@functools.lru_cache(maxsize=1024)
def _image_box(extent: Extent, x: Axis, y: Axis, area: Box) -> tuple[Box, int, int]:
    """Where an image goes, and the steps through its rows and columns: -1 if they are flipped."""
    x0, x1 = (area.left + share_of(x, side) * area.width for side in extent[:2])
    y1, y0 = (area.bottom - share_of(y, side) * area.height for side in extent[2:])
    box = Box(min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)).snapped()
    return box, 1 if y0 <= y1 else -1, 1 if x0 <= x1 else -1


def _text(text: Text, placed: Placed, sheet: Sheet) -> Iterator[Shape]:
    x, y = placed.across(text.x), placed.down(text.y)
    if not text.text or not placed.area.grown(1).holds(x, y):
        return
    font, room = Font(max(text.size, sheet.smallest_text), text.bold), placed.room
    fit = room.width if text.fit is None else abs(placed.across(text.x + text.fit) - x)
    fit, lines = min(fit, room.width), text.text.splitlines()
    # Text that almost fits is set a little smaller, since a cut could take its telling letters.
    if fit < (widest := max(sheet.width(line, font) for line in lines)) < _SQUEEZE * fit:
        font = font._replace(size=max(font.size * fit / widest, sheet.smallest_text))
    lines = sheet.abridge_all(lines, font, fit)
    width, step = max(sheet.width(line, font) for line in lines), sheet.line_height(font)
    height = len(lines) * step
    left = x + text.offset[0] * sheet.point - text.anchor[0] * width
    top = y - text.offset[1] * sheet.point - (1 - text.anchor[1]) * height
    # Text is nudged inside, not cut, and stays off the labels of the axes.
    left = max(
        min(left, room.right - width), min(placed.area.left + sheet.point, room.right - width)
    )
    top = max(min(top, placed.area.bottom - height), room.top)
    if text.backing:
        pad = 2 * sheet.point
        sides = np.array([(left - pad, top, left + width + pad, top + height)])
        yield Blocks(sides, text.backing, opacity=0.85, radius=pad)
    for index, line in enumerate(lines):
        anchor, middle = left + text.anchor[0] * width, top + (index + 0.5) * step
        yield sheet.label(anchor, middle, line, font, text.colour, text.anchor[0])
