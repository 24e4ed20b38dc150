"""What the layout is changed by: the gutters between panels, and the mark of where one drops."""

from PySide6.QtCore import QEvent, QPoint, QRect, Qt, Signal
from PySide6.QtGui import QHideEvent, QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QFrame, QLabel, QWidget

from engine.scene.layout import Path
from engine.scene.rearranging import Side

_LEAST_PIXELS = 110
_SNAP_PIXELS = 8
_KEY_SHARE = 0.025
_EDGE_PIXELS = 14
_SIDE_SHARE = 0.3
"""A drop this near to a panel's side goes beside it, and any further in swaps the two."""
_STEPS = {Qt.Key.Key_Left: -1, Qt.Key.Key_Up: -1, Qt.Key.Key_Right: 1, Qt.Key.Key_Down: 1}
_WORDS = {"left": "Left", "right": "Right", "top": "Above", "bottom": "Below", None: "Swap"}


class Gutter(QFrame):
    """The gap before the part at `path`. A drag or arrows move it; a double click centres it."""

    moved = Signal(object, float)
    """Its path, and that part's new share of the room on both sides."""
    dragging = Signal(bool)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.path: Path = ()
        self._across, self._start, self._length = True, 0, 1
        self._grip: int | None = None
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)

    def place(self, path: Path, across: bool, before: QRect, after: QRect) -> None:
        self.path, self._across, both = path, across, before | after
        if self._across:
            self._start, self._length = both.left(), both.width()
            self.setGeometry(QRect(before.topRight(), after.bottomLeft()).adjusted(1, 0, -1, 0))
        else:
            self._start, self._length = both.top(), both.height()
            self.setGeometry(QRect(before.bottomLeft(), after.topRight()).adjusted(0, 1, 0, -1))
        self.setAccessibleName("Gutter between columns" if across else "Gutter between rows")
        self.setCursor(Qt.CursorShape.SplitHCursor if self._across else Qt.CursorShape.SplitVCursor)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self._grip is None:
            self._grip = self._along(event.position().toPoint() - self.rect().center())
            self.dragging.emit(True)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._grip is not None:
            self._move_to(self._along(self.mapToParent(event.position().toPoint())) - self._grip)

    def mouseReleaseEvent(self, event: QMouseEvent | QHideEvent) -> None:
        if self._grip is not None:
            self._grip = None
            self.dragging.emit(False)

    def hideEvent(self, event: QHideEvent) -> None:
        self.mouseReleaseEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.moved.emit(self.path, 0.5)

    def event(self, event: QEvent) -> bool:
        if not (isinstance(event, QKeyEvent) and event.key() in _STEPS):
            return super().event(event)
        if event.type() == QEvent.Type.KeyPress:
            step = max(_KEY_SHARE * self._length, _SNAP_PIXELS + 2) * _STEPS[Qt.Key(event.key())]
            self._move_to(self._along(self.geometry().center()) + step)
        event.accept()
        return True

    def _along(self, point: QPoint) -> int:
        return point.x() if self._across else point.y()

    def _move_to(self, pixel: float) -> None:
        least, middle = min(_LEAST_PIXELS, self._length / 4), self._length / 2
        before = min(max(pixel - self._start, least), self._length - least)
        before = middle if abs(before - middle) < _SNAP_PIXELS else before
        self.moved.emit(self.path, 1 - before / self._length)


class DropMark(QLabel):
    """Shows where a dragged panel would go. `target` is the panel there, if any, and its side."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, alignment=Qt.AlignmentFlag.AlignCenter)
        self.target: tuple[str | None, Side | None] | None = None
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.hide()

    def aim(self, point: QPoint, room: QRect, others: dict[str, QRect]) -> None:
        """At the room's very edge the panel takes that whole side."""
        host = next((name for name, it in others.items() if it.contains(point)), None)
        gaps = _gaps(point, room)
        side: Side | None = min(gaps, key=gaps.__getitem__)
        if others and abs(min(gaps.values())) < _EDGE_PIXELS:
            host, area = None, _part(room, side, 1 / 4)
        elif host:
            area = others[host]
            shares = {
                it: gap / (area.width() if it in ("left", "right") else area.height())
                for it, gap in _gaps(point, area).items()
            }
            side = (
                min(shares, key=shares.__getitem__) if min(shares.values()) < _SIDE_SHARE else None
            )
            area = _part(area, side, 1 / 2)
        else:
            self.clear()
            return
        self.target = host, side
        self.setText(_WORDS[side])
        self.setGeometry(area)
        self.show()
        self.raise_()

    def clear(self) -> None:
        self.target = None
        self.hide()


def _gaps(point: QPoint, area: QRect) -> dict[Side, int]:
    x, y = point.x() - area.left(), point.y() - area.top()
    return {"left": x, "right": area.width() - x, "top": y, "bottom": area.height() - y}


def _part(area: QRect, side: Side | None, share: float) -> QRect:
    across, down = round((1 - share) * area.width()), round((1 - share) * area.height())
    return area.adjusted(
        across * (side == "right"),
        down * (side == "bottom"),
        -across * (side == "left"),
        -down * (side == "top"),
    )
