"""Annotations as shapes on the page, where heads and text keep their form whatever the axes."""

import cmath
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from engine.plotting.marks import Image, Note
from engine.plotting.page.placing import Placed
from engine.plotting.page.rich_text import TextBlock, typeset
from engine.plotting.page.shapes import Blocks, Box, Dots, Glyph, Shape, Stroke
from engine.plotting.page.sheet import BODY, SMALL, Sheet

_SHAFT, _HALO, _PAD = 1.3, 1.1, 2.5
_HEAD = np.array([0, -8.5 + 3.2j, -6.8, -8.5 - 3.2j])
"""In points, from the tip of an arrow that points to the right."""
_WIDEST_EMS = 20
_FAR = 1e9
"""Pixels. What lies further off is as good as there, and would overflow."""


class Outline(NamedTuple):
    """Where a note lies. Points are complex numbers of pixels: across + down * 1j."""

    start: complex
    end: complex
    """An arrow's tail and head, a highlight's corners, or both a label's middle."""
    block: TextBlock
    card: Box | None
    """What lies behind its text, if that is in view."""


def outline_of(note: Note, placed: Placed, sheet: Sheet) -> Outline:
    area, pad = placed.area, _PAD * sheet.point
    across = np.clip([placed.across(x) for x in note.x] or [area.left, area.right], -_FAR, _FAR)
    down = np.clip([placed.down(y) for y in note.y] or [area.top, area.bottom], -_FAR, _FAR)
    start, end = complex(across[0], down[0]), complex(across[-1], down[-1])
    if note.kind == "arrow" and holds(area, end):
        start = end + _reach(area, end, start - end) * (start - end)
    width = min(area.width - 4 * pad, _WIDEST_EMS * sheet.em)
    for font in (BODY, SMALL):  # No smaller than the ticks, or a page's text size would not hold.
        most = int((area.height - pad) / sheet.line_height(font))
        block = typeset(note.text, font, sheet.theme.ink, sheet, width, most, 0.5)
        if not block.is_cut:
            break
    half = complex(block.width / 2 + pad, block.height / 2 + pad / 4)
    middle, is_seen = start, holds(area, start)
    if note.kind == "arrow" and start != end:
        # The text lies behind the tail, and touches it.
        back = (start - end) / abs(start - end)
        middle += back / max(abs(back.real) / max(half.real, 1), abs(back.imag) / max(half.imag, 1))
    elif note.kind == "highlight":
        box = _shared(spanned(start, end), area)
        is_seen = box.width >= 0 and box.height >= 0
        # Above it, or else below, or else inside.
        gap = half.imag + pad / 2
        outside = (
            it
            for it in (box.top - gap, box.bottom + gap)
            if area.top + gap < it < area.bottom - gap
        )
        middle = complex((box.left + box.right) / 2, next(outside, box.top + gap))
    if not (is_seen and note.text.strip()):
        return Outline(start, end, block, None)
    inner = area.grown(-pad / 2)
    left = max(min(middle.real - half.real, inner.right - 2 * half.real), inner.left)
    top = max(min(middle.imag - half.imag, inner.bottom - 2 * half.imag), inner.top)
    return Outline(start, end, block, Box(left, top, left + 2 * half.real, top + 2 * half.imag))


def holds(box: Box, point: complex) -> bool:
    return box.grown(2).holds(point.real, point.imag)


def spanned(start: complex, end: complex) -> Box:
    (left, right), (top, bottom) = sorted((start.real, end.real)), sorted((start.imag, end.imag))
    return Box(left, top, right, bottom)


def note_shapes(placed: Placed, sheet: Sheet) -> Iterator[Shape]:
    """Highlights lie beneath arrows, and all text on top."""
    outlines = [(note.kind, outline_of(note, placed, sheet)) for note in placed.plot.notes]
    for wanted, shapes_of in (("highlight", _highlight), ("arrow", _arrow)):
        for kind, outline in outlines:
            if kind == wanted:
                yield from shapes_of(outline, placed, sheet)
    for _, (_, _, block, card) in outlines:
        if card:
            yield Blocks(np.array([card]), sheet.theme.paper, 0.9, radius=_PAD * sheet.point)
            inset = (card.width - block.width) / 2, (card.height - block.height) / 2
            yield from block.at(card.left + inset[0], card.top + inset[1])


def _highlight(outline: Outline, placed: Placed, sheet: Sheet) -> Iterator[Shape]:
    """Sides beyond the plot, and those of a band that would run along its frame, are cut off."""
    box, line, theme = spanned(outline.start, outline.end), sheet.hairline, sheet.theme
    area, beyond = placed.area, placed.area.grown(4 * line)
    is_inside = np.subtract(box, area) * (1, 1, -1, -1) > 0.5
    box = Box(*np.where(is_inside, box, beyond).tolist())
    if box.width >= 0 and box.height >= 0:
        sides = np.array([box.snapped()], float)
        yield Blocks(sides, theme.accent, 0.13, clip=area)
        if any(isinstance(mark, Image) for mark in placed.plot.marks):  # It would cut curves.
            yield Blocks(sides, None, 0.85, theme.paper, 3 * line, clip=area)
        yield Blocks(sides, None, 1.0, theme.accent, line, clip=area)


def _arrow(outline: Outline, placed: Placed, sheet: Sheet) -> Iterator[Shape]:
    """It is edged with the paper's colour, to stand out on any map."""
    (tail, tip, _, card), point, theme = outline, sheet.point, sheet.theme
    start = complex(card.left + card.right, card.top + card.bottom) / 2 if card else tail
    if card:  # The plot's edge may have pushed the text away from the tail.
        tail = start + _reach(card, start, tip - start) * (tip - start)
    way = cmath.rect(point, cmath.phase(tip - start))
    has_head = holds(placed.area, tip)
    neck = tip + way * max(_HEAD[2].real + 0.5, -abs(tip - tail) / point) * has_head
    shaft = np.array([(tail.real, tail.imag), (neck.real, neck.imag)])
    # The window puts glyphs on whole pixels.
    centre = np.round([(tip.real, tip.imag)])
    corners = tuple((it.real, it.imag) for it in (tip + way * _HEAD - complex(*centre[0])).tolist())
    for colour, edge, opacity in ((theme.paper, 2 * _HALO * point, 0.8), (theme.ink, 0.0, 1.0)):
        yield Stroke(shaft, colour, _SHAFT * point + edge, (), opacity, placed.area)
        if has_head:
            yield Dots(centre, Glyph(corners, colour, colour if edge else None, edge, opacity))


def _reach(box: Box, start: complex, step: complex) -> float:
    """How much of a step from inside a box stays inside it, from 0 to 1."""
    ways = (
        (start.real, step.real, box.left, box.right),
        (start.imag, step.imag, box.top, box.bottom),
    )
    shares = (((high if by > 0 else low) - at) / by for at, by, low, high in ways if by)
    return max(min([1.0, *shares]), 0.0)


def _shared(box: Box, other: Box) -> Box:
    return Box(*map(max, box[:2], other[:2]), *map(min, box[2:], other[2:]))
