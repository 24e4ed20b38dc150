"""Counting many curves into one image."""

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Floats
from engine.kernels.compiler import kernel, step
from engine.kernels.records import at

_STRIP = 8
"""Columns handled together: one cache line of each curve, and a canvas that stays in cache."""


@kernel
def curve_density(curves: Floats, low: float, high: float, out: NDArray[np.float32]) -> None:
    """Add each of `curves` (curves, points) to zeroed `out` (points, pixels from low to high).

    In each column a curve is a stroke one pixel longer than its rise to the next point. Marking
    the two ends and summing up the column makes every stroke cost the same. Ink thins as a stroke
    lengthens, so that a tree's jumps are seen but do not drown its plateaus.
    """
    points, pixels = out.shape
    scale = pixels / (high - low)
    for first in range(0, points, _STRIP):
        last = min(first + _STRIP, points)
        for curve in range(len(curves)):
            for point in range(first, last):
                here = (curves[curve, at(point)] - low) * scale
                there = (curves[curve, at(min(point + 1, points - 1))] - low) * scale
                bottom, top = min(here, there) - 0.5, max(here, there) + 0.5
                if here + there < np.inf and bottom < pixels and top > 0.0:
                    ink = 0.35 + 0.65 / (top - bottom)
                    _mark(out[at(point)], max(bottom, 0.0), ink)
                    _mark(out[at(point)], min(top, pixels), -ink)
        for point in range(first, last):
            so_far = 0.0
            for pixel in range(pixels):
                so_far += out[point, pixel]
                out[point, pixel] = max(so_far, 0.0)


@step
def _mark(column: NDArray[np.float32], position: float, ink: float) -> None:
    """Start `ink` at a position between pixels."""
    pixel = int(position)
    if pixel < len(column):
        column[at(pixel)] += ink * (1.0 - (position - pixel))
    if pixel + 1 < len(column):
        column[at(pixel + 1)] += ink * (position - pixel)
