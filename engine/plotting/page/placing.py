"""Where each plot of a layout goes, so that drawing areas line up and all text has room."""

import functools
import itertools
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.plotting.marks import Axis, CurveName, Plot, Subplots
from engine.plotting.page.curve_names import names_margin
from engine.plotting.page.rich_text import typeset
from engine.plotting.page.shapes import Box, Label
from engine.plotting.page.sheet import BODY, SMALL, TITLE, Font, Sheet
from engine.plotting.page.ticks import Values, share_of, span, ticks_for, value_of

TICK = 3.0
"""The length of a tick, and of the gap after it, in points."""
_LONGEST_UPRIGHT = 7.0
"""Of a name that stands on end, in ems."""
_SEPARATOR = " · "
"""Where a subtitle is broken, if it has to be."""
_ZEROS = str.maketrans("123456789", "0" * 9)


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


@dataclass
class Placed:
    """A plot with its drawing `area`, its own `margins`, and the `room` that its text may use."""

    plot: Plot
    area: Box
    margins: Margins
    room: Box
    y_label_lines: int = 1

    @functools.cached_property
    def frame(self) -> Floats:
        """(2, 4): for x and for y, the ends of the axis as drawn, and then their pixels."""
        x, y, (left, top, right, bottom) = self.plot.x, self.plot.y, self.area
        return np.array([(*span(x), left, right), (*span(y), bottom, top)], float)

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


class _Outline(NamedTuple):
    """All of a plot or a layout that decides where things go, which holds still in a drag."""

    title: str
    subtitle: str
    stretch: float
    """As in a square plot, or 0 if it takes any shape."""
    axes: tuple[Axis, Axis] | None = None
    cells: "tuple[tuple[_Outline | None, ...], ...]" = ()
    widths: tuple[float, ...] = ()
    heights: tuple[float, ...] = ()
    tight: bool = False
    names: tuple[CurveName, ...] = ()


@dataclass
class _Cell:
    """An outline, measured: the margins round its drawing area, and its heading's width."""

    item: _Outline | None
    margins: Margins
    rows: "list[list[_Cell]]"
    width: float = 0.0
    y_label_lines: int = 1


_Place = tuple[_Cell, Box, Box, float]
"""A cell, its drawing area, its room, and the top of its heading."""


def place(layout: Subplots, box: Box, sheet: Sheet) -> tuple[list[Placed], list[Label]]:
    """The layout's plots within a box, and all their headings."""
    plots, headings = [], []
    items: list[Plot | Subplots] = []
    places = _places(_outline(layout, items), box, sheet)
    for item, (cell, area, room, y) in zip(items, places, strict=True):
        if isinstance(item, Plot):
            plots.append(Placed(item, area, cell.margins, room, cell.y_label_lines))
        for text, font in _heading(item.title, item.subtitle, cell.width, sheet):
            text = sheet.abridge(text, font, room.width)
            x, line = min(area.left, room.right - sheet.width(text, font)), sheet.line_height(font)
            colour = (item.title_colour or sheet.theme.ink) if font is TITLE else sheet.theme.muted
            headings.append(sheet.label(x, y + line / 2, text, font, colour))
            y += line
    return plots, headings


def _outline(item: Plot | Subplots, items: list[Plot | Subplots]) -> _Outline:
    """It also lists the `items` within, each layout after its own cells."""
    # The typeface's digits are all as wide as each other.
    text = item.title, item.subtitle.translate(_ZEROS)
    if isinstance(item, Plot):
        axes = (item.x, item.y) if item.framed else None
        names = tuple(map(_with_zeros, item.names))
        outline = _Outline(*text, item.square * item.stretch, axes, names=names)
    else:
        rows = ([_outline(cell, items) if cell else None for cell in row] for row in item.cells)
        cells = tuple(map(tuple, rows))
        stretch = min((cell.stretch for row in cells for cell in row if cell), default=0)
        outline = _Outline(*text, stretch, None, cells, item.widths, item.heights, item.tight)
    items.append(item)
    return outline


@functools.lru_cache(maxsize=256)
def _with_zeros(name: CurveName) -> CurveName:
    return name._replace(text=name.text.translate(_ZEROS))


@functools.lru_cache(maxsize=64)
def _places(layout: _Outline, box: Box, sheet: Sheet) -> list[_Place]:
    cell = _measured(layout, box.width, box.height, sheet)
    _head(cell, box.width, sheet)
    area = Margins(*(-margin for margin in cell.margins)).around(box)
    return list(_placed(cell, area, cell.margins, sheet))


def _measured(
    item: _Outline | None, width: float, height: float, sheet: Sheet, sharing: int = 1
) -> _Cell:
    """`width` and `height` are roughly its room. So many plots are `sharing` its rows' names."""
    if item and item.axes:
        margins = _axis_margins(item.axes, item.stretch, (width, height), sheet, sharing)
        if item.names:
            margins = margins._replace(right=names_margin(item.names, width, height, sheet))
        lines = _y_label_lines(*item.axes, height, sheet)
        left = margins.left + (lines - 1) * sheet.line_height(BODY)
        return _Cell(item, margins._replace(left=left), [], y_label_lines=lines)
    if item is None or not any(item.cells):
        return _Cell(item, Margins(), [])
    widths = _shares(item.widths, max(map(len, item.cells)))
    rows = [
        [
            _measured(cell, width * part, height * share, sheet, _sharing(cell, row))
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
    return _Cell(item, Margins(columns[0].left, top, columns[-1].right, bottom), rows)


def _sharing(item: _Outline | None, row: Sequence[_Outline | None]) -> int:
    """How many plots of a row lean on this one's upright axis, itself among them."""
    if not (item and item.axes) or item.stretch:
        return 1
    others = (it.axes[1] for it in row if it and it.axes)
    return 1 + sum(not it.labelled and it.ticks == item.axes[1].ticks for it in others)


def _head(cell: _Cell, width: float, sheet: Sheet) -> None:
    """Give a cell room above it for its title and subtitle."""
    if (item := cell.item) and (item.title or item.subtitle):
        lines = _heading(item.title, item.subtitle, width, sheet)
        above = sum(sheet.line_height(font) for _, font in lines) + 3 * sheet.point
        cell.margins, cell.width = cell.margins._replace(top=cell.margins.top + above), width


def _heading(title: str, subtitle: str, width: float, sheet: Sheet) -> list[tuple[str, Font]]:
    if not subtitle:
        return [(title, TITLE)] * bool(title)
    parts = subtitle.split(_SEPARATOR)
    if len(parts) > 1 and "\n" not in subtitle and sheet.width(subtitle, SMALL) > width:
        half = (len(parts) + 1) // 2
        subtitle = "\n".join(map(_SEPARATOR.join, (parts[:half], parts[half:])))
    lines = sheet.wrap(subtitle, SMALL, width, 2)
    return [(title, TITLE)] * bool(title) + [(line, SMALL) for line in lines]


def _axis_margins(
    axes: tuple[Axis, Axis], stretch: float, room: tuple[float, float], sheet: Sheet, sharing: int
) -> Margins:
    (x, y), (width, height) = axes, room
    left = bottom = TICK * sheet.point
    if y.labelled and y.ticks != ():
        ticks = ticks_for(y, round(height), False, sheet) if y.ticks is None else y.ticks
        widest = max((sheet.width(text, SMALL) for _, text in ticks), default=0)
        # Numbers get room for four figures at least, so the margin stays put as they change.
        most = 0.33 * width * sharing
        widest = max(widest, 1.7 * sheet.em) if y.ticks is None else min(widest, most)
        left += TICK * sheet.point + widest
    if x.labelled and x.ticks != ():
        length = min(width - left, stretch * height) if stretch else width - left
        bottom += max(sheet.line_height(SMALL), _upright_names(x, length, sheet))
    left += label_height(y, sheet) + 2 * sheet.point * bool(y.label)
    bottom += label_height(x, sheet)
    return Margins(left, 3 * sheet.point, 5 * sheet.point, bottom)


def label_height(axis: Axis, sheet: Sheet) -> float:
    """Of the line that names an axis, which a formula may make taller."""
    if axis.label and axis.markup:
        return typeset(axis.markup, BODY, sheet.theme.ink, sheet, most=1).height
    return sheet.line_height(BODY) * bool(axis.label)


def _y_label_lines(x: Axis, y: Axis, height: float, sheet: Sheet) -> int:
    """A second line takes little from a low plot, and keeps its label whole."""
    return (
        1 if y.markup else len(sheet.wrap(y.label, BODY, height - label_height(x, sheet), 2)) or 1
    )


def _upright_names(x: Axis, length: float, sheet: Sheet) -> float:
    """The height that a category's names need, if they are too long to lie side by side."""
    if not x.levels or not x.ticks:
        return 0.0
    widest = max(sheet.width(text, SMALL) for _, text in x.ticks)
    each = length / (x.high - x.low) * len(x.levels) / len(x.ticks)
    fits = each > min(widest + 0.5 * sheet.em, 6 * sheet.em)
    return 0.0 if fits else min(widest, _LONGEST_UPRIGHT * sheet.em)


def _widest(cells: Sequence[_Cell]) -> Margins:
    return Margins(*map(max, zip(*(cell.margins for cell in cells), strict=True)))


def _shares(weights: tuple[float, ...], count: int) -> list[float]:
    filled = (*weights, *[1.0] * count)[:count]
    return [weight / sum(filled) for weight in filled]


def _placed(cell: _Cell, area: Box, margins: Margins, sheet: Sheet) -> Iterator[_Place]:
    """`margins` are those that the cell shares with its row and column."""
    if cell.item is None:
        return
    room = margins.around(area)
    if cell.rows:
        area = yield from _tiled(cell.item, cell.rows, area, sheet)
    else:
        if cell.item.stretch:
            area = _centred(area, *map(round, _squared(area.width, area.height, cell.item.stretch)))
        area = area.snapped()
    yield cell, area, room, area.top - margins.top


def _tiled(
    layout: _Outline, rows: list[list[_Cell]], area: Box, sheet: Sheet
) -> Generator[_Place, None, Box]:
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
    if layout.tight and equal and layout.stretch:
        wide, high = _squared(widths[0], heights[0], layout.stretch)
        area = _centred(area, wide * len(widths) + sum(gaps_x), high * len(rows) + sum(gaps_y))
        widths, heights = [int(wide)] * len(widths), [int(high)] * len(rows)
    top = area.top
    for row, height, gap_below, beside in zip(rows, heights, [*gaps_y, 0], by_row, strict=True):
        left = area.left
        for cell, width, gap, above in zip(row, widths, [*gaps_x, 0], by_column, strict=True):
            shared = Margins(above.left, beside.top, above.right, beside.bottom)
            yield from _placed(cell, Box(left, top, left + width, top + height), shared, sheet)
            left += width + gap
        top += height + gap_below
    return area


def _squared(width: float, height: float, stretch: float) -> tuple[float, float]:
    longest = stretch * max(1, min(width, height))
    return max(1, min(width, longest)), max(1, min(height, longest))


def _centred(area: Box, width: float, height: float) -> Box:
    left = round(area.left + (area.width - width) / 2)
    top = round(area.top + (area.height - height) / 2)
    return Box(left, top, left + width, top + height)
