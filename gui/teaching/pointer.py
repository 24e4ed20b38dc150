"""A ring round the pointer, large enough for the back row."""

from PySide6.QtCore import QEvent, QObject, QPointF, Qt, QTimer
from PySide6.QtGui import QColor, QMouseEvent, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from gui.widgets import smooth_painter

REST_MILLISECONDS = 3000
_AMBER = "#ffb000"


class Halo(QWidget):
    """Follows the pointer over its parent's window, and goes when the pointer rests."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.wanted = True
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._resting = QTimer(self, singleShot=True, interval=REST_MILLISECONDS)
        self._resting.timeout.connect(self.hide)
        self.hide()

    def toggle(self) -> None:
        self.wanted = not self.wanted
        self.hide()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Installed on the window itself, which sees every move whichever widget takes it."""
        if event.type() == QEvent.Type.MouseMove and isinstance(event, QMouseEvent) and self.wanted:
            self.move(event.position().toPoint() - self.rect().center())
            self.show()
            self.raise_()
            self._resting.start()
        elif event.type() == QEvent.Type.Leave:
            self.hide()
        return False

    def paintEvent(self, event: QPaintEvent) -> None:
        radius, fill = self.width() / 2, QColor(_AMBER)
        fill.setAlphaF(0.2)
        with smooth_painter(self) as painter:
            painter.setPen(QPen(QColor(_AMBER), radius / 8))
            painter.setBrush(fill)
            painter.drawEllipse(QPointF(radius, radius), 0.9 * radius, 0.9 * radius)
