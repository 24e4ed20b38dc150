"""Evenly spaced points along one or two features, on which pictures and numbers are computed."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import Column, Dataset

LINE_POINTS = 500
SURFACE_POINTS = 100


@dataclass(frozen=True, eq=False)
class Grid:
    """`features` run through their ascending `ticks`; all others stay at `held`."""

    features: tuple[int, ...]
    ticks: tuple[Floats, ...]
    held: Floats

    @classmethod
    def over(cls, dataset: Dataset, features: tuple[int, ...], reach: float = 0.0) -> "Grid":
        """The standard grid, widened on both sides by `reach` times the range."""
        count = LINE_POINTS if len(features) == 1 else SURFACE_POINTS
        ticks = tuple(_ticks(dataset.columns[feature], count, reach) for feature in features)
        return cls(features, ticks, np.array([column.typical for column in dataset.columns], float))

    @property
    def shape(self) -> tuple[int, ...]:
        """That of an image: the first feature runs along the last axis."""
        return tuple(len(ticks) for ticks in reversed(self.ticks))

    def __len__(self) -> int:
        return int(np.prod(self.shape))

    def points(self) -> Floats:
        """(cells, features), in the order of a flattened `shape`."""
        points = np.tile(self.held, (len(self), 1))
        for feature, values in zip(self.features, np.meshgrid(*self.ticks), strict=True):
            points[:, feature] = values.ravel()
        return points


def _ticks(column: Column, count: int, reach: float) -> Floats:
    if column.kind == "category":
        return np.arange(len(column.levels), dtype=float)
    margin = reach * (column.high - column.low) if column.high > column.low else 0.5
    return np.linspace(column.low - margin, column.high + margin, count)
