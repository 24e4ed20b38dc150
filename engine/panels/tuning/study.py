"""A search over a model's settings: on a grid, or at random (Bergstra and Bengio, 2012).

A trial's validation error is out of bag, or the folds' mean weighted by their rows.
Errors are mean squared errors or misclassification rates. Only the best trial and the model as it
stands are tested: a test score beside every trial would become one more thing to tune on.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from operator import attrgetter
from typing import Any, Self

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import Dataset
from engine.errors import NotApplicable
from engine.learners.class_weights import draws_by_weight
from engine.learners.registry import learner_for
from engine.learners.sampling import leak_out_of_bag
from engine.panels.tuning.search_space import Range, Values, grid_points, random_points, ranges_for
from engine.panels.tuning.settings import TuningSettings
from engine.runtime.budget import Need
from engine.runtime.panel import Instance
from engine.runtime.task import Partial, Progress, Steps, Task
from engine.scene.models import Model
from engine.stats import memory
from engine.stats.validation import MAX_ROWS, Fold, TrainTestSplit, staged_errors

MIN_ROWS = 4
_BEST_KEYS = ("best", "best_validation_error", "best_test_error")
TUNING_KEYS = ("scored_by", "settings", "train_error", "validation_error", *_BEST_KEYS)
_NO_OOB = "This model leaves no rows out of bag. Set Validation to cross-validation."


@dataclass(frozen=True, eq=False)
class SearchResult:
    """Errors are (trials,): NaN until their trial has run, and where it cannot."""

    ranges: tuple[Range, ...]
    values: list[Values]
    train_error: Floats
    validation_error: Floats
    best_test_error: float
    folds: int | None
    """None where trials are scored out of bag."""
    split: "SplitSummary"
    refusal: str

    @property
    def ranking(self) -> list[int]:
        """The trials that have a score, best first. Rounding residue decides no tie."""
        digits, powers = np.frexp(self.validation_error)
        errors = np.ldexp(digits.astype(np.float32).astype(float), powers)
        return errors.argsort(kind="stable")[: np.isfinite(errors).sum()].tolist()

    def settings(self, trial: int) -> dict[str, int | float]:
        return {one.name: value for one, value in zip(self.ranges, self.values[trial], strict=True)}

    def numbers(self) -> dict[str, Any]:
        best = self.ranking[0] if self.ranking else None
        columns = zip(self.ranges, zip(*self.values, strict=True), strict=True)
        return {
            "scored_by": "cross_validation" if self.folds else "oob",
            "settings": {one.name: values for one, values in columns},
            "train_error": self.train_error,
            "validation_error": self.validation_error,
            "best": None if best is None else self.settings(best),
            "best_validation_error": None if best is None else self.validation_error[best],
            "best_test_error": self.best_test_error,
            "notes": [note for note in (self.split.note, self.refusal) if note],
        }


@dataclass(frozen=True)
class SplitSummary:
    """What a result keeps of its `TrainTestSplit`."""

    variance: float
    test_variance: float
    note: str

    @classmethod
    def of(cls, split: TrainTestSplit) -> Self:
        rows, unseen = len(split.search.y), len(split.test.y)
        sample = f"The search uses a sample of {rows:,} rows. " if split.thinned else ""
        source = "training rows set aside" if split.set_aside else "rows"
        note = f"{sample}Test scores are from {unseen:,} {source} that the search never saw."
        return cls(float(split.search.y.var()), float(split.test.y.var()), note)


@dataclass(frozen=True, eq=False)
class ModelErrors:
    """The errors of a model as it stands. `model` is its place in the scene."""

    model: int
    train_error: float
    validation_error: float
    test_error: float

    def numbers(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True)
class Search:
    """`model` has its searched settings at their defaults, so adopting a result changes nothing."""

    dataset: Dataset
    model: Model
    seed: int
    ranges: tuple[Range, ...]
    values: list[Values]
    folds: int | None

    @classmethod
    def of(cls, panel: Instance[TuningSettings], model: Model) -> Self:
        scene, dataset, settings = panel.scene, panel.dataset, panel.settings
        if dataset.training_rows < MIN_ROWS:
            raise NotApplicable(f"Tuning needs at least {MIN_ROWS} training rows. Add some.")
        ranges = ranges_for(settings, dataset, model)
        blank = model.model_copy(update={r.name: model.declared()[r.name].default for r in ranges})
        if settings.search == "heatmap":
            values = grid_points(ranges, settings.steps)
        else:
            values = random_points(ranges, scene.seed, settings.trials)
        bootstraps = blank.bagged or getattr(blank, "bootstrap", False)
        bootstraps = bootstraps and not draws_by_weight(blank, dataset)
        folded = not bootstraps if settings.validation == "auto" else settings.validation != "oob"
        folded = folded or bool(leak_out_of_bag(blank, dataset))
        return cls(dataset, blank, scene.seed, ranges, values, settings.folds if folded else None)

    def needs(self) -> Iterator[Need]:
        largest = self._candidate(tuple(map(max, zip(*self.values, strict=True))))
        yield from _needs(self.dataset, largest, self.folds)
        yield Need(2 * memory.FLOAT * len(self.values) * largest.size, "trials or trees")

    def run(self, task: Task) -> Steps[SearchResult]:
        split = TrainTestSplit.of(self.dataset, self.seed)
        scorer = _Scorer(self.dataset, self.seed, split, self.folds, task)
        summary, errors = SplitSummary.of(split), np.full((2, len(self.values)), np.nan)
        models = [self._candidate(values) for values in self.values]

        def result(test_error: float = np.nan) -> SearchResult:
            train, validation = errors.copy()
            note = f"Some trials were left out. {scorer.refusal}" if scorer.refusal else ""
            return SearchResult(
                self.ranges, self.values, train, validation, test_error, self.folds, summary, note
            )

        for done, (trial, scores) in enumerate(scorer.validated(models), 1):
            errors[:, trial] = scores
            yield Partial(Progress(done, len(models), "trials"), result)
        if not (ranking := result().ranking):
            raise NotApplicable(scorer.refusal or _NO_OOB)
        return result(scorer.tested(models[ranking[0]]))

    def _candidate(self, values: Values) -> Model:
        names = (one.name for one in self.ranges)
        return self.model.model_copy(update=dict(zip(names, values, strict=True)))


@dataclass(frozen=True)
class Evaluation:
    """One model, scored as a search would score it and then tested."""

    dataset: Dataset
    model: Model
    seed: int
    folds: int | None
    place: int

    def needs(self) -> Iterator[Need]:
        return _needs(self.dataset, self.model, self.folds)

    def run(self, task: Task) -> ModelErrors:
        split = TrainTestSplit.of(self.dataset, self.seed)
        scorer = _Scorer(self.dataset, self.seed, split, self.folds, task)
        [(_, (train_error, validation_error))] = scorer.validated([self.model])
        return ModelErrors(self.place, train_error, validation_error, scorer.tested(self.model))


def _needs(dataset: Dataset, model: Model, folds: int | None) -> Iterator[Need]:
    rows = min(dataset.training_rows, MAX_ROWS)
    yield from memory.fitting(dataset, model, rows)
    yield memory.predictions(dataset, 6 * rows, "rows")._replace(lasting=False)
    # Each fold has its own copy of the rows, and its own order of them.
    yield Need(20 * (folds or 1) * rows * len(dataset.columns), "folds, rows or features")


class _Scorer:
    def __init__(
        self, dataset: Dataset, seed: int, split: TrainTestSplit, folds: int | None, task: Task
    ) -> None:
        self._dataset, self._seed, self._split, self._task = dataset, seed, split, task
        self._key = "tuning", dataset, seed, folds
        self.folds = split.folds(folds, bool(dataset.classes), seed)
        self.refusal = ""
        if not self.folds:
            raise NotApplicable("Too few groups or times are left to make folds. Hold out less.")

    def validated(self, models: list[Model]) -> Iterator[tuple[int, Floats]]:
        """Each model's place in the list, and its training and validation errors.

        Models that differ only in their number of members are read off one fit of the largest.
        """
        families: dict[str, list[int]] = defaultdict(list)
        for place, model in enumerate(models):
            families[repr(model.resized(1))].append(place)
        largest = [
            max((models[at] for at in family), key=attrgetter("size"))
            for family in families.values()
        ]
        known = [self._task.recall((*self._key, model)) for model in largest]
        jobs = [
            (model, fold)
            for model, curves in zip(largest, known, strict=True)
            for fold in (self.folds if curves is None else ())
        ]
        parts = self._task.map(self._errors, jobs)
        weights = [len(fold.scored.y) if fold.scored else 1 for fold in self.folds]
        for family, model, curves in zip(families.values(), largest, known, strict=True):
            if curves is None:
                curves = np.average([next(parts) for _ in self.folds], axis=0, weights=weights)
                if np.isfinite(curves).any():
                    self._task.remember((*self._key, model), curves)
            yield from ((place, curves[:, models[place].size - 1]) for place in family)

    def tested(self, model: Model) -> float:
        [curves] = self._task.map(self._errors, [(model, self._split.final())])
        return float(curves[1, -1])

    def _errors(self, job: tuple[Model, Fold]) -> Floats:
        model, fold = job
        try:
            learner = learner_for(model, self._dataset, self._seed)
            if not (fold.scored or learner.out_of_bag):
                raise NotApplicable(learner.why_no_oob or _NO_OOB)
            return staged_errors(learner, fold, self._dataset, self._task.stop)
        except NotApplicable as reason:
            self.refusal = str(reason)
            return np.full((2, model.size), np.nan)
