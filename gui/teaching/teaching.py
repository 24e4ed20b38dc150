"""Puts the teaching parts into the window."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QDockWidget, QWidget

from engine.runtime.events import Frame
from engine.scene.lessons import load_lesson
from gui.teaching.bar import StepBar
from gui.teaching.editor import StepEditor
from gui.teaching.gallery import Gallery
from gui.teaching.presenter import Presenter
from gui.teaching.prose import Curtain
from gui.teaching.stage import POINTS_PER_PIXEL
from gui.teaching.walk import Walk

if TYPE_CHECKING:
    from gui.shell.window import MainWindow


class Teaching(QObject):
    """The gallery and the editor are made when first wanted."""

    walk: Walk
    presenter: Presenter

    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window = window
        self.walk = Walk(window.bridge)
        self.bar = StepBar(window, self.walk, window.preferences, self.toggle_editor)
        self.curtain = Curtain(self.walk, window.board, "Click, or press Page Down, to see.")
        self.presenter = Presenter(window, self.walk, window.preferences)
        self.gallery: Gallery | None = None
        self._editor: StepEditor | None = None
        self._dock = QDockWidget(
            window, features=QDockWidget.DockWidgetFeature.NoDockWidgetFeatures
        )
        self._dock.setTitleBarWidget(QWidget())
        self._dock.hide()
        window.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, self._dock)
        window.stage.addWidget(self.bar)
        self.presenter.changed.connect(self._follow_presenter)
        window.bridge.framed.connect(self._fit_desk)

    @property
    def editing(self) -> bool:
        return not self._dock.isHidden()

    @property
    def editor(self) -> StepEditor:
        if self._editor is None:
            self._editor = StepEditor(self.walk, self.toggle_editor)
            self._dock.setWidget(self._editor)
        return self._editor

    def toggle_editor(self) -> None:
        self._show_editor(not self.editing)

    def add_step(self) -> None:
        self._show_editor(True)
        self.editor.add_step()

    def show_gallery(self) -> None:
        theme = self._window.preferences.theme
        if self.gallery is None or self.gallery.theme is not theme:
            if self.gallery:
                self.gallery.deleteLater()
            self.gallery = Gallery(self._window, theme)
            self.gallery.chosen.connect(self._open)
        self._window.document.player.stop()
        self.gallery.open()

    def close(self) -> None:
        self.presenter.stop()
        if self.gallery:
            self.gallery.close()

    def _open(self, name: str) -> None:
        self._window.files.open_scene(load_lesson(name))

    def _show_editor(self, shown: bool) -> None:
        self.editor.show()
        self._dock.setVisible(shown)
        (self.editor.steps if shown else self._window.board).setFocus()
        self._window.menus.refresh()

    def _follow_presenter(self) -> None:
        self.bar.set_lecturing(self.presenter.has_desk)
        self._window.menus.refresh()
        self._window.board.set_style(
            self._window.preferences.theme, self._window.preferences.text_size
        )

    def _fit_desk(self, frame: Frame) -> None:
        """The lecturer sees the audience's figure, so its text shrinks to keep it in proportion."""
        stage, preferences = self.presenter.stage, self._window.preferences
        card = self._window.board.cards.get(frame.panel)
        if (
            stage
            and self.presenter.has_desk
            and card
            and (look := stage.board.looks().get(card.name))
        ):
            em = min(card.canvas.width() / look.width, card.canvas.height() / look.height)
            size = max(5, min(preferences.text_size, round(em * POINTS_PER_PIXEL)))
            card.canvas.set_style(preferences.theme, size)
