"""A pop-up list in which each choice is described."""

import functools
import inspect
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, QSize, Qt
from PySide6.QtGui import QFont, QFontMetrics, QPainter
from PySide6.QtWidgets import (
    QFrame,
    QListWidget,
    QListWidgetItem,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from gui.style import ICONS, SMALL_TEXT, Role, icon
from gui.widgets import column, ems, shade

Index = QModelIndex | QPersistentModelIndex

_ABOUT = Qt.ItemDataRole.AccessibleDescriptionRole
_WIDTH_EMS, _COLUMN_EMS, _PICTURE_EMS = 28, 23, 3.6
_PADDING = 9, 5


class Choice(NamedTuple):
    """With nothing to `run`, a heading."""

    title: str
    about: str = ""
    run: Callable[[], object] | None = None
    picture: str = ""
    """A file in resources/icons. Choices with pictures stand in a column under each heading."""


@functools.cache
def described(kind: type) -> str:
    """The first paragraph of a class's docstring."""
    return " ".join((inspect.getdoc(kind) or "").partition("\n\n")[0].split())


class Chooser(QFrame):
    """Opens under `anchor`. Arrows or the first letters move, and a click or Enter chooses."""

    def __init__(self, anchor: QWidget, choices: Sequence[Choice], current: str = "") -> None:
        super().__init__(anchor.window(), Qt.WindowType.Popup)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._room = anchor.screen().availableGeometry() & anchor.window().geometry()
        headings = [place for place, choice in enumerate(choices) if not choice.run]
        self._columns = len(headings) if any(choice.picture for choice in choices) else 1
        self._width = ems(_WIDTH_EMS)
        if self._columns > 1:
            self._width = min(ems(_COLUMN_EMS), (self._room.width() - 20) // self._columns)
            choices = _in_even_columns(choices, headings)
        self._choices = choices
        self.list = QListWidget()
        self.list.setMouseTracking(True)
        self.list.setAccessibleName(anchor.accessibleName())
        self.list.setItemDelegate(_Entry(self.list, self._width))
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        for choice in choices:
            item = QListWidgetItem(choice.title, self.list)
            item.setData(_ABOUT, choice.about)
            if (ICONS / f"{choice.picture}.svg").is_file():
                item.setIcon(icon(choice.picture, shade(Role.PlaceholderText).name()))
            if choice.run is None:
                item.setFlags(Qt.ItemFlag.NoItemFlags)
        usable = [place for place, choice in enumerate(choices) if choice.run]
        self.list.setCurrentRow(min(usable, key=lambda at: choices[at].title != current, default=0))
        self.list.itemEntered.connect(self.list.setCurrentItem)
        self.list.itemClicked.connect(self._choose)
        self.list.itemActivated.connect(self._choose)
        self.setLayout(column(self.list, margins=(4, 4, 4, 4)))
        self._place(anchor)
        self.show()
        self.list.setFocus()

    def _place(self, anchor: QWidget) -> None:
        room, corner = self._room, anchor.mapToGlobal(anchor.rect().bottomLeft())
        heights = list(map(self.list.sizeHintForRow, range(self.list.count())))
        length = len(heights) // self._columns
        if self._columns > 1:
            heights = [max(heights[line::length]) for line in range(length)]
            for place in range(self.list.count()):
                self.list.item(place).setSizeHint(QSize(self._width, heights[place % length]))
        needed, most = sum(heights) + 12, round(0.85 * room.height())
        # Columns that are too long for the screen become one that scrolls.
        columns = self._columns if needed <= most else 1
        self.list.setWrapping(columns > 1)
        width, height = columns * self._width + 20, min(needed, most)
        left = max(room.left(), min(corner.x(), room.right() - width))
        self.setGeometry(left, min(corner.y() + 3, room.bottom() - height), width, height)

    def _choose(self, item: QListWidgetItem) -> None:
        run = self._choices[self.list.row(item)].run
        if run and self.isVisible():
            self.close()
            run()


def _in_even_columns(choices: Sequence[Choice], headings: list[int]) -> list[Choice]:
    """With blanks, so that each heading comes to the top of a column."""
    columns = [choices[start:end] for start, end in pairwise([*headings, len(choices)])]
    length = max(map(len, columns))
    return [it for column in columns for it in (*column, *[Choice("")] * (length - len(column)))]


class _Entry(QStyledItemDelegate):
    """A title, with its description beneath and perhaps a picture before them."""

    def __init__(self, parent: QWidget, width: int) -> None:
        super().__init__(parent)
        self._width = width

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        if size := index.data(Qt.ItemDataRole.SizeHintRole):
            return size
        title, about = _fonts(option.font)
        room = QRect(0, 0, self._width - 2 * _PADDING[0] - _indent(index), 0)
        text = index.data(_ABOUT)
        below = QFontMetrics(about).boundingRect(room, Qt.TextFlag.TextWordWrap, text).height()
        height = QFontMetrics(title).height() + (below + 1 if text else 0)
        return QSize(self._width, max(height, _indent(index)) + 2 * _PADDING[1])

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        title, about = _fonts(option.font)
        painter.save()
        if option.state & QStyle.StateFlag.State_Selected:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(shade(Role.Midlight))
            painter.drawRoundedRect(option.rect, 6, 6)
        room = option.rect.adjusted(_PADDING[0], _PADDING[1], -_PADDING[0], 0)
        if picture := index.data(Qt.ItemDataRole.DecorationRole):
            picture.paint(painter, room.left(), room.top() + 3, *[ems(_PICTURE_EMS)] * 2)
            room.setLeft(room.left() + _indent(index))
        if index.flags() & Qt.ItemFlag.ItemIsEnabled:
            painter.setFont(title)
            painter.setPen(shade(Role.Text))
            painter.drawText(room, 0, index.data())
            room.setTop(room.top() + QFontMetrics(title).height() + 1)
            painter.setPen(shade(Role.PlaceholderText))
            text = index.data(_ABOUT)
        else:
            about.setWeight(QFont.Weight.DemiBold)
            room.translate(0, 4)
            painter.setPen(shade(Role.Accent))
            text = index.data().upper()
        painter.setFont(about)
        painter.drawText(room, Qt.TextFlag.TextWordWrap, text)
        painter.restore()


def _indent(index: Index) -> int:
    return ems(_PICTURE_EMS) + _PADDING[0] if index.data(Qt.ItemDataRole.DecorationRole) else 0


def _fonts(usual: QFont) -> tuple[QFont, QFont]:
    title, about = QFont(usual), QFont(usual)
    title.setWeight(QFont.Weight.DemiBold)
    about.setPointSizeF(usual.pointSizeF() * SMALL_TEXT)
    return title, about
