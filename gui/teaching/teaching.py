"""Puts the teaching parts into the window."""

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QDockWidget, QMainWindow, QWidget

from engine.runtime.events import Frame
from engine.scene.edits import picture_of
from engine.scene.scene import Scene
from gui.board.board import Board
from gui.state.bridge import Bridge
from gui.state.preferences import Preferences
from gui.teaching.bar import StepBar
from gui.teaching.editor import StepEditor
from gui.teaching.gallery import Gallery
from gui.teaching.presenter import Presenter
from gui.teaching.question import ChoiceKeys, Curtain
from gui.teaching.slideshow import POINTS_PER_PIXEL
from gui.teaching.walk import Walk


class Teaching(QObject):
    """The window places `bar`. The gallery and the editor are made when first wanted."""

    changed = Signal()
    """Editing or presenting has begun or ended."""
    lesson_chosen = Signal(object)

    def __init__(
        self, window: QMainWindow, board: Board, bridge: Bridge, preferences: Preferences
    ) -> None:
        super().__init__(window)
        self._window, self._board, self._preferences = window, board, preferences
        self.walk = Walk(bridge)
        self.bar = StepBar(window, self.walk, preferences, self.toggle_editor)
        self.curtain = Curtain(self.walk, preferences, board)
        ChoiceKeys(self.walk, window)
        self.presenter = Presenter(window, self.walk, preferences)
        self.gallery: Gallery | None = None
        self._editor: StepEditor | None = None
        self._dock = QDockWidget(window)
        self._dock.setFeatures(QDockWidget.DockWidgetFeature.NoDockWidgetFeatures)
        self._dock.setTitleBarWidget(QWidget())
        self._dock.hide()
        window.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, self._dock)
        self.presenter.changed.connect(self._follow_presenter)
        self.presenter.lessons_wanted.connect(self._change_lesson)
        self._is_between_lessons = False
        bridge.framed.connect(self._fit_desk)
        self.curtain.evidence_changed.connect(self._watch_evidence)
        self._watch_evidence()
        self._scene = bridge.document.scene
        bridge.document.changed.connect(self._reveal_edits)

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
        theme = self._preferences.theme
        if self.gallery is None or self.gallery.theme is not theme:
            if self.gallery:
                self.gallery.deleteLater()
            self.gallery = Gallery(self._window, theme)
            self.gallery.chosen.connect(self._open_lesson)
            self.gallery.rejected.connect(self._present_again)
        self.walk.document.player.stop()
        self.gallery.open()

    def close(self) -> None:
        self._is_between_lessons = False
        self.presenter.stop()
        self.walk.close()
        if self.gallery:
            self.gallery.close()

    def _change_lesson(self) -> None:
        """The slideshow makes way, as it would hide the gallery and any question about saving."""
        self.presenter.stop()
        self._is_between_lessons = True
        self.show_gallery()

    def _open_lesson(self, lesson: Scene) -> None:
        if self._is_between_lessons and not self.walk.document.path:
            # As at any turn of a step. Else the class would be asked about saving a slider's place.
            self.walk.reset()
        self.lesson_chosen.emit(lesson)
        self._present_again()

    def _present_again(self) -> None:
        if self._is_between_lessons:
            self._is_between_lessons = False
            self.presenter.toggle()

    def _show_editor(self, shown: bool) -> None:
        self.editor.show()
        self._dock.setVisible(shown)
        (self.editor.steps if shown else self._board).setFocus()
        self.changed.emit()

    def _follow_presenter(self) -> None:
        self.bar.set_lecturing(self.presenter.has_desk)
        self.changed.emit()
        for board in {self._board, self.curtain.seen}:
            board.set_style(self._preferences.theme, self._preferences.text_size)

    def _watch_evidence(self) -> None:
        if bridge := self.walk.evidence:
            bridge.framed.connect(self._fit_desk, Qt.ConnectionType.UniqueConnection)

    def _reveal_edits(self) -> None:
        """With no audience, a control that moves the hidden answer shows it, or would seem dead."""
        earlier, scene = self._scene, self.walk.document.scene
        self._scene = scene
        if self.walk.evidence and not self.presenter.slideshow and earlier.steps == scene.steps:
            is_edit = picture_of(earlier) != picture_of(scene)
            if is_edit and earlier.shown_step == scene.shown_step:
                self.walk.reveal()

    def _fit_desk(self, frame: Frame) -> None:
        """The lecturer sees the audience's figure, so its text shrinks to keep it in proportion."""
        slideshow, preferences = self.presenter.slideshow, self._preferences
        card = self.curtain.seen.cards.get(frame.panel)
        if not (slideshow and self.presenter.has_desk and card):
            return
        if look := slideshow.curtain.seen.looks().get(card.name):
            em = min(card.canvas.width() / look.width, card.canvas.height() / look.height)
            size = max(5, min(preferences.text_size, round(em * POINTS_PER_PIXEL)))
            card.canvas.set_style(preferences.theme, size)
