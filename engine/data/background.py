"""The rows over which partial dependence averages."""

import math

import numpy as np

from engine.arrays import Floats, Ints, standardised, thinned
from engine.data.dataset import Dataset, Rows, once_a_dataset
from engine.data.target import Target

MOST_ROWS = 1_000
SAMPLE_ROWS = 50
"""For whatever has to be worked out afresh for each row: a truth, or another library's model."""

_POOL_ROWS, _POOL_CELLS, _CANDIDATES, _MATCHED_COLUMNS = 20_000, 2_000_000, 3_000, 40


def background_count(dataset: Dataset) -> int:
    """With a truth, models share its few rows, so that their difference from it is bias alone."""
    return SAMPLE_ROWS if dataset.truth else min(dataset.training_rows, MOST_ROWS)


@once_a_dataset
def background(dataset: Dataset) -> Floats:
    """(rows, features), in such an order that the first few already stand for all the data."""
    pool = _pool(dataset)
    some = thinned(len(dataset.columns), _MATCHED_COLUMNS)
    typical = [column.typical for column in dataset.columns[some]]
    x = standardised(np.where(np.isnan(pool.x[:, some]), typical, pool.x[:, some]))
    y = Target.observed(dataset, pool.y).values[:, :_MATCHED_COLUMNS]
    # Means matter most: they alone decide the average of a product with the shown feature.
    # Without the higher powers, the tails in which a rare class lies would be left out.
    tails = [0.5 * standardised(x**power) for power in (3, 4)]
    moments = np.hstack([3 * x, standardised(x**2), *tails, 3 * standardised(y)])
    candidates = thinned(len(x), _CANDIDATES)
    return pool.x[candidates][_herd(moments[candidates], background_count(dataset))]


def _pool(dataset: Dataset) -> Rows:
    size = max(MOST_ROWS * 2, min(_POOL_ROWS, _POOL_CELLS // len(dataset.columns)))
    if dataset.truth is None or dataset.set_size >= size:
        return dataset.train.taken(thinned(dataset.training_rows, size))
    sets = dataset.training_sets(range(math.ceil(size / dataset.set_size)))
    return Rows(np.concatenate(sets.x), sets.y.ravel())


def _herd(centred: Floats, count: int) -> Ints:
    """Take rows one by one, each time the one that leaves the sum of those taken nearest zero.

    This is herding. Its means err by about 1 / count, and a random sample's by 1 / √count.
    """
    own, total, taken = (centred**2).sum(axis=1) / 2, np.zeros(centred.shape[1]), []
    for _ in range(count):
        taken.append(row := int((own + centred @ total).round(12).argmin()))
        total += centred[row]
        own[row] = np.inf
    return np.array(taken)
