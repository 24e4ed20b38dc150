"""Curves' names, written beside their right ends, in the margin of their plot."""

import functools
import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from engine.plotting.marks import CurveName, Figure, Key, Line, Plot
from engine.plotting.page.shapes import Box, Shape, Stroke
from engine.plotting.page.sheet import SMALL, Font, Sheet
from engine.plotting.page.ticks import share_of
from engine.plotting.transforms import each_plot, unnamed

_GAP = 1.0
"""In ems, between a plot and its names. A leader or an arrow lies there."""
_LEADING, _APART = 1.0, 0.2
"""In ems: from one line of a name to the next, and the space between two names."""
_UNBROKEN_SHARE = 0.16
"""A name wider than this share of the plot's room takes two lines, if the height allows."""
_FULLEST = 0.85
"""The share of a plot's height that its names may fill."""
_LEAST_WIDTH, _LEAST_RATIO = 9.0, 1.8
"""What must be left for the plot: in ems, and against its names."""
_MOST_NAMES, _WIDEST_NAME = 10, 12.0
_PAUSE = re.compile(r"(?<=[,:]) | (?=\(.*\)$)")
_BETWEEN_WORDS = re.compile(r"(?<=\w) (?=\w)")


@functools.lru_cache(maxsize=256)
def names_margin(names: tuple[CurveName, ...], width: float, height: float, sheet: Sheet) -> float:
    """What they need, at the right of a plot that has roughly this room."""
    broken = [_lines(name, _UNBROKEN_SHARE * width, sheet) for name in names]
    if _height(broken, sheet) > _FULLEST * (height - 4 * sheet.em):
        broken = [(name.text,) for name in names]
    pairs = zip(names, broken, strict=True)
    widest = max(sheet.width(line, _font(name)) for name, lines in pairs for line in lines)
    return math.ceil(_GAP * sheet.em + widest + 1)


def names_fit(plot: Plot, area: Box, margin: float, sheet: Sheet) -> bool:
    return not (names := plot.names) or _fit(names, area, margin, sheet)


@functools.lru_cache(maxsize=256)
def _fit(names: tuple[CurveName, ...], area: Box, margin: float, sheet: Sheet) -> bool:
    lines = [_lines(name, margin - _GAP * sheet.em, sheet) for name in names]
    return (
        len(names) <= _MOST_NAMES
        and margin <= (_GAP + _WIDEST_NAME) * sheet.em
        and area.width >= max(_LEAST_WIDTH * sheet.em, _LEAST_RATIO * margin)
        and _height(lines, sheet) <= _FULLEST * area.height
    )


def with_names_in_legend(figure: Figure) -> Figure:
    """For when they do not fit."""
    lines = [line for plot in figure.layout.plots() for line in plot.named_lines]
    keys = figure.curve_keys or dict.fromkeys(
        Key(it.name, it.colour, it.dash, width=it.width) for it in lines
    )

    def bare(plot: Plot) -> Plot:
        marks = tuple(unnamed(plot.marks))
        return replace(plot, marks=marks, held_names=None)

    return replace(each_plot(figure, bare), legend=(*keys, *figure.legend), curve_keys=())


def name_shapes(plot: Plot, area: Box, margin: float, sheet: Sheet) -> Iterator[Shape]:
    """Each as near to its curve as the others allow. An arrow points to one off the axis."""
    ends = [(end, line) for line in plot.named_lines if not math.isnan(end := _end(line, plot))]
    if not ends or plot.held_names == ():
        return
    ends.sort(key=lambda pair: -pair[0])
    em, step = sheet.em, _LEADING * sheet.em
    texts = [_fitted(line.curve_name, margin - _GAP * em, sheet) for _, line in ends]
    levels = [area.bottom - min(max(end, 0.0), 1.0) * area.height for end, _ in ends]
    heights = [len(lines) * step + _APART * em for lines in texts]
    middles = spread(levels, heights, area.top - 0.4 * em, area.bottom + 0.4 * em)
    leaders = defaultdict[str, list[tuple[float, float]]](list)
    for (end, line), lines, level, middle in zip(ends, texts, levels, middles, strict=True):
        middle = round(middle)
        if -0.01 <= end <= 1.01:
            leader = (area.right + 0.15 * em, round(level)), (area.right + 0.8 * em, middle)
            leaders[line.colour] += *leader, (math.nan, math.nan)
        else:
            x, arrow = area.right + _GAP * em / 2, "↑" if end > 1 else "↓"
            yield sheet.label(x, middle, arrow, SMALL, line.colour, 0.5)
        for place, text in enumerate(lines):
            y = middle + (place - (len(lines) - 1) / 2) * step
            yield sheet.label(area.right + _GAP * em, y, text, _font(line.curve_name), line.colour)
    # One shape for each colour, as each costs the window an item to update.
    for colour in sorted(leaders):
        yield Stroke(np.array(leaders[colour]), colour, sheet.hairline, opacity=0.6)


def spread(wanted: Sequence[float], sizes: Sequence[float], low: float, high: float) -> list[float]:
    """Middles for things in a row, in their order and clear of each other, from `low` to `high`.

    Less the sizes before each, that is an isotonic regression: adjacent violators are pooled.
    """
    offsets = [sum(sizes[:place]) + size / 2 for place, size in enumerate(sizes)]
    pools: list[tuple[float, int]] = []
    for middle, offset in zip(wanted, offsets, strict=True):
        total, count = middle - offset, 1
        while pools and pools[-1][0] / pools[-1][1] > total / count:
            more, others = pools.pop()
            total, count = total + more, count + others
        pools.append((total, count))
    starts = (total / count for total, count in pools for _ in range(count))
    last = high - sum(sizes)
    return [max(min(start, last), low) + it for start, it in zip(starts, offsets, strict=True)]


def _end(line: Line, plot: Plot) -> float:
    """How far up the axis a curve ends, or leaves the view. NaN if none of it lies across that."""
    x, y = line.x, line.y
    if len(x) and plot.x.low <= x[-1] <= plot.x.high and math.isfinite(y[-1]):
        return float(share_of(plot.y, y[-1]))
    known = np.isfinite(x + y)
    across = share_of(plot.x, x[known])
    if not len(across) or across[0] > 1 or across[-1] < 0:
        return math.nan
    return float(np.interp(1.0, across, share_of(plot.y, y[known])))


def _font(name: CurveName) -> Font:
    return Font(SMALL.size, name.is_main)


@functools.lru_cache(maxsize=512)
def _lines(name: CurveName, room: float, sheet: Sheet) -> tuple[str, ...]:
    """One line, or else two: parted at a comma or the like, or else as evenly as can be."""
    text, font = name.text, _font(name)
    breaks = list(_PAUSE.finditer(text))[-1:] or list(_BETWEEN_WORDS.finditer(text))
    if not breaks or sheet.width(text, font) <= room:
        return (text,)
    halves = ((text[: it.start()], text[it.end() :]) for it in breaks)
    return min(halves, key=lambda two: max(sheet.width(half, font) for half in two))


@functools.lru_cache(maxsize=512)
def _fitted(name: CurveName, room: float, sheet: Sheet) -> list[str]:
    """In a drag a name may outgrow the room that is held for it, and can use the page's edge."""
    return [sheet.elide(it, _font(name), room + 0.5 * sheet.em) for it in _lines(name, room, sheet)]


def _height(names: Sequence[Sequence[str]], sheet: Sheet) -> float:
    return sum(len(lines) * _LEADING + _APART for lines in names) * sheet.em
