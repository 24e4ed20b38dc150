"""Predictions over two features as heatmaps, and the training rows that lie on them."""

import functools
from collections.abc import Iterator

import contourpy
import numpy as np

from engine.arrays import Floats, Ints
from engine.data.background import background
from engine.data.dataset import Dataset, once_a_dataset
from engine.data.grid import Grid
from engine.data.spread import target_spread
from engine.data.target import Target
from engine.plotting.common import finite_range, padded
from engine.plotting.marks import Axis, ClassColours, Extent, Image, Key, Line, Points, Scale
from engine.plotting.slices import grid_axes, places_on
from engine.plotting.theme import Theme
from engine.wording import number_text

_SATURATED = 0.02
"""The share of a table's targets beyond each end of its colour scale."""
_LAYERS = 8
_BOUNDARY = "true boundary"
_CELLS_A_LEVEL = 25


def prediction_scale(
    dataset: Dataset, grid: Grid, truth: Target | None, colours: str, theme: Theme
) -> Scale | ClassColours:
    """It depends on the data alone, so that all fits are coloured alike."""
    if dataset.classes:
        colouring = tuple(map(theme.class_colour, range(dataset.outputs))), dataset.classes
        if not (grid.averages and dataset.is_table and dataset.outputs > 2):
            return ClassColours(*colouring)
        # Averaging pulls each class towards its share, so a small one is seldom the likeliest.
        return ClassColours(*colouring, _cells_of_rows(dataset, grid))
    low, high = finite_range(truth.values) if truth else _coloured_targets(dataset)
    return Scale(*padded(low, high, 0.0), colours, dataset.target)


def _cells_of_rows(dataset: Dataset, grid: Grid) -> Ints | None:
    """Those of the background's rows that lie on the surface, if any do."""
    x, cells = background(dataset), np.zeros(1)
    for feature, axis, ticks in zip(
        grid.features, grid_axes(dataset, grid), grid.ticks, strict=True
    ):
        place = places_on(axis, x[:, feature])
        if not axis.levels:
            place = np.interp(place, ticks, np.arange(len(ticks)), np.nan, np.nan).round()
        cells = cells + place * (1 if feature == grid.features[0] else len(grid.ticks[0]))
    known = cells[~np.isnan(cells)]
    return known.astype(np.intp) if len(known) else None


@once_a_dataset
def _coloured_targets(dataset: Dataset) -> tuple[float, float]:
    spread, y = target_spread(dataset), dataset.train.y
    if dataset.is_table:
        low, high = spread.clip(np.quantile(y, [_SATURATED, 1 - _SATURATED], method="nearest"))
        if low < high:
            return float(low), float(high)
    return spread.low, spread.high


def scale_notes(dataset: Dataset, scale: Scale | ClassColours | None) -> list[str]:
    """What the colours of a table's predictions do not say themselves."""
    if isinstance(scale, ClassColours) and scale.compared is not None:
        return ["Colour: the class most above its average."]
    if not (dataset.is_table and isinstance(scale, Scale) and scale.label == dataset.target):
        return []
    low, high = finite_range(dataset.train.y)
    if scale.low <= low and high <= scale.high:
        return []
    return [f"Range {number_text(low)} to {number_text(high)}."]


def surface(
    values: Floats, grid: Grid, axes: list[Axis], scale: Scale | ClassColours, channel: int = 0
) -> Image:
    """Of values (cells, outputs). A scale of numbers shows one `channel`, or the only one."""
    cells = values.reshape(*grid.shape, -1)
    if isinstance(scale, ClassColours):
        return Image(cells, _extent(grid, axes), scale, label="probability")
    shown = cells[..., min(channel, cells.shape[2] - 1)]
    return Image(shown, _extent(grid, axes), scale, label=scale.label)


def true_boundary(
    dataset: Dataset, grid: Grid, truth: Target | None, theme: Theme, width: float = 1.4
) -> tuple[Line, ...]:
    """Where the truly likeliest class changes, if this is a surface of classes with a truth."""
    if not (truth and dataset.classes and len(grid.features) == 2):
        return ()
    x, y = _boundary_points(truth, tuple(grid_axes(dataset, grid)), grid.shape)
    return (Line(x, y, theme.ink, width, "dashed"),) if len(x) else ()


def boundary_keys(boundary: tuple[Line, ...]) -> list[Key]:
    return [Key(_BOUNDARY, line.colour, line.dash) for line in boundary]


@functools.lru_cache(maxsize=4)
def _boundary_points(truth: Target, axes: tuple[Axis, ...], shape: tuple[int, ...]) -> Floats:
    """(2, points), with NaN between curves."""
    chances = truth.values.reshape(*shape, -1)
    # Nothing lies between two levels, so there the boundary follows the cells' edges.
    for side, axis in zip((1, 0), axes, strict=True):
        chances = chances.repeat(_CELLS_A_LEVEL, side) if axis.levels else chances
    x, y = (
        np.linspace(it.low, it.high, n) for it, n in zip(axes, chances.shape[1::-1], strict=True)
    )
    likeliest, curves = chances.argmax(axis=2), [np.empty((0, 2))]
    # Each class meets only later ones, so that no stretch is drawn twice and its dashes filled in.
    for label in np.unique(likeliest)[:-1]:
        lead = chances[..., label] - chances[..., label + 1 :].max(axis=2)
        contours = contourpy.contour_generator(x, y, np.where(likeliest < label, np.nan, lead))
        for curve in contours.lines(0.0):
            curves += [np.asarray(curve), np.full((1, 2), np.nan)]
    return np.concatenate(curves).T


def class_points(
    x: Floats, y: Floats, labels: Ints | Floats, dataset: Dataset, theme: Theme, size: float
) -> list[Points]:
    """Training points in the colours of their classes."""
    # Dark edges would be all that is seen of a crowd of small dots.
    marks, edge = [], theme.paper if dataset.is_table and size < 4 else theme.ink
    for own, label in in_layers(labels, dataset):
        colour, name = theme.class_colour(label), dataset.classes[label]
        marks.append(Points(x[own], y[own], colour, size, edge=edge, label=name))
    return marks


def in_layers(kinds: Ints | Floats, dataset: Dataset) -> Iterator[tuple[Ints, int]]:
    """The rows of each kind, a table's in several turns, so that no kind is drawn over the rest."""
    present = np.unique(kinds).astype(int).tolist()
    turns = min(_LAYERS, 1 + len(kinds) // (12 * len(present) or 1)) if dataset.is_table else 1
    for turn in range(turns):
        for kind in present[:: -1 if turn % 2 else 1]:
            if len(rows := np.flatnonzero(kinds == kind)[turn::turns]):
                yield rows, kind


def _extent(grid: Grid, axes: list[Axis]) -> Extent:
    """The edges of a surface, whose ticks are the middles of its cells."""
    edges: list[float] = []
    for ticks, axis in zip(grid.ticks, axes, strict=True):
        half = 0.0 if axis.levels else (ticks[1] - ticks[0]) / 2
        edges += axis.low - half, axis.high + half
    return edges[0], edges[1], edges[2], edges[3]
