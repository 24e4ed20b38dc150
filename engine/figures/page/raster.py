"""Heatmaps and tubes as pixels."""

import functools
import tomllib

import numpy as np

from engine.arrays import Floats
from engine.figures.marks import ClassColours, Image, Tube
from engine.figures.page.placing import Placed
from engine.figures.page.shapes import Box, Picture, Pixels
from engine.figures.page.sheet import Sheet
from engine.figures.page.ticks import value_of
from resources import FOLDER

_CLEAR = 255
"""A palette's last entry, after its colours."""
_STROKE = 0.7
"""The width of one curve of a tube, in points."""
_LIVE_POINTS, _FILE_POINTS = 60_000, 8_000_000
"""How many points the curves of a tube may be interpolated to, for sharp edges."""
_LIVE_ROWS = 640
_DARKEST = 6.0
"""The density, relative to a well-filled tube, past which it gets no darker."""


def rgb(colour: str) -> tuple[int, ...]:
    return tuple(bytes.fromhex(colour[1:7]))


@functools.cache
def _colour_maps() -> dict[str, str]:
    return tomllib.loads((FOLDER / "colour_maps.toml").read_text("utf-8"))


@functools.lru_cache(maxsize=64)
def palette(colours: str | tuple[str, ...], opacity: float = 1.0) -> Pixels:
    """(256, 4): a named map or a spread of colours from low to high, and then a clear entry."""
    if isinstance(colours, str):
        stops = _colour_maps()[colours.removesuffix("_r")].split()
        colours = tuple(reversed(stops) if colours.endswith("_r") else stops)
    table = np.zeros((256, 4), np.uint8)
    places = np.linspace(0, len(colours) - 1, _CLEAR)
    for channel, levels in enumerate(zip(*map(rgb, colours), strict=True)):
        table[:_CLEAR, channel] = np.interp(places, range(len(colours)), levels).round()
    table[:_CLEAR, 3] = round(255 * opacity)
    return table


def _looked_up(table: Pixels, indices: np.ndarray) -> Pixels:
    """Each pixel's four bytes are fetched as one word, which is several times faster."""
    words = table.view(np.uint32).ravel().take(indices, mode="clip")
    return words.view(np.uint8).reshape(*indices.shape, 4)


def image_pixels(image: Image, paper: str) -> Pixels:
    values, scale = image.values[::-1], image.scale
    if isinstance(scale, ClassColours):
        return _class_pixels(values, scale.colours, paper, image.opacity)
    levels = values - scale.low
    levels *= _CLEAR / (scale.high - scale.low or 1)
    # Clipping keeps NaN, which `fmin` then turns into the clear entry.
    np.fmin(levels.clip(0, _CLEAR - 1, out=levels), _CLEAR, out=levels)
    return _looked_up(palette(scale.colours, image.opacity), levels.astype(np.uint8, order="C"))


def _class_pixels(shares: Floats, colours: tuple[str, ...], paper: str, opacity: float) -> Pixels:
    classes = shares.shape[2]
    best, likeliest = shares[..., 0].copy(), np.zeros(shares.shape[:2], np.intp)
    for index in range(1, classes):
        np.putmask(likeliest, shares[..., index] > best, index)
        np.maximum(best, shares[..., index], out=best)
    sureness = (best - 1 / classes) * (_CLEAR / (1 - 1 / max(classes, 2)))
    levels = np.fmin(sureness.clip(0, _CLEAR - 1), _CLEAR).astype(np.intp)
    return _looked_up(_class_table(colours, paper, opacity), likeliest * 256 + levels)


@functools.lru_cache(maxsize=16)
def _class_table(colours: tuple[str, ...], paper: str, opacity: float) -> Pixels:
    """Short of the full colour even when sure, so that points of that colour show on it."""
    ramps = [palette((paper, colour), opacity) for colour in colours]
    levels = [*np.linspace(25, 200, _CLEAR).astype(int), _CLEAR]
    return np.concatenate([ramp[levels] for ramp in ramps])


def tube_picture(tube: Tube, placed: Placed, sheet: Sheet) -> Picture | None:
    """The part of a tube that is in view, at the resolution of the page."""
    from engine.kernels.density import curve_density  # Importing numba would delay the window.

    area, count = placed.area, len(tube.curves)
    across = placed.across(tube.x)
    inside = np.flatnonzero((across[1:] > area.left) & (across[:-1] < area.right))
    if not count or not len(inside):
        return None
    first, last = inside[0], inside[-1] + 1
    left, right = max(across[first], area.left), min(across[last], area.right)
    columns = min(round(right - left), (_LIVE_POINTS if sheet.live else _FILE_POINTS) // count)
    if columns > 1.3 * (last - first):
        centres = left + (np.arange(columns) + 0.5) * (right - left) / columns
        curves = _interpolated(tube.curves, np.interp(centres, across, np.arange(len(across))))
    else:
        curves = np.ascontiguousarray(tube.curves[:, first : last + 1], dtype=np.float64)
        half = (across[1] - across[0]) / 2
        left, right = across[first] - half, across[last] + half

    rows = max(2, int(min(area.height, _LIVE_ROWS) if sheet.live else area.height))
    density = np.zeros((curves.shape[1], rows), np.float32)
    curve_density(curves, value_of(placed.plot.y, 0), value_of(placed.plot.y, 1), density)
    stroke = _STROKE * sheet.point
    thickness = max(1, int(stroke * rows / area.height))
    density = _widened(density, int(stroke * len(density) / (right - left)), thickness)
    used = np.flatnonzero(density.max(axis=0))
    if not len(used):
        return None
    low, high = max(used[0] - 1, 0), min(used[-1] + 2, rows)
    # The density at which the tube is about two-thirds opaque: one curve among few, many among many.
    full = 0.55 + 0.3 * count**0.5 + 5 * count * thickness / rows
    levels = density[:, low:high] * np.float32(_CLEAR**2 / (_DARKEST * full))
    np.sqrt(np.minimum(levels, _CLEAR**2, out=levels), out=levels)
    indices = np.ascontiguousarray(levels.astype(np.uint8).T[::-1])
    row = area.height / rows
    box = Box(left, area.bottom - high * row, right, area.bottom - low * row)
    return Picture(_looked_up(_tube_table(tube.colour, tube.opacity), indices), box, True, area)


@functools.lru_cache(maxsize=64)
def _tube_table(colour: str, opacity: float) -> Pixels:
    """By the root of the density. Opacity builds as layers do, but lone curves get a little more."""
    density = _DARKEST * np.linspace(0, 1, 256) ** 2
    table = np.tile(np.array([*rgb(colour), 0], np.uint8), (256, 1))
    table[:, 3] = (255 * 0.88 * opacity * -np.expm1(-(density**0.8))).round()
    return table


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
    return density / max(columns, rows)
