"""A page of titled panels, with a lesson step's title and caption."""

import functools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace

from engine.export.options import ExportOptions
from engine.export.painter import measure
from engine.export.request import Request
from engine.plotting.arrange import arrange, panel_rows
from engine.plotting.framing import in_view
from engine.plotting.marks import Figure
from engine.plotting.page.shapes import Box, Label, Shape
from engine.plotting.page.sheet import Font, Sheet
from engine.plotting.theme import Look, load_theme
from engine.scene.lessons import fill_caption
from engine.scene.panels import PANELS

_HEADING, _PANEL_TITLE, _CAPTION = Font(16, bold=True), Font(12, bold=True), Font(11.5)
_SMALLEST_PANEL = (38, 26)
"""The width and height, in ems, that each of several panels needs. Text shrinks to give it that."""
_SUBSTITUTE_WIDTH = 1.16


@dataclass(frozen=True)
class Page:
    """What goes on one page. Each panel, by name, makes its figure to suit its room."""

    panels: Mapping[str, Callable[[Look], Figure]]
    title: str = ""
    caption: str = ""


def _roomy_measure(text: str, bold: bool) -> float:
    return _SUBSTITUTE_WIDTH * measure(text, bold)


def compose(page: Page, options: ExportOptions, roomy: bool = False) -> list[Shape]:
    """Lay a page out. `roomy` allows for a viewer that puts a wider typeface in place of ours."""
    theme, box = load_theme(options.theme), options.page()
    sheet = Sheet(theme, options.text_size * options.dpi / 72, _roomy_measure if roomy else measure)
    shapes: list[Shape] = []
    if page.title or page.caption:
        box = box.grown(-0.8 * sheet.em)
        title = list(_paragraph(page.title, _HEADING, box, sheet, most=2))
        caption = list(_paragraph(page.caption, _CAPTION, box, sheet, most=12))
        above = len(title) * sheet.line_height(_HEADING)
        below = len(caption) * sheet.line_height(_CAPTION)
        shapes += title + [line._replace(y=line.y + box.height - below) for line in caption]
        box = box._replace(
            top=box.top + above + 0.3 * sheet.em, bottom=box.bottom - below - 0.3 * sheet.em
        )

    rows = panel_rows(list(page.panels), box.width / max(box.height, 1))
    several = len(page.panels) > 1
    if several:
        fits = (
            box.width / max(map(len, rows)) / _SMALLEST_PANEL[0],
            box.height / len(rows) / _SMALLEST_PANEL[1],
        )
        sheet = Sheet(theme, max(min(sheet.em, *fits), 0.5 * sheet.em), sheet.measure)
    for name, cell in _cells(rows, box):
        heading = sheet.line_height(_PANEL_TITLE) + 0.3 * sheet.em if several else 0
        figure = page.panels[name](
            Look(theme, cell.width / sheet.em, (cell.height - heading) / sheet.em, live=False)
        )
        if several and figure.has_text:
            inset = cell._replace(top=cell.top + 0.5 * sheet.em)
            shapes += _paragraph(PANELS[name].heading, _PANEL_TITLE, inset, sheet, most=1)
            cell = cell._replace(top=cell.top + heading)
        shapes += arrange(figure, cell, sheet).shapes
    return shapes


def _cells(rows: list[list[str]], box: Box) -> Iterator[tuple[str, Box]]:
    for down, row in enumerate(rows):
        width, height = box.width / len(row), box.height / len(rows)
        for across, name in enumerate(row):
            left, top = box.left + across * width, box.top + down * height
            yield name, Box(left, top, left + width, top + height)


def _paragraph(text: str, font: Font, box: Box, sheet: Sheet, most: int) -> Iterator[Label]:
    inset = 0.6 * sheet.em
    for index, line in enumerate(sheet.wrap(text, font, box.width - 2 * inset, most)):
        y = box.top + (index + 0.5) * sheet.line_height(font)
        yield sheet.label(box.left + inset, y, line, font, sheet.theme.ink)


def page_for(request: Request) -> Page:
    """The request's page, once its studies have finished. A lone panel goes without words."""
    outcome = request.outcome()

    def figure(name: str, look: Look) -> Figure:
        return in_view(outcome.figure(name, look), outcome.scene.panels[name])

    page = Page({name: functools.partial(figure, name) for name in outcome.names})
    if request.panel or request.step is None or not request.scene.steps:
        return page
    step = request.scene.steps[request.step]
    title, question, caption = (
        fill_caption(text, outcome.numbers) for text in (step.title, step.question, step.caption)
    )
    return replace(page, title=title, caption=f"{question}\n{caption}".strip())
