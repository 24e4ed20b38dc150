"""What a figure is arranged on, and how text is fitted to it."""

import bisect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from engine.plotting.page.shapes import Label
from engine.plotting.theme import TICK_TEXT, Theme
from engine.wording import before_number, told_apart
from resources import FOLDER

FONT_FAMILY = "Source Sans Pro"
FONT_FOLDER = FOLDER / "fonts"
FONT_FILES = {
    (False, False): str(FONT_FOLDER / "SourceSansPro-Regular.ttf"),
    (True, False): str(FONT_FOLDER / "SourceSansPro-Semibold.ttf"),
    (False, True): str(FONT_FOLDER / "SourceSansPro-It.ttf"),
    (True, True): str(FONT_FOLDER / "SourceSansPro-SemiboldIt.ttf"),
}
"""By whether the text is bold, and whether italic."""

LEADING = 1.25
HALF_CAPITAL = 0.33
_SHORTEST_ABRIDGED = 14
_LONGEST_LINE = 600


class Font(NamedTuple):
    """A size in points beside 10-point text."""

    size: float
    bold: bool = False


TITLE = Font(11, bold=True)
BODY = Font(10)
SMALL = Font(TICK_TEXT)


@dataclass(frozen=True)
class Sheet:
    """A theme, a text size in pixels, and the painter's measure of text."""

    theme: Theme
    em: float
    measure: Callable[..., float]
    """The width in ems of a line of text, bold or not. A third argument makes it italic."""
    live: bool = False
    """Must be ready within a frame, so tubes of many curves get fewer pixels."""
    widening: float = 1.0
    """Leaves room for a viewer that puts a wider typeface in place of ours."""
    projected: bool = False

    @property
    def smallest_text(self) -> float:
        """In points. What is printed or projected is never smaller than the ticks."""
        return 0.0 if self.live and not self.projected else TICK_TEXT

    @property
    def point(self) -> float:
        return self.em / 10

    @property
    def hairline(self) -> int:
        return max(1, round(0.6 * self.point))

    def width(self, text: str, font: Font) -> float:
        return self.widening * self.measure(text, font.bold) * font.size * self.point

    def line_height(self, font: Font) -> float:
        return LEADING * font.size * self.point

    def label(
        self,
        x: float,
        y: float,
        text: str,
        font: Font,
        colour: str,
        align: float = 0.0,
        upright: bool = False,
    ) -> Label:
        """A label whose line has its middle at `y`, or at `x` if it is upright."""
        size = font.size * self.point
        drop = HALF_CAPITAL * size
        x, y = (x + drop, y) if upright else (x, y + drop)
        return Label(x, y, text, colour, size, font.bold, align, upright)

    def elide(self, text: str, font: Font, room: float) -> str:
        """As much of the text as fits on one line, with an ellipsis if that is not all."""
        text = _printable(text)
        if len(text) <= _LONGEST_LINE and self.width(text, font) <= room + 0.01:
            return text
        kept = self._letters_within(text, font, room)
        return text[: before_number(text, kept) or kept].rstrip() + "…" if kept else ""

    def _letters_within(self, text: str, font: Font, room: float) -> int:
        """How many fit before an ellipsis."""
        lengths = range(1, min(len(text), _LONGEST_LINE))
        return bisect.bisect(lengths, room, key=lambda end: self.width(text[:end] + "…", font))

    def abridge(self, name: str, font: Font, room: float) -> str:
        """A name that is cut short keeps its end too, where long names tend to differ."""
        if (cut := self.elide(name, font, room)) == name or len(cut) < _SHORTEST_ABRIDGED:
            return cut
        name = _printable(name)
        place = len(name) - self._letters_within(name[::-1], font, 0.45 * room)
        whole = name[before_number(name, place) :]
        end = (whole if self.width(whole, font) < 0.7 * room else name[place:]).lstrip()
        start = self.elide(name, font, room - self.width(end, font))
        return start + end if start.endswith("…") else cut

    def abridge_all(self, names: Sequence[str], font: Font, room: float) -> list[str]:
        """Names that are shown together, and must still differ once they are cut short."""
        if len(names) == 1:
            return [self.abridge(names[0], font, room)]
        return told_apart(names, lambda name: self.abridge(name, font, room))

    def wrap(self, text: str, font: Font, room: float, most: int) -> list[str]:
        """The text in at most `most` lines, broken at spaces and its own line ends."""
        lines: list[str] = []
        for paragraph in text.splitlines():
            if self.width(paragraph[:_LONGEST_LINE], font) <= room:
                lines.append(paragraph)
                continue
            start, used = len(lines), 0.0
            for word in paragraph.split(" "):
                used += self.width(" " + word[:_LONGEST_LINE], font)
                if len(lines) > start and used <= room:
                    lines[-1] += " " + word
                elif word:
                    lines.append(word)
                    used = self.width(word[:_LONGEST_LINE], font)
        lines[most - 1 :] = [" ".join(lines[most - 1 :])] * (len(lines) >= most)
        return [self.elide(line.rstrip(), font, room) for line in lines]


def _printable(text: str) -> str:
    return text if text.isprintable() else "".join(it if it.isprintable() else " " for it in text)
