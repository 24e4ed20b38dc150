"""Evenly spaced points along one or two features, on which pictures and numbers are computed."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import Column, Dataset

LINE_POINTS = 500
SURFACE_POINTS = 100
_BATCH_CELLS = 1_000_000


@dataclass(frozen=True, eq=False)
class Grid:
    """`features` run through their ascending `ticks`; all others stay at `held`."""

    features: tuple[int, ...]
    ticks: tuple[Floats, ...]
    held: Floats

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

    def __len__(self) -> int:
        return math.prod(map(len, self.ticks))

    def points(self, cells: slice = slice(None)) -> Floats:
        """(cells, features), in the order of a flattened `shape`."""
        coordinates = [values.ravel()[cells] for values in np.meshgrid(*self.ticks)]
        points = np.tile(self.held, (len(coordinates[0]), 1))
        points[:, self.features] = np.transpose(coordinates)
        return points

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
