"""One model fitted to the training rows, and examined after each member, or stage.

The error curve and the importances are both sums over members, so one pass serves both panels, and
a forest too large to keep is still grown only once.
"""

import copy
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import Dataset
from engine.learners.learner import Learner, Members
from engine.runtime.budget import Need
from engine.runtime.panel import Instance
from engine.runtime.task import Partial, Progress, Steps, Task, within
from engine.scene.models import Model
from engine.stats import memory
from engine.stats.error_curve import CurveSums, ErrorCurve, MemberAnswers, answers_of, mean_error
from engine.stats.fitted import FittedModel
from engine.stats.importance import (
    SHUFFLES,
    Importance,
    ImportanceSums,
    MemberImportances,
    member_importances,
    shuffled_rows,
    whole_model_importance,
)

_Part = tuple[MemberAnswers | None, MemberImportances | None]


@dataclass(frozen=True, eq=False)
class StagedResults:
    curve: ErrorCurve | None
    importance: Importance | None


@dataclass(frozen=True)
class StagedFit:
    dataset: Dataset
    model: Model
    seed: int
    curve: bool = True
    importance: bool = False
    repeat: int = 0
    """Other repeats give the members other randomness, on the same rows."""

    @classmethod
    def of(cls, panel: Instance[Any], model: Model) -> "StagedFit":
        """The same for all of a scene's panels, so that one pass serves them together."""
        wanted = {settings.staged for settings in panel.scene.panels.values()}
        return cls(
            panel.dataset, model, panel.scene.seed, "curve" in wanted, "importance" in wanted
        )

    def needs(self) -> Iterator[Need]:
        dataset, rows = self.dataset, self.dataset.training_rows
        kept_stages = self.model.size if self.importance else 0
        yield from memory.fitting(dataset, self.model, rows, kept_stages)
        if self.curve:
            # Sums with and without the bag, a copy of each to go on from, and answers on their way.
            yield memory.predictions(dataset, 6 * dataset.rows, "rows")

    def run(self, task: Task) -> Steps[StagedResults]:
        dataset = self.dataset
        fitted = FittedModel(task, dataset, self.model, self.seed, self.repeat)
        learner, lineage = fitted.learner, replace(self, model=self.model.resized(0))
        averages, whole = learner.combines == "average", dict[int, Members]()
        # An average goes on from the last whole chunk of a smaller one.
        done, sums = task.recall(lineage) or (0, _Sums(self, learner))
        done, sums = (done, sums.copy()) if done <= learner.size else (0, _Sums(self, learner))
        last_whole = learner.size - learner.size % fitted.chunk

        def examine(members: Members) -> tuple[int, _Part]:
            if self.importance and not averages:
                whole[members.span.start] = members
            answers = answers_of(members, dataset, learner) if self.curve else None
            importances = member_importances(members, dataset, learner) if self.importance else None
            return members.span.stop, (answers, importances)

        for end, part in fitted.ask(examine, range(done, learner.size)):
            sums.add(part)
            if averages and end == last_whole > 2 * fitted.chunk:
                task.remember(lineage, (end, sums.copy()))
            yield Partial(Progress(end, learner.size, "trees"), sums.result)
        if whole and len(dataset.test.y):
            yield from self._shuffle_whole(task, learner, [whole[at] for at in sorted(whole)], sums)
        return sums.result()

    def _shuffle_whole(
        self, task: Task, learner: Learner, whole: list[Members], sums: "_Sums"
    ) -> Steps[None]:
        assert sums.importance is not None
        rows, gains = shuffled_rows(self.dataset), sums.importance.gains

        def loss(x: Floats) -> float:
            total = sum((members.total(x)[0] for members in whole), np.zeros(()))
            return mean_error(learner.finish(total, learner.size), rows.y, self.dataset)

        # Shuffling a feature that no split uses changes nothing.
        used = list(range(rows.x.shape[1])) if gains is None else np.flatnonzero(gains).tolist()
        seconds = learner.size * learner.seconds(2, len(rows.y)) + 1e-4 * len(whole)
        rises = whole_model_importance(task, self.seed, rows.x, loss, used, seconds)
        for done, rise in enumerate(rises, 1):
            sums.importance.add((None, rise[None]))
            yield Partial(Progress(done, SHUFFLES, "shuffles"), sums.result)


class _Sums:
    def __init__(self, study: StagedFit, learner: Learner) -> None:
        self.curve = CurveSums(study.dataset, learner) if study.curve else None
        self.importance = ImportanceSums(study.dataset, learner) if study.importance else None

    def add(self, part: _Part) -> None:
        answers, importances = part
        if self.curve and answers:
            self.curve.add(answers)
        if self.importance and importances:
            self.importance.add(importances)

    def copy(self) -> "_Sums":
        twin = copy.copy(self)
        twin.curve = self.curve.copy() if self.curve else None
        twin.importance = self.importance.copy() if self.importance else None
        return twin

    def result(self) -> StagedResults:
        return StagedResults(
            self.curve.result() if self.curve else None,
            self.importance.result() if self.importance else None,
        )


@dataclass(frozen=True)
class Reseeded:
    """The error curves of the same model with further seeds."""

    fit: StagedFit
    count: int

    def needs(self) -> Iterator[Need]:
        return self.fit.needs()

    @property
    def model(self) -> Model:
        return self.fit.model

    def run(self, task: Task) -> Steps[list[ErrorCurve]]:
        curves: list[ErrorCurve] = []
        task.keeps_fits = False
        for repeat in range(1, self.count + 1):
            progress = Progress(repeat, self.count + 1, "seeds")
            steps = replace(self.fit, repeat=repeat).run(task)
            staged = yield from within(steps, Partial(progress, curves.copy))
            assert staged.curve is not None
            curves.append(staged.curve)
        yield Partial(Progress(self.count + 1, self.count + 1, "seeds"))
        return curves
