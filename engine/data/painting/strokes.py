"""What the pointer does to a painting between a press and its release.

A place is an array of across and up, in the units of the data.
"""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from engine import randomness
from engine.arrays import Floats
from engine.data.painting import text
from engine.data.painting.text import ACROSS, UP, VALUE
from engine.scene.data.painted import PaintedData, SketchData
from engine.scene.scene import Changes

SKETCH_KNOTS = 121

# In lengths of `Brush.unit`.
_GRIP = 0.6
_ERASER = 1.2
_SPRAY_SPREAD = 0.7
_SPRAY_SPACING = 0.5
_FIRST_PUFF = 4


class BrushStroke(Protocol):
    def to(self, place: Floats) -> Changes:
        """Follow the pointer, the first time to where it was pressed. Gives the whole painting."""


@dataclass(frozen=True, eq=False)
class Brush:
    """`unit` is how far a short length on the screen goes across and up."""

    unit: Floats
    value: float = 0.0
    """The class or value of new points, unless their height is their value."""
    class_heights: Floats | None = None
    """In a plot of probability along one feature, the height at which each class is drawn."""


class _PointStroke:
    def __init__(self, settings: PaintedData, brush: Brush) -> None:
        self._settings, self._brush = settings, brush
        self._points = text.read_points(settings)
        self._last: Floats | None = None
        self._low = np.array([settings.left, settings.bottom])
        self._high = np.array([settings.right, settings.top])

    def to(self, place: Floats) -> Changes:
        self._paint(place if self._last is None else self._last, place)
        self._last = place
        return {text.POINTS_KEY: text.points_text(self._settings, self._points)}

    def _paint(self, start: Floats, end: Floats) -> None:
        raise NotImplementedError

    def _places(self) -> Floats:
        """Where the points are drawn."""
        places = self._points[:, :VALUE].copy()
        if self._brush.class_heights is not None:
            places[:, UP] = self._brush.class_heights[self._points[:, VALUE].astype(int)]
        return places

    def _distances(self, start: Floats, end: Floats) -> Floats:
        """From each point to the line between two places, as seen on the screen."""
        offsets = (self._places() - start) / self._brush.unit
        path = (end - start) / self._brush.unit
        along = np.clip(offsets @ path / (path @ path or 1), 0, 1)
        return np.hypot(*(offsets - along[:, None] * path).T)

    def _settled(self, places: Floats) -> Floats:
        """Kept in view, and no more exact than the pointer."""
        spans = self._high - self._low
        places = np.column_stack([text.rounded(places[:, n], spans[n]) for n in (ACROSS, UP)])
        return places.clip(self._low, self._high)

    def _add(self, places: Floats) -> None:
        if self._brush.class_heights is not None:
            places = np.column_stack([places[:, ACROSS], np.full(len(places), self._low[UP])])
        values = np.full((len(places), 1), self._brush.value)
        self._points = np.vstack([self._points, np.hstack([self._settled(places), values])])


class Place(_PointStroke):
    """Picks up the point under the pointer, or else a new one, and carries it."""

    _held: int
    _grip: Floats

    def _paint(self, start: Floats, end: Floats) -> None:
        if self._last is None:
            self._pick_up(end)
        elif (start != end).any():
            moving = [ACROSS, UP] if self._brush.class_heights is None else [ACROSS]
            self._points[self._held, moving] = self._settled((end + self._grip)[None])[0, moving]

    def _pick_up(self, place: Floats) -> None:
        distances = self._distances(place, place)
        if distances.min(initial=np.inf) <= _GRIP:
            self._held = int(distances.argmin())
            self._grip = self._places()[self._held] - place
        else:
            self._held, self._grip = len(self._points), np.zeros(2)
            self._add(place[None])


class Spray(_PointStroke):
    """Scatters points along the path, as thickly whether the pointer goes fast or slowly."""

    _owed: float = _FIRST_PUFF

    def _paint(self, start: Floats, end: Floats) -> None:
        self._owed += math.hypot(*(end - start) / self._brush.unit) / _SPRAY_SPACING
        count = int(self._owed)
        self._owed -= count
        numbers = len(self._points) + np.arange(count)[:, None]
        scatter = randomness.normal(0, "spray", numbers, [ACROSS, UP]) * _SPRAY_SPREAD
        places = np.linspace(end, start, count, endpoint=False) + scatter * self._brush.unit
        seen = (self._low <= places) & (places <= self._high)
        seen[:, UP] |= self._brush.class_heights is not None
        # Those past an edge are dropped, as they would pile up on it.
        self._add(places[seen.all(axis=1)])


class Erase(_PointStroke):
    """Removes the points near the path."""

    def _paint(self, start: Floats, end: Floats) -> None:
        self._points = self._points[self._distances(start, end) > _ERASER]


class Sketch:
    """Redraws the stretch of the function that the pointer passes over."""

    def __init__(self, settings: SketchData) -> None:
        heights = text.read_heights(settings)
        self._span = settings.top - settings.bottom
        self._knots = np.linspace(settings.left, settings.right, max(SKETCH_KNOTS, len(heights)))
        given = np.linspace(settings.left, settings.right, len(heights))
        self._heights = np.interp(self._knots, given, heights)
        self._last: Floats | None = None

    def to(self, place: Floats) -> Changes:
        ends = np.array(sorted([place if self._last is None else self._last, place], key=tuple))
        first, last = np.abs(self._knots - ends[:, [ACROSS]]).argmin(axis=1)
        passed = slice(first, last + 1)
        self._heights[passed] = np.interp(self._knots[passed], *ends.T)
        self._last = place
        heights = text.rounded(self._heights, self._span)
        return {text.HEIGHTS_KEY: text.numbers_text(heights.tolist())}
