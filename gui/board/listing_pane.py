"""What a card shows in place of plots: a table, with its search, its switches and its note."""

from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QLineEdit, QToolButton, QWidget

from engine.plotting.marks import Figure
from engine.scene.listing import ListingSettings
from engine.scene.scene import Scene
from engine.scene.selection import selected_numbers
from gui.board.listing_view import ListingView
from gui.canvas import Canvas
from gui.widgets import ElidedLabel, column, row, tip

_TYPING_MILLISECONDS = 250


class ListingPane(QWidget):
    """It lies over the canvas, which still tells the engine how much room there is."""

    edited = Signal(object)

    def __init__(self, name: str, canvas: Canvas) -> None:
        super().__init__(canvas)
        self._name, self._canvas = name, canvas
        self._settings = ListingSettings(kind="")
        self._is_maximised = False
        self.table = ListingView()
        self.table.setAccessibleName("The rows")
        self.table.header.sectionClicked.connect(self._sort)
        self.search = QLineEdit(placeholderText="Search", clearButtonEnabled=True)
        self.search.setAccessibleName("Search the rows")
        self.search.setToolTip(tip(ListingSettings.declared()["search"].help))
        self._typing = QTimer(self, singleShot=True, interval=_TYPING_MILLISECONDS)
        self._typing.timeout.connect(self._search)
        self.search.textEdited.connect(lambda: self._typing.start())
        self.search.returnPressed.connect(self._search)
        self.switches = {key: self._switch(key) for key in ("worst_first", "selected_only")}
        self.tools = QWidget()
        self.tools.setLayout(row(self.search, *self.switches.values(), margins=(7, 1, 5, 2)))
        self.note = ElidedLabel(role="muted")
        self.note.setContentsMargins(7, 0, 5, 0)
        self.setLayout(column(self.tools, self.table, self.note, spacing=1))
        self.hide()
        canvas.resized.connect(self._cover)

    def _switch(self, key: str) -> QToolButton:
        declared, button = ListingSettings.declared()[key], QToolButton()
        button.setText(declared.label)
        button.setAccessibleName(declared.label)
        button.setToolTip(tip(declared.help))
        button.setCheckable(True)
        button.setProperty("role", "segment")
        button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        button.clicked.connect(partial(self._toggle, key))
        return button

    def set_bare(self, bare: bool) -> None:
        """On a slide, the keys go on turning pages after a click."""
        self.tools.setVisible(not bare)
        self.table.setFocusPolicy(Qt.FocusPolicy.NoFocus if bare else Qt.FocusPolicy.StrongFocus)

    def show_figure(self, figure: Figure, finished: bool) -> None:
        self.setVisible(figure.listing is not None)
        if figure.listing:
            self._cover()
            self.note.setText(figure.note)
            em = self._canvas.width() / self._canvas.look().width
            self.table.show_listing(figure.listing, em, finished)

    def follow(self, scene: Scene) -> None:
        settings = scene.panels[self._name]
        self.note.setVisible(settings.footnote != "none")
        assert isinstance(settings, ListingSettings)
        if settings.search not in (self._settings.search, self.search.text()):
            self.search.setText(settings.search)
        self._settings = settings
        # So Alt and its number reach the table, which is dozens of tabs from the controls.
        was_maximised, self._is_maximised = self._is_maximised, scene.maximised == self._name
        if self._is_maximised and not was_maximised and self.tools.isVisible():
            self.table.setFocus()
        for key, button in self.switches.items():
            button.setChecked(getattr(settings, key))
        self.switches["selected_only"].setEnabled(bool(scene.selection) or settings.selected_only)
        arrow = "↓" if settings.descending else "↑"
        self.table.arrows = {} if settings.worst_first else {settings.sort: arrow}
        self.table.keeps_selection = settings.selected_only
        self.table.light(selected_numbers(scene.selection))

    def _cover(self) -> None:
        self.setGeometry(self._canvas.rect())

    def _edit(self, **settings: object) -> None:
        self.edited.emit({f"panels.{self._name}.{key}": it for key, it in settings.items()})

    def _toggle(self, key: str, *_: object) -> None:
        self._edit(**{key: self.switches[key].isChecked()})

    def _search(self) -> None:
        self._typing.stop()
        self._edit(search=self.search.text())

    def _sort(self, place: int) -> None:
        """Errors start from the largest, and a second click turns the order round."""
        clicked, now = self.table.cells.listing.columns[place], self._settings
        is_again = clicked.name == now.sort and not now.worst_first
        descending = not now.descending if is_again else bool(clicked.full_bar)
        self._edit(sort=clicked.name, descending=descending, worst_first=False)
