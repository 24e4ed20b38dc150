"""One panel on the board: its heading, its buttons and its canvas."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QHideEvent, QMouseEvent, QResizeEvent
from PySide6.QtWidgets import QFrame, QMenu, QProgressBar, QToolButton, QWidget

from engine.plotting.marks import Figure
from engine.runtime.events import Frame
from engine.scene.panels import PANELS
from gui.canvas import Canvas
from gui.chooser import described
from gui.widgets import Button, ElidedLabel, column, ems, row, set_flag, tip

SLOW_SECONDS = 0.15
"""Work that takes less gets no progress bar, which would only flicker."""
ROOMY_EMS = 19
"""A card less high than this gives the room of its sentence to the plots."""


class PanelCard(QFrame):
    """Each request carries the panel's name."""

    settings_wanted = Signal(str)
    maximise_wanted = Signal(str)
    export_wanted = Signal(str)
    close_wanted = Signal(str)
    hidden = Signal(object)
    """Its canvas, which will now never hear the end of a drag."""

    def __init__(self, name: str, parent: QWidget) -> None:
        super().__init__(parent)
        self.name = name
        self.frame: Frame | None = None
        title = PANELS[name].heading
        self.setAccessibleName(title)
        self.canvas = Canvas()
        self.canvas.setAccessibleName(f"{title}: the plots")
        self.canvas.setAccessibleDescription(described(PANELS[name]))
        self.title = ElidedLabel(title, "title")
        self.title.setToolTip(tip(described(PANELS[name])))
        self.sentence = ElidedLabel(described(PANELS[name]), "muted")
        self.progress = QProgressBar(textVisible=False, maximum=1000, value=0)
        self.progress.setAccessibleName(f"{title}: progress")

        self.settings = Button("settings", f"{title}: settings", self._want_settings)
        self.settings.setCheckable(True)
        self.maximise = Button("maximise", f"{title}: maximise", self._want_maximise)
        self.more = Button("more", f"{title}: more")
        self.more.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.menu = QMenu(title, self)
        self.menu.addAction("&Settings", self._want_settings)
        self.menu.addAction("&Maximise or restore", self._want_maximise)
        self.menu.addAction("Reset &zoom", self.canvas.reset_zoom)
        self.menu.addAction("&Export…", lambda: self.export_wanted.emit(name))
        self.menu.addAction("&Close", lambda: self.close_wanted.emit(name))
        self.more.setMenu(self.menu)
        self.dismiss = Button("close", f"{title}: close", lambda: self.close_wanted.emit(name))
        self._buttons = (self.settings, self.maximise, self.more, self.dismiss)

        top = row(self.title, None, *self._buttons, spacing=1)
        heading = column(top, self.sentence, self.progress, spacing=0, margins=(11, 5, 6, 0))
        layout = column(heading, self.canvas, spacing=0, margins=(2, 0, 2, 3))
        layout.setStretch(1, 1)
        self.setLayout(layout)

    def set_bare(self, bare: bool) -> None:
        """Leave only the title and the plots."""
        set_flag(self, "bare", bare)
        for button in self._buttons:
            button.setVisible(not bare)

    def show_frame(self, frame: Frame) -> None:
        if self.frame is None or frame.figure is not self.frame.figure:
            self.canvas.show_figure(frame.figure)
        self.frame, progress = frame, frame.progress
        is_slow = not frame.finished and frame.seconds > SLOW_SECONDS
        share = progress.done / max(progress.total, 1) if progress and is_slow else 0
        self.progress.setValue(round(share * self.progress.maximum()))
        set_flag(self.progress, "going", is_slow)

    def show_waiting(self, message: str) -> None:
        """Say why there is no picture yet, unless there is one."""
        if self.frame is None and message != self.canvas.figure.note:
            self.canvas.show_figure(Figure(note=message))

    def show_maximised(self, on: bool) -> None:
        verb = "restore" if on else "maximise"
        self.maximise.show_as(verb, f"{self.accessibleName()}: {verb}")

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.sentence.setVisible(not self.property("bare") and self.height() > ems(ROOMY_EMS))

    def hideEvent(self, event: QHideEvent) -> None:
        self.hidden.emit(self.canvas)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and event.position().y() < self.canvas.y():
            self._want_maximise()

    def _want_settings(self) -> None:
        self.settings_wanted.emit(self.name)

    def _want_maximise(self) -> None:
        self.maximise_wanted.emit(self.name)
