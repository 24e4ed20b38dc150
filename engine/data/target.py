"""What predictions are scored against."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import Dataset
from engine.data.generators.process import brier_noise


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
    def observed(cls, dataset: Dataset, y: Floats) -> "Target":
        values = y[:, None] == np.arange(dataset.outputs) if dataset.classes else y[:, None]
        return cls(values.astype(float), None)
