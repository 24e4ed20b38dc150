"""Which features matter most, by the data alone, so that sliders leave the tiles in place."""

import numpy as np

from engine.arrays import Floats, thinned
from engine.data.dataset import Dataset, Truth, once_a_dataset
from engine.data.fixed import FixedDataset, Heading
from engine.runtime.cache import content_key
from engine.runtime.task import Task
from engine.scene.data.table import TableData
from engine.scene.models import Forest
from engine.stats.fitted import FittedModel
from engine.stats.importance import ImportanceSums, Shuffling, rarity

_TRUE_ROWS, _MOST_TRUE_FEATURES = 500, 100
_TREES, _DRAWN_ROWS = 32, 5_000
_MOST_ROWS, _FEWEST_ROWS, _CELLS = 10_000, 500, 1_000_000


def ranked_features(task: Task, dataset: Dataset, seed: int) -> list[int]:
    """By the permutation importance of the truth, or else of a forest with the usual settings."""
    if len(dataset.columns) == 1 or (len(dataset.columns) == 2 and not dataset.is_table):
        return list(range(len(dataset.columns)))
    dataset = _sample(dataset, seed) if dataset.truth is None else dataset
    if (ranked := task.recall(key := ("ranked features", dataset, seed))) is None:
        if dataset.truth and len(dataset.columns) <= _MOST_TRUE_FEATURES:
            scores = _true_scores(dataset, dataset.truth)
        else:
            scores = _forest_scores(task, dataset, seed)
        task.remember(key, ranked := np.argsort(-np.nan_to_num(scores), kind="stable").tolist())
    return ranked


@once_a_dataset
def _sample(table: Dataset, seed: int) -> Dataset:
    """Its rows, or some, with the usual share held out whatever the table's own."""
    most = np.clip(_CELLS // len(table.columns), _FEWEST_ROWS, _MOST_ROWS * rarity(table))
    rows = table.rows_at(table.row_numbers.argsort()[thinned(table.rows, most)])
    headings = [Heading(it.name, it.kind, it.levels) for it in table.columns]
    fingerprint = content_key(rows, headings, table.classes)
    usual = TableData().holdout
    return FixedDataset(
        fingerprint,
        headings,
        rows,
        target=table.target,
        classes=table.classes,
        holdout=usual,
        seed=seed,
    )


def _true_scores(dataset: Dataset, truth: Truth) -> Floats:
    """On test rows, which hold still as samples change. Near ties keep the features' own order."""
    x = dataset.test.x[:_TRUE_ROWS]
    unshuffled, rises = truth.mean(x), np.zeros(x.shape[1])
    for feature in range(x.shape[1]):
        shuffled = x.copy()
        shuffled[:, feature] = np.roll(x[:, feature], 1)
        rises[feature] = np.square(truth.mean(shuffled) - unshuffled).sum()
    shares = np.nan_to_num(rises) / (np.nan_to_num(rises).max() or 1.0)
    return np.log2(shares + 1e-9).round()


def _forest_scores(task: Task, dataset: Dataset, seed: int) -> Floats:
    """Those that Importance shows when a table is opened, or for many rows a quicker estimate."""
    is_large = dataset.training_rows > _DRAWN_ROWS
    forest = Forest(n_estimators=_TREES, max_samples=_DRAWN_ROWS) if is_large else Forest()
    fitted = FittedModel(task, dataset, forest, seed)
    sums = ImportanceSums(dataset, fitted.learner, seed, Shuffling())
    for part in fitted.ask(sums.examine):
        sums.add(part)
    list(sums.finish(task, fitted))
    return sums.result().permutation.mean
