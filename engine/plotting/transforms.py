"""Changes to a finished figure. Each returns the same object if it has nothing to change."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from engine.plotting.marks import (
    Axis,
    Figure,
    Image,
    Line,
    Mark,
    Plot,
    Scale,
    Subplots,
)

T = TypeVar("T")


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


def _visited(
    cell: Subplots | Plot | None, change: Callable[[Plot], Plot]
) -> Subplots | Plot | None:
    if not isinstance(cell, Subplots):
        return change(cell) if cell else None
    rows = tuple(tuple(_visited(inner, change) for inner in row) for row in cell.cells)
    return _with(cell, cells=rows)


def _alike(axis: Axis, other: Axis) -> bool:
    return axis.measures_as(other) and axis.named == other.named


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
