"""Whether a figure can be read in its room, and what it gives up if not."""

import itertools
import re
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from engine.plotting.arrange import Arrangement, arrange
from engine.plotting.marks import Figure, Plot, Subplots, Text
from engine.plotting.page.placing import Placed
from engine.plotting.page.shapes import Box, Label, Shape
from engine.plotting.page.sheet import BODY, Sheet
from engine.plotting.transforms import each_plot

DETAILS = ("any footnote", "subtitles")
"""In the order in which they go."""
_LEAST_SIDE, _LEAST_STRIP, _LEAST_TILE = 4.0, 1.5, 2.0
"""In ems: of the largest plot, of any other with a scale, and of a mosaic's tile."""
_LONG_NAME, _MANY_KEYS = 36, 12
_MORE = re.compile(r"\+\d+ more")


def without(figure: Figure, count: int) -> Figure:
    """The figure less the first `count` of the `DETAILS`."""
    if count > 0 and figure.note_at == "under":
        figure = replace(figure, note_at="none")
    return replace(figure, layout=_without_subtitles(figure.layout)) if count > 1 else figure


def _without_subtitles(layout: Subplots) -> Subplots:
    def bare(cell: Plot | Subplots | None) -> Plot | Subplots | None:
        if isinstance(cell, Subplots):
            return _without_subtitles(cell)
        return cell and replace(cell, subtitle="")

    return replace(layout, subtitle="", cells=tuple(tuple(map(bare, row)) for row in layout.cells))


def is_cut(figure: Figure, box: Box, sheet: Sheet) -> bool:
    """Whether a footnote, a short legend, or a heading or axis label of usual length is cut."""
    arranged = _lettering(figure, box, sheet)
    around = [it for it in arranged.surround if isinstance(it, Label)]
    within = (it for shapes in arranged.by_plot.values() for it in shapes if isinstance(it, Label))
    names = [*around, *(it for it in within if it.size == BODY.size * sheet.point)]
    # A long name loses its middle, on any page.
    if any("…" in it.text and (it.text[-1] == "…" or len(it.text) < _LONG_NAME) for it in names):
        return True
    return len(figure.legend) <= _MANY_KEYS and any(_MORE.fullmatch(it.text) for it in around)


def _lettering(figure: Figure, box: Box, sheet: Sheet) -> Arrangement:
    """Words inside axes are left out: they follow the data, and may meet on any page."""

    def words(plot: Plot) -> Plot:
        marks = (mark for mark in plot.marks if isinstance(mark, Text) and not plot.framed)
        return replace(plot, marks=(*marks, *plot.named_lines), notes=())

    return arrange(each_plot(figure, words), box, sheet)


def is_crowded(figure: Figure, box: Box, sheet: Sheet) -> bool:
    """Whether a plot is too small to read, or text runs into other text or out of the box."""
    arranged = _lettering(figure, box, sheet)
    if not (arranged.plots and figure.has_text):
        return False
    largest = max(arranged.plots, key=lambda placed: min(placed.area.width, placed.area.height))
    if any(_is_small(placed, placed is largest, sheet) for placed in arranged.plots):
        return True
    inks = [_ink(it, sheet) for it in arranged.shapes if isinstance(it, Label) and it.text.strip()]
    return bool(_covered(inks).any()) or Box.around([*inks, box]) != box


def uncluttered(shapes: list[Shape], sheet: Sheet) -> list[Shape]:
    """The last resort: without the lines of text that later ones would be written over."""
    places = [place for place, shape in enumerate(shapes) if isinstance(shape, Label)]
    inks = [_ink(shape, sheet) for shape in shapes if isinstance(shape, Label)]
    lost = set(itertools.compress(places, _covered(inks)))
    return [shape for place, shape in enumerate(shapes) if place not in lost]


def _covered(boxes: list[Box]) -> NDArray[np.bool_]:
    """Whether each meets a later one."""
    left, top, right, bottom = np.reshape(boxes, (-1, 4)).T
    meets = (left[:, None] < right) & (top[:, None] < bottom)
    return np.asarray(np.triu(meets & meets.T, 1).any(axis=1))


def _is_small(placed: Placed, is_largest: bool, sheet: Sheet) -> bool:
    plot, side = placed.plot, min(placed.area.width, placed.area.height) / sheet.em
    if plot.square and not plot.framed:
        return side < _LEAST_TILE and bool(plot.title)
    return side < (
        _LEAST_SIDE if is_largest else _LEAST_STRIP * (plot.framed and plot.y.ticks != ())
    )


def _ink(label: Label, sheet: Sheet) -> Box:
    """From the baseline to the height of capitals."""
    length = sheet.measure(label.text, label.bold, *[True] * label.italic) * label.size - 1
    before, height = label.align * length, 0.7 * label.size
    if label.upright:
        return Box(label.x - height, label.y + before - length, label.x, label.y + before)
    return Box(label.x - before, label.y - height, label.x - before + length, label.y)
