"""A page of titled panels, with a lesson step's title and caption."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from engine.export.live_numbers import LiveNumbers
from engine.export.options import ExportOptions
from engine.export.painter import measure
from engine.export.parts import Heading, Parts, fits, losses, part_shapes, plan_for
from engine.export.request import Request
from engine.export.step_words import step_slide, step_words
from engine.plotting.framing import in_view
from engine.plotting.marks import Figure
from engine.plotting.page.shapes import Box, Shape
from engine.plotting.page.sheet import Sheet
from engine.plotting.theme import Look, load_theme
from engine.runtime.outcome import Outcome
from engine.scene.instances import differences, letter_of
from engine.scene.slides import Slide

_SUBSTITUTE_WIDTH = 1.16


@dataclass(frozen=True)
class Page(Parts):
    """What goes on one page."""

    words: Slide = field(default_factory=Slide)
    """Those of a lesson's step."""
    like: Parts | None = None
    """The parts that decide how these are arranged, so that a movie's frames are all alike."""
    warn: Callable[[str], object] | None = None
    """Hears if the page is too small."""


def compose(page: Page, options: ExportOptions, roomy: bool = False) -> list[Shape]:
    """Lay a page out. `roomy` allows for a viewer that puts a wider typeface in place of ours."""
    theme, box = load_theme(options.theme), options.page()
    widening, em = _SUBSTITUTE_WIDTH if roomy else 1, options.text_size * options.dpi / 72
    sheet = Sheet(theme, em, measure, widening=widening)
    shapes, box = step_words(page.words, box, sheet, alone=not page.panels)
    if not page.panels:
        return shapes

    plan = plan_for(page.like or page, box, sheet)
    if page.warn and (lost := losses(page, plan)):
        small = f"{options.size_text} is too small for {options.text_size:g} pt text."
        page.warn(f"{small} {lost} {_remedy(page.like or page, box, sheet, options)}")
    return [*shapes, *part_shapes(page, plan, box, sheet)]


def _remedy(parts: Parts, box: Box, sheet: Sheet, options: ExportOptions) -> str:
    """The first larger page on which the panels, which now have `box`, would lose nothing."""
    for larger in options.larger():
        right = box.right + (larger.width - options.width) * options.pixels_a_centimetre
        bottom = box.bottom + (larger.height - options.height) * options.pixels_a_centimetre
        if fits(parts, box._replace(right=right, bottom=bottom), sheet):
            return f"{larger.size_text} would do."
    return "Use fewer panels, shorter labels or smaller text."


def page_for(request: Request) -> Page:
    """The request's page, once its studies have finished. A lone panel has only its own words."""
    if request.panel or request.step is None or not request.scene.steps:
        return plots_for(request, request.outcome())
    words = step_slide(request)
    if words.picture is None:
        return Page({}, words=words)
    outcome = replace(request, step=words.picture).outcome()
    return replace(plots_for(request, outcome), words=words)


def plots_for(request: Request, outcome: Outcome) -> Page:
    def figure(name: str, look: Look) -> Figure:
        return in_view(outcome.figure(name, look), outcome.scene.panels[name])

    scene = outcome.scene
    names = [lone] if (lone := request.panel or scene.maximised) else outcome.names

    def heading(name: str) -> Heading:
        is_titled = len(names) > 1 or scene.panels[name].title
        numbers = LiveNumbers(scene, outcome.numbers, name)
        # A frame of a movie may pass through values at which a number is not defined.
        title = (numbers.fill if request.play else numbers.checked)(scene.panel_markup(name))
        letter = letter_of(scene, name) if len(names) > 1 else ""
        return Heading(title if is_titled else "", differences(scene, name, names), letter)

    return Page(
        {name: functools.partial(figure, name) for name in names},
        layout=None if lone else scene.layout,
        headings={name: heading(name) for name in names},
    )
