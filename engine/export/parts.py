"""The panels of a page, fitted to it at the stated text size.

Text never shrinks. Panels take the rows that suit the page, and then give up detail.
"""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from engine.markup import escaped, plain_text
from engine.plotting.arrange import arrange
from engine.plotting.crowding import DETAILS, is_crowded, is_cut, uncluttered, without
from engine.plotting.marks import Figure
from engine.plotting.page.rich_text import typeset
from engine.plotting.page.shapes import Box, Label, Shape
from engine.plotting.page.sheet import SMALL, Font, Sheet
from engine.plotting.theme import Look
from engine.scene.layout import Node, Split, arrangements, panel_cells

_TITLE = Font(12, bold=True)
_INSET = 0.6
_TRIAL_EM = 20.0
"""Plans are made at one size in pixels, so that a preview and a file of any resolution agree."""
_ARRANGEMENTS_TRIED = 3
_LEAST_EMS = 6.0
"""No figure is asked to suit less room, which its margins alone would use up."""


class Heading(NamedTuple):
    title: str = ""
    """In markup."""
    difference: str = ""
    """What sets a panel apart from others of its kind."""
    letter: str = ""
    """Such as "(a)"."""


@dataclass(frozen=True)
class Parts:
    """Each panel, by name, makes its figure to suit its room."""

    panels: Mapping[str, Callable[[Look], Figure]]
    layout: Split | None = None
    headings: Mapping[str, Heading] = field(default_factory=dict)


class Plan(NamedTuple):
    layout: "Node | None"
    dropped: dict[str, int]
    """By panel, how many of the `DETAILS` it goes without. One more if that is not enough."""
    cut: list[str]
    """The panels whose words are cut short."""

    @property
    def cost(self) -> int:
        return sum(count**2 for count in self.dropped.values()) + 2 * len(self.cut)


class _Part(NamedTuple):
    heading: list[Shape]
    figure: Figure
    box: Box


def plan_for(parts: Parts, box: Box, sheet: Sheet) -> Plan:
    """The arrangement that loses the least. A layout that was chosen is kept."""
    plans = []
    box, sheet = _on_trial(box, sheet)
    for layout in _layouts(parts, box):
        laid = _laid_out(parts, layout, box, sheet)[0]
        dropped = {name: _to_drop(part, sheet) for name, part in laid.items()}
        cut = [
            name
            for name, part in laid.items()
            if is_cut(without(part.figure, dropped[name]), part.box, sheet)
        ]
        plans.append(Plan(layout, dropped, cut))
        if not plans[-1].cost:
            break
    return min(plans, key=lambda plan: plan.cost)


def part_shapes(parts: Parts, plan: Plan, box: Box, sheet: Sheet) -> Iterator[Shape]:
    laid, foot = _laid_out(parts, plan.layout, box, sheet)
    for name, (heading, figure, cell) in laid.items():
        yield from heading
        shapes = arrange(without(figure, plan.dropped[name]), cell, sheet).shapes
        yield from uncluttered(shapes, sheet) if plan.dropped[name] > len(DETAILS) else shapes
    yield from foot


def fits(parts: Parts, box: Box, sheet: Sheet) -> bool:
    """Whether some arrangement loses nothing."""
    box, sheet = _on_trial(box, sheet)
    for layout in _layouts(parts, box):
        laid = _laid_out(parts, layout, box, sheet)[0].values()
        faults = itertools.product(laid, (is_crowded, is_cut))
        if not any(has(part.figure, part.box, sheet) for part, has in faults):
            return True
    return False


def losses(parts: Parts, plan: Plan) -> str:
    """What a plan costs, in sentences."""
    costs: dict[str, list[str]] = {}
    for name, count in plan.dropped.items():
        title = plain_text(parts.headings.get(name, Heading()).title) or name
        if count > len(DETAILS):
            costs.setdefault("Crowded, even with no footnote or subtitles:", []).append(title)
        elif count:
            costs.setdefault(f"Left out: {' and '.join(DETAILS[:count])} of", []).append(title)
        elif name in plan.cut:
            costs.setdefault("Cut short: text in", []).append(title)
    return " ".join(f"{cost} {', '.join(titles)}." for cost, titles in costs.items())


def _on_trial(box: Box, sheet: Sheet) -> tuple[Box, Sheet]:
    """Sides are in quarters of an em, which hides how the page was rounded to pixels."""
    ems = (max(math.floor(4 * side / sheet.em) / 4, 4) for side in (box.width, box.height))
    return Box(0, 0, *(_TRIAL_EM * side for side in ems)), replace(sheet, em=_TRIAL_EM)


def _layouts(parts: Parts, box: Box) -> "list[Node | None]":
    if parts.layout:
        return [parts.layout]
    every = arrangements(list(parts.panels), box.width / box.height)
    return list(itertools.islice(every, _ARRANGEMENTS_TRIED))


def _to_drop(part: _Part, sheet: Sheet) -> int:
    fewer = (without(part.figure, count) for count in range(len(DETAILS) + 1))
    return sum(1 for _ in itertools.takewhile(lambda it: is_crowded(it, part.box, sheet), fewer))


def _laid_out(
    parts: Parts, layout: "Node | None", box: Box, sheet: Sheet
) -> tuple[dict[str, _Part], list[Label]]:
    """The parts, and the footnotes that are gathered below them."""
    height, line, inset = 0.0, sheet.line_height(SMALL), _INSET * sheet.em
    # A note may depend on its panel's room, which depends on the notes.
    while True:
        laid = _parts_in(parts, layout, box._replace(bottom=box.bottom - height), sheet)
        owners: dict[str, list[str]] = {}
        for name, part in laid.items():
            figure, heading = part.figure, parts.headings.get(name, Heading())
            if figure.note_at == "foot" and figure.note and any(figure.layout.plots()):
                owner = heading.letter or f"{plain_text(heading.title)}:" * (len(laid) > 1)
                owners.setdefault(figure.note, []).append(owner)
        text = "\n".join(" ".join([*names, note]).strip() for note, names in owners.items())
        lines = sheet.wrap(text, SMALL, box.width - 2 * inset, max(1, int(0.4 * box.height / line)))
        if (needed := len(lines) * line + inset * bool(lines)) <= height:
            left, top = box.left + inset, box.bottom - height + line / 2
            return laid, [
                sheet.label(left, top + index * line, words, SMALL, sheet.theme.muted)
                for index, words in enumerate(lines)
            ]
        height = needed


def _parts_in(parts: Parts, layout: "Node | None", box: Box, sheet: Sheet) -> dict[str, _Part]:
    boxes = {
        name: Box(box.left + left, box.top + top, box.left + right, box.top + bottom)
        for name, (left, top, right, bottom) in panel_cells(layout, box.width, box.height).items()
    }
    headings = {
        name: _heading(parts.headings.get(name, Heading()), cell, sheet)
        for name, cell in boxes.items()
    }

    def part(name: str) -> _Part:
        # Headings in one row are equally high, so that their plots line up.
        cell = boxes[name]
        row = (headings[other] for other in boxes if boxes[other].top == cell.top)
        above = max(height for _, height in row)
        width, height = (max(it / sheet.em, _LEAST_EMS) for it in (cell.width, cell.height - above))
        figure = parts.panels[name](Look(sheet.theme, width, height, live=False))
        if not (figure.has_text or parts.headings.get(name, Heading()).letter):
            return _Part([], figure, cell)
        return _Part(headings[name][0], figure, cell._replace(top=cell.top + above))

    return {name: part(name) for name in boxes}


def _heading(heading: Heading, cell: Box, sheet: Sheet) -> tuple[list[Shape], float]:
    """A panel's title, and beside or else below it what sets the panel apart; and their height."""
    theme, inset = sheet.theme, _INSET * sheet.em
    left, top, room = cell.left + inset, cell.top + 0.5 * sheet.em, cell.width - 2 * inset
    title = f"{heading.letter} {heading.title}".strip()
    named = typeset(title, _TITLE, theme.ink, sheet, room, most=2)
    stated = typeset(escaped(heading.difference), _TITLE, theme.accent, sheet, room, most=3)
    taken = sheet.widening * named.width + sheet.em if title else 0
    is_beside = taken + sheet.width(heading.difference, _TITLE) < room
    across, down = (taken, 0.0) if is_beside else (0.0, named.height)
    height = max(named.height, down + stated.height)
    shapes: list[Shape] = [*named.at(left, top), *stated.at(left + across, top + down)]
    return shapes, height and height + 0.3 * sheet.em
