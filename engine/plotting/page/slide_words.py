"""A step's question, choices and goals as shapes, and a slide of words alone."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from engine.markup import escaped
from engine.plotting.page.rich_text import TextBlock, typeset
from engine.plotting.page.shapes import Blocks, Box, Shape, Stroke
from engine.plotting.page.sheet import BODY, Font, Sheet
from engine.scene.goals import Verdict
from engine.scene.slides import Slide
from engine.scene.step import LETTERS

_STRONG, _HEADLINE = Font(10, bold=True), Font(15, bold=True)
_PADDING, _GAP = 0.5, 0.35
"""In ems, as are the next."""
_LETTER_ROOM, _MARK_ROOM, _LONGEST_LINE = 1.6, 1.5, 32
_TICK = ((-0.35, 0.0), (-0.1, 0.27), (0.35, -0.3))
_CROSS = ((-0.26, -0.26), (0.26, 0.26), (0.0, 0.0), (-0.26, 0.26), (0.26, -0.26))
_SMALLEST_PIXELS = 2
_LONGEST_STATUS = "No result yet"
_WIDE_STANDING = f"Now 0.0000{_LONGEST_STATUS}"
"""Measured in place of the present one, so that the card keeps its height."""


class Words(NamedTuple):
    shapes: list[Shape]
    bottom: float
    choices: list[Box]
    """Where each is, to be clicked."""


def question_card(slide: Slide, room: Box, sheet: Sheet) -> Words:
    """A tinted card at the top of the room, in text of the sheet's size or as near as fits.

    Its height does not depend on what is picked, right or met, so the plots beside it hold still.
    """
    while True:
        card = _card(slide, room, sheet)
        if card.bottom <= room.bottom or sheet.em <= _SMALLEST_PIXELS:
            return card
        sheet = replace(sheet, em=0.94 * sheet.em)


def words_alone(slide: Slide, room: Box, sheet: Sheet) -> Words:
    """A slide with no plots: a column in the middle, as large as fits, up to the sheet's size."""
    while True:
        inset = max(room.width - _LONGEST_LINE * sheet.em, 0) / 2
        column = room._replace(left=room.left + inset, right=room.right - inset)
        spare = room.bottom - _column(slide, column, sheet).bottom
        if spare >= 0 or sheet.em <= _SMALLEST_PIXELS:
            # A little above the middle is where the eye finds it.
            return _column(slide, column._replace(top=room.top + 0.4 * max(spare, 0)), sheet)
        sheet = replace(sheet, em=0.94 * sheet.em)


def _column(slide: Slide, room: Box, sheet: Sheet) -> Words:
    theme, em, top = sheet.theme, sheet.em, room.top
    shapes: list[Shape] = []
    if slide.title:
        title = typeset(slide.title, _HEADLINE, theme.ink, sheet, room.width)
        top += title.height + 0.25 * em
        rule = Box(room.left, top, room.left + 2.5 * em, top + 0.12 * em)
        shapes += [*title.at(room.left, room.top), _block(rule, theme.accent)]
        top += 0.8 * em
    card = _card(slide, room._replace(top=top), sheet)
    top = card.bottom + 0.6 * em * bool(card.shapes)
    caption = typeset(slide.caption, BODY, theme.ink, sheet, room.width)
    shapes += [*card.shapes, *caption.at(room.left, top)]
    return Words(shapes, top + caption.height, card.choices)


def _card(slide: Slide, room: Box, sheet: Sheet) -> Words:
    if not (slide.question or slide.verdicts):
        return Words([], room.top, [])
    theme, em = sheet.theme, sheet.em
    inner = room._replace(left=room.left + _PADDING * em, right=room.right - _PADDING * em)
    question = typeset(slide.question, _STRONG, theme.ink, sheet, inner.width)
    bottom = room.top + _GAP * em
    shapes: list[Shape] = [*question.at(inner.left, bottom)]
    bottom += question.height
    boxes = list(_choice_boxes(slide, inner._replace(top=bottom + _GAP * em), sheet))
    for index, box in enumerate(boxes):
        shapes += _choice(slide, index, box, sheet)
        bottom = box.bottom + 0.15 * em
    for verdict in slide.verdicts:
        goal = _goal(verdict, slide.asking, inner._replace(top=bottom + 0.15 * em), sheet)
        shapes += goal.shapes
        bottom = goal.bottom
    whole = room._replace(bottom=bottom + _GAP * em)
    tint = _block(whole, theme.accent, radius=0.35 * em)._replace(opacity=0.1)
    return Words([tint, *shapes], whole.bottom, boxes)


def _goal(verdict: Verdict, asking: bool, room: Box, sheet: Sheet) -> Words:
    """Beside its standing, or above it where it would be cut short."""
    wanted, ink = f"**Goal:** {escaped(verdict.wanted)}", sheet.theme.ink
    text, shapes = typeset(wanted, BODY, ink, sheet, room.width, 3), list[Shape]()
    line = room._replace(bottom=room.top + 1.5 * sheet.em)
    is_above = text.width + sheet.width(_WIDE_STANDING, _STRONG) + 2.2 * sheet.em > room.width
    if is_above:
        shapes += text.at(room.left, room.top)
        line = line._replace(top=line.top + text.height, bottom=line.bottom + text.height)
    # On paper, an exercise that is still to be done has no present value.
    if sheet.live or not asking:
        standing, line = _standing(verdict, line, sheet)
        shapes += standing
    if not is_above:
        text = typeset(wanted, BODY, ink, sheet, line.width, 1)
        shapes += text.at(line.left, line.top + (line.height - text.height) / 2)
    return Words(shapes, line.bottom, [])


def _choice_boxes(slide: Slide, room: Box, sheet: Sheet) -> Iterator[Box]:
    """In one row if they fit on it, and else in two columns or one."""
    gap, count, top = _GAP * sheet.em, len(slide.choices), room.top
    margins = (_LETTER_ROOM + _MARK_ROOM) * sheet.em
    ink = sheet.theme.ink
    needed = [typeset(text, BODY, ink, sheet).width + margins + 1 for text in slide.choices]
    if count and (spare := room.width - sum(needed) - gap * (count - 1)) >= 0:
        even = (room.width - gap * (count - 1)) / count
        widths = [even if max(needed) <= even else it + spare / count for it in needed]
    else:
        half = (room.width - gap) / 2
        widths = [half, half] if max(needed, default=0) <= half else [room.width]
    for first in range(0, count, len(widths)):
        cells = list(zip(slide.choices[first:], widths, strict=False))
        height = max(_choice_text(text, width, ink, sheet).height for text, width in cells)
        left, bottom = room.left, top + max(height, sheet.line_height(BODY)) + 0.3 * sheet.em
        for _, width in cells:
            yield Box(left, top, left + width, bottom)
            left += width + gap
        top = bottom + gap


def _choice_text(text: str, width: float, colour: str, sheet: Sheet) -> TextBlock:
    return typeset(text, BODY, colour, sheet, width - (_LETTER_ROOM + _MARK_ROOM) * sheet.em, 4)


def _choice(slide: Slide, index: int, box: Box, sheet: Sheet) -> Iterator[Shape]:
    """A tick and a cross say what the colours do, for those who cannot tell them apart."""
    theme, em, middle = sheet.theme, sheet.em, (box.top + box.bottom) / 2
    is_right, is_picked = index == slide.right, index == slide.picked
    is_wrong = slide.right is not None and not is_right
    fill, ink, letter = theme.paper, theme.ink, theme.accent
    if is_right or (is_picked and not is_wrong):
        fill, ink, letter = theme.accent if is_right else theme.ink, theme.paper, theme.paper
    elif is_wrong:
        ink = letter = theme.warning if is_picked else theme.muted
    yield _block(box, fill, radius=0.3 * em)
    yield sheet.label(box.left + 0.8 * em, middle, LETTERS[index], _STRONG, letter, align=0.5)
    text = _choice_text(slide.choices[index], box.width, ink, sheet)
    yield from text.at(box.left + _LETTER_ROOM * em, middle - text.height / 2)
    if is_right or (is_picked and is_wrong):
        yield _mark(_TICK if is_right else _CROSS, box.right - 0.8 * em, middle, ink, sheet)


def _standing(verdict: Verdict, line: Box, sheet: Sheet) -> tuple[list[Shape], Box]:
    """A goal's present value and verdict at the end of a line, and what is left of the line."""
    theme, em, middle = sheet.theme, sheet.em, (line.top + line.bottom) / 2
    badge = line._replace(left=line.right - sheet.width(_LONGEST_STATUS, _STRONG) - em)
    fill, ink = (theme.accent, theme.paper) if verdict.met else (theme.paper, theme.ink)
    ink = theme.muted if verdict.met is None else ink
    present, right = f"Now {verdict.present}", badge.left - 0.6 * em
    centre = (badge.left + badge.right) / 2
    shapes: list[Shape] = [
        _block(badge, fill, radius=0.3 * em),
        sheet.label(centre, middle, verdict.status.capitalize(), _STRONG, ink, align=0.5),
        sheet.label(right, middle, present, _STRONG, theme.ink, align=1.0),
    ]
    if verdict.met:
        shapes.append(_mark(_TICK, badge.right - 0.8 * em, middle, ink, sheet))
    return shapes, line._replace(right=right - sheet.width(present, _STRONG) - 0.6 * em)


def _mark(
    points: tuple[tuple[float, float], ...], x: float, y: float, colour: str, sheet: Sheet
) -> Stroke:
    return Stroke(np.array(points) * sheet.em + (x, y), colour, 0.12 * sheet.em)


def _block(box: Box, fill: str, radius: float = 0.0) -> Blocks:
    return Blocks(np.array([box], float), fill, radius=radius)
