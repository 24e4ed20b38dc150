"""The main window. It only puts the parts together."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QMimeData, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QIcon, QKeySequence, QShortcut
from PySide6.QtWidgets import QDialog, QMainWindow, QSplitter, QWidget

from engine.errors import InputError
from engine.export.embedded import FIGURE_SUFFIXES, embedded_framing
from engine.export.options import ExportOptions
from engine.scene.scene import Scene
from gui.board.board import Board
from gui.chooser import Chooser
from gui.controls import Control
from gui.controls.inputs import TextField
from gui.controls.typed import SliderControl
from gui.dialogs.banner import Banner
from gui.dialogs.tables import Tables, is_lost
from gui.shell.commands import menus_of
from gui.shell.files import Files
from gui.shell.help import Help
from gui.shell.invitation import Invitation
from gui.shell.menus import Menus
from gui.shell.status import Status
from gui.shell.table_watch import TableWatch
from gui.sidebar import Sidebar
from gui.state.bridge import Bridge
from gui.state.document import Document
from gui.state.preferences import Preferences
from gui.style import ICONS
from gui.teaching.teaching import Teaching
from gui.widgets import Scroller, column

NEWS_MILLISECONDS = 4000
SMALL_SCREEN = 900
"""On one less high than this, a first window takes all the room."""


class MainWindow(QMainWindow):
    def __init__(
        self,
        scene: Scene,
        path: Path | None = None,
        folder: Path | None = None,
        version: str | None = None,
    ) -> None:
        """`path` is the scene file or the figure that the scene came from, then at `version`.

        `folder` is where preferences and unsaved work are kept, if not in the usual place.
        """
        super().__init__()
        is_figure = path is not None and path.suffix.lower() in FIGURE_SUFFIXES
        self.preferences = Preferences(folder, self)
        scene_file = path.absolute() if path and not is_figure else None
        self.document = Document(scene, scene_file, self, version)
        self.bridge = Bridge(self.document, self)
        self.banner = Banner()
        self.tables = Tables(self.document, self)
        self.table_watch = TableWatch(self.document, self.banner, self.tables.review)
        self.files = Files(self.document, self.preferences, self.tables, self.banner, self)
        self.sidebar = Sidebar(self.document, self.preferences, self.tables)
        self.board = Board(self.document, self.bridge)
        self.status = Status(self.bridge)
        self.teaching = Teaching(self, self.board, self.bridge, self.preferences)
        self.menus = Menus(self, menus_of(self), self.commit_typing)
        self._state: object = None
        self._lay_out()
        self._connect()
        self._restyle()
        self._follow_document()
        if path and is_figure:
            self._frame_like(path)

    def export(self, panel: str | None = None, suffix: str = ".pdf") -> None:
        """Open the export dialog, for one panel or for them all."""
        from engine.export.request import Play, Request
        from gui.dialogs.export_dialog import ExportDialog

        play = Play(key, ()) if (key := self.document.player.key) else None
        self.document.player.stop()
        self.table_watch.look()
        scene, options = self.document.sound.scene, self.preferences.export_options
        panel, sources = panel or self.board.maximised, self.files.sources
        request = Request(scene, panel, None, options, play=play, sources=sources)
        dialog = ExportDialog(request, self, self.document.dataset, self.files.folder)
        self.table_watch.reloaded.connect(dialog.refresh)
        dialog.exported.connect(lambda path: self._exported(path, dialog.form.request().options))
        dialog.form.format.setCurrentIndex(dialog.form.format.findData(suffix))
        dialog.show()

    def invite(self) -> None:
        """Point a newcomer to the first slider worth dragging."""
        for card in self.sidebar.models.cards:
            if isinstance(control := card.form.controls.get("n_estimators"), SliderControl):
                Invitation(control, self.menus.middle)
                return

    def choose_panel(self) -> None:
        Chooser(self.menus.buttons["panel"], self.board.panel_choices())

    def show_help(self) -> None:
        Help(self.menus.actions.values(), self).show()

    def commit_typing(self) -> None:
        """Apply what is being typed, which a shortcut or closing the window would leave out."""
        if isinstance(field := self.focusWidget(), TextField):
            field.editingFinished.emit()

    def focusNextPrevChild(self, forward: bool) -> bool:
        """Qt scrolls to the focus only when it moves within a scroller, and not into one."""
        has_moved = super().focusNextPrevChild(forward)
        for scroller in self.findChildren(Scroller):
            if (focused := self.focusWidget()) and scroller.isAncestorOf(focused):
                scroller.ensureWidgetVisible(focused)
        return has_moved

    def closeEvent(self, event: QCloseEvent) -> None:
        self.commit_typing()
        if not self.files.may_discard():
            event.ignore()
            return
        self.preferences.geometry = self.saveGeometry()
        # An export that went on would keep the program alive with no window.
        for dialog in self.findChildren(QDialog):
            dialog.reject()
        self.teaching.close()
        self.bridge.close()
        self.files.recovery.close()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if _file_in(event.mimeData()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        if path := _file_in(event.mimeData()):
            event.acceptProposedAction()
            # Later, as whatever the file was dragged from is frozen until this returns.
            QTimer.singleShot(0, self, partial(self.files.open, path))

    def _exported(self, path: Path, options: ExportOptions) -> None:
        """A figure is usually made again, so its page is kept and it joins the recent files."""
        self.preferences.export_options = options
        if path.suffix.lower() in FIGURE_SUFFIXES:
            self.preferences.add_recent(path)
        self.status.showMessage(f"Exported {path}", NEWS_MILLISECONDS)

    def _frame_like(self, figure: Path) -> None:
        """Offer a figure's page for the next export."""
        self.files.figure = figure.absolute()
        if framing := embedded_framing(figure):
            self.preferences.export_options = framing.options

    def _lay_out(self) -> None:
        strips = column(self.banner, self.board, self.teaching.bar, spacing=0)
        strips.setStretchFactor(self.board, 1)
        plots = QWidget()
        plots.setLayout(strips)
        self._splitter = QSplitter(childrenCollapsible=False, handleWidth=1)
        self._splitter.addWidget(self.sidebar)
        self._splitter.addWidget(plots)
        self._splitter.setStretchFactor(1, 1)
        self.setCentralWidget(self._splitter)
        self.setStatusBar(self.status)
        self.setWindowIcon(QIcon(str(ICONS / "forestscope.svg")))
        self.setAcceptDrops(True)
        if not self.restoreGeometry(self.preferences.geometry):
            room = self.screen().availableSize()
            self.resize(room * 0.9)
            if room.height() < SMALL_SCREEN:
                self.setWindowState(Qt.WindowState.WindowMaximized)
        self.board.setFocus()

    def _connect(self) -> None:
        document, board, submenus = self.document, self.board, self.menus.submenus
        document.changed.connect(self._follow_document)
        document.failed.connect(self._show_problem)
        document.opened.connect(self.banner.hide)
        for signal in (document.opened, document.player.changed, board.arranged):
            signal.connect(self.menus.refresh)
        self.teaching.changed.connect(self.menus.refresh)
        self.teaching.lesson_chosen.connect(self.files.open_scene)
        self.files.figure_opened.connect(self._frame_like)
        board.export_wanted.connect(self.export)
        self.preferences.restyled.connect(self._restyle)
        recent, panels = submenus["Open &recent"], submenus["&Panels"]
        recent.aboutToShow.connect(partial(self.files.fill_recent, recent))
        panels.aboutToShow.connect(partial(board.fill_menu, panels))
        for place in range(9):
            shortcut = QShortcut(QKeySequence(f"Alt+{place + 1}"), self)
            shortcut.activated.connect(partial(board.maximise_at, place))

    def _restyle(self) -> None:
        self.board.set_style(self.preferences.theme, self.preferences.text_size)
        self.menus.restyle()
        # Stopped pictures would keep the old colours.
        self.bridge.resume()
        width = self.sidebar.sizeHint().width()
        self._splitter.setSizes([width, self.width() - width])

    def _follow_document(self) -> None:
        document = self.document
        name = document.path.name if document.path else document.scene.title or "Untitled"
        state = name, document.dirty, document.can_undo, document.can_redo
        # A drag changes nothing else here, and each new title is a call to the window system.
        if state != self._state or not document.dragging:
            self._state = state
            self.setWindowTitle(f"{name.replace('[*]', '[*][*]')}[*] – Forestscope")
            self.setWindowModified(document.dirty)
            self.menus.refresh()
        if self.banner.is_error and not document.problem:
            self.banner.hide()

    def _show_problem(self) -> None:
        problem = self.document.problem
        assert problem is not None
        for control in self.findChildren(Control):
            if control.key == problem.key and control.isVisible():
                if self.sidebar.isAncestorOf(control):
                    self.sidebar.reveal(control)
                return
        self.banner.say(str(problem), wrong=True, offer=self._remedy(problem))

    def _remedy(self, problem: InputError) -> tuple[str, Callable[[], object]] | None:
        """A way to a setting at fault that is not on show."""
        match (problem.key or "").split("."):
            case ["data", _] if (data := self.document.scene.data).kind == "table":
                verb = "Find" if is_lost(data) else "Review"
                return f"{verb} the table…", self.tables.review
            case ["panels", name, _, *_] if name in self.board.cards:
                return "Show the setting", partial(self.board.show_settings, name)
        return None


def _file_in(dragged: QMimeData) -> Path | None:
    return next((Path(url.toLocalFile()) for url in dragged.urls() if url.isLocalFile()), None)
