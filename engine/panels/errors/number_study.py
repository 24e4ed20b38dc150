"""A model's errors on a numeric target: its rows, and its residuals along the predictions."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from engine.arrays import Floats, Ints, thinned
from engine.data.dataset import Dataset
from engine.data.spread import Spread
from engine.learners.learner import Members
from engine.panels.errors.scoring import Scored
from engine.runtime.budget import Need
from engine.runtime.task import Partial, Progress, Steps, Task
from engine.scene.models import Model
from engine.stats import memory
from engine.stats.fitted import FittedModel
from engine.stats.prediction_intervals import LEVEL, prediction_intervals

WORST_ROWS = 20
_MOST_BINS, _LEAST_BIN_ROWS = 16, 40
_SPREAD_ROWS = 1_000
"""Enough to draw the members' spread. Its coverage counts every held-out row."""


class Envelope(NamedTuple):
    """Intervals less their predictions, averaged over like predictions, and how many rows fit."""

    x: Floats
    low: Floats
    high: Floats
    coverage: float


@dataclass(frozen=True, eq=False)
class NumberErrors:
    scored: Scored
    worst: Ints
    """Positions among the scored rows, the worst first."""
    spreads: tuple[Spread, ...]
    """Of the targets, the predictions and the residuals."""
    trend: Floats
    """(2, bins): the mean residual against the mean prediction."""
    r2: float
    interval: Envelope | None = None
    members: Envelope | None = None
    awaits_interval: bool = True

    def numbers(self) -> dict[str, Any]:
        return self.scored.numbers() | {
            "rmse": np.sqrt(self.scored.full.value),
            "r2": self.r2,
            "interval_coverage": self.interval and self.interval.coverage,
            "spread_coverage": self.members and self.members.coverage,
        }


@dataclass(frozen=True)
class NumberStudy:
    dataset: Dataset
    model: Model
    seed: int
    with_spread: bool

    def needs(self) -> Iterator[Need]:
        dataset = self.dataset
        yield from memory.fitting(dataset, self.model, dataset.training_rows)
        yield memory.predictions(dataset, 10 * dataset.rows, "rows")
        yield memory.predictions(
            dataset, self.with_spread * self.model.size * _SPREAD_ROWS, "trees"
        )

    def run(self, task: Task) -> Steps[NumberErrors]:
        scored = yield from Scored.of(task, self.dataset, self.model, self.seed, _dots)
        y, predicted, dots = scored.rows.y, scored.predictions[:, 0], _dots(scored)
        yield Partial(Progress(1, 2, "passes"), lambda: dots)
        intervals = prediction_intervals(task, self.dataset, self.model, self.seed)
        offsets = intervals.around(scored.rows.x, np.zeros(len(y)), scored.places)
        has_one = np.isfinite(offsets[:, 0])
        interval = None
        if has_one.any():
            x, low, high = _binned(predicted[has_one], *offsets[has_one].T)
            interval = Envelope(x, low, high, intervals.coverage)
        members = self._spread_of_members(task) if self.with_spread else None
        return replace(dots, interval=interval, members=members, awaits_interval=False)

    def _spread_of_members(self, task: Task) -> Envelope | None:
        """The middle 90% of an average's members, as if it were an interval for held-out rows."""
        fitted, test = FittedModel(task, self.dataset, self.model, self.seed), self.dataset.test
        if fitted.learner.combines != "average" or not len(test.y):
            return None

        def ask(members: Members) -> tuple[Ints, Floats]:
            answers = members.each(test.x)[0, ..., 0]
            return (answers < test.y).sum(0), answers[:, thinned(len(test.y), _SPREAD_ROWS)].copy()

        below, kept = np.zeros(len(test.y)), []
        for count, answers in fitted.ask(ask):
            below += count
            kept.append(answers)
        answers = np.concatenate(kept)
        means = answers.mean(axis=0)
        ends = np.quantile(answers, [(1 - LEVEL) / 2, (1 + LEVEL) / 2], axis=0)
        x, low, high = _binned(means, *(ends - means))
        inside = abs(below / len(answers) - 0.5) <= LEVEL / 2
        return Envelope(x, low, high, float(inside.mean()))


def _dots(scored: Scored) -> NumberErrors:
    """All but the intervals."""
    y, predicted = scored.rows.y, scored.predictions[:, 0]
    return NumberErrors(
        scored,
        np.argsort(-scored.losses, kind="stable")[:WORST_ROWS].copy(),
        tuple(map(Spread.of, (y, predicted, y - predicted))),
        _binned(predicted, y - predicted),
        1 - scored.full.value / y.var() if np.ptp(y) and y.var() else np.nan,
    )


def _binned(x: Floats, *values: Floats) -> Floats:
    """(1 + values, bins): the means of x and of each, over runs of x with about as many rows."""
    count = min(max(len(x) // _LEAST_BIN_ROWS, 1), _MOST_BINS)
    bins = np.quantile(x, np.arange(1, count) / count).searchsorted(x)
    sizes = np.bincount(bins)
    return np.array([np.bincount(bins, it) for it in (x, *values)])[:, sizes > 0] / sizes[sizes > 0]
