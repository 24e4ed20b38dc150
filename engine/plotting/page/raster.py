"""Heatmaps as pixels."""

import functools
import tomllib

import numpy as np

from engine.arrays import Floats
from engine.plotting.marks import ClassColours, Image
from engine.plotting.page.shapes import Pixels
from resources import FOLDER

_CLEAR = 255
"""A palette's last entry, after its colours."""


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


def looked_up(table: Pixels, indices: np.ndarray) -> Pixels:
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
    return looked_up(palette(scale.colours, image.opacity), levels.astype(np.uint8, order="C"))


def _class_pixels(shares: Floats, colours: tuple[str, ...], paper: str, opacity: float) -> Pixels:
    classes = shares.shape[2]
    best, likeliest = shares[..., 0].copy(), np.zeros(shares.shape[:2], np.intp)
    for index in range(1, classes):
        np.putmask(likeliest, shares[..., index] > best, index)
        np.maximum(best, shares[..., index], out=best)
    sureness = (best - 1 / classes) * (_CLEAR / (1 - 1 / max(classes, 2)))
    levels = np.fmin(sureness.clip(0, _CLEAR - 1), _CLEAR).astype(np.intp)
    return looked_up(_class_table(colours, paper, opacity), likeliest * 256 + levels)


@functools.lru_cache(maxsize=16)
def _class_table(colours: tuple[str, ...], paper: str, opacity: float) -> Pixels:
    """Short of the full colour even when sure, so that points of that colour show on it."""
    ramps = [palette((paper, colour), opacity) for colour in colours]
    levels = [*np.linspace(20, 165, _CLEAR).astype(int), _CLEAR]
    return np.concatenate([ramp[levels] for ramp in ramps])
