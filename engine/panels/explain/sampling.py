"""Shapley values of any function, from sampled orders of the features.

The worth v(S) of some known features is the mean answer over background rows that are given the
point's values of them. Each such row turns into the point one feature at a time, in a random order
and in its reverse, and a feature earns the change that it makes (Štrumbelj and Kononenko, 2014).
The changes of every walk add up to the whole, and a feature that is not used earns exactly 0. With
the reverse orders, nothing is left to chance unless three or more features interact.
"""

from collections.abc import Callable

import numpy as np

from engine.arrays import Floats
from engine.data.background import background, background_count
from engine.data.dataset import Dataset
from engine.errors import NotApplicable
from engine.learners.learner import spans
from engine.randomness import uniform
from engine.runtime.budget import Need
from engine.runtime.task import Partial, Progress, Steps
from engine.stats import memory

MAX_SAMPLED_FEATURES = 5_000
_USUAL_ROWS, _LEAST_ROWS = 100, 8
_QUICK_SECONDS, _SECONDS_A_CELL = 0.04, 2e-8
"""A quick model takes more rows, as few hardly show a rare class."""
_CELLS, _BLOCK_CELLS = 200_000_000, 2**21
"""A walk's points hold the square of the features, so wide data takes fewer rows."""

NEED = Need(4 * memory.FLOAT * _BLOCK_CELLS, "features", lasting=False)


def background_rows(dataset: Dataset, seconds_a_point: float = 0.0) -> Floats:
    """(rows, features). Raises NotApplicable if walks from them would take too long."""
    features = len(dataset.columns)
    if features > MAX_SAMPLED_FEATURES:
        raise NotApplicable(
            f"Sampling takes at most {MAX_SAMPLED_FEATURES:,} features. "
            "Tree, Forest and Boosting are explained at any width."
        )
    each = 2 * (features + 1) * (seconds_a_point + _SECONDS_A_CELL * features)
    wanted = max(_USUAL_ROWS, int(_QUICK_SECONDS / each))
    count = min(wanted, max(_CELLS // (2 * features**2), _LEAST_ROWS), background_count(dataset))
    if dataset.truth or not dataset.classes:
        return background(dataset)[:count]
    # Matching the means passes over outlying rows, and so over a rare class.
    by_class = dataset.train.y.argsort(kind="stable")
    return dataset.train.x[by_class[(2 * np.arange(count) + 1) * len(by_class) // (2 * count)]]


def sampled_shapley(
    answer: Callable[[Floats], Floats], point: Floats, rows: Floats, seed: int
) -> Steps[tuple[float, Floats, float]]:
    """The base value, each feature's contribution, and the answer at the `point` (features,)."""
    features = len(point)
    lots = uniform(seed, "shapley", np.arange(len(rows))[:, None], np.arange(features))
    turns = lots.argsort().argsort()
    turns = np.concatenate([turns, features - 1 - turns])
    answers = np.empty((len(turns), features + 1))
    for block in spans(answers.size, _BLOCK_CELLS // features):
        walk, steps = np.divmod(np.array(block), features + 1)
        mixed = np.where(turns[walk] < steps[:, None], point, rows[walk % len(rows)])
        answers[walk, steps] = answer(mixed)
        yield Partial(Progress(block.stop // (features + 1), len(turns), "orders"))
    earned = np.take_along_axis(np.diff(answers), turns, axis=1)
    return float(answers[:, 0].mean()), earned.mean(axis=0), float(answers[0, -1])
