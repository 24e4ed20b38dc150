"""A page of titled panels, with a lesson step's title and caption."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from engine.export.live_numbers import LiveNumbers
from engine.export.options import ExportOptions
from engine.export.painter import measure
from engine.export.request import Request
from engine.export.step_words import step_slide, step_words
from engine.markup import escaped
from engine.plotting.arrange import arrange
from engine.plotting.framing import in_view
from engine.plotting.marks import Figure
from engine.plotting.page.rich_text import typeset
from engine.plotting.page.shapes import Box, Shape
from engine.plotting.page.sheet import Font, Sheet
from engine.plotting.theme import Look, load_theme
from engine.scene.instances import differences
from engine.scene.layout import Split, automatic, panel_cells
from engine.scene.slides import Slide

_PANEL_TITLE = Font(12, bold=True)
_SMALLEST_PANEL = (38, 26)
"""The width and height, in ems, that each of several panels needs. Text shrinks to give it that."""
_SUBSTITUTE_WIDTH = 1.16
_INSET = 0.6


@dataclass(frozen=True)
class Page:
    """What goes on one page. Each panel, by name, makes its figure to suit its room."""

    panels: Mapping[str, Callable[[Look], Figure]]
    words: Slide = field(default_factory=Slide)
    """Those of a lesson's step."""
    layout: Split | None = None
    headings: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    """By panel, its title and what sets it apart from others of its kind."""


def compose(page: Page, options: ExportOptions, roomy: bool = False) -> list[Shape]:
    """Lay a page out. `roomy` allows for a viewer that puts a wider typeface in place of ours."""
    theme, box = load_theme(options.theme), options.page()
    widening, em = _SUBSTITUTE_WIDTH if roomy else 1, options.text_size * options.dpi / 72
    sheet = Sheet(theme, em, measure, widening=widening)
    shapes, box = step_words(page.words, box, sheet, alone=not page.panels)
    if not page.panels:
        return shapes

    layout = page.layout or automatic(list(page.panels), box.width / max(box.height, 1))
    cells = panel_cells(layout, box.width, box.height)
    if len(cells) > 1:
        across, down = _SMALLEST_PANEL
        fits = (min(cell.width / across, cell.height / down) for cell in cells.values())
        sheet = replace(sheet, em=max(min(sheet.em, *fits), 0.5 * sheet.em))
    boxes = {
        name: Box(box.left + left, box.top + top, box.left + right, box.top + bottom)
        for name, (left, top, right, bottom) in cells.items()
    }
    headings = {
        name: _heading(*page.headings.get(name, ("", "")), boxes[name], sheet) for name in boxes
    }
    for name, cell in boxes.items():
        # Headings in one row are equally high, so that their plots line up.
        row = (headings[other] for other in boxes if boxes[other].top == cell.top)
        heading = max(height for _, height in row)
        look = Look(theme, cell.width / sheet.em, (cell.height - heading) / sheet.em, live=False)
        figure = page.panels[name](look)
        if figure.has_text:
            shapes += headings[name][0]
            cell = cell._replace(top=cell.top + heading)
        shapes += arrange(figure, cell, sheet).shapes
    return shapes


def _heading(title: str, difference: str, cell: Box, sheet: Sheet) -> tuple[list[Shape], float]:
    """A panel's title, and beside or else below it what sets the panel apart; and their height."""
    theme, inset = sheet.theme, _INSET * sheet.em
    left, top, room = cell.left + inset, cell.top + 0.5 * sheet.em, cell.width - 2 * inset
    named = typeset(title, _PANEL_TITLE, theme.ink, sheet, room, most=1)
    stated = typeset(escaped(difference), _PANEL_TITLE, theme.accent, sheet, room, most=3)
    taken = sheet.widening * named.width + sheet.em if title else 0
    is_beside = taken + sheet.width(difference, _PANEL_TITLE) < room
    across, down = (taken, 0.0) if is_beside else (0.0, named.height)
    height = max(named.height, down + stated.height)
    shapes: list[Shape] = [*named.at(left, top), *stated.at(left + across, top + down)]
    return shapes, height and height + 0.3 * sheet.em


def page_for(request: Request) -> Page:
    """The request's page, once its studies have finished. A lone panel has only its own words."""
    if request.panel or request.step is None or not request.scene.steps:
        return _plots_for(request)
    words = step_slide(request)
    if words.picture is None:
        return Page({}, words)
    return replace(_plots_for(replace(request, step=words.picture)), words=words)


def _plots_for(request: Request) -> Page:
    outcome = request.outcome()

    def figure(name: str, look: Look) -> Figure:
        return in_view(outcome.figure(name, look), outcome.scene.panels[name])

    scene = outcome.scene
    names = [lone] if (lone := request.panel or scene.maximised) else outcome.names

    def heading(name: str) -> tuple[str, str]:
        is_titled = len(names) > 1 or scene.panels[name].title
        numbers = LiveNumbers(scene, outcome.numbers, name)
        # A frame of a movie may pass through values at which a number is not defined.
        title = (numbers.fill if request.play else numbers.checked)(scene.panel_markup(name))
        return title if is_titled else "", differences(scene, name, names)

    return Page(
        {name: functools.partial(figure, name) for name in names},
        layout=None if lone else scene.layout,
        headings={name: heading(name) for name in names},
    )
