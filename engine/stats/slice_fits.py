"""One model fitted to many training sets, seen along a slice: the work behind tubes and mosaics."""

import copy
import functools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from engine.arrays import Flags, Floats
from engine.data.background import background_count
from engine.data.dataset import Dataset, Rows
from engine.data.grid import Grid
from engine.data.slices import Slice
from engine.data.target import Target
from engine.errors import NotApplicable
from engine.learners.learner import Where, block_size
from engine.learners.registry import learner_for
from engine.runtime.budget import Need
from engine.runtime.task import Steps, Task
from engine.scene.models import Model
from engine.stats import memory
from engine.stats.decomposition import (
    SCORED_ROWS,
    Decomposition,
    RunningMoments,
    ScoredRows,
    jackknife_groups,
)
from engine.stats.fitted import FittedModel
from engine.stats.refits import Refits, seconds_a_repeat, subsample_notes
from engine.stats.streaming import accumulate

MOST_CELLS = 2_000_000
"""Grid points times classes, in one picture."""

_SECONDS_A_CELL = 2.5e-8
"""To sum a prediction, keep it and draw it."""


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
class SliceFits:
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

    @property
    def least_repeats(self) -> int:
        return self.kept or 0

    def seconds_a_repeat(self) -> float:
        dataset, learner = self.dataset, learner_for(self.model, self.dataset, self.seed)
        drawn = self.slice.cells(dataset)
        scored = drawn * bool(self.slice.reach) if dataset.truth else min(dataset.rows, SCORED_ROWS)
        rows = background_count(dataset) if self.slice.averaged else 0
        fitting = seconds_a_repeat(learner, dataset, scored) + learner.grid_seconds(
            dataset.set_size, drawn, rows
        )
        return fitting + (drawn + scored) * dataset.outputs * _SECONDS_A_CELL

    def run(self, task: Task) -> Steps[Refitted]:
        refits = Refits(task, self.dataset, self.model, self.seed)
        if (plan := task.recall((self.dataset, self.slice))) is None:
            task.remember((self.dataset, self.slice), plan := _Plan(self.dataset, self.slice))

        def refit(repeats: range) -> tuple[Floats, Floats, Flags | None]:
            predictions, source = refits.predict(repeats, plan.grid, *plan.scored_at)
            drawn, scored = predictions[0], predictions[-1]
            return drawn, scored, plan.table.unseen(source) if plan.table else None

        lineage, size = replace(self, repeats=0), block_size(self.seconds_a_repeat())
        fresh = functools.partial(_Sums, self, plan)
        return (yield from accumulate(task, lineage, fresh, refit, self.repeats, size)).result()


class _Plan:
    """Where every model predicts, and what the predictions are held against."""

    def __init__(self, dataset: Dataset, drawn: Slice) -> None:
        self.grid = drawn.grid(dataset)
        check_cells(dataset, self.grid)
        self.truth = drawn.truth(dataset)
        self.table = None if self.truth else ScoredRows(dataset)
        self.scored_at: list[Where] = []
        self.target: Target | None = None
        if self.table:
            self.scored_at, self.target = [self.table.rows.x], self.table.target
        elif drawn.reach:
            standard = replace(drawn, reach=0.0)
            self.scored_at, self.target = [standard.grid(dataset)], standard.truth(dataset)


class _Sums:
    def __init__(self, study: SliceFits, plan: _Plan) -> None:
        grid = plan.grid
        nothing = Target(np.zeros((len(grid), study.dataset.outputs)), None)
        self._drawn = RunningMoments(plan.truth or nothing)
        self._scored = RunningMoments(plan.target) if plan.target else None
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

    def needs(self) -> Iterator[Need]:
        yield from memory.refitting(self.dataset, self.model)
        yield memory.predictions(
            self.dataset,
            min(self.slice.cells(self.dataset), MOST_CELLS // self.dataset.outputs),
            "tiles",
        )

    def run(self, task: Task) -> Floats:
        dataset, grid = self.dataset, self.slice.grid(self.dataset)
        check_cells(dataset, grid)
        if self.number == 1 and dataset.training_rows == dataset.set_size:
            fitted = FittedModel(task, dataset, self.model, self.seed)
            return fitted.predict(grid)[0]
        refits = Refits(task, dataset, self.model, self.seed)
        return refits.predict(range(self.number - 1, self.number), grid)[0][0][0]


def check_cells(dataset: Dataset, grid: Grid) -> None:
    if len(grid) * dataset.outputs > MOST_CELLS:
        raise NotApplicable(
            f"{len(grid):,} points for each of {dataset.outputs:,} classes are too many to draw. "
            "Choose a target with fewer classes, or features with fewer levels."
        )
