"""Where a dataset's rows lie in a plot, to light the selected ones and to brush others."""

from dataclasses import replace

import numpy as np

from engine.arrays import Floats, Ints, thinned
from engine.data.dataset import Dataset
from engine.data.selection import places_of
from engine.plotting.common import MOST_POINTS, point_size
from engine.plotting.marks import Extent, Plot, Points
from engine.plotting.slices import places_on, row_heights
from engine.plotting.theme import Theme


def with_selected(plot: Plot, dataset: Dataset, places: Ints, theme: Theme) -> Plot:
    """The plot with these rows lit, and a ring around the first."""
    if not (plot.rows or plot.features):
        return plot
    x, y = _located(plot, dataset, places[thinned(len(places), MOST_POINTS)])
    is_roomy = plot.framed and not (plot.rows and plot.rows.rug)
    size = point_size(len(x), 7.5 if is_roomy else 4.5)
    lit = Points(x, y, theme.accent, size, edge=theme.paper if size > 3 else None)
    subject = Points(x[:1], y[:1], theme.ink, 14.0 if is_roomy else 8.0, "ring")
    return replace(plot, marks=(*plot.marks, lit, subject))


def rows_within(plot: Plot, dataset: Dataset, extent: Extent) -> Ints:
    """Their numbers. A table's dots are thinned, so its rows count whether drawn or not."""
    assert plot.rows is not None
    rows = plot.rows.every() if plot.rows.every else plot.rows
    numbers, x, y = rows.numbers, rows.x, rows.y
    if dataset.is_table and (len(plot.features) == 2 or plot.y.channel is not None or rows.rug):
        numbers = dataset.row_numbers
        x, y = _located(plot, dataset, np.arange(len(numbers)))
    left, right, bottom, top = *sorted(extent[:2]), *sorted(extent[2:])
    return numbers[(left <= x) & (x <= right) & (((bottom <= y) & (y <= top)) | bool(rows.rug))]


def _located(plot: Plot, dataset: Dataset, places: Ints) -> Floats:
    """(2, places). Along one feature, a row with no dot and no height is left out."""
    found = np.full((2, len(places)), np.nan)
    if features := plot.features or (plot.rows and plot.rows.rug):
        rows = dataset.rows_at(places)
        if plot.y.channel is not None:
            found[1] = row_heights(dataset, rows.y, plot.y.channel)
        elif plot.rows and plot.rows.rug:
            found[1] = 0.5
        for side, (axis, feature) in enumerate(zip((plot.x, plot.y), features, strict=False)):
            found[side] = places_on(axis, rows.x[:, feature])
    if plot.rows:
        dots = np.full(len(dataset.row_numbers), -1)
        dots[places_of(dataset, plot.rows.numbers)] = np.arange(len(plot.rows.numbers))
        own = dots[places]
        found[:, own >= 0] = plot.rows.x[own[own >= 0]], plot.rows.y[own[own >= 0]]
    return found
