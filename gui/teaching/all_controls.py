"""Every control of the data, the models and the panels, beside the plots on a slide."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QToolButton, QWidget

from gui.board.board import Board
from gui.chooser import Chooser
from gui.controls import Form
from gui.dialogs.tables import Tables
from gui.sidebar.data import DataSection
from gui.sidebar.models import ModelsSection
from gui.state.preferences import Preferences
from gui.widgets import Button, ElidedLabel, Scroller, clear, column, label, row


class AllControls(QFrame):
    """They work on the scene that `board` shows. Their text is large, so each part has a tab."""

    def __init__(self, board: Board, preferences: Preferences, close: Callable[[], object]) -> None:
        super().__init__()
        self.board, document = board, board.document
        self.data = DataSection(document, Tables(document, self))
        self.models = ModelsSection(document, preferences)
        self.panels = PanelsSection(board)
        sections = {"Data": self.data, "Models": self.models, "Panels": self.panels}
        self.tabs = {name: self._tab(name, section) for name, section in sections.items()}
        top = row(*self.tabs.values(), None, Button("close", "Put the controls away (S)", close))
        scroller = Scroller(column(*sections.values(), None, margins=(0, 0, 10, 0)))
        self.setLayout(column(top, scroller, spacing=10, margins=(14, 10, 4, 6)))
        self.tabs["Data"].setChecked(True)

    def _tab(self, name: str, section: QWidget) -> QToolButton:
        tab = QToolButton(self)
        tab.setText(name)
        tab.setCheckable(True)
        tab.setAutoExclusive(True)
        tab.setProperty("role", "segment")
        tab.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        section.hide()
        tab.toggled.connect(section.setVisible)
        return tab


class PanelsSection(QWidget):
    def __init__(self, board: Board) -> None:
        super().__init__()
        self._board, self._document = board, board.document
        self._built: object = None
        self.add = Button("add", "Add panel", self._choose, labelled=True, role="quiet")
        self._forms = column(spacing=12)
        self.setLayout(column(row(label("PANELS", "heading"), None, self.add), self._forms))
        self._document.changed.connect(self._follow)
        self._follow()

    def _choose(self) -> None:
        choices = self._board.panel_choices()
        Chooser(
            self.add, [it._replace(run=it.run and partial(self._add, it.run)) for it in choices]
        )

    def _add(self, add: Callable[[], object]) -> None:
        """Its settings are here, and a drawer of them would take the plots' room."""
        add()
        self._board.show_settings(None)

    def _follow(self) -> None:
        scene = self._document.scene
        if (kinds := [(name, it.kind) for name, it in scene.panels.items()]) == self._built:
            return
        self._built = kinds
        clear(self._forms)
        for name in scene.panels:
            key, title, entry = f"panels.{name}", scene.panel_title(name), QWidget()
            close = Button("close", f"Close {title}", partial(self._document.edit, {key: None}))
            heading = row(ElidedLabel(title, "title"), None, close)
            entry.setLayout(column(heading, Form(self._document, key)))
            self._forms.addWidget(entry)
