"""One model put together member by member on the training rows.

The error curve and the importances are both sums over members, so one pass serves both panels, and
no member outlives its block unless the model has to be judged whole.
"""

import copy
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import Dataset, TrainingSets
from engine.learners.learner import Learner, Members, block_size
from engine.learners.registry import learner_for
from engine.runtime.budget import Need
from engine.runtime.panel import Instance
from engine.runtime.task import Progress, Task
from engine.scene.models import Model
from engine.stats import memory
from engine.stats.error_curve import Answers, CurveSums, ErrorCurve, answers_of, mean_error
from engine.stats.importance import (
    SHUFFLES,
    Importance,
    ImportanceSums,
    Leaning,
    leaning_of,
    shuffled_rows,
    whole_model_rises,
)
from engine.stats.streaming import accumulate

_Part = tuple[Answers | None, Leaning | None]


@dataclass(frozen=True, eq=False)
class Assembled:
    curve: ErrorCurve | None
    importance: Importance | None


@dataclass(frozen=True)
class Assembly:
    dataset: Dataset
    model: Model
    seed: int
    curve: bool = True
    importance: bool = False
    repeat: int = 0
    """Other repeats give the members other randomness, on the same rows."""

    @classmethod
    def of(cls, panel: Instance[Any], model: Model) -> "Assembly":
        """The same for all of a scene's panels, so that one pass serves them together."""
        wanted = {settings.assembled for settings in panel.scene.panels.values()}
        return cls(
            panel.dataset, model, panel.scene.seed, "curve" in wanted, "importance" in wanted
        )

    def needs(self) -> Iterator[Need]:
        dataset, rows = self.dataset, memory.training_rows(self.dataset)
        kept_stages = self.model.size if self.importance else 0
        yield from memory.fitting(dataset, self.model, rows, kept_stages)
        if self.curve:
            # Sums with and without the bag, a copy of each to go on from, and answers on their way.
            yield memory.predictions(dataset, 6 * dataset.rows, "rows")

    def run(self, task: Task) -> Assembled:
        dataset = self.dataset
        learner = learner_for(self.model, dataset, self.seed)
        sets = TrainingSets.of(dataset.train, self.repeat)
        rows = len(dataset.train.y)
        points = rows + len(dataset.test.y) if self.curve else 0
        if self.importance:
            points += 3 * rows
        size = block_size(learner.seconds(rows, points))

        def examine(members: Members) -> _Part:
            answers = answers_of(members, dataset, learner) if self.curve else None
            return answers, leaning_of(members, dataset, learner) if self.importance else None

        if learner.combines == "average":
            return accumulate(
                task,
                replace(self, model=self.model.resized(0)),
                lambda: _Sums(self, learner),
                lambda span: examine(learner.fit(sets, span, task.stop)),
                learner.size,
                size,
                "trees",
            ).result()

        sums, whole = _Sums(self, learner), []
        chunks = learner.chunks(sets, task.stop, size)
        for members, part in task.map(lambda members: (members, examine(members)), chunks):
            sums.add(part)
            if self.importance:
                whole.append(members)
            task.offer(Progress(members.span.stop, learner.size, "trees"), sums.result)
        if sums.importance and len(dataset.test.y):
            self._shuffle_whole(task, learner, whole, sums)
        return sums.result()

    def _shuffle_whole(
        self, task: Task, learner: Learner, whole: list[Members], sums: "_Sums"
    ) -> None:
        assert sums.importance is not None
        rows, gains = shuffled_rows(self.dataset), sums.importance.gains

        def loss(x: Floats) -> float:
            total = sum((members.total(x)[0] for members in whole), np.zeros(()))
            return mean_error(learner.finish(total, learner.size), rows.y, self.dataset)

        # Shuffling a feature that no split uses changes nothing.
        used = list(range(rows.x.shape[1])) if gains is None else np.flatnonzero(gains).tolist()
        seconds = learner.size * learner.seconds(2, len(rows.y)) + 1e-4 * len(whole)
        rises = whole_model_rises(task, self.seed, rows.x, loss, used, seconds)
        for done, rise in enumerate(rises, 1):
            sums.importance.add((None, rise[None]))
            task.offer(Progress(done, SHUFFLES, "shuffles"), sums.result)


class _Sums:
    def __init__(self, study: Assembly, learner: Learner) -> None:
        self.curve = CurveSums(study.dataset, learner) if study.curve else None
        self.importance = ImportanceSums(study.dataset, learner) if study.importance else None

    def add(self, part: _Part) -> None:
        answers, leaning = part
        if self.curve and answers:
            self.curve.add(answers)
        if self.importance and leaning:
            self.importance.add(leaning)

    def copy(self) -> "_Sums":
        twin = copy.copy(self)
        twin.curve = self.curve.copy() if self.curve else None
        twin.importance = self.importance.copy() if self.importance else None
        return twin

    def result(self) -> Assembled:
        return Assembled(
            self.curve.result() if self.curve else None,
            self.importance.result() if self.importance else None,
        )


@dataclass(frozen=True)
class Reseeded:
    """The error curves of the same model with further seeds."""

    assembly: Assembly
    count: int

    def needs(self) -> Iterator[Need]:
        return self.assembly.needs()

    def run(self, task: Task) -> list[ErrorCurve]:
        curves: list[ErrorCurve] = []
        for repeat in range(1, self.count + 1):
            curve = replace(self.assembly, repeat=repeat).run(_Quiet(task)).curve
            assert curve is not None
            curves.append(curve)
            task.offer(Progress(repeat + 1, self.count + 1, "seeds"), curves.copy)
        return curves


class _Quiet(Task):
    """A task's threads, for a study within a study, whose rough results nobody wants."""

    def __init__(self, task: Task) -> None:
        self.stop = task.stop
        self.map = task.map  # type: ignore[method-assign]
