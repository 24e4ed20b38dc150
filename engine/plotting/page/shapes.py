"""All that a painter has to paint. Every length is in pixels, from the page's top left."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Floats
from engine.scene.layout import Cell

Pixels = NDArray[np.uint8]
"""(rows, columns, 4): red, green, blue and opacity, not premultiplied, with the top row first."""


class Box(Cell):
    """A rectangle in pixels."""

    @staticmethod
    def around(boxes: "list[Box]") -> "Box":
        lefts, tops, rights, bottoms = zip(*boxes, strict=True)
        return Box(min(lefts), min(tops), max(rights), max(bottoms))

    def holds(self, x: float, y: float) -> bool:
        return self.left <= x <= self.right and self.top <= y <= self.bottom

    def grown(self, by: float) -> "Box":
        return Box(self.left - by, self.top - by, self.right + by, self.bottom + by)

    def snapped(self) -> "Box":
        """On whole pixels, and at least one each way."""
        left, top = round(self.left), round(self.top)
        return Box(left, top, max(round(self.right), left + 1), max(round(self.bottom), top + 1))


class Stroke(NamedTuple):
    """A line through `xy` (points, 2), broken at NaN. `dashes` are lengths in line widths."""

    xy: Floats
    colour: str
    width: float
    dashes: tuple[float, ...] = ()
    opacity: float = 1.0
    clip: Box | None = None


class Area(NamedTuple):
    """The space between two polylines (points, 2) that share their x."""

    low: Floats
    high: Floats
    colour: str
    opacity: float = 1.0
    clip: Box | None = None


@dataclass(frozen=True)
class Glyph:
    """How a point looks. `corners` outline it about its centre."""

    corners: tuple[tuple[float, float], ...]
    fill: str | None
    edge: str | None
    edge_width: float
    opacity: float


class Dots(NamedTuple):
    """A glyph at each of `xy` (points, 2)."""

    xy: Floats
    glyph: Glyph
    clip: Box | None = None


class Blocks(NamedTuple):
    """Rectangles: each row of `sides` is a left, top, right and bottom."""

    sides: Floats
    fill: str | None
    opacity: float = 1.0
    edge: str | None = None
    edge_width: float = 0.0
    radius: float = 0.0
    clip: Box | None = None


class Raster(NamedTuple):
    """Pixels stretched over a box, as blocks or, if `smooth`, blended."""

    pixels: Pixels
    box: Box
    smooth: bool = False
    clip: Box | None = None


class Label(NamedTuple):
    """A line of text with (x, y) on its baseline. `align` is the share of it before that."""

    x: float
    y: float
    text: str
    colour: str
    size: float
    bold: bool = False
    align: float = 0.0
    upright: bool = False
    """Reads from bottom to top."""
    clip: Box | None = None
    italic: bool = False
    abuts: bool = False
    """It is of a text in several styles, which in a wider typeface would run together."""


class Maths(NamedTuple):
    """A formula whose baseline starts at (x, y). `formula(source)` has its outline."""

    x: float
    y: float
    source: str
    colour: str
    size: float
    upright: bool = False
    clip: Box | None = None


Shape = Stroke | Area | Dots | Blocks | Raster | Label | Maths
