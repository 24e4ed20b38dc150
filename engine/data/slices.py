"""Which line or plane through the features a picture shows."""

import math
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import standardised, thinned
from engine.data.background import background
from engine.data.dataset import Dataset, TrainingSets, once_a_dataset
from engine.data.grid import Grid, tick_counts
from engine.data.spread import Spread, target_spread
from engine.data.target import Target
from engine.errors import InputError, NotApplicable
from engine.wording import first_few

_RANKING_ROWS = 1_000
_FEWEST_STEPS = 10
_MOST_LEVELS = 8
"""A category with more makes a poor axis."""


@dataclass(frozen=True)
class Slice:
    """One or two `features` vary. The others are `held`, at their medians or `averaged` over."""

    features: tuple[int, ...]
    reach: float = 0.0
    averaged: bool = False
    held: tuple[tuple[int, float], ...] = ()
    """Features and their values."""
    ranges: tuple[tuple[float, ...], ...] = ()
    """For each feature its two ends, or none for the usual ones."""

    @classmethod
    def along(cls, dataset: Dataset, names: dict[str, str], reach: float = 0.0) -> "Slice":
        """`names` gives, for each axis, a setting's key and the feature that it names, if any."""
        if len(dataset.columns) < len(names):
            raise NotApplicable(
                "This needs two features, and the data has one. Use x1 and x2 in a formula, or "
                "set Features to 2."
            )
        named = {key: dataset.feature_index(name, key) for key, name in names.items() if name}
        if len(set(named.values())) < len(named):
            raise NotApplicable("Choose two different features.")
        ranked = _telling_features(dataset) if len(named) < len(names) else []
        spare = (feature for feature in ranked if feature not in named.values())
        return cls(tuple(named[key] if key in named else next(spare) for key in names), reach)

    def grid(self, dataset: Dataset) -> Grid:
        grid = Grid.over(dataset, self.features, self.reach, self.ranges)
        rows = background(dataset).copy() if self.averaged else None
        for feature, value in self.held:
            grid.held[feature] = value
            if rows is not None:
                rows[:, feature] = value
        return replace(grid, background=rows, chosen=tuple(feature for feature, _ in self.held))

    def cells(self, dataset: Dataset) -> int:
        """How many points its grid has."""
        return math.prod(tick_counts(dataset, self.features))

    def truth(self, dataset: Dataset) -> Target | None:
        return Target.on(dataset, self.grid(dataset))


def class_index(dataset: Dataset, name: str, key: str) -> int:
    """The output to draw: the named class, or else the second of two or the first of many."""
    if not (dataset.classes and name):
        return int(len(dataset.classes) == 2)
    if name not in dataset.classes:
        known = first_few(dataset.classes)
        raise InputError(f'There is no class "{name}". The classes are {known}.', key)
    return dataset.classes.index(name)


def numbered_set(dataset: Dataset, number: int) -> TrainingSets:
    """The training set that users know by this number. Of fixed rows, number 1 is all of them."""
    if number == 1:
        return TrainingSets.of(dataset.train)
    return dataset.training_sets(range(number - 1, number))


@once_a_dataset
def _telling_features(dataset: Dataset) -> list[int]:
    """Numbers before categories. In a table, the best number and then what adds most to it."""
    is_category = np.array([column.kind == "category" for column in dataset.columns])
    if dataset.truth is not None or len(dataset.columns) <= 2:
        return np.argsort(is_category, kind="stable").tolist()
    rows = dataset.train.taken(thinned(len(dataset.train.y), _RANKING_ROWS))
    raw = np.where(np.isnan(rows.x), [column.typical for column in dataset.columns], rows.x)
    # Outliers that the picture leaves off must not choose its features.
    x = standardised(np.column_stack([Spread.of(values).clip(values) for values in raw.T]))
    y = rows.y if dataset.classes else target_spread(dataset).clip(rows.y)
    y = standardised(Target.observed(dataset, y).values)
    is_coarse = (np.diff(np.sort(raw, axis=0), axis=0) > 0).sum(axis=0) < _FEWEST_STEPS
    first = np.lexsort((-((x.T @ y) ** 2).sum(axis=1).round(9), is_coarse, is_category))[0]
    # One step of forward selection: how much of what `first` leaves each other would explain.
    rest = y - np.outer(x[:, first], x[:, first] @ y)
    unshared = (1 - (x.T @ x[:, first]) ** 2).clip(0.01)
    added = np.where(is_category, 0.0, ((x.T @ rest) ** 2).sum(axis=1) / unshared)
    for feature in np.flatnonzero(is_category):
        if (count := len(dataset.columns[feature].levels)) <= _MOST_LEVELS:
            levels = raw[:, feature] == np.arange(count)[:, None]
            added[feature] = ((levels @ rest).T ** 2 / levels.sum(axis=1).clip(1)).sum()
    # Many values make the richer picture, so a feature with few has to add twice as much.
    added[is_category | is_coarse] /= 2
    added[first] = np.inf
    return np.lexsort((is_category, -added.round(9))).tolist()
