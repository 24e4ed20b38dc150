"""Predictions over two features as heatmaps, and the training rows that lie on them."""

import numpy as np

from engine.arrays import Floats, Ints
from engine.data.dataset import Dataset
from engine.data.grid import Grid
from engine.data.target import Target
from engine.plotting.common import finite_range, padded
from engine.plotting.marks import ClassColours, Extent, Image, Points, Scale
from engine.plotting.theme import Theme


def prediction_scale(
    dataset: Dataset, truth: Target | None, colours: str, theme: Theme
) -> Scale | ClassColours:
    """It depends on the data alone, so that all fits are coloured alike."""
    if dataset.classes:
        return ClassColours(tuple(map(theme.class_colour, range(dataset.outputs))), dataset.classes)
    low, high = finite_range(truth.values if truth else dataset.train.y)
    return Scale(*padded(low, high, 0.0), colours, dataset.target)


def surface(values: Floats, grid: Grid, scale: Scale | ClassColours, channel: int = 0) -> Image:
    """Of values (cells, outputs). A scale of numbers shows one `channel`, or the only one."""
    cells = values.reshape(*grid.shape, -1)
    if isinstance(scale, ClassColours):
        return Image(cells, _extent(grid), scale, label="probability")
    shown = cells[..., min(channel, cells.shape[2] - 1)]
    return Image(shown, _extent(grid), scale, label=scale.label)


def class_points(
    x: Floats, y: Floats, labels: Ints | Floats, dataset: Dataset, theme: Theme, size: float
) -> list[Points]:
    """Training points in the colours of their classes."""
    marks = []
    for label in np.unique(labels).astype(int):
        own, colour, name = labels == label, theme.class_colour(label), dataset.classes[label]
        marks.append(Points(x[own], y[own], colour, size, edge=theme.ink, label=name))
    return marks


def _extent(grid: Grid) -> Extent:
    """The edges of a surface, whose ticks are the middles of its cells."""
    across, up = grid.ticks
    wide, tall = ((ticks[1] - ticks[0]) / 2 if len(ticks) > 1 else 0.5 for ticks in grid.ticks)
    return across[0] - wide, across[-1] + wide, up[0] - tall, up[-1] + tall
