"""Evenly spaced points along one or two features, on which pictures and numbers are computed."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.dataset import Dataset
from engine.data.spread import feature_spread

LINE_POINTS = 500
SURFACE_POINTS = 100
_COARSE_POINTS = {1: 100, 2: 34}
_TABLE_MARGIN = 0.02
"""Room for the dots of the outermost rows."""
_BATCH_CELLS = 1_000_000
_AVERAGED_POINTS = 10_000


@dataclass(frozen=True, eq=False)
class Grid:
    """`features` run through their `ticks`: ascending numbers, or levels in any order.

    All others stay at `held`. With a `background` (rows, features) they take each row's values in
    turn, and the answers are averaged: partial dependence (Friedman, 2001).
    """

    features: tuple[int, ...]
    ticks: tuple[Floats, ...]
    held: Floats
    background: Floats | None = None
    chosen: tuple[int, ...] = ()
    """The features that the user holds, at `held` even in the background."""
    apart: bool = False
    """Leaves the averaging to the caller: the points are each row's cells in turn."""

    @classmethod
    def over(
        cls,
        dataset: Dataset,
        features: tuple[int, ...],
        reach: float = 0.0,
        ranges: tuple[tuple[float, ...], ...] = (),
    ) -> "Grid":
        """The standard grid, widened on both sides by `reach` times the range, or over `ranges`."""
        axes = zip(features, tick_counts(dataset, features), (*ranges, (), ()), strict=False)
        ticks = tuple(_ticks(dataset, feature, count, reach, ends) for feature, count, ends in axes)
        return cls(features, ticks, np.array([column.typical for column in dataset.columns], float))

    @property
    def shape(self) -> tuple[int, ...]:
        """That of an image: the first feature runs along the last axis."""
        return tuple(len(ticks) for ticks in reversed(self.ticks))

    @property
    def cells(self) -> int:
        return math.prod(map(len, self.ticks))

    @property
    def rows(self) -> Floats:
        """(rows, features): where the other features are."""
        return self.held[None] if self.background is None else self.background

    @property
    def averages(self) -> bool:
        return self.background is not None and not self.apart

    @property
    def slice_at(self) -> Floats | None:
        """Every feature's value, unless the others are averaged over."""
        return self.held if self.background is None else None

    def __len__(self) -> int:
        return self.cells * (len(self.rows) if self.apart else 1)

    def points(self, some: slice = slice(None)) -> Floats:
        """(points, features), in the order of a flattened `shape`. Not for one that `averages`."""
        assert not self.averages
        if len(self.rows) == 1:
            cell: slice | Ints = some
            points = self.rows.repeat(len(range(len(self))[some]), axis=0)
        else:
            row, cell = np.divmod(np.arange(*some.indices(len(self))), self.cells)
            points = self.rows.take(row, axis=0)
        for feature, values in zip(self.features, np.meshgrid(*self.ticks), strict=True):
            points[:, feature] = values.ravel()[cell]
        return points

    def mean_of(self, answer: Callable[["Grid"], Floats]) -> Floats:
        """The mean over the rows of answers (..., points, channels), asked for a few at a time."""
        rows, size = self.rows, max(1, _AVERAGED_POINTS // self.cells)
        total = np.zeros(())
        for first in range(0, len(rows), size):
            some = replace(self, background=rows[first : first + size], apart=True)
            total = total + self.by_row(answer(some)).sum(axis=-3)
        return total / len(rows)

    def by_row(self, answers: Floats) -> Floats:
        """Answers that were kept `apart`, as (..., rows, cells, channels)."""
        return answers.reshape(*answers.shape[:-2], -1, self.cells, answers.shape[-1])

    def coarse(self) -> "Grid":
        """With fewer ticks on each long run of numbers, for an average that is costly at each."""
        most = _COARSE_POINTS[len(self.ticks)]
        ticks = (
            np.linspace(it[0], it[-1], most)
            if len(it) > most and not np.array_equal(it, range(len(it)))
            else it
            for it in self.ticks
        )
        return replace(self, ticks=tuple(ticks))

    def interpolated(self, coarse: "Grid", answers: Floats) -> Floats:
        """Answers (..., cells, channels) on this grid, from those on a `coarse` one."""
        front, channels = answers.shape[:-2], answers.shape[-1]
        cells = answers.reshape(*front, *coarse.shape, channels)
        for axis, fine, known in zip((-2, -3), self.ticks, coarse.ticks, strict=False):
            if len(known) < len(fine):
                place = np.linspace(0, len(known) - 1, len(fine))
                before = np.minimum(place.astype(int), len(known) - 2)
                share = (place - before).reshape(-1, *[1] * (-axis - 1))
                cells = cells.take(before, axis) + share * np.diff(cells, axis=axis).take(
                    before, axis
                )
        return cells.reshape(*front, self.cells, channels)

    def batches(self) -> Iterator[Floats]:
        """The points a few megabytes at a time, since there may be thousands of features."""
        size = max(1, _BATCH_CELLS // len(self.held))
        return (self.points(slice(first, first + size)) for first in range(0, len(self), size))


def tick_counts(dataset: Dataset, features: tuple[int, ...]) -> list[int]:
    count = LINE_POINTS if len(features) == 1 else SURFACE_POINTS
    return [len(feature_spread(dataset, feature).levels) or count for feature in features]


def _ticks(
    dataset: Dataset, feature: int, count: int, reach: float, ends: tuple[float, ...]
) -> Floats:
    column, spread = dataset.columns[feature], feature_spread(dataset, feature)
    if column.kind == "category":
        return np.array(spread.levels, float)
    low, high = (column.low, column.high) if reach else (spread.low, spread.high)
    share = reach or _TABLE_MARGIN * dataset.is_table
    margin = max(share * (high - low), spread.step / 2) if high > low else 0.5
    low, high = np.clip(ends, -1e100, 1e100) if ends else (low - margin, high + margin)
    return np.linspace(low, high, count)
