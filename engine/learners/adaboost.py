"""AdaBoost for classes, on the compiled grower. A tree answers with its say, for its class."""

from collections.abc import Iterator

import numpy as np

from engine.arrays import Floats, Ints, softmax
from engine.data.dataset import Dataset, TrainingSets
from engine.kernels.boosting import SAMME
from engine.learners.class_weights import balance_of
from engine.learners.growing import rounds_for
from engine.learners.grown import StagedLearner
from engine.learners.trees import Trees
from engine.runtime.task import Stop
from engine.scene.adapted_models import AdaBoost
from engine.scene.models import Tree

_ABSENT = -1.0
"""The votes for a class that a training set lacks."""


class VotingTrees(Trees):
    """Rounds of AdaBoost."""

    def says(self) -> Floats:
        """(members,), in the first set. They are 0 once it has stopped."""
        return self.forest.values[self.forest.roots[0, :, 0]].sum(axis=1)

    def impurity_decrease(self) -> Floats:
        """Each tree shares its say among the features, by their gains."""
        gains = super().impurity_decrease()
        totals = gains.sum(axis=1, keepdims=True)
        return self.says()[:, None] * gains / np.where(totals, totals, 1)


class AdaBoostLearner(StagedLearner):
    """SAMME, with the probabilities of scikit-learn's `AdaBoostClassifier`."""

    _members = VotingTrees

    def __init__(self, model: AdaBoost, dataset: Dataset, seed: int) -> None:
        tree = Tree(max_depth=model.depth(True), class_weight=model.class_weight)
        super().__init__(tree, dataset, seed)
        self.size, of_tree = model.n_estimators, self._rules
        self._rules = lambda rows: of_tree(rows)._replace(learning_rate=model.learning_rate)

    def finish(self, total: Floats, count: int | Ints) -> Floats:
        """The softmax of the classes' shares of the vote, times K / (K - 1)²."""
        is_present, votes = total > _ABSENT / 2, np.maximum(total, 0)
        classes, cast = (it.sum(axis=-1, keepdims=True) for it in (is_present, votes))
        scale = classes / np.maximum(classes - 1, 1) ** 2 / np.where(cast, cast, 1)
        return softmax(np.where(is_present, scale * votes, -np.inf))

    def _stages(self, sets: TrainingSets, runs: list[range], stop: Stop) -> Iterator[Trees]:
        labels = range(self._dataset.outputs)
        is_present = np.stack([(sets.y == label).any(axis=1) for label in labels], axis=1)
        weights = balance_of(self._model, self._dataset, sets.y).weights
        weights = weights if weights.size else np.ones(sets.y.shape)
        rounds = rounds_for(SAMME, sets, self._is_category, weights, is_present.sum(axis=1))
        for span in runs:
            yield self._grow(sets, span, stop, np.where(is_present, 0, _ABSENT), rounds)
