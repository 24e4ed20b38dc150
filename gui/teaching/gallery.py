"""The built-in lessons, each with a thumbnail of its own real result."""

import contextlib
import itertools
import time
from dataclasses import replace

from PySide6.QtCore import QEvent, QRect, QRectF, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QFontMetrics, QKeyEvent, QPaintEvent, QPen, QPixmap
from PySide6.QtWidgets import QAbstractButton, QCheckBox, QDialog, QGridLayout, QSizePolicy, QWidget

from engine.errors import InputError
from engine.plotting.marks import Figure, Plot, Subplots, Text
from engine.plotting.theme import Theme
from engine.runtime.events import Drawn, Event, Frame
from engine.runtime.live import Live
from engine.scene.lessons import lesson_cover, lesson_names, listing_of, load_lesson
from gui.canvas import Canvas
from gui.lettering import font
from gui.style import Role
from gui.widgets import Scroller, column, ems, label, shade, smooth_painter, tip

_HINT = "Page Down goes to a lesson's next step, and F5 presents it. Every slider stays live."
TILE_EMS = 17.0
PICTURE_SHAPE = 0.52
PATIENCE_SECONDS = 0.5
"""A thumbnail is taken as it is after this long, since a rough one serves just as well."""


class Tile(QAbstractButton):
    def __init__(self, name: str, number: int) -> None:
        super().__init__()
        lesson = load_lesson(name)
        self.name, self.picture = name, QPixmap()
        self._title, self._about = f"{number}  {lesson.title or name}", lesson.about
        self.listing = listing_of(name)
        self.setAccessibleName(lesson.title or name)
        self.setAccessibleDescription(lesson.about)
        self.setToolTip(tip(lesson.about))
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)

    def sizeHint(self) -> QSize:
        return QSize(ems(TILE_EMS), ems(TILE_EMS * PICTURE_SHAPE + 6.6))

    def picture_box(self) -> QRect:
        return QRect(6, 6, ems(TILE_EMS) - 12, ems(TILE_EMS * PICTURE_SHAPE))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.click()
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        is_lit = self.hasFocus() or self.underMouse()
        box = self.picture_box()
        words = QRect(12, box.bottom() + 4, self.width() - 24, self.height() - box.bottom() - 8)
        with smooth_painter(self) as painter:
            painter.setPen(
                QPen(shade(Role.Accent if is_lit else Role.Mid), 1 + 2 * self.hasFocus())
            )
            painter.setBrush(shade(Role.Base))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(1, 1, -1, -1), 9, 9)
            painter.drawPixmap(box, self.picture)
            painter.setPen(shade(Role.Text))
            painter.setFont(font(ems(1.15), True))
            metrics = QFontMetrics(painter.font())
            title = metrics.elidedText(self._title, Qt.TextElideMode.ElideRight, words.width())
            painter.drawText(words, 0, title)
            words.setTop(words.top() + metrics.height())
            painter.setPen(shade(Role.PlaceholderText))
            painter.setFont(font(ems(0.98), False))
            line = QFontMetrics(painter.font()).lineSpacing()
            words.setHeight(words.height() // line * line)
            painter.drawText(words, Qt.TextFlag.TextWordWrap, self._about)


class Gallery(QDialog):
    """Thumbnails are worked out one after another while it is open, and kept for the next time."""

    chosen = Signal(object)

    def __init__(self, parent: QWidget, theme: Theme) -> None:
        super().__init__(parent)
        self.setWindowTitle("Lessons")
        self.theme = theme
        self.tiles = [Tile(name, number) for number, name in enumerate(lesson_names(), 1)]
        self._grid = QGridLayout()
        self._grid.setSpacing(10)
        self._grid.setAlignment(Qt.AlignmentFlag.AlignTop | Qt.AlignmentFlag.AlignHCenter)
        self._grid.setContentsMargins(8, 4, 8, 14)
        self._columns = 0
        hint = column(label(_HINT, "muted", True), margins=(18, 12, 18, 2))
        self._headings = {
            part: label(part.upper(), "heading")
            for part in dict.fromkeys(tile.listing.part for tile in self.tiles)
        }
        self.in_an_hour = QCheckBox("Just the one-hour &path")
        self.in_an_hour.toggled.connect(self._arrange)
        hint.addWidget(self.in_an_hour)
        self.setLayout(column(hint, Scroller(self._grid)))
        for tile in self.tiles:
            tile.clicked.connect(self._choose)
        self._waiting = list(self.tiles)
        self._live: Live | None = None
        self._latest: Frame | None = None
        self._generation, self._asked_at = 0, 0.0
        self._canvas = Canvas(self)
        self._canvas.set_style(theme, 4.5)
        self._canvas.hide()
        self._timer = QTimer(self, interval=25)
        self._timer.timeout.connect(self._develop)
        room = parent.screen().availableSize() * 0.92
        across = max(1, min(6, (room.width() - 40) // (ems(TILE_EMS) + 10)))
        self.resize(across * (ems(TILE_EMS) + 10) + 30, room.height())

    def showEvent(self, event: QEvent) -> None:
        if self._waiting and not self._live:
            self._live, self._generation = Live(self._receive), 0
            self._timer.start()

    def hideEvent(self, event: QEvent) -> None:
        self._rest()

    def resizeEvent(self, event: QEvent) -> None:
        columns = max(1, (self.width() - 20) // (ems(TILE_EMS) + 10))
        if columns != self._columns:
            self._columns = columns
            self._arrange()

    def _arrange(self) -> None:
        """Each part begins a row. The one-hour path is a single part, with no heading."""
        is_short, across, line = self.in_an_hour.isChecked(), max(self._columns, 1), 0
        for widget in (*self._headings.values(), *self.tiles):
            self._grid.removeWidget(widget)
            widget.hide()
        shown = [tile for tile in self.tiles if tile.listing.in_an_hour or not is_short]
        for part, tiles in itertools.groupby(shown, lambda it: "" if is_short else it.listing.part):
            if heading := self._headings.get(part):
                self._grid.addWidget(heading, line, 0, 1, across)
                heading.show()
                line += 1
            for place, tile in enumerate(tiles):
                self._grid.addWidget(tile, line + place // across, place % across)
                tile.show()
            line += place // across + 1
        # The first is being drawn already.
        self._waiting[1:] = sorted(self._waiting[1:], key=Tile.isHidden)

    def _choose(self) -> None:
        tile = self.sender()
        assert isinstance(tile, Tile)
        self.accept()
        self.chosen.emit(load_lesson(tile.name))

    def _receive(self, event: Event) -> None:
        """Runs on Live's thread."""
        if isinstance(event, Drawn):
            self._latest = event.frames[0]

    def _develop(self) -> None:
        assert self._live is not None
        if self._generation:
            settled, frame = self._live.settled, self._latest
            frame = frame if frame and frame.generation == self._generation else None
            is_late = time.monotonic() > self._asked_at + PATIENCE_SECONDS
            if not settled and not (is_late and frame and frame.figure.layout.cells):
                return
            tile = self._waiting.pop(0)
            if frame:
                self._canvas.show_figure(Figure(_wordless(frame.figure.layout)))
                tile.picture = self._canvas.grab()
                tile.update()
        if not self._waiting:
            self._rest()
            return
        self._canvas.resize(self._waiting[0].picture_box().size())
        self._generation, self._asked_at = -1, time.monotonic()
        with contextlib.suppress(InputError):
            view, panel = lesson_cover(self._waiting[0].name)
            self._generation = self._live.show(view, {panel: self._canvas.look()})

    def _rest(self) -> None:
        self._timer.stop()
        self._canvas.show_figure(Figure())
        if self._live:
            self._live.close()
        self._live = self._latest = None


def _wordless(layout: Subplots) -> Subplots:
    """Just the marks, since no text could be read at this size."""

    def strip(cell: Plot | Subplots | None) -> Plot | Subplots | None:
        if not isinstance(cell, Plot):
            return None if cell is None else _wordless(cell)
        marks = tuple(mark for mark in cell.marks if not isinstance(mark, Text))
        return replace(cell, marks=marks, title="", subtitle="", framed=False)

    cells = tuple(tuple(map(strip, cells)) for cells in layout.cells)
    return replace(layout, cells=cells, title="", subtitle="")
