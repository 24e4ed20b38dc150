"""Turns a generated sample into points that can be edited."""

import numpy as np

from engine.arrays import Floats
from engine.data.dataset import Column, Dataset
from engine.data.painting.text import points_text, rounded
from engine.errors import InputError
from engine.scene.data.generated import LARGEST_BOUND
from engine.scene.data.painted import PaintedData

_MARGIN = 0.25
"""Room to drag into, above and below the targets, as a share of their range."""


def as_points(dataset: Dataset, repeat: int = 0, wanted: tuple[str, ...] = ()) -> PaintedData:
    """A training set, in up to two numeric features: the `wanted` ones, or the first."""
    numeric = {c.name: index for index, c in enumerate(dataset.columns) if c.kind == "number"}
    names = tuple(name for name in dict.fromkeys([*wanted, *numeric]) if name in numeric)[:2]
    sets = dataset.training_sets(range(repeat, repeat + 1))
    y = sets.y[0]
    if np.abs(y).max() > LARGEST_BOUND / 2:
        raise InputError(f"Painted values cannot go beyond {LARGEST_BOUND / 2:g}.")
    spread = float(np.ptp(y)) or 1.0
    if not dataset.classes:
        y = rounded(y, spread)
    axes = [_axis(dataset.columns[numeric[n]], sets.x[0, :, numeric[n]]) for n in names]
    if len(axes) == 1:
        ends = y.min() - _MARGIN * spread, y.max() + _MARGIN * spread
        bottom, top = dataset.target_range or rounded(np.array(ends), 100 * spread).tolist()
        axes.append((y, bottom, top))
    (across, left, right), (up, bottom, top) = axes
    frame = {"left": left, "right": right, "bottom": bottom, "top": top}
    shape = {"features": len(names), "task": dataset.task, "classes": max(len(dataset.classes), 2)}
    words = {"names": names, "target": dataset.target, "labels": dataset.classes}
    settings = PaintedData.model_validate(frame | shape | words)
    points = points_text(settings, np.column_stack([across, up, y]))
    return settings.model_copy(update={"points": points})


def _axis(column: Column, values: Floats) -> tuple[Floats, float, float]:
    """The values, rounded, and a range that holds them all."""
    values = rounded(values, column.high - column.low)
    return values, min(column.low, float(values.min())), max(column.high, float(values.max()))
