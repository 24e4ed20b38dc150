"""What predictions are scored against."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.dataset import Dataset
from engine.data.generators.process import brier_noise
from engine.data.grid import Grid


@dataclass(frozen=True, eq=False)
class Target:
    """What predictions at some points are scored against.

    That is the truth, with its `noise`; or where none is known the observed targets, with None.
    """

    values: Floats
    """(points, outputs)"""
    noise: Floats | None

    @classmethod
    def true(cls, dataset: Dataset, x: Floats) -> "Target":
        assert dataset.truth is not None
        mean = dataset.truth.mean(x)
        return cls(mean, brier_noise(mean) if dataset.classes else dataset.truth.noise(x))

    @classmethod
    def on(cls, dataset: Dataset, grid: Grid) -> "Target | None":
        """The truth at a grid's points, if there is one."""
        if (truth := dataset.truth) is None:
            return None

        def mean(over: Grid) -> Floats:
            return np.concatenate([truth.mean(points) for points in over.batches()])

        if grid.averages:
            # An average over rows is not something that one observes, so it has no noise.
            return cls(grid.mean_of(mean), np.zeros(len(grid)))
        parts = (vars(cls.true(dataset, x)).values() for x in grid.batches())
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def taken(self, points: slice | Ints) -> "Target":
        return Target(self.values[points], None if self.noise is None else self.noise[points])

    @classmethod
    def observed(cls, dataset: Dataset, y: Floats) -> "Target":
        values = y[:, None] == np.arange(dataset.outputs) if dataset.classes else y[:, None]
        return cls(values.astype(float), None)
