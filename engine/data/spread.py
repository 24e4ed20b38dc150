"""How a table's values lie, as far as a picture of them needs to know."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import Dataset, once_a_dataset

MOST_LEVELS = 12
_MOST_STEPS = 40
"""A number with no more values than this is discrete."""
_FENCES = ((0.01, 0.25), (0.1, 3.0))
"""A share to leave off each end, and how many times the span of the rest a value may lie beyond."""
_HARMLESS_TAIL = 0.3
"""A tail that adds no more than this share to the range is not worth leaving off."""


@dataclass(frozen=True)
class Spread:
    """The stretch from `low` to `high` holds all the values but any that lie far from the rest."""

    low: float
    high: float
    step: float = 0.0
    """The gap between the values of a discrete feature, within which its dots are jittered."""
    levels: tuple[int, ...] = ()
    """Of a category, those that are shown, in their order."""
    values: tuple[float, ...] = ()
    """Of a discrete number, all that it takes."""

    @classmethod
    def of(cls, values: Floats) -> "Spread":
        known = np.sort(values[np.isfinite(values)])
        if not len(known):
            return cls(0.0, 0.0)
        gaps = np.diff(distinct := np.unique(known))
        repeats = 0 < len(gaps) < min(_MOST_STEPS, len(known) / 3)
        step = float(gaps.min()) if repeats else 0.0
        low, high = known[0], known[-1]
        for share, beyond in _FENCES:
            cut = int(share * len(known))
            if span := known[-1 - cut] - known[cut]:
                margin = max(beyond * span, 10 * step)
                low, high = max(low, known[cut] - margin), min(high, known[-1 - cut] + margin)
        inside = known[(known >= low) & (known <= high)]
        low, high = (
            float(last if abs(last - end) <= _HARMLESS_TAIL * np.ptp(inside) else end)
            for end, last in ((inside[0], known[0]), (inside[-1], known[-1]))
        )
        return cls(low, high, step, values=tuple(distinct.tolist()) if repeats else ())

    def clip(self, values: Floats) -> Floats:
        return values.clip(self.low, self.high)


@once_a_dataset
def feature_spread(dataset: Dataset, feature: int) -> Spread:
    """A table's levels are the commonest, by their mean target. Other data declares its own."""
    column = dataset.columns[feature]
    if not dataset.is_table:
        return Spread(
            column.low, column.high, float(bool(column.levels)), (*range(len(column.levels)),)
        )
    x, y = dataset.train.x[:, feature], dataset.train.y
    if column.kind != "category":
        return Spread.of(x)
    levels, y = x[~np.isnan(x)].astype(np.intp), y[~np.isnan(x)]
    counts = np.bincount(levels, minlength=1)
    shown = np.argsort(-counts, kind="stable")[: min(MOST_LEVELS, max(1, np.count_nonzero(counts)))]
    means = np.bincount(levels, y, 1)[shown] / counts[shown].clip(1)
    return Spread(0.0, len(shown) - 1.0, 1.0, tuple(shown[np.lexsort((shown, means))].tolist()))


@once_a_dataset
def target_spread(dataset: Dataset) -> Spread:
    y = dataset.train.y
    if dataset.is_table or not len(y):
        return Spread.of(y)
    return Spread(float(y.min()), float(y.max()))
