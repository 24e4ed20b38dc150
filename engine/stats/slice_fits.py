"""One model fitted to many training sets, seen along a slice: the work behind tubes and mosaics."""

import copy
import functools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.background import background_count
from engine.data.dataset import Dataset
from engine.data.grid import Grid
from engine.data.quadrature import Quadrature
from engine.data.slices import Slice
from engine.data.target import Target
from engine.errors import NotApplicable
from engine.learners.learner import block_size
from engine.learners.registry import learner_for
from engine.runtime.budget import Need
from engine.runtime.task import Partial, Progress, Steps, Task
from engine.scene.models import Model
from engine.stats import memory
from engine.stats.decomposition import (
    DECOMPOSITION_KEYS,
    Pointwise,
    RunningMoments,
    Totals,
    jackknife_groups,
    summed,
)
from engine.stats.fitted import FittedModel
from engine.stats.full_error import RANKING_KEYS, Ranking, full_error, unskilled_notes
from engine.stats.pairs import PairedSums, Scored, in_pairs, left_waiting
from engine.stats.refits import Refits, seconds_a_repeat
from engine.stats.samples import test_point_count
from engine.stats.streaming import accumulate
from engine.wording import THIS_MODEL

REFITTED_KEYS = (*DECOMPOSITION_KEYS, "on_slice", *RANKING_KEYS)

MOST_CELLS = 2_000_000
"""Grid points times classes, in one picture."""

_BINS = 24
_FEWEST_CURVES = 9
"""That look like a tube."""
_SECONDS_A_CELL = 2.5e-8
"""To sum a prediction, keep it and draw it."""


@dataclass(frozen=True, eq=False)
class Refitted:
    grid: Grid
    truth: Target | None
    fits: Floats
    """The first fits: (fits, cells, outputs), or with one output if the study chose a `channel`."""
    drawn: Pointwise
    """Over the grid as drawn. With no truth, only its mean and variance are known."""
    standard: Pointwise
    """Over the grid without its reach."""
    scored: Totals
    """Over the inputs' distribution."""
    ranking: Ranking
    binned: Floats | None
    """On a table, (2, cells): the rows' two terms, averaged along a line's feature."""
    notes: tuple[str, ...]

    def numbers(self) -> dict[str, Any]:
        totals = self.standard.totals().numbers().items()
        on_slice = {key: total for key, total in totals if not key.endswith("_se")}
        more = {"on_slice": on_slice, "notes": self.notes}
        return self.scored.numbers() | self.ranking.numbers() | more


@dataclass(frozen=True)
class SliceFits:
    dataset: Dataset
    model: Model
    seed: int
    slice: Slice
    repeats: int
    rough_below: int = 0
    kept: int | None = None
    """How many fits to keep for drawing; all of them, unless given."""
    channel: int | None = None

    def needs(self) -> Iterator[Need]:
        cells = self.slice.cells(self.dataset)
        yield from memory.ranking(self.dataset, self.model)
        if cells * self.dataset.outputs <= MOST_CELLS:
            groups = jackknife_groups(cells * self.dataset.outputs)
            yield memory.predictions(self.dataset, 3 * groups * cells, "levels")
            kept = min(self.kept or self.repeats, self.repeats)
            outputs = self.dataset.outputs if self.channel is None else 1
            fewer = "tiles" if self.kept else "repeats"
            yield Need(3 * memory.FLOAT * kept * cells * outputs, fewer)

    @property
    def least_repeats(self) -> int:
        return self.kept or _FEWEST_CURVES

    def seconds_a_repeat(self) -> float:
        dataset, learner = self.dataset, learner_for(self.model, self.dataset, self.seed)
        drawn = self.slice.cells(dataset)
        scored = drawn * bool(self.slice.reach and dataset.truth)
        scored += 0 if _covers(dataset, self.slice) else test_point_count(dataset)
        rows = background_count(dataset) if self.slice.averaged else 0
        fitting = seconds_a_repeat(learner, dataset, scored) + learner.grid_seconds(
            dataset.set_size, drawn, rows
        )
        return fitting + (drawn + scored) * dataset.outputs * _SECONDS_A_CELL

    def run(self, task: Task) -> Steps[Refitted]:
        dataset, rough = self.dataset, self.repeats < self.rough_below
        refits = Refits(task, dataset, self.model, self.seed, rough)
        plan = task.once((dataset, self.slice), lambda: _Plan(dataset, self.slice))
        full = None if dataset.truth or rough else full_error(task, dataset, self.model, self.seed)

        def refit(repeats: range) -> tuple[list[Floats], list[Scored]]:
            return refits.predict(repeats, *plan.asked, score=plan.weights is None)

        def fresh() -> _Sums:
            truths = (Target.on(dataset, grid) for grid in plan.asked)
            return _Sums(self, plan, task.once((dataset, self.slice, Target), lambda: [*truths]))

        lineage, size = (replace(self, repeats=0), rough), block_size(self.seconds_a_repeat())
        sums = yield from accumulate(task, lineage, fresh, refit, self.repeats, size)
        fits, drawn, standard, scored = sums.result()
        binned = None
        if sums.pairs and not dataset.truth and len(plan.grid.features) == 1:
            binned = _binned(dataset, plan.grid, sums.pairs.by_row())
        ranking = Ranking.of(refits.samples, scored, full)
        if ranking.wanders or refits.learner.is_wild(refits.samples.size):
            scored = scored.without_intervals()
        notes = (
            *unskilled_notes({THIS_MODEL: ranking}, dataset),
            *refits.samples.notes(self.repeats),
        )
        return Refitted(
            plan.grid, sums.truth, fits, drawn, standard, scored, ranking, binned, notes
        )


def _covers(dataset: Dataset, drawn: Slice) -> bool:
    """Whether the picture's own grid gives the totals, so that no test points are needed."""
    return Quadrature.serves(dataset, len(drawn.features)) and not drawn.averaged


class _Plan:
    """The grids on which every model predicts.

    The picture is on the last. With a truth and a reach, the standard grid comes before it.
    """

    def __init__(self, dataset: Dataset, drawn: Slice) -> None:
        self.grid = drawn.grid(dataset)
        check_cells(dataset, self.grid)
        self.asked = [self.grid]
        if dataset.truth and drawn.reach:
            self.asked.insert(0, replace(drawn, reach=0.0).grid(dataset))
        self.weights: Floats | None = None
        self.cells: list[slice | Ints] = [slice(None)] * len(self.asked)
        if _covers(dataset, drawn):
            wide = Quadrature.over(dataset, drawn.features)
            self.weights, self.cells[0] = wide.weights, wide.standard
            if len(wide.grid) > len(self.asked[0]):
                self.asked[0] = wide.grid


class _Sums:
    def __init__(self, study: SliceFits, plan: _Plan, truths: list[Target | None]) -> None:
        self.truth = truths[-1] and truths[-1].taken(plan.cells[-1])
        self._cells, self._room, self._channel = plan.cells, study.kept, study.channel
        self._grids = [
            RunningMoments(truth, weights) if truth else _HalvesOnGrid()
            for truth, weights in zip(truths, (plan.weights, None), strict=False)
        ]
        self.pairs = PairedSums(study.dataset) if plan.weights is None else None
        self._fits: tuple[Floats, ...] = ()

    def add(self, part: tuple[list[Floats], list[Scored]]) -> None:
        on_grids, scores = part
        for sums, predictions in zip(self._grids, on_grids, strict=True):
            sums.add(predictions)
        for scored in scores:
            assert self.pairs
            self.pairs.add(scored)
        if self._room != 0:
            fits = on_grids[-1][: self._room, self._cells[-1]]
            if self._channel is not None and fits.shape[2] > 1:
                fits = fits[..., [self._channel]]
            # A view of a few would keep them all alive.
            self._fits += (fits if fits.size == on_grids[-1].size else fits.copy(),)
            if self._room is not None:
                self._room -= len(fits)

    def copy(self) -> "_Sums":
        twin = copy.copy(self)
        twin._grids = [sums.copy() for sums in self._grids]
        twin.pairs = self.pairs.copy() if self.pairs else None
        return twin

    def result(self) -> tuple[Floats, Pointwise, Pointwise, Totals]:
        """The fits, their terms as drawn and on the standard grid, and the totals."""
        if len(self._fits) > 1:
            self._fits = (np.concatenate(self._fits),)
        found = [sums.decomposition() for sums in self._grids]
        drawn, standard = (found[at][0].taken(self._cells[at]) for at in (-1, 0))
        totals = self.pairs.totals() if self.pairs else found[0][1]
        return self._fits[0], drawn, standard, totals or Totals()


class _HalvesOnGrid:
    """Different pairs of halves share rows, so only the two of a pair tell the variance."""

    def __init__(self) -> None:
        self._waiting, self._total, self._squares = np.empty(0), np.zeros(()), np.zeros(())
        self._repeats = 0

    def copy(self) -> "_HalvesOnGrid":
        return copy.copy(self)

    def add(self, predictions: Floats) -> None:
        for _, one, other in in_pairs(self._waiting, predictions):
            self._squares = self._squares + summed((one - other) ** 2).sum(axis=0) / 2
        self._waiting = left_waiting(self._waiting, predictions)
        self._total = self._total + predictions.sum(axis=0)
        self._repeats += len(predictions)

    def decomposition(self) -> tuple[Pointwise, None]:
        mean, unknown = self._total / self._repeats, np.full(len(self._total), np.nan)
        variance = self._squares / (self._repeats // 2) if self._repeats > 1 else unknown
        return Pointwise(mean, unknown, variance), None


def _binned(dataset: Dataset, line: Grid, terms: Floats) -> Floats:
    """The rows' `terms`, averaged over stretches of the line's feature or over its levels.

    A stretch with no rows has no known error, so it gets NaN and is left blank.
    """
    [feature], [ticks] = line.features, line.ticks
    x = np.concatenate([dataset.train.x[:, feature], dataset.test.x[:, feature]])
    known = np.isfinite(x + terms[0])
    if dataset.columns[feature].kind == "category":
        count = len(dataset.columns[feature].levels)
        bins, places = x[known].astype(np.intp), ticks.astype(np.intp)
    else:
        known &= (ticks[0] <= x) & (x <= ticks[-1])
        # Under a split by time only the latest rows are scored, and a stretch must not outrun them.
        spread = len(x) if dataset.split == "time" else known.sum()
        count = int(np.clip(spread // 16, 1, _BINS))
        edges = np.linspace(ticks[0], ticks[-1], count + 1)[1:-1]
        bins, places = np.digitize(x[known], edges), np.digitize(ticks, edges)
    rows = np.bincount(bins, minlength=count)
    sums = np.array([np.bincount(bins, term[known], count) for term in terms])
    return (sums / np.where(rows, rows, np.nan))[:, places]


@dataclass(frozen=True)
class OneFit:
    """The fit to one numbered training set, as (cells, outputs)."""

    dataset: Dataset
    model: Model
    seed: int
    slice: Slice
    number: int

    def needs(self) -> Iterator[Need]:
        yield from memory.ranking(self.dataset, self.model)
        yield memory.predictions(
            self.dataset,
            min(self.slice.cells(self.dataset), MOST_CELLS // self.dataset.outputs),
            "tiles",
        )

    def run(self, task: Task) -> Steps[Floats]:
        dataset, grid = self.dataset, self.slice.grid(self.dataset)
        check_cells(dataset, grid)
        if self.number == 1:
            fitted = FittedModel(task, dataset, self.model, self.seed)
            # On a large table the first members stand in, so that the picture need not wait.
            for size in (fitted.chunk, 3 * fitted.chunk):
                if 4 * size < fitted.learner.size:
                    first = functools.partial(np.copy, *fitted.predict(grid, size=size))
                    yield Partial(Progress(size, fitted.learner.size, "trees"), first)
            return fitted.predict(grid)[0]
        refits = Refits(task, dataset, self.model, self.seed)
        return refits.predict(range(self.number - 1, self.number), grid)[0][0][0]


def check_cells(dataset: Dataset, grid: Grid) -> None:
    if len(grid) * dataset.outputs > MOST_CELLS:
        raise NotApplicable(
            f"{len(grid):,} points for each of {dataset.outputs:,} classes are too many to draw. "
            "Choose a target with fewer classes, or features with fewer levels."
        )
