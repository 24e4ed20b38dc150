"""A figure on the screen, laid out again whenever it, its view or its room changes."""

import sys
from collections.abc import Callable, Iterable
from dataclasses import replace

from PySide6.QtCore import QPointF, Qt, QTimer, Signal
from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from engine.plotting.arrange import arrange
from engine.plotting.crowding import without
from engine.plotting.framing import in_view, view_of, with_typed_axes
from engine.plotting.marks import Figure, Tube
from engine.plotting.page.placing import Placed
from engine.plotting.page.shapes import Box, Shape
from engine.plotting.page.sheet import Sheet
from engine.plotting.page.tubes import tube_picture
from engine.plotting.theme import Look, Theme, load_theme
from engine.scene.annotations import Annotation
from engine.scene.panel_settings import PanelSettings
from gui.canvas.view import PageView
from gui.lettering import measure

_PIXELS_PER_POINT = 4 / 3
_CRAMPED = (34, 21)
"""Width and height in ems."""
_LEGIBLE_PIXELS = 10
_NARROW_ON_A_SLIDE, _LOW_ON_A_SLIDE = 26, 16
"""In ems."""


class Drawing(QWidget):
    """Shows a figure in a panel's view. It takes no input."""

    resized = Signal()

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.draft: tuple[Annotation, ...] | None = None
        self.guides: Callable[[list[Placed]], Iterable[Shape]] = lambda plots: ()
        """Shapes that help with an edit, and are no part of the figure."""
        self.is_projected = False
        """Its text then keeps its size, however cramped."""
        self.figure = Figure()
        self._panel = PanelSettings(kind="")
        self._theme, self._text_size = load_theme(), 10.0
        self._arranged: tuple[Sheet, list[Placed]] = self.sheet(), []
        self._stale = QTimer(self, singleShot=True, interval=0)
        self._stale.timeout.connect(self._lay_out_if_seen)
        self._is_behind = False
        self.view = PageView(self)
        self.view.exposed.connect(self._catch_up)
        self.view.failed.connect(self._fail, Qt.ConnectionType.QueuedConnection)
        self.setMinimumSize(60, 40)

    def show_figure(self, figure: Figure) -> None:
        """It is laid out once the present events are over, as one of them may replace it."""
        self.figure = figure
        self._stale.start()

    def prepare(self, figure: Figure) -> None:
        """Count the tubes of a figure that is about to be shown. Call it off the GUI thread."""
        sheet, plots = self._arranged
        places = {placed.plot.key: placed for placed in plots}
        for plot in in_view(figure, self._panel).layout.plots():
            for mark in plot.marks:
                if isinstance(mark, Tube) and plot.key in places:
                    tube_picture(mark, replace(places[plot.key], plot=plot), sheet)

    def set_view(self, panel: PanelSettings) -> None:
        """Take a panel's ranges, labels and zoom."""
        earlier, self._panel = self._panel, panel
        if panel is not earlier and view_of(panel) != view_of(earlier):
            self._stale.start()

    def show_draft(self, draft: tuple[Annotation, ...] | None) -> None:
        """Show these in place of the panel's annotations, and the `guides` afresh."""
        self.draft = draft
        self._stale.start()

    @property
    def framed_figure(self) -> Figure:
        """On its typed axes, and not zoomed."""
        return with_typed_axes(self.figure, self._panel)

    def set_style(self, theme: Theme, text_size: float) -> None:
        """`text_size` is in points. Lines and symbols grow with it."""
        self._theme, self._text_size = theme, text_size
        self._stale.start()

    def look(self) -> Look:
        em = self._em()
        return Look(self._theme, self.width() / em, self.height() / em, projected=self.is_projected)

    def position_of(self, key: str, x: float, y: float) -> QPointF:
        """Where in the widget a data point of the plot called `key` is."""
        placed = next(placed for placed in self.plots() if placed.plot.key == key)
        return QPointF(placed.across(x), placed.down(y)) / self.devicePixelRatioF()

    def page(self) -> Box:
        ratio = self.devicePixelRatioF()
        return Box(0, 0, self.width() * ratio, self.height() * ratio).snapped()

    def _em(self) -> float:
        """In a cramped panel the text gives way, to leave room for the plots."""
        wanted = self._text_size * _PIXELS_PER_POINT
        if self.is_projected:
            return wanted
        fitting = min(self.width() // _CRAMPED[0], self.height() // _CRAMPED[1])
        least = min(0.8 * wanted, max(1.2 * fitting, _LEGIBLE_PIXELS))
        return min(wanted, max(fitting, least))

    def sheet(self) -> Sheet:
        em = self._em() * self.devicePixelRatioF()
        return Sheet(self._theme, em, measure, live=True, projected=self.is_projected)

    def plots(self) -> list[Placed]:
        self._catch_up()
        return self._arranged[1]

    def _catch_up(self) -> None:
        if self._is_behind or self._stale.isActive() or self._arranged[0] != self.sheet():
            self._lay_out()

    def _lay_out_if_seen(self) -> None:
        """The window's panels get every figure of a slideshow that hides them."""
        self._is_behind = True
        if self.isVisible():
            self._lay_out()

    def _lay_out(self) -> None:
        self._stale.stop()
        self._is_behind = False
        sheet, page = self.sheet(), self.page()
        try:
            arrangement = arrange(self._pared(in_view(self.figure, self._drafted())), page, sheet)
            arrangement.surround.extend(self.guides(arrangement.plots))
            self.view.put(arrangement, page, self._theme.paper)
            self._arranged = sheet, arrangement.plots
            self._follow_layout()
        except Exception as failure:
            self._arranged = sheet, []
            self._fail(failure)

    def _pared(self, figure: Figure) -> Figure:
        """A low panel on a slide gives up its footnote, and a narrow one its subtitles too."""
        if not self.is_projected or (look := self.look()).height >= _LOW_ON_A_SLIDE:
            return figure
        return without(figure, 1 + (look.width < _NARROW_ON_A_SLIDE))

    def _drafted(self) -> PanelSettings:
        if self.draft is None:
            return self._panel
        return self._panel.model_copy(update={"annotations": self.draft})

    def _follow_layout(self) -> None:
        """For whatever depends on where the plots now are."""

    def _fail(self, failure: Exception) -> None:
        sys.excepthook(type(failure), failure, failure.__traceback__)
        if self.figure.layout.cells:
            self.figure = Figure(note=f"Forestscope failed to draw this ({failure!r:.200}).")
            self._lay_out()

    def on_page(self, position: QPointF) -> tuple[float, float]:
        return position.x() * self.devicePixelRatioF(), position.y() * self.devicePixelRatioF()

    def showEvent(self, event: QShowEvent) -> None:
        if self._is_behind:
            self._stale.start()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.view.setGeometry(self.rect())
        self._stale.start()
        self.resized.emit()
