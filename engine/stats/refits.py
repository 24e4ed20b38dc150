"""One model fitted to many training sets, seen along a slice: the work behind tubes and mosaics."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from engine.arrays import Flags, Floats
from engine.data.dataset import Dataset, Rows
from engine.data.grid import Grid
from engine.data.slices import Slice, numbered_set
from engine.data.target import Target
from engine.errors import NotApplicable
from engine.learners.learner import Learner, Where, block_size
from engine.learners.registry import learner_for
from engine.runtime.budget import Need
from engine.runtime.task import Task
from engine.scene.models import Model
from engine.stats import memory
from engine.stats.decomposition import Decomposition, ScoredRows, Tally, jackknife_groups
from engine.stats.streaming import accumulate

MOST_CELLS = 2_000_000
"""Grid points times classes, in one picture."""

_SECONDS_A_CELL = 2.5e-8
"""To sum a prediction, keep it and draw it."""
_SECONDS_A_DRAW = 3e-8


@dataclass(frozen=True, eq=False)
class Refitted:
    grid: Grid
    truth: Target | None
    fits: Floats
    """The first fits: (fits, cells, outputs), or with one output if the study chose a `channel`."""
    drawn: Decomposition
    """Over the grid as drawn. With no truth, only its mean and variance say anything."""
    scored: Decomposition
    """The numbers: over the standard grid, or over `rows`."""
    rows: Rows | None
    notes: tuple[str, ...]

    def numbers(self) -> dict[str, Any]:
        return {**self.scored.numbers(), "notes": self.notes}


@dataclass(frozen=True)
class Refits:
    dataset: Dataset
    model: Model
    seed: int
    slice: Slice
    repeats: int
    kept: int | None = None
    """How many fits to keep for drawing; all of them, unless given."""
    channel: int | None = None

    def needs(self) -> Iterator[Need]:
        cells = self.slice.cells(self.dataset)
        yield from memory.refitting(self.dataset, self.model)
        if cells * self.dataset.outputs <= MOST_CELLS:
            groups = jackknife_groups(cells * self.dataset.outputs)
            yield memory.predictions(self.dataset, 3 * groups * cells, "levels")
            kept = min(self.kept or self.repeats, self.repeats)
            outputs = self.dataset.outputs if self.channel is None else 1
            fewer = "tiles" if self.kept else "repeats"
            yield Need(3 * memory.FLOAT * kept * cells * outputs, fewer)

    def run(self, task: Task) -> Refitted:
        dataset = self.dataset
        learner = learner_for(self.model, dataset, self.seed)
        plan = _Plan(self)

        def refit(repeats: range) -> tuple[Floats, Floats, Flags | None]:
            sets = dataset.training_sets(repeats)
            predictions = learner.predict(sets, task.stop, *plan.grids, *plan.scored_at)
            drawn = _mean(predictions[: len(plan.grids)])
            scored = _mean(predictions[len(plan.grids) :]) if plan.scored_at else drawn
            return drawn, scored, plan.table.unseen(sets) if plan.table else None

        size = block_size(plan.seconds_a_repeat(learner))
        lineage = replace(self, repeats=0)
        return accumulate(
            task, lineage, lambda: _Sums(plan), refit, self.repeats, size, "repeats"
        ).result()


class _Plan:
    """Where a study predicts, and what it holds the predictions against."""

    def __init__(self, study: Refits) -> None:
        self.study, dataset, drawn = study, study.dataset, study.slice
        self.grids = drawn.grids(dataset)
        if len(self.grids[0]) * dataset.outputs > MOST_CELLS:
            raise NotApplicable(
                f"{len(self.grids[0]):,} points for each of {dataset.outputs:,} classes are too "
                "many to draw. Choose a target with fewer classes, or features with fewer levels."
            )
        self.truth = drawn.truth(dataset)
        self.table = None if self.truth else ScoredRows(dataset)
        self.scored_at: list[Where] = []
        self.target: Target | None = None
        if self.table:
            self.scored_at, self.target = [self.table.rows.x], self.table.target
        elif drawn.reach:
            standard = replace(drawn, reach=0.0)
            self.scored_at, self.target = [*standard.grids(dataset)], standard.truth(dataset)

    def seconds_a_repeat(self, learner: Learner) -> float:
        dataset = self.study.dataset
        cells = sum(len(place) for place in (*self.grids, *self.scored_at))
        # Trees paint a grid leaf by leaf, at next to no cost for each point.
        points = cells - learner.paints_grids * sum(len(grid) for grid in self.grids)
        return (
            learner.size * learner.seconds(dataset.set_size, points) * len(self.grids) ** 0.5
            + cells * dataset.outputs * _SECONDS_A_CELL
            + dataset.set_size * (len(dataset.columns) + 1) * _SECONDS_A_DRAW
        )


class _Sums:
    def __init__(self, plan: _Plan) -> None:
        study, grid = plan.study, plan.grids[0]
        nothing = Target(np.zeros((len(grid), study.dataset.outputs)), None)
        self._drawn = Tally(plan.truth or nothing)
        self._scored = Tally(plan.target) if plan.target else None
        self._fits: tuple[Floats, ...] = ()
        self._room, self._channel = study.kept, study.channel
        self._grid, self._truth, self._rows = (
            grid,
            plan.truth,
            plan.table.rows if plan.table else None,
        )
        self._notes = subsample_notes(study.dataset)

    def add(self, part: tuple[Floats, Floats, Flags | None]) -> None:
        drawn, scored, unseen = part
        self._drawn.add(drawn)
        if self._scored:
            self._scored.add(scored, unseen)
        if self._room != 0:
            fits = drawn[: self._room]
            if self._channel is not None and fits.shape[2] > 1:
                fits = fits[..., [self._channel]]
            self._fits += (fits,)
            if self._room is not None:
                self._room -= len(fits)

    def copy(self) -> "_Sums":
        twin = copy.copy(self)
        twin._drawn, twin._scored = (
            self._drawn.copy(),
            self._scored.copy() if self._scored else None,
        )
        return twin

    def result(self) -> Refitted:
        self._fits = (np.concatenate(self._fits),)
        drawn = self._drawn.decomposition()
        scored = self._scored.decomposition() if self._scored else drawn
        return Refitted(
            self._grid, self._truth, self._fits[0], drawn, scored, self._rows, self._notes
        )


@dataclass(frozen=True)
class OneFit:
    """The fit to one numbered training set, as (cells, outputs)."""

    dataset: Dataset
    model: Model
    seed: int
    slice: Slice
    number: int

    def run(self, task: Task) -> Floats:
        learner = learner_for(self.model, self.dataset, self.seed)

        def fit(number: int) -> Floats:
            sets = numbered_set(self.dataset, number)
            return _mean(learner.predict(sets, task.stop, *self.slice.grids(self.dataset)))[0]

        return next(task.map(fit, [self.number]))


def subsample_notes(dataset: Dataset) -> tuple[str, ...]:
    """What a panel of repeats has to say if they are smaller than the table."""
    if dataset.truth or dataset.set_size == len(dataset.train.y):
        return ()
    return (
        f"Each repeat draws {dataset.set_size:,} of the {len(dataset.train.y):,} training rows.",
    )


def _mean(predictions: list[Floats]) -> Floats:
    return predictions[0] if len(predictions) == 1 else np.mean(predictions, axis=0)
