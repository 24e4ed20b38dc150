"""The dialog: it has settings read off the GUI thread, and shows what came of them."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError
from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QIcon, QKeyEvent
from PySide6.QtWidgets import (
    QApplication,
    QDialog,
    QDialogButtonBox,
    QPlainTextEdit,
    QPushButton,
    QWidget,
)

from engine.errors import TableNotFound
from engine.scene.data.table import TableData
from engine.scene.table_sources import absolute
from gui.controls.inputs import TextField
from gui.dialogs.banner import Banner
from gui.dialogs.import_dialog.form import GuessForm
from gui.dialogs.import_dialog.grids import ColumnsGrid, RowsGrid
from gui.dialogs.job import BackgroundCall
from gui.dialogs.question import ask_for_file
from gui.widgets import ElidedLabel, Scroller, column, ems, label, row
from gui.wording import in_table_terms

if TYPE_CHECKING:
    from engine.data.tables.preview import Preview

_OPENING_MILLISECONDS = 80
"""The dialog is drawn before the first reading, whose imports hold up every other thread."""
_SHOWN_ELSEWHERE = ("Guessed", "Read as")
_Button = QDialogButtonBox.StandardButton


class ImportDialog(QDialog):
    def __init__(self, settings: TableData, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setWindowTitle("Open a table")
        self.settings = settings
        self.preview: Preview | None = None
        self.name, self.summary = ElidedLabel(role="title"), label(role="muted")
        self.browse = QPushButton("Choose another &file…", autoDefault=False)
        self.banner, self.form = Banner(), GuessForm()
        self.rows, self.columns = RowsGrid(), ColumnsGrid()
        self.search = TextField()
        self.notes = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.buttons = QDialogButtonBox(_Button.Ok | _Button.Cancel)
        self.use = self.buttons.button(_Button.Ok)
        self._reading = BackgroundCall(self)
        self._opening = QTimer(self, singleShot=True, interval=_OPENING_MILLISECONDS)
        self._accept_when_read = False
        self._lay_out()
        self._connect()
        self._show_reading()
        self._opening.start()

    @property
    def busy(self) -> bool:
        return self._opening.isActive() or self._reading.running

    def chosen(self) -> TableData:
        """With the target named, as the user has confirmed it, and the hash no longer needed."""
        assert self.preview and self.preview.roles
        confirmed = {"target": self.preview.roles.target, "sha256": ""}
        return self.preview.settings.model_copy(update=confirmed)

    def change(self, changes: dict[str, Any]) -> None:
        try:
            self.settings = TableData.model_validate(dict(self.settings) | changes)
        except ValidationError:
            setting = TableData.declared()[name := next(iter(changes))]
            self._show_error(f"{setting.label} must be {setting.expected}.", f"data.{name}")
            return
        self._read()

    def accept(self) -> None:
        """Only what has been read without a problem is accepted."""
        self.form.commit_typing()
        self._accept_when_read = self.busy
        if not self.busy and self.use.isEnabled():
            super().accept()

    def done(self, result: int) -> None:
        self._opening.stop()
        self.form.blockSignals(True)
        self._reading.close()
        super().done(result)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Enter in a field or in the list belongs to it, and does not close the dialog."""
        is_enter = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if not (is_enter and isinstance(self.focusWidget(), TextField | ColumnsGrid)):
            super().keyPressEvent(event)

    def _lay_out(self) -> None:
        self.use.setText("Use this table")
        self.use.setEnabled(False)
        self.use.setDefault(True)
        for button in self.buttons.buttons():
            button.setIcon(QIcon())
        self.banner.dismiss.hide()
        self.search.setPlaceholderText("Find a column, a type or “left out”")
        self.search.setAccessibleName("Find a column")
        self.notes.setAccessibleName("Notes")
        self.notes.setPlaceholderText("Whatever is dropped or taken as missing is listed here.")
        self.notes.setMinimumHeight(ems(6))
        guesses = column(self.form, label("NOTES", "heading"), self.notes, spacing=6)
        guesses.insertSpacing(1, 12)
        side = Scroller(guesses)
        side.setFixedWidth(ems(27))
        heading = row(label("COLUMNS", "heading"), None, self.search)
        heading.setStretch(2, 1)
        title = label("FIRST ROWS, AS UNDERSTOOD", "heading")
        grids = column(title, self.rows, heading, self.columns, spacing=8)
        top = row(self.name, self.summary, None, self.browse, spacing=12)
        parts = top, self.banner, row(side, grids, spacing=18), self.buttons
        layout = column(*parts, spacing=10, margins=(16, 12, 16, 12))
        layout.setStretch(2, 1)
        self.setLayout(layout)
        self.resize(QSize(ems(92), ems(52)).boundedTo(self.screen().availableSize() * 0.95))
        self.form.inputs["target"].setFocus()

    def _connect(self) -> None:
        self._opening.timeout.connect(self._read)
        self._reading.failed.connect(self._fail)
        self.form.edited.connect(self.change)
        self.columns.columns.ticked.connect(self._tick)
        self.columns.typed.connect(self._type)
        self.columns.made_verbatim.connect(self._make_verbatim)
        self.columns.pointed.connect(self.rows.reveal)
        self.search.textChanged.connect(self._list_columns)
        self.browse.clicked.connect(self._browse)
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)

    def _read(self) -> None:
        self._opening.stop()
        settings = self.settings
        self._reading.start(lambda *_: _preview(settings), self._show)
        self._show_reading()

    def _show_reading(self) -> None:
        self.name.setText(self.settings.source_name)
        self.summary.setText("Reading…")

    def _fail(self, message: str) -> None:
        self._accept_when_read = False
        self.summary.clear()
        self._show_error(message, None)

    def _show(self, preview: "Preview") -> None:
        self.preview = preview
        self.summary.setText(preview.summary)
        self.form.show_preview(preview)
        self.rows.show_preview(preview)
        self._list_columns()
        notes = (note for note in preview.notes if not note.startswith(_SHOWN_ELSEWHERE))
        self.notes.setPlainText("\n\n".join(map(in_table_terms, notes)))
        problem, is_lost = preview.problem, isinstance(preview.problem, TableNotFound)
        was_lost = not self.form.isEnabled()
        self.form.setEnabled(not is_lost)
        if is_lost:
            self._ask_where(preview.settings, str(problem))
        elif problem:
            self._show_error(in_table_terms(str(problem)), problem.key)
        else:
            self.banner.hide()
            self.form.blame(None)
            self.use.setEnabled(True)
            if was_lost:
                self.use.setFocus()
        if self._accept_when_read:
            self.accept()

    def _show_error(self, message: str, key: str | None) -> None:
        self.banner.say(message, wrong=True)
        self.form.blame(key)
        self.use.setEnabled(False)

    def _ask_where(self, settings: TableData, message: str) -> None:
        self.use.setEnabled(False)
        if settings.pasted or Path(settings.path).is_file():
            message = "This is not the table that the figure was made from: its content differs."
            self.banner.say(message, True, ("Use it anyway", lambda: self.change({"sha256": ""})))
        elif settings.path:
            message += " Where is it now? The rest of the scene is kept."
            self.banner.say(message, offer=("Find it…", self._browse))
        else:
            self.banner.say(message, offer=("Paste cells", self._paste))
        self.banner.button.setFocus()

    def _list_columns(self) -> None:
        if self.preview:
            self.columns.show_preview(self.preview, self.search.text())

    def _tick(self, name: str, used: bool) -> None:
        if self.preview and self.preview.roles:
            # Naming the target keeps the guess from moving to another column.
            target = {"target": self.settings.target or self.preview.roles.target}
            self.change(target | self.preview.using(self.settings, name, used))

    def _type(self, name: str, kind: Any) -> None:
        if self.preview:
            self.change(self.preview.typing(self.settings, name, kind))

    def _make_verbatim(self, name: str, on: bool) -> None:
        if self.preview and self.preview.table:
            fields = self.preview.table.fields.values()
            names = [f.name for f in fields if (on if f.name == name else f.verbatim)]
            self.change({"verbatim": names})

    def _browse(self) -> None:
        if path := ask_for_file(self, "Choose the table", self.settings.path):
            self.change({"path": absolute(path), "pasted": "", "bundled": None})
        else:
            self._read()

    def _paste(self) -> None:
        self.change({"pasted": QApplication.clipboard().text()})


def _preview(settings: TableData) -> "Preview":
    from engine.data.tables.preview import preview  # On the worker, as Arrow is slow to import.

    return preview(settings)
