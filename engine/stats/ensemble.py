"""Any of a model's members on the training rows, fitted again when they are asked for."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from engine.data.dataset import Dataset, TrainingSets
from engine.learners.learner import Members
from engine.learners.registry import learner_for
from engine.learners.trees import Trees
from engine.runtime.task import Task
from engine.scene.models import Model, Tree


def member_word(model: Model) -> str:
    """What one of the model's members is called."""
    has_trees = isinstance(model, Tree) or hasattr(model, "n_estimators")
    return "tree" if has_trees and not model.bagged else "fit"


class Ensemble:
    def __init__(self, task: Task, dataset: Dataset, model: Model, seed: int) -> None:
        self.learner = learner_for(model, dataset, seed)
        self._task, self._key = task, ("stages", dataset, model, seed)
        # The grower keeps its sorted rows for as long as this very object lives.
        self.sets: TrainingSets = task.recall(("rows", dataset)) or TrainingSets.of(dataset.train)
        task.remember(("rows", dataset), self.sets)

    def fit(self, span: range) -> Members:
        """Members that are fitted apart."""
        return self.learner.fit(self.sets, span, self._task.stop)

    def member(self, index: int) -> Members:
        span = range(index, index + 1)
        if self.learner.combines == "add":
            [stage] = self.stages(span)
            return stage
        return next(self._task.map(self.fit, [span]))

    def stages(self, span: range) -> Iterator[Members]:
        """A booster's stages, in runs. Each needs all those before it, so they are kept.

        Twice as many are fitted as are asked for, so that stepping on seldom starts again.
        """
        kept: list[Members] = self._task.recall(self._key) or []
        if kept and kept[-1].span.stop >= span.stop:
            for members in kept:
                yield from self._within(members, span)
            return
        kept = []
        for members in self.learner.chunks(self.sets, self._task.stop):
            kept.append(members)
            yield from self._within(members, span)
            if members.span.stop >= 2 * span.stop:
                break
        self._task.remember(self._key, kept)

    def _within(self, members: Any, span: range) -> Iterator[Members]:
        shared = range(max(span.start, members.span.start), min(span.stop, members.span.stop))
        if shared and isinstance(members, Trees):
            yield members.part(shared)
        elif shared:
            yield replace(members, span=shared, stop=self._task.stop)
