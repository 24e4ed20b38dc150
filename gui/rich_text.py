"""Marked-up text in widgets, painted from the layout that files use."""

import math
from collections.abc import Iterable

from PySide6.QtCore import QPointF, QSize
from PySide6.QtGui import QColor, QPainter, QPaintEvent

from engine.markup import plain_text
from engine.plotting.page.rich_text import TextBlock, fitted, typeset
from engine.plotting.page.shapes import Label, Maths
from engine.plotting.page.sheet import Font, Sheet
from engine.plotting.theme import load_theme
from gui.lettering import font, measure, outline
from gui.widgets import ElidedLabel


def text_block(
    text: str,
    pixels: float,
    room: tuple[float, float],
    colour: QColor,
    bold: bool = False,
    align: float = 0.0,
) -> TextBlock:
    """Markup in the largest type, up to `pixels`, in which it fits a width and a height."""
    return fitted(text, Font(pixels, bold), colour.name(), _sheet(), room, align)


def text_height(text: str, pixels: float, width: float, most_lines: int) -> int:
    """Of markup in so many lines at most, which formulas may make taller."""
    return math.ceil(typeset(text, Font(pixels), "", _sheet(), width, most_lines).height)


def paint_text(painter: QPainter, shapes: Iterable[Label | Maths]) -> None:
    """Paint the level shapes from `TextBlock.at`."""
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for shape in shapes:
        colour, y = QColor(shape.colour), round(shape.y)
        if isinstance(shape, Maths):
            painter.fillPath(outline(shape.source, shape.size).translated(shape.x, y), colour)
            continue
        before = shape.align * measure(shape.text, shape.bold, shape.italic) * shape.size
        painter.setPen(colour)
        painter.setFont(font(round(shape.size), shape.bold, shape.italic))
        painter.drawText(QPointF(shape.x - before, y), shape.text)


def _sheet() -> Sheet:
    """A point of it is a pixel. Its theme goes unused, as text is given its colour."""
    return Sheet(load_theme("light"), 10, measure, live=True)


class RichLabel(ElidedLabel):
    """A line of markup in the widget's own size, weight and colour, cut short if it must be."""

    markup = ""

    def setText(self, markup: str) -> None:
        """`text()` gives it back as plain text."""
        if markup != self.markup:
            self.markup = markup
            super().setText(plain_text(markup))
            self.updateGeometry()
            self.update()

    def sizeHint(self) -> QSize:
        block = self._block(math.inf)
        height = max(math.ceil(block.height), self.fontMetrics().height())
        return QSize(math.ceil(block.width) + 2, height)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, self.sizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        block = self._block(self.width())
        with QPainter(self) as painter:
            paint_text(painter, block.at(0, (self.height() - block.height) / 2))

    def _block(self, width: float) -> TextBlock:
        face = Font(self.fontInfo().pixelSize(), self.font().bold())
        colour = self.palette().color(self.foregroundRole()).name()
        return typeset(self.markup, face, colour, _sheet(), width, most=1)
