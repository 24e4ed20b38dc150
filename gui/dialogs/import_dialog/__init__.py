"""The preview in which a table is opened, reviewed or found again."""

from PySide6.QtWidgets import QWidget

from engine.scene.data.table import TableData
from gui.dialogs.import_dialog.dialog import ImportDialog


def ask_for_table(settings: TableData, parent: QWidget) -> TableData | None:
    """The settings as the user confirms them, or None if they cancel."""
    dialog = ImportDialog(settings, parent)
    chosen = dialog.chosen() if dialog.exec() else None
    dialog.deleteLater()
    return chosen
