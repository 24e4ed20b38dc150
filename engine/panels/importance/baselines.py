"""What a forest's importances are compared with: straight lines, and the truth."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import Dataset
from engine.data.generators.dataset import TEST_ROWS
from engine.errors import NotApplicable
from engine.runtime.budget import Need
from engine.runtime.task import Task
from engine.scene.adapted_models import Linear
from engine.stats import memory
from engine.stats.importance import by_name, shuffled_rows, whole_model_importance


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
    """Permutation importance of the truth t: mean (t(shuffled x) - t(x))², or the accuracy lost."""

    dataset: Dataset
    seed: int

    def needs(self) -> Iterator[Need]:
        cells = len(self.dataset.columns) * TEST_ROWS
        yield Need(memory.FLOAT * cells, "features", lasting=False)

    def run(self, task: Task) -> ImportanceBaselines:
        truth = self.dataset.truth
        if truth is None:
            raise NotApplicable("The true function of this data is unknown.")
        x = shuffled_rows(self.dataset).x
        expected = truth.mean(x)

        def excess_error(seen: Floats) -> float:
            answer = truth.mean(seen)
            if self.dataset.classes:
                return -float(expected[np.arange(len(x)), answer.argmax(axis=1)].mean())
            return float(np.nanmean((answer - expected) ** 2))

        features = list(range(x.shape[1]))
        rises = whole_model_importance(task, self.seed, x, excess_error, features, 1e-7 * len(x))
        return ImportanceBaselines.of(self.dataset, truth=np.mean(list(rises), axis=0))
