"""A grid's axes, where rows and curves go on them, and what a picture of it has to own up to."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.dataset import Dataset, Rows
from engine.data.grid import Grid
from engine.data.probes import value_text
from engine.data.spread import feature_spread, target_spread
from engine.plotting.marks import Axis, Tube
from engine.randomness import uniform
from engine.wording import counted, joined, number_text, shortened

_JITTER, _PLATEAU = 0.3, 0.4
"""How far to each side of a level its dots and its curves reach, in gaps between levels."""
_CLASS_JITTER = 0.045
_FEW_MISSING = 0.02
_MOST_HELD, _NAME_LETTERS = 6, 28


def grid_axes(dataset: Dataset, grid: Grid) -> list[Axis]:
    """One for each of the grid's features."""
    axes = []
    for feature, ticks, link in zip(grid.features, grid.ticks, "xy", strict=False):
        column, spread = dataset.columns[feature], feature_spread(dataset, feature)
        if column.kind == "category":
            levels = tuple(ticks.astype(int).tolist())
            names = tuple((float(place), column.levels[it]) for place, it in enumerate(levels))
            axis = Axis(-0.5, len(names) - 0.5, column.name, ticks=names, levels=levels)
        elif column.kind == "number" and spread.step == 1:
            axis = Axis(ticks[0], ticks[-1], column.name, "whole")
        else:
            axis = Axis(ticks[0], ticks[-1], column.name, column.kind)
        axes.append(replace(axis, link=link, discrete=spread.values))
    return axes


def line_cells(axis: Axis, grid: Grid) -> tuple[Floats, slice | Ints]:
    """Where a curve is drawn, and the grid's cell at each place. NaN parts levels' plateaus."""
    if not axis.levels:
        return grid.ticks[0], slice(None)
    x = np.linspace(axis.low, axis.high, max(4, 480 // len(grid)) * len(grid) + 1)
    cells = np.rint(x).clip(0, len(grid) - 1).astype(int)
    return np.where(abs(x - cells) <= _PLATEAU + 1e-9, x, np.nan), cells


def tube_along(axis: Axis, x: Floats, curves: Floats, colour: str, opacity: float) -> Tube:
    """Of `curves` (curves, places) at the `x` that `line_cells` gave."""
    if axis.levels:
        curves, x = np.where(np.isnan(x), np.nan, curves), np.linspace(axis.low, axis.high, len(x))
    return Tube(x, curves, colour, opacity)


def places_on(axis: Axis, values: Floats) -> Floats:
    """Where a feature's values lie along its axis: NaN for a level that is not shown."""
    if not axis.levels:
        return values
    matches = values[:, None] == np.array(axis.levels)
    return np.where(matches.any(axis=1), matches.argmax(axis=1), np.nan)


def row_places(dataset: Dataset, grid: Grid, axes: list[Axis], x: Floats) -> Floats:
    """(axes, rows): where rows' dots go. On a discrete feature they are jittered, to be counted."""
    places = []
    for side, (feature, axis) in enumerate(zip(grid.features, axes, strict=True)):
        step = feature_spread(dataset, feature).step
        places.append(_jittered(places_on(axis, x[:, feature]), _JITTER * step, side))
    return np.array(places)


def row_heights(dataset: Dataset, y: Floats, channel: int) -> Floats:
    """Where rows' dots go on the axis of predictions."""
    if dataset.classes:
        return _jittered((y == channel).astype(float), _CLASS_JITTER * dataset.is_table, 2)
    return _jittered(y, _JITTER * target_spread(dataset).step if dataset.is_table else 0, 2)


def _jittered(values: Floats, reach: float, side: int) -> Floats:
    if not reach:
        return values
    return values + reach * (2 * uniform(0, "jitter", side, np.arange(len(values))) - 1)


def others_note(dataset: Dataset, grid: Grid, sampled: dict[str, int]) -> str:
    """What the features that are not shown do. `sampled` has each model's rows in an average."""
    others = [it for it in range(len(dataset.columns)) if it not in grid.features]
    if not others:
        return ""
    named = [it for it in grid.chosen if it in others]
    if grid.background is None:
        named += [it for it in others if it not in named]
    values = [
        f"{_name(dataset, it)} = {shortened(_value(dataset, it, grid.held[it]), _NAME_LETTERS)}"
        for it in named[:_MOST_HELD]
    ]
    held = joined(values + [f"{len(named) - _MOST_HELD:,} more"] * (len(named) > _MOST_HELD), "and")
    if grid.background is None or len(named) == len(others):
        return f"A slice at {held}."
    most = max(sampled.values())
    is_whole = dataset.is_table and most == dataset.training_rows
    fewer = ", ".join(f"{count:,} for {name}" for name, count in sampled.items() if count < most)
    note = "Others averaged" + f" on {most:,} rows" * (not is_whole)
    return note + f" ({fewer})" * bool(fewer) + f", with {held}" * bool(held) + "."


def unseen_note(dataset: Dataset, grid: Grid, target: tuple[float, float] | None) -> str:
    """Which of a table's levels and training rows lie off the axes. `target` is the third one's."""
    if not dataset.is_table:
        return ""
    parts = list(_unseen(dataset, grid, dataset.train, target))
    return f"Left off: {'; '.join(parts)}." if parts else ""


def _unseen(
    dataset: Dataset, grid: Grid, rows: Rows, target: tuple[float, float] | None
) -> Iterator[str]:
    outside = np.zeros(len(rows.y), bool)
    if target and not dataset.classes:
        outside = (rows.y < target[0]) | (rows.y > target[1])
    for feature, ticks in zip(grid.features, grid.ticks, strict=True):
        column, name, x = dataset.columns[feature], _name(dataset, feature), rows.x[:, feature]
        if not column.levels:
            outside |= (x < ticks[0]) | (x > ticks[-1])
        elif rarer := len(column.levels) - len(ticks):
            share = (~np.isin(x, ticks) & ~np.isnan(x)).mean()
            yield f"{counted(rarer, 'rarer level')} ({share:.0%} of rows)"
        if (missing := int(np.isnan(x).sum())) > _FEW_MISSING * len(x):
            yield f"{missing:,} with no {name}"
    if outside.any():
        yield counted(int(outside.sum()), "far row")


def _name(dataset: Dataset, feature: int) -> str:
    return shortened(dataset.columns[feature].name, _NAME_LETTERS)


def _value(dataset: Dataset, feature: int, value: float) -> str:
    column = dataset.columns[feature]
    if np.isnan(value):
        return "missing"
    return number_text(value) if column.kind == "number" else value_text(column, value)
