"""One panel on the board: its heading, its buttons and its canvas."""

from functools import partial

from PySide6.QtCore import QEvent, QPoint, Qt, Signal
from PySide6.QtGui import QHideEvent, QKeyEvent, QKeySequence, QMouseEvent, QResizeEvent
from PySide6.QtWidgets import QApplication, QFrame, QMenu, QProgressBar, QToolButton, QWidget

from engine.plotting.marks import Figure
from engine.runtime.events import Frame
from engine.scene.listing import ListingSettings
from engine.scene.panel_settings import PanelSettings
from engine.scene.scene import Changes, Scene
from gui.board.in_place import InPlace
from gui.board.listing_pane import ListingPane
from gui.canvas import Canvas
from gui.canvas.annotating import Annotator
from gui.chooser import described
from gui.rich_text import RichLabel
from gui.widgets import Button, ElidedLabel, column, ems, row, set_flag, tip

SLOW_SECONDS = 0.15
"""Work that takes less gets no progress bar, which would only flicker."""
ROOMY_EMS = 19
"""A card less high than this gives the room of its sentence to the plots."""
_WAYS = {"left": "Left", "right": "Right", "top": "Up", "bottom": "Down"}


class PanelCard(QFrame):
    """Each request carries the panel's name."""

    settings_wanted = Signal(str)
    maximise_wanted = Signal(str)
    export_wanted = Signal(str)
    close_wanted = Signal(str)
    duplicate_wanted = Signal(str)
    nudge_wanted = Signal(str, str)
    """With the side to move to."""
    carried = Signal(str, object)
    """Its heading is being dragged, to this point of the board; None calls that off."""
    dropped = Signal(str)
    edited = Signal(str, object)
    """With the changes that a gesture in its plots asks for."""
    hidden = Signal(object)
    """Its canvas, which will now never hear the end of a drag."""

    def __init__(self, name: str, kind: type[PanelSettings], parent: QWidget) -> None:
        super().__init__(parent)
        self.name, self.kind = name, kind
        self.frame: Frame | None = None
        self._is_maximised = self._is_carried = False
        self._grip: QPoint | None = None
        self.canvas = Canvas()
        self.canvas.setAccessibleDescription(described(kind))
        self.canvas.edited.connect(self._pass_on)
        self.annotator = Annotator(self.canvas)
        self.listing = ListingPane(name, self.canvas) if issubclass(kind, ListingSettings) else None
        if self.listing:
            self.listing.edited.connect(self._pass_on)
        self.title = RichLabel(role="title")
        self.in_place = InPlace(self, self.title, self.canvas)
        self.in_place.edited.connect(self._set)
        self.difference = ElidedLabel(role="difference")
        self.difference.hide()
        self.sentence = ElidedLabel(described(kind), "muted")
        self.progress = QProgressBar(textVisible=False, maximum=1000, value=0)

        self.settings = Button("settings", "Settings", self._want_settings)
        self.settings.setCheckable(True)
        self.maximise = Button("maximise", "Maximise", self._want_maximise)
        self.more = Button("more", "More")
        self.more.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.menu = self._menu()
        self.more.setMenu(self.menu)
        self.dismiss = Button("close", "Close", lambda: self.close_wanted.emit(name))
        self._buttons = (self.settings, self.maximise, self.more, self.dismiss)

        top = row(self.title, self.difference, None, *self._buttons, spacing=1)
        heading = column(top, self.sentence, self.progress, spacing=0, margins=(11, 5, 6, 0))
        layout = column(heading, self.canvas, spacing=0, margins=(2, 0, 2, 3))
        layout.setStretch(1, 1)
        self.setLayout(layout)

    def _menu(self) -> QMenu:
        menu, name = QMenu(self), self.name
        menu.addAction("&Settings", self._want_settings)
        menu.addAction("Type a &title", self.in_place.type_title)
        menu.addAction("&Duplicate", lambda: self.duplicate_wanted.emit(name))
        menu.addAction("&Maximise or restore", self._want_maximise)
        moves = menu.addMenu("Mo&ve")
        for side, way in _WAYS.items():
            action = moves.addAction(f"&{way}", partial(self._want_nudge, side))
            action.setShortcut(QKeySequence(f"Ctrl+Shift+{way}"))
            action.setShortcutContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
            self.addAction(action)
        menu.addMenu(self.annotator.menu)
        menu.addAction("Reset &zoom", self.canvas.reset_zoom)
        menu.addAction("&Export…", lambda: self.export_wanted.emit(name))
        menu.addAction("&Close", lambda: self.close_wanted.emit(name))
        return menu

    def follow(self, scene: Scene) -> None:
        """Take what needs no new figure."""
        self.canvas.set_view(scene.panels[self.name])
        self.in_place.follow(scene.panels[self.name])
        self.annotator.follow(scene.panels[self.name].annotations)
        if self.listing:
            self.listing.follow(scene)

    def show_title(self, markup: str, difference: str) -> None:
        """`difference` says what sets it apart from others of its kind."""
        if difference != self.difference.text():
            self.difference.setText(difference)
            self.difference.setVisible(bool(difference))
        if markup == self.title.markup:
            return
        self.title.setText(markup)
        title = self.title.text()
        self.title.setToolTip(tip(f"{title}\n{described(self.kind)}"))
        self.menu.setTitle(title.replace("&", "&&"))
        self.setAccessibleName(title)
        self.canvas.setAccessibleName(f"{title}: the plots")
        self.progress.setAccessibleName(f"{title}: progress")
        for button, job in (
            (self.settings, "settings"),
            (self.more, "more"),
            (self.dismiss, "close"),
        ):
            button.show_as(job, f"{title}: {job}")
        self.show_maximised(self._is_maximised)

    def set_bare(self, bare: bool) -> None:
        """Leave only the title and the plots."""
        set_flag(self, "bare", bare)
        self.canvas.is_projected = bare
        for button in self._buttons:
            button.setVisible(not bare)
        if self.listing:
            self.listing.set_bare(bare)
        if not bare:
            self.canvas.installEventFilter(self.in_place)
            self.canvas.installEventFilter(self.annotator)
            self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
            self.title.setCursor(Qt.CursorShape.OpenHandCursor)

    def show_frame(self, frame: Frame) -> None:
        if self.frame is None or frame.figure is not self.frame.figure:
            self.canvas.show_figure(Figure() if frame.figure.listing else frame.figure)
            if self.listing:
                self.listing.show_figure(frame.figure, frame.finished)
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
        self._is_maximised = on
        verb = "restore" if on else "maximise"
        self.maximise.show_as(verb, f"{self.accessibleName()}: {verb}")

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.sentence.setVisible(not self.property("bare") and self.height() > ems(ROOMY_EMS))

    def hideEvent(self, event: QHideEvent) -> None:
        self._put_down()
        self.hidden.emit(self.canvas)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.in_place.title_click.stop()
        if self._is_on_heading(event) and not self.property("bare"):
            self._grip = event.position().toPoint()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point = event.position().toPoint()
        if self._grip is None:
            return
        if (point - self._grip).manhattanLength() >= QApplication.startDragDistance():
            self._is_carried = True
            set_flag(self, "carried", True)
        if self._is_carried:
            self.carried.emit(self.name, self.mapToParent(point))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._is_carried:
            self.dropped.emit(self.name)
        elif self._grip is not None and self.title.geometry().contains(self._grip):
            self.in_place.title_click.start()
        self._put_down()

    def event(self, event: QEvent) -> bool:
        """Esc calls a move off, ahead of the window's own use of that key."""
        if isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Escape and self._is_carried:
            if event.type() == QEvent.Type.KeyPress:
                self._put_down()
            event.accept()
            return True
        return super().event(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.in_place.title_click.stop()
        self._grip = None
        if self._is_on_heading(event):
            self._want_maximise()

    def _is_on_heading(self, event: QMouseEvent) -> bool:
        return (
            event.button() == Qt.MouseButton.LeftButton and event.position().y() < self.canvas.y()
        )

    def _put_down(self) -> None:
        if self._is_carried:
            self.carried.emit(self.name, None)
            set_flag(self, "carried", False)
        self._grip, self._is_carried = None, False

    def _pass_on(self, changes: Changes) -> None:
        self.edited.emit(self.name, changes)

    def _set(self, settings: Changes) -> None:
        self._pass_on({f"panels.{self.name}.{key}": value for key, value in settings.items()})

    def _want_settings(self) -> None:
        self.settings_wanted.emit(self.name)

    def _want_maximise(self) -> None:
        self.maximise_wanted.emit(self.name)

    def _want_nudge(self, side: str) -> None:
        self.nudge_wanted.emit(self.name, side)
