"""A lesson's step on a page: its title and question above the plots, and its answer below."""

from dataclasses import replace

import numpy as np

from engine.errors import InputError
from engine.export.live_numbers import LiveNumbers
from engine.export.request import Request
from engine.markup import LIVE_NUMBER
from engine.plotting.page.rich_text import typeset
from engine.plotting.page.shapes import Box, Shape, Stroke
from engine.plotting.page.sheet import Font, Sheet
from engine.plotting.page.slide_words import question_card, words_alone
from engine.scene.goals import judged
from engine.scene.scene import PICTURE
from engine.scene.slides import Slide, filled, slide_of, worksheet_slide

_HEADING, _CAPTION = Font(16, bold=True), Font(11.5)
_ANSWER = _CAPTION._replace(bold=True)
_INSET, _RULE_SPACING = 0.6, 2.1
"""In ems."""
_RULES = 3
_ALONE = 1.7
"""How much larger words are when they have a page to themselves."""


def step_slide(request: Request) -> Slide:
    """The request's step, with its live numbers. Raises InputError for one that has no value."""
    scene, index = request.scene, request.step
    assert index is not None
    slide = (worksheet_slide if request.worksheet else slide_of)(scene, index)
    texts = " ".join([slide.title, slide.question, *slide.choices, slide.caption])
    roots = {found["key"].partition(".")[0] for found in LIVE_NUMBER.finditer(texts)}
    # Nothing is fitted for a page that has neither the step's own plots nor their numbers.
    needs_results = slide.picture == index or not roots <= set(PICTURE)
    view = request.shown
    if scene.steps[index].text_only:
        view, needs_results = view.model_copy(update={"panels": {}}), False
    numbers = LiveNumbers(view, request.outcome().numbers if needs_results else {})
    try:
        for goal in slide.goals:
            if isinstance(numbers.value(goal.number), str):
                raise InputError(f"The goal's {goal.number} is a word, and not a number.")
        verdicts = tuple(judged(goal, numbers.known) for goal in slide.goals)
        return replace(filled(slide, numbers.checked), verdicts=verdicts)
    except InputError as error:
        raise InputError(f"Step {index + 1}: {error}") from None


def step_words(slide: Slide, page: Box, sheet: Sheet, alone: bool) -> tuple[list[Shape], Box]:
    """The words' shapes, and the room that they leave for the plots, unless they are `alone`.

    A question that is still being asked gets lines to write on, where its answer would be.
    """
    if not (slide.title or slide.question or slide.caption or slide.goals):
        return [], page
    theme, em, gap = sheet.theme, sheet.em, 0.3 * sheet.em
    box = page.grown(-0.8 * em)
    text = box._replace(left=box.left + _INSET * em, right=box.right - _INSET * em)
    if alone and not slide.asking:
        large = replace(sheet, em=_ALONE * em)
        return words_alone(slide, text.grown(-0.04 * text.width), large).shapes, box

    title = typeset(slide.title, _HEADING, theme.ink, sheet, text.width, most=2)
    top = text.top + title.height + gap
    room = text._replace(top=top, bottom=top + 0.5 * text.height)
    card = question_card(slide, room, replace(sheet, em=_CAPTION.size * sheet.point))
    shapes: list[Shape] = [*title.at(text.left, text.top), *card.shapes]
    top = card.bottom + gap * bool(card.shapes)
    if slide.asking:
        spacing = _RULE_SPACING * em
        fitting = int((text.bottom - top) / spacing)
        count = fitting if alone else min(_RULES, max(fitting // 4, 1))
        for y in text.bottom - spacing * np.arange(count):
            line = np.array([(text.left, y), (text.right, y)])
            shapes.append(Stroke(line, theme.muted, sheet.hairline, opacity=0.6))
        return shapes, box._replace(top=top, bottom=text.bottom - count * spacing)

    lead = "Answer" if slide.question and slide.caption else ""
    indent = sheet.width(lead, _ANSWER) + 0.8 * em if lead else 0
    caption = typeset(slide.caption, _CAPTION, theme.ink, sheet, text.width - indent, most=12)
    bottom = text.bottom - caption.height
    # On the caption's first baseline, which a tall formula lowers.
    for label in typeset(lead, _ANSWER, theme.accent, sheet).at(text.left, 0):
        shapes.append(label._replace(y=bottom + (caption.shapes or [label])[0].y))
    shapes += caption.at(text.left + indent, bottom)
    return shapes, box._replace(top=top, bottom=bottom - gap)
