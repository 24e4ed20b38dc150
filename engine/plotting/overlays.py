"""Marks that one panel puts on the others' plots."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from engine.data.dataset import Dataset
from engine.data.probes import PlacedProbe, placed_probes
from engine.data.selection import selected_places
from engine.plotting.marks import (
    Axis,
    Bars,
    Extent,
    Figure,
    Handle,
    Line,
    Mark,
    Plot,
    Points,
    Region,
    Text,
)
from engine.plotting.selected import with_selected
from engine.plotting.slices import places_on
from engine.plotting.theme import Look, Theme
from engine.plotting.transforms import each_plot
from engine.scene.scene import Changes, Scene


def overlaid(
    figure: Figure, scene: Scene, dataset: Dataset, look: Look, lit: Region | None
) -> Figure:
    """The figure with its overlays. With none it is the same object, which spares a redraw."""
    if lit is not None:
        figure = each_plot(figure, lambda plot: _lit(plot, lit, look))
    if len(places := selected_places(dataset, scene.selection)) and figure.has_text:
        figure = each_plot(figure, lambda plot: with_selected(plot, dataset, places, look.theme))
    plots = [plot for plot in figure.layout.plots() if plot.features]
    probes = placed_probes(scene, dataset) if plots and figure.has_text and not dataset.lack else []
    if not probes:
        return figure
    # Letters would hide much of a small tile, so most tiles get only dots.
    lettered = [plot for plot in plots if plot.framed] or plots[:1]
    return each_plot(figure, lambda plot: _probed(plot, probes, plot in lettered, look.theme))


def _probed(plot: Plot, probes: list[PlacedProbe], lettered: bool, theme: Theme) -> Plot:
    """A line for each probe along one feature, or a pin on two, with a handle to drag it by."""
    if not plot.features:
        return plot
    handles = [_handle(plot, probe) for probe in probes]
    marks, near = list[Mark](), 0.03 * (plot.x.high - plot.x.low)
    for place, (probe, handle) in enumerate(zip(probes, handles, strict=True)):
        crowding = sum(abs(other.x - handle.x) < near for other in handles[:place])
        marks += _probe_marks(plot, probe, handle, crowding if lettered else None, theme)
    marks.sort(key=lambda mark: not isinstance(mark, Line))
    return replace(plot, marks=(*plot.marks, *marks), handles=(*plot.handles, *handles))


def _handle(plot: Plot, probe: PlacedProbe) -> Handle:
    """A probe beyond the axes is held at their edge, from where it can be dragged back."""
    axes = dict(zip(plot.features, (plot.x, plot.y), strict=False))
    x, *y = (
        min(max(np.nan_to_num(place, nan=axis.low), axis.low), axis.high)
        for place, axis in zip(_places(plot, probe), axes.values(), strict=True)
    )

    def move(*to: float) -> Changes:
        pairs = zip(axes.items(), to, strict=False)
        return probe.moved({feature: _value_at(axis, place) for (feature, axis), place in pairs})

    return Handle(x, y[0] if y else None, move)


def _places(plot: Plot, probe: PlacedProbe) -> list[float]:
    values = np.array(probe.point)[plot.features, None]
    return [places_on(*pair).item() for pair in zip((plot.x, plot.y), values, strict=False)]


def _value_at(axis: Axis, place: float) -> float:
    return axis.levels[min(max(round(place), 0), len(axis.levels) - 1)] if axis.levels else place


def _probe_marks(
    plot: Plot, probe: PlacedProbe, handle: Handle, tier: int | None, theme: Theme
) -> Iterator[Mark]:
    """It is faint where the plot shows only its shadow, as it lies off the slice or the axes.

    Its letter, if it has a `tier`, goes beneath those of so many others.
    """
    lettered = tier is not None
    in_view = _places(plot, probe) == [handle.x, handle.y][: len(plot.features)]
    if plot.held is not None:
        differing = np.flatnonzero(np.nan_to_num(plot.held) != np.nan_to_num(probe.point))
        in_view &= set(differing) <= set(plot.features)
    y, colour = handle.y, theme.ink if in_view else theme.muted
    if y is None:
        low, high = plot.y.low, plot.y.high
        y = high - (0.07 + 0.14 * (tier or 0)) * (high - low)
        upright = np.full(2, handle.x), np.array([low, high])
        yield Line(*upright, colour, 1.0, "solid" if in_view else "dotted", 0.65)
    size = (13.0 if plot.framed else 10.0) if lettered else 4.5
    yield Points(np.array([handle.x]), np.array([y]), colour, size, edge=theme.paper)
    if lettered:
        yield Text(handle.x, y, probe.letter, theme.paper, size=0.64 * size, bold=True)


def _lit(plot: Plot, region: Region, look: Look) -> Plot:
    """Shade the region's shadow on the features that the plot shows."""
    if not plot.features:
        return plot
    if not (boxes := shadow(region, plot.features, plot.x, plot.y)):
        return plot
    left, right, bottom, top = np.array(boxes, float).T
    shade = Bars(left, right, bottom, top, look.theme.accent, opacity=0.22)
    outline = Bars(left, right, bottom, top, None, edge=look.theme.ink)
    return replace(plot, marks=(*plot.marks, shade, outline))


def shadow(region: Region, features: tuple[int, ...], x: Axis, y: Axis) -> list[Extent]:
    """The boxes that a region covers in a plot of one or two features."""
    up = _stretches(region.get(features[1]) if len(features) > 1 else None, y)
    return [(*a, *b) for a in _stretches(region.get(features[0]), x) for b in up]


def _stretches(
    allowed: tuple[float, float] | frozenset[int] | None, axis: Axis
) -> list[tuple[float, float]]:
    """The parts of an axis that lie in an interval or at some levels."""
    if isinstance(allowed, frozenset):
        return [(at - 0.5, at + 0.5) for at, level in enumerate(axis.levels) if level in allowed]
    low, high = allowed or (axis.low, axis.high)
    low, high = max(low, axis.low), min(high, axis.high)
    return [(low, high)] if low < high else []
