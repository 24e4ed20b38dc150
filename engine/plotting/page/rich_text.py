"""Marked-up text laid out as shapes, for the window and for files alike."""

import functools
import itertools
import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from engine.markup import Paragraph, Run, merged, parse
from engine.plotting.page.maths import MOST_FORMULAS, formula
from engine.plotting.page.shapes import Label, Maths
from engine.plotting.page.sheet import HALF_CAPITAL, LEADING, SMALL, Font, Sheet

_ASCENT = LEADING / 2 + HALF_CAPITAL
_DESCENT = LEADING - _ASCENT
_CLEARANCE = 0.08
"""In ems, above and below a tall formula."""
_INDENT = 1.3
_SMALLEST_PIXELS = 9
_JOINERS = "\u200c\u200d"
_UPRIGHT = "\u0370-\u052f"
"""Greek and Cyrillic, which our italic lacks. Each painter would find its own substitute."""
_PIECE = re.compile(rf"( {{1,200}}) *|(?P<upright>[{_UPRIGHT}]{{1,200}})|([^ {_UPRIGHT}]{{1,200}})")


class TextBlock(NamedTuple):
    """Lines of text, with their top left at the origin."""

    shapes: tuple[Label | Maths, ...] = ()
    width: float = 0.0
    height: float = 0.0
    is_cut: bool = False
    """Whether it ends in an ellipsis, for lack of room."""

    def at(self, left: float, top: float, upright: bool = False) -> list[Label | Maths]:
        """The shapes with their top left here. Upright, they are `height` wide and `width` high."""
        if upright:
            bottom = top + self.width
            return [it._replace(x=left + it.y, y=bottom - it.x, upright=True) for it in self.shapes]
        return [it._replace(x=left + it.x, y=top + it.y) for it in self.shapes]


class _Line(NamedTuple):
    runs: list[Run]
    marker: str
    indent: float


@functools.lru_cache(maxsize=256)
def typeset(
    text: str,
    font: Font,
    colour: str,
    sheet: Sheet,
    width: float = math.inf,
    most: int = 100,
    align: float = 0.0,
) -> TextBlock:
    """Markup in at most `most` lines of this width. `align` 0.5 centres them on the longest.

    A formula that cannot be set shows as it was typed: `check_maths` says why.
    """
    size = _pixels(font, sheet)
    setter = _Setter(sheet, size, font.bold, width)
    every = (line for paragraph in parse(text) for line in setter.lines(paragraph))
    lines = list(itertools.islice(every, max(most, 1)))
    if is_cut := next(every, None) is not None:
        setter.end_in_ellipsis(lines[-1])
    widths = [line.indent + setter.width(line.runs) for line in lines]
    widest, y = max(widths, default=0), 0.0
    shapes: list[Label | Maths] = []
    for line, taken in zip(lines, widths, strict=True):
        tall = [(formula(it.text), setter.maths_size(it)) for it in line.runs if it.is_maths]
        y += max([_ASCENT * size, *((it.ascent + _CLEARANCE) * em for it, em in tall)])
        x = line.indent or align * (widest - taken)
        if line.marker:
            shapes.append(Label(x - 0.4 * size, y, line.marker, colour, size, font.bold, 1.0))
        shapes += setter.shapes(line.runs, x, y, colour)
        y += max([_DESCENT * size, *((it.descent + _CLEARANCE) * em for it, em in tall)])
    if any(len(list(merged(line.runs))) > 1 for line in lines):
        shapes = [it._replace(abuts=True) if isinstance(it, Label) else it for it in shapes]
    return TextBlock(tuple(shapes), widest, y, is_cut)


def fitted(
    text: str, font: Font, colour: str, sheet: Sheet, room: tuple[float, float], align: float = 0.0
) -> TextBlock:
    """In the largest type, up to this font's, in which it fits a width and a height."""
    width, height = room
    least = _SMALLEST_PIXELS / sheet.point if sheet.live else SMALL.size
    while True:
        most = int((height + 1) / (LEADING * _pixels(font, sheet)))
        block = typeset(text, font, colour, sheet, width, most, align)
        fits = block.height <= height + 1 and not block.is_cut
        if fits or font.size <= least:
            return block
        font = font._replace(size=max(0.94 * font.size, least))


def _pixels(font: Font, sheet: Sheet) -> float:
    """The window's type comes in whole pixels, and runs must meet."""
    size = font.size * sheet.point
    return max(int(size + 0.1), 1) if sheet.live else size


class _Setter:
    """Breaks paragraphs into lines, in type of one size."""

    def __init__(self, sheet: Sheet, size: float, bold: bool, room: float) -> None:
        self._sheet, self._size, self._bold, self._room = sheet, size, bold, max(room, size)
        self._formulas = 0

    def maths_size(self, run: Run) -> float:
        """A formula cannot be broken, so one that is wider than the room is made smaller."""
        room = max(self._room - _INDENT * self._size, self._size)
        return min(self._size, room / max(formula(run.text).width, 1))

    def width(self, runs: list[Run]) -> float:
        return sum(map(self._width, merged(runs)))

    def lines(self, paragraph: Paragraph) -> Iterator[_Line]:
        marker = paragraph.marker
        indent = (_INDENT + 0.5 * (len(marker) > 2)) * self._size * bool(marker)
        room = (self._room - indent) / self._sheet.widening + 0.01
        runs: list[Run] = []
        used = 0.0
        for word in self._words(paragraph, room):
            taken = self.width(word)
            if used + taken > room and runs and word[0].text.strip(" "):
                yield _Line(_trimmed(runs), marker, indent)
                runs, used, marker = [], 0.0, ""
            runs += word
            used += taken
        yield _Line(_trimmed(runs), marker, indent)

    def end_in_ellipsis(self, line: _Line) -> None:
        runs, room = line.runs, (self._room - line.indent) / self._sheet.widening
        while runs and self.width([*runs, Run("…")]) > room:
            runs.pop()
        runs[:] = [*_trimmed(runs), Run("…")]

    def shapes(self, runs: list[Run], x: float, y: float, colour: str) -> Iterator[Label | Maths]:
        for run in merged(runs):
            if run.is_maths:
                yield Maths(x, y, run.text, colour, self.maths_size(run))
            elif words := run.text.strip(" "):
                # Viewers of SVG drop a leading space.
                start = x + self._width(run._replace(text=run.text[: run.text.index(words)]))
                bold = self._bold or run.bold
                yield Label(start, y, words, colour, self._size, bold, italic=run.italic)
            x += self._width(run)

    def _width(self, run: Run) -> float:
        if run.is_maths:
            return formula(run.text).width * self.maths_size(run)
        slant = [True] * run.italic
        return self._sheet.measure(run.text, self._bold or run.bold, *slant) * self._size

    def _words(self, paragraph: Paragraph, room: float) -> Iterator[list[Run]]:
        """What stays together, and the spaces between. A word too long for a line is spelt out."""
        pieces = (piece for run in paragraph.runs for piece in self._pieces(run))
        for _, group in itertools.groupby(pieces, lambda piece: piece.text.startswith(" ")):
            word = list(itertools.islice(group, 20))
            if len(word) < 20 and self.width(word) <= room:
                yield word
                continue
            for piece in itertools.chain(word, group):
                letters = [piece.text] if piece.is_maths else piece.text
                yield from ([piece._replace(text=letter)] for letter in letters)

    def _pieces(self, run: Run) -> Iterator[Run]:
        if run.is_maths:
            self._formulas += 1
            if self._formulas <= MOST_FORMULAS and not formula(run.text).fault:
                yield run
                return
            run = Run(f"${run.text}$", run.bold, run.italic)
        for found in _PIECE.finditer(run.text.replace("\t", " ")):
            piece = found[found.lastindex or 0]
            text = "".join(it if it.isprintable() or it in _JOINERS else "\xa0" for it in piece)
            yield Run(text, run.bold, run.italic and not found["upright"])


def _trimmed(runs: list[Run]) -> list[Run]:
    while runs and not runs[-1].text.strip(" "):
        runs.pop()
    return runs
