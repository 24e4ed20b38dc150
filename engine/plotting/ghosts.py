"""Faint copies of a pinned figure's marks, wherever a plot still shows the same quantities."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from engine.arrays import Floats
from engine.plotting.marks import (
    Axis,
    Band,
    Bars,
    Figure,
    Image,
    Key,
    Line,
    Mark,
    Plot,
    Points,
    Subplots,
    Tube,
)
from engine.plotting.theme import Theme
from engine.plotting.transforms import each_plot, unnamed

GHOST_OPACITY = 0.55


def with_ghosts(figure: Figure, pinned: Figure, theme: Theme) -> Figure:
    """The figure over a pinned one's curves, on axes that have room for both."""
    before = _counterparts(figure, pinned, theme)
    haunted = each_plot(figure, lambda plot: _haunted(plot, before.get(plot.key), theme))
    if haunted is figure:
        return figure
    # Plots that share a scale may also share its labels, so those with no ghosts must widen too.
    linked = [plot.y for plot in haunted.layout.plots() if plot.y.link]

    def widened(plot: Plot) -> Plot:
        shared = (it for it in linked if it.link == plot.y.link and it.measures_as(plot.y))
        return replace(plot, y=_spanning(plot.y, *shared))

    legend = (*figure.legend, Key("Pinned", theme.muted, "fill", 0.4))
    return replace(each_plot(haunted, widened), legend=legend)


def _counterparts(figure: Figure, pinned: Figure, theme: Theme) -> dict[str, Plot]:
    """By key, each plot as it was pinned.

    The number in a model's key changes when another model goes, so it is known by its colour.
    A model with no past takes that of the one which it has replaced.
    """
    now, then = (dict(_owners(one.layout, theme)) for one in (figure, pinned))
    plots, found = {plot.key: plot for plot in pinned.layout.plots()}, {}
    owned = {(owner, _stem(key)): key for key, owner in then.items() if owner}
    for key, owner in now.items():
        was = then.get(key)
        if owner and was != owner and (owner, _stem(key)) in owned:
            found[key] = plots[owned[owner, _stem(key)]]
        elif key in then and (was == owner or not (owner and was and was in now.values())):
            found[key] = plots[key]
    return found


def _owners(layout: Subplots, theme: Theme) -> Iterator[tuple[str, str | None]]:
    """Each plot's key, and the colour of the one model that it is about."""
    for plot, lineage in layout.lineages():
        titled = next((it.title_colour for it in lineage if it.title_colour), None)
        colours = {getattr(mark, "colour", None) for mark in plot.marks} & {*theme.models}
        yield plot.key, titled or (colours.pop() if len(colours) == 1 else None)


def _stem(key: str) -> str:
    return re.sub(r"\b\d+\b", "", key, count=1)


def _haunted(plot: Plot, old: Plot | None, theme: Theme) -> Plot:
    if old is None or not (plot.x.measures_as(old.x) and plot.y.measures_as(old.y)):
        return plot
    if plot.backdrop:
        # The darts, on whichever of the two boards is the larger.
        board = max(plot, old, key=lambda one: one.x.high)
        darts = _ghost(old.marks[old.backdrop], theme)
        marks = (*board.marks[: board.backdrop], darts, *plot.marks[plot.backdrop :])
        return replace(plot, x=board.x, y=board.y, marks=marks)
    if not plot.framed:
        return plot
    if bars := [it for it in old.marks if isinstance(it, Bars) and it.leaves_ghost]:
        own = [it for it in plot.marks if isinstance(it, Bars) and it.leaves_ghost]
        outlines = (_outline(*pair, old.y, plot.y, theme) for pair in _paired(bars, own))
        return replace(plot, x=_spanning(plot.x, old.x), marks=(*plot.marks, *outlines))
    curves = [mark for mark in old.marks if isinstance(mark, Line | Band | Tube)]
    if plot.x.named != old.x.named:
        # Levels stand each by itself. A curve that joins its places needs them in the same order.
        steps = _steps(places := np.array([place for place, _ in old.x.named]), old.x, plot.x)
        can_move = plot.x.levels or (np.diff((places + steps)[~np.isnan(steps)]) > 0).all()
        lines = [it for it in curves if isinstance(it, Line) and can_move]
        curves = [replace(it, x=it.x + _steps(it.x, old.x, plot.x)) for it in lines]
    if not curves or plot.y.named != old.y.named:
        return plot
    ghosts = unnamed(_ghost(mark, theme) for mark in curves)
    # Heatmaps are opaque, so ghosts lie just above them and beneath everything else.
    images = [place for place, mark in enumerate(plot.marks, 1) if isinstance(mark, Image)]
    floor = max(images, default=0)
    marks = (*plot.marks[:floor], *ghosts, *plot.marks[floor:])
    return replace(plot, y=_spanning(plot.y, old.y), marks=marks)


def _steps(places: Floats, old: Axis, new: Axis) -> Floats:
    """How far each place moves with the name that it is at; NaN if the name is gone."""
    now, steps = {name: place for place, name in new.named}, np.full(len(places), np.nan)
    for place, name in old.named:
        steps[abs(places - place) < 0.5] = now.get(name, np.nan) - place
    return steps


def _paired(old: list[Bars], new: list[Bars]) -> list[tuple[Bars, Bars]]:
    """Each model's bars, then and now. One that is gone stands for any that has replaced it."""
    then, now = ({it.colour: it for it in bars} for bars in (old, new))
    stayed = [(then[colour], it) for colour, it in now.items() if colour in then]
    gone = [it for colour, it in then.items() if colour not in now]
    come = [it for colour, it in now.items() if colour not in then]
    return [*stayed, *zip(gone, come, strict=False)]


def _outline(old: Bars, new: Bars, old_axis: Axis, new_axis: Axis, theme: Theme) -> Bars:
    """The old lengths, where the new bars of the same names lie. Bars come in the names' order."""
    rows = {name: row for row, (_, name) in enumerate(new_axis.named)}
    then = [row for row, (_, name) in enumerate(old_axis.named) if name in rows]
    now = [rows[old_axis.named[row][1]] for row in then]
    return Bars(old.left[then], old.right[then], new.bottom[now], new.top[now], None, theme.muted)


def _ghost(mark: Mark, theme: Theme) -> Mark:
    assert isinstance(mark, Line | Band | Tube | Points)
    ghost = replace(mark, colour=theme.muted, opacity=mark.opacity * GHOST_OPACITY)
    if isinstance(ghost, Tube) or not ghost.label:
        return ghost
    return replace(ghost, label=f"{ghost.label} (pinned)")


def _spanning(*axes: Axis) -> Axis:
    return replace(axes[0], low=min(it.low for it in axes), high=max(it.high for it in axes))
