"""Marks that one panel puts on the others' plots."""

from dataclasses import replace

import numpy as np

from engine.data.dataset import Dataset
from engine.figures.marks import Axis, Bars, Figure, Plot, Region
from engine.figures.panel import Look
from engine.figures.rework import each_plot
from engine.scene.scene import Scene


def overlaid(
    figure: Figure, scene: Scene, dataset: Dataset, look: Look, lit: Region | None
) -> Figure:
    """The figure with its overlays. With none it is the same object, which spares a redraw."""
    if lit is None:
        return figure
    return each_plot(figure, lambda plot: _lit(plot, lit, look))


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
