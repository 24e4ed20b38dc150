"""Where each plot of a layout goes, so that drawing areas line up and all text has room."""

import itertools
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from engine.plotting.marks import Plot, Subplots
from engine.plotting.page.shapes import Box, Label
from engine.plotting.page.sheet import BODY, SMALL, TITLE, Font, Sheet
from engine.plotting.page.ticks import Values, share_of, ticks_for, value_of

TICK = 3.0
"""The length of a tick, and of the gap after it, in points."""
_LONGEST_UPRIGHT = 7.0
"""Of a name that stands on end, in ems."""
_SEPARATOR = " · "
"""Where a subtitle is broken, if it has to be."""


class Margins(NamedTuple):
    left: float = 0.0
    top: float = 0.0
    right: float = 0.0
    bottom: float = 0.0

    def around(self, box: Box) -> Box:
        return Box(
            box.left - self.left,
            box.top - self.top,
            box.right + self.right,
            box.bottom + self.bottom,
        )


class Placed(NamedTuple):
    """A plot with its drawing `area`, its own `margins`, and the `room` that its text may use."""

    plot: Plot
    area: Box
    margins: Margins
    room: Box

    def across(self, x: Values) -> Values:
        return self.area.left + share_of(self.plot.x, x) * self.area.width

    def down(self, y: Values) -> Values:
        return self.area.bottom - share_of(self.plot.y, y) * self.area.height

    def shares_at(self, across: float, down: float) -> tuple[float, float]:
        area = self.area
        return (across - area.left) / area.width, (area.bottom - down) / area.height

    def data_at(self, across: float, down: float) -> tuple[float, float]:
        x, y = self.shares_at(across, down)
        return value_of(self.plot.x, x), value_of(self.plot.y, y)


@dataclass
class _Cell:
    """A plot or layout, measured: the margins round its drawing area, and its heading's lines."""

    item: Plot | Subplots | None
    margins: Margins
    heading: list[tuple[str, Font, str]]
    rows: "list[list[_Cell]]"


def place(layout: Subplots, box: Box, sheet: Sheet) -> tuple[list[Placed], list[Label]]:
    """The layout's plots within a box, and all their headings."""
    cell = _measured(layout, box.width, box.height, sheet)
    _head(cell, box.width, sheet)
    area = Margins(*(-margin for margin in cell.margins)).around(box)
    parts = list(_placed(cell, area, cell.margins, sheet))
    plots = [part for part in parts if isinstance(part, Placed)]
    return plots, [part for part in parts if isinstance(part, Label)]


def _measured(item: Plot | Subplots | None, width: float, height: float, sheet: Sheet) -> _Cell:
    """`width` and `height` are roughly the room that it will get."""
    if item is None:
        return _Cell(None, Margins(), [], [])
    if isinstance(item, Plot):
        return _Cell(item, _axis_margins(item, width, height, sheet), [], [])
    if not any(item.cells):
        return _Cell(item, Margins(), [], [])
    widths = _shares(item.widths, max(map(len, item.cells)))
    rows = [
        [
            _measured(cell, width * part, height * share, sheet)
            for part, cell in itertools.zip_longest(widths, row)
        ]
        for row, share in zip(item.cells, _shares(item.heights, len(item.cells)), strict=True)
    ]
    columns = [_widest(column) for column in zip(*rows, strict=True)]
    taken = sum(column.left + column.right + sheet.em for column in columns) - sheet.em
    for row in rows:
        for cell, part, column in zip(row, widths, columns, strict=True):
            _head(cell, (width - taken) * part + column.left + column.right, sheet)
    top, bottom = _widest(rows[0]).top, _widest(rows[-1]).bottom
    return _Cell(item, Margins(columns[0].left, top, columns[-1].right, bottom), [], rows)


def _head(cell: _Cell, width: float, sheet: Sheet) -> None:
    """Give a cell its title and subtitle, and room above it for them."""
    item = cell.item
    if item is None or not (item.title or item.subtitle):
        return
    subtitle, parts = item.subtitle, item.subtitle.split(_SEPARATOR)
    if len(parts) > 1 and "\n" not in subtitle and sheet.width(subtitle, SMALL) > width:
        half = (len(parts) + 1) // 2
        subtitle = "\n".join(map(_SEPARATOR.join, (parts[:half], parts[half:])))
    cell.heading = [(item.title, TITLE, item.title_colour or sheet.theme.ink)] * bool(item.title)
    cell.heading += [
        (line, SMALL, sheet.theme.muted) for line in sheet.wrap(subtitle, SMALL, width, 2)
    ]
    above = sum(sheet.line_height(font) for _, font, _ in cell.heading) + 3 * sheet.point
    cell.margins = cell.margins._replace(top=cell.margins.top + above)


def _axis_margins(plot: Plot, width: float, height: float, sheet: Sheet) -> Margins:
    if not plot.framed:
        return Margins()
    left = bottom = TICK * sheet.point
    if plot.y.labelled and plot.y.ticks != ():
        named = plot.y.ticks
        ticks = ticks_for(plot.y, round(height), False, sheet) if named is None else named
        widest = max((sheet.width(text, SMALL) for _, text in ticks), default=0)
        # Numbers get room for four figures at least, so the margin stays put as they change.
        widest = max(widest, 1.7 * sheet.em) if named is None else min(widest, 0.33 * width)
        left += TICK * sheet.point + widest
    if plot.x.labelled and plot.x.ticks != ():
        bottom += max(sheet.line_height(SMALL), _upright_names(plot, width - left, height, sheet))
    left += (sheet.line_height(BODY) + 2 * sheet.point) * bool(plot.y.label)
    bottom += sheet.line_height(BODY) * bool(plot.x.label)
    return Margins(left, 3 * sheet.point, 5 * sheet.point, bottom)


def _upright_names(plot: Plot, width: float, height: float, sheet: Sheet) -> float:
    """The height that a category's names need, if they are too long to lie side by side."""
    if not plot.x.levels or not plot.x.ticks:
        return 0.0
    widest = max(sheet.width(text, SMALL) for _, text in plot.x.ticks)
    each = (min(width, height) if plot.square else width) / (plot.x.high - plot.x.low)
    fits = each > min(widest + 0.5 * sheet.em, 6 * sheet.em)
    return 0.0 if fits else min(widest, _LONGEST_UPRIGHT * sheet.em)


def _widest(cells: Sequence[_Cell]) -> Margins:
    return Margins(*map(max, zip(*(cell.margins for cell in cells), strict=True)))


def _shares(weights: tuple[float, ...], count: int) -> list[float]:
    filled = (*weights, *[1.0] * count)[:count]
    return [weight / sum(filled) for weight in filled]


def _placed(cell: _Cell, area: Box, margins: Margins, sheet: Sheet) -> Iterator[Placed | Label]:
    """`margins` are those that the cell shares with its row and column."""
    room = margins.around(area)
    if isinstance(cell.item, Plot):
        side = max(round(min(area.width, area.height)), 1)
        area = (_centred(area, side, side) if cell.item.square else area).snapped()
        yield Placed(cell.item, area, cell.margins, room)
    elif isinstance(cell.item, Subplots) and any(cell.rows):
        area = yield from _tiled(cell.item, cell.rows, area, sheet)
    y = area.top - margins.top
    for text, font, colour in cell.heading:
        text = sheet.abridge(text, font, room.width)
        x = min(area.left, room.right - sheet.width(text, font))
        yield sheet.label(x, y + sheet.line_height(font) / 2, text, font, colour)
        y += sheet.line_height(font)


def _tiled(
    layout: Subplots, rows: list[list[_Cell]], area: Box, sheet: Sheet
) -> Generator[Placed | Label, None, Box]:
    """Place a layout's cells, and return the part of `area` that they take."""
    by_row = [_widest(row) for row in rows]
    by_column = [_widest(column) for column in zip(*rows, strict=True)]
    hairline = max(1, round(1.2 * sheet.point))
    gap_x, gap_y = (hairline, hairline) if layout.tight else (sheet.em, 0.6 * sheet.em)
    gaps_x = [one.right + gap_x + other.left for one, other in itertools.pairwise(by_column)]
    gaps_y = [one.bottom + gap_y + other.top for one, other in itertools.pairwise(by_row)]
    widths = [(area.width - sum(gaps_x)) * part for part in _shares(layout.widths, len(by_column))]
    heights = [(area.height - sum(gaps_y)) * part for part in _shares(layout.heights, len(rows))]
    equal = not layout.widths and not layout.heights
    if layout.tight and equal and all(plot.square for plot in layout.plots()):
        side = max(1, min(widths[0], heights[0]))
        area = _centred(area, side * len(widths) + sum(gaps_x), side * len(rows) + sum(gaps_y))
        widths, heights = [int(side)] * len(widths), [int(side)] * len(rows)
    top = area.top
    for row, height, gap_below, beside in zip(rows, heights, [*gaps_y, 0], by_row, strict=True):
        left = area.left
        for cell, width, gap, above in zip(row, widths, [*gaps_x, 0], by_column, strict=True):
            shared = Margins(above.left, beside.top, above.right, beside.bottom)
            yield from _placed(cell, Box(left, top, left + width, top + height), shared, sheet)
            left += width + gap
        top += height + gap_below
    return area


def _centred(area: Box, width: float, height: float) -> Box:
    left = round(area.left + (area.width - width) / 2)
    top = round(area.top + (area.height - height) / 2)
    return Box(left, top, left + width, top + height)
