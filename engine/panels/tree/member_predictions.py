"""What every member of a model answers for one point, and which feature each splits on first.

An average predicts the mean of its members' answers, and boosting their sum.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.arrays import Flags, Floats, Ints
from engine.data.dataset import Dataset
from engine.errors import NotApplicable
from engine.learners.learner import Members
from engine.learners.medians import MedianStages
from engine.learners.trees import Trees
from engine.runtime.budget import Need
from engine.runtime.task import Partial, Progress, Steps, Task
from engine.scene.adapted_models import has_own_trees
from engine.scene.models import AveragedTrees, Model
from engine.stats import memory
from engine.stats.fitted import FittedModel

MEMBER_KEYS = (
    "answers",
    "prediction",
    "votes",
    "in_bag",
    "oob_prediction",
    "oob_votes",
    "first_splits",
)


@dataclass(frozen=True, eq=False)
class MemberPredictions:
    names: tuple[str, ...]
    classes: tuple[str, ...]
    answers: Floats | None
    """(members, outputs): each one's own, or in boosting the prediction once it is added."""
    prediction: Floats | None
    running: bool
    """Whether the answers are boosting's."""
    first_splits: Floats | None
    """For each feature, the share of the trees whose root asks about it."""
    in_bag: Flags | None
    """If the point is a training row, whether each answer was fitted to it."""

    def numbers(self) -> dict[str, Any]:
        numbers: dict[str, Any] = dict.fromkeys(MEMBER_KEYS)
        if self.first_splits is not None:
            numbers["first_splits"] = dict(zip(self.names, self.first_splits, strict=True))
        if self.answers is None or self.prediction is None:
            return numbers
        if self.in_bag is not None:
            numbers["in_bag"] = self.in_bag.tolist()
            if len(unseen := self.answers[~self.in_bag]):
                numbers["oob_prediction"] = self._said(unseen.mean(axis=0))
                numbers["oob_votes"] = self._votes(unseen)
        return numbers | {
            "answers": self._said(self.answers),
            "prediction": self._said(self.prediction),
            "votes": self._votes(self.answers),
        }

    def _said(self, answers: Floats) -> Any:
        """A class or a number for one answer, or a list of them for several."""
        said = np.take(self.classes, answers.argmax(axis=-1)) if self.classes else answers[..., 0]
        return said.tolist()

    def _votes(self, answers: Floats) -> dict[str, int] | None:
        if self.running or not self.classes:
            return None
        votes = np.bincount(answers.argmax(axis=1), minlength=len(self.classes))
        return dict(zip(self.classes, votes.tolist(), strict=True))


@dataclass(frozen=True)
class MemberQuery:
    dataset: Dataset
    model: Model
    seed: int
    point: tuple[float, ...] | None
    training_row: int | None
    """The point's index among the training rows, if it is one."""

    def needs(self) -> Iterator[Need]:
        dataset, size = self.dataset, self.model.size
        yield from memory.fitting(dataset, self.model, dataset.training_rows, size)
        yield memory.predictions(dataset, 4 * size, "trees")

    def run(self, task: Task) -> Steps[MemberPredictions]:
        dataset, model = self.dataset, self.model
        if self.point is None and not has_own_trees(model):
            raise NotApplicable("Its insides cannot be drawn. Use Tree, Forest or Boosting.")
        if self.point is None and isinstance(model, AveragedTrees) and not model.ccp_alpha:
            # A stump has the same root as the whole tree.
            model = model.model_copy(update={"max_depth": 1})
        fitted = FittedModel(task, dataset, model, self.seed)
        learner, running = fitted.learner, fitted.learner.combines == "add"
        answers: list[Floats] = []
        firsts: list[Ints] = []
        seen: list[Flags] = []

        def result() -> MemberPredictions:
            each = prediction = shares = None
            if self.point:
                each = np.concatenate(answers)
                prediction = learner.finish(each.sum(axis=0), len(each))
                each = learner.finish(each.cumsum(axis=0), len(each)) if running else each
            if len(roots := np.concatenate(firsts)):
                counts = np.bincount(roots[roots >= 0], minlength=len(dataset.columns))
                shares = counts / len(roots)
            names = dataset.feature_names, dataset.classes
            # A running total has met the row, even if its last stage did not.
            in_bag = None if self.training_row is None else np.concatenate(seen) | running
            return MemberPredictions(*names, each, prediction, running, shares, in_bag)

        def drew(members: Members) -> Flags:
            row = self.training_row
            return np.ones(len(members.span), bool) if row is None else fitted.drew(members, row)

        for end, answer, first, in_bag in fitted.ask(lambda run: (*self._ask(run), drew(run))):
            seen.append(in_bag)
            answers.append(answer)
            firsts.append(first)
            yield Partial(Progress(end, learner.size, "trees"), result)
        return result()

    def _ask(self, members: Members) -> tuple[int, Floats, Ints]:
        """How far these members reach, their answers, and their roots' features or else -1."""
        answers = members.each(np.array([self.point]))[0, :, 0] if self.point else np.empty(0)
        runs = members.trees(members.span) if isinstance(members, MedianStages) else [members]
        firsts = [_first_features(run) for run in runs if isinstance(run, Trees)]
        return members.span.stop, answers, np.concatenate([np.empty(0, int), *firsts])


def _first_features(trees: Trees) -> Ints:
    roots = trees.forest.roots.ravel()
    roots = roots[trees.forest.nodes["rows"][roots] > 0]  # AdaBoost may have stopped.
    splits = trees.forest.splits[roots]
    return np.where(splits["left"] == roots, -1, splits["feature"].astype(int))
