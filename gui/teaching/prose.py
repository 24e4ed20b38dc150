"""A step's words: its caption, and the question that hides its picture."""

import math

from PySide6.QtCore import QEvent, QObject, QRect, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from engine.markup import plain_text, with_values
from engine.plotting.page.rich_text import TextBlock
from engine.plotting.page.sheet import LEADING
from gui.board.board import Board
from gui.lettering import font
from gui.rich_text import paint_text, text_block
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
        return plain_text(self._markup())

    def set_size(self, pixels: float) -> None:
        self._pixels = round(pixels)
        self._fit()

    def resizeEvent(self, event: QEvent) -> None:
        self._fit()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            paint_text(painter, self._block(self._markup(), self.height()).at(0, 0))

    def _markup(self) -> str:
        return "" if self._walk.asking else self._walk.caption

    def _block(self, markup: str, height: float) -> TextBlock:
        return text_block(markup, self._pixels, (self.width(), height), shade(Role.Text))

    def _fit(self) -> None:
        sample = with_values(self._walk.step.caption, lambda key, spec: "00.00")
        # Each typed line may take one, so that a short list is not shrunk.
        lines = max(self._most_lines, min(len(sample.splitlines()), 2 * self._most_lines))
        most = (lines + 0.5) * LEADING * self._pixels
        self.setFixedHeight(math.ceil(self._block(sample, most).height))
        self._say()

    def _say(self) -> None:
        self.setAccessibleName(self.text())
        self.update()


class Curtain(QWidget):
    """Covers a board while a question is up, or while its plots are not of the step on show.

    Beneath it the panels work on, to be ready.
    """

    def __init__(self, walk: Walk, board: Board, hint: str = "") -> None:
        super().__init__(board)
        self._walk, self._board, self._hint = walk, board, hint
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        board.installEventFilter(self)
        walk.changed.connect(self._follow)
        walk.captioned.connect(self._follow)
        self._follow()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._follow()
        return False

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._walk.reveal()

    def paintEvent(self, event: QPaintEvent) -> None:
        question, hint = self._walk.obstacle or (self._walk.question, self._hint)
        unit = round(min(self.height() / 15, self.width() / 25))
        room = self.rect().adjusted(3 * unit, 2 * unit, -3 * unit, -2 * unit)
        size = room.width(), room.height()
        block = text_block(question, unit, size, shade(Role.Text), bold=True, align=0.5)
        top = int(self.height() - block.height) // 2
        centred = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), shade(Role.Base))
            paint_text(painter, block.at((self.width() - block.width) / 2, top))
            painter.setPen(shade(Role.Accent))
            painter.setFont(font(round(0.55 * unit), True))
            above = QRect(0, top - 3 * unit // 2, self.width(), unit)
            painter.drawText(above, centred, "GUESS FIRST" if self._walk.asking else "")
            painter.setPen(shade(Role.PlaceholderText))
            painter.setFont(font(round(0.4 * unit), False))
            below = QRect(room.left(), self.height() - top + 2 * unit // 3, room.width(), top)
            painter.drawText(below, Qt.AlignmentFlag.AlignHCenter | Qt.TextFlag.TextWordWrap, hint)

    def _follow(self) -> None:
        self.setGeometry(self._board.rect())
        self.setAccessibleName(" ".join(self._walk.obstacle or [plain_text(self._walk.question)]))
        self.setVisible(self._walk.asking or self._walk.obstacle is not None)
        self.raise_()
        self.update()
