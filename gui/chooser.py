"""A pop-up list in which each choice is described."""

import functools
import inspect
from collections.abc import Callable, Sequence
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

from gui.style import SMALL_TEXT, Role
from gui.widgets import column, ems, shade

Index = QModelIndex | QPersistentModelIndex

_ABOUT = Qt.ItemDataRole.AccessibleDescriptionRole
_WIDTH_EMS = 28
_PADDING = 9, 5


class Choice(NamedTuple):
    """With nothing to `run`, a heading."""

    title: str
    about: str = ""
    run: Callable[[], object] | None = None


@functools.cache
def described(kind: type) -> str:
    """The first paragraph of a class's docstring."""
    return " ".join((inspect.getdoc(kind) or "").partition("\n\n")[0].split())


class Chooser(QFrame):
    """Opens under `anchor`. Arrows or the first letters move, and a click or Enter chooses."""

    def __init__(self, anchor: QWidget, choices: Sequence[Choice], current: str = "") -> None:
        super().__init__(anchor.window(), Qt.WindowType.Popup)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._choices = choices
        self.list = QListWidget()
        self.list.setMouseTracking(True)
        self.list.setAccessibleName(anchor.accessibleName())
        self.list.setItemDelegate(_Entry(self.list))
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        for choice in choices:
            item = QListWidgetItem(choice.title, self.list)
            item.setData(_ABOUT, choice.about)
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
        room = anchor.screen().availableGeometry() & anchor.window().geometry()
        corner = anchor.mapToGlobal(anchor.rect().bottomLeft())
        needed = sum(map(self.list.sizeHintForRow, range(self.list.count()))) + 12
        width, height = ems(_WIDTH_EMS) + 20, min(needed, round(0.85 * room.height()))
        left = max(room.left(), min(corner.x(), room.right() - width))
        self.setGeometry(left, min(corner.y() + 3, room.bottom() - height), width, height)

    def _choose(self, item: QListWidgetItem) -> None:
        run = self._choices[self.list.row(item)].run
        if run and self.isVisible():
            self.close()
            run()


class _Entry(QStyledItemDelegate):
    """A title, with its description beneath."""

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        title, about = _fonts(option.font)
        room = QRect(0, 0, ems(_WIDTH_EMS) - 2 * _PADDING[0], 0)
        text = index.data(_ABOUT)
        below = QFontMetrics(about).boundingRect(room, Qt.TextFlag.TextWordWrap, text).height()
        height = QFontMetrics(title).height() + (below + 1 if text else 0) + 2 * _PADDING[1]
        return QSize(ems(_WIDTH_EMS), height)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        title, about = _fonts(option.font)
        painter.save()
        if option.state & QStyle.StateFlag.State_Selected:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(shade(Role.Midlight))
            painter.drawRoundedRect(option.rect, 6, 6)
        room = option.rect.adjusted(_PADDING[0], _PADDING[1], -_PADDING[0], 0)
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


def _fonts(usual: QFont) -> tuple[QFont, QFont]:
    title, about = QFont(usual), QFont(usual)
    title.setWeight(QFont.Weight.DemiBold)
    about.setPointSizeF(usual.pointSizeF() * SMALL_TEXT)
    return title, about
