"""Typing a panel's title, its axes' labels and their ends, where they are shown."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QEvent, QObject, QPoint, QRect, Qt, QTimer, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QApplication, QLabel, QLineEdit, QWidget

from engine.errors import InputError
from engine.markup import escaped
from engine.plotting.framing import typed_sides, zoom_keys
from engine.plotting.marks import Axis
from engine.plotting.page.axis_ends import end_text, range_with
from engine.plotting.page.placing import Placed, label_height
from engine.plotting.page.shapes import Box
from engine.scene.panel_settings import PanelSettings
from engine.scene.scene import Changes
from gui.canvas import Canvas
from gui.widgets import ems, label

_Key, _Type = Qt.Key, QEvent.Type
_PASSING = Qt.FocusReason.PopupFocusReason, Qt.FocusReason.ActiveWindowFocusReason
_WORDS_EMS, _END_EMS = 18, 9
_END_SHARE = 0.3
"""Of an axis's ticks, how many count as each end."""


class _Entry(NamedTuple):
    """Something to type. `read` gives the panel's new settings, or raises InputError."""

    name: str
    text: str
    read: Callable[[str], Changes]
    width: int = _WORDS_EMS


class InPlace(QObject):
    """One field for a card. Enter or leaving keeps the text, Esc drops it, and none restores."""

    edited = Signal(object)
    """New values of the panel's settings, by their names."""

    def __init__(self, card: QWidget, title: QWidget, canvas: Canvas) -> None:
        super().__init__(card)
        self._card, self._title, self._canvas = card, title, canvas
        self._panel = PanelSettings(kind="")
        self._entry: _Entry | None = None
        self.field = QLineEdit(card, placeholderText="automatic")
        self.problem = label(role="problem", wrap=True)
        self.problem.setParent(card)
        self.problem.setAutoFillBackground(True)
        self.title_click = QTimer(
            self, singleShot=True, interval=QApplication.doubleClickInterval()
        )
        """Opens the title, unless a second click stops it."""
        self.title_click.timeout.connect(lambda: self.type_title() if card.hasFocus() else None)
        self.field.installEventFilter(self)
        self._close()

    def follow(self, panel: PanelSettings) -> None:
        """An undo or a turn to another step drops what was being typed."""
        if panel != self._panel:
            self._panel = panel
            self._close()

    def type_title(self) -> None:
        if self._card.isVisible():
            text = self._panel.title or self._panel.heading
            self._open(_Entry("Title", text, lambda new: {"title": new}), self._title.geometry())

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if watched is not self.field:
            return isinstance(event, QMouseEvent) and self._take_pointer(event)
        if isinstance(event, QKeyEvent) and self._entry:
            act = self._keep if event.key() in (_Key.Key_Return, _Key.Key_Enter) else self._close
            if event.key() in (_Key.Key_Return, _Key.Key_Enter, _Key.Key_Escape):
                if event.type() == _Type.KeyPress:
                    act()
                event.accept()
                return True
        elif (
            isinstance(event, QFocusEvent) and event.lostFocus() and event.reason() not in _PASSING
        ):
            self._keep()
        return False

    def _take_pointer(self, event: QMouseEvent) -> bool:
        is_hover = event.type() == _Type.MouseMove and not event.buttons()
        is_press = (
            event.type() != _Type.MouseButtonRelease and event.button() == Qt.MouseButton.LeftButton
        )
        if not (is_hover or is_press) or self._canvas.plot_under(event.position()):
            return False
        at = self._canvas.on_page(event.position())
        make = next((make for box, make in self._targets() if box.holds(*at)), None)
        if make is None:
            return False
        if is_press:
            point = self._canvas.mapTo(self._card, event.position().toPoint())
            entry = make()
            self._open(entry, QRect(point - QPoint(ems(entry.width) // 2, 0), point))
        else:
            self._canvas.hover(None)
            self._canvas.setCursor(Qt.CursorShape.IBeamCursor)
        return True

    def _targets(self) -> Iterator[tuple[Box, Callable[[], _Entry]]]:
        """The ends of the ticks, and then the rest of each axis, which stands for its label."""
        plots, sheet = self._canvas.plots(), self._canvas.sheet()
        for placed, sides in zip(plots, typed_sides([it.plot for it in plots]), strict=True):
            (left, top, right, bottom), outer = placed.area, placed.margins.around(placed.area)
            across, up = _END_SHARE * placed.area.width, _END_SHARE * placed.area.height
            for side in sides if placed.plot.framed else ():
                axis: Axis = getattr(placed.plot, side)
                if side == "x":
                    whole = Box(left - sheet.em / 2, bottom, right + sheet.em, outer.bottom)
                    ticks = whole._replace(bottom=outer.bottom - label_height(axis, sheet))
                    ends = ticks._replace(right=left + across), ticks._replace(left=right - across)
                else:
                    whole = Box(outer.left, top - sheet.em / 2, left, bottom + sheet.em / 2)
                    label = placed.y_label_lines * label_height(axis, sheet)
                    ticks = whole._replace(left=outer.left + label)
                    ends = ticks._replace(top=bottom - up), ticks._replace(bottom=top + up)
                if axis.labelled and axis.ticks != () and axis.low < axis.high:
                    for end, box in enumerate(ends):
                        yield box, partial(self._end_entry, placed, side, end)
                if axis.labelled:
                    yield whole, partial(self._label_entry, axis, side)

    def _label_entry(self, axis: Axis, side: str) -> _Entry:
        text = axis.markup or escaped(axis.label)
        return _Entry(f"Label of {side}", text, lambda new: {f"{side}_label": new})

    def _end_entry(self, placed: Placed, side: str, end: int) -> _Entry:
        """The other end stays as it is shown, so the range takes the place of any zoom."""
        axis, zoomed = getattr(placed.plot, side), zoom_keys(placed.plot)[side == "y"]

        def read(text: str) -> Changes:
            zoom = {key: shares for key, shares in self._panel.zoom.items() if key != zoomed}
            return {f"{side}_range": range_with(axis, end, text) if text else (), "zoom": zoom}

        return _Entry(f"{('Start', 'End')[end]} of {side}", end_text(axis, end), read, _END_EMS)

    def _open(self, entry: _Entry, over: QRect) -> None:
        field, room = self.field, self._card.rect()
        width = min(max(ems(entry.width), over.width()), room.width())
        place = QRect(0, 0, width, field.sizeHint().height())
        place.moveLeft(max(0, min(over.left(), room.width() - width)))
        top = over.center().y() - place.height() // 2
        place.moveTop(max(0, min(top, room.height() - place.height())))
        self._entry = entry
        self.problem.hide()
        field.setGeometry(place)
        field.setAccessibleName(entry.name)
        field.setText(entry.text)
        field.selectAll()
        field.show()
        field.raise_()
        field.setFocus()

    def _keep(self) -> None:
        """Text that cannot be read stays, with the reason, to be put right."""
        if not (entry := self._entry):
            return
        text = self.field.text().strip()
        try:
            changes = {} if text == entry.text else entry.read(text)
        except InputError as error:
            _show_beside(self.problem, str(error), self.field.geometry(), self._card.width())
            return
        self._close()
        if changes:
            self.edited.emit(changes)

    def _close(self) -> None:
        self._entry = None
        if self.field.hasFocus():
            self._card.setFocus()
        self.field.hide()
        self.problem.hide()


def _show_beside(message: QLabel, text: str, field: QRect, room: int) -> None:
    message.setText(text)
    width = min(ems(_WORDS_EMS), room)
    height = message.heightForWidth(width)
    message.setGeometry(min(field.left(), room - width), field.top() - height, width, height)
    message.show()
    message.raise_()
