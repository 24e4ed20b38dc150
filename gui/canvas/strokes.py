"""Polylines made quick to paint. Qt takes 50 ms over one wide, jagged line of 500 points."""

import numpy as np

from engine import kernels
from engine.arrays import Floats, writable
from engine.plotting.page.shapes import Box, Stroke

OPAQUE = 0.9
"""The opacity from which a line's pieces can overlap unseen."""
_UNSEEN = 0.15
"""Pixels by which thinning may move a line."""
_ANYWHERE = Box(0, 0, 1e4, 1e4)


def thinned(xy: Floats) -> Floats:
    """A polyline without the points that move it by less than the eye can see."""
    if len(xy) < 3:
        return xy
    kept = np.empty(xy.shape)
    return kept[: kernels.geometry.thin_polyline(writable(xy), _UNSEEN, kept)]


def segments(stroke: Stroke, xy: Floats) -> Floats:
    """(segments, 4): the ends of the straight pieces, or of the dashes, of a stroke along `xy`."""
    on, off = (max(stroke.width, 0.1) * float(length) for length in stroke.dashes or (np.inf, 0))
    width = float(stroke.width) * (stroke.opacity >= OPAQUE and not stroke.dashes)
    within = np.array((stroke.clip or _ANYWHERE).grown(stroke.width), float)
    xy, ends = writable(xy), np.empty((len(xy) + 500, 4))
    while (count := kernels.geometry.cut_polyline(xy, within, on, off, width, ends)) > len(ends):
        ends = np.empty((count, 4))
    return ends[:count]
