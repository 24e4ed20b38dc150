"""Bringing a table into the scene: from a file, from the clipboard, or one of the bundled sets."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QApplication, QProgressDialog, QWidget

from engine.data.tables.formats import BUNDLED
from engine.errors import InputError
from engine.scene.atomic import stamp_of
from engine.scene.data import TableData
from engine.scene.edits import changed
from engine.scene.scene import Changes, Scene
from engine.scene.steps import begun, table_found
from engine.scene.table_sources import absolute
from engine.sources import table_opened
from gui.chooser import Choice
from gui.dialogs.job import BackgroundCall
from gui.dialogs.question import ask_for_file
from gui.state.document import Document

_QUICKLY_HASHED_BYTES = 20_000_000


class Tables(QObject):
    """Each change is one undo step."""

    def __init__(self, document: Document, window: QWidget) -> None:
        super().__init__(window)
        self._document, self._window = document, window

    def own_choices(self) -> list[Choice]:
        return [
            Choice("Open a table…", "CSV, a workbook, JSON, Stata, SPSS and more.", self.browse),
            Choice("Paste cells", "Whatever you have copied from a spreadsheet.", self.paste),
        ]

    def bundled_choices(self) -> list[Choice]:
        return [
            Choice(title, credit, partial(self._use, TableData.model_validate({"bundled": name})))
            for name, (title, credit) in BUNDLED.items()
        ]

    def browse(self) -> None:
        if name := ask_for_file(self._window, "Open a table"):
            self.open(Path(name))

    def open(self, path: Path) -> None:
        self._use(self._previewed(TableData(path=absolute(str(path)))))

    def paste(self) -> None:
        if (text := QApplication.clipboard().text()).strip():
            self._use(self._previewed(TableData(pasted=text)))
        else:
            self._document.report(InputError("There are no cells to paste. Copy some first."))

    def review(self) -> None:
        """Change how the scene's table is read, or say where it has moved to."""
        scene = self._document.scene
        if isinstance(scene.data, TableData) and (found := self._previewed(scene.data)):
            self._document.edit(_read_as(scene, scene.data, found))

    def located(self, scene: Scene) -> Scene | None:
        """The scene, once the user has said where any missing table is.

        None if they will not, unless it is a lesson, whose other steps may do without it.
        """
        shown = begun(scene)
        data = shown.data
        if not isinstance(data, TableData):
            return scene
        if not self._hashed(data):
            return None
        if not is_lost(data):
            return scene
        if found := self._previewed(data):
            return changed(shown, _read_as(shown, data, found))
        return scene if scene.steps else None

    def _hashed(self, data: TableData) -> bool:
        """Hash a figure's large table off this thread, for `is_lost`. False if the user cancels."""
        size = next(iter(stamp_of(Path(data.path))), 0)
        if not data.sha256 or size < _QUICKLY_HASHED_BYTES:
            return True
        dialog = QProgressDialog("Checking the figure’s table…", "Cancel", 0, 0, self._window)
        dialog.setWindowTitle("Open")
        dialog.setWindowModality(Qt.WindowModality.WindowModal)
        hashing = BackgroundCall(dialog)
        hashing.start(lambda stop, announce: data.content_hash(), lambda _: dialog.accept())
        is_done = bool(dialog.exec())
        hashing.close()
        dialog.deleteLater()
        return is_done

    def _previewed(self, data: TableData) -> TableData | None:
        """The settings as the user confirms them, or None if they cancel."""
        from gui.dialogs.import_dialog.dialog import ImportDialog  # No start needs it.

        dialog = ImportDialog(data, self._window)
        chosen = dialog.chosen() if dialog.exec() else None
        dialog.deleteLater()
        return chosen

    def _use(self, data: TableData | None) -> None:
        if data is not None:
            self._document.edit(table_opened(self._document.scene, data))


def _read_as(scene: Scene, old: TableData, new: TableData) -> Changes:
    """The changes to a table's new reading. If it was lost, the steps follow it."""
    return {"data": new} | (table_found(scene, old, new) if is_lost(old) else {})


def is_lost(data: TableData) -> bool:
    """Whether its file has moved, or is not the one that a figure was made from."""
    if data.bundled or data.pasted:
        return False
    return not Path(data.path).is_file() or bool(data.sha256 and data.sha256 != data.content_hash())
