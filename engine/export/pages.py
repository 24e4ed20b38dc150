"""A page of titled panels, with a lesson step's title and caption."""

import functools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from engine.export.options import ExportOptions
from engine.export.painter import measure
from engine.export.request import Request
from engine.plotting.arrange import arrange
from engine.plotting.framing import in_view
from engine.plotting.marks import Figure
from engine.plotting.page.shapes import Box, Label, Shape
from engine.plotting.page.sheet import Font, Sheet
from engine.plotting.theme import Look, load_theme
from engine.scene.instances import differences
from engine.scene.layout import Split, automatic, panel_cells
from engine.scene.lessons import fill_caption

_HEADING, _PANEL_TITLE, _CAPTION = Font(16, bold=True), Font(12, bold=True), Font(11.5)
_SMALLEST_PANEL = (38, 26)
"""The width and height, in ems, that each of several panels needs. Text shrinks to give it that."""
_SUBSTITUTE_WIDTH = 1.16
_INSET = 0.6


@dataclass(frozen=True)
class Page:
    """What goes on one page. Each panel, by name, makes its figure to suit its room."""

    panels: Mapping[str, Callable[[Look], Figure]]
    title: str = ""
    caption: str = ""
    layout: Split | None = None
    headings: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    """By panel, its title and what sets it apart from others of its kind."""


def compose(page: Page, options: ExportOptions, roomy: bool = False) -> list[Shape]:
    """Lay a page out. `roomy` allows for a viewer that puts a wider typeface in place of ours."""
    theme, box = load_theme(options.theme), options.page()
    widening, em = _SUBSTITUTE_WIDTH if roomy else 1, options.text_size * options.dpi / 72
    sheet = Sheet(theme, em, lambda text, bold: widening * measure(text, bold))
    shapes: list[Shape] = []
    if page.title or page.caption:
        box = box.grown(-0.8 * sheet.em)
        title = list(_paragraph(page.title, _HEADING, box, sheet, most=2))
        caption = list(_paragraph(page.caption, _CAPTION, box, sheet, most=12))
        above = len(title) * sheet.line_height(_HEADING)
        below = len(caption) * sheet.line_height(_CAPTION)
        shapes += title + [line._replace(y=line.y + box.height - below) for line in caption]
        gap = 0.3 * sheet.em
        box = box._replace(top=box.top + above + gap, bottom=box.bottom - below - gap)

    layout = page.layout or automatic(list(page.panels), box.width / max(box.height, 1))
    cells = panel_cells(layout, box.width, box.height)
    if len(cells) > 1:
        across, down = _SMALLEST_PANEL
        fits = (min(cell.width / across, cell.height / down) for cell in cells.values())
        sheet = Sheet(theme, max(min(sheet.em, *fits), 0.5 * sheet.em), sheet.measure)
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
        lines = max(len({label.y for label in labels}) for labels in row)
        heading = lines * sheet.line_height(_PANEL_TITLE) + 0.3 * sheet.em if lines else 0
        look = Look(theme, cell.width / sheet.em, (cell.height - heading) / sheet.em, live=False)
        figure = page.panels[name](look)
        if figure.has_text:
            shapes += headings[name]
            cell = cell._replace(top=cell.top + heading)
        shapes += arrange(figure, cell, sheet).shapes
    return shapes


def _heading(title: str, difference: str, cell: Box, sheet: Sheet) -> list[Label]:
    """A panel's title, and beside or else below it what sets the panel apart."""
    box = cell._replace(top=cell.top + 0.5 * sheet.em)
    labels = list(_paragraph(title, _PANEL_TITLE, box, sheet, most=1))
    taken = sheet.width(title, _PANEL_TITLE) + sheet.em if title else 0
    if taken + sheet.width(difference, _PANEL_TITLE) + 2 * _INSET * sheet.em < box.width:
        box = box._replace(left=box.left + taken)
    else:
        box = box._replace(top=box.top + len(labels) * sheet.line_height(_PANEL_TITLE))
    stated = _paragraph(difference, _PANEL_TITLE, box, sheet, most=3)
    return labels + [label._replace(colour=sheet.theme.accent) for label in stated]


def _paragraph(text: str, font: Font, box: Box, sheet: Sheet, most: int) -> Iterator[Label]:
    inset = _INSET * sheet.em
    for index, line in enumerate(sheet.wrap(text, font, box.width - 2 * inset, most)):
        y = box.top + (index + 0.5) * sheet.line_height(font)
        yield sheet.label(box.left + inset, y, line, font, sheet.theme.ink)


def page_for(request: Request) -> Page:
    """The request's page, once its studies have finished. A lone panel has only its own words."""
    outcome = request.outcome()

    def figure(name: str, look: Look) -> Figure:
        return in_view(outcome.figure(name, look), outcome.scene.panels[name])

    scene = outcome.scene
    names = [lone] if (lone := request.panel or scene.maximised) else outcome.names

    def heading(name: str) -> tuple[str, str]:
        is_titled = len(names) > 1 or scene.panels[name].title
        return scene.panel_title(name) if is_titled else "", differences(scene, name, names)

    page = Page(
        {name: functools.partial(figure, name) for name in names},
        layout=None if lone else scene.layout,
        headings={name: heading(name) for name in names},
    )
    if request.panel or request.step is None or not request.scene.steps:
        return page
    step = request.scene.steps[request.step]
    title, question, caption = (
        fill_caption(text, outcome.numbers) for text in (step.title, step.question, step.caption)
    )
    return replace(page, title=title, caption=f"{question}\n{caption}".strip())
