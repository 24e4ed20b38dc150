"""A step's words: its caption, and the question that hides its picture."""

import re

from PySide6.QtCore import QEvent, QObject, QRect, QSize, Qt
from PySide6.QtGui import QFont, QFontMetrics, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from gui.board.board import Board
from gui.lettering import font
from gui.style import Role
from gui.teaching.walk import Walk
from gui.widgets import shade

_SMALLEST_PIXELS = 9


def _height(text: str, face: QFont, width: int) -> int:
    room = QRect(0, 0, max(width, 1), 0)
    return QFontMetrics(face).boundingRect(room, Qt.TextFlag.TextWordWrap, text).height()


def _fitted(text: str, pixels: int, bold: bool, room: QSize) -> QFont:
    """The largest type, up to this size, in which the text fits."""
    width, height = room.width(), room.height()
    while pixels > _SMALLEST_PIXELS and _height(text, font(pixels, bold), width) > height:
        pixels = int(pixels * 0.94)
    return font(pixels, bold)


class Caption(QWidget):
    """Keeps one height while its numbers change, or the plots would jump as a slider moves."""

    def __init__(self, walk: Walk, most_lines: int) -> None:
        super().__init__()
        self._walk, self._most_lines, self._pixels = walk, most_lines, 15
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        walk.changed.connect(self._fit)
        walk.captioned.connect(self._say)

    def text(self) -> str:
        return "" if self._walk.asking else self._walk.caption

    def set_size(self, pixels: float) -> None:
        self._pixels = round(pixels)
        self._fit()

    def resizeEvent(self, event: QEvent) -> None:
        self._fit()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setPen(shade(Role.Text))
            painter.setFont(_fitted(self.text(), self._pixels, False, self.size()))
            painter.drawText(self.rect(), Qt.TextFlag.TextWordWrap, self.text())

    def _fit(self) -> None:
        sample = re.sub(r"\{.*?\}", "00.00", self._walk.step.caption)
        face = font(self._pixels, False)
        most = self._most_lines * QFontMetrics(face).lineSpacing()
        self.setFixedHeight(min(_height(sample, face, self.width()), most) if sample else 0)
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
        self._follow()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._follow()
        return False

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._walk.reveal()

    def paintEvent(self, event: QPaintEvent) -> None:
        question, hint = self._walk.obstacle or (self._walk.step.question, self._hint)
        unit = round(min(self.height() / 15, self.width() / 25))
        room = self.rect().adjusted(3 * unit, 2 * unit, -3 * unit, -2 * unit)
        face = _fitted(question, unit, True, room.size())
        top = (self.height() - _height(question, face, room.width())) // 2
        centred = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), shade(Role.Base))
            painter.setPen(shade(Role.Text))
            painter.setFont(face)
            painter.drawText(room, centred, question)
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
        self.setAccessibleName(" ".join(self._walk.obstacle or [self._walk.step.question]))
        self.setVisible(self._walk.asking or self._walk.obstacle is not None)
        self.raise_()
        self.update()
