"""Evenly spaced points along one or two features, on which pictures and numbers are computed."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import Column, Dataset

LINE_POINTS = 500
SURFACE_POINTS = 100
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
    apart: bool = False
    """Leaves the averaging to the caller: the points are each row's cells in turn."""

    @classmethod
    def over(cls, dataset: Dataset, features: tuple[int, ...], reach: float = 0.0) -> "Grid":
        """The standard grid, widened on both sides by `reach` times the range."""
        counts = zip(features, tick_counts(dataset, features), strict=True)
        ticks = tuple(_ticks(dataset.columns[feature], count, reach) for feature, count in counts)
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

    def __len__(self) -> int:
        return self.cells * (len(self.rows) if self.apart else 1)

    def points(self, some: slice = slice(None)) -> Floats:
        """(points, features), in the order of a flattened `shape`. Not for one that `averages`."""
        assert not self.averages
        row, cell = np.divmod(np.arange(*some.indices(len(self))), self.cells)
        points = self.rows[row]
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

    def batches(self) -> Iterator[Floats]:
        """The points a few megabytes at a time, since there may be thousands of features."""
        size = max(1, _BATCH_CELLS // len(self.held))
        return (self.points(slice(first, first + size)) for first in range(0, len(self), size))


def tick_counts(dataset: Dataset, features: tuple[int, ...]) -> list[int]:
    count = LINE_POINTS if len(features) == 1 else SURFACE_POINTS
    return [len(dataset.columns[feature].levels) or count for feature in features]


def _ticks(column: Column, count: int, reach: float) -> Floats:
    if column.kind == "category":
        return np.arange(len(column.levels), dtype=float)
    margin = reach * (column.high - column.low) if column.high > column.low else 0.5
    return np.linspace(column.low - margin, column.high + margin, count)
