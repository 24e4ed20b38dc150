"""A panel's own ranges, labels, annotations, zoom and places for text, applied to its figure."""

import contextlib
from dataclasses import replace

from engine.markup import plain_text
from engine.plotting.anchors import annotated
from engine.plotting.marks import Axis, Figure, Plot
from engine.plotting.page.ticks import value_of
from engine.plotting.transforms import each_plot
from engine.scene.panel_settings import PanelSettings


def in_view(figure: Figure, panel: PanelSettings) -> Figure:
    """The figure as its panel frames it. Zoom narrows the typed ranges, so apply this only once."""

    def zoomed(plot: Plot) -> Plot:
        across, up = map(panel.zoom.get, zoom_keys(plot))
        return replace(plot, x=_zoomed(plot.x, across), y=_zoomed(plot.y, up))

    figure = annotated(with_typed_axes(figure, panel), panel.annotations)
    if (figure.legend_at, figure.note_at) != (panel.legend, panel.footnote):
        figure = replace(figure, legend_at=panel.legend, note_at=panel.footnote)
    return each_plot(figure, zoomed) if panel.zoom else figure


def with_typed_axes(figure: Figure, panel: PanelSettings) -> Figure:
    """Ranges and labels on the axes of the first plot that has any, and on those like them.

    Applying them again changes nothing, so they can also go on before what has to fit the axes.
    """
    if not (panel.x_range or panel.y_range or panel.x_label or panel.y_label):
        return figure
    plots = list(figure.layout.plots())
    sides = dict(zip(plots, typed_sides(plots), strict=True))

    def typed(plot: Plot) -> Plot:
        x, y = plot.x, plot.y
        x = _as_typed(x, panel.x_range, panel.x_label) if "x" in sides[plot] else x
        y = _as_typed(y, panel.y_range, panel.y_label) if "y" in sides[plot] else y
        return replace(plot, x=x, y=y)

    return each_plot(figure, typed)


def typed_sides(plots: list[Plot]) -> list[str]:
    """For each of a figure's plots, which of "x" and "y" take the typed ranges and labels."""
    if not plots:
        return []
    main = min(plots, key=lambda plot: not plot.framed)
    return [
        "x" * (plot is main or _is_like(plot.x, main.x))
        + "y" * (plot is main or _is_like(plot.y, main.y))
        for plot in plots
    ]


def view_of(panel: PanelSettings) -> tuple[object, ...]:
    """All that `in_view` takes from a panel."""
    axes = panel.x_range, panel.y_range, panel.x_label, panel.y_label
    return panel.annotations, panel.zoom, axes, panel.legend, panel.footnote


def zoom_keys(plot: Plot) -> tuple[str, str]:
    """What a plot's x and y are zoomed by: their links, or else the plot's own key."""
    return f"x:{plot.x.link or plot.key}", f"y:{plot.y.link or plot.key}"


def _is_like(axis: Axis, main: Axis) -> bool:
    return axis.link == main.link if main.link else bool(main.label) and axis.label == main.label


def _as_typed(axis: Axis, ends: tuple[float, ...], label: str) -> Axis:
    if label and axis.labelled:
        axis = replace(axis, label=plain_text(label), markup=label, quantity=axis.measured)
    if not ends:
        return axis
    low, high = ends
    if axis.kind == "log":
        low, high = (low if low > 0 else axis.low), (high if high > 0 else axis.high)
    elif places := _places_named_within(axis, low, high):
        low, high = min(places) - 0.5, max(places) + 0.5
    return replace(axis, low=low, high=high)


def _places_named_within(axis: Axis, low: float, high: float) -> list[float]:
    """A sweep's values lie one apart whatever they are, and a range is of the values."""
    places = []
    for place, name in axis.ticks or ():
        with contextlib.suppress(ValueError):
            places += [place] * (low <= float(name.replace(",", "").replace("−", "-")) <= high)
    return places


def _zoomed(axis: Axis, shares: tuple[float, float] | None) -> Axis:
    if shares is None:
        return axis
    return replace(axis, low=value_of(axis, shares[0]), high=value_of(axis, shares[1]))
