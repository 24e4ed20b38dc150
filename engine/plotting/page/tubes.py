"""A tube as pixels: the density of its curves, shaded like many translucent lines."""

import functools
import math
from weakref import WeakKeyDictionary

import numpy as np

from engine import kernels
from engine.arrays import Floats
from engine.plotting.marks import Tube
from engine.plotting.page.placing import Placed
from engine.plotting.page.raster import rgb
from engine.plotting.page.shapes import Box, Pixels, Raster
from engine.plotting.page.sheet import Sheet
from engine.plotting.page.ticks import quietly, value_of

_STROKE = 0.7
"""The width of one curve, in points."""
_LIVE_POINTS, _FILE_POINTS = 12_000, 8_000_000
"""How many points a tube's curves may be interpolated to, for sharp edges."""
_MOST_LIVE_POINTS, _MOST_LIVE_ROWS = 2_500_000, 640
_DARKEST = 6.0
"""The density, relative to that of a well-filled tube, past which it gets no darker."""
_STRETCH, _FEW_CURVES = 0.05, 16
"""How far a live picture may stretch when labels move the plot. Single curves would blur."""

_latest = WeakKeyDictionary[Tube, tuple[tuple[object, Box, Raster | None], ...]]()
"""A tube's last two pictures: the window and the audience's screen may each have one."""


def tube_picture(tube: Tube, placed: Placed, sheet: Sheet) -> Raster | None:
    """The part of a tube that is in view. The answer is kept, so any thread may ask ahead."""
    view, area = (placed.plot.x, placed.plot.y, sheet), placed.area
    give = _STRETCH if sheet.live and len(tube.curves) > _FEW_CURVES else 0.0
    known = _latest.get(tube, ())
    for its_view, its_area, raster in known:
        across, down = area.width / its_area.width, area.height / its_area.height
        if its_view == view and max(abs(across - 1), abs(down - 1)) <= give:
            return raster and raster._replace(box=_moved(raster.box, its_area, area), clip=area)
    raster = _picture(tube, placed, sheet)
    _latest[tube] = (*known[-1:], (view, area, raster))
    return raster


def _moved(box: Box, old: Box, new: Box) -> Box:
    across, down = new.width / old.width, new.height / old.height
    left, right = (new.left + across * (x - old.left) for x in (box.left, box.right))
    top, bottom = (new.top + down * (y - old.top) for y in (box.top, box.bottom))
    return Box(left, top, right, bottom)


@quietly
def _picture(tube: Tube, placed: Placed, sheet: Sheet) -> Raster | None:
    area, count = placed.area, len(tube.curves)
    curves, left, right = _in_view(tube, placed, sheet.live)
    if not curves.size or right - left < 1:
        return None
    rows = max(2, int(min(area.height, _MOST_LIVE_ROWS) if sheet.live else area.height))
    density = np.zeros((curves.shape[1], rows), np.float32)
    kernels.density.curve_density(
        curves, value_of(placed.plot.y, 0), value_of(placed.plot.y, 1), density
    )
    stroke = _STROKE * sheet.point
    thickness = max(1, int(stroke * rows / area.height))
    density = _widened(density, int(stroke * len(density) / (right - left)), thickness)
    # What counts as well filled: one curve among few, and a fixed share of them among many.
    full = 0.55 + 0.3 * count**0.5 + 5 * count * thickness / rows
    shades = _shades(tube.colour, tube.opacity, sheet.theme.paper if tube.covers else None)
    words = np.empty(density.shape[::-1], np.uint32)
    top, bottom = kernels.density.shade_density(
        density, _DARKEST * full, shades.view(np.uint32).ravel(), words
    )
    if top >= bottom:
        return None
    top, bottom, row = max(top - 1, 0), min(bottom + 1, rows), area.height / rows
    box = Box(left, area.top + top * row, right, area.top + bottom * row)
    return Raster(words[top:bottom, :, None].view(np.uint8), box, True, area)


def _in_view(tube: Tube, placed: Placed, live: bool) -> tuple[Floats, float, float]:
    """The curves at the edges of the picture's columns, and where the first and last columns end.

    A column holds the stretch from one point to the next.
    """
    area, count, across = placed.area, len(tube.curves), placed.across(tube.x)
    inside = np.flatnonzero((across[1:] > area.left) & (across[:-1] < area.right))
    if not count or not len(inside):
        return np.empty((0, 0)), 0, 0
    first, last = inside[0], inside[-1] + 1
    left, right = max(across[first], area.left), min(across[last], area.right)
    columns = min(round(right - left), (_LIVE_POINTS if live else _FILE_POINTS) // count)
    if columns > 1.3 * (last - first):
        edges = np.linspace(left, right, columns, endpoint=False)
        places = np.interp(edges, across, np.arange(len(across)))
        return _interpolated(tube.curves, places), left, right
    stride = math.ceil(count * (last - first) / _MOST_LIVE_POINTS) if live else 1
    curves = np.require(tube.curves[:, first : last + 1 : stride], np.float64, ["C", "W"])
    return curves, across[first], across[first] + (across[1] - across[0]) * stride * curves.shape[1]


def _interpolated(curves: Floats, places: Floats) -> Floats:
    before = np.minimum(places.astype(np.intp), curves.shape[1] - 2)
    result = np.diff(curves, axis=1).take(before, axis=1) * (places - before)
    result += curves.take(before, axis=1)
    return result


def _widened(density: np.ndarray, columns: int, rows: int) -> np.ndarray:
    """Strokes one cell wide, spread to `columns` by `rows` cells at the same strength."""
    if max(columns, rows) < 2:
        return density
    for axis, cells in enumerate((columns, rows)):
        source = np.moveaxis(density, axis, 0)
        total = source.copy(order="K")
        for shift in range(1, cells // 2 + 1):
            total[shift:] += source[:-shift]
        for shift in range(1, (cells + 1) // 2):
            total[:-shift] += source[shift:]
        density = np.moveaxis(total, 0, axis)
    return np.ascontiguousarray(density / max(columns, 1))


@functools.lru_cache(maxsize=64)
def _shades(colour: str, opacity: float, backing: str | None) -> Pixels:
    """By the root of the density. Opacity builds as layers do, but a lone curve stays visible."""
    density = _DARKEST * np.linspace(0, 1, 256) ** 2
    table = np.tile(np.array([*rgb(colour), 0], np.uint8), (256, 1))
    alpha = 0.88 * min(opacity, 1) * -np.expm1(-(density**0.8))
    if backing:
        cover = 1 - (1 - alpha) ** 2.5
        share = (alpha / np.maximum(cover, 1e-9))[:, None]
        table[:, :3], alpha = (share * rgb(colour) + (1 - share) * rgb(backing)).round(), cover
    table[:, 3] = (255 * alpha).round()
    return table
