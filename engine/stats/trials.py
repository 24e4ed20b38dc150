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
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from engine.arrays import Flags, Floats
from engine.data.dataset import Dataset, TrainingSets
from engine.data.grid import Grid
from engine.data.target import Target
from engine.learners.learner import Learner, Members, Where, block_size
from engine.learners.trees import Trees
from engine.runtime.budget import Need
from engine.runtime.task import Steps, Stop, Task
from engine.stats.decomposition import Decomposition, RunningMoments, ScoredRows, jackknife_groups
from engine.stats.memory import FLOAT
from engine.stats.refits import seconds_a_repeat
from engine.stats.streaming import accumulate

R = TypeVar("R")

_MOST_POINTS = 2_000
_FEWEST_POINTS = 200
_SCORED_CELLS = 20_000
_ANSWER_CELLS = 2**22
_SECONDS_A_CELL = 1e-8


@dataclass(frozen=True)
class Score:
    """A model's numbers at one size. The members' are NaN unless two or more are averaged."""

    parts: Decomposition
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


class ScoredPoints:
    """The points at which a dataset's models are scored: test inputs, or a table's own rows."""

    def __init__(self, dataset: Dataset) -> None:
        most = _scored_points(dataset.outputs)
        self.dataset = dataset
        self.table = None if dataset.truth else ScoredRows(dataset, most)
        x = self.table.rows.x if self.table else dataset.test.x[:most]
        self.where: Where = x
        if not self.table and [column.kind for column in dataset.columns] == ["number"]:
            # In order, one feature's values make a grid, which trees answer far sooner.
            x = np.sort(x, axis=0)
            self.where = Grid((0,), (x[:, 0],), np.zeros(1))
        self.target = self.table.target if self.table else Target.true(dataset, x)
        # Trials reach the same repeats at about the same time, and share drawing and sorting them.
        self.training_sets = functools.lru_cache(maxsize=2)(dataset.training_sets)


def _scored_points(outputs: int) -> int:
    return min(max(_SCORED_CELLS // outputs, _FEWEST_POINTS), _MOST_POINTS)


def trial_seconds(
    learner: Learner, dataset: Dataset, sizes: int = 1, trained: bool = True
) -> float:
    """A rough time for one repeat, scored at so many sizes, and perhaps on its training rows."""
    scored = min(_scored_points(dataset.outputs), _MOST_POINTS if dataset.truth else dataset.rows)
    painted = learner.paints_grids and len(dataset.columns) == 1
    points = (0 if painted else scored) + trained * min(dataset.set_size, _MOST_POINTS)
    tallying = sizes * scored * dataset.outputs * _SECONDS_A_CELL
    return seconds_a_repeat(learner, dataset, points) + tallying


def score_needs(outputs: int, scores: int, remedy: str) -> Need:
    """The memory for the running sums of so many scores, and for a copy to go on from."""
    cells = _scored_points(outputs) * outputs
    return Need(2 * FLOAT * scores * jackknife_groups(cells) * (cells + _MOST_POINTS), remedy)


class _Answers(NamedTuple):
    """A trial's answers for a run of repeats."""

    predictions: list[Floats]
    """For each size, (sets, points, outputs)."""
    train_errors: list[float]
    """For each size, summed over the sets."""
    within: Floats
    """(sets, points): the variance among the members fitted to one set."""
    counted: Flags | None


@dataclass(frozen=True, eq=False)
class Trial:
    """One learner, scored after each of some ascending `sizes`, the last of which is all of it."""

    scored: ScoredPoints
    learner: Learner
    sizes: tuple[int, ...]
    trained: bool = True
    """Whether the training error is wanted."""

    def seconds_a_repeat(self) -> float:
        return trial_seconds(self.learner, self.scored.dataset, len(self.sizes), self.trained)

    def answers(self, stop: Stop, repeats: range) -> _Answers:
        learner, table, where = self.learner, self.scored.table, self.scored.where
        sets = self.scored.training_sets(repeats)
        among = _MemberVariance(sets, learner)
        at_points, at_rows = np.zeros(()), np.zeros(())
        predictions, train_errors = [], []
        for members in learner.chunks(sets, stop, self._chunk_size(sets)):
            ends = sorted({members.span.stop, *(s for s in self.sizes if s - 1 in members.span)})
            for end, subtotal in zip(ends, among.subtotals(members, where, ends), strict=True):
                at_points = at_points + subtotal
                if end in self.sizes:
                    predictions.append(learner.finish(at_points, end))
            if self.trained:
                rows = sets.x[:, :_MOST_POINTS]
                for end, subtotal in zip(ends, _subtotals(members, rows, ends), strict=True):
                    at_rows = at_rows + subtotal
                    if end in self.sizes:
                        train_errors.append(self._train_error(learner.finish(at_rows, end), sets))
        return _Answers(
            predictions,
            train_errors or [np.nan] * len(self.sizes),
            among.variance(at_points),
            table.unseen(sets.source) if table else None,
        )

    def _chunk_size(self, sets: TrainingSets) -> int | None:
        """A library's stages are answered one by one, so only so many fit in memory."""
        if self.learner.combines != "add" or self.learner.paints_grids or len(self.sizes) == 1:
            return None
        return max(1, _ANSWER_CELLS // (len(sets.x) * self.scored.target.values.size))

    def _train_error(self, fitted: Floats, sets: TrainingSets) -> float:
        observed = Target.observed(self.scored.dataset, sets.y[:, :_MOST_POINTS].ravel()).values
        return float(_summed((fitted - observed.reshape(fitted.shape)) ** 2).mean(axis=1).sum())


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
        return _summed(self._squares - offset**2 / self._size) / (self._size - 1)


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


def _summed(squares: Floats) -> Floats:
    """Over the outputs, and for classes halved, as in the Brier score."""
    return squares[..., 0] if squares.shape[-1] == 1 else squares.sum(axis=-1) / 2


class _TrialSums:
    def __init__(self, trial: Trial) -> None:
        self._size, self._averages = trial.learner.size, trial.learner.combines == "average"
        self._moments = [RunningMoments(trial.scored.target) for _ in trial.sizes]
        self._train_errors = np.zeros(len(trial.sizes))
        self._within = self._counts = np.zeros(len(trial.scored.where))
        self._repeats = 0

    def add(self, answers: _Answers) -> None:
        for moments, predictions in zip(self._moments, answers.predictions, strict=True):
            moments.add(predictions, answers.counted)
        counted = np.ones((len(answers.within), 1)) if answers.counted is None else answers.counted
        self._within = self._within + (answers.within * counted).sum(axis=0)
        self._counts = self._counts + counted.sum(axis=0)
        self._train_errors = self._train_errors + answers.train_errors
        self._repeats += len(answers.within)

    def copy(self) -> "_TrialSums":
        twin = copy.copy(self)
        twin._moments = [moments.copy() for moments in self._moments]
        return twin

    def scores(self) -> list[Score]:
        parts = [moments.decomposition() for moments in self._moments]
        known = np.isfinite(parts[-1].bias2_at)
        within = np.mean(self._within[known] / self._counts[known]) if known.any() else np.nan
        within = float(np.maximum(within, 0.0))
        shared = parts[-1].variance - within / self._size
        return [
            Score(part, error, shared + within, shared, self._averages and part is not parts[-1])
            for part, error in zip(parts, self._train_errors / self._repeats, strict=True)
        ]


class _Sums(Generic[R]):
    """Takes the trials' answers in turn."""

    def __init__(self, trials: list[Trial], present: Callable[[list[list[Score]]], R]) -> None:
        self._trials, self._present, self._added = list(map(_TrialSums, trials)), present, 0

    def add(self, part: _Answers) -> None:
        self._trials[self._added % len(self._trials)].add(part)
        self._added += 1

    def copy(self) -> "_Sums[R]":
        twin = copy.copy(self)
        twin._trials = [sums.copy() for sums in self._trials]
        return twin

    def result(self) -> R:
        return self._present([sums.scores() for sums in self._trials])


def run_trials(
    task: Task,
    lineage: object,
    trials: list[Trial],
    repeats: int,
    present: Callable[[list[list[Score]]], R],
) -> Steps[R]:
    """`present(scores by trial and size)`. Trials advance together, sharing their training sets."""
    size = block_size(max(trial.seconds_a_repeat() for trial in trials))
    works: list[Callable[[range], _Answers]] = [
        functools.partial(trial.answers, task.stop) for trial in trials
    ]
    fresh = functools.partial(_Sums, trials, present)
    return (yield from accumulate(task, lineage, fresh, works, repeats, size)).result()
