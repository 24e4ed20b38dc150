"""AdaBoost on the compiled grower: a vote for classes, and a weighted median for numbers."""

from collections.abc import Iterator

import numpy as np

from engine.arrays import Floats, Ints, softmax
from engine.data.dataset import Dataset, TrainingSets
from engine.kernels.boosting import R2, SAMME
from engine.learners.class_weights import is_balanced
from engine.learners.grown import GrownLearner, StagedLearner
from engine.learners.learner import Learner
from engine.learners.medians import MedianStages, shared_says
from engine.learners.trees import Trees
from engine.runtime.task import Stop
from engine.scene.adapted_models import AdaBoost
from engine.scene.models import Tree

_ABSENT = -1.0
"""The votes for a class that a training set lacks."""
_LEAST_RUN, _LONGEST_RUN, _RUN_CELLS = 32, 1024, 2**22


class VotingTrees(Trees):
    """Rounds of AdaBoost for classes. A tree answers with its say, for its class."""

    def says(self) -> Floats:
        """(members,), in the first set. They are 0 once it has stopped."""
        return self.forest.values[self.forest.roots[0, :, 0]].sum(axis=1)

    def impurity_decrease(self) -> Floats:
        """Each tree shares its say among the features, by their gains."""
        return shared_says(self.says(), super().impurity_decrease())


class _Rounds(GrownLearner):
    """AdaBoost's trees, for rows that count as often as `draws` (sets, rows) says, or once."""

    def __init__(
        self, model: AdaBoost, dataset: Dataset, seed: int, draws: Ints | None = None
    ) -> None:
        depth = model.depth(bool(dataset.classes))
        super().__init__(Tree(max_depth=depth, class_weight=model.class_weight), dataset, seed)
        self.size, self._draws, of_tree = model.n_estimators, draws, self._rules
        self._rules = lambda rows: of_tree(rows)._replace(learning_rate=model.learning_rate)

    def _counts(self, sets: TrainingSets) -> Floats:
        return np.ones(sets.y.shape) if self._draws is None else self._draws.astype(float)


class VoteLearner(_Rounds, StagedLearner):
    """SAMME, with the probabilities of scikit-learn's `AdaBoostClassifier`."""

    _members = VotingTrees

    def finish(self, total: Floats, count: int | Ints) -> Floats:
        """The softmax of the classes' shares of the vote, times K / (K - 1)²."""
        is_present, votes = total > _ABSENT / 2, np.maximum(total, 0)
        classes, cast = (it.sum(axis=-1, keepdims=True) for it in (is_present, votes))
        scale = classes / np.maximum(classes - 1, 1) ** 2 / np.where(cast, cast, 1)
        return softmax(np.where(is_present, scale * votes, -np.inf))

    def _stages(self, sets: TrainingSets, runs: list[range], stop: Stop) -> Iterator[Trees]:
        weights, labels = self._counts(sets), range(self._dataset.outputs)
        by_class = np.stack([(weights * (sets.y == label)).sum(axis=1) for label in labels], axis=1)
        if is_balanced(self._model, True):
            weights /= np.take_along_axis(by_class.clip(1), sets.y.astype(np.intp), axis=1)
        rounds = self._rounds(SAMME, sets, weights, (by_class > 0).sum(axis=1))
        for span in runs:
            yield self._grow(sets, span, stop, np.where(by_class, 0, _ABSENT), rounds)


class _Resampled(_Rounds):
    """The trees of AdaBoost.R2, which are not to be summed."""

    def medians(self, sets: TrainingSets, runs: list[range], stop: Stop) -> Iterator[MedianStages]:
        count, grown = len(sets.y), tuple[Trees, ...]()
        rounds = self._rounds(R2, sets, self._counts(sets), np.zeros(count, int))
        says = np.zeros((count, self.size))
        for span in runs:
            rounds = rounds._replace(says=np.zeros((count, len(span))))
            grown += (self._grow(sets, span, stop, None, rounds).compacted(),)
            says[:, span.start : span.stop] = rounds.says
            says[says[:, 0] == 0, 0] = 1  # However poor the first tree is, there is no other.
            yield MedianStages(grown, says, span)


class MedianLearner(Learner):
    """AdaBoost.R2, as scikit-learn's `AdaBoostRegressor` with its linear loss."""

    combines, out_of_bag = "add", False

    def __init__(self, trees: _Resampled) -> None:
        self._trees, self.size = trees, trees.size

    def seconds(self, rows: int, points: int) -> float:
        return self._trees.seconds(rows, points) + 1e-8 * (4 * rows + 2 * points)

    def fit(self, sets: TrainingSets, span: range, stop: Stop) -> MedianStages:
        return next(self._trees.medians(sets, [span], stop))

    def chunks(
        self, sets: TrainingSets, stop: Stop, size: int | None = None
    ) -> Iterator[MedianStages]:
        """Each run asks all the trees before it again, so runs double while memory allows."""
        runs, end, longest = [], 0, min(_LONGEST_RUN, _RUN_CELLS // sets.y.size)
        while end < self.size:
            length = max(size or self.size, min(max(_LEAST_RUN, end), longest))
            runs.append(range(end, end := min(end + length, self.size)))
        return self._trees.medians(sets, runs, stop)


def adaboost_learner(
    model: AdaBoost, dataset: Dataset, seed: int, draws: Ints | None = None
) -> Learner:
    """Of one copy, whatever the model's `bags`."""
    if dataset.classes:
        return VoteLearner(model, dataset, seed, draws)
    return MedianLearner(_Resampled(model, dataset, seed, draws))
