"""Marks that one panel puts on the others' plots."""

from dataclasses import replace

import numpy as np

from engine.data.dataset import Dataset
from engine.figures.marks import Axis, Bars, Figure, Handle, Line, Mark, Plot, Points, Region, Text
from engine.figures.panel import Look
from engine.figures.rework import each_plot
from engine.figures.theme import Theme
from engine.scene.scene import Scene
from engine.studies.probes import PlacedProbe, placed_probes


def overlaid(
    figure: Figure, scene: Scene, dataset: Dataset, look: Look, lit: Region | None
) -> Figure:
    """The figure with its overlays. With none it is the same object, which spares a redraw."""
    if lit is not None:
        figure = each_plot(figure, lambda plot: _lit(plot, lit, look))
    if dataset.lack or not any(plot.features for plot in figure.layout.plots()):
        return figure
    probes = placed_probes(scene, dataset)
    return each_plot(figure, lambda plot: _probed(plot, probes, look.theme))


def _probed(plot: Plot, probes: list[PlacedProbe], theme: Theme) -> Plot:
    """A line for each probe along one feature, or a pin on two, with a handle to drag it by."""
    if not (plot.features and probes):
        return plot
    handles = [_handle(plot, probe) for probe in probes]
    marks = [
        mark
        for probe, handle in zip(probes, handles, strict=True)
        for mark in _probe_marks(plot, probe, handle, theme)
    ]
    return replace(plot, marks=(*plot.marks, *marks), handles=(*plot.handles, *handles))


def _handle(plot: Plot, probe: PlacedProbe) -> Handle:
    """A probe beyond the axes is held at their edge, from where it can be dragged back."""
    point = probe.point
    x, *y = (
        min(max(point[feature], axis.low), axis.high)
        for feature, axis in zip(plot.features, (plot.x, plot.y), strict=False)
    )
    return Handle(
        x, y[0] if y else None, lambda *to: probe.moved(dict(zip(plot.features, to, strict=False)))
    )


def _probe_marks(plot: Plot, probe: PlacedProbe, handle: Handle, theme: Theme) -> list[Mark]:
    """It is faint where the plot shows only its shadow, as it lies off the slice or the axes."""
    shown = dict(zip(plot.features, (handle.x, handle.y), strict=False))
    in_view = all(
        value == shown.get(feature, probe.columns[feature].typical)
        for feature, value in probe.placed.items()
    )
    marks: list[Mark] = []
    y, colour = handle.y, theme.ink if in_view else theme.muted
    if y is None:
        y, ends = (
            plot.y.high - 0.07 * (plot.y.high - plot.y.low),
            np.array([plot.y.low, plot.y.high]),
        )
        marks.append(
            Line(np.full(2, handle.x), ends, colour, 1.0, "solid" if in_view else "dotted")
        )
    size = 13.0 if plot.framed else 9.5
    return [
        *marks,
        Points(np.array([handle.x]), np.array([y]), colour, size, edge=theme.paper),
        Text(handle.x, y, probe.letter, theme.paper, size=0.64 * size, bold=True),
    ]


def _lit(plot: Plot, region: Region, look: Look) -> Plot:
    """Shade the region's shadow on the features that the plot shows."""
    if not plot.features:
        return plot
    across = _stretches(region.get(plot.features[0]), plot.x)
    up = _stretches(region.get(plot.features[1]) if len(plot.features) > 1 else None, plot.y)
    if not across or not up:
        return plot
    left, right, bottom, top = np.array([(*x, *y) for x in across for y in up], float).T
    shade = Bars(left, right, bottom, top, look.theme.accent, opacity=0.22)
    outline = Bars(left, right, bottom, top, None, edge=look.theme.ink)
    return replace(plot, marks=(*plot.marks, shade, outline))


def _stretches(
    allowed: tuple[float, float] | frozenset[int] | None, axis: Axis
) -> list[tuple[float, float]]:
    """The parts of an axis that lie in an interval or at some levels."""
    if isinstance(allowed, frozenset):
        return [(level - 0.5, level + 0.5) for level in sorted(allowed)]
    low, high = allowed or (axis.low, axis.high)
    low, high = max(low, axis.low), min(high, axis.high)
    return [(low, high)] if low < high else []
