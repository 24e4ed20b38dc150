"""A search over a model's settings: on a grid, or at random (Bergstra and Bengio, 2012).

A trial's validation error is out of bag, or the folds' mean weighted by their rows.
Errors are mean squared errors or misclassification rates. Losses are those of the chosen measure,
which may be the same, and they rank the trials. Only the best trial and the model as it stands are
tested: a test score beside every trial would become one more thing to tune on.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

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
from engine.stats.error_curve import RunningError
from engine.stats.measures import baseline
from engine.stats.scores import (
    Measure,
    Score,
    further_measure,
    measure_for,
    measured_model,
    skill_notes,
)
from engine.stats.validation import Fold, TrainTestSplit, staged_errors
from engine.wording import THIS_MODEL

MIN_ROWS = 4
_BEST_KEYS = ("best", "best_validation_error", "best_test_error", "baseline_error", "measured")
TUNING_KEYS = ("scored_by", "settings", "train_error", "validation_error", *_BEST_KEYS)
_NO_OOB = "This model leaves no rows out of bag. Set Validation to cross-validation."


class Tested(NamedTuple):
    error: float = np.nan
    loss: Score = Score()


@dataclass(frozen=True, eq=False)
class SearchResult:
    """Errors are (trials,): NaN until their trial has run, and where it cannot."""

    ranges: tuple[Range, ...]
    values: list[Values]
    train_error: Floats
    validation_error: Floats
    losses: Floats
    """(2, trials): training and validation."""
    best: Tested
    baselines: Floats
    """No skill's validation error, and its loss."""
    further: Measure | None
    folds: int | None
    """None where trials are scored out of bag."""
    variance: float
    test_variance: float
    """Of the target, in the rows that were searched and in those that were tested."""
    split_note: str
    refusal: str
    skill_notes: list[str]

    @property
    def ranking(self) -> list[int]:
        """The trials that have a score, best first. Rounding residue decides no tie."""
        digits, powers = np.frexp(self.losses[1])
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
            "best_test_error": self.best.error,
            "baseline_error": self.baselines[0],
            "measured": self._measured(self.further) if self.further else None,
            "notes": [note for note in (*self.skill_notes, self.split_note, self.refusal) if note],
        }

    def _measured(self, measure: Measure) -> dict[str, Any]:
        return {
            "measure": measure.name,
            "train": measure.shown(self.losses[0]),
            "validation": measure.shown(self.losses[1]),
            "best_test": measure.shown(self.best.loss.value),
            "baseline": measure.shown(self.baselines[1]),
        }


@dataclass(frozen=True, eq=False)
class ModelErrors:
    """The errors of a model as it stands. `model` is its place in the scene."""

    model: int
    errors: Floats
    """Training and validation, as are the `losses`."""
    losses: Floats
    tested: Tested

    def numbers(self) -> dict[str, Any]:
        return {
            "model": self.model,
            "train_error": self.errors[0],
            "validation_error": self.errors[1],
            "test_error": self.tested.error,
        }


@dataclass(frozen=True)
class Search:
    """`model` has its searched settings at their defaults, so adopting a result changes nothing."""

    dataset: Dataset
    model: Model
    seed: int
    ranges: tuple[Range, ...]
    values: list[Values]
    folds: int | None
    further: Measure | None
    most_rows: int | None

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
        folds = settings.folds if folded else None
        further = further_measure(settings.measure, dataset)
        return cls(dataset, blank, scene.seed, ranges, values, folds, further, settings.rows)

    def needs(self) -> Iterator[Need]:
        largest = self._candidate(tuple(map(max, zip(*self.values, strict=True))))
        yield from _needs(self, largest)
        yield Need(4 * memory.FLOAT * len(self.values) * largest.size, "trials or trees")

    def run(self, task: Task) -> Steps[SearchResult]:
        scorer = _Scorer(self, task)
        split, baselines = scorer.split, scorer.baselines()
        summary = float(split.search.y.var()), float(split.test.y.var()), _split_note(split)
        errors = np.full((2, 2, len(self.values)), np.nan)
        models = [self._candidate(values) for values in self.values]

        def result(best: Tested | None = None) -> SearchResult:
            (train, validation), losses = errors.copy()
            best = best or Tested()
            return SearchResult(
                self.ranges,
                self.values,
                train,
                validation,
                losses,
                best,
                baselines,
                self.further,
                self.folds,
                *summary,
                f"Some trials were left out. {scorer.refusal}" if scorer.refusal else "",
                skill_notes(
                    {f"{THIS_MODEL}'s best trial": best.loss}, scorer.measure, self.dataset
                ),
            )

        for done, (trial, scores) in enumerate(scorer.validated(models), 1):
            errors[..., trial] = scores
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
    further: Measure | None
    most_rows: int | None
    place: int

    @classmethod
    def of(cls, panel: Instance[TuningSettings], model: Model, folds: int | None, at: int) -> Self:
        further = further_measure(panel.settings.measure, panel.dataset)
        return cls(panel.dataset, model, panel.scene.seed, folds, further, panel.settings.rows, at)

    def needs(self) -> Iterator[Need]:
        return _needs(self, self.model)

    def run(self, task: Task) -> Steps[ModelErrors]:
        scorer = _Scorer(self, task)
        [(_, (errors, losses))] = scorer.validated([self.model])
        untested = ModelErrors(self.place, errors, losses, Tested())
        yield Partial(Progress(1, 2, "fits"), lambda: untested)
        return ModelErrors(self.place, errors, losses, scorer.tested(self.model))


def _split_note(split: TrainTestSplit) -> str:
    rows, unseen = len(split.search.y), len(split.test.y)
    sample = f"The search uses a sample of {rows:,} rows. " if split.thinned else ""
    source = "training rows set aside" if split.set_aside else "rows"
    return f"{sample}Test scores are from {unseen:,} {source} that the search never saw."


def _needs(study: Search | Evaluation, model: Model) -> Iterator[Need]:
    dataset, folds = study.dataset, study.folds
    rows = min(dataset.training_rows, study.most_rows or dataset.rows)
    yield from memory.fitting(dataset, model, rows)
    yield memory.predictions(dataset, 6 * rows, "rows")._replace(lasting=False)
    # Each fold has its own copy of the rows, and its own order of them.
    yield Need(20 * (folds or 1) * rows * len(dataset.columns), "folds, rows or features")


class _Scorer:
    def __init__(self, study: Search | Evaluation, task: Task) -> None:
        dataset, seed = study.dataset, study.seed
        self._dataset, self._seed, self._task = dataset, seed, task
        self._key = "tuning", dataset, seed, study.folds, study.further, study.most_rows
        self._further = study.further.loss if study.further else None
        self._usual = measure_for("error", dataset)
        self.measure, self.refusal = study.further or self._usual, ""
        self.split = TrainTestSplit.of(dataset, seed, study.most_rows)
        self.folds = self.split.folds(study.folds, bool(dataset.classes), seed)

    def baselines(self) -> Floats:
        def of(fold: Fold) -> Floats:
            y, outputs = fold.fitted.y[0], self._dataset.outputs
            scored, losses = fold.scored.y if fold.scored else y, (self._usual, self.measure)
            return np.array([baseline(it.loss, y, scored, outputs) for it in losses])

        return self._over_folds([of(fold) for fold in self.folds])

    def validated(self, models: list[Model]) -> Iterator[tuple[int, Floats]]:
        """Each model's place in the list, and (errors, losses) by (training, validation).

        Models that differ only in their number of members are read off one fit of the largest.
        """
        families: dict[str, list[int]] = defaultdict(list)
        for place, model in enumerate(models):
            families[repr(model.resized(1))].append(place)
        # The smallest first, so that there is soon something to show.
        in_turn = sorted(families.values(), key=lambda it: max(models[at].size for at in it))
        fits = []
        for family in in_turn:
            sizes = {models[at].size: models[at] for at in reversed(family)}
            # The usual error is known at every size, but a further loss only where it is asked for.
            fits.append((sizes[max(sizes)], sorted(sizes) if self._further else []))
        known = [self._task.recall((*self._key, *fit)) for fit in fits]
        jobs = [
            (*fit, fold)
            for fit, curves in zip(fits, known, strict=True)
            for fold in (self.folds if curves is None else ())
        ]
        parts = self._task.map(lambda job: self._curves(*job, len(jobs) == 1), jobs)
        for family, fit, curves in zip(in_turn, fits, known, strict=True):
            if curves is None:
                curves = self._over_folds([next(parts) for _ in self.folds])
                if np.isfinite(curves).any():
                    self._task.remember((*self._key, *fit), curves)
            yield from ((place, curves[..., models[place].size - 1]) for place in family)

    def tested(self, model: Model) -> Tested:
        if (errors := self._errors(model, [], self.split.final(), True)) is None:
            return Tested()
        score = errors[1].score(self.measure.loss, self.split.test, self.split.search.y)
        return Tested(float(errors[1].staged().error[-1]), score)

    def _over_folds(self, parts: list[Floats]) -> Floats:
        """A fold that lacks the rare class has no AUC, and is passed over for that alone."""
        values = np.array(parts)
        rows = np.array([len(fold.scored.y) if fold.scored else 1 for fold in self.folds])
        weights = (np.isfinite(values).T * rows).T
        is_known = np.isfinite(values[:, :1]).all(axis=0) & weights.any(axis=0)
        total = (np.nan_to_num(values) * weights).sum(axis=0)
        return np.where(is_known, total / np.maximum(weights.sum(axis=0), 1), np.nan)

    def _curves(self, model: Model, sizes: list[int], fold: Fold, is_alone: bool) -> Floats:
        if (errors := self._errors(model, sizes, fold, is_alone)) is None:
            return np.full((2, 2, model.size), np.nan)
        usual = [one.staged().error for one in errors]
        return np.array([usual, [one.further_losses() for one in errors] if sizes else usual])

    def _errors(
        self, model: Model, sizes: list[int], fold: Fold, is_alone: bool
    ) -> tuple[RunningError, RunningError] | None:
        """A fit that `is_alone` would leave the other threads idle, so they share its trees."""
        dataset, stop, shared = self._dataset, self._task.stop, self._task.map if is_alone else map
        try:
            learner = learner_for(measured_model(model, self.measure), dataset, self._seed)
            if not (fold.scored or learner.out_of_bag):
                raise NotApplicable(learner.why_no_oob or _NO_OOB)
            return staged_errors(learner, fold, dataset, stop, self._further, sizes, shared)
        except NotApplicable as reason:
            self.refusal = str(reason)
            return None
