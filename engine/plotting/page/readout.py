"""What lies under the pointer, and the card that says so."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Floats
from engine.plotting.marks import Axis, Band, ClassColours, Handle, Image, Line, Plot, Points, Spot
from engine.plotting.page.placing import Placed
from engine.plotting.page.shapes import Blocks, Box, Dots, Shape
from engine.plotting.page.sheet import Font, Sheet
from engine.plotting.page.ticks import quietly, value_text
from engine.plotting.page.tracing import glyph_for, positions
from engine.wording import number_text

_FONT = Font(9.5)
_REACH = 6.0
"""How near the pointer must be to a point or a handle, in points."""
_MOST_ROWS = 14


@dataclass(frozen=True)
class Reading:
    """One row of a read-out. `at` is where on the page the value was read."""

    name: str
    value: str = ""
    colour: str | None = None
    at: tuple[float, float] | None = None


def spot_at(placed: Placed, across: float, down: float) -> Spot | None:
    x, y = placed.data_at(across, down)
    return next((spot for spot in reversed(placed.plot.spots) if _within(spot.extent, x, y)), None)


def handle_at(placed: Placed, across: float, down: float, sheet: Sheet) -> Handle | None:
    def distance(handle: Handle) -> float:
        rise = 0.0 if handle.y is None else placed.down(handle.y) - down
        return float(np.hypot(placed.across(handle.x) - across, rise))

    nearest = min(placed.plot.handles, key=distance, default=None)
    return nearest if nearest and distance(nearest) <= _REACH * sheet.point else None


@quietly
def row_at(placed: Placed, across: float, down: float, sheet: Sheet) -> int | None:
    """The number of the nearest row, if one is in reach."""
    rows = placed.plot.rows
    if rows is None or not len(rows.numbers):
        return None
    distances = np.fmin(np.hypot(*(positions(placed, rows.x, rows.y) - (across, down)).T), np.inf)
    nearest = distances.argmin()
    return int(rows.numbers[nearest]) if distances[nearest] <= _REACH * sheet.point else None


def named(placed: Placed, plots: list[Placed]) -> Placed:
    """The plot with the axis labels that it leaves to those linked with it."""

    def labelled(axis: Axis, others: list[Axis]) -> Axis:
        labels = (other.label for other in others if axis.link and other.link == axis.link)
        return replace(axis, label=axis.label or next(filter(None, labels), ""))

    x = labelled(placed.plot.x, [other.plot.x for other in plots])
    y = labelled(placed.plot.y, [other.plot.y for other in plots])
    return replace(placed, plot=replace(placed.plot, x=x, y=y))


@quietly
def readings(placed: Placed, across: float, down: float, sheet: Sheet) -> list[Reading]:
    """A spot's text; or else a near point; or else the lines and bands there; or else the image."""
    spot = spot_at(placed, across, down)
    if spot and spot.readout:
        return [Reading(line) for line in spot.readout.splitlines()]
    x, y = placed.data_at(across, down)
    point, number = _near_point(placed, across, down, sheet), row_at(placed, across, down, sheet)
    if number is not None:
        first, *values = point or [Reading("row")]
        joint = " " if first.name.split()[-1:] == ["row"] else ", row "
        return [replace(first, name=f"{first.name}{joint}{number:,}"), *values]
    return point or _along_curves(placed, x, across) or _in_image(placed.plot, x, y)


def _within(extent: tuple[float, float, float, float], x: float, y: float) -> bool:
    return min(extent[:2]) <= x <= max(extent[:2]) and min(extent[2:]) <= y <= max(extent[2:])


def _coordinates(plot: Plot, *values: float) -> list[Reading]:
    axes = zip((plot.x, plot.y), "xy", values, strict=False)
    return [Reading(axis.label or name, value_text(axis, value)) for axis, name, value in axes]


def _near_point(placed: Placed, across: float, down: float, sheet: Sheet) -> list[Reading]:
    plot, found, least = placed.plot, [], _REACH * sheet.point
    for mark in plot.marks:
        if isinstance(mark, Points) and mark.label and len(mark.x):
            xy = positions(placed, mark.x, mark.y)
            distances = np.fmin(np.hypot(xy[:, 0] - across, xy[:, 1] - down), np.inf)
            index = distances.argmin()
            if distances[index] <= least:
                least = distances[index]
                found = [Reading(mark.label, "", mark.colour, tuple(xy[index]))]
                x, y = _unjittered(plot.x, mark.x[index]), _unjittered(plot.y, mark.y[index])
                found += _coordinates(plot, x, y)
    return found


def _unjittered(axis: Axis, place: float) -> float:
    return min(axis.discrete, key=lambda value: abs(value - place), default=place)


def _nearest(placed: Placed, x: Floats, across: float) -> int | None:
    """The index of the curve's point nearest to the pointer, unless the curve ends short of it."""
    offsets = placed.across(np.asarray(x)) - across
    if not ((offsets <= 3).any() and (offsets >= -3).any()):
        return None
    return int(np.nanargmin(np.abs(offsets)))


def _along_curves(placed: Placed, x: float, across: float) -> list[Reading]:
    plot, rows = placed.plot, []
    read_at = []
    for mark in plot.marks:
        if not isinstance(mark, Line | Band) or not mark.label:
            continue
        if (index := _nearest(placed, mark.x, across)) is None:
            continue
        ends = [mark.y[index]] if isinstance(mark, Line) else [mark.low[index], mark.high[index]]
        if np.isfinite(ends).all():
            level = isinstance(mark, Line) and len(mark.x) == 2 and mark.y[0] == mark.y[1]
            read_at += [] if level else [mark.x[index]]
            at = (across if level else placed.across(mark.x[index]), placed.down(ends[0]))
            values = np.diff(ends) if isinstance(mark, Band) and mark.stacked else ends
            text = " to ".join(value_text(plot.y, value) for value in values)
            rows.append(Reading(mark.label, text, mark.colour, at if len(ends) == 1 else None))
    position = min(read_at, key=lambda value: abs(value - x), default=x)
    return _coordinates(plot, position) + rows if rows else []


def _in_image(plot: Plot, x: float, y: float) -> list[Reading]:
    for mark in reversed(plot.marks):
        if (
            isinstance(mark, Image)
            and mark.label
            and mark.values.size
            and _within(mark.extent, x, y)
        ):
            left, right, bottom, top = mark.extent
            rows, columns = mark.values.shape[:2]
            row = min(int((y - bottom) / (top - bottom) * rows), rows - 1)
            value = mark.values[row, min(int((x - left) / (right - left) * columns), columns - 1)]
            if np.isnan(value).any():
                continue
            if not isinstance(mark.scale, ClassColours):
                return [*_coordinates(plot, x, y), Reading(mark.label, number_text(value))]
            names, colours = mark.scale.names, mark.scale.colours
            likeliest = np.argsort(-value, kind="stable")[:4]
            shares = [Reading(names[i], f"{value[i]:.0%}", colours[i]) for i in likeliest]
            return [Reading(mark.label), *_coordinates(plot, x, y), *shares]
    return []


def card_shapes(
    rows: list[Reading], placed: Placed, across: float, down: float, page: Box, sheet: Sheet
) -> Iterator[Shape]:
    """The read-out beside the pointer and within the page, with a dot wherever a value was read."""
    theme, point, step = sheet.theme, sheet.point, sheet.line_height(_FONT)
    for row in rows:
        if row.at and row.colour and placed.area.grown(1).holds(*row.at):
            yield Dots(
                np.array([row.at]),
                glyph_for("circle", 6.5 * point, row.colour, theme.paper, 1, point),
            )
    rows = rows[: max(1, min(_MOST_ROWS, int(page.height / step) - 1))]
    pad, indent = 6 * point, 9 * point * any(row.colour for row in rows)
    values = max(sheet.width(row.value, _FONT) + 10 * point * bool(row.value) for row in rows)
    room = min(page.width - 2 * pad, 44 * sheet.em) - indent - values
    names = sheet.abridge_all([row.name for row in rows], _FONT, room)
    width = 2 * pad + indent + max(sheet.width(name, _FONT) for name in names) + values
    height, away = len(rows) * step + pad, 1.4 * sheet.em
    left = across + away if across + away + width < page.right else across - away - width
    top = down + away if down + away + height < page.bottom else down - away - height
    left, top = max(left, page.left), max(top, page.top)
    card = np.array([Box(left, top, left + width, top + height).snapped()], float)
    yield Blocks(card, theme.paper, 0.95, radius=3 * point)
    yield Blocks(card, None, 0.5, theme.muted, sheet.hairline, radius=3 * point)
    for index, (row, name) in enumerate(zip(rows, names, strict=True)):
        y = top + pad / 2 + (index + 0.5) * step
        if row.colour:
            glyph = glyph_for("circle", 5.5 * point, row.colour, None, 1, point)
            yield Dots(np.array([(left + pad + 3 * point, y)]), glyph)
        yield sheet.label(
            left + pad + indent, y, name, _FONT, theme.muted if row.value else theme.ink
        )
        yield sheet.label(left + width - pad, y, row.value, _FONT, theme.ink, align=1.0)
