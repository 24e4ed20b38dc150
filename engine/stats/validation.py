"""Scoring a model on the rows that a search may use, and afterwards on rows that it never saw.

K-fold cross-validation fits to all folds but one and scores on that one, for each in turn (Hastie,
Tibshirani and Friedman, 2009, section 7.10). Out-of-bag scoring needs only one fit.
"""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints
from engine.data import splits
from engine.data.dataset import Dataset, Rows, TrainingSets
from engine.learners.learner import Learner, Members, block_size, spans
from engine.randomness import uniform
from engine.runtime.task import Stop
from engine.stats.error_curve import RunningError
from engine.stats.measures import Loss

SET_ASIDE = 0.25
_ANSWER_CELLS = 2**17


class Fold(NamedTuple):
    """Rows to fit to, and rows to score on; with none of those, the fit's own out-of-bag rows."""

    fitted: TrainingSets
    scored: Rows | None


@dataclass(frozen=True, eq=False)
class TrainTestSplit:
    """The rows that the search may use, and those kept from it."""

    search: Rows
    test: Rows
    set_aside: bool
    """Whether the test rows had to be taken from the training rows."""
    thinned: bool

    @classmethod
    def of(cls, dataset: Dataset, seed: int, most: int | None = None) -> "TrainTestSplit":
        """The search gets a sample of `most` rows, if that is given."""
        train, test = dataset.train, dataset.test
        set_aside = not len(test.y)
        units = np.arange(len(train.y)) if train.groups is None else train.groups
        queue = uniform(seed, "tuning rows", units).argsort(kind="stable")
        if set_aside and dataset.split == "random":
            unseen, queue = np.split(queue, [round(SET_ASIDE * len(queue))])
            test = train.taken(unseen)
        elif set_aside:
            held = splits.held_out(train, False, SET_ASIDE, seed)
            test, queue = train.taken(held), queue[~held[queue]]
        sample = np.sort(queue[:most])
        return cls(train.taken(sample), test, set_aside, len(sample) < len(queue))

    def folds(self, count: int | None, by_class: bool, seed: int) -> list[Fold]:
        """With no `count`, the one fit that is scored out of bag. Folds are stratified by class."""
        if count is None:
            return [Fold(TrainingSets.of(self.search), None)]
        rows = self.search
        return [
            Fold(TrainingSets.of(rows.taken(fitted)), rows.taken(scored))
            for fitted, scored in splits.folds(rows, count, by_class, seed)
        ]

    def final(self) -> Fold:
        return Fold(TrainingSets.of(self.search), self.test)


def staged_errors(
    learner: Learner,
    fold: Fold,
    dataset: Dataset,
    stop: Stop,
    further: Loss | None,
    sizes: Collection[int],
    shared: Callable[..., Iterator] = map,
) -> tuple[RunningError, RunningError]:
    """The training and the validation error after each member, from one fit.

    A forest of our own is `shared` out, a few trees at a time.
    """
    x, y = fold.fitted.x[0], fold.fitted.y[0]
    scored = fold.scored or Rows(x[:0], y)
    training, validation = (
        RunningError(target, learner, dataset, further, sizes) for target in (y, scored.y)
    )
    points = np.concatenate([x, scored.x])
    size = max(1, _ANSWER_CELLS // (len(points) * dataset.outputs))

    def answered(members: Members) -> tuple[Floats, Ints | None]:
        return members.each(points)[0], None if fold.scored else members.draws()

    if learner.combines == "average" and learner.paints_grids:
        runs = spans(learner.size, min(size, block_size(learner.seconds(len(y), len(points)))))
        parts = shared(lambda run: answered(learner.fit(fold.fitted, run, stop)), runs)
    else:
        parts = map(answered, learner.chunks(fold.fitted, stop, size))
    for answers, draws in parts:
        training.add(answers[:, : len(y)])
        if fold.scored:
            validation.add(answers[:, len(y) :])
        else:
            validation.add(answers, draws)
    return training, validation
