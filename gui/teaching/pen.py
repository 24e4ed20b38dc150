"""Ink over the slide, which belongs to its step for the length of a talk."""

import itertools

from PySide6.QtCore import QEvent, QObject, QPoint, QPointF, QRectF, QSizeF, Qt, QTimer
from PySide6.QtGui import QColor, QMouseEvent, QPainterPath, QPaintEvent, QPen, QPixmap
from PySide6.QtWidgets import QWidget

from gui.state.preferences import Preferences
from gui.teaching.walk import Walk
from gui.widgets import discard, smooth_painter

_NIB = 1 / 200
"""The ink's width, as a share of the slide's height."""
_MIRROR_MILLISECONDS = 120

Stroke = list[QPointF]
"""In shares of the slide's width and height, so that it outlasts a change of screen."""


class _Pad(QWidget):
    """Lies over all of a widget, and passes the pointer's path on to a pen."""

    def __init__(self, beneath: QWidget, pen: "Pen") -> None:
        super().__init__(beneath.window())
        self._beneath, self._pen = beneath, pen
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.hide()
        beneath.installEventFilter(pen)

    def slide(self) -> QRectF:
        """Where the slide is."""
        return QRectF(self.rect())

    def set_shown(self, shown: bool) -> None:
        self.move(self._beneath.mapTo(self.window(), QPoint()))
        self.resize(self._beneath.size())
        self.setVisible(shown)
        self.raise_()
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pen.lift()
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() & Qt.MouseButton.LeftButton:
            slide = self.slide()
            at = event.position() - slide.topLeft()
            self._pen.draw_to(QPointF(at.x() / slide.width(), at.y() / slide.height()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._pen.lift()

    def paintEvent(self, event: QPaintEvent) -> None:
        with smooth_painter(self) as painter:
            painter.drawPixmap(0, 0, self._pen.ink)


class _Mirror(_Pad):
    """The audience's slide on the lecturer's desk, to draw on without turning round."""

    def __init__(self, desk: QWidget, slideshow: QWidget, pen: "Pen") -> None:
        super().__init__(desk, pen)
        self._slideshow, self._picture = slideshow, QPixmap()
        self._stale = QTimer(self, singleShot=True, interval=_MIRROR_MILLISECONDS)
        self._stale.timeout.connect(self._copy)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)

    def slide(self) -> QRectF:
        size = QSizeF(
            self._slideshow.size().scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio)
        )
        return QRectF(QPointF(self.width() - size.width(), self.height() - size.height()) / 2, size)

    def set_shown(self, shown: bool) -> None:
        super().set_shown(shown)
        self._copy()
        self.follow()

    def follow(self, _: object = None) -> None:
        if self.isVisible() and not self._stale.isActive():
            self._stale.start()

    def _copy(self) -> None:
        self._picture = self._slideshow.grab() if self.isVisible() else QPixmap()
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with smooth_painter(self) as painter:
            painter.setRenderHint(painter.RenderHint.SmoothPixmapTransform)
            painter.fillRect(self.rect(), Qt.GlobalColor.darkGray)
            for layer in (self._picture, self._pen.ink):
                painter.drawPixmap(self.slide(), layer, QRectF(layer.rect()))


class Pen(QObject):
    """Ink is kept as pixels too, so plots that move beneath it never have it stroked again."""

    def __init__(
        self, slideshow: QWidget, desk: QWidget, walk: Walk, preferences: Preferences
    ) -> None:
        super().__init__(slideshow)
        self._desk, self._walk, self._preferences = desk, walk, preferences
        self.is_on = False
        self.ink = QPixmap()
        self._by_step: dict[int | None, list[Stroke]] = {}
        self._steps = walk.document.scene.steps
        self._stroke: Stroke = []
        self.pad, self.mirror = _Pad(slideshow, self), _Mirror(desk, slideshow, self)
        walk.changed.connect(self.refresh)
        walk.document.opened.connect(self._forget)
        walk.bridge.framed.connect(self.mirror.follow)
        preferences.restyled.connect(self.refresh)

    @property
    def strokes(self) -> list[Stroke]:
        """Those of the step on show."""
        return self._by_step.setdefault(self._walk.index, [])

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self.refresh()
        return False

    def put_away(self) -> None:
        """The mirror lies in the window, which outlives the slideshow and its pen."""
        self.is_on = False
        for widget in (self._desk, self.pad.window()):
            widget.removeEventFilter(self)
        for signal in (self._walk.changed, self._preferences.restyled):
            signal.disconnect(self.refresh)
        self._walk.document.opened.disconnect(self._forget)
        discard(self.mirror)

    def toggle(self) -> None:
        self.is_on = not self.is_on
        self.refresh()

    def wipe(self) -> None:
        self.strokes.clear()
        self.refresh()

    def draw_to(self, point: QPointF) -> None:
        if not self._stroke:
            self.strokes.append(self._stroke)
        self._stroke.append(point)
        self._add(_bends(self._stroke[-3:], self.pad.size().toSizeF(), len(self._stroke) > 2))

    def lift(self) -> None:
        """The last half of a step is drawn only now, when no bend can follow it."""
        if self._stroke:
            self.draw_to(self._stroke[-1])
        self._stroke = []

    def refresh(self) -> None:
        """Draw the step's ink afresh. With the pen off and no ink, nothing lies over the plots."""
        self._follow_steps()
        self._stroke, self.ink = [], QPixmap()
        is_shown = bool(self.is_on or self.strokes) and not self._walk.blank
        self.pad.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents, not self.is_on)
        self.pad.set_shown(is_shown)
        self.pad.clearMask()
        if is_shown:
            ratio = self.pad.devicePixelRatioF()
            self.ink = QPixmap(self.pad.size() * ratio)
            self.ink.setDevicePixelRatio(ratio)
            self.ink.fill(Qt.GlobalColor.transparent)
            inked = QRectF()
            for stroke in self.strokes:
                inked |= self._add(_bends(stroke, self.pad.size().toSizeF(), False))
            if not self.is_on:
                self.pad.setMask(inked.toAlignedRect())
        self.mirror.set_shown(is_shown and self.is_on and self._desk.isVisible())

    def _add(self, path: QPainterPath) -> QRectF:
        width = max(2.0, _NIB * self.pad.height())
        nib = QPen(QColor(self._preferences.theme.warning), width, c=Qt.PenCapStyle.RoundCap)
        nib.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
        with smooth_painter(self.ink) as painter:
            painter.setPen(nib)
            painter.drawPath(path)
            painter.drawPoint(path.currentPosition())
        inked = path.controlPointRect().adjusted(-width, -width, width, width)
        self.pad.update(inked.toAlignedRect())
        self.mirror.update()
        return inked

    def _follow_steps(self) -> None:
        """Steps may be added, moved or deleted at the desk. One that is edited stays in place."""
        earlier, self._steps = self._steps, self._walk.document.scene.steps
        places = {id(step): place for place, step in enumerate(self._steps)}
        is_as_long = len(earlier) == len(self._steps)
        moves: dict[int | None, int | None] = {
            old: places.get(id(step), old if is_as_long else -1) for old, step in enumerate(earlier)
        }
        self._by_step = {moves.get(old, old): ink for old, ink in self._by_step.items() if ink}

    def _forget(self) -> None:
        self._by_step.clear()
        self.refresh()


def _bends(shares: Stroke, size: QSizeF, continues: bool) -> QPainterPath:
    """A curve through the middles of the pointer's steps, which meets itself with no corner."""
    points = [QPointF(it.x() * size.width(), it.y() * size.height()) for it in shares]
    path = QPainterPath((points[0] + points[1]) / 2 if continues else points[0])
    for corner, following in itertools.pairwise(points[continues:]):
        path.quadTo(corner, (corner + following) / 2)
    return path
