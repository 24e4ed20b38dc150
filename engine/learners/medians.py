"""AdaBoost.R2's prediction: the median of its trees' answers, weighted by their says.

A median is no sum of trees, so these members are not `Trees`. A stage answers with the change that
it makes to the median, and those changes do add up.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints, writable
from engine.data.dataset import Rows
from engine.kernels.adaboost import LEAST_WEIGHT, running_medians
from engine.learners.learner import Members, Where, in_batches
from engine.learners.sampling import bootstrap_draws
from engine.learners.trees import Trees
from engine.runtime.task import Stop


def shared_says(says: Floats, gains: Floats) -> Floats:
    """Each tree shares its say among the features, by their `gains` (members, features)."""
    totals = gains.sum(axis=1, keepdims=True)
    return says[:, None] * gains / np.where(totals, totals, 1)


class Round(NamedTuple):
    """A tree, and what it was given of each training row."""

    tree: Trees
    weights: Floats
    draws: Ints
    loss: float
    """The weighted mean of its errors, as a share of the greatest."""


@dataclass(frozen=True, eq=False)
class MedianStages(Members):
    runs: tuple[Trees, ...]
    """All the trees from the first, at least to the end of `span`."""
    says: Floats
    """(sets, members), likewise. They are 0 once AdaBoost has stopped."""
    span: range

    def each(self, where: Where) -> Floats:
        start, stop = self.span.start, self.span.stop
        medians = self._medians(where, stop, len(self.span) + bool(start))
        return np.diff(medians, axis=1) if start else np.diff(medians, axis=1, prepend=0)

    def total(self, where: Where, squared: bool = False) -> Floats:
        if squared or self.span.start:
            return super().total(where, squared)
        return self._medians(where, self.span.stop, 1)[:, 0]

    def part(self, span: range, stop: Stop) -> "MedianStages":
        return replace(self, span=span)

    @property
    def nbytes(self) -> int:
        """The earlier runs are counted with their own stages."""
        return self.runs[-1].nbytes

    def trees(self, span: range) -> list[Trees]:
        cuts = (
            range(max(span.start, run.span.start), min(span.stop, run.span.stop))
            for run in self.runs
        )
        return [run.part(cut) for run, cut in zip(self.runs, cuts, strict=True) if cut]

    def impurity_decrease(self) -> Floats:
        gains = np.concatenate([run.impurity_decrease() for run in self.runs])
        return shared_says(self.says[0, self.span], gains[self.span])

    def _deciding_gains(self) -> Floats:
        return replace(self, span=range(self.span.stop)).impurity_decrease()

    def last_round(self, train: Rows) -> Round:
        """The weights are worked out again, as the kernel did, since keeping them would be dear."""
        weights, last = np.ones(len(train.y)), range(self.span.stop - 1, self.span.stop)
        answers = (it for run in self.trees(range(last.stop)) for it in run.each(train.x)[0])
        for member, answer in enumerate(answers):
            weights = np.maximum(weights / weights.sum(), LEAST_WEIGHT)
            errors = abs(train.y - answer[:, 0])
            losses = errors / (errors.max() or 1)
            if member < last.start:
                weights *= np.exp(self.says[0, member] * (losses - 1))
        [tree], chances = self.trees(last), weights.cumsum()
        draws = bootstrap_draws(tree.seed, tree.repeats[:1], last, tree.rows, chances=chances)
        return Round(tree, weights, draws[0, 0], float(weights @ losses))

    def _medians(self, where: Where, count: int, stages: int) -> Floats:
        """(sets, stages, points, 1): those of the last `stages` sizes, up to `count` trees."""
        heard = int(self.says[:, :count].any(axis=0).sum())
        says, runs = writable(self.says[:, :heard]), self.trees(range(heard))
        # The sizes beyond the last tree with a say all have its median.
        sizes = np.minimum(np.arange(count - stages, count), heard - 1)
        sizes -= sizes[0]

        def medians(points: Floats) -> Floats:
            by_run = [run.each(points)[..., 0].swapaxes(1, 2) for run in runs]
            answers = writable(np.concatenate(by_run, axis=2))
            out = np.empty((len(says), sizes[-1] + 1, points.shape[1]))
            scratch = np.empty(heard, np.intp), np.empty(heard)
            running_medians(answers, answers.argsort(), says, *scratch, out)
            return out[:, sizes, :, None]

        return in_batches(where, 4 * says.size + len(runs[0].is_category), medians)
