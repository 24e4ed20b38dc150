"""Asking the user about a file: which to read, and whether to replace one."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from engine.data.tables.formats import TABLE_SUFFIXES

KEEP_BOTH, REPLACE, CANCEL = "&Keep both", "&Replace", "Cancel"
TABLE_PATTERNS = " ".join(f"*{suffix}" for suffix in TABLE_SUFFIXES)
_Role = QMessageBox.ButtonRole
_ROLES = {KEEP_BOTH: _Role.AcceptRole, REPLACE: _Role.DestructiveRole, CANCEL: _Role.RejectRole}


def ask_to_replace(parent: QWidget, text: str, detail: str, can_keep_both: bool = False) -> str:
    """One of the three answers. Neither Enter nor Esc gives the one that loses the file."""
    box = QMessageBox(parent, text=text, informativeText=detail)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setWindowTitle("Replace the file?")
    box.setWindowModality(Qt.WindowModality.WindowModal)
    answers = [answer for answer in _ROLES if can_keep_both or answer != KEEP_BOTH]
    buttons = {answer: box.addButton(answer, _ROLES[answer]) for answer in answers}
    box.setDefaultButton(buttons[KEEP_BOTH if can_keep_both else CANCEL])
    box.exec()
    box.deleteLater()
    return next((answer for answer in answers if buttons[answer] is box.clickedButton()), CANCEL)


def ask_for_file(parent: QWidget, title: str, start: str = "") -> str:
    """The name of a table's file, or nothing if the user cancels."""
    kinds = f"Tables ({TABLE_PATTERNS});;All files (*)"
    return QFileDialog.getOpenFileName(parent, title, start, kinds)[0]
