"""A step's caption, under its plots."""

from PySide6.QtCore import QEvent
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from engine.markup import plain_text, with_values
from engine.plotting.page.rich_text import TextBlock
from gui.rich_text import paint_text, text_block, text_height
from gui.style import Role
from gui.teaching.walk import Walk
from gui.widgets import shade


class Caption(QWidget):
    """Keeps one height while its numbers change, or the plots would jump as a slider moves."""

    def __init__(self, walk: Walk, most_lines: int) -> None:
        super().__init__()
        self._walk, self._most_lines, self._pixels = walk, most_lines, 15
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        walk.changed.connect(self._fit)
        walk.captioned.connect(self._say)

    def text(self) -> str:
        return plain_text(self._walk.caption)

    def set_size(self, pixels: float) -> None:
        self._pixels = round(pixels)
        self._fit()

    def resizeEvent(self, event: QEvent) -> None:
        self._fit()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            paint_text(painter, self._block(self._walk.caption, self.height()).at(0, 0))

    def _block(self, markup: str, height: float) -> TextBlock:
        return text_block(markup, self._pixels, (self.width(), height), shade(Role.Text))

    def _fit(self) -> None:
        written = self._walk.step.caption if self._walk.caption else ""
        sample = with_values(written, lambda key, spec: "00.00")
        # Each further typed line earns one more, so that a short list is not shrunk.
        lines = self._most_lines + min(sample.count("\n"), self._most_lines)
        self.setFixedHeight(text_height(sample, self._pixels, self.width(), lines))
        self._say()

    def _say(self) -> None:
        self.setAccessibleName(self.text())
        self.update()
