"""Bagged copies of our AdaBoost. How often a copy drew each row is that row's first weight."""

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.dataset import Dataset, TrainingSets
from engine.learners.adaboost import adaboost_learner
from engine.learners.adapted.members import Copies, Problem, random_state
from engine.learners.learner import Learner, Members, Where, in_batches
from engine.learners.medians import shared_says
from engine.learners.sampling import bag_draws, leak_out_of_bag
from engine.runtime.task import Stop
from engine.scene.adapted_models import AdaBoost


class _Boosters(Copies):
    """`fits` are each copy's rounds, and `one` turns their sums into predictions."""

    def __init__(
        self, problem: Problem, repeat: int, span: range, counts: Ints, one: Learner
    ) -> None:
        super().__init__(problem, repeat, span, counts)
        self._one, self.fits = one, list[Members]()

    @property
    def nbytes(self) -> int:
        assert self.counts is not None
        return self.counts.nbytes + sum(fit.nbytes for fit in self.fits)

    def each(self, where: Where) -> Floats:
        return np.stack([self._predict(fit, where) for fit in self.fits], axis=1)

    def answer(self, member: int, x: Floats) -> Floats:
        return self._predict(self.fits[member], x)[0]

    def impurity_decrease(self) -> Floats:
        gains = np.array([fit.impurity_decrease() for fit in self.fits]).sum(axis=1)
        return shared_says(np.ones(len(gains)), gains)

    def _predict(self, fit: Members, where: Where) -> Floats:
        width = self.problem.features + self.problem.classes
        return in_batches(where, width, lambda x: self._one.finish(fit.total(x), self._one.size))


class BaggedAdaBoost(Learner):
    combines = "average"

    def __init__(self, model: AdaBoost, dataset: Dataset, seed: int) -> None:
        self._model, self._dataset, self._seed = model, dataset, seed
        self._problem = Problem.of(model, dataset, seed)
        self._one = adaboost_learner(model, dataset, seed)
        self.size, self.why_no_oob = model.size, leak_out_of_bag(model, dataset)
        self.out_of_bag = not self.why_no_oob

    def seconds(self, rows: int, points: int) -> float:
        return self._one.size * self._one.seconds(rows, points)

    def fit(self, sets: TrainingSets, span: range, stop: Stop) -> Members:
        draws = bag_draws(self._seed, sets, span)
        copies = _Boosters(self._problem, sets.repeats[0], span, draws[0], self._one)
        for member, own in zip(span, draws.swapaxes(0, 1), strict=True):
            seed = random_state(self._seed, member=member)
            copy = adaboost_learner(self._model, self._dataset, seed, own)
            copies.fits.append(copy.fit(sets, range(copy.size), stop).compacted())
        return copies
