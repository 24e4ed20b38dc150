"""Polylines made quick to paint. Qt takes 50 ms over one wide, jagged line of 500 points."""

import numpy as np
import pyqtgraph as pg

from engine import kernels
from engine.arrays import Floats, writable
from engine.plotting.page.shapes import Box, Stroke

OPAQUE = 0.9
"""The opacity from which a line's pieces can overlap unseen."""
_UNSEEN = 0.15
"""Pixels by which thinning may move a line."""
_ANYWHERE = Box(0, 0, 1e4, 1e4)


class Primitives(pg.Qt.internals.PrimitiveArray):
    """Lines, rectangles or symbols, as rows of numbers that Qt reads where they lie."""

    _wrapped: object = None

    def resize(self, size: int) -> None:
        """PySide would give a wrapper of freed memory to whatever comes to lie there next."""
        if size > self._capa:
            self._wrapped = None
        super().resize(size)

    def drawargs(self) -> tuple[object, int]:
        """pyqtgraph would wrap the same memory again for each painting."""
        if self._wrapped is None:
            self._wrapped = super().drawargs()[0]
        return self._wrapped, self._size


def thinned(xy: Floats) -> Floats:
    """A polyline without the points that move it by less than the eye can see."""
    kept = np.empty(xy.shape)
    return kept[: kernels.geometry.thin_polyline(writable(xy), _UNSEEN, kept)]


def cut(stroke: Stroke, xy: Floats, lines: Primitives) -> None:
    """Fill `lines` with the straight pieces, or the dashes, of a stroke along `xy`."""
    unit, (on, off) = max(float(stroke.width), 0.1), stroke.dashes or (np.inf, 0)
    width = float(stroke.width) * (stroke.opacity >= OPAQUE and not stroke.dashes)
    within = np.array((stroke.clip or _ANYWHERE).grown(unit), float)
    given = xy, within, unit * on, unit * off, width
    lines.resize(len(xy) + 500)
    while (count := kernels.geometry.cut_polyline(*given, lines.ndarray())) > len(lines):
        lines.resize(count)
    lines.resize(count)
