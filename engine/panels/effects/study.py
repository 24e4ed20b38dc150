"""What one fitted model's prediction does along each of some features.

A row's individual curve is f(t, its other values) as t runs along the feature (Goldstein et al.,
2015). Partial dependence is the mean of those over the background's rows (Friedman, 2001).
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from engine.arrays import Flags, Floats, thinned
from engine.data.background import background
from engine.data.dataset import Dataset
from engine.data.grid import LINE_POINTS, Grid, tick_counts
from engine.data.spread import feature_spread
from engine.learners.learner import Learner, Members, Where
from engine.panels.effects.ale import Bins
from engine.panels.effects.ranking import ranked_features
from engine.runtime.budget import Need
from engine.runtime.task import Partial, Progress, Result, Steps, Task
from engine.scene.models import Model
from engine.stats import memory
from engine.stats.fitted import FittedModel
from engine.stats.slice_fits import check_cells
from engine.stats.unseen import summed_answers

EFFECT_KEYS = ("features", "map", "shown_class", "ale_rows")

_INDIVIDUAL_ROWS = 30
_MOST_ALE_ROWS, _FEWEST_ALE_ROWS, _ALE_CELLS = 1_000, 200, 200_000
_SLOW_BOOSTING = 0.2
"""Seconds. A booster's first stages understate every effect, so a quicker one is waited for."""


@dataclass(frozen=True)
class Choice:
    """The `named` features, and then the most important until there are `count`."""

    dataset: Dataset
    seed: int
    named: tuple[int, ...]
    count: int
    points: int
    channel: int

    def lines(self, task: Task) -> list[Grid]:
        """A grid along each, with the background that every panel averages over."""
        dataset, features = self.dataset, list(self.named)
        if len(features) < self.count:
            ranked = ranked_features(task, dataset, self.seed)
            features += [feature for feature in ranked if feature not in self.named]
        rows = background(dataset) if len(dataset.columns) > 1 else None
        held = np.array([column.typical for column in dataset.columns], float)
        return [Grid((it,), (self._ticks(it),), held, rows) for it in features[: self.count]]

    def _ticks(self, feature: int) -> Floats:
        spread = feature_spread(self.dataset, feature)
        values = spread.levels or [it for it in spread.values if spread.low <= it <= spread.high]
        if values:
            return np.array(values, float)
        return np.unique(np.linspace(spread.low, spread.high, self.points))

    @property
    def ale_rows(self) -> slice:
        most = max(_FEWEST_ALE_ROWS, _ALE_CELLS // len(self.dataset.columns))
        return thinned(self.dataset.training_rows, min(most, _MOST_ALE_ROWS))

    def bins(self, line: Grid) -> Bins:
        [feature], [ticks], x = line.features, line.ticks, self.dataset.train.x[self.ale_rows]
        spread = feature_spread(self.dataset, feature)
        if spread.levels:
            return Bins.of_levels(x, feature, ticks)
        return Bins.of_numbers(x, feature, ticks, bool(spread.values))


class Curves(NamedTuple):
    """A model's or the truth's. Each list has an array for each feature, along its ticks."""

    partial_dependence: list[Floats]
    ale: list[Floats]
    map: Floats | None
    """Over the cells of the first two features' plane."""


@dataclass(frozen=True, eq=False)
class FoundEffects:
    names: list[str]
    ticks: list[Any]
    """For the report: numbers, or the names of levels."""
    features: list[int]
    places: list[Floats]
    """Where the ticks lie on their axes."""
    curves: Curves
    truth: Curves | None
    individual: list[Floats]
    """(rows, ticks) for each feature."""
    averaged_rows: list[int]
    """For each feature, and then for the map."""
    map_ticks: list[Any]
    ale_rows: int
    shown_class: str | None
    members: int
    """How many have been asked so far."""

    def numbers(self) -> dict[str, Any]:
        columns = zip(self.ticks, *self.curves[:2], self.averaged_rows, strict=False)
        keys = ("x", "partial_dependence", "ale", "averaged_rows")
        entries = (dict(zip(keys, column, strict=True)) for column in columns)
        plane = None
        if self.curves.map is not None:
            across, up = self.map_ticks
            cells = self.curves.map.reshape(len(up), len(across))
            plane = {"x": across, "y": up, "partial_dependence": cells}
        return {
            "features": dict(zip(self.names, entries, strict=True)),
            "map": plane,
            "shown_class": self.shown_class,
            "ale_rows": self.ale_rows,
        }


class _Plan:
    """Where every model is asked, and what the truth is there."""

    def __init__(self, task: Task, choice: Choice, has_map: bool) -> None:
        dataset, self._channel = choice.dataset, choice.channel
        self.lines = choice.lines(task)
        self.features = [line.features[0] for line in self.lines]
        self.grids = list(self.lines)
        if has_map:
            plane = Grid.over(dataset, tuple(self.features[:2]))
            check_cells(dataset, plane)
            rows = background(dataset) if len(dataset.columns) > 2 else None
            self.grids.append(replace(plane, background=rows))
        bins = [choice.bins(line) for line in self.lines]
        self.moved = np.concatenate([one.points for one in bins])
        self._ends = np.cumsum([len(one.points) for one in bins])[:-1]
        self.bins = [replace(one, points=np.empty(0)) for one in bins]
        self.truth = None
        if truth := dataset.truth:

            def mean(over: Grid) -> Floats:
                return np.concatenate([truth.mean(points) for points in over.batches()])

            on_grids = [grid.mean_of(mean) for grid in self.grids]
            self.truth = self.curves(on_grids, truth.mean(self.moved))

    def curves(self, on_grids: list[Floats], at_moved: Floats) -> Curves:
        """From predictions (points, outputs) on the `grids` and at `moved`."""
        means = [values[:, self._channel].copy() for values in on_grids]
        parts = np.split(at_moved[:, self._channel], self._ends)
        ale = [bins.accumulated(part) for bins, part in zip(self.bins, parts, strict=True)]
        return Curves(means[: len(ale)], ale, next(iter(means[len(ale) :]), None))


@dataclass(frozen=True)
class Effects:
    """One pass over the members gives it all, so a forest too large to keep is grown once."""

    choice: Choice
    model: Model
    has_map: bool

    def needs(self) -> Iterator[Need]:
        dataset, count = self.choice.dataset, self.choice.count
        yield from memory.fitting(dataset, self.model, dataset.training_rows)
        moved = 4 * count * len(range(dataset.training_rows)[self.choice.ale_rows])
        yield Need(2 * memory.FLOAT * moved * len(dataset.columns), "features")
        curves = count * LINE_POINTS * _INDIVIDUAL_ROWS
        yield memory.predictions(dataset, 3 * (moved + curves), "features")

    def run(self, task: Task) -> Steps[FoundEffects]:
        choice, dataset = self.choice, self.choice.dataset
        if (plan := task.recall(key := (choice, self.has_map))) is None:
            task.remember(key, plan := _Plan(task, choice, self.has_map))
        fitted = FittedModel(task, dataset, self.model, choice.seed)
        learner = fitted.learner
        grids = [_as_in_other_panels(grid, dataset, learner) for grid in plan.grids]
        singly = [
            replace(line, background=line.rows[:_INDIVIDUAL_ROWS], apart=True)
            for line in plan.lines
        ]
        # Where no feature varies there is no bin, and a library must still be asked for a point.
        moved = plan.moved if len(plan.moved) else dataset.train.x[:1]
        asked: list[Where] = [*map(learner.asked, grids), *singly, moved]

        def result(totals: list[Floats], done: int) -> FoundEffects:
            on_grids = [learner.finish_at(*pair, done) for pair in zip(grids, totals, strict=False)]
            *by_row, at_moved = (learner.finish(total, done) for total in totals[len(grids) :])
            return FoundEffects(
                names=[dataset.columns[feature].name for feature in plan.features],
                ticks=[_reported_ticks(dataset, line)[0] for line in plan.lines],
                features=plan.features,
                places=[bins.ticks for bins in plan.bins],
                curves=plan.curves(on_grids, at_moved[: len(plan.moved)]),
                truth=plan.truth,
                individual=[
                    line.by_row(values)[..., choice.channel].copy()
                    for line, values in zip(singly, by_row, strict=True)
                ],
                averaged_rows=[len(grid.rows) for grid in grids],
                map_ticks=_reported_ticks(dataset, plan.grids[-1]),
                ale_rows=len(range(dataset.training_rows)[choice.ale_rows]),
                shown_class=dataset.classes[choice.channel] if dataset.classes else None,
                members=done,
            )

        return (yield from _member_by_member(fitted, dataset, asked, result))


@dataclass(frozen=True)
class RowCurves:
    """Some rows' individual curves: (rows, ticks) for each feature. It averages nothing."""

    choice: Choice
    model: Model
    places: tuple[int, ...]
    unseen: bool = False
    """One row, by the fits that never saw it, so that its curves meet its prediction elsewhere."""

    def needs(self) -> Iterator[Need]:
        dataset, points = self.choice.dataset, self.choice.count * self.choice.points
        yield Need(2 * memory.FLOAT * len(self.places) * points * len(dataset.columns), "features")

    def run(self, task: Task) -> Steps[list[Floats]]:
        choice, rows = self.choice, self.choice.dataset.rows_at(np.array(self.places)).x
        # As one array of points, since on so few rows the cost is in the number of calls.
        points = [replace(it, background=rows, apart=True).points() for it in choice.lines(task)]
        fitted = FittedModel(task, choice.dataset, self.model, choice.seed)
        ends = np.cumsum([*map(len, points)])[:-1]

        def curves(total: Floats, count: int) -> list[Floats]:
            parts = np.split(learner.finish(total, count)[:, choice.channel], ends)
            return [part.reshape(len(rows), -1) for part in parts]

        def ask(members: Members, which: Flags | None) -> tuple[Floats, int, int]:
            return *summed_answers(x, members, which), members.span.stop

        learner, x, total, count = fitted.learner, np.concatenate(points), np.zeros(()), 0
        is_seen = self.unseen and self.places[0] < choice.dataset.training_rows
        is_quick = fitted.is_kept  # After a click, a rough picture would only delay the last.
        for answers, members, done in fitted.ask_unseen(ask, self.places[0] if is_seen else None):
            total, count = total + answers, count + members
            if done < learner.size and not is_quick:
                rough = partial(curves, total, count) if learner.combines != "add" else None
                yield Partial(Progress(done, learner.size, "trees"), rough)
        return curves(total, count)


def _member_by_member(
    fitted: FittedModel,
    dataset: Dataset,
    asked: list[Where],
    result: Callable[[list[Floats], int], Result],
) -> Steps[Result]:
    """Sum the answers at each place. The `result` of the first members is a rough picture."""
    learner, done, totals = fitted.learner, 0, [np.zeros(())] * len(asked)
    is_slow = learner.size * learner.seconds(dataset.training_rows, 0) > _SLOW_BOOSTING
    for count, answers in fitted.ask(
        lambda members: (len(members.span), [members.total(at)[0] for at in asked])
    ):
        done, totals = done + count, list(map(np.add, totals, answers))
        if done < learner.size:
            rough = partial(result, totals, done) if learner.combines != "add" or is_slow else None
            yield Partial(Progress(done, learner.size, "trees"), rough)
    return result(totals, done)


def _as_in_other_panels(grid: Grid, dataset: Dataset, learner: Learner) -> Grid:
    """On the very rows that the tubes or the mosaic average over, though they have more ticks."""
    if grid.background is None:
        return grid
    cells = int(np.prod(tick_counts(dataset, grid.features)))
    return replace(grid, background=grid.rows[: learner.averaged_rows(len(grid.rows), cells)])


def _reported_ticks(dataset: Dataset, grid: Grid) -> list[Any]:
    levels = (dataset.columns[feature].levels for feature in grid.features)
    return [
        [names[int(tick)] for tick in ticks] if names else ticks
        for names, ticks in zip(levels, grid.ticks, strict=True)
    ]
