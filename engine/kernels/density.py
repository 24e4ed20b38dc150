"""Counting many curves into one image."""

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Floats
from engine.kernels.compiler import kernel, step
from engine.kernels.records import at

_single = np.float32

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
    # All in single precision, as the canvas is: converting would cost a third of the time.
    scale, ceiling = pixels / (high - low), _single(pixels - 1.01)
    zero, half = _single(0.0), _single(0.5)
    for first in range(0, points, _STRIP):
        last = min(first + _STRIP, points)
        for curve in range(len(curves)):
            there = _single((curves[curve, at(first)] - low) * scale)
            for point in range(first, last):
                here = there
                there = _single((curves[curve, at(min(point + 1, points - 1))] - low) * scale)
                bottom, top = min(here, there) - half, max(here, there) + half
                if np.isfinite(here + there) and bottom < ceiling and top > zero:
                    ink = _single(0.35) + _single(0.65) / (top - bottom)
                    _mark(out[at(point)], max(bottom, zero), ink)
                    _mark(out[at(point)], min(top, ceiling), -ink)
        for point in range(first, last):
            so_far = zero
            for pixel in range(pixels):
                so_far += out[point, pixel]
                out[point, pixel] = max(so_far, zero)


@step
def _mark(column: NDArray[np.float32], position: np.float32, ink: np.float32) -> None:
    """Start `ink` at a position between two pixels."""
    pixel = np.int32(position)
    late = ink * (position - _single(pixel))
    column[at(pixel)] += ink - late
    column[at(pixel + 1)] += late
