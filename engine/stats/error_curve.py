"""Out-of-bag, test and training error after every member, from running sums.

The error of the first b members is mean (f(x) - y)², or the share misclassified. Out of bag, f(x)
combines only those that did not draw the row, and rows with none are skipped (Breiman, 2001,
section 3.1). Every curve is (members,).
"""

import copy
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from engine.arrays import Floats, Ints, writable
from engine.data.dataset import Dataset
from engine.kernels.scoring import Ensemble, score_stages
from engine.learners.learner import Learner, Members

_CURVES = ("trees", "oob_error", "coverage", "test_error", "train_error")
CURVE_KEYS = (*_CURVES, "one_member", "noise_floor")


def mean_error(predictions: Floats, y: Floats, dataset: Dataset) -> float:
    """The share misclassified, or the mean squared error, of predictions (rows, outputs)."""
    if dataset.classes:
        return float((predictions.argmax(axis=1) != y).mean())
    return float(((predictions[:, 0] - y) ** 2).mean())


class StagedErrors(NamedTuple):
    """One value for each ensemble size. Errors are mean squared errors, or shares misclassified."""

    error: Floats
    coverage: Floats
    alone: Floats
    """The error of that member by itself."""


class RunningError:
    """The error on some rows of an ensemble that grows."""

    def __init__(self, y: Floats, averages: bool, classify: bool) -> None:
        self._y, self._averages, self._classify = writable(y), averages, classify
        self._totals: Floats | None = None
        self._votes = np.zeros(len(y))
        self._stages: tuple[Floats, ...] = ()

    def add(self, answers: Floats, draws: Ints | None = None) -> None:
        """The next members' answers (members, rows, channels), but for the rows that they drew."""
        if self._totals is None:
            self._totals = np.zeros(answers.shape[1:])
        drawn = np.require(np.empty((0, 0)) if draws is None else draws, np.int32, ["C", "W"])
        stages = np.empty((len(answers), 3))
        ensemble = Ensemble(self._y, self._totals, self._votes, self._averages, self._classify)
        score_stages(writable(answers), drawn, ensemble, stages)
        self._stages += (stages,)

    def copy(self) -> "RunningError":
        twin = copy.copy(self)
        twin._totals, twin._votes = copy.copy(self._totals), self._votes.copy()
        return twin

    def staged(self) -> StagedErrors:
        self._stages = (np.concatenate(self._stages),)
        return StagedErrors(*self._stages[0].T)


@dataclass(frozen=True, eq=False)
class ErrorCurve:
    """NaN stands wherever an error does not apply."""

    oob_error: Floats
    coverage: Floats
    test_error: Floats
    train_error: Floats
    one_member: float
    """The members' mean error when each stands alone, on test rows or else out of bag."""
    noise_floor: float
    """The true function's error."""
    train_variance: float
    test_variance: float
    notes: tuple[str, ...]

    @property
    def trees(self) -> Ints:
        return np.arange(1, len(self.train_error) + 1)

    def numbers(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in (*CURVE_KEYS, "notes")}


MemberAnswers = tuple[Floats, Floats, Ints | None]


def answers_of(members: Members, dataset: Dataset, learner: Learner) -> MemberAnswers:
    """Some members' answers on training rows and on test rows, and their draws."""
    train = members.each(dataset.train.x)[0]
    test = members.each(dataset.test.x)[0] if len(dataset.test.y) else train[:, :0]
    return train, test, members.draws() if learner.out_of_bag else None


class CurveSums:
    def __init__(self, dataset: Dataset, learner: Learner) -> None:
        self._averages, classify = learner.combines == "average", bool(dataset.classes)
        self._out_of_bag = learner.out_of_bag
        train, test = dataset.train.y, dataset.test.y
        self._train = RunningError(train, self._averages, classify)
        self._test = RunningError(test, self._averages, classify)
        self._oob = RunningError(train, self._averages, classify)
        self._variances = float(train.var()), float(test.var()) if len(test) else np.nan
        self._floor = _noise_floor(dataset)
        self._notes = _notes(dataset, learner)

    def add(self, answers: MemberAnswers) -> None:
        on_train, on_test, draws = answers
        self._train.add(on_train)
        self._test.add(on_test)
        if self._out_of_bag:
            self._oob.add(on_train, draws)

    def copy(self) -> "CurveSums":
        twin = copy.copy(self)
        twin._train, twin._test, twin._oob = self._train.copy(), self._test.copy(), self._oob.copy()
        return twin

    def result(self) -> ErrorCurve:
        train, test = self._train.staged(), self._test.staged()
        nothing = np.full(len(train.error), np.nan)
        oob = self._oob.staged() if self._out_of_bag else StagedErrors(nothing, nothing, nothing)
        alone = oob.alone if np.isnan(test.alone).all() else test.alone
        alone = alone[~np.isnan(alone)]
        one_member = float(alone.mean()) if self._averages and len(alone) else np.nan
        curves = oob.error, oob.coverage, test.error, train.error
        return ErrorCurve(*curves, one_member, self._floor, *self._variances, self._notes)


def _noise_floor(dataset: Dataset) -> float:
    if dataset.truth is None:
        return np.nan
    if dataset.classes:
        return float(1.0 - dataset.truth.mean(dataset.test.x).max(axis=1).mean())
    return float(dataset.truth.noise(dataset.test.x).mean())


def _notes(dataset: Dataset, learner: Learner) -> tuple[str, ...]:
    notes = []
    if learner.combines == "add":
        notes.append(
            "Boosting has no OOB error: rows that one tree leaves out trained earlier ones."
        )
    elif learner.why_no_oob:
        notes.append(learner.why_no_oob)
    elif learner.combines == "average" and not learner.out_of_bag:
        notes.append(
            "With bootstrap off, every tree sees every row, so there is no OOB error. "
            "Turn bootstrap on, or give each tree fewer rows."
        )
    if not len(dataset.test.y) and not learner.out_of_bag:
        notes.append("No rows are held out, so there is no test error.")
    return tuple(notes)
