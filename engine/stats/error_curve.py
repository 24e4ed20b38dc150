"""Out-of-bag, test and training error after every member, from running sums.

The error of the first b members is mean (f(x) - y)², or the share misclassified. Out of bag, f(x)
combines only those that did not draw the row, and rows with none are skipped (Breiman, 2001,
section 3.1). Any further loss is worked out from the same sums, at fewer sizes.
"""

import itertools
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from engine.arrays import Flags, Floats, Ints, writable
from engine.data.dataset import Dataset, Rows
from engine.kernels.scoring import Ensemble, score_stages
from engine.learners.learner import Learner, Members
from engine.runtime.budget import Need
from engine.runtime.task import Progress, Task
from engine.scene.models import MAX_TREES, PATIENCE
from engine.stats import memory
from engine.stats.fitted import FOLDS, FittedModel
from engine.stats.measures import LOSSES, Loss, baseline
from engine.stats.scores import Measure, Score, measure_for, skill_notes
from engine.stats.staged import RunningSums
from engine.wording import THIS_MODEL

_CURVES = ("trees", "oob_error", "coverage", "test_error", "train_error")
_LEVELS = ("one_member", "noise_floor", "baseline_error", "folds_error")
NO_BOOSTED_OOB = "Boosting has no OOB error: rows that one tree leaves out trained earlier ones."
CURVE_KEYS = (*_CURVES, *_LEVELS, "test_error_se", "test_interval", "measured", "early_stop")

_NO_DRAWS = np.empty((0, 0), np.int32)
_FURTHER_SIZES = frozenset(np.geomspace(1, MAX_TREES, 100).round().astype(int).tolist())


class StagedErrors(NamedTuple):
    """One value for each ensemble size. Errors are mean squared errors, or shares misclassified."""

    error: Floats
    coverage: Floats
    alone: Floats
    """The error of that member by itself."""


class RunningError:
    """The error on some rows of an ensemble that grows, and a `further` loss at some `sizes`."""

    def __init__(
        self,
        y: Floats,
        learner: Learner,
        dataset: Dataset,
        further: Loss | None = None,
        sizes: Collection[int] = _FURTHER_SIZES,
    ) -> None:
        self._y, self._learner, self._classify = writable(y), learner, bool(dataset.classes)
        self._further, self._sizes = further, sizes if further else ()
        self._totals: Floats | None = None
        self._votes, self.size = np.zeros(len(y)), 0
        self._stages: tuple[Floats, ...] = ()
        self._further_losses: dict[int, float] = {}

    def add(self, answers: Floats, draws: Ints | None = None) -> None:
        """The next members' answers (members, rows, channels), but for the rows that they drew."""
        if self._totals is None:
            self._totals = np.zeros(answers.shape[1:])
        drawn = _NO_DRAWS if draws is None else np.require(draws, np.int32, ["C", "W"])
        stages, averages = np.empty((len(answers), 3)), self._learner.combines == "average"
        ensemble = Ensemble(self._y, self._totals, self._votes, averages, self._classify)
        if not averages:
            self._votes += 1
        cuts = [size - self.size for size in self._sizes if 0 < size - self.size < len(answers)]
        for start, end in itertools.pairwise([0, *sorted(cuts), len(answers)]):
            score_stages(
                writable(answers[start:end]), drawn[start:end], ensemble, stages[start:end]
            )
            self.size += end - start
            if self.size in self._sizes:
                self._further_losses[self.size] = self._further_loss()
        self._stages += (stages,)

    def score(self, loss: Loss, rows: Rows, train_y: Floats) -> Score:
        """Of all the members so far, on those of its `rows` that have a vote."""
        predictions, voted = self._predictions()
        if not isinstance(voted, slice):
            # Their features are not needed, and may be many.
            rows = replace(rows, x=rows.x[:, :0]).taken(voted)
        return Score.of(loss, predictions, rows, train_y)

    def further_losses(self) -> Floats:
        """(members,): NaN but at the `sizes` and at the last."""
        losses = np.full(self.size, np.nan)
        for size, loss in (self._further_losses | {self.size: self._further_loss()}).items():
            losses[size - 1] = loss
        return losses

    def _further_loss(self) -> float:
        predictions, voted = self._predictions()
        if not (self._further and len(predictions)):
            return np.nan
        return float(LOSSES[self._further](predictions, self._y[voted]).mean())

    def _predictions(self) -> tuple[Floats, Flags | slice]:
        assert self._totals is not None
        voted: Flags | slice = slice(None) if self._votes.all() else self._votes > 0
        counts = self._votes[voted, None].astype(int)
        return self._learner.finish(self._totals[voted], counts), voted

    def staged(self) -> StagedErrors:
        self._stages = (np.concatenate(self._stages),)
        return StagedErrors(*self._stages[0].T)


@dataclass(frozen=True, eq=False)
class ErrorCurve:
    """Of one loss, at each of the sizes `trees`. NaN stands wherever it does not apply."""

    trees: Ints
    oob_error: Floats
    coverage: Floats
    test_error: Floats
    train_error: Floats
    one_member: float
    """The members' mean error when each stands alone, on test rows or else out of bag."""
    noise_floor: float
    """The true function's error."""
    baseline_error: float
    """No skill's, on test rows or else on the training rows."""
    test: Score
    unseen: Score
    """On test rows, or else out of bag or by folds, once all the members are in."""

    @property
    def folds_error(self) -> float:
        is_only = np.isnan(self.test_error[-1]) and np.isnan(self.oob_error[-1])
        return self.unseen.value if is_only else np.nan


@dataclass(frozen=True, eq=False)
class ErrorCurves:
    usual: ErrorCurve
    """Of squared errors or mistakes."""
    shown: ErrorCurve
    """The same, unless a further `measure` was asked for."""
    measure: Measure
    train_variance: float
    test_variance: float
    notes: tuple[str, ...]
    skill_notes: tuple[str, ...]
    early_stop: int | None
    """The trees that boosting would keep, judged by the usual error on the test rows."""

    def numbers(self) -> dict[str, Any]:
        test = self.usual.test
        return {key: getattr(self.usual, key) for key in (*_CURVES, *_LEVELS)} | {
            "test_error_se": test.se,
            "test_interval": [test.low, test.high],
            "measured": None if self.shown is self.usual else self._measured(),
            "early_stop": self.early_stop,
            "notes": self.skill_notes + self.notes,
        }

    def _measured(self) -> dict[str, Any]:
        curve, shown = self.shown, self.measure.shown
        return {
            "measure": self.measure.name,
            "trees": curve.trees,
            "oob": shown(curve.oob_error),
            "test": shown(curve.test_error),
            "train": shown(curve.train_error),
            "baseline": shown(curve.baseline_error),
            "folds": shown(curve.folds_error),
            "test_interval": sorted(map(shown, (curve.test.low, curve.test.high))),
        }


@dataclass(frozen=True)
class Scoring:
    """The error curves, as a statistic of the staged fit."""

    further: Measure | None = None
    """Beside the usual error."""
    patience: int | None = PATIENCE

    def need(self, dataset: Dataset) -> Need:
        """Sums with and without the bag, a copy of each to go on from, and answers on their way."""
        return memory.predictions(dataset, 6 * dataset.rows, "rows")

    def sums(self, dataset: Dataset, learner: Learner, seed: int) -> "CurveSums":
        return CurveSums(dataset, learner, self)


class CurveSums(RunningSums):
    def __init__(self, dataset: Dataset, learner: Learner, scoring: Scoring) -> None:
        self._dataset, self._learner, self._patience = dataset, learner, scoring.patience
        self._further = further = scoring.further
        train, test, loss = dataset.train.y, dataset.test.y, further.loss if further else None
        self._train, self._test, self._oob = (
            RunningError(y, learner, dataset, loss) for y in (train, test, train)
        )
        self._by_folds: Floats | None = None
        self._variances = float(train.var()), float(test.var()) if len(test) else np.nan

    def examine(self, members: Members) -> tuple[Floats, Floats, Ints | None]:
        """Their answers on training rows and on test rows, and their draws."""
        train, test = self._dataset.train, self._dataset.test
        on_train = members.on_training(train.x)
        on_test = members.each(test.x)[0] if len(test.y) else on_train[:, :0]
        return on_train, on_test, members.draws() if self._learner.out_of_bag else None

    def add(self, part: tuple[Floats, Floats, Ints | None]) -> None:
        on_train, on_test, draws = part
        self._train.add(on_train)
        self._test.add(on_test)
        if self._learner.out_of_bag:
            self._oob.add(on_train, draws)

    def finish(self, task: Task, fitted: FittedModel) -> Iterator[Progress]:
        if _needs_folds(self._dataset, self._learner):
            yield Progress(0, FOLDS, "folds")
            self._by_folds = fitted.unseen_predictions()
            yield Progress(FOLDS, FOLDS, "folds")

    def result(self) -> ErrorCurves:
        dataset, measure = self._dataset, measure_for("error", self._dataset)
        usual = shown = self._usual(measure.loss)
        if self._further:
            measure, shown = self._further, self._in_further(self._further.loss, usual)
        skill = tuple(skill_notes({THIS_MODEL: shown.unseen}, measure, dataset))
        notes = _notes(dataset, self._learner)
        patience = self._patience if self._learner.combines == "add" else None
        stop = early_stop(usual.test_error, patience) if patience else None
        return ErrorCurves(usual, shown, measure, *self._variances, notes, skill, stop)

    def _usual(self, loss: Loss) -> ErrorCurve:
        train, test, learner = self._train.staged(), self._test.staged(), self._learner
        nothing = np.full(len(train.error), np.nan)
        oob = self._oob.staged() if learner.out_of_bag else StagedErrors(nothing, nothing, nothing)
        alone = oob.alone if np.isnan(test.alone).all() else test.alone
        alone = alone[~np.isnan(alone)]
        one_member = float(alone.mean()) if learner.combines == "average" and len(alone) else np.nan
        curves = np.arange(1, len(nothing) + 1), oob.error, oob.coverage, test.error, train.error
        return ErrorCurve(*curves, one_member, self._dataset.noise_floor, *self._scores(loss))

    def _in_further(self, loss: Loss, usual: ErrorCurve) -> ErrorCurve:
        at = np.array(sorted({usual.trees[-1], *_FURTHER_SIZES.intersection(usual.trees)})) - 1
        train, test = self._train.further_losses(), self._test.further_losses()
        oob = self._oob.further_losses() if self._learner.out_of_bag else usual.oob_error
        curves = at + 1, oob[at], usual.coverage[at], test[at], train[at]
        return ErrorCurve(*curves, np.nan, np.nan, *self._scores(loss))

    def _scores(self, loss: Loss) -> tuple[float, Score, Score]:
        dataset, y = self._dataset, self._dataset.train.y
        test = unseen = self._test.score(loss, dataset.test, y)
        is_tested = len(dataset.test.y) > 0
        if self._train.size < self._learner.size:
            unseen = Score()
        elif self._learner.out_of_bag and not is_tested:
            unseen = self._oob.score(loss, dataset.train, y)
        elif self._by_folds is not None:
            scored = np.isfinite(self._by_folds[:, 0])
            unseen = Score.of(loss, self._by_folds[scored], dataset.train.taken(scored), y)
        return test.baseline if is_tested else baseline(loss, y, y, dataset.outputs), test, unseen


def early_stop(errors: Floats, patience: int) -> int | None:
    """The best size so far, once `patience` more have not beaten it; None if that never happens."""
    best = np.flatnonzero(errors < np.minimum.accumulate(np.append(np.inf, errors[:-1])))
    unbeaten = best[np.diff(best, append=len(errors)) > patience]
    return int(unbeaten[0]) + 1 if len(unbeaten) else None


def _needs_folds(dataset: Dataset, learner: Learner) -> bool:
    """Whether its OOB error is withheld, and no held-out rows stand in."""
    return bool(learner.why_no_oob) and not len(dataset.test.y) and dataset.split != "time"


def _notes(dataset: Dataset, learner: Learner) -> tuple[str, ...]:
    notes = []
    if learner.combines == "add":
        notes.append(NO_BOOSTED_OOB)
    elif learner.why_no_oob:
        notes.append(learner.why_no_oob)
    elif learner.combines == "average" and not learner.out_of_bag:
        notes.append(
            "With bootstrap off, every tree sees every row, so there is no OOB error. "
            "Turn bootstrap on, or give each tree fewer rows."
        )
    if not len(dataset.test.y) and not (learner.out_of_bag or _needs_folds(dataset, learner)):
        notes.append("No rows are held out, so there is no test error.")
    return tuple(notes)
