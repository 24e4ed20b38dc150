"""What explains a figure's colours: the legend and the colour bar."""

import functools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from engine.plotting.marks import Axis, Figure, Key, Scale
from engine.plotting.page.greys import Pattern, key_patterns, patterned_swatch
from engine.plotting.page.placing import Margins, Placed
from engine.plotting.page.raster import palette
from engine.plotting.page.shapes import Blocks, Box, Dots, Raster, Shape, Stroke
from engine.plotting.page.sheet import BODY, SMALL, Font, Sheet
from engine.plotting.page.ticks import ticks_for
from engine.plotting.page.tracing import DASHES, glyph_for

_FONT = Font(9.5)
_BAR, _GAP, _NUMBERS = 7, 8, 24
"""Widths in points: of the colour bar, the gap before it, and the least room for its numbers."""

Rows = tuple[tuple[tuple[float, Key, str], ...], ...]
"""Rows of entries: where each starts, its key, and its text."""


class Legend(NamedTuple):
    """A figure's keys, set out for the place that they have been given."""

    at: str
    rows: Rows
    width: float
    height: float
    patterns: tuple[tuple[str, Pattern], ...]

    @classmethod
    def of(cls, figure: Figure, box: Box, most: int, sheet: Sheet) -> "Legend":
        """Above or below the plots it takes up to `most` rows, and elsewhere it is a column."""
        keys, at = figure.legend * (figure.legend_at != "none"), figure.legend_at
        if at in ("above", "below"):
            rows = legend_rows(keys, box.width, most, sheet)
        else:
            most = max(1, int(0.7 * box.height / sheet.line_height(BODY)))
            share = 0.4 if at == "beside" else 0.65
            rows = legend_rows(keys, share * box.width, most, sheet, gap=box.width)
        patterns = key_patterns(figure, sheet.theme) if sheet.theme.is_grey else ()
        return cls(at, rows, *_size(rows, sheet), patterns)

    @property
    def is_inside(self) -> bool:
        return self.at.endswith(("left", "right"))

    @property
    def margins(self) -> Margins:
        """The room that it takes from the plots."""
        above, beside, below = (self.at == side for side in ("above", "beside", "below"))
        return Margins(0, self.height * above, self.width * beside, self.height * below)

    def corner(self, taken: Box, plots: list[Placed], sheet: Sheet) -> tuple[float, float]:
        """Its left and top: next to what the plots have `taken`, or in the nearest large one."""
        gap = 4 * sheet.point
        if self.at == "above":
            return taken.left, taken.top - self.height
        if self.at == "below":
            return taken.left, taken.bottom + gap
        if not self.is_inside:
            return taken.right + gap, min(placed.area.top for placed in plots)
        areas = [it.area for it in plots if it.plot.framed] or [
            Box.around([it.area for it in plots])
        ]
        least = max(area.width * area.height for area in areas) / 2
        area = Box.around([it for it in areas if it.width * it.height >= least]).grown(-gap)
        left = area.left if self.at.endswith("left") else area.right - self.width
        return left, area.top if self.at.startswith("top") else area.bottom - self.height + gap


def _swatch_width(key: Key, sheet: Sheet) -> float:
    return (
        15 if key.style in DASHES or key.colour in sheet.theme.models * sheet.theme.is_grey else 9
    ) * sheet.point


@functools.lru_cache(maxsize=64)
def legend_rows(
    keys: tuple[Key, ...], width: float, most: int, sheet: Sheet, gap: float = 0
) -> Rows:
    """The keys wrapped into at most `most` rows. Any beyond those are counted at the end."""
    rows: list[list[tuple[float, Key, str]]] = []
    x = 0.0
    leads = [_swatch_width(key, sheet) + 4 * sheet.point for key in keys]
    texts = sheet.abridge_all([key.label for key in keys], _FONT, width - max(leads, default=0))
    for index, (key, lead, text) in enumerate(zip(keys, leads, texts, strict=True)):
        length = lead + sheet.width(text, _FONT)
        if not rows or x + length > width:
            if len(rows) == most:
                start = rows[-1].pop()[0]
                rows[-1].append((start, Key("", ""), f"+{len(keys) - index + 1} more"))
                break
            rows.append([])
            x = 0
        rows[-1].append((x, key, text))
        x += length + (gap or 1.2 * sheet.em)
    return tuple(map(tuple, rows))


def _size(rows: Rows, sheet: Sheet) -> tuple[float, float]:
    ends = (x + 19 * sheet.point + sheet.width(text, _FONT) for row in rows for x, _, text in row)
    return max(ends, default=0), len(rows) * sheet.line_height(BODY) + 4 * sheet.point * bool(rows)


def legend_shapes(legend: Legend, left: float, top: float, sheet: Sheet) -> Iterator[Shape]:
    if legend.is_inside and legend.rows:
        pad = 2 * sheet.point
        backing = Box(left, top, left + legend.width, top + legend.height - 2 * pad).grown(pad)
        yield Blocks(np.array([backing]), sheet.theme.paper, 0.92, radius=pad)
    for index, row in enumerate(legend.rows):
        y = round(top + (index + 0.5) * sheet.line_height(BODY))
        for start, key, text in row:
            x, width = round(left + start), _swatch_width(key, sheet)
            if key.colour:
                box = Box(x, y - 4.5 * sheet.point, x + width, y + 4.5 * sheet.point)
                pattern = dict(legend.patterns).get(key.colour)
                if pattern and key.opacity == 1:
                    yield from patterned_swatch(key, pattern, box, sheet)
                else:
                    yield _swatch(key, box, sheet)
                x += round(width + 4 * sheet.point)
            yield sheet.label(x, y, text, _FONT, sheet.theme.ink)


def _swatch(key: Key, box: Box, sheet: Sheet) -> Shape:
    y = (box.top + box.bottom) / 2
    if key.style == "fill":
        return Blocks(np.array([box.snapped()], float), key.colour, key.opacity, radius=sheet.point)
    if key.style in DASHES:
        ends = np.array([(box.left, y), (box.right, y)])
        return Stroke(ends, key.colour, key.width * sheet.point, DASHES[key.style], key.opacity)
    glyph = glyph_for(key.style, 5.5 * sheet.point, key.colour, None, key.opacity, sheet.point)
    return Dots(np.array([((box.left + box.right) / 2, y)]), glyph)


def bar_width(scale: Scale, height: float, sheet: Sheet) -> float:
    """The room that a colour bar takes beside the plots."""
    ticks = ticks_for(Axis(scale.low, scale.high), round(height), False, sheet)
    numbers = max((sheet.width(text, SMALL) + 4 * sheet.point for _, text in ticks), default=0)
    label = sheet.line_height(BODY) * bool(scale.label)
    return (_GAP + _BAR) * sheet.point + max(numbers, _NUMBERS * sheet.point) + label


def bar_shapes(scale: Scale, room: Box, sheet: Sheet) -> Iterator[Shape]:
    left = room.left + _GAP * sheet.point
    bar = Box(left, room.top, left + _BAR * sheet.point, room.bottom).snapped()
    yield Raster(np.ascontiguousarray(palette(scale.colours)[-2::-1, None]), bar)
    for share, text in ticks_for(Axis(scale.low, scale.high), bar.height, False, sheet):
        y = bar.bottom - share * bar.height
        yield sheet.label(bar.right + 3 * sheet.point, y, text, SMALL, sheet.theme.muted)
    if scale.label:
        text = sheet.abridge(scale.label, BODY, bar.height + sheet.em)
        x, y = room.right - sheet.line_height(BODY) / 2, (bar.top + bar.bottom) / 2
        yield sheet.label(x, y, text, BODY, sheet.theme.ink, 0.5, upright=True)
