"""Heatmaps as pixels."""

import functools
import tomllib

import numpy as np

from engine import kernels
from engine.arrays import writable
from engine.plotting.marks import ClassColours, Image
from engine.plotting.page.shapes import Box, Pixels, Raster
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


def image_pixels(image: Image, paper: str, is_grey: bool = False) -> Pixels:
    values, scale = writable(image.values), image.scale
    if isinstance(scale, ClassColours):
        low, high = 1 / max(values.shape[2], 2), 1.0
        if scale.compared is not None:
            usual = values.reshape(-1, values.shape[2])[scale.compared].mean(axis=0)
            # The root lifts rises that averaging has made small; rounding leaves a flat one flat.
            low, values = 0.0, np.sqrt(((values - usual) / (1.001 - usual)).round(9).clip(0))
        table_of = _grey_class_table if is_grey else _class_table
        table = table_of(scale.colours, paper, image.opacity)
        assert len(scale.colours) >= values.shape[2]
    else:
        low, high, values = float(scale.low), float(scale.high), values[:, :, None]
        table = palette(scale.colours, image.opacity)
    words = np.empty(values.shape[:2], np.uint32)
    kernels.colouring.colour_cells(values, low, high, table.view(np.uint32).ravel(), words)
    return words[:, :, None].view(np.uint8)


def joined(tiles: list[Raster]) -> Raster:
    """Rasters of blocks that lie side by side, as one with the page's own pixels."""
    whole = Box.around([tile.clip or tile.box for tile in tiles]).snapped()
    sides = np.array([(*tile.box, *(tile.clip or whole)) for tile in tiles], float)
    sides = (sides - whole[:2] * 4).clip(-1e9, 1e9)  # The kernel counts in integers.
    words = np.zeros((int(whole.height), int(whole.width)), np.uint32)
    for tile, (box, clip) in zip(tiles, sides.reshape(-1, 2, 4), strict=True):
        kernels.colouring.paste_cells(tile.pixels.view(np.uint32)[:, :, 0], box, clip, words)
    return Raster(words[:, :, None].view(np.uint8), whole)


@functools.lru_cache(maxsize=16)
def _class_table(colours: tuple[str, ...], paper: str, opacity: float) -> Pixels:
    """Short of the full colour even when sure, so that points of that colour show on it."""
    ramps = [palette((paper, colour), opacity) for colour in colours]
    levels = [*np.linspace(20, 165, _CLEAR).astype(int), _CLEAR]
    return np.concatenate([ramp[levels] for ramp in ramps])


@functools.lru_cache(maxsize=16)
def _grey_class_table(colours: tuple[str, ...], paper: str, opacity: float) -> Pixels:
    """Paler would mean another class, so each keeps to a band of greys that no other has.

    Of two classes, doubt draws both towards the grey between them. More classes are flat.
    """
    sure = [(rgb(colour)[0] * 0.62 + rgb(paper)[0] * 0.38) for colour in colours]
    pull = 0.6 * (len(colours) == 2)
    bands = [(level + pull * (np.mean(sure) - level), level) for level in sure]
    greys = (tuple("#" + f"{round(level):02x}" * 3 for level in band) for band in bands)
    return np.concatenate([palette(band, opacity) for band in greys])
