"""A figure laid out on a page. The window and the exporter paint the same arrangement."""

import functools
import itertools
from collections.abc import Callable, Hashable, Iterator
from typing import NamedTuple

from engine.plotting.marks import Figure, Key
from engine.plotting.page.axes import axis_shapes
from engine.plotting.page.curve_names import name_shapes, names_fit, with_names_in_legend
from engine.plotting.page.greys import in_greys, patterned_shapes
from engine.plotting.page.legend import Legend, bar_shapes, bar_width, legend_shapes
from engine.plotting.page.notes import note_shapes
from engine.plotting.page.placing import Placed, place
from engine.plotting.page.shapes import Box, Shape
from engine.plotting.page.sheet import SMALL, Font, Sheet
from engine.plotting.page.ticks import quietly
from engine.plotting.page.tracing import mark_shapes

_MESSAGE = Font(12)


class Arrangement(NamedTuple):
    plots: list[Placed]
    by_plot: dict[str, list[Shape]]
    """Each plot's axes and marks, by its key."""
    surround: list[Shape]
    """Headings, legend, colour bar and note."""

    @property
    def shapes(self) -> list[Shape]:
        """In the order of painting."""
        return [*itertools.chain(*self.by_plot.values()), *self.surround]


@quietly
def arrange(figure: Figure, page: Box, sheet: Sheet) -> Arrangement:
    """Fit the figure to a box of the page."""
    box = page.grown(-0.6 * sheet.em)
    if next(figure.layout.plots(), None) is None:
        return Arrangement([], {}, list(_message(figure.note, box, sheet)))

    figure = in_greys(figure, sheet.theme) if sheet.theme.is_grey else figure
    # A legend that has been given a place is wanted whole.
    if figure.legend_at not in ("above", "none"):
        figure = with_names_in_legend(figure)
    line = sheet.line_height(SMALL)
    most = max(1, int(0.22 * box.height / line))
    legend = Legend.of(figure, box, most, sheet)
    # The window has no page, at whose foot a note could go.
    is_noted = figure.note_at == "under" or (figure.note_at == "foot" and sheet.live)
    kept = len(sheet.wrap(figure.held_note * is_noted, SMALL, box.width, most))
    note = sheet.wrap(figure.note * is_noted, SMALL, box.width, kept or most)
    note_height = ((kept or len(note)) + 0.3) * line if kept or note else 0
    bar = bar_width(figure.scale, box.height, sheet) if figure.scale else 0
    _, above, aside, below = legend.margins
    inner = Box(
        box.left, box.top + above, box.right - bar - aside, box.bottom - below - note_height
    )
    plots, headings = place(figure.layout, inner, sheet)
    if not all(names_fit(it.plot, it.area, it.margins.right, sheet) for it in plots):
        return arrange(with_names_in_legend(figure), page, sheet)

    by_plot = {
        placed.plot.key: list(_plot_shapes(placed, figure.legend, sheet)) for placed in plots
    }
    shapes: list[Shape] = [*headings]
    # Square plots may not fill the box, so the rest keeps close to them and not to its edges.
    areas = Box.around([placed.area for placed in plots])
    used = Box.around([placed.margins.around(placed.area) for placed in plots])
    top = min([used.top, *(heading.y - heading.size for heading in headings)])
    taken = Box(
        max(box.left, min(areas.left, box.right - legend.width)), top, used.right + bar, used.bottom
    )
    shapes += _kept(legend_shapes, legend, *legend.corner(taken, plots, sheet), sheet)
    if figure.scale:
        beside = Box(used.right, areas.top, used.right + bar, areas.bottom)
        shapes += _kept(bar_shapes, figure.scale, beside, sheet)
    note_width = max((sheet.width(text, SMALL) for text in note), default=0)
    left = max(box.left, min(used.left, box.right - note_width))
    for index, text in enumerate(note):
        y = used.bottom + below + (index + 0.8) * line
        shapes.append(sheet.label(left, y, text, SMALL, sheet.theme.muted))
    return Arrangement(plots, by_plot, shapes)


@functools.lru_cache(maxsize=64)
def _kept(shapes_of: Callable[..., Iterator[Shape]], *given: Hashable) -> list[Shape]:
    """For what holds still in a drag. The window skips a shape that is the same object."""
    return list(shapes_of(*given))


def _plot_shapes(placed: Placed, legend: tuple[Key, ...], sheet: Sheet) -> Iterator[Shape]:
    plot = placed.plot
    if plot.framed:
        frame = placed.area, placed.margins, placed.room, placed.y_label_lines
        yield from axis_shapes(plot.x, plot.y, *frame, sheet)
    if sheet.theme.is_grey:
        yield from patterned_shapes(placed, legend, sheet)
    else:
        for mark in plot.marks:
            yield from mark_shapes(mark, placed, sheet)
    yield from name_shapes(plot, placed.area, placed.margins.right, sheet)
    if plot.notes:
        yield from note_shapes(placed, sheet)


def _message(text: str, box: Box, sheet: Sheet) -> Iterator[Shape]:
    step = sheet.line_height(_MESSAGE) * 1.1
    lines = sheet.wrap(
        text, _MESSAGE, min(0.9 * box.width, 34 * sheet.em), max(1, int(box.height / step))
    )
    for index, line in enumerate(lines):
        y = (box.top + box.bottom) / 2 + (index - (len(lines) - 1) / 2) * step
        yield sheet.label((box.left + box.right) / 2, y, line, _MESSAGE, sheet.theme.muted, 0.5)
