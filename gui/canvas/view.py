"""A figure's arrangement as pyqtgraph items, which are kept and updated in place."""

import itertools
import os
from collections import defaultdict
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QObject, QPoint, Qt, Signal
from PySide6.QtGui import QColor, QPaintEvent, QTransform
from PySide6.QtWidgets import QGraphicsItem, QGraphicsRectItem, QGraphicsView, QWidget

from engine.plotting.arrange import Arrangement
from engine.plotting.framing import zoom_keys
from engine.plotting.marks import Plot
from engine.plotting.page.placing import Placed
from engine.plotting.page.raster import joined
from engine.plotting.page.shapes import Box, Raster, Shape
from engine.scene.panel_settings import Zoom
from gui.canvas.items import item_kind, rectangle

# Qt would share a large fill among threads, and wait for them while fits hold every core.
os.environ.setdefault("QT_NO_GUI_THREADPOOL", "1")

_Flag = QGraphicsItem.GraphicsItemFlag
_DEEPEST_ZOOM = 200
_MOST_COMPARED = 100_000
"""The bytes past which a raster is painted again, sooner than compared with the last."""
Shares = tuple[float, float]
"""The stretch of an axis that is in view, from 0 to 1."""


class Layer(pg.ViewBox):
    """Shapes over one area of the page. It also works out a plot's zoom, when laid over that.

    Its coordinates are the page's pixels, so that items go exactly where the layout says.
    """

    def __init__(self, parent: QGraphicsItem) -> None:
        super().__init__(parent, invertY=True, enableMenu=False, defaultPadding=0)
        self._items: list[Any] = []
        self._shapes: list[Shape] = []
        self._bounds: dict[int, Box] = {}
        self._frame: object = None
        self.disableAutoRange()
        # Axes lie outside the area, so each item clips itself.
        self.setFlags(_Flag.ItemHasNoContents)
        # The ViewBox's own group would hear of each new item, in Python, to fit the range to it.
        self._group = QGraphicsRectItem(self.childGroup)
        for unused in (self.background, self.borderRect, self.childGroup, self._group):
            unused.setFlag(_Flag.ItemHasNoContents)

    def cover(self, area: Box, across: Shares = (0, 1), up: Shares = (0, 1)) -> None:
        """Lie over an area that shows these shares of its axes, which limit zoom and pan."""
        frame = area, across, up, self.viewRange()
        if frame == self._frame:
            return
        width, height = area.width / (across[1] - across[0]), area.height / (up[1] - up[0])
        left, bottom = area.left - across[0] * width, area.bottom + up[0] * height
        self._whole = Box(left, bottom - height, left + width, bottom)
        self.setGeometry(rectangle(area))
        self.setLimits(xMin=left, xMax=left + width, minXRange=width / _DEEPEST_ZOOM)
        self.setLimits(yMin=bottom - height, yMax=bottom, minYRange=height / _DEEPEST_ZOOM)
        self.setRange(rectangle(area))
        self.updateMatrix()
        self._frame = area, across, up, self.viewRange()

    def beneath(self, x: float, y: float) -> pg.Point:
        """The point that zooms and pans since `cover` have brought to this pixel."""
        area, view = self.geometry(), self.viewRect()
        share = (pg.Point(x, y) - area.topLeft()) / pg.Point(area.size())
        return share * pg.Point(view.size()) + view.topLeft()

    def shares(self) -> tuple[Shares, Shares]:
        """What is in view now, across and up."""
        ((left, right), (top, bottom)), whole = self.viewRange(), self._whole
        return (
            ((left - whole.left) / whole.width, (right - whole.left) / whole.width),
            ((whole.bottom - bottom) / whole.height, (whole.bottom - top) / whole.height),
        )

    def put(self, shapes: list[Shape]) -> list[Box]:
        """Update the items whose shapes have changed, and give the parts of the page affected."""
        earlier, self._shapes, items, bounds = self._shapes, shapes, self._items, self._bounds
        pairs = enumerate(zip(shapes, earlier, strict=False))
        stale = [place for place, (new, old) in pairs if new is not old and not _same(new, old)]
        fitting = (type(items[place]) is item_kind(shapes[place]) for place in stale)
        if len(shapes) == len(items) and all(fitting):
            changed = [bounds[place] for place in stale]
        else:
            changed, stale = list(bounds.values()), list(range(len(shapes)))
            items = self._restack(list(map(item_kind, shapes)))
            bounds.clear()
        for place in stale:
            bounds[place] = items[place].put(shapes[place])
        return changed + [bounds[place] for place in stale]

    def _restack(self, kinds: list[type]) -> list[Any]:
        """Have items of these kinds, from the bottom up, using those that there are."""
        spare = defaultdict(list)
        for item in reversed(self._items):
            spare[type(item)].append(item)
        self._items = [spare[kind].pop() if spare[kind] else self._new(kind) for kind in kinds]
        for depth, item in enumerate(self._items):
            item.setZValue(depth)
        for item in itertools.chain(*spare.values()):
            _discard(item)
        return self._items

    def _new(self, kind: type) -> Any:
        item = kind()
        item.setParentItem(self._group)
        return item


def _same(shape: tuple[Any, ...], other: tuple[Any, ...]) -> bool:
    is_large = type(shape) is Raster and shape.pixels.size > _MOST_COMPARED
    if is_large or type(shape) is not type(other):
        return False
    for one, two in zip(shape, other, strict=True):
        if type(one) is np.ndarray:
            one, two = (one.shape, one.tobytes()), (two.shape, two.tobytes())
        if one != two:
            return False
    return True


def _layer_key(plot: Plot) -> str | None:
    """Tiles share one, since a mosaic may have hundreds, and layers are slow to make."""
    return plot.key if plot.framed or not plot.square else None


def _discard(item: QGraphicsItem) -> None:
    """Qt deletes it, as Python's collector might do so on another thread."""
    if isinstance(item, QObject):
        item.hide()
        item.deleteLater()
    else:
        item.scene().removeItem(item)


class PageView(pg.GraphicsView):
    """A layer for each plot, one for the text around them and one for the read-out.

    It leaves all input to its parent.
    """

    exposed = Signal()
    """All of it is about to be painted."""
    failed = Signal(object)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, useOpenGL=False, background=None)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setAcceptDrops(False)
        self.setCacheMode(self.CacheModeFlag.CacheNone)
        self.setAntialiasing(True)
        # Left to itself, each view would paint at once, and the panels would not change together.
        self.setViewportUpdateMode(self.ViewportUpdateMode.NoViewportUpdate)
        self.viewport().setAcceptDrops(False)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.scene().setItemIndexMethod(self.scene().ItemIndexMethod.NoIndex)
        self._sheet: object = None
        self._grid: object = None
        self._layers: dict[str | None, Layer] = {}
        self._surround, self._readout = Layer(self.centralWidget), Layer(self.centralWidget)
        self._surround.setZValue(1)
        self._readout.setZValue(2)

    def put(self, arrangement: Arrangement, page: Box, paper: str) -> None:
        if (sheet := (page, paper, self.devicePixelRatioF())) != self._sheet:
            self._sheet = sheet
            self.setBackgroundBrush(QColor(paper))
            # Or Qt would ask every item for its bounds, in every frame.
            self.scene().setSceneRect(rectangle(page))
            self._surround.cover(page)
            self._readout.cover(page)
        by_layer = defaultdict[str | None, list[Shape]](list)
        tiles = []
        for placed in arrangement.plots:
            key, shapes = _layer_key(placed.plot), arrangement.by_plot[placed.plot.key]
            if key is None and shapes and isinstance(shapes[0], Raster) and not shapes[0].smooth:
                tiles.append(shapes[0])
                shapes = shapes[1:]
            by_layer[key] += shapes
        if tiles:
            by_layer[None].insert(0, joined(tiles))
        if self._sheet is sheet or self._layers.keys() != by_layer.keys():
            self.viewport().update()
        for key in self._layers.keys() - by_layer.keys():
            _discard(self._layers.pop(key))
        changed = self._surround.put(arrangement.surround)
        for key, shapes in by_layer.items():
            if key not in self._layers:
                self._layers[key] = Layer(self.centralWidget)
            self._layers[key].cover(page)
            changed += self._layers[key].put(shapes)
        self._repaint(changed)

    def layer_over(self, placed: Placed, zoom: Zoom) -> Layer:
        """A plot's layer, ready to be zoomed, or as far as gestures since `put` have taken it."""
        layer = self._layers[_layer_key(placed.plot)]
        if layer.geometry() != rectangle(placed.area):
            layer.cover(placed.area, *(zoom.get(key, (0, 1)) for key in zoom_keys(placed.plot)))
        return layer

    def put_readout(self, shapes: list[Shape]) -> None:
        self._repaint(self._readout.put(shapes))

    def _repaint(self, parts: list[Box]) -> None:
        if parts:
            ratio, part = self.devicePixelRatioF(), Box.around(parts)
            left, top, right, bottom = (int(min(max(side, 0), 1e5) / ratio) for side in part)
            self.viewport().update(left - 1, top - 1, right - left + 4, bottom - top + 4)

    def paintEvent(self, event: QPaintEvent) -> None:
        """pyqtgraph would first have every layer check its range, which `cover` has settled."""
        if event.rect() == self.rect():
            self.exposed.emit()
        # A unit is one of the screen's pixels, though the view may begin in the middle of one.
        ratio, corner = self.devicePixelRatioF(), self.mapTo(self.window(), QPoint())
        x, y = (-(start * ratio % 1) / ratio for start in (corner.x(), corner.y()))
        if (ratio, x, y) != self._grid:
            self._grid = ratio, x, y
            self.centralWidget.setTransform(QTransform(1 / ratio, 0, 0, 1 / ratio, x, y))
        QGraphicsView.paintEvent(self, event)
