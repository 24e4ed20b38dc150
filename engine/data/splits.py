"""Which rows may score a model that is fitted to which: the hold-out, folds and halves."""

from typing import NamedTuple

import numpy as np

from engine.arrays import Flags, Floats, Ints
from engine.data.dataset import Rows
from engine.randomness import uniform

MIN_TRAINING_ROWS = 2
_SPARE = 0.1
"""The share of the training rows that is in neither half, so that each has its turn to score."""


class FoldRows(NamedTuple):
    """Positions of the rows to fit to, and of those which may score that fit."""

    fitted: Ints
    scored: Ints


def held_out(y: Floats, has_classes: bool, share: float, seed: int) -> Flags:
    """The first rows of a seeded queue, so that a larger share only adds rows."""
    queue = np.argsort(uniform(seed, "holdout", np.arange(len(y))))
    if has_classes:
        # The last row of each class never leaves, so the models meet every class.
        _, from_end = np.unique(y[queue[::-1]], return_index=True)
        queue = np.delete(queue, len(y) - 1 - from_end)
    held = np.zeros(len(y), bool)
    held[queue[: min(round(share * len(y)), max(0, len(y) - MIN_TRAINING_ROWS))]] = True
    return held


def folds(rows: Rows, count: int, by_class: bool, seed: int) -> list[FoldRows]:
    """At most `count` folds, stratified `by_class`."""
    everyone = np.arange(len(rows.y))
    lots = uniform(seed, "folds", everyone)
    # Lots are below 1, so they only shuffle the rows within each class.
    order = (rows.y + lots if by_class else lots).argsort()
    parts = [order[first::count] for first in range(min(count, len(order)))]
    return [FoldRows(np.delete(everyone, part), part) for part in parts]


def half_size(rows: Rows) -> int:
    return max(1, int((1 - _SPARE) * len(rows.y) / 2))


def halves(rows: Rows, size: int, pairs: range, seed: int) -> tuple[Ints, Flags]:
    """Positions (pairs, 2, size) of disjoint halves, and the rows (pairs, rows) left to score."""
    lots = uniform(seed, "halves", np.array(pairs)[:, None], np.arange(len(rows.y)))
    drawn = lots.argsort()[:, : 2 * size]
    spare = np.ones(lots.shape, bool)
    np.put_along_axis(spare, drawn, False, axis=1)
    return drawn.reshape(len(pairs), 2, size), spare
