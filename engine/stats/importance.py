"""Feature importance, by impurity and by permutation.

Impurity importance is the gain of all the splits on a feature. Permutation importance is the error
with that feature shuffled, less the error without: for averaged members, each on the rows that it
never saw (Breiman, 2001, section 10); otherwise the whole model on held-out rows.
"""

import copy
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine import randomness
from engine.arrays import Floats, thinned
from engine.data.dataset import Dataset, Rows
from engine.kernels.shuffling import MOST_SHUFFLED
from engine.learners.learner import Learner, Members, block_size, spans
from engine.runtime.task import Task

IMPORTANCE_KEYS = ("impurity", "permutation", "permutation_spread", "permutation_rows")
SHUFFLES = 5
_MOST_SHUFFLED_ROWS = 2_000


@dataclass(frozen=True, eq=False)
class Importance:
    """One value for each feature; NaN where the measure does not apply."""

    names: tuple[str, ...]
    impurity: Floats
    """Relative to the largest."""
    permutation: Floats
    spread: Floats
    """The standard deviation of `permutation`: `by_member`, or over shuffles of a whole model."""
    by_member: bool
    out_of_bag: bool
    notes: tuple[str, ...]

    def numbers(self) -> dict[str, Any]:
        return {
            "impurity": by_name(self.names, self.impurity),
            "permutation": by_name(self.names, self.permutation),
            "permutation_spread": by_name(self.names, self.spread),
            "permutation_rows": "out-of-bag" if self.out_of_bag else "held-out",
            "notes": self.notes,
        }


def by_name(names: Iterable[str], values: Floats) -> dict[str, float] | None:
    return None if np.isnan(values).all() else dict(zip(names, values.tolist(), strict=True))


MemberImportances = tuple[Floats | None, Floats | None]
"""Some members' impurity and permutation importances, (members, features) each."""


def member_importances(members: Members, dataset: Dataset, learner: Learner) -> MemberImportances:
    """Breiman's measure is a mean over trees, so averaged members can be scored one by one."""
    rows = dataset.train if learner.out_of_bag else dataset.test
    apart = learner.combines == "average" and len(rows.y) > 0
    rises = members.permutation_importance(rows, learner.out_of_bag) if apart else None
    return members.impurity_decrease(), rises


class ImportanceSums:
    def __init__(self, dataset: Dataset, learner: Learner) -> None:
        self._names = dataset.feature_names
        self._out_of_bag = learner.out_of_bag
        self._by_member = learner.combines == "average"
        self._notes = _notes(dataset, learner)
        self.gains: Floats | None = None
        self._count = 0
        self._rise, self._squares = np.zeros((2, len(self._names)))

    def add(self, importances: MemberImportances) -> None:
        gains, rises = importances
        if gains is not None:
            self.gains = gains.sum(axis=0) + (0.0 if self.gains is None else self.gains)
        if rises is not None:
            rises = rises[~np.isnan(rises[:, 0])]
            self._count += len(rises)
            self._rise = self._rise + rises.sum(axis=0)
            self._squares = self._squares + (rises**2).sum(axis=0)

    def copy(self) -> "ImportanceSums":
        return copy.copy(self)

    def result(self) -> Importance:
        nothing = np.full(len(self._names), np.nan)
        impurity = nothing if self.gains is None else self.gains / (self.gains.max() or 1.0)
        mean = self._rise / self._count if self._count else nothing
        scatter = np.maximum(self._squares - self._rise * mean, 0.0)
        spread = np.sqrt(scatter / (self._count - 1)) if self._count > 1 else nothing
        notes = self._notes
        if (mean < 0).any():
            notes += ("A negative value is chance: the shuffle happened to help.",)
        return Importance(
            self._names, impurity, mean, spread, self._by_member, self._out_of_bag, notes
        )


def whole_model_importance(
    task: Task,
    seed: int,
    x: Floats,
    loss: Callable[[Floats], float],
    features: list[int],
    seconds_a_loss: float,
) -> Iterator[Floats]:
    """For each shuffle, the rise in `loss(x)` with each of `features` shuffled: (features,)."""
    unshuffled = loss(x)

    def rises(job: tuple[int, range]) -> list[float]:
        shuffle, span = job
        order = randomness.uniform(seed, "shuffle rows", shuffle, np.arange(len(x))).argsort()
        shuffled, found = x.copy(), []
        for feature in features[span.start : span.stop]:
            task.stop.check()
            shuffled[:, feature] = x[order, feature]
            found.append(loss(shuffled) - unshuffled)
            shuffled[:, feature] = x[:, feature]
        return found

    blocks = spans(len(features), block_size(seconds_a_loss))
    parts = task.map(rises, [(shuffle, span) for shuffle in range(SHUFFLES) for span in blocks])
    for _ in range(SHUFFLES):
        rise = np.zeros(x.shape[1])
        rise[features] = [value for _ in blocks for value in next(parts)]
        yield rise


def shuffled_rows(dataset: Dataset) -> Rows:
    """The held-out rows on which a whole model is scored, thinned evenly if there are many."""
    return dataset.test.taken(thinned(len(dataset.test.y), _MOST_SHUFFLED_ROWS))


def _notes(dataset: Dataset, learner: Learner) -> tuple[str, ...]:
    if np.ptp(dataset.train.y) == 0:
        return ("The target never varies, so no feature matters.",)
    if not learner.out_of_bag and not len(dataset.test.y):
        return ("To shuffle for a model with no out-of-bag rows, hold some rows out.",)
    left_out = len(dataset.train.y) / np.e if learner.out_of_bag else len(dataset.test.y)
    most = MOST_SHUFFLED if learner.combines == "average" else _MOST_SHUFFLED_ROWS
    if left_out > most:
        return (f"Each shuffle uses up to {most:,} of the unseen rows.",)
    return ()
