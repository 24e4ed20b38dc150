"""Zoom, kept as shares of each axis so that it outlasts any change of figure."""

from dataclasses import replace

from engine.plotting.marks import Axis, Figure, Plot
from engine.plotting.page.ticks import value_of
from engine.plotting.transforms import each_plot

Zoom = dict[tuple[str, ...], tuple[float, float]]
"""The stretch in view, from 0 to 1, by the name from `axis_names`. Whole axes are left out."""

_NARROWEST = 1 / 200


def axis_names(plot: Plot) -> list[tuple[str, ...]]:
    """What a plot's x and y are zoomed by: their links, or else names of their own."""
    sides = (("x", plot.x), ("y", plot.y))
    return [(side, "link", axis.link) if axis.link else (side, plot.key) for side, axis in sides]


def moved(zoom: Zoom, name: tuple[str, ...], about: float, factor: float, shift: float) -> Zoom:
    """Magnify an axis by `factor` about a share of its view, and slide it by a share of that."""
    low, high = zoom.get(name, (0.0, 1.0))
    width = min(max((high - low) / factor, _NARROWEST), 1.0)
    low = min(max(low + about * (high - low - width) - shift * width, 0.0), 1 - width)
    others = {other: stretch for other, stretch in zoom.items() if other != name}
    return others | {name: (low, low + width)} if width < 0.999 else others


def zoomed(figure: Figure, zoom: Zoom) -> Figure:
    """The figure with its axes narrowed to what is in view."""

    def narrowed(axis: Axis, name: tuple[str, ...]) -> Axis:
        if name not in zoom:
            return axis
        low, high = zoom[name]
        return replace(axis, low=value_of(axis, low), high=value_of(axis, high))

    def plot_in_view(plot: Plot) -> Plot:
        x, y = axis_names(plot)
        return replace(plot, x=narrowed(plot.x, x), y=narrowed(plot.y, y))

    return each_plot(figure, plot_in_view) if zoom else figure
