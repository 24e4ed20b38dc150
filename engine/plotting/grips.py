"""The parts of an annotation that can be held, and what dragging each one does."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from engine.plotting.anchors import Site
from engine.plotting.marks import Note
from engine.plotting.page.notes import Outline, holds, outline_of, spanned
from engine.plotting.page.placing import Placed
from engine.plotting.page.shapes import Blocks, Dots, Shape
from engine.plotting.page.sheet import Sheet
from engine.plotting.page.tracing import glyph_for
from engine.scene.annotations import Annotation

_END_REACH, _LINE_REACH = 6.0, 3.0
"""In points."""
_BOTH = (0, 1)


@dataclass(frozen=True)
class Grip:
    """Which of a note's places along x and along y move with the pointer."""

    note: Note
    across: tuple[int, ...] = _BOTH
    up: tuple[int, ...] = _BOTH
    is_text: bool = False
    is_new: bool = False

    @staticmethod
    def fresh(index: int, template: Annotation, placed: Placed, at: complex) -> "Grip":
        """On the end of a new annotation, all of which still lies at one point."""
        x, y = placed.data_at(at.real, at.imag)
        across, up = map(len, template.places)
        note = Note(index, template.kind, (x,) * across, (y,) * up, template.text)
        return Grip(note, is_new=True).by_its_end()

    def by_its_end(self) -> "Grip":
        return self if self.note.kind == "label" else replace(self, across=(1,), up=(1,))

    def unfolded(self, placed: Placed, sheet: Sheet) -> tuple["Grip", complex]:
        """A drag that gives a size to what was only clicked into place, towards the most room."""
        left, top, right, bottom = area = placed.area
        at = outline_of(self.note, placed, sheet).end
        length = min(4 * sheet.em, area.width / 3, area.height / 3) * (self.note.kind != "label")
        across, down = at.real <= (left + right) / 2 + 1, at.imag < (top + bottom) / 2 - 1
        step = length * complex(1 if across else -1, 0.7 if down else -0.7)
        return replace(self, across=(0,), up=(0,)), step


def grip_at(placed: Placed, at: complex, sheet: Sheet, inside: bool = False) -> Grip | None:
    """Ends come before text, and text before lines. A highlight's `inside` is left to the plot."""
    notes = [(note, outline_of(note, placed, sheet)) for note in reversed(placed.plot.notes)]
    for note, outline in notes:
        for end, point in enumerate(outline[:2] if note.kind == "arrow" else ()):
            if abs(point - at) <= _END_REACH * sheet.point:
                return Grip(note, (end,), (end,))
    for note, outline in notes:
        if outline.card and holds(outline.card, at):
            moving = (0,) if note.kind == "arrow" else _BOTH
            return Grip(note, moving, moving, is_text=True)
    lines = (_on_line(note, outline, at, _LINE_REACH * sheet.point) for note, outline in notes)
    boxes = (
        Grip(note)
        for note, (start, end, *_) in notes
        if inside and note.kind == "highlight" and holds(spanned(start, end), at)
    )
    return next(filter(None, lines), None) or next(boxes, None)


def _on_line(note: Note, outline: Outline, at: complex, reach: float) -> Grip | None:
    start, end = ends = outline.start, outline.end
    if note.kind == "arrow" and start != end:
        along = min(max(((at - start) / (end - start)).real, 0), 1)
        return Grip(note) if abs(start + along * (end - start) - at) <= reach else None
    if note.kind != "highlight" or not holds(spanned(start, end).grown(reach), at):
        return None
    # Of two sides that lie together only one moves, so that they can be parted.
    across = [it for it in _BOTH if note.x and abs((ends[it] - at).real) <= reach][-1:]
    up = [it for it in _BOTH if note.y and abs((ends[it] - at).imag) <= reach][-1:]
    return Grip(note, tuple(across), tuple(up)) if across or up else None


def dragged(
    annotation: Annotation, grip: Grip, step: complex, site: Site, placed: Placed
) -> Annotation:
    """After a step in pixels, which stops at the plot's edges. What is not moved stays as typed."""
    area, plot = placed.area, placed.plot
    sides = (
        ([placed.across(x) for x in grip.note.x], grip.across, step.real, area.left, area.right),
        ([placed.down(y) for y in grip.note.y], grip.up, step.imag, area.top, area.bottom),
    )
    update = {}
    for side, (pixels, moving, by, low, high) in enumerate(sides):
        held = [pixel for end, pixel in enumerate(pixels) if end in moving]
        if len(held) == 1:  # An end that is out of view is held where its line leaves the plot.
            by = min(max(min(max(held[0], low), high) + by, low), high) - held[0]
        elif held:
            by = min(max(by, min(low - min(held), 0)), max(high - max(held), 0))
        places = list(annotation.places[side])
        for end, pixel in enumerate(pixels):
            if (shift := by * (end in moving)) or grip.is_new:
                value = placed.data_at(pixel + shift, pixel + shift)[side]
                places[end] = site.rulers[side].place(value, (plot.x, plot.y)[side])
        update["xy"[side]] = places[0] if len(places) == 1 else tuple(places)
    return site.attached(annotation.model_copy(update=update))


def knobs(note: Note, placed: Placed, sheet: Sheet) -> Iterator[Shape]:
    """What shows that a note is selected."""
    (start, end, _, card), theme, point = outline_of(note, placed, sheet), sheet.theme, sheet.point
    if card:
        yield Blocks(np.array([card]), None, 1.0, theme.accent, sheet.hairline, 2.5 * point)
    middle = (start + end) / 2
    ends = [
        (it.real if note.x else middle.real, it.imag if note.y else middle.imag)
        for it in (start, end)
        if note.kind != "label" and holds(placed.area, it)
    ]
    if ends:
        yield Dots(np.array(ends), glyph_for("ring", 9 * point, theme.accent, None, 1.0, point))
