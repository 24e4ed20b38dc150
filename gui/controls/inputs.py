"""The bare inputs from which controls are made. None of them is edited by the wheel."""

from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPaintEvent,
    QPen,
    QWheelEvent,
)
from PySide6.QtWidgets import (
    QAbstractButton,
    QComboBox,
    QLineEdit,
    QSizePolicy,
    QSlider,
    QStyle,
    QStyleOptionComboBox,
    QStylePainter,
)

from gui.style import Role, mixed
from gui.widgets import shade, smooth_painter


class Slider(QSlider):
    """A slider whose knob jumps to the pointer."""

    def __init__(self) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.colour: str | None = None
        self._vague = False
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def sizeHint(self) -> QSize:
        return QSize(120, round(self.fontMetrics().height() * 0.4) * 2)

    def minimumSizeHint(self) -> QSize:
        return QSize(40, self.sizeHint().height())

    def set_vague(self, vague: bool) -> None:
        """Grey the knob, for a value that has no place on the slider."""
        if vague != self._vague:
            self._vague = vague
            self.update()

    def knob(self) -> QPointF:
        """The centre of the knob."""
        share = self.value() / self.maximum() if self.maximum() else 1
        inset = self.height() / 2
        return QPointF(inset + share * (self.width() - 2 * inset), inset)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.setSliderDown(True)
            # Taking hold of the knob must not round a typed value.
            if abs(event.position().x() - self.knob().x()) > self.height() / 2:
                self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.isSliderDown():
            share = (event.position().x() - self.height() / 2) / (self.width() - self.height())
            self.setValue(round(share * self.maximum()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.setSliderDown(False)

    def hideEvent(self, event: QEvent) -> None:
        self.setSliderDown(False)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def paintEvent(self, event: QPaintEvent) -> None:
        colour = shade(Role.Mid) if self._vague else QColor(self.colour or shade(Role.Accent))
        knob, inset, paper = self.knob(), self.height() / 2, shade(Role.Base)
        with smooth_painter(self) as painter:
            for end, ink in ((self.width() - inset, shade(Role.Mid)), (knob.x(), colour)):
                painter.setPen(QPen(ink, inset * 0.46, c=Qt.PenCapStyle.RoundCap))
                painter.drawLine(QPointF(inset / 2, inset), QPointF(end + inset / 2, inset))
            painter.setPen(Qt.PenStyle.NoPen)
            halo = mixed(paper, colour, 0.4) if self.hasFocus() else paper
            for radius, fill in ((1.0, halo), (0.8, colour), (0.33, paper)):
                painter.setBrush(fill)
                painter.drawEllipse(knob, inset * radius, inset * radius)


class Switch(QAbstractButton):
    """On or off."""

    def __init__(self) -> None:
        super().__init__()
        self.colour: str | None = None
        self.setCheckable(True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)

    def sizeHint(self) -> QSize:
        height = self.fontMetrics().height()
        return QSize(round(height * 1.75), height)

    def paintEvent(self, event: QPaintEvent) -> None:
        track = QRectF(self.rect()).adjusted(1, 1, -1, -1)
        radius = track.height() / 2
        centre = track.right() - radius if self.isChecked() else track.left() + radius
        on = QColor(self.colour or shade(Role.Accent))
        off = mixed(shade(Role.Mid), shade(Role.PlaceholderText), 0.2)
        with smooth_painter(self) as painter:
            painter.setPen(QPen(shade(Role.Text), 1.5) if self.hasFocus() else Qt.PenStyle.NoPen)
            painter.setBrush(on if self.isChecked() else off)
            painter.drawRoundedRect(track, radius, radius)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(shade(Role.Base))
            painter.drawEllipse(QPointF(centre, track.center().y()), radius - 2, radius - 2)


class Combo(QComboBox):
    """A drop-down list that long names do not widen."""

    def __init__(self) -> None:
        super().__init__(minimumContentsLength=8, maxVisibleItems=20)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.view().setTextElideMode(Qt.TextElideMode.ElideMiddle)

    def paintEvent(self, event: QPaintEvent) -> None:
        """Qt would cut off the end of a long name, which is where names tend to differ."""
        option = QStyleOptionComboBox()
        self.initStyleOption(option)
        whole, field = QStyle.ComplexControl.CC_ComboBox, QStyle.SubControl.SC_ComboBoxEditField
        room = self.style().subControlRect(whole, option, field, self).width()
        option.currentText = self.fontMetrics().elidedText(
            self.currentText(), Qt.TextElideMode.ElideMiddle, room
        )
        painter = QStylePainter(self)
        with painter:
            painter.drawComplexControl(whole, option)
            painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)

    def showPopup(self) -> None:
        self.view().setMinimumWidth(min(self.view().sizeHintForColumn(0) + 24, 480))
        super().showPopup()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class TextField(QLineEdit):
    """A line of text that leaves undo to the document, unless it holds text not yet applied."""

    abandoned = Signal()

    def __init__(self, role: str = "") -> None:
        super().__init__()
        self.setProperty("role", role)
        # Files dropped here are for the window.
        self.setAcceptDrops(False)

    def put(self, text: str) -> None:
        """Show text, leaving the caret alone if it is there already."""
        if text != self.text():
            self.setText(text)
            self.setCursorPosition(len(text) if self.hasFocus() else 0)
        self.setModified(False)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride:
            keys = QKeySequence.StandardKey
            if not self.isModified() and (event.matches(keys.Undo) or event.matches(keys.Redo)):
                return False
            if self.isModified() and event.key() == Qt.Key.Key_Escape:
                event.accept()
                return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and self.isModified():
            self.setModified(False)
            self.abandoned.emit()
        else:
            super().keyPressEvent(event)
