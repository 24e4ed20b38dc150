"""Accumulated local effects (Apley and Zhu, 2020).

A feature's range is cut into bins. Each row is moved to both edges of its own bin, and no further,
so the model is asked only near the data. The mean change in each bin is summed from left to right,
and the curve is shifted to a mean of 0 over the rows.
"""

import math
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Ints

_MOST_BINS = 20
"""Each adds its own noise to the running sum, so there are few, and at most √rows."""


@dataclass(frozen=True, eq=False)
class Bins:
    """Along one feature. Places are its values, or for a category 0, 1, 2 in the order shown."""

    points: Floats
    """(2 * moves, features): rows at their bins' lower edges, and then at the upper ones."""
    bins: Ints
    """(moves,)"""
    edges: Floats
    rows: Floats
    """The place of each row that lies in a bin."""
    ticks: Floats
    """The places at which the curve is wanted."""

    @classmethod
    def of_numbers(cls, x: Floats, feature: int, ticks: Floats, is_discrete: bool) -> "Bins":
        """With equal shares of the rows `x` that lie within the ticks, or one for each value."""
        x = x[(ticks[0] <= x[:, feature]) & (x[:, feature] <= ticks[-1])]
        values = np.sort(x[:, feature])
        count = len(values) if is_discrete else min(_MOST_BINS, math.isqrt(len(values)))
        inner = values[np.arange(1, count) * len(values) // max(count, 1) - 1]
        # The last bin must hold a row, or it would count as having no effect.
        edges = np.unique([ticks[0], *inner[inner < values[-1:]], ticks[-1]])
        x = x[: len(x) * (len(edges) > 1)]
        bins = (edges.searchsorted(x[:, feature]) - 1).clip(0)
        return cls(_moved(x, feature, edges, bins), bins, edges, values, ticks)

    @classmethod
    def of_levels(cls, x: Floats, feature: int, levels: Floats) -> "Bins":
        """A bin is the step from one level to the next, and holds the rows of both."""
        row, place = np.nonzero(x[:, [feature]] == levels)
        bins, places = np.concatenate([place - 1, place]), np.arange(float(len(levels)))
        exists = (bins >= 0) & (bins < len(levels) - 1)
        points = _moved(x[np.tile(row, 2)[exists]], feature, levels, bins[exists])
        return cls(points, bins[exists], places, places[place], places)

    def accumulated(self, predictions: Floats) -> Floats:
        """The curve at the ticks, from the predictions at `points`."""
        lower, upper = predictions.reshape(2, len(self.bins))
        count = len(self.edges) - 1
        sizes = np.bincount(self.bins, minlength=count)
        changes = np.bincount(self.bins, upper - lower, count) / sizes.clip(1)
        heights = np.concatenate([[0.0], changes.cumsum()])
        mean = np.interp(self.rows, self.edges, heights).sum() / max(len(self.rows), 1)
        return np.interp(self.ticks, self.edges, heights) - mean


def _moved(x: Floats, feature: int, edges: Floats, bins: Ints) -> Floats:
    points = np.concatenate([x, x])
    points[:, feature] = edges[np.concatenate([bins, bins + 1])]
    return points
