"""A step's panels as two pictures: as they are laid out, and stacked for a phone."""

import base64
import contextlib
import functools
import io
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from PIL import Image

from engine.errors import InputError
from engine.export.painter import measure
from engine.export.parts import Parts, Plan, part_shapes, plan_for
from engine.export.web.stamping import stamped
from engine.plotting.covering import covering
from engine.plotting.marks import Figure
from engine.plotting.page.shapes import Box, Label, Shape
from engine.plotting.page.sheet import Sheet
from engine.plotting.page.ticks import span
from engine.plotting.theme import Look, Theme
from engine.scene.layout import Node, automatic, names_in, split_of

_WIDE, _NARROW = 76, 32
"""In ems. Text is then 15 pixels on a laptop, and 12 on a phone that is 390 wide."""
_WIDE_EM, _NARROW_EM = 21.0, 24.0
_WIDE_HEIGHTS, _NARROW_HEIGHTS = (30, 40, 54, 80), (30, 38, 50)
_LONGEST_SIDE = 16_000
"""WebP's limit is 16,383 pixels."""
_OWN_STRETCH, _OTHER_STRETCH = 1.3, 3.0
"""To hold still, an axis may be so many times what the step's own picture needs, or another."""
_A_SHAPE, _A_PIXEL = 4e-4, 4.5e-8
"""Seconds to lay out, paint and compress."""
_LONGEST_DESCRIPTION = 700


class Room(NamedTuple):
    layout: "Node | None"
    box: Box
    sheet: Sheet


class Picture(NamedTuple):
    source: str
    """A data URL."""
    description: str
    seconds: float
    """That it takes, by a formula."""


def rooms_for(parts: Parts, theme: Theme) -> tuple[Room, Room]:
    """A wide room and a narrow one, each as low as leaves the panels uncrowded."""

    def height(parts: Parts, width: int, heights: Sequence[int]) -> int:
        sheet, losses = Sheet(theme, _WIDE_EM, measure), {}
        for ems in heights:
            plan = plan_for(parts, Box(0, 0, width * sheet.em, ems * sheet.em), sheet)
            losses[ems] = sum(plan.dropped.values())
            if not losses[ems]:
                break
        return min(losses, key=losses.__getitem__)

    def room(layout: "Node | None", width: int, ems: int, em: float) -> Room:
        em = min(em, _LONGEST_SIDE / ems)
        return Room(layout, Box(0, 0, width * em, ems * em).snapped(), Sheet(theme, em, measure))

    layout = parts.layout or automatic(list(parts.panels), _WIDE / _WIDE_HEIGHTS[1])
    alone = {name: Parts({name: it}, None, parts.headings) for name, it in parts.panels.items()}
    stack = [(name, height(alone[name], _NARROW, _NARROW_HEIGHTS)) for name in names_in(layout)]
    laid = Parts(parts.panels, None if isinstance(layout, str) else layout, parts.headings)
    return (
        room(layout, _WIDE, height(laid, _WIDE, _WIDE_HEIGHTS), _WIDE_EM),
        room(split_of(False, stack), _NARROW, sum(ems for _, ems in stack), _NARROW_EM),
    )


def picture_of(parts: Parts, room: Room) -> Picture:
    plan = Plan(room.layout, dict.fromkeys(parts.panels, 0), [])
    shapes = list(part_shapes(parts, plan, room.box, room.sheet))
    pixels, file = stamped(shapes, room.box, room.sheet.theme.paper), io.BytesIO()
    Image.fromarray(pixels).convert("RGB").save(file, "WEBP", quality=72, method=2)
    source = f"data:image/webp;base64,{base64.b64encode(file.getvalue()).decode()}"
    seconds = _A_SHAPE * len(shapes) + _A_PIXEL * room.box.width * room.box.height
    return Picture(source, _description(shapes), seconds)


def steadied(pages: Sequence[Parts]) -> list[Parts]:
    """The pages on shared axes, as far as that squashes none. The first is the step's own."""

    @functools.cache
    def plain(at: int, name: str, look: Look) -> Figure:
        return pages[at].panels[name](look)

    @functools.cache
    def frame(name: str, look: Look) -> Figure:
        own = widest = plain(0, name, look)
        for at in range(1, len(pages)):
            with contextlib.suppress(InputError):
                wider = covering(widest, [plain(at, name, look)])
                widest = wider if _stretch(own, wider) <= _OWN_STRETCH else widest
        return widest

    def steady(at: int, name: str, look: Look) -> Figure:
        figure = plain(at, name, look)
        held = covering(figure, [frame(name, look)])
        return held if _stretch(figure, held) <= _OTHER_STRETCH else figure

    return [
        replace(page, panels={name: functools.partial(steady, at, name) for name in page.panels})
        for at, page in enumerate(pages)
    ]


def _stretch(figure: Figure, wider: Figure) -> float:
    """The most times longer that any axis or colour scale has become."""
    ends = [
        (span(axis), span(longer))
        for plot, other in zip(figure.layout.plots(), wider.layout.plots(), strict=True)
        for axis, longer in ((plot.x, other.x), (plot.y, other.y))
    ]
    if (scale := figure.scale) and wider.scale and scale.low < scale.high:
        ends.append(((scale.low, scale.high), (wider.scale.low, wider.scale.high)))
    return max((abs((d - c) / (b - a)) for (a, b), (c, d) in ends), default=1.0)


def _description(shapes: list[Shape]) -> str:
    """For a screen reader: the picture's own words, less the numbers along its axes."""
    labels = sorted((it for it in shapes if isinstance(it, Label)), key=lambda it: not it.bold)
    words = dict.fromkeys(it.text.strip() for it in labels if re.search(r"[^\W\d]{2}", it.text))
    return f"Plots. {'; '.join(words)}"[:_LONGEST_DESCRIPTION]
