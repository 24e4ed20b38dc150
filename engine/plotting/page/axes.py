"""A plot's axes: their lines, ticks, labels and grid."""

import functools

import numpy as np

from engine.plotting.marks import Axis
from engine.plotting.page.placing import TICK, Margins, label_height
from engine.plotting.page.rich_text import typeset
from engine.plotting.page.shapes import Blocks, Box, Shape
from engine.plotting.page.sheet import BODY, SMALL, Sheet
from engine.plotting.page.ticks import ticks_for


@functools.lru_cache(maxsize=256)
def axis_shapes(
    x: Axis, y: Axis, area: Box, margins: Margins, room: Box, y_label_lines: int, sheet: Sheet
) -> list[Shape]:
    """The axes lie just outside the drawing area, so that no mark hides them."""
    theme, thin, tick = sheet.theme, sheet.hairline, round(TICK * sheet.point)
    left, top, right, bottom = area
    # Names need no line beside them, unless it is the zero that bars start from.
    rules = [(left - thin, top, left, bottom + thin)] * bool(y.ticks is None or x.low == 0)
    rules += [(left, bottom, right, bottom + thin)] * (x.ticks != ())
    grid = []
    labels: list[Shape] = []

    line = sheet.line_height(SMALL)
    taken = -np.inf
    # Names stand on end where they were given more than a line.
    depth = margins.bottom - TICK * sheet.point - label_height(x, sheet)
    upright = depth > 1.01 * line
    ticks = ticks_for(x, area.width, not upright, sheet)
    texts = [text for _, text in ticks]
    texts = sheet.abridge_all(texts, SMALL, depth + 0.5) if upright else texts
    for (share, _), text in zip(ticks, texts, strict=True):
        at = left - thin + round(share * area.width)
        rules.append((at, bottom + thin, at + thin, bottom + tick))
        if x.grid:
            grid.append((at, top, at + thin, bottom))
        if upright:
            labels.append(sheet.label(at, bottom + tick + 1, text, SMALL, theme.ink, 1.0, True))
            continue
        text = sheet.elide(text, SMALL, room.width)
        half = sheet.width(text, SMALL) / 2
        spill = 0.25 * sheet.em  # The next plot's first label may spill as far.
        centre = min(max(at + thin / 2, room.left - spill + half), room.right + spill - half)
        if x.labelled and centre - half >= taken:
            labels.append(
                sheet.label(centre, bottom + tick + line / 2, text, SMALL, theme.muted, 0.5)
            )
            taken = centre + half + sheet.point

    edge = left - 2 * TICK * sheet.point
    space = edge - (left - margins.left) - y_label_lines * label_height(y, sheet)
    ticks = ticks_for(y, area.height, False, sheet)
    texts = [text for _, text in ticks]
    texts = texts if y.ticks is None else sheet.abridge_all(texts, SMALL, space)
    for (share, _), text in zip(ticks, texts, strict=True):
        at = bottom - round(share * area.height)
        if y.ticks is None:
            rules.append((left - tick, at, left - thin, at + thin))
        if y.grid:
            grid.append((left, at, right, at + thin))
        if y.labelled:
            colour = theme.muted if y.ticks is None else theme.ink
            labels.append(sheet.label(edge, at + thin / 2, text, SMALL, colour, 1.0))

    half_line = sheet.line_height(BODY) / 2
    if x.label and x.markup:
        block = typeset(x.markup, BODY, theme.ink, sheet, room.width, most=1)
        start = min((left + right - block.width) / 2, room.right - block.width)
        labels += block.at(start, bottom + margins.bottom - block.height)
    elif x.label:
        text = sheet.abridge(x.label, BODY, room.width)
        half = sheet.width(text, BODY) / 2
        centre = min(max((left + right) / 2, room.left + half), room.right - half)
        middle = bottom + margins.bottom - half_line
        labels.append(sheet.label(centre, middle, text, BODY, theme.ink, 0.5))
    # It stops short of the corner, which a long label below may need.
    length = room.height - label_height(x, sheet)
    if y.label and y.markup:
        block = typeset(y.markup, BODY, theme.ink, sheet, length, most=1)
        start = max((top + bottom - block.width) / 2, room.top)
        labels += block.at(left - margins.left, start, upright=True)
    elif y.label:
        lines = sheet.wrap(y.label, BODY, length, y_label_lines)
        lines = lines if len(lines) > 1 else [sheet.abridge(y.label, BODY, length)]
        longest = max(sheet.width(text, BODY) for text in lines)
        centre = max((top + bottom) / 2, room.top + longest / 2)
        for index, text in enumerate(lines, y_label_lines - len(lines)):
            middle = left - margins.left + (2 * index + 1) * half_line
            labels.append(sheet.label(middle, centre, text, BODY, theme.ink, 0.5, True))
    under: list[Shape] = [Blocks(np.array(grid, float), theme.faint)] if grid else []
    return [
        *under,
        Blocks(np.array(rules, float).reshape(-1, 4), theme.muted, opacity=0.75),
        *labels,
    ]
