"""What the tiles and the map draw alike."""

from dataclasses import replace

import numpy as np

from engine.arrays import Floats, Ints, thinned
from engine.data.dataset import Dataset, once_a_dataset
from engine.data.grid import Grid
from engine.panels.effects.settings import EffectsSettings
from engine.panels.effects.study import FoundEffects
from engine.plotting.common import MOST_POINTS, class_name
from engine.plotting.marks import Axis
from engine.plotting.slices import grid_axes
from engine.runtime.panel import View

EffectsView = View[EffectsSettings, FoundEffects]

_FEW_MISSING = 0.02


def predicted_name(view: EffectsView) -> str:
    dataset = view.dataset
    return f"P({class_name(dataset, view.channel())})" if dataset.classes else dataset.target


@once_a_dataset
def feature_axis(dataset: Dataset, feature: int) -> Axis:
    """Its label owns up to the levels or the rows that have no place on it."""
    [axis], column = grid_axes(dataset, Grid.over(dataset, (feature,))), dataset.columns[feature]
    axis = replace(axis, quantity=axis.label)
    if len(axis.levels) < len(column.levels):
        return replace(axis, label=f"{axis.label} ({len(axis.levels)} of {len(column.levels):,})")
    if (missing := np.isnan(dataset.train.x[:, feature]).mean()) > _FEW_MISSING:
        return replace(axis, label=f"{axis.label} ({missing:.0%} missing)")
    return axis


def drawn_rows(dataset: Dataset) -> tuple[Ints, Floats]:
    """The numbers and the features of an even choice of the training rows."""
    some = thinned(dataset.training_rows, MOST_POINTS)
    return dataset.training_numbers[some], dataset.train.x[some]
