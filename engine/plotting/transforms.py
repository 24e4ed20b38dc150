"""Changes to a finished figure. Each returns the same object if it has nothing to change."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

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
    Scale,
    Subplots,
    Tube,
)
from engine.plotting.theme import Theme

T = TypeVar("T")

GHOST_OPACITY = 0.55


def each_plot(figure: Figure, change: Callable[[Plot], Plot]) -> Figure:
    """The figure with `change` applied to each of its plots."""
    return _with(figure, layout=_visited(figure.layout, change))


def unnamed(marks: Iterable[Mark]) -> list[Mark]:
    """The marks, with no names at the ends of their curves."""
    return [replace(it, name="") if type(it) is Line and it.name else it for it in marks]


def named_once(row: Sequence[Plot]) -> tuple[Plot, ...]:
    """Of like plots side by side, the last names the curves for all."""
    return *(replace(plot, marks=tuple(unnamed(plot.marks))) for plot in row[:-1]), *row[-1:]


def held(figure: Figure, earlier: Figure) -> Figure:
    """The figure on the axes and colour scales of an earlier one, so that change can be seen."""
    before = {plot.key: plot for plot in earlier.layout.plots()}

    def hold(plot: Plot) -> Plot:
        old = before.get(plot.key)
        if old is None:
            return plot
        scales = (mark.scale for mark in old.marks if isinstance(mark, Image))
        marks = tuple(
            _with(mark, scale=_held_scale(mark.scale, next(scales, None)))
            if isinstance(mark, Image)
            else mark
            for mark in (*old.marks[: plot.backdrop], *plot.marks[plot.backdrop :])
        )
        x, y, names = _held_axis(plot.x, old.x), _held_axis(plot.y, old.y), old.names
        return _with(plot, x=x, y=y, marks=marks, held_names=None if names == plot.names else names)

    note = earlier.held_note or earlier.note
    scale = _held_scale(figure.scale, earlier.scale)
    held_note = "" if note == figure.note else note
    return _with(each_plot(figure, hold), scale=scale, held_note=held_note)


def with_ghosts(figure: Figure, pinned: Figure, theme: Theme) -> Figure:
    """The figure over faint copies of a pinned one's curves, on axes that have room for both."""
    before = {plot.key: plot for plot in pinned.layout.plots()}

    def haunt(plot: Plot) -> Plot:
        old = before.get(plot.key)
        if old is None or not (_alike(plot.x, old.x) and _alike(plot.y, old.y)):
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
            outlines = (replace(it, colour=None, edge=theme.muted) for it in bars)
            return replace(plot, x=_spanning(plot.x, old.x), marks=(*plot.marks, *outlines))
        ghosts = [_ghost(mark, theme) for mark in old.marks if isinstance(mark, Line | Band | Tube)]
        ghosts = unnamed(ghosts)
        if not ghosts:
            return plot
        # Heatmaps are opaque, so ghosts lie just above them and beneath everything else.
        images = [place for place, mark in enumerate(plot.marks, 1) if isinstance(mark, Image)]
        floor = max(images, default=0)
        y = _spanning(plot.y, old.y)
        return replace(plot, y=y, marks=(*plot.marks[:floor], *ghosts, *plot.marks[floor:]))

    haunted = each_plot(figure, haunt)
    if haunted is figure:
        return figure
    return replace(haunted, legend=(*figure.legend, Key("Pinned", theme.muted, "fill", 0.4)))


def _visited(
    cell: Subplots | Plot | None, change: Callable[[Plot], Plot]
) -> Subplots | Plot | None:
    if not isinstance(cell, Subplots):
        return change(cell) if cell else None
    rows = tuple(tuple(_visited(inner, change) for inner in row) for row in cell.cells)
    return _with(cell, cells=rows)


def _ghost(mark: Mark, theme: Theme) -> Mark:
    assert isinstance(mark, Line | Band | Tube | Points)
    ghost = replace(mark, colour=theme.muted, opacity=mark.opacity * GHOST_OPACITY)
    if isinstance(ghost, Tube) or not ghost.label:
        return ghost
    return replace(ghost, label=f"{ghost.label} (pinned)")


def _spanning(axis: Axis, other: Axis) -> Axis:
    return replace(axis, low=min(axis.low, other.low), high=max(axis.high, other.high))


def _alike(axis: Axis, other: Axis) -> bool:
    return (axis.label, axis.kind, axis.ticks) == (other.label, other.kind, other.ticks)


def _held_axis(axis: Axis, old: Axis) -> Axis:
    if axis.follows or axis == old or not _alike(axis, old):
        return axis
    return _with(axis, low=old.low, high=old.high)


def _held_scale(scale: T, old: object) -> T:
    if isinstance(scale, Scale) and isinstance(old, Scale) and scale.label == old.label:
        return _with(scale, low=old.low, high=old.high)
    return scale


def _with(item: T, **parts: Any) -> T:
    for name, part in parts.items():
        if getattr(item, name) != part:
            return type(item)(**vars(item) | parts)
    return item
