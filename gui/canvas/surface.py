"""A pyqtgraph view with one item, which paints a whole figure.

An item for every plot, axis and mark costs more than a frame allows: a mosaic has forty plots.
"""

from collections.abc import Callable

import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QWidget

_EVERYWHERE = QRectF(0, 0, 1e5, 1e5)


class _Item(pg.GraphicsObject):
    def __init__(self, draw: Callable[[QPainter], None]) -> None:
        super().__init__()
        self._draw = draw

    def boundingRect(self) -> QRectF:
        return _EVERYWHERE

    def paint(self, painter: QPainter, *_: object) -> None:
        self._draw(painter)


class Surface(pg.GraphicsView):
    """Calls `draw` with a painter in its parent's coordinates, and leaves it all input."""

    def __init__(self, parent: QWidget, draw: Callable[[QPainter], None]) -> None:
        super().__init__(parent, useOpenGL=False, background=None)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setAcceptDrops(False)
        self.setCacheMode(self.CacheModeFlag.CacheNone)
        self.viewport().setAcceptDrops(False)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self._item = _Item(draw)
        self.addItem(self._item)

    def redraw(self) -> None:
        self.viewport().update()
