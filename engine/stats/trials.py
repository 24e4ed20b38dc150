"""Variants of a model or of its data, refitted side by side and scored over the inputs.

This is the work behind the trade-off and averaging panels. An average of B members, each with
variance σ² and correlated by ρ, has variance V = ρσ² + (1 - ρ)σ² / B. The variance W among the
members fitted to one training set is (1 - ρ)σ², so ρσ² = V - W / B and σ² = ρσ² + W (Hastie,
Tibshirani and Friedman, 2009, section 15.4.1).
"""

import copy
import functools
import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import Dataset, TrainingSets
from engine.data.grid import LINE_POINTS
from engine.data.quadrature import Quadrature
from engine.data.target import Target
from engine.learners.learner import Learner, Members, Where, block_size
from engine.learners.trees import Trees
from engine.runtime.budget import Need
from engine.runtime.task import Steps, Stop, Task
from engine.stats.decomposition import (
    RunningMoments,
    Totals,
    jackknife_groups,
    summed,
)
from engine.stats.memory import FLOAT
from engine.stats.pairs import PairedSums, Scored
from engine.stats.refits import seconds_a_repeat
from engine.stats.samples import MANY_POINTS, Samples, TestPoints, test_point_count
from engine.stats.streaming import accumulate

_TRAINED_ROWS = 2_000
"""So many rows of each fresh sample give its training error. Every row of a table's half does."""
_SMALL_CELLS = 1_000_000
_ANSWER_CELLS, _DEPTH_CELLS = 2**22, 2**20
_SECONDS_A_CELL, _SECONDS_A_TOP = 1e-8, 1e-9


@dataclass(frozen=True)
class Score:
    """A model's numbers at one size. The members' are NaN unless two or more are averaged."""

    parts: Totals
    train_error: float
    member_variance: float
    """σ²: the variance of one member's prediction."""
    shared_variance: float
    """ρσ²: the covariance of two members' predictions, which no averaging removes."""
    outgrown: bool
    """Part of a larger average, whose expected error is lower: if this one's is not, it is luck."""

    @property
    def rho(self) -> float:
        return correlation(self.shared_variance, self.member_variance)


def correlation(covariance: float, variance: float) -> float:
    """Of two things with the same variance; NaN if they never vary."""
    return covariance / variance if variance > 0 else np.nan


class Scoring:
    """Where a dataset's models are scored: on one feature the tubes' grid, or else test points."""

    def __init__(self, task: Task, dataset: Dataset, rough: bool) -> None:
        self.samples, self.dataset = Samples(task, dataset, rough, MANY_POINTS), dataset
        # Trials reach the same repeats at about the same time, and share drawing and sorting them.
        is_small = dataset.set_size * len(dataset.columns) < _SMALL_CELLS
        self.draw = functools.lru_cache(maxsize=1 + is_small)(self.samples.draw)
        self.line = self._moments = None
        if Quadrature.serves(self.dataset, 1):
            self.line = Quadrature.over(self.dataset, (0,))
            truth = Target.true(self.dataset, self.line.grid.points())
            self._moments = RunningMoments(truth, self.line.weights)

    def sums(self) -> RunningMoments | PairedSums:
        return self._moments.emptied() if self._moments else PairedSums(self.dataset)


def trial_seconds(
    learner: Learner, dataset: Dataset, sizes: int = 1, trained: bool = True, depths: int = 1
) -> float:
    """A rough time for one repeat, scored at so many sizes and depths, and perhaps on its rows."""
    on_grid = Quadrature.serves(dataset, 1)
    scored = LINE_POINTS if on_grid else test_point_count(dataset, MANY_POINTS)
    points = (0 if on_grid and learner.paints_grids else scored) + trained * _trained_rows(dataset)
    tallying = sizes * depths * scored * dataset.outputs * _SECONDS_A_CELL
    if depths > 1:
        answers = learner.size * (scored + trained * _trained_rows(dataset)) * dataset.outputs
        tallying += depths * answers * _SECONDS_A_TOP
    return seconds_a_repeat(learner, dataset, points) + tallying


def most_depths(dataset: Dataset) -> int:
    """How many one trial may have, as it holds the answers of all at once."""
    return max(1, _DEPTH_CELLS // _answer_cells(dataset))


def answer_needs(dataset: Dataset, depths: int) -> Need:
    """For one fit's answers and their squares, their running sums and the next of those."""
    return Need(6 * FLOAT * depths * _answer_cells(dataset), "rows or classes", lasting=False)


def _answer_cells(dataset: Dataset) -> int:
    return (test_point_count(dataset, MANY_POINTS) + _trained_rows(dataset)) * dataset.outputs


def _trained_rows(dataset: Dataset) -> int:
    return min(dataset.set_size, _TRAINED_ROWS) if dataset.truth else dataset.set_size


def score_needs(dataset: Dataset, scores: int, remedy: str) -> Need:
    """The memory for the running sums of so many scores, and for a copy to go on from."""
    cells = test_point_count(dataset, MANY_POINTS) * dataset.outputs + (
        0 if dataset.truth else 2 * dataset.rows
    )
    if Quadrature.serves(dataset, 1):
        cells = (
            jackknife_groups(LINE_POINTS * dataset.outputs) * LINE_POINTS * (dataset.outputs + 1)
        )
    return Need(2 * FLOAT * scores * cells, remedy)


class _Answers(NamedTuple):
    """A trial's answers for a run of repeats."""

    predictions: Floats
    """(sizes, sets, points, outputs)."""
    train_errors: Floats
    """For each size, summed over the sets."""
    within: float
    """The variance among the members fitted to one set, summed over the sets."""
    scoring: Callable[[Floats], Scored] | None
    """Joins predictions to their test points, unless they are on a grid."""


@dataclass(frozen=True, eq=False)
class Trial:
    """One learner, scored after each of some ascending `sizes`, the last of which is all of it."""

    scored: Scoring
    learner: Learner
    sizes: tuple[int, ...]
    trained: bool = True
    """Whether the training error is wanted."""
    stands_for: int = 0
    """If given, it has one size, and its scores are those expected of so many averaged members."""
    depths: tuple[int | None, ...] = (None,)
    """It has a score for each, with its trees topped there. None leaves them whole."""

    @property
    def excess(self) -> float:
        """By how many times W its squared errors exceed those of the average it stands for."""
        return 1 / self.learner.size - 1 / self.stands_for if self.stands_for else 0.0

    def seconds_a_repeat(self) -> float:
        sizes, depths = len(self.sizes), len(self.depths)
        return trial_seconds(self.learner, self.scored.dataset, sizes, self.trained, depths)

    def answers(self, stop: Stop, repeats: range) -> list[_Answers]:
        """For each depth. Until they are parted at the end, each point comes once for each."""
        learner, (sets, test_points) = self.learner, self.scored.draw(repeats)
        where: Where
        if self.scored.line is None:
            where = (points := test_points()).x
        else:
            where, points = self.scored.line.grid, None
        among, among_rows = _MemberVariance(sets, learner), _MemberVariance(sets, learner)
        on_rows = among_rows.subtotals if self.excess else _subtotals
        at_points, at_rows = np.zeros(()), np.zeros(())
        predictions, fits = [], []
        for members in learner.chunks(sets, stop, self._chunk_size(sets, where)):
            if any(self.depths) and isinstance(members, Trees):
                members = replace(members, depths=self.depths)
            ends = sorted({members.span.stop, *(s for s in self.sizes if s - 1 in members.span)})
            for end, subtotal in zip(ends, among.subtotals(members, where, ends), strict=True):
                at_points = at_points + subtotal
                if end in self.sizes:
                    predictions.append(learner.finish(at_points, end))
            if self.trained:
                rows = sets.x[:, : _trained_rows(self.scored.dataset)]
                for end, subtotal in zip(ends, on_rows(members, rows, ends), strict=True):
                    at_rows = at_rows + subtotal
                    if end in self.sizes:
                        fits.append(self._train_errors(learner.finish(at_rows, end), sets))
        train_errors = np.array(fits or np.full((len(self.sizes), len(self.depths)), np.nan))
        if self.trained and self.excess:
            train_errors -= self.excess * self._parted(among_rows.variance(at_rows)).mean(2).sum(1)
        scoring = points._replace(x=np.empty(0)).scoring if points else None
        by_depth = np.stack([self._parted(part) for part in predictions], axis=1)
        variances = self._parted(among.variance(at_points))
        return [
            _Answers(own, errors, self._mean_over_points(variance, points).sum(), scoring)
            for own, errors, variance in zip(by_depth, train_errors.T, variances, strict=True)
        ]

    def _parted(self, answers: Floats) -> Floats:
        """From (sets, points × depths, ...) to (depths, sets, points, ...)."""
        shape = len(answers), -1, len(self.depths), *answers.shape[2:]
        return answers.reshape(shape).swapaxes(1, 2).swapaxes(0, 1)

    def _mean_over_points(self, values: Floats, points: TestPoints | None) -> Floats:
        if line := self.scored.line:
            return (values * line.weights).sum(axis=1) / line.weights.sum()
        if points is None or points.rows is None:
            return values.mean(axis=1)
        return (values * (points.rows >= 0)).sum(axis=1) / (points.rows >= 0).sum(axis=1).clip(1)

    def _chunk_size(self, sets: TrainingSets, where: Where) -> int | None:
        """A library's stages are answered one by one, so only so many fit in memory."""
        if self.learner.combines != "add" or self.learner.paints_grids or len(self.sizes) == 1:
            return None
        points = where.shape[1] if isinstance(where, np.ndarray) else len(where)
        return max(1, _ANSWER_CELLS // (len(sets.x) * points * self.scored.dataset.outputs))

    def _train_errors(self, answers: Floats, sets: TrainingSets) -> Floats:
        """For each depth, summed over the sets."""
        fitted = self._parted(answers)
        observed = Target.observed(self.scored.dataset, sets.y[:, : fitted.shape[2]].ravel()).values
        return summed((fitted - observed.reshape(fitted.shape[1:])) ** 2).mean(axis=2).sum(axis=1)


class _MemberVariance:
    """Gathers the variance among averaged members, while their answers are summed."""

    def __init__(self, sets: TrainingSets, learner: Learner) -> None:
        self._size = learner.size if learner.combines == "average" else 1
        self._typical = float(sets.y.mean())
        self._centre, self._squares = 0.0, np.zeros(())

    def subtotals(self, members: Members, where: Where, ends: list[int]) -> Iterator[Floats]:
        if self._size > 1 and isinstance(members, Trees) and not members.by_vote:
            # The squares ride along as further channels, so that each tree is walked once.
            values = members.forest.values
            width = values.shape[1]
            self._centre = self._typical if width == 1 else 0.0
            forest = members.forest._replace(
                values=np.hstack([values, (values - self._centre) ** 2])
            )
            for both in _subtotals(replace(members, forest=forest), where, ends):
                self._squares = self._squares + both[..., width:]
                yield both[..., :width]
            return
        if self._size > 1:
            self._squares = self._squares + members.total(where, squared=True)
        yield from _subtotals(members, where, ends)

    def variance(self, total: Floats) -> Floats:
        """(sets, points), given the sum of all the answers."""
        if self._size == 1:
            return np.full(total.shape[:2], np.nan)
        offset = total - self._size * self._centre
        return summed(self._squares - offset**2 / self._size) / (self._size - 1)


def _subtotals(members: Members, where: Where, ends: list[int]) -> Iterator[Floats]:
    """The summed answers of the members up to each of `ends`, from the one before."""
    first = members.span.start
    runs = [range(*pair) for pair in itertools.pairwise([first, *ends])]
    if len(runs) == 1:
        return iter([members.total(where)])
    if isinstance(members, Trees):
        return (members.part(run).total(where) for run in runs)
    answers = members.each(where)
    return (answers[:, run.start - first : run.stop - first].sum(axis=1) for run in runs)


class _TrialSums:
    def __init__(self, trial: Trial) -> None:
        self._size, self._averages = trial.learner.size, trial.learner.combines == "average"
        self._sums = [trial.scored.sums() for _ in trial.sizes]
        self._is_wild = trial.learner.is_wild(trial.scored.samples.size)
        self._train_errors, self._excess = np.zeros(len(trial.sizes)), trial.excess
        self._within, self._repeats = 0.0, 0

    def add(self, answers: _Answers) -> None:
        for sums, predictions in zip(self._sums, answers.predictions, strict=True):
            if isinstance(sums, RunningMoments):
                sums.add(predictions)
            elif answers.scoring:
                sums.add(answers.scoring(predictions))
        self._within += answers.within
        self._train_errors = self._train_errors + answers.train_errors
        self._repeats += len(answers.predictions[0])

    def copy(self) -> "_TrialSums":
        twin = copy.copy(self)
        twin._sums = [sums.copy() for sums in self._sums]
        return twin

    def scores(self) -> list[Score]:
        parts = [sums.totals() for sums in self._sums]
        parts = [part.without_intervals() if self._is_wild else part for part in parts]
        within = float(np.maximum(self._within / self._repeats, 0.0))
        shared = parts[-1].variance - within / self._size
        if self._excess:
            variance = max(parts[0].variance - self._excess * within, 0.0)
            parts = [replace(parts[0], variance=variance)]
        return [
            Score(part, error, shared + within, shared, self._averages and part is not parts[-1])
            for part, error in zip(parts, self._train_errors / self._repeats, strict=True)
        ]


class _Sums:
    """Takes the trials' answers in turn."""

    def __init__(self, trials: list[Trial]) -> None:
        self._trials, self._added = [_TrialSums(it) for it in trials for _ in it.depths], 0

    def add(self, part: list[_Answers]) -> None:
        for answers in part:
            self._trials[self._added % len(self._trials)].add(answers)
            self._added += 1

    def copy(self) -> "_Sums":
        twin = copy.copy(self)
        twin._trials = [sums.copy() for sums in self._trials]
        return twin

    def result(self) -> list[list[Score]]:
        return [sums.scores() for sums in self._trials]


def run_trials(
    task: Task, lineage: object, trials: list[Trial], repeats: int
) -> Steps[list[list[Score]]]:
    """Scores by trial and depth, then by size. Trials advance together, on the same sets."""
    size = block_size(max(trial.seconds_a_repeat() for trial in trials))
    works: list[Callable[[range], list[_Answers]]] = [
        functools.partial(trial.answers, task.stop) for trial in trials
    ]
    fresh = functools.partial(_Sums, trials)
    return (yield from accumulate(task, lineage, fresh, works, repeats, size)).result()
