"""Every row's unseen prediction by one model, and its error."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import Dataset
from engine.runtime.budget import Need
from engine.runtime.cache import content_key
from engine.runtime.task import Steps, Task
from engine.scene.models import Model
from engine.stats import memory
from engine.stats.pairs import all_targets
from engine.stats.unseen import unseen_in_steps

ROWS_KEYS = ("predicted_rows", "worst_rows")
_WORST = 10


def errors_of(predictions: Floats, y: Floats) -> Floats:
    """y - f; for classes, 1 - the probability of the row's own. f is (rows, outputs)."""
    if predictions.shape[1] == 1:
        return y - predictions[:, 0]
    return 1 - predictions[np.arange(len(y)), y.astype(int)]


@dataclass(frozen=True, eq=False)
class Predicted:
    """Of the training and then the held-out rows. NaN where no model may predict the row."""

    key: str
    predictions: Floats
    errors: Floats
    worst_rows: list[int]

    def numbers(self) -> dict[str, Any]:
        return {"predicted_rows": np.isfinite(self.errors).sum(), "worst_rows": self.worst_rows}


@dataclass(frozen=True)
class RowPredictions:
    dataset: Dataset
    model: Model
    seed: int

    def needs(self) -> Iterator[Need]:
        yield from memory.fitting(self.dataset, self.model, self.dataset.training_rows)
        yield memory.predictions(self.dataset, 3 * self.dataset.rows, "rows")

    def run(self, task: Task) -> Steps[Predicted]:
        predictions = yield from unseen_in_steps(task, self.dataset, self.model, self.seed)
        errors = errors_of(predictions, all_targets(self.dataset).y)
        count = min(_WORST, len(errors))
        sizes, numbers = np.nan_to_num(np.abs(errors), nan=-1), self.dataset.row_numbers
        worst = np.flatnonzero(sizes >= max(0, np.partition(sizes, -count)[-count]))
        worst = worst[np.lexsort((numbers[worst], -sizes[worst]))[:count]]
        return Predicted(content_key(self), predictions, errors, numbers[worst].tolist())
