"""One model fitted to the training rows, and examined after each member, or stage.

The error curve and the importances are both sums over members, so one pass serves both panels, and
a forest too large to keep is still grown only once.
"""

import copy
import functools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from engine.data import splits
from engine.data.dataset import Dataset, TrainingSets
from engine.learners.learner import Learner, Members
from engine.runtime.budget import Need
from engine.runtime.panel import Instance
from engine.runtime.task import Partial, Progress, Steps, Task, within
from engine.scene.models import Model
from engine.stats import memory
from engine.stats.error_curve import CurveSums, ErrorCurves, MemberAnswers, answers_of
from engine.stats.fitted import FOLDS, FittedModel
from engine.stats.importance import Importance, ImportanceSums, ModelSums, Shuffling
from engine.stats.scores import Measure, further_measure

_Part = tuple[MemberAnswers | None, Any]

_STAND_INS = object(), object()
"""For the data and the learner in remembered sums, which must not keep those alive."""


def shuffling_of(settings: Any) -> Shuffling:
    """What an importance panel's settings ask for."""
    return Shuffling(settings.scored == "members", settings.rows)


@dataclass(frozen=True, eq=False)
class StagedResults:
    curve: ErrorCurves | None
    importance: Importance | None


@dataclass(frozen=True)
class StagedFit:
    dataset: Dataset
    model: Model
    seed: int
    curve: bool = True
    importance: Shuffling | None = None
    further: Measure | None = None
    """For the curve, beside the usual error."""
    repeat: int = 0
    """Other repeats give the members other randomness, on the same rows."""

    @classmethod
    def of(cls, panel: Instance[Any], model: Model) -> "StagedFit":
        """The same for all of a scene's panels, so that one pass serves them together."""
        panels = [*reversed(panel.scene.panels.values()), panel.settings]
        wanted: dict[str, Any] = {settings.staged: settings for settings in panels}
        shuffling = shuffling_of(wanted["importance"]) if "importance" in wanted else None
        curve = "curve" in wanted
        further = further_measure(wanted["curve"].measure, panel.dataset) if curve else None
        return cls(panel.dataset, model, panel.scene.seed, curve, shuffling, further)

    def needs(self) -> Iterator[Need]:
        dataset = self.dataset
        yield from memory.fitting(dataset, self.model, dataset.training_rows)
        if self.importance:
            yield self.importance.need(dataset)
        if self.curve:
            # Sums with and without the bag, a copy of each to go on from, and answers on their way.
            yield memory.predictions(dataset, 6 * dataset.rows, "rows")

    def run(self, task: Task) -> Steps[StagedResults]:
        dataset = self.dataset
        fitted = FittedModel(task, dataset, self.model, self.seed, self.repeat)
        learner, lineage = fitted.learner, replace(self, model=self.model.resized(0))
        averages = learner.combines == "average"
        # An average goes on from the last whole chunk of a smaller one.
        done, kept = task.recall(lineage) or (0, None)
        done, owners = done if done <= learner.size else 0, (dataset, learner)
        sums = _copied(kept, _STAND_INS, owners) if kept and done else _Sums(self, learner)
        last_whole = learner.size - learner.size % fitted.chunk

        def examine(members: Members) -> tuple[int, _Part]:
            answers = answers_of(members, dataset, learner) if self.curve else None
            importances = sums.importance.examine(members) if sums.importance else None
            return members.span.stop, (answers, importances)

        for end, part in fitted.ask(examine, range(done, learner.size)):
            sums.add(part)
            if averages and end == last_whole > 2 * fitted.chunk:
                task.remember(lineage, (end, _copied(sums, owners, _STAND_INS)))
            yield Partial(Progress(end, learner.size, "trees"), sums.result)
        shuffled = sums.importance.permutation if sums.importance else None
        if isinstance(shuffled, ModelSums) and shuffled.unseen == "cross-validated":
            for progress in self._shuffle_in_folds(task, fitted, shuffled):
                yield Partial(progress, sums.result)
        return sums.result()

    def _shuffle_in_folds(
        self, task: Task, fitted: FittedModel, sums: ModelSums
    ) -> Iterator[Progress]:
        """With no rows held out and none out of bag, each row is scored by a fit without it."""
        train = self.dataset.train
        folds = splits.folds(train, FOLDS, bool(self.dataset.classes), self.seed)
        for done, fold in enumerate(folds):
            rows = np.flatnonzero(np.isin(sums.sample.places, fold.scored))
            sets = TrainingSets.of(train.taken(fold.fitted))
            chunks = fitted.learner.chunks(sets, task.stop, fitted.chunk) if len(rows) else ()
            for part in task.map(functools.partial(sums.examine_fold, rows=rows), chunks):
                sums.add(part)
                yield Progress(done, len(folds), "folds")
        yield Progress(len(folds), len(folds), "folds")


def _copied(sums: "_Sums", old: tuple[object, ...], new: tuple[object, ...]) -> "_Sums":
    """A copy that refers to the `new` objects in place of the `old`."""
    return copy.deepcopy(sums, dict(zip(map(id, old), new, strict=True)))


class _Sums:
    def __init__(self, study: StagedFit, learner: Learner) -> None:
        self.curve = CurveSums(study.dataset, learner, study.further) if study.curve else None
        self.importance = None
        if study.importance:
            self.importance = ImportanceSums(study.dataset, learner, study.seed, study.importance)

    def add(self, part: _Part) -> None:
        answers, importances = part
        if self.curve and answers:
            self.curve.add(answers)
        if self.importance and importances:
            self.importance.add(importances)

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

    def run(self, task: Task) -> Steps[list[ErrorCurves]]:
        curves: list[ErrorCurves] = []
        task.keeps_fits = False
        for repeat in range(1, self.count + 1):
            progress = Progress(repeat, self.count + 1, "seeds")
            steps = replace(self.fit, repeat=repeat).run(task)
            staged = yield from within(steps, Partial(progress, curves.copy))
            assert staged.curve is not None
            curves.append(staged.curve)
        yield Partial(Progress(self.count + 1, self.count + 1, "seeds"))
        return curves
