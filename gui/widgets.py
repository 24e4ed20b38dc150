"""Small widgets that the whole window shares. All of them show text as plain text."""

import functools
import html
import itertools
from collections.abc import Callable, Iterator
from typing import TypeVar

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QColor, QPaintDevice, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QApplication,
    QBoxLayout,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLineEdit,
    QScrollArea,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from gui.style import Role, icon

L = TypeVar("L", bound=QBoxLayout)
Item = QWidget | QLayout | None
Margins = tuple[int, int, int, int]

RESTYLED = (QEvent.Type.StyleChange, QEvent.Type.FontChange, QEvent.Type.PaletteChange)


def tip(text: str) -> str:
    """Text for a tooltip, which Qt would otherwise read as markup."""
    return "<qt>{}</qt>".format(html.escape(text).replace("\n", "<br>")) if text else ""


def shade(role: Role) -> QColor:
    """A colour of the current theme, whatever the style sheet has done to a widget's palette."""
    return QApplication.palette().color(role)


def ems(count: float, widget: QWidget | None = None) -> int:
    """A length in pixels that grows with the text, or with the widget's window's "text_size"."""
    own = widget.window().property("text_size") if widget else None
    return round(count * (own or QApplication.font().pointSizeF()) * 4 / 3)


def smooth_painter(device: QPaintDevice) -> QPainter:
    """An antialiasing painter with no pen, for a `with` block."""
    painter = QPainter(device)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    return painter


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    """A label, in one of the roles that the style sheet knows, such as "muted" or "title"."""
    widget = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    widget.setProperty("role", role)
    if wrap:
        # A long word must not widen whatever holds the label.
        widget.setMinimumWidth(1)
    return widget


def set_flag(widget: QWidget, name: str, on: bool) -> None:
    """Set a property that the style sheet selects by."""
    if bool(widget.property(name)) != on:
        widget.setProperty(name, on)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


def row(*items: Item, spacing: int = 4, margins: Margins = (0, 0, 0, 0)) -> QHBoxLayout:
    """Items side by side. None is a stretch."""
    return _filled(QHBoxLayout(), items, spacing, margins)


def column(*items: Item, spacing: int = 4, margins: Margins = (0, 0, 0, 0)) -> QVBoxLayout:
    """Items one above another. None is a stretch."""
    return _filled(QVBoxLayout(), items, spacing, margins)


def _filled(layout: L, items: tuple[Item, ...], spacing: int, margins: Margins) -> L:
    layout.setSpacing(spacing)
    layout.setContentsMargins(*margins)
    for item in items:
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item)
    return layout


def discard(widget: QWidget) -> None:
    """Take a widget off the screen now, and delete it once its own handlers have returned."""
    for field in widget.findChildren(QLineEdit):
        # Or losing the focus would apply its text to whatever has taken the widget's place.
        field.setModified(False)
    widget.hide()
    widget.deleteLater()


def clear(layout: QLayout) -> None:
    """Discard everything in a layout."""
    while item := layout.takeAt(0):
        if widget := item.widget():
            discard(widget)


def keep_room(widget: QWidget) -> None:
    """Have a widget take up its room even while it is hidden."""
    policy = widget.sizePolicy()
    policy.setRetainSizeWhenHidden(True)
    widget.setSizePolicy(policy)


def tab_in_reading_order(parent: QWidget) -> None:
    """Qt's order is that of creation, which does not suit widgets that come and go."""

    def order(one: QWidget, other: QWidget) -> int:
        # By position, as PySide keeps wrappers of deleted layout items and then mistakes other
        # objects for them.
        gap = one.geometry().center() - other.geometry().center()
        return gap.y() if abs(gap.y()) > max(one.height(), other.height()) / 2 else gap.x()

    def stops(widget: QWidget) -> Iterator[QWidget]:
        """All of one child's before the next's, so that a control's parts stay together."""
        children = (it for it in widget.children() if isinstance(it, QWidget) and it.isVisible())
        for child in sorted(children, key=functools.cmp_to_key(order)):
            if child.focusPolicy() & Qt.FocusPolicy.TabFocus:
                yield child
            yield from stops(child)

    for first, second in itertools.pairwise(list(stops(parent))):
        QWidget.setTabOrder(first, second)


class Scroller(QScrollArea):
    """A column that scrolls up and down only."""

    def __init__(self, content: QLayout) -> None:
        super().__init__(widgetResizable=True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.content = QWidget()
        self.content.setLayout(content)
        self.content.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.setWidget(self.content)

    def focusNextPrevChild(self, forward: bool) -> bool:
        tab_in_reading_order(self.content)
        return super().focusNextPrevChild(forward)


class ElidedLabel(QLabel):
    """One line that gives way to its neighbours, with the whole of its text as a tooltip."""

    def __init__(self, text: str = "", role: str = "") -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setText(text)

    def setText(self, text: str) -> None:
        if text != self.text():
            super().setText(text)
            self.setToolTip(tip(text))

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        room = self.contentsRect()
        text = self.fontMetrics().elidedText(
            self.text(), Qt.TextElideMode.ElideRight, room.width() + 1
        )
        with QPainter(self) as painter:
            painter.drawText(room, self.alignment(), text)


class Button(QToolButton):
    """A flat button whose icon follows the theme. `name` is shown only if it is `labelled`."""

    def __init__(
        self,
        symbol: str,
        name: str,
        clicked: Callable[[], object] | None = None,
        labelled: bool = False,
        role: str = "",
    ) -> None:
        super().__init__()
        self._symbol = symbol
        self._tinted: object = None
        self.setProperty("role", role)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        if labelled:
            self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.show_as(symbol, name)
        if clicked:
            self.clicked.connect(lambda: clicked())

    def show_as(self, symbol: str, name: str) -> None:
        """Change the icon and the name."""
        if (symbol, name) == (self._symbol, self.accessibleName()):
            return
        is_labelled = self.toolButtonStyle() != Qt.ToolButtonStyle.ToolButtonIconOnly
        if not is_labelled and name != self.accessibleName():
            self.setToolTip(tip(name))
        self._symbol = symbol
        self.setText(name.replace("&", "&&"))
        self.setAccessibleName(name)
        self._tint()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() in RESTYLED:
            self._tint()
        super().changeEvent(event)

    def _tint(self) -> None:
        side = ems(1.05 if self.property("role") == "quiet" else 1.2, self)
        colour = shade(Role.PlaceholderText).name()
        # Under a style sheet, each move to another parent counts as a change of style.
        if self._tinted != (self._symbol, side, colour):
            self._tinted = self._symbol, side, colour
            self.setIconSize(QSize(side, side))
            self.setIcon(icon(self._symbol, colour))
