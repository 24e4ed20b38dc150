"""Counting many curves into one image, and colouring it."""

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
        # Across the strip, so that no sum has to wait for the one before.
        for pixel in range(1, pixels):
            for point in range(first, last):
                out[at(point), at(pixel)] += out[at(point), at(pixel - 1)]


@step
def _mark(column: NDArray[np.float32], position: np.float32, ink: np.float32) -> None:
    """Start `ink` at a position between two pixels."""
    pixel = np.int32(position)
    late = ink * (position - _single(pixel))
    column[at(pixel)] += ink - late
    column[at(pixel + 1)] += late


@kernel
def shade_density(
    density: NDArray[np.float32],
    darkest: float,
    shades: NDArray[np.uint32],
    out: NDArray[np.uint32],
) -> tuple[int, int]:
    """Colour `out` (pixels from high to low, points) by the root of the density.

    Returns the run of its rows that holds any ink. `density` is left holding the shades' numbers.
    """
    points, pixels = density.shape
    last = _single(len(shades) - 1)
    scale = _single(last * last / darkest)
    top, bottom = pixels, 0
    for first in range(0, points, _STRIP):
        strip = density[first : first + _STRIP]
        for point in range(len(strip)):
            for pixel in range(pixels):
                strip[point, pixel] = min(np.sqrt(abs(strip[point, pixel]) * scale), last)
        for row in range(pixels):
            inked = 0
            for point in range(len(strip)):
                shade = int(strip[point, at(pixels - 1 - row)])
                out[row, at(first + point)] = shades[at(shade)]
                inked |= shade
            if inked:
                top, bottom = min(top, row), max(bottom, row + 1)
    return top, bottom
