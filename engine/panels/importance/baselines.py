"""What a forest's importances are compared with: straight lines, and the truth."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import Dataset
from engine.errors import NotApplicable
from engine.runtime.budget import Need
from engine.runtime.task import Task
from engine.scene.adapted_models import Linear
from engine.stats import memory
from engine.stats.importance import ShuffledRows, Shuffling, by_name


@dataclass(frozen=True, eq=False)
class ImportanceBaselines:
    """Named measures, each with one value for each feature."""

    names: tuple[str, ...]
    measures: dict[str, Floats]

    @classmethod
    def of(cls, dataset: Dataset, **measures: Floats) -> "ImportanceBaselines":
        return cls(dataset.feature_names, measures)

    def numbers(self) -> dict[str, Any]:
        return {key: by_name(self.names, values) for key, values in self.measures.items()}


@dataclass(frozen=True)
class Coefficients:
    """Least-squares and lasso coefficients of the standardised features."""

    dataset: Dataset
    seed: int

    def needs(self) -> Iterator[Need]:
        return memory.fitting(self.dataset, Linear(), self.dataset.training_rows)

    def run(self, task: Task) -> ImportanceBaselines:
        from engine.learners.coefficients import standardised_coefficients  # Slow to import.

        linear, lasso = standardised_coefficients(self.dataset, self.seed, task.stop)
        return ImportanceBaselines.of(self.dataset, linear=linear, lasso=lasso)


@dataclass(frozen=True)
class TrueImportance:
    """Permutation importance of the true function, measured as a model's is."""

    dataset: Dataset
    seed: int
    shuffling: Shuffling

    def needs(self) -> Iterator[Need]:
        yield self.shuffling.need(self.dataset)

    def run(self, task: Task) -> ImportanceBaselines:
        truth = self.dataset.truth
        if truth is None:
            raise NotApplicable("The true function of this data is unknown.")

        def answer(x: Floats) -> Floats:
            task.stop.check()
            return truth.mean(x)

        sample = ShuffledRows(self.dataset, self.seed, self.shuffling)
        rises = sample.rises(sample.shuffles.answered(answer, np.arange(len(self.dataset.columns))))
        return ImportanceBaselines.of(self.dataset, truth=rises.mean, truth_se=rises.se)
