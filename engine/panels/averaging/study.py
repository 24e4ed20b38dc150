"""The variance of an average of B correlated things, measured and by ρσ² + (1 − ρ)σ² / B.

σ² is the variance of one and ρ the correlation of two (Hastie, Tibshirani and Friedman, 2009,
section 15.4.1). `engine.stats.trials` estimates both.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import Dataset
from engine.learners.learner import Learner, block_size, spans
from engine.learners.registry import learner_for
from engine.randomness import normal
from engine.rounding import by_ratio
from engine.runtime.budget import Need
from engine.runtime.task import Partial, Progress, Steps, Task
from engine.scene.models import Model
from engine.stats import memory
from engine.stats.trials import (
    Scoring,
    Trial,
    correlation,
    run_trials,
    score_needs,
    trial_seconds,
)

AVERAGING_KEYS = (
    *("trees", "variance", "variance_se", "formula"),
    *("rho", "member_variance", "floor", "ensemble_variance"),
)
DRAWS = 20_000

_ROUND_SIZES = [int(size) for size in by_ratio(1, 50_000, (1, 2, 3, 5))]
_LEAST_TREES, _LEAST_LIBRARY_MEMBERS = 100, 10
_SECONDS_A_NORMAL = 4e-8


@dataclass(frozen=True, eq=False)
class Averaged:
    """The variance measured at some sizes. `floor` (ρσ²) is NaN where members are not averaged."""

    trees: tuple[int, ...]
    variance: Floats
    variance_se: Floats
    member_variance: float
    floor: float
    size: int
    """The one of `trees` that the model, or the setting, has."""
    draws: tuple[Floats, ...] = ()
    """In the pure form, draws of one normal and of the mean."""
    notes: tuple[str, ...] = ()

    @property
    def rho(self) -> float:
        return correlation(self.floor, self.member_variance)

    @property
    def ensemble_variance(self) -> float:
        return float(self.variance[self.trees.index(self.size)])

    def formula(self, trees: Floats) -> Floats:
        return self.floor + (self.member_variance - self.floor) / trees

    def numbers(self) -> dict[str, Any]:
        formula = self.formula(np.array(self.trees)) if np.isfinite(self.floor) else None
        numbers = {key: getattr(self, key) for key in (*AVERAGING_KEYS, "notes")}
        return numbers | {"formula": formula}


@dataclass(frozen=True)
class Averaging:
    """A small ensemble is grown on beyond its size, to show what more members would do."""

    dataset: Dataset
    model: Model
    seed: int
    repeats: int
    rough_below: int = 0

    def needs(self) -> Iterator[Need]:
        yield from memory.refitting(self.dataset, self.model)
        sizes = sum(size < max(self.model.size, _LEAST_TREES) for size in _ROUND_SIZES) + 2
        yield score_needs(self.dataset, sizes, "trees")

    def seconds_a_repeat(self) -> float:
        return trial_seconds(self._grown_on(), self.dataset, len(_ROUND_SIZES) // 2, False)

    def _grown_on(self) -> Learner:
        learner = learner_for(self.model, self.dataset, self.seed)
        if learner.combines != "average":
            return learner
        most = max(learner.size, _LEAST_TREES if learner.paints_grids else _LEAST_LIBRARY_MEMBERS)
        return learner_for(self.model.resized(most), self.dataset, self.seed)

    def run(self, task: Task) -> Steps[Averaged]:
        scoring = Scoring(task, self.dataset, self.repeats < self.rough_below)
        learner, notes = self._grown_on(), scoring.samples.notes(self.repeats)
        size = learner_for(self.model, self.dataset, self.seed).size
        trees = tuple(sorted({size, learner.size, *(s for s in _ROUND_SIZES if s < learner.size)}))
        trial = Trial(scoring, learner, trees, trained=False)
        lineage = replace(self, repeats=0), scoring.samples.rough
        [by_size] = yield from run_trials(task, lineage, [trial], self.repeats)
        variance = np.array([score.parts.variance for score in by_size])
        errors = np.array([score.parts.variance_se for score in by_size])
        member, shared = by_size[0].member_variance, by_size[0].shared_variance
        return Averaged(trees, variance, errors, member, shared, size, notes=notes)


@dataclass(frozen=True)
class PureAveraging:
    """Draws of `count` standard normals, each √ρ of a shared one and √(1 − ρ) of its own."""

    rho: float
    count: int
    seed: int

    def needs(self) -> Iterator[Need]:
        yield Need(4 * memory.FLOAT * (DRAWS + self.count), "normals")

    def run(self, task: Task) -> Steps[Averaged]:
        # The normals' own parts do not depend on rho, so they are drawn once for all its values.
        key = ("means of normals", self.count, self.seed)
        own = task.recall(key)
        if own is None:
            blocks, parts = spans(DRAWS, block_size(self.count * _SECONDS_A_NORMAL)), []
            for span, part in zip(blocks, task.map(self._own_means, blocks), strict=True):
                parts.append(part)
                progress = Progress(span.stop, DRAWS, "draws")
                yield Partial(progress, lambda: self._averaged(np.concatenate(parts)))
            own = np.concatenate(parts)
            task.remember(key, own)
        return self._averaged(own)

    def _own_means(self, span: range) -> Floats:
        draws = np.arange(span.start, span.stop)[:, None]
        return normal(self.seed, "own part", draws, np.arange(self.count)).mean(axis=1)

    def _averaged(self, own_means: Floats) -> Averaged:
        draws = np.arange(len(own_means))
        shared = np.sqrt(self.rho) * normal(self.seed, "shared part", draws)
        owns = normal(self.seed, "own part", draws, 0), own_means
        one, mean = (shared + np.sqrt(1 - self.rho) * own for own in owns)
        variance = np.array([one.var(ddof=1), mean.var(ddof=1)])
        errors = variance * np.sqrt(2 / (len(draws) - 1))
        return Averaged((1, self.count), variance, errors, 1.0, self.rho, self.count, (one, mean))
